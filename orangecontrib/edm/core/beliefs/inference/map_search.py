"""The most probable hypotheses, found without listing them all."""

import numpy as np

from orangecontrib.edm.core.beliefs.inference.posterior import Posterior
from orangecontrib.edm.core.beliefs.planning.solution import SolvedFamily

TIE = 1e-6  # probabilities that differ by less than this share of themselves are tied
MOST_TIES = 1_000_000

Opened = tuple[SolvedFamily, np.ndarray, np.ndarray]  # family, worlds, P by (arrangement, world)


class MapSearch:
    """Lists a world's hypotheses only if an upper bound on their probability is high enough."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._families = posterior, posterior.solution.families
        self._ceilings = np.hstack(
            [np.exp(each.log_largest + posterior.log_scale).sum(1) for each in posterior.weights]
        )
        self._bounds = np.cumsum([0, *map(len, self._families)])
        counts = [family.arrangements.count for family in self._families]
        self._sizes = np.repeat(counts, np.diff(self._bounds))
        self._hypotheses = posterior.solution.hypotheses
        self._is_possible = posterior.priors.beliefs.any(axis=0)

    def highest(self, unit: int) -> tuple[float, int, np.ndarray]:
        """The highest probability, how many hypotheses share it, and the beliefs in any of them."""
        opened, highest = self._search(unit, 1)
        ties, beliefs = 0, np.zeros_like(self._is_possible)
        for family, worlds, probabilities in opened:
            arrangements, places = np.nonzero(probabilities >= highest * (1 - TIE))
            if len(places):
                ties += len(places)
                beliefs |= self._beliefs(family, worlds[places], arrangements)
        return highest, ties, beliefs

    def top(self, unit: int, count: int) -> list[tuple[float, np.ndarray]]:
        """The probabilities and beliefs of the most probable hypotheses."""
        found = []
        for family, worlds, probabilities in self._search(unit, count)[0]:
            for cell in np.argsort(-probabilities, axis=None, kind="stable")[:count]:
                arrangement, place = np.divmod([cell], len(worlds))
                found.append((probabilities.flat[cell], (family, worlds[place], arrangement)))
        found.sort(key=lambda each: -each[0])
        return [(chance, self._beliefs(*where)) for chance, where in found[:count] if chance > 0]

    def _search(self, unit: int, count: int) -> tuple[list[Opened], float]:
        """Worlds that hold the `count` best hypotheses and their ties, and the last one's P."""
        ceilings = self._ceilings[unit]
        first = np.sort(np.argpartition(ceilings, -min(count, len(ceilings)))[-count:])
        opened = self._open(unit, first)
        floor = _nth_highest(opened, count)
        could_beat = ceilings >= floor * (1 - 2 * TIE)
        could_beat[first] = False
        # A log that says nothing ties every hypothesis, and there may be billions.
        could_only_tie = could_beat & (ceilings <= floor * (1 + TIE))
        could_beat &= ~could_only_tie | (np.cumsum(could_only_tie * self._sizes) <= MOST_TIES)
        opened += self._open(unit, np.flatnonzero(could_beat))
        return opened, _nth_highest(opened, count)

    def _open(self, unit: int, worlds: np.ndarray) -> list[Opened]:
        cuts = np.searchsorted(worlds, self._bounds).tolist()
        opened = []
        for index, family in enumerate(self._families):
            if cuts[index] < cuts[index + 1]:
                own = worlds[cuts[index] : cuts[index + 1]] - self._bounds[index]
                opened.append((family, own, self._posterior.of_hypotheses(unit, index, own)))
        return opened

    def _beliefs(
        self, family: SolvedFamily, worlds: np.ndarray, arrangements: np.ndarray
    ) -> np.ndarray:
        """Marks the beliefs that any of these hypotheses holds."""
        used = np.zeros((len(self._hypotheses.buttons), len(self._hypotheses.effect_moves)))
        effects = family.effects[worlds[:, None], family.arrangements.slots[arrangements]]
        used[np.arange(len(used)), effects] = 1
        beliefs = (self._hypotheses.belief_effects @ used.ravel() > 0) & self._is_possible
        beliefs[family.held.indices.reshape(len(family), -1)[worlds]] = True
        return beliefs


def _nth_highest(opened: list[Opened], count: int) -> float:
    if count == 1:
        return max(probabilities.max() for _, _, probabilities in opened)
    together = np.concatenate([probabilities.ravel() for _, _, probabilities in opened])
    return np.partition(together, -count)[-count] if len(together) >= count else 0.0
