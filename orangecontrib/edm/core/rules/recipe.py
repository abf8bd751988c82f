"""The recipe of Možina and Lazar (2018): n-rules, n-rules with absence, then p-rules.

Class 0 is the one that n-rules predict. Every other class gets p-rules.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.search import Limits
from orangecontrib.edm.core.rules.stage import ChanceLevels, FoundRule, Stage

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
            if not others.any() or not (
                waiting or self._left(targets, rules).sum() >= limits.min_covered
            ):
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
                explained = self._explains(rules, example)
                if not explained and (rule := stage.explain(example, self.arguments[example])):
                    rules.append(rule)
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
