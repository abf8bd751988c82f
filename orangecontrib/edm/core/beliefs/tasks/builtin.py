"""The tasks that come with the add-on. Each is described by the rows that a user would type."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

from orangecontrib.edm.core.beliefs.tasks.names import checked, loosely
from orangecontrib.edm.core.beliefs.tasks.rows import Row, SheetRows, read_sheets
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import no_progress
from orangecontrib.edm.core.tables.sheet import open_sheets


def setting(default: float, low: float, high: float, label: str, meaning: str) -> Any:
    """A number that users may adjust. It is whole if its default is."""
    return field(default=default, metadata={"about": (default, label, meaning, low, high)})


@dataclass(frozen=True)
class Builtin:
    """A kind of task. Its fields are what users may adjust."""

    name: ClassVar[str]
    instructions: ClassVar[str]
    longest_episode: ClassVar[int]
    longest_plan: ClassVar[int]

    def __post_init__(self) -> None:
        for name, (default, _, _, low, high) in self.numbers().items():
            value = checked(name, getattr(self, name), low, high, whole=isinstance(default, int))
            object.__setattr__(self, name, value)

    @classmethod
    def numbers(cls) -> dict[str, Any]:
        """The default, label, meaning and range of each setting that is a number."""
        return {each.name: each.metadata["about"] for each in fields(cls) if each.metadata}

    @property
    def title(self) -> str:
        """The name, with any settings that are not the usual ones."""
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        return ", ".join(
            [self.name.title(), *(f"{name} {getattr(self, name)}" for name in changed)]
        )

    def describe(self) -> SheetRows:
        first, *others = self._task_rows()
        first = first._replace(instruction=self.instructions.format(**vars(self)))
        return SheetRows([first, *others], list(self._belief_rows()))

    def _task_rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def _belief_rows(self) -> Iterator[Row]:
        raise NotImplementedError


@dataclass(frozen=True)
class Spaceship(Builtin):
    """The spaceship game of Rafferty, LaMar and Griffiths, in outline; every number is ours."""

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
            flights = {effect: list(self._flight(x, y, effect)) for effect in self.effects}
            for button, effect in buttons:
                yield from (row._replace(action=button) for row in flights[effect])
            ending, reward = ("crashed", -10) if distance else ("landed", 10)
            start = 3 <= distance <= 6
            yield Row(
                state=here, action=self.finish, next=ending, reward=reward, ends=True, start=start
            )
            for effect, flight in flights.items():
                yield from (row._replace(effect=effect) for row in flight)

    def _flight(self, x: int, y: int, effect: str) -> Iterator[Row]:
        chances: dict[str, float] = {}
        for direction, (across, up) in self.directions.items():
            chance = self.reliability if direction == effect else (1 - self.reliability) / 3
            if effect == "random":
                chance = 0.25
            inside = max(abs(x + across), abs(y + up)) <= self.reach
            there = self.state(x + across, y + up) if inside else self.state(x, y)
            chances[there] = round(chances.get(there, 0) + chance, 14)
        for there, chance in chances.items():
            yield Row(state=self.state(x, y), next=there, probability=chance, reward=-1)

    def _belief_rows(self) -> Iterator[Row]:
        for (button, true), effect in itertools.product(self._buttons(), self.effects):
            does = "moves the ship at random" if true == "random" else f"usually goes {true}"
            hint = "" if effect == true else f"Press {button} a few times and watch: it {does}."
            belief = Row(topic=button, belief=effect, correct=effect == true, hint=hint)
            yield belief._replace(state="*", action=button, acts_like=effect)


@dataclass(frozen=True)
class Microbe(Builtin):
    """The microbe game of Rafferty, LaMar and Griffiths, in outline; every number is ours."""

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
            hint = "" if correct or m or c else self._hint(ideal)
            for row in self._playing(m, c, ideal):
                yield row._replace(topic="ideal microbe", belief=belief, correct=correct, hint=hint)

    def _hint(self, believed: tuple[int, int]) -> str:
        changes = [
            f"{'more' if getattr(self, part) > count else 'fewer'} {part}"
            for part, count in zip(("mitochondria", "chloroplasts"), believed, strict=True)
            if getattr(self, part) != count
        ]
        return f"Try a microbe with {' and '.join(changes)}."


@dataclass(frozen=True)
class NegativeNumbers(Builtin):
    """A puzzle on the number line, with four misconceptions about signs."""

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
    # By card: the topic, the belief, its hint, and what the card is believed to do.
    mistakes: ClassVar[dict[str, tuple[str, str, str, Callable[[int], int]]]] = {
        "-2": (
            "subtracting from a negative",
            "moves toward zero",
            "Subtracting moves left on the number line, below zero too: -3 - 2 is -5.",
            lambda x: x + (2 if x < 0 else -2),
        ),
        "+(-3)": (
            "adding a negative",
            "adds",
            "Adding a negative number is like subtracting: 5 + (-3) is 2.",
            lambda x: x + 3,
        ),
        "-(-4)": (
            "subtracting a negative",
            "subtracts",
            "Subtracting a negative number is like adding: 1 - (-4) is 5.",
            lambda x: x - 4,
        ),
        "x(-1)": (
            "multiplying by a negative",
            "always negative",
            "Multiplying by -1 flips the sign, whichever it was: -4 x (-1) is 4.",
            lambda x: -abs(x),
        ),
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
        for card, (topic, belief, hint, result) in self.mistakes.items():
            first, *others = self._card_rows(card, result)
            for row in first._replace(hint=hint), *others:
                yield row._replace(topic=topic, belief=belief)


@dataclass(frozen=True)
class Equations(Builtin):
    """Solving equations: a task that is small enough to be the template for one's own."""

    name = "equations"
    longest_episode = longest_plan = 8

    def describe(self) -> SheetRows:
        folder = Path(__file__).with_name("equations")
        task, beliefs = open_sheets(folder / "task.csv"), open_sheets(folder / "beliefs.csv")
        return read_sheets(task, beliefs, no_progress)


BUILTINS: dict[str, type[Builtin]] = {
    k.name: k for k in (Spaceship, Microbe, NegativeNumbers, Equations)
}


def choose_builtin(name: str, settings: dict[str, Any]) -> Builtin:
    kind = BUILTINS.get(str(name).strip().casefold().replace("_", " ").replace("-", " "))
    if kind is None:
        raise InputError(f"There is no built-in task '{name}'. Choose from: {', '.join(BUILTINS)}.")
    known = [each.name for each in fields(kind)]
    unknown = settings.keys() - known
    if unknown:
        raise InputError(
            f"'{name}' has no setting '{min(unknown)}'. It has: {', '.join(known) or 'none'}."
        )
    return kind(**settings)
