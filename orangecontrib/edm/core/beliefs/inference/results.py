"""From a solved task and a log to what each student believes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.inference.class_prior import learn_prior
from orangecontrib.edm.core.beliefs.inference.map_search import TIE, MapSearch
from orangecontrib.edm.core.beliefs.inference.next_start import most_telling_start
from orangecontrib.edm.core.beliefs.inference.posterior import PosteriorEngine
from orangecontrib.edm.core.beliefs.inference.weighing import Priors
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

LIKELY = 0.75  # a misconception is flagged at this probability,
CLEAR_FACTOR = 3  # if the log has also multiplied its odds by this much
NO_FACTOR = 1.02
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
        progress: Progress = no_progress,
    ) -> None:
        self.engine, self.evidence, self.task = engine, evidence, evidence.task
        solution, choices = engine.solution, evidence.choices
        self.prior = self.task.prior
        if class_prior:
            self.prior = learn_prior(engine, choices, part_of(progress, 0, 0.7))
            progress = part_of(progress, 0.7, 1)
        self._priors = Priors(solution, self.prior)

        size = len(choices)
        self.probabilities = np.empty((size, len(self.prior)))
        self.in_map = np.empty(self.probabilities.shape, dtype=bool)
        self.map_probability, self.map_ties = np.empty(size), np.empty(size, dtype=int)
        self.beta_probabilities = np.empty((size, len(solution.betas)))
        self.log_evidence, self.log_random = np.empty(size), np.empty(size)
        self.next_start, self.next_bits = np.empty(size, dtype=int), np.empty(size)
        for units, posterior in engine.posteriors(self._priors, choices, progress):
            self.probabilities[units] = posterior.probabilities
            self.beta_probabilities[units] = posterior.betas
            self.log_evidence[units] = posterior.log_evidence
            self.log_random[units] = posterior.log_random
            search = MapSearch(posterior)
            for place, unit in enumerate(units):
                found = search.highest(place)
                self.map_probability[unit], self.map_ties[unit], self.in_map[unit] = found
            self.next_start[units], self.next_bits[units] = most_telling_start(posterior)
        self._refuse_impossible()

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
    def is_untold(self) -> np.ndarray:
        return np.abs(np.log(self.factors)) < np.log(NO_FACTOR)

    @cached_property
    def is_flagged(self) -> np.ndarray:
        supported = (self.probabilities >= LIKELY) & (self.factors >= CLEAR_FACTOR)
        return supported & self.task.is_misconception & (self.fit > 0)[:, None]

    @cached_property
    def confidence(self) -> np.ndarray:
        """By (unit, topic): the probability of the most probable belief."""
        return np.maximum.reduceat(self.probabilities, self.task.firsts, axis=1)

    @cached_property
    def is_leading(self) -> np.ndarray:
        """The most probable belief of each topic, and any tied with it."""
        return self.probabilities >= self.confidence[:, self.task.topic_of] * (1 - TIE)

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
        rows, order, growing = self.evidence.growing(unit, MOST_MOMENTS)
        probabilities = np.tile(self.prior, (len(rows) + 1, 1))
        for moments, posterior in self.engine.posteriors(self._priors, growing, progress):
            probabilities[moments + 1] = posterior.probabilities
        return History(rows, order, probabilities)

    def top_hypotheses(
        self, unit: int, count: int, progress: Progress = no_progress
    ) -> list[tuple[float, np.ndarray]]:
        choices = self.evidence.choices[np.array([unit])]
        *_, (_, posterior) = self.engine.posteriors(self._priors, choices, progress)
        return MapSearch(posterior).top(0, count)

    def _refuse_impossible(self) -> None:
        for unit in np.flatnonzero(self.log_evidence < LOG_ZERO / 2)[:1]:
            raise self.evidence.log.error(
                self.evidence.bounds[unit],
                f"no set of beliefs can explain all the plans of '{self.evidence.students[unit]}'. "
                "Check them, infer per episode, or add smaller betas.",
            )
