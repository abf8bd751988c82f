"""The cells of a table that has been read, as text or as numbers."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import coded_numbers

LAST_EXACT_FLOAT = 2**53  # beyond it, neighbouring whole numbers become the same float
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_TEXTS_AT_A_TIME = 200_000
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_UNCLEAR_COMMA = "may have a decimal or a thousands comma. Write it without."


@dataclass(frozen=True)
class Cells:
    """Some columns of a table, each known by its place among the headings.

    `rows` holds each row's number as a spreadsheet would show it. Empty rows are gone.
    `pulse` is called now and then during long conversions, so that they can be cancelled.
    """

    name: str
    headings: list[str]
    rows: np.ndarray
    columns: dict[int, pa.DictionaryArray]
    pulse: Callable[[], None]

    def __len__(self) -> int:
        return len(self.rows)

    def text(self, column: int, *, verbatim: bool = False) -> Coded:
        """A column as text: tidied, or (for code) exactly as written."""
        cells = self.columns[column]
        found = cells.dictionary.dictionary_encode()
        distinct = (found.dictionary if verbatim else tidy(found.dictionary)).dictionary_encode()
        names = np.empty(len(distinct.dictionary), dtype=object)
        for start in range(0, len(names), _TEXTS_AT_A_TIME):  # making strings holds up all threads
            some = distinct.dictionary[start : start + _TEXTS_AT_A_TIME]
            names[start : start + len(some)] = some.to_numpy(zero_copy_only=False)
        return Coded(distinct.indices.take(found.indices).take(cells.indices).to_numpy(), names)

    def numbers(
        self, column: int, *, missing: Collection[str] = ("",), strict: bool = True
    ) -> np.ndarray:
        """A column as floats, with NaN for `missing` texts. A decimal comma is understood.

        Any other text is an error or, unless `strict`, NaN too.
        """

        def parse(texts: pa.Array) -> np.ndarray:  # no number is infinite, so those mark faults
            numbers = parse_numbers(texts)
            if not _are_digits(texts):
                is_missing = np.asarray(pc.is_in(texts, pa.array(missing, texts.type)))
                numbers[np.isnan(numbers) & ~is_missing] = np.inf
                commas = np.flatnonzero(pc.match_substring(texts, ","))
                if pc.all(pc.match_substring_regex(texts.take(commas), _THOUSANDS)).as_py():
                    numbers[commas] = -np.inf
            return numbers

        numbers = self.convert(column, parse)
        if strict:
            self.refuse(column, numbers == -np.inf, _UNCLEAR_COMMA)
            self.refuse(column, numbers == np.inf, "is not a number. Type one such as 12 or 0.5.")
        else:
            numbers[np.isinf(numbers)] = np.nan
        return numbers

    def coded(self, column: int, values: np.ndarray) -> Coded:
        """What `numbers` or `convert` gave for a column, in a fraction of the memory."""
        codes = self.columns[column].indices.to_numpy()
        by_text = values[:1].repeat(len(self.columns[column].dictionary))
        by_text[codes] = values
        distinct = coded_numbers(by_text)
        return Coded(distinct.codes.take(codes), distinct.names)

    def convert(self, column: int, parse: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """One value a row, from a function of batches of tidied texts, most repeats left out."""
        texts, codes = self.columns[column].dictionary, self.columns[column].indices.to_numpy()
        values = []
        for start in range(0, max(len(texts), 1), _TEXTS_AT_A_TIME):
            self.pulse()
            values.append(parse(tidy(texts[start : start + _TEXTS_AT_A_TIME])))
        return np.concatenate(values).take(codes, axis=0)

    def refuse(self, column: int, wrong: np.ndarray, problem: str) -> None:
        """Raise an error about the first of the rows marked `wrong`, if there is one."""
        if wrong.any():
            index = int(wrong.argmax())
            raise self.error(index, column, f"'{self.cell(index, column)[:60]}' {problem}")

    def where(self, kept: np.ndarray) -> Cells:
        """The rows marked in `kept`."""
        if kept.all():
            return self
        columns = {}
        for column, cells in self.columns.items():
            self.pulse()
            codes = cells.indices.filter(kept).to_numpy()
            used = np.bincount(codes, minlength=len(cells.dictionary)) > 0
            columns[column] = _coded(np.cumsum(used)[codes] - 1, cells.dictionary.filter(used))
        return replace(self, rows=self.rows[kept], columns=columns)

    def with_edited(self, column: int, edit: Callable[[pa.Array], pa.Array]) -> Cells:
        """The cells with a column's texts changed by `edit`."""
        cells = self.columns[column]
        edited = _coded(cells.indices.to_numpy(), edit(cells.dictionary))
        return replace(self, columns=self.columns | {column: edited})

    def with_joined(self, columns: Sequence[int], separator: str) -> Cells:
        """The cells with the texts of these columns, and their headings, joined in the first."""
        if len(columns) == 1:
            return self
        texts = [tidy(self.columns[c].dictionary).take(self.columns[c].indices) for c in columns]
        joined = pc.binary_join_element_wise(*texts, pa.scalar(separator, texts[0].type))
        coded = pc.utf8_trim(joined, separator).dictionary_encode()
        headings = [*self.headings]
        headings[columns[0]] = separator.join(headings[column] for column in columns)
        return replace(self, headings=headings, columns=self.columns | {columns[0]: coded})

    def cell(self, index: int, column: int) -> str:
        return self.columns[column][index].as_py().strip()

    def error(self, index: int, column: int, problem: str) -> InputError:
        """An error to raise about a cell, naming the file, its row and its column."""
        place = f"row {self.rows[index]}, column '{self.headings[column]}'"
        return InputError(f"{self.name}, {place}: {problem}")


def cells_of(name: str, headings: list[str], rows: np.ndarray, texts: dict[int, Coded]) -> Cells:
    """Columns that are already in memory."""
    columns = {
        c: _coded(text.codes, pa.array(text.names, pa.string())) for c, text in texts.items()
    }
    return Cells(name, headings, rows, columns, lambda: None)


def in_one(blocks: list[pa.DictionaryArray], pulse: Callable[[], None]) -> pa.DictionaryArray:
    """A column from its blocks. Texts may repeat in it: Arrow's own join would hash them all."""
    pulse()
    starts = np.cumsum([0, *(len(block.dictionary) for block in blocks)], dtype=np.int32)
    codes = [block.indices.to_numpy() + start for block, start in zip(blocks, starts, strict=False)]
    texts = pa.chunked_array([block.dictionary for block in blocks], pa.string())
    return _coded(
        np.concatenate([starts[:0], *codes]), texts.cast(pa.large_string()).combine_chunks()
    )


def _coded(codes: np.ndarray, texts: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), texts, safe=False)


def normalised(texts: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """Texts in a normal form of Unicode. Arrow's own, in versions 20 to 24, splits off accents."""
    is_accented = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    distinct = texts.filter(is_accented).dictionary_encode()
    if not len(distinct):
        return texts
    normal = [unicodedata.normalize(form, text) for text in distinct.dictionary.to_pylist()]
    replacements = pa.array(normal, texts.type).take(distinct.indices)
    return pc.replace_with_mask(texts, is_accented, replacements)


def tidy(texts: pa.Array) -> pa.Array:
    """Texts without spaces around them, and with one spelling for what looks the same."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring(normalised(texts, "NFC"), "\xa0", " ")
    return pc.utf8_trim(texts, " \t\r\n\0\u200b\u3000\ufeff")


def parse_numbers(texts: pa.Array) -> np.ndarray:
    """The number that each text spells, or NaN."""
    if not _are_digits(texts):
        texts = pc.replace_substring(normalised(texts, "NFKC"), ",", ".")
        texts = pc.replace_substring(texts, "−", "-")
        texts = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _are_digits(texts: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(texts)).as_py())


def as_numbers(texts: np.ndarray | Sequence[str]) -> np.ndarray:
    """As `parse_numbers`, for the names of a coded column."""
    return parse_numbers(pa.array(texts, pa.string()))
