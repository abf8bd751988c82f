"""Whose marks are rising or falling. This compares the marks themselves, and needs no model."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.steps import Steps

FEWEST_COMPARED, MOST_COMPARED = 3, 10  # answers on each side
SMALLEST_CHANGE = 0.15  # as a share of the marks
CLEAR_Z = 2.33  # chance alone gives a rise this clear once in 100, and likewise a fall


class Trend(NamedTuple):
    """Mean scores on the latest answers and on as many before them, or NaN with too few.

    `direction` is 1 for a clear rise, -1 for a clear fall, and otherwise 0.
    """

    earlier: np.ndarray
    lately: np.ndarray
    direction: np.ndarray


def trends(steps: Steps, evidence: Evidence) -> tuple[Trend, Trend]:
    """For each pair, and for each student. A student's answers are compared within each KC."""
    half = np.minimum(evidence.answers // 2, MOST_COMPARED)
    since, halves = evidence.since(), half.repeat(evidence.answers)
    is_late = since < halves
    is_early = ~is_late & (since < 2 * halves)
    score, ease = evidence.score, _ease_for_others(steps)[evidence.rows]
    earlier, lately = evidence.total(score * is_early), evidence.total(score * is_late)
    easier = evidence.total(ease * is_late - ease * is_early)

    # The variance of lately - earlier, were the pair's answers dealt to the two sides at random.
    # A few equal answers show too little of it, so it is never put below the class's.
    squares = evidence.total(score**2 * (is_early | is_late))
    scatter = squares - (earlier + lately) ** 2 / np.maximum(2 * half, 1)
    freedom = np.maximum(2 * half - 1, 0)
    usual = scatter.sum() / max(freedom.sum(), 1)
    variance = 2 * half * np.maximum(scatter / np.maximum(freedom, 1), usual)

    sums = half, earlier, lately, easier, variance
    return _judge(*sums), _judge(*map(evidence.by_student, sums))


def _judge(
    count: np.ndarray,
    earlier: np.ndarray,
    lately: np.ndarray,
    easier: np.ndarray,
    variance: np.ndarray,
) -> Trend:
    count = np.where(count >= FEWEST_COMPARED, count, np.nan)
    clear = np.maximum(CLEAR_Z * np.sqrt(np.abs(variance)), SMALLEST_CHANGE * count)
    change = lately - earlier
    # Marks that fall no more than everyone's do, as on a hard quiz, say nothing of this student.
    falls = change - np.minimum(easier, 0) <= -clear
    return Trend(earlier / count, lately / count, (change >= clear).astype(np.int8) - falls)


def _ease_for_others(steps: Steps) -> np.ndarray:
    """For each step, the mean score of the other answers to its item, shrunk a little."""
    if steps.items is None:
        return np.zeros(len(steps))
    item, score = steps.items.codes, steps.score
    return (np.bincount(item, score)[item] - score + score.mean()) / np.bincount(item)[item]
