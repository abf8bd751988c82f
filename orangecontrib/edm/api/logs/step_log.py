"""Reading someone's own table of answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from Orange.data import Table

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.logs.step_table import (
    Reading,
    is_step_table,
    make_reading,
    recounted_reading,
)
from orangecontrib.edm.api.tables import TableLike, as_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as
from orangecontrib.edm.core.logs.marks.answers import read_answers
from orangecontrib.edm.core.logs.marks.choices import (
    COLUMN_ROLES,
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    StepLogChoices,
)
from orangecontrib.edm.core.logs.marks.headings import USUAL_HEADINGS
from orangecontrib.edm.core.logs.marks.judging import judge, make_log, select
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.question_skills import skills_by_item, skills_of
from orangecontrib.edm.core.logs.marks.skills import QMatrix, read_q_matrix, write_skills_sheet
from orangecontrib.edm.core.logs.marks.sources import SourceFile, open_files, plan_files
from orangecontrib.edm.core.logs.marks.transposed import with_students_in_rows
from orangecontrib.edm.core.logs.step_log import StepLog
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.headings import several

Source: TypeAlias = PathLike | Sequence[PathLike] | TableLike
SkillsSheet: TypeAlias = PathLike | TableLike


def read_step_log(
    path_or_table: Source,
    student: str | Sequence[str] | None = None,
    kc: str | Sequence[str] | None = None,
    outcome: str | None = None,
    item: str | Sequence[str] | None = None,
    order: str | Sequence[str] | None = None,
    *,
    correct: object | Collection[object] = None,
    pass_mark: float | str | None = None,
    full_marks: float | Mapping[str, float] | None = None,
    absent: object | Collection[object] = (),
    blank_is_wrong: bool | None = None,
    attempt: str | None = None,
    kc_separator: str | None = None,
    q_matrix: SkillsSheet | None = None,
    skills: Mapping[str, str] | None = None,
    layout: str | None = None,
    questions: Sequence[str] | None = None,
    leave_out: Collection[str] = (),
    merge: bool = True,
    day_first: bool | None = None,
    keep_columns: Sequence[str] | None = None,
    worksheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Make a step table of a file, a workbook of quizzes, a folder, a list of files or a table.

    The meta ``Score`` holds each answer's share of its full mark. Rows left out raise a
    `SkippedRowsWarning`; `step_log_reading` gives the rows themselves.

    Parameters
    ----------
    student, kc, outcome, item, order : headings. None takes the column with a usual heading, if
        there is one, and "" takes none. All but `outcome` may list several columns. Without
        an order column, the rows count as they stand.
    correct : the outcome, or outcomes, that mean correct; any other answer is incorrect.
    pass_mark : the lowest mark that counts as correct, or a share such as "75%". By default only
        full marks do.
    full_marks : the full mark of every question that states none, or full marks by item.
    absent : further values that mean that there is no answer.
    blank_is_wrong : whether an empty cell is a wrong answer, and not an absence.
    attempt : the heading of the column that numbers the tries at a question; "" keeps all tries.
    kc_separator : what parts the skills in a cell, besides ``~~``. By default it is guessed.
    q_matrix : a table of each item's skills, used in place of `kc`.
    skills : skills by item, such as ``{"Q1": "add; carry"}``, used in place of either.
    layout : "log" (a row for each answer) or "gradebook" (a column for each question).
    questions : a gradebook's question columns; by default, all that hold marks.
    leave_out : items not to use.
    merge : whether rows that differ only in their skill are one answer.
    day_first : whether 01/02/2024 is in February. By default the table must show which.
    keep_columns : further columns to keep as text; by default Class, Group, Treatment and Arm.
    worksheet : the one sheet of a workbook, or file in a zip, to read.
    encoding : the code page of text that is not Unicode, such as "cp1251".

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_gradebook.csv"))
    >>> steps.domain.class_var.values
    ('incorrect', 'correct')
    """
    choices = StepLogChoices(
        layout=layout,
        student=student,
        kc=kc,
        outcome=outcome,
        item=item,
        order=order,
        attempt=attempt,
        questions=questions,
        correct=None if correct is None else _values(correct),
        pass_mark=pass_mark,
        full_marks=full_marks,
        absent=_values(absent or ()),
        blank_is_wrong=blank_is_wrong,
        kc_separator=kc_separator,
        skills=skills or {},
        used=dict.fromkeys(several(leave_out), False),
        merge=merge,
        day_first=day_first,
        keep_columns=None if keep_columns is None else several(keep_columns),
        encoding=encoding,
    )
    return step_log_reading(path_or_table, choices, q_matrix, worksheet).data_with_warning()


def step_log_reading(
    source: Source,
    choices: StepLogChoices | None = None,
    q_matrix: SkillsSheet | None = None,
    worksheet: str | None = None,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_step_log`, with the skipped rows and the reader's notes.

    A step table, given with no columns chosen, has its opportunities recounted.

    Examples
    --------
    >>> reading = step_log_reading(sample_path("simulated_gradebook.csv"))
    >>> reading.students
    56
    """
    source, choices = as_table(source), choices or StepLogChoices()
    if is_for_recounting(source, choices, q_matrix):
        return recounted_reading(source, progress)
    files = open_source(source, choices, worksheet)
    plans = plan_source(source, files, choices, q_matrix, forgiving=False)
    matrix = open_q_matrix(q_matrix, choices)
    answers = read_answers(plans, choices, matrix, part_of(progress, 0, 0.6))
    selection = select(answers, choices)
    skills = skills_of(answers, selection.is_used, choices, matrix)
    log = make_log(answers, selection, judge(answers, selection, choices), skills, choices)
    return finish_reading(log, [quiz.plan for quiz in answers.quizzes], progress)


def write_q_matrix(data: TableLike, path: PathLike) -> None:
    """Save each question's skills, in the active skill model, as a CSV file for `q_matrix`.

    Examples
    --------
    >>> path = sample_path("simulated_gradebook.csv")
    >>> write_q_matrix(read_step_log(path), "skills.csv")
    >>> "KC (Q-matrix)" in read_step_log(path, q_matrix="skills.csv").domain
    True
    """
    table = steps.as_step_table(as_table(data))
    items = text_column(table, steps.require_column(table.domain, "item"))
    kcs = text_column(table, steps.kc_columns(table.domain)[0])
    write_skills_sheet(path, items.names, skills_by_item(items, kcs))


def is_for_recounting(source: Source, choices: StepLogChoices, q_matrix: object) -> bool:
    if choices.layout not in (None, LOG, GRADEBOOK, STEP_TABLE):
        raise InputError(f"The layout is '{LOG}' or '{GRADEBOOK}', not '{choices.layout}'.")
    is_untouched = all(getattr(choices, role) is None for role in ("layout", *COLUMN_ROLES))
    is_untouched &= q_matrix is None and not choices.skills and not choices.used
    return is_step_table(source) and (choices.layout == STEP_TABLE or is_untouched)


def open_source(source: Source, choices: StepLogChoices, worksheet: str | None) -> list[SourceFile]:
    if isinstance(source, Table):
        sheet = as_sheet(source)
        files = [SourceFile(sheet.name, [sheet])]
    else:
        files = open_files(source, choices, worksheet)
    sheets = iter(with_students_in_rows([each for file in files for each in file.sheets], choices))
    return [SourceFile(file.name, [*islice(sheets, len(file.sheets))]) for file in files]


def plan_source(
    source: Source,
    files: list[SourceFile],
    choices: StepLogChoices,
    q_matrix: object,
    *,
    forgiving: bool,
) -> list[Plan]:
    choices = replace(choices, layout=None) if choices.layout == STEP_TABLE else choices
    plans = plan_files(files, choices, has_q_matrix=q_matrix is not None, forgiving=forgiving)
    if isinstance(source, Table):
        (plan,) = plans
        for column in (*plan.columns("student"), *plan.columns("item")):
            if (heading := plan.sheet.headings[column]) in source.domain:
                steps.refuse_rounded_names(source, source.domain[heading])
    return plans


@reading_as("skills")
def open_q_matrix(source: SkillsSheet | None, choices: StepLogChoices) -> QMatrix | None:
    if source is None:
        return None
    known = [*USUAL_HEADINGS["item"], *USUAL_HEADINGS["kc"]]
    sheet = as_sheet(as_table(source), known, encoding=choices.encoding)
    return read_q_matrix(sheet, choices.kc_separator)


def finish_reading(log: StepLog, plans: list[Plan], progress: Progress) -> Reading:
    platform = ", ".join(dict.fromkeys(filter(None, (plan.platform.name for plan in plans))))
    if platform:
        log.account.notes.insert(0, f"Recognised as: {platform}.")
    reading = make_reading(log, next(iter(log.models)), progress=part_of(progress, 0.7, 1))
    return replace(reading, platform=platform)


def _values(given: object) -> Collection[object]:
    return given if isinstance(given, Collection) and not isinstance(given, str) else [given]
