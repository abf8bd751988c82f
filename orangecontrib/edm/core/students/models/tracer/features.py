"""Tracer's features: how much better or worse than expected a student has been doing, lately.

A *surprise* is a score less its expected value p, and its weight is p(1 - p). A *level* is the sum
of earlier surprises over the sum of their weights plus one, with both sums fading at each step. It
estimates how far the student stands above the average one, in log odds.

A *standing* sums up some earlier answers: whether there are any, log(1 + their number), log(1 +
their total score), the last surprise, and a level for each rate of fading. With none it is zero.
"""

import numpy as np

from orangecontrib.edm.core.students.history import Runs, item_runs, kc_runs, student_runs
from orangecontrib.edm.core.students.models.tracer.difficulty import ITEM, TRANSITION
from orangecontrib.edm.core.students.steps import Steps

STUDENT_FADES, KC_FADES, ITEM_FADES = (0.97, 0.8), (0.8, 0.4), (0.5,)  # besides no fading
IS_MET, TRIES, RECENT_LEVEL = 0, 1, 5  # rows of a standing

SITUATIONS = "First Try", "After 3 Right", "After 3 Wrong"

# The features' rows. The context is a constant, the three parts of the difficulty, the log of the
# steps since the KC and since the item were last met, and the standing on the item.
CONTEXT, STUDENT, KC = slice(0, 12), slice(12, 19), slice(19, 26)
# The rows of the inputs that each KC has weights of its own for.
OWN_CONTEXT, OWN_STANDING = slice(0, 4), slice(4, 7)


class History:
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
        inputs = np.vstack([np.ones(len(kc_gap)), offsets, kc_gap, own_inputs(on_kc)])
        if (kcs.counts != 1).any():
            share = 1 / kcs.counts[kcs.steps]
            means = [np.bincount(kcs.steps, share * x, len(steps)) for x in (kc_gap, *on_kc)]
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
        verdict = (score >= 0.8).astype(np.int8) - (score < 0.5)
        last_three = np.zeros_like(verdict)
        for _ in range(3):
            last_three = runs.previous(last_three + verdict)
        cases = [runs.is_first, last_three == 3, last_three == -3]
        return runs.unsorted(np.select(cases, [0, 1, 2], len(cases)).astype(np.int8))


def own_inputs(on_kc: np.ndarray) -> np.ndarray:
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
    return np.log(np.where(runs.is_first, 1, np.diff(rows, prepend=0)))
