"""Performance Factors Analysis (Pavlik, Cen and Koedinger, 2009).

    log odds = Σ over the step's KCs of (intercept + success · s + failure · f)

s and f count the student's earlier successes and failures on the KC.
Part marks count as that share of a success, and the rest as a failure. Unlike the paper, a small
ridge draws each KC's values towards ones that all KCs share, which keeps them finite and gives an
unseen KC its values. Nor are the lines drawn on beyond the data: a student with more tries on a KC
than any in training counts as having that many, with the same share of successes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import blocks, kc_runs
from orangecontrib.edm.core.students.models.interface import TracingFit, by_name, by_pair
from orangecontrib.edm.core.students.models.logistic import Batch, WeightPrior, fit_logistic
from orangecontrib.edm.core.students.steps import Steps, training_mask

# A success is expected to bode better than a failure. One short quiz cannot show that, and with
# no such expectation it may rank a class backwards.
PRIOR = WeightPrior(
    mean=np.array([0, 0.2, -0.2]),
    start=np.zeros(3),  # at the mean, long runs of answers would give chances of almost 0 or 1
    shared_spread=np.array([3, 0.1, 0.1]),
    kc_spread=np.array([1, 0.2, 0.2]),
)


@dataclass(frozen=True, kw_only=True)
class PFAFit(TracingFit):
    """`weights` has a row for each KC, and `shared` is the row of an unseen one.

    `most_tries` is by KC, or one number for all, as in models that were saved with no such limit.
    """

    weights: np.ndarray
    shared: np.ndarray
    most_tries: np.ndarray | float = np.inf

    @property
    def parameter_count(self) -> float:
        return self.weights.size

    def expected_scores(self, steps: Steps) -> np.ndarray:
        return expit(steps.kcs.sum_by_step(self._log_odds(steps, slice(None), _earlier(steps))))

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """For a step that needs the KC alone."""
        runs = kc_runs(steps)
        totals = np.add.reduceat(_outcomes(steps)[:, runs.order], runs.starts, axis=1)
        entries = runs.order[runs.starts]
        tried = expit(self._log_odds(steps, entries, totals))
        return by_pair(steps, kcs, expit(self._weights(kcs)[:, 0]), entries, tried)

    def trace(self, steps: Steps) -> np.ndarray:
        return expit(self._log_odds(steps, slice(None), _earlier(steps)))

    def kc_parameters(self) -> dict[str, np.ndarray]:
        intercept, success, failure = self.weights.T
        return {
            "Intercept (logit)": intercept,
            "Intercept (prob)": expit(intercept),
            "Success": success,
            "Failure": failure,
        }

    def _weights(self, kcs: np.ndarray) -> np.ndarray:
        return by_name(self.weights, self.kcs, kcs, self.shared)

    def _log_odds(
        self, steps: Steps, entries: np.ndarray | slice, counts: np.ndarray
    ) -> np.ndarray:
        """For the entries, after these counts of successes and failures."""
        names, codes = steps.kcs.names, steps.kcs.codes[entries]
        limits = np.broadcast_to(self.most_tries, len(self.kcs))
        most = by_name(limits, self.kcs, names, limits.max())[codes]
        kept = np.minimum(most / np.maximum(counts.sum(axis=0), 1), 1)
        intercept, success, failure = self._weights(names).T.take(codes, 1)
        return intercept + kept * (success * counts[0] + failure * counts[1])


def fit_pfa(
    steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
) -> PFAFit:
    train, batches = training_mask(steps, train), []
    most_tries = np.zeros(len(steps.kcs.names))
    for block in blocks(steps):
        progress(0)
        kcs, earlier = block.steps.kcs, _earlier(block.steps)
        fitted = train[block.rows][kcs.steps]
        np.maximum.at(most_tries, kcs.codes, fitted * (earlier.sum(axis=0) + 1))
        inputs = np.vstack([np.ones(len(kcs.codes)), earlier])
        sums = np.array([kcs.sum_by_step(each) for each in inputs])
        batches.append(Batch(sums, inputs, kcs, block.steps.score, train[block.rows]))
    shared, own, is_seen, summary = fit_logistic(batches, steps.kcs.names, PRIOR, progress)
    fit = PFAFit(
        **summary, weights=shared + own[is_seen], shared=shared, most_tries=most_tries[is_seen]
    )
    return fit.linked_to_outcomes(steps, train)


def _outcomes(steps: Steps) -> np.ndarray:
    """Each entry's success and failure. A withheld outcome is neither."""
    score = steps.score[steps.kcs.steps]
    return np.nan_to_num([score, 1 - score])


def _earlier(steps: Steps) -> np.ndarray:
    """For each entry, the student's earlier successes and failures on its KC."""
    runs = kc_runs(steps)
    return runs.unsorted(runs.before(_outcomes(steps).take(runs.order, 1)))
