"""The rows below a header, a block at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.delimited import split_columns, take_rows
from orangecontrib.edm.core.tables.header import TOP_BYTES, Rows, last_header_row
from orangecontrib.edm.core.tables.sources import Part
from orangecontrib.edm.core.tables.text import MAX_LINE_BYTES

MAX_ROWS = 50_000_000

# Some rows: their numbers, the chosen columns, and the fraction of the table read so far.
Block = tuple[np.ndarray, list[pa.DictionaryArray], float]


@dataclass(frozen=True)
class Body:
    """Called with some columns, gives their cells. Empty rows are left out."""

    name: str
    part: Part
    separator: str
    top: Rows
    holds_code: bool
    header_row: int = 0
    headed: int = 0  # how many cells the header has

    def __call__(self, columns: Sequence[int]) -> Iterator[Block]:
        done = self.header_row and last_header_row(self.top, self.header_row - 1) + 1
        width = mode([len(row) for row in self.top[done:] if any(row)] or [self.headed])
        blocks, separator = self.part.blocks(), self.separator
        first, fraction = next(blocks)
        # Only tab-separated text comes from DataShop, which never wraps its header in quotes.
        quoting = separator != "\t" or self.holds_code or first.startswith(b'"')
        end = first.rfind(b"\n", 0, TOP_BYTES) + 1 or len(first)
        lines = deque(first[:end].splitlines(keepends=True))
        deque(islice(take_rows(lines, separator, quoting=quoting), done), maxlen=0)
        first, rest = b"".join([*lines, memoryview(first)[end:]]), b""

        wanted = [*columns, *range(self.headed, width)]
        for block, read in chain([(first, fraction)], blocks, [(b"", 1.0)]):
            is_end, block = not block or len(rest) > MAX_LINE_BYTES, rest + block
            arrays, rest = split_columns(block, separator, width, wanted, quoting=quoting)
            if (
                arrays
                and not is_end
                and _is_regular(arrays[: len(columns)], arrays[len(columns) :])
            ):
                count = len(arrays[0])
                yield np.arange(done + 1, done + count + 1), arrays[: len(columns)], read
            else:
                lines = deque(block.splitlines(keepends=True))
                rows = [*take_rows(lines, separator, quoting=quoting, is_end=is_end)]
                count, rest = len(rows), b"".join(lines)
                if rows:
                    yield *self._columns(rows, done, columns), read
            if (done := done + count) > MAX_ROWS:
                raise InputError(f"{self.name} has over {MAX_ROWS:,} rows. Split it into parts.")

    def _columns(
        self, rows: list[list[str]], done: int, columns: Sequence[int]
    ) -> tuple[np.ndarray, list[pa.DictionaryArray]]:
        filled = {number: row for number, row in enumerate(rows, done + 1) if "".join(row).strip()}
        for number, row in filled.items():
            if "".join(row[self.headed :]).strip():
                raise InputError(
                    f"{self.name}, row {number}: it has {len(row)} cells, but the header has "
                    f"{self.headed}. Give every column a heading, and put quotes around any cell "
                    f"that holds the separator ({self.separator!r})."
                )
            row += [""] * (self.headed - len(row))
        texts = ([row[column] for row in filled.values()] for column in columns)
        return np.array([*filled]), [pa.array(x, pa.string()).dictionary_encode() for x in texts]


def _is_regular(chosen: list[pa.DictionaryArray], unheaded: list[pa.DictionaryArray]) -> bool:
    """Whether no row can be empty, and none has text beyond the header."""

    def is_blank(array: pa.DictionaryArray) -> np.ndarray:
        return np.asarray(pc.equal(pc.utf8_trim_whitespace(array.dictionary), ""))[array.indices]

    blanks = map(is_blank, sorted(chosen, key=lambda array: len(array.dictionary)))
    has_no_empty_row = any(not so_far.any() for so_far in accumulate(blanks, np.logical_and))
    return has_no_empty_row and all(is_blank(array).all() for array in unheaded)
