"""A sheet's cells as a spreadsheet shows them, before any has a role. Places count from 0."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import cells_of, normalised, tidy
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.marks import read_marks
from orangecontrib.edm.core.tables.outcomes import NO_ANSWER, VERDICT_WORDS, plain_word
from orangecontrib.edm.core.tables.sheet import MAX_COLUMNS, MAX_ROWS, Sheet
from orangecontrib.edm.core.tables.workbooks import column_letters, column_number

#: The kinds of text that a cell may hold.
BLANK, ABSENT, MARK, TIME, WORD = range(5)
#: Enough rows to show the layout of a log, which may have millions.
FIRST_ROWS = 5000
MOST_CELLS = 100_000_000
_LIKE_A_DATE = r"\d[-/.]\d\d?[-/.]\d\d|\d\W+\pL{3,}\W+\d\d|\pL{3} \d\d?, \d{4}|^\d\d?[- ]\pL{3}$"
_CORNER = r"([A-Z]{1,3})?([1-9]\d{0,8})?"


class Range(NamedTuple):
    """A rectangle of cells. `bottom` and `right` lie just outside it."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def at(cls, address: str) -> Range:
        """The cells of an address such as B2, B2:G25, H:H or 26:28; with none, the whole sheet."""
        match = re.fullmatch(f"{_CORNER}(?::{_CORNER})?", address.strip().upper())
        if not match:
            raise InputError(f"'{address}' is no address of cells. Write one such as B2:G25.")
        left, top, right, bottom = match.groups()
        return cls(
            int(top or 1) - 1,
            column_number(left or "A"),
            int(bottom or top or MAX_ROWS),
            column_number(right or left) + 1 if left else MAX_COLUMNS,
        )

    def address(self) -> str:
        first = f"{column_letters(self.left)}{self.top + 1}"
        last = f"{column_letters(self.right - 1)}{self.bottom}"
        return first if first == last else f"{first}:{last}"

    def turned(self) -> Range:
        return Range(self.left, self.top, self.right, self.bottom)

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row < self.bottom and self.left <= column < self.right


@dataclass(frozen=True)
class Worksheet:
    """A cell holds `texts[codes[row, column]]`. The code of an empty cell is 0.

    Attributes
    ----------
    merged : each of these ranges has its text in all of its cells, unless it is a title.
    is_whole : whether it has all the sheet's rows, and not only the first.
    problem : why only its top could be read.
    is_turned : whether its rows are the sheet's columns.
    """

    sheet: Sheet
    choices: StepLogChoices
    codes: np.ndarray
    texts: np.ndarray
    merged: list[Range]
    is_whole: bool
    problem: str
    is_turned: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each cell."""
        return self.kind_of[self.codes]

    @cached_property
    def kind_of(self) -> np.ndarray:
        """For each text."""
        return kinds_of(self.texts, self.choices)

    @cached_property
    def points(self) -> np.ndarray:
        """For each text, its number or the 3 of "3/4"."""
        return read_marks(self.texts)[0]

    @cached_property
    def out_of(self) -> np.ndarray:
        """For each text, the 4 of "3/4"."""
        return read_marks(self.texts)[1]

    def text(self, row: int, column: int) -> str:
        return self.texts[self.codes[row, column]]

    def at(self, rows: Sequence[int] | np.ndarray, columns: Sequence[int]) -> np.ndarray:
        """The codes where these rows and columns cross."""
        return self.codes[:, columns][rows]

    def coded(self, codes: np.ndarray) -> Coded:
        """Some of its codes, row after row, as a column of text."""
        own_codes, used = pd.factorize(codes.ravel())
        return Coded(own_codes, self.texts[used])

    def turned(self) -> Worksheet:
        return replace(self, codes=self.codes.T, is_turned=True)


def read_worksheet(
    sheet: Sheet, choices: StepLogChoices, most_rows: int, progress: Progress
) -> Worksheet:
    try:
        _refuse_stray_separators(sheet)
        sheet = sheet.widened()
        body, is_whole = sheet.first_rows(most_rows, progress)
        head, problem = sheet.top[: sheet.header_row] or [sheet.headings], ""
    except InputError as error:  # its first rows can still be shown, and other sheets be read
        body, is_whole = cells_of("", [], np.empty(0, dtype=int), {}), True
        head, problem = sheet.top, str(error)
    rows = body.rows - sheet.first_number
    height, width = max(len(head), rows.max(initial=0) + 1), len(sheet.headings)
    if height * width > MOST_CELLS:
        raise InputError(f"{sheet.name} spans over {MOST_CELLS:,} cells. Remove some rows.")

    # All the texts are tidied and numbered in one go, which matters for a thousand columns.
    head_texts = ["", *(text for row in head for text in [*row, *[""] * width][:width])]
    parts = [pa.array(head_texts, pa.large_string())]
    parts += [column.dictionary for column in body.columns.values()]
    distinct = tidy(pa.concat_arrays(parts)).dictionary_encode()
    starts = np.cumsum([*map(len, parts)])
    head_codes, *column_codes = np.split(distinct.indices.to_numpy(), starts[:-1])
    codes = np.zeros((height, width), dtype=np.int32, order="F")
    codes[: len(head)] = head_codes[1:].reshape(len(head), width)
    for column, cells in body.columns.items():
        codes[rows, column] = column_codes[column][cells.indices.to_numpy()]

    merged = [Range(*cells) for cells in sheet.merged() if cells[0] < height and cells[1] < width]
    is_title = np.count_nonzero(codes, axis=1) < 2
    for top, left, bottom, right in merged:
        codes[top:bottom, left : left + 1 if is_title[top] else right] = codes[top, left]
    texts = distinct.dictionary.to_numpy(zero_copy_only=False)
    return Worksheet(sheet, choices, codes, texts, merged, is_whole, problem)


def kinds_of(texts: np.ndarray, choices: StepLogChoices) -> np.ndarray:
    """Each text's kind. A lone A counts as `ABSENT` here, though among letters it is a grade."""
    words = pc.utf8_rtrim(pc.utf8_lower(normalised(pa.array(texts, pa.string()), "NFKC")), ".")

    def among(*lists: Iterable[object]) -> np.ndarray:
        listed = [plain_word(str(word).strip()) for each in lists for word in each]
        return np.asarray(pc.is_in(words, pa.array(listed, pa.string())))

    def like(pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(words, pattern))

    is_given = among(choices.correct or (), choices.shares)
    is_absent = (among(NO_ANSWER, "a") | like(r"^abs(ent)?\W")) & ~is_given
    tests = {
        BLANK: texts == "",
        ABSENT: is_absent | among(choices.absent),
        # An x is a tick to some and a cross to others, but a mark to both.
        MARK: ~np.isnan(read_marks(texts)[0]) | among(VERDICT_WORDS, "x") | is_given,
        TIME: like(_LIKE_A_DATE),
    }
    return np.select([*tests.values()], [*tests], WORD).astype(np.int8)


def _refuse_stray_separators(sheet: Sheet) -> None:
    """A few rows longer than the header have a separator in a cell, and their marks are shifted."""
    rows = [*takewhile(any, sheet.top[sheet.header_row :])]
    longer = sum(bool("".join(row[len(sheet.headings) :]).strip()) for row in rows)
    if 0 < longer <= len(rows) / 2:
        sheet.read()  # its error names the row
