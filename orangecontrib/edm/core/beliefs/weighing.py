"""The weight of every world, given what some units chose: prior times likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.choices import Choices
from orangecontrib.edm.core.beliefs.planning import LOG_ZERO
from orangecontrib.edm.core.beliefs.solution import Solution, Solved


def log_of(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(values), LOG_ZERO)


@dataclass(frozen=True, eq=False)
class Terms:
    """A hypothesis's log weight is its world's `base`, plus `by_button` for each of its buttons."""

    family: Solved
    base: np.ndarray  # by (unit, beta, world)
    by_button: np.ndarray  # by (slot, button, unit, beta, world)

    def listed(self, unit: int, worlds: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A unit's log weights by (arrangement, beta, world)."""
        base, indicator = self.base[unit][:, worlds], self.family.arrangements.indicator
        terms = self.by_button[:, :, unit][..., worlds].reshape(-1, base.size)
        listed = (indicator @ terms).reshape(-1, *base.shape)
        listed += base
        return listed


@dataclass(frozen=True, eq=False)
class Weights:
    """Over the arrangements of each world, by (unit, beta, world)."""

    log_total: np.ndarray
    log_largest: np.ndarray
    shares: np.ndarray  # of the total, by (slot, button, unit, beta, world)


class Priors:
    """A prior over all beliefs, in the terms of worlds and buttons."""

    def __init__(self, solution: Solution, prior: np.ndarray) -> None:
        self.solution = solution
        task, hypotheses = solution.task, solution.hypotheses
        size = len(hypotheses.effect_moves)
        by_effect = np.zeros((len(hypotheses.buttons), size))
        # Beliefs with the same effect are one choice, whose mass is split by their priors.
        self.split = np.zeros((*by_effect.shape, len(prior)))
        for button, effects in enumerate(hypotheses.effect_of):
            beliefs = np.arange(len(prior))[task.spans[hypotheses.button_topics[button]]]
            by_effect[button] = np.bincount(effects, prior[beliefs], minlength=size)
            totals = np.maximum(by_effect[button, effects], np.finfo(float).tiny)
            self.split[button, effects, beliefs] = prior[beliefs] / totals
        log_prior = log_of(prior)
        self._of_worlds = [family.held @ log_prior for family in solution.families]
        self._of_slots = [log_of(by_effect)[:, family.effects] for family in solution.families]

    @classmethod
    def flat(cls, solution: Solution) -> Priors:
        """Equal weight for every world and arrangement, which leaves just the likelihood."""
        prior, hypotheses = np.ones(len(solution.task.prior)), solution.hypotheses
        for topic, effects in zip(hypotheses.button_topics, hypotheses.effect_of, strict=True):
            prior[solution.task.spans[topic]] = 1 / np.bincount(effects)[effects]
        return cls(solution, prior)

    def terms(self, choices: Choices) -> list[Terms]:
        """Add the log likelihood of choices made in seen states."""
        task, hypotheses = self.solution.task, self.solution.hypotheses
        counts, aimless = choices.counts, self._aimless(choices)
        units, states, buttons = counts.shape[0], task.live_states, len(hypotheses.buttons)
        cells = np.arange(task.true_moves.size).reshape(-1, states)
        others = counts[:, cells[hypotheses.other_actions].ravel()]
        pressed = counts[:, cells[hypotheses.buttons].ravel()].tocoo()
        button, state = np.divmod(pressed.col, states)
        shape = buttons * units, states
        pressed = sparse.csr_array((pressed.data, (button * units + pressed.row, state)), shape)
        result = []
        for family, of_worlds, of_slots in zip(
            self.solution.families, self._of_worlds, self._of_slots, strict=True
        ):
            slots, layout = len(family.arrangements.copies), family.log_policy.shape[2:]
            table = family.log_policy.reshape(len(family.copies), states, -1)
            base = (others @ table[slots:].reshape(-1, table.shape[2])).reshape(units, *layout)
            base += of_worlds
            base[:, 0] += aimless[:, None]
            by_button = np.empty((slots, buttons, units, *layout))
            for slot in range(slots):
                likelihood = (pressed @ table[slot]).reshape(by_button.shape[1:])
                np.add(likelihood, of_slots[:, None, None, :, slot], out=by_button[slot])
            result.append(Terms(family, base, by_button))
        return result

    def _aimless(self, choices: Choices) -> np.ndarray:
        """The log factor that adds aimless students to those with beta 0."""
        advantage = self.solution.aimless
        if advantage is None:
            return np.zeros(len(choices))
        in_plans = [
            sum(advantage[list(plan.actions), plan.start].sum() for plan in plans)
            for plans in choices.plans
        ]
        return np.logaddexp(0, choices.counts @ advantage.ravel() + in_plans)


def weigh_by_button(terms: Terms) -> tuple[Weights, np.ndarray]:
    """Weigh without listing hypotheses. Also gives a ceiling on the log weights, by which the
    caller can tell whether products too small to be held could have mattered."""
    slots, buttons = terms.by_button.shape[:2]
    if not buttons:
        return Weights(terms.base, terms.base, terms.by_button), terms.base
    best = terms.by_button.max(axis=0)
    ceiling = terms.base + best.sum(axis=0)
    scaled = terms.by_button - best
    total, parts, largest = terms.family.arrangements.weigh(
        np.exp(scaled, out=scaled).reshape(slots, buttons, -1)
    )
    parts /= np.maximum(total, np.finfo(float).tiny)
    log_total, log_largest = (ceiling + log_of(x).reshape(ceiling.shape) for x in (total, largest))
    return Weights(log_total, log_largest, parts.reshape(scaled.shape)), ceiling


def weigh_listed(family: Solved, listed: np.ndarray) -> Weights:
    """Weigh one unit's log weights, given by (arrangement, beta, world)."""
    arrangements, largest = family.arrangements, listed.max(axis=0)
    scaled = listed - largest
    total = np.exp(scaled, out=scaled).sum(axis=0)
    parts = arrangements.indicator.T @ scaled.reshape(len(scaled), -1) / total.ravel()
    shape = len(arrangements.copies), arrangements.buttons, 1, *total.shape
    return Weights((largest + np.log(total))[None], largest[None], parts.reshape(shape))
