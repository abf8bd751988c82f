"""Learning curves: the error rate at each opportunity, and DataShop's categories of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.steps import Steps

CATEGORIES = TOO_LITTLE, LOW_AND_FLAT, NO_LEARNING, STILL_HIGH, GOOD = (
    "Too little data",
    "Low and flat",
    "No learning",
    "Still high",
    "Good",
)
FEWEST_STUDENTS = 10  # at a point, for it to count towards a category
FEWEST_POINTS = 3
LOW_ERROR, HIGH_ERROR, FLAT_SLOPE = 0.2, 0.4, 0.001
Z_95 = 1.959964


class Points(NamedTuple):
    """The points of some curves, sorted by KC, group and opportunity. KC -1 is all together."""

    kc: np.ndarray
    group: np.ndarray
    opportunity: np.ndarray
    students: np.ndarray
    steps: np.ndarray
    error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    predicted: np.ndarray  # (models, points): error rates

    def take(self, points: np.ndarray | list[int] | slice) -> "Points":
        return Points(*(values[..., points] for values in self))

    def is_firm(self) -> np.ndarray:
        """Which points of one curve have 10 students or, in a small group, half of its most."""
        most = np.zeros(self.group.max(initial=0) + 1)
        np.maximum.at(most, self.group, self.students)
        return self.students >= np.minimum(FEWEST_STUDENTS, most / 2)[self.group]

    def firm_end(self) -> int:
        """The last opportunity with a firm point. What follows is mostly a few students' noise."""
        return int(self.opportunity[self.is_firm()].max(initial=0))


def curve_points(
    steps: Steps,
    chances: Sequence[np.ndarray] = (),
    groups: np.ndarray | None = None,
    *,
    last_opportunity: int | None = None,
    pooled: bool = False,
) -> Points:
    """A curve for each KC or, if `pooled`, one for all; within each of the steps' `groups`.

    `chances` holds each model's chance of success on each step. A step with several KCs counts
    once for each of them.
    """
    entries = np.flatnonzero(steps.opportunities <= (last_opportunity or np.inf))
    rows, opportunity = steps.kcs.steps[entries], steps.opportunities[entries]
    kc = np.zeros_like(rows) if pooled else steps.kcs.codes[entries]
    group = np.zeros_like(rows) if groups is None else groups[rows]
    shape = [int(values.max(initial=0)) + 1 for values in (kc, group, opportunity)]
    point, keys = pd.factorize(np.ravel_multi_index((kc, group, opportunity), shape), sort=True)

    wrong = 1 - steps.correct[rows]
    count = np.bincount(point)
    error = np.bincount(point, wrong) / count
    # On one KC a student meets each opportunity once, so steps are students, and independent.
    students, effective = count, count
    if pooled:
        students, effective = _clustered(point, steps.students.codes[rows], wrong, error)
    low, high = _wilson(error, effective)
    predicted = [1 - _mean_of_known(point, chance[rows]) for chance in chances]
    kc_of, group_of, opportunity_of = np.unravel_index(keys, shape)
    return Points(
        kc=kc_of - pooled,
        group=group_of,
        opportunity=opportunity_of,
        students=students,
        steps=count,
        error=error,
        low=low,
        high=high,
        predicted=np.reshape(predicted, (len(chances), len(keys))),
    )


def categorize_group(
    steps: Steps, is_member: np.ndarray, points: Points, progress: Progress
) -> np.ndarray:
    """Each KC's category by one group's steps and `points` alone. Blank if it never met the KC."""
    own, slopes = steps.where(is_member), np.zeros(len(steps.kcs.names))
    if len(np.unique(own.correct)) > 1:
        slopes = fit_afm(own, progress=progress).kc_values(steps.kcs.names)[1]
    is_met = np.bincount(points.kc, minlength=len(slopes)) > 0
    return np.where(is_met, categorize(points, slopes), "")


def categorize(points: Points, slopes: np.ndarray) -> np.ndarray:
    """The category of each KC, from its curve in one group and its AFM slope."""
    counted = points.students >= FEWEST_STUDENTS
    kc, error = points.kc[counted], points.error[counted]
    is_last = np.diff(kc, append=-1) != 0
    last = np.zeros(len(slopes))
    last[kc[is_last]] = error[is_last]
    tests = [
        np.bincount(kc, minlength=len(slopes)) < FEWEST_POINTS,
        np.bincount(kc, error >= LOW_ERROR - 1e-9, len(slopes)) == 0,
        slopes <= FLAT_SLOPE,
        last >= HIGH_ERROR - 1e-9,
    ]
    return np.select(tests, CATEGORIES[:-1], GOOD).astype(object)


def _clustered(
    point: np.ndarray, student: np.ndarray, wrong: np.ndarray, error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's students, and how many independent steps its related steps are worth."""
    span = student.max(initial=0) + 1
    cell, keys = pd.factorize(point * span + student)
    students, count = np.bincount(keys // span), np.bincount(point)
    spread = np.bincount(keys // span, np.bincount(cell, wrong - error[point]) ** 2)
    worth = error * (1 - error) * count**2 / np.maximum(spread, 1e-12)
    return students, np.where(students > 1, worth, 1).clip(students, count)


def _wilson(rate: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pull = Z_95**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return (centre - reach).clip(0, rate), (centre + reach).clip(rate, 1)


def _mean_of_known(point: np.ndarray, values: np.ndarray) -> np.ndarray:
    known = np.bincount(point, ~np.isnan(values))
    return np.bincount(point, np.nan_to_num(values)) / np.where(known, known, np.nan)
