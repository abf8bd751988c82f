"""Tracer: a logistic regression on a step's difficulty and on the student's recent standing.

    log odds = shared weights · features + mean over the step's KCs of (KC weights · inputs)

`features.py` defines both. The KCs' weights are shrunk hard towards zero. The shared ones are
shrunk towards values that are typical of tutor logs, so that one class is enough to fit them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.history import Block, blocks
from orangecontrib.edm.core.students.models.logistic import Batch, Prior, Weights, fit_logistic
from orangecontrib.edm.core.students.models.tracer.difficulty import Difficulty, fit_difficulty
from orangecontrib.edm.core.students.models.tracer.features import (
    CONTEXT,
    KC,
    OWN_CONTEXT,
    OWN_STANDING,
    SITUATIONS,
    STUDENT,
    History,
    own_inputs,
)
from orangecontrib.edm.core.students.models.tracing import TracingFit, by_name
from orangecontrib.edm.core.students.steps import Steps, training_mask

# The mean of the weights that ASSISTments 2009-10 and Algebra I 2005-06 give, in the order of the
# features. `python -m tests.benchmarks tracing.typical_weights` prints them.
TYPICAL_WEIGHTS = np.concatenate(
    [
        [-0.36, 0.86, 0.95, 0.81, -0.12, 0.02, -0.07, 0.24, -0.06, -0.22, 0.5, 0.38],
        [0.09, -0.12, 0.09, 0.19, 0.2, 0.21, 0.3],
        [0.79, -0.15, 0.3, 0.09, 0.01, 0.52, -0.05],
    ]
)
PRIOR = Prior(
    mean=TYPICAL_WEIGHTS,
    shared_spread=np.array([0.5] + [0.1] * (len(TYPICAL_WEIGHTS) - 1)),
    kc_spread=np.array([0.25, 0.2, 0.2, 0.1, 0.25, 0.1, 0.1]),
)


@dataclass(frozen=True, kw_only=True)
class TracerFit(TracingFit):
    """A forecast is for a typical item of the KC, met after a typical gap.

    Attributes
    ----------
    difficulty : the fields of a `Difficulty`.
    shared, own : the weights of the features; and, for each KC, of the inputs.
    typical : for each KC, the log odds that a typical one of its steps gets from its context.
    by_situation : KCs by `SITUATIONS`, the mean expected score of the training steps in each.
    """

    difficulty: dict
    shared: np.ndarray
    own: np.ndarray
    typical: np.ndarray
    by_situation: np.ndarray

    def expected_scores(self, steps: Steps) -> np.ndarray:
        own, log_odds = by_name(self.own, self.kcs, steps.kcs.names, 0), np.empty(len(steps))
        for block, history in self._histories(steps):
            (features, inputs), kcs = history.features(), block.steps.kcs
            by_entry = np.einsum("ij,ji->j", inputs, own.take(kcs.codes, 0))
            by_kcs = np.bincount(kcs.steps, by_entry, len(block.rows))
            log_odds[block.rows] = np.einsum("i,ij->j", self.shared, features) + by_kcs
        return expit(log_odds)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        log_odds = np.empty((len(steps.students.names), len(kcs)))
        untried, tried = self._kc_terms(kcs)[0], self._kc_terms(steps.kcs.names)
        column = by_name(np.arange(len(kcs)), kcs, steps.kcs.names, -1).astype(np.intp)
        log_odds[:] = untried
        for block, history in self._histories(steps):
            lasts = history.kc_runs.lasts
            kc = block.steps.kcs.codes[history.kc_runs.order[lasts]]
            student = block.students[block.steps.students.codes[history.kc_rows[lasts]]]
            on_kc, wanted = self._on_kc(history.kc[:, lasts], kc, *tried), column[kc] >= 0
            log_odds[student[wanted], column[kc[wanted]]] = on_kc[wanted]
            last_rows = np.cumsum(np.bincount(block.steps.students.codes)) - 1
            overall = self.shared[STUDENT] @ history.student[:, last_rows]
            log_odds[block.students] += overall[:, None]
        return expit(log_odds, out=log_odds)

    def trace(self, steps: Steps) -> np.ndarray:
        log_odds, terms = np.empty(len(steps.kcs.codes)), self._kc_terms(steps.kcs.names)
        for block, history in self._histories(steps):
            runs = history.kc_runs
            overall = history.student_runs.previous(self.shared[STUDENT] @ history.student)
            on_kc = self._on_kc(
                runs.previous(history.kc), block.steps.kcs.codes[runs.order], *terms
            )
            log_odds[block.entries[runs.order]] = overall[history.kc_rows] + on_kc
        return expit(log_odds)

    def kc_parameters(self) -> dict[str, np.ndarray]:
        """Its weights say little one by one, so these are mean expected scores."""
        difficulty = Difficulty(**self.difficulty)
        means = by_name(difficulty.kc_means, difficulty.kcs, self.kcs, difficulty.overall)
        return {"Mean Score": means} | dict(zip(SITUATIONS, self.by_situation.T, strict=True))

    def _histories(self, steps: Steps) -> Iterator[tuple[Block, History]]:
        difficulty = Difficulty(**self.difficulty).parts(steps)
        for block in blocks(steps):
            yield block, History(block.steps, difficulty.take(block.rows, 1))

    def _kc_terms(self, kcs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the named KCs: the log odds of a first try, and the weights on the standing."""
        weights = by_name(self.own[:, OWN_STANDING], self.kcs, kcs, 0)
        typical = by_name(self.typical, self.kcs, kcs, self.typical.mean())
        return typical + weights @ own_inputs(np.zeros(KC.stop - KC.start)), weights

    def _on_kc(
        self, standing: np.ndarray, codes: np.ndarray, first_try: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The log odds that come of a standing on a KC, for a student who is otherwise average."""
        change = own_inputs(standing) - own_inputs(0 * standing[:, :1])
        own = np.einsum("ij,ji->j", change, weights.take(codes, 0))
        return first_try[codes] + self.shared[KC] @ standing + own


def fit_tracer(
    steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
) -> TracerFit:
    train = training_mask(steps, train)
    difficulty, held_out_parts = fit_difficulty(steps, train)
    batches, situations, done = [], [], 0
    for block in blocks(steps):
        progress(0.1 + 0.4 * done / len(steps))
        done += len(block.rows)
        if (fitted := train[block.rows]).any():
            history, kcs = History(block.steps, held_out_parts.take(block.rows, 1)), block.steps.kcs
            batches.append(Batch(*history.features(), kcs, block.steps.score, fitted))
            situations.append(history.situations()[fitted[kcs.steps]])
    del held_out_parts
    weights = fit_logistic(batches, PRIOR, part_of(progress, 0.5, 1))

    seen = np.bincount(steps.kcs.codes, train[steps.kcs.steps], len(weights.own)) > 0
    fit = TracerFit(
        kcs=steps.kcs.names[seen],
        steps=int(train.sum()),
        log_likelihood=weights.log_likelihood,
        iterations=weights.iterations,
        converged=weights.converged,
        difficulty=difficulty._asdict(),
        shared=weights.shared,
        own=weights.own[seen],
        typical=_typical_contexts(batches, weights)[seen],
        by_situation=_by_situation(batches, situations, weights)[seen],
    )
    return fit.linked_to_outcomes(steps, train)


def _typical_contexts(batches: list[Batch], weights: Weights) -> np.ndarray:
    """For each KC, one context with which its steps would keep their mean expected score."""
    shared, own = np.zeros_like(weights.shared), np.zeros_like(weights.own)
    shared[CONTEXT], own[:, OWN_CONTEXT] = weights.shared[CONTEXT], weights.own[:, OWN_CONTEXT]
    contexts = [batch.log_odds(shared, own) for batch in batches]
    totals, counts, gaps, variances = np.zeros((4, len(own)))
    for batch, context in zip(batches, contexts, strict=True):
        totals += np.bincount(batch.codes, context.repeat(batch.counts), len(own))
        counts += np.bincount(batch.codes, minlength=len(own))
    typical = totals / np.maximum(counts, 1)

    # The mean context flatters an easy KC, whose hard items cost more than its easy ones give.
    # One Newton step mends that.
    for batch, context in zip(batches, contexts, strict=True):
        codes, whole = batch.codes, batch.log_odds(weights.shared, weights.own)
        chance = expit((whole - context).repeat(batch.counts) + typical[codes])
        gaps += np.bincount(codes, expit(whole).repeat(batch.counts) - chance, len(own))
        variances += np.bincount(codes, chance * (1 - chance), len(own))
    return typical + gaps / (variances + 1)


def _by_situation(
    batches: list[Batch], situations: list[np.ndarray], weights: Weights
) -> np.ndarray:
    width = len(SITUATIONS) + 1
    totals, counts = np.zeros((2, len(weights.own) * width))
    for batch, situation in zip(batches, situations, strict=True):
        cells, log_odds = (
            batch.codes * width + situation,
            batch.log_odds(weights.shared, weights.own),
        )
        totals += np.bincount(cells, expit(log_odds).repeat(batch.counts), len(totals))
        counts += np.bincount(cells, minlength=len(totals))
    return (totals / np.where(counts, counts, np.nan)).reshape(-1, width)[:, :-1]
