"""Inferring beliefs, and the tables that tell what was found."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.beliefs.agreement import Agreement, measure_agreement
from orangecontrib.edm.api.beliefs.logs import Source, Sources, give_warnings, open_logs
from orangecontrib.edm.api.beliefs.students import student_table
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.api.tables import make_table, whole_number
from orangecontrib.edm.core.beliefs.inference.change import gap_rows
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.inference.feedback import Feedback, feedback
from orangecontrib.edm.core.beliefs.inference.notes import notes_on_students
from orangecontrib.edm.core.beliefs.inference.results import (
    INFORMATIVE_BITS,
    Inference,
)
from orangecontrib.edm.core.beliefs.inference.verdicts import (
    class_finding,
    corrected_episodes,
    nothing_flagged,
    remarks,
    settling_starts,
    student_findings,
    telling_actions,
)
from orangecontrib.edm.core.beliefs.planning.betas import Betas
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.play.room import refuse_other_games
from orangecontrib.edm.core.beliefs.tasks.labels import in_words, texts
from orangecontrib.edm.core.beliefs.tasks.log import GAME
from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.words import counted

MOST_RESULTS = 20_000_000  # students or episodes, times beliefs


def infer_beliefs(
    task: MDPTask,
    log: Sources,
    discount: float = 0.95,
    backup: str = "noisy",
    betas: Betas = None,
    class_prior: bool = False,
    *,
    change: float | None = None,
    per_episode: bool = False,
    warn: bool = True,
    progress: Progress = no_progress,
) -> BeliefResult:
    """The exact posterior over each student's beliefs, given the actions that they chose.

    Parameters
    ----------
    log : a table, or the path of a file, with the columns of `read_action_log`.
    discount : what a reward one step later is worth to a student.
    backup : "noisy" if students allow for their own later slips, or "max" if they do not.
    betas : how sharply a student may prefer better actions; each has one of these, equally likely.
        By default 0, 0.25, 0.5, 1, 2, 4 and 8, scaled if the rewards call for it.
    class_prior : learn the prior from the class, instead of using the Beliefs sheet's.
    change : the chance that a student's beliefs change between two of their episodes. None
        estimates it from the class, and 0 takes beliefs to be fixed, as the paper does.
    per_episode : infer for each episode alone.
    warn : give the result's `notes` as warnings too.
    """
    if not isinstance(task, MDPTask):
        raise InputError("Give the task first, from builtin_task or read_task, and then the log.")
    planner = Planner(discount, backup)
    change = None if change is None else checked("change", change, 0, 1)
    actions, reading_notes = open_logs(log)
    if GAME in actions.extras:
        refuse_other_games([actions], task.stamp)
    evidence = CheckedLog(task.core, actions, per_episode=per_episode)
    parts = len(evidence.students) + (0 if change == 0 else len(gap_rows(evidence)))
    if parts * len(task.core.prior) > MOST_RESULTS:
        raise InputError(
            f"{parts:,} students or episodes, times {len(task.core.prior):,} "
            f"beliefs, is over the limit of {MOST_RESULTS:,} results. Split the log."
        )
    engine, notes = task.solved(planner, betas, part_of(progress, 0, 0.3))
    stage = part_of(progress, 0.3, 1)
    inference = Inference(engine, evidence, class_prior=class_prior, change=change, progress=stage)
    result = BeliefResult(task, inference, reading_notes + notes + notes_on_students(inference))
    if warn:
        give_warnings(result.notes)
    return result


@dataclass(frozen=True)
class StudentDetail:
    """One student's result in full."""

    beliefs: Table  # as in `belief_table`
    hypotheses: Table  # the most probable sets of beliefs
    actions: Table  # each action or whole plan, those that told most first
    order: np.ndarray  # how many actions or plans had been seen at each moment after the prior
    history: np.ndarray  # probabilities by (moment, belief): the prior, then after each action


class BeliefResult:
    """`probabilities` has a row for each of `names`, and a column for each of `labels`."""

    def __init__(self, task: MDPTask, inference: Inference, notes: list[str]) -> None:
        self.task, self.inference, self.notes = task, inference, notes
        self.probabilities, self.labels = inference.probabilities, task.core.belief_labels
        evidence = inference.evidence
        self._who = {"Student": evidence.students}
        self.names = evidence.students
        if evidence.per_episode:
            self._who["Episode"] = evidence.episodes
            self.names = evidence.students + ", episode " + evidence.episodes

    @property
    def betas(self) -> np.ndarray:
        solution = self.inference.engine.solution
        return solution.betas[solution.beta_weights > 0]

    @property
    def change(self) -> float:
        """The chance that a student's beliefs change, as given or estimated; 0 if none could."""
        return self.inference.changes.rate if self.inference.changes else 0.0

    def belief_table(self) -> Table:
        """A row for each student and belief, the correct ones included."""
        return self._beliefs_of(np.arange(len(self.names)))

    def student_table(self) -> Table:
        """A row for each student or, if inferred per episode, for each episode."""
        return student_table(self.inference, self._who, self._feedback)

    def misconception_table(self) -> Table:
        """How common each misconception is, the commonest first."""
        names, inference = self.task.belief_columns(), self.inference
        columns = {
            "Topic": names["Topic"],
            "Belief": names["Belief"],
            "Flagged": inference.is_flagged.sum(axis=0),
            "Corrected": inference.is_corrected.sum(axis=0),
            "Avoided": inference.is_avoided.sum(axis=0),
            "Mean Probability": self.probabilities.mean(axis=0),
            "Prior": inference.prior,
            "No Evidence": inference.is_untold.sum(axis=0),
            "Cost": self._costs,
            "Settling Start": texts(self.task.core.states)[inference.singles.settling_starts],
            "Hint": texts(self.task.core.hints),
        }
        order = np.lexsort((-columns["Mean Probability"], -columns["Flagged"]))
        order = order[self.task.core.is_misconception[order]]
        return make_table("Misconceptions", {key: cells[order] for key, cells in columns.items()})

    def feedback_table(self) -> Table:
        """A row for each flagged misconception of each student, the costliest first."""
        core, names = self.task.core, self.task.belief_columns()
        told = {
            field: [getattr(each, field) for each in self._feedback] for field in Feedback._fields
        }
        units, beliefs = np.array(told["unit"], dtype=int), np.array(told["belief"], dtype=int)
        columns = {
            "Student": self.inference.evidence.students[units],
            "Rank": np.array(told["rank"], dtype=int),
            "Topic": names["Topic"][beliefs],
            "Belief": names["Belief"][beliefs],
            "Feedback": texts(told["message"]),
            "Probability": self.probabilities[units, beliefs],
            "Cost": self._costs[beliefs],
            "Episode": texts(told["episode"]),
            whole_number("Step"): np.array(told["step"], dtype=float),
            "State": texts(told["state"]),
            "Chose": texts(told["action"]),
            "Expected": texts(told["expected"]),
            "Happens": texts(told["happens"]),
            "Hint": texts(core.hints)[beliefs],
        }
        return make_table("Feedback", columns)

    def feedback(self, student: str | int, most: int = 1) -> str:
        """What to say to a student, given by name or row, about their costliest misconceptions."""
        unit = self._unit(student)
        worst = "\n\n".join([each.message for each in self._feedback if each.unit == unit][:most])
        opening = worst or nothing_flagged(self.inference, unit)
        return "\n\n".join([opening, *student_findings(self.inference, unit)])

    def finding(self) -> str:
        """The class's result in a sentence."""
        return class_finding(self.inference)

    def agreement(self, known: Source) -> Agreement:
        """Compare with a table of student, topic, belief and, optionally, episode."""
        return measure_agreement(self.inference, known)

    def detail(
        self, student: str | int, *, hypotheses: int = 20, progress: Progress = no_progress
    ) -> StudentDetail:
        """For a student given by name, or by row in `names`."""
        student = self._unit(student)
        history = self.inference.history(student, part_of(progress, 0, 0.9))
        top = self.inference.top_hypotheses(student, hypotheses, part_of(progress, 0.9, 1))
        chances, beliefs = map(np.array, zip(*top, strict=True))
        sets = {
            "Probability": chances,
            "Beliefs": in_words(self.task.core, beliefs, self.inference.is_avoided[student]),
        }
        return StudentDetail(
            self._beliefs_of(np.array([student])),
            make_table("Hypotheses", {**sets}),
            make_table("Actions", telling_actions(self.inference, history)),
            history.order,
            history.probabilities,
        )

    def summary(self, unit: int) -> str:
        """A student's result in a few sentences, for their teacher."""
        inference, core = self.inference, self.task.core
        own = [each for each in self._feedback if each.unit == unit]
        if inference.fit[unit] < 0:
            found = ["choosing at random explains this log best."]
        elif own:
            worst = (
                f"{', the costliest being' if len(own) > 1 else ':'} '{self.labels[own[0].belief]}'"
            )
            found = [f"holds {counted(len(own), 'misconception')}{worst}."]
        else:
            found = ["no misconception is flagged."]
        for word, marked in (
            ("corrected", inference.is_corrected),
            ("avoided", inference.is_avoided),
        ):
            if count := marked[unit].sum():
                found.append(f"{counted(count, 'belief')} {word}.")
        if inference.next_bits[unit] >= INFORMATIVE_BITS and not inference.is_avoided[unit].any():
            found.append(f"To learn more, start them at {core.states[inference.next_start[unit]]}.")
        return f"{self.names[unit]}: {' '.join(found)}"

    @cached_property
    def _costs(self) -> np.ndarray:
        return self.inference.singles.costs(self.task.longest())

    @cached_property
    def _feedback(self) -> list[Feedback]:
        return feedback(self.inference, self._costs)

    def _unit(self, student: str | int) -> int:
        if isinstance(student, str):
            if student not in self.names:
                raise InputError(f"The log has no '{student}'. The first is '{self.names[0]}'.")
            student = self.names.tolist().index(student)
        return checked("student", student, 0, len(self.names) - 1, whole=True)

    def _beliefs_of(self, units: np.ndarray) -> Table:
        names, size = self.task.belief_columns(), len(self.labels)
        evidence, notes = remarks(self.inference, units)
        columns: dict[Any, np.ndarray] = {
            **{name: cells[units].repeat(size) for name, cells in self._who.items()},
            **{name: np.tile(cells, len(units)) for name, cells in names.items()},
            "Probability": self.probabilities[units].ravel(),
            "Prior": np.tile(self.inference.prior, len(units)),
            "Evidence": evidence.ravel(),
            "Note": notes.ravel(),
            "Chance Corrected": self.inference.corrected[units].ravel(),
            "Corrected From": corrected_episodes(self.inference, units).ravel(),
            "Settling Start": settling_starts(self.inference, units).ravel(),
        }
        return make_table("Beliefs", columns)
