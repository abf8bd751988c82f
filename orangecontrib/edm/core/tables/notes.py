"""What a reader left out or decided, so that no row is dropped unreported."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.sheet import Sheet, listed


@dataclass
class ReadingNotes:
    """What a reader left out or decided, to be told to the user."""

    skipped: list[tuple[str, np.ndarray]] = field(default_factory=list)  # reason, file rows
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # the notes that no one should miss

    @classmethod
    def of(cls, sheet: Sheet) -> ReadingNotes:
        account = cls()
        if sheet.header_row > 1:
            account.notes.append(f"The header is row {sheet.header_row}; what is above is ignored.")
        if sheet.others:
            account.caution(f"Read {sheet.name}, and not: {listed(sheet.others)}.")
        account.caution_about_encoding(sheet)
        return account

    def caution_about_encoding(self, sheet: Sheet) -> None:
        """Call this again after reading, since the first accent may stand far down a file."""
        for warning in sheet.encoding_warnings():
            if not any(said.startswith(warning.partition(": '")[0]) for said in self.cautions):
                self.caution(warning)

    def caution(self, note: str) -> None:
        self.notes.append(note)
        self.cautions.append(note)

    def take_in(self, *others: ReadingNotes) -> None:
        """Add their notes and cautions, each once."""
        for other in others:
            self.notes = [*dict.fromkeys(self.notes + other.notes)]
            self.cautions = [*dict.fromkeys(self.cautions + other.cautions)]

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


def usual_spellings(names: Iterable[str], what: str, account: ReadingNotes) -> dict[str, str]:
    """For each name that an earlier one matches but for letter case, that earlier one."""
    first: dict[str, str] = {}
    spellings = {}
    for name in names:
        usual = first.setdefault(name.casefold(), name)
        if usual != name and _looks_typed(name) and _looks_typed(usual):
            spellings[name] = usual
    if spellings:
        account.notes.append(
            f"{what} that differ only in letter case count as one: {listed(spellings)}."
        )
    return spellings


def one_spelling(names: Coded, what: str, account: ReadingNotes) -> Coded:
    spellings = usual_spellings(names.names, what, account)
    return recoded(names.codes, (spellings.get(name) or name for name in names.names))


def _looks_typed(name: str) -> bool:
    """Identifiers that a program made, such as aXb7 and AxB7, do differ by letter case."""
    return all(word[1:] in (word[1:].lower(), word[1:].upper()) for word in name.split())
