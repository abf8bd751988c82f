"""Writing tables for a spreadsheet program to open. Text stays text: 007, +1 and =x are kept."""

import csv
from collections.abc import Collection, Iterable, Mapping
from math import isnan
from typing import Any

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, replacing
from orangecontrib.edm.core.progress import Progress, no_progress

NARROWEST_COLUMN, WIDEST_COLUMN = 10, 60  # letters


def write_csv(path: PathLike, rows: Iterable[Iterable[str]], kind: str = "") -> None:
    with replacing(path, kind) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
        # After a space, which our readers remove, a spreadsheet does not see a formula.
        csv.writer(file).writerows(
            (" " + text if text.startswith(("=", "+", "-", "@")) else text for text in row)
            for row in rows
        )


def write_workbook(
    path: PathLike,
    sheets: Mapping[str, Mapping[str, Collection[Any]]],
    numbers: Collection[str] = (),
    progress: Progress = no_progress,
    kind: str = "",
) -> None:
    """Write each sheet's columns under their headings. Only those in `numbers` are not text."""
    from xlsxwriter import Workbook  # slow to import
    from xlsxwriter.exceptions import FileCreateError

    if not str(path).lower().endswith(".xlsx"):
        raise InputError("Sheets are saved as a workbook. Give the file a name that ends in .xlsx.")
    with replacing(path, kind) as draft:
        book = Workbook(draft, {"in_memory": True, "nan_inf_to_errors": True})
        text = book.add_format({"num_format": "@"})
        bold = book.add_format({"bold": True})
        for done, (title, columns) in enumerate(sheets.items()):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for place, (heading, values) in enumerate(columns.items()):
                progress((done + place / len(columns)) / len(sheets))
                is_number = heading in numbers
                longest = max(map(len, [heading, *filter(None, () if is_number else values)]))
                width = min(max(longest + 2, NARROWEST_COLUMN), WIDEST_COLUMN)
                sheet.set_column(place, place, width, None if is_number else text)
                sheet.write_string(0, place, heading, bold)
                for row, value in enumerate(values, 1):
                    if value is None or value == "":
                        continue
                    if not is_number:
                        sheet.write_string(row, place, value)
                    elif not isnan(value):
                        sheet.write_number(row, place, value)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error
