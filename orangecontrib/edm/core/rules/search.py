"""Beam search for conjunctions of conditions that pick out the target examples.

Throughout, a rule covers p of the P target examples, and n of the N others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtri, ndtri_exp

from orangecontrib.edm.core.errors import InputError

Counts = Any  # a number, or an array of them

GUMBEL_SCALE = 2


def m_estimate(p: Counts, n: Counts, prior: float, m: float) -> Counts:
    return (p + m * prior) / (p + n + m)


def likelihood_ratio(p: Counts, n: Counts, all_p: Counts, all_n: Counts) -> Counts:
    """G = 2 Σ observed ln(observed / expected), over the whole 2×2 table."""
    covered, total = p + n, all_p + all_n
    cells = _xlogx(p) + _xlogx(n) + _xlogx(all_p - p) + _xlogx(all_n - n)
    margins = _xlogx(covered) + _xlogx(total - covered) + _xlogx(all_p) + _xlogx(all_n)
    return 2 * (cells - margins + _xlogx(total))


def critical_value(significance: float) -> float:
    """The G that chance exceeds with this probability: 3.841 for 0.05."""
    return float(ndtri(significance / 2) ** 2)


def corrected_count(p: Counts, n: Counts, all_p: int, all_n: int, median: Counts) -> Counts:
    """The extreme value correction (Možina, Demšar, Žabkar and Bratko, 2006).

    The best G that a search finds in shuffled data follows a Gumbel curve with this `median`.
    The result is the p at which a single rule of the same coverage, chosen beforehand, would be
    as surprising as this one is among the winners of searches.
    """
    location = median + GUMBEL_SCALE * np.log(np.log(2))
    z = (likelihood_ratio(p, n, all_p, all_n) - location) / GUMBEL_SCALE
    # Far out, the tail is exp(-z) to the last digit, and the exact form underflows.
    log_tail = np.where(z > 30, -z, np.log(-np.expm1(-np.exp(-np.clip(z, -30, 30)))))
    wanted = ndtri_exp(np.minimum(log_tail, log_ndtr(0))) ** 2
    covered = p + n
    low, high = covered * all_p / (all_p + all_n), p
    for _ in range(30):
        middle = (low + high) / 2
        enough = likelihood_ratio(middle, covered - middle, all_p, all_n) >= wanted
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def _xlogx(x: Counts) -> Counts:
    return x * np.log(np.maximum(x, 1e-300, dtype=float))


MAX_CONDITIONS = 10
MAX_BEAM_WIDTH = 200

#: The quality of rules, from their p, their n and their length.
Ranking = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class Limits:
    """What a rule must meet, and how widely to look for one."""

    min_accuracy: float = 0.9
    significance: float = 0.05
    max_conditions: int = 3
    min_covered: int = 5
    beam_width: int = 20
    m: float = 20.0

    def __post_init__(self) -> None:
        for name, valid, wanted in (
            ("min_accuracy", 0 <= self.min_accuracy < 1, "at least 0 and below 1"),
            ("significance", 0 < self.significance <= 1, "above 0 and at most 1"),
            ("max_conditions", 0 < self.max_conditions <= MAX_CONDITIONS, f"1 to {MAX_CONDITIONS}"),
            ("min_covered", self.min_covered >= 1, "at least 1"),
            ("beam_width", 1 <= self.beam_width <= MAX_BEAM_WIDTH, f"1 to {MAX_BEAM_WIDTH}"),
            ("m", self.m >= 0, "at least 0"),
        ):
            if not valid:
                raise InputError(f"{name} is {getattr(self, name)}, but must be {wanted}.")

    def accurate(self, p: np.ndarray, n: np.ndarray) -> np.ndarray:
        return (p >= self.min_covered) & (p / np.maximum(p + n, 1) > self.min_accuracy)


class Candidates(NamedTuple):
    """The accurate rules of one length: a row of conditions each, and what they cover."""

    conditions: np.ndarray
    p: np.ndarray
    n: np.ndarray


class Search:
    """Searches over one matrix, examples by conditions, that says which conditions hold."""

    def __init__(self, holds: np.ndarray, limits: Limits) -> None:
        self.limits = limits
        self.critical = critical_value(limits.significance)
        self.by_condition = np.ascontiguousarray(holds.T)
        # Narrow integers are summed several at a time.
        self.by_example = holds.astype(np.uint16 if len(holds) < 2**16 else np.int32, order="C")

    def levels(self, targets: np.ndarray, others: np.ndarray, depth: int) -> list[Candidates]:
        """The accurate rules of 1 to `depth` conditions whose last condition is significant."""
        limits = self.limits
        all_p, all_n = int(targets.sum()), int(others.sum())
        rules, covers = np.zeros((1, 0), int), np.ones((1, len(targets)), bool)
        rule_p, rule_n = np.array([all_p]), np.array([all_n])
        p_alone, n_alone = self._counts(covers, targets, others)
        found: list[Candidates] = []
        while len(rules) and len(found) < depth:
            # Of a rule that covers most examples, it is quicker to count those that it leaves out.
            wide = 2 * (rule_p + rule_n) > all_p + all_n
            p, n = self._counts(covers ^ wide[:, None], targets, others)
            p[wide], n[wide] = p_alone - p[wide], n_alone - n[wide]
            rule, condition, p, n = self._significant(p, n, rule_p, rule_n)
            accurate = limits.accurate(p, n)
            conditions = np.column_stack([rules[rule[accurate]], condition[accurate]])
            found.append(Candidates(conditions, p[accurate], n[accurate]))
            if len(found) == depth:
                break
            beam = self._beam(p, n, all_p, all_n, rules.sum(axis=1)[rule] + condition)
            rules = np.column_stack([rules[rule[beam]], condition[beam]])
            covers = covers[rule[beam]] & self.by_condition[condition[beam]]
            rule_p, rule_n = p[beam], n[beam]
        return found

    def best(
        self,
        targets: np.ndarray,
        others: np.ndarray,
        depth: int,
        ranking: Ranking,
        costs: np.ndarray,
        acceptable: Callable[[np.ndarray], bool] = lambda _rule: True,
    ) -> list[int] | None:
        """The best accurate, acceptable rule whose conditions are all significant.

        Its quality is lowered by the `costs` of its conditions.
        """
        levels = self.levels(targets, others, depth)
        rules = [rule for level in levels for rule in level.conditions]
        merits = [
            ranking(p, n, conditions.shape[1]) - costs[conditions].sum(axis=1)
            for conditions, p, n in levels
        ]
        for index in np.argsort(-np.concatenate([[], *merits]), kind="stable"):
            if acceptable(rules[index]) and self._all_significant(rules[index], targets, others):
                return rules[index].tolist()
        return None

    def _all_significant(
        self, conditions: np.ndarray, targets: np.ndarray, others: np.ndarray
    ) -> bool:
        """Whether each condition significantly improves on the rule without it.

        The conditions share the significance level (Bonferroni), so it holds for all at once.
        """
        holds = self.by_condition[conditions]
        failures = len(conditions) - holds.sum(axis=0)
        covers = np.vstack([failures == 0, failures == ~holds])
        p, n = (covers & targets).sum(axis=1), (covers & others).sum(axis=1)
        gains = p[0] * n[1:] > n[0] * p[1:]
        critical = critical_value(self.limits.significance / len(conditions))
        return bool(np.all(gains & (likelihood_ratio(p[0], n[0], p[1:], n[1:]) >= critical)))

    def _counts(
        self, covers: np.ndarray, targets: np.ndarray, others: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """p and n for each rule with each further condition, from one matrix product."""
        both = np.vstack([covers & targets, covers & others])
        cells = np.flatnonzero(both)
        bounds = np.searchsorted(cells, np.arange(len(both) + 1) * len(targets))
        ones = np.ones(len(cells), self.by_example.dtype)
        rows = sparse.csr_array((ones, cells % len(targets), bounds), shape=both.shape)
        # Stored by columns, the product reads each example once, and not once for each rule.
        counts = rows.tocsc() @ self.by_example
        return counts[: len(covers)], counts[len(covers) :]

    def _significant(
        self, p: np.ndarray, n: np.ndarray, rule_p: np.ndarray, rule_n: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """Rule, condition, p and n where the condition significantly improves the rule."""
        # G is at most twice Pearson's statistic, which is cheaper and rules out most of the pairs.
        total = (rule_p + rule_n).astype(np.float32)[:, None]
        share = rule_p.astype(np.float32)[:, None] / np.maximum(total, 1)
        covered = (p + n).astype(np.float32)
        excess = p - covered * share
        least = self.critical / 2 * share * (1 - share) / np.maximum(total, 1)
        promising = excess * np.abs(excess) > covered * (total - covered) * least
        cells = np.flatnonzero(promising & (p >= self.limits.min_covered))
        rule, condition = np.divmod(cells, p.shape[1])
        p, n = p.ravel()[cells].astype(int), n.ravel()[cells].astype(int)
        passed = likelihood_ratio(p, n, rule_p[rule], rule_n[rule]) >= self.critical
        passed &= p * rule_n[rule] > n * rule_p[rule]
        return rule[passed], condition[passed], p[passed], n[passed]

    def _beam(
        self, p: np.ndarray, n: np.ndarray, all_p: int, all_n: int, identity: np.ndarray
    ) -> np.ndarray:
        """The rules to refine: half by quality and half by G, none that is already pure."""
        open_rules = np.flatnonzero(n > 0)
        p, n, width = p[open_rules], n[open_rules], self.limits.beam_width
        quality = m_estimate(p, n, all_p / max(all_p + all_n, 1), self.limits.m)
        chosen: dict[tuple, int] = {}
        for scores, room in ((quality, width // 2), (likelihood_ratio(p, n, all_p, all_n), width)):
            for index in _best(scores, 4 * width).tolist():
                if len(chosen) >= room:
                    break
                # The same conditions come up in several orders.
                chosen.setdefault((p[index], n[index], identity[open_rules[index]]), index)
        return open_rules[list(chosen.values())]


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, in order; ties go to the earlier place."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")]
