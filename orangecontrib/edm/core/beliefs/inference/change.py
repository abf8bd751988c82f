"""Beliefs that may change once, in one of the gaps between a student's episodes.

With Z the evidence of some episodes under fixed beliefs, and h the chance of a change:

    weight of no change        (1 - h) Z(all)
    weight of a change in g    (h / number of gaps) Z(before g) Z(after g | what is carried over)

What is carried over is the posterior before g, topic by topic. A belief that a later state puts to
the test is probably reconsidered, one that later choices barely bear on is probably kept, and one
that they say nothing about is kept for certain.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logit

from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog, UnitChoices
from orangecontrib.edm.core.beliefs.inference.players import UNLIKELIEST
from orangecontrib.edm.core.beliefs.inference.weighing import TINY, Marginals, UnitPriors, Weigher
from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.groups import Groups

# These were chosen on simulated players of the built-in tasks.
RECONSIDERED = 0.9
RECONSIDERED_UNTESTED = 0.3
PUT_RIGHT = 0.97  # Otherwise, reconsidering gives a draw from the prior.
KIND_REDRAWN = 0.05  # the chance that they become another kind of player, too
SHOWN_FACTOR = 3  # how much later play must favour the correct belief, to show a correction
# So that a class of one has a rate too, the class is joined by two students who have the task's
# prior and the usual manners, and change with this chance.
USUAL_RATE, ADDED_STUDENTS = 0.4, 2

SETTLED = 0.002
MOST_ROUNDS = 100
MOST_GAPS = 30  # for each student


def gap_rows(evidence: CheckedLog) -> np.ndarray:
    """The rows before which beliefs may change. Of many episodes, evenly spaced ones are taken."""
    rows = np.setdiff1d(np.flatnonzero(evidence.log.opens_episode), evidence.bounds)
    units = evidence.unit_of[rows]
    count = np.bincount(units)[units]
    place = Groups.by(units).places()
    return rows[place * MOST_GAPS // count != (place + 1) * MOST_GAPS // count]


class BeliefChanges:
    """Arrays have a row for each gap, unless they are said to be by unit.

    Attributes
    ----------
    rows, unit_of : where each gap is.
    units : those that have gaps.
    now : the present beliefs of every unit.
    rate, shares : how many of the class change their beliefs, and play in each manner.
    """

    def __init__(
        self,
        weigher: Weigher,
        evidence: CheckedLog,
        prior: np.ndarray,
        rate: float | None,
        progress: Progress,
    ) -> None:
        """`rate` is the chance of a change, or None to estimate it and the manners' shares."""
        self._weigher, self._evidence, self._task = weigher, evidence, evidence.task
        self._prior, self._players = prior, weigher.players
        self._redrawn = PUT_RIGHT * ~self._task.is_misconception + (1 - PUT_RIGHT) * prior
        self.rows = gap_rows(evidence)
        self.unit_of = evidence.unit_of[self.rows]
        self.units, self._firsts, self._place, counts = np.unique(self.unit_of, True, True, True)
        self._counts = counts[self._place]
        self._earlier = evidence.between(evidence.bounds[self.unit_of], self.rows)
        later = evidence.between(self.rows, evidence.bounds[self.unit_of + 1])
        self._reconsidered = self._chance_reconsidered(later)
        self._before, steady, after = self._weigh_parts(later, progress)
        self._carried = self._carry(self._before, self._reconsidered)
        self.shares = self._players.shares
        if rate is None:
            rate, self.shares = self._estimate_class(steady.take(self.units), after)
        self.rate, self._ratios = rate, self.shares / self._players.shares
        self._support = self._support_of(after.reweighted(self._ratios, self._players))
        self.now, self._weights = self._mix(steady, after, np.arange(len(self.rows)), self.unit_of)

    def likeliest(self) -> tuple[np.ndarray, UnitPriors]:
        """By unit: the row from which its present beliefs most probably date, and its priors."""
        starts = self._evidence.bounds[:-1].copy()
        priors = self._weigher.priors(self._prior, len(starts))
        has_changed = np.add.reduceat(self._weights, self._firsts) > 0.5
        gaps = self._best_gaps(self._weights[:, None])[has_changed, 0]
        units = self.unit_of[gaps]
        starts[units] = self.rows[gaps]
        priors.beliefs[units], priors.kinds[units] = self._carried.take(gaps)
        kinds = priors.kinds * self._ratios[self._players.manner_of]
        return starts, priors._replace(kinds=kinds / kinds.sum(axis=1, keepdims=True))

    def corrections(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three arrays by (unit with gaps, belief).

        They are the chance that the belief was acted on and is now put right, the row from which
        that most probably dates, and whether play since then itself speaks against the belief.
        """
        correct = self._task.firsts[self._task.topic_of]
        put_right = self._before.beliefs * self._reconsidered * self._redrawn[correct]
        chances = self._weights[:, None] * put_right * self._support[:, correct]
        chances *= self._task.is_misconception
        chances *= self._earlier.marked(self._weigher.solution.singles.changes)
        gaps = self._best_gaps(chances)
        is_shown = self._support[:, correct] >= SHOWN_FACTOR * self._support
        total = np.add.reduceat(chances, self._firsts)
        return total, self.rows[gaps], np.take_along_axis(is_shown, gaps, axis=0)

    def history(
        self, unit: int, rows: np.ndarray, steady: Marginals, progress: Progress
    ) -> Marginals:
        """Beliefs after each of a unit's rows, given those that it would have with no change."""
        own = np.flatnonzero(self.unit_of == unit)
        places, moments = np.nonzero(self.rows[own, None] <= rows)
        gaps = own[places]
        later = self._evidence.between(self.rows[gaps], rows[moments] + 1)
        carried = self._carry(self._before.take(gaps), self._chance_reconsidered(later))
        after = self._weigher.marginals(carried, later, progress)
        return self._mix(steady, after, gaps, moments)[0]

    def _weigh_parts(self, later: UnitChoices, progress: Progress) -> list[Marginals]:
        """The parts before each gap, the whole logs, and the parts after each gap."""
        whole = self._evidence.choices
        marginals, priors = self._weigher.marginals, self._weigher.priors
        # A student with plans is taken alone, so that their plans are still remembered. For the
        # same reason, parts come in an order in which each extends the one before it.
        alone = np.flatnonzero(whole.has_plans)
        found = []
        for first, last in pairwise(np.unique([0, *alone, *(alone + 1), len(whole)])):
            stage = part_of(progress, first / len(whole), last / len(whole))
            units = np.arange(first, last)
            gaps = np.arange(*np.searchsorted(self.unit_of, [first, last]))
            back = np.arange(len(gaps))[::-1]
            before = marginals(
                priors(self._prior, len(gaps)), self._earlier[gaps], part_of(stage, 0, 0.45)
            )
            steady = marginals(
                priors(self._prior, len(units)), whole[units], part_of(stage, 0.45, 0.55)
            )
            carried = self._carry(before, self._reconsidered[gaps])
            after = marginals(carried.take(back), later[gaps[back]], part_of(stage, 0.55, 1))
            found.append([before, steady, after.take(back)])
        return [_stacked(*parts) for parts in zip(*found, strict=True)]

    def _chance_reconsidered(self, later: UnitChoices) -> np.ndarray:
        singles = self._weigher.solution.singles
        cases = [later.marked(singles.tests), later.marked(singles.tells)]
        return np.select(cases, [RECONSIDERED, RECONSIDERED_UNTESTED], 0.0)

    def _carry(self, before: Marginals, reconsidered: np.ndarray) -> UnitPriors:
        given_up = before.beliefs * reconsidered
        beliefs = before.beliefs - given_up + self._topic_sums(given_up) * self._redrawn
        usual = self._weigher.players.prior
        return UnitPriors(beliefs, (1 - KIND_REDRAWN) * before.kinds + KIND_REDRAWN * usual)

    def _topic_sums(self, by_belief: np.ndarray) -> np.ndarray:
        """For each belief, the sum over all those of its topic."""
        return self._task.by_topic(np.add, by_belief)[..., self._task.topic_of]

    def _best_gaps(self, weights: np.ndarray) -> np.ndarray:
        """By (unit with gaps, column): the last gap at which `weights` is highest."""
        is_best = weights == np.maximum.reduceat(weights, self._firsts)[self._place]
        return np.maximum.reduceat(is_best * np.arange(len(weights))[:, None], self._firsts)

    def _support_of(self, after: Marginals) -> np.ndarray:
        """How many times the play after each gap has multiplied each belief's probability."""
        return after.beliefs / np.maximum(self._carried.beliefs, UNLIKELIEST)

    def _estimate_class(self, steady: Marginals, after: Marginals) -> tuple[float, np.ndarray]:
        """The rate of change and the manners' shares, by expectation maximisation.

        A class that was right from the start more often than the prior says would look as if it had
        changed at once, or seldom acted on its misconceptions. To tell these apart, the class's
        first beliefs are estimated too, by reweighting each posterior.

        The cases are each student with no change, and then each gap, in each of the manners.
        """
        task, prior, usual, place = self._task, self._prior, self._players.shares, self._place
        students = len(self.units)
        before, steady_first, last = (
            each.joint / (self._manners(each)[..., None] + TINY)
            for each in (self._before, steady, after)
        )
        support = last / np.maximum(self._carried.beliefs, UNLIKELIEST)[:, None]
        if_redrawn = self._topic_sums(self._redrawn * support)
        support += self._reconsidered[:, None] * (if_redrawn - support)
        # By (case, manner, belief): how many times the log multiplies a first belief's probability.
        factors = np.vstack([steady_first, before * support]) / np.maximum(prior, UNLIKELIEST)
        of_gaps = self._before.log_evidence + after.log_evidence - steady.log_evidence[place]
        log_evidence = np.append(np.zeros(students), of_gaps - np.log(self._counts))[:, None]
        log_evidence = log_evidence + log_of(self._manners(_stacked(steady, after)) / usual)
        in_topic = np.eye(len(task.topics))[task.topic_of]

        beliefs, shares = prior, usual
        for _ in range(MOST_ROUNDS):
            totals = np.maximum(np.tensordot(factors, beliefs[:, None] * in_topic, 1), UNLIKELIEST)
            log_weights = log_evidence + np.log(totals).sum(axis=2) + np.log(shares)
            by_case = np.logaddexp.reduce(log_weights, axis=1)
            if_steady = by_case[:students]
            if_changed = np.logaddexp.reduceat(by_case[students:], self._firsts)
            rate = brentq(_excess, 1e-12, 1 - 1e-12, args=(if_changed - if_steady,))
            has_changed = expit(logit(rate) + if_changed - if_steady)
            weights = np.exp(log_weights - np.append(if_steady, if_changed[place])[:, None])
            weights *= np.append(1 - has_changed, has_changed[place])[:, None]
            by_topic = np.tensordot(factors, weights[..., None] / totals, ((0, 1), (0, 1)))
            held = beliefs * (by_topic * in_topic).sum(axis=1)
            earlier = np.append(beliefs, shares)
            beliefs = (held + ADDED_STUDENTS * prior) / (students + ADDED_STUDENTS)
            shares = (weights.sum(axis=0) + ADDED_STUDENTS * usual) / (students + ADDED_STUDENTS)
            if np.abs(np.append(beliefs, shares) - earlier).max() < SETTLED:
                break
        return rate, shares

    def _manners(self, marginals: Marginals) -> np.ndarray:
        return marginals.kinds @ self._players.by_manner.T

    def _mix(
        self, steady: Marginals, after: Marginals, gaps: np.ndarray, owners: np.ndarray
    ) -> tuple[Marginals, np.ndarray]:
        """Each log's beliefs at its end, and the probability that they changed in each gap.

        `steady` has a row for each log, and `after` one for each of the `gaps`. `owners` says which
        log each of those is in.
        """
        logs, chances = len(steady.kinds), self.rate / self._counts[gaps]
        both = _stacked(steady, after).reweighted(self._ratios, self._players)
        no_change = np.maximum(1 - np.bincount(owners, chances, logs), 0)
        log_weights = np.append(
            log_of(no_change), log_of(chances) + self._before.log_evidence[gaps]
        )
        log_weights += both.log_evidence
        owners = np.append(np.arange(logs), owners)
        log_evidence = np.full(logs, -np.inf)
        np.logaddexp.at(log_evidence, owners, log_weights)
        weights = np.exp(log_weights - log_evidence[owners])
        mixing = sparse.csr_array((weights, (owners, np.arange(len(owners)))))
        joint = (mixing @ both.beliefs)[:, None]  # The manners need be kept apart no longer.
        now = Marginals(log_evidence, steady.log_random, joint, mixing @ both.kinds)
        return now, weights[logs:]


def _excess(rate: float, log_factors: np.ndarray) -> float:
    """How far the share of students who have changed, given this rate, is above the rate."""
    changed = expit(logit(rate) + log_factors).sum() + USUAL_RATE * ADDED_STUDENTS
    return changed / (len(log_factors) + ADDED_STUDENTS) - rate


def _stacked(*parts: Marginals) -> Marginals:
    return Marginals(*map(np.concatenate, zip(*parts, strict=True)))
