"""The rows of Task and Beliefs sheets. Built-in tasks are described by such rows too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.names import find_columns, has_columns
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.sheet import Sheet

_OUTCOME = ("state", "action", "next", "probability", "reward", "ends")
TASK_COLUMNS = (*_OUTCOME, "start", "effect", "instruction")
BELIEF_COLUMNS = ("topic", "belief", "prior", "correct", *_OUTCOME, "acts like", "hint")
NUMBER_COLUMNS = ("prior", "probability", "reward", "count")
MOST_MISTAKES = 40
MOST_ROWS = 500_000
LARGEST_REWARD = 1e12
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_YES = ("yes", "y", "true", "t", "1", "1.0", "x")
_NO = ("", "no", "n", "false", "f", "0", "0.0")


class Row(NamedTuple):
    """A row of either sheet. Blank numbers are None."""

    topic: str = ""
    belief: str = ""
    prior: float | None = None
    correct: bool = False
    state: str = ""
    action: str = ""
    next: str = ""
    probability: float | None = None
    reward: float | None = None
    ends: bool = False
    start: bool = False
    effect: str = ""
    acts_like: str = ""
    hint: str = ""
    instruction: str = ""
    unreadable: tuple[str, ...] = ()  # what is wrong with each cell that could not be read
    sheet: str = "The sheet"
    number: int = 0

    @property
    def chance(self) -> float:
        return 1.0 if self.probability is None else self.probability

    def error(self, problem: str) -> RowError:
        error = RowError(f"{self.sheet}, row {self.number}: {problem}")
        error.place = bool(self.topic or self.belief), self.number
        return error


class RowError(InputError):
    place = False, 0  # whether it is in the Beliefs sheet, and the row's number


class Mistakes:
    """Gathers the mistakes in a task's sheets, so that the author can mend them all at once."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[bool, int]] = {}

    def add(self, error: InputError) -> None:
        if len(self._places) == MOST_MISTAKES and str(error) not in self._places:
            self._refuse("The sheets have many mistakes. These are some:\n")
        self._places[str(error)] = getattr(error, "place", RowError.place)

    @contextmanager
    def noted(self, kind: type[InputError] = RowError) -> Iterator[None]:
        """Note an error of this kind, and go on after the block."""
        try:
            yield
        except kind as error:
            self.add(error)

    def refuse_any(self) -> None:
        count = len(self._places)
        if count:
            self._refuse(f"The sheets have {count} mistakes:\n" if count > 1 else "")

    def _refuse(self, heading: str) -> None:
        raise InputError(heading + "\n".join(sorted(self._places, key=self._places.__getitem__)))


class SheetRows(NamedTuple):
    task: list[Row]
    beliefs: list[Row]

    def columns(self) -> dict[str, dict[str, list[Any]]]:
        """Both sheets, by title, as a spreadsheet holds them."""
        sheets = {"Task": (self.task, TASK_COLUMNS), "Beliefs": (self.beliefs, BELIEF_COLUMNS)}
        return {
            title: {heading: [_cell(row, heading) for row in rows] for heading in headings}
            for title, (rows, headings) in sheets.items()
        }


def _cell(row: Row, heading: str) -> Any:
    value = getattr(row, heading.replace(" ", "_"))
    return ("yes" if value else "") if isinstance(value, bool) else value


def read_sheets(first: list[Sheet], second: list[Sheet] | None, progress: Progress) -> SheetRows:
    """Read the Task sheet among the first file's tables, and the Beliefs sheet among either's."""
    task, beliefs = _choose(first, "Task"), _choose(second or first, "Beliefs")
    if _kind(task) == "Beliefs":
        raise InputError(
            f"{task.name} has a 'topic' column, like a Beliefs sheet. Give the Task sheet first."
        )
    if second is None and _kind(beliefs) != "Beliefs":
        raise InputError(
            f"{task.name} comes with no Beliefs sheet (one with a 'topic' column). Choose that too."
        )
    mistakes = Mistakes()
    with mistakes.noted(InputError):
        places = find_columns(task, TASK_COLUMNS, required=("state", "action", "next"))
        advice = "Add a row for each outcome of each action."
        task_rows = _read(task, places, advice, part_of(progress, 0, 0.5))
    with mistakes.noted(InputError):
        places = find_columns(beliefs, BELIEF_COLUMNS, ("topic", "belief", "state", "action"))
        advice = "Add at least one mistaken belief: what a student might think that an action does."
        belief_rows = _read(beliefs, places, advice, part_of(progress, 0.5, 1))
    mistakes.refuse_any()
    return SheetRows(task_rows, belief_rows)


def _kind(sheet: Sheet) -> str:
    if has_columns(sheet, "topic"):
        return "Beliefs"
    return "Task" if has_columns(sheet, "next") else ""


def _choose(sheets: list[Sheet], kind: str) -> Sheet:
    fitting = [sheet for sheet in sheets if _kind(sheet) == kind]
    named = [sheet for sheet in fitting if heading_key(sheet.title) == heading_key(kind)]
    if len(fitting) > 1 and not named:
        titles = ", ".join(sheet.title for sheet in fitting)
        raise InputError(f"Several sheets could be the {kind} sheet: {titles}. Name one '{kind}'.")
    return [*named, *fitting, *sheets][0]


def _read(sheet: Sheet, places: dict[str, int], advice: str, progress: Progress) -> list[Row]:
    cells = sheet.read(places.values(), progress)
    cells = cells.where(~np.all([cells.text(p).is_blank() for p in places.values()], axis=0))
    if not len(cells):
        raise InputError(f"{sheet.name} has no rows under its header. {advice}")
    if len(cells) > MOST_ROWS:
        raise InputError(f"{sheet.name} has over {MOST_ROWS:,} rows. Use fewer states or beliefs.")
    columns = {name: [blank] * len(cells) for name, blank in Row._field_defaults.items()}
    columns |= {"sheet": [sheet.name] * len(cells), "number": cells.rows.tolist()}
    for name, place in places.items():
        texts = cells.text(place)
        values = texts.names
        if name in _KINDS:
            read, problem = _KINDS[name]
            values, is_wrong = read(texts.names)
            values = np.where(pd.isna(values), None, values)  # type: ignore[call-overload]
            for row in np.flatnonzero(is_wrong[texts.codes]):
                text = texts.names[texts.codes[row]][:60]
                columns["unreadable"][row] += (
                    f"'{text}' under '{sheet.headings[place]}' {problem}",
                )
        columns[name.replace(" ", "_")] = values[texts.codes].tolist()
    return list(map(Row, *columns.values()))


def _yes_or_no(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    words = np.array([text.casefold() for text in texts], dtype=object)
    return ~np.isin(words, _NO), ~np.isin(words, _YES + _NO)


def _rewards(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    numbers = as_numbers(texts)
    # 1,200 and 1.200 could be thousands, unless other rewards show which mark is the decimal one.
    is_grouped = np.array([bool(_THOUSANDS.fullmatch(text)) for text in texts])
    has_comma = np.array(["," in text for text in texts])
    comma_is_decimal = (has_comma & ~is_grouped).any()
    is_unclear = is_grouped & (has_comma != comma_is_decimal)
    is_wrong = (texts != "") & (is_unclear | ~(np.abs(numbers) <= LARGEST_REWARD))
    return np.where(is_wrong, 0, numbers), is_wrong


def _probabilities(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers, percentages or fractions."""
    parts = [text.replace("%", "/100").partition("/") for text in texts]
    above = as_numbers(np.array([top.strip() for top, _, _ in parts], dtype=object))
    below = as_numbers(np.array([low.strip() or "1" for _, _, low in parts], dtype=object))
    with np.errstate(all="ignore"):
        numbers = above / below
    is_wrong = (texts != "") & ~((numbers >= 0) & (numbers <= 1))
    return np.where(is_wrong, np.nan, numbers), is_wrong


_MARK = _yes_or_no, "is unclear. Write yes, or leave it blank."
_CHANCE = _probabilities, "is not a probability. Write one such as 0.25, 25% or 1/4."
_NUMBER = _rewards, "is not a number up to 10^12. Write one such as -1, 0.5 or 1000."
# By column: what gives the values of its texts and marks the wrong ones, and what to say of those.
_KINDS = {
    "ends": _MARK,
    "start": _MARK,
    "correct": _MARK,
    "prior": _CHANCE,
    "probability": _CHANCE,
    "reward": _NUMBER,
}
