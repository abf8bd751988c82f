"""Trying moves at a cost that is linear in the steps of the KCs that they touch.

Only those KCs' intercepts and slopes are refitted. All else is held still, so a full fit would
gain at least as much.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.kc_models.candidates import SMALLEST_GAIN, Candidate, Penalties
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel
from orangecontrib.edm.core.students.kc_models.screening import FEWEST_STEPS
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.groups import starts_run

MOST_NEWTON_STEPS, TOLERANCE = 10, 0.1  # the tolerance is in log likelihood
LONGEST_STEP = 2.0  # in log odds


class Line(NamedTuple):
    """A KC: its rows in order, its intercept and slope, and what it adds to each row's log odds."""

    rows: np.ndarray
    parameters: np.ndarray
    log_odds: np.ndarray


class PartialRefit:
    def __init__(self, fitted: FittedKCModel, factors: Factors) -> None:
        steps, fit = fitted.steps, fitted.fit
        kcs, self.students, self.factors, self.fit = steps.kcs, steps.students.codes, factors, fit
        # A sign of zero marks a step that is not fitted. It still counts as practice.
        self.is_fitted = steps.usable()
        self.signs = np.where(self.is_fitted, 2 * steps.correct - 1, 0)
        parameters = fit.kc_values(kcs.names)[:2]
        by_entry = parameters[0][kcs.codes] + parameters[1][kcs.codes] * (steps.opportunities - 1)
        self.log_odds = fit.abilities(steps.students.names)[self.students]
        self.log_odds += np.bincount(kcs.steps, by_entry, len(steps))
        self.losses = _terms(self.signs, self.log_odds)[0]
        by_kc = np.split(stable_order(kcs.codes), np.bincount(kcs.codes).cumsum()[:-1])
        fitted_kcs = {*fit.kcs}
        self.lines = {
            name: Line(kcs.steps[entries].astype(np.intp), values, by_entry[entries])
            for name, entries, values in zip(kcs.names, by_kc, parameters.T, strict=True)
            if name in fitted_kcs
        }

    def make(self, candidate: Candidate, target: str, penalties: Penalties) -> bool:
        """Make the move if it pays, and say whether it did."""
        old = [self.lines[kc] for kc in candidate.kcs]
        if candidate.factor is None:
            rows = np.sort(np.concatenate([line.rows for line in old]), kind="stable")
            parts, penalty = {target: rows[starts_run(rows)]}, -penalties.merge
        else:
            rows = old[0].rows
            has_it = self.factors.kinds_with(candidate.factor)[self.factors.kinds[rows]]
            parts, penalty = (
                {target: rows[has_it], candidate.kcs[0]: rows[~has_it]},
                penalties.split,
            )
            if (
                min(np.count_nonzero(self.is_fitted[part]) for part in parts.values())
                < FEWEST_STEPS
            ):
                return False

        start = max(old, key=lambda line: len(line.rows)).parameters
        self._add(old, -1)
        new = {name: self._refit(part, start) for name, part in parts.items()}
        gain = sum(self.losses[line.rows].sum() - losses.sum() for line, losses in new.values())
        if 2 * gain - penalty <= SMALLEST_GAIN:
            self._add(old, 1)
            return False
        for kc in candidate.kcs:
            del self.lines[kc]
        for name, (line, losses) in new.items():
            self.lines[name], self.losses[line.rows] = line, losses
            self._add([line], 1)
        by_kind = np.transpose([line.parameters for line in self.lines.values()])
        self.fit = replace(
            self.fit,
            kcs=np.array([*self.lines], dtype=object),
            weights=np.append(self.fit.blocks().ability, by_kind),
            log_likelihood=self.fit.log_likelihood + gain,
            objective=self.fit.objective - gain,
        )
        return True

    def _add(self, lines: list[Line], sign: int) -> None:
        for line in lines:
            self.log_odds[line.rows] += sign * line.log_odds

    def _refit(self, rows: np.ndarray, start: np.ndarray) -> tuple[Line, np.ndarray]:
        """The best line for the rows, by Newton's method, and each row's loss under it."""
        starts = np.flatnonzero(starts_run(self.students[rows]))
        practice = np.arange(len(rows), dtype=float) - starts.repeat(
            np.diff(starts, append=len(rows))
        )
        signs, offsets, scale = self.signs[rows], self.log_odds[rows], practice.mean()
        step, lowest = np.zeros(2), np.inf
        for _ in range(MOST_NEWTON_STEPS):
            line = Line(rows, start + step, start[0] + step[0] + (start[1] + step[1]) * practice)
            losses, residuals, weights = _terms(signs, offsets + line.log_odds)
            if (loss := losses.sum()) > lowest:
                step /= 2
                continue
            best, start, lowest = (line, losses), line.parameters, loss
            total, moment = weights.sum() + 1e-9, weights * practice
            mean, pull = moment.sum() / total, residuals.sum()
            trend, spread = residuals @ practice - mean * pull, moment @ practice - total * mean**2
            slope = max(trend / (spread + 1e-6), -start[1])  # a slope may not fall below zero
            if pull**2 / total + slope * trend < 2 * TOLERANCE:
                break
            step = np.array([pull / total - mean * slope, slope])
            step /= max(1, (abs(step[0]) + abs(slope) * scale) / LONGEST_STEP)
        return best


def _terms(signs: np.ndarray, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each step's loss, residual and weight. One that is not fitted has a constant loss."""
    observed = 1 / (1 + np.exp(np.minimum(-signs * log_odds, 500)))
    residuals = signs * (1 - observed)
    return -np.log(observed), residuals, np.abs(residuals) * observed
