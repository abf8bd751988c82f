"""The logistic loss, and the one Newton optimiser that every logistic model is fitted with.

A model gives `minimize` a function from weights to an `Evaluation`: the loss, its gradient and its
curvature. The curvature is a `Curvature`, which allows bounds, or an `Inverse`, for a model that
has its own way to solve with it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, lapack
from scipy.sparse.linalg import LinearOperator, cg

from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress

Matrix = Any  # a NumPy array or a SciPy sparse array

# Beyond this, products of probabilities would leave the range of fast floating-point numbers.
LARGEST_LOG_ODDS = 150.0

LARGEST_DENSE_SYSTEM = 3000  # weights; beyond this, conjugate gradients take over
LARGEST_DENSE_CROSS = 25_000_000  # students times other weights, which is 200 MB
# This share of the diagonal is added to it, so that weights which cannot be told apart, or which
# no step uses, still leave a matrix that can be factored.
JITTER = 1e-10

MOST_ITERATIONS, MOST_FAILURES, MOST_CHANGES_OF_BOUNDS = 300, 12, 8
SMALL_STEP = 0.01  # in log odds; a Newton step leaves an error of about its own square
# Damping falls after a step that keeps half of its promise, and rises after one that climbs. The
# factors are those that needed the fewest iterations for AFM and AFM+S on real logs.
FIRST_DAMPING, LESS_DAMPING, MORE_DAMPING = 0.1, 0.15, 4


class Terms(NamedTuple):
    """The negative log likelihood, and each step's first and second derivatives of it.

    `z` stands for the log odds. A model with slips also has `u`, the log odds of not slipping.
    """

    loss: float
    z: np.ndarray
    zz: np.ndarray
    u: np.ndarray | None = None
    zu: np.ndarray | None = None
    uu: np.ndarray | None = None


def sigmoids(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A probability and its complement, each accurate where the other is near 1."""
    against = np.exp(-log_odds.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))
    chance = 1 / (1 + against)
    return chance, against * chance


def logistic_terms(score: np.ndarray, log_odds: np.ndarray) -> Terms:
    """For an expected score of sigmoid(log odds). A score is 0, 1 or any share between."""
    log_odds = log_odds.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    against = np.exp(-log_odds)
    chance = 1 / (1 + against)
    loss = (1 - score) @ log_odds - np.log(chance).sum()
    return Terms(loss, chance - score, against * chance * chance)


class Curvature(NamedTuple):
    """Second derivatives, as the blocks of [[diag(students), cross.T], [cross, rest]].

    A step has one student, so the students' block is diagonal. Eliminating it (a Schur complement)
    leaves a system in the other weights only, however many students there are.
    """

    students: np.ndarray
    cross: Matrix
    rest: Matrix

    @classmethod
    def dense(cls, matrix: np.ndarray) -> Self:
        """A small matrix, with nothing to eliminate."""
        return cls(np.empty(0), matrix[:, :0], matrix)

    def densified(self) -> "Curvature":
        """With the blocks dense that are small enough. A dense `rest` is solved exactly."""
        students, cross, rest = self
        if sparse.issparse(rest) and rest.shape[0] <= LARGEST_DENSE_SYSTEM:
            rest = rest.toarray()
            cross = cross.toarray() if np.prod(cross.shape) <= LARGEST_DENSE_CROSS else cross
        return Curvature(students, cross, rest)

    def step(
        self, gradient: np.ndarray, extra: np.ndarray, down: np.ndarray, up: np.ndarray
    ) -> np.ndarray:
        """The best step between `down` and `up`, with `extra` added to the diagonal.

        The students' weights have no bounds.
        """
        system, count = ReducedSystem(self, extra), len(self.students)
        down, up = down[count:], up[count:]
        reduced = system.reduce(gradient)
        at_lower = (down >= 0) & (reduced > 0)
        at_upper = (up <= 0) & (reduced < 0)
        step, held = np.zeros(len(reduced)), at_lower | at_upper
        # Hold weights that cross a bound there, and release those that pull back inside.
        for _ in range(MOST_CHANGES_OF_BOUNDS):
            guess, step = step, np.where(at_lower, down, np.where(at_upper, up, 0.0))
            free = (~held).nonzero()[0]
            step[free] = system.solve(-(reduced + system.times(step))[free], free, guess[free])
            pull = reduced + system.times(step)
            at_lower = (at_lower & (pull > 0)) | (step < down)
            at_upper = (at_upper & (pull < 0)) | (step > up)
            before, held = held, at_lower | at_upper
            if not np.count_nonzero(held != before):
                break
        return system.with_students(step.clip(down, up), -gradient)


def jitter(diagonal: np.ndarray) -> np.ndarray:
    return JITTER * (np.abs(diagonal) + 0.01)


class ReducedSystem:
    """The system that is left once `extra` is added to the diagonal and students are eliminated."""

    def __init__(self, curvature: Curvature, extra: np.ndarray) -> None:
        count = len(curvature.students)
        # With slips, a student's curvature can be negative far from the optimum.
        self.students = np.abs(curvature.students) + extra[:count]
        self.cross, self.rest = curvature.cross, curvature.rest
        own = self.rest.diagonal()
        self.extra = extra[count:] + jitter(own)
        self.diagonal = np.abs(own) + self.extra
        self.dense: np.ndarray | None = None
        if isinstance(self.rest, np.ndarray):
            scaled = self.cross * self.students**-0.5
            self.dense = self.rest - scaled @ scaled.T
            self.dense.flat[:: len(own) + 1] += self.extra

    def reduce(self, right: np.ndarray) -> np.ndarray:
        """This system's right-hand side, from that of the whole."""
        count = len(self.students)
        return right[count:] - self.cross @ (right[:count] / self.students)

    def with_students(self, solution: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The solution of the whole system for its right-hand side, from that of this one."""
        students = (right[: len(self.students)] - solution @ self.cross) / self.students
        return np.concatenate([students, solution])

    def times(self, vector: np.ndarray) -> np.ndarray:
        if self.dense is not None:
            return self.dense @ vector
        through_students = self.cross @ (self.cross.T @ vector / self.students)
        return self.rest @ vector + self.extra * vector - through_students

    def solve(
        self, right: np.ndarray, free: np.ndarray, guess: np.ndarray | None = None
    ) -> np.ndarray:
        """Solve for the weights at the indices `free`, with the others at zero."""
        if not len(free):
            return right
        if self.dense is None:
            return self._solve_iteratively(right, free, guess)
        system = self.dense.take(free, 0).take(free, 1)
        _, solution, not_positive = lapack.dposv(system, right)
        if not not_positive:
            return solution
        # Where the loss curves downwards, Newton would climb. Mirror those directions.
        unit = np.sqrt(self.diagonal[free])
        values, vectors = eigh(system / unit / unit[:, None], subset_by_value=(-np.inf, JITTER))
        vectors *= unit[:, None]
        self.dense[np.ix_(free, free)] += (vectors * (10 * JITTER - 2 * values)) @ vectors.T
        return np.linalg.solve(self.dense[free][:, free], right)

    def _solve_iteratively(
        self, right: np.ndarray, free: np.ndarray, guess: np.ndarray | None
    ) -> np.ndarray:
        def times_free(vector: np.ndarray) -> np.ndarray:
            whole = np.zeros(len(self.diagonal))
            whole[free] = vector
            return self.times(whole)[free]

        system = LinearOperator((len(free), len(free)), times_free, dtype=float)
        scaling = sparse.diags_array(1 / self.diagonal[free])
        # Newton corrects a rough step at its next, which is cheaper than solving this one exactly.
        return cg(system, right, guess, rtol=1e-3, maxiter=25, M=scaling)[0]


class Inverse(NamedTuple):
    """A curvature that the model solves with itself, penalty included. It allows no bounds."""

    solve: Callable[[np.ndarray], np.ndarray]

    def step(self, gradient: np.ndarray, *_limits: np.ndarray) -> np.ndarray:
        return -self.solve(gradient)

    def corrected(self, step: np.ndarray, change: np.ndarray) -> "Inverse":
        """Made to agree with the `change` that a step brought to the gradient, as BFGS does."""
        scaled_step = step / (step @ change)

        def solve(vector: np.ndarray) -> np.ndarray:
            along = scaled_step @ vector
            rest = self.solve(vector - along * change)
            return rest + along * step - (change @ rest) * scaled_step

        return Inverse(solve)


class Evaluation(NamedTuple):
    """The loss at some weights, without the penalty.

    `curvature` is a function, since it is dear and not always needed. `details` are for the model.
    """

    loss: float
    gradient: np.ndarray
    curvature: Callable[[], Any]
    details: Any = None


class Parameters(NamedTuple):
    """Each is one number, or has a value for each weight.

    `scale` is the typical size of what a weight multiplies. Steps are damped and limited by it.
    """

    penalty: Any = 0.0
    lower: Any = -np.inf
    upper: Any = np.inf
    scale: Any = 0.0

    def take(self, weights: np.ndarray | slice) -> "Parameters":
        return Parameters(*(values[weights] for values in self))


UNLIMITED = Parameters()


class Solution(NamedTuple):
    """`last` is from before the final step, which is too small to be worth evaluating."""

    weights: np.ndarray
    objective: float
    last: Evaluation
    iterations: int
    converged: bool


@one_blas_thread()
def minimize(
    evaluate: Callable[[np.ndarray], Evaluation],
    start: np.ndarray,
    parameters: Parameters = UNLIMITED,
    progress: Progress = no_progress,
    *,
    tolerance: float = 1e-5,
    near: float = 0.0,
) -> Solution:
    """Minimise loss + sum(penalty * weights**2) / 2 within the bounds.

    Each weight is damped in proportion to its own gradient. That calms steps where the loss is
    flat, and fades near the optimum, where convergence stays quadratic. A step is also kept within
    reach, so that one rare KC cannot overshoot and spoil the step for all the others.

    Parameters
    ----------
    tolerance : stop once a step promises to lower the objective by less than this.
    near : after a step that promises less than this, correct the `Inverse` that is in hand, and
        ask for no new one. That pays where a curvature is dear, or is only a rough one.
    """
    penalty, lower, upper, scale = parameters

    def visit(weights: np.ndarray) -> tuple[Evaluation, float, np.ndarray]:
        found, pull = evaluate(weights), penalty * weights
        return found, found.loss + pull @ weights / 2, found.gradient + pull

    weights, damping, failures, last_step = start, FIRST_DAMPING, 0, np.zeros(len(start))
    here, objective, gradient = visit(weights)
    curvature = here.curvature()
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress(iteration / (iteration + 5))
        reach = 1 / (scale + 1e-12) + np.abs(weights) / 2
        down, up = np.maximum(lower - weights, -reach), np.minimum(upper - weights, reach)
        step = curvature.step(gradient, penalty + damping * scale * np.abs(gradient), down, up)
        promised = -(gradient @ step) / 2
        is_close = abs(promised) < 100 * tolerance
        is_small = is_close and damping < FIRST_DAMPING and _is_small(step * scale)
        # After a failure, damping shrinks the promise, which is then no sign of an optimum.
        if (abs(promised) < tolerance or is_small) and failures < 4:
            final = (weights + step).clip(lower, upper)
            return Solution(final, objective - promised, here, iteration, True)

        # Damping cannot shorten the step of a weight that has no scale, so that is halved.
        move = _hurried(step, last_step) if promised < 0.1 else step
        trial = (weights + np.where(scale > 0, move, step / 2**failures)).clip(lower, upper)
        there, reached, new_gradient = visit(trial)
        if not reached <= objective:
            failures += 1
            damping, last_step = max(MORE_DAMPING * damping, FIRST_DAMPING), 0 * step
            if failures < MOST_FAILURES:
                continue
            # Nothing is lower, as where rounding hides the little that is left to gain.
            return Solution(weights, objective, here, iteration, bool(is_close))

        if objective - reached > promised / 2:
            damping *= LESS_DAMPING
        moved, change = trial - weights, new_gradient - gradient
        if 0 < promised < near and moved @ change > 0:
            curvature = curvature.corrected(moved, change)
        else:
            curvature = there.curvature()
        weights, here, objective, gradient = trial, there, reached, new_gradient
        failures, last_step = 0, step
    return Solution(weights, objective, here, MOST_ITERATIONS, False)


def _is_small(in_log_odds: np.ndarray) -> bool:
    """Where weights have no scale, a step's size in log odds is not known, and reads as zero."""
    return 0 < np.abs(in_log_odds).max() < SMALL_STEP


def _hurried(step: np.ndarray, last_step: np.ndarray) -> np.ndarray:
    """A weight with no finite optimum takes the same step again and again, so it takes four."""
    repeats = np.abs(step - last_step) < 0.3 * np.abs(step)
    return np.where(repeats, 4 * step, step)
