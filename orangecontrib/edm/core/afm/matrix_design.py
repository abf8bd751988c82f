"""The loss and its derivatives for any features, dense or sparse."""

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.afm.curvature import LARGEST_DENSE_SYSTEM, Curvature, Matrix
from orangecontrib.edm.core.afm.likelihoods import logistic_terms, slip_terms
from orangecontrib.edm.core.afm.solver import Evaluation


class MatrixDesign:
    """Weights are those of `features`, then, in a model with slips, those of `slip_features`.

    Leading columns that never share a row, as students' do, are eliminated in the solver, as far
    as they are `eliminable`.
    """

    def __init__(
        self, features: Matrix, slip_features: Matrix, outcome: np.ndarray, eliminable: int
    ) -> None:
        self.features, self.slip_features, self.outcome = features, slip_features, outcome
        self.apart = 0
        if sparse.issparse(features):
            features.sort_indices()
            second = features.indptr[:-1][np.diff(features.indptr) > 1] + 1
            self.apart = features.indices[second].min(initial=eliminable)

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        known, slip = self.features, self.slip_features
        z = known @ weights[: known.shape[1]]
        if len(weights) == known.shape[1]:
            terms = logistic_terms(self.outcome, z)
            gradient, second = terms.z @ known, _weighted(known, terms.zz, known)
        else:
            terms = slip_terms(self.outcome, z, slip @ weights[known.shape[1] :], expected=False)
            gradient = np.concatenate([terms.z @ known, terms.u @ slip])
            mixed = _weighted(known, terms.zu, slip)
            blocks = [
                [_weighted(known, terms.zz, known), mixed],
                [mixed.T, _weighted(slip, terms.uu, slip)],
            ]
            second = (
                sparse.block_array(blocks, format="csr")
                if sparse.issparse(known)
                else np.block(blocks)
            )

        apart = self.apart
        rest = second[apart:, apart:]
        if sparse.issparse(rest) and rest.shape[0] <= LARGEST_DENSE_SYSTEM:
            rest = rest.toarray()
        curvature = Curvature(second.diagonal()[:apart], second[apart:, :apart], rest)
        return Evaluation(terms.loss, gradient, curvature)


def _weighted(left: Matrix, weights: np.ndarray | None, right: Matrix) -> Matrix:
    return (left.T * weights) @ right
