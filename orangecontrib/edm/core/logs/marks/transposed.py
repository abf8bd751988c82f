"""Gradebooks with a row for each question and a column for each student."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.choices import LOG, StepLogChoices
from orangecontrib.edm.core.logs.marks.headings import (
    NAMING_HEADINGS,
    USUAL_HEADINGS,
    is_question_label,
    names_no_question,
    names_skill_row,
)
from orangecontrib.edm.core.logs.marks.values import holds_marks
from orangecontrib.edm.core.tables.headings import names_summary_row, several
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.sheet import Block, Sheet

_STUDENT = "Student"


def with_students_in_rows(sheets: list[Sheet], choices: StepLogChoices) -> list[Sheet]:
    """The sheets, with those turned round that have their students in columns.

    A skills sheet with ticks looks the same, so none is turned beside a table of the usual kind.
    """
    if choices.layout == LOG or choices.outcome or {*several(choices.student)} - {_STUDENT}:
        return sheets
    result = []
    for sheet in sheets:
        is_turned = _has_students_in_columns(sheet)
        if not is_turned and sheet.find_all(*NAMING_HEADINGS):
            return sheets
        result.append(_turned(sheet, choices) if is_turned else sheet)
    return result


def _has_students_in_columns(sheet: Sheet) -> bool:
    headings = sheet.headings
    usual = sheet.find_all(*NAMING_HEADINGS, *USUAL_HEADINGS["outcome"])
    if (
        any(column and headings[column] != "Mark" for column in usual)
        or any(map(is_question_label, headings))
        or re.search(r"(?i)skill|matrix", sheet.title or sheet.name)
    ):
        return False
    try:
        sample = sheet.sample()
    except InputError:
        return False  # reading it as it stands gives the better message
    labels = [name for name in sample.text(0).cells() if name and not names_summary_row(name)]
    are_labelled = sum(map(is_question_label, labels)) > 0.8 * len(labels)
    are_questions = are_labelled or 0 in sheet.find_all(*USUAL_HEADINGS["item"])
    if not are_questions or not 1 < len({*labels}) == len(labels):
        return False
    columns = [
        column
        for column, heading in enumerate(headings)
        if column and not (names_summary_row(heading) or is_full_mark_label(heading))
        if heading == "Mark" or not names_no_question(heading)
        if holds_marks(sample.text(column), StepLogChoices())
    ]
    return len(columns) > max(1, len(headings) / 2 - 1)


def _turned(sheet: Sheet, choices: StepLogChoices) -> Sheet:
    """Its rows are numbered as the file's columns were. Columns of other words are left behind."""
    cells = sheet.read()
    texts = [cells.text(column) for column in range(len(sheet.headings))]
    kept = [
        column
        for column, heading in enumerate(sheet.headings)
        if column and (names_skill_row(heading) or holds_marks(texts[column], choices))
    ]
    rows = np.array([[sheet.headings[c], *texts[c].cells()] for c in kept], dtype=object)

    def blocks(columns: Sequence[int]) -> Iterator[Block]:
        arrays = [pa.array(rows[:, column], pa.string()).dictionary_encode() for column in columns]
        yield np.array(kept) + 1, arrays, 0

    name = f"{sheet.name} (students in columns)"
    return Sheet(name, [_STUDENT, *texts[0].cells()], blocks, title=sheet.title, matches=1)
