"""Steps that come without their history, as a random sample of rows does."""

from dataclasses import replace

import numpy as np

from orangecontrib.edm.core.students.history import kc_runs
from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups


def missing_tries(steps: Steps) -> np.ndarray:
    """For each entry, how many more earlier tries its opportunity counts than the steps hold."""
    return steps.opportunities - count_opportunities(steps.students.codes, steps.kcs, steps.order)


def with_history(steps: Steps, source: Steps, *, same_table: bool) -> Steps:
    """The steps, followed by those others of their students that `source` has.

    If the two are not known to be parts of the `same_table`, their opportunities must show that
    they number the order alike. Otherwise a step's own answer, or a later one, could pass for an
    earlier one, and so the steps are returned alone.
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
    # Wherever a student's tries on a KC pass from one log to the other, their count must rise.
    runs = kc_runs(whole)
    crosses = np.diff(runs.order >= len(steps.opportunities)) & ~runs.is_first[1:]
    rises = np.diff(whole.opportunities[runs.order])[crosses] > 0
    return whole if (same_table or len(rises)) and rises.all() else steps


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
