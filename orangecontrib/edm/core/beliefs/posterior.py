"""The exact posterior over hypotheses, with beta summed out for each unit."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import entr

from orangecontrib.edm.core.beliefs.choices import Choices
from orangecontrib.edm.core.beliefs.hypotheses import HOW_TO_SHRINK, count_in_words
from orangecontrib.edm.core.beliefs.log import Plan
from orangecontrib.edm.core.beliefs.plans import plan_log_likelihood
from orangecontrib.edm.core.beliefs.solution import Solution, Solved
from orangecontrib.edm.core.beliefs.weighing import (
    Priors,
    Terms,
    Weights,
    log_of,
    weigh_by_button,
    weigh_listed,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

BLOCK_CELLS = 6_000_000
MOST_LISTED = 20_000_000  # hypotheses times betas, where plans are involved
REMEMBERED_CELLS = 25_000_000
SAFE_LOG_RANGE = 600  # exp(-708) is the smallest number held in full


def log_sum(values: np.ndarray, axis: int) -> np.ndarray:
    largest = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - largest).sum(axis=axis)) + largest.squeeze(axis)


class Posterior:
    """For a few units at a time. `mass` is by (unit, beta, world), for each family."""

    def __init__(
        self,
        priors: Priors,
        terms: list[Terms],
        weights: list[Weights],
        listed: list[np.ndarray] | None = None,
        beta_weights: np.ndarray | None = None,
    ) -> None:
        log_weights = log_of(priors.solution.beta_weights if beta_weights is None else beta_weights)
        self.priors, self.solution = priors, priors.solution
        self.weights, self._terms, self._listed = weights, terms, listed
        by_beta = log_sum(np.array([log_sum(each.log_total, 2) for each in weights]), 0)
        self.log_random = by_beta[:, 0]
        by_beta = by_beta + log_weights
        self.log_evidence = log_sum(by_beta, 1)
        self.betas = np.exp(by_beta - self.log_evidence[:, None])
        self.log_scale = (log_weights - self.log_evidence[:, None])[..., None]
        self.mass = [np.exp(each.log_total + self.log_scale) for each in weights]

    def __len__(self) -> int:
        return len(self.log_evidence)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """By (unit, belief)."""
        buttons, effects, beliefs = self.priors.split.shape
        result, by_effect = np.zeros((len(self), beliefs)), np.zeros((buttons, len(self), effects))
        for family, mass, weights in self._by_family():
            result += mass.sum(axis=1) @ family.held
            for slot, shares in enumerate(weights.shares):
                by_world = np.einsum("aubw,ubw->auw", shares, mass)
                by_effect += by_world @ np.eye(effects)[family.effects[:, slot]]
        result += np.tensordot(by_effect, self.priors.split, ([0, 2], [0, 1]))
        return np.clip(result, 0, 1)

    def of_hypotheses(self, unit: int, family: int, worlds: np.ndarray) -> np.ndarray:
        """Probabilities by (arrangement, world)."""
        if self._listed is None:
            listed = self._terms[family].listed(unit, worlds)
        else:
            listed = self._listed[family][..., worlds]
        listed += self.log_scale[unit]
        return np.ones(listed.shape[1]) @ np.exp(listed, out=listed)

    def information(self) -> np.ndarray:
        """By (unit, state): the bits that one choice there would give about beliefs, given beta."""
        task, hypotheses = self.solution.task, self.solution.hypotheses
        shape = len(self.solution.betas), len(self), task.live_states
        noise = np.zeros(shape, dtype=np.float32)
        others = np.zeros((len(hypotheses.other_actions), *shape), dtype=np.float32)
        buttons = np.zeros((shape[0], len(hypotheses.buttons) * shape[1], shape[2]), np.float32)
        for family, mass, weights in self._by_family():
            policy, entropy = family.rough_policy
            by_beta = np.where(mass < 1e-20, 0, mass).swapaxes(0, 1).astype(np.float32, order="C")
            noise += by_beta @ entropy
            others += by_beta @ policy[len(weights.shares) :]
            for slot, shares in enumerate(weights.shares):
                joint = shares.transpose(2, 0, 1, 3).astype(np.float32, order="C")
                joint *= by_beta[:, None]
                buttons += joint.reshape(*buttons.shape[:2], -1) @ policy[slot]
        spread = entr(others).sum(axis=0) + entr(buttons).reshape(shape[0], -1, *shape[1:]).sum(1)
        nats = (spread - noise).sum(axis=0) - entr(self.betas).sum(axis=1, keepdims=True)
        return np.maximum(nats, 0) / np.log(2)

    def _by_family(self) -> Iterator[tuple[Solved, np.ndarray, Weights]]:
        return zip(self.solution.families, self.mass, self.weights, strict=True)


class Weigher:
    """Gives the posteriors of units, and remembers the likelihoods of the latest plans."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._plans: dict[Plan, list[np.ndarray]] = {}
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
        """Some units and their posterior. A unit that comes again replaces its earlier result."""
        planned = choices.has_plans
        seen_only, one_by_one = np.flatnonzero(~planned), np.flatnonzero(planned).tolist()
        share = len(seen_only) / max(1, len(seen_only) + self._block * len(one_by_one))
        for start in range(0, len(seen_only), self._block):
            progress(share * start / len(seen_only))
            units = seen_only[start : start + self._block]
            terms = priors.terms(choices[units])
            weights, ceilings = zip(*map(weigh_by_button, terms), strict=True)
            posterior = Posterior(priors, terms, list(weights))
            highest = np.max([(each + posterior.log_scale).max((1, 2)) for each in ceilings], 0)
            one_by_one += units[highest > SAFE_LOG_RANGE].tolist()
            yield units, posterior
        for done, unit in enumerate(one_by_one):
            span = share + (1 - share) * np.array([done, done + 1]) / len(one_by_one)
            units = np.array([unit])
            terms, listed = self.listed(priors, choices[units], part_of(progress, *span))
            weights = tuple(map(weigh_listed, self.solution.families, listed))
            yield units, Posterior(priors, terms, list(weights), listed)

    def listed(
        self, priors: Priors, choices: Choices, progress: Progress
    ) -> tuple[list[Terms], list[np.ndarray]]:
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
        for done, plan in enumerate(choices.plans[0]):
            progress(done / len(choices.plans[0]))
            for total, likelihood in zip(listed, self._likelihood(plan), strict=True):
                total += likelihood
        return terms, listed

    def _likelihood(self, plan: Plan) -> list[np.ndarray]:
        likelihood = self._plans.get(plan) or plan_log_likelihood(self.solution, plan)
        # Replaced whole, so that two threads can share it.
        latest = list((self._plans | {plan: likelihood}).items())
        self._plans = dict(latest[-min(200, REMEMBERED_CELLS // self.listed_cells) :])
        return likelihood
