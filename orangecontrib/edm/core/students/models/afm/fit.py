"""Fitting the Additive Factors Model (Cen, 2009), and AFM with slips (MacLellan et al., 2015).

    z = ability[student] + sum over the step's KCs of (intercept + slope * earlier opportunities)
    AFM:    P(correct) = sigmoid(z)
    AFM+S:  P(correct) = sigmoid(z) * sigmoid(overall slip + sum over the step's KCs of slip)

The objective is -log likelihood + (student_penalty * sum(ability**2) + slip_penalty *
sum(slip**2)) / 2, with slopes of zero or more. Unlike pyAFM, we fit no overall intercept.
"""

from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, rising
from orangecontrib.edm.core.students.models.afm.approach import Approach
from orangecontrib.edm.core.students.models.afm.design import StepDesign
from orangecontrib.edm.core.students.models.afm.model import Fit
from orangecontrib.edm.core.students.models.afm.solver import Parameters, Solution, minimize
from orangecontrib.edm.core.students.models.afm.starts import minimize_with_slips
from orangecontrib.edm.core.students.steps import Steps, fittable

SMALLEST_PENALTY = 0.001


@dataclass(frozen=True, kw_only=True)
class AFMOptions:
    slips: bool = False
    student_penalty: float = 1.0
    slip_penalty: float = 1.0
    all_starts: bool = False

    def __post_init__(self) -> None:
        for name, penalty in ("student", self.student_penalty), ("slip", self.slip_penalty):
            if not SMALLEST_PENALTY <= penalty < np.inf:
                raise InputError(
                    f"The {name} penalty is {penalty}, and must be {SMALLEST_PENALTY} or more: "
                    "without it, the model has no single best fit."
                )


AFM, AFM_WITH_SLIPS = AFMOptions(), AFMOptions(slips=True)


class Problem:
    """The steps that can be fitted, laid out for the solver."""

    def __init__(
        self,
        steps: Steps,
        options: AFMOptions = AFM,
        progress: Progress = no_progress,
        train: np.ndarray | None = None,
    ) -> None:
        self.steps, self.options, self.progress = fittable(steps, train), options, rising(progress)
        self.design = StepDesign(self.steps, self.progress)
        kcs = self.steps.kcs
        codes = kcs.codes.astype(np.intp)
        self.kc_steps = np.bincount(codes)
        self.kc_correct = np.bincount(codes, self.steps.correct.repeat(kcs.counts))

        # One entry for each parameter of AFM+S; those of AFM come first.
        students, count = self.design.students, self.design.kcs
        sizes = [students, count, count, count, 1]
        practice = np.bincount(codes, self.steps.opportunities) / self.kc_steps - 1
        self.parameters = Parameters(
            penalty=np.repeat([options.student_penalty, 0, 0, options.slip_penalty, 0], sizes),
            lower=np.repeat([-np.inf, -np.inf, 0, -np.inf, -np.inf], sizes),
            upper=np.full(sum(sizes), np.inf),
            scale=np.concatenate([np.ones(students + count), practice, np.ones(count + 1)]),
        )

    def guess(self) -> np.ndarray:
        """Weights for no learning: each KC takes its share of its steps' log odds."""
        log_odds = np.log((self.kc_correct + 0.5) / (self.kc_steps - self.kc_correct + 0.5))
        intercepts = log_odds * len(self.steps) / self.kc_steps.sum()
        return np.concatenate([np.zeros(self.design.students), intercepts, 0 * intercepts])

    def solve(self, start: np.ndarray | None = None) -> Solution:
        """`start` holds abilities, intercepts and slopes to begin from, in place of the guess."""
        start = self.guess() if start is None else start
        if self.options.slips:
            walks = self.design.newton_is_dear() and not self.options.all_starts
            return minimize_with_slips(
                self.design.evaluate,
                start,
                self.parameters,
                all_starts=self.options.all_starts,
                approach=Approach(self.steps, self.parameters, self.progress) if walks else None,
                rows=len(self.steps),
                progress=self.progress,
            )
        return minimize(self.design.evaluate, start, self.parameters, self.progress)

    def fit(self, solution: Solution) -> Fit:
        weights = solution.weights
        penalty = self.parameters.penalty[: len(weights)] @ weights**2 / 2
        return Fit(
            students=self.steps.students.names,
            kcs=self.steps.kcs.names,
            weights=weights,
            average_ability=float(weights.take(self.steps.students.codes).mean()),
            steps=len(self.steps),
            objective=float(solution.objective),
            log_likelihood=float(penalty - solution.objective),
            iterations=solution.iterations,
            converged=solution.converged,
        )


def fit_afm(steps: Steps, options: AFMOptions = AFM, progress: Progress = no_progress) -> Fit:
    return fit_afm_to(steps, None, progress, options)


def fit_afm_to(
    steps: Steps,
    train: np.ndarray | None = None,
    progress: Progress = no_progress,
    options: AFMOptions = AFM,
) -> Fit:
    """AFM as a `Fitter`: fitted to the steps in a mask."""
    problem = Problem(steps, options, progress, train)
    return problem.fit(problem.solve())
