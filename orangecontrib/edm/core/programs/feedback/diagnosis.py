"""What to remove from a program and what to add, after Možina and Lazar (2018).

A rule's pattern is held against a program only where the correct programs nearest to it agree.
Patterns are known by their columns, and rules by their places in the model.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.examination import AGREEMENT

#: For each pattern, the places of a kit's correct programs that have it.
Holders = Mapping[int, set[int]]


class RuleShape(NamedTuple):
    is_mistake: bool
    has: list[int]
    lacks: list[int]

    def covers(self, place: int, holders: Holders) -> bool:
        """Whether it covers one of the kit's correct programs."""
        has_all = all(place in holders[column] for column in self.has)
        return has_all and not any(place in holders[column] for column in self.lacks)


class Diagnosed(NamedTuple):
    #: Every rule for a mistake that applies.
    mistakes: list[int]
    #: The approach that the program takes, or that the correct programs nearest to it take.
    approach: int | None
    remove: list[int]
    #: What the rules for mistakes miss in it.
    lacks: list[int]
    #: What the approach has, and it has not.
    missing: list[int]


def diagnose(
    rules: Mapping[int, RuleShape],
    covered: np.ndarray,
    has: np.ndarray,
    near: Sequence[int],
    holders: Holders,
) -> Diagnosed:
    """`covered` says which rules cover the program, and `has` which patterns it has."""

    def share(column: int) -> float:
        return len(holders[column].intersection(near)) / len(near) if near else np.nan

    def takers(rule: int) -> int:
        return sum(rules[rule].covers(place, holders) for place in near)

    mistakes = [rule for rule, shape in rules.items() if shape.is_mistake and covered[rule]]
    rarest = [min(rules[rule].has, key=share) for rule in mistakes if rules[rule].has]
    absent = [column for rule in mistakes for column in rules[rule].lacks]

    approaches = [rule for rule, shape in rules.items() if not shape.is_mistake]
    taken = [rule for rule in approaches if covered[rule]]
    agreed = taken or [rule for rule in approaches if takers(rule) > len(near) / 2]
    approach = max(agreed, key=takers, default=None)
    needed = [] if approach is None else rules[approach].has
    return Diagnosed(
        mistakes,
        approach,
        [column for column in dict.fromkeys(rarest) if 1 - share(column) >= AGREEMENT],
        [column for column in dict.fromkeys(absent) if share(column) >= AGREEMENT],
        [column for column in needed if not has[column] and share(column) >= AGREEMENT],
    )
