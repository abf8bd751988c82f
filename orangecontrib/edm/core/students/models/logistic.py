"""Ridge logistic regression with weights that all KCs share, and a few more for each KC.

    log odds = shared weights · a step's features + Σ over its entries of KC weights · their inputs

Targets may be shares between 0 and 1. L-BFGS runs on parameters that are whitened by the curvature
at its start, which leaves it about ten passes over the data. That curvature is cheap to factor,
since the KCs' blocks are taken to be independent of one another and are eliminated.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from orangecontrib.edm.core.blas import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kcs import StepKCs

ROUNDS, PASSES_A_ROUND = 12, 25  # each round starts from the curvature where the last one ended
TOLERANCE = 1e-4  # of the whitened gradient, for each root of the number of steps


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
        self.counts, self.width = counts, width
        columns = (width * codes.astype(np.int32))[:, None] + np.arange(width, dtype=np.int32)
        row_starts = np.concatenate([[0], width * np.cumsum(counts)]).astype(np.int32)
        self.by_kc = sparse.csr_array(
            (inputs.T.astype(np.float32, order="C").ravel(), columns.ravel(), row_starts),
            shape=(len(targets), width * len(kcs.names)),
        )

    @property
    def codes(self) -> np.ndarray:
        """The KC of each entry."""
        return self.by_kc.indices[:: self.width] // self.width

    def log_odds(self, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
        by_kc = self.by_kc @ own.astype(np.float32).ravel()
        return (shared.astype(np.float32) @ self.features + by_kc).astype(float).clip(-50, 50)


class Prior(NamedTuple):
    """Shared weights are drawn towards `mean`, and each KC's towards zero."""

    mean: np.ndarray
    shared_spread: np.ndarray
    kc_spread: np.ndarray


class Weights(NamedTuple):
    shared: np.ndarray
    own: np.ndarray  # (KCs, weights of a KC)
    log_likelihood: float
    iterations: int
    converged: bool


@one_blas_thread()
def fit_logistic(
    batches: Sequence[Batch], prior: Prior, progress: Progress = no_progress
) -> Weights:
    size, width = len(prior.mean), len(prior.kc_spread)
    kcs = batches[0].by_kc.shape[1] // width
    centre = np.concatenate([prior.mean, np.zeros(kcs * width)])
    ridge = np.concatenate([prior.shared_spread, np.tile(prior.kc_spread, kcs)]) ** -2.0
    tolerance = TOLERANCE * sum(len(batch.targets) for batch in batches) ** 0.5
    weights, passes = centre, 0

    def objective(whitened: np.ndarray, start: np.ndarray, root: np.ndarray) -> tuple:
        nonlocal passes
        passes += 1
        here = start + root @ whitened
        gradient = ridge * (here - centre)
        loss = gradient @ (here - centre) / 2
        for batch in batches:
            progress(passes / (passes + 8))
            log_odds = batch.log_odds(here[:size], here[size:])
            against = 1 + np.exp(-log_odds)
            loss += np.log(against).sum() + log_odds.sum() - batch.targets @ log_odds
            errors = (1 / against - batch.targets).astype(np.float32)
            gradient[:size] += batch.features @ errors
            gradient[size:] += errors @ batch.by_kc
        return loss, root.T @ gradient

    for _ in range(ROUNDS):
        root = _inverse_root(batches, weights, ridge, lambda: progress(passes / (passes + 8)))
        options = {"gtol": tolerance, "ftol": 0, "maxfun": PASSES_A_ROUND}
        found = optimize.minimize(
            objective, 0 * weights, (weights, root), "L-BFGS-B", jac=True, options=options
        )
        weights = weights + root @ found.x
        # Single precision may stop the line search just short of the tolerance.
        if converged := bool(np.abs(found.jac).max() < 3 * tolerance):
            break
    log_likelihood = float(ridge @ (weights - centre) ** 2 / 2 - found.fun)
    own = weights[size:].reshape(kcs, width)
    return Weights(weights[:size], own, log_likelihood, passes, converged)


def _inverse_root(
    batches: Sequence[Batch], weights: np.ndarray, ridge: np.ndarray, poll: Callable[[], None]
) -> sparse.csr_array:
    """R such that R @ R.T is about the inverse of the objective's curvature."""
    size, width = len(batches[0].features), batches[0].width
    kcs = (len(weights) - size) // width
    shared, cross = np.diag(ridge[:size]), np.zeros((kcs * width, size))
    own = ridge[size:].reshape(kcs, width, 1) * np.eye(width)
    for batch in batches:
        poll()
        chance = 1 / (1 + np.exp(-batch.log_odds(weights[:size], weights[size:])))
        variance = (chance * (1 - chance)).astype(np.float32)
        weighted = batch.features * variance
        shared += weighted @ batch.features.T
        cross += batch.by_kc.T @ weighted.T
        # A step with m KCs counts m times for each, which bounds what the left-out blocks add.
        by_entry, codes = (variance * batch.counts).repeat(batch.counts), batch.codes
        inputs = batch.by_kc.data.reshape(-1, width).T
        for a, b in combinations_with_replacement(range(width), 2):
            own[:, b, a] += np.bincount(codes, by_entry * inputs[a] * inputs[b], kcs)
    # The margin keeps both factors positive in spite of single precision.
    own *= 1 + 1e-4 * np.eye(width)
    shared *= 1 + 1e-4 * np.eye(size)
    blocks = np.linalg.inv(np.linalg.cholesky(own)).swapaxes(1, 2)
    kc_root = sparse.bsr_array((blocks, np.arange(kcs), np.arange(kcs + 1)))
    linked = kc_root.T @ cross
    root = np.linalg.inv(np.linalg.cholesky(shared - linked.T @ linked)).T
    parts = [[sparse.coo_array(root), None], [sparse.coo_array(-kc_root @ linked @ root), kc_root]]
    return sparse.block_array(parts, format="csr")
