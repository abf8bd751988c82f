"""A sheet with one comment for each student, on its own or inside an LMS's sheet of grades."""

import re
from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.reading.columns import HEADINGS, STUDENT_HEADINGS
from orangecontrib.edm.core.programs.reading.naming import Names
from orangecontrib.edm.core.programs.reading.paths import recognise
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet
from orangecontrib.edm.core.tables.writing import write_csv

_CANVAS = (
    "Canvas imports no comments, and would take them for a new assignment. They are in a separate "
    "sheet: do not upload it, but paste each comment into SpeedGrader."
)
_LONGEST_CELL = 32_000  # Excel holds no more
_PARTICIPANT = re.compile(r"\D+\d+")
_TIME_OR_NEVER = re.compile(r"-|.*\d[:.]\d\d.*\d{4}.*|.*\d{4}.*\d[:.]\d\d.*")


class FilledSheet(NamedTuple):
    #: The students who have no row of their own.
    unplaced: list[str]
    #: What the teacher must know before she uploads it.
    caution: str = ""


def write_plain(comments: Mapping[str, str], path: PathLike) -> None:
    rows = ((student, comment[:_LONGEST_CELL]) for student, comment in comments.items())
    write_csv(path, [("Student", "Comment"), *rows])


def write_into(
    comments: Mapping[str, str], files: Mapping[str, str], grade_sheet: PathLike, path: PathLike
) -> FilledSheet:
    """Copy the sheet with the comments added. `files` names a program of each student."""
    sheet = open_sheet(grade_sheet, HEADINGS)
    cells, headings = sheet.read(), [*sheet.headings]
    columns = [cells.text(at, verbatim=True).cells().tolist() for at in range(len(headings))]
    students = _students_by_row(sheet, cells, files)
    texts = [comments.get(student, "") for student in students]
    unplaced = sorted(comments.keys() - students, key=str.casefold)

    if sheet.find("SIS User ID", "SIS Login ID") is not None or "Points Possible" in map(
        str.strip, columns[0]
    ):
        rows = [(name, text[:_LONGEST_CELL]) for name, text in zip(columns[0], texts, strict=True)]
        write_csv(path, [("Student", "Comment"), *(row for row in rows if row[1])])
        return FilledSheet(unplaced, _CANVAS)
    column = _moodles_column(sheet, columns, files)
    if column is None:
        headings.append("Comment")
        columns.append([text[:_LONGEST_CELL] for text in texts])
    else:  # Moodle shows a comment as HTML.
        marked_up = (escape(text, quote=False).replace("\n", "<br>") for text in texts)
        both = zip(columns[column], marked_up, strict=True)
        columns[column] = ["<br><br>".join(filter(None, pair)) for pair in both]
    write_csv(path, [headings, *zip(*columns, strict=True)])
    return FilledSheet(unplaced)


def _students_by_row(sheet: Sheet, cells: Cells, files: Mapping[str, str]) -> list[str]:
    """Whose comment belongs in each row, or "". Rows are matched as they are for grades."""
    students = [*files]
    try:
        column, fitting = Names(files.values(), students).column_in(sheet, cells)
    except InputError:
        raise InputError(
            f"{sheet.name} names none of these students in one clear column: "
            f"{listed(students, most=3)}. Choose these programs' sheet of grades."
        ) from None
    by_row = [students[fit[0]] if len(fit) == 1 else "" for fit in fitting]
    rows = Counter(filter(None, by_row))
    # A team's comment goes to all its members. Of two namesakes, neither may see the other's code.
    is_mostly_shared = 2 * sum(count > 1 for count in rows.values()) > len(rows)
    is_of_teams = column == sheet.find("Group", "Team") or (
        is_mostly_shared and column not in sheet.find_all(*STUDENT_HEADINGS)
    )
    return [student if is_of_teams or rows[student] == 1 else "" for student in by_row]


def _moodles_column(sheet: Sheet, columns: list[list[str]], files: Mapping[str, str]) -> int | None:
    """Moodle imports comments only from its own column. In any language, that follows the times."""
    english = sheet.find("Feedback comments")
    platform, _ = recognise("", [*files.values()])
    is_worksheet = all(map(_PARTICIPANT.fullmatch, columns[0]))
    times = [at for at, cells in enumerate(columns) if all(map(_TIME_OR_NEVER.fullmatch, cells))]
    if english is not None or not (
        platform and platform.name == "Moodle" and is_worksheet and times
    ):
        return english
    if times[-1] + 1 == len(columns):
        raise InputError(
            f"{sheet.name} has no column for comments. In the assignment's settings in Moodle, "
            "turn on Feedback comments, and download the worksheet again."
        )
    return times[-1] + 1
