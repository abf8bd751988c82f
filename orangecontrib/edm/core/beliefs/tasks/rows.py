"""The rows of Task and Beliefs sheets. Built-in tasks are described by such rows too."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.headings import find_columns
from orangecontrib.edm.core.beliefs.tasks.mistakes import RowError
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.sheet import Sheet

TASK_COLUMNS = (
    "state",
    "action",
    "next",
    "probability",
    "reward",
    "ends",
    "start",
    "effect",
    "instruction",
)
BELIEF_COLUMNS = (
    *("topic", "belief", "prior", "correct"),
    *("state", "action", "next", "probability", "reward", "ends", "acts like", "hint"),
)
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

    def error(self, problem: str) -> RowError:
        error = RowError(f"{self.sheet}, row {self.number}: {problem}")
        error.sheet, error.number = self.sheet, self.number
        return error


class SheetRows(NamedTuple):
    task: list[Row]
    beliefs: list[Row]


def read_task_rows(sheet: Sheet, progress: Progress = no_progress) -> list[Row]:
    advice = "Add a row for each outcome of each action."
    return _read(sheet, TASK_COLUMNS, ("state", "action", "next"), advice, progress)


def read_belief_rows(sheet: Sheet, progress: Progress = no_progress) -> list[Row]:
    advice = "Add at least one mistaken belief: what a student might think that an action does."
    return _read(sheet, BELIEF_COLUMNS, ("topic", "belief", "state", "action"), advice, progress)


def as_columns(rows: list[Row], headings: tuple[str, ...]) -> dict[str, list[Any]]:
    """The rows as a spreadsheet holds them."""

    def cell(value: Any) -> Any:
        return ("yes" if value else "") if isinstance(value, bool) else value

    return {name: [cell(getattr(row, _field(name))) for row in rows] for name in headings}


def _field(heading: str) -> str:
    return heading.replace(" ", "_")


def _read(
    sheet: Sheet,
    headings: tuple[str, ...],
    required: tuple[str, ...],
    advice: str,
    progress: Progress,
) -> list[Row]:
    places = {_field(name): at for name, at in find_columns(sheet, headings, required).items()}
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
        if name not in _KINDS:
            columns[name] = texts.cells().tolist()
            continue
        read, advice = _KINDS[name]
        values, is_wrong = read(texts.names)
        columns[name] = np.where(pd.isna(values), None, values)[texts.codes].tolist()  # type: ignore[call-overload]
        for row in np.flatnonzero(is_wrong[texts.codes]):
            text = texts.names[texts.codes[row]][:60]
            columns["unreadable"][row] += (f"'{text}' under '{sheet.headings[place]}' {advice}",)
    return [*map(Row, *columns.values())]


def _yes_or_no(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    words = np.array([text.casefold() for text in texts], dtype=object)
    return ~np.isin(words, _NO), ~np.isin(words, _YES + _NO)


def _rewards(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    numbers = as_numbers(texts)
    # 1,200 and 1.200 could be thousands, unless other rewards show which mark is the decimal one.
    is_grouped = np.array([bool(_THOUSANDS.fullmatch(text)) for text in texts])
    has_comma = np.array(["," in text for text in texts])
    is_unclear = is_grouped & (has_comma != (has_comma & ~is_grouped).any())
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
    **dict.fromkeys(("ends", "start", "correct"), _MARK),
    **dict.fromkeys(("prior", "probability"), _CHANCE),
    "reward": _NUMBER,
}
