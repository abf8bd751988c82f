"""The rows of Task and Beliefs sheets. Built-in tasks are described by such rows too."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from orangecontrib.edm.core.beliefs.tasks.headings import find_columns
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.cells import Cells, parse_numbers
from orangecontrib.edm.core.tables.sheet import Sheet

TASK_COLUMNS = ("state", "action", "next", "probability", "reward", "ends", "start", "effect")
BELIEF_COLUMNS = (
    *("topic", "belief", "prior", "correct"),
    *("state", "action", "next", "probability", "reward", "acts like"),
)
MOST_ROWS = 500_000
LARGEST_REWARD = 1e12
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
    sheet: str = "The sheet"
    number: int = 0

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.sheet}, row {self.number}: {problem}")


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
    columns |= {name: _column(cells, name, place) for name, place in places.items()}
    columns |= {"sheet": [sheet.name] * len(cells), "number": cells.rows.tolist()}
    return [*map(Row, *columns.values())]


def _column(cells: Cells, name: str, place: int) -> list[Any]:
    if name in ("ends", "start", "correct"):
        return cells.convert(place, lambda texts: _yes_or_no(cells, place, texts)).tolist()
    if name == "reward":
        numbers = cells.numbers(place)
        if (huge := np.abs(numbers) > LARGEST_REWARD).any():
            raise cells.error(int(huge.argmax()), place, "the reward is too large. Scale it down.")
    elif name in ("prior", "probability"):
        numbers = cells.convert(place, lambda texts: _probabilities(cells, place, texts))
    else:
        return cells.text(place).cells().tolist()
    return np.where(np.isnan(numbers), None, numbers).tolist()  # type: ignore[call-overload]


def _yes_or_no(cells: Cells, place: int, texts: pa.Array) -> np.ndarray:
    words = np.array([text.casefold() for text in texts.to_pylist()], dtype=object)
    cells.refuse(place, ~np.isin(words, _YES + _NO), "is unclear. Write yes, or leave it blank.")
    return np.isin(words, _YES)


def _probabilities(cells: Cells, place: int, texts: pa.Array) -> np.ndarray:
    """Numbers, percentages or fractions."""
    parts = [text.replace("%", "/100").partition("/") for text in texts.to_pylist()]
    above = parse_numbers(pa.array([top.strip() for top, _, _ in parts], pa.string()))
    below = parse_numbers(pa.array([low.strip() or "1" for _, _, low in parts], pa.string()))
    with np.errstate(all="ignore"):
        numbers = above / below
    filled = np.array([any(part) for part in parts], dtype=bool)
    wrong = filled & ~((numbers >= 0) & (numbers <= 1))
    cells.refuse(place, wrong, "is not a probability. Write one such as 0.25, 25% or 1/4.")
    return numbers
