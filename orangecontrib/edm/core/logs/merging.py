"""Logs that give one answer a row for each of its KCs."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.logs.coded import Coded
from orangecontrib.edm.core.logs.groups import Groups, starts_run
from orangecontrib.edm.core.logs.step_log import Account

MOST_DISAGREEING = 0.05


def neighbours(order: np.ndarray, students: Coded, items: Coded) -> np.ndarray:
    """A number that is shared by a student's consecutive rows on one item."""
    rows = np.lexsort((order, students.codes))
    runs = np.empty(len(rows), dtype=np.intp)
    runs[rows] = np.cumsum(starts_run(students.codes[rows], items.codes[rows]))
    return runs


def find_answers(
    occasions: Groups, kcs: Sequence[Coded], outcomes: Coded, account: Account
) -> Groups:
    """Group the rows of one answer: those of one occasion that differ in KCs but not in outcome.

    Rows that name the same KCs again are another attempt, and stay apart.
    """
    attempts = Groups.by(occasions.codes, *(column.codes for column in kcs)).places()
    answers = Groups.by(occasions.codes, attempts)
    spread = np.count_nonzero(answers.sizes() > 1)
    if answers.varies(outcomes.codes).sum() > MOST_DISAGREEING * spread:
        account.notes.append(
            "Some neighbouring rows share a student and an item but differ in KC and outcome, so "
            "every row is taken to be an answer of its own."
        )
        return Groups.by(np.arange(len(attempts)))
    answers = Groups.by(answers.codes, outcomes.codes)
    if merged := len(attempts) - answers.count:
        account.notes.append(
            f"{merged:,} row(s) only give a further KC for the same answer, and are merged with it."
        )
    return answers


def repeats(occasions: Groups, columns: Sequence[Coded]) -> np.ndarray:
    """Mark the rows that an earlier row of the same occasion matches in all these columns."""
    marked = np.ones(len(occasions.codes), dtype=bool)
    marked[Groups.by(occasions.codes, *(column.codes for column in columns)).first] = False
    return marked
