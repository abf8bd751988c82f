"""The microbe game of Rafferty, LaMar and Griffiths, in outline; every number is ours."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin, setting
from orangecontrib.edm.core.beliefs.tasks.rows import Row
from orangecontrib.edm.core.errors import InputError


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
