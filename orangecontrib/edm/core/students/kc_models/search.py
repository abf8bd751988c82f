"""Learning Factors Analysis (Cen, Koedinger and Junker, 2006), as a greedy search.

Each round refits the few splits and merges whose estimated gain is highest, and takes the best of
them. Estimates only choose what to refit: every score on the path is that of a full fit.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel, PracticeLog
from orangecontrib.edm.core.students.kc_models.moves import move_steps, unused_name
from orangecontrib.edm.core.students.kc_models.screening import GainEstimator
from orangecontrib.edm.core.students.models.afm.model import Fit
from orangecontrib.edm.core.tables.coded import Coded

CRITERIA = "BIC", "AIC"
GENERAL = "general"  # the one KC of a search that starts from nothing
MOST_KCS = 2000
CLEAR_LOSS = 9.21  # chi-squared with 2 degrees of freedom exceeds this once in a hundred times
SMALLEST_GAIN = 0.01  # well above the solver's tolerance
ROWS_A_ROUND, MOST_REFITS_A_ROUND = 100_000, 2
PATIENCE = 10  # rounds of refits that find nothing


class Candidate(NamedTuple):
    """A split of one KC by a factor, or a merge of two."""

    kcs: tuple[str, ...]
    factor: int | None = None

    def target(self, factors: Factors, taken: Collection[str]) -> str:
        """A name for the KC that it makes."""
        if self.factor is None:
            return GENERAL if GENERAL in self.kcs else unused_name(" + ".join(self.kcs), taken)
        value = factors.values[self.factor]
        return unused_name(value if self.kcs == (GENERAL,) else f"{self.kcs[0]} * {value}", taken)

    def apply(self, cells: Coded, factors: Factors, target: str) -> Coded:
        chosen = None if self.factor is None else factors.rows_with(self.factor)
        return move_steps(cells, self.kcs, target, chosen)


class Move(NamedTuple):
    """A candidate that was taken, the KC that it made, and the fit after it."""

    candidate: Candidate
    target: str
    fit: Fit


class Penalties(NamedTuple):
    """In twice the log likelihood: what a split must gain, and what a merge may lose."""

    split: float
    merge: float

    @classmethod
    def of(cls, criterion: str, start: Fit) -> "Penalties":
        """BIC alone would merge skills that are merely of like difficulty. So in a search from
        a model that tells skills apart, no merge is made that the data clearly speak against.
        """
        per_kc = 2 * (np.log(start.steps) if criterion == "BIC" else 2)  # for its two parameters
        return cls(per_kc, per_kc if len(start.kcs) == 1 else min(per_kc, CLEAR_LOSS))

    def gain(self, before: Fit, after: Fit) -> float:
        added = len(after.kcs) - len(before.kcs)
        penalty = self.split if added > 0 else self.merge
        return 2 * (after.log_likelihood - before.log_likelihood) - added * penalty


def replay(cells: Coded, factors: Factors, moves: Iterable[Move]) -> Coded:
    for move in moves:
        cells = move.candidate.apply(cells, factors, move.target)
    return cells


def try_candidates(
    log: PracticeLog,
    factors: Factors,
    here: FittedKCModel,
    candidates: list[Candidate],
    progress: Progress,
) -> list[tuple[Move, FittedKCModel]]:
    """Each candidate, refitted."""
    taken = {*here.steps.kcs.names}
    targets = [candidate.target(factors, taken) for candidate in candidates]
    jobs = [
        partial(log.fit, candidate.apply(here.cells, factors, target), here.fit)
        for candidate, target in zip(candidates, targets, strict=True)
    ]
    results = run_all(jobs, rows=len(log) if len(jobs) > 1 else 0, progress=progress)
    return [
        (Move(candidate, target, there.fit), there)
        for candidate, target, there in zip(candidates, targets, results, strict=True)
    ]


def search(
    log: PracticeLog,
    factors: Factors,
    start: FittedKCModel,
    criterion: str,
    progress: Progress = no_progress,
) -> Iterator[Move]:
    """The moves, each as it is found. How many there will be is unknown, so `progress` guesses."""
    if len(start.fit.kcs) > MOST_KCS:
        raise InputError(
            f"The search can start from {MOST_KCS:,} KCs at most, and this model has "
            f"{len(start.fit.kcs):,}. Start from a smaller model, or from one KC."
        )
    here, moves, failures = start, 0, 0

    def report(_fraction: float) -> None:
        progress(moves / (moves + 15))

    penalty = Penalties.of(criterion, start.fit)
    width = int(np.clip(ROWS_A_ROUND // len(log), 1, MOST_REFITS_A_ROUND))
    estimates = _estimate(here, factors, None, penalty, report)
    is_fresh = True
    while True:
        shortlist = heapq.nlargest(width, estimates, key=estimates.__getitem__)
        if not shortlist or failures == PATIENCE:
            if is_fresh:
                return
            # Moves shift the students' intercepts, and with them the estimates for other KCs.
            estimates, is_fresh, failures = _estimate(here, factors, None, penalty, report), True, 0
            continue
        tried = try_candidates(log, factors, here, shortlist, report)
        for move, _ in tried:
            estimates[move.candidate] = penalty.gain(here.fit, move.fit)
        move, there = max(tried, key=lambda each: round(estimates[each[0].candidate], 3))
        improves = estimates[move.candidate] > SMALLEST_GAIN
        for candidate in shortlist:
            if estimates[candidate] <= SMALLEST_GAIN:
                del estimates[candidate]
        if not improves:
            failures += 1
            continue
        yield move
        here, moves, is_fresh, failures = there, moves + 1, False, 0
        changed = {*move.candidate.kcs, move.target}
        estimates = {each: gain for each, gain in estimates.items() if changed.isdisjoint(each.kcs)}
        estimates |= _estimate(here, factors, changed, penalty, report)


def _estimate(
    here: FittedKCModel,
    factors: Factors,
    only: set[str] | None,
    penalty: Penalties,
    progress: Progress,
) -> dict[Candidate, float]:
    """By how much each move of some KCs, or of all, may lower the criterion.

    Estimates err low, as they hold the rest of the model still, so near misses are kept.
    """
    estimator, estimates = GainEstimator(here), {}
    names = estimator.names
    for kc, name in enumerate(names):
        if only is not None and name not in only:
            continue
        progress(0)
        chosen, gains = estimator.splits(kc, factors)
        for index in np.flatnonzero(2 * gains > penalty.split / 2):
            estimates[Candidate((name,), int(chosen[index]))] = 2 * gains[index] - penalty.split
        first = kc if only is None else 0
        gains = estimator.merges(kc, first)
        for index in np.flatnonzero(-2 * gains < 2 * penalty.merge):
            pair = tuple(sorted([name, names[first + index]]))
            estimates[Candidate(pair)] = 2 * gains[index] + penalty.merge
    return estimates
