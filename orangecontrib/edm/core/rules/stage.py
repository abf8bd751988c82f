"""One stage of the recipe: covering the target examples with rules, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.rules.search import Limits, Search
from orangecontrib.edm.core.rules.statistics import (
    Counts,
    corrected_count,
    likelihood_ratio,
    m_estimate,
)

EXTREME_VALUE_SHUFFLES = 30
#: The quality that a further condition must add for the longer rule to be preferred.
CONDITION_COST = 0.005
#: What it must add beyond that, for each unit of its obscurity.
OBSCURITY_COST = 0.02
#: The m that ranks confirmed rules. Beating chance already makes them broad, so purity counts.
CONFIRMED_M = 1.0


@dataclass(frozen=True)
class FoundRule:
    """A rule as its stage judged it. Conditions are numbered as in the whole matrix."""

    conditions: tuple[int, ...]
    #: How many of the conditions the search chose; the others are a teacher's reasons.
    searched: int
    quality: float
    confirmed: bool


@dataclass(frozen=True)
class ChanceLevels:
    """The G that searches reach in shuffled data, for rules of up to 0, 1, 2... conditions."""

    #: The largest, which a rule must beat to be confirmed; None if nothing is to be confirmed.
    largest: np.ndarray | None = None
    #: For the extreme value correction, if it is wanted.
    median: np.ndarray | None = None


class Stage:
    """Tells `targets` from `others` with the `allowed` conditions. The arrays are masks."""

    def __init__(
        self,
        holds: np.ndarray,
        targets: np.ndarray,
        others: np.ndarray,
        absence: np.ndarray,
        allowed: np.ndarray,
        limits: Limits,
        obscurity: np.ndarray | float = 0.0,
    ) -> None:
        self.holds, self.limits = holds, limits
        self.rows = np.flatnonzero(targets | others)
        self.targets, self.others = targets[self.rows], others[self.rows]
        self.all_p, self.all_n = int(targets.sum()), int(others.sum())
        support = holds.sum(axis=0, where=targets[:, None])
        self.columns = np.flatnonzero(allowed & (support >= limits.min_covered))
        # Between equal rules: absences are hard to act on, and common conditions are safer.
        ties = absence * len(holds) * limits.max_conditions - support
        self.costs = (CONDITION_COST + OBSCURITY_COST * obscurity + 1e-12 * ties)[self.columns]
        self.search = Search(holds.T[self.columns][:, self.rows].T, limits)
        self.chance = ChanceLevels()

    def measure_chance(
        self, permutations: int, medians: bool, seed: int, progress: Progress
    ) -> ChanceLevels:
        generator, depth = np.random.default_rng(seed), self.limits.max_conditions
        best = np.zeros((max(permutations, medians * EXTREME_VALUE_SHUFFLES), depth + 1))
        for done, row in enumerate(best):
            progress(done / len(best))
            lucky = generator.permutation(len(self.rows)) < self.all_p
            for length, (_, p, n) in enumerate(self.search.levels(lucky, ~lucky, depth), 1):
                row[length] = likelihood_ratio(p, n, self.all_p, self.all_n).max(initial=0)
        best = np.maximum.accumulate(best, axis=1)
        return ChanceLevels(
            best[:permutations].max(axis=0, initial=self.search.critical) if permutations else None,
            np.median(best[:EXTREME_VALUE_SHUFFLES], axis=0) if medians else None,
        )

    def cover(
        self, wanted: np.ndarray, only_confirmed: bool, progress: Progress
    ) -> list[FoundRule]:
        """Take the best rule, drop the `wanted` targets that it covers, and repeat."""
        left, found = self.targets & wanted[self.rows], []
        m = CONFIRMED_M if only_confirmed else self.limits.m

        def acceptable(rule: np.ndarray) -> bool:
            if not only_confirmed:
                return True
            covered = np.all(self.search.by_condition[rule], axis=0)
            p, n = self._counts(covered)
            # A rule could beat luck on the strength of targets that are already explained.
            adds_enough = (covered & left).sum() >= min(p, 2 * self.limits.min_covered)
            return adds_enough and self._beats_chance(p, n, len(rule))

        while (count := int(left.sum())) >= self.limits.min_covered:
            progress(1 - count / self.all_p)
            ranking = partial(self._quality, all_p=count, m=m)
            depth = self.limits.max_conditions
            best = self.search.best(left, self.others, depth, ranking, self.costs, acceptable)
            if best is None:
                break
            rule = self._judged(self.columns[list(best)].tolist(), len(best))
            found.append(replace(rule, confirmed=only_confirmed))
            left &= ~self._covered(found[-1].conditions)
        return found

    def recheck(self, rules: Sequence[tuple[int, ...]]) -> list[FoundRule]:
        """Those of some rules from other data that are accurate here too."""
        counts = {rule: self._counts(self._covered(rule)) for rule in rules}
        return [
            self._judged(rule, len(rule))
            for rule, (p, n) in counts.items()
            if self.limits.accurate(p, n) and p * self.all_n > n * self.all_p
        ]

    def explain(self, example: int, arguments: Sequence[tuple[int, ...]]) -> FoundRule | None:
        """The best rule that covers the example and is grown from one of its arguments."""
        true_of_it = self.holds[example, self.columns]
        search = Search(self.search.by_condition[true_of_it].T, self.limits)
        ranking = partial(self._quality, all_p=self.all_p, m=self.limits.m)
        found = []
        for reasons in arguments:
            covered = self._covered(reasons)
            targets, others = self.targets & covered, self.others & covered
            room = self.limits.max_conditions - len(reasons)
            if self.limits.accurate(targets.sum(), others.sum()):
                found.append(self._judged(reasons, 0))
            elif best := search.best(targets, others, room, ranking, self.costs[true_of_it]):
                added = self.columns[true_of_it][list(best)].tolist()
                found.append(self._judged([*reasons, *added], len(added)))
        return max(found, key=lambda rule: rule.quality, default=None)

    def _covered(self, conditions: Sequence[int]) -> np.ndarray:
        return np.all(self.holds[np.ix_(self.rows, np.array(conditions))], axis=1)

    def _counts(self, covered: np.ndarray) -> tuple[Counts, Counts]:
        return np.count_nonzero(covered & self.targets), np.count_nonzero(covered & self.others)

    def _judged(self, conditions: Sequence[int], searched: int) -> FoundRule:
        p, n = self._counts(self._covered(conditions))
        quality = self._quality(p, n, searched, self.all_p, self.limits.m)
        return FoundRule(
            tuple(conditions), searched, float(quality), self._beats_chance(p, n, searched)
        )

    def _beats_chance(self, p: int, n: int, length: int) -> bool:
        if self.chance.largest is None or p * self.all_n <= n * self.all_p:
            return False
        statistic = likelihood_ratio(p, n, self.all_p, self.all_n)
        return bool(statistic > self.chance.largest[length] + 1e-9)

    def _quality(self, p: Counts, n: Counts, length: int, all_p: int, m: float) -> Counts:
        believed = p
        if self.chance.median is not None and length:
            believed = corrected_count(p, n, all_p, self.all_n, self.chance.median[length])
        return m_estimate(believed, p + n - believed, all_p / (all_p + self.all_n), m)
