"""The posterior over hypotheses: prior times likelihood, with the kind of player summed out.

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
from orangecontrib.edm.core.beliefs.inference.players import LOWEST_LOG, Players
from orangecontrib.edm.core.beliefs.planning.hypotheses import HOW_TO_SHRINK, count_in_words
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.planning.solution import Family
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, in_turn, part_of, rising

BLOCK_BYTES = 200_000_000  # for the units that are weighed together
MOST_LISTED = 20_000_000  # hypotheses times betas
LOG_UNFELT = -60.0  # So small a share is lost in any sum.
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
    kinds: np.ndarray  # by (unit, kind)

    def take(self, units: np.ndarray) -> UnitPriors:
        return UnitPriors(self.beliefs[units], self.kinds[units])


class Marginals(NamedTuple):
    log_evidence: np.ndarray
    log_random: np.ndarray  # the log likelihood of choosing at random
    joint: np.ndarray  # by (unit, manner, belief)
    kinds: np.ndarray  # by (unit, kind)

    @property
    def beliefs(self) -> np.ndarray:
        return np.minimum(self.joint.sum(axis=1), 1)

    def take(self, units: np.ndarray) -> Marginals:
        return Marginals(*(each[units] for each in self))

    def reweighted(self, ratios: np.ndarray, players: Players) -> Marginals:
        """As if each manner had been so many times as likely beforehand."""
        kinds = self.kinds * ratios[players.manner_of]
        factors = kinds.sum(axis=1, keepdims=True)
        joint = self.joint * (ratios / factors)[..., None]
        log_evidence = self.log_evidence + np.log(factors.ravel())
        return Marginals(log_evidence, self.log_random, joint, kinds / factors)


class LogTerms(NamedTuple):
    """A hypothesis's log weight is its world's `base`, plus `by_slot` for each of its buttons."""

    family: Family
    base: np.ndarray  # by (unit, kind, world)
    by_slot: list[np.ndarray]  # for each slot, by (button, unit, kind, world)

    def listed(self, unit: int, worlds: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A unit's log weights by (arrangement, kind, world)."""
        base = self.base[unit][:, worlds]
        terms = np.reshape([each[:, unit][..., worlds] for each in self.by_slot], (-1, base.size))
        listed = (self.family.arrangements.indicator @ terms).reshape(-1, *base.shape)
        listed += base
        return listed


class SummedWeights:
    """The weights of a family's hypotheses, summed over each world's arrangements.

    Attributes
    ----------
    log_total : by (unit, kind, world).
    cells : the places in `log_total`, when flattened, that are not negligible.
    shares : by (slot, button, cell), the share of the total in which the button has the slot.
    """

    def __init__(self, terms: LogTerms, log_floor: np.ndarray, dtype: type) -> None:
        """Worlds that cannot reach `log_floor`, which is by (unit, kind, 1), are left out."""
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
    """The same as `SummedWeights`, from one unit's log weights by (arrangement, kind, world)."""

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
    """The posterior of a few units. `mass` has an array by (unit, kind, world) for each family."""

    def __init__(
        self,
        players: Players,
        priors: UnitPriors,
        weights: Sequence[SummedWeights | ListedWeights],
        log_random: np.ndarray,
    ) -> None:
        self.solution = solution = players.solution
        self.players, self.priors, self.weights = players, priors, weights
        self.log_random = log_random
        log_kinds = log_of(priors.kinds)[..., None]
        log_mass = np.concatenate([each.log_total for each in weights], axis=2) + log_kinds
        log_evidence = _log_sum(log_mass)
        mass = np.exp(log_mass - log_evidence)
        self.log_evidence = log_evidence.ravel()
        self.log_scale = log_kinds - log_evidence  # from a log weight to a log probability
        self.kinds = mass.sum(axis=2)
        self.mass = list(map(np.ascontiguousarray, np.split(mass, solution.bounds[1:-1], axis=2)))

    @cached_property
    def marginals(self) -> Marginals:
        hypotheses, players, priors = self.solution.hypotheses, self.players, self.priors.beliefs
        buttons, effects = len(hypotheses.buttons), len(hypotheses.effect_moves)
        units, manners = len(priors), len(players.shares)
        rows = units * manners
        joint = np.zeros((rows, priors.shape[1]))
        by_effect = np.zeros((rows * effects, buttons))
        for weights, mass in zip(self.weights, self.mass, strict=True):
            joint += (players.by_manner @ mass).reshape(rows, -1) @ weights.family.held
            unit, kind, world = np.unravel_index(weights.cells, mass.shape)
            firsts = (unit * manners + players.manner_of[kind]) * effects
            in_cells = mass.take(weights.cells).astype(weights.shares.dtype)
            for slot, shares in enumerate(weights.shares):
                places = firsts + weights.family.effects[world, slot]
                layout = in_cells, places, np.arange(len(places) + 1)
                by_effect += sparse.csc_array(layout, (len(by_effect), len(places))) @ shares.T
        # Beliefs that give a button the same effect share its mass as their priors do.
        by_effect = by_effect.reshape(rows, effects, buttons).swapaxes(1, 2).reshape(rows, -1)
        priors = priors.repeat(manners, axis=0)
        ratios = by_effect / np.maximum(priors @ hypotheses.belief_effects, TINY)
        joint += ratios @ hypotheses.belief_effects.T * priors
        by_manner = joint.reshape(units, manners, -1)
        return Marginals(self.log_evidence, self.log_random, by_manner, self.kinds)


class Weigher:
    """Gives the posteriors of any parts of one log."""

    def __init__(
        self, plans: PlanLikelihoods, players: Players, log: CheckedLog, precision: Precision
    ) -> None:
        self.solution = solution = plans.solution
        self.plans, self.players, self.precision = plans, players, precision
        task, hypotheses = solution.task, solution.hypotheses

        # The tables of log probabilities have a row for each cell that occurs in the log.
        cells = np.unique(log.choices.counts.indices)
        _, actions, states = np.unravel_index(cells, task.cell_shape)
        places = np.argsort(hypotheses.buttons + hypotheses.other_actions)[actions]
        others = places - len(hypotheses.buttons)
        is_press = others < 0
        self._presses, self._others = cells[is_press], cells[~is_press]
        self._buttons = places[is_press]
        self._tables = []
        for family in solution.families:
            slots = len(family.arrangements.copies)
            pressed = np.maximum(family.log_policy[:slots], LOWEST_LOG).astype(precision.dtypes[0])
            pressed = players.log_chances(pressed.take(states[is_press], axis=1), self._presses)
            not_pressed = family.log_policy[slots + others[~is_press], states[~is_press]]
            self._tables.append((pressed, players.log_chances(not_pressed, self._others)))

        terms = sum(len(each) * each.effects.shape[1] for each in solution.families)
        per_unit = (
            2 * terms * len(hypotheses.buttons) + 4 * hypotheses.worlds + task.true_moves.size
        )
        self._block = max(1, BLOCK_BYTES // (per_unit * len(players.prior) * pressed.itemsize))

    def priors(self, beliefs: np.ndarray, units: int) -> UnitPriors:
        """The same prior for so many units."""
        return UnitPriors(np.tile(beliefs, (units, 1)), np.tile(self.players.prior, (units, 1)))

    def marginals(
        self,
        priors: UnitPriors,
        choices: UnitChoices,
        progress: Progress,
        inspect: Callable[[np.ndarray, UnitPosteriors], None] | None = None,
    ) -> Marginals:
        """`inspect` is shown each whole posterior, with its units, before it is let go."""
        joint = np.empty((len(choices), len(self.players.shares), priors.beliefs.shape[1]))
        log_evidence, log_random = np.empty((2, len(choices)))
        found = Marginals(log_evidence, log_random, joint, np.empty_like(priors.kinds))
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
        log_kinds = log_of(priors.kinds)[..., None]
        found = highest = np.full((len(choices), 1, 1), -np.inf)
        weights = []
        for terms in self._terms(priors.beliefs, choices):
            log_floor = found + np.log(self.precision.negligible) - log_kinds
            weights.append(SummedWeights(terms, log_floor, dtype))
            found = np.logaddexp(found, _log_sum(weights[-1].log_total + log_kinds))
            ceiling = weights[-1].ceiling.max(axis=2, keepdims=True) + log_kinds
            highest = np.maximum(highest, ceiling.max(axis=1, keepdims=True))
        log_random = self.players.log_random(choices)
        is_unsafe = (found - highest).ravel() < SAFE_SHARE * np.log(np.finfo(dtype).tiny)
        return UnitPosteriors(self.players, priors, weights, log_random), is_unsafe

    def listed(
        self, prior: np.ndarray, choices: UnitChoices, progress: Progress
    ) -> list[np.ndarray]:
        """For each family, the log weights of one unit by (arrangement, kind, world)."""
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
            total += likelihood.take(self.players.beta_of, axis=1)
        return listed

    def from_listed(self, priors: UnitPriors, listed: list[np.ndarray]) -> UnitPosteriors:
        weights = list(map(ListedWeights, self.solution.families, listed))
        log_random = logsumexp(np.hstack([each.log_total[:, 0] for each in weights]), axis=1)
        return UnitPosteriors(self.players, priors, weights, log_random)

    def _terms(self, priors: np.ndarray, choices: UnitChoices) -> Iterator[LogTerms]:
        """For each family, the log prior plus the log likelihood of choices in seen states."""
        hypotheses, dtype = self.solution.hypotheses, self.precision.dtypes[0]
        units, buttons = len(choices), len(hypotheses.buttons)
        others = choices.counts[:, self._others]
        aimless = self.players.aimless_factor(choices)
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


def _times(counts: sparse.csr_array, table: np.ndarray) -> np.ndarray:
    """Counts by (row, cell), times a table by (cell, kind, world)."""
    cells, kinds, worlds = table.shape
    return (counts @ table.reshape(cells, kinds * worlds)).reshape(-1, kinds, worlds)


def _log_sum(log_weights: np.ndarray) -> np.ndarray:
    """Over kinds and worlds. SciPy's logsumexp takes several times as long."""
    highest = log_weights.max(axis=(1, 2), keepdims=True)
    # A term that underflows adds nothing, and is many times slower to compute.
    shares = np.exp(np.maximum(log_weights - highest, LOG_UNFELT))
    return highest + np.log(shares.sum(axis=(1, 2), keepdims=True))
