"""Logs that give one answer a row for each of its KCs, or the same row twice."""

from dataclasses import replace
from functools import partial

import numpy as np

from orangecontrib.edm.core.logs.kc_model import KCModel, list_rows
from orangecontrib.edm.core.logs.step_log import StepLog
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, are_distinct, starts_run

#: The rows of one answer always agree in outcome, and separate attempts often do not. This share
#: of disagreement, our own choice, allows for a few errors in the log.
MOST_DISAGREEING = 0.05


def merge_answers(log: StepLog, visits: np.ndarray | None, *, drop_repeats: bool) -> StepLog:
    """Make one step of the rows of one answer. Its cells then list each row's KCs in turn.

    An occasion is a student's work on an item in one of the `visits` or, without those, in
    consecutive rows. Its rows are one answer if they differ in KCs but not in outcome. Rows that
    name the same KCs again are another attempt or, with `drop_repeats` and the same outcome and
    opportunities, a copy. Without items, only visits as exact as that can mark an answer.
    """
    if log.items is not None:
        visits = _runs(log.order, log.students, log.items) if visits is None else visits
        keys = [log.students.codes, log.items.codes, visits]
    elif visits is not None and drop_repeats:
        keys = [log.students.codes, visits]
    else:
        return log
    if are_distinct(*keys):
        return log
    occasions = Groups.by(*keys)
    originals = _without_copies(log, occasions) if drop_repeats else None
    if originals is not None:
        log.account.skip("Repeats an earlier row", np.delete(log.file_rows, originals))
        log, occasions = log.take(originals), Groups.by(occasions.codes[originals])

    kcs = (model.kcs.codes for model in log.models.values())
    answers = Groups.by(occasions.codes, Groups.by(occasions.codes, *kcs).places())
    if answers.count == len(log):
        return log
    if _disagree(answers, log):
        log.account.notes.append(
            f"Rows that share a student and {'an item' if log.items else 'a time'} differ in both "
            "KC and outcome, so every row is taken to be an answer of its own."
        )
        return log
    answers = Groups.by(answers.codes, log.outcomes.codes)
    log.account.notes.append(
        f"Rows that only give an answer a further skill are merged with it: "
        f"{len(log) - answers.count:,}."
    )
    several = answers.sizes() > 1
    listed = partial(list_rows, answers, varied=several)
    models = {
        name: KCModel(listed(model.kcs), listed(model.opportunities))
        for name, model in log.models.items()
    }
    return replace(log.take(answers.first), models=models)


def _without_copies(log: StepLog, occasions: Groups) -> np.ndarray | None:
    """The rows that copy no earlier one; None if the outcomes show repeats to be real attempts."""
    cells = (cells for model in log.models.values() for cells in (model.kcs, model.opportunities))
    alike = Groups.by(occasions.codes, *(each.codes for each in cells))
    return None if _disagree(alike, log) else Groups.by(alike.codes, log.outcomes.codes).first


def _disagree(groups: Groups, log: StepLog) -> bool:
    """Whether too many groups have rows of different outcomes for each to be one answer."""
    several = np.count_nonzero(groups.sizes() > 1)
    return bool(groups.varies(log.outcomes.codes).sum() > MOST_DISAGREEING * several)


def _runs(order: np.ndarray, students: Coded, items: Coded) -> np.ndarray:
    """A number that is shared by a student's consecutive rows on one item."""
    rows = np.lexsort((order, students.codes))
    runs = np.empty(len(rows), dtype=np.intp)
    runs[rows] = np.cumsum(starts_run(students.codes[rows], items.codes[rows]))
    return runs
