"""The one way of opening a table, however it was saved.

    sheet = open_sheet(path, known=["Student", "Score"])       # reads only the top
    student, score = sheet.require("Student"), sheet.require("Score", "Grade")
    cells = sheet.read([student, score], progress)
    cells.text(student), cells.numbers(score), cells.rows
    raise cells.error(index, score, "a score cannot be negative.")

A column is known by its place in `sheet.headings`, so headings may repeat.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, chain, islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.cells import Cells, in_one, tidy
from orangecontrib.edm.core.tables.header import (
    TOP_BYTES,
    Rows,
    find_top,
    heading_key,
    last_header_row,
)
from orangecontrib.edm.core.tables.sources import Part, parts
from orangecontrib.edm.core.tables.text import (
    MAX_LINE_BYTES,
    Decoder,
    split_columns,
    split_mended,
    take_rows,
)
from orangecontrib.edm.core.tables.workbooks import Merged

MAX_COLUMNS = 16_384
MAX_PARTS = 200
MAX_ROWS = 50_000_000

# Some rows: their numbers, the chosen columns, and the fraction of the table read so far.
Block = tuple[np.ndarray, list[pa.DictionaryArray], float]


@dataclass(frozen=True)
class Sheet:
    """A table whose headings are known, and whose body is yet to be read.

    Attributes
    ----------
    name : what messages call it.
    headings : as written, without spaces around them. Some may be empty or repeated.
    header_row : the header's row number, from 1.
    top : the file's first rows as written, from row 1. They may differ in length.
    title : its name as a worksheet, or in a zip.
    matches : how many of the known headings it has.
    others : the file's other worksheets or zipped tables that would have done as well.
    decoder : knows which of the texts read so far depend on an assumed code page.
    is_hidden, merged : whether a workbook hides it, and its merged cells.
    """

    name: str
    headings: list[str]
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    header_row: int = 1
    top: Rows = ()
    title: str = ""
    matches: int = 0
    others: tuple[str, ...] = ()
    decoder: Decoder = field(default_factory=Decoder)
    is_hidden: bool = False
    merged: Callable[[], Merged] = list

    def find(self, *names: str) -> int | None:
        """The first column with one of these headings, whatever its letter case and spacing."""
        return next(iter(self.find_all(*names)), None)

    def find_all(self, *names: str) -> list[int]:
        """All such columns, name by name, with exact spellings first."""
        found: list[int] = []
        for name in names:
            alike = self._columns.get(heading_key(name), [])
            found += sorted(alike, key=lambda column: self.headings[column] != name)
        return [*dict.fromkeys(found)]

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, heading in enumerate(self.headings):
            columns.setdefault(heading_key(heading), []).append(column)
        return columns

    def require(self, *names: str) -> int:
        """As `find`, with an error that names the missing column."""
        column = self.find(*names)
        if column is None:
            raise InputError(
                f"{self.name} has no column '{names[0]}'. Its columns are: {listed(self.headings)}."
            )
        return column

    def encoding_warnings(self) -> list[str]:
        """A warning if anything read so far depends on a code page that nobody chose."""
        return self.decoder.warnings(self.name)

    def with_header(self, row: int) -> Sheet:
        """The same file with that row of `top`, from 1, as its header; with 0, it has none."""
        assert isinstance(self.blocks, Body), "only a file has a top"
        written = self.top[row - 1] if row else [""] * max(map(len, self.top))
        if len(written) > MAX_COLUMNS:
            raise InputError(f"{self.name} has over {MAX_COLUMNS:,} columns. Remove some.")
        headings = tidy(pa.array(written, pa.string())).to_pylist()
        body = replace(self.blocks, header_row=row, headed=len(headings))
        return replace(self, headings=headings, blocks=body, header_row=row)

    def read(self, columns: Iterable[int] | None = None, progress: Progress = no_progress) -> Cells:
        """Read these columns, or all. There may be no rows."""
        chosen = sorted({*(range(len(self.headings)) if columns is None else columns)})
        rows = [np.empty(0, dtype=np.int32)]
        read: dict[int, list[pa.DictionaryArray]] = {column: [] for column in chosen}
        for numbers, arrays, fraction in self.blocks(chosen):
            progress(fraction)
            rows.append(numbers.astype(np.int32))
            for column, array in zip(chosen, arrays, strict=True):
                read[column].append(array)
        pulse = partial(progress, 1)
        whole = {column: in_one(read.pop(column), pulse) for column in chosen}
        return Cells(self.name, self.headings, np.concatenate(rows), whole, pulse)

    def first_rows(self, count: int, progress: Progress = no_progress) -> tuple[Cells, bool]:
        """All columns as far as that row number, and whether the table ends there."""

        def first_blocks(columns: Sequence[int]) -> Iterator[Block]:
            for block in self.blocks(columns):
                yield block
                if block[0].max(initial=0) > count:
                    break

        cells = replace(self, blocks=first_blocks).read(None, progress)
        return cells.where(cells.rows <= count), bool((cells.rows <= count).all())

    @property
    def first_number(self) -> int:
        """The number of its first row. A table in memory counts from below its headings."""
        return 1 if self.top else 0

    def widened(self) -> Sheet:
        """The same, with an empty heading for each column that its first rows have beyond them."""
        more = max(map(len, self.top), default=0) - len(self.headings)
        if more <= 0:
            return self
        top = [*self.top]
        top[self.header_row - 1] = [*top[self.header_row - 1], *[""] * more]
        return replace(self, top=top).with_header(self.header_row)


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
            chosen, unheaded = arrays[: len(columns)], arrays[len(columns) :]
            if chosen and not is_end and _is_regular(chosen, unheaded):
                count = len(chosen[0])
                yield np.arange(done + 1, done + count + 1), chosen, read
            else:
                lines = deque(block.splitlines(keepends=True))
                rows = [*take_rows(lines, separator, quoting=quoting, is_end=is_end)]
                count, rest = len(rows), b"".join(lines)
                filled = self._filled(rows, done)
                if filled:
                    chosen = split_mended(filled.values(), self.headed, columns)
                    yield np.array([*filled]), chosen, read
            done += count
            if done > MAX_ROWS:
                raise InputError(f"{self.name} has over {MAX_ROWS:,} rows. Split it into parts.")

    def _filled(self, rows: list[list[str]], done: int) -> dict[int, list[str]]:
        """By number, the rows that hold anything. None may hold more than the header does."""
        filled = {number: row for number, row in enumerate(rows, done + 1) if "".join(row).strip()}
        for number, row in filled.items():
            if "".join(row[self.headed :]).strip():
                raise InputError(
                    f"{self.name}, row {number}: it has {len(row)} cells, but the header has "
                    f"{self.headed}. Give every column a heading, and put quotes around any cell "
                    f"that holds the separator ({self.separator!r})."
                )
        return filled


def _is_regular(chosen: list[pa.DictionaryArray], unheaded: list[pa.DictionaryArray]) -> bool:
    """Whether no row can be empty, and none has text beyond the header."""

    def is_blank(array: pa.DictionaryArray) -> np.ndarray:
        return np.asarray(pc.equal(pc.utf8_trim_whitespace(array.dictionary), ""))[array.indices]

    blanks = map(is_blank, sorted(chosen, key=lambda array: len(array.dictionary)))
    has_no_empty_row = any(not so_far.any() for so_far in accumulate(blanks, np.logical_and))
    return has_no_empty_row and all(is_blank(array).all() for array in unheaded)


def open_sheet(source: PathLike | bytes, known: Iterable[str] = (), **options: Any) -> Sheet:
    """Of the tables that `open_sheets` gives, the one with the most `known` headings."""
    sheets = open_sheets(source, known, **options)
    merits = [(sheet.matches, len(sheet.headings) > 1, not sheet.is_hidden) for sheet in sheets]
    best, *others = (s for s, merit in zip(sheets, merits, strict=True) if merit == max(merits))
    return replace(best, others=tuple(other.title for other in others))


def open_sheets(
    source: PathLike | bytes,
    known: Iterable[str] = (),
    *,
    worksheet: str | None = None,
    name: str | None = None,
    encoding: str | None = None,
    holds_code: bool = False,
    keeps_margin: bool = False,
) -> list[Sheet]:
    """The tables, unless empty, of delimited text (plain, gzipped or in a zip) or of a workbook.

    Parameters
    ----------
    source : a path, or a file's bytes.
    known : headings that a table may have. They help to find the header row and the separator.
    worksheet : the worksheet, or file in a zip, to read.
    name : what messages call the file, if not by its own name.
    encoding : the code page of text that is not Unicode, such as "cp1251".
    holds_code : whether tabs and line breaks between quotes are a cell's, even if they fit as rows.
    keeps_margin : whether a worksheet's empty first columns count.
    """
    if not isinstance(source, bytes | str | os.PathLike):
        raise InputError(f"The path of a file is needed, not a {type(source).__name__}.")
    content = source if isinstance(source, bytes) else Path(os.path.expanduser(source))
    name = name or getattr(content, "name", "The file")
    decoder = Decoder(encoding)
    found = parts(content, name, decoder, keeps_margin=keeps_margin)
    if worksheet is not None:
        titles = [part.title for part in found]
        found = [part for part in found if heading_key(part.title) == heading_key(worksheet)]
        if not found:
            raise InputError(f"{name} has no sheet '{worksheet}'. It has: {listed(titles)}.")
    if len(found) > MAX_PARTS:
        raise InputError(f"{name} holds over {MAX_PARTS} tables. Choose a file with fewer.")

    keys, sheets = {*map(heading_key, known)}, []
    for part in found:
        label = f"{name} ({part.title})" if len(found) > 1 or worksheet else name
        top = find_top(part, keys)
        if top:
            body = Body(label, part, top.separator, top.rows, holds_code)
            sheet = Sheet(label, [], body, top=top.rows, title=part.title, matches=top.matches)
            sheet = replace(sheet, decoder=decoder, is_hidden=part.is_hidden, merged=part.merged)
            sheets.append(sheet.with_header(top.header + 1))
    if not sheets:
        raise InputError(f"{name} is empty. Export or save it again.")
    return sheets


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut short if they are many or long."""
    shown = [name[:60] for name in names if name]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more or "none"
