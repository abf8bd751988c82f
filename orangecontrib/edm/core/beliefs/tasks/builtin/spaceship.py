"""The spaceship game of Rafferty, LaMar and Griffiths, in outline; every number is ours."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import ClassVar

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin, setting
from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.beliefs.tasks.rows import Row


@dataclass(frozen=True)
class Spaceship(Builtin):
    name = "spaceship"
    instructions = (
        "Fly to the planet in the centre and land. Each button usually moves the ship one way, "
        "or moves it at random."
    )
    longest_episode, longest_plan = 15, 12
    finish: ClassVar = "land"
    directions: ClassVar = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
    effects: ClassVar = (*directions, "random")
    wiring: ClassVar = (*effects, "left", "up", "random", "right", "down")

    buttons: int = setting(8, 2, 10, "Buttons", "How many buttons the ship has.")
    reach: int = setting(5, 2, 7, "Squares to the edge", "From the planet to the grid's edge.")
    reliability: float = setting(
        0.85, 0.3, 1, "Reliability", "How often a button that has a direction goes that way."
    )
    code: str = ""  # shuffles the buttons, alike for everyone who types it

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "code", loosely(str(self.code)))

    @staticmethod
    def state(x: int, y: int) -> str:
        return f"x{x} y{y}"

    def squares(self) -> list[tuple[int, int]]:
        """Places relative to the planet."""
        line = range(-self.reach, self.reach + 1)
        return list(itertools.product(line, line))

    def _buttons(self) -> list[tuple[str, str]]:
        order = list(range(self.buttons))
        if self.code:
            # A hash, unlike a random generator, is the same in every version of every library.
            order.sort(key=lambda place: sha256(f"{self.code} {place}".encode()).digest())
        return [(f"button {i}", self.wiring[place]) for i, place in enumerate(order, 1)]

    def _task_rows(self) -> Iterator[Row]:
        buttons = self._buttons()
        for x, y in self.squares():
            here, distance = self.state(x, y), abs(x) + abs(y)
            flights = {effect: self._flight(x, y, effect) for effect in self.effects}
            for button, effect in buttons:
                for there, chance in flights[effect].items():
                    yield Row(state=here, action=button, next=there, probability=chance, reward=-1)
            ending, reward = ("crashed", -10) if distance else ("landed", 10)
            start = 3 <= distance <= 6
            yield Row(
                state=here, action=self.finish, next=ending, reward=reward, ends=True, start=start
            )
            for effect, flight in flights.items():
                for there, chance in flight.items():
                    yield Row(state=here, effect=effect, next=there, probability=chance, reward=-1)

    def _flight(self, x: int, y: int, effect: str) -> dict[str, float]:
        chances: dict[str, float] = {}
        for direction, (across, up) in self.directions.items():
            chance = self.reliability if direction == effect else (1 - self.reliability) / 3
            inside = max(abs(x + across), abs(y + up)) <= self.reach
            there = self.state(x + across, y + up) if inside else self.state(x, y)
            chances[there] = round(
                chances.get(there, 0) + (0.25 if effect == "random" else chance), 14
            )
        return chances

    def _belief_rows(self) -> Iterator[Row]:
        for (button, true), effect in itertools.product(self._buttons(), self.effects):
            does = "moves the ship at random" if true == "random" else f"usually goes {true}"
            hint = "" if effect == true else f"Press {button} a few times and watch: it {does}."
            belief = Row(topic=button, belief=effect, correct=effect == true, hint=hint)
            yield belief._replace(state="*", action=button, acts_like=effect)
