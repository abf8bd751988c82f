"""What a student would do who held one misconception, and was right about all else."""

from functools import cached_property

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.progress import Progress, no_progress

TELLING = np.log(1.02)  # the change in the log probability of a choice that makes it evidence
TESTING = 0.1  # the share of choices that a belief must change for a state to put it to the test


class SingleBeliefs:
    """`log_policy` is by (action, state, belief), at the middle one of the betas.

    Under each topic's correct belief, it is the policy of a student with no misconception.
    """

    def __init__(
        self, task: Task, planner: Planner, betas: np.ndarray, progress: Progress = no_progress
    ) -> None:
        self.task = task
        positive = np.sort(betas[betas > 0])
        beta = positive[len(positive) // 2] if len(positive) else 1.0
        wrong = np.flatnonzero(task.is_misconception)
        topics = task.topic_of[wrong]
        held = np.zeros((len(wrong) + 1, len(task.topics)), dtype=np.int32)
        held[np.arange(len(wrong)) + 1, topics] = wrong - task.firsts[topics]
        moves = task.believed_moves(held)
        solved, _ = planner.log_policies(task, moves, np.array([beta]), progress=progress)
        hypothesis = np.cumsum(task.is_misconception) * task.is_misconception
        self.log_policy = solved[:, :, 0, hypothesis]
        self.moves = moves[hypothesis]  # by (belief, action, state)

    @cached_property
    def changes(self) -> sparse.csr_array:
        """By (action and state, belief): whether the belief is about that choice."""
        differs = self.moves != self.task.true_moves
        return self._marks(differs.reshape(len(differs), -1).T)

    @cached_property
    def tells(self) -> sparse.csr_array:
        """By (action and state, belief): whether that choice is evidence for or against it."""
        shift = np.abs(self.log_policy - self.log_policy[..., :1])
        return self._marks(shift.reshape(-1, shift.shape[2]) > TELLING)

    @cached_property
    def tests(self) -> sparse.csr_array:
        """By (action and state, belief): whether holding it would show in that state."""
        return self._marks(np.tile(self.changed_share > TESTING, (len(self.task.actions), 1)))

    @cached_property
    def changed_share(self) -> np.ndarray:
        """By (state, belief): the share of choices there that the belief changes."""
        policy = np.exp(self.log_policy)
        return np.abs(policy - policy[..., :1]).sum(axis=0) / 2

    @cached_property
    def settling_starts(self) -> np.ndarray:
        return self.clearest_among(self.task.possible_starts)

    def clearest_among(self, states: np.ndarray) -> np.ndarray:
        """For each belief, the state in which it changes the choice most."""
        return states[self.changed_share[states].round(6).argmax(axis=0)]

    def costs(self, longest: int) -> np.ndarray:
        """The reward that each belief loses in the true task, in an episode of `longest` moves."""
        task, policy = self.task, np.exp(self.log_policy)
        moves = task.true_moves.ravel()
        ahead, rewards = task.transitions[moves][:, : task.live_states], task.rewards[moves, None]
        values = np.zeros(policy.shape[1:])
        for _ in range(longest):
            values = (policy * (rewards + ahead @ values).reshape(policy.shape)).sum(axis=0)
        earned = values[task.starts].mean(axis=0)
        return earned[0] - earned

    def _marks(self, marked: np.ndarray) -> sparse.csr_array:
        """A correct belief is marked wherever one of its topic's misconceptions is."""
        firsts = self.task.firsts
        marked[:, firsts] = np.logical_or.reduceat(marked, firsts, axis=1)
        return sparse.csr_array(marked, dtype=float)
