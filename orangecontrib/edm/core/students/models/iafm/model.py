"""What iAFM is fitted to, which is steps in groups that can be compared, and the fitted model."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import in_practice_order
from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction, by_name
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups, same_text
from orangecontrib.edm.core.words import counted

EVERYONE = "all students"  # the one group of steps that are not grouped


@dataclass(frozen=True, kw_only=True)
class GroupedSteps(Steps):
    """The first of `groups.names` is the one with which the others are compared."""

    groups: Coded

    @classmethod
    def of(cls, steps: Steps, groups: Coded) -> Self:
        parts = {field.name: getattr(steps, field.name) for field in fields(Steps)}
        return cls(**parts, groups=groups)

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), groups=self.groups.take(rows))

    def usable(self) -> np.ndarray:
        return super().usable() & ~self.groups.is_blank()


def groups_of(steps: Steps) -> Coded:
    return steps.groups if isinstance(steps, GroupedSteps) else same_text(EVERYONE, len(steps))


def memberships(steps: Steps) -> np.ndarray:
    """Students by groups, true where the student has a step in the group."""
    groups = groups_of(steps)
    is_member = np.zeros((len(steps.students.names), len(groups.names)), dtype=bool)
    is_member[steps.students.codes, groups.codes] = True
    return is_member


def check_rates_can_be_told(steps: Steps) -> None:
    """Refuse usable steps in which some group has no rate, or no finite start."""
    groups = groups_of(steps)
    repeats = np.bincount(groups.codes[steps.kcs.steps], steps.opportunities > 1)
    shares = np.bincount(groups.codes, steps.correct) / np.bincount(groups.codes)
    for name, repeated, share in zip(groups.names, repeats, shares, strict=True):
        where = f" in '{name}'" if len(groups.names) > 1 else ""
        if not repeated:
            raise InputError(
                f"No student{where} tried any skill twice, so there is no learning rate to "
                "measure. Give several questions the same skill."
            )
        if share in (0, 1):
            raise InputError(
                f"Every answer{where} is {'correct' if share else 'incorrect'}, so there is no "
                "learning rate to measure. Leave those rows out with Select Rows."
            )


def check_comparable(steps: GroupedSteps, column: str, order: Callable[[], np.ndarray]) -> None:
    """Refuse usable steps whose groups differ in something that the model would take for them.

    The `order` of practice is asked for only in a crossover.
    """
    groups, kcs = steps.groups, steps.kcs
    if len(groups.names) < 2:
        raise InputError(
            f"'{column}' is '{groups.names[0]}' throughout, so there are no groups to compare."
        )
    students, group_of_entry = steps.students.codes[kcs.steps], groups.codes[kcs.steps]
    practice = Groups.by(students, kcs.codes)
    is_mixed = practice.varies(group_of_entry)
    if is_mixed.any():
        count = len(np.unique(students[practice.first[is_mixed]]))
        raise InputError(
            f"'{column}' changes while a skill is being practised, for "
            f"{counted(count, 'student')}. What was learned before the change would be credited "
            "to the group after it. Keep the answers before the first change, with Select Rows."
        )
    is_met = np.zeros((len(groups.names), len(kcs.names)), dtype=bool)
    is_met[group_of_entry, kcs.codes] = True
    shares_a_kc = (is_met & is_met[0]).any(axis=1)
    if not shares_a_kc.all():
        raise InputError(
            f"'{groups.names[0]}' and '{groups.names[shares_a_kc.argmin()]}' have no skill in "
            f"common, so the effect of '{column}' cannot be told from the skills' own difficulty."
        )
    crosses = memberships(steps).sum(axis=1) > 1
    if crosses.mean() > 0.5:
        rows = in_practice_order(steps.students.codes, order())
        rows = rows[crosses[steps.students.codes[rows]]]
        first_groups = groups.codes[rows[Groups.by(steps.students.codes[rows]).first]]
        if np.ptp(first_groups) == 0:
            raise InputError(
                f"Every student who changes '{column}' starts in "
                f"'{groups.names[first_groups[0]]}', so its effect cannot be told from that of "
                "time passing. A crossover needs students in both orders."
            )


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
