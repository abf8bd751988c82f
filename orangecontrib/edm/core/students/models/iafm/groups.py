"""Steps that belong to groups, such as conditions, and whether the groups can be compared."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import in_practice_order
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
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
