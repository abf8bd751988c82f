"""A puzzle on the number line, with four misconceptions about signs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin, setting
from orangecontrib.edm.core.beliefs.tasks.rows import Row
from orangecontrib.edm.core.errors import InputError


@dataclass(frozen=True)
class NegativeNumbers(Builtin):
    name = "negative numbers"
    instructions = (
        "Reach {target} in as few moves as you can. Each card changes your number, which stays "
        "between -{limit} and {limit}."
    )
    longest_episode = longest_plan = 8
    cards: ClassVar[dict[str, Callable[[int], int]]] = {
        "+1": lambda x: x + 1,
        "-2": lambda x: x - 2,
        "+(-3)": lambda x: x - 3,
        "-(-4)": lambda x: x + 4,
        "x(-1)": lambda x: -x,
    }
    mistakes: ClassVar[list[tuple[str, str, str, Callable[[int], int]]]] = [
        (
            "subtracting from a negative",
            "moves toward zero",
            "-2",
            lambda x: x + (2 if x < 0 else -2),
        ),
        ("adding a negative", "adds", "+(-3)", lambda x: x + 3),
        ("subtracting a negative", "subtracts", "-(-4)", lambda x: x - 4),
        ("multiplying by a negative", "always negative", "x(-1)", lambda x: -abs(x)),
    ]
    hints: ClassVar = {
        "-2": "Subtracting moves left on the number line, below zero too: -3 - 2 is -5.",
        "+(-3)": "Adding a negative number is like subtracting: 5 + (-3) is 2.",
        "-(-4)": "Subtracting a negative number is like adding: 1 - (-4) is 5.",
        "x(-1)": "Multiplying by -1 flips the sign, whichever it was: -4 x (-1) is 4.",
    }

    target: int = setting(4, -50, 50, "Target", "The number to reach.")
    limit: int = setting(10, 5, 50, "Largest number", "Where the number line stops, on each side.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(self.target) > self.limit:
            raise InputError(f"The target must be between {-self.limit} and {self.limit}.")

    def _card_rows(self, card: str, result: Callable[[int], int]) -> Iterator[Row]:
        for number in range(-self.limit, self.limit + 1):
            reached = max(-self.limit, min(self.limit, result(number)))
            won = reached == self.target
            if number != self.target:
                row = Row(state=str(number), action=card, next=str(reached), start=True)
                yield row._replace(reward=10 if won else -1, ends=won)

    def _task_rows(self) -> Iterator[Row]:
        for card, result in self.cards.items():
            yield from self._card_rows(card, result)

    def _belief_rows(self) -> Iterator[Row]:
        for topic, belief, card, result in self.mistakes:
            first, *others = self._card_rows(card, result)
            for row in first._replace(hint=self.hints[card]), *others:
                yield row._replace(topic=topic, belief=belief)
