"""The built-in tasks, as the rows that a user would type.

Spaceship and Microbe follow the outline of Rafferty, LaMar and Griffiths; every number is ours.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.beliefs.tasks.rows import Row, SheetRows
from orangecontrib.edm.core.errors import InputError


def setting(default: float, low: float, high: float, label: str, meaning: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "label": label, "help": meaning})


@dataclass(frozen=True)
class Builtin:
    """A kind of task. Its fields are what users may adjust."""

    name: ClassVar[str]
    instructions: ClassVar[str]
    longest_episode: ClassVar[int]
    longest_plan: ClassVar[int]

    def __post_init__(self) -> None:
        for each in fields(self):
            value, whole = getattr(self, each.name), isinstance(each.default, int)
            low, high = each.metadata["range"]
            object.__setattr__(self, each.name, checked(each.name, value, low, high, whole))

    @property
    def goal(self) -> str:
        """What a player is told."""
        return self.instructions.format(**vars(self))

    def describe(self) -> SheetRows:
        return SheetRows(list(self._task_rows()), list(self._belief_rows()))

    def _task_rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def _belief_rows(self) -> Iterator[Row]:
        raise NotImplementedError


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

    @staticmethod
    def state(x: int, y: int) -> str:
        return f"x{x} y{y}"

    def squares(self) -> list[tuple[int, int]]:
        """Places relative to the planet."""
        line = range(-self.reach, self.reach + 1)
        return list(itertools.product(line, line))

    def _buttons(self) -> list[tuple[str, str]]:
        return [(f"button {i}", effect) for i, effect in enumerate(self.wiring[: self.buttons], 1)]

    def _task_rows(self) -> Iterator[Row]:
        for x, y in self.squares():
            here, distance = self.state(x, y), abs(x) + abs(y)
            flights = {effect: self._flight(x, y, effect) for effect in self.effects}
            for button, effect in self._buttons():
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
            belief = Row(topic=button, belief=effect, correct=effect == true)
            yield belief._replace(state="*", action=button, acts_like=effect)


@dataclass(frozen=True)
class Microbe(Builtin):
    name = "microbe"
    instructions = (
        "Buy mitochondria and chloroplasts for your microbe, then play the level. The nearer it "
        "is to the ideal microbe, the likelier you are to win. The state m2 c1 "
        "has two mitochondria and one chloroplast."
    )
    longest_episode = longest_plan = 20

    most: int = setting(5, 1, 10, "Most of each", "How many of each part a microbe can hold.")
    mitochondria: int = setting(3, 0, 10, "Ideal mitochondria", "How many the best microbe has.")
    chloroplasts: int = setting(2, 0, 10, "Ideal chloroplasts", "How many the best microbe has.")
    price: float = setting(0.5, 0, 5, "Price", "What one part costs. Winning gives 10.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.mitochondria, self.chloroplasts) > self.most:
            raise InputError(f"The ideal microbe can have at most {self.most} of each part.")

    def _microbes(self) -> list[tuple[int, int]]:
        return list(itertools.product(range(self.most + 1), range(self.most + 1)))

    def _task_rows(self) -> Iterator[Row]:
        for m, c in self._microbes():
            buying = Row(state=f"m{m} c{c}", reward=-self.price, start=m == c == 0)
            if m < self.most:
                yield buying._replace(action="buy mitochondrion", next=f"m{m + 1} c{c}")
            if c < self.most:
                yield buying._replace(action="buy chloroplast", next=f"m{m} c{c + 1}")
            yield from self._playing(m, c, (self.mitochondria, self.chloroplasts))

    def _playing(self, m: int, c: int, ideal: tuple[int, int]) -> Iterator[Row]:
        win = round(0.05 + 0.85 * math.exp(-(math.dist((m, c), ideal) ** 2) / 2), 14)
        row = Row(state=f"m{m} c{c}", action="play")
        yield row._replace(next="won", probability=win, reward=10, ends=True)
        yield row._replace(next=row.state, probability=round(1 - win, 14), reward=-1)

    def _belief_rows(self) -> Iterator[Row]:
        for ideal, (m, c) in itertools.product(self._microbes(), repeat=2):
            belief = "mitochondria={}, chloroplasts={}".format(*ideal)
            correct = ideal == (self.mitochondria, self.chloroplasts)
            for row in self._playing(m, c, ideal):
                yield row._replace(topic="ideal microbe", belief=belief, correct=correct)


@dataclass(frozen=True)
class NegativeNumbers(Builtin):
    name = "negative numbers"
    instructions = "Reach {target} in as few moves as you can. Each card changes your number."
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
            for row in self._card_rows(card, result):
                yield row._replace(topic=topic, belief=belief)


BUILTINS: dict[str, type[Builtin]] = {k.name: k for k in (Spaceship, Microbe, NegativeNumbers)}


def choose_builtin(name: str, settings: dict[str, float]) -> Builtin:
    kind = BUILTINS.get(str(name).strip().casefold().replace("_", " ").replace("-", " "))
    if kind is None:
        raise InputError(f"There is no built-in task '{name}'. Choose from: {', '.join(BUILTINS)}.")
    known = [each.name for each in fields(kind)]
    if unknown := settings.keys() - known:
        raise InputError(f"'{name}' has no setting '{min(unknown)}'. It has: {', '.join(known)}.")
    return kind(**settings)
