"""The exact posterior over hypotheses, with beta summed out for each unit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from orangecontrib.edm.core.beliefs.inference.choices import Choices
from orangecontrib.edm.core.beliefs.inference.plans import plan_log_likelihood
from orangecontrib.edm.core.beliefs.inference.weighing import (
    LogWeights,
    Priors,
    WorldSums,
    weigh_by_button,
    weigh_listed,
)
from orangecontrib.edm.core.beliefs.planning.hypotheses import HOW_TO_SHRINK, count_in_words
from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.beliefs.planning.solution import Solution, SolvedFamily
from orangecontrib.edm.core.beliefs.tasks.log import Plan
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

BLOCK_CELLS = 12_000_000
MOST_LISTED = 20_000_000  # hypotheses times betas, where plans are involved
REMEMBERED_CELLS = 25_000_000
SAFE_LOG_RANGE = 600  # exp(-708) is the smallest number held in full


class Posterior:
    """The posterior of a few units. `mass` has an array by (unit, beta, world) for each family."""

    def __init__(
        self,
        priors: Priors,
        terms: list[LogWeights],
        weights: list[WorldSums],
        listed: list[np.ndarray] | None = None,
    ) -> None:
        log_weights = log_of(priors.betas)
        self.priors, self.solution = priors, priors.solution
        self.weights, self._terms, self._listed = weights, terms, listed
        log_totals = np.concatenate([each.log_total for each in weights], axis=2)
        self.log_random = logsumexp(log_totals[:, 0], axis=1)
        log_totals += log_weights[..., None]
        mass = softmax(log_totals, axis=(1, 2))
        # The largest term and its share give the sum, with no second pass of exponentials.
        self.log_evidence = log_totals.max(axis=(1, 2)) - np.log(mass.max(axis=(1, 2)))
        self.betas = mass.sum(axis=2)
        self.log_scale = (log_weights - self.log_evidence[:, None])[..., None]
        ends = np.cumsum([*map(len, self.solution.families)])[:-1]
        self.mass = [*map(np.ascontiguousarray, np.split(mass, ends, axis=2))]

    def __len__(self) -> int:
        return len(self.log_evidence)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """By (unit, belief)."""
        (_, buttons, effects), beliefs = self.priors.of_effects.shape, self.priors.beliefs.shape[1]
        result, by_effect = np.zeros((len(self), beliefs)), np.zeros((buttons, len(self) * effects))
        for family, mass, weights in self.by_family():
            result += mass.sum(axis=1) @ family.held
            units, _, worlds = np.unravel_index(weights.cells, mass.shape)
            for slot, shares in enumerate(weights.shares * mass.take(weights.cells)):
                places = units * effects + family.effects[worlds, slot]
                for total, share in zip(by_effect, shares, strict=True):
                    total += np.bincount(places, share, len(total))
        by_unit = by_effect.reshape(buttons, len(self), effects).swapaxes(0, 1)
        result += self.priors.shared_out(by_unit)
        return np.clip(result, 0, 1)

    def of_hypotheses(self, unit: int, family: int, worlds: np.ndarray) -> np.ndarray:
        """Probabilities by (arrangement, world)."""
        if self._listed is None:
            listed = self._terms[family].listed(unit, worlds)
        else:
            listed = self._listed[family][..., worlds]
        listed += self.log_scale[unit]
        return np.ones(listed.shape[1]) @ np.exp(listed, out=listed)

    def by_family(self) -> Iterator[tuple[SolvedFamily, np.ndarray, WorldSums]]:
        return zip(self.solution.families, self.mass, self.weights, strict=True)


class PosteriorEngine:
    """Gives the posteriors of units, and remembers the likelihoods of the latest plans."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._plans: dict[Plan, list[np.ndarray]] = {}
        self._latest_sum: tuple[tuple[Plan, ...], list[np.ndarray]] = (), []
        self.latest_earlier: tuple[Any, Any] = None, None  # kept here for `Changes`
        families, betas = solution.families, len(solution.betas)
        self.listed_cells = betas * sum(len(each) * each.arrangements.count for each in families)
        per_unit = betas * sum(
            len(each) * (4 + 3 * len(each.arrangements.copies) * each.arrangements.buttons)
            + len(each) * each.arrangements.partial_fillings // 4
            for each in families
        )
        per_unit += betas * solution.task.true_moves.size
        self._block = max(1, BLOCK_CELLS // per_unit)

    def posteriors(
        self, priors: Priors, choices: Choices, progress: Progress = no_progress
    ) -> Iterator[tuple[np.ndarray, Posterior]]:
        """Yield some units and their posterior, until all are done.

        A unit whose weights were too small to multiply is yielded again, from a list of all its
        hypotheses, and that result replaces the first.
        """
        planned = choices.has_plans
        seen_only, one_by_one = np.flatnonzero(~planned), np.flatnonzero(planned).tolist()
        share = len(seen_only) / max(1, len(seen_only) + self._block * len(one_by_one))
        for start in range(0, len(seen_only), self._block):
            progress(share * start / len(seen_only))
            units = seen_only[start : start + self._block]
            own = priors[units]
            terms = own.terms(choices[units])
            weights, ceilings = weigh_by_button(terms, own.betas)
            posterior = Posterior(own, terms, weights)
            one_by_one += units[ceilings - posterior.log_evidence > SAFE_LOG_RANGE].tolist()
            yield units, posterior
        for done, unit in enumerate(one_by_one):
            span = share + (1 - share) * np.array([done, done + 1]) / len(one_by_one)
            units = np.array([unit])
            terms, listed = self.listed(priors[units], choices[units], part_of(progress, *span))
            weights = [*map(weigh_listed, self.solution.families, listed)]
            yield units, Posterior(priors[units], terms, weights, listed)

    def listed(
        self, priors: Priors, choices: Choices, progress: Progress
    ) -> tuple[list[LogWeights], list[np.ndarray]]:
        """The log weight of every hypothesis of one unit."""
        if self.listed_cells > MOST_LISTED:
            raise InputError(
                "The task is too large for plans typed in advance, or for a log this long: it has "
                f"{count_in_words(self.solution.task.hypotheses)} hypotheses, and the limit is "
                f"{MOST_LISTED // len(self.solution.betas):,}. {HOW_TO_SHRINK}."
            )
        progress(0)
        terms = priors.terms(choices)
        listed = [each.listed(0) for each in terms]
        if plans := choices.plans[0]:
            for total, likelihood in zip(listed, self._summed(plans, progress), strict=True):
                total += likelihood
        return terms, listed

    def _summed(self, plans: tuple[Plan, ...], progress: Progress) -> list[np.ndarray]:
        """The log likelihood of the plans. If they extend the last ones, only the rest is added."""
        known, sums = self._latest_sum
        if Counter(known) - Counter(plans):
            known, sums = (), []
        further = list((Counter(plans) - Counter(known)).elements())
        for done, plan in enumerate(further):
            progress(done / len(further))
            likelihood = self._likelihood(plan)
            sums = [*map(np.add, sums, likelihood)] if sums else likelihood
        self._latest_sum = plans, sums
        return sums

    def _likelihood(self, plan: Plan) -> list[np.ndarray]:
        likelihood = self._plans.get(plan) or plan_log_likelihood(self.solution, plan)
        # The dictionary is replaced rather than changed, so that two threads can share it.
        latest = list((self._plans | {plan: likelihood}).items())
        self._plans = dict(latest[-min(200, REMEMBERED_CELLS // self.listed_cells) :])
        return likelihood
