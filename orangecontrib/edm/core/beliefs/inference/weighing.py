"""The posterior over hypotheses: prior times likelihood, with beta summed out for each unit.

For choices made in seen states, a hypothesis's log weight is a term for its world plus a term for
each button, so the arrangements of a world can be summed without listing them. A plan ties the
buttons together, so for a unit with plans every hypothesis is listed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog, UnitChoices
from orangecontrib.edm.core.beliefs.inference.plans import PlanLikelihoods
from orangecontrib.edm.core.beliefs.planning.hypotheses import HOW_TO_SHRINK, count_in_words
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.planning.solution import Family, Solution
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, in_turn, part_of, rising

BLOCK_BYTES = 100_000_000  # for the units that are weighed together
MOST_LISTED = 20_000_000  # hypotheses times betas
LOWEST_LOG = -1e30  # Single precision can hold it, which it cannot `LOG_ZERO`.
SAFE_SHARE = 0.7  # of a type's range of exponents, in which its products can be trusted
TINY = np.finfo(float).tiny


class Precision(NamedTuple):
    """How finely the buttons' terms are summed."""

    dtypes: tuple[type, ...]  # A unit whose weights are too small for one is given the next.
    negligible: float  # Worlds are left out if a bound puts them under this share of the evidence.
    tie: float  # Hypotheses are tied if they differ by less than this share of themselves.


EXACT = Precision((np.float64,), 1e-14, 1e-6)
QUICK = Precision((np.float32, np.float64), 5e-6, 1e-4)


class UnitPriors(NamedTuple):
    beliefs: np.ndarray  # by (unit, belief)
    betas: np.ndarray  # by (unit, beta)

    def take(self, units: np.ndarray) -> UnitPriors:
        return UnitPriors(self.beliefs[units], self.betas[units])


class Marginals(NamedTuple):
    log_evidence: np.ndarray
    log_random: np.ndarray  # the log likelihood of choosing at random
    beliefs: np.ndarray  # by (unit, belief)
    betas: np.ndarray  # by (unit, beta)

    def take(self, units: np.ndarray) -> Marginals:
        return Marginals(*(each[units] for each in self))


class LogTerms(NamedTuple):
    """A hypothesis's log weight is its world's `base`, plus `by_slot` for each of its buttons."""

    family: Family
    base: np.ndarray  # by (unit, beta, world)
    by_slot: list[np.ndarray]  # for each slot, by (button, unit, beta, world)

    def listed(self, unit: int, worlds: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A unit's log weights by (arrangement, beta, world)."""
        base = self.base[unit][:, worlds]
        terms = np.reshape([each[:, unit][..., worlds] for each in self.by_slot], (-1, base.size))
        listed = (self.family.arrangements.indicator @ terms).reshape(-1, *base.shape)
        listed += base
        return listed


class SummedWeights:
    """The weights of a family's hypotheses, summed over each world's arrangements.

    Attributes
    ----------
    log_total : by (unit, beta, world).
    cells : the places in `log_total`, when flattened, that are not negligible.
    shares : by (slot, button, cell), the share of the total in which the button has the slot.
    """

    def __init__(self, terms: LogTerms, log_floor: np.ndarray, dtype: type) -> None:
        """Worlds that cannot reach `log_floor`, which is by (unit, beta, 1), are left out."""
        self.family, self.listed = terms.family, terms.listed
        arrangements = self.family.arrangements
        self.log_total = self.ceiling = terms.base
        self.cells, self._total = np.arange(0), np.ones(0)
        self.shares = self._scaled = np.empty((0, 0, 0))
        if not arrangements.buttons:
            return
        # No arrangement beats the one that would give every button its best slot.
        best = reduce(np.maximum, terms.by_slot)
        self.ceiling = terms.base + best.sum(axis=0)
        self.cells = np.flatnonzero(self.ceiling + np.log(arrangements.count) >= log_floor)
        scaled: np.ndarray = np.empty(
            (len(terms.by_slot), arrangements.buttons, len(self.cells)), dtype
        )
        best = self._in_cells(best)
        for own, each in zip(scaled, terms.by_slot, strict=True):
            np.subtract(self._in_cells(each), best, out=own)
        self._scaled = np.exp(scaled, out=scaled)
        total, self.shares = arrangements.weigh(self._scaled)
        self._total = np.maximum(total, np.finfo(dtype).tiny)
        self.shares /= self._total
        self.log_total = np.full(self.ceiling.shape, LOG_ZERO)
        self.log_total.put(self.cells, self.ceiling.take(self.cells) + np.log(self._total))

    def top_share(self) -> np.ndarray:
        """For each of the cells, the share of the total that its likeliest arrangement has."""
        arrangements = self.family.arrangements
        return arrangements.forward(self._scaled, np.maximum)[arrangements.copies] / self._total

    def _in_cells(self, by_button: np.ndarray) -> np.ndarray:
        return by_button.reshape(len(by_button), -1).take(self.cells, axis=1)


class ListedWeights:
    """The same as `SummedWeights`, from one unit's log weights by (arrangement, beta, world)."""

    def __init__(self, family: Family, log_weights: np.ndarray) -> None:
        self.family, self._log_weights = family, log_weights
        arrangements = family.arrangements
        largest = log_weights.max(axis=0, keepdims=True)
        scaled = log_weights - largest
        total = np.exp(scaled, out=scaled).sum(axis=0)
        self.log_total = largest + np.log(total)
        self._total = total.ravel()
        self.cells = np.arange(total.size)
        shares = arrangements.indicator.T @ scaled.reshape(len(scaled), -1) / self._total
        self.shares = shares.reshape(len(arrangements.copies), arrangements.buttons, total.size)

    def top_share(self) -> np.ndarray:
        return 1 / self._total

    def listed(self, _unit: int, worlds: np.ndarray) -> np.ndarray:
        return self._log_weights[..., worlds]


class UnitPosteriors:
    """The posterior of a few units. `mass` has an array by (unit, beta, world) for each family."""

    def __init__(
        self,
        solution: Solution,
        priors: UnitPriors,
        weights: Sequence[SummedWeights | ListedWeights],
        log_random: np.ndarray,
    ) -> None:
        self.solution, self.priors, self.weights = solution, priors, weights
        self.log_random = log_random
        log_betas = log_of(priors.betas)[..., None]
        log_mass = np.concatenate([each.log_total for each in weights], axis=2) + log_betas
        log_evidence = _log_sum(log_mass)
        mass = np.exp(log_mass - log_evidence)
        self.log_evidence = log_evidence.ravel()
        self.log_scale = log_betas - log_evidence  # from a log weight to a log probability
        self.betas = mass.sum(axis=2)
        self.mass = list(map(np.ascontiguousarray, np.split(mass, solution.bounds[1:-1], axis=2)))

    @cached_property
    def marginals(self) -> Marginals:
        hypotheses, units = self.solution.hypotheses, len(self.betas)
        buttons, effects = len(hypotheses.buttons), len(hypotheses.effect_moves)
        beliefs = np.zeros(self.priors.beliefs.shape)
        by_effect = np.zeros((buttons, units * effects))
        for weights, mass in zip(self.weights, self.mass, strict=True):
            beliefs += mass.sum(axis=1) @ weights.family.held
            unit, _, world = np.unravel_index(weights.cells, mass.shape)
            in_cells = mass.take(weights.cells).astype(weights.shares.dtype)
            for slot, shares in enumerate(weights.shares):
                places = unit * effects + weights.family.effects[world, slot]
                layout = in_cells, places, np.arange(len(places) + 1)
                summing = sparse.csc_array(layout, (units * effects, len(places)))
                by_effect += (summing @ shares.T).T
        # Beliefs that give a button the same effect share its mass as their priors do.
        by_effect = by_effect.reshape(buttons, units, effects).swapaxes(0, 1).reshape(units, -1)
        ratios = by_effect / np.maximum(self.priors.beliefs @ hypotheses.belief_effects, TINY)
        beliefs += ratios @ hypotheses.belief_effects.T * self.priors.beliefs
        return Marginals(self.log_evidence, self.log_random, np.clip(beliefs, 0, 1), self.betas)


class Weigher:
    """Gives the posteriors of any parts of one log."""

    def __init__(
        self, plans: PlanLikelihoods, log: CheckedLog, precision: Precision, *, aimless: bool
    ) -> None:
        """With `aimless`, students may choose at random and never take a finishing action."""
        self.solution = solution = plans.solution
        self.plans, self.precision = plans, precision
        task, hypotheses = solution.task, solution.hypotheses
        self._aimless = _aimless_advantage(task) if aimless else None
        options = (task.true_moves != UNAVAILABLE).sum(axis=0)
        self._log_options = np.tile(log_of(options), len(task.actions))

        # The tables of log probabilities have a row for each cell that occurs in the log.
        cells = np.unique(log.choices.counts.indices)
        actions, states = np.divmod(cells, task.live_states)
        places = np.argsort(hypotheses.buttons + hypotheses.other_actions)[actions]
        others = places - len(hypotheses.buttons)
        is_press = others < 0
        self._presses, self._others = cells[is_press], cells[~is_press]
        self._buttons = places[is_press]
        self._tables = []
        for family in solution.families:
            slots = len(family.arrangements.copies)
            pressed = np.maximum(family.log_policy[:slots], LOWEST_LOG).astype(precision.dtypes[0])
            not_pressed = family.log_policy[slots + others[~is_press], states[~is_press]]
            self._tables.append((pressed[:, states[is_press]], not_pressed))

        terms = sum(len(each) * each.effects.shape[1] for each in solution.families)
        per_unit = (
            2 * terms * len(hypotheses.buttons) + 4 * hypotheses.worlds + task.true_moves.size
        )
        self._block = max(1, BLOCK_BYTES // (per_unit * len(solution.betas) * pressed.itemsize))

    def priors(self, beliefs: np.ndarray, units: int) -> UnitPriors:
        """The same prior for so many units."""
        return UnitPriors(
            np.tile(beliefs, (units, 1)), np.tile(self.solution.beta_weights, (units, 1))
        )

    def marginals(
        self,
        priors: UnitPriors,
        choices: UnitChoices,
        progress: Progress,
        inspect: Callable[[np.ndarray, UnitPosteriors], None] | None = None,
    ) -> Marginals:
        """`inspect` is shown each whole posterior, with its units, before it is let go."""
        found = Marginals(*np.empty((2, len(choices))), *map(np.empty_like, priors))
        for units, posterior in self.posteriors(priors, choices, progress):
            for whole, part in zip(found, posterior.marginals, strict=True):
                whole[units] = part
            if inspect:
                inspect(units, posterior)
        return found

    def posteriors(
        self, priors: UnitPriors, choices: UnitChoices, progress: Progress
    ) -> Iterator[tuple[np.ndarray, UnitPosteriors]]:
        """Yield some units and their posterior, until all are done.

        A unit whose weights were too small to multiply is yielded again, from a finer type or at
        last from a list of all its hypotheses, and that result replaces the first.
        """
        waiting = np.flatnonzero(~choices.has_plans)
        one_by_one = np.flatnonzero(choices.has_plans)
        # A block of units takes about as long as one unit with plans.
        share = len(waiting) / max(1, len(waiting) + self._block * len(one_by_one))
        progress = rising(progress)
        for dtype in self.precision.dtypes:
            is_unsafe = np.zeros(len(choices), dtype=bool)
            for start in range(0, len(waiting), self._block):
                progress(share * start / len(waiting))
                units = waiting[start : start + self._block]
                posterior, is_unsafe[units] = self._summed(
                    priors.take(units), choices[units], dtype
                )
                yield units, posterior
            waiting = np.flatnonzero(is_unsafe)
        one_by_one = np.append(one_by_one, waiting)[:, None]
        for units, stage in in_turn(one_by_one, part_of(progress, share, 1)):
            listed = self.listed(priors.beliefs[units], choices[units], stage)
            yield units, self.from_listed(priors.take(units), listed)

    def _summed(
        self, priors: UnitPriors, choices: UnitChoices, dtype: type
    ) -> tuple[UnitPosteriors, np.ndarray]:
        """The posterior, and the units in which products too small to hold may have mattered."""
        log_betas = log_of(priors.betas)[..., None]
        found = highest = np.full((len(choices), 1, 1), -np.inf)
        weights = []
        for terms in self._terms(priors.beliefs, choices):
            log_floor = found + np.log(self.precision.negligible) - log_betas
            weights.append(SummedWeights(terms, log_floor, dtype))
            found = np.logaddexp(found, _log_sum(weights[-1].log_total + log_betas))
            ceiling = weights[-1].ceiling.max(axis=2, keepdims=True) + log_betas
            highest = np.maximum(highest, ceiling.max(axis=1, keepdims=True))
        log_random = self._aimless_factor(choices) - choices.counts @ self._log_options
        is_unsafe = (found - highest).ravel() < SAFE_SHARE * np.log(np.finfo(dtype).tiny)
        return UnitPosteriors(self.solution, priors, weights, log_random), is_unsafe

    def listed(
        self, prior: np.ndarray, choices: UnitChoices, progress: Progress
    ) -> list[np.ndarray]:
        """For each family, the log weights of one unit by (arrangement, beta, world)."""
        if self.plans.cells > MOST_LISTED:
            raise InputError(
                "The task is too large for plans typed in advance, or for a log this long: it has "
                f"{count_in_words(self.solution.task.hypotheses)} hypotheses, and the limit is "
                f"{MOST_LISTED // len(self.solution.betas):,}. {HOW_TO_SHRINK}."
            )
        progress(0)
        listed = [terms.listed(0) for terms in self._terms(prior, choices)]
        of_plans = self.plans.summed(choices.plans[0], progress)
        for total, likelihood in zip(listed, of_plans, strict=False):
            total += likelihood
        return listed

    def from_listed(self, priors: UnitPriors, listed: list[np.ndarray]) -> UnitPosteriors:
        weights = list(map(ListedWeights, self.solution.families, listed))
        log_random = logsumexp(np.hstack([each.log_total[:, 0] for each in weights]), axis=1)
        return UnitPosteriors(self.solution, priors, weights, log_random)

    def _terms(self, priors: np.ndarray, choices: UnitChoices) -> Iterator[LogTerms]:
        """For each family, the log prior plus the log likelihood of choices in seen states."""
        hypotheses, dtype = self.solution.hypotheses, self.precision.dtypes[0]
        units, buttons = len(choices), len(hypotheses.buttons)
        others = choices.counts[:, self._others]
        aimless = self._aimless_factor(choices)
        if buttons:
            counts = choices.counts[:, self._presses].tocoo()
            places = self._buttons[counts.col] * units + counts.row, counts.col
            shape = buttons * units, len(self._presses)
            presses = sparse.csr_array((counts.data, places), shape, dtype)
            log_effects = np.maximum(log_of(priors @ hypotheses.belief_effects), LOWEST_LOG)
            log_effects = log_effects.astype(dtype).reshape(units, buttons, 1, -1).swapaxes(0, 1)
        for family, (pressed, not_pressed) in zip(
            self.solution.families, self._tables, strict=True
        ):
            base = _times(others, not_pressed)
            base += (family.held @ log_of(priors).T).T[:, None]
            base[:, 0] += aimless[:, None]
            by_slot = []
            for table, effects in zip(pressed, family.effects.T, strict=True):
                by_slot.append(_times(presses, table).reshape(buttons, *base.shape))
                by_slot[-1] += log_effects.take(effects, axis=3)
            yield LogTerms(family, base, by_slot)

    def _aimless_factor(self, choices: UnitChoices) -> np.ndarray:
        """The log factor that adds aimless students to those with beta 0."""
        advantage = self._aimless
        if advantage is None:
            return np.zeros(len(choices))
        in_plans = [
            sum(advantage[plan.actions, plan.start].sum() for plan in plans)
            for plans in choices.plans
        ]
        return np.logaddexp(0, choices.counts @ advantage.ravel() + in_plans)


def _times(counts: sparse.csr_array, table: np.ndarray) -> np.ndarray:
    """Counts by (row, cell), times a table by (cell, beta, world)."""
    cells, betas, worlds = table.shape
    return (counts @ table.reshape(cells, betas * worlds)).reshape(-1, betas, worlds)


def _log_sum(log_weights: np.ndarray) -> np.ndarray:
    """Over betas and worlds. SciPy's logsumexp takes several times as long."""
    highest = log_weights.max(axis=(1, 2), keepdims=True)
    return highest + np.log(np.exp(log_weights - highest).sum(axis=(1, 2), keepdims=True))


def _aimless_advantage(task: Task) -> np.ndarray | None:
    """By (action, state): the log of how much likelier a choice is if aimless than under beta 0.

    An aimless student presses at random, and never takes an action that finishes, such as 'land'.
    Beta 0 expects them to finish now and then, so it explains them worse than a hypothesis under
    which finishing never pays, and they would be given that hypothesis's beliefs with confidence.

    An action finishes if it can end the episode wherever it is available. The result is None if
    none does, or if that leaves nothing to choose among.
    """
    available = task.true_moves != UNAVAILABLE
    can_end = task.transitions[:, task.live_states :].sum(axis=1) > 0
    finishes = (can_end[task.true_moves] == available).all(axis=1)
    left = available[~finishes].sum(axis=0)
    if not finishes.any() or left.max() < 2:
        return None
    return np.where(
        finishes[:, None], LOG_ZERO, log_of(available.sum(axis=0) / np.maximum(left, 1))
    )
