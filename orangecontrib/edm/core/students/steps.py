"""What a student model is told of each step."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import StepKCs, in_practice_order
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import same_text

_BY_ROW = "students", "correct", "items", "order", "marks", "times", "quizzes", "answers"


@dataclass(frozen=True)
class Steps:
    """A log of first attempts, with its rows in any order.

    Attributes
    ----------
    opportunities : for each entry of `kcs`, which try it is for that student on that KC, from 1.
    correct : 1, 0, or NaN where the outcome is withheld.
    order : numbers that rise with the order of practice. Without them, rows count as they stand.
    marks : each step's share of full marks, if some steps have part marks.
    times : seconds, or NaN where a step has no time.
    quizzes : the quiz or sitting in which each step was answered.
    answers : each step's answer as it was given.
    """

    students: Coded
    kcs: StepKCs
    opportunities: np.ndarray
    correct: np.ndarray
    items: Coded | None = None
    order: np.ndarray | None = None
    marks: np.ndarray | None = None
    times: np.ndarray | None = None
    quizzes: Coded | None = None
    answers: Coded | None = None

    def __len__(self) -> int:
        return len(self.correct)

    @property
    def score(self) -> np.ndarray:
        return self.correct if self.marks is None else self.marks

    @property
    def items_or_blanks(self) -> Coded:
        return same_text("", len(self)) if self.items is None else self.items

    @cached_property
    def sequence(self) -> np.ndarray:
        """The rows by student, and each student's in the order of practice."""
        return in_practice_order(self.students.codes, self.order)

    def take(self, rows: np.ndarray) -> Self:
        """The steps at the given indices. They keep their opportunities."""
        kcs, entries = self.kcs.take(rows)
        taken = {"kcs": kcs, "opportunities": self.opportunities[entries]}
        for name in _BY_ROW:
            column = getattr(self, name)
            taken[name] = None if column is None else column.take(rows)
        return replace(self, **taken)

    def where(self, mask: np.ndarray) -> Self:
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def usable(self) -> np.ndarray:
        """Which steps have what a fit needs: a student, a KC and an outcome."""
        return ~self.students.is_blank() & (self.kcs.counts > 0) & ~np.isnan(self.correct)

    def only_usable(self) -> Self:
        return self.where(self.usable())

    def practised(self, kcs: np.ndarray) -> np.ndarray:
        """Students by the named KCs: the highest opportunity, which counts filtered rows too."""
        tries = np.zeros((len(self.students.names), len(kcs) + 1), dtype=self.opportunities.dtype)
        # A KC that is not named has the position -1, and so lands in the spare last column.
        kc = positions(self.kcs.names, kcs)[self.kcs.codes] % tries.shape[1]
        cell = self.students.codes[self.kcs.steps].astype(np.intp) * tries.shape[1] + kc
        np.maximum.at(tries.ravel(), cell, self.opportunities)
        return tries[:, :-1]


def training_mask(steps: Steps, train: np.ndarray | None = None) -> np.ndarray:
    """The usable steps among those in the mask, or an error that says why they cannot be fitted."""
    if not len(steps):
        raise InputError("The data has no rows. Check the file, or the filter before this widget.")
    usable = steps.usable() if train is None else steps.usable() & train
    if not usable.any():
        missing = (
            "a known outcome" if np.isnan(steps.correct).all() else "both a student and a skill"
        )
        raise InputError(f"No answer has {missing}, so there is nothing to fit.")
    right = np.count_nonzero(usable & (steps.correct == 1))
    if steps.marks is None and right in (0, np.count_nonzero(usable)):
        outcome = "correct" if right else "incorrect"
        raise InputError(
            f"The data has one outcome only: every answer is {outcome}. A model needs both correct "
            "and incorrect ones. Check the filter, and which values mean correct."
        )
    return usable


def fittable(steps: Steps, train: np.ndarray | None = None) -> Steps:
    """The training steps alone, for a model that has no use for the steps between them."""
    return steps.where(training_mask(steps, train))
