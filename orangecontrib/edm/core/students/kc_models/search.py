"""Learning Factors Analysis (Cen, Koedinger and Junker, 2006), as a greedy search in rounds.

Estimates from the present fit choose which splits and merges to try. Each is tried by refitting
only the KCs that it touches, at a cost that is linear in their steps. All else is held still, so a
full fit would gain at least as much. One full fit follows each round of moves.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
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
from orangecontrib.edm.core.students.kc_models.log import Factors, FittedKCModel, PracticeLog
from orangecontrib.edm.core.students.kc_models.screening import (
    FEWEST_STEPS,
    GainEstimator,
    places_in_runs,
)
from orangecontrib.edm.core.students.models.newton import (
    Curvature,
    Evaluation,
    Parameters,
    logistic_terms,
    minimize,
)
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.groups import Groups, starts_run

MOST_KCS = 2000
PARTNERS = 2  # merges that a round tries for each KC
TOLERANCE = 0.1  # of a refit, in log likelihood; a move must gain twenty times as much
TINY = 1e-9
USUAL_ROUNDS = 15  # The progress bar stands at a half after so many.

#: By how much each candidate may lower the criterion.
Estimates = dict[Candidate, float]


class Search:
    def __init__(
        self,
        log: PracticeLog,
        factors: Factors,
        start: FittedKCModel,
        options: SearchOptions,
        progress: Progress = no_progress,
    ) -> None:
        if len(start.fit.kcs) > MOST_KCS:
            raise InputError(
                f"The search can start from {MOST_KCS:,} skills at most, and this model has "
                f"{len(start.fit.kcs):,}. Start from a smaller model, or from one skill."
            )
        self.log, self.factors, self.here, self.options = log, factors, start, options
        self.lineage = Lineage(start.steps.kcs.names, factors, options)
        self.penalties = Penalties.of(options.criterion, start.fit)
        self.progress, self.rounds = progress, 0
        self.refused: set[Candidate] = set()  # Tried again in a later round, hardly any would pay.

    def moves(self) -> Iterator[Move]:
        """The moves, as they are found. Once the last is given, `here` is the model found."""
        left = np.inf if self.options.max_moves is None else self.options.max_moves
        splits: Estimates = {}
        changed = {*self.here.fit.kcs}
        while left:
            estimator = GainEstimator(self.here)
            splits = {each: gain for each, gain in splits.items() if changed.isdisjoint(each.kcs)}
            splits |= self._splits(estimator, changed)
            refit = PartialRefit(self.here, self.factors, self.options.learned_apart)
            moves = self._round(refit, splits | self._merges(estimator), left)
            if not moves:
                return
            cells = replay(self.here.cells, self.factors, moves)
            self.here = self.log.fit(cells, refit.fit, self._report)
            yield from moves[:-1]
            yield moves[-1]._replace(after=Criteria.of(self.here.fit))
            left -= len(moves)
            self.rounds += 1
            changed = {kc for move in moves for kc in (*move.candidate.kcs, move.target)}

    def _round(self, refit: "PartialRefit", estimates: Estimates, most: float) -> list[Move]:
        """Make each candidate that still pays when its turn comes, the most promising first."""
        # Estimates err low, as they hold the rest of the model still, so near misses are tried.
        near_miss = -self.penalties.merge / 4
        promising = [each for each, gain in estimates.items() if gain > near_miss]
        heirs = {kc: kc for kc in refit.lines}  # what each KC has been merged into since
        taken = {*self.here.steps.kcs.names}
        moves: list[Move] = []
        for estimated in sorted(promising, key=estimates.__getitem__, reverse=True):
            self._report(0)
            if len(moves) == most:
                break
            candidate = estimated._replace(kcs=tuple(sorted({heirs[kc] for kc in estimated.kcs})))
            if len(candidate.kcs) < len(estimated.kcs) or candidate in self.refused:
                continue
            target = self.lineage.target(candidate, taken)
            is_allowed = not self.lineage.is_struck_out(candidate)
            if not (is_allowed and refit.make(candidate, target, self.penalties)):
                self.refused.add(candidate)
                continue
            moves.append(Move(candidate, target, Criteria.of(refit.fit)))
            self.lineage.record(moves[-1])
            taken.add(target)
            if candidate.factor is None:
                heirs |= {kc: target for kc, heir in heirs.items() if heir in candidate.kcs}
        return moves

    def _splits(self, estimator: GainEstimator, kcs: Collection[str]) -> Estimates:
        estimates, penalty = {}, self.penalties.split
        for kc, name in enumerate(estimator.names):
            if name in kcs:
                self._report(0)
                chosen, gains = estimator.splits(kc, self.factors)
                for index in np.flatnonzero(2 * gains > penalty / 2):
                    estimates[Candidate((name,), int(chosen[index]))] = 2 * gains[index] - penalty
        return estimates

    def _merges(self, estimator: GainEstimator) -> Estimates:
        families = self.lineage.families(estimator.names)
        kcs = np.flatnonzero((np.bincount(families)[families] > 1) & estimator.is_fitted)
        if not len(kcs):
            return {}
        names, gains = estimator.names[kcs], 2 * estimator.merges(kcs) + self.penalties.merge
        gains[families[kcs] != families[kcs, None]] = -np.inf
        np.fill_diagonal(gains, -np.inf)
        return {
            Candidate(tuple(sorted(names[[kc, partner]]))): gains[kc, partner]
            for kc, partners in enumerate(np.argsort(-gains)[:, :PARTNERS])
            for partner in partners
        }

    def _report(self, _fraction: float) -> None:
        self.progress(self.rounds / (self.rounds + USUAL_ROUNDS))


class KCLine(NamedTuple):
    """A KC: its rows in order, its intercept and slope, and what it adds to each row's log odds."""

    rows: np.ndarray
    parameters: np.ndarray
    log_odds: np.ndarray


class PartialRefit:
    """A fit that follows each move by refitting only the lines of the KCs that it touches."""

    def __init__(
        self, fitted: FittedKCModel, factors: Factors, learned_apart: bool = False
    ) -> None:
        steps, fit = fitted.steps, fitted.fit
        self.items, self.learned_apart = steps.items_or_blanks.codes, learned_apart
        self.values_by_column = Counter(factors.sources)
        kcs, self.students, self.factors, self.fit = steps.kcs, steps.students.codes, factors, fit
        # A step that is not fitted still counts as practice.
        self.is_fitted, self.correct = steps.usable(), steps.correct
        parameters = fit.kc_values(kcs.names)[:2]
        by_entry = parameters[0][kcs.codes] + parameters[1][kcs.codes] * (steps.opportunities - 1)
        self.log_odds = fit.abilities(steps.students.names)[self.students]
        self.log_odds += kcs.sum_by_step(by_entry)
        by_kc = np.split(stable_order(kcs.codes), np.bincount(kcs.codes).cumsum()[:-1])
        fitted_kcs = {*fit.kcs}
        self.lines = {
            name: KCLine(kcs.steps[entries].astype(np.intp), values, by_entry[entries])
            for name, entries, values in zip(kcs.names, by_kc, parameters.T, strict=True)
            if name in fitted_kcs
        }

    def make(self, candidate: Candidate, target: str, penalties: Penalties) -> bool:
        """Make the move if it pays, and say whether it did."""
        old = [self.lines[kc] for kc in candidate.kcs]
        rows = np.sort(np.concatenate([line.rows for line in old]), kind="stable")
        rows = rows[starts_run(rows)]
        parts, penalty = {target: rows}, -penalties.merge
        if candidate.factor is not None:
            has_it = self.factors.kinds_with(candidate.factor)[self.factors.kinds[rows]]
            parts = {target: rows[has_it], candidate.kcs[0]: rows[~has_it]}
            penalty = penalties.split
            if min(self.is_fitted[part].sum() for part in parts.values()) < FEWEST_STEPS:
                return False
            if self.learned_apart and not self._is_learned_apart(old[0], has_it, candidate.factor):
                return False

        rows = rows[self.is_fitted[rows]]
        gain = logistic_terms(self.correct[rows], self.log_odds[rows]).loss
        start = max(old, key=lambda line: len(line.rows)).parameters
        self._add(old, -1)
        new = {}
        for name, part in parts.items():
            new[name], loss = self._refit(part, start)
            gain -= loss
        if 2 * gain - penalty <= SMALLEST_GAIN:
            self._add(old, 1)
            return False
        self._add(new.values(), 1)
        for kc in candidate.kcs:
            del self.lines[kc]
        self.lines |= new
        by_kind = np.transpose([line.parameters for line in self.lines.values()])
        self.fit = replace(
            self.fit,
            kcs=np.array([*self.lines], dtype=object),
            weights=np.append(self.fit.blocks().ability, by_kind),
            log_likelihood=self.fit.log_likelihood + gain,
            objective=self.fit.objective - gain,
        )
        return True

    def _is_learned_apart(self, line: KCLine, has_it: np.ndarray, factor: int) -> bool:
        """Whether each side's own practice says more than that of both, among answers to one item.

        The gains are those of one Newton step, as in `GainEstimator`. Among a column's many values
        some would pass by luck, so the gain must pay for choosing one: the log of their number.
        """
        rows, is_fitted = line.rows, self.is_fitted[line.rows]
        terms = logistic_terms(np.nan_to_num(self.correct[rows]), self.log_odds[rows])
        weight, working = is_fitted * terms.zz, is_fitted * (terms.zz * line.log_odds - terms.z)
        alike = Groups.by(self.items[rows], has_it)

        def twice_gain(sides: np.ndarray) -> float:
            practice = Groups.by(self.students[rows], sides).places()
            usual = alike.sum(weight * practice) / (alike.sum(weight) + TINY)
            beyond = practice - usual[alike.codes]
            trends = np.bincount(sides, working * beyond)
            spreads = np.bincount(sides, weight * beyond**2)
            return (trends.clip(0) ** 2 / (spreads + TINY)).sum()

        values = self.values_by_column[self.factors.sources[factor]]
        return twice_gain(has_it) - twice_gain(0 * has_it) > 2 * np.log(max(values, 2))

    def _add(self, lines: Collection[KCLine], sign: int) -> None:
        for line in lines:
            self.log_odds[line.rows] += sign * line.log_odds

    def _refit(self, rows: np.ndarray, start: np.ndarray) -> tuple[KCLine, float]:
        """The best line for the rows, and their loss under it."""
        practice, is_fitted = places_in_runs(starts_run(self.students[rows])), self.is_fitted[rows]
        inputs = np.array([np.ones(is_fitted.sum()), practice[is_fitted]])
        correct, offsets = self.correct[rows[is_fitted]], self.log_odds[rows[is_fitted]]

        def evaluate(line: np.ndarray) -> Evaluation:
            terms = logistic_terms(correct, offsets + line @ inputs)
            curvature = Curvature.dense(inputs * terms.zz @ inputs.T)
            return Evaluation(terms.loss, inputs @ terms.z, lambda: curvature, line)

        limits = Parameters(lower=np.array([-np.inf, 0]), scale=inputs.mean(axis=1))
        last = minimize(evaluate, start, limits, tolerance=TOLERANCE).last
        intercept, slope = last.details
        return KCLine(rows, last.details, intercept + slope * practice), last.loss
