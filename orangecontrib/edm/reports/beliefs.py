"""What is said and drawn of a task, and of the beliefs that were inferred in it."""

from collections import Counter
from functools import cache, partial
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.inference.results import (
    CLEAR_FACTOR,
    INFORMATIVE_BITS,
    Inference,
)
from orangecontrib.edm.core.beliefs.planning.solution import SingleBeliefs, Solution
from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.beliefs.tasks.task import CORRECT, Task, texts
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import TEXT, Axis, Chart, Dots, Line, Panel

MOST_LISTED = 3  # outcomes of a move, or groups of beliefs that are alike
MOST_IN_DETAILS = 12  # beliefs of one topic
MOST_LINES = 6
LONGEST_IN_LEGEND = 20  # letters
MOST_CARDS = 40  # real and imagined states


def task_size(task: Task) -> str:
    states = counted((~task.is_imagined).sum(), "state")
    actions = counted(len(task.actions), "action")
    beliefs = counted(task.is_misconception.sum(), "misconception")
    return f"{states}, {actions}, and {beliefs} in {counted(len(task.topics), 'topic')}"


def short_names(task: Task) -> np.ndarray:
    """Beliefs' names where room is scarce: 'width=2, height=3' becomes 'w=2, h=3'."""
    names: list[str] = []
    for topic in task.topics:
        parts = topic.parts()
        initials = {part[0]: values for part, values in parts.items()}
        short = [
            ", ".join(f"{initial}={values[belief]}" for initial, values in initials.items())
            for belief in range(len(topic.beliefs))
        ]
        is_clear = len(initials) == len(parts) and len(set(short)) == len(short)
        names += short if is_clear else topic.beliefs
    return texts(names)


def in_words(task: Task, marked: np.ndarray, avoided: np.ndarray | bool = False) -> np.ndarray:
    """For each row of marks on beliefs, a text such as 'button 1: up or right; button 2: left'."""
    marks = marked.astype(np.int8) + (marked & avoided)

    @cache
    def phrase(topic: int, own: bytes) -> str:
        names = zip(task.topics[topic].beliefs, own, strict=True)
        said = " or ".join(name + " (avoided)" * (mark > 1) for name, mark in names if mark)
        return said and f"{task.topics[topic].name}: {said}"

    phrases = (
        [phrase(topic, row[span].tobytes()) for topic, span in enumerate(task.spans)]
        for row in marks
    )
    return texts("; ".join(filter(None, row)) for row in phrases)


def listed_with(task: Task, remark: str, details: np.ndarray) -> np.ndarray:
    """For each row, the beliefs that have a detail, as in 'button 3: up (from episode 4)'."""
    rows: list[list[str]] = [[] for _ in details]
    for row, belief in np.argwhere(details != "").tolist():
        rows[row].append(f"{task.belief_labels[belief]} ({remark} {details[row, belief]})")
    return texts(map("; ".join, rows))


def _move_in_words(task: Task, move: int) -> str:
    """Where a move leads, such as '4' or 'won (90%) or m1 c4 (10%)'."""
    chances: Counter[str] = Counter()
    for state, chance, _ in task.outcomes[move]:
        chances[task.states[state]] += chance  # type: ignore[assignment]
    (first, highest), *others = chances.most_common()
    if not others:
        return first
    if len(others) > 1 and highest > 0.5:
        return f"{first} ({highest:.0%} of the time)"
    if len(others) < MOST_LISTED:
        return " or ".join(f"{state} ({chance:.0%})" for state, chance in chances.most_common())
    return f"any of {len(chances)} places, by chance"


def likely_choice(singles: SingleBeliefs, belief: int, state: int) -> str:
    """What a student with the belief would choose, such as 'add 3 (78%)'."""
    actions = singles.likely_actions(belief, state)
    chance = np.exp(singles.log_policy[actions, state, belief]).sum()
    return f"{' or '.join(singles.task.actions[action] for action in actions)} ({chance:.0%})"


class CardMove(NamedTuple):
    text: str
    following: int
    is_believed: bool  # rather than real
    is_chosen: bool


class StateCard(NamedTuple):
    """A state in the drawing of a task. Its column is its number of moves from the start."""

    name: str
    column: int
    moves: list[CardMove]
    is_start: bool
    is_end: bool
    is_imagined: bool


def state_cards(singles: SingleBeliefs, belief: int) -> dict[int, StateCard]:
    """The task as a student with this belief sees it, by state."""
    task = singles.task
    real = np.flatnonzero(~task.is_imagined).tolist()
    columns = {state: int(np.nan_to_num(singles.depths[state], posinf=0)) for state in real}
    queue = sorted(real, key=columns.__getitem__)
    cards = {}
    for state in islice(queue, MOST_CARDS):  # The imagined states join the queue as they are met.
        is_end, is_imagined = state >= task.live_states, task.is_imagined[state]
        moves = []
        for action, move in enumerate([] if is_end else task.single_moves[belief, :, state]):
            is_believed = bool(is_imagined or move != task.true_moves[action, state])
            is_chosen = action in singles.likely_actions(belief, state)
            for following, chance, reward in task.outcomes[move]:
                how_often = f", {chance:.0%}" if chance < 1 else ""
                where = ": stays" if following == state else f" → {task.states[following]}"
                text = f"{task.actions[action]}{how_often} ({reward:+g}){where}"
                moves.append(CardMove(text, following, is_believed, is_chosen))
                if following not in columns:
                    columns[following] = columns[state] + 1
                    queue.append(following)
        name, is_start = task.states[state], state in task.starts
        cards[state] = StateCard(name, columns[state], moves, is_start, is_end, is_imagined)
    return cards


def notes_on_task(singles: SingleBeliefs) -> list[str]:
    """Which beliefs have the same choices wherever play can go."""
    labels = "'" + singles.task.belief_labels + "'"
    wrong = np.flatnonzero(singles.task.is_misconception)
    (_, *unseen), *others = singles.alike([0, *wrong], singles.reachable, digits=3)
    alike = [group for group in others if len(group) > 1]
    notes = []
    if unseen:
        notes.append(
            f"No play could tell {listed(labels[unseen], 5)} from having no misconception: the "
            "choices are the same wherever play can go. Add a start in which the belief makes "
            "another action look best."
        )
    notes += [
        f"No play could tell {listed(labels[group], 5)} apart, held alone: the choices are "
        "the same wherever play can go. Merge them, or add a start in which they differ."
        for group in alike[:MOST_LISTED]
    ]
    if len(alike) > MOST_LISTED:
        notes.append(f"The same goes for more beliefs, in {len(alike):,} groups in all.")
    return notes


def notes_on_solution(solution: Solution) -> list[str]:
    notes, task = [], solution.task
    if solution.unsettled:
        notes.append(
            f"Planning did not converge in {counted(solution.unsettled, 'case')}, so these results "
            "are not reliable. Lower the discount, or let students expect no slips (max backup)."
        )
    twins = [
        f"'{task.belief_names[first]}' and '{task.belief_names[other]}' ({task.topic_names[first]})"
        for span in task.spans
        for first, *others in solution.singles.alike(np.r_[span], task.real_states, digits=9)
        for other in others
    ]
    if not task.rewards.any():
        notes.append(
            "Every reward in this task is 0 or blank, so no action is better than another, and "
            "choices say nothing about beliefs. Give reaching the goal a reward."
        )
    elif twins:
        notes.append(
            "Some beliefs predict the same choice in every state when held alone, so choices in "
            f"states seen can hardly tell them apart: {listed(twins, MOST_LISTED)}."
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
        other = first.setdefault(loosely(name), name)
        if other != name:
            notes.append(
                f"'{other}' and '{name}' are taken to be two students. Check the spelling."
            )
            break
    idle = evidence.log.rows[evidence.actions < 0]
    if len(idle):
        notes.append(
            f"A state with no action ends an episode, and says nothing about beliefs, in "
            f"{counted(len(idle), 'row')}. The first is row {idle.min()}."
        )
    return notes


def class_finding(inference: Inference) -> str:
    flagged, students = inference.is_flagged, len(set(inference.evidence.students))
    holders, size = inference.students_with(flagged), counted(students, "student")
    if not holders:
        finding = f"No misconception is flagged for {size}"
    elif students == 1:
        finding = f"The one student holds {counted(flagged.any(axis=0).sum(), 'misconception')}"
    else:
        commonest = inference.task.belief_labels[flagged.sum(axis=0).argmax()]
        verb = "holds" if holders == 1 else "hold"
        finding = f"{holders:,} of {size} {verb} a misconception, most often '{commonest}'"
    learners = inference.students_with(inference.is_corrected)
    return f"{finding}; {learners:,} corrected one during play." if learners else f"{finding}."


def _verdicts(inference: Inference, units: Any) -> dict[str, np.ndarray]:
    """By (unit, belief), in the order in which they matter."""
    is_shared = inference.leaders[units] > 1
    return {
        "flagged": inference.is_flagged[units],
        "corrected": inference.is_corrected[units],
        "avoided": inference.is_avoided[units],
        "tie": inference.is_leading[units] & is_shared[..., inference.task.topic_of],
    }


def topic_remarks(inference: Inference, unit: int) -> list[str]:
    """For each topic, what to know about the student's result, if anything."""
    by_topic = partial(inference.task.by_topic, np.logical_or)
    cases = {word: by_topic(marks) for word, marks in _verdicts(inference, unit).items()}
    cases["not pressed"] = (inference.times_tried[unit] == 0) & ~cases["avoided"]
    remarks = [", ".join(compress(cases, holds)) for holds in zip(*cases.values(), strict=True)]
    return np.where(by_topic(~inference.is_untold[unit]), remarks, "no evidence").tolist()


def belief_remarks(inference: Inference, units: Any) -> dict[str, np.ndarray]:
    """The columns that say what was found of each belief, by (unit, belief)."""
    task, episode = inference.task, inference.evidence.log.episode
    factors, verdicts = inference.factors[units], _verdicts(inference, units)
    evidence = {
        "none": inference.is_untold[units],
        "avoided": verdicts["avoided"],
        "for": factors >= CLEAR_FACTOR,
        "against": factors <= 1 / CLEAR_FACTOR,
    }
    is_unpressed = (inference.times_tried[units] == 0)[:, task.topic_of] & ~verdicts["avoided"]
    unpressed = {f"{word}, not pressed": marks & is_unpressed for word, marks in verdicts.items()}
    episodes = episode.names[episode.codes[inference.corrected_from[units]]]
    starts = texts(task.states)[inference.singles.settling_starts]
    return {
        "Evidence": _first_true(evidence, "weak"),
        "Note": _first_true(unpressed | verdicts | {"not pressed": is_unpressed}, ""),
        "Chance Corrected": inference.corrected[units],
        "Corrected From": np.where(verdicts["corrected"], episodes, ""),
        "Settling Start": np.where(verdicts["avoided"], starts, ""),
    }


def _first_true(cases: dict[str, np.ndarray], otherwise: str) -> np.ndarray:
    """In each cell, the name of the first case that holds."""
    return texts([*cases, otherwise])[np.select([*cases.values()], range(len(cases)), -1)]


def feedback_columns(
    inference: Inference, units: np.ndarray, beliefs: np.ndarray
) -> dict[str, Any]:
    """What to tell each of these units of a flagged belief, with the moment that shows it.

    The moment's cells are blank if no single choice shows the misconception.
    """
    task, evidence, log = inference.task, inference.evidence, inference.evidence.log

    @cache
    def outcomes(belief: int, action: int, state: int) -> list[str]:
        """Where the move is believed to lead and where it does, with rewards if that is alike."""
        moves = task.single_moves[belief, action, state], task.true_moves[action, state]
        expected, happens = (_move_in_words(task, move) for move in moves)
        if expected != happens:
            return [expected, happens]
        return [f"{happens}, with a reward of {task.rewards[move]:.3g}" for move in moves]

    rows = inference.telling_rows()[units, beliefs]
    cells = np.full((len(rows), 6), "", dtype=object)
    for own, row, belief in zip(cells, rows, beliefs, strict=True):
        opening = f"Your choices suggest '{task.belief_labels[belief]}'."
        if row >= 0:
            action, in_mind = evidence.actions[row], inference.states_in_mind[row]
            episode = log.episode.names[log.episode.codes[row]]
            state, chose = task.states[in_mind], task.actions[action]
            expected, happens = outcomes(belief, action, in_mind)
            own[1:] = episode, state, chose, expected, happens
            at = f"expecting to be at {state}" if evidence.states[row] < 0 else f"at {state}"
            really = "leaves you there" if happens == state else f"leads to {happens}"
            opening = (
                f"In episode {episode}, {at}, you chose '{chose}' as if it led to {expected}. "
                f"It {really}."
            )
        own[0] = f"{opening} {task.hints[belief]}".strip()
    headings = "Feedback", "Episode", "State", "Chose", "Expected", "Happens"
    columns = dict(zip(headings, cells.T, strict=True))
    return columns | {"Step": np.where(rows >= 0, log.step[rows], np.nan)}


def student_feedback(inference: Inference, unit: int, messages: list[str]) -> str:
    """The messages or, with none, why; then the beliefs that were corrected or avoided."""
    task = inference.task
    in_doubt = "; ".join(dict.fromkeys(task.topic_names[inference.is_in_doubt[unit]]))
    if messages:
        said = list(messages)
    elif inference.fit[unit] <= 0:
        said = ["Your choices so far look like trying things out, so they show no belief."]
    elif in_doubt:
        said = [f"It is not clear yet what you now think of these, so play some more: {in_doubt}."]
    else:
        said = ["Your play shows no misconception that you hold now."]
    remarks = belief_remarks(inference, [unit])
    episodes, starts = remarks["Corrected From"][0], remarks["Settling Start"][0]
    said += [
        f"At first you played as if '{label}'. From episode {episode} on, you seem to have put "
        "that right."
        for label, episode in zip(task.belief_labels, episodes, strict=True)
        if episode
    ]
    avoided = {topic: start for topic, start in zip(task.topic_names, starts, strict=True) if start}
    if avoided:
        tries = "; ".join(f"{topic} (try it at {start})" for topic, start in avoided.items())
        said.append(f"You avoided these, so what you think of them is not settled: {tries}.")
    return "\n\n".join(said)


def student_summary(inference: Inference, unit: int, flagged: np.ndarray) -> str:
    """A student's result for their teacher. `flagged` has their beliefs, the costliest first."""
    task = inference.task
    if inference.fit[unit] < 0:
        said = ["choosing at random explains this log best."]
    elif len(flagged):
        being = ", the costliest being" if len(flagged) > 1 else ":"
        worst = task.belief_labels[flagged[0]]
        said = [f"holds {counted(len(flagged), 'misconception')}{being} '{worst}'."]
    else:
        said = ["no misconception is flagged."]
    counts = {
        "corrected": inference.is_corrected[unit].sum(),
        "avoided": inference.is_avoided[unit].sum(),
    }
    said += [f"{counted(count, 'belief')} {word}." for word, count in counts.items() if count]
    if inference.next_bits[unit] >= INFORMATIVE_BITS and not counts["avoided"]:
        said.append(f"To learn more, start them at {task.states[inference.next_start[unit]]}.")
    return " ".join(said)


def telling_actions(
    inference: Inference, rows: np.ndarray, order: np.ndarray, history: np.ndarray
) -> dict[str, np.ndarray]:
    """`Told` is the share of belief that an action moved, summed over the topics."""
    log, changes = inference.evidence.log, np.diff(history, axis=0)
    opens = np.flatnonzero(log.opens_episode)
    episode_starts = opens[np.searchsorted(opens, rows, "right") - 1]
    firsts = np.where(log.is_planned[rows], episode_starts, rows)
    names = log.action.cells()
    actions = (names[first : last + 1] for first, last in zip(firsts, rows, strict=True))
    raised, moments = changes.argmax(axis=1), np.arange(len(rows))
    told = np.abs(changes).sum(axis=1) / 2
    columns = {
        "Order": order,
        "Episode": log.episode.cells()[rows],
        "State": log.state.cells()[firsts],
        "Action": texts(map(", ".join, actions)),
        "Told": told,
        "Raised Most": np.where(told > 1e-9, inference.task.belief_labels[raised], ""),
        "From": history[moments, raised],
        "To": history[moments + 1, raised],
    }
    most_first = np.argsort(-told, kind="stable")
    return {name: cells[most_first] for name, cells in columns.items()}


class BeliefSegment(NamedTuple):
    name: str
    chance: float
    color: int
    is_avoided: bool
    is_marked_true: bool


class TopicBar(NamedTuple):
    topic: str
    beliefs: list[BeliefSegment]
    remark: str
    details: str


def topic_bars(inference: Inference, unit: int, *, marks_truth: bool) -> list[TopicBar]:
    """A student's posterior. With `marks_truth`, each topic's true belief is marked and named."""
    task, chances = inference.task, inference.probabilities[unit]
    colors = _belief_colors(task)
    is_marked = ~task.is_misconception & marks_truth
    columns = task.belief_names, chances, colors, inference.is_avoided[unit], is_marked
    segments = list(map(BeliefSegment, *columns))
    truths = short_names(task)[task.firsts]
    bars = []
    for topic, span, remark, truth in zip(
        task.topics, task.spans, topic_remarks(inference, unit), truths, strict=True
    ):
        named = f"true: {truth}" if marks_truth and truth != CORRECT else ""
        lines = [
            f"{task.belief_names[belief]}{' (true)' * int(is_marked[belief])}: "
            f"{chances[belief]:.1%}, prior {inference.prior[belief]:.1%}"
            for belief in span.start + np.lexsort((colors[span], -chances[span]))[:MOST_IN_DETAILS]
        ]
        beliefs = sorted(segments[span], key=lambda segment: segment.color)
        said = "; ".join(filter(None, [remark, named]))
        bars.append(TopicBar(topic.name, beliefs, said, "\n".join([topic.name, *lines])))
    return bars


def _belief_colors(task: Task) -> np.ndarray:
    """A colour's number for each belief, which also orders them in a bar or a legend.

    It goes by name, since the task's own order would show a player which belief is true.
    """
    correct_first = np.where(task.belief_names == CORRECT, "", task.belief_names)
    return np.unique(correct_first, return_inverse=True)[1]


def history_chart(task: Task, topic: int, order: np.ndarray, history: np.ndarray) -> Chart:
    """How the topic's most prominent beliefs moved."""
    span, colors, names = task.spans[topic], _belief_colors(task), short_names(task)
    prominence = history[:, span].max(axis=0) + history[-1, span]
    shown = span.start + np.lexsort((colors[span], -prominence))[:MOST_LINES]
    moments = np.append(0, order)
    lines = [
        Line(moments, history[:, belief], int(colors[belief]), _cut(names[belief]), place % 4)
        for place, belief in enumerate(sorted(shown, key=colors.__getitem__))
    ]
    axes = Axis("Actions or plans", whole=True), Axis("Probability", percent=True)
    title = _cut(task.topics[topic].name, 2 * LONGEST_IN_LEGEND)
    return Chart([Panel(lines, *axes, title=title, legend="beside")])


def _cut(name: str, longest: int = LONGEST_IN_LEGEND) -> str:
    return name if len(name) <= longest else f"{name[:longest]}…"


def agreement_chart(bins: pd.DataFrame) -> Chart:
    """Agreement against confidence. Larger dots stand for more comparisons."""
    confidence, agreement, compared = bins.to_numpy().T
    diagonal = Line([0, 1], [0, 1], TEXT, dashes=1, width=1, opacity=0.4)
    dots = Dots(confidence, agreement, size=6 + 14 * np.sqrt(compared / compared.max()))
    axes = Axis("Confidence", percent=True), Axis("Agreement", percent=True)
    return Chart([Panel([diagonal, dots], *axes)])


def class_figures(inference: Inference) -> dict[str, str]:
    figures = {
        "Students": f"{len(set(inference.evidence.students)):,}",
        "Flagged": f"{inference.students_with(inference.is_flagged):,}",
        "Corrected": f"{inference.students_with(inference.is_corrected):,}",
        "Avoided": f"{inference.students_with(inference.is_avoided):,}",
    }
    if inference.changes:
        figures["Chance of Change"] = f"{inference.changes.rate:.0%}"
    return figures
