"""Beliefs that may change once, in one of the gaps between a student's episodes.

With Z the evidence of some episodes under fixed beliefs, and h the chance of a change:

    weight of no change        (1 - h) Z(all)
    weight of a change in g    (h / number of gaps) Z(before g) Z(after g | what is carried over)

What is carried over is the posterior before g, topic by topic. A belief that a later state puts to
the test is probably reconsidered, one that later choices barely bear on is probably kept, and one
that they say nothing about is kept for certain.
"""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.inference.change_rate import estimate_rate
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog, Choices
from orangecontrib.edm.core.beliefs.inference.marginals import Marginals, marginals
from orangecontrib.edm.core.beliefs.inference.posterior import PosteriorEngine
from orangecontrib.edm.core.beliefs.inference.weighing import Priors
from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.progress import Progress, part_of

RECONSIDERED, RECONSIDERED_UNTESTED = 0.9, 0.3
PUT_RIGHT = (
    0.97  # the chance that reconsidering gives the correct belief, not a draw from the prior
)
BETA_REDRAWN = 0.05
SHOWN_FACTOR = 3  # how much later play must favour the correct belief, to show a correction
MOST_GAPS = 30  # for each student
MOST_REMEMBERED_GAPS = 300
MOST_HISTORY_PARTS = 1000


def gap_rows(evidence: CheckedLog) -> np.ndarray:
    """The rows before which beliefs may change. Of many episodes, evenly spaced ones are taken."""
    rows = np.setdiff1d(np.flatnonzero(evidence.log.opens_episode), evidence.bounds)
    units = evidence.unit_of[rows]
    count, place = np.bincount(units)[units], np.arange(len(rows)) - np.searchsorted(units, units)
    return rows[place * MOST_GAPS // count != (place + 1) * MOST_GAPS // count]


class Changes:
    """Arrays have a row for each gap or, where their names say so, for each unit."""

    def __init__(
        self,
        engine: PosteriorEngine,
        evidence: CheckedLog,
        prior: np.ndarray,
        rate: float | None,
        progress: Progress,
    ) -> None:
        self._engine, self._evidence, self._task = engine, evidence, evidence.task
        self._priors = Priors(engine.solution, prior)
        # An aimless student stays so, and is weighed only as one whose beliefs do not change.
        self._first_priors = Priors(engine.solution, prior, aimless=False)
        self._redrawn = PUT_RIGHT * ~self._task.is_misconception + (1 - PUT_RIGHT) * prior
        self.rows = gap_rows(evidence)
        self.unit_of = evidence.unit_of[self.rows]
        self.units, self._firsts, self._counts = np.unique(
            self.unit_of, return_index=True, return_counts=True
        )
        self._place = np.repeat(np.arange(len(self.units)), self._counts)  # in `units`
        starts, ends = evidence.bounds[self.unit_of], evidence.bounds[self.unit_of + 1]
        earlier, later = evidence.between(starts, self.rows), evidence.between(self.rows, ends)
        self._reconsidered = self._chance_reconsidered(later)
        self._played_before = earlier.marked(
            engine.solution.singles.changes, self._task.live_states
        )
        self._steady, self._before, self._after = self._weigh_parts(earlier, later, progress)
        self._carried = self._carry(self._before, self._reconsidered)

        log_changed = self._before.log_evidence + self._after.log_evidence
        log_changed -= np.log(self._counts)[self._place]
        by_unit = np.logaddexp.reduceat(log_changed, self._firsts)
        if rate is None:
            first_beliefs = np.vstack([self._steady.beliefs, self._first_beliefs()])
            log_factors = log_changed - self._steady.log_evidence[self._place]
            rate = estimate_rate(self._task, prior, first_beliefs, log_factors, self._place)
        self.rate = rate
        log_no, log_yes = log_of(np.array([1 - self.rate, self.rate]))
        log_steady = log_no + self._steady.log_evidence
        self.unit_log_evidence = np.logaddexp(log_steady, log_yes + by_unit)
        self.unit_log_random = self._steady.log_random
        self._unit_steady = np.exp(log_steady - self.unit_log_evidence)
        self.weights = np.exp(log_yes + log_changed - self.unit_log_evidence[self._place])
        self.unit_beliefs = self._mixed(self._steady.beliefs, self._after.beliefs)
        self.unit_betas = self._mixed(self._steady.betas, self._after.betas)

    @cached_property
    def likeliest(self) -> tuple[np.ndarray, Priors]:
        """For every unit of the log: the row from which its present beliefs most probably date,
        and its priors there."""
        starts, solution = self._evidence.bounds[:-1].copy(), self._engine.solution
        beliefs = self._priors.beliefs.repeat(len(starts), axis=0)
        betas = self._priors.betas.repeat(len(starts), axis=0)
        gaps = self._best_gaps(self.weights[:, None])[self._unit_steady < 0.5, 0]
        units, carried = self.unit_of[gaps], self._carried[gaps]
        starts[units], beliefs[units], betas[units] = (
            self.rows[gaps],
            carried.beliefs,
            carried.betas,
        )
        return starts, Priors(
            solution, beliefs, betas, aimless=starts == self._evidence.bounds[:-1]
        )

    def unit_corrections(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By (unit, belief): the chance that it was acted on and is now put right, the row from
        which that most probably dates, and whether play since then itself speaks against it."""
        correct = self._task.firsts[self._task.topic_of]
        put_right = self._before.beliefs * self._reconsidered * self._redrawn[correct]
        share = put_right / np.maximum(self._carried.beliefs[:, correct], np.finfo(float).tiny)
        chances = self.weights[:, None] * share * self._after.beliefs[:, correct]
        chances *= self._task.is_misconception & self._played_before
        gaps, support = self._best_gaps(chances), self._support()
        is_shown = np.take_along_axis(support[:, correct] >= SHOWN_FACTOR * support, gaps, axis=0)
        return np.add.reduceat(chances, self._firsts), self.rows[gaps], is_shown

    def history(self, unit: int, rows: np.ndarray, progress: Progress) -> np.ndarray:
        """Beliefs by (moment, belief), given the unit's log up to and including each row."""
        evidence, own = self._evidence, np.flatnonzero(self.unit_of == unit)
        so_far = evidence.between(np.full(len(rows), evidence.bounds[unit]), rows + 1)
        steady = marginals(self._engine, self._priors, so_far, part_of(progress, 0, 0.3))
        gaps, moments = np.nonzero(self.rows[own, None] <= rows)
        each_gap = self.rate / max(len(own), 1)
        log_steady = log_of(1 - each_gap * np.bincount(moments, minlength=len(rows)))
        log_weights = np.append(log_steady + steady.log_evidence, np.zeros(len(gaps)))
        beliefs = steady.beliefs
        if len(gaps):
            before = self._before.take(own[gaps])
            later = evidence.between(self.rows[own[gaps]], rows[moments] + 1)
            carried = self._carry(before, self._chance_reconsidered(later))
            after = marginals(self._engine, carried, later, part_of(progress, 0.3, 1))
            log_weights[len(rows) :] = np.log(each_gap) + before.log_evidence + after.log_evidence
            beliefs = np.vstack([beliefs, after.beliefs])
        moments = np.append(np.arange(len(rows)), moments)
        totals = np.full(len(rows), -np.inf)
        np.logaddexp.at(totals, moments, log_weights)
        weights = np.exp(log_weights - totals[moments])
        return sparse.csr_array((weights, (moments, np.arange(len(moments))))) @ beliefs

    def most_moments(self, unit: int) -> int:
        """How many moments of a unit's history can be worked out without a long wait."""
        return 2 * MOST_HISTORY_PARTS // (2 + int(np.sum(self.unit_of == unit)))

    def _weigh_parts(self, earlier: Choices, later: Choices, progress: Progress) -> list[Marginals]:
        """The whole logs, the parts before each gap and the parts after it."""
        whole = self._evidence.choices[self.units]
        # A student with plans is taken alone, so that the engine still remembers their plans.
        alone = np.flatnonzero(whole.has_plans)
        found = []
        for first, last in pairwise(np.unique([0, *alone, *(alone + 1), len(whole)])):
            stage = part_of(progress, first / len(whole), last / len(whole))
            gaps = np.arange(*np.searchsorted(self._place, [first, last]))
            before = self._weigh_earlier(earlier[gaps], part_of(stage, 0, 0.45))
            carried = self._carry(before, self._reconsidered[gaps])
            # From the last gap back and then the whole log, each part extends the one before it.
            back, units = np.arange(len(gaps))[::-1], np.arange(first, last)
            priors = carried[back].followed_by(self._priors, len(units))
            parts = later[gaps[back]].followed_by(whole[units])
            weighed = marginals(self._engine, priors, parts, part_of(stage, 0.45, 1))
            after, steady = weighed.take(back), weighed.take(len(gaps) + units - first)
            found.append([steady, before, after])
        return [
            Marginals(*map(np.concatenate, zip(*parts, strict=True)))
            for parts in zip(*found, strict=True)
        ]

    def _weigh_earlier(self, earlier: Choices, progress: Progress) -> Marginals:
        """The engine keeps the latest result, which a further move in Play does not alter."""
        counts = earlier.counts
        arrays = counts.data, counts.indices, counts.indptr, self._first_priors.beliefs
        key = earlier.plans, [array.tobytes() for array in arrays]
        latest_key, weighed = self._engine.latest_earlier
        if key != latest_key:
            weighed = marginals(self._engine, self._first_priors, earlier, progress)
            if len(earlier) <= MOST_REMEMBERED_GAPS:
                self._engine.latest_earlier = key, weighed
        return weighed

    def _support(self) -> np.ndarray:
        """By how much the play after each gap has multiplied each belief's probability."""
        return self._after.beliefs / np.maximum(self._carried.beliefs, 1e-100)

    def _first_beliefs(self) -> np.ndarray:
        """What was believed before each gap, given a change there and the whole log."""
        task, support = self._task, self._support()
        if_redrawn = np.add.reduceat(self._redrawn * support, task.firsts, axis=1)[:, task.topic_of]
        return self._before.beliefs * (support + self._reconsidered * (if_redrawn - support))

    def _chance_reconsidered(self, later: Choices) -> np.ndarray:
        singles, states = self._engine.solution.singles, self._task.live_states
        cases = [later.marked(singles.tests, states), later.marked(singles.tells, states)]
        return np.select(cases, [RECONSIDERED, RECONSIDERED_UNTESTED], 0.0)

    def _carry(self, before: Marginals, reconsidered: np.ndarray) -> Priors:
        task, solution = self._task, self._engine.solution
        given_up = before.beliefs * reconsidered
        by_topic = np.add.reduceat(given_up, task.firsts, axis=1)[:, task.topic_of]
        betas = (1 - BETA_REDRAWN) * before.betas + BETA_REDRAWN * solution.beta_weights
        return Priors(
            solution, before.beliefs - given_up + by_topic * self._redrawn, betas, aimless=False
        )

    def _mixed(self, steady: np.ndarray, changed: np.ndarray) -> np.ndarray:
        mixed = np.add.reduceat(self.weights[:, None] * changed, self._firsts)
        return np.clip(mixed + self._unit_steady[:, None] * steady, 0, 1)

    def _best_gaps(self, weights: np.ndarray) -> np.ndarray:
        """By (unit, column): the last gap at which `weights` is highest."""
        is_best = weights == np.maximum.reduceat(weights, self._firsts)[self._place]
        return np.maximum.reduceat(is_best * np.arange(len(weights))[:, None], self._firsts)
