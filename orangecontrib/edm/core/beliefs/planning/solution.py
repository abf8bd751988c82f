"""The policies of all hypotheses of a task: the slow part, which does not depend on any log."""

from functools import cached_property

import numpy as np

from orangecontrib.edm.core.beliefs.planning.hypotheses import Arrangements, Hypotheses, ones_at
from orangecontrib.edm.core.beliefs.planning.policies import Planner, map_parts
from orangecontrib.edm.core.beliefs.planning.single_beliefs import SingleBeliefs
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

STATES_FOR_THREADS = 20_000  # over all worlds
LOWEST_LOG_CHANCE = -25  # Much smaller numbers are slow to multiply in single precision.


class Family:
    """Worlds whose effects have the same numbers of copies, and so the same arrangements.

    A world's slots are its effects, then the actions that are not buttons.

    Attributes
    ----------
    effects : by (world, slot).
    held : by (world, belief), 1 for each of the world's beliefs that is not about a button.
    moves : by (world, slot, state).
    log_policy : by (slot, state, beta, world), once `solve` has been called.
    """

    def __init__(
        self, hypotheses: Hypotheses, copies: tuple[int, ...], effects: list[list[int]]
    ) -> None:
        self._task = task = hypotheses.task
        self.arrangements = Arrangements(copies)
        self._copies = np.array([*copies, *[1.0] * len(hypotheses.other_actions)])
        others = hypotheses.other_beliefs()
        self.effects = np.repeat(np.array(effects, dtype=int), len(others), axis=0)
        beliefs = np.tile(others, (len(effects), 1))
        self.held = ones_at((beliefs + task.firsts)[:, hypotheses.other_topics], len(task.prior))
        other_moves = task.believed_moves(beliefs)[:, hypotheses.other_actions]
        self.moves = np.concatenate([hypotheses.effect_moves[self.effects], other_moves], axis=1)

    def __len__(self) -> int:
        return len(self.effects)

    def solve(self, planner: Planner, betas: np.ndarray, progress: Progress) -> int:
        """Returns how many of the solutions did not settle."""
        self.log_policy, unsettled = planner.log_policies(
            self._task, self.moves, betas, copies=self._copies, progress=progress
        )
        return unsettled

    @cached_property
    def policy(self) -> np.ndarray:
        """Probabilities by (world, slot, beta, state)."""
        return np.exp(self.log_policy.transpose(3, 0, 2, 1), order="C")

    @cached_property
    def first_choices(self) -> tuple[np.ndarray, np.ndarray]:
        """At the possible starts: P by (slot, beta, world, start), and its entropy over actions."""
        slots, _, betas, worlds = self.log_policy.shape
        starts = self._task.possible_starts
        policy = np.empty((slots, len(starts), betas, worlds), dtype=np.float32)
        entropy = np.zeros_like(policy[0])
        for slot, place in np.ndindex(slots, len(starts)):
            log_chance = (
                self.log_policy[slot, starts[place]].clip(LOWEST_LOG_CHANCE).astype(np.float32)
            )
            chance = np.exp(log_chance, out=policy[slot, place])
            entropy[place] -= float(self._copies[slot]) * chance * log_chance
        policy = np.moveaxis(policy, 1, -1)
        # For buttons it goes into a sparse product, which needs a contiguous array.
        return policy.copy() if self.arrangements.buttons else policy, np.moveaxis(entropy, 0, -1)


class Solution:
    """The first beta is always 0, even if it has no weight: fit is measured against it."""

    def __init__(
        self,
        task: Task,
        planner: Planner,
        betas: np.ndarray,
        *,
        shortcut: bool = True,
        progress: Progress = no_progress,
    ) -> None:
        self.task = task
        self.betas = np.unique([0, *betas])
        self.beta_weights = (self.betas[:, None] == betas).mean(axis=1)
        self.hypotheses = hypotheses = Hypotheses(task, shortcut=shortcut)
        hypotheses.check_size(len(self.betas))
        families = [Family(hypotheses, *each) for each in hypotheses.effects_by_copies().items()]
        # Once the largest families are weighed, more of the rest are seen to be negligible.
        self.families = sorted(families, key=lambda family: -family.arrangements.count)
        self.bounds = np.cumsum([0, *map(len, self.families)])  # of each one's worlds among all
        progress = rising(progress)

        def solve(index: int) -> int:
            stage = part_of(progress, *self.bounds[index : index + 2] / hypotheses.worlds)
            return self.families[index].solve(planner, self.betas, stage)

        heavy = hypotheses.worlds * task.live_states >= STATES_FOR_THREADS
        self.unsettled = sum(map_parts(solve, range(len(families)), heavy=heavy))
        self.singles = SingleBeliefs(task, planner, self.betas, part_of(progress, 1, 1))
