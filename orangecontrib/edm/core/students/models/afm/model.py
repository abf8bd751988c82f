"""A fitted AFM or AFM+S. It holds parameters by name, and nothing of the steps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions


class Blocks(NamedTuple):
    """A value for each parameter, by kind. Without slips, the last two are empty."""

    ability: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray
    slip: np.ndarray
    overall_slip: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Fit(StudentFit):
    """`weights` holds the `Blocks` end to end, as the solver needs them.

    `average_ability` is the mean over the fitted steps, and not over the students, since those who
    practise most are seldom typical.
    """

    students: np.ndarray
    weights: np.ndarray
    objective: float
    average_ability: float = 0.0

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
    def parameter_count(self) -> float:
        return len(self.weights)

    def ran_away(self) -> np.ndarray:
        """KCs whose values are as large as only those without a finite optimum become."""
        weights = self.blocks()
        return (np.abs(weights.intercept) > 8) | (weights.slope > 4)

    def abilities(self, students: np.ndarray) -> np.ndarray:
        """The intercepts of the named students. One who was not seen is taken to be average."""
        known = np.append(self.blocks().ability, self.average_ability)
        return known[positions(students, self.students)]

    def kc_values(self, kcs: np.ndarray) -> np.ndarray:
        """Rows of intercepts, slopes and slips for the named KCs. Unseen ones get the average."""
        weights = self.blocks()
        slip = weights.slip if self.has_slips else 0 * weights.slope
        values = np.array([weights.intercept, weights.slope, slip])
        ordinary = ~self.ran_away()
        average = values[:, ordinary].sum(axis=1) / max(ordinary.sum(), 1)
        return np.column_stack([values, average])[:, positions(kcs, self.kcs)]

    def predict(self, steps: Steps) -> np.ndarray:
        kcs = steps.kcs
        ability = self.abilities(steps.students.names)[steps.students.codes]
        chance = expit(ability + np.bincount(kcs.steps, self._kc_log_odds(steps), len(steps)))
        if self.has_slips:
            own = np.bincount(kcs.steps, self.kc_values(kcs.names)[2][kcs.codes], len(steps))
            chance *= expit(self.blocks().overall_slip + own)
        return as_prediction(chance, steps)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """For a step that needs the KC alone."""
        intercept, slope, _ = self.kc_values(kcs)
        # There may be millions, so this is `expit` in place, with NumPy's quicker `exp`.
        against = -slope * steps.practised(kcs)
        against -= self.abilities(steps.students.names)[:, None]
        against -= intercept
        with np.errstate(over="ignore"):
            np.exp(against, out=against)
        against += 1
        return np.divide(self._careful(kcs), against, out=against)

    def trace(self, steps: Steps) -> np.ndarray:
        ability = self.abilities(steps.students.names)[steps.students.codes]
        known = expit(ability[steps.kcs.steps] + self._kc_log_odds(steps))
        return known * self._careful(steps.kcs.names)[steps.kcs.codes]

    def kc_parameters(self) -> dict[str, np.ndarray]:
        weights = self.blocks()
        slips = {"Slip": weights.slip} if self.has_slips else {}
        return {"Intercept (logit)": weights.intercept, "Slope": weights.slope} | slips

    def unseen(self, steps: Steps) -> tuple[int, int]:
        students = positions(steps.students.names, self.students)
        return int((students < 0).sum()), super().unseen(steps)[1]

    def _careful(self, kcs: np.ndarray) -> np.ndarray:
        """For each KC, the chance of not slipping on a step that needs it alone."""
        if not self.has_slips:
            return np.ones(len(kcs))
        return expit(self.blocks().overall_slip + self.kc_values(kcs)[2])

    def _kc_log_odds(self, steps: Steps) -> np.ndarray:
        intercept, slope, _ = self.kc_values(steps.kcs.names)
        return intercept[steps.kcs.codes] + slope[steps.kcs.codes] * (steps.opportunities - 1)
