"""Reading someone's own table of answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.recount import is_step_table, recounted_reading
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.logs.step_table import Reading, make_reading
from orangecontrib.edm.api.steps import refuse_rounded_names
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.marks.answers import read_answer_rows
from orangecontrib.edm.core.logs.marks.choices import (
    COLUMN_ROLES,
    GRADEBOOK,
    KNOWN_HEADINGS,
    LOG,
    STEP_TABLE,
    USUAL_HEADINGS,
    StepLogChoices,
    complete,
    fitted,
    several,
)
from orangecontrib.edm.core.logs.marks.gradebook import read_gradebook
from orangecontrib.edm.core.logs.marks.skills import read_q_matrix
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, is_among
from orangecontrib.edm.core.tables.sheet import worksheets

Source: TypeAlias = PathLike | Table


def read_step_log(
    path_or_table: Source,
    student: str | Sequence[str] | None = None,
    kc: str | Sequence[str] | None = None,
    outcome: str | None = None,
    item: str | Sequence[str] | None = None,
    order: str | Sequence[str] | None = None,
    *,
    correct: object | Collection[object] = None,
    pass_mark: float | None = None,
    kc_separator: str | None = None,
    q_matrix: Source | None = None,
    layout: str | None = None,
    questions: Sequence[str] | None = None,
    merge: bool = True,
    day_first: bool | None = None,
    keep_columns: Sequence[str] = (),
    worksheet: str | None = None,
) -> Table:
    """Make a step table of a file or an Orange table of answers.

    Rows left out raise a `SkippedRowsWarning`; `step_log_reading` gives the rows themselves.

    Parameters
    ----------
    student, kc, outcome, item, order : headings. None takes the column with a usual heading, if
        there is one, and "" takes none. All but `outcome` may list several columns. Without
        an order column, the rows count as they stand.
    correct : the outcome, or outcomes, that mean correct; any other answer is incorrect.
    pass_mark : the lowest score that counts as correct.
    kc_separator : what parts the skills in a cell, besides ``~~``. By default it is guessed.
    q_matrix : a table of each item's skills, used in place of `kc`.
    layout : "log" (a row for each answer) or "gradebook" (a column for each question).
    questions : a gradebook's question columns; by default, all that hold marks.
    merge : whether rows that differ only in their skill are one answer.
    day_first : whether 01/02/2024 is in February. By default the table must show which.
    keep_columns : further columns to keep as text.
    worksheet : the sheet of a workbook, or the file in a zip.
    """
    if correct is not None and (isinstance(correct, str) or not isinstance(correct, Collection)):
        correct = [correct]
    choices = StepLogChoices(
        layout=layout,
        student=student,
        kc=kc,
        outcome=outcome,
        item=item,
        order=order,
        questions=questions,
        correct=correct,
        pass_mark=pass_mark,
        kc_separator=kc_separator,
        merge=merge,
        day_first=day_first,
        keep_columns=several(keep_columns),
    )
    return step_log_reading(path_or_table, choices, q_matrix, worksheet).data_with_warning()


def step_log_reading(
    source: Source,
    choices: StepLogChoices | None = None,
    q_matrix: Source | None = None,
    worksheet: str | None = None,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_step_log`, with the skipped rows and the reader's notes.

    A step table, given with no columns chosen, has its opportunities recounted.
    """
    found = ReadingAttempt()
    _read(
        found, source, choices or StepLogChoices(), q_matrix, worksheet, progress, forgiving=False
    )
    assert found.reading is not None
    return found.reading


@dataclass
class ReadingAttempt:
    """What reading a table has found so far, for a form in which to choose.

    `outcomes` are the values that the answers have, and `correct` those that count as right.
    """

    choices: StepLogChoices = field(default_factory=StepLogChoices)
    is_steps: bool = False
    worksheets: list[str] = field(default_factory=list)
    worksheet: str = ""
    headings: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    correct: list[str] = field(default_factory=list)
    reading: Reading | None = None
    error: str = ""

    def spare_headings(self) -> list[str]:
        """The columns that have no part to play."""
        choices = self.choices
        roles = [choices.student, choices.order]
        is_log = choices.layout == LOG
        roles += [choices.kc, choices.outcome, choices.item] if is_log else [choices.questions]
        used = {"", *(heading for role in roles for heading in several(role))}
        return [heading for heading in dict.fromkeys(self.headings) if heading not in used]


def examine_own_table(
    source: Source,
    choices: StepLogChoices,
    q_matrix: Source | None,
    worksheet: str | None,
    progress: Progress = no_progress,
) -> ReadingAttempt:
    """As `step_log_reading`, but going as far as it can, and guessing for columns that are gone."""
    found = ReadingAttempt()
    try:
        if not isinstance(source, Table):
            found.worksheets = worksheets(source)
        worksheet = worksheet if worksheet in found.worksheets else None
        _read(found, source, choices, q_matrix, worksheet, progress, forgiving=True)
    except InputError as error:
        found.error = str(error)
    return found


def _read(
    found: ReadingAttempt,
    source: Source,
    choices: StepLogChoices,
    q_matrix: Source | None,
    worksheet: str | None,
    progress: Progress,
    *,
    forgiving: bool,
) -> None:
    if choices.layout not in (None, LOG, GRADEBOOK, STEP_TABLE):
        raise InputError(f"The layout is '{LOG}' or '{GRADEBOOK}', not '{choices.layout}'.")
    found.is_steps = is_step_table(source)
    if choices.layout == STEP_TABLE and not found.is_steps:
        choices = replace(choices, layout=None)
    chosen = [heading for role in COLUMN_ROLES for heading in several(getattr(choices, role))]
    sheet = as_sheet(source, [*KNOWN_HEADINGS, *chosen], worksheet=worksheet)
    choices = fitted(choices, sheet) if forgiving else choices
    is_untouched = all(getattr(choices, role) is None for role in ("layout", *COLUMN_ROLES))
    if found.is_steps and (choices.layout == STEP_TABLE or (is_untouched and q_matrix is None)):
        found.choices = StepLogChoices(layout=STEP_TABLE)
        found.reading = recounted_reading(source, progress)
        return

    found.headings, found.worksheet = sheet.headings, sheet.title
    skills = None
    if q_matrix is not None:
        known = [*USUAL_HEADINGS["item"], *USUAL_HEADINGS["kc"]]
        skills = read_q_matrix(as_sheet(q_matrix, known), choices.kc_separator)
    found.choices = choices = complete(choices, sheet, skills.items.names if skills else ())
    if isinstance(source, Table):
        for heading in (*several(choices.student), *several(choices.item)):
            refuse_rounded_names(source, source.domain[sheet.headings[sheet.require(heading)]])

    read = read_gradebook if choices.layout == GRADEBOOK else read_answer_rows
    answers = read(sheet, choices, skills, part_of(progress, 0, 0.6))
    written = answers.log.outcomes
    found.outcomes = sorted(written.names, key=lambda text: (len(text), text))
    judged = answers.judged(choices)
    found.correct = written.take(np.flatnonzero(is_among(judged, CORRECT))).names.tolist()
    progress(0.7)
    log = answers.steps(judged, merge=choices.merge)
    found.reading = make_reading(log, next(iter(log.models)), progress=part_of(progress, 0.8, 1))
