"""The answers in one table, still as they are written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import condition_columns, read_conditions
from orangecontrib.edm.core.logs.marks.choices import several
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.students import refuse_rounded_ids, tidy_ids
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import joined, recoded, same_text
from orangecontrib.edm.core.tables.notes import ReadingNotes

SUMMARY = "A summary, not a student"


class Column(NamedTuple):
    """A gradebook's column. `doubt` says why it is not taken for a question unless one asks."""

    heading: str
    doubt: str = ""
    is_repeat: bool = False


@dataclass(frozen=True)
class Rows:
    """A table's rows that name a student. `clock` has the columns that order them, from 0."""

    clock: Cells
    numbers: np.ndarray
    students: Coded
    ids: Coded
    details: dict[str, Coded]


@dataclass(frozen=True)
class Quiz:
    """An entry for each answer, blank ones too, in the order in which they stand.

    Attributes
    ----------
    row : each answer's place among `rows`.
    full_marks : NaN where the table states none.
    skills, model : as the table gives them, and the name of that skill model.
    attempts : which try each answer was, if a column says.
    scores : each answer's share of its full mark, if a column gives that beside right or wrong.
    columns : by item, a gradebook's columns.
    """

    plan: Plan
    notes: ReadingNotes
    rows: Rows
    row: np.ndarray
    items: Coded | None
    marks: Coded
    full_marks: np.ndarray
    skills: Coded | None = None
    model: str = "Skills"
    attempts: np.ndarray | None = None
    scores: np.ndarray | None = None
    columns: dict[str, Column] = field(default_factory=dict)


def row_columns(plan: Plan) -> list[int]:
    """The columns that say something about a whole row."""
    kept = plan.columns("keep_columns")
    student_id = [] if plan.student_id is None else [plan.student_id]
    ordering = plan.columns("order")
    return [*plan.columns("student"), *student_id, *ordering, *kept, *condition_columns(plan.sheet)]


def student_names(plan: Plan, cells: Cells) -> Coded:
    """Each row's student, by name or, where a platform has none for them, by ID."""
    parts = [*map(cells.text, plan.columns("student"))]
    names = joined(parts, lambda texts: " ".join(filter(None, texts))) if parts[1:] else parts[0]
    if plan.student_id is not None:
        ids = tidy_ids(cells.text(plan.student_id))
        names = joined([names, ids], lambda texts: texts[0].removeprefix("#") or texts[1])
    return names


def without_strangers(plan: Plan, cells: Cells, notes: ReadingNotes) -> Cells:
    """The rows that name a student."""
    names = student_names(plan, cells)
    heading = " ".join(cells.headings[column] for column in plan.columns("student"))
    is_blank = names.is_blank()
    is_heading = (names.names == heading)[names.codes] & ~is_blank
    notes.skip("Repeats the header", cells.rows[is_heading])
    notes.skip("No student", cells.rows[is_blank])
    return cells.where(~(is_heading | is_blank))


def read_rows(plan: Plan, cells: Cells, notes: ReadingNotes) -> Rows:
    notes.require_rows(cells)
    students = student_names(plan, cells)
    refuse_rounded_ids(cells, plan.columns("student")[0], students)
    ids = same_text("", len(cells))
    if plan.student_id is not None:
        ids = tidy_ids(cells.text(plan.student_id))
    order = plan.columns("order")
    clock = replace(
        cells,
        headings=[cells.headings[column] for column in order],
        columns={place: cells.columns[column] for place, column in enumerate(order)},
    )
    names = several(plan.choices.keep_columns)
    kept = dict(zip(names, map(cells.text, plan.columns("keep_columns")), strict=True))
    details = read_conditions(cells, condition_columns(plan.sheet)) | kept
    return Rows(clock, notes.places_among_all(cells.rows), students, ids, details)


def end_to_end(parts: Sequence[Coded]) -> Coded:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.names) for part in parts)], dtype=np.int32)
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return recoded(codes, (name for part in parts for name in part.names))
