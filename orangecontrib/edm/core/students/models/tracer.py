"""Tracer: a logistic regression on a step's difficulty and on the student's recent standing.

    log odds = shared weights · features + mean over the step's KCs of (KC weights · inputs)

The KCs' weights are shrunk hard towards zero. The shared ones are shrunk towards values that are
typical of tutor logs, so that one class is enough to fit them.

A *surprise* is a score less its expected value p, and its weight is p(1 - p). A *level* is the sum
of earlier surprises over the sum of their weights plus one, with both sums fading at each step. It
estimates how far the student stands above the average one, in log odds.

A *standing* sums up some earlier answers: whether there are any, log(1 + their number), log(1 +
their total score), the last surprise, and a level for each rate of fading. With none it is zero.

Answers are judged against a step's *difficulty*: how likely an average student is to get it right.
Those log odds have three parts. The first is from the mean score on its set of KCs, shrunk
towards those KCs' means, and theirs towards the overall mean. The second is an offset for the
*transition* to that set from the set of the student's step before: tutors lead through a problem,
or into remedial steps, in ways that say much about what is asked. The third is an offset for the
item. Offsets are ridge estimates, made beside the students' abilities and a trend with practice, so
that an item is not called easy for having had strong takers, or for coming late in the term.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.history import (
    Runs,
    StudentBlock,
    blocks,
    item_runs,
    kc_runs,
    student_runs,
    students_in_turn,
)
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.models.interface import TracingFit, by_name
from orangecontrib.edm.core.students.models.logistic import (
    Batch,
    LogisticWeights,
    WeightPrior,
    fit_logistic,
)
from orangecontrib.edm.core.students.steps import Steps, training_mask
from orangecontrib.edm.core.tables.coded import Coded, positions

SET, TRANSITION, ITEM = range(3)  # the rows of `parts`
FOLDS = 8
MOST_EXTREME_MEAN = 0.995  # keeps the log odds of a mean score finite
PRIOR_STEPS = 10  # a mean is shrunk as if this many more steps had scored the mean above it
STUDENT_RIDGE, TRANSITION_RIDGE, ITEM_RIDGE = 1.0, 5.0, 1.0

STUDENT_FADES, KC_FADES, ITEM_FADES = (0.97, 0.8), (0.8, 0.4), (0.5,)  # besides no fading
IS_MET, TRIES, RECENT_LEVEL = 0, 1, 5  # rows of a standing

SITUATIONS = "First Try", "After 3 Right", "After 3 Wrong"
RIGHT_FROM, WRONG_UNDER = 0.8, 0.5  # how part marks count in those situations

# The features' rows. The context is a constant, the three parts of the difficulty, the log of the
# steps since the KC and since the item were last met, and the standing on the item.
CONTEXT, STUDENT, KC = slice(0, 12), slice(12, 19), slice(19, 26)
# The rows of the inputs that each KC has weights of its own for.
OWN_CONTEXT, OWN_STANDING = slice(0, 4), slice(4, 7)

# The mean of the weights that ASSISTments 2009-10 and Algebra I 2005-06 give, in the order of the
# features. `python -m tests.benchmarks tracing.typical_weights` prints them.
TYPICAL_WEIGHTS = np.concatenate(
    [
        [-0.36, 0.86, 0.95, 0.81, -0.12, 0.02, -0.07, 0.24, -0.06, -0.22, 0.5, 0.38],
        [0.09, -0.12, 0.09, 0.19, 0.2, 0.21, 0.3],
        [0.79, -0.15, 0.3, 0.09, 0.01, 0.52, -0.05],
    ]
)
PRIOR = WeightPrior(
    mean=TYPICAL_WEIGHTS,
    start=TYPICAL_WEIGHTS,
    shared_spread=np.array([0.5] + [0.1] * (len(TYPICAL_WEIGHTS) - 1)),
    kc_spread=np.array([0.25, 0.2, 0.2, 0.1, 0.25, 0.1, 0.1]),
)


class Difficulty(NamedTuple):
    """Mean scores overall, by KC and by set of KCs; and offsets in log odds."""

    overall: float
    kcs: np.ndarray
    kc_means: np.ndarray
    sets: np.ndarray
    set_means: np.ndarray
    transitions: np.ndarray
    transition_offsets: np.ndarray
    items: np.ndarray
    item_offsets: np.ndarray

    def parts(self, steps: Steps) -> np.ndarray:
        """The three parts of each step's log odds, as rows. What was not seen has no offset."""
        sets, items = _Sets(steps.kcs), steps.items_or_blanks
        transitions = sets.transitions(steps)
        kc_means = by_name(self.kc_means, self.kcs, steps.kcs.names, self.overall)
        means = by_name(self.set_means, self.sets, sets.keys, np.nan)
        means = np.where(np.isnan(means), sets.mean_of(kc_means, self.overall), means)
        by_transition = by_name(self.transition_offsets, self.transitions, transitions.names, 0)
        by_item = by_name(self.item_offsets, self.items, items.names, 0)
        return np.array(
            [_logit(means)[sets.codes], by_transition[transitions.codes], by_item[items.codes]]
        )


def fit_difficulty(steps: Steps, train: np.ndarray) -> tuple[Difficulty, np.ndarray]:
    """The estimates, and their `parts` with each step's own fold of students left out of them.

    With its own answer in its offset, a rare item would give that answer away and ruin the fit.
    """
    sets, students, items = _Sets(steps.kcs), steps.students, steps.items_or_blanks
    weight, score = train.astype(float), np.where(train, steps.score, 0)
    fold = _folds(steps, train)[students.codes]

    def without_each_fold(groups: Coded, *values: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each step's cell in tables of sums by group, whose last row leaves no fold out."""
        cells, size = fold * len(groups.names) + groups.codes, (FOLDS + 1) * len(groups.names)
        sums = (np.bincount(cells, each, size).reshape(FOLDS + 1, -1) for each in values)
        return cells, *(each.sum(axis=0) - each for each in sums)

    overall = float((score.sum() + 1) / (weight.sum() + 2))
    cells, scores, counts = without_each_fold(Coded(sets.codes, sets.keys), score, weight)
    kc_means = _shrunk(sets.sum_by_kc(scores), sets.sum_by_kc(counts), overall)
    means = _shrunk(scores, counts, sets.mean_of(kc_means, overall))
    parts, seen = np.empty((3, len(steps))), counts[-1] > 0
    parts[SET] = _logit(means).ravel()[cells]
    fitted = [overall, steps.kcs.names, kc_means[-1], sets.keys[seen], means[-1, seen]]

    log_odds = _logit(means[-1])[sets.codes]
    pull, variance = _newton_terms(score, weight, log_odds)
    precision = np.bincount(students.codes, variance) + STUDENT_RIDGE
    log_odds += (np.bincount(students.codes, pull) / precision)[students.codes]
    practice = _centred_practice(steps, sets.codes, weight)
    pull, variance = _newton_terms(score, weight, log_odds)
    log_odds += practice * (pull @ practice) / (variance @ practice**2 + 1)

    def fit_offsets(
        groups: Coded, ridge: float, part: int, so_far: np.ndarray | float = 0.0
    ) -> tuple:
        """A Newton step from the offsets `so_far`: the new ones by step, and by name."""
        nonlocal log_odds
        pull, variance = _newton_terms(score, weight, log_odds)
        cells, pull, variance = without_each_fold(groups, pull + variance * so_far, variance)
        seen = (variance[-1] > 0) & (groups.names != "")
        offsets = seen * pull / (variance + ridge)
        parts[part], by_step = offsets.ravel()[cells], offsets[-1, groups.codes]
        log_odds += by_step - so_far
        return by_step, (groups.names[seen], offsets[-1, seen])

    first_offsets, _ = fit_offsets(items, ITEM_RIDGE, ITEM)
    _, by_transition = fit_offsets(sets.transitions(steps), TRANSITION_RIDGE, TRANSITION)
    _, by_item = fit_offsets(items, ITEM_RIDGE, ITEM, first_offsets)
    return Difficulty._make([*fitted, *by_transition, *by_item]), parts


def _folds(steps: Steps, train: np.ndarray) -> np.ndarray:
    """The fold of each student, or `FOLDS` for one with no training step."""
    in_turn = students_in_turn(steps, train)
    fold = np.full(len(steps.students.names), FOLDS)
    fold[in_turn] = np.arange(len(in_turn)) % FOLDS
    return fold


def _centred_practice(steps: Steps, sets: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Each step's mean log opportunity, less the mean of that over the steps of its set."""
    practice = steps.kcs.mean_by_step(np.log(steps.opportunities))
    means = np.bincount(sets, weight * practice) / np.maximum(np.bincount(sets, weight), 1)
    return practice - means[sets]


def _newton_terms(score: np.ndarray, weight: np.ndarray, log_odds: np.ndarray) -> tuple:
    chance = weight / (1 + np.exp(-log_odds))
    return score - chance, chance * (1 - chance)


class _Sets:
    """The distinct sets of KCs that steps need, with keys that depend on the KCs' names alone."""

    def __init__(self, kcs: StepKCs) -> None:
        # Only one example of each cell is looked at. A set's key is the sum of its KCs' hashes.
        example = np.full(kcs.cell.max(initial=0) + 1, -1)
        example[kcs.cell] = np.arange(len(kcs.cell))
        rows = example[example >= 0]
        keys = np.zeros(len(rows), dtype=np.uint64)
        hashes = pd.util.hash_array(kcs.names)[kcs.codes[kcs.entries_of(rows)]]
        np.add.at(keys, np.arange(len(rows)).repeat(kcs.counts[rows]), hashes)
        self.keys, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        example[example >= 0] = codes
        self.codes = example[kcs.cell]
        rows = rows[first]
        self._sizes = kcs.counts[rows]
        places = np.arange(len(rows)).repeat(self._sizes), kcs.codes[kcs.entries_of(rows)]
        shape = len(rows), len(kcs.names)
        self._needs = sparse.csr_array((np.ones(len(places[0])), places), shape=shape)

    def sum_by_kc(self, by_set: np.ndarray) -> np.ndarray:
        return by_set @ self._needs

    def mean_of(self, by_kc: np.ndarray, if_empty: float) -> np.ndarray:
        means = by_kc @ self._needs.T / np.maximum(self._sizes, 1)
        return np.where(self._sizes, means, if_empty)

    def transitions(self, steps: Steps) -> Coded:
        """For each step, a key for its set together with that of the student's step before."""
        runs = student_runs(steps)
        keys = self.keys[self.codes[runs.order]]
        codes, pairs = pd.factorize(runs.previous(keys) * np.uint64(1_000_003) + keys)
        return Coded(runs.unsorted(codes), pairs)


def _shrunk(scores: np.ndarray, counts: np.ndarray, towards: np.ndarray | float) -> np.ndarray:
    return (scores + PRIOR_STEPS * towards) / (counts + PRIOR_STEPS)


def _logit(means: np.ndarray) -> np.ndarray:
    return logit(means.clip(1 - MOST_EXTREME_MEAN, MOST_EXTREME_MEAN))


class _Standings:
    """The standings of a block of students, whose rows are in the order of practice.

    Attributes
    ----------
    student : for each row, the standing on all steps, just after it.
    kc : in the order of `kc_runs`, the standing on each entry's KC, just after it.
    """

    def __init__(self, steps: Steps, difficulty: np.ndarray) -> None:
        self.steps, self.difficulty = steps, difficulty
        self._answers = _answers(steps.score, 1 / (1 + np.exp(-difficulty.sum(axis=0))))
        self.student_runs, self.kc_runs = student_runs(steps), kc_runs(steps)
        self.kc_rows = steps.kcs.steps[self.kc_runs.order]
        self.student = _standing(self.student_runs, self._answers, STUDENT_FADES)
        self.kc = _standing(self.kc_runs, self._answers.take(self.kc_rows, 1), KC_FADES)

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """What is known before each step: its features, and the inputs of its entries.

        A step with several KCs takes the mean over them.
        """
        steps, kcs = self.steps, self.steps.kcs
        on_kc = self.kc_runs.unsorted(self.kc_runs.previous(self.kc))
        kc_gap = self.kc_runs.unsorted(_log_gaps(self.kc_runs, self.kc_rows))
        offsets = self.difficulty[[TRANSITION, ITEM]].take(kcs.steps, 1)
        inputs = np.vstack([np.ones(len(kc_gap)), offsets, kc_gap, _own_inputs(on_kc)])
        if (kcs.counts != 1).any():
            share = 1 / kcs.counts[kcs.steps]
            means = [kcs.sum_by_step(share * x) for x in (kc_gap, *on_kc)]
            kc_gap, on_kc = means[0], np.array(means[1:])
            inputs *= share

        runs = item_runs(steps)
        on_item = runs.previous(_standing(runs, self._answers.take(runs.order, 1), ITEM_FADES))
        item = runs.unsorted(_log_gaps(runs, runs.order)), runs.unsorted(on_item)
        context = np.ones(len(steps)), self.difficulty, kc_gap, *item
        return np.vstack([*context, self.student_runs.previous(self.student), on_kc]), inputs

    def situations(self) -> np.ndarray:
        """For each entry, its place in `SITUATIONS`; or their number, if it is in none of them."""
        runs, score = self.kc_runs, self.steps.score[self.kc_rows]
        verdict = (score >= RIGHT_FROM).astype(np.int8) - (score < WRONG_UNDER)
        last_three = np.zeros_like(verdict)
        for _ in range(3):
            last_three = runs.previous(last_three + verdict)
        cases = [runs.is_first, last_three == 3, last_three == -3]
        return runs.unsorted(np.select(cases, [0, 1, 2], len(cases)).astype(np.int8))


def _own_inputs(on_kc: np.ndarray) -> np.ndarray:
    """The `OWN_STANDING` inputs: being new, the tries, and the recent level."""
    return np.array([1 - on_kc[IS_MET], on_kc[TRIES], on_kc[RECENT_LEVEL]])


def _answers(score: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """What a standing sums: surprises, weights, tries and scores. A withheld score adds nothing."""
    known = ~np.isnan(score)
    score, expected = np.where(known, score, 0), known * expected
    return np.array([score - expected, expected * (1 - expected), known, score])


def _standing(runs: Runs, answers: np.ndarray, fades: tuple[float, ...]) -> np.ndarray:
    sums = runs.after(answers)
    faded = [sums[:2], *(runs.after(answers[:2], fade) for fade in fades)]
    levels = [surprise / (weight + 1) for surprise, weight in faded]
    return np.vstack([sums[2] > 0, np.log1p(sums[2:]), answers[0], *levels])


def _log_gaps(runs: Runs, rows: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(runs.since(rows), 1))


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
            kcs = block.steps.kcs
            features, inputs = history.features()
            by_entry = np.einsum("ij,ji->j", inputs, own.take(kcs.codes, 0))
            by_features = np.einsum("i,ij->j", self.shared, features)
            log_odds[block.rows] = by_features + kcs.sum_by_step(by_entry)
        return expit(log_odds)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        log_odds = np.empty((len(steps.students.names), len(kcs)))
        untried, tried = self._kc_terms(kcs)[0], self._kc_terms(steps.kcs.names)
        column = positions(steps.kcs.names, kcs)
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

    def _histories(self, steps: Steps) -> Iterator[tuple[StudentBlock, _Standings]]:
        difficulty = Difficulty(**self.difficulty).parts(steps)
        for block in blocks(steps):
            yield block, _Standings(block.steps, difficulty.take(block.rows, 1))

    def _kc_terms(self, kcs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the named KCs: the log odds of a first try, and the weights on the standing."""
        weights = by_name(self.own[:, OWN_STANDING], self.kcs, kcs, 0)
        typical = by_name(self.typical, self.kcs, kcs, self.typical.mean())
        return typical + weights @ _own_inputs(np.zeros(KC.stop - KC.start)), weights

    def _on_kc(
        self, standing: np.ndarray, codes: np.ndarray, first_try: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The log odds that come of a standing on a KC, for a student who is otherwise average."""
        change = _own_inputs(standing) - _own_inputs(0 * standing[:, :1])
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
        kcs, fitted = block.steps.kcs, train[block.rows]
        if fitted.any():
            history = _Standings(block.steps, held_out_parts.take(block.rows, 1))
            batches.append(Batch(*history.features(), kcs, block.steps.score, fitted))
            situations.append(history.situations()[fitted[kcs.steps]])
    del held_out_parts
    weights = fit_logistic(batches, steps.kcs.names, PRIOR, part_of(progress, 0.5, 1))
    fit = TracerFit(
        **weights.summary,
        difficulty=difficulty._asdict(),
        shared=weights.shared,
        own=weights.own[weights.is_seen],
        typical=_typical_contexts(batches, weights)[weights.is_seen],
        by_situation=_by_situation(batches, situations, weights)[weights.is_seen],
    )
    return fit.linked_to_outcomes(steps, train)


def _typical_contexts(batches: list[Batch], weights: LogisticWeights) -> np.ndarray:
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
    batches: list[Batch], situations: list[np.ndarray], weights: LogisticWeights
) -> np.ndarray:
    width = len(SITUATIONS) + 1
    totals, counts = np.zeros((2, len(weights.own) * width))
    for batch, situation in zip(batches, situations, strict=True):
        cells = batch.codes.astype(np.intp) * width + situation
        chances = expit(batch.log_odds(weights.shared, weights.own))
        totals += np.bincount(cells, chances.repeat(batch.counts), len(totals))
        counts += np.bincount(cells, minlength=len(totals))
    return (totals / np.where(counts, counts, np.nan)).reshape(-1, width)[:, :-1]
