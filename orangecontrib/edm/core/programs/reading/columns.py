"""Finding the columns of a sheet of programs or grades, and the words for verdicts."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, meaning
from orangecontrib.edm.core.tables.sheet import Sheet

CODE_HEADINGS = ("Code", "Source Code", "Source", "Program Text", "Python")
VERDICT_HEADINGS = ("Verdict", "Correct", "Is Correct", "Passed", "Pass", "Result", "Outcome")
MARK_HEADINGS = ("Grade", "Score", "Mark", "Points", "Total Score", "Points Awarded")
NAME_HEADINGS = ("File", "File Name", "Path", "Program", "Submission", "Submission Id", "Id")
STUDENT_HEADINGS = (
    *("Student", "Student Id", "Student Name", "Subject Id", "User", "User Id", "User Name"),
    *("Author", "Full Name", "Name", "Email", "Email Address"),
)
EXERCISE_HEADINGS = (
    *("Exercise", "Exercise Id", "Problem", "Problem Id", "Question", "Question Id", "Task"),
    *("Task Id", "Assignment", "Assignment Id"),
)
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
    sample = [text[:2000] for text, _ in zip(filter(None, texts), range(50), strict=False)]
    return sum(bool(_CODE_SIGNS.search(text)) for text in sample) / max(len(sample), 1)


def with_whole_names(sheet: Sheet, cells: Cells) -> tuple[Sheet, Cells]:
    """The table with first and last names joined under "Full Name", if it has both."""
    first, last = sheet.find("First Name", "Given Name"), sheet.find("Last Name", "Surname")
    if first is None or last is None:
        return sheet, cells
    headings = ["Full Name" if column == first else x for column, x in enumerate(sheet.headings)]
    return replace(sheet, headings=headings), cells.with_joined([first, last], " ")


def texts_under(sheet: Sheet, cells: Cells, *headings: str) -> np.ndarray:
    """The first column with one of the headings; blanks if there is none."""
    column = sheet.find(*headings)
    return np.full(len(cells), "", object) if column is None else cells.text(column).cells()
