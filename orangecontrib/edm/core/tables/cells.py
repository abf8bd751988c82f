"""The cells of a table that has been read, as text or as numbers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded

LAST_EXACT_FLOAT = 2**53  # beyond it, neighbouring whole numbers become the same float
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_TEXTS_AT_A_TIME = 200_000
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


class _Refusal(Exception):
    """Carries what `Cells.refuse` was given to where the texts' rows are known."""


@dataclass(frozen=True)
class Cells:
    """Some columns of a table, each known by its place among the headings.

    `rows` holds each row's number as a spreadsheet would show it. Empty rows are gone.
    `pulse` is called now and then during long conversions, so that they can be cancelled.
    """

    name: str
    headings: list[str]
    rows: np.ndarray
    columns: dict[int, list[pa.DictionaryArray]]
    pulse: Callable[[], None]

    def __len__(self) -> int:
        return len(self.rows)

    def text(self, column: int, *, verbatim: bool = False) -> Coded:
        """A column as text: tidied, or (for code) exactly as written."""
        found: list[pa.Array] = []

        def encode(texts: pa.Array) -> np.ndarray:
            coded, before = texts.dictionary_encode(), sum(map(len, found))
            found.append(coded.dictionary if verbatim else tidy(coded.dictionary))
            return before + coded.indices.to_numpy()

        codes = self._by_batch(column, encode)
        distinct = _in_one(found).dictionary_encode()
        names = np.empty(len(distinct.dictionary), dtype=object)
        for start in range(0, len(names), _TEXTS_AT_A_TIME):  # making strings holds up all threads
            some = distinct.dictionary[start : start + _TEXTS_AT_A_TIME]
            names[start : start + len(some)] = some.to_numpy(zero_copy_only=False)
        return Coded(distinct.indices.to_numpy()[codes], names)

    def numbers(
        self, column: int, *, missing: Collection[str] = ("",), strict: bool = True
    ) -> np.ndarray:
        """A column as floats, with NaN for `missing` texts. A decimal comma is understood.

        Any other text is an error or, unless `strict`, NaN too.
        """

        def parse(texts: pa.Array) -> np.ndarray:
            numbers = parse_numbers(texts)
            if _are_digits(texts):
                return numbers
            has_comma = pc.match_substring(texts, ",")
            if pc.all(pc.match_substring_regex(texts.filter(has_comma), _THOUSANDS)).as_py():
                unclear = has_comma.to_numpy(zero_copy_only=False)
                if strict:
                    self.refuse(
                        column,
                        unclear,
                        "may have a decimal or a thousands comma. Write it without.",
                    )
                numbers[unclear] = np.nan
            is_missing = pc.is_in(texts, pa.array(missing, texts.type))
            wrong = np.isnan(numbers) & ~is_missing.to_numpy(zero_copy_only=False)
            if strict:
                self.refuse(column, wrong, "is not a number. Type one such as 12 or 0.5.")
            return numbers

        return self.convert(column, parse)

    def convert(self, column: int, parse: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        """One value a row, from a function of batches of tidied texts, most repeats left out."""
        return self._by_batch(column, lambda texts: parse(tidy(texts)))

    def refuse(self, column: int, wrong: np.ndarray, problem: str) -> None:
        """Within `convert`: end with an error for the first row whose text is marked `wrong`."""
        if wrong.any():
            raise _Refusal(column, wrong, problem)

    def where(self, kept: np.ndarray) -> Cells:
        """The rows marked in `kept`."""
        if kept.all():
            return self
        columns = {}
        for column, blocks in self.columns.items():
            self.pulse()
            masks = np.split(kept, np.cumsum([len(block) for block in blocks])[:-1])
            columns[column] = [*map(_filtered, blocks, masks)]
        return replace(self, rows=self.rows[kept], columns=columns)

    def with_joined(self, columns: Sequence[int], separator: str) -> Cells:
        """The cells with the texts of these columns, and their headings, joined in the first."""
        if len(columns) == 1:
            return self
        blocks = []
        for parts in zip(*(self.columns[column] for column in columns), strict=True):
            texts = [tidy(part.dictionary).take(part.indices) for part in parts]
            joined = pc.binary_join_element_wise(*texts, separator)
            blocks.append(pc.utf8_trim(joined, separator).dictionary_encode())
        headings = [*self.headings]
        headings[columns[0]] = separator.join(headings[column] for column in columns)
        return replace(self, headings=headings, columns=self.columns | {columns[0]: blocks})

    def cell(self, index: int, column: int) -> str:
        for block in self.columns[column]:
            if index < len(block):
                break
            index -= len(block)
        return block[index].as_py().strip()

    def error(self, index: int, column: int, problem: str) -> InputError:
        """An error to raise about a cell, naming the file, its row and its column."""
        place = f"row {self.rows[index]}, column '{self.headings[column]}'"
        return InputError(f"{self.name}, {place}: {problem}")

    def _by_batch(self, column: int, parse: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
        parts: list[np.ndarray] = []
        for blocks in _batches(self.columns[column]):
            if parts:
                self.pulse()
            try:
                parts.append(_spread(blocks, parse(_in_one([b.dictionary for b in blocks]))))
            except _Refusal as refusal:
                column, wrong, problem = refusal.args
                index = sum(map(len, parts)) + int(_spread(blocks, wrong).argmax())
                text = self.cell(index, column)[:60]
                raise self.error(index, column, f"'{text}' {problem}") from None
        return np.concatenate(parts)


def narrowed(block: pa.DictionaryArray) -> pa.DictionaryArray:
    """The same cells in less memory."""
    kind = pa.from_numpy_dtype(np.min_scalar_type(len(block.dictionary)))
    return pa.DictionaryArray.from_arrays(block.indices.cast(kind), block.dictionary, safe=False)


def _filtered(block: pa.DictionaryArray, kept: np.ndarray) -> pa.DictionaryArray:
    """Some cells of a block, without the texts that only the others had."""
    if kept.all():
        return block
    codes = block.indices.filter(kept).dictionary_encode()
    texts = block.dictionary.take(codes.dictionary)
    return narrowed(pa.DictionaryArray.from_arrays(codes.indices, texts))


def _batches(blocks: list[pa.DictionaryArray]) -> Iterator[list[pa.DictionaryArray]]:
    batch: list[pa.DictionaryArray] = []
    size = 0
    for block in blocks:
        if size > _TEXTS_AT_A_TIME:
            yield batch
            batch, size = [], 0
        batch.append(block)
        size += len(block.dictionary)
    yield batch


def _in_one(texts: list[pa.Array]) -> pa.Array:
    return pa.chunked_array(
        [t.cast(pa.large_string()) for t in texts], pa.large_string()
    ).combine_chunks()


def _spread(blocks: list[pa.DictionaryArray], values: np.ndarray) -> np.ndarray:
    """From a value for each text of each block to a value for each row."""
    ends = np.cumsum([len(block.dictionary) for block in blocks], dtype=int)
    parts = zip(np.split(values, ends), blocks, strict=False)
    return np.concatenate([values[:0], *(some[block.indices.to_numpy()] for some, block in parts)])


def tidy(texts: pa.Array) -> pa.Array:
    """Texts without spaces around them, and with one spelling for what looks the same."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\xa0", " ")
    return pc.utf8_trim(texts, " \t\r\n\0\u200b\u3000\ufeff")


def parse_numbers(texts: pa.Array) -> np.ndarray:
    """The number that each text spells, or NaN."""
    if not _are_digits(texts):
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), ",", ".")
        texts = pc.replace_substring(texts, "−", "-")
        texts = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _are_digits(texts: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(texts)).as_py())


def as_numbers(texts: np.ndarray) -> np.ndarray:
    """As `parse_numbers`, for the names of a coded column."""
    return parse_numbers(pa.array(texts, pa.string()))
