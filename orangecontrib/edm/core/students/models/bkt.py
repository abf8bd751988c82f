"""Bayesian Knowledge Tracing (Corbett and Anderson, 1995).

A student knows a KC at first with the chance `prior`. After each try, one who does not know it may
`learn` it, and one who does may `forget` it. Who does not know may `guess` right, and who knows may
`slip`. An answer counts for each KC of its step, and the step's chance is the mean of theirs. Part
marks are that share of a right answer's evidence, and the rest of a wrong one's.

The fit is expectation-maximisation (EM), on all KCs at once. SQUAREM (Varadhan and Roland, 2008)
lengthens each KC's steps, and KCs drop out as they come to rest. The likelihood has local optima,
so each KC goes on from the best of a few fixed starts.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import Runs, blocks, kc_runs
from orangecontrib.edm.core.students.models.interface import TracingFit, by_name, by_pair
from orangecontrib.edm.core.students.steps import Steps, training_mask

NAMES = "Prior", "Learn", "Forget", "Guess", "Slip"
# A usual KC, one that is mostly guessed, and one that is learned quickly.
STARTS = np.array(
    [[0.5, 0.15, 0.03, 0.25, 0.1], [0.3, 0.02, 0.01, 0.45, 0.15], [0.15, 0.4, 0.1, 0.15, 0.25]]
)
POOLED_STEPS, CYCLES_A_START, MOST_CYCLES = 4, 3, 200
TOLERANCE = 0.001  # a KC is at rest once a cycle adds less than this to its log likelihood
MARGIN = 1e-6  # keeps a parameter away from 0 and 1, which EM could never leave
# These keep a state possible, however much speaks against it.
LARGEST_ODDS, FLOOR = 1e100, 1e-100


@dataclass(frozen=True, kw_only=True)
class BKTFit(TracingFit):
    """`parameters` is KCs by `NAMES`. Forecasts are the chance of knowing, not of being right."""

    mastery_threshold: ClassVar[float] = 0.95

    parameters: np.ndarray
    forgets: bool

    @property
    def parameter_count(self) -> float:
        return len(self.kcs) * (4 + self.forgets)

    def expected_scores(self, steps: Steps) -> np.ndarray:
        kcs, known = steps.kcs, self.trace(steps)
        guess, slip = self._of(kcs.names)[3:].take(kcs.codes, 1)
        by_entry = guess + known * (1 - slip - guess)
        return kcs.mean_by_step(by_entry)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        runs = kc_runs(steps)
        untried, tried = self._of(kcs)[0], self._follow(steps, runs)[1]
        return by_pair(steps, kcs, untried, runs.order[runs.starts], tried)

    def trace(self, steps: Steps) -> np.ndarray:
        runs = kc_runs(steps)
        return runs.unsorted(self._follow(steps, runs)[0])

    def kc_parameters(self) -> dict[str, np.ndarray]:
        values = zip(NAMES, self.parameters.T, strict=True)
        return {name: each for name, each in values if name != "Forget" or self.forgets}

    def _of(self, kcs: np.ndarray) -> np.ndarray:
        return by_name(self.parameters, self.kcs, kcs, self.parameters.mean(axis=0)).T

    def _follow(self, steps: Steps, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
        """The chance of knowing before each entry of the runs, and at the end of each run."""
        parameters, kcs = self._of(steps.kcs.names), steps.kcs.codes[runs.order]
        guess, slip = parameters[3:]
        score = steps.score[steps.kcs.steps[runs.order]]
        if_right, if_wrong = np.log((1 - slip) / guess)[kcs], np.log(slip / (1 - guess))[kcs]
        evidence = np.exp(np.nan_to_num(if_wrong + score * (if_right - if_wrong)))

        # All runs advance together, the longest first, so that those still going stand in front.
        longest = np.argsort(-runs.lengths, kind="stable")
        starts = runs.starts[longest]
        prior, learn, forget = parameters[:3].take(kcs[starts], 1)
        odds, before = prior / (1 - prior), np.empty(len(kcs))
        for place, going in enumerate(np.bincount(runs.place).tolist()):
            entries, up, down = starts[:going] + place, learn[:going], forget[:going]
            before[entries] = odds[:going]
            seen = np.minimum(odds[:going] * evidence[entries], LARGEST_ODDS)
            odds[:going] = (up + seen * (1 - down)) / (1 - up + seen * down)
        last = np.empty(len(odds))
        last[longest] = odds
        return before / (1 + before), last / (1 + last)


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


@dataclass(frozen=True)
class _Products:
    """The likelihood and expected counts, for all students and KCs at once.

    An answer is a 2 x 2 matrix: the chance of moving from one state (not known, known) to another
    and then giving that answer. A sequence's likelihood is the sum of the product of its matrices.
    Products are taken in pairs, then pairs of pairs, and so on, and equal pairs only once. A log of
    any length thus takes a few dozen array operations, on far fewer products than it has answers.

    Nodes are numbered from the leaves, which are distinct answers, up through the levels.

    Attributes
    ----------
    kcs, roots : for each node, its KC, and how many whole sequences it is.
    levels : for each level, the first and the second factor of its nodes.
    """

    kcs: np.ndarray
    roots: np.ndarray
    levels: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, leaves: np.ndarray, leaf_kcs: np.ndarray, rest: np.ndarray) -> Self:
        """For each answer in turn: its leaf, and how many of its sequence come after it."""
        nodes, kcs, levels = leaves.astype(np.int32), leaf_kcs, []
        while rest.any():
            # Pairs are counted from a sequence's end, so an odd one out is its first node.
            is_first_factor = rest & 1 == 1
            is_second_factor = np.roll(is_first_factor, 1)
            keys = nodes[is_first_factor].astype(np.int64) * len(kcs) + nodes[is_second_factor]
            codes, pairs = pd.factorize(keys)
            levels.append(np.divmod(pairs, len(kcs)))
            nodes[is_second_factor] = len(kcs) + codes
            nodes, rest = nodes[~is_first_factor], rest[~is_first_factor] >> 1
            kcs = np.concatenate([kcs, kcs[levels[-1][0]]])
        return cls(kcs, np.bincount(nodes, minlength=len(kcs)).astype(float), levels)

    def only(self, kcs: np.ndarray) -> Self:
        """The nodes of the KCs in a mask."""
        kept = kcs[self.kcs]
        number = np.cumsum(kept) - 1
        levels = [(number[a[kept[a]]], number[b[kept[a]]]) for a, b in self.levels]
        levels = [level for level in levels if len(level[0])]
        return type(self)(self.kcs[kept], self.roots[kept], levels)

    def expect(self, leaves: np.ndarray, kcs: int) -> tuple[np.ndarray, np.ndarray]:
        """Each KC's log likelihood, and how often each element of each leaf is expected.

        `leaves` and the counts are (state before, state after, leaves).
        """
        matrices, scales = np.empty((2, 2, len(self.kcs))), np.empty(len(self.kcs))
        end, factors = leaves.shape[2], []
        scales[:end] = leaves.sum(axis=(0, 1))
        matrices[..., :end] = leaves / scales[:end]
        for first, second in self.levels:
            nodes = slice(end, end + len(first))
            end = nodes.stop
            a, b = matrices.take(first, 2), matrices.take(second, 2)
            product = np.einsum("ijn,jkn->ikn", a, b)
            product += FLOOR
            scales[nodes] = product.sum(axis=(0, 1))
            np.divide(product, scales[nodes], out=matrices[..., nodes])
            factors.append((nodes, first, second, a, b))

        # Back down, with the derivative of the log likelihood in each node's matrix.
        slopes = np.tile(self.roots, (2, 2, 1))
        offsets = len(self.kcs) * np.arange(4)[:, None]
        for nodes, first, second, a, b in reversed(factors):
            slope = slopes[..., nodes] / scales[nodes]
            for children, part in (
                (first, np.einsum("ikn,jkn->ijn", slope, b)),
                (second, np.einsum("ijn,ikn->jkn", a, slope)),
            ):
                np.add.at(slopes.ravel(), (offsets + children).ravel(), part.ravel())
        counts = np.multiply(slopes, matrices, out=slopes)
        log_likelihood = np.bincount(self.kcs, counts.sum(axis=(0, 1)) * np.log(scales), kcs)
        return log_likelihood, counts[..., : leaves.shape[2]]


class _Sequences(NamedTuple):
    """The training answers. For each leaf: whether it opens a sequence, and its evidence.

    Parameters are `NAMES` by KCs. `typical` holds the five that each KC's are drawn towards.
    """

    products: _Products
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
        return cls(_Products.of(leaves, leaf_kcs, rest), keys % 2 == 1, right, wrong)

    @property
    def kcs(self) -> np.ndarray:
        return self.products.kcs[: len(self.opens)]

    def only(self, kcs: np.ndarray) -> Self:
        kept = kcs[self.kcs]
        leaves = self.opens[kept], self.right[kept], self.wrong[kept]
        return type(self)(self.products.only(kcs), *leaves, self.typical)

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
        cycled = [_cycle(sequences, each, options) for each in starts]
        _, scores, starts = zip(*cycled, strict=True)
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
        once_each = score @ np.log(chance) + (1 - score) @ np.log1p(-chance)
        fit = replace(fit, log_likelihood=float(once_each))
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
