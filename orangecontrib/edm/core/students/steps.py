from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.tables.coded import Coded


@dataclass(frozen=True)
class Steps:
    """What a student model needs to know of each step.

    `opportunities` has a value, from 1, for each entry of `kcs`. `correct` is 1, 0 or NaN.
    """

    students: Coded
    kcs: StepKCs
    opportunities: np.ndarray
    correct: np.ndarray

    def __len__(self) -> int:
        return len(self.correct)

    def take(self, rows: np.ndarray) -> Steps:
        """The steps at the given indices. They keep their opportunities."""
        kcs, entries = self.kcs.take(rows)
        return Steps(self.students.take(rows), kcs, self.opportunities[entries], self.correct[rows])

    def usable(self) -> np.ndarray:
        """Which steps have what a fit needs: a student, a KC and an outcome."""
        return ~self.students.is_blank() & (self.kcs.counts > 0) & ~np.isnan(self.correct)

    def only_usable(self) -> Steps:
        usable = self.usable()
        return self if usable.all() else self.take(np.flatnonzero(usable))
