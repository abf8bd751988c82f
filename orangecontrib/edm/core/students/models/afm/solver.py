"""Damped Newton with exact bounds, for a loss plus a ridge penalty on each parameter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.blas import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.afm.curvature import Curvature, Reduced

TOLERANCE = 1e-5  # stop once a full step promises to lower the objective by less than this
SMALL_STEP = 0.01  # in log odds; a Newton step leaves an error of about its own square
MOST_ITERATIONS = 300
FIRST_DAMPING = 0.1


class Evaluation(NamedTuple):
    loss: float
    gradient: np.ndarray
    curvature: Curvature


class Parameters(NamedTuple):
    """One value for each parameter. Those in the curvature's diagonal block have no bounds."""

    penalty: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    scale: np.ndarray  # the typical size of what the parameter multiplies


class Solution(NamedTuple):
    weights: np.ndarray
    objective: float
    curvature: Curvature  # of the loss alone
    iterations: int
    converged: bool


@one_blas_thread()
def minimize(
    evaluate: Callable[[np.ndarray], Evaluation],
    start: np.ndarray,
    parameters: Parameters,
    progress: Progress = no_progress,
) -> Solution:
    """Minimise loss + sum(penalty * weights**2) / 2 within the bounds.

    Parameters past the end of `start` are left out of the model.

    Each parameter is damped in proportion to its own gradient. That calms steps where the loss
    is flat, and fades near the optimum, where convergence stays quadratic. A step is also kept
    within reach, so that one rare KC cannot overshoot and spoil the step for all the others.
    """
    penalty, lower, upper, scale = (values[: len(start)] for values in parameters)
    weights, damping, last_step = start, FIRST_DAMPING, np.zeros(len(start))
    here = evaluate(weights)
    objective = here.loss + penalty @ weights**2 / 2
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress(iteration / (iteration + 5))
        gradient = here.gradient + penalty * weights
        system = Reduced(here.curvature, penalty + damping * scale * np.abs(gradient))
        reach = 1 / (scale + 1e-12) + np.abs(weights) / 2
        down, up = np.maximum(lower - weights, -reach), np.minimum(upper - weights, reach)
        step = _newton_step(system, gradient, down, up)
        promised = -(gradient @ step) / 2
        is_last = abs(promised) < TOLERANCE or (
            abs(promised) < 100 * TOLERANCE
            and damping < FIRST_DAMPING
            and np.abs(step * scale).max() < SMALL_STEP
        )
        if is_last and damping < 10:
            final = (weights + step).clip(lower, upper)
            return Solution(final, objective - promised, here.curvature, iteration, True)

        trial = weights + step
        if promised < 0.1:
            # A parameter with no finite optimum takes the same step again and again: hurry it.
            trial += 3 * step * (np.abs(step - last_step) < 0.3 * np.abs(step))
        trial = trial.clip(lower, upper)
        there = evaluate(trial)
        reached = there.loss + penalty @ trial**2 / 2
        if reached <= objective:
            if objective - reached > promised / 2:
                damping *= 0.15
            weights, here, objective, last_step = trial, there, reached, step
        else:
            damping, last_step = max(4 * damping, FIRST_DAMPING), 0 * step
    return Solution(weights, objective, here.curvature, MOST_ITERATIONS, False)


def _newton_step(
    system: Reduced, gradient: np.ndarray, down: np.ndarray, up: np.ndarray
) -> np.ndarray:
    """The step between `down` and `up` that is best for the quadratic model of the objective."""
    count = len(system.students)
    by_student, down, up = gradient[:count], down[count:], up[count:]
    reduced = gradient[count:] - system.cross @ (by_student / system.students)
    at_lower, at_upper = (down >= 0) & (reduced > 0), (up <= 0) & (reduced < 0)
    # Hold parameters that cross a bound there, and release those that pull back inside.
    step, held = np.zeros(len(reduced)), at_lower | at_upper
    for _ in range(8):
        guess, step = step, np.where(at_lower, down, np.where(at_upper, up, 0.0))
        free = (~held).nonzero()[0]
        step[free] = system.solve(-(reduced + system.times(step))[free], free, guess[free])
        pull = reduced + system.times(step)
        at_lower = (at_lower & (pull > 0)) | (step < down)
        at_upper = (at_upper & (pull < 0)) | (step > up)
        before, held = held, at_lower | at_upper
        if not np.count_nonzero(held != before):
            break
    step = step.clip(down, up)
    return np.concatenate([-(by_student + step @ system.cross) / system.students, step])
