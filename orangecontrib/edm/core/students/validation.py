"""Folds, held-out predictions, their scores, and how sure a difference between two scores is.

Students and items are dealt by their names, so the order of the rows does not change their folds.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import student_runs
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.models.interface import NEAREST_TO_CERTAIN, Fitter
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, stable_order

SCHEMES = UNSTRATIFIED, STRATIFIED, BY_STUDENT, BY_ITEM = (
    "Unstratified CV",
    "Stratified CV",
    "Student CV",
    "Item CV",
)
LATER_STEPS = "Later Steps"
FOLDS = 3

RESAMPLES = 1000

#: Given a mask of held-out steps, their chances of success from a fit to other steps.
Predictor = Callable[[np.ndarray, Progress], np.ndarray]


def deal_folds(
    scheme: str, versions: Sequence[Steps], folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """The fold of each step. `versions` are the same steps under one KC model or several."""
    steps = versions[0]
    if folds < 2:
        raise InputError(f"Cross-validation needs 2 folds or more, not {folds}.")
    if scheme in (BY_STUDENT, BY_ITEM):
        groups, kind = (
            (steps.students, "students") if scheme == BY_STUDENT else (steps.items, "items")
        )
        if groups is None or len(groups.names) < folds:
            raise InputError(
                f"There are fewer {kind} than folds: {len(groups.names) if groups else 0} cannot "
                f"fill {folds} folds. Choose fewer folds, or add {kind}."
            )
        models = sorted((each.kcs for each in versions), key=lambda kcs: len(kcs.names))
        spread = [last_kcs(kcs) for kcs in models] if scheme == BY_ITEM else []
        return deal_groups(groups, spread, folds, seed)[groups.codes]
    order = np.random.default_rng(seed % 2**64).permutation(len(steps))
    if scheme == STRATIFIED:
        order = order[stable_order((steps.correct == 1).view(np.uint8)[order])]
    return _deal(order, folds)


def hold_out_later_steps(steps: Steps) -> np.ndarray:
    """Fold 0 for the last third of each student's steps, and -1, never held out, for the rest."""
    runs = student_runs(steps)
    is_later = runs.place >= (runs.lengths - runs.lengths // 3).repeat(runs.lengths)
    if not is_later.any():
        raise InputError("No student has three answers.")
    return runs.unsorted(is_later) - 1


def deal_groups(
    groups: Coded, spread: Sequence[np.ndarray] = (), folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """The fold of each of `groups.names`, all of which must be in use.

    Each of `spread` has a KC for each step. One KC's items go to different folds, so that as few
    KCs as possible are missing from training.
    """
    by_name = np.argsort(pd.util.hash_array(groups.names, categorize=False))  # quicker than text
    order = np.random.default_rng(seed % 2**64).permutation(by_name)
    for kc_of_step in spread:
        kc_of_group = np.zeros(len(order), dtype=kc_of_step.dtype)
        np.maximum.at(kc_of_group, groups.codes, kc_of_step)
        order = order[stable_order(kc_of_group[order])]
    return _deal(order, folds)


def last_kcs(kcs: StepKCs) -> np.ndarray:
    """For each step, the code of whichever of its KCs sorts last."""
    last = np.zeros(len(kcs.counts), dtype=kcs.codes.dtype)
    np.maximum.at(last, kcs.steps, kcs.codes)
    return last


def _deal(order: np.ndarray, folds: int) -> np.ndarray:
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold


class HeldOut:
    """Each predictor with each fold held out in turn, as jobs. Fold -1 is never held out."""

    def __init__(self, predictors: Sequence[Predictor], fold: np.ndarray) -> None:
        self._shape = len(predictors), len(fold)
        self._masks = [fold == index for index in np.flatnonzero(np.bincount(fold + 1)[1:])]
        self.jobs = [partial(each, mask) for each in predictors for mask in self._masks]

    def chances(self, results: Iterator[np.ndarray]) -> np.ndarray:
        """Predictors by steps, from the next of the results. What was not held out is blank."""
        chances = np.full(self._shape, np.nan)
        for row, mask in product(chances, self._masks):
            row[mask] = next(results)
        return chances


def held_out_chances(
    predictors: Sequence[Predictor], fold: np.ndarray, progress: Progress = no_progress
) -> np.ndarray:
    held_out = HeldOut(predictors, fold)
    return held_out.chances(iter(run_all(held_out.jobs, rows=len(fold), progress=progress)))


def predict_held_out(
    fitter: Fitter,
    steps: Steps,
    held_out: np.ndarray,
    progress: Progress = no_progress,
    *,
    among: np.ndarray | None = None,
) -> np.ndarray:
    """The usual `Predictor`. It fits the other steps, or those of them that are in `among`."""
    fit = fitter(steps, ~held_out if among is None else among & ~held_out, progress)
    if fit.uses_own_answers:
        return fit.predict(steps)[held_out]
    return fit.predict(steps.where(held_out))


def predict_constant(
    correct: np.ndarray, among: np.ndarray, held_out: np.ndarray, _progress: Progress = no_progress
) -> np.ndarray:
    """The baseline `Predictor`: the share correct of the other steps in `among`."""
    return np.full(np.count_nonzero(held_out), correct[among & ~held_out].mean())


def rmse(correct: np.ndarray, predicted: np.ndarray, fold: np.ndarray) -> float:
    """The mean over folds of the root mean squared error."""
    sizes, squares = np.bincount(fold), np.bincount(fold, (correct - predicted) ** 2)
    return float(np.sqrt(squares[sizes > 0] / sizes[sizes > 0]).mean())


# scikit-learn's AUC and log loss would make a whole comparison 40% slower; a test checks these
# two against them.
def auc(correct: np.ndarray, predicted: np.ndarray, fold: np.ndarray) -> float:
    """The mean over the folds that have both outcomes."""
    areas = []
    for index in range(fold.max() + 1):
        right, wrong = (np.sort(predicted[(fold == index) & (correct == y)]) for y in (1, 0))
        if len(right) and len(wrong):
            beaten = wrong.searchsorted(right, "left") + wrong.searchsorted(right, "right")
            areas.append(beaten.mean() / 2 / len(wrong))  # a tie counts half
    return float(np.mean(areas)) if areas else np.nan


def log_loss(correct: np.ndarray, predicted: np.ndarray) -> float:
    observed = np.where(correct == 1, predicted, 1 - predicted)
    return float(-np.log(np.maximum(observed, NEAREST_TO_CERTAIN)).mean())


class Calibration(NamedTuple):
    """For each tenth of the scale that has predictions: their mean, the share correct, a count."""

    predicted: np.ndarray
    observed: np.ndarray
    answers: np.ndarray

    @property
    def error(self) -> float:
        """The expected calibration error: the mean gap, with each answer counting once."""
        return float(np.average(np.abs(self.predicted - self.observed), weights=self.answers))


def calibration(correct: np.ndarray, predicted: np.ndarray) -> Calibration:
    tenth = np.minimum(10 * predicted, 9).astype(np.intp)
    counts = np.bincount(tenth)
    used = counts > 0
    means = (np.bincount(tenth, each)[used] / counts[used] for each in (predicted, correct))
    return Calibration._make([*means, counts[used]])


class GapsToBest(NamedTuple):
    """How far each model's RMSE is behind that of the best one, with a 95% interval."""

    best: int
    gap: np.ndarray
    low: np.ndarray
    high: np.ndarray
    share_behind: np.ndarray


def gaps_to_best(
    steps: Steps, predicted: list[np.ndarray], fold: np.ndarray, seed: int
) -> GapsToBest:
    """Resample whole students, whose steps are not independent of one another."""
    scores = np.array([rmse(steps.correct, chances, fold) for chances in predicted])
    if len(scores) == 1:
        return GapsToBest(0, *np.zeros((4, 1)))
    best = int(scores.argmin())
    shape = len(steps.students.names), fold.max() + 1
    cell = np.ravel_multi_index((steps.students.codes, fold), shape)
    columns = [None, *((steps.correct - chances) ** 2 for chances in predicted)]
    sums = np.hstack([np.bincount(cell, each, np.prod(shape)).reshape(shape) for each in columns])

    random = np.random.default_rng(seed % 2**64)
    resampled = np.empty((RESAMPLES, len(columns), shape[1]))
    for draw in resampled:
        times_drawn = np.bincount(random.integers(shape[0], size=shape[0]), minlength=shape[0])
        draw.flat = times_drawn @ sums
    counts = np.where(resampled[:, :1] > 0, resampled[:, :1], np.nan)
    errors = np.nanmean(np.sqrt(resampled[:, 1:] / counts), axis=2)
    behind = errors - errors[:, [best]]
    low, high = np.quantile(behind, [0.025, 0.975], axis=0)
    return GapsToBest(best, scores - scores[best], low, high, (behind > 0).mean(axis=0))
