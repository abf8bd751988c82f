"""The answers in one table, still as they are written."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import condition_columns, read_conditions
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.students import refuse_rounded_ids, tidy_ids
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded, same_text
from orangecontrib.edm.core.tables.headings import several
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import listed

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
    naming = [*plan.columns("student"), *plan.spare_names, *student_id]
    return [*naming, *ordering, *kept, *condition_columns(plan.sheet)]


def student_names(plan: Plan, cells: Cells) -> Coded:
    """Each row's student, by ID where the name is missing, and by name where the ID is."""
    names = _in_words(cells, plan.columns("student"))
    if plan.spare_names and names.is_blank().any():
        names = _filled_in(names, _in_words(cells, plan.spare_names))
    if plan.student_id is not None:
        ids = tidy_ids(cells.text(plan.student_id))
        names = joined([names, ids], lambda texts: texts[0].removeprefix("#") or texts[1])
    return names


def _in_words(cells: Cells, columns: Sequence[int]) -> Coded:
    parts = [*map(cells.text, columns)]
    return joined(parts, lambda texts: " ".join(filter(None, texts))) if parts[1:] else parts[0]


def _filled_in(ids: Coded, names: Coded) -> Coded:
    """A blank becomes the one ID that its name has in other rows, or else the name."""
    pairs = Groups.by(ids.codes, names.codes).first
    known: dict[str, list[str]] = defaultdict(list)
    for own, name in zip(ids.take(pairs).cells(), names.take(pairs).cells(), strict=True):
        known[name] += [own] if own and name else []
    spare = {name: found[0] if len(found) == 1 else name for name, found in known.items()}
    return joined([ids, names], lambda texts: texts[0] or spare[texts[1]])


def without_strangers(plan: Plan, cells: Cells, notes: ReadingNotes) -> Cells:
    """The rows that name a student."""
    names = student_names(plan, cells)
    heading = " ".join(cells.headings[column] for column in plan.columns("student"))
    is_blank = names.is_blank()
    is_heading = (names.names == heading)[names.codes] & ~is_blank
    if plan.spare_names:
        is_spare = _in_words(cells, plan.columns("student")).is_blank() & ~is_blank
        if is_spare.any():
            rows = listed(map(str, cells.rows[is_spare]))
            notes.caution(f"These rows of {cells.name} have no '{heading}', so go by name: {rows}.")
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
