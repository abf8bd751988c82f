"""What each student should practise next, who might work together, and who comes first."""

import re
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.history import Runs
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.groups import Groups, starts_run


class Advice(NamedTuple):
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


def next_items(state: Knowledge, steps: Steps, unfit: np.ndarray, count: int) -> Advice:
    """The KCs that each student most needs, each with an item that is not marked `unfit`.

    That is an item which the student has not met, or else the one with their lowest marks. Ties go
    to items that need few other KCs, and then to those that many students got right.
    """
    evidence, (pairs, rank) = state.evidence, most_needed(state, count)
    if steps.items is None:
        return Advice(pairs, rank, np.full(len(pairs), -1), np.zeros(len(pairs), dtype=int))
    usable = np.flatnonzero(~(unfit | (steps.items.names == ""))[steps.items.codes[evidence.rows]])
    rows, score = evidence.rows[usable], evidence.score[usable]
    pair_of = evidence.pair_of[usable]
    kc, item = evidence.kc[pair_of], steps.items.codes[rows]

    offers = Groups.by(kc, item)  # each is one item of one KC
    first, ease = offers.first, offers.sum(score) / (offers.sizes() + 5)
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
    return Advice(pairs, rank, np.append(rows[first][order], -1)[chosen], times)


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


def small_groups(state: Knowledge, size: int) -> list[np.ndarray]:
    """Groups of pairs that put each student with others who most need the same KC.

    The KC that most students need comes first. Its students are dealt by their chances into groups
    of nearly equal sizes. A student who is not known to need any KC is in no group.
    """
    pairs, _ = most_needed(state, 1)
    pairs = pairs[state.needs_work[pairs]]
    kc = state.evidence.kc[pairs]
    order = np.lexsort((state.chance[pairs], kc, -np.bincount(kc)[kc]))
    alike = np.split(pairs[order], np.flatnonzero(np.diff(kc[order])) + 1) if len(pairs) else []
    return [group for each in alike for group in np.array_split(each, -(-len(each) // size))]


BY_NAME, WEAKEST, FALLING, RISING = ORDERS = "Name", "Weakest overall", "Falling", "Rising"
_NUMBER = re.compile(r"\d+")


def student_order(state: Knowledge, order: str | int = BY_NAME) -> np.ndarray:
    """The students' places, in one of `ORDERS` or by their chance on the KC at a place."""
    evidence, trend = state.evidence, state.student_trend
    if order == BY_NAME:
        # Numbers are padded, so that Pupil 2 comes before Pupil 10.
        keys = [_NUMBER.sub(lambda run: run[0].zfill(12), n.casefold()) for n in evidence.students]
        return np.argsort(np.array(keys, dtype=object), kind="stable")
    if isinstance(order, int):
        return np.argsort(state.judged_chances(order), kind="stable")
    if order == WEAKEST:
        return np.argsort(state.mean_chance, kind="stable")
    sign = 1 if order == RISING else -1
    skills = evidence.by_student(state.trend.direction == sign)
    change = sign * (trend.lately - trend.earlier)
    return np.lexsort((-change, skills == 0, trend.direction != sign))
