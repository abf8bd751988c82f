"""From a step table to the coded steps that the core works on."""

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded


def coded_steps(
    data: Table, kc_model: str | None = None, *, outcomes: bool = True, history: bool = False
) -> Steps:
    """A step for each row, under the named or active KC model.

    With `history`, the steps have their items, order, part marks, times, quizzes and answers too.
    """
    students = text_column(data, columns.require_column(data.domain, "student"))
    kcs, opportunities = columns.read_kcs(data, kc_model)
    if history:
        correct, marks = _answers(data)
        return Steps(
            students,
            kcs,
            opportunities,
            correct,
            items=coded_items(data),
            order=columns.practice_order(data),
            marks=marks,
            times=columns.read_times(data),
            quizzes=columns.read_quizzes(data),
            answers=columns.read_labels(data, "answer"),
        )
    correct = columns.read_outcomes(data) if outcomes else np.full(len(data), np.nan)
    return Steps(students, kcs, opportunities, correct)


def coded_items(data: Table) -> Coded | None:
    column = columns.find_column(data.domain, "item")
    return None if column is None else text_column(data, column)


def _answers(data: Table) -> tuple[np.ndarray, np.ndarray | None]:
    """Outcomes and, if any step has part marks, each step's share of full marks."""
    column = columns.find_column(data.domain, "score")
    scores = None
    if column is not None and column.is_continuous:
        scores = data.get_column(column).astype(float, copy=False)
        if (scores < 0).any() or (scores > 1).any():
            scores = None  # a column of the user's own that happens to be named "Score"
    if not data.domain.class_vars:
        # Orange's Predictions widget takes the outcomes away, and leaves the metas.
        if scores is None:
            raise InputError(
                f"The data has no outcome and no '{columns.SCORE}' column, and this model needs "
                f"each student's earlier answers. {columns.READER_HINT}"
            )
        correct = np.floor(scores)
    else:
        correct = columns.read_outcomes(data)
    if scores is None:
        return correct, None
    is_part = (scores > 0) & (scores < 1) & ~np.isnan(correct)
    return correct, np.where(is_part, scores, correct) if is_part.any() else None
