"""What every reader of tutor logs gives: steps, and an account of the rows that made none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import KCModel
from orangecontrib.edm.core.tables.cells import parse_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import joined
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import GROUPS
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.times import as_dates, both_readings, clear_reading

# The details of a step that models and reports look for. A log may lack any of them.
TIME = "Time"
QUIZ = "Quiz"
CLASS = "Class"
ANSWER = "Answer"  # as the student gave it
QUESTION_TEXT = "Question Text"  # in full, where the item's name is only its start or its number

_MISSING = pa.array(["", ".", "-", "NA"])
#: Digits that would not come back from a number as they were written: 007, or a long ID.
_IDENTIFIER = r"^0\d|^\d{16}"


@dataclass(frozen=True)
class Places:
    """Where in the course each step is. A file may lack any of these."""

    hierarchy: Coded | None = None
    problem: Coded | None = None
    step: Coded | None = None

    def parts(self) -> list[Coded | None]:
        return [self.hierarchy, self.problem, self.step]

    def take(self, rows: np.ndarray) -> Places:
        return Places(*(None if part is None else part.take(rows) for part in self.parts()))

    def items(self) -> Coded | None:
        """One text for each distinct place."""
        parts = [part for part in self.parts() if part is not None]
        return joined(parts, lambda texts: " | ".join(filter(None, texts))) if parts else None


@dataclass(frozen=True)
class StepLog:
    """Every step of a log, with or without a KC or a known outcome.

    Attributes
    ----------
    file_rows : the row of the file on which each step starts.
    numbers : each step's ``Row``: as the export gives it, or else counting from 1.
    order : rises in the order in which each student's opportunities are counted.
    outcomes : the words of `outcomes`, or whatever else the log says.
    details : further columns by heading; their coded values may be texts, numbers or times.
    scores : each step's share of its full mark, as coded numbers; None if the log has no marks.
    quiz_of_skipped : by their place in the account, the quiz that each lot of skipped rows is from.
    """

    name: str
    file_rows: np.ndarray
    numbers: np.ndarray
    order: np.ndarray
    students: Coded
    places: Places
    items: Coded | None
    outcomes: Coded
    details: dict[str, Coded]
    models: dict[str, KCModel]
    account: ReadingNotes
    scores: Coded | None = None
    quiz_of_skipped: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.file_rows)

    def take(self, rows: np.ndarray) -> StepLog:
        return replace(
            self,
            file_rows=self.file_rows[rows],
            numbers=self.numbers[rows],
            order=self.order[rows],
            students=self.students.take(rows),
            places=self.places.take(rows),
            items=None if self.items is None else self.items.take(rows),
            outcomes=self.outcomes.take(rows),
            details={heading: cells.take(rows) for heading, cells in self.details.items()},
            models={name: model.take(rows) for name, model in self.models.items()},
            scores=None if self.scores is None else self.scores.take(rows),
        )


def with_types(details: dict[str, Coded], day_first: bool | None) -> dict[str, Coded]:
    """Kept columns of text, with those that hold only numbers or only times as such."""

    def typed(heading: str, cells: Coded) -> Coded:
        is_label = heading in (QUIZ, ANSWER) or heading_key(heading).startswith("condition")
        if is_label or heading_key(heading) in GROUPS:
            return cells
        texts = pa.array(cells.names, pa.string())
        is_missing = np.asarray(pc.is_in(texts, _MISSING))
        if is_missing.all():
            return cells
        numbers = parse_numbers(texts)
        if np.array_equal(np.isnan(numbers), is_missing):
            is_identifier = pc.any(pc.match_substring_regex(texts, _IDENTIFIER)).as_py()
            return cells if is_identifier else Coded(cells.codes, numbers)
        times = clear_reading(both_readings(pc.if_else(is_missing, "", texts)), day_first)
        return cells if times is None else Coded(cells.codes, as_dates(times))

    return {heading: typed(heading, cells) for heading, cells in details.items()}


def named_model(name: str, models: Sequence[str], source: str) -> str:
    """The model of that name, in whatever letter case."""
    alike = [model for model in models if heading_key(model) == heading_key(name)]
    if name not in models and len(alike) != 1:
        raise InputError(
            f"{source} has no KC model '{name}'. Choose one of: {listed(models, most=100)}."
        )
    return name if name in models else alike[0]


def ranks(*keys: np.ndarray) -> np.ndarray:
    """Each row's place, from 1, when sorted by the keys in turn and then as the rows stand."""
    places = np.empty(len(keys[0]))
    places[np.lexsort(keys[::-1])] = np.arange(1, len(places) + 1)
    return places
