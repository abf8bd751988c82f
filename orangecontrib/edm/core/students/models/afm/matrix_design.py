"""The loss and its derivatives for any features, dense or sparse."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.students.models.afm.curvature import Curvature, Matrix
from orangecontrib.edm.core.students.models.afm.likelihoods import Terms, logistic_terms, slip_terms
from orangecontrib.edm.core.students.models.afm.solver import Evaluation

MOST_PAIRS = 20_000_000


class MatrixDesign:
    """Weights are those of `features`, then, in a model with slips, those of `slip_features`.

    Sparse matrices are in canonical CSR form. Leading columns that never share a row, as students'
    do, are eliminated in the solver, as far as they are `eliminable`.
    """

    def __init__(
        self, features: Matrix, slip_features: Matrix, outcome: np.ndarray, eliminable: int = 0
    ) -> None:
        self.features, self.slip_features, self.outcome = features, slip_features, outcome
        self.eliminated = 0
        if sparse.issparse(features):
            second = features.indptr[:-1][np.diff(features.indptr) > 1] + 1
            self.eliminated = int(features.indices[second].min(initial=eliminable))

    def gradient(self, weights: np.ndarray, *, expected: bool = False) -> tuple[Terms, np.ndarray]:
        known, slip = self.features, self.slip_features
        z = known @ weights[: known.shape[1]]
        if len(weights) == known.shape[1]:
            terms = logistic_terms(self.outcome, z)
            return terms, terms.z @ known
        terms = slip_terms(self.outcome, z, slip @ weights[known.shape[1] :], expected=expected)
        return terms, np.concatenate([terms.z @ known, terms.u @ slip])

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        terms, gradient = self.gradient(weights)
        pairs = self._pairs_without_slips if terms.u is None else self._pairs_with_slips
        if pairs is None:
            return Evaluation(terms.loss, gradient, self._multiplied(terms).densified())
        by_row: Any = [terms.zz] if terms.u is None else [terms.zz, terms.zu, terms.uu]
        sums, first = (pairs @ np.concatenate(by_row)).reshape(-1, len(weights)), self.eliminated
        rest = sums[1:, first:] + np.tril(sums[1:, first:], -1).T
        return Evaluation(terms.loss, gradient, Curvature(sums[0, :first], sums[1:, :first], rest))

    def _multiplied(self, terms: Terms) -> Curvature:
        """The curvature by matrix products, for features that are dense or have too many pairs."""
        known, slip, first = self.features, self.slip_features, self.eliminated
        second = (known[:, first:].T * terms.zz) @ known
        if terms.u is not None:
            mixed = (slip.T * terms.zu) @ known
            blocks = [[second, mixed[:, first:].T], [mixed, (slip.T * terms.uu) @ slip]]
            second = sparse.block_array(blocks) if sparse.issparse(known) else np.block(blocks)
        second = second.tocsr() if sparse.issparse(second) else second
        return Curvature(terms.zz @ known[:, :first] ** 2, second[:, :first], second[:, first:])

    @cached_property
    def _pairs_without_slips(self) -> sparse.coo_array | None:
        return self._pairs(self.features) if sparse.issparse(self.features) else None

    @cached_property
    def _pairs_with_slips(self) -> sparse.coo_array | None:
        if not sparse.issparse(self.features):
            return None
        return self._pairs(sparse.hstack([self.features, self.slip_features], format="csr"))

    def _pairs(self, matrix: sparse.csr_array) -> sparse.coo_array | None:
        """The product of each pair of values in a row, or None if there are too many.

        Listing them once makes every later curvature a plain sum. The result takes the rows'
        second derivatives (zz, then zu and uu) to a flattened array, whose first line is the
        eliminated columns' diagonal, and whose other lines are the lower triangle below it.
        """
        (rows, columns), known = matrix.shape, self.features.shape[1]
        widths = np.diff(matrix.indptr).astype(np.int64)
        count = int(widths @ (widths + 1)) // 2
        cells = (1 + columns - self.eliminated) * columns
        if max(count, cells) > MOST_PAIRS:
            return None
        values, (places, sources) = np.empty(count), np.empty((2, count), np.int32)
        done = 0
        for width in np.flatnonzero(np.bincount(widths)):
            alike = np.flatnonzero(widths == width)
            entries = matrix.indptr[alike] + np.arange(width)[:, None]
            column, value = matrix.indices[entries], matrix.data[entries]
            line = np.maximum(column - self.eliminated + 1, 0) * columns
            shift = (column >= known) * rows if columns > known else None
            for later in range(width):
                part, shape = slice(done, done + (later + 1) * len(alike)), (later + 1, len(alike))
                np.multiply(value[: later + 1], value[later], out=values[part].reshape(shape))
                np.add(column[: later + 1], line[later], out=places[part].reshape(shape))
                source = alike if shift is None else alike + shift[: later + 1] + shift[later]
                sources[part].reshape(shape)[:] = source
                done = part.stop
        derivatives = 3 if columns > known else 1
        return sparse.coo_array((values, (places, sources)), shape=(cells, derivatives * rows))
