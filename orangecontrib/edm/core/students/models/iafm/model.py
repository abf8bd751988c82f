"""What iAFM is fitted to, which is steps in groups that can be compared, and the fitted model."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import in_practice_order
from orangecontrib.edm.core.students.models.iafm.design import refuse_too_large
from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction, by_name
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups, same_text
from orangecontrib.edm.core.words import counted

EVERYONE = "all students"  # the one group of steps that are not grouped
NO_TRAITS = pd.DataFrame()
FEWEST_STUDENTS = 3  # in a group, for any interval
MOST_TRIES = 200  # that a curve follows
SHAPES = STRAIGHT, LOG, JUMP = "straight", "log", "jump"


def line_terms(shape: str, earlier: np.ndarray) -> np.ndarray:
    """What the intercept, the slope and any jump multiply after so many tries, on a last axis."""
    if shape == JUMP:
        terms = [(earlier - 1).clip(0), earlier.clip(max=1)]
    else:
        terms = [np.log2(earlier + 1) if shape == LOG else earlier]
    return np.stack([np.ones(earlier.shape), *terms], axis=-1)


@dataclass(frozen=True, kw_only=True)
class GroupedSteps(Steps):
    """The first of `groups.names` is the one with which the others are compared.

    `traits` has a row for each student by name, with what is adjusted for, such as a pretest.
    """

    groups: Coded
    traits: pd.DataFrame

    @classmethod
    def of(cls, steps: Steps, groups: Coded, traits: pd.DataFrame = NO_TRAITS) -> Self:
        parts = {field.name: getattr(steps, field.name) for field in fields(Steps)}
        return cls(**parts, groups=groups, traits=traits)

    def take(self, rows: np.ndarray) -> Self:
        return replace(super().take(rows), groups=self.groups.take(rows))

    def usable(self) -> np.ndarray:
        lacks_trait = traits_of(self).isna().any(axis=1).to_numpy(bool)
        return super().usable() & ~self.groups.is_blank() & ~lacks_trait[self.students.codes]


def traits_of(steps: Steps) -> pd.DataFrame:
    traits = steps.traits if isinstance(steps, GroupedSteps) else NO_TRAITS
    return traits.reindex(steps.students.names)


def groups_of(steps: Steps) -> Coded:
    return steps.groups if isinstance(steps, GroupedSteps) else same_text(EVERYONE, len(steps))


def standard_traits(steps: Steps) -> tuple[np.ndarray, np.ndarray]:
    """Students by traits, in standard deviations from the mean; and those deviations."""
    traits = traits_of(steps).to_numpy(float)
    deviations = np.where(np.ptp(traits, axis=0) > 0, traits.std(axis=0), np.inf)
    return (traits - traits.mean(axis=0)) / deviations, deviations


def fixed_inputs(steps: Steps) -> np.ndarray:
    """For each fixed line, how much of it each step has: groups first, and then traits."""
    groups, traits = groups_of(steps), standard_traits(steps)[0]
    refuse_too_large(steps, 3 * (len(groups.names) + traits.shape[1]))
    of_groups = line_contrasts(len(groups.names))[groups.codes]
    return np.hstack([of_groups, traits[steps.students.codes]]).T


def memberships(steps: Steps) -> np.ndarray:
    """Students by groups, true where the student has a step in the group."""
    groups = groups_of(steps)
    is_member = np.zeros((len(steps.students.names), len(groups.names)), dtype=bool)
    is_member[steps.students.codes, groups.codes] = True
    return is_member


def check_rates_can_be_told(steps: Steps, shape: str | None) -> None:
    """Refuse usable steps in which some group has no rate, or no finite start."""
    groups = groups_of(steps)
    fewest, often = (3, "three times") if shape == JUMP else (2, "twice")
    is_repeat = (steps.opportunities >= fewest) & (steps.opportunities <= MOST_TRIES)
    repeats = np.bincount(groups.codes[steps.kcs.steps], is_repeat)
    shares = np.bincount(groups.codes, steps.correct) / np.bincount(groups.codes)
    for name, repeated, share in zip(groups.names, repeats, shares, strict=True):
        where = f" in '{name}'" if len(groups.names) > 1 else ""
        if not repeated:
            raise InputError(
                f"No student{where} tried any skill {often}, so there is no learning rate to "
                "measure. Give several questions the same skill."
            )
        if share in (0, 1):
            raise InputError(
                f"Every answer{where} is {'correct' if share else 'incorrect'}, so there is no "
                "learning rate to measure. Leave those rows out with Select Rows."
            )
    inputs = fixed_inputs(steps)
    if np.linalg.matrix_rank(inputs @ inputs.T) < len(inputs):
        raise InputError(
            "What is adjusted for is the same for everyone, or follows from the groups or from "
            "another column, as when whole classes had one condition. Adjust for fewer columns."
        )


def check_comparable(steps: Steps, column: str, order: Callable[[], np.ndarray]) -> None:
    """Refuse usable steps whose groups differ in something that the model would take for them.

    The `order` of practice is asked for only in a crossover.
    """
    groups, kcs = groups_of(steps), steps.kcs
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
LARGEST_CREDIBLE = 8, 4, 8  # an intercept, a slope and a jump, or their standard deviations


@dataclass(frozen=True, kw_only=True)
class IAFMFit(StudentFit):
    """A *line* is an intercept, a slope and, for that `shape`, a jump. See `line_terms`.

    Attributes
    ----------
    fixed : the first group's line, each other group's difference from it, and then what a unit of
        each of the `traits` adds.
    student_effects, kc_effects : what each adds to the line. Nobody has a jump of their own.
    by_traits : what each student's traits add to the line.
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
    shape: str
    traits: list[str]
    by_traits: np.ndarray

    @property
    def parameter_count(self) -> float:
        return self.fixed.size + COVARIANCE_PARAMETERS

    @property
    def group_lines(self) -> np.ndarray:
        return line_contrasts(len(self.groups)) @ self.fixed[: len(self.groups)]

    @property
    def student_lines(self) -> np.ndarray:
        """A student who was in several groups has the mean of their lines."""
        return (
            group_shares(self.memberships) @ self.group_lines
            + self.student_effects
            + self.by_traits
        )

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
        largest = (np.abs(values).max(axis=0) for values in (self.group_lines, self.deviations))
        return any((each > LARGEST_CREDIBLE[: len(each)]).any() for each in largest)

    @property
    def group_sizes(self) -> np.ndarray:
        return self.memberships.sum(axis=0)

    @property
    def unjudged(self) -> np.ndarray:
        """Which groups get no interval."""
        return (self.group_sizes < FEWEST_STUDENTS) | self.ran_away

    def predict(self, steps: Steps) -> np.ndarray:
        kcs, lines = steps.kcs, self._step_lines(steps)
        # The KCs of a step add up, but the student's intercept counts once.
        log_odds = kcs.sum_by_step(self._by_entry(steps, lines)) - (kcs.counts - 1) * lines[:, 0]
        return as_prediction(expit(log_odds), steps)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """For a step that needs the KC alone, in the group in which it was practised."""
        lines = self._usual_lines(steps.students.names)[:, None].repeat(len(kcs), axis=1)
        kc = positions(steps.kcs.names, kcs)[steps.kcs.codes]
        rows = steps.kcs.steps[kc >= 0]
        lines[steps.students.codes[rows], kc[kc >= 0]] = self._step_lines(steps)[rows]
        lines += by_name(self.kc_effects, self.kcs, kcs, 0.0)
        return expit(self._log_odds(lines, steps.practised(kcs)))

    def trace(self, steps: Steps) -> np.ndarray:
        return expit(self._by_entry(steps, self._step_lines(steps)))

    def kc_parameters(self) -> dict[str, np.ndarray]:
        return dict(zip(("Intercept (logit)", "Slope", "Jump"), self.kc_lines.T, strict=False))

    def unseen(self, steps: Steps) -> tuple[int, int]:
        students = positions(steps.students.names, self.students)
        return int((students < 0).sum()), super().unseen(steps)[1]

    def _by_entry(self, steps: Steps, step_lines: np.ndarray) -> np.ndarray:
        """The log odds for each KC of each step, as if the step needed that KC alone."""
        own = by_name(self.kc_effects, self.kcs, steps.kcs.names, 0.0)[steps.kcs.codes]
        return self._log_odds(step_lines[steps.kcs.steps] + own, steps.opportunities - 1)

    def _log_odds(self, lines: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        return np.einsum("...t,...t->...", lines, line_terms(self.shape, earlier))

    def _usual_lines(self, students: np.ndarray) -> np.ndarray:
        """The named students' lines. One who was not seen is typical, over all groups."""
        typical = self.typical_line
        return typical + by_name(self.student_lines - typical, self.students, students, 0.0)

    def _step_lines(self, steps: Steps) -> np.ndarray:
        """Each step's student's line in the step's group, if that is a group of the fit."""
        students, groups = steps.students, groups_of(steps)
        group = positions(groups.names, self.groups)[groups.codes]
        own = by_name(self.student_effects + self.by_traits, self.students, students.names, 0.0)
        usual = self._usual_lines(students.names)[students.codes]
        return np.where(group[:, None] >= 0, self.group_lines[group] + own[students.codes], usual)


def line_contrasts(groups: int) -> np.ndarray:
    """The matrix that turns the fixed effects into each group's line."""
    contrasts = np.eye(groups)
    contrasts[:, 0] = 1
    return contrasts


def group_shares(memberships: np.ndarray) -> np.ndarray:
    return memberships / memberships.sum(axis=1, keepdims=True)
