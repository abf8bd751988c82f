"""One stage of the recipe: covering the target examples with rules, one after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.rules.search import Limits, Search
from orangecontrib.edm.core.rules.statistics import corrected_count, likelihood_ratio, m_estimate

EXTREME_VALUE_SHUFFLES = 30
#: A rule is confirmed when its permutation p-value, (matched + 1) / (shuffles + 1), is this low.
CONFIRMATION_LEVEL = 0.05


@dataclass(frozen=True)
class Found:
    """A rule as its stage judged it. Conditions are numbered as in the whole matrix."""

    conditions: tuple[int, ...]
    #: How many of the conditions the search chose; the others are a teacher's reasons.
    searched: int
    quality: float
    statistic: float
    confirmed: bool = False
    #: Whether it beat every shuffle.
    unbeaten: bool = False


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
        seed: int,
    ) -> None:
        self.holds, self.limits, self.seed = holds, limits, seed
        self.rows = np.flatnonzero(targets | others)
        self.targets, self.others = targets[self.rows], others[self.rows]
        self.all_p, self.all_n = int(targets.sum()), int(others.sum())
        support = holds.sum(axis=0, where=targets[:, None])
        self.columns = np.flatnonzero(allowed & (support >= limits.min_covered))
        # Between equal rules: absences are hard to act on, and common conditions are safer.
        self.costs = (absence * len(holds) * limits.max_conditions - support)[self.columns]
        self.search = Search(holds.T[self.columns][:, self.rows].T, limits)
        #: For each length, the median G of rules found by luck; None for no correction.
        self.medians: np.ndarray | None = None

    def correct_extreme_values(self, progress: Progress) -> None:
        self.medians = np.median(list(self._luck(EXTREME_VALUE_SHUFFLES, progress)), axis=0)

    def cover(self, wanted: np.ndarray, progress: Progress) -> list[Found]:
        """Take the best rule, drop the `wanted` targets that it covers, and repeat."""
        left, found = self.targets & wanted[self.rows], []
        while (count := int(left.sum())) >= self.limits.min_covered:
            progress(1 - count / self.all_p)
            ranking = partial(self._quality, all_p=count)
            best = self.search.best(
                left, self.others, self.limits.max_conditions, ranking, self.costs
            )
            if best is None:
                break
            found.append(self._judged(self.columns[list(best)].tolist(), len(best)))
            left &= ~self._covered(found[-1].conditions)
        return found

    def explain(self, example: int, arguments: Sequence[tuple[int, ...]]) -> Found | None:
        """The best rule that covers the example and is grown from one of its arguments."""
        true_of_it = self.holds[example, self.columns]
        search = Search(self.search.by_condition[true_of_it].T, self.limits)
        found = []
        for reasons in arguments:
            covered = self._covered(reasons)
            targets, others = self.targets & covered, self.others & covered
            if self.limits.accurate(targets.sum(), others.sum()):
                found.append(self._judged(reasons, 0))
                continue
            room = self.limits.max_conditions - len(reasons)
            ranking = partial(self._quality, all_p=self.all_p)
            if best := search.best(targets, others, room, ranking, self.costs[true_of_it]):
                added = self.columns[true_of_it][list(best)].tolist()
                found.append(self._judged([*reasons, *added], len(added)))
        return max(found, key=lambda rule: rule.quality, default=None)

    def confirm(self, rules: list[Found], shuffles: int, progress: Progress) -> list[Found]:
        """Set each rule's G against the best that rules no longer than it reach by luck."""
        if not rules or not shuffles:
            return rules
        statistics = np.array([rule.statistic for rule in rules])
        lengths = [rule.searched for rule in rules]
        matched = np.where(statistics >= self.search.critical, 0, shuffles)
        tolerated = max(CONFIRMATION_LEVEL * (shuffles + 1) - 1, 0)
        for lucky in self._luck(shuffles, progress):
            matched += lucky[lengths] >= statistics - 1e-9
            if (matched > tolerated).all():
                break
        return [
            replace(rule, confirmed=count <= tolerated, unbeaten=count == 0)
            for rule, count in zip(rules, matched.tolist(), strict=True)
        ]

    def _luck(self, shuffles: int, progress: Progress) -> Iterator[np.ndarray]:
        """For each shuffle, the largest G among accurate rules of up to 0, 1, 2... conditions."""
        generator = np.random.default_rng(self.seed)
        depth = self.limits.max_conditions
        for done in range(shuffles):
            progress(done / shuffles)
            lucky = generator.permutation(len(self.rows)) < self.all_p
            best = np.zeros(depth + 1)
            for length, (_, p, n) in enumerate(self.search.levels(lucky, ~lucky, depth), 1):
                best[length] = likelihood_ratio(p, n, self.all_p, self.all_n).max(initial=0)
            yield np.maximum.accumulate(best)

    def _covered(self, conditions: Sequence[int]) -> np.ndarray:
        return np.all(self.holds[np.ix_(self.rows, np.array(conditions))], axis=1)

    def _judged(self, conditions: Sequence[int], searched: int) -> Found:
        covered = self._covered(conditions)
        p, n = (covered & self.targets).sum(), (covered & self.others).sum()
        quality = self._quality(p, n, searched, self.all_p)
        statistic = likelihood_ratio(p, n, self.all_p, self.all_n)
        return Found(tuple(conditions), searched, float(quality), float(statistic))

    def _quality(self, p: np.ndarray, n: np.ndarray, length: int, all_p: int) -> np.ndarray:
        believed = p
        if self.medians is not None and length:
            believed = corrected_count(p, n, all_p, self.all_n, self.medians[length])
        return m_estimate(believed, p + n - believed, all_p / (all_p + self.all_n), self.limits.m)
