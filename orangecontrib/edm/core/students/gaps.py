"""Steps that come without their history, as a random sample of rows does."""

from dataclasses import replace

import numpy as np

from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups


def missing_tries(steps: Steps) -> np.ndarray:
    """For each entry, how many more earlier tries its opportunity counts than the steps hold."""
    return steps.opportunities - count_opportunities(steps.students.codes, steps.kcs, steps.order)


def with_history(steps: Steps, source: Steps) -> Steps:
    """The steps, followed by those others of their students that `source` has.

    They are returned alone if that explains their opportunities no better, as when `source` is
    another log with the same names in it.
    """
    if steps.order is None or source.order is None:
        return steps
    student = positions(source.students.names, steps.students.names)[source.students.codes]
    rows = np.flatnonzero(student >= 0)
    same = Groups.by(
        np.concatenate([steps.students.codes, student[rows]]),
        np.concatenate([steps.order, source.order[rows]]),
    )
    rows = rows[same.first[same.codes[len(steps) :]] >= len(steps)]
    if not len(rows):
        return steps
    whole = _joined(steps, source.take(rows))
    left = missing_tries(whole)[: len(steps.opportunities)]
    return whole if np.abs(left).sum() < np.abs(missing_tries(steps)).sum() else steps


def _joined(first: Steps, second: Steps) -> Steps:
    def both(name: str, of: tuple = (first, second)) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in of])

    def coded(one: Coded | StepKCs, other: Coded | StepKCs) -> Coded:
        names, places = np.unique(both("names", (one, other)), return_inverse=True)
        codes = places[one.codes], places[len(one.names) :][other.codes]
        return Coded(np.concatenate(codes), names)

    kcs = coded(first.kcs, second.kcs)
    cells = np.concatenate([first.kcs.cell, second.kcs.cell + np.intp(first.kcs.cell.max()) + 1])
    return replace(
        first,
        students=coded(first.students, second.students),
        kcs=StepKCs(kcs.names, cells, both("counts", (first.kcs, second.kcs)), kcs.codes),
        items=coded(first.items_or_blanks, second.items_or_blanks),
        opportunities=both("opportunities"),
        correct=both("correct"),
        order=both("order"),
        marks=both("score"),
    )
