"""The recipe of Možina and Lazar (2018): n-rules, n-rules with absence, then p-rules.

Class 0 is the one that n-rules predict. Every other class gets p-rules.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.search import Limits
from orangecontrib.edm.core.rules.stage import Found, Stage

#: An n-rule is dropped when fewer examples than this depend on it alone.
LEAST_OWN_EXAMPLES = 4

#: For an example, its arguments, each being the conditions that are its reasons.
Arguments = Mapping[int, Sequence[tuple[int, ...]]]


@dataclass
class Learned:
    #: Each rule with its class: the confirmed first, then n-rules first, then by quality.
    rules: list[tuple[int, Found]]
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

    def learn(self, progress: Progress = no_progress) -> Learned:
        wrong, positive = self.classes == 0, np.unique(self.classes[self.classes > 0]).tolist()
        edges = np.linspace(0, 1, len(positive) + 3)
        parts = [part_of(progress, edges[i], edges[i + 1]) for i in range(len(edges) - 1)]

        n_rules = self._stage(wrong, ~wrong, ~self.absence, self.limits, parts[0])
        anything = np.ones_like(self.absence)
        n_rules += self._stage(wrong, ~wrong, anything, self.limits, parts[1], n_rules)
        beyond_chance = any(rule.unbeaten for rule in n_rules)
        n_rules = self._without_idle(n_rules, wrong)
        rules, clear = [(0, rule) for rule in n_rules], ~self.covered(n_rules)
        for target, part in zip(positive, parts[2:], strict=True):
            rules += [(target, rule) for rule in self._p_rules(self.classes == target, clear, part)]

        beyond_chance |= any(rule.unbeaten for _, rule in rules)
        only_chance = bool(self.permutations and rules) and not beyond_chance
        rules = [] if only_chance else rules
        rules.sort(key=lambda pair: (not pair[1].confirmed, pair[0], -pair[1].quality))
        unexplained = [
            example
            for example in self.arguments
            if not self._explains([r for c, r in rules if c == self.classes[example]], example)
        ]
        return Learned(rules, only_chance, unexplained)

    def _p_rules(self, mine: np.ndarray, clear: np.ndarray, progress: Progress) -> list[Found]:
        targets, others, presence = mine & clear, ~mine & clear, ~self.absence
        if not self.limits.accurate(targets.sum(), others.sum()):
            return self._stage(targets, others, presence, self.limits, progress)
        # The n-rules have left too few counter-examples for a condition to be significant, so
        # conditions are tested against all of them. Accuracy is still judged on those left.
        lenient = replace(self.limits, min_accuracy=0)
        rules = self._stage(targets, ~mine, presence, lenient, progress)
        covers = [self.covered([rule]) for rule in rules]
        return [
            rule
            for rule, covered in zip(rules, covers, strict=True)
            if self.limits.accurate((covered & targets).sum(), (covered & others).sum())
        ]

    def _stage(
        self,
        targets: np.ndarray,
        others: np.ndarray,
        allowed: np.ndarray,
        limits: Limits,
        progress: Progress,
        earlier: Sequence[Found] = (),
    ) -> list[Found]:
        """Rules for the targets that the `earlier` rules leave over."""
        if targets.sum() < limits.min_covered or not others.any():
            return []
        stage = Stage(self.holds, targets, others, self.absence, allowed, limits, self.seed)
        if self.extreme_value_correction:
            stage.correct_extreme_values(part_of(progress, 0, 0.2))
        rules: list[Found] = []
        unargued = np.ones_like(targets)
        for example, arguments in self.arguments.items():
            progress(0.2)
            unargued[example] = False
            open_question = targets[example] and not self._explains([*earlier, *rules], example)
            if open_question and (rule := stage.explain(example, arguments)):
                rules.append(rule)
        wanted = unargued & ~self.covered([*earlier, *rules])
        rules += stage.cover(wanted, part_of(progress, 0.2, 0.4))
        return stage.confirm(rules, self.permutations, part_of(progress, 0.4, 1))

    def _explains(self, rules: list[Found], example: int) -> bool:
        return any(
            self.holds[example, list(rule.conditions)].all() and {*reasons} <= {*rule.conditions}
            for rule in rules
            for reasons in self.arguments[example]
        )

    def _without_idle(self, rules: list[Found], targets: np.ndarray) -> list[Found]:
        """Drop rules that later ones have made needless: on new data they only add false alarms.

        A teacher's rule stays, and so does a stricter form of one other rule.
        """
        covers = {rule: self.covered([rule]) & targets for rule in rules}
        for rule in reversed(rules):
            rest = [covered for other, covered in covers.items() if other is not rule]
            own = (covers[rule] & ~np.any(rest, axis=0)).sum()
            stays = rule.searched < len(rule.conditions) or any(
                (covered >= covers[rule]).all() for covered in rest
            )
            if own < min(LEAST_OWN_EXAMPLES, self.limits.min_covered) and not stays:
                del covers[rule]
        return list(covers)

    def covered(self, rules: list[Found]) -> np.ndarray:
        """The examples that any of the rules covers."""
        covered = np.zeros(len(self.holds), bool)
        for rule in rules:
            covered |= self.holds[:, list(rule.conditions)].all(axis=1)
        return covered
