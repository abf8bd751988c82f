"""What every reader of tutor logs gives: steps, and an account of the rows that made none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.cells import Cells
from orangecontrib.edm.core.logs.coded import Coded
from orangecontrib.edm.core.logs.groups import joined
from orangecontrib.edm.core.logs.header import heading_key
from orangecontrib.edm.core.logs.kc_model import KCModel
from orangecontrib.edm.core.logs.sheet import Sheet, listed


@dataclass
class Account:
    """What a reader left out or decided, to be told to the user."""

    skipped: list[tuple[str, np.ndarray]] = field(default_factory=list)  # reason, file rows
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # the notes that no one should miss

    @classmethod
    def of(cls, sheet: Sheet) -> Account:
        account = cls()
        if sheet.header_row > 1:
            account.notes.append(f"The header is row {sheet.header_row}; what is above is ignored.")
        if sheet.others:
            account.caution(f"Read {sheet.name}, and not: {listed(sheet.others)}.")
        return account

    def caution(self, note: str) -> None:
        self.notes.append(note)
        self.cautions.append(note)

    def skip(self, reason: str, rows: np.ndarray) -> None:
        if len(rows):
            self.skipped.append((reason, rows))

    def without(self, cells: Cells, marked: np.ndarray, reason: str) -> Cells:
        """The cells without the marked rows, which are put on record."""
        self.skip(reason, cells.rows[marked])
        return cells.where(~marked)

    def with_students(self, cells: Cells, column: int) -> Cells:
        """The rows that name a student."""
        students = cells.text(column)
        is_heading = (students.names == cells.headings[column])[students.codes]
        is_blank = students.is_blank()
        self.skip("Repeats the header", cells.rows[is_heading])
        self.skip("No student", cells.rows[is_blank])
        return cells.where(~(is_heading | is_blank))

    def places_among_all(self, kept: np.ndarray) -> np.ndarray:
        """Each kept row's place, from 1, among the rows kept and skipped."""
        skipped = np.sort(np.concatenate([kept[:0], *(rows for _, rows in self.skipped)]))
        return np.arange(1.0, len(kept) + 1) + np.searchsorted(skipped, kept)

    def require_rows(self, cells: Cells) -> None:
        if not len(cells):
            why = "; ".join(f"{reason}: {len(rows):,}" for reason, rows in self.skipped)
            rest = f"that can be used ({why})" if why else "below its header"
            raise InputError(
                f"{cells.name} has no rows {rest}. Check the file, or export it again."
            )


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
    account: Account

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
        )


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
