"""Which of a student's attempts at an exercise each program is."""

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.submissions import (
    ExerciseChoice,
    ProgramOptions,
    Submissions,
)
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.tables.times import UnclearDates, are_times, read_times

ATTEMPT_HEADINGS = ("Attempt", "Attempt Number", "Attempt No", "Try", "Submission Number")
ORDER_HEADINGS = (
    *("Order", "Server Timestamp", "Server Time", "Client Timestamp", "Timestamp", "Time Stamp"),
    *("Submission Time", "Submitted", "Submitted At"),
)
_TEXTS_TRIED = 50


def ranks_by_student(
    students: np.ndarray, choice: ExerciseChoice, order: np.ndarray
) -> np.ndarray | None:
    """Each program's place, from 1, among its student's. None if that is known of none."""
    order = np.where(students == "", np.nan, order)
    if np.isnan(order).all():
        return None
    return pd.Series(order).groupby([students, choice.labels]).rank(method="first").to_numpy()


def read_attempts(
    found: Submissions, sheet: Sheet, cells: Cells, rows: np.ndarray, options: ProgramOptions
) -> None:
    """Number the programs in these rows by a column of attempts, or else of numbers or times."""
    if (column := sheet.find(*ATTEMPT_HEADINGS)) is not None:
        found.attempts = cells.numbers(column, strict=False)[rows]
        if not np.isnan(found.attempts).all():
            return
    students = found.extras["Student"]
    tries = Groups.by(*(pd.factorize(texts)[0] for texts in (students, found.choice.labels)))
    if not students.any() or tries.count == len(rows):
        return
    is_chosen = np.zeros(len(cells), dtype=bool)
    is_chosen[rows] = True
    cells, named = cells.where(is_chosen), sheet.find_all(*ORDER_HEADINGS)
    for column in dict.fromkeys([*named, *cells.columns]):
        texts = [text for text in cells.text(column).names[:_TEXTS_TRIED] if text]
        if len(texts) > 1 and max(map(len, texts)) < 60 and are_times(texts).all():
            notes = ReadingNotes()
            try:
                (order,) = read_times(cells, [column], tries.codes, options.day_first, notes)
            except UnclearDates:
                raise
            except InputError as error:
                found.warnings.append(f"The order of attempts is unknown. {error}")
                return
            found.notes += notes.notes
        elif column not in named or np.isnan(order := cells.numbers(column, strict=False)).all():
            continue
        found.attempts = ranks_by_student(students, found.choice, order)
        found.notes.append(f"Each student's attempts are ordered by '{sheet.headings[column]}'.")
        return
