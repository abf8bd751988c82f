"""The cells of a table that has been read, as text or as numbers."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.coded import Coded

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_AT_A_TIME = 100_000
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


@dataclass(frozen=True)
class Cells:
    """Some columns of a table, each known by its place among the headings.

    `rows` holds each row's number as a spreadsheet would show it. Empty rows are gone.
    """

    name: str
    headings: list[str]
    rows: np.ndarray
    columns: dict[int, list[pa.DictionaryArray]]

    def __len__(self) -> int:
        return len(self.rows)

    def text(self, column: int, *, verbatim: bool = False) -> Coded:
        """A column as text: tidied, or (for code) exactly as written."""
        blocks = self.columns[column]
        texts = pa.chunked_array([block.dictionary for block in blocks], pa.string())
        coded = pc.dictionary_encode(texts.cast(pa.large_string()).combine_chunks())
        tidied = pc.dictionary_encode(coded.dictionary if verbatim else tidy(coded.dictionary))
        codes = self._spread(blocks, tidied.indices.to_numpy()[coded.indices.to_numpy()])
        return coded_texts(codes, tidied.dictionary)

    def numbers(
        self, column: int, *, missing: Collection[str] = ("",), strict: bool = True
    ) -> np.ndarray:
        """A column as floats, with NaN for `missing` texts. A decimal comma is understood.

        Any other text is an error or, unless `strict`, NaN too.
        """

        def parse(texts: pa.Array) -> np.ndarray:
            numbers = parse_numbers(texts)
            has_comma = pc.match_substring(texts, ",")
            if pc.all(pc.match_substring_regex(texts.filter(has_comma), _THOUSANDS)).as_py():
                unclear = has_comma.to_numpy(zero_copy_only=False)
                numbers[unclear] = np.nan
                if strict:
                    problem = "could have a decimal or a thousands comma. Write it without one."
                    self.refuse(column, unclear, problem)
            if strict:
                is_missing = pc.is_in(texts, pa.array(missing, pa.string()))
                wrong = np.isnan(numbers) & ~is_missing.to_numpy(zero_copy_only=False)
                self.refuse(column, wrong, "is not a number. Type one such as 12 or 0.5.")
            return numbers

        return self.convert(column, parse)

    def where(self, kept: np.ndarray) -> Cells:
        """The rows marked in `kept`."""
        if kept.all():
            return self
        columns = {}
        for column, blocks in self.columns.items():
            masks = np.split(kept, np.cumsum([len(block) for block in blocks])[:-1])
            columns[column] = [*map(pc.filter, blocks, masks)]
        return Cells(self.name, self.headings, self.rows[kept], columns)

    def convert(self, column: int, parse: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """One value a row, from a function of the column's tidied texts, most repeats left out."""
        blocks = self.columns[column]
        texts = pa.chunked_array([block.dictionary for block in blocks], pa.string())
        return self._spread(blocks, parse(tidy(texts.combine_chunks())))

    def refuse(self, column: int, wrong: np.ndarray, problem: str) -> None:
        """Within `convert`: raise an error for the first row whose text is marked `wrong`."""
        if wrong.any() and (rows := self._spread(self.columns[column], wrong)).any():
            index = int(rows.argmax())
            text = self.text(column).take(np.array([index])).names[0]
            raise self.error(index, column, f"'{text[:60]}' {problem}")

    def error(self, index: int, column: int, problem: str) -> InputError:
        """An error to raise about a cell, naming the file, its row and its column."""
        place = f"row {self.rows[index]}, column '{self.headings[column]}'"
        return InputError(f"{self.name}, {place}: {problem}")

    def _spread(self, blocks: list[pa.DictionaryArray], values: np.ndarray) -> np.ndarray:
        """From a value for each text of each block to a value for each row."""
        spread = np.empty(len(self), dtype=values.dtype)
        row = text = 0
        for block in blocks:
            values[text:].take(block.indices.to_numpy(), out=spread[row : row + len(block)])
            row, text = row + len(block), text + len(block.dictionary)
        return spread


def coded_texts(codes: np.ndarray, names: pa.Array) -> Coded:
    """Codes into distinct texts, without the texts that no row uses."""
    used = np.zeros(len(names), dtype=bool)
    used[codes] = True
    if not used.all():
        codes, names = (np.cumsum(used, dtype=np.int32) - 1)[codes], names.filter(used)
    texts = np.empty(len(names), dtype=object)
    for start in range(0, len(names), _AT_A_TIME):  # other threads wait while strings are made
        some = names[start : start + _AT_A_TIME]
        texts[start : start + _AT_A_TIME] = some.to_numpy(zero_copy_only=False)
    return Coded(codes, texts)


def tidy(texts: pa.Array) -> pa.Array:
    """Texts without spaces around them, and with one spelling for what looks the same."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\xa0", " ")
    return pc.utf8_trim(texts, " \t\r\n\0\u200b\u3000\ufeff")


def parse_numbers(texts: pa.Array) -> np.ndarray:
    """The number that each text spells, or NaN."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), ",", ".")
        texts = pc.replace_substring(texts, "−", "-")
        texts = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_numbers(texts: np.ndarray) -> np.ndarray:
    """As `parse_numbers`, for the names of a coded column."""
    return parse_numbers(pa.array(texts, pa.string()))
