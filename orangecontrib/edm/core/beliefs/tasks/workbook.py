"""Writing sheets as a workbook whose names stay text: 007, +1 and =x are kept as they are."""

from collections.abc import Mapping
from typing import Any

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, replacing
from orangecontrib.edm.core.progress import Progress, no_progress

NUMBER_COLUMNS = ("prior", "probability", "reward", "count")


def write_workbook(
    path: PathLike,
    sheets: Mapping[str, Mapping[str, list[Any]]],
    progress: Progress = no_progress,
    kind: str = "",
) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    if not str(path).lower().endswith(".xlsx"):
        raise InputError("Sheets are saved as a workbook. Give the file a name that ends in .xlsx.")
    total, done = sum(map(len, sheets.values())), 0
    with replacing(path, kind) as draft:
        book = Workbook(draft, {"in_memory": True})
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        for title, columns in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for place, (heading, values) in enumerate(columns.items()):
                progress((done := done + 1) / (total + 1))
                is_number = heading in NUMBER_COLUMNS
                sheet.set_column(place, place, 16, None if is_number else text)
                sheet.write_string(0, place, heading, bold)
                write = sheet.write_number if is_number else sheet.write_string
                for row, value in enumerate(values, 1):
                    if value not in (None, ""):
                        write(row, place, value)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error
