"""Reading someone's own table of answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from Orange.data import Table

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_table import (
    Reading,
    is_step_table,
    make_reading,
    recounted_reading,
)
from orangecontrib.edm.api.tables import TableLike, as_sheet, as_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as
from orangecontrib.edm.core.logs.marks.answers import Answers, read_answers
from orangecontrib.edm.core.logs.marks.choices import (
    COLUMN_ROLES,
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    StepLogChoices,
)
from orangecontrib.edm.core.logs.marks.corrections import with_saved_corrections
from orangecontrib.edm.core.logs.marks.judging import judge, make_log, select
from orangecontrib.edm.core.logs.marks.layout import QUESTION, STUDENT, SheetLayout
from orangecontrib.edm.core.logs.marks.skills import (
    QMatrix,
    read_q_matrix,
    skills_by_item,
    skills_of,
    write_skills_sheet,
)
from orangecontrib.edm.core.logs.marks.sources import (
    SourceFile,
    lay_out,
    open_files,
    require_columns,
)
from orangecontrib.edm.core.logs.step_log import StepLog
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.headings import QUESTIONS, SKILLS, several
from orangecontrib.edm.core.tables.keys import KEY_HEADINGS, AnswerKey, read_key
from orangecontrib.edm.core.tables.sheet import listed

Source: TypeAlias = PathLike | Collection[PathLike] | TableLike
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
    key: SkillsSheet | None = None,
    shares: Mapping[str, float | None] | None = None,
    cells: Mapping[str, str] | None = None,
    corrections: PathLike | None = None,
    quiz_order: Sequence[str] | None = None,
    sheet_is_student: bool | None = None,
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
    key : a table of the right answers, against which the students' answers are marked.
    shares : what each grade is worth, such as ``{"Green": 1, "Amber": 0.5}``; None for no answer.
    cells : what cells are, such as ``{"H:H": "left out", "Quiz 2!3:3": "full marks"}``.
    corrections : a file of corrections that Step Log has saved.
    quiz_order : the titles of the sheets or files, in the order in which they were set.
    sheet_is_student : whether each sheet holds the answers of the one student in its title.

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
        shares=shares or {},
        cells=cells or {},
        quiz_order=quiz_order,
        sheet_is_student=sheet_is_student,
    )
    if corrections is not None:
        choices = with_saved_corrections(choices, corrections)
    reading = step_log_reading(path_or_table, choices, q_matrix, worksheet, key=key)
    return reading.data_with_warning()


def step_log_reading(
    source: Source,
    choices: StepLogChoices | None = None,
    q_matrix: SkillsSheet | None = None,
    worksheet: str | None = None,
    progress: Progress = no_progress,
    key: SkillsSheet | None = None,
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
    if key is None and is_for_recounting(source, choices, q_matrix):
        return recounted_reading(source, progress)
    files, matrix = open_source(source, choices, worksheet), open_q_matrix(q_matrix, choices)
    sheets, used_key = lay_out_source(source, files, choices, matrix, key, progress)
    require_columns(sheets, choices)
    answers = read_answers(sheets, choices, used_key, part_of(progress, 0.2, 0.6))
    selection = select(answers, choices)
    skills = skills_of(answers, selection.is_used, choices, matrix)
    log = make_log(answers, selection, judge(answers, selection, choices), skills, choices)
    return finish_reading(log, answers, progress)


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
        return [SourceFile(sheet.name, [sheet])]
    return open_files(source, choices, worksheet)


def lay_out_source(
    source: Source,
    files: list[SourceFile],
    choices: StepLogChoices,
    matrix: QMatrix | None,
    key: SkillsSheet | None,
    progress: Progress,
) -> tuple[list[SheetLayout], AnswerKey | None]:
    choices = replace(choices, layout=None) if choices.layout == STEP_TABLE else choices
    skilled = matrix.items.names if matrix else ()
    given = None if key is None else open_key(key, choices.encoding)
    sheets, used = lay_out(files, choices, skilled, given, part_of(progress, 0, 0.2))
    if isinstance(source, Table):
        block = sheets[0].blocks[0]
        for column in (*block.columns[STUDENT], *block.columns[QUESTION]):
            heading = block.heads.headings[column]
            if heading in source.domain:
                steps.refuse_rounded_names(source, source.domain[heading])
    return sheets, used


@reading_as("answer key")
def open_key(source: SkillsSheet, encoding: str | None = None) -> AnswerKey:
    return read_key(as_sheet(as_table(source), KEY_HEADINGS, encoding=encoding))


@reading_as("skills")
def open_q_matrix(source: SkillsSheet | None, choices: StepLogChoices) -> QMatrix | None:
    if source is None:
        return None
    known = [*QUESTIONS, *SKILLS]
    sheet = as_sheet(as_table(source), known, encoding=choices.encoding)
    return read_q_matrix(sheet, choices.kc_separator)


def finish_reading(log: StepLog, answers: Answers, progress: Progress) -> Reading:
    names = (quiz.block.platform.name for quiz in answers.quizzes)
    platform = ", ".join(dict.fromkeys(filter(None, names)))
    if len(answers.quizzes) > 1:
        log.account.notes.insert(0, f"Read in this order: {listed(answers.titles())}.")
    if platform:
        log.account.notes.insert(0, f"Recognised as: {platform}.")
    reading = make_reading(log, next(iter(log.models)), progress=part_of(progress, 0.7, 1))
    return replace(reading, platform=platform)


def _values(given: object) -> Collection[object]:
    return given if isinstance(given, Collection) and not isinstance(given, str) else [given]
