"""The loss and its derivatives for any features, dense or sparse."""

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.students.kcs import list_entries
from orangecontrib.edm.core.students.models.afm.curvature import Curvature, Matrix
from orangecontrib.edm.core.students.models.afm.likelihoods import logistic_terms, slip_terms
from orangecontrib.edm.core.students.models.afm.solver import Evaluation

MOST_PAIRS = 20_000_000


class MatrixDesign:
    """Weights are those of `features`, then, in a model with slips, those of `slip_features`.

    Leading columns that never share a row, as students' do, are eliminated in the solver, as far
    as they are `eliminable`.
    """

    def __init__(
        self, features: Matrix, slip_features: Matrix, outcome: np.ndarray, eliminable: int
    ) -> None:
        self.features, self.slip_features, self.outcome = features, slip_features, outcome
        apart = 0
        if sparse.issparse(features):
            features.sort_indices()
            second = features.indptr[:-1][np.diff(features.indptr) > 1] + 1
            apart = features.indices[second].min(initial=eliminable)
        self.own_squares = (features[:, :apart] ** 2).T
        self.known = _Products(features[:, apart:], features)
        self.mixed = _Products(slip_features, features)
        self.slips = _Products(slip_features, slip_features)

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        known, slip = self.features, self.slip_features
        z = known @ weights[: known.shape[1]]
        if len(weights) == known.shape[1]:
            terms = logistic_terms(self.outcome, z)
            gradient, second = known.T @ terms.z, self.known(terms.zz)
        else:
            terms = slip_terms(self.outcome, z, slip @ weights[known.shape[1] :], expected=False)
            gradient = np.concatenate([known.T @ terms.z, slip.T @ terms.u])
            mixed = self.mixed(terms.zu)
            blocks = [
                [self.known(terms.zz), mixed[:, self.own_squares.shape[0] :].T],
                [mixed, self.slips(terms.uu)],
            ]
            is_sparse = any(sparse.issparse(block) for row in blocks for block in row)
            second = sparse.block_array(blocks, format="csr") if is_sparse else np.block(blocks)
        own = self.own_squares @ terms.zz
        curvature = Curvature(own, second[:, : len(own)], second[:, len(own) :])
        return Evaluation(terms.loss, gradient, curvature.densified())


class _Products:
    """Gives left.T @ diag(weights) @ right for any weights."""

    def __init__(self, left: Matrix, right: Matrix) -> None:
        self.left, self.right, self.pairs = left, right, None
        self.shape = left.shape[1], right.shape[1]
        if not sparse.issparse(left) or not left.nnz:
            return
        on_left, on_right = np.diff(left.indptr), np.diff(right.indptr)
        ends = np.cumsum(on_left * on_right.astype(np.int64))
        if max(ends[-1], self.shape[0] * self.shape[1]) <= MOST_PAIRS:
            # Listing each row's pairs of values once makes every later product a plain sum.
            partners = on_right.repeat(on_left)
            other = list_entries(on_right, np.arange(len(on_left)).repeat(on_left))
            places = (left.indices * self.shape[1]).repeat(partners) + right.indices[other]
            self.pairs = sparse.csc_array(
                (left.data.repeat(partners) * right.data[other], places, np.append(0, ends)),
                shape=(self.shape[0] * self.shape[1], len(ends)),
            )

    def __call__(self, weights: np.ndarray | None) -> Matrix:
        if self.pairs is not None:
            return (self.pairs @ weights).reshape(self.shape)
        return (self.left.T * weights) @ self.right
