"""The two parts of a parameter's error: its variance and its bias."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from orangecontrib.edm.core.students.models.afm.curvature import Matrix, Reduced, jitter

STUDENTS_AT_ONCE = 4096


def variances(system: Reduced, kcs: int) -> np.ndarray:
    """The diagonal of the inverse curvature. If the system is not dense, KC by KC."""
    if system.dense is None:
        return np.concatenate([1 / system.students, _by_kc(system, kcs)])
    root = inverse_root(system.dense)
    students = 1 / system.students
    for start in range(0, len(students), STUDENTS_AT_ONCE):
        some = slice(start, start + STUDENTS_AT_ONCE)
        spread = root @ system.cross[:, some]
        students[some] += np.einsum("ij,ij->j", spread, spread) * students[some] ** 2
    return np.concatenate([students, np.einsum("ij,ij->j", root, root)])


def bias(
    gradient: Callable[[np.ndarray], np.ndarray], weights: np.ndarray, system: Reduced
) -> np.ndarray:
    """About how far each weight is off because abilities were fitted, not averaged over.

    Fitted abilities soak up some of the slips, and more students do not cure that. This is one
    Newton step on the loss averaged over abilities one standard error above and below the fit.
    """
    count = len(system.students)
    nudge = np.zeros(len(weights))
    nudge[:count] = system.students**-0.5
    above, below, here = (gradient(weights + side * nudge) for side in (1, -1, 0))
    pull = (above + below) / 2 - here
    reduced = pull[count:] - system.cross @ (pull[:count] / system.students)
    rest = system.solve(reduced, np.arange(len(reduced)))
    return np.concatenate([(pull[:count] - rest @ system.cross) / system.students, rest])


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """R such that R.T @ R is the inverse of a matrix that is positive, but for rounding."""
    factor, not_positive = lapack.dpotrf(matrix, lower=True)
    if not not_positive:
        return lapack.dtrtri(factor, lower=True)[0]
    values, vectors = np.linalg.eigh(matrix)
    return (vectors / np.sqrt(np.maximum(values, jitter(values)))).T


def _own_blocks(matrix: Matrix, kcs: int) -> np.ndarray:
    """Each KC's square of the matrix, over its intercept, slope and any slip."""
    kinds = range(2 if matrix.shape[0] == 2 * kcs else 3)
    return np.array(
        [[matrix.diagonal((b - a) * kcs)[min(a, b) * kcs :][:kcs] for b in kinds] for a in kinds]
    ).T


def _by_kc(system: Reduced, kcs: int) -> np.ndarray:
    blocks = _own_blocks(system.rest + sparse.diags_array(system.extra), kcs)
    kinds = blocks.shape[1]
    cross = [system.cross[kind * kcs : (kind + 1) * kcs] for kind in range(kinds)]
    for a, b in np.ndindex(kinds, kinds):
        blocks[:, a, b] -= (cross[a] * cross[b]) @ (1 / system.students)
    own = np.linalg.inv(blocks).diagonal(axis1=1, axis2=2).T.ravel()
    return np.abs(np.concatenate([own, 1 / system.diagonal[len(own) :]]))
