"""The weight of every world, given what some units chose: prior times likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.inference.choices import Choices
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.planning.solution import Solution, SolvedFamily

NEGLIGIBLE = np.log(1e-14)  # of a unit's evidence: near the rounding error of its sum


@dataclass(frozen=True, eq=False)
class LogWeights:
    """A hypothesis's log weight is its world's `base`, plus `by_button` for each of its buttons."""

    family: SolvedFamily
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
class WorldSums:
    """Over the arrangements of each world, by (unit, beta, world)."""

    log_total: np.ndarray
    log_largest: np.ndarray
    cells: np.ndarray  # the (unit, beta, world) that are not negligible, as flat places
    shares: np.ndarray  # of their totals, by (slot, button, cell)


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

    def terms(self, choices: Choices) -> list[LogWeights]:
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
            result.append(LogWeights(family, base, by_button))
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


def weigh_by_button(
    all_terms: list[LogWeights], betas: np.ndarray
) -> tuple[list[WorldSums], np.ndarray]:
    """Weigh without listing hypotheses, given the weight of each beta.

    Also gives each unit's ceiling on log weights. If it is far above the evidence, products too
    small to be held could have mattered.
    """
    log_betas = log_of(betas)[:, None]
    found = highest = np.full(len(all_terms[0].base), -np.inf)
    result = []
    for terms in all_terms:
        arrangements = terms.family.arrangements
        if not arrangements.buttons:
            result.append(WorldSums(terms.base, terms.base, np.arange(0), np.empty((0, 0, 0))))
            continue
        best = terms.by_button.max(axis=0)
        ceiling = terms.base + best.sum(axis=0)
        floor = found + NEGLIGIBLE - np.log(arrangements.count)
        matters = ceiling + log_betas >= floor[:, None, None]
        matters[:, 0] = True  # the baseline is wanted however small it is
        cells = np.flatnonzero(matters)
        scaled = terms.by_button.reshape(-1, len(best), ceiling.size).take(cells, axis=2)
        scaled -= best.reshape(len(best), -1).take(cells, axis=1)
        total, parts, largest = arrangements.weigh(np.exp(scaled, out=scaled))
        parts /= np.maximum(total, np.finfo(float).tiny)
        log_total, log_largest = np.full((2, *ceiling.shape), LOG_ZERO)
        log_total[matters] = ceiling[matters] + log_of(total)
        log_largest[matters] = ceiling[matters] + log_of(largest)
        result.append(WorldSums(log_total, log_largest, cells, parts))
        found = np.maximum(found, (log_total + log_betas).max(axis=(1, 2)))
        highest = np.maximum(highest, (ceiling + log_betas).max(axis=(1, 2)))
    return result, highest


def weigh_listed(family: SolvedFamily, listed: np.ndarray) -> WorldSums:
    """Weigh one unit's log weights, given by (arrangement, beta, world)."""
    arrangements, largest = family.arrangements, listed.max(axis=0)
    scaled = listed - largest
    total = np.exp(scaled, out=scaled).sum(axis=0)
    parts = arrangements.indicator.T @ scaled.reshape(len(scaled), -1) / total.ravel()
    shares = parts.reshape(len(arrangements.copies), arrangements.buttons, total.size)
    return WorldSums((largest + np.log(total))[None], largest[None], np.arange(total.size), shares)
