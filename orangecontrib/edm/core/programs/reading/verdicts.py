"""Finding the column that says whether each program is correct, and reading it."""

import re

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.columns import (
    MARK_HEADINGS,
    VERDICT_HEADINGS,
    verdict_word,
)
from orangecontrib.edm.core.programs.reading.submissions import ProgramOptions
from orangecontrib.edm.core.tables import marks
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, no_answers
from orangecontrib.edm.core.tables.sheet import Sheet, listed

_ROWS_UNDER_HEADER = 3  # Canvas puts the full marks in one of these
_DECORATION = re.compile(r"^Assignment: |\s*(?:[(\[<]|/\d).*")


def verdict_column(
    sheet: Sheet, cells: Cells, options: ProgramOptions, exercise: str = ""
) -> int | None:
    """The column named, by the user or after the exercise; or a usual one; or the only fit."""
    titles = [heading_key(_DECORATION.sub("", heading)) for heading in sheet.headings]
    title = heading_key(options.verdict or exercise)
    if title and titles.count(title) == 1:
        return titles.index(title)
    if options.verdict or (exercise and sheet.find(exercise) is not None):
        return sheet.require(options.verdict or exercise)
    usual = sheet.find_all(*VERDICT_HEADINGS, *MARK_HEADINGS)
    stated = [
        column
        for column in cells.columns
        if not np.isnan(_full_mark_of_column(sheet, cells, column))
        or sheet.find(f"{sheet.headings[column]} - Max Points") is not None
        or sheet.headings[column].startswith("Assignment: ")  # as in Moodle's gradebook
    ]
    # Whatever the language of its heading, a mark stands just before its full mark.
    before = [column - 1 for column in _full_mark_columns(sheet, cells) if column]
    usual += [c for c in before if not np.isnan(cells.numbers(c, strict=False)).all()]
    if filled := [column for column in usual if not cells.text(column).is_blank().all()]:
        return filled[0]
    if len(stated) > 1:
        raise InputError(
            f"{sheet.name} has the marks of several assignments. Give one as the verdict column: "
            f"{listed(sheet.headings[column] for column in stated)}."
        )
    worded = []
    for column in cells.columns:
        names = [name for name in cells.text(column).names[:20] if name]
        if {*map(verdict_word, names)} == {CORRECT, INCORRECT} and any(map(str.isalpha, names)):
            worded.append(column)
    vague = [column for column, x in enumerate(titles) if x in map(heading_key, MARK_HEADINGS)]
    vague += sheet.find_all("Status", "Label")
    return next(iter(stated or usual or vague or (worded if len(worded) == 1 else ())), None)


def full_marks_row(cells: Cells) -> int | None:
    """The row, such as "Points Possible", that holds full marks and is no student's."""
    for row in range(min(_ROWS_UNDER_HEADER, len(cells))):
        texts = [cells.cell(row, column) for column in cells.columns]
        if any(map(marks.is_full_mark_label, texts)):
            return row
    return None


def read_column(
    sheet: Sheet, cells: Cells, column: int, rows: np.ndarray, options: ProgramOptions
) -> tuple[np.ndarray, str]:
    """The verdicts of these rows, and words for where they are from."""
    heading = sheet.headings[column]
    source = f"{sheet.name}, column '{heading}'"
    beside = sheet.find_all(f"{heading} - Max Points") or _full_mark_columns(sheet, cells)
    full: np.ndarray | float = _full_mark_of_column(sheet, cells, column)
    # A 1 under "Passed" is no mark out of what the row's Score is.
    if beside and np.isnan(full) and column not in sheet.find_all(*VERDICT_HEADINGS[:5], "Label"):
        nearest = min(beside, key=lambda other: (other < column, abs(other - column)))
        full = cells.numbers(nearest, strict=False)[rows]
    return read_verdicts(cells.text(column).take(rows), source, options, full), source


def read_verdicts(
    texts: Coded, source: str, options: ProgramOptions, full_marks: np.ndarray | float = np.nan
) -> np.ndarray:
    """0, 1 or NaN for each cell. Scores from 0 to 1 are out of 1, unless more is stated."""
    # GitHub Classroom gives 0 out of 0 where there is no autograder.
    known = np.flatnonzero(~no_answers(texts) & (np.asarray(full_marks) != 0))
    given, pass_mark = texts.take(known), options.pass_mark
    full = np.broadcast_to(full_marks, len(texts))[known]
    points, own_full = marks.read_marks(given.names)
    if options.correct is None:
        is_word = np.isnan(points)
        words = (
            verdict_word(x) if word else x for x, word in zip(given.names, is_word, strict=True)
        )
        given = recoded(given.codes, words)
    if np.isnan(full).all() and not ((points < 0) | (points > 1)).any():
        full = np.ones(len(known))
    # Beside marks such as 80% or 4/5, a pass mark of 0.5 means half of them.
    if isinstance(pass_mark, int | float) and pass_mark <= 1 and not np.isnan(own_full).all():
        pass_mark = f"{100 * pass_mark:g}%"
    verdicts = np.full(len(texts), np.nan)
    if len(known):
        verdicts[known] = marks.grade(
            given, source, full_marks=full, correct=options.correct, pass_mark=pass_mark
        ).is_correct
    return verdicts


def _full_mark_columns(sheet: Sheet, cells: Cells) -> list[int]:
    return [column for column in cells.columns if marks.is_full_mark_label(sheet.headings[column])]


def _full_mark_of_column(sheet: Sheet, cells: Cells, column: int) -> float:
    if (row := full_marks_row(cells)) is not None:
        return float(marks.read_marks([cells.cell(row, column)])[0][0])
    # Moodle's quizzes write "Grade/10.00". Elsewhere such a slash may be part of a date.
    return marks.full_mark_in_heading(sheet.headings[column].replace("Grade/", "Grade /"))
