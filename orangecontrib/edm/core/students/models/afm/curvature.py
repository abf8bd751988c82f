"""The matrix of second derivatives, and solving with it.

A step has one student, so the students' block is diagonal. Eliminating it (a Schur complement)
leaves a system in the other parameters only, however many students there are.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, lapack
from scipy.sparse.linalg import LinearOperator, cg

LARGEST_DENSE_SYSTEM = 3000  # parameters; beyond this, conjugate gradients take over
LARGEST_DENSE_CROSS = 25_000_000  # students x other parameters

# Added to the diagonal, as a share of it, so that parameters which cannot be told apart, or
# which no step uses, still leave a matrix that can be factored.
JITTER = 1e-10

Matrix = Any  # a NumPy array or a SciPy sparse array


class Curvature(NamedTuple):
    """The blocks of [[diag(students), cross.T], [cross, rest]]."""

    students: np.ndarray
    cross: Matrix
    rest: Matrix

    def densified(self) -> "Curvature":
        """With the blocks dense that are small enough. A dense `rest` is solved exactly."""
        students, cross, rest = self
        if sparse.issparse(rest) and rest.shape[0] <= LARGEST_DENSE_SYSTEM:
            rest = rest.toarray()
            cross = cross.toarray() if np.prod(cross.shape) <= LARGEST_DENSE_CROSS else cross
        return Curvature(students, cross, rest)


def jitter(diagonal: np.ndarray) -> np.ndarray:
    return JITTER * (np.abs(diagonal) + 0.01)


class Reduced:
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

    def times(self, vector: np.ndarray) -> np.ndarray:
        if self.dense is not None:
            return self.dense @ vector
        through_students = self.cross @ (self.cross.T @ vector / self.students)
        return self.rest @ vector + self.extra * vector - through_students

    def solve(
        self, right: np.ndarray, free: np.ndarray, guess: np.ndarray | None = None
    ) -> np.ndarray:
        """Solve for the parameters at the indices `free`, with the others at zero."""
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
