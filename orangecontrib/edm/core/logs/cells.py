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
        codes = tidied.indices.to_numpy()[coded.indices.to_numpy()]
        return Coded(self._spread(blocks, codes), tidied.dictionary.to_numpy(zero_copy_only=False))

    def numbers(
        self, column: int, *, missing: Collection[str] = ("",), strict: bool = True
    ) -> np.ndarray:
        """A column as floats, with NaN for `missing` texts. A decimal comma is understood.

        Any other text is an error or, unless `strict`, NaN too.
        """

        def parse(texts: pa.Array) -> np.ndarray:
            numbers = parse_numbers(texts)
            if strict:
                is_missing = pc.is_in(texts, pa.array(missing, pa.string()))
                wrong = np.isnan(numbers) & ~is_missing.to_numpy(zero_copy_only=False)
                self.refuse(column, wrong, "is not a number. Type one such as 12 or 0.5.")
                commas = texts.filter(pc.match_substring(texts, ","))
                if pc.all(pc.match_substring_regex(commas, _THOUSANDS)).as_py():
                    self.refuse(
                        column,
                        pc.match_substring(texts, ",").to_numpy(zero_copy_only=False),
                        "could have a decimal comma or a thousands comma. Write it without one.",
                    )
            return numbers

        return self.convert(column, parse)

    def convert(self, column: int, parse: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """One value a row, from a function of the column's tidied texts, most repeats left out."""
        blocks = self.columns[column]
        texts = pa.chunked_array([block.dictionary for block in blocks], pa.string())
        return self._spread(blocks, parse(tidy(texts.combine_chunks())))

    def refuse(self, column: int, wrong: np.ndarray, problem: str) -> None:
        """Within `convert`: raise an error for the first row whose text is marked `wrong`."""
        if wrong.any():
            index = int(self._spread(self.columns[column], wrong).argmax())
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
