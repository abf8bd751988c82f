"""Fitting BKT by expectation-maximisation, on all KCs at once.

SQUAREM (Varadhan and Roland, 2008) lengthens each KC's steps, and KCs drop out as they come to
rest. The likelihood has local optima, so each KC goes on from the best of a few fixed starts.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import blocks, kc_runs
from orangecontrib.edm.core.students.models.bkt.model import BKTFit
from orangecontrib.edm.core.students.models.bkt.products import Products
from orangecontrib.edm.core.students.steps import Steps, training_mask

# Parameters are (5, KCs): prior, learn, forget, guess, slip.
STARTS = np.array(
    [[0.5, 0.15, 0.03, 0.25, 0.1], [0.3, 0.02, 0.01, 0.45, 0.15], [0.15, 0.4, 0.1, 0.15, 0.25]]
)
POOLED_STEPS, CYCLES_A_START, MOST_CYCLES = 4, 3, 200
TOLERANCE = 0.001  # a KC is at rest once a cycle adds less than this to its log likelihood
MARGIN = 1e-6


@dataclass(frozen=True, kw_only=True)
class BKTOptions:
    forgets: bool = False
    max_guess: float = 0.5
    max_slip: float = 0.5

    def __post_init__(self) -> None:
        for name, bound in ("guess", self.max_guess), ("slip", self.max_slip):
            if bound is None or not 0 < bound <= 1:
                raise InputError(
                    f"The largest {name} is {bound}. Give a chance above 0, or 1 for no bound."
                )

    @property
    def made_up_answers(self) -> float:
        """How many typical outcomes each count gets, so that few answers make nothing certain.

        A fit without bounds gets none: it is plain maximum likelihood.
        """
        return float(min(self.max_guess, self.max_slip) < 1)

    def clip(self, parameters: np.ndarray) -> np.ndarray:
        upper = np.minimum([1, 1, self.forgets, self.max_guess, self.max_slip], 1 - MARGIN)
        return np.minimum(np.maximum(parameters, MARGIN), upper[:, None])


BKT = BKTOptions()


class _Sequences(NamedTuple):
    """The training answers. For each leaf: whether it opens a sequence, and its evidence.

    `typical` holds the five parameters that each KC's are drawn towards.
    """

    products: Products
    opens: np.ndarray
    right: np.ndarray
    wrong: np.ndarray
    typical: np.ndarray = STARTS[0, :, None]

    @classmethod
    def of(cls, steps: Steps, train: np.ndarray) -> Self:
        # The last value stands for an answer that is held out.
        values = np.append(np.sort(pd.unique(steps.score)), np.nan)
        parts = [_answers(block.steps, train[block.rows], values) for block in blocks(steps)]
        keys, rest = map(np.concatenate, zip(*parts, strict=True))
        leaves, keys = pd.factorize(keys)
        leaf_kcs, value = np.divmod(keys.astype(np.intp) // 2, len(values))
        right, wrong = np.nan_to_num([values[value], 1 - values[value]])
        return cls(Products.of(leaves, leaf_kcs, rest), keys % 2 == 1, right, wrong)

    @property
    def kcs(self) -> np.ndarray:
        return self.products.kcs[: len(self.opens)]

    def only(self, kcs: np.ndarray) -> Self:
        kept, products = kcs[self.kcs], self.products.only(kcs)
        return type(self)(
            products, self.opens[kept], self.right[kept], self.wrong[kept], self.typical
        )

    def with_typical(self, size: int, options: BKTOptions) -> Self:
        """With `typical` fitted to all the KCs at once, so that a rare one is like the others."""
        typical = self.typical
        for _ in range(POOLED_STEPS if options.made_up_answers else 0):
            events, chances = self._counts(np.tile(options.clip(typical), size))[1].sum(axis=2)
            typical = (events + STARTS[0])[:, None] / (chances + 1)[:, None]
        return self._replace(typical=typical)

    def improve(self, parameters: np.ndarray, options: BKTOptions) -> tuple[np.ndarray, np.ndarray]:
        """One step of EM: each KC's log likelihood before it, and the parameters after it."""
        log_likelihood, (events, chances) = self._counts(parameters)
        weight = options.made_up_answers + 1e-9
        return log_likelihood, options.clip((events + weight * self.typical) / (chances + weight))

    def _counts(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each KC's log likelihood; and how often each parameter's event happened, and could."""
        size, opens, right, wrong = parameters.shape[1], self.opens, self.right, self.wrong
        prior, learn, forget, guess, slip = parameters.take(self.kcs, 1)
        gain = np.where(opens, prior, learn)  # a sequence opens by moving on from "not known"
        moves = np.array([[1 - gain, gain], [forget * ~opens, (1 - forget) * ~opens]])
        answers = np.array([guess**right * (1 - guess) ** wrong, (1 - slip) ** right * slip**wrong])
        log_likelihood, counts = self.products.expect(moves * answers, size)

        (unknown, known), (was_unknown, was_known) = counts.sum(axis=0), counts.sum(axis=1)
        gained, answered = counts[0, 1], right + wrong
        events = gained * opens, gained * ~opens, counts[1, 0], unknown * right, known * wrong
        chances = (
            was_unknown * opens,
            was_unknown * ~opens,
            was_known,
            unknown * answered,
            known * answered,
        )
        cells = (self.kcs + size * np.arange(10)[:, None]).ravel()
        sums = np.bincount(cells, np.concatenate([*events, *chances]), 10 * size)
        return log_likelihood, sums.reshape(2, 5, -1)


def _answers(steps: Steps, train: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By sequence: a key for each answer's leaf, and how many answers come after it."""
    runs = kc_runs(steps)
    rows, kcs = steps.kcs.steps[runs.order], steps.kcs.codes[runs.order].astype(np.intp)
    value = np.where(train, values[:-1].searchsorted(steps.score), len(values) - 1)[rows]
    keys = (kcs * len(values) + value) * 2 + runs.is_first
    # A held-out answer is a chance to learn with no evidence, needed only if evidence follows.
    lengths = np.maximum.reduceat((runs.place + 1) * train[rows], runs.starts)
    rest = lengths.repeat(runs.lengths) - 1 - runs.place
    key_type = np.min_scalar_type(2 * len(values) * len(steps.kcs.names))
    return keys[rest >= 0].astype(key_type), rest[rest >= 0].astype(np.int32)


def fit_bkt(
    steps: Steps,
    train: np.ndarray | None = None,
    progress: Progress = no_progress,
    options: BKTOptions = BKT,
) -> BKTFit:
    train, size = training_mask(steps, train), len(steps.kcs.names)
    sequences = _Sequences.of(steps, train).with_typical(size, options)
    seen = np.bincount(sequences.kcs, minlength=size) > 0
    starts = [options.clip(np.tile(start[:, None], size)) for start in STARTS]
    for _ in range(CYCLES_A_START):
        progress(0.2)
        scores, starts = zip(
            *(_cycle(sequences, each, options)[1:] for each in starts), strict=True
        )
    parameters = np.choose(np.argmax(scores, axis=0), starts)

    moving, some, cycles = seen, sequences, 0
    while moving.any() and cycles < MOST_CYCLES:
        progress(0.3 + 0.7 * cycles / (cycles + 5))
        before, after, improved = _cycle(some, parameters, options)
        parameters = np.where(moving, improved, parameters)
        moving, cycles = moving & (after - before > TOLERANCE), cycles + 1
        some = some.only(moving)
    fit = BKTFit(
        kcs=steps.kcs.names[seen],
        steps=int(train.sum()),
        log_likelihood=float(sequences.improve(parameters, options)[0].sum()),
        iterations=CYCLES_A_START + cycles,
        converged=not moving.any(),
        parameters=parameters[:, seen].T,
        forgets=options.forgets,
    )
    if steps.kcs.counts.max() > 1:
        # EM counted an answer once for each of its KCs. Other models count it once.
        chance, score = fit.predict(steps)[train], steps.score[train]
        fit = replace(
            fit, log_likelihood=float(score @ np.log(chance) + (1 - score) @ np.log1p(-chance))
        )
    return fit.linked_to_outcomes(steps, train)


def _cycle(
    sequences: _Sequences, start: np.ndarray, options: BKTOptions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two steps of EM, a leap along them, and a third. Gives the scores before and after."""
    before, once = sequences.improve(start, options)
    plain, twice = sequences.improve(once, options)
    step, bend = once - start, twice - 2 * once + start
    length = np.sqrt((step**2).sum(axis=0) / ((bend**2).sum(axis=0) + 1e-30)).clip(1, 100)
    leap = start + 2 * length * step + length**2 * bend
    # EM cannot leave 0 or 1, so a leap goes only part of the way to either.
    leap = options.clip(leap.clip(twice / 10, 1 - (1 - twice) / 10))
    leapt, settled = sequences.improve(leap, options)
    return before, np.maximum(plain, leapt), np.where(leapt >= plain, settled, twice)
