"""Whose marks are rising or falling. This compares the marks themselves, and needs no model."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.groups import Groups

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
    # A pair with one answer has nothing to compare, and in a large course most are such.
    pairs = np.flatnonzero(evidence.answers > 1)
    half = np.minimum(evidence.answers[pairs] // 2, MOST_COMPARED)
    ends, pair = np.cumsum(2 * half), np.arange(len(pairs)).repeat(2 * half)
    since = ends[pair] - 1 - np.arange(len(pair))
    answers, is_late = evidence.runs.lasts[pairs][pair] - since, since < half[pair]
    score, ease = evidence.score[answers], _ease_for_others(steps, evidence.rows[answers])
    total = Groups(pair, len(pairs)).sum
    earlier, lately = total(score * ~is_late), total(score * is_late)
    easier = total(np.where(is_late, ease, -ease))

    # The variance of lately - earlier, were the pair's answers dealt to the two sides at random.
    # A few equal answers show too little of it, so it is never put below the class's.
    scatter, freedom = total(score**2) - (earlier + lately) ** 2 / (2 * half), 2 * half - 1
    usual = scatter.sum() / max(freedom.sum(), 1)
    variance = 2 * half * np.maximum(scatter / freedom, usual)

    sums, size = (half, earlier, lately, easier, variance), len(evidence.answers)
    trend = Trend(np.full(size, np.nan), np.full(size, np.nan), np.zeros(size, dtype=np.int8))
    trend.earlier[pairs], trend.lately[pairs], trend.direction[pairs] = _judge(*sums)
    students = Groups(evidence.student[pairs], len(evidence.students))
    return trend, _judge(*map(students.sum, sums))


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


def _ease_for_others(steps: Steps, rows: np.ndarray) -> np.ndarray:
    """For each of the rows, the mean score of the other answers to its item, shrunk a little."""
    if steps.items is None:
        return np.zeros(len(rows))
    item, score = steps.items.codes, steps.score
    totals, counts = np.bincount(item, score)[item[rows]], np.bincount(item)[item[rows]]
    return (totals - score[rows] + score.mean()) / counts
