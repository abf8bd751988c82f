"""Each student's earlier answers: summing them without loops, and finding missing ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import lapack

from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions, stable_order
from orangecontrib.edm.core.tables.groups import Groups, starts_run

BLOCK_STEPS = 30_000  # few enough for a block's arrays to stay in the processor's cache


@dataclass(frozen=True)
class Runs:
    """Indices sorted into runs, each in the order of practice.

    Values, and the results of methods, stand in that sorted order along their last axis.
    """

    order: np.ndarray
    is_first: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(self.is_first)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.order))

    @cached_property
    def lasts(self) -> np.ndarray:
        return self.starts + self.lengths - 1

    @cached_property
    def place(self) -> np.ndarray:
        """How many of its run come before each."""
        return np.arange(len(self.order)) - self.starts.repeat(self.lengths)

    def after(self, values: np.ndarray, fade: float = 1.0) -> np.ndarray:
        """Each finite value plus `fade` times the result before it in its run."""
        if not len(self.order):
            return np.array(values, dtype=float)
        # That recurrence is a triangular system with one band, which is zero between runs. Unlike
        # a filter over the whole log, it lets no rounding error pass from one run to the next.
        bands = np.zeros((2, len(self.order)), order="F")
        bands[0] = (self.is_first - 1.0) * fade
        columns = np.asarray(values, dtype=float).T
        return lapack.dtbtrs(bands, columns, uplo="U", trans="T", diag="U")[0].T

    def before(self, values: np.ndarray, fade: float = 1.0) -> np.ndarray:
        """The faded sum of the earlier values in the run."""
        return self.previous(self.after(values, fade))

    def previous(self, values: np.ndarray) -> np.ndarray:
        """The value before each in its run, and 0 for the first."""
        shifted = np.roll(values, 1, axis=-1)
        for row in np.atleast_2d(shifted):  # several times quicker than indexing all at once
            row[self.starts] = 0
        return shifted

    def since(self, values: np.ndarray) -> np.ndarray:
        """How much each value exceeds the one before it in its run, and 0 for the first."""
        return np.where(self.is_first, 0, np.diff(values, prepend=0))

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        """The values back where `order` took them from."""
        back = np.empty_like(self.order)
        back[self.order] = np.arange(len(back))
        return values.take(back, axis=-1)


def student_runs(steps: Steps) -> Runs:
    """A run of rows for each student. A step with no student has no history."""
    rows = steps.sequence
    return Runs(rows, starts_run(steps.students.codes[rows]) | steps.students.is_blank()[rows])


def kc_runs(steps: Steps) -> Runs:
    """A run of the entries of `steps.kcs` for each KC and student."""
    kcs = steps.kcs
    return _runs_by(kcs.codes, kcs.entries_of(steps.sequence), kcs.steps, steps.students)


def item_runs(steps: Steps) -> Runs:
    """A run of rows for each item and student. A step with no item has no history."""
    items = steps.items_or_blanks
    runs = _runs_by(items.codes, steps.sequence, np.arange(len(steps)), steps.students)
    return Runs(runs.order, runs.is_first | items.is_blank()[runs.order])


def students_in_turn(steps: Steps, among: np.ndarray) -> np.ndarray:
    """The students of the steps in the mask, in the order of a number made from their scores.

    Neither names nor rows decide it, so anonymising or sorting a log changes nothing.
    """
    rows = steps.sequence[among[steps.sequence]]
    students = steps.students.codes[rows]
    place = Runs(rows, starts_run(students)).place
    marks = np.bincount(students, (1 + steps.score[rows]) * np.sqrt(place + 2))
    return np.argsort(marks, kind="stable")[np.count_nonzero(marks == 0) :]


def _runs_by(keys: np.ndarray, by_student: np.ndarray, rows: np.ndarray, students: Coded) -> Runs:
    order = by_student[stable_order(keys[by_student])]
    student = students.codes[rows[order]]
    return Runs(order, starts_run(keys[order], student) | (students.names == "")[student])


@dataclass(frozen=True)
class StudentBlock:
    """Some whole students in the order of practice, and where they stand in the whole log.

    `steps` keeps the whole log's codes, but for students: its own are `students` of the log's.
    """

    steps: Steps
    rows: np.ndarray
    entries: np.ndarray
    students: np.ndarray


def blocks(steps: Steps, size: int | None = None) -> Iterator[StudentBlock]:
    """The log a few students at a time, so that time and memory stay in proportion to it."""
    kcs, items, sequence = steps.kcs, steps.items, steps.sequence
    ends = np.cumsum(np.bincount(steps.students.codes))
    size = size or BLOCK_STEPS
    cuts = ends[np.searchsorted(ends, np.arange(size, len(steps), size))]
    for rows in filter(len, np.split(sequence, cuts)):
        entries, codes = kcs.entries_of(rows), steps.students.codes[rows]
        is_first = starts_run(codes)
        students = codes[is_first]
        block = Steps(
            students=Coded(np.cumsum(is_first) - 1, steps.students.names[students]),
            kcs=StepKCs(kcs.names, kcs.cell[rows], kcs.counts[rows], kcs.codes[entries]),
            opportunities=steps.opportunities[entries],
            correct=steps.correct[rows],
            items=None if items is None else Coded(items.codes[rows], items.names),
            marks=None if steps.marks is None else steps.marks[rows],
        )
        yield StudentBlock(block, rows, entries, students)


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

    def have(name: str) -> bool:
        return getattr(first, name) is not None and getattr(second, name) is not None

    def coded(one: Any, other: Any) -> Coded:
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
        times=both("times") if have("times") else None,
        quizzes=coded(first.quizzes, second.quizzes) if have("quizzes") else None,
    )
