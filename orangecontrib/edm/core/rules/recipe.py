"""The recipe of Možina and Lazar (2018): n-rules, n-rules with absence, then p-rules.

Each of the three is a `Stage`, which covers its target examples with one rule after another. Class
0 is the one that n-rules predict. Every other class gets p-rules.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise, product

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.search import (
    Counts,
    Limits,
    Search,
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

        while left.sum() >= self.limits.min_covered:
            count = int(left.sum())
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
                continue
            best = search.best(targets, others, room, ranking, self.costs[true_of_it])
            if best:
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


#: An n-rule is dropped when fewer examples than this depend on it alone.
LEAST_OWN_EXAMPLES = 3
#: The accuracy asked of a p-rule while it is set against all counter-examples.
MOSTLY = 0.75

#: For an example, its arguments, each being the conditions that are its reasons.
Arguments = Mapping[int, Sequence[tuple[int, ...]]]


@dataclass
class LearnedRules:
    #: Each rule with its class: the confirmed first, then n-rules first, then by quality.
    rules: list[tuple[int, FoundRule]]
    #: Whether there were rules, but none that beat chance.
    only_chance: bool
    #: The examples whose arguments gave no rule.
    unexplained: list[int]


@dataclass
class Recipe:
    """`holds` is examples by conditions; `absence` marks the conditions that deny something."""

    holds: np.ndarray
    absence: np.ndarray
    classes: np.ndarray
    limits: Limits = field(default_factory=Limits)
    permutations: int = 100
    extreme_value_correction: bool = False
    arguments: Arguments = field(default_factory=dict)
    seed: int = 0
    #: For each condition, how badly it reads, from 0 to about 1.5.
    obscurity: np.ndarray | float = 0.0
    #: By class, rules from other data. Those that hold here are kept as they are.
    earlier: Mapping[int, Sequence[tuple[int, ...]]] = field(default_factory=dict)

    def learn(self, progress: Progress = no_progress) -> LearnedRules:
        wrong, positive = self.classes == 0, np.unique(self.classes[self.classes > 0]).tolist()
        stages = [~self.absence, np.ones_like(self.absence)]
        n_rules = self._cover(0, wrong, ~wrong, stages, self.limits, part_of(progress, 0, 0.85))
        n_rules = self._without_idle(n_rules, wrong)
        rules, clear = [(0, rule) for rule in n_rules], ~self.covered(n_rules)
        edges = np.linspace(0.85, 1, len(positive) + 1)
        for target, span in zip(positive, pairwise(edges), strict=True):
            found = self._p_rules(target, clear, part_of(progress, *span))
            rules += [(target, rule) for rule in found]

        only_chance = bool(self.permutations and rules) and not any(r.confirmed for _, r in rules)
        rules = [] if only_chance else rules
        rules.sort(key=lambda pair: (not pair[1].confirmed, pair[0], -pair[1].quality))
        unexplained = [
            example
            for example in self.arguments
            if not self._explains([r for c, r in rules if c == self.classes[example]], example)
        ]
        return LearnedRules(rules, only_chance, unexplained)

    def _p_rules(self, target: int, clear: np.ndarray, progress: Progress) -> list[FoundRule]:
        mine = self.classes == target
        targets, others, stages = mine & clear, ~mine & clear, [~self.absence]
        if not self.limits.accurate(targets.sum(), others.sum()):
            return self._cover(target, targets, others, stages, self.limits, progress)
        # The n-rules have left too few counter-examples for a condition to be significant, so
        # conditions are tested against all of them. Accuracy is still judged on those left.
        limits = replace(self.limits, min_accuracy=min(self.limits.min_accuracy, MOSTLY))
        rules = self._cover(target, targets, ~mine, stages, limits, progress)
        covers = [self.covered([rule]) for rule in rules]
        return [
            rule
            for rule, covered in zip(rules, covers, strict=True)
            if self.limits.accurate((covered & targets).sum(), (covered & others).sum())
        ]

    def _cover(
        self,
        target: int,
        targets: np.ndarray,
        others: np.ndarray,
        stages: list[np.ndarray],
        limits: Limits,
        progress: Progress,
    ) -> list[FoundRule]:
        """Go through the stages, each with the conditions it allows, first for confirmed rules."""
        rules: list[FoundRule] = []
        earlier: list[FoundRule] = []
        chance: dict[int, ChanceLevels] = {}
        argued = [example for example in self.arguments if targets[example]]
        turns = list(product((True, False) if self.permutations else (False,), range(len(stages))))
        for turn, (only_confirmed, number) in enumerate(turns):
            part = part_of(progress, 1 - 0.5**turn, 1 - 0.5 ** (turn + 1))
            waiting = [example for example in argued if not self._explains(rules, example)]
            has_work = waiting or self._left(targets, rules).sum() >= limits.min_covered
            if not (has_work and others.any()):
                break
            stage = Stage(
                self.holds, targets, others, self.absence, stages[number], limits, self.obscurity
            )
            if number not in chance:
                options = self.permutations, self.extreme_value_correction, self.seed
                chance[number] = stage.measure_chance(*options, part_of(part, 0, 0.8))
            else:
                waiting = []
            stage.chance = chance[number]
            if turn == 0:
                earlier = stage.recheck(self.earlier.get(target, ()))
            # An unconfirmed rule waits, so as to take no examples from confirmed ones.
            rules += [rule for rule in earlier if number == 0 and rule.confirmed == only_confirmed]
            for example in waiting:
                part(0.8)
                if not self._explains(rules, example):
                    rules += filter(None, [stage.explain(example, self.arguments[example])])
            rules += stage.cover(self._left(targets, rules), only_confirmed, part_of(part, 0.8, 1))
            del stage  # before the next one takes as much memory again
        return list({frozenset(rule.conditions): rule for rule in [*rules, *earlier]}.values())

    def _left(self, targets: np.ndarray, rules: list[FoundRule]) -> np.ndarray:
        """The targets that still need a rule. Only its own arguments may explain an argued one."""
        left = targets & ~self.covered(rules)
        left[list(self.arguments)] = False
        return left

    def _explains(self, rules: list[FoundRule], example: int) -> bool:
        return any(
            self.holds[example, list(rule.conditions)].all() and {*reasons} <= {*rule.conditions}
            for rule in rules
            for reasons in self.arguments[example]
        )

    def _without_idle(self, rules: list[FoundRule], targets: np.ndarray) -> list[FoundRule]:
        """Drop rules that later ones have made needless: on new data they only add false alarms.

        A rule stays all the same if it is a teacher's or an earlier one, if it is confirmed and
        names just one thing that examples have, or if it is a stricter form of one other rule.
        """
        covers = {rule: self.covered([rule]) & targets for rule in rules}
        earlier = self.earlier.get(0, ())
        for rule in reversed(rules):
            rest = [covered for other, covered in covers.items() if other is not rule]
            own = (covers[rule] & ~np.any(rest, axis=0)).sum()
            given = rule.searched < len(rule.conditions) or rule.conditions in earlier
            plain = rule.confirmed and self.absence[list(rule.conditions)].tolist() == [False]
            stays = given or plain or any((covered >= covers[rule]).all() for covered in rest)
            if own < min(LEAST_OWN_EXAMPLES, self.limits.min_covered) and not stays:
                del covers[rule]
        return list(covers)

    def covered(self, rules: list[FoundRule]) -> np.ndarray:
        """The examples that any of the rules covers."""
        covered = np.zeros(len(self.holds), bool)
        for rule in rules:
            covered |= self.holds[:, list(rule.conditions)].all(axis=1)
        return covered
