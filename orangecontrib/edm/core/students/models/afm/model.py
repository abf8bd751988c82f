"""A fitted AFM or AFM+S. It holds parameters by name, and nothing of the steps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions

NEAREST_TO_CERTAIN = 1e-6  # keeps the log loss of a KC that was always right finite


class Blocks(NamedTuple):
    """A value for each parameter, by kind. Without slips, the last two are empty."""

    ability: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray
    slip: np.ndarray
    overall_slip: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Fit:
    students: np.ndarray
    kcs: np.ndarray
    weights: np.ndarray
    steps: int
    objective: float
    log_likelihood: float
    iterations: int
    converged: bool

    def blocks(self, values: np.ndarray | None = None) -> Blocks:
        """The weights by kind, or any other values that are laid out like them."""
        values = self.weights if values is None else values
        first, count = len(self.students), len(self.kcs)
        by_kc = (values[first + kind * count : first + (kind + 1) * count] for kind in range(3))
        return Blocks._make([values[:first], *by_kc, values[first + 3 * count :]])

    @property
    def has_slips(self) -> bool:
        return len(self.blocks().slip) > 0

    @property
    def aic(self) -> float:
        return 2 * len(self.weights) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return float(len(self.weights) * np.log(self.steps) - 2 * self.log_likelihood)

    def ran_away(self) -> np.ndarray:
        """KCs whose values are as large as only those without a finite optimum become."""
        weights = self.blocks()
        return (np.abs(weights.intercept) > 8) | (weights.slope > 4)

    def abilities(self, students: np.ndarray) -> np.ndarray:
        """The intercepts of the named students: zero for one who was not seen."""
        return np.append(self.blocks().ability, 0)[positions(students, self.students)]

    def kc_values(self, kcs: np.ndarray) -> np.ndarray:
        """Rows of intercepts, slopes and slips for the named KCs. Unseen ones get the average."""
        weights = self.blocks()
        slip = weights.slip if self.has_slips else 0 * weights.slope
        values = np.array([weights.intercept, weights.slope, slip])
        ordinary = ~self.ran_away()
        average = values[:, ordinary].sum(axis=1) / max(ordinary.sum(), 1)
        return np.column_stack([values, average])[:, positions(kcs, self.kcs)]

    def predict(self, steps: Steps) -> np.ndarray:
        """The chance of a correct first attempt. NaN for a step with no KC."""
        kcs = steps.kcs
        intercept, slope, slip = self.kc_values(kcs.names)
        by_entry = intercept[kcs.codes] + slope[kcs.codes] * (steps.opportunities - 1)
        ability = self.abilities(steps.students.names)[steps.students.codes]
        chance = expit(ability + np.bincount(kcs.steps, by_entry, len(steps)))
        if self.has_slips:
            own = np.bincount(kcs.steps, slip[kcs.codes], len(steps))
            chance *= expit(self.blocks().overall_slip + own)
        chance[kcs.counts == 0] = np.nan
        return chance.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)

    def unseen(self, steps: Steps) -> tuple[int, int]:
        """How many of the steps' students, and how many of their KCs, the fit did not see."""
        students = positions(steps.students.names, self.students)
        return int((students < 0).sum()), int((positions(steps.kcs.names, self.kcs) < 0).sum())
