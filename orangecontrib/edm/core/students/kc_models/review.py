"""Judging KC models: a search's gain on held-out students, and scores and misfits for an editor."""

import heapq
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import maxabs_scale

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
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

NO_GAIN, DIFFICULTY, LEARNING = "none", "difficulty", "learning"  # the kinds of gain
MOST_ROWS_FOR_ALL_FOLDS = 50_000  # past this, one third of the students is enough to judge by


# The prior SD of what a KC's longest practice adds to the log odds. That of an intercept is 1.
WHOLE_PRACTICE = 4
SUGGESTIONS, SUGGESTIONS_A_KC = 4, 2
SAME_ERROR = 1e-6  # two fits of one model differ by less


class Gain(NamedTuple):
    """A rival's RMSE on held-out students, the search's, and a 95% interval of the difference."""

    rival: float
    found: float
    low: float
    high: float

    @property
    def size(self) -> float:
        return self.rival - self.found


class Comparison(NamedTuple):
    """The gain under AFM, and under AFM with an intercept for each item.

    AFM can tell a hard question from an easy one only by giving it a KC of its own. With the
    intercepts, what is left of a gain comes from which questions count as practice for which.
    A model that predicts better without them is judged without.

    What is left must exceed its standard error, unless each split was `learned_apart` already.
    """

    plain: Gain
    with_items: Gain
    students: int
    learned_apart: bool

    @property
    def kind(self) -> str:
        if self.plain.size < SAME_ERROR:
            return NO_GAIN
        # A 95% interval is about four standard errors wide.
        luck = 0 if self.learned_apart else (self.with_items.high - self.with_items.low) / 4
        return LEARNING if self.with_items.size > luck + SAME_ERROR else DIFFICULTY


def held_out_gains(
    log: PracticeLog,
    factors: Factors,
    rivals: Sequence[Coded],
    options: SearchOptions,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> list[Comparison]:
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

    masks = [fold == index for index in range(fold.max() + 1)]
    jobs = [partial(_predict_fold, log, factors, rivals, options, mask) for mask in masks]
    try:
        results = run_all(jobs, rows=len(log), progress=progress)
    except InputError:  # the students who are left have one outcome only
        return []
    chances = np.full((2, 1 + len(rivals), len(log)), np.nan)
    for mask, result in zip(masks, results, strict=True):
        chances[..., mask] = result
    comparisons = []
    for rival in range(1, 1 + len(rivals)):
        judged = usable & ~np.isnan(chances[0, rival])
        if not judged.any():
            return []
        some, pairs = steps.where(judged), chances[:, [rival, 0]][..., judged]
        better = np.square(pairs - some.correct).sum(axis=2).argmin(axis=0)
        plain = _gain(some, pairs[0], fold[judged], seed)
        with_items = _gain(some, pairs[better, [0, 1]], fold[judged], seed)
        students = len(some.students.names)
        comparisons.append(Comparison(plain, with_items, students, options.learned_apart))
    return comparisons


def _gain(steps: Steps, chances: np.ndarray, fold: np.ndarray, seed: int) -> Gain:
    gaps = gaps_to_best(steps, [*chances], fold, seed)
    low, high = (gaps.low[0], gaps.high[0]) if gaps.best else (-gaps.high[1], -gaps.low[1])
    rival, found = (rmse(steps.correct, each, fold) for each in chances)
    return Gain(rival, found, low, high)


def _predict_fold(
    log: PracticeLog,
    factors: Factors,
    rivals: Sequence[Coded],
    options: SearchOptions,
    held_out: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Without and with items' intercepts: the chances under the model found and its rivals."""
    seen = np.flatnonzero(~held_out)
    known = log.take(seen)
    first = known.fit(rivals[0].take(seen), progress=lambda _: progress(0))
    moves = [*Search(known, factors.take(seen), first, options, progress).moves()]
    models = [*map(log.under, (replay(rivals[0], factors, moves), *rivals))]
    plain = [predict_held_out(fit_afm, steps, held_out, lambda _: progress(1)) for steps in models]

    # All get the intercepts of all the KCs too, which speak for items with few answers.
    intercepts = [
        sparse.eye_array(len(each.names), format="csr")[each.codes]
        for each in (log.students, log.items)
    ]
    intercepts += [_by_kc(steps, np.ones(len(steps.opportunities))) for steps in models]
    with_items = []
    for steps in models:
        progress(1)
        practice = _by_kc(steps, steps.opportunities - 1.0)
        inputs = sparse.hstack([*intercepts, WHOLE_PRACTICE * maxabs_scale(practice)], format="csr")
        train = steps.usable() & ~held_out
        fit = LogisticRegression(solver="newton-cg").fit(inputs[train], steps.correct[train])
        with_items.append(fit.predict_proba(inputs[held_out])[:, 1])
    return np.array([plain, with_items])


def _by_kc(steps: Steps, values: np.ndarray) -> sparse.csr_array:
    kcs = steps.kcs
    return sparse.csr_array((values, (kcs.steps, kcs.codes)), (len(steps), len(kcs.names)))


class KCScores(NamedTuple):
    kcs: int
    aic: float
    bic: float
    item_rmse: float  # NaN where there are too few items


class Scorer:
    """Scores any KC model on the rows, and with the item folds, of the first one."""

    def __init__(self, first: Steps) -> None:
        self.is_scored = first.usable()
        self.steps = first.where(self.is_scored)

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
