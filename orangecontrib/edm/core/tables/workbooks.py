"""A workbook's sheets, as lines of comma-separated text.

Calamine reads every kind of workbook quickly, but it fills the whole rectangle between a sheet's
first cell and its last. One stray space in the last row and column makes that 17 billion cells,
and ends the process. So each kind is measured or mended before calamine sees it. The old .xls
needs neither, since its sheets are small.
"""

import csv
import io
import re
import struct
import zipfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from orangecontrib.edm.core.errors import InputError

# Calamine fills this many cells in about a second, and in 700 MB.
MOST_CELLS = 20_000_000
_FEW_CELLS = 1_000_000
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"')
_XLSX_EXTENT = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim
_ODS_GAP = re.compile(
    rb'number-rows-repeated="\d{4,}"(?=[^>]*>\s*(?:<table:table-cell[^>]*/>\s*)*</table:table-row)'
)
_START_BYTES = 4096  # a sheet states its extent near its start

Merged = list[tuple[int, int, int, int]]  # top, left, and just beyond the bottom and the right


class Tab(NamedTuple):
    """A sheet. `read` gives its lines from row 1, and its merged cells where those are known."""

    title: str
    is_hidden: bool
    read: Callable[[], tuple[list[str], Merged]]


def worksheets(content: bytes, name: str, *, keeps_margin: bool) -> list[Tab]:
    """With `keeps_margin`, empty columns on the left stay, so that cells keep their addresses."""
    has_merged_cells = True
    if zipfile.is_zipfile(io.BytesIO(content)):
        zipped = zipfile.ZipFile(io.BytesIO(content))
        if "content.xml" in zipped.namelist():
            content, has_merged_cells = _without_long_gaps(zipped) or content, False
        for member in filter(re.compile(r"xl/worksheets/[^/]+$").match, zipped.namelist()):
            rows, columns = _extent(zipped, member)
            is_mostly_empty = rows * columns > max(zipped.getinfo(member).file_size, _FEW_CELLS)
            if is_mostly_empty and member.endswith(".xml"):
                return _streamed_worksheets(content)
            if is_mostly_empty and rows * columns > MOST_CELLS:
                raise InputError(
                    f"A sheet of {name} reaches as far as cell {column_letters(columns - 1)}{rows}."
                    " Delete the rows and columns beyond your table, or save it as .xlsx."
                )
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def read(title: str) -> tuple[list[str], Merged]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=has_merged_cells)
        corners = sheet.merged_cell_ranges if has_merged_cells else []
        merged = [(*first, last[0] + 1, last[1] + 1) for first, last in corners]
        margin = [""] * (sheet.start or (0, 0))[1] * keeps_margin
        return _lines(margin + row for row in sheet.iter_rows(preserve_errors=True)), merged

    return [
        Tab(tab.name, tab.visible != SheetVisibleEnum.Visible, cache(partial(read, tab.name)))
        for tab in book.sheets_metadata
    ]


def column_letters(column: int) -> str:
    """A for column 0, and AA for column 26."""
    before = column_letters(column // 26 - 1) if column >= 26 else ""
    return before + chr(ord("A") + column % 26)


def column_number(letters: str) -> int:
    """The reverse of `column_letters`."""
    before = column_number(letters[:-1]) + 1 if len(letters) > 1 else 0
    return 26 * before + ord(letters[-1].upper()) - ord("A")


def _extent(zipped: zipfile.ZipFile, member: str) -> tuple[int, int]:
    """How many rows and columns a sheet of an .xlsx or .xlsb file spans."""
    with zipped.open(member) as sheet:
        start = sheet.read(_START_BYTES)
    if member.endswith(".bin"):
        stated = _XLSB_EXTENT.search(start)
        _, last_row, _, last_column = struct.unpack("<4I", stated[1] if stated else bytes(16))
        return last_row + 1, last_column + 1
    # Google Sheets, for one, states no extent.
    cells = _XLSX_EXTENT.findall(start) or _XLSX_CELL.findall(zipped.read(member))
    rows = max(map(int, {row for _, row in cells}), default=0)
    columns = [column_number(letters.decode()) + 1 for letters in {x for x, _ in cells}]
    return rows, max(columns, default=0)


def _streamed_worksheets(content: bytes) -> list[Tab]:
    """openpyxl is ten times slower than calamine, but spends nothing on empty cells."""
    import openpyxl  # here, since few files need it and it is slow to import

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (KeyError, TypeError, SyntaxError) as error:  # its ways of finding a file damaged
        raise ValueError(str(error)) from error

    def read(sheet: Any) -> tuple[list[str], Merged]:
        sheet.reset_dimensions()
        return _lines(sheet.iter_rows(values_only=True)), []

    return [
        Tab(tab.title, tab.sheet_state != "visible", cache(partial(read, tab)))
        for tab in book.worksheets
    ]


def _lines(rows: Iterable[Sequence[Any]]) -> list[str]:
    """The rows as far as the last row and column that hold more than spaces."""
    written: list[str] = []
    writer = csv.writer(SimpleNamespace(write=written.append))
    widths = {}
    for number, row in enumerate(rows):
        if row.count("") == len(row):
            continue
        cells = [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row]
        while cells and (cells[-1] in ("", None) or str(cells[-1]).isspace()):
            cells.pop()
        if cells:
            writer.writerow(cells)
            widths[number] = len(cells)
    lines = ["\n"] * (max(widths, default=-1) + 1)
    widest = max(widths.values(), default=0)
    for line, (number, width) in zip(written, widths.items(), strict=True):
        lines[number] = line.removesuffix("\r\n") + "," * (widest - width) + "\n"
    return lines


def _without_long_gaps(zipped: zipfile.ZipFile) -> bytes | None:
    """An .ods file with each run of 1,000 empty rows or more cut to 100; None if it has none."""
    cells, gaps = _ODS_GAP.subn(b'number-rows-repeated="100"', zipped.read("content.xml"))
    if not gaps:
        return None
    mended = io.BytesIO()
    with zipfile.ZipFile(mended, "w") as copy:
        for member in zipped.namelist():
            copy.writestr(member, cells if member == "content.xml" else zipped.read(member))
    return mended.getvalue()
