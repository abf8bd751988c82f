"""What a fitted iAFM says of groups, students and KCs, in chances and in tries."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit, ndtri

from orangecontrib.edm.core.students.models.iafm.model import IAFMFit
from orangecontrib.edm.core.students.models.iafm.uncertainty import Uncertainty
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.groups import Groups

MOST_TRIES = 200  # a line that needs more is taken never to get there
MOST_RANKED = 200  # students drawn in a ranking


class Practice(NamedTuple):
    """How the steps were spread.

    Attributes
    ----------
    usual_tries : nine in ten steps are within this many tries.
    is_in_lockstep : whether an item all but fixes the try at which it is met, as in a paper quiz.
    part_marks : the share of steps that earned some marks, and yet count as wrong.
    """

    student_steps: np.ndarray
    kc_steps: np.ndarray
    usual_tries: int
    is_in_lockstep: bool
    part_marks: float

    @classmethod
    def of(cls, steps: Steps, items: np.ndarray | None, scores: np.ndarray) -> Self:
        kcs, tries, is_in_lockstep = steps.kcs, steps.opportunities, False
        if items is not None:
            alike = Groups.by(items[kcs.steps], kcs.codes)
            within = tries - (alike.sum(tries) / alike.sizes())[alike.codes]
            is_in_lockstep = 2 * alike.count <= len(tries) and within.var() < 0.2 * tries.var()
        usual = max(int(np.quantile(tries, 0.9, method="higher")), 2)
        counts = np.bincount(steps.students.codes), np.bincount(kcs.codes)
        is_part = (steps.correct == 0) & (scores > 0) & (scores < 1)
        return cls(*counts, usual, bool(is_in_lockstep), float(is_part.mean()))


class Lines(NamedTuple):
    """Rows of an intercept and a slope, and half the 95% interval of each."""

    values: np.ndarray
    margins: np.ndarray

    @property
    def low(self) -> np.ndarray:
        return self.values - self.margins

    @property
    def high(self) -> np.ndarray:
        return self.values + self.margins

    def tries_needed(self, target: float) -> np.ndarray:
        """The tries after which each line's chance reaches the target. NaN for never."""
        intercepts, slopes = self.values.T
        tries = (logit(target) - intercepts).clip(0) / slopes.clip(1e-12)
        return np.where(tries > MOST_TRIES, np.nan, tries)


class Ranking(NamedTuple):
    """Students by group and then by value, with their intervals."""

    students: np.ndarray
    groups: np.ndarray
    low: np.ndarray
    values: np.ndarray
    high: np.ndarray


class LearningRates(NamedTuple):
    """`target` is the chance of a right answer that counts as having learned a KC."""

    fit: IAFMFit
    uncertainty: Uncertainty
    practice: Practice
    target: float

    def groups(self) -> Lines:
        return Lines(self.fit.group_lines, self.uncertainty.line_margins)

    def students(self) -> Lines:
        return Lines(self.fit.student_lines, self.uncertainty.own_margins[: len(self.fit.students)])

    def kcs(self) -> Lines:
        return Lines(self.fit.kc_lines, self.uncertainty.own_margins[len(self.fit.students) :])

    def correlations(self) -> np.ndarray:
        """Of intercepts with slopes, among students and among KCs. NaN with a variance of zero."""
        roots, products = self.fit.roots, self.fit.deviations.prod(axis=1)
        return roots[:, 0, 0] * roots[:, 1, 0] / np.where(products > 0, products, np.nan)

    def middle_half(self) -> np.ndarray:
        """The lower and the upper quartiles of students' true intercepts and slopes."""
        return self.fit.typical_line + np.outer(ndtri([0.25, 0.75]), self.fit.deviations[0])

    def standing_out(self) -> np.ndarray:
        """For each student's intercept and slope: 1 if clearly above the group's, -1 if below.

        Nobody stands out in a respect in which students do not clearly differ, nor by a rate that
        follows from the start alone.
        """
        effects, uncertainty = self.fit.student_effects, self.uncertainty
        is_clear = np.abs(effects) > uncertainty.effect_margins
        is_clear &= (uncertainty.deviation_limits[0, 0] > 0) & (self.fit.roots[0].diagonal() != 0)
        return np.sign(effects).astype(int) * is_clear

    def curves(self) -> tuple[np.ndarray, np.ndarray]:
        """Tries from the first, and the `bands` over them."""
        earlier = np.linspace(0, self.practice.usual_tries - 1, 60)
        return earlier + 1, self.bands(earlier)

    def bands(self, earlier: np.ndarray) -> np.ndarray:
        """(groups, 3, tries): a typical student's chance, between its lower and upper limits."""
        (intercept, slope), (first, each) = (part.T[..., None] for part in self.groups())
        later, correlation = each * earlier, self.uncertainty.line_correlations[:, None]
        width = np.sqrt((first**2 + 2 * correlation * first * later + later**2).clip(0))
        middle = intercept + slope * earlier
        return expit(np.stack([middle - width, middle, middle + width], axis=1))

    def tries_intervals(self) -> np.ndarray:
        """(2, groups): where the upper limit first reaches the target, and where the lower does."""
        earlier = np.arange(0, MOST_TRIES, 0.05)
        reaches = self.bands(earlier)[:, [2, 0]] >= self.target
        return np.where(reaches.any(axis=2), earlier[reaches.argmax(axis=2)], np.nan).T

    def ranking(self, term: int) -> Ranking:
        """Starts as chances (term 0) or rates (term 1). Of many students, an even sample."""
        lines, memberships = self.students(), self.fit.memberships
        # Students of a crossover belong to no one group, and get the place after the last.
        groups = np.where(memberships.sum(axis=1) > 1, len(self.fit.groups), memberships.argmax(1))
        order = np.lexsort((lines.values[:, term], groups))
        order = order[np.linspace(0, len(order) - 1, min(len(order), MOST_RANKED)).astype(int)]
        values = np.array([lines.low, lines.values, lines.high])[:, order, term]
        return Ranking(
            self.fit.students[order], groups[order], *(values if term else expit(values))
        )
