"""Steps arranged so that AFM's loss and derivatives take a few passes over dense arrays.

Steps that list the same KCs form a run, and share their weights. Sums are taken along each
run, and only those sums are scattered into the gradient and curvature.

Weights stand in one vector: students, KC intercepts, KC slopes and, with slips, the KC slips
and then the overall slip. `MatrixDesign` does the same job for any matrix of features.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.newton import (
    LARGEST_DENSE_CROSS,
    LARGEST_DENSE_SYSTEM,
    Curvature,
    Evaluation,
    Matrix,
    Terms,
    logistic_terms,
    sigmoids,
)
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.groups import starts_run

# In multiplications. Past both of these, conjugate gradients are quicker than factoring.
SMALL_WORK, DENSE_WORK_PER_ENTRY = 2e9, 10_000
BLOCK_ENTRIES = 32_768  # small enough for a block's arrays to stay in the processor's cache
MOST_PAIRS = 20_000_000  # of values that share a row, which take 16 bytes each


def slip_terms(correct: np.ndarray, z: np.ndarray, u: np.ndarray, *, expected: bool) -> Terms:
    """For P(correct) = sigmoid(z) sigmoid(u): the chance of knowing, and of not slipping.

    The loss is not convex. With `expected`, second derivatives are averaged over both outcomes
    (Fisher's information), which is never negative.
    """
    knows, lacks = sigmoids(z)
    careful, slips = sigmoids(u)
    right = knows * careful
    wrong = lacks + knows * slips  # 1 - right, without cancellation
    odds = right / wrong
    missed = 1 - correct
    loss = -np.log(correct * right + missed * wrong).sum()
    missed_odds = missed * odds
    by_log_right = missed_odds - correct
    by_z, by_u = by_log_right * lacks, by_log_right * slips
    weight = odds if expected else missed_odds / wrong
    weight_z = weight * lacks
    zz, zu, uu = weight_z * lacks, weight_z * slips, weight * slips * slips
    if not expected:
        zz -= by_z * knows
        uu -= by_u * careful
    return Terms(loss, by_z, zz, by_u, zu, uu)


class _RunBlock(NamedTuple):
    """Steps with the same number of KCs, in runs."""

    students: np.ndarray  # (steps,)
    correct: np.ndarray  # (steps,)
    practice: np.ndarray  # (KCs of a step, steps): earlier opportunities
    starts: np.ndarray  # (runs,)
    lengths: np.ndarray  # (runs,)
    kcs: np.ndarray  # (KCs of a step, runs)

    def spread(self, by_run: np.ndarray) -> np.ndarray:
        return by_run.repeat(self.lengths, axis=-1)

    def total(self, by_step: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_step, self.starts, axis=-1)

    def weigh(self, by_z: np.ndarray, by_u: np.ndarray | None) -> list[np.ndarray]:
        """Derivatives in the log odds, times each input."""
        return [by_z, *(by_z * self.practice), *([] if by_u is None else [by_u])]

    def products(self, by_input: list[np.ndarray], uu: np.ndarray | None) -> np.ndarray:
        """Each run's second derivatives, for each pair of inputs."""
        products = np.empty((len(by_input), len(by_input), len(self.starts)))
        for i, weighted in enumerate(by_input):
            products[i, 0] = products[0, i] = self.total(weighted)
            shared = min(i, len(self.practice))
            if shared:
                sums = self.total(weighted * self.practice[:shared])
                products[i, 1 : shared + 1] = products[1 : shared + 1, i] = sums
        if uu is not None:
            products[-1, -1] = self.total(uu)
        return products


class StepDesign:
    def __init__(self, steps: Steps, progress: Progress = no_progress) -> None:
        """`progress` is told 0 at every block, so that a long pass can be cancelled."""
        self.students, self.kcs = len(steps.students.names), len(steps.kcs.names)
        self.entries, self.progress = len(steps.kcs.codes), progress
        self.blocks = list(_blocks(steps, progress))

    def is_dense(self, size: int) -> bool:
        """Whether the curvature of `size` KC weights is best kept, and solved, dense."""
        work = size**2 * (self.students + size)
        fits = size <= LARGEST_DENSE_SYSTEM and size * self.students <= LARGEST_DENSE_CROSS
        return fits and work <= max(SMALL_WORK, DENSE_WORK_PER_ENTRY * self.entries)

    def evaluate(
        self, weights: np.ndarray, *, expected: bool = False, curved: bool = True
    ) -> Evaluation:
        """Weights that go on past the slopes make the model AFM+S.

        Each weight multiplies one of a step's inputs: 1, a KC's practice, or the 1 inside the slip.
        Unless it is `curved`, the evaluation leaves the curvature at zero, in half the time.
        """
        students, kcs = self.students, self.kcs
        ability, rest = weights[:students], weights[students:]
        size = len(rest)
        loss, gradient, own = 0.0, np.zeros(len(weights)), np.zeros(students)
        dense = self.is_dense(size)
        between, cross = _Sums(size, size, dense=dense), _Sums(size, students, dense=dense)
        for block in self.blocks:
            self.progress(0)
            width, runs = block.kcs.shape
            intercepts, slopes = block.kcs, block.kcs + kcs
            z = ability.take(block.students)
            z += block.spread(rest[intercepts].sum(axis=0))
            for learned in block.spread(rest[slopes]) * block.practice:
                z += learned
            # `index` has a row of places in `rest` for each of a run's weights, and `inputs` says
            # which input each row multiplies.
            index = np.concatenate([intercepts, slopes])
            inputs = [0] * width + [*range(1, width + 1)]
            if size > 2 * kcs:
                slips = np.vstack([block.kcs + 2 * kcs, np.full(runs, 3 * kcs)])
                index = np.concatenate([index, slips])
                inputs += [width + 1] * (width + 1)
                u = block.spread(rest[slips].sum(axis=0))
                terms = slip_terms(block.correct, z, u, expected=expected)
            else:
                terms = logistic_terms(block.correct, z)
            loss += terms.loss

            sums = np.array([block.total(values) for values in block.weigh(terms.z, terms.u)])
            np.add.at(gradient, block.students, terms.z)
            np.add.at(gradient, students + index.ravel(), sums.take(inputs, 0).ravel())
            if not curved:
                continue

            by_input = block.weigh(terms.zz, terms.zu)
            np.add.at(own, block.students, terms.zz)
            for places, source in zip(block.spread(index * students), inputs, strict=True):
                cross.add(places + block.students, by_input[source])
            products = block.products(by_input, terms.uu)
            between.add(index[:, None] * size + index, products.take(inputs, 0).take(inputs, 1))
        return Evaluation(loss, gradient, lambda: Curvature(own, cross.matrix(), between.matrix()))


class _Sums:
    """A matrix that is added to at places counted row by row."""

    def __init__(self, rows: int, columns: int, *, dense: bool) -> None:
        self._shape = rows, columns
        self._dense = np.zeros(rows * columns) if dense else None
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, places: np.ndarray, values: np.ndarray) -> None:
        if self._dense is not None:
            np.add.at(self._dense, places.ravel(), values.ravel())
        else:
            self._parts.append((places.ravel(), values.ravel()))

    def matrix(self) -> Matrix:
        if self._dense is not None:
            return self._dense.reshape(self._shape)
        places, values = map(np.concatenate, zip(*self._parts, strict=True))
        return sparse.csr_array((values, np.divmod(places, self._shape[1])), shape=self._shape)


def _blocks(steps: Steps, progress: Progress) -> Iterator[_RunBlock]:
    kcs = steps.kcs
    first_entry = np.cumsum(kcs.counts) - kcs.counts
    for width in np.flatnonzero(np.bincount(kcs.counts)):
        alike = np.flatnonzero(kcs.counts == width)
        alike = alike[stable_order(kcs.cell[alike])]
        length = BLOCK_ENTRIES // width + 1
        for start in range(0, len(alike), length):
            progress(0)
            rows = alike[start : start + length]
            entries = first_entry[rows] + np.arange(width)[:, None]
            starts = np.flatnonzero(starts_run(kcs.cell[rows]))
            yield _RunBlock(
                students=steps.students.codes[rows].astype(np.intp),
                correct=steps.correct[rows],
                practice=steps.opportunities[entries] - 1.0,
                starts=starts,
                lengths=np.append(starts[1:], len(rows)) - starts,
                kcs=kcs.codes[entries.take(starts, 1)].astype(np.intp),
            )


class MatrixDesign:
    """The loss and its derivatives for any features, dense or in canonical CSR form.

    Weights are those of `features` and then, in a model with slips, those of `slip_features`.
    Leading columns that never share a row, as students' do, are eliminated from the curvature, as
    far as they are `eliminable`.
    """

    def __init__(
        self, features: Matrix, slip_features: Matrix, outcome: np.ndarray, eliminable: int
    ) -> None:
        self.features, self.slip_features, self.outcome = features, slip_features, outcome
        self.eliminated = 0
        if sparse.issparse(features):
            second_in_row = features.indptr[:-1][np.diff(features.indptr) > 1] + 1
            self.eliminated = int(features.indices[second_in_row].min(initial=eliminable))

    def terms(self, weights: np.ndarray, *, expected: bool = False) -> Terms:
        known, slips = np.split(weights, [self.features.shape[1]])
        z = self.features @ known
        if not len(slips):
            return logistic_terms(self.outcome, z)
        return slip_terms(self.outcome, z, self.slip_features @ slips, expected=expected)

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        terms = self.terms(weights)
        gradient = terms.z @ self.features
        if terms.u is not None:
            gradient = np.append(gradient, terms.u @ self.slip_features)
        return Evaluation(terms.loss, gradient, lambda: self._curvature(terms))

    def _curvature(self, terms: Terms) -> Curvature:
        known, slip, first = self.features, self.slip_features, self.eliminated
        if terms.u is None and self._pairs is not None:
            sums = (self._pairs @ terms.zz).reshape(-1, known.shape[1])
            lower = sums[1:, first:]
            return Curvature(sums[0, :first], sums[1:, :first], lower + np.tril(lower, -1).T)
        second = (known[:, first:].T * terms.zz) @ known
        if terms.u is not None:
            mixed = (slip.T * terms.zu) @ known
            blocks = [[second, mixed[:, first:].T], [mixed, (slip.T * terms.uu) @ slip]]
            second = sparse.block_array(blocks) if sparse.issparse(known) else np.block(blocks)
        second = second.tocsr() if sparse.issparse(second) else second
        students = terms.zz @ known[:, :first] ** 2
        return Curvature(students, second[:, :first], second[:, first:]).densified()

    @cached_property
    def _pairs(self) -> sparse.coo_array | None:
        """The product of each pair of values in a sparse row, or None if there are too many.

        Listing them once makes every later curvature a plain sum, which is several times quicker.
        The result takes the rows' second derivatives to a flattened array. Its first line is the
        eliminated columns' diagonal, and its other lines are the lower triangle below that.
        """
        matrix = self.features
        if not sparse.issparse(matrix):
            return None
        rows, columns = matrix.shape
        widths = np.diff(matrix.indptr).astype(np.int64)
        cells = (1 + columns - self.eliminated) * columns
        if max(widths @ (widths + 1) // 2, cells) > MOST_PAIRS:
            return None
        parts = []
        for width in np.flatnonzero(np.bincount(widths)):
            alike = np.flatnonzero(widths == width).astype(np.int32)
            entries = matrix.indptr[alike] + np.arange(width)[:, None]
            column, value = matrix.indices[entries], matrix.data[entries]
            line = np.maximum(column - self.eliminated + 1, 0) * columns
            later, earlier = np.tril_indices(width)
            products, places = value[later] * value[earlier], line[later] + column[earlier]
            parts.append((products.ravel(), places.ravel(), np.tile(alike, len(later))))
        products, places, sources = map(np.concatenate, zip(*parts, strict=True))
        return sparse.coo_array((products, (places, sources)), shape=(cells, rows))
