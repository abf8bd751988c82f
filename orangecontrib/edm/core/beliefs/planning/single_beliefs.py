"""What a student would do who held one misconception, and was right about all else."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.progress import Progress, no_progress

# These thresholds are conventions, which the manual's page on the method states.
TELLING = np.log(1.02)  # the change in the log probability of a choice that makes it evidence
TESTING = 0.1  # the share of choices that a belief must change for a state to put it to the test
ABOUT_AS_LIKELY = np.log(0.8)  # as the likeliest choice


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
        beliefs = np.arange(len(task.prior))
        held = np.zeros((len(beliefs), len(task.topics)), dtype=np.int32)
        held[beliefs, task.topic_of] = beliefs - task.firsts[task.topic_of]
        self.moves = task.believed_moves(held)  # by (belief, action, state)
        solved, _ = planner.log_policies(task, self.moves, np.array([beta]), progress=progress)
        self.log_policy = solved[:, :, 0]

    @cached_property
    def changes(self) -> sparse.csr_array:
        """By (action and state, belief): whether the belief is about that choice."""
        return self._marks(np.moveaxis(self.moves != self.task.true_moves, 0, -1))

    @cached_property
    def tells(self) -> sparse.csr_array:
        """By (action and state, belief): whether that choice is evidence for or against it."""
        return self._marks(np.abs(self.log_policy - self.log_policy[..., :1]) > TELLING)

    @cached_property
    def tests(self) -> sparse.csr_array:
        """By (action and state, belief): whether holding it would show in that state."""
        return self._marks(np.tile(self._changed_share > TESTING, (len(self.task.actions), 1)))

    @cached_property
    def _changed_share(self) -> np.ndarray:
        """By (state, belief): the share of choices there that the belief changes."""
        policy = np.exp(self.log_policy)
        return np.abs(policy - policy[..., :1]).sum(axis=0) / 2

    @cached_property
    def settling_starts(self) -> np.ndarray:
        return self.clearest_among(self.task.possible_starts)

    def clearest_among(self, states: np.ndarray) -> np.ndarray:
        """For each belief, the state in which it changes the choice most."""
        return states[self._changed_share[states].round(6).argmax(axis=0)]

    def likely_actions(self, belief: int, state: int) -> np.ndarray:
        log_policy = self.log_policy[:, state, belief]
        return np.flatnonzero(log_policy >= log_policy.max() + ABOUT_AS_LIKELY)

    def alike(self, beliefs: Iterable[int], states: np.ndarray, digits: int) -> list[list[int]]:
        """The beliefs, grouped so that those with the same choices in these states are together."""
        groups = defaultdict(list)
        for belief in beliefs:
            groups[np.exp(self.log_policy[:, states, belief]).round(digits).tobytes()].append(
                belief
            )
        return list(groups.values())

    @cached_property
    def depths(self) -> np.ndarray:
        """For each state, the fewest real moves that reach it from a start; infinite if none do."""
        task = self.task
        cells, following = task.transitions[task.true_moves.ravel()].nonzero()
        ends = np.array([cells % task.live_states, following], dtype=np.int32)
        arrows = sparse.csr_array((np.ones(len(cells)), tuple(ends)), (len(task.states),) * 2)
        return dijkstra(arrows, indices=task.starts, unweighted=True, min_only=True)

    @property
    def reachable(self) -> np.ndarray:
        """The states in which play can lead a student to choose."""
        return np.flatnonzero(np.isfinite(self.depths[: self.task.live_states]))

    def costs(self, longest: int) -> np.ndarray:
        """The reward that each belief loses in the true task, in an episode of `longest` moves."""
        task = self.task
        policy = np.exp(self.log_policy)
        moves = task.true_moves.ravel()
        ahead = task.transitions[moves][:, : task.live_states]
        values = np.zeros(policy.shape[1:])
        for _ in range(longest):
            worth = task.rewards[moves, None] + ahead @ values
            values = (policy * worth.reshape(policy.shape)).sum(axis=0)
        earned = values[task.starts].mean(axis=0)
        return earned[0] - earned

    def _marks(self, marked: np.ndarray) -> sparse.csr_array:
        """A correct belief is marked wherever one of its topic's misconceptions is."""
        marked = marked.reshape(-1, len(self.task.prior))
        marked[:, self.task.firsts] = self.task.by_topic(np.logical_or, marked)
        return sparse.csr_array(marked, dtype=float)
