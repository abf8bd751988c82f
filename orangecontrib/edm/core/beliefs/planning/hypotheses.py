"""Splitting hypotheses into what must be solved and what only renames actions.

Buttons are actions that each have one of a few shared effects. Values depend on how many buttons
have each effect, not on which do. So a hypothesis is a world, which is solved, and an arrangement
of that world's effects over the buttons. In a task without buttons, each hypothesis is a world.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.errors import InputError

MOST_POLICY_CELLS = 100_000_000
MOST_ARRANGEMENTS = 500_000
MOST_TOPICS = 64  # No shortcut brings more than this within the limits.
HOW_TO_SHRINK = "Remove topics or beliefs, or split the Beliefs sheet and run each part alone"


class Arrangements:
    """All ways to give each button a slot, so that slot i goes to `copies[i]` buttons.

    A world has a slot for each effect that occurs in it.
    """

    def __init__(self, copies: tuple[int, ...]) -> None:
        self.copies = copies
        self.buttons = sum(copies)
        self.count = math.factorial(self.buttons) // math.prod(map(math.factorial, copies))

    def branch(self, partial: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Give one more button a slot, in every way that the partial arrangements allow.

        Returns, for each slot, the rows that have room for it, and those rows with it appended.
        """
        parents = [
            np.flatnonzero((partial == slot).sum(axis=1) < copies)
            for slot, copies in enumerate(self.copies)
        ]
        slots = np.repeat(np.arange(len(parents), dtype=np.int8), [*map(len, parents)])
        return parents, np.column_stack([partial[np.concatenate(parents)], slots])

    @cached_property
    def partials(self) -> list[np.ndarray]:
        """For each k from 0, the slots of the first k buttons by (arrangement, button)."""
        partials = [np.empty((1, 0), dtype=np.int8)]
        for _ in range(self.buttons):
            partials.append(self.branch(partials[-1])[1])
        return partials

    @cached_property
    def indicator(self) -> sparse.csr_array:
        """A row for each arrangement, with a 1 at each (slot, button) that it holds."""
        columns = self.partials[-1].astype(np.int32) * self.buttons + range(self.buttons)
        return ones_at(columns, len(self.copies) * self.buttons)

    def weigh(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum the products of `weights[slot, button, column]`, listing no arrangement.

        Returns the sum, and the part of it in which each button has each slot. It is a
        forward-backward pass over the buttons, whose state is how often each slot is taken.
        """
        before = self.forward(weights, np.add)
        after = {self.copies: np.ones_like(before[self.copies])}
        parts = np.zeros_like(weights)
        for source, target, slot, button in reversed(self._edges):
            onward = after[target] * weights[slot, button]
            part = parts[slot, button]
            part += onward * before[source]
            if source in after:
                onward += after[source]
            after[source] = onward
        return before[self.copies], parts

    def forward(self, weights: np.ndarray, combine: np.ufunc) -> dict[tuple[int, ...], np.ndarray]:
        """By how often each slot is taken: the sum, or maximum, of the products that lead there."""
        reached = {(0,) * len(self.copies): np.ones(weights.shape[2], weights.dtype)}
        for source, target, slot, button in self._edges:
            product = reached[source] * weights[slot, button]
            if target in reached:
                combine(product, reached[target], out=product)
            reached[target] = product
        return reached

    @cached_property
    def _edges(self) -> list[tuple[tuple[int, ...], tuple[int, ...], int, int]]:
        """How often each slot is taken before and after a button takes one, the slot and button."""
        fillings = itertools.product(*(range(copies + 1) for copies in self.copies))
        return [
            (taken, (*taken[:slot], count + 1, *taken[slot + 1 :]), slot, sum(taken))
            for taken in fillings
            for slot, count in enumerate(taken)
            if count < self.copies[slot]
        ]


class Hypotheses:
    """All hypotheses of a task. `effect_moves` is by (effect, state)."""

    def __init__(self, task: Task) -> None:
        self.task = task
        effects = _shared_effects(task) if len(task.topics) <= MOST_TOPICS else {}
        self.buttons = [int(task.topics[topic].actions[0]) for topic in effects]
        self.other_topics = [topic for topic in range(len(task.topics)) if topic not in effects]
        self.other_actions = [a for a in range(len(task.actions)) if a not in self.buttons]
        distinct = list(dict.fromkeys(itertools.chain(*effects.values())))
        self.effect_moves = np.array(distinct, dtype=np.int32).reshape(-1, task.live_states)
        self._other_sizes = [len(task.topics[topic].beliefs) for topic in self.other_topics]
        self.worlds = _multisets(len(effects), len(distinct)) * math.prod(self._other_sizes)
        # By (belief, button and effect), this has a 1 where a belief gives that button that effect.
        table = sparse.lil_array((len(task.prior), len(effects) * len(distinct)))
        for button, (topic, by_belief) in enumerate(effects.items()):
            for belief, effect in enumerate(by_belief, task.firsts[topic]):
                table[belief, button * len(distinct) + distinct.index(effect)] = 1
        self.belief_effects = table.tocsr()

    def check_size(self, betas: int) -> None:
        task, buttons, effects = self.task, len(self.buttons), len(self.effect_moves)
        slots = min(buttons, effects) + len(self.other_actions)
        fitting = MOST_POLICY_CELLS // (betas * slots * task.live_states)
        size = f"The task is too large: its {len(task.topics):,} topics make"
        size += f" {count_in_words(task.hypotheses)} hypotheses"
        if self.worlds > fitting:
            raise InputError(
                f"{size}, which need {count_in_words(self.worlds)} solutions. With "
                f"{task.live_states:,} states, {len(task.actions):,} actions and {betas} betas, "
                f"the limit is {fitting:,}. {HOW_TO_SHRINK}, or use fewer states or betas."
            )
        evenest = tuple(Counter(button % effects for button in range(buttons)).values())
        if Arrangements(evenest).count > MOST_ARRANGEMENTS:
            raise InputError(
                f"{size}, as {buttons} actions share {effects} effects. The limit is "
                f"{MOST_ARRANGEMENTS:,} ways to hand out one set of effects. {HOW_TO_SHRINK}."
            )

    def effects_by_copies(self) -> dict[tuple[int, ...], list[list[int]]]:
        """Each multiset of effects, filed under how many copies it has of each."""
        by_copies = defaultdict(list)
        all_effects = range(len(self.effect_moves))
        for multiset in itertools.combinations_with_replacement(all_effects, len(self.buttons)):
            counted = dict(Counter(multiset).most_common())
            by_copies[tuple(counted.values())].append(list(counted))
        return by_copies

    def other_beliefs(self) -> np.ndarray:
        """Each choice of beliefs that are not about buttons, by (choice, topic)."""
        beliefs = np.zeros((math.prod(self._other_sizes), len(self.task.topics)), dtype=np.int32)
        rest = np.arange(len(beliefs))
        for topic, size in zip(self.other_topics, self._other_sizes, strict=True):
            rest, beliefs[:, topic] = np.divmod(rest, size)
        return beliefs


def ones_at(columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix whose rows have a 1 in each of their `columns`."""
    rows, per_row = columns.shape
    layout = np.ones(columns.size), columns.ravel(), np.arange(rows + 1) * per_row
    return sparse.csr_array(layout, shape=(rows, width))


def count_in_words(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"


def _multisets(buttons: int, effects: int) -> int:
    return math.comb(buttons + effects - 1, buttons) if buttons else 1


def _shared_effects(task: Task) -> dict[int, list[tuple[int, ...]]]:
    """The topics that are best treated as buttons, with the moves of each of their beliefs."""
    changed = [set(topic.actions.tolist()) for topic in task.topics]
    claims = Counter(itertools.chain(*changed))
    effects = {}
    for index, (topic, actions) in enumerate(zip(task.topics, changed, strict=True)):
        if len(actions) == 1 and claims[topic.actions[0]] == 1:
            moves = np.tile(task.true_moves[topic.actions[0]], (len(topic.beliefs), 1))
            moves[:, topic.states] = topic.moves
            effects[index] = [*map(tuple, moves.tolist())]
    offered = {topic: frozenset(moves) for topic, moves in effects.items()}

    def saving(topics: list[int]) -> float:
        """The log of how many times fewer solutions these topics need as buttons."""
        pool = frozenset().union(*(offered[topic] for topic in topics))
        listed = sum(math.log(len(effects[topic])) for topic in topics)
        return listed - math.log(_multisets(len(topics), len(pool)))

    pools = list(dict.fromkeys(offered.values()))
    within = [[topic for topic in offered if offered[topic] <= pool] for pool in pools]
    touching = [[topic for topic in offered if offered[topic] & pool] for pool in pools]
    best = max([*within, *touching], key=saving, default=[])
    return {topic: effects[topic] for topic in best} if saving(best) > 1e-9 else {}
