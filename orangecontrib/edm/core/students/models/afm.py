"""The Additive Factors Model (Cen, 2009), and AFM with slips (MacLellan et al., 2015).

    z = ability[student] + sum over the step's KCs of (intercept + slope * earlier opportunities)
    AFM:    P(correct) = sigmoid(z)
    AFM+S:  P(correct) = sigmoid(z) * sigmoid(overall slip + sum over the step's KCs of slip)

The objective is -log likelihood + (student_penalty * sum(ability**2) + slip_penalty *
sum(slip**2)) / 2, with slopes of zero or more. Unlike pyAFM, we fit no overall intercept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.models.afm_design import MatrixDesign, StepDesign
from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction, by_name
from orangecontrib.edm.core.students.models.newton import (
    LARGEST_DENSE_SYSTEM,
    Evaluation,
    Parameters,
    Solution,
    minimize,
)
from orangecontrib.edm.core.students.steps import Steps, fittable
from orangecontrib.edm.core.tables.coded import positions

SMALLEST_PENALTY = 0.001
# In log odds. Only a value that has no finite optimum grows as large as these.
RUNAWAY_INTERCEPT, RUNAWAY_SLOPE = 8, 4
MOST_ROWS_FOR_A_SECOND_START = 50_000
SAME_OPTIMUM = 0.001  # two starts whose objectives are this close have found the same optimum
MANY_KCS_A_STEP = 6  # from here on, a curvature costs dozens of gradients
WALK_OPTIONS = {"ftol": 1e-8, "maxiter": 3000}
LEAST_CURVATURE = 0.01  # keeps the scale of a weight that no step informs finite


class AFMBlocks(NamedTuple):
    """A value for each weight, by kind. Without slips, the last two are empty."""

    ability: np.ndarray
    intercept: np.ndarray
    slope: np.ndarray
    slip: np.ndarray
    overall_slip: np.ndarray


@dataclass(frozen=True, kw_only=True)
class AFMFit(StudentFit):
    """`weights` holds the `AFMBlocks` end to end, as the optimiser needs them.

    `average_ability` is the mean over the fitted steps, and not over the students, since those who
    practise most are seldom typical.
    """

    students: np.ndarray
    weights: np.ndarray
    objective: float
    average_ability: float = 0.0

    def blocks(self, values: np.ndarray | None = None) -> AFMBlocks:
        """The weights by kind, or any other values that are laid out like them."""
        values = self.weights if values is None else values
        ends = [len(self.students) + len(self.kcs) * kind for kind in range(4)]
        return AFMBlocks._make(values[start:end] for start, end in pairwise([0, *ends, None]))

    @property
    def has_slips(self) -> bool:
        return len(self.blocks().slip) > 0

    @property
    def parameter_count(self) -> float:
        return len(self.weights)

    def ran_away(self) -> np.ndarray:
        """Which KCs have values with no finite optimum."""
        weights = self.blocks()
        return (np.abs(weights.intercept) > RUNAWAY_INTERCEPT) | (weights.slope > RUNAWAY_SLOPE)

    def abilities(self, students: np.ndarray) -> np.ndarray:
        """The intercepts of the named students. One who was not seen is taken to be average."""
        return by_name(self.blocks().ability, self.students, students, self.average_ability)

    def kc_values(self, kcs: np.ndarray) -> np.ndarray:
        """Rows of intercepts, slopes and slips for the named KCs. Unseen ones get the average."""
        weights = self.blocks()
        slip = weights.slip if self.has_slips else 0 * weights.slope
        values = np.column_stack([weights.intercept, weights.slope, slip])
        ordinary = values[~self.ran_away()]
        average = ordinary.sum(axis=0) / max(len(ordinary), 1)
        return by_name(values, self.kcs, kcs, average).T

    def predict(self, steps: Steps) -> np.ndarray:
        ability, own, slip = self._terms(steps)
        known = expit(ability + steps.kcs.sum_by_step(own))
        return as_prediction(known * self._careful(steps.kcs.sum_by_step(slip)), steps)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """For a step that needs the KC alone."""
        intercept, slope, slip = self.kc_values(kcs)
        ability = self.abilities(steps.students.names)[:, None]
        return expit(slope * steps.practised(kcs) + intercept + ability) * self._careful(slip)

    def trace(self, steps: Steps) -> np.ndarray:
        ability, own, slip = self._terms(steps)
        return expit(ability[steps.kcs.steps] + own) * self._careful(slip)

    def kc_parameters(self) -> dict[str, np.ndarray]:
        weights = self.blocks()
        slips = {"Slip": weights.slip} if self.has_slips else {}
        return {"Intercept (logit)": weights.intercept, "Slope": weights.slope} | slips

    def unseen(self, steps: Steps) -> tuple[int, int]:
        students = positions(steps.students.names, self.students)
        return int((students < 0).sum()), super().unseen(steps)[1]

    def _careful(self, slip: np.ndarray) -> np.ndarray | float:
        """The chance of not slipping."""
        return expit(self.blocks().overall_slip + slip) if self.has_slips else 1.0

    def _terms(self, steps: Steps) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each step's ability; and what each entry adds to the log odds, and to the slip."""
        ability = self.abilities(steps.students.names)[steps.students.codes]
        intercept, slope, slip = self.kc_values(steps.kcs.names).take(steps.kcs.codes, 1)
        return ability, intercept + slope * (steps.opportunities - 1), slip


@dataclass(frozen=True)
class AFMOptions:
    student_penalty: float = 1.0
    slips: bool = False
    slip_penalty: float = 1.0
    all_starts: bool = False

    def __post_init__(self) -> None:
        for name, penalty in ("student", self.student_penalty), ("slip", self.slip_penalty):
            if not SMALLEST_PENALTY <= penalty < np.inf:
                raise InputError(
                    f"The {name} penalty is {penalty}, and must be {SMALLEST_PENALTY} or more: "
                    "without it, the model has no single best fit."
                )


AFM = AFMOptions()


class AFMProblem:
    """The steps that can be fitted, laid out for the optimiser."""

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

        students, count = self.design.students, self.design.kcs
        sizes = [students, count, count, count * options.slips, options.slips]
        practice = np.bincount(codes, self.steps.opportunities) / self.kc_steps - 1
        scale = np.ones(sum(sizes))
        scale[students + count :][:count] = practice
        self.parameters = Parameters(
            penalty=np.repeat([options.student_penalty, 0, 0, options.slip_penalty, 0], sizes),
            lower=np.repeat([-np.inf, -np.inf, 0, -np.inf, -np.inf], sizes),
            upper=np.full(len(scale), np.inf),
            scale=scale,
        )

    def guess(self) -> np.ndarray:
        """Weights for no learning: each KC takes its share of its steps' log odds."""
        log_odds = np.log((self.kc_correct + 0.5) / (self.kc_steps - self.kc_correct + 0.5))
        intercepts = log_odds * len(self.steps) / self.kc_steps.sum()
        return np.concatenate([np.zeros(self.design.students), intercepts, 0 * intercepts])

    def solve(self, start: np.ndarray | None = None) -> Solution:
        """`start` holds abilities, intercepts and slopes to begin from, in place of the guess."""
        start = self.guess() if start is None else start
        problem = self.design.evaluate, start, self.parameters, self.progress
        if not self.options.slips:
            return minimize(*problem)
        rows, all_starts = len(self.steps), self.options.all_starts
        is_wide = self.design.entries > MANY_KCS_A_STEP * rows
        is_dear = is_wide or 3 * self.design.kcs >= LARGEST_DENSE_SYSTEM
        walk = self._walk if is_dear and not all_starts else None
        return minimize_with_slips(*problem, rows, all_starts, walk)

    @one_blas_thread()
    def _walk(self, starts: list[np.ndarray]) -> np.ndarray:
        """The lowest point that L-BFGS-B reaches from any of the starts.

        With slips, Newton takes dozens of steps to find its valley. Where its curvature is dear,
        gradients alone get there ten times sooner, and leave Newton the last few steps.
        """
        steps, kcs, rows = self.steps, self.steps.kcs, np.arange(len(self.steps))
        students = sparse.csr_array((np.ones(len(rows)), (rows, steps.students.codes)))
        needs = sparse.csr_array((np.ones(len(kcs.codes)), (kcs.steps, kcs.codes)))
        practice = sparse.csr_array((steps.opportunities - 1.0, (kcs.steps, kcs.codes)))
        known = sparse.hstack([students, needs, practice], format="csr")
        slips = sparse.hstack([needs, np.ones((len(rows), 1))], format="csr")
        design = MatrixDesign(known, slips, steps.correct, eliminable=0)
        penalty, lower, upper, _ = self.parameters

        def objective(scaled: np.ndarray, scale: np.ndarray) -> tuple[float, np.ndarray]:
            self.progress(0)
            weights = scaled / scale
            loss, gradient, *_ = design.evaluate(weights)
            return loss + penalty @ weights**2 / 2, (gradient + penalty * weights) / scale

        def descend(start: np.ndarray) -> tuple[float, np.ndarray]:
            # L-BFGS-B is several times quicker where every weight has the same curvature.
            terms = design.terms(start, expected=True)
            own = np.append(terms.zz @ known**2, terms.uu @ slips)
            scale = np.sqrt(own + penalty + LEAST_CURVATURE)
            limits = {"bounds": optimize.Bounds(lower * scale, upper), "options": WALK_OPTIONS}
            end = optimize.minimize(objective, start * scale, (scale,), jac=True, **limits)
            return end.fun, end.x / scale

        return min(map(descend, starts), key=lambda end: end[0])[1]

    def fit(self, solution: Solution) -> AFMFit:
        weights = solution.weights
        penalty = self.parameters.penalty @ weights**2 / 2
        return AFMFit(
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


def fit_afm(
    steps: Steps,
    train: np.ndarray | None = None,
    progress: Progress = no_progress,
    options: AFMOptions = AFM,
) -> AFMFit:
    problem = AFMProblem(steps, options, progress, train)
    return problem.fit(problem.solve())


def minimize_with_slips(
    evaluate: Callable[[np.ndarray], Evaluation],
    guess: np.ndarray,
    parameters: Parameters,
    progress: Progress,
    rows: int,
    all_starts: bool = False,
    walk: Callable[[list[np.ndarray]], np.ndarray] | None = None,
) -> Solution:
    """With slips the objective has local optima, so this gives the best from a few fixed starts.

    `guess` starts the model without slips. The other weights follow it, the overall slip last.
    Unless `all_starts` is set, the search ends once two starts reach the best value or, past
    `MOST_ROWS_FOR_A_SECOND_START` rows, once one does better than the model without slips.
    `walk` is a cheaper way to bring the best of the starts near its optimum.
    """
    plain = minimize(evaluate, guess, parameters.take(slice(len(guess))), part_of(progress, 0, 0.1))
    no_slips = np.zeros(len(parameters.penalty) - len(guess) - 1)
    # The overall slips stand for rates from 18% to 2%. Of these, 3 finds the best on Geometry.
    origins = [(plain.weights, 1.5), (plain.weights, 3.0), (guess, 2.5), (plain.weights, 4.0)]
    starts = [np.concatenate([weights, no_slips, [overall]]) for weights, overall in origins]
    is_large, solutions = rows > MOST_ROWS_FOR_A_SECOND_START, []
    if walk:
        starts = [walk(starts[:1] if is_large else starts)]
    for index, start in enumerate(np.clip(starts, parameters.lower, parameters.upper)):
        stage = part_of(progress, 1 - 0.9 / 2**index, 1 - 0.45 / 2**index)
        solutions.append(minimize(evaluate, start, parameters, stage))
        best = min(solutions, key=lambda solution: solution.objective)
        confirmed = sum(each.objective < best.objective + SAME_OPTIMUM for each in solutions) > 1
        too_costly = is_large and best.objective < plain.objective
        if best.converged and (confirmed or too_costly) and not all_starts:
            break
    return best
