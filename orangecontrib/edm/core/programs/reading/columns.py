"""Finding the columns of a sheet of programs or grades, and reading its verdicts."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.submissions import ProgramOptions
from orangecontrib.edm.core.tables import marks
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import (
    EMAILS,
    QUESTIONS,
    SCORES,
    STUDENT_NUMBERS,
    STUDENTS,
    VERDICTS,
    name_parts,
)
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, meaning, no_answers
from orangecontrib.edm.core.tables.sheet import Sheet, listed

CODE_HEADINGS = ("Code", "Source Code", "Source", "Program Text", "Python")
NAME_HEADINGS = ("File", "File Name", "Path", "Program", "Submission", "Submission Id", "Id")
# The rest are the headings of every reader, with those that only programs have. Pages are headed
# by the student, so a name comes before an address or a number. A bare ID may be the program's.
_NAMES = [heading for heading in STUDENTS if heading not in EMAILS]
_NUMBERS = [heading for heading in STUDENT_NUMBERS if heading != "ID"]
STUDENT_HEADINGS = ("Student", "Author", *_NAMES, *EMAILS, *_NUMBERS)
EXERCISE_HEADINGS = ("Exercise", *QUESTIONS, "Assignment", "Assignment Id")
#: Under these, a 1 means correct and is no mark.
PASSED_HEADINGS = ("Verdict", "Correct", "Is Correct", "Passed", "Pass")
VERDICT_HEADINGS = (*PASSED_HEADINGS, *VERDICTS)
MARK_HEADINGS = ("Grade", *SCORES, "Total Score")
HEADINGS = (
    *(*CODE_HEADINGS, *VERDICT_HEADINGS, *MARK_HEADINGS, "Status", "Label"),
    *(*NAME_HEADINGS, *STUDENT_HEADINGS, *EXERCISE_HEADINGS),
)

_GRADER_WORDS = {
    **dict.fromkeys(["accepted", "ac", "ok", "good", "passing", "working", "solved"], CORRECT),
    **dict.fromkeys(["rejected", "wa", "bad", "failing", "buggy", "broken", "error"], INCORRECT),
    **dict.fromkeys(["not correct", "not passed", "runtime error", "timeout"], INCORRECT),
    **dict.fromkeys(["compile error", "syntax error", "time limit exceeded"], INCORRECT),
}
_FILLER = re.compile(r" (answer|solution|submission|program|code)s?$", re.IGNORECASE)
_CODE_SIGNS = re.compile(r"\w\(|\w\s*=\s*\S|^\s*(print|import|return)\b", re.MULTILINE)


def verdict_word(text: str) -> str:
    """`CORRECT` or `INCORRECT` where the text says so; otherwise the text in lower case."""
    word = meaning(_FILLER.sub("", re.sub(r"(?<=\w)[_-](?=[^\W\d])", " ", text.strip())))
    return _GRADER_WORDS.get(word, word)


def code_likeness(texts: Iterable[str]) -> float:
    """The share of the first few filled cells that look like code."""
    sample = [text[:2000] for text in islice(filter(None, texts), 50)]
    return sum(bool(_CODE_SIGNS.search(text)) for text in sample) / max(len(sample), 1)


def with_whole_names(sheet: Sheet, cells: Cells) -> tuple[Sheet, Cells]:
    """The table with first and last names joined under "Full Name", if it has both."""
    parts = name_parts(sheet)
    if not parts:
        return sheet, cells
    headings = [*sheet.headings]
    headings[parts[0]] = "Full Name"
    return replace(sheet, headings=headings), cells.with_joined(parts, " ")


def texts_under(sheet: Sheet, cells: Cells, *headings: str) -> np.ndarray:
    """The first column with one of the headings; blanks if there is none."""
    column = sheet.find(*headings)
    return np.full(len(cells), "", object) if column is None else cells.text(column).cells()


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
    # Whatever the language of its heading, a mark stands just before its full mark.
    for column, following in enumerate(sheet.headings[1:]):
        is_before = marks.is_full_mark_label(following)
        if is_before and not np.isnan(cells.numbers(column, strict=False)).all():
            usual.append(column)
    for column in usual:
        if not cells.text(column).is_blank().all():
            return column
    stated = [column for column in cells.columns if _is_an_assignment(cells, column)]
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


def _is_an_assignment(cells: Cells, column: int) -> bool:
    """Whether a gradebook states the full mark of this very column, or Moodle calls it one."""
    heading, row = cells.headings[column], marks.full_marks_row(cells)
    return (
        heading.startswith("Assignment: ")
        or not np.isnan(marks.full_mark_in_heading(heading))
        or (row is not None and not np.isnan(as_numbers([cells.cell(row, column)])[0]))
        or any(marks.states_full_marks_of(other, heading) for other in cells.headings)
    )


def read_column(
    sheet: Sheet, cells: Cells, column: int, rows: np.ndarray, options: ProgramOptions
) -> tuple[np.ndarray, str]:
    """The verdicts of these rows, and words for where they are from."""
    source = f"{sheet.name}, column '{sheet.headings[column]}'"
    # A 1 under "Passed" is no mark out of what the row's Score is.
    is_mark = column not in sheet.find_all(*PASSED_HEADINGS, "Label")
    full = marks.stated_full_marks(cells, column)[rows] if is_mark else np.nan
    return read_verdicts(cells.text(column).take(rows), source, options, full), source


def read_verdicts(
    texts: Coded, source: str, options: ProgramOptions, full_marks: np.ndarray | float = np.nan
) -> np.ndarray:
    """0, 1 or NaN for each cell. Scores from 0 to 1 are out of 1, unless more is stated."""
    # A grade such as AB is no absence once it is said to be correct.
    is_listed = np.isin(texts.names, [str(x).strip() for x in options.correct or ()])[texts.codes]
    # GitHub Classroom gives 0 out of 0 where there is no autograder.
    known = np.flatnonzero((is_listed | ~no_answers(texts)) & (np.asarray(full_marks) != 0))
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
