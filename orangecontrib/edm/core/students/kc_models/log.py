"""What students did, apart from any KC model, and the factors that a KC may be split by.

A log can be fitted under one KC model after another. A difficulty factor is a set of its steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.models.afm import AFM, AFMFit, AFMProblem
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups


class FittedKCModel(NamedTuple):
    """A KC model as a cell for each row, the steps under it, and AFM fitted to them."""

    cells: Coded
    steps: Steps
    fit: AFMFit


@dataclass(frozen=True)
class PracticeLog:
    """Each student's rows stand together, in the order in which they were practised.

    A row whose outcome is NaN is not fitted, but it counts as practice.
    """

    students: Coded
    correct: np.ndarray
    items: Coded

    def __len__(self) -> int:
        return len(self.correct)

    def take(self, rows: np.ndarray) -> PracticeLog:
        return PracticeLog(self.students.take(rows), self.correct[rows], self.items.take(rows))

    def under(self, cells: Coded) -> Steps:
        """The steps under a KC model, with their opportunities counted."""
        kcs = StepKCs.parse(cells)
        opportunities = count_opportunities(self.students.codes, kcs)
        return Steps(self.students, kcs, opportunities, self.correct, self.items)

    def fit(
        self, cells: Coded, near: AFMFit | None = None, progress: Progress = no_progress
    ) -> FittedKCModel:
        """Fit AFM, starting from what a fit to a similar KC model knows."""
        steps = self.under(cells)
        problem = AFMProblem(steps, AFM, progress)
        start = None if near is None else _warm_start(problem, near)
        return FittedKCModel(cells, steps, problem.fit(problem.solve(start)))


def _warm_start(problem: AFMProblem, near: AFMFit) -> np.ndarray:
    start, students = problem.guess(), problem.steps.students.names
    start[: len(students)] = near.abilities(students)
    kcs = problem.steps.kcs.names
    known = positions(kcs, near.kcs) >= 0
    start[len(students) :].reshape(2, -1)[:, known] = near.kc_values(kcs[known])[:2]
    return start


class FactorColumn(NamedTuple):
    """A column, each of whose values is a factor. Its cells may list several, as ``a~~b``."""

    name: str
    cells: Coded
    holds_lists: bool = False


@dataclass(frozen=True)
class Factors:
    """Rows that have just the same factors are of one kind, so the table of factors stays small.

    Attributes
    ----------
    sources, values : what each factor is called.
    kinds : for each row, its kind.
    table : kinds by factors, true where the kind has the factor.
    """

    sources: list[str]
    values: list[str]
    kinds: np.ndarray
    table: sparse.csr_array

    @classmethod
    def of(cls, sources: Sequence[FactorColumn], rows: int) -> Factors:
        kinds = Groups.by(np.zeros(rows, dtype=int), *(source.cells.codes for source in sources))
        names: list[str] = []
        values: list[str] = []
        parts = [sparse.csr_array((kinds.count, 0), dtype=bool)]
        for source in sources:
            kind, factor, labels = _members(source.cells.take(kinds.first), source.holds_lists)
            marks = np.ones(len(kind), dtype=bool), (kind, factor)
            parts.append(sparse.csr_array(marks, shape=(kinds.count, len(labels))))
            names += [source.name] * len(labels)
            values += list(labels)
        return cls(names, values, kinds.codes, sparse.hstack(parts, format="csr"))

    def take(self, rows: np.ndarray) -> Factors:
        return replace(self, kinds=self.kinds[rows])

    def rows_with(self, factor: int) -> np.ndarray:
        """A mask of the rows that have the factor."""
        return self.kinds_with(factor)[self.kinds]

    def kinds_with(self, factor: int) -> np.ndarray:
        start, end = self._by_factor.indptr[factor : factor + 2]
        has_it = np.zeros(self.table.shape[0], dtype=bool)
        has_it[self._by_factor.indices[start:end]] = True
        return has_it

    def dividing(self, rows: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray]:
        """The factors that leave at least `fewest` of the rows on each side, and their sizes.

        Of the factors that divide the rows in the same way, only the first is given.
        """
        counts = np.bincount(self.kinds[rows])
        kinds = np.flatnonzero(counts)
        table = self.table[kinds].T
        sizes = table @ counts[kinds]
        # Sums of random tags tell sets of kinds apart, without comparing them pair by pair.
        tags = np.random.default_rng(0).integers(2**63, size=len(kinds), dtype=np.uint64)
        wide = np.flatnonzero((sizes >= fewest) & (sizes <= len(rows) - fewest))
        inside = (table @ tags)[wide]
        divisions = np.minimum(inside, tags.sum() - inside)
        factors = np.sort(wide[np.unique(divisions, return_index=True)[1]])
        return factors, sizes[factors]

    @cached_property
    def _by_factor(self) -> sparse.csc_array:
        return self.table.tocsc()


def _members(cells: Coded, holds_lists: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of a row and a factor that it has, and the factors' names, sorted."""
    if holds_lists:
        kcs = StepKCs.parse(cells)
        return kcs.steps, kcs.codes, kcs.names
    rows = np.flatnonzero(~cells.is_blank())
    filled = cells.take(rows)
    place, names = pd.factorize(filled.names, sort=True)
    return rows, place[filled.codes], names
