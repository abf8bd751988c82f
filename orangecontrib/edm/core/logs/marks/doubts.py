"""Why a gradebook's column is not taken for a question. The user can still tick it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.logs.marks.headings import (
    about_other_columns,
    is_question_label,
    may_be_topic,
    mentions_summary,
    names_no_question,
)
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.students import asks_about_student
from orangecontrib.edm.core.logs.marks.totals import scaled_totals, sum_columns
from orangecontrib.edm.core.logs.marks.values import NUMBER, TEXT, VERDICT, kinds_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.marks import is_full_mark_label, read_marks

EMPTY = "it is empty"
NO_FULL_MARK = "it has no full mark, though other columns have"
NO_POINTS = "nobody has points for it, so it may be a poll"
NOT_MARKS = "it holds words, not marks"
_CHANCE = 1e-4
_SMALL_CLASS = 10


@dataclass(frozen=True)
class _Contents:
    """What each column holds. Numbers are NaN where it has none.

    Attributes
    ----------
    points : a row for each student.
    numbers, verdicts, texts : how many cells are of each kind.
    stated : the full mark that the table gives.
    out_of : the lowest and the highest that its cells give, as 3/4 does.
    is_listed : whether a Q-matrix has it.
    """

    headings: list[str]
    points: np.ndarray
    highest: np.ndarray
    numbers: np.ndarray
    verdicts: np.ndarray
    texts: np.ndarray
    stated: np.ndarray
    out_of: tuple[np.ndarray, np.ndarray]
    is_listed: np.ndarray
    is_labelled: np.ndarray


def doubts(
    plan: Plan,
    headings: list[str],
    marks: Coded,
    full_marks: np.ndarray,
    listed_items: Collection[str],
) -> np.ndarray:
    """For each column, the first reason against it; empty for a question.

    `full_marks` has a row for each student, and `marks` the same cells one row after another.
    """
    codes = marks.codes.reshape(full_marks.shape)
    kinds = kinds_of(marks.names, plan.choices)[codes]
    points, out_of = read_marks(marks.names)
    points, out_of = points[codes], out_of[codes[:1] if np.isnan(out_of).all() else codes]
    is_listed = _marked(heading_key(heading) in listed_items for heading in headings)
    columns = _Contents(
        headings,
        points,
        highest=np.fmax.reduce(points),
        numbers=(kinds == NUMBER).sum(axis=0),
        verdicts=(kinds == VERDICT).sum(axis=0),
        texts=(kinds == TEXT).sum(axis=0),
        stated=np.fmax.reduce(full_marks),
        out_of=(np.fmin.reduce(out_of), np.fmax.reduce(out_of)),
        is_listed=is_listed,
        is_labelled=_marked(map(is_question_label, headings)) | is_listed,
    )
    found, is_left = np.full(len(headings), "", object), np.ones(len(headings), dtype=bool)
    for is_doubted, reason in _rules(plan, columns, is_left):
        found[is_left & is_doubted] = reason
        is_left &= ~is_doubted
    return found


def _rules(plan: Plan, columns: _Contents, is_left: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    """Each rule's columns and reason. The caller takes those from `is_left` before the next."""
    platform = plan.platform
    yield columns.numbers + columns.verdicts + columns.texts == 0, EMPTY
    yield columns.stated == 0, "it is worth no points"
    if platform.zeros_are_ungraded:
        # All of a small or weak class may well get a question wrong.
        points = columns.points[:, columns.highest > 0]
        wrong = (points == 0).sum() / max(1, (points >= 0).sum())
        is_unlikely = (columns.numbers > 5) & (wrong**columns.numbers < _CHANCE)
        is_poll = _marked(map(asks_about_student, columns.headings)) | is_unlikely
        yield is_poll & (columns.highest == 0), NO_POINTS
    if not platform.name or platform.has_totals:
        yield _is_named_otherwise(columns), "its heading names no question"
        is_aside = _marked(about_other_columns(columns.headings)) & ~columns.is_listed
        yield is_aside, "other columns hold that question's marks"
        is_graded = columns.is_labelled & (plan.choices.correct is not None)
        is_meant = columns.is_listed | is_graded | (columns.stated > 0)
        yield (columns.numbers + columns.verdicts <= columns.texts) & ~is_meant, NOT_MARKS
        if plan.choices.correct is None:
            yield _holds_raw_answers(plan, columns, is_left), NOT_MARKS
        yield _is_total(columns, is_left), "it is the sum of other columns"
        may_be = ~columns.is_labelled & ~_is_in_series(columns)
        is_scaled = _borne_out(columns, is_left, lambda rows: scaled_totals(rows, is_left, may_be))
        yield is_scaled, "it is the mean or percentage of other columns"
        count = len(columns.points)
        is_serial = (np.arange(1, count + 1) == columns.points.T).all(axis=1)
        is_serial &= ~columns.is_labelled & np.isnan(columns.stated)
        yield is_serial & (count > 4), "it numbers the rows"
    if (is_left & (columns.stated > 0)).any():
        yield np.isnan(columns.stated) & np.isnan(columns.out_of[0]), NO_FULL_MARK


def _is_named_otherwise(columns: _Contents) -> np.ndarray:
    headings, points = columns.headings, columns.points
    is_named = _marked(names_no_question(name) or is_full_mark_label(name) for name in headings)
    is_right_or_wrong = (columns.highest == 1) & ~((points > 0) & (points < 1)).any(axis=0)
    is_topic = is_right_or_wrong & _marked(map(may_be_topic, headings))
    return is_named & ~is_topic & ~columns.is_listed


def _holds_raw_answers(plan: Plan, columns: _Contents, is_left: np.ndarray) -> np.ndarray:
    """Among numbers, in a form or below a question's wording, "False" is what was answered."""
    is_worded = _marked(name.endswith("?") or len(name.split()) > 4 for name in columns.headings)
    is_among_numbers = (is_left & (columns.numbers > 0)).sum() > is_left.sum() / 2
    is_form = heading_key(plan.sheet.headings[0]) == "timestamp"
    is_form |= (is_worded & (columns.texts > 0)).any()
    is_words = (columns.numbers == 0) & ~columns.is_labelled
    # Fractions such as 3/4 and 1/2 are answers too: as marks, they would be out of one number.
    return (is_words & (is_worded | is_among_numbers | is_form)) | np.less(*columns.out_of)


def _is_total(columns: _Contents, is_left: np.ndarray) -> np.ndarray:
    """In a small class a question can equal a sum by chance, so "Q3" is never taken for one."""
    is_called_so = _marked(map(mentions_summary, columns.headings))
    is_numbered = _marked(re.fullmatch(r"\d+\W?[a-z]?\W?", name) for name in columns.headings)
    varies = np.fmin.reduce(columns.points) < columns.highest
    is_telling = (varies | ((columns.stated > 0) & varies.any())) & (len(columns.points) > 2)
    may_be = is_called_so | (is_telling & ~columns.is_labelled & ~is_numbered)
    may_be &= is_called_so | ~_is_in_series(columns)
    may_be &= (columns.highest > 1) & ~columns.is_listed
    if not (may_be & is_left).any():
        return np.zeros_like(may_be)
    return _borne_out(
        columns, is_left, lambda rows: sum_columns(np.where(is_left, rows, np.nan), may_be)
    )


def _is_in_series(columns: _Contents) -> np.ndarray:
    """Mark "Lab 3" after "Lab 2", and "c" after "b", where so few marks could add up by chance."""
    stems = [re.sub(r"\d+|^[a-zA-Z]$", "0", heading) for heading in columns.headings]
    is_alike = _marked(map(str.__eq__, stems, stems[1:]))
    is_beside = np.append(False, is_alike) | np.append(is_alike, False)
    return is_beside & (len(columns.points) <= _SMALL_CLASS)


def _borne_out(
    columns: _Contents, is_left: np.ndarray, find: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The totals that `find` sees in the marks, and also in the full marks if those are stated."""
    is_total, is_stated = find(columns.points), columns.stated > 0
    if not is_stated[is_left & ~is_total].any():
        return is_total
    return np.where(is_stated, find(np.vstack([columns.points, columns.stated])), is_total)


def _marked(flags: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(bool, flags), dtype=bool)
