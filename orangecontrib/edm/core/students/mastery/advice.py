"""What each student should practise next, who might work together, and who comes first."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.history import Runs
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge, Status
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, starts_run
from orangecontrib.edm.core.words import natural_key

WEAKEST, BY_NAME, FALLING, RISING = ORDERS = "Weakest first", "Name", "Falling", "Rising"
UNSEEN_ANSWERS = 5  # wrong ones added to each item, so that one lucky answer does not make it easy


class HeldMisconception(NamedTuple):
    name: str
    hint: str


class Practice(NamedTuple):
    """A value for each skill advised, by student and then by rank."""

    pair: np.ndarray
    rank: np.ndarray  # from 1
    row: np.ndarray  # a step that is an example of the item to practise, or -1 if there is none
    times_done: np.ndarray


def most_needed(state: Knowledge, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` pairs for each student, the weakest first, and their ranks from 1."""
    pairs = state.pairs_by_need
    rank = Runs(pairs, starts_run(state.evidence.student[pairs])).place + 1
    return pairs[rank <= count], rank[rank <= count]


def next_items(state: Knowledge, unfit: np.ndarray, count: int) -> Practice:
    """The KCs that each student most needs, each with an item that is not marked `unfit`.

    That is an item which the student has not met, or else the one with their lowest marks. Ties go
    to items that need few other KCs, and then to those that many students got right.
    """
    evidence, steps = state.evidence, state.evidence.steps
    pairs, rank = most_needed(state, count)
    if steps.items is None:
        return Practice(pairs, rank, np.full(len(pairs), -1), np.zeros(len(pairs), dtype=int))
    usable = np.flatnonzero(~(unfit | (steps.items.names == ""))[steps.items.codes[evidence.rows]])
    rows, score = evidence.rows[usable], evidence.score[usable]
    pair_of = evidence.pair_of[usable]
    kc, item = evidence.kc[pair_of], steps.items.codes[rows]

    offers = Groups.by(kc, item)  # each is one item of one KC
    first, ease = offers.first, offers.sum(score) / (offers.sizes() + UNSEEN_ANSWERS)
    by_name = np.argsort(np.argsort(steps.items.names))  # so that the rows' order does not matter
    keys = by_name[item[first]], -ease.round(9), steps.kcs.counts[rows[first]], kc[first]
    order = np.lexsort(keys)
    bounds = np.searchsorted(kc[first][order], np.arange(len(evidence.kcs) + 1))
    place = np.argsort(order)[offers.codes] - bounds[kc]

    advised = np.full(len(evidence.kc), -1)
    advised[pairs] = np.arange(len(pairs))
    own, offered = advised[pair_of] >= 0, np.diff(bounds)[evidence.kc[pairs]]
    choice, times = _least_done(advised[pair_of][own], place[own], score[own], offered.clip(1))
    chosen = np.where(offered > 0, bounds[evidence.kc[pairs]] + choice, -1)
    return Practice(pairs, rank, np.append(rows[first][order], -1)[chosen], times)


def _least_done(
    owners: np.ndarray, places: np.ndarray, scores: np.ndarray, offered: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each owner, the first of `offered` places that has no answer, or else the worst answered.

    Also gives how often that place was answered.
    """
    # The first place without an answer cannot lie beyond the number of answers.
    sizes = np.minimum(offered, np.bincount(owners, minlength=len(offered)) + 1)
    starts, near = np.cumsum(sizes) - sizes, places < sizes[owners]
    slots = Groups((starts[owners] + places)[near], sizes.sum())
    times = slots.sizes()
    mean_score = np.where(times > 0, slots.sum(scores[near]) / np.maximum(times, 1), -1)
    best = np.lexsort((mean_score, np.arange(len(sizes)).repeat(sizes)))[starts]
    return best - starts, times[best]


class Grouping(NamedTuple):
    """A value for each student who is in a group, group by group."""

    students: np.ndarray
    numbers: np.ndarray  # from 1, and never shared between classes


def weakest_kcs(state: Knowledge) -> np.ndarray:
    """For each student, the KC that they most need, or -1 if they are not known to need any."""
    pairs, _ = most_needed(state, 1)
    pairs = pairs[state.status[pairs] != Status.TOO_FEW_ANSWERS]
    kcs = np.full(len(state.evidence.students), -1)
    kcs[state.evidence.student[pairs]] = state.evidence.kc[pairs]
    return kcs


def small_groups(
    state: Knowledge, topics: Coded, levels: np.ndarray, size: int, count: int = 0
) -> Grouping:
    """Put each student with classmates who have the same topic, and are at about the same level.

    A class's most common topic comes first. Its students are dealt into groups of nearly equal
    sizes: `count` of them or, without that, as few as `size` allows. No topic means no group.
    """
    students = np.flatnonzero(~topics.is_blank())
    classes, topic = state.evidence.class_of[students], topics.codes[students]
    alike = Groups.by(classes, topic)
    order = np.lexsort((levels[students], topic, -alike.sizes()[alike.codes], classes))
    runs = Runs(order, starts_run(alike.codes[order]))
    together = runs.lengths.repeat(runs.lengths)
    part = runs.place * (count or np.ceil(together / size)) // together
    return Grouping(students[order], np.cumsum(starts_run(alike.codes[order], part)))


def student_order(state: Knowledge, order: str | int = BY_NAME) -> np.ndarray:
    """The students' places, class by class, in one of `ORDERS` or by the KC at a place."""
    evidence = state.evidence
    if order == BY_NAME:
        names = [natural_key(name) for name in evidence.students]
        keys = [np.argsort(sorted(range(len(names)), key=names.__getitem__))]
    elif isinstance(order, int):
        keys = [state.chances[:, order], state.statuses()[:, order]]
    elif order == WEAKEST:
        keys = [state.mean_chance]
    else:
        sign = 1 if order == RISING else -1
        in_no_skill = evidence.by_student(state.trend == sign) == 0
        keys = [-sign * state.student_change, in_no_skill, state.student_trend != sign]
    return np.lexsort([*keys, evidence.class_of])
