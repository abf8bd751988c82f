"""Gradebooks: a row for each student, and a column for each question."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from orangecontrib.edm.core.logs.marks.doubts import EMPTY, doubts
from orangecontrib.edm.core.logs.marks.exports import final_marks, named_by_wording
from orangecontrib.edm.core.logs.marks.headings import may_name_full_marks, names_skill_row
from orangecontrib.edm.core.logs.marks.order import is_unordered
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.question_columns import (
    MarkColumn,
    candidate_columns,
    column_beside,
    stated_full_marks,
)
from orangecontrib.edm.core.logs.marks.quiz import (
    SUMMARY,
    Column,
    Quiz,
    Rows,
    end_to_end,
    read_rows,
    row_columns,
    student_names,
    without_strangers,
)
from orangecontrib.edm.core.logs.marks.skills import read_skills
from orangecontrib.edm.core.logs.marks.totals import summary_rows
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded, same_text
from orangecontrib.edm.core.tables.headings import QUIZZES, names_summary_row
from orangecontrib.edm.core.tables.marks import is_full_mark_label, read_marks
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.times import read_times

_LABEL_COLUMNS = _TOP_ROWS = 3
_EXTREME = re.compile(r"(?i)(min|max)(imum)?[.:]?")


def read_gradebook(plan: Plan, listed_items: Collection[str], progress: Progress) -> Quiz | None:
    """Questions count as practised from left to right. None if no column could be a question.

    `listed_items` are the keys of those in a Q-matrix.
    """
    sheet, platform, notes = plan.sheet, plan.platform, ReadingNotes()
    notes.caution_about_encoding(sheet)
    table = sheet.read(None, progress)
    columns = candidate_columns(plan, table)
    if not columns:
        return None
    if platform.time:
        columns = _by_time(plan, table, columns)
    width, places = len(columns), [column.place for column in columns]

    def beside(heading: str) -> Coded | None:
        found = [column_beside(sheet, column, heading) for column in columns] if heading else []
        return _row_by_row(table, found) if any(c is not None for c in found) else None

    marks = final_marks(platform, _row_by_row(table, places), beside)
    codes = marks.codes.reshape(len(table), width)
    points = read_marks(marks.names)[0][codes]
    labels = _row_labels(plan, table)
    is_student = _vouched_for(plan, table)
    is_skills = _labelled(labels, names_skill_row) & ~is_student
    is_full = _full_mark_rows(labels, marks.names[codes[:_TOP_ROWS]], points, is_skills)
    is_full &= ~is_student
    above = [
        (next(filter(str.strip, row), "").strip(), [_cell(row, place) for place in places])
        for row in sheet.top[: sheet.header_row - 1]
    ]
    skill_rows = [
        *marks.names[codes[is_skills]],
        *(r for name, r in above if names_skill_row(name)),
    ]
    full_rows = [
        *marks.names[codes[is_full]],
        *(r for name, r in above if is_full_mark_label(name) or may_name_full_marks(name)),
    ]

    cells = replace(table, columns={column: table.columns[column] for column in row_columns(plan)})
    is_share = _percentage_rows(marks, width) & ~is_full
    stated = stated_full_marks(plan, table, columns, full_rows, points)
    is_left, highest = ~(is_skills | is_full | is_share), np.fmax.reduce(np.atleast_2d(stated))
    is_summary = (_summaries(labels, points, highest, is_left) | is_share) & ~is_student
    if platform.not_students:
        is_summary |= _labelled(labels, re.compile(platform.not_students, re.I).fullmatch)
    if platform.ends_with_average and (before_total := range(min(places) - 1))[2:]:
        for index in range(len(table))[-2:]:  # the group's average, and everyone's
            is_summary[index] |= sum(bool(table.cell(index, c)) for c in before_total) == 1
    notes.skip(SUMMARY, cells.rows[is_summary])
    cells = without_strangers(plan, cells.where(~(is_skills | is_full | is_summary)), notes)
    rows = _sittings(plan, cells, notes)
    _warn_of_several_quizzes(plan, table, notes)
    kept = np.searchsorted(table.rows, rows.clock.rows)
    answers = (kept[:, None] * width + np.arange(width)).ravel()
    marks, points = Coded(marks.codes[answers], marks.names), points[kept]

    stated = stated_full_marks(plan, table, columns, full_rows, points)
    full_marks = np.broadcast_to(stated, (len(table), width))[kept]
    headings = [column.groups.get("item", column.heading) for column in columns]
    found = doubts(plan, headings, marks, full_marks, listed_items)
    is_unsolved = (found == "") & (np.fmax.reduce(points) == 0)
    if platform.zeros_are_ungraded and is_unsolved.any():
        names = listed(columns[index].item for index in np.flatnonzero(is_unsolved))
        notes.caution(f"Nobody has points for these, so untick any that is a poll: {names}.")
    shown = np.flatnonzero(np.tile(found != EMPTY, len(kept)))
    row, question = np.divmod(shown, width)
    items = recoded(question, (column.item for column in columns))
    if (wordings := beside(platform.wording)) is not None:
        items = named_by_wording(items, wordings.take(answers[shown]), row)
    skills = None
    if skill_rows:
        texts = [Coded.of(np.array(cells, dtype=object)) for cells in skill_rows]
        skills = read_skills(texts, plan.choices.kc_separator, notes).take(question)
    described = {
        column.item: Column(column.heading, doubt, column.heading != sheet.headings[column.place])
        for column, doubt in zip(columns, found, strict=True)
        if doubt != EMPTY
    }
    marks, full_marks = Coded(marks.codes[shown], marks.names), full_marks.ravel()[shown]
    return Quiz(plan, notes, rows, row, items, marks, full_marks, skills, columns=described)


def _row_by_row(cells: Cells, columns: Sequence[int | None]) -> Coded:
    """The cells of these columns, in reading order."""
    blank = same_text("", len(cells))
    texts = end_to_end([blank if column is None else cells.text(column) for column in columns])
    return Coded(texts.codes.reshape(len(columns), -1).T.ravel(), texts.names)


def _cell(row: Sequence[str], place: int) -> str:
    return row[place].strip() if place < len(row) else ""


def _row_labels(plan: Plan, cells: Cells) -> Coded:
    """Each row's student or, where there is none, the first thing written in it."""
    labels = student_names(plan, cells).cells()
    for column in range(min(_LABEL_COLUMNS, len(cells.headings))):
        labels = np.where(labels == "", cells.text(column).cells(), labels)
    return Coded.of(labels)


def _vouched_for(plan: Plan, cells: Cells) -> np.ndarray:
    """Mark the rows to which a platform gives an ID or a time: whatever they hold, a student's."""
    is_vouched = np.zeros(len(cells), dtype=bool)
    if not plan.platform.name:
        return is_vouched
    student_id = [] if plan.student_id is None else [plan.student_id]
    for column in (*student_id, *plan.columns("order")):
        is_vouched |= _labelled(cells.text(column), re.compile(r"[\d@]").search)
    return is_vouched


def _labelled(labels: Coded, test: Callable[[str], object]) -> np.ndarray:
    return np.array([bool(test(name)) for name in labels.names], dtype=bool)[labels.codes]


def _full_mark_rows(
    labels: Coded, top: np.ndarray, points: np.ndarray, is_skills: np.ndarray
) -> np.ndarray:
    """Mark the rows of full marks. `top` has the first few rows as written."""
    is_full = _labelled(labels, is_full_mark_label)
    if _labelled(labels, re.compile(r"(?i)min(imum|\.)").fullmatch).any():
        is_full[_TOP_ROWS - 1 :] &= ~_labelled(labels, _EXTREME.fullmatch)[_TOP_ROWS - 1 :]
    for index, row in enumerate(top):
        is_full[index] |= any(row) and all(text.startswith("/") for text in row if text)
    first = int(is_skills.argmin())
    label, own = labels.names[labels.codes[first]], points[first]
    # "Points" could be sums and Max a student, so the row must come first and bound the marks.
    if not is_full.any() and may_name_full_marks(label) and not (points > own).any():
        is_name = label.casefold() == "max" and not ((own > 1).any() and not (own == 0).any())
        are_sums = len(points) > 3 and np.allclose(np.nansum(points, 0), 2 * np.nan_to_num(own))
        is_full[first] = not is_name and not are_sums
    return is_full


def _percentage_rows(marks: Coded, width: int) -> np.ndarray:
    """Mark a row or two of percentages below marks that are none."""
    is_share = np.array([text.endswith("%") for text in marks.names], dtype=bool)
    if not is_share.any():
        return np.zeros(len(marks) // width, dtype=bool)
    counts = is_share[marks.codes].reshape(-1, width).sum(axis=1)
    is_last = np.arange(len(counts)) >= max(2, len(counts) - _TOP_ROWS)
    return is_last & (counts > width / 2) & (counts[~is_last].max() <= min(1, width - 2))


def _summaries(
    labels: Coded, points: np.ndarray, full: np.ndarray, is_left: np.ndarray
) -> np.ndarray:
    """Mark the rows that are about the class, by their label or else by their values."""
    is_summary = is_left & _labelled(labels, names_summary_row)
    is_extreme = is_left & _labelled(labels, _EXTREME.fullmatch)
    # Min and Max are names too, unless they bound the marks and stand among other summaries.
    if is_extreme.sum() == 1 and is_summary.any():  # one who counts towards the mean is a student
        means = np.ma.masked_invalid(points[is_left & ~is_summary]).mean(axis=0).filled(np.nan)
        is_extreme &= ~(abs(points[is_summary] - means) < 0.006).all(axis=1).any()
    if is_extreme.any():
        others = points[is_left & ~is_summary & ~is_extreme]
        is_within = np.where(
            _labelled(labels, lambda label: label[:3].casefold() == "max")[:, None],
            points < np.fmax.reduce(others, initial=-np.inf),
            points > np.fmin.reduce(others, initial=np.inf),
        )
        is_extreme &= ~is_within.any(axis=1) & (len(others) > 0)
    rest = np.flatnonzero(is_left & ~is_summary & ~is_extreme)
    is_summary[rest[: summary_rows(points[rest[::-1]], full)]] = True
    rest = rest[~is_summary[rest]]
    is_summary[rest[len(rest) - summary_rows(points[rest], full) :]] = True
    is_below = np.arange(len(labels)) > rest[~is_summary[rest]].max(initial=-1)
    is_extreme &= is_below
    return is_summary | (is_extreme & ((is_summary | is_extreme)[is_below].sum() > 1))


def _sittings(plan: Plan, cells: Cells, notes: ReadingNotes) -> Rows:
    """The students' rows. A student may have several only if something puts those in order."""
    rows = read_rows(plan, cells, notes)
    students = Groups.by(rows.students.codes, rows.ids.codes)
    is_repeated = students.sizes()[students.codes] > 1
    if not rows.clock.columns:
        if is_repeated.any() and not plan.platform.name:
            index = int(students.places().argmax())
            problem = (
                f"'{rows.students.cells()[index]}' has an earlier row too. Give each student a "
                "name of their own or, if students have a row for each sitting, choose the column "
                "that orders the sittings."
            )
            raise cells.error(index, plan.columns("student")[0], problem)
        if is_repeated.any():
            notes.caution(
                f"{cells.name} has no times to order retakes by: they count as they stand."
            )
        return rows

    is_blank = np.any([is_unordered(rows.clock, column) for column in rows.clock.columns], axis=0)
    is_lost = is_blank & (is_repeated | is_blank.all())
    if is_lost.any():
        reason = f"No '{rows.clock.headings[0]}' to order it by"
        return _sittings(plan, notes.without(cells, is_lost, reason), notes)
    # A student's only row needs no time of its own, so it borrows a classmate's.
    lenders = np.where(is_blank, is_blank.argmin(), np.arange(len(cells)))
    columns = {
        place: column.dictionary.take(column.indices.take(lenders)).dictionary_encode()
        for place, column in rows.clock.columns.items()
    }
    return replace(rows, clock=replace(rows.clock, columns=columns))


def _warn_of_several_quizzes(plan: Plan, cells: Cells, notes: ReadingNotes) -> None:
    quiz, names = plan.sheet.find(*QUIZZES), student_names(plan, cells)
    if quiz is not None and Groups.by(names.codes).varies(cells.text(quiz).codes).any():
        notes.caution(
            f"Each column of {cells.name} counts as one question, whatever the row's "
            f"'{cells.headings[quiz]}'. If the questions differ, give each quiz a sheet of its own."
        )


def _by_time(plan: Plan, cells: Cells, columns: list[MarkColumn]) -> list[MarkColumn]:
    """The columns in the order in which the class answered them."""
    found = [column_beside(plan.sheet, column, plan.platform.time) for column in columns]
    texts = _row_by_row(cells, found)
    rows = np.arange(len(texts)) // len(columns)
    coded = pa.DictionaryArray.from_arrays(texts.codes, pa.array(texts.names, pa.string()))
    clock = Cells(cells.name, [plan.platform.time], cells.rows[rows], {0: coded}, cells.pulse)
    (times,) = read_times(clock, [0], rows, plan.choices.day_first, ReadingNotes())
    middles = np.ma.median(np.ma.masked_invalid(times.reshape(len(cells), -1)), axis=0)
    # A column without times stays behind the one on its left.
    keys = np.where(middles.mask, np.maximum.accumulate(middles.filled(0)), middles.filled(0))
    return [columns[index] for index in np.argsort(keys, kind="stable")]
