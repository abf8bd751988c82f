"""What is read off a whole posterior: the likeliest hypotheses, and the most telling start."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr

from orangecontrib.edm.core.beliefs.inference.weighing import UnitPosteriors
from orangecontrib.edm.core.beliefs.planning.solution import Family

MOST_TIES = 1_000_000
SLIGHT = 1e-8  # Worlds with less mass than this do not change the advice.
EQUAL_BITS = 1e-5

Opened = tuple[Family, np.ndarray, np.ndarray]  # a family, worlds, and P by (arrangement, world)


class HypothesisSearch:
    """Lists a world's hypotheses only if an upper bound on their probability is high enough."""

    def __init__(self, posterior: UnitPosteriors, tie: float) -> None:
        """Probabilities that differ by less than the share `tie` of themselves are tied."""
        self._posterior, self._solution, self._tie = posterior, posterior.solution, tie
        ceilings = []
        for weights, mass in zip(posterior.weights, posterior.mass, strict=True):
            of_likeliest = mass.copy()
            of_likeliest.put(weights.cells, mass.take(weights.cells) * weights.top_share())
            ceilings.append(of_likeliest.sum(axis=1))
        self._ceilings = np.hstack(ceilings)  # by (unit, world)
        counts = [family.arrangements.count for family in self._solution.families]
        self._sizes = np.repeat(counts, np.diff(self._solution.bounds))

    def highest(self) -> Iterable[Any]:
        """By unit: the highest probability, how many hypotheses share it, and their beliefs."""
        if self._solution.hypotheses.buttons:
            return zip(*map(self._highest_of, range(len(self._ceilings))), strict=True)
        # Each world is one hypothesis, so its bound is its probability.
        highest = self._ceilings.max(axis=1)
        is_tied = self._ceilings >= highest[:, None] * (1 - self._tie)
        return highest, is_tied.sum(axis=1), is_tied @ self._solution.families[0].held > 0

    def _highest_of(self, unit: int) -> tuple[float, int, np.ndarray]:
        opened = self._search(unit, 1)
        highest = _nth_highest(opened, 1)
        ties, beliefs = 0, np.zeros(len(self._solution.task.prior), dtype=bool)
        for family, worlds, probabilities in opened:
            arrangements, places = np.nonzero(probabilities >= highest * (1 - self._tie))
            if len(places):
                ties += len(places)
                beliefs |= self._beliefs(unit, family, worlds[places], arrangements)
        return highest, ties, beliefs

    def top(self, unit: int, count: int) -> list[tuple[float, np.ndarray]]:
        """The probabilities and beliefs of the most probable hypotheses."""
        found = []
        for family, worlds, probabilities in self._search(unit, count):
            for cell in np.argsort(-probabilities, axis=None, kind="stable")[:count]:
                arrangement, place = np.divmod([cell], len(worlds))
                beliefs = self._beliefs(unit, family, worlds[place], arrangement)
                found.append((probabilities.flat[cell], beliefs))
        found.sort(key=lambda each: -each[0])
        return [each for each in found[:count] if each[0] > 0]

    def _search(self, unit: int, count: int) -> list[Opened]:
        """Worlds that hold the `count` best hypotheses and their ties."""
        ceilings = self._ceilings[unit]
        first = np.sort(np.argsort(ceilings)[-count:])
        opened = self._open(unit, first)
        floor = _nth_highest(opened, count)
        could_beat = ceilings >= floor * (1 - 2 * self._tie)
        could_beat[first] = False
        # A log that says nothing ties every hypothesis, and there may be billions.
        could_only_tie = could_beat & (ceilings <= floor * (1 + self._tie))
        could_beat &= ~could_only_tie | (np.cumsum(could_only_tie * self._sizes) <= MOST_TIES)
        return opened + self._open(unit, np.flatnonzero(could_beat))

    def _open(self, unit: int, worlds: np.ndarray) -> list[Opened]:
        """`worlds` are in order, and numbered through all the families."""
        bounds = self._solution.bounds
        cuts = np.searchsorted(worlds, bounds).tolist()
        opened = []
        for index, weights in enumerate(self._posterior.weights):
            if cuts[index] < cuts[index + 1]:
                own = worlds[cuts[index] : cuts[index + 1]] - bounds[index]
                by_kind = np.exp(weights.listed(unit, own) + self._posterior.log_scale[unit])
                opened.append((weights.family, own, np.ones(by_kind.shape[1]) @ by_kind))
        return opened

    def _beliefs(
        self, unit: int, family: Family, worlds: np.ndarray, arrangements: np.ndarray
    ) -> np.ndarray:
        """Marks the beliefs that any of these hypotheses holds."""
        hypotheses = self._solution.hypotheses
        used = np.zeros((len(hypotheses.buttons), len(hypotheses.effect_moves)))
        slots = family.arrangements.partials[-1][arrangements]
        used[np.arange(len(used)), family.effects[worlds[:, None], slots]] = 1
        beliefs = (
            hypotheses.belief_effects @ used.ravel() * self._posterior.priors.beliefs[unit] > 0
        )
        beliefs[family.held.indices.reshape(len(family), -1)[worlds]] = True
        return beliefs


def _nth_highest(opened: list[Opened], count: int) -> float:
    together = np.concatenate([probabilities.ravel() for _, _, probabilities in opened])
    if count == 1:
        return together.max()
    return np.partition(together, -count)[-count] if len(together) >= count else 0.0


def most_telling_start(posterior: UnitPosteriors) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the start whose first choice says most, and the bits expected from it.

    That is the greatest mutual information between the action and the hypothesis: the entropy of
    the predicted action, less that of the policies. It is taken given beta, so that a state gets
    no credit for showing only how noisy a student is, and for a choice that follows their beliefs.
    """
    hypotheses, (units, kinds) = posterior.solution.hypotheses, posterior.kinds.shape
    starts, buttons = posterior.solution.task.possible_starts, len(hypotheses.buttons)
    players = posterior.players
    noise = np.zeros((len(posterior.solution.betas), units, len(starts)))
    of_others = np.zeros((len(hypotheses.other_actions), *noise.shape))
    of_buttons = np.zeros((buttons * units * kinds, len(starts)))
    for weights, exact_mass in zip(posterior.weights, posterior.mass, strict=True):
        policy, entropy = weights.family.first_choices
        mass = np.multiply(exact_mass, exact_mass >= SLIGHT, dtype=np.float32)
        by_beta = (players.by_beta @ mass).swapaxes(0, 1)
        noise += by_beta @ entropy
        of_others += by_beta @ policy[len(weights.shares) :]
        # A sparse matrix takes each (button, unit, kind) to its mass in each (beta, world).
        kept = np.flatnonzero(mass.take(weights.cells))
        cells = weights.cells[kept]
        rows, worlds = np.divmod(cells, len(weights.family))
        columns = players.beta_of[rows % kinds] * len(weights.family) + worlds
        sizes = np.tile(np.bincount(rows, minlength=units * kinds), buttons)
        layout = np.tile(columns, buttons), np.append(0, np.cumsum(sizes))
        for slot, shares in enumerate(weights.shares):
            joint = (shares.take(kept, axis=1) * mass.take(cells)).astype(np.float32).ravel()
            table = policy[slot].reshape(-1, len(starts))
            of_buttons += sparse.csr_array((joint, *layout), (len(of_buttons), len(table))) @ table
    of_buttons = players.by_beta @ of_buttons.reshape(buttons, units, kinds, len(starts))
    spread = entr(of_others).sum(axis=(0, 1)) + entr(of_buttons).sum(axis=(0, 2))
    about_beta = entr(players.by_beta @ posterior.kinds[..., None]).sum(axis=1)
    bits = (spread - noise.sum(axis=0) - about_beta) / np.log(2)
    most = bits.max(axis=1)
    best = (bits >= most[:, None] - EQUAL_BITS).argmax(axis=1)
    return starts[best], np.maximum(most, 0)
