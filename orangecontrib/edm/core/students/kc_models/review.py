"""What someone who edits a KC model needs to see: scores, steps that misfit, splits to try."""

import heapq
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.folds import BY_ITEM, deal_folds
from orangecontrib.edm.core.students.kc_models.candidates import (
    Candidate,
    Criteria,
    Lineage,
    Move,
    SearchOptions,
)
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel, PracticeLog
from orangecontrib.edm.core.students.kc_models.screening import GainEstimator
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.validation import held_out_chances, predict_held_out, rmse
from orangecontrib.edm.core.tables.coded import Coded

SUGGESTIONS, SUGGESTIONS_A_KC = 4, 2


class KCScores(NamedTuple):
    kcs: int
    aic: float
    bic: float
    item_rmse: float  # NaN where there are too few items


class Scorer:
    """Scores any KC model on the rows, and with the item folds, of the first one."""

    def __init__(self, first: Steps, items: Coded) -> None:
        self.is_scored = first.usable()
        self.steps = replace(first, items=items).where(self.is_scored)

    def scores(self, fitted: FittedKCModel, progress: Progress = no_progress) -> KCScores:
        steps, fit = fitted.steps.where(self.is_scored), fitted.fit
        if fit.steps > len(steps):
            fit = fit_afm(steps, progress=lambda _: progress(0))
        try:
            afm = partial(predict_held_out, fit_afm, steps)
            (chances,) = held_out_chances([afm], self.fold, progress)
        except InputError:  # there are too few items, or a fold has one outcome only
            return KCScores(len(fit.kcs), fit.aic, fit.bic, np.nan)
        return KCScores(len(fit.kcs), fit.aic, fit.bic, rmse(steps.correct, chances, self.fold))

    @cached_property
    def fold(self) -> np.ndarray:
        return deal_folds(BY_ITEM, [self.steps])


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
    log: PracticeLog, factors: Factors, here: FittedKCModel, progress: Progress = no_progress
) -> list[Move]:
    """The splits that look best, refitted. Those that lower AIC are given, best first."""
    estimator, gains = GainEstimator(here), {}
    for kc, name in enumerate(estimator.names):
        progress(0)
        chosen, estimates = estimator.splits(kc, factors)
        for index in np.argsort(-estimates)[:SUGGESTIONS_A_KC]:
            gains[Candidate((name,), int(chosen[index]))] = estimates[index]
    lineage, moves = Lineage(estimator.names, factors, SearchOptions()), []
    for split in heapq.nlargest(SUGGESTIONS, gains, key=gains.__getitem__):
        target = lineage.target(split, {*estimator.names})
        there = log.fit(split.apply(here.cells, factors, target), here.fit, lambda _: progress(0))
        if there.fit.aic < here.fit.aic:
            moves.append(Move(split, target, Criteria.of(there.fit)))
    return sorted(moves, key=lambda move: move.after.aic)
