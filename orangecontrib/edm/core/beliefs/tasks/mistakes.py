"""Gathering the mistakes in a task's sheets, so that the author can mend them all at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from orangecontrib.edm.core.errors import InputError

MOST_MISTAKES = 40


class RowError(InputError):
    sheet = ""
    number = 0


class Mistakes:
    def __init__(self) -> None:
        self._found: dict[str, InputError] = {}

    def add(self, error: InputError) -> None:
        if len(self._found) == MOST_MISTAKES and str(error) not in self._found:
            raise InputError(f"The sheets have many mistakes. These are some:\n{self._listed()}")
        self._found[str(error)] = error

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an error about a row, and go on after the block."""
        try:
            yield
        except RowError as error:
            self.add(error)

    def refuse_any(self) -> None:
        if count := len(self._found):
            heading = f"The sheets have {count} mistakes:\n" if count > 1 else ""
            raise InputError(heading + self._listed())

    def _listed(self) -> str:
        places = {
            text: (error.sheet, error.number) if isinstance(error, RowError) else ("", 0)
            for text, error in self._found.items()
        }
        sheets = [sheet for sheet, _ in places.values()]
        return "\n".join(sorted(places, key=lambda t: (sheets.index(places[t][0]), places[t][1])))
