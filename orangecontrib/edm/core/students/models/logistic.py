"""Ridge logistic regression with weights that all KCs share, and a few more for each KC.

    log odds = shared weights · a step's features + Σ over its entries of KC weights · their inputs

PFA and Tracer are both of this form. Targets may be shares between 0 and 1.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.progress import Progress, no_progress, rising
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.models.newton import (
    Evaluation,
    Inverse,
    Parameters,
    logistic_terms,
    minimize,
    sigmoids,
)

# Both are in log likelihood for each step. A curvature costs about ten passes over the data, so it
# is made anew only far from the optimum. Single precision allows no finer tolerance.
NEAR, TOLERANCE = 0.05, 1e-7
MARGIN = 1e-4  # of the diagonal; it keeps the curvature positive in spite of single precision


class Batch:
    """The training steps among some steps, in single precision.

    `features` is (shared weights, steps), and `inputs` is (weights of a KC, entries of `kcs`).
    """

    def __init__(
        self,
        features: np.ndarray,
        inputs: np.ndarray,
        kcs: StepKCs,
        targets: np.ndarray,
        train: np.ndarray,
    ) -> None:
        codes, counts, width = kcs.codes, kcs.counts, len(inputs)
        if not train.all():
            features, targets, counts = features.compress(train, 1), targets[train], counts[train]
            inputs, codes = inputs.compress(train[kcs.steps], 1), codes[train[kcs.steps]]
        self.features, self.targets = features.astype(np.float32), targets.astype(np.float32)
        self.counts, self.codes = counts, codes
        columns = (width * codes.astype(np.int32))[:, None] + np.arange(width, dtype=np.int32)
        row_starts = np.concatenate([[0], width * np.cumsum(counts)]).astype(np.int32)
        self.by_kc = sparse.csr_array(
            (inputs.T.astype(np.float32, order="C").ravel(), columns.ravel(), row_starts),
            shape=(len(targets), width * len(kcs.names)),
        )

    def log_odds(self, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        by_kc = self.by_kc @ own.astype(np.float32).ravel()
        return (shared.astype(np.float32) @ self.features + by_kc).astype(float)


class WeightPrior(NamedTuple):
    """Shared weights are drawn towards `mean`, and each KC's towards zero.

    The search for the shared weights begins at `start`.
    """

    mean: np.ndarray
    start: np.ndarray
    shared_spread: np.ndarray
    kc_spread: np.ndarray


class LogisticWeights(NamedTuple):
    """`own` is (KCs, weights of a KC). `summary` has the fields that every `StudentFit` has."""

    shared: np.ndarray
    own: np.ndarray
    is_seen: np.ndarray
    summary: dict[str, Any]


def fit_logistic(
    batches: Sequence[Batch], kcs: np.ndarray, prior: WeightPrior, progress: Progress = no_progress
) -> LogisticWeights:
    """The optimiser works on the weights' departures from the prior's means."""
    size, progress = len(prior.mean), rising(progress)
    ridge = np.concatenate([prior.shared_spread, np.tile(prior.kc_spread, len(kcs))]) ** -2.0

    def split(departures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return prior.mean + departures[:size], departures[size:].reshape(len(kcs), -1)

    def evaluate(departures: np.ndarray) -> Evaluation:
        loss, gradient, weights = 0.0, np.zeros(len(ridge)), split(departures)
        for batch in batches:
            progress(0)
            terms = logistic_terms(batch.targets, batch.log_odds(*weights))
            errors = terms.z.astype(np.float32)
            loss += terms.loss
            gradient[:size] += batch.features @ errors
            gradient[size:] += errors @ batch.by_kc
        return Evaluation(loss, gradient, lambda: _inverse(batches, *weights, ridge, progress))

    steps = sum(len(batch.targets) for batch in batches)
    limits = {"near": NEAR * steps, "tolerance": TOLERANCE * steps}
    start = np.append(prior.start - prior.mean, np.zeros(len(ridge) - size))
    found = minimize(evaluate, start, Parameters(ridge), progress, **limits)
    is_seen = np.any([np.bincount(batch.codes, minlength=len(kcs)) for batch in batches], axis=0)
    summary = {
        "kcs": kcs[is_seen],
        "steps": steps,
        "log_likelihood": float(ridge @ found.weights**2 / 2 - found.objective),
        "iterations": found.iterations,
        "converged": found.converged,
    }
    return LogisticWeights(*split(found.weights), is_seen, summary)


def _inverse(
    batches: Sequence[Batch],
    shared: np.ndarray,
    own: np.ndarray,
    ridge: np.ndarray,
    progress: Progress,
) -> Inverse:
    """A curvature that is quick to solve, since it takes the KCs' blocks to be independent."""
    size, (kcs, width) = len(shared), own.shape
    between, cross = np.diag(ridge[:size]), np.zeros((own.size, size))
    blocks = ridge[size:].reshape(kcs, width, 1) * np.eye(width)
    for batch in batches:
        progress(0)
        variance = np.multiply(*sigmoids(batch.log_odds(shared, own))).astype(np.float32)
        weighted = batch.features * variance
        between += weighted @ batch.features.T
        cross += batch.by_kc.T @ weighted.T
        # A step with m KCs counts m times for each, which bounds what the left-out blocks add.
        by_entry = (variance * batch.counts).repeat(batch.counts)
        inputs = batch.by_kc.data.reshape(-1, width).T
        for a, b in combinations_with_replacement(range(width), 2):
            blocks[:, a, b] += np.bincount(batch.codes, by_entry * inputs[a] * inputs[b], kcs)
            blocks[:, b, a] = blocks[:, a, b]
    inverses = np.linalg.inv(blocks * (1 + MARGIN * np.eye(width)))
    by_kc = sparse.bsr_array((inverses, np.arange(kcs), np.arange(kcs + 1)))
    linked = by_kc @ cross
    reduced = between * (1 + MARGIN * np.eye(size)) - cross.T @ linked

    def solve(vector: np.ndarray) -> np.ndarray:
        common = np.linalg.solve(reduced, vector[:size] - vector[size:] @ linked)
        return np.concatenate([common, by_kc @ vector[size:] - linked @ common])

    return Inverse(solve)
