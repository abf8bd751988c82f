"""Minimising the Laplace loss: Fisher scoring from afar, and BFGS near the minimum.

SciPy's BFGS cannot be given a fresh expected Hessian, which is what keeps the evaluations few.
"""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.models.iafm.laplace import FIXED, Laplace, Point

MOST_ITERATIONS, MOST_HALVINGS = 200, 12
# These three are in log likelihood: what a full step promises, and what setting a root to 0 costs.
NEAR, TOLERANCE, NEGLIGIBLE = 1.0, 1e-5, 2e-4


class Solution(NamedTuple):
    point: Point
    iterations: int
    converged: bool


def minimize(laplace: Laplace, start: np.ndarray, progress: Progress) -> Solution:
    here, is_near = laplace.at(start), False
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress(iteration / (iteration + 4))
        if not is_near:
            hessian = laplace.expected_hessian(here)
        step = -np.linalg.solve(hessian, here.gradient)
        promised = -step @ here.gradient / 2
        there = None if promised < TOLERANCE else _descend(laplace, here, step)
        if there is None:
            break
        step, change = there.parameters - here.parameters, there.gradient - here.gradient
        if is_near := promised < NEAR and change @ step > 0:
            expected = hessian @ step
            hessian += np.outer(change, change) / (change @ step)
            hessian -= np.outer(expected, expected) / (expected @ step)
        here = there
    return Solution(_with_exact_zeros(laplace, here), iteration, bool(promised < NEGLIGIBLE))


def _descend(laplace: Laplace, here: Point, step: np.ndarray) -> Point | None:
    for halvings in range(MOST_HALVINGS):
        there = laplace.at(here.parameters + step / 2**halvings, here)
        if there.loss < here.loss:
            return there
    return None


def _with_exact_zeros(laplace: Laplace, point: Point) -> Point:
    """A variance only tends to zero, and users should be told when that is its estimate."""
    cost = point.parameters**2 * laplace.expected_hessian(point).diagonal() / 2
    cost[FIXED] = np.inf
    if (cost > NEGLIGIBLE).all():
        return point
    return laplace.at(np.where(cost > NEGLIGIBLE, point.parameters, 0), point)
