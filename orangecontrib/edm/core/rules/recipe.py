"""The recipe of Možina and Lazar (2018): n-rules, n-rules with absence, then p-rules.

Each of the three is a `Stage`, which covers its target examples with one rule after another. Class
0 is the one that n-rules predict. Every other class gets p-rules. What no rule covers is left to
an `UncoveredClassifier`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, pairwise, product

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.condition import Condition, evaluate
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
#: The accuracy asked of a p-rule while it is set against all counter-examples.
MOSTLY = 0.75

#: Conditions that must all hold, by their columns in `Recipe.holds`.
Conjunction = tuple[int, ...]


@dataclass(eq=False)
class FoundRule:
    """A rule for the class `target`, as its stage judged it."""

    target: int
    conditions: Conjunction
    #: How many of the conditions the search chose; the others are a teacher's reasons.
    searched: int
    quality: float
    confirmed: bool
    #: A mask of the examples that it covers.
    covered: np.ndarray


@dataclass
class LearnedRules:
    #: The confirmed first, then n-rules first, then by quality.
    rules: list[FoundRule]
    #: Whether there were rules, but none that beat chance.
    only_chance: bool
    #: The examples whose arguments gave no rule.
    unexplained: list[int]
    #: A mask of the examples that an n-rule covers.
    flagged: np.ndarray


@dataclass
class Recipe:
    """`holds` is examples by conditions; `absence` marks the conditions that deny something."""

    holds: np.ndarray
    absence: np.ndarray
    classes: np.ndarray
    limits: Limits = field(default_factory=Limits)
    permutations: int = 100
    extreme_value_correction: bool = False
    #: For an example, its arguments, each being the conditions that are its reasons.
    arguments: Mapping[int, Sequence[Conjunction]] = field(default_factory=dict)
    seed: int = 0
    #: For each condition, how badly it reads, from 0 to about 1.5.
    obscurity: np.ndarray | float = 0.0
    #: By class, rules from other data. Those that hold here are kept as they are.
    earlier: Mapping[int, Sequence[Conjunction]] = field(default_factory=dict)

    def learn(self, progress: Progress = no_progress) -> LearnedRules:
        wrong = self.classes == 0
        rules = self._cover(0, wrong, ~wrong, self.limits, part_of(progress, 0, 0.6))
        flagged = self.covered(rules)
        positive = np.unique(self.classes[~wrong]).tolist()
        edges = np.linspace(0.6, 1, len(positive) + 1)
        for target, span in zip(positive, pairwise(edges), strict=True):
            rules += self._p_rules(target, ~flagged, part_of(progress, *span))

        only_chance = bool(self.permutations and rules) and not any(r.confirmed for r in rules)
        rules = [] if only_chance else rules
        rules.sort(key=lambda rule: (not rule.confirmed, rule.target, -rule.quality))
        unexplained = [example for example in self.arguments if not self._explains(rules, example)]
        return LearnedRules(rules, only_chance, unexplained, flagged)

    def covered(self, rules: Iterable[FoundRule]) -> np.ndarray:
        """The examples that any of the rules covers."""
        covered = np.zeros(len(self.holds), bool)
        for rule in rules:
            covered |= rule.covered
        return covered

    def _p_rules(self, target: int, clear: np.ndarray, progress: Progress) -> list[FoundRule]:
        mine = self.classes == target
        targets, others = mine & clear, ~mine & clear
        if not self.limits.accurate(targets.sum(), others.sum()):
            return self._cover(target, targets, others, self.limits, progress)
        # The n-rules have left too few counter-examples for a condition to be significant, so
        # conditions are tested against all of them. Accuracy is still judged on those left.
        limits = replace(self.limits, min_accuracy=min(self.limits.min_accuracy, MOSTLY))
        return [
            rule
            for rule in self._cover(target, targets, ~mine, limits, progress)
            if self.limits.accurate(targets[rule.covered].sum(), others[rule.covered].sum())
        ]

    def _cover(
        self,
        target: int,
        targets: np.ndarray,
        others: np.ndarray,
        limits: Limits,
        progress: Progress,
    ) -> list[FoundRule]:
        """Go through the class's stages, first for confirmed rules and then for the rest."""
        rules: list[FoundRule] = []
        earlier: list[FoundRule] = []
        stages: dict[bool, Stage] = {}
        argued = [example for example in self.arguments if targets[example]]

        def left() -> np.ndarray:
            """The targets that need a rule. Only its own arguments may explain an argued one."""
            waiting = targets & ~self.covered(rules)
            waiting[argued] = False
            return waiting

        rounds = (True, False) if self.permutations else (False,)
        turns = product(rounds, (False, True) if target == 0 else (False,))
        for turn, (only_confirmed, with_absence) in enumerate(turns):
            part = part_of(progress, 1 - 0.5**turn, 1 - 0.5 ** (turn + 1))
            unexplained = (example for example in argued if not self._explains(rules, example))
            is_done = left().sum() < limits.min_covered and next(unexplained, None) is None
            if is_done or not others.any():
                break
            if with_absence not in stages:
                allowed = ~self.absence | with_absence
                stages[with_absence] = Stage(self, target, targets, others, allowed, limits)
                stages[with_absence].measure_chance(part_of(part, 0, 0.8))
            stage = stages[with_absence]
            if not with_absence:
                earlier = stage.recheck(self.earlier.get(target, ()))
                # An unconfirmed rule waits, so as to take no examples from confirmed ones.
                rules += [rule for rule in earlier if rule.confirmed == only_confirmed]
            for example in argued:
                part(0.8)
                if not self._explains(rules, example):
                    rules += filter(None, [stage.explain(example)])
            rules += stage.cover(left(), only_confirmed, part_of(part, 0.8, 1))
        return list({frozenset(rule.conditions): rule for rule in rules + earlier}.values())

    def _explains(self, rules: list[FoundRule], example: int) -> bool:
        return any(
            rule.covered[example] and {*reasons} <= {*rule.conditions}
            for rule in rules
            for reasons in self.arguments[example]
            if rule.target == self.classes[example]
        )


class Stage:
    """Tells `targets` from `others` with the `allowed` conditions. The arrays are masks."""

    def __init__(
        self,
        recipe: Recipe,
        target: int,
        targets: np.ndarray,
        others: np.ndarray,
        allowed: np.ndarray,
        limits: Limits,
    ) -> None:
        self.recipe, self.target, self.limits = recipe, target, limits
        self.targets, self.others = targets, others
        self.all_p, self.all_n = targets.sum(), others.sum()
        support = np.count_nonzero(recipe.holds & targets[:, None], axis=0)
        self.columns = np.flatnonzero(allowed & (support >= limits.min_covered))
        # Between equal rules: absences are hard to act on, and common conditions are safer.
        ties = recipe.absence * len(targets) * limits.max_conditions - support
        costs = CONDITION_COST + OBSCURITY_COST * recipe.obscurity + 1e-12 * ties
        self.costs = costs[self.columns]
        self.search = Search(recipe.holds[:, self.columns], limits)

    def measure_chance(self, progress: Progress) -> None:
        """Note the G that searches reach in shuffled data, with up to 0, 1, 2... conditions."""
        recipe, depth = self.recipe, self.limits.max_conditions
        shuffles = max(
            recipe.permutations, recipe.extreme_value_correction * EXTREME_VALUE_SHUFFLES
        )
        generator, rows = np.random.default_rng(recipe.seed), self.targets | self.others
        best, lucky = np.zeros((shuffles, depth + 1)), rows.copy()
        for done, row in enumerate(best):
            progress(done / shuffles)
            lucky[rows] = generator.permutation(rows.sum()) < self.all_p
            for length, (_, p, n) in enumerate(self.search.levels(lucky, rows & ~lucky, depth), 1):
                row[length] = likelihood_ratio(p, n, self.all_p, self.all_n).max(initial=0)
        #: Shuffles by lengths.
        self.chance = np.maximum.accumulate(best, axis=1)

    def cover(self, left: np.ndarray, only_confirmed: bool, progress: Progress) -> list[FoundRule]:
        """Take the best rule, drop the targets that it covers from those `left`, and repeat."""
        limits, found = self.limits, []

        def acceptable(rule: np.ndarray) -> bool:
            if not only_confirmed:
                return True
            covered = self._covered(self.columns[rule])
            p, n = self._counts(covered)
            # A rule could beat luck on the strength of targets that are already explained.
            adds_enough = (covered & left).sum() >= min(p, 2 * limits.min_covered)
            return adds_enough and self._beats_chance(p, n, len(rule))

        while left.sum() >= limits.min_covered:
            progress(1 - left.sum() / self.all_p)
            m = CONFIRMED_M if only_confirmed else limits.m
            ranking = partial(self._quality, all_p=left.sum(), m=m)
            depth = limits.max_conditions
            best = self.search.best(left, self.others, depth, ranking, self.costs, acceptable)
            if best is None:
                break
            rule = self._judged(self.columns[best].tolist(), len(best))
            rule.confirmed = only_confirmed
            found.append(rule)
            left &= ~rule.covered
        return found

    def recheck(self, rules: Sequence[Conjunction]) -> list[FoundRule]:
        """Those of some rules from other data that are accurate here too."""
        counts = {rule: self._counts(self._covered(rule)) for rule in rules}
        return [
            self._judged(rule, len(rule))
            for rule, (p, n) in counts.items()
            if self.limits.accurate(p, n) and p * self.all_n > n * self.all_p
        ]

    def explain(self, example: int) -> FoundRule | None:
        """The best rule that covers the example and is grown from one of its arguments."""
        true_of_it = self.recipe.holds[example, self.columns]
        columns = self.columns[true_of_it]
        search = Search(self.recipe.holds[:, columns], self.limits)
        ranking = partial(self._quality, all_p=self.all_p, m=self.limits.m)
        found = []
        for reasons in self.recipe.arguments[example]:
            covered = self._covered(reasons)
            if self.limits.accurate(*self._counts(covered)):
                found.append(self._judged(reasons, 0))
                continue
            targets, others = self.targets & covered, self.others & covered
            room = self.limits.max_conditions - len(reasons)
            best = search.best(targets, others, room, ranking, self.costs[true_of_it])
            if best:
                found.append(self._judged([*reasons, *columns[best].tolist()], len(best)))
        return max(found, key=lambda rule: rule.quality, default=None)

    def _covered(self, conditions: Iterable[int]) -> np.ndarray:
        return np.all(self.recipe.holds[:, list(conditions)], axis=1)

    def _counts(self, covered: np.ndarray) -> tuple[Counts, Counts]:
        return np.count_nonzero(covered & self.targets), np.count_nonzero(covered & self.others)

    def _judged(self, conditions: Sequence[int], searched: int) -> FoundRule:
        covered = self._covered(conditions)
        p, n = self._counts(covered)
        quality = float(self._quality(p, n, searched, self.all_p, self.limits.m))
        confirmed = self._beats_chance(p, n, searched)
        return FoundRule(self.target, tuple(conditions), searched, quality, confirmed, covered)

    def _beats_chance(self, p: int, n: int, length: int) -> bool:
        if not self.recipe.permutations or p * self.all_n <= n * self.all_p:
            return False
        luck = self.chance[: self.recipe.permutations, length].max(initial=self.search.critical)
        return bool(likelihood_ratio(p, n, self.all_p, self.all_n) > luck + 1e-9)

    def _quality(self, p: Counts, n: Counts, length: int, all_p: int, m: float) -> Counts:
        believed = p
        if self.recipe.extreme_value_correction and length:
            median = np.median(self.chance[:EXTREME_VALUE_SHUFFLES, length])
            believed = corrected_count(p, n, all_p, self.all_n, median)
        return m_estimate(believed, p + n - believed, all_p / (all_p + self.all_n), m)


@dataclass
class UncoveredClassifier:
    """Logistic regression on conditions. With no conditions, it gives the majority."""

    conditions: list[Condition]
    weights: np.ndarray  # conditions by classes
    intercepts: np.ndarray

    @classmethod
    def majority(cls, recipe: Recipe, covered: np.ndarray, size: int) -> UncoveredClassifier:
        """`size` is the number of classes, of which some may have no examples."""
        left = recipe.classes if covered.all() else recipe.classes[~covered]
        return cls([], np.zeros((0, size)), np.log(np.bincount(left, minlength=size) + 0.5))

    @classmethod
    def fit(cls, recipe: Recipe, conditions: list[Condition], size: int) -> UncoveredClassifier:
        """On the recipe's conditions of presence."""
        conditions = list(compress(conditions, ~recipe.absence))
        holds = sparse.csr_array(recipe.holds[:, ~recipe.absence])
        fitted = LogisticRegression(max_iter=1000, tol=1e-3).fit(holds, recipe.classes)
        weights, intercepts = np.zeros((len(conditions), size)), np.full(size, -np.inf)
        intercepts[fitted.classes_] = 0
        # Of two classes, only the second has weights.
        weighted = fitted.classes_[-len(fitted.coef_) :]
        weights[:, weighted], intercepts[weighted] = fitted.coef_.T, fitted.intercept_
        return cls(conditions, weights, intercepts)

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        holds = evaluate(self.conditions, values, rows)
        return softmax(sparse.csr_array(holds) @ self.weights + self.intercepts, axis=1)
