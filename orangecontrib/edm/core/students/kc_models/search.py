"""Learning Factors Analysis (Cen, Koedinger and Junker, 2006), as a greedy search.

Estimates from the present fit choose which splits and merges to try. On a small log, each is tried
by a full fit. On a large one, which has hundreds of moves to make, each is tried by refitting only
the KCs that it touches, and one full fit follows a round of them.
"""

import heapq
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kc_models.candidates import (
    SMALLEST_GAIN,
    Candidate,
    Criteria,
    Lineage,
    Move,
    Penalties,
    SearchOptions,
    replay,
)
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel, PracticeLog
from orangecontrib.edm.core.students.kc_models.partial_refit import PartialRefit
from orangecontrib.edm.core.students.kc_models.screening import GainEstimator

MOST_KCS = 2000
MOST_ROWS_FOR_FULL_FITS = 20_000
FULL_FITS_A_ROUND, PATIENCE = 2, 10  # the patience is in rounds that find nothing
PARTNERS = 2  # merges that a round tries for each KC

#: By how much each candidate may lower the criterion.
Estimates = dict[Candidate, float]


class Search:
    """How many moves there will be is unknown, so `progress` guesses."""

    def __init__(
        self,
        log: PracticeLog,
        factors: Factors,
        start: FittedKCModel,
        options: SearchOptions,
        progress: Progress = no_progress,
    ) -> None:
        self.log, self.factors, self.here, self.options = log, factors, start, options
        self.lineage = Lineage(start.steps.kcs.names, factors, options)
        self.penalties = Penalties.of(options.criterion, start.fit)
        self.progress, self.rounds = progress, 0
        self.refused: set[Candidate] = set()  # tried in a later round, hardly any would pay

    def moves(self) -> Iterator[Move]:
        """The moves, as they are found. Once the last is given, `here` is the model found."""
        if len(self.here.fit.kcs) > MOST_KCS:
            raise InputError(
                f"The search can start from {MOST_KCS:,} skills at most, and this model has "
                f"{len(self.here.fit.kcs):,}. Start from a smaller model, or from one skill."
            )
        if len(self.log) <= MOST_ROWS_FOR_FULL_FITS:
            return islice(self._one_at_a_time(), self.options.max_moves)
        return self._in_rounds()

    def fit_each(self, candidates: list[Candidate]) -> list[tuple[Move, FittedKCModel]]:
        here, taken = self.here, {*self.here.steps.kcs.names}
        targets = [self.lineage.target(candidate, taken) for candidate in candidates]
        jobs = [
            partial(self.log.fit, candidate.apply(here.cells, self.factors, target), here.fit)
            for candidate, target in zip(candidates, targets, strict=True)
        ]
        results = run_all(jobs, rows=len(self.log), progress=self._report)
        return [
            (Move(candidate, target, Criteria.of(there.fit)), there)
            for candidate, target, there in zip(candidates, targets, results, strict=True)
        ]

    def _one_at_a_time(self) -> Iterator[Move]:
        estimates, is_fresh, failures = self._estimates(), True, 0
        while True:
            shortlist = heapq.nlargest(FULL_FITS_A_ROUND, estimates, key=estimates.__getitem__)
            if not shortlist or failures == PATIENCE:
                if is_fresh:
                    return
                # Moves shift the students' intercepts, and with them the estimates for other KCs.
                estimates, is_fresh, failures = self._estimates(), True, 0
                continue
            tried = self.fit_each(shortlist)
            for move, there in tried:
                estimates[move.candidate] = self.penalties.gain(self.here.fit, there.fit)
            move, there = max(tried, key=lambda each: round(estimates[each[0].candidate], 3))
            for candidate in shortlist:
                if estimates[candidate] <= SMALLEST_GAIN:
                    del estimates[candidate]
            if move.candidate not in estimates:
                failures += 1
                continue
            self.lineage.record(move)
            self.here, self.rounds, is_fresh, failures = there, self.rounds + 1, False, 0
            yield move
            changed = _touched([move])
            estimates = _unchanged(estimates, changed) | self._estimates(changed)

    def _in_rounds(self) -> Iterator[Move]:
        left = np.inf if self.options.max_moves is None else self.options.max_moves
        splits: Estimates = {}
        changed = {*self.here.fit.kcs}
        while left:
            estimator = GainEstimator(self.here)
            splits = _unchanged(splits, changed) | self._splits(estimator, changed)
            refit = PartialRefit(self.here, self.factors)
            if not (moves := self._round(refit, splits | self._rough_merges(estimator), left)):
                return
            cells = replay(self.here.cells, self.factors, moves)
            self.here = self.log.fit(cells, refit.fit, self._report)
            yield from [*moves[:-1], moves[-1]._replace(after=Criteria.of(self.here.fit))]
            left, self.rounds, changed = left - len(moves), self.rounds + 1, _touched(moves)

    def _round(self, refit: PartialRefit, estimates: Estimates, most: float) -> list[Move]:
        """Make each candidate that still pays when its turn comes, the most promising first."""
        near_miss = -self.penalties.merge / 4
        promising = [each for each, gain in estimates.items() if gain > near_miss]
        heirs = {kc: kc for kc in refit.lines}  # what each KC has been merged into since
        taken, moves = {*self.here.steps.kcs.names}, list[Move]()
        for estimated in sorted(promising, key=estimates.__getitem__, reverse=True):
            self._report(0)
            if len(moves) == most:
                break
            candidate = estimated._replace(kcs=tuple(sorted({heirs[kc] for kc in estimated.kcs})))
            if len(candidate.kcs) < len(estimated.kcs) or candidate in self.refused:
                continue
            target = self.lineage.target(candidate, taken)
            if self.lineage.is_struck_out(candidate) or not refit.make(
                candidate, target, self.penalties
            ):
                self.refused.add(candidate)
                continue
            moves.append(Move(candidate, target, Criteria.of(refit.fit)))
            self.lineage.record(moves[-1])
            taken.add(target)
            if candidate.factor is None:
                heirs = {
                    kc: target if heir in candidate.kcs else heir for kc, heir in heirs.items()
                }
        return moves

    def _estimates(self, only: set[str] | None = None) -> Estimates:
        """For the moves of some KCs, or of all.

        Estimates err low, as they hold the rest of the model still, so near misses are kept.
        """
        estimator = GainEstimator(self.here)
        names, families = estimator.names, self.lineage.families(estimator.names)
        estimates = self._splits(estimator, only or {*names})
        for kc in np.flatnonzero(np.bincount(families)[families] > 1):
            if only is None or names[kc] in only:
                self._report(0)
                first = 0 if only else kc
                gains = 2 * estimator.merges(kc, first) + self.penalties.merge
                is_near = (gains > -self.penalties.merge) & (families[first:] == families[kc])
                for index in np.flatnonzero(is_near):
                    estimates[_merge(names[kc], names[first + index])] = gains[index]
        return {
            each: gain for each, gain in estimates.items() if not self.lineage.is_struck_out(each)
        }

    def _splits(self, estimator: GainEstimator, kcs: Collection[str]) -> Estimates:
        estimates, penalty = {}, self.penalties.split
        for kc, name in enumerate(estimator.names):
            if name in kcs:
                self._report(0)
                chosen, gains = estimator.splits(kc, self.factors)
                for index in np.flatnonzero(2 * gains > penalty / 2):
                    estimates[Candidate((name,), int(chosen[index]))] = 2 * gains[index] - penalty
        return estimates

    def _rough_merges(self, estimator: GainEstimator) -> Estimates:
        families = self.lineage.families(estimator.names)
        kcs = np.flatnonzero((np.bincount(families)[families] > 1) & estimator.is_fitted)
        if not len(kcs):
            return {}
        names, gains = estimator.names[kcs], 2 * estimator.rough_merges(kcs) + self.penalties.merge
        gains[families[kcs] != families[kcs, None]] = -np.inf
        np.fill_diagonal(gains, -np.inf)
        return {
            _merge(names[kc], names[partner]): gains[kc, partner]
            for kc, partners in enumerate(np.argsort(-gains)[:, :PARTNERS])
            for partner in partners
        }

    def _report(self, _fraction: float) -> None:
        self.progress(self.rounds / (self.rounds + 15))


def _touched(moves: list[Move]) -> set[str]:
    return {kc for move in moves for kc in (*move.candidate.kcs, move.target)}


def _unchanged(estimates: Estimates, changed: set[str]) -> Estimates:
    return {each: gain for each, gain in estimates.items() if changed.isdisjoint(each.kcs)}


def _merge(*kcs: str) -> Candidate:
    return Candidate(tuple(sorted(kcs)))
