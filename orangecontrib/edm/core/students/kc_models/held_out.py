"""A search flatters the score that it climbs, so it is run again without some students.

What is judged is the search, not just its result: the model found on everyone has seen them all.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.folds import BY_STUDENT, FOLDS, deal_folds
from orangecontrib.edm.core.students.kc_models.candidates import SearchOptions, replay
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import PracticeLog
from orangecontrib.edm.core.students.kc_models.search import Search
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.validation import (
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
