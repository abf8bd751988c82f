"""A search flatters the score that it climbs, so it is run again without some students.

What is judged is the search, not just its result: the model found on everyone has seen them all.
"""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import Log
from orangecontrib.edm.core.students.kc_models.search import replay, search
from orangecontrib.edm.core.students.validation import BY_STUDENT, assign_folds, gaps_to_best, rmse
from orangecontrib.edm.core.tables.coded import Coded

FOLDS = 3
MOST_ROWS_FOR_ALL_FOLDS = 50_000  # past this, one third of the students is enough to judge by


class Gain(NamedTuple):
    """A rival's RMSE on held-out students, the search's, and a 95% interval of the difference."""

    rival: float
    found: float
    low: float
    high: float
    students: int


def held_out_gains(
    log: Log,
    factors: Factors,
    rivals: Sequence[Coded],
    criterion: str,
    *,
    max_moves: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> list[Gain]:
    """The search's gain over each rival KC model. It starts from the first of them.

    There are no gains if the students are too few to leave some out.
    """
    steps = log.under(rivals[0])
    usable, fitted = np.flatnonzero(steps.usable()), steps.only_usable()
    if len(fitted.students.names) < FOLDS:
        return []
    dealt = assign_folds([fitted], None, FOLDS, seed)[BY_STUDENT]
    if any(np.ptp(fitted.correct[dealt != index]) == 0 for index in range(FOLDS)):
        return []
    fold_of_student = np.full(len(log.students.names), -1)
    fold_of_student[log.students.codes[usable]] = dealt
    fold = fold_of_student[log.students.codes]

    folds = range(FOLDS if len(log) <= MOST_ROWS_FOR_ALL_FOLDS else 1)
    predict = partial(_predict, log, factors, rivals, criterion, max_moves)
    jobs = [partial(predict, fold == index) for index in folds]
    chances = np.empty((len(rivals) + 1, len(log)))
    for index, predicted in zip(folds, run_all(jobs, rows=0, progress=progress), strict=True):
        chances[:, fold == index] = predicted

    judged = usable[dealt < len(folds)]
    steps, fold, (*others, found) = steps.take(judged), fold[judged], chances[:, judged]
    gains = []
    for rival in others:
        gaps = gaps_to_best(steps, [found, rival], fold, seed)
        interval = (gaps.low[1], gaps.high[1]) if gaps.best == 0 else (-gaps.high[0], -gaps.low[0])
        errors = (rmse(steps.correct, each, fold) for each in (rival, found))
        gains.append(Gain._make([*errors, *map(float, interval), len(steps.students.names)]))
    return gains


def _predict(
    log: Log,
    factors: Factors,
    rivals: Sequence[Coded],
    criterion: str,
    max_moves: int | None,
    held_out: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """The held-out rows' chances of success under each rival, and under the model found."""
    seen, unseen = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    known, new = log.take(seen), log.take(unseen)
    fitted = [known.fit(cells.take(seen), progress=lambda _: progress(0)) for cells in rivals]
    found = search(known, factors.take(seen), fitted[0], criterion, progress)
    moves = list(islice(found, max_moves))
    models = [cells.take(unseen) for cells in rivals]
    models.append(replay(models[0], factors.take(unseen), moves))
    fits = [*(each.fit for each in fitted), (moves[-1] if moves else fitted[0]).fit]
    pairs = zip(fits, models, strict=True)
    return np.array([fit.predict(new.under(cells)) for fit, cells in pairs])
