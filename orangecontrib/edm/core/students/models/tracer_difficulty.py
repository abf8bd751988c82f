"""How likely an average student is to get a step right: what Tracer judges an answer against.

A step's log odds have three parts. The first is from the mean score on its set of KCs, shrunk
towards those KCs' means, and theirs towards the overall mean. The second is an offset for the
*transition* to that set from the set of the student's step before: tutors lead through a problem,
or into remedial steps, in ways that say much about what is asked. The third is an offset for the
item. Offsets are ridge estimates, made beside the students' abilities and a trend with practice, so
that an item is not called easy for having had strong takers, or for coming late in the term.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from orangecontrib.edm.core.students.history import student_runs, students_in_turn
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.models.interface import by_name
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded

SET, TRANSITION, ITEM = range(3)  # the rows of `parts`
FOLDS = 8
MOST_EXTREME_MEAN = 0.995  # keeps the log odds of a mean score finite
PRIOR_STEPS = 10  # a mean is shrunk as if this many more steps had scored the mean above it
STUDENT_RIDGE, TRANSITION_RIDGE, ITEM_RIDGE = 1.0, 5.0, 1.0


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
