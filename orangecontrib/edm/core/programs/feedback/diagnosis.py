"""Which parts of the rules to hold against a program, going by the correct programs nearest to it.

Patterns are known by their columns, and rules by their places in the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback import kit_file
from orangecontrib.edm.core.programs.feedback.advice import Program
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.tables.outcomes import CORRECT

#: The share of the near correct programs that must agree before anything is advised.
AGREEMENT = 0.8


class RuleShape(NamedTuple):
    is_mistake: bool
    has: list[int]
    lacks: list[int]


class Diagnosed(NamedTuple):
    mistakes: list[int]
    approach: int | None
    remove: list[int]
    lacks: list[int]
    missing: list[int]


@dataclass
class Reference:
    """What advice needs of the programs that rules were learned from."""

    kit: Kit
    #: For the patterns that the rules use: the share of correct programs that have each, and
    #: which of the kit's correct programs do.
    usual: dict[int, float]
    holders: dict[int, set[int]]

    @classmethod
    def of(
        cls, kit: Kit, programs: Sequence[Program], columns: list[int], present: np.ndarray
    ) -> "Reference":
        """`present` has a row for each program, and the patterns in `columns`."""
        correct = [row for row, each in enumerate(programs) if each.verdict == CORRECT]
        usual = present[correct].sum(axis=0) / max(len(correct), 1)
        peers = kit.knowledge.peers
        by_code = {programs[row].code: row for row in correct}
        rows = {peers.tokenise(code).shape: row for code, row in by_code.items()}
        holders: dict[int, set[int]] = {column: set() for column in columns}
        for place, tokens in enumerate(peers.programs):
            if (row := rows.get(tokens.shape)) is not None:
                for index in np.flatnonzero(present[row]):
                    holders[columns[index]].add(place)
        return cls(kit, dict(zip(columns, usual.tolist(), strict=True)), holders)

    def to_plain(self) -> dict[str, Any]:
        holders = {column: sorted(places) for column, places in self.holders.items()}
        return {"kit": kit_file.to_plain(self.kit), "usual": self.usual, "holders": holders}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Reference":
        holders = {column: set(places) for column, places in plain["holders"].items()}
        return cls(kit_file.from_plain(plain["kit"], "in this model"), plain["usual"], holders)

    def meets(self, place: int, rule: RuleShape) -> bool:
        """Whether the rule covers one of the kit's correct programs."""
        has = all(place in self.holders[column] for column in rule.has)
        return has and not any(place in self.holders[column] for column in rule.lacks)

    def diagnose(
        self, rules: dict[int, RuleShape], covered: np.ndarray, own: set[int], near: list[int]
    ) -> Diagnosed:
        """`covered` says which rules cover the program, and `own` which patterns it has."""

        def share(column: int) -> float:
            return len(self.holders[column].intersection(near)) / len(near) if near else np.nan

        def takers(rule: int) -> int:
            return sum(self.meets(place, rules[rule]) for place in near)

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
            [column for column in needed if column not in own and share(column) >= AGREEMENT],
        )
