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


def misfits(steps: Steps, chances: np.ndarray, items: Coded) -> pd.DataFrame:
    """A row for each distinct step of each KC, worst first. The KC after the last stands for none.

    A misfit is the errors beyond those predicted, in standard deviations.
    """
    without = np.flatnonzero(steps.kcs.counts == 0)
    rows = np.append(steps.kcs.steps, without)
    kc = np.append(steps.kcs.codes, np.full(len(without), len(steps.kcs.names)))
    wrong = 1 - steps.correct[rows]
    expected = np.where(np.isnan(wrong), np.nan, 1 - chances[rows])
    answers = {"Error": wrong, "Predicted": expected, "variance": expected * (1 - expected)}
    by_step = pd.DataFrame(answers).groupby([kc, items.codes[rows]], sort=False)
    found = by_step.mean().reset_index(names=["kc", "item"])
    found["Attempts"] = by_step["Error"].count().to_numpy()
    found["Misfit"] = (found.Error - found.Predicted) * np.sqrt(found.Attempts / found.variance)
    return found.sort_values(["Misfit", "Attempts"], ascending=False, key=abs)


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
