"""The random effects of iAFM as sparse matrices, and the linear algebra of their curvature.

Every student and every KC has two effects, an intercept and a slope. They stand in one vector, in
pairs, students first. A step has one student, so the students' part of the curvature is made of
2 x 2 blocks. Eliminating those leaves a dense system in the KCs' effects alone.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import list_entries
from orangecontrib.edm.core.students.steps import Steps

MOST_KCS = 1000
MOST_STUDENTS_TIMES_KCS = 5_000_000
MOST_PRODUCTS = 100_000_000  # of two inputs of a step; a step with one KC has 12


class EffectDesign:
    """Z, the matrix that turns effects into log odds, and the products of its columns.

    `earlier` is what a slope multiplies, for each KC of each step. It is measured in `unit`s here,
    so that slopes and intercepts are of like size.
    """

    def __init__(self, steps: Steps, earlier: np.ndarray) -> None:
        kcs = steps.kcs
        self.students, self.kcs = len(steps.students.names), len(kcs.names)
        practice = np.bincount(kcs.steps, earlier)
        self.unit = max(float(practice.mean()), 1.0)
        self.practice = practice / self.unit

        one_each = np.ones(len(steps), dtype=int)
        lines = _lines(0 * one_each, self.practice, one_each, 1)
        of_students = _lines(steps.students.codes, self.practice, one_each, self.students)
        of_kcs = _lines(kcs.codes, earlier / self.unit, kcs.counts, self.kcs)
        self.z = sparse.hstack([of_students, of_kcs], format="csr")
        self.z_transposed = self.z.T
        # With these, the blocks of Z'WZ are linear in the weights, and leverages in the blocks.
        pairs = (of_students, lines), (of_students, of_kcs), (of_kcs, of_kcs)
        self.products = [_row_products(*pair) for pair in pairs]
        self.products_transposed = [each.T for each in self.products]


class EffectPosterior(NamedTuple):
    """What the effects' conditional covariance, C, gives.

    Attributes
    ----------
    covariances : (students + KCs, 2, 2), the blocks on the diagonal of C.
    precisions : the same blocks of M - M C M, with M = Z'WZ. Each is the information that the
        steps hold about one student's or KC's effects, with all other effects unknown.
    leverages : for each step, the variance of its log odds.
    """

    covariances: np.ndarray
    precisions: np.ndarray
    leverages: np.ndarray


class EffectCurvature:
    """H = L'Z'WZL + I, the curvature in the standardised effects u, where effects = L u.

    `roots` has the 2 x 2 block of L for students, and that for KCs. Either may be singular.
    """

    def __init__(self, design: EffectDesign, weights: np.ndarray, roots: np.ndarray) -> None:
        self.design, self.weights, self.roots = design, weights, roots
        own, cross, between = (each @ weights for each in design.products_transposed)
        size, (student_root, kc_root) = 2 * design.kcs, roots
        self.own, self.cross = own.reshape(-1, 2, 2), cross.reshape(-1, size)

        inverse_roots = _inverse_cholesky(student_root.T @ self.own @ student_root + np.eye(2))
        self.student_inverse = inverse_roots.swapaxes(1, 2) @ inverse_roots
        scaled = (inverse_roots @ student_root.T @ cross.reshape(-1, 2, size)).reshape(-1, size)
        self.reduced = between.reshape(size, size) - scaled.T @ scaled
        system = _sandwich(kc_root.T, self.reduced) + np.eye(size)
        self.kc_inverse = np.linalg.inv(system)
        of_students = -2 * np.log(inverse_roots[:, 0, 0] * inverse_roots[:, 1, 1]).sum()
        self.log_determinant = of_students + np.linalg.slogdet(system)[1]

    def times_root(self, vector: np.ndarray, *, transposed: bool = False) -> np.ndarray:
        """L times a vector, or L' times it."""
        pairs, count = vector.reshape(-1, 2), self.design.students
        roots = self.roots if transposed else self.roots.swapaxes(1, 2)
        return np.concatenate([pairs[:count] @ roots[0], pairs[count:] @ roots[1]], axis=None)

    def solve(self, vector: np.ndarray) -> np.ndarray:
        """The inverse of H times a vector."""
        pairs, count = vector.reshape(-1, 2), self.design.students
        student_root, kc_root = self.roots
        students = np.einsum("sij,sj->si", self.student_inverse, pairs[:count])
        pull = ((students @ student_root.T).ravel() @ self.cross).reshape(-1, 2) @ kc_root
        kcs = (self.kc_inverse @ (pairs[count:] - pull).ravel()).reshape(-1, 2)
        pull = (self.cross @ (kcs @ kc_root.T).ravel()).reshape(-1, 2) @ student_root
        students -= np.einsum("sij,sj->si", self.student_inverse, pull)
        return np.concatenate([students, kcs], axis=None)

    def absorbed(self, by_step: np.ndarray) -> np.ndarray:
        """Z C Z' times a value for each step: the log odds with which the effects answer it."""
        pull = self.times_root(self.design.z_transposed @ by_step, transposed=True)
        return self.design.z @ self.times_root(self.solve(pull))

    def posterior(self) -> EffectPosterior:
        student_root, kc_root = self.roots
        shape = self.design.students, 2, -1
        of_kcs = _sandwich(kc_root, self.kc_inverse)
        given_kcs = student_root @ self.student_inverse @ student_root.T
        through_kcs = (self.cross @ of_kcs).reshape(shape)
        from_kcs = through_kcs @ self.cross.reshape(shape).swapaxes(1, 2)
        of_students = given_kcs + given_kcs @ from_kcs @ given_kcs
        blocks = of_students, -2 * given_kcs @ through_kcs, of_kcs
        pairs = zip(self.design.products, blocks, strict=True)
        leverages = np.sum([products @ block.ravel() for products, block in pairs], axis=0)
        kept = np.eye(2) - self.own @ given_kcs
        student_precisions = kept @ (self.own - from_kcs @ kept.swapaxes(1, 2))
        kc_precisions = self.reduced - self.reduced @ of_kcs @ self.reduced
        return EffectPosterior(
            np.concatenate([of_students, _diagonal_blocks(of_kcs)]),
            np.concatenate([student_precisions, _diagonal_blocks(kc_precisions)]),
            leverages,
        )


def refuse_too_large(steps: Steps, fixed_effects: int) -> None:
    students, kcs = len(steps.students.names), len(steps.kcs.names)
    if kcs > MOST_KCS or students * kcs > MOST_STUDENTS_TIMES_KCS:
        raise InputError(
            f"Learning rates can be fitted for {MOST_KCS:,} skills at most, and for "
            f"{MOST_STUDENTS_TIMES_KCS:,} students times skills. The data has {students:,} "
            f"students and {kcs:,} skills. Choose a coarser skill model, or fewer students."
        )
    widths = steps.kcs.counts.astype(np.int64)
    products = 4 * (1 + widths + widths**2).sum()
    products = max(products, fixed_effects * len(steps), fixed_effects**2 * students)
    if products > MOST_PRODUCTS:
        raise InputError(
            f"Learning rates can be fitted to about {MOST_PRODUCTS / products:.0%} of these "
            f"{len(steps):,} answers. Keep fewer students, with Select Rows."
        )


def _lines(
    owners: np.ndarray, practice: np.ndarray, counts: np.ndarray, size: int
) -> sparse.csr_array:
    """Steps by effects: 1 for the intercept of each owner, and the practice for its slope."""
    columns = (2 * owners[:, None] + np.arange(2)).astype(np.int32)
    values = np.column_stack([np.ones(len(owners)), practice])
    starts = np.append(0, 2 * counts.cumsum()).astype(np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(counts), 2 * size))


def _row_products(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """Each row is the outer product of those rows, flattened. SciPy has this only for dense."""
    left_counts, right_counts = np.diff(left.indptr), np.diff(right.indptr)
    rows = np.repeat(np.arange(left.shape[0]), left_counts)
    partners, repeats = list_entries(right_counts, rows), right_counts[rows]
    values = left.data.repeat(repeats) * right.data[partners]
    columns = left.indices.repeat(repeats) * right.shape[1] + right.indices[partners]
    starts = np.append(0, (left_counts * right_counts).cumsum()).astype(np.int32)
    shape = left.shape[0], left.shape[1] * right.shape[1]
    return sparse.csr_array((values, columns, starts), shape)


def _inverse_cholesky(blocks: np.ndarray) -> np.ndarray:
    """For 2 x 2 blocks, written out, since NumPy would call LAPACK twice for each."""
    first, mixed, second = blocks[:, 0, 0], blocks[:, 1, 0], blocks[:, 1, 1]
    inverse = np.zeros_like(blocks)
    inverse[:, 0, 0], inverse[:, 1, 1] = first**-0.5, (second - mixed**2 / first) ** -0.5
    inverse[:, 1, 0] = -mixed / first * inverse[:, 1, 1]
    return inverse


def _sandwich(block: np.ndarray, symmetric: np.ndarray) -> np.ndarray:
    """B S B', where B has the 2 x 2 block all along its diagonal."""
    half = (symmetric.reshape(-1, 2) @ block.T).reshape(symmetric.shape)
    return (half.T.reshape(-1, 2) @ block.T).reshape(symmetric.shape)


def _diagonal_blocks(matrix: np.ndarray) -> np.ndarray:
    count = len(matrix) // 2
    return np.einsum("kikj->kij", matrix.reshape(count, 2, count, 2))
