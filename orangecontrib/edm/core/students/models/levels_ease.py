"""How easy each step is for the average student: what Levels judges an answer against.

    ease = the skill's weights · (1, terms in earlier tries, terms in the time since it was met)
           + the question's offset

Each skill's weights scatter about shared ones, and each question's offset about zero. Both scatters
are estimated. So a skill with three easy questions is not yet known to be easy, and the doubt that
remains goes into every interval.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from orangecontrib.edm.core.students.history import kc_runs
from orangecontrib.edm.core.students.models.interface import by_name
from orangecontrib.edm.core.students.models.levels_filter import flattening
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.groups import starts_run

# Practice may pay early, over a few tries or over a term: each term is half spent at these tries.
HALF_WAY_TRIES = np.array([[1], [6], [30]])
PAUSE_UNITS = np.array([[60], [86_400]])  # a minute and a day, in seconds
# SDs in log odds, of the shared weights and of a skill's own about them, in the order of `inputs`.
SHARED_SPREADS = np.array([2, 0.3, 0.7, 2, 0.1, 0.2])
OWN_SPREADS = np.array([0.5, 0.1, 0.3, 1, 0.02, 0.02])
QUESTION_SPREAD = 0.6
USUAL_COUNT = 4  # those usual spreads count as this many skills or questions
MOST_WORTH = 6  # right-or-wrong answers that one finely marked answer can be worth
SCATTER_ROUNDS = 3


def inputs(tries: ArrayLike, pauses: ArrayLike) -> np.ndarray:
    """A column for each count of earlier tries, with its pause in seconds."""
    tries, pauses = np.broadcast_arrays(np.atleast_1d(tries), pauses)
    practice = tries / (tries + HALF_WAY_TRIES)
    return np.vstack([np.ones(len(tries)), practice, np.log1p(pauses / PAUSE_UNITS)])


def pauses(steps: Steps) -> np.ndarray:
    """For each entry, the seconds since its student last met its KC; 0 if that is not known."""
    if steps.times is None:
        return np.zeros(len(steps.kcs.codes))
    runs = kc_runs(steps)
    return np.fmax(runs.unsorted(runs.since(steps.times[steps.kcs.steps[runs.order]])), 0)


def question_keys(steps: Steps) -> np.ndarray:
    """For each entry, a number made from the names of its item and KC."""
    items, kcs = steps.items_or_blanks, steps.kcs
    by_item = pd.util.hash_array(items.names)[items.codes[kcs.steps]]
    return by_item * np.uint64(31) + pd.util.hash_array(kcs.names)[kcs.codes]


class Ease(NamedTuple):
    """`weights`, `highest` and `doubts` have a row for each KC, and a last one for an unseen KC.

    Attributes
    ----------
    highest : the largest inputs that were fitted. Nothing is assumed of larger ones.
    doubts : the variance of the ease of a typical question, at those inputs.
    keys, questions : for each question: its offset, the variance of that, and what a mark is worth.
    scatter : the variance of the questions' offsets.
    """

    weights: np.ndarray
    highest: np.ndarray
    doubts: np.ndarray
    keys: np.ndarray
    questions: np.ndarray
    scatter: float

    def typical(self, kcs: np.ndarray, tries: ArrayLike, pauses: ArrayLike) -> np.ndarray:
        """The ease of a typical question of the KCs at these rows."""
        within = np.minimum(inputs(tries, pauses), self.highest.T.take(kcs, 1))
        return np.einsum("ij,ij->j", within, self.weights.T.take(kcs, 1))

    def of_questions(self, steps: Steps) -> np.ndarray:
        """The columns of `questions` as rows, for each entry."""
        return by_name(self.questions, self.keys, question_keys(steps), [0, self.scatter, 1]).T


class EaseProblem:
    """Training steps, sorted by KC and question, and the estimates so far.

    `for_filter` is what `follow` needs. There, each answer is left out of its own question's
    offset, or a rare question would give that answer away.
    """

    def __init__(self, steps: Steps, pauses: np.ndarray) -> None:
        codes, keys = pd.factorize(question_keys(steps))
        order = stable_order(codes)
        self.order = order[stable_order(steps.kcs.codes[order])]
        kcs, rows = steps.kcs.codes[self.order], steps.kcs.steps[self.order]
        self.score, self.is_first = steps.score[rows], starts_run(codes[self.order])
        self.keys, self.question_kcs = keys[codes[self.order[self.is_first]]], kcs[self.is_first]
        self.is_named = ~steps.items_or_blanks.is_blank()[rows[self.is_first]]
        self.skills, self.skill_questions = _slices(kcs), _slices(self.question_kcs)
        tries = steps.opportunities - 1
        self.inputs = [inputs(tries[self.order[at]], pauses[self.order[at]]) for at in self.skills]
        self.scatter, self.own_variances = QUESTION_SPREAD**2, OWN_SPREADS**2
        self.ease = np.zeros(len(order))
        self.for_filter = np.empty((3, len(order)))

    def improve(self, mean: np.ndarray, variance: np.ndarray) -> Ease:
        """One Newton step, given each entry's level just before it was answered."""
        variance, question = variance[self.order], np.cumsum(self.is_first) - 1
        flat = flattening(variance)
        chance = 1 / (1 + np.exp(-flat * (mean[self.order] + self.ease)))
        error = self.score - chance
        # For a share of n right-or-wrong marks, this ratio of sums is n - 1.
        partly = np.bincount(question, self.score * (1 - self.score))
        worth = np.minimum(1 + partly / (np.bincount(question, error**2) + 0.25), MOST_WORTH)
        unit = flat**2 * chance * (1 - chance) + 1e-9
        information = unit * worth[question] / (1 + (worth[question] - 1) * variance * unit)
        # The step is a weighted least squares fit to these targets.
        target = self.ease + flat * error / unit
        products, sums = [], []
        for at, own_inputs in zip(self.skills, self.inputs, strict=True):
            columns = np.vstack([own_inputs, target[at]])
            weighted = columns * information[at]
            products.append(weighted @ columns.T)
            sums.append(np.add.reduceat(weighted, np.flatnonzero(self.is_first[at]), axis=1).T)
        weights, covariances, offsets, doubts = self._solve(np.array(products), np.vstack(sums))

        typical = np.concatenate(list(map(np.dot, weights, self.inputs)))
        self.ease = typical + offsets[question]
        own_share = doubts[question] * information
        without_own = self.ease - own_share / (1 - own_share) * (target - self.ease)
        self.for_filter[:, self.order] = (
            without_own,
            doubts[question] / (1 - own_share),
            worth[question],
        )

        highest = [each.max(axis=1) for each in self.inputs]
        highest = np.array([*highest, np.max(highest, axis=0)])
        return Ease(
            weights=weights,
            highest=highest,
            doubts=np.einsum("ki,kij,kj->k", highest, covariances, highest),
            keys=self.keys,
            questions=np.column_stack([offsets, doubts, worth]),
            scatter=float(self.scatter * self.is_named.mean()),
        )

    def _solve(self, products: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, ...]:
        """The KCs' weights and their covariances; and the questions' offsets and their variances.

        `products` has each KC's weighted products of the inputs and the target, and `sums` each
        question's weighted sums of them. Offsets are eliminated first, and own weights next.
        """
        for _ in range(SCATTER_ROUNDS):
            doubts = self.is_named / (sums[:, 0] + 1 / self.scatter)
            explained = [sums[at].T * doubts[at] @ sums[at] for at in self.skill_questions]
            # An unseen KC is one more KC, with no answers.
            reduced = np.pad(products - explained, [(0, 1), (0, 0), (0, 0)])
            matrix, right = reduced[:, :-1, :-1], reduced[:, :-1, -1:]
            own_covariances = np.linalg.inv(matrix + np.diag(1 / self.own_variances))
            left_open = own_covariances / self.own_variances[:, None]
            precision = (left_open @ matrix).sum(axis=0) + np.diag(SHARED_SPREADS**-2)
            shared = np.linalg.solve(precision, (left_open @ right).sum(axis=0))
            own = (own_covariances @ (right - matrix @ shared))[..., 0]
            weights = shared.T + own
            fitted = np.einsum("ij,ij->i", sums[:, :-1], weights[self.question_kcs])
            offsets = doubts * (sums[:, -1] - fitted)
            self.scatter = _variance(offsets, doubts * sums[:, 0], QUESTION_SPREAD)
            self.own_variances = _variance(own, 1 - np.einsum("kii->ki", left_open), OWN_SPREADS)
        covariances = (
            own_covariances + left_open.swapaxes(1, 2) @ np.linalg.inv(precision) @ left_open
        )
        return weights, covariances, offsets, doubts


def _variance(values: np.ndarray, known: np.ndarray, usual: np.ndarray | float) -> np.ndarray:
    """MacKay's estimate, from shrunk values and the share of each that the data determine."""
    return ((values**2).sum(axis=0) + USUAL_COUNT * usual**2) / (known.sum(axis=0) + USUAL_COUNT)


def _slices(kcs: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*np.flatnonzero(starts_run(kcs)), len(kcs)])]
