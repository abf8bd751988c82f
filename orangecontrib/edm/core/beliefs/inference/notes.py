"""What a user should know before trusting an inference."""

import numpy as np

from orangecontrib.edm.core.beliefs.inference.results import Inference
from orangecontrib.edm.core.beliefs.planning.solution import Solution
from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted


def notes_on_solution(solution: Solution) -> list[str]:
    notes, topics = [], solution.task.topics
    if solution.unsettled:
        notes.append(
            f"Planning did not converge in {counted(solution.unsettled, 'case')}, so these results "
            "are not reliable. Lower the discount, or let students expect no slips (max backup)."
        )
    if not solution.task.rewards.any():
        notes.append(
            "Every reward in this task is 0 or blank, so no action is better than another, and "
            "choices say nothing about beliefs. Give reaching the goal a reward."
        )
        return notes
    twins = [
        f"'{topics[topic].beliefs[first]}' and '{topics[topic].beliefs[second]}' "
        f"({topics[topic].name})"
        for topic, first, second in solution.twins()
    ]
    if twins and solution.betas.any():
        more = f", and {len(twins) - 3:,} more pairs" if len(twins) > 3 else ""
        notes.append(
            "Some beliefs predict the same choice in every state, so choices in states seen "
            f"cannot tell them apart: {'; '.join(twins[:3])}{more}."
        )
    return notes


def notes_on_students(inference: Inference) -> list[str]:
    notes, evidence = [], inference.evidence
    erratic = dict.fromkeys(evidence.students[inference.fit < 0])
    if erratic:
        who = counted(len(erratic), "student") + ", in some episode," * evidence.per_episode
        notes.append(
            f"For {who} choosing at random explains the log better than any "
            f"beliefs, so nothing is flagged: {listed(erratic, 5)}."
        )
    first: dict[str, str] = {}
    for name in dict.fromkeys(evidence.students):
        if (other := first.setdefault(loosely(name), name)) != name:
            notes.append(
                f"'{other}' and '{name}' are taken to be two students. Check the spelling."
            )
            break
    if len(idle := np.flatnonzero(evidence.actions < 0)):
        notes.append(
            f"A state with no action ends an episode, and says nothing about beliefs, in "
            f"{counted(len(idle), 'row')}. The first is row {evidence.log.rows[idle].min()}."
        )
    return notes
