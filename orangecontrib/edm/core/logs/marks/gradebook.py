"""Gradebooks: a row for each student, and a column for each question."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.answers import (
    Q_MATRIX_MODEL,
    Answers,
    read_details,
    read_students,
    uncounted,
)
from orangecontrib.edm.core.logs.marks.choices import SUMMARY_ROW, StepLogChoices, labelled, several
from orangecontrib.edm.core.logs.marks.order import read_order, with_order
from orangecontrib.edm.core.logs.marks.skills import QMatrix, read_skills
from orangecontrib.edm.core.logs.step_log import Places, StepLog
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded, same_text
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import no_answers
from orangecontrib.edm.core.tables.sheet import Sheet, listed

# Rows that are about the questions, by what stands in place of a student's name.
_SKILL_ROW = r"(skill|kc|topic|standard|concept|objective)s?"
_MARKS_ROW = r"max(imum|\.)? (points|score|marks?)|points possible|out of|full marks"


def read_gradebook(
    sheet: Sheet, choices: StepLogChoices, q_matrix: QMatrix | None, progress: Progress
) -> Answers:
    """Questions count as practised from left to right. `choices` must be complete."""
    headings = {sheet.headings[sheet.require(name)] for name in several(choices.questions)}
    columns = [column for column, heading in enumerate(sheet.headings) if heading in headings]
    cells, student, account = read_students(sheet, choices, columns, progress)
    if not columns:
        raise InputError(f"Choose the columns of {sheet.name} that hold the questions.")
    questions = Coded.of(np.array([sheet.headings[column] for column in columns], dtype=object))

    names = cells.text(student)
    is_skills, is_marks = labelled(names, _SKILL_ROW), labelled(names, _MARKS_ROW)
    skill_rows, marks_rows = cells.where(is_skills), cells.where(is_marks)
    cells = cells.where(~(is_skills | is_marks))
    is_summary = labelled(cells.text(student), SUMMARY_ROW)
    cells = account.without(cells, is_summary, "A summary, not a student")
    cells = with_order(sheet, cells, choices, account)
    account.require_rows(cells)
    students = cells.text(student)
    if not choices.order:
        _refuse_namesakes(cells, student, students)
    row_order = read_order(sheet, cells, choices, students, account)[0]

    marks = _row_by_row(cells, columns)
    answered = np.flatnonzero(~no_answers(marks))
    rows, question = np.divmod(answered, len(columns))
    account.require_rows(
        account.without(cells, np.bincount(rows, minlength=len(cells)) == 0, "No answers")
    )
    if empty := len(marks) - len(answered):
        account.notes.append(f"{empty:,} cell(s) hold no answer, and do not count as practice.")
    further = *several(choices.student), *several(choices.order), *choices.keep_columns
    used = {*columns, *map(sheet.require, further)}
    if ignored := [
        name for column, name in enumerate(sheet.headings) if name and column not in used
    ]:
        account.notes.append(f"Not taken for questions: {listed(ignored)}.")

    if q_matrix is not None:
        model, kcs = Q_MATRIX_MODEL, q_matrix.kcs_of(questions, account)
    else:
        model, kcs = "Skills", _skills(skill_rows, columns, choices, account)
    full_marks = None
    if len(marks_rows):
        full_marks = as_numbers(_row_by_row(marks_rows, columns).cells())[question]
        if choices.correct is None and choices.pass_mark is None:
            account.notes.append(
                f"Only the full marks of row {marks_rows.rows[0]} count as correct."
            )
    log = StepLog(
        name=sheet.name,
        file_rows=cells.rows[rows],
        numbers=np.arange(1.0, len(rows) + 1),
        order=(row_order[rows] - 1) * len(columns) + question + 1,
        students=students.take(rows),
        places=Places(),
        items=questions.take(question),
        outcomes=marks.take(answered),
        details={
            name: text.take(rows) for name, text in read_details(sheet, cells, choices).items()
        },
        models=uncounted(model, kcs.take(question)),
        account=account,
    )
    return Answers(log, moments=answered, full_marks=full_marks)


def _row_by_row(cells: Cells, columns: Sequence[int]) -> Coded:
    """The cells of these columns, in reading order."""
    texts = [*map(cells.text, columns)]
    offsets = np.cumsum([0, *(len(text.names) for text in texts[:-1])])
    codes = np.column_stack([text.codes for text in texts]) + offsets
    return recoded(codes.ravel(), (name for text in texts for name in text.names))


def _skills(
    rows: Cells, columns: Sequence[int], choices: StepLogChoices, account: ReadingNotes
) -> Coded:
    """Each question's skills, from the gradebook's own rows of them."""
    if not len(rows):
        account.notes.append(
            "All questions count as one skill. To name their skills, add a Q-matrix, or a row "
            "that has 'Skill' in place of a student's name."
        )
        return same_text("all questions", len(columns))
    cells = _row_by_row(rows, columns)
    each_row = [cells.take(part) for part in np.split(np.arange(len(cells)), len(rows))]
    return read_skills(each_row, choices.kc_separator, account)


def _refuse_namesakes(cells: Cells, column: int, students: Coded) -> None:
    again = np.flatnonzero(Groups.by(students.codes).places())
    if len(again):
        name = students.names[students.codes[again[0]]]
        problem = (
            f"'{name}' has an earlier row too. Give each student a name of their own or, if "
            "students have a row for each sitting, choose the column that orders the sittings."
        )
        raise cells.error(again[0], column, problem)
