"""The answers in someone's own table, be it a row for each answer or a gradebook."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import (
    condition_columns,
    kc_columns,
    read_conditions,
)
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices, several
from orangecontrib.edm.core.logs.marks.order import read_order, with_order
from orangecontrib.edm.core.logs.marks.skills import QMatrix, read_skills
from orangecontrib.edm.core.logs.merging import merge_answers
from orangecontrib.edm.core.logs.step_log import Places, StepLog
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import same_text
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import judge, no_answers
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.spelling import one_spelling

Q_MATRIX_MODEL = "Q-matrix"


@dataclass(frozen=True)
class Answers:
    """A log whose outcomes are still as written, and whose one KC model is not yet counted.

    Attributes
    ----------
    moments : equal for rows that the order column does not tell apart; None without one.
    is_exact : whether the moments look fine enough to tell every answer from the next.
    full_marks : the most that each answer could score, where the table says.
    """

    log: StepLog
    moments: np.ndarray | None = None
    is_exact: bool = False
    full_marks: np.ndarray | None = None

    def judged(self, choices: StepLogChoices) -> Coded:
        marks = self.full_marks if choices.pass_mark is None else choices.pass_mark
        if choices.pass_mark and not (as_numbers(self.log.outcomes.names) >= marks).any():
            raise InputError(f"No mark in {self.log.name} reaches the pass mark of {marks:g}.")
        return judge(self.log.outcomes, self.log.name, correct=choices.correct, pass_marks=marks)

    def steps(self, judged: Coded, *, merge: bool) -> StepLog:
        log = replace(self.log, outcomes=judged)
        if merge:
            log = merge_answers(log, self.moments, drop_repeats=self.is_exact)
        ((name, model),) = log.models.items()
        counted = KCModel.counted(unite_columns([model.kcs]), log.students, log.order)
        return replace(log, models={name: counted})


def uncounted(name: str, kcs: Coded) -> dict[str, KCModel]:
    return {name: KCModel(kcs, same_text("", len(kcs)))}


def chosen_columns(sheet: Sheet, headings: str | Sequence[str] | None, role: str) -> list[int]:
    if not headings:
        raise InputError(
            f"Choose the {role} column of {sheet.name}. Its columns are: {listed(sheet.headings)}."
        )
    return [*map(sheet.require, several(headings))]


def read_students(
    sheet: Sheet, choices: StepLogChoices, columns: Sequence[int], progress: Progress
) -> tuple[Cells, int, ReadingNotes]:
    """Read these columns and those that every layout has. Also gives the student's column."""
    student = chosen_columns(sheet, choices.student, "student")
    further = map(sheet.require, (*several(choices.order), *choices.keep_columns))
    cells = sheet.read([*student, *columns, *further, *condition_columns(sheet)], progress)
    account = ReadingNotes.of(sheet)
    return account.with_students(cells.with_joined(student, " "), student[0]), student[0], account


def read_details(sheet: Sheet, cells: Cells, choices: StepLogChoices) -> dict[str, Coded]:
    kept = {heading: cells.text(sheet.require(heading)) for heading in choices.keep_columns}
    return read_conditions(cells, condition_columns(sheet)) | kept


def read_answer_rows(
    sheet: Sheet, choices: StepLogChoices, q_matrix: QMatrix | None, progress: Progress
) -> Answers:
    """A table with a row for each answer. `choices` must be complete."""
    chosen_columns(sheet, choices.student, "student")
    outcome = chosen_columns(sheet, choices.outcome, "outcome")[0]
    item = chosen_columns(sheet, choices.item, "item") if choices.item or q_matrix else []
    skills = []
    if q_matrix is None:
        headings = [sheet.headings[c] for c in chosen_columns(sheet, choices.kc, "skill")]
        skills = [column for column, heading in enumerate(sheet.headings) if heading in headings]
    cells, student, account = read_students(sheet, choices, [outcome, *skills, *item], progress)

    cells = account.without(cells, no_answers(cells.text(outcome)), "No outcome")
    cells = with_order(sheet, cells, choices, account)
    account.require_rows(cells)
    students = one_spelling(cells.text(student), "Students", account)
    order, moments, is_exact = read_order(sheet, cells, choices, students, account)
    items = None
    if item:
        items = one_spelling(cells.with_joined(item, " | ").text(item[0]), "Items", account)
    if q_matrix is not None and items is not None:
        models = uncounted(Q_MATRIX_MODEL, q_matrix.kcs_of(items, account))
    else:
        names = (name for name, some in kc_columns(sheet).items() if skills[0] in some)
        kcs = read_skills([*map(cells.text, skills)], choices.kc_separator, account)
        models = uncounted(next(names, sheet.headings[skills[0]]), kcs)
    log = StepLog(
        name=sheet.name,
        file_rows=cells.rows,
        numbers=account.places_among_all(cells.rows),
        order=order,
        students=students,
        places=Places(),
        items=items,
        outcomes=cells.text(outcome),
        details=read_details(sheet, cells, choices),
        models=models,
        account=account,
    )
    return Answers(log, moments, is_exact)
