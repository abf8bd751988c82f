"""Finding the columns of a sheet of programs or grades, and reading verdicts."""

import re
from collections.abc import Iterable

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.submissions import Options
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, judge, meaning, no_answers
from orangecontrib.edm.core.tables.sheet import Sheet

CODE_HEADINGS = ("Code", "Source Code", "Source", "Program Text", "Python")
VERDICT_HEADINGS = (
    *("Verdict", "Correct", "Is Correct", "Passed", "Pass", "Result", "Outcome", "Grade"),
    *("Score", "Mark", "Points", "Status", "Label"),
)
NAME_HEADINGS = ("File", "File Name", "Path", "Program", "Submission", "Submission Id", "Id")
STUDENT_HEADINGS = (
    *("Student", "Student Id", "Student Name", "Subject Id", "User", "User Id", "User Name"),
    *("Author", "Full Name", "Name"),
)
EXERCISE_HEADINGS = (
    *("Exercise", "Exercise Id", "Problem", "Problem Id", "Question", "Question Id", "Task"),
    *("Task Id", "Assignment", "Assignment Id"),
)
HEADINGS = CODE_HEADINGS + VERDICT_HEADINGS + NAME_HEADINGS + STUDENT_HEADINGS + EXERCISE_HEADINGS

_GRADER_WORDS = {
    **dict.fromkeys(["accepted", "ac", "ok", "good", "passing", "working", "solved"], CORRECT),
    **dict.fromkeys(["rejected", "wa", "bad", "failing", "buggy", "broken", "error"], INCORRECT),
    **dict.fromkeys(["not correct", "not passed", "runtime error", "timeout"], INCORRECT),
    **dict.fromkeys(["compile error", "syntax error", "time limit exceeded"], INCORRECT),
}
_FILLER = re.compile(r" (answer|solution|submission|program|code)s?$", re.IGNORECASE)
_OUT_OF = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:%|(?:/|of|out of) ?([1-9]\d*(?:[.,]\d+)?))")
_CODE_SIGNS = re.compile(r"\w\(|\w\s*=\s*\S|^\s*(print|import|return)\b", re.MULTILINE)


def verdict_word(text: str) -> str:
    """`CORRECT` or `INCORRECT` where the text says so; otherwise the text in lower case."""
    word = meaning(_FILLER.sub("", re.sub(r"(?<=\w)[_-](?=[^\W\d])", " ", text.strip())))
    return _GRADER_WORDS.get(word, word)


def code_likeness(texts: Iterable[str]) -> float:
    """The share of the first few filled cells that look like code."""
    sample = [text[:2000] for text, _ in zip(filter(None, texts), range(50), strict=False)]
    return sum(bool(_CODE_SIGNS.search(text)) for text in sample) / max(len(sample), 1)


def verdict_column(sheet: Sheet, cells: Cells, options: Options) -> int | None:
    """The column named or with a usual heading, or else the only one of verdict words."""
    if options.verdict:
        return sheet.require(options.verdict)
    if (column := sheet.find(*VERDICT_HEADINGS)) is not None:
        return column
    worded = []
    for column in cells.columns:
        names = [name for name in cells.text(column).names[:20] if name]
        if {*map(verdict_word, names)} == {CORRECT, INCORRECT} and any(map(str.isalpha, names)):
            worded.append(column)
    return worded[0] if len(worded) == 1 else None


def read_verdicts(texts: Coded, source: str, options: Options) -> np.ndarray:
    """0, 1 or NaN for each cell. By default, scores from 0 to 1 are correct only at 1."""
    known = np.flatnonzero(~no_answers(texts))
    given, pass_mark = texts.take(known), options.pass_mark
    if options.correct is None:
        words = (_as_score(verdict_word(name), pass_mark) for name in given.names)
        given = recoded(given.codes, words)
        scores = as_numbers(given.names)
        if not ((scores < 0) | (scores > 1)).any():
            if pass_mark is None:
                pass_mark = 1
            elif pass_mark > 1 and (scores > 0).any():  # a workbook stores 50% as 0.5
                raise InputError(
                    f"The scores in {source} run from 0 to 1, so none reaches the pass mark of "
                    f"{pass_mark:g}. Give a pass mark such as 0.5."
                )
    verdicts = np.full(len(texts), np.nan)
    if len(known):
        verdicts[known] = judge(given, source, correct=options.correct, pass_marks=pass_mark).codes
    return verdicts


def _as_score(text: str, pass_mark: float | None) -> str:
    """80% and 4/5 as 0.8 or, for a pass mark above 1, as 80 and 4."""
    if not (match := _OUT_OF.fullmatch(text)):
        return text
    points, most = (float(number.replace(",", ".")) for number in match.groups("100"))
    return repr(points if (pass_mark or 0) > 1 else min(points / most, 1.0))


def texts_under(sheet: Sheet, cells: Cells, *headings: str) -> np.ndarray:
    """The first column with one of the headings; blanks if there is none."""
    column = sheet.find(*headings)
    return np.full(len(cells), "", object) if column is None else cells.text(column).cells()
