"""What a fitted iAFM says of groups, students and KCs, in chances and in tries.

A chance here is the mean of the fitted chances of real answers, so that it can be held against the
share of those answers that were right. The chance that an intercept stands for cannot: it is that
of a middling student on a middling KC, and may be several points away.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from orangecontrib.edm.core.students.models.iafm.fit import Fitting
from orangecontrib.edm.core.students.models.iafm.model import (
    IAFMFit,
    groups_of,
    line_terms,
)
from orangecontrib.edm.core.students.models.iafm.uncertainty import Uncertainty
from orangecontrib.edm.core.tables.groups import Groups

MOST_RANKED = 200  # students drawn in a ranking


class Practice(NamedTuple):
    """How the steps were spread, and how they came out.

    Attributes
    ----------
    observed, fitted : groups by tries, the share right. NaN where few students got that far.
    starts : for groups, students and KCs, the mean fitted chance at their first tries, or NaN.
    staying : the answers at the last of those tries, as a share of those at the first.
    is_in_lockstep : whether an item all but fixes the try at which it is met, as in a paper quiz.
    part_marks : the share of steps that earned some marks, and yet count as wrong.
    """

    student_steps: np.ndarray
    kc_steps: np.ndarray
    observed: np.ndarray
    fitted: np.ndarray
    starts: list[np.ndarray]
    staying: float
    is_in_lockstep: bool
    part_marks: float

    @classmethod
    def of(cls, fitting: Fitting, scores: np.ndarray) -> Self:
        steps, points, fit = fitting.steps, fitting.points, fitting.fit
        kcs, tries, students = steps.kcs, steps.opportunities, steps.students.codes
        curves = np.full((2, len(fit.groups), points.opportunity.max()), np.nan)
        curves[:, points.group, points.opportunity - 1] = 1 - points.error, 1 - points.predicted[0]

        chances = pd.Series(expit(fitting.point.log_odds)[kcs.steps]).where(tries == 1)
        owners = groups_of(steps).codes[kcs.steps], students[kcs.steps], kcs.codes
        starts = [chances.groupby(each).mean().to_numpy() for each in owners]

        alike = Groups.by(steps.items_or_blanks.codes[kcs.steps], kcs.codes)
        within = tries - (alike.sum(tries) / alike.sizes())[alike.codes]
        answers = np.bincount(points.opportunity, points.steps)
        return cls(
            np.bincount(students),
            np.bincount(kcs.codes),
            curves[0],
            curves[1],
            starts,
            staying=answers[-1] / answers.max(),
            is_in_lockstep=2 * alike.count <= len(tries) and within.var() < 0.2 * tries.var(),
            part_marks=np.mean((steps.correct == 0) & (scores > 0) & (scores < 1)),
        )


class Lines(NamedTuple):
    """Rows of lines, half the 95% interval of each term, and what they come to.

    `tries` are those before the target is reached. They are NaN if it was not, within the tries
    that were observed.
    """

    values: np.ndarray
    margins: np.ndarray
    starts: np.ndarray
    tries: np.ndarray

    def limits(self, term: int) -> np.ndarray:
        """Starts as chances (term 0) or slopes (term 1), and their lower and upper limits."""
        shifts = np.outer([0, -1, 1], self.margins[:, term])
        return self.values[:, term] + shifts if term else expit(logit(self.starts) + shifts)


class LearningRates(NamedTuple):
    """`target` is the chance of a right answer that counts as having learned a KC."""

    fit: IAFMFit
    uncertainty: Uncertainty
    practice: Practice
    target: float

    def groups(self) -> Lines:
        margins = np.sqrt(self.uncertainty.line_covariances.diagonal(axis1=1, axis2=2))
        lines = self._lines(self.fit.group_lines, margins, self.practice.starts[0])
        return lines._replace(tries=self.group_tries()[0])

    def students(self) -> Lines:
        margins = self.uncertainty.own_margins[: len(self.fit.students)]
        return self._lines(self.fit.student_lines, margins, self.practice.starts[1])

    def kcs(self) -> Lines:
        margins = self.uncertainty.own_margins[len(self.fit.students) :]
        return self._lines(self.fit.kc_lines, margins, self.practice.starts[2])

    def correlations(self) -> np.ndarray:
        """Of intercepts with slopes, among students and among KCs. NaN with a variance of zero."""
        roots, products = self.fit.roots, self.fit.deviations.prod(axis=1)
        return roots[:, 0, 0] * roots[:, 1, 0] / np.where(products > 0, products, np.nan)

    def middle_half(self) -> np.ndarray:
        """The lower and the upper quartiles of students' true starts (in log odds) and slopes."""
        middle = logit(np.median(self.students().starts)), self.fit.typical_line[1]
        return middle + np.outer(ndtri([0.25, 0.75]), self.fit.deviations[0])

    def standing_out(self) -> np.ndarray:
        """For each student's intercept and slope: 1 if clearly above the group's, -1 if below.

        Nobody stands out in a respect in which students do not clearly differ, nor by a rate that
        follows from the start alone.
        """
        effects, uncertainty = self.fit.student_effects[:, :2], self.uncertainty
        is_clear = np.abs(effects) > uncertainty.effect_margins
        is_clear &= (uncertainty.deviation_limits[0, 0] > 0) & (self.fit.roots[0].diagonal() != 0)
        return np.sign(effects).astype(int) * is_clear

    def bands(self) -> np.ndarray:
        """(3, groups, tries): the fitted curves, their upper limits, and their lower limits."""
        fitted, terms = self.practice.fitted, self._terms()
        margins = np.sqrt((terms @ self.uncertainty.line_covariances * terms).sum(axis=2).clip(0))
        return np.array([fitted, expit(logit(fitted) + margins), expit(logit(fitted) - margins)])

    def group_tries(self) -> np.ndarray:
        """The tries that each group needs, and then their lower and their upper limits."""
        return _tries_to_reach(self.bands(), self.target)

    def ranking(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        """Students by group and by start or rate, with their groups. Of many, an even sample."""
        memberships = self.fit.memberships
        # Students of a crossover belong to no one group, and get the place after the last.
        groups = np.where(memberships.sum(axis=1) > 1, len(self.fit.groups), memberships.argmax(1))
        order = np.lexsort((self.students().limits(term)[0], groups))
        order = order[np.linspace(0, len(order) - 1, min(len(order), MOST_RANKED)).astype(int)]
        return order, groups[order]

    def _lines(self, lines: np.ndarray, margins: np.ndarray, starts: np.ndarray) -> Lines:
        # Where a filter has taken the first tries away, only the intercept is left to go by.
        starts = np.where(np.isnan(starts), expit(lines[:, 0]), starts)
        log_odds = logit(starts)[:, None] + lines[:, 1:] @ self._terms()[:, 1:].T
        return Lines(lines, margins, starts, _tries_to_reach(log_odds, logit(self.target)))

    def _terms(self) -> np.ndarray:
        return line_terms(self.fit.shape, np.arange(self.practice.fitted.shape[1]))


def _tries_to_reach(curves: np.ndarray, target: float) -> np.ndarray:
    """Where each curve, along the last axis, first reaches the target. NaN if it does not."""
    reaches = curves >= target
    first = reaches.argmax(axis=-1, keepdims=True)
    after, before = (np.take_along_axis(curves, at.clip(0), -1) for at in (first, first - 1))
    between = first - (after - target) / np.where(after > before, after - before, np.inf)
    return np.where(reaches.any(axis=-1), between[..., 0], np.nan)
