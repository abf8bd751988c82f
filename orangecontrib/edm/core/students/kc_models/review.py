"""What someone who edits a KC model needs to see: scores, steps that misfit, splits to try."""

import heapq
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import Fitted, Log
from orangecontrib.edm.core.students.kc_models.screening import Screen
from orangecontrib.edm.core.students.kc_models.search import Candidate, Move, try_candidates
from orangecontrib.edm.core.students.models.afm.fit import fit_afm, fit_afm_to
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.validation import BY_ITEM, assign_folds, predict_held_out, rmse
from orangecontrib.edm.core.tables.coded import Coded

FOLDS = 3
SUGGESTIONS, SUGGESTIONS_A_KC = 4, 2


class Scores(NamedTuple):
    kcs: int
    aic: float
    bic: float
    item_rmse: float  # NaN where there are too few students or items


class Yardstick:
    """Scores any KC model on the rows, and with the item folds, of the first one."""

    def __init__(self, first: Steps, items: Coded) -> None:
        self.rows = np.flatnonzero(first.usable())
        steps = first.only_usable()
        self.fold = None
        if len(steps.students.names) >= FOLDS:
            self.fold = assign_folds([steps], items.take(self.rows), FOLDS, seed=0).get(BY_ITEM)

    def scores(self, fitted: Fitted, progress: Progress = no_progress) -> Scores:
        steps, fit = fitted.steps, fitted.fit
        if len(steps) > len(self.rows):
            steps = steps.take(self.rows)
        if fit.steps > len(self.rows):
            fit = fit_afm(steps, progress=lambda _: progress(0))
        return Scores(len(fit.kcs), fit.aic, fit.bic, self._item_rmse(steps, progress))

    def _item_rmse(self, steps: Steps, progress: Progress) -> float:
        if self.fold is None:
            return np.nan
        jobs = [
            partial(predict_held_out, fit_afm_to, steps, self.fold == index)
            for index in range(FOLDS)
        ]
        try:
            by_fold = run_all(jobs, rows=len(steps), progress=progress)
        except InputError:  # a fold has one outcome only
            return np.nan
        predicted = np.empty(len(steps))
        for index, chances in enumerate(by_fold):
            predicted[self.fold == index] = chances
        return rmse(steps.correct, predicted, self.fold)


class Misfits(NamedTuple):
    """A value for each distinct step of each KC: by KC, and then worst first. KC -1 is none."""

    kc: np.ndarray
    item: np.ndarray
    attempts: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray
    misfit: np.ndarray  # errors beyond those predicted, in standard deviations


def misfits(steps: Steps, chances: np.ndarray, items: Coded) -> Misfits:
    without = np.flatnonzero(steps.kcs.counts == 0)
    rows = np.concatenate([steps.kcs.steps, without])
    kc = np.concatenate([steps.kcs.codes + 1, 0 * without])
    pair, keys = pd.factorize(kc * len(items.names) + items.codes[rows])
    known = ~np.isnan(steps.correct[rows])
    wrong, expected = 1 - steps.correct[rows], 1 - chances[rows]
    attempts, errors, predicted, variance = (
        np.bincount(pair, np.where(known, values, 0))
        for values in (1, wrong, expected, expected * (1 - expected))
    )
    count = np.where(attempts > 0, attempts, np.nan)
    misfit = (errors - predicted) / np.sqrt(np.where(attempts > 0, variance, np.nan))
    kc, item = np.divmod(keys, len(items.names))
    order = np.lexsort((-attempts, -np.abs(misfit), kc))
    columns = kc - 1, item, attempts.astype(int), errors / count, predicted / count, misfit
    return Misfits._make(values[order] for values in columns)


def promising_splits(
    log: Log, factors: Factors, here: Fitted, progress: Progress = no_progress
) -> list[Move]:
    """The splits that look best, refitted. Those that lower AIC are given, best first."""
    screen, gains = Screen(here), {}
    for kc, name in enumerate(screen.names):
        progress(0)
        chosen, estimates = screen.splits(kc, factors)
        for index in np.argsort(-estimates)[:SUGGESTIONS_A_KC]:
            gains[Candidate((name,), int(chosen[index]))] = estimates[index]
    shortlist = heapq.nlargest(SUGGESTIONS, gains, key=gains.__getitem__)
    moves = (move for move, _ in try_candidates(log, factors, here, shortlist, progress))
    return sorted((move for move in moves if move.fit.aic < here.fit.aic), key=lambda m: m.fit.aic)
