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
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables import delimited
from orangecontrib.edm.core.tables.cells import Cells, narrowed, tidy
from orangecontrib.edm.core.tables.header import (
    TOP_ROWS,
    Rows,
    find_header,
    heading_key,
    last_header_row,
    regularity,
)
from orangecontrib.edm.core.tables.sources import Source, TextPart, WorksheetPart

MAX_ROWS = 50_000_000
MAX_COLUMNS = 16_384
MAX_PARTS = 200
_TOP_BYTES = 1 << 19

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
    title : its name as a worksheet, or in a zip.
    others : the file's other worksheets or zipped tables that would have done as well.
    """

    name: str
    headings: list[str]
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    header_row: int = 1
    title: str = ""
    others: tuple[str, ...] = ()

    def find(self, *names: str) -> int | None:
        """The first column with one of these headings, whatever its letter case and spacing."""
        exact, alike = self._columns
        found = (exact.get(name, alike.get(heading_key(name))) for name in names)
        return next((column for column in found if column is not None), None)

    @cached_property
    def _columns(self) -> tuple[dict[str, int], dict[str, int]]:
        backwards = list(enumerate(self.headings))[::-1]
        return {name: i for i, name in backwards}, {heading_key(name): i for i, name in backwards}

    def require(self, *names: str) -> int:
        """As `find`, with an error that names the missing column."""
        column = self.find(*names)
        if column is None:
            raise InputError(
                f"{self.name} has no column '{names[0]}'. Its columns are: {listed(self.headings)}."
            )
        return column

    def read(self, columns: Iterable[int] | None = None, progress: Progress = no_progress) -> Cells:
        """Read these columns, or all. There may be no rows."""
        chosen = sorted({*(range(len(self.headings)) if columns is None else columns)})
        rows = [np.empty(0, dtype=np.int32)]
        read: dict[int, list[pa.DictionaryArray]] = {column: [] for column in chosen}
        for numbers, arrays, fraction in self.blocks(chosen):
            progress(fraction)
            rows.append(numbers.astype(np.int32))
            for column, array in zip(chosen, arrays, strict=True):
                read[column].append(narrowed(array))
        return Cells(self.name, self.headings, np.concatenate(rows), read, partial(progress, 1))


def open_sheet(
    source: PathLike | bytes,
    known: Iterable[str] = (),
    *,
    worksheet: str | None = None,
    name: str | None = None,
) -> Sheet:
    """Open delimited text (plain, gzipped or in a zip) or an .xlsx workbook.

    Parameters
    ----------
    source : a path, or a file's bytes.
    known : headings that the table may have. They help to find the header row, the separator and,
        among several worksheets or zipped files, the table.
    worksheet : the worksheet, or file in a zip, to read.
    name : what messages call the file, if not by its own name.
    """
    file = _source(source, name)
    parts = file.parts()
    if worksheet is not None:
        titles = [part.title for part in parts]
        parts = [part for part in parts if heading_key(part.title) == heading_key(worksheet)]
        if not parts:
            raise InputError(f"{file.name} has no sheet '{worksheet}'. It has: {listed(titles)}.")
    if len(parts) > MAX_PARTS:
        raise InputError(f"{file.name} holds over {MAX_PARTS} tables. Choose a file with just one.")

    keys = {*map(heading_key, known)}
    found = []
    for part in parts:
        label = f"{file.name} ({part.title})" if len(parts) > 1 or worksheet else file.name
        if opened := _open_part(part, label, keys):
            found.append((*opened, part.title))
    if not found:
        raise InputError(f"{file.name} is empty. Export or save it again.")
    sheet, best, title = max(found, key=lambda candidate: candidate[1])
    others = (other for _, score, other in found if score == best and other != title)
    return replace(sheet, title=title, others=tuple(others))


def worksheets(source: PathLike | bytes) -> list[str]:
    """The names of a workbook's sheets or a zip's tables; none for a plain file."""
    return [part.title for part in _source(source, None).parts() if part.title]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut short if they are many or long."""
    shown = [name[:60] for name in names if name]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more or "none"


def _source(source: PathLike | bytes, name: str | None) -> Source:
    if isinstance(source, bytes):
        return Source(source, name or "The file")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The path of a file is needed, not a {type(source).__name__}.")
    return Source(Path(os.path.expanduser(source)), name or Path(source).name)


def _open_part(
    part: TextPart | WorksheetPart, name: str, known: set[str]
) -> tuple[Sheet, tuple[int, bool]] | None:
    """The part as a sheet, with how well it answers to `known`; None if it is empty."""
    tops: dict[str, Rows]
    if isinstance(part, WorksheetPart):
        tops = {"": _top(row for row, _ in part.rows())}
    else:
        with part.opened() as (stream, _):
            text = next(delimited.utf8_lines(stream), b"")[:_TOP_BYTES]
        tops = {}
        for separator in delimited.SEPARATORS:
            block = b"".join(delimited.whole_rows(iter([text]), separator, 0))
            tops[separator] = _top(delimited.split_rows(block, separator))
    if not all(tops.values()):
        return None

    headers = {separator: find_header(rows, known) for separator, rows in tops.items()}

    def merit(separator: str) -> tuple[int, float, bool, int]:
        rows, (header, matches) = tops[separator], headers[separator]
        # Commas also turn up within names and numbers, so they lose a tie.
        share = regularity(rows, header)
        return matches, share, (separator != ",") == (share > 0), len(rows[header])

    separator = max(tops, key=merit)
    rows = tops[separator]
    header, matches = headers[separator]
    headings = tidy(pa.array(rows[header], pa.string())).to_pylist()
    if len(headings) > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} columns. Remove those not needed.")
    last = last_header_row(rows, header)
    if isinstance(part, WorksheetPart):
        blocks = partial(_worksheet_blocks, part, last)
    else:
        widths = [len(row) for row in rows[header:] if any(row)][::-1]
        layout = _Layout(name, separator, last, len(headings), max(widths, key=widths.count))
        blocks = partial(_text_blocks, part, layout)
    return Sheet(name, headings, blocks, header + 1), (matches, len(headings) > 1)


def _top(rows: Iterable[list[str]]) -> Rows:
    """The first rows, as far as the last of them that holds anything."""
    top: list[list[str]] = []
    filled = end = 0
    for row in islice(rows, 20 * TOP_ROWS):
        top.append(row)
        if "".join(row).strip():
            filled, end = filled + 1, len(top)
            if filled == TOP_ROWS:
                break
    return top[:end]


@dataclass(frozen=True)
class _Layout:
    name: str
    separator: str
    header: int  # the index of its last row
    headed: int  # how many cells the header has
    width: int  # how many most rows have


def _text_blocks(part: TextPart, layout: _Layout, columns: Sequence[int]) -> Iterator[Block]:
    separator, width = layout.separator, layout.width
    unheaded = range(layout.headed, width)
    done = 0
    with part.opened() as (stream, fraction):
        for block in delimited.whole_rows(delimited.utf8_lines(stream), separator, width):
            if done <= layout.header:
                block, skipped = delimited.skip_rows(block, separator, layout.header + 1 - done)
                done += skipped
            arrays = delimited.split_columns(block, separator, width, [*columns, *unheaded])
            if arrays and _is_regular(arrays[: len(columns)], arrays[len(columns) :]):
                count = len(arrays[0])
                yield np.arange(done + 1, done + count + 1), arrays[: len(columns)], fraction()
            else:
                rows = list(enumerate(delimited.split_rows(block, separator), done + 1))
                count = len(rows)
                _refuse_long_rows(rows, layout)
                yield _block_of(rows, columns, fraction())
            if (done := done + count) > MAX_ROWS:
                raise InputError(f"{layout.name} has over {MAX_ROWS:,} rows. Split it into parts.")


def _is_regular(chosen: list[pa.DictionaryArray], unheaded: list[pa.DictionaryArray]) -> bool:
    """Whether no row can be empty, and none has text beyond the header."""

    def is_blank(array: pa.DictionaryArray) -> np.ndarray:
        blank = pc.equal(pc.utf8_trim_whitespace(array.dictionary), "")
        return blank.to_numpy(zero_copy_only=False)[array.indices.to_numpy()]

    if not all(is_blank(array).all() for array in unheaded):
        return False
    empty = np.True_
    return any(not (empty := empty & is_blank(array)).any() for array in chosen)


def _refuse_long_rows(rows: list[tuple[int, list[str]]], layout: _Layout) -> None:
    for number, row in rows:
        if "".join(row[layout.headed :]).strip():
            raise InputError(
                f"{layout.name}, row {number}: it has {len(row)} cells, but the header has "
                f"{layout.headed}. Give every column a heading, and put quotes around any cell "
                f"that holds the separator ({layout.separator!r})."
            )


def _worksheet_blocks(part: WorksheetPart, header: int, columns: Sequence[int]) -> Iterator[Block]:
    rows = islice(enumerate(part.rows(), 1), header + 1, None)
    while some := list(islice(rows, 500)):
        yield _block_of([(number, row) for number, (row, _) in some], columns, some[-1][1][1])


def _block_of(rows: list[tuple[int, list[str]]], columns: Sequence[int], fraction: float) -> Block:
    rows = [(number, row) for number, row in rows if "".join(row).strip()]
    texts = ([row[column] if column < len(row) else "" for _, row in rows] for column in columns)
    arrays = [pa.array(cells, pa.string()).dictionary_encode() for cells in texts]
    return np.array([number for number, _ in rows]), arrays, fraction
