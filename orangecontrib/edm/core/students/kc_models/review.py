"""Judging KC models: a search's gain on held-out students, and scores and misfits for an editor."""

import heapq
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kc_models.candidates import (
    Candidate,
    Criteria,
    Lineage,
    Move,
    SearchOptions,
    replay,
)
from orangecontrib.edm.core.students.kc_models.log import Factors, FittedKCModel, PracticeLog
from orangecontrib.edm.core.students.kc_models.screening import GainEstimator
from orangecontrib.edm.core.students.kc_models.search import Search
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.validation import (
    BY_ITEM,
    BY_STUDENT,
    FOLDS,
    deal_folds,
    gaps_to_best,
    held_out_chances,
    predict_held_out,
    rmse,
)
from orangecontrib.edm.core.tables.coded import Coded

MOST_ROWS_FOR_ALL_FOLDS = 50_000  # past this, one third of the students is enough to judge by


class Gain(NamedTuple):
    """A rival's RMSE on held-out students, the search's, and a 95% interval of the difference."""

    rival: float
    found: float
    low: float
    high: float
    students: int

    @property
    def is_loss(self) -> bool:
        return self.found > self.rival + 1e-6  # two fits of one model differ by less

    @property
    def verdict(self) -> str:
        if self.low > 0:
            return "better"
        return "worse" if self.high < 0 else "not clearly better"


def held_out_gains(
    log: PracticeLog,
    factors: Factors,
    rivals: Sequence[Coded],
    options: SearchOptions,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> list[Gain]:
    """The search's gain over each rival KC model. It starts from the first of them.

    A search flatters the score that it climbs, and the model found on everyone has seen them all.
    So it is the search that is judged, by running it again without some students.

    Each rival is compared on the rows to which it gives a KC. There are no gains if the students
    are too few to leave some out.
    """
    steps = log.under(rivals[0])
    usable, fitted = steps.usable(), steps.only_usable()
    if len(fitted.students.names) < FOLDS:
        return []
    dealt = deal_folds(BY_STUDENT, [fitted], FOLDS, seed)
    if len(log) > MOST_ROWS_FOR_ALL_FOLDS:
        dealt[dealt > 0] = -1
    # A student's rows without an outcome go with the rest, since they count as practice.
    fold_of_student = np.full(len(log.students.names), -1)
    fold_of_student[log.students.codes[usable]] = dealt
    fold = fold_of_student[log.students.codes]

    predictors = [partial(_by_search, log, factors, rivals[0], options)]
    predictors += [partial(predict_held_out, fit_afm, log.under(cells)) for cells in rivals]
    try:
        found, *others = held_out_chances(predictors, fold, progress)
    except InputError:  # the students who are left have one outcome only
        return []
    gains = []
    for rival in others:
        judged = usable & ~np.isnan(rival)
        if not judged.any():
            return []
        some, chances = steps.where(judged), [found[judged], rival[judged]]
        gaps = gaps_to_best(some, chances, fold[judged], seed)
        low, high = (gaps.low[1], gaps.high[1]) if gaps.best == 0 else (-gaps.high[0], -gaps.low[0])
        ours, theirs = (rmse(some.correct, each, fold[judged]) for each in chances)
        gains.append(Gain(theirs, ours, float(low), float(high), len(some.students.names)))
    return gains


def _by_search(
    log: PracticeLog,
    factors: Factors,
    start: Coded,
    options: SearchOptions,
    held_out: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """The held-out rows' chances of success, under the model that a search finds without them."""
    seen, unseen = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    known = log.take(seen)
    first = known.fit(start.take(seen), progress=lambda _: progress(0))
    search = Search(known, factors.take(seen), first, options, progress)
    moves = [*search.moves()]
    cells = replay(start.take(unseen), factors.take(unseen), moves)
    return search.here.fit.predict(log.take(unseen).under(cells))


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
