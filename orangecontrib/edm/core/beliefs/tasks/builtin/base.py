"""What the built-in tasks share. Each is described by the rows that a user would type."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar

from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.beliefs.tasks.rows import Row, SheetRows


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
        for each in self.numbers():
            value, whole = getattr(self, each.name), isinstance(each.default, int)
            low, high = each.metadata["range"]
            object.__setattr__(self, each.name, checked(each.name, value, low, high, whole))

    @classmethod
    def numbers(cls) -> list[Field[Any]]:
        """The settings that are numbers, with their ranges and labels."""
        return [each for each in fields(cls) if "range" in each.metadata]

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
