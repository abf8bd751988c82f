"""What students did, apart from any KC model, so that it can be fitted under one after another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.models.afm import AFM, AFMFit, AFMProblem
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions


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

    def __len__(self) -> int:
        return len(self.correct)

    def take(self, rows: np.ndarray) -> PracticeLog:
        return PracticeLog(self.students.take(rows), self.correct[rows])

    def under(self, cells: Coded) -> Steps:
        """The steps under a KC model, with their opportunities counted."""
        kcs = StepKCs.parse(cells)
        opportunities = count_opportunities(self.students.codes, kcs)
        return Steps(self.students, kcs, opportunities, self.correct)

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
