"""Splitting hypotheses into what must be solved and what only renames actions.

Buttons are actions that each have one of a few shared effects. Values depend on how many buttons
have each effect, not on which do. So a hypothesis is a world, which is solved, and an arrangement
of that world's effects over the buttons. In a task without buttons, each hypothesis is a world.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.planning.arrangements import Arrangements
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.errors import InputError

MOST_POLICY_CELLS = 100_000_000
MOST_ARRANGEMENTS = 500_000
MOST_TOPICS = 64  # no shortcut brings more than this within the limits
HOW_TO_SHRINK = "Remove topics or beliefs, or split the Beliefs sheet and run each part alone"


@dataclass(frozen=True, eq=False)
class Family:
    """Worlds whose effects have the same numbers of copies, and so the same arrangements.

    A world's slots are its effects, then the actions that are not buttons.
    """

    arrangements: Arrangements
    effects: np.ndarray  # by (world, slot)
    beliefs: np.ndarray  # by (world, topic); 0 for the topics of buttons

    def __len__(self) -> int:
        return len(self.effects)


class Hypotheses:
    """All hypotheses of a task. `effect_of[button]` gives the effect of each of its beliefs."""

    def __init__(self, task: Task, *, shortcut: bool = True) -> None:
        self.task = task
        effects = _shared_effects(task) if shortcut and len(task.topics) <= MOST_TOPICS else {}
        self.button_topics = list(effects)
        self.buttons = [int(task.topics[topic].actions[0]) for topic in effects]
        self.other_topics = [topic for topic in range(len(task.topics)) if topic not in effects]
        self.other_actions = [a for a in range(len(task.actions)) if a not in self.buttons]
        distinct = {e: i for i, e in enumerate(dict.fromkeys(itertools.chain(*effects.values())))}
        self.effect_moves = np.array([*distinct], dtype=np.int32).reshape(-1, task.live_states)
        self.effect_of = [np.array([*map(distinct.get, each)]) for each in effects.values()]
        self.other_sizes = [len(task.topics[topic].beliefs) for topic in self.other_topics]
        self.worlds = _multisets(len(effects), len(distinct)) * math.prod(self.other_sizes)

    @cached_property
    def belief_effects(self) -> sparse.csr_array:
        """By (belief, button and effect): 1 where a belief gives that button that effect."""
        size, spans = len(self.effect_moves), self.task.spans
        table = sparse.lil_array((len(self.task.prior), len(self.buttons) * size))
        for button, topic in enumerate(self.button_topics):
            table[np.r_[spans[topic]], button * size + self.effect_of[button]] = 1
        return table.tocsr()

    def check_size(self, betas: int) -> None:
        task, buttons, effects = self.task, len(self.buttons), len(self.effect_moves)
        slots = min(buttons, effects) + len(self.other_actions)
        cells = self.worlds * betas * slots * task.live_states
        size = f"The task is too large: its {len(task.topics):,} topics make"
        size += f" {count_in_words(task.hypotheses)} hypotheses"
        if cells > MOST_POLICY_CELLS:
            fitting = MOST_POLICY_CELLS // (betas * slots * task.live_states)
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

    def families(self) -> list[Family]:
        by_copies = defaultdict(list)
        all_effects = range(len(self.effect_moves))
        for multiset in itertools.combinations_with_replacement(all_effects, len(self.buttons)):
            counted = Counter(multiset).most_common()
            by_copies[tuple(count for _, count in counted)].append([e for e, _ in counted])
        others = np.zeros((math.prod(self.other_sizes), len(self.task.topics)), dtype=np.int32)
        rest = np.arange(len(others))
        for topic, size in zip(self.other_topics, self.other_sizes, strict=True):
            rest, others[:, topic] = np.divmod(rest, size)
        families = [
            Family(
                Arrangements(copies),
                np.repeat(np.array(effects, dtype=int), len(others), axis=0),
                np.tile(others, (len(effects), 1)),
            )
            for copies, effects in by_copies.items()
        ]
        # Once the largest are weighed, more of the rest are seen to be negligible.
        return sorted(families, key=lambda family: -family.arrangements.count)

    def moves(self, family: Family) -> np.ndarray:
        """Moves by (world, slot, state)."""
        others = self.task.believed_moves(family.beliefs)[:, self.other_actions]
        return np.concatenate([self.effect_moves[family.effects], others], axis=1)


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
        pool = frozenset().union(*(offered[topic] for topic in topics))
        listed = sum(math.log(len(effects[topic])) for topic in topics)
        return listed - math.log(_multisets(len(topics), len(pool)))

    pools = list(dict.fromkeys(offered.values()))
    within = [[topic for topic in offered if offered[topic] <= pool] for pool in pools]
    touching = [[topic for topic in offered if offered[topic] & pool] for pool in pools]
    best = max([*within, *touching], key=saving, default=[])
    return {topic: effects[topic] for topic in best} if saving(best) > 1e-9 else {}
