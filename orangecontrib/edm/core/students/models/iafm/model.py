"""A fitted iAFM. It holds parameters by name, and nothing of the steps."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.students.models.iafm.groups import groups_of
from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction, by_name
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions

COVARIANCE_PARAMETERS = 6
LARGEST_CREDIBLE = 8, 4  # an intercept and a slope, or their standard deviations


@dataclass(frozen=True, kw_only=True)
class IAFMFit(StudentFit):
    """A *line* is an intercept and a slope: the log odds at the first try, and their gain a try.

    Attributes
    ----------
    fixed : (groups, 2), the first group's line, and each other group's difference from it.
    student_effects, kc_effects : (students, 2) and (KCs, 2), what each adds to the line.
    roots : (2, 2, 2), lower triangular roots of the covariances of those two.
    memberships : students by groups, true where the student has a step in the group.
    """

    students: np.ndarray
    groups: np.ndarray
    memberships: np.ndarray
    fixed: np.ndarray
    student_effects: np.ndarray
    kc_effects: np.ndarray
    roots: np.ndarray

    @property
    def parameter_count(self) -> float:
        return self.fixed.size + COVARIANCE_PARAMETERS

    @property
    def group_lines(self) -> np.ndarray:
        return line_contrasts(len(self.groups)) @ self.fixed

    @property
    def student_lines(self) -> np.ndarray:
        """A student who was in several groups has the mean of their lines."""
        return group_shares(self.memberships) @ self.group_lines + self.student_effects

    @property
    def typical_line(self) -> np.ndarray:
        """The mean of the groups' lines, by their sizes."""
        return group_shares(self.memberships).mean(axis=0) @ self.group_lines

    @property
    def kc_lines(self) -> np.ndarray:
        return self.typical_line + self.kc_effects

    @property
    def deviations(self) -> np.ndarray:
        """The standard deviations of intercepts and of slopes: among students, and among KCs."""
        return np.linalg.norm(self.roots, axis=2)

    @property
    def ran_away(self) -> bool:
        """Whether values are as large as they only become when the answers set no bound."""
        values = np.vstack([self.group_lines, self.deviations])
        return bool((np.abs(values) > LARGEST_CREDIBLE).any())

    @property
    def group_sizes(self) -> np.ndarray:
        return self.memberships.sum(axis=0)

    def predict(self, steps: Steps) -> np.ndarray:
        kcs, earlier = steps.kcs, steps.opportunities - 1
        intercept, slope = self._step_lines(steps).T
        own_intercept, own_slope = by_name(self.kc_effects, self.kcs, kcs.names, 0.0).T[
            :, kcs.codes
        ]
        by_entry = own_intercept + (slope[kcs.steps] + own_slope) * earlier
        return as_prediction(expit(intercept + kcs.sum_by_step(by_entry)), steps)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """For a step that needs the KC alone, in the group in which it was practised."""
        lines = self._usual_lines(steps.students.names)[:, None].repeat(len(kcs), axis=1)
        kc = positions(steps.kcs.names, kcs)[steps.kcs.codes]
        rows = steps.kcs.steps[kc >= 0]
        lines[steps.students.codes[rows], kc[kc >= 0]] = self._step_lines(steps)[rows]
        lines += by_name(self.kc_effects, self.kcs, kcs, 0.0)
        return expit(lines[..., 0] + lines[..., 1] * steps.practised(kcs))

    def trace(self, steps: Steps) -> np.ndarray:
        kcs = steps.kcs
        lines = self._step_lines(steps)[kcs.steps]
        lines += by_name(self.kc_effects, self.kcs, kcs.names, 0.0)[kcs.codes]
        return expit(lines[:, 0] + lines[:, 1] * (steps.opportunities - 1))

    def kc_parameters(self) -> dict[str, np.ndarray]:
        return dict(zip(("Intercept (logit)", "Slope"), self.kc_lines.T, strict=True))

    def unseen(self, steps: Steps) -> tuple[int, int]:
        students = positions(steps.students.names, self.students)
        return int((students < 0).sum()), super().unseen(steps)[1]

    def _usual_lines(self, students: np.ndarray) -> np.ndarray:
        """The named students' lines. One who was not seen is typical, over all groups."""
        typical = self.typical_line
        return typical + by_name(self.student_lines - typical, self.students, students, 0.0)

    def _step_lines(self, steps: Steps) -> np.ndarray:
        """Each step's student's line in the step's group, if that is a group of the fit."""
        students, groups = steps.students, groups_of(steps)
        group = positions(groups.names, self.groups)[groups.codes]
        own = by_name(self.student_effects, self.students, students.names, 0.0)[students.codes]
        usual = self._usual_lines(students.names)[students.codes]
        return np.where(group[:, None] >= 0, self.group_lines[group] + own, usual)


def line_contrasts(groups: int) -> np.ndarray:
    """The matrix that turns the fixed effects into each group's line."""
    contrasts = np.eye(groups)
    contrasts[:, 0] = 1
    return contrasts


def group_shares(memberships: np.ndarray) -> np.ndarray:
    return memberships / memberships.sum(axis=1, keepdims=True)
