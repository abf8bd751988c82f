"""A sheet with one comment for each student, on its own or inside an LMS's sheet of grades."""

from collections import Counter
from collections.abc import Mapping
from html import escape

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.reading.columns import HEADINGS
from orangecontrib.edm.core.tables.sheet import listed, open_sheet
from orangecontrib.edm.core.tables.writing import write_csv

#: The column of Moodle's grading worksheet, which it shows as HTML.
MOODLE_COMMENTS = "Feedback comments"

_LONGEST_CELL = 32_000  # Excel holds no more


def write_plain(comments: Mapping[str, str], path: PathLike) -> None:
    rows = ((student, comment[:_LONGEST_CELL]) for student, comment in comments.items())
    write_csv(path, [("Student", "Comment"), *rows])


def write_into(comments: Mapping[str, str], grade_sheet: PathLike, path: PathLike) -> list[str]:
    """Copy the sheet with the comments added. Returns the students who have no row of their own."""
    sheet = open_sheet(grade_sheet, HEADINGS)
    cells, headings = sheet.read(), [*sheet.headings]
    columns = [cells.text(at, verbatim=True).cells().tolist() for at in range(len(headings))]
    names = max(
        ([cell.strip() for cell in each] for each in columns),
        key=lambda each: len(comments.keys() & each),
    )
    if not comments.keys() & names:
        raise InputError(
            f"{sheet.name} names none of these students: {listed(comments, most=3)}. Choose the "
            "sheet of grades that belongs to these programs."
        )
    # Of two students with one name, neither must be sent the other's code.
    placed = {name for name, rows in Counter(names).items() if rows == 1 and name in comments}
    texts = [comments[name] if name in placed else "" for name in names]
    column = sheet.find(MOODLE_COMMENTS)
    if column is None:
        headings.append("Comment")
        columns.append([text[:_LONGEST_CELL] for text in texts])
    else:
        marked_up = (escape(text, quote=False).replace("\n", "<br>") for text in texts)
        both = zip(columns[column], marked_up, strict=True)
        columns[column] = ["<br><br>".join(filter(None, pair)) for pair in both]
    write_csv(path, [headings, *zip(*columns, strict=True)])
    return [student for student in comments if student not in placed]
