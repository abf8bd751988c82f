"""The policies of all hypotheses of a task: the slow part, which does not depend on any log."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.planning.aimless import aimless_advantage
from orangecontrib.edm.core.beliefs.planning.hypotheses import Family, Hypotheses
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.planning.single_beliefs import SingleBeliefs
from orangecontrib.edm.core.beliefs.planning.threads import map_parts
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

SAME_POLICY = 1e-6  # in log probability
STATES_FOR_THREADS = 20_000  # over all worlds


@dataclass(frozen=True, eq=False)
class SolvedFamily(Family):
    moves: np.ndarray  # by (world, slot, state)
    copies: np.ndarray  # by slot
    log_policy: np.ndarray  # by (slot, state, beta, world)
    unsettled: int
    held: sparse.csr_array  # by (world, belief): 1 for its beliefs, those about buttons aside
    all_effects: int  # how many effects the buttons share, in this world or any other

    @cached_property
    def policy(self) -> np.ndarray:
        """Probabilities by (world, slot, beta, state)."""
        return np.exp(self.log_policy.transpose(3, 0, 2, 1), order="C")

    @cached_property
    def float32_log_policy(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Tables with a column for each (beta above 0, world): one for each slot of the buttons,
        with a row for each state and then a row that marks each effect, and one for the others."""
        slots, states, betas, _ = self.log_policy.shape
        table = np.maximum(self.log_policy[:, :, 1:], -1e30).astype(np.float32)
        table = table.reshape(slots, states, -1)
        marks = np.eye(self.all_effects, dtype=np.float32)
        buttons = [
            np.vstack([table[slot], np.tile(marks[:, effects], betas - 1)])
            for slot, effects in enumerate(self.effects.T)
        ]
        return buttons, table[len(buttons) :].reshape(-1, table.shape[2]).astype(float)

    def float32_policy(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In single precision: P by (slot, beta, world, state), and its entropy over actions."""
        slots, _, betas, worlds = self.log_policy.shape
        policy = np.empty((slots, betas, len(states), worlds), dtype=np.float32)
        entropy = np.zeros(policy.shape[1:], dtype=np.float32)
        for slot, (place, state) in itertools.product(range(slots), enumerate(states)):
            # Numbers near the smallest that the type holds are slow to multiply.
            rough = np.maximum(self.log_policy[slot, state], -25).astype(np.float32)
            rough *= np.exp(rough, out=policy[slot, :, place])
            entropy[:, place] -= float(self.copies[slot]) * rough
        policy = policy.swapaxes(2, 3)
        # For buttons it goes into a sparse product, which needs a contiguous array.
        return policy.copy() if self.arrangements.buttons else policy, entropy.swapaxes(1, 2)


class Solution:
    """The first beta is always 0, even if it has no weight: fit is measured against it."""

    def __init__(
        self,
        task: Task,
        planner: Planner,
        betas: np.ndarray,
        *,
        aimless: bool = False,
        shortcut: bool = True,
        progress: Progress = no_progress,
    ) -> None:
        self.task = task
        self.aimless = aimless_advantage(task) if aimless else None
        self.betas = np.unique([0, *betas])
        self.beta_weights = (self.betas[:, None] == betas).mean(axis=1)
        self.hypotheses = hypotheses = Hypotheses(task, shortcut=shortcut)
        hypotheses.check_size(len(self.betas))
        families, progress = hypotheses.families(), rising(progress)
        done = np.cumsum([0, *map(len, families)]) / hypotheses.worlds

        def solve(index: int) -> SolvedFamily:
            family, stage = families[index], part_of(progress, *done[index : index + 2])
            moves = hypotheses.moves(family)
            copies = np.array([*family.arrangements.copies, *[1.0] * len(hypotheses.other_actions)])
            solved = planner.log_policies(task, moves, self.betas, copies=copies, progress=stage)
            unsolved = family.arrangements, family.effects, family.beliefs
            return SolvedFamily(
                *unsolved, moves, copies, *solved, self._held(family), len(hypotheses.effect_moves)
            )

        heavy = hypotheses.worlds * task.live_states >= STATES_FOR_THREADS
        self.families = map_parts(solve, range(len(families)), heavy=heavy)
        self.unsettled = sum(family.unsettled for family in self.families)
        self.singles = SingleBeliefs(task, planner, self.betas, part_of(progress, 1, 1))

    @cached_property
    def float32_policies(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [family.float32_policy(self.task.possible_starts) for family in self.families]

    def _held(self, family: Family) -> sparse.csr_array:
        topics = self.hypotheses.other_topics
        columns = (family.beliefs[:, topics] + self.task.firsts[topics]).ravel()
        parts = np.ones(len(columns)), columns, np.arange(len(family) + 1) * len(topics)
        return sparse.csr_array(parts, shape=(len(family), len(self.task.prior)))

    def twins(self) -> list[tuple[int, int, int]]:
        """(topic, belief, belief) for beliefs that predict the same choice in every state."""
        hypotheses, found = self.hypotheses, []
        for topic, effects in zip(hypotheses.button_topics, hypotheses.effect_of, strict=True):
            first = [effects.tolist().index(effect) for effect in effects]
            found += [(topic, twin, belief) for belief, twin in enumerate(first) if twin != belief]
        for topic in hypotheses.other_topics:
            # One world sorts out nearly all pairs, which saves comparing them in every world.
            family = self.families[0]
            suspects: dict[bytes, int] = {}
            available = family.moves[0] != UNAVAILABLE
            available[:, self.task.is_imagined[: self.task.live_states]] = False
            for belief, world in enumerate(np.unique(family.beliefs[:, topic], True)[1]):
                key = (family.log_policy[:, :, -1, world][available].round(4) + 0.0).tobytes()
                twin = suspects.setdefault(key, belief)
                if twin != belief and self._always_alike(topic, twin, belief):
                    found.append((topic, twin, belief))
        return found

    def _always_alike(self, topic: int, first: int, second: int) -> bool:
        return all(
            np.allclose(
                by_state.compress(family.beliefs[:, topic] == first, axis=-1),
                by_state.compress(family.beliefs[:, topic] == second, axis=-1),
                rtol=0,
                atol=SAME_POLICY,
            )
            for family in self.families
            for by_state in family.log_policy[:, self.task.real_states, -1]
        )
