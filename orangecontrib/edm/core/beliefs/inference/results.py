"""From a solved task and a log to what each student believes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.inference.change import Changes, gap_rows
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.inference.class_prior import learn_prior
from orangecontrib.edm.core.beliefs.inference.map_search import MapSearch
from orangecontrib.edm.core.beliefs.inference.marginals import marginals
from orangecontrib.edm.core.beliefs.inference.next_start import most_telling_start
from orangecontrib.edm.core.beliefs.inference.posterior import PosteriorEngine
from orangecontrib.edm.core.beliefs.inference.weighing import Priors
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

LIKELY = 0.75  # a misconception is flagged at this probability,
CLEAR_FACTOR = 3  # if the log has also multiplied its odds by this much
LIKELY_CORRECTED = 0.6
NO_FACTOR = 1.02
TIED_BELIEFS = 1e-4  # beliefs that differ by less than this share of themselves are tied
MOST_MOMENTS = 500
INFORMATIVE_BITS = 1e-3


@dataclass(frozen=True, eq=False)
class History:
    """A unit's posterior by (moment, belief): the prior, then after each of the log's `rows`."""

    rows: np.ndarray
    order: np.ndarray  # how many actions or plans have been seen by each of those rows
    probabilities: np.ndarray


class Inference:
    """Arrays have a row for each unit, and where they have columns, one for each belief."""

    def __init__(
        self,
        engine: PosteriorEngine,
        evidence: CheckedLog,
        *,
        class_prior: bool = False,
        change: float | None = 0,
        progress: Progress = no_progress,
    ) -> None:
        """`change` is the chance that a student's beliefs change, or None to estimate it."""
        self.engine, self.evidence, self.task = engine, evidence, evidence.task
        self.singles = engine.solution.singles
        self.prior = self.task.prior
        if class_prior:
            self.prior = learn_prior(engine, evidence.choices, part_of(progress, 0, 0.6))
            progress = part_of(progress, 0.6, 1)
        # The choices that were most probably made with the present beliefs, and the priors then.
        self.present_from = evidence.bounds[:-1]
        self._choices, self._priors = evidence.choices, Priors(engine.solution, self.prior)
        self.changes: Changes | None = None
        if change != 0 and len(gap_rows(evidence)):
            self.changes = Changes(engine, evidence, self.prior, change, part_of(progress, 0, 0.7))
            progress = part_of(progress, 0.7, 1)
            self.present_from, self._priors = self.changes.likeliest
            self._choices = evidence.between(self.present_from, evidence.bounds[1:])
        self._weigh(progress)
        self.corrected = np.zeros(self.probabilities.shape)
        self.corrected_from = np.zeros(self.probabilities.shape, dtype=int)
        self._is_shown = np.zeros(self.probabilities.shape, dtype=bool)
        if self.changes:
            self._allow_for(self.changes)
        self._refuse_impossible()

    def _weigh(self, progress: Progress) -> None:
        size = len(self._choices)
        self.probabilities = np.empty((size, len(self.prior)))
        self.in_map = np.empty(self.probabilities.shape, dtype=bool)
        self.map_probability, self.map_ties = np.empty(size), np.empty(size, dtype=int)
        self.beta_probabilities = np.empty((size, len(self.engine.solution.betas)))
        self.log_evidence, self.log_random = np.empty(size), np.empty(size)
        self.next_start, self.next_bits = np.empty(size, dtype=int), np.empty(size)
        for units, posterior in self.engine.posteriors(self._priors, self._choices, progress):
            self.probabilities[units] = posterior.probabilities
            self.beta_probabilities[units] = posterior.betas
            self.log_evidence[units] = posterior.log_evidence
            self.log_random[units] = posterior.log_random
            search = MapSearch(posterior)
            for place, unit in enumerate(units):
                found = search.highest(place)
                self.map_probability[unit], self.map_ties[unit], self.in_map[unit] = found
            self.next_start[units], self.next_bits[units] = most_telling_start(posterior)

    def _allow_for(self, changes: Changes) -> None:
        units = changes.units
        self.probabilities[units] = changes.unit_beliefs
        self.beta_probabilities[units] = changes.unit_betas
        self.log_evidence[units] = changes.unit_log_evidence
        self.log_random[units] = changes.unit_log_random
        found = changes.unit_corrections()
        self.corrected[units], self.corrected_from[units], self._is_shown[units] = found

    @property
    def mean_beta(self) -> np.ndarray:
        return self.beta_probabilities @ self.engine.solution.betas

    @cached_property
    def fit(self) -> np.ndarray:
        """1 where every choice was predicted for certain, 0 or less if no better than at random."""
        gain = self.log_evidence - self.log_random
        gain[np.abs(gain) < 1e-9] = 0
        return np.maximum(gain / np.maximum(-self.log_random, 1e-9), -1)

    @cached_property
    def factors(self) -> np.ndarray:
        """How many times the log has multiplied the odds of each belief."""
        after, before = (np.clip(p, 1e-12, 1 - 1e-12) for p in (self.probabilities, self.prior))
        return after / (1 - after) * (1 - before) / before

    @cached_property
    def is_unmoved(self) -> np.ndarray:
        """Whether the probability has ended where it began."""
        return np.abs(np.log(self.factors)) < np.log(NO_FACTOR)

    @cached_property
    def is_untold(self) -> np.ndarray:
        """Whether the log says nothing at all, as against things that cancel out."""
        return self.is_unmoved & ~self._chose(self.singles.tells)

    @cached_property
    def is_played(self) -> np.ndarray:
        """Whether the student ever made a choice that the belief is about."""
        return self._chose(self.singles.changes)

    @cached_property
    def is_flagged(self) -> np.ndarray:
        supported = (self.probabilities >= LIKELY) & (self.factors >= CLEAR_FACTOR)
        return supported & self._is_suspected & self.is_played

    @cached_property
    def is_in_doubt(self) -> np.ndarray:
        """Misconceptions that were acted on and lead their topic, but fall short of a flag."""
        supported = self.is_leading & (self.factors > NO_FACTOR) & ~self.is_flagged
        return supported & self._is_suspected & self.is_played

    @cached_property
    def is_avoided(self) -> np.ndarray:
        """Misconceptions that the log supports only because their action was not chosen."""
        supported = (self.factors >= CLEAR_FACTOR) | (self.is_leading & (self.factors > NO_FACTOR))
        return supported & self._is_suspected & ~self.is_played

    @cached_property
    def is_corrected(self) -> np.ndarray:
        """Putting other beliefs right makes a correction likely, but is not enough to claim it."""
        return (self.corrected >= LIKELY_CORRECTED) & self._is_shown & self._is_suspected

    @cached_property
    def _is_suspected(self) -> np.ndarray:
        return self.task.is_misconception & (self.fit > 0)[:, None]

    def _chose(self, marks: sparse.csr_array) -> np.ndarray:
        return self.evidence.choices.marked(marks, self.task.live_states)

    @cached_property
    def confidence(self) -> np.ndarray:
        """By (unit, topic): the probability of the most probable belief."""
        return np.maximum.reduceat(self.probabilities, self.task.firsts, axis=1)

    @cached_property
    def is_leading(self) -> np.ndarray:
        """The most probable belief of each topic, and any tied with it."""
        return self.probabilities >= self.confidence[:, self.task.topic_of] * (1 - TIED_BELIEFS)

    @cached_property
    def leaders(self) -> np.ndarray:
        """By (unit, topic): how many beliefs are tied for the lead."""
        return np.add.reduceat(self.is_leading.astype(int), self.task.firsts, axis=1)

    @cached_property
    def times_tried(self) -> np.ndarray:
        """By (unit, topic): how often an action that the topic is about was chosen."""
        chosen = self.evidence.times_chosen()
        return np.column_stack([chosen[:, np.unique(t.actions)].sum(1) for t in self.task.topics])

    def history(self, unit: int, progress: Progress = no_progress) -> History:
        evidence, changes = self.evidence, self.changes
        if changes and unit in changes.units:
            rows, order = evidence.moments(unit, min(MOST_MOMENTS, changes.most_moments(unit)))
            after = changes.history(unit, rows, progress)
        else:
            rows, order = evidence.moments(unit, MOST_MOMENTS)
            so_far = evidence.between(np.full(len(rows), evidence.bounds[unit]), rows + 1)
            priors = Priors(self.engine.solution, self.prior)
            after = marginals(self.engine, priors, so_far, progress).beliefs
        return History(rows, order, np.vstack([self.prior, after]))

    def top_hypotheses(
        self, unit: int, count: int, progress: Progress = no_progress
    ) -> list[tuple[float, np.ndarray]]:
        units = np.array([unit])
        *_, (_, posterior) = self.engine.posteriors(
            self._priors[units], self._choices[units], progress
        )
        return MapSearch(posterior).top(0, count)

    def _refuse_impossible(self) -> None:
        for unit in np.flatnonzero(self.log_evidence < LOG_ZERO / 2)[:1]:
            raise self.evidence.log.error(
                self.evidence.bounds[unit],
                f"no set of beliefs can explain all the plans of '{self.evidence.students[unit]}'. "
                "Check them, infer per episode, or add smaller betas.",
            )
