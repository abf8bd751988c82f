"""The weight of every world, given what some units chose: prior times likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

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
    """Priors by (unit, belief) and weights by (unit, beta). A single row serves every unit.

    `aimless` says, for each unit or for all, whether it may be an aimless student.
    """

    def __init__(
        self,
        solution: Solution,
        beliefs: np.ndarray,
        betas: np.ndarray | None = None,
        *,
        aimless: np.ndarray | bool = True,
    ) -> None:
        self.solution, self.beliefs = solution, np.atleast_2d(beliefs)
        betas = solution.beta_weights if betas is None else betas
        self.betas = np.broadcast_to(betas, (len(self.beliefs), betas.shape[-1]))
        self.aimless = np.broadcast_to(aimless, len(self.beliefs))

    def __getitem__(self, units: np.ndarray) -> Priors:
        if len(self.beliefs) == 1:
            return self
        return Priors(
            self.solution, self.beliefs[units], self.betas[units], aimless=self.aimless[units]
        )

    def followed_by(self, shared: Priors, units: int) -> Priors:
        """These units' rows, then the single row of `shared` for so many further units."""
        pairs = (
            (self.beliefs, shared.beliefs),
            (self.betas, shared.betas),
            (self.aimless, shared.aimless),
        )
        beliefs, betas, aimless = (
            np.concatenate([own, row.repeat(units, 0)]) for own, row in pairs
        )
        return Priors(self.solution, beliefs, betas, aimless=aimless)

    @classmethod
    def flat(cls, solution: Solution) -> Priors:
        """Equal weight for every world and arrangement, which leaves just the likelihood."""
        effects = solution.hypotheses.belief_effects
        alike = effects @ effects.sum(axis=0)
        return cls(solution, 1 / np.maximum(alike, 1))

    @cached_property
    def of_effects(self) -> np.ndarray:
        """By (unit, button, effect). Beliefs with the same effect are weighed as one."""
        hypotheses = self.solution.hypotheses
        shape = len(self.beliefs), len(hypotheses.buttons), len(hypotheses.effect_moves)
        return (self.beliefs @ hypotheses.belief_effects).reshape(shape)

    @cached_property
    def log_of_worlds(self) -> list[np.ndarray]:
        """For each family, by (unit, world): the part that is not about buttons."""
        log_prior = log_of(self.beliefs).T
        return [(family.held @ log_prior).T for family in self.solution.families]

    def shared_out(self, by_effect: np.ndarray) -> np.ndarray:
        """From mass by (unit, button, effect) to mass by (unit, belief), as the priors divide."""
        ratios = by_effect / np.maximum(self.of_effects, np.finfo(float).tiny)
        effects = self.solution.hypotheses.belief_effects
        return ratios.reshape(len(ratios), -1) @ effects.T * self.beliefs

    def terms(self, choices: Choices) -> list[LogWeights]:
        """Add the log likelihood of choices made in seen states."""
        units, states = len(choices), self.solution.task.live_states
        buttons, aimless = len(self.solution.hypotheses.buttons), self.aimless_factor(choices)
        pressed, others = split_counts(self.solution, choices)
        log_effects = log_of(self.of_effects).swapaxes(0, 1)[:, :, None]
        result = []
        for family, of_worlds in zip(self.solution.families, self.log_of_worlds, strict=True):
            slots, layout = len(family.arrangements.copies), family.log_policy.shape[2:]
            table = family.log_policy.reshape(len(family.copies), states, -1)
            base = (others @ table[slots:].reshape(-1, table.shape[2])).reshape(units, *layout)
            base += of_worlds[:, None]
            base[:, 0] += aimless[:, None]
            by_button = np.empty((slots, buttons, units, *layout))
            for slot in range(slots):
                likelihood = (pressed @ table[slot]).reshape(by_button.shape[1:])
                np.add(likelihood, log_effects[..., family.effects[:, slot]], out=by_button[slot])
            result.append(LogWeights(family, base, by_button))
        return result

    def aimless_factor(self, choices: Choices) -> np.ndarray:
        """The log factor that adds aimless students to those with beta 0."""
        advantage = self.solution.aimless
        if advantage is None:
            return np.zeros(len(choices))
        in_plans = [
            sum(advantage[list(plan.actions), plan.start].sum() for plan in plans)
            for plans in choices.plans
        ]
        return self.aimless * np.logaddexp(0, choices.counts @ advantage.ravel() + in_plans)


def split_counts(solution: Solution, choices: Choices) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Presses by (button and unit, state), and other choices by (unit, action and state)."""
    hypotheses, units, states = solution.hypotheses, len(choices), solution.task.live_states
    cells = np.arange(solution.task.true_moves.size).reshape(-1, states)
    pressed = choices.counts[:, cells[hypotheses.buttons].ravel()].tocoo()
    button, state = np.divmod(pressed.col, states)
    shape = len(hypotheses.buttons) * units, states
    return (
        sparse.csr_array((pressed.data, (button * units + pressed.row, state)), shape),
        choices.counts[:, cells[hypotheses.other_actions].ravel()],
    )


def weigh_by_button(
    all_terms: list[LogWeights], betas: np.ndarray
) -> tuple[list[WorldSums], np.ndarray]:
    """Weigh without listing hypotheses, given weights by (unit, beta).

    Also gives each unit's ceiling on log weights. If it is far above the evidence, products too
    small to be held could have mattered.
    """
    log_betas = log_of(betas)[..., None]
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
        total, parts = arrangements.weigh(np.exp(scaled, out=scaled))
        largest = arrangements.largest(scaled)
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
