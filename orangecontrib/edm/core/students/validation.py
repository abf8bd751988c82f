"""Cross-validation folds, scores, and how sure a difference between two scores is."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.afm.fit import AFM, Options, fit_afm
from orangecontrib.edm.core.students.models.afm.model import NEAREST_TO_CERTAIN
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, stable_order

SCHEMES = UNSTRATIFIED, STRATIFIED, BY_STUDENT, BY_ITEM = (
    "Unstratified CV",
    "Stratified CV",
    "Student CV",
    "Item CV",
)
RESAMPLES = 1000


def assign_folds(
    versions: list[Steps], items: Coded | None, folds: int, seed: int
) -> dict[str, np.ndarray]:
    """The fold of each step, by scheme. `versions` are the same steps under some KC models.

    Item folds are left out where there are too few items. They spread each KC's items over the
    folds, so that as few KCs as possible are missing from training.
    """
    steps, students = versions[0], versions[0].students
    if folds < 2:
        raise InputError(f"Cross-validation needs 2 folds or more, not {folds}.")
    if len(students.names) < folds:
        raise InputError(
            f"There are fewer students than folds: {len(students.names)} student(s) cannot "
            f"fill {folds} folds. Choose fewer folds, or add students."
        )
    random = np.random.default_rng(seed % 2**64)
    shuffled = random.permutation(len(steps))
    by_outcome = shuffled[stable_order(steps.correct[shuffled].astype(np.uint8))]
    assigned = {
        UNSTRATIFIED: _deal(random.permutation(len(steps)), folds),
        STRATIFIED: _deal(by_outcome, folds),
        # From the order of names, so that the order of rows does not change the folds.
        BY_STUDENT: _deal(random.permutation(np.argsort(students.names)), folds)[students.codes],
    }
    if items is not None and len(items.names) >= folds:
        order = random.permutation(np.argsort(items.names))
        for kcs in sorted((each.kcs for each in versions), key=lambda kcs: len(kcs.names)):
            kc_of_item = np.zeros(len(order), dtype=kcs.codes.dtype)
            np.maximum.at(kc_of_item, items.codes[kcs.steps], kcs.codes)
            order = order[stable_order(kc_of_item[order])]
        assigned[BY_ITEM] = _deal(order, folds)[items.codes]
    return assigned


def _deal(order: np.ndarray, folds: int) -> np.ndarray:
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold


def predict_held_out(
    steps: Steps, held_out: np.ndarray, options: Options = AFM, progress: Progress = no_progress
) -> np.ndarray:
    """The chance of success on the steps in the mask, from a fit to the others."""
    fit = fit_afm(steps.take(np.flatnonzero(~held_out)), options, progress)
    return fit.predict(steps.take(np.flatnonzero(held_out)))


def rmse(correct: np.ndarray, predicted: np.ndarray, fold: np.ndarray) -> float:
    """The mean over folds of the root mean squared error."""
    return float(np.sqrt(np.bincount(fold, (correct - predicted) ** 2) / np.bincount(fold)).mean())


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


class Gaps(NamedTuple):
    """How far each model's RMSE is behind that of the best one, with a 95% interval."""

    best: int
    gap: np.ndarray
    low: np.ndarray
    high: np.ndarray
    share_behind: np.ndarray


def gaps_to_best(steps: Steps, predicted: list[np.ndarray], fold: np.ndarray, seed: int) -> Gaps:
    """Resample whole students, whose steps are not independent of one another."""
    scores = np.array([rmse(steps.correct, chances, fold) for chances in predicted])
    if len(scores) == 1:
        return Gaps(0, *np.zeros((4, 1)))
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
    return Gaps(best, scores - scores[best], low, high, (behind > 0).mean(axis=0))
