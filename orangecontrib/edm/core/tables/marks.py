"""Marks, the full marks that they are out of, and which of them count as correct.

Quiz answers and programs are judged by one rule: a mark is a number beside a stated full mark, and
only full marks are correct unless a pass mark says otherwise.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.cells import Cells, as_numbers, parse_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.outcomes import CORRECT, HINT, INCORRECT, meaning, plain_word
from orangecontrib.edm.core.tables.sheet import listed

NUMBER = r"\d+(?:[.,]\d+)?"
_UNIT = r"(?:pts?|points?|marks?|p|punkte?|puntos?|pontos?|punti|punten|pkt)\.?"
_MOST = r"(?:max|maks|maximum|full|possible|available|maximal\w*|m[aá]xim[oa]|massim[oa])\.?"
_POINTS = (
    rf"(?:{_UNIT}|scores?|grade|punktzahl|puntuaci[oó]n|calificaci[oó]n|punteggio|valutazione"
    r"|voto|nota|note)"
)
_FULL_MARK_LABEL = re.compile(
    rf"(?:total )?(?:{_MOST} ?(?:possible )?{_POINTS}|{_POINTS} ?{_MOST}|max(?:imum)? possible"
    r"|(?:marks? |points )?out ?of|maximum|possible|prob value|bar[eè]me|maximalpunktzahl"
    r"|(?:mögliche|erreichbare) punkt(?:e|zahl)|bestwertung|maximumcijfer)"
)
_STATED_IN_HEADING = re.compile(
    rf"(?i)(?:[(\[]\s*(?:/|out of|sur|von|sobre|max\.?:?)\s*({NUMBER})\s*(?:{_UNIT})?\s*[)\]]"
    rf"|[(\[]\s*({NUMBER})\s*{_UNIT}\s*[)\]]|[-–:,] ({NUMBER}) (?:marks?|pts?|points?)"
    rf"|(?:\s/|(?<=Grade)/|\bout of|\smax\.?:?\s)\s*({NUMBER})"
    rf"|<.*MaxPoints:({NUMBER}).*>|\[Total Pts: ({NUMBER})(?: Score)?\].*)$"
)
_WRITTEN_MARK = rf"(?i)^(?P<points>[-−]?{NUMBER}) ?(?:%|(?:/|of|out of) ?(?P<full>{NUMBER}))$"
#: A cell that can only be a full mark: "/4", or "(2 marks)".
FULL_MARK_CELL = re.compile(rf"(?i)\(?(?:(?:/|out of) ?{NUMBER}|{NUMBER} ?{_UNIT})\)?")
_ROUNDING = 1e-9
_ROWS_UNDER_HEADER = 3  # Canvas puts the full marks in one of these


class UnknownFullMarks(InputError):
    """Marks are not just right or wrong, and nothing says what they are out of."""


class UnfitChoice(InputError):
    """A pass mark, or a list of correct values, cannot have been meant for these marks."""


@dataclass(frozen=True)
class Grades:
    """For each answer, whether it is correct, and its share of the full mark from 0 to 1.

    Where the full mark is unknown, the share is 1 for a correct answer and 0 for any other.
    """

    is_correct: np.ndarray
    scores: np.ndarray
    above_full: int = 0  # how many marks exceed their full mark


def is_full_mark_label(text: str) -> bool:
    """Whether a column's heading or a row's label, such as "Points Possible", names full marks."""
    words = " ".join(re.split(r"[\s_]+", text[:60].casefold().replace("(s)", ""))).strip(" :()")
    return _FULL_MARK_LABEL.fullmatch(words) is not None


def full_mark_in_heading(heading: str) -> float:
    """The full mark in a heading such as "Q1 (2 pts)" or "Q. 1 /2.00"; NaN if it states none."""
    match = _STATED_IN_HEADING.search(heading[-200:])
    return float(next(filter(None, match.groups())).replace(",", ".")) if match else np.nan


def full_marks_row(cells: Cells) -> int | None:
    """The row, such as "Points Possible", that holds full marks and is no student's."""
    for row in range(min(_ROWS_UNDER_HEADER, len(cells))):
        if any(is_full_mark_label(cells.cell(row, column)) for column in cells.columns):
            return row
    return None


def states_full_marks_of(heading: str, of_marks: str) -> bool:
    """Whether a heading is such as "Q1 max" or "Q1 - Max Points" beside "Q1"."""
    stem = re.sub(r"(?i)\W*\b(earned|score|marks?|points)\W*$", "", of_marks[:2000]) or of_marks
    rest = heading.removeprefix(stem).strip(" -_:()")
    return heading.startswith(stem) and (rest.casefold() == "max" or is_full_mark_label(rest))


def full_mark_column(headings: Sequence[str], column: int) -> int | None:
    """The column named after this one as its full marks, or else the nearest such as "Out of"."""
    others = sorted({*range(len(headings))} - {column}, key=lambda c: (c < column, abs(c - column)))
    named = (other for other in others if states_full_marks_of(headings[other], headings[column]))
    plain = (other for other in others if is_full_mark_label(headings[other]))
    return next(named, next(plain, None))


def stated_full_marks(cells: Cells, column: int) -> np.ndarray:
    """Each row's full mark in a column: from a row, its heading or another column; else NaN."""
    row, other = full_marks_row(cells), full_mark_column(cells.headings, column)
    stated = np.nan if row is None else read_marks([cells.cell(row, column)])[0][0]
    if np.isnan(stated):
        stated = full_mark_in_heading(cells.headings[column])
    if np.isnan(stated) and other is not None:
        return cells.numbers(other, strict=False)
    return np.full(len(cells), stated)


def read_marks(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The points in each text, and the full mark that it states: "3", "1½", "3/4" or "75%".

    Either is NaN where the text does not give it.
    """
    # Moodle puts an apostrophe before a minus, and Canvas writes 1,000.00.
    array = pc.utf8_ltrim(pa.array(list(texts), pa.string()), "'")
    array = pc.replace_substring_regex(array, r"^(\d{1,3}),(\d{3}\.\d+)$", r"\1\2")
    array = pc.replace_substring_regex(array, r"^(\d*) ?½", r"0\1.5")
    parts = pc.extract_regex(array, _WRITTEN_MARK)
    points, full = (parse_numbers(pc.struct_field(parts, name)) for name in ("points", "full"))
    is_plain = np.isnan(points)
    full = np.where(is_plain, np.nan, np.nan_to_num(full, nan=100))
    return np.where(is_plain, parse_numbers(array), points), full


def verdicts(texts: Collection[str]) -> np.ndarray:
    """1 for each text that means right, 0 for wrong, and otherwise NaN. Beside ✓, x is a cross."""
    known = {CORRECT: 1.0, INCORRECT: 0.0, HINT: 0.0}
    if any(text in ("✓", "✔") for text in texts):
        known["x"] = 0.0
    return np.array([known.get(meaning(text[:60]), np.nan) for text in texts])


def parse_pass_mark(pass_mark: float | str) -> tuple[float, bool]:
    """The number, and whether it is a share of the full mark: "75%" gives 0.75 and True."""
    (points,), (full,) = read_marks([str(pass_mark).strip()])
    if np.isnan(points) or points > full or full == 0:
        raise InputError(f"'{pass_mark}' is not a pass mark. Type one such as 3 or 75%.")
    return (points, False) if np.isnan(full) else (points / full, True)


def grade(
    written: Coded,
    source: str,
    *,
    full_marks: np.ndarray | float = np.nan,
    correct: Collection[object] | None = None,
    pass_mark: float | str | None = None,
) -> Grades:
    """Judge answers as they are written, with no absences among them.

    Parameters
    ----------
    source : what messages call the file or column.
    full_marks : for each answer, or for all; NaN where unknown. A cell's own "3/4" comes first.
    correct : the values that mean correct. Any other is then incorrect.
    pass_mark : the lowest mark that is correct, or a share of the full mark such as "75%".
    """
    points, own_full = (numbers[written.codes] for numbers in read_marks(written.names))
    full = np.where(np.isnan(own_full), full_marks, own_full)
    shares = points / np.where(full > 0, full, np.nan)
    if correct is not None:
        is_correct = _is_listed(written, source, correct)
    else:
        least, is_share = (1.0, True) if pass_mark is None else parse_pass_mark(pass_mark)
        if not is_share:
            _check_pass_mark(least, points, full, source)
        measures = shares if is_share else points
        is_measured, verdict = ~np.isnan(measures), verdicts(written.names)[written.codes]
        _refuse_unclear(written, ~is_measured & np.isnan(verdict), source)
        is_correct = np.where(is_measured, measures >= least - _ROUNDING, verdict == 1)
    scores = np.where(np.isnan(shares), is_correct, shares).clip(0, 1)
    return Grades(is_correct, scores, int((shares > 1 + _ROUNDING).sum()))


def _is_listed(written: Coded, source: str, correct: Collection[object]) -> np.ndarray:
    if not len(correct):
        raise InputError(f"Say which outcomes in {source} mean correct.")
    wanted = np.array([str(value).strip() for value in correct], dtype=object)
    words = {*map(plain_word, wanted)}
    is_word = np.array([plain_word(name) in words for name in written.names], dtype=bool)
    is_listed = (is_word | np.isin(as_numbers(written.names), as_numbers(wanted)))[written.codes]
    if not is_listed.any():
        raise UnfitChoice(
            f"No outcome in {source} is among those that mean correct ({listed(wanted)}). "
            f"The outcomes are: {listed(sorted(written.names))}."
        )
    return is_listed


def _check_pass_mark(least: float, points: np.ndarray, full: np.ndarray, source: str) -> None:
    stated = full[~np.isnan(full + points)]
    if len(stated) and stated.min() < stated.max():
        raise UnfitChoice(
            f"The full marks in {source} differ, from {stated.min():g} to {stated.max():g}, so a "
            f"pass mark of {least:g} cannot suit them all. Give a share, such as 75%."
        )
    highest = stated[0] if len(stated) else np.nanmax(points, initial=-np.inf)
    if least > highest:
        found = f"the marks go up to {highest:g}" if highest > -np.inf else "there are no marks"
        raise UnfitChoice(
            f"In {source} {found}, so none reaches the pass mark of {least:g}. Give a lower one, "
            "a share such as 75%, or none."
        )


def _refuse_unclear(written: Coded, is_unclear: np.ndarray, source: str) -> None:
    if not is_unclear.any():
        return
    unclear = written.take(np.flatnonzero(is_unclear)).names
    words = unclear[np.isnan(as_numbers(unclear))]
    start = f"It is not clear whether these outcomes in {source} are correct: "
    if len(words):
        raise InputError(
            f"{start}{listed(sorted(words), most=6)}. Say which values mean correct, or absent."
        )
    raise UnknownFullMarks(
        f"{start}{listed(sorted(unclear), most=6)}. Nothing says what they are out of. Give the "
        "full marks, or give a pass mark, or say which values mean correct."
    )
