"""The policies of a task's hypotheses: the slow part, which does not depend on any log."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from orangecontrib.edm.core.beliefs.planning.hypotheses import Arrangements, Hypotheses, ones_at
from orangecontrib.edm.core.beliefs.planning.policies import Planner, map_parts
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

STATES_FOR_THREADS = 20_000  # over all worlds
LOWEST_LOG_CHANCE = -25  # Much smaller numbers are slow to multiply in single precision.
# These thresholds are conventions, which the manual's page on the method states.
TELLING = np.log(1.02)  # the change in the log probability of a choice that makes it evidence
TESTING = 0.1  # the share of choices that a belief must change for a state to put it to the test
ABOUT_AS_LIKELY = np.log(0.8)  # as the likeliest choice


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
        at_starts = self.log_policy[:, self._task.possible_starts]
        log_chances = np.maximum(at_starts, LOWEST_LOG_CHANCE, out=at_starts).astype(np.float32)
        chances = np.exp(log_chances)
        entropy = -np.einsum(
            "a,asbw,asbw->sbw", self._copies.astype(np.float32), chances, log_chances
        )
        return np.moveaxis(chances, 1, -1).copy(), np.moveaxis(entropy, 0, -1)


class Solution:
    """The first beta is always 0, even if it has no weight: fit is measured against it."""

    def __init__(
        self,
        task: Task,
        planner: Planner,
        betas: np.ndarray,
        progress: Progress = no_progress,
    ) -> None:
        self.task = task
        self.betas = np.unique([0, *betas])
        self.beta_weights = (self.betas[:, None] == betas).mean(axis=1)
        self.hypotheses = hypotheses = Hypotheses(task)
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
        # A student with no misconception has this policy, by (action, state, beta, 1).
        self.log_correct, _ = planner.log_policies(task, task.true_moves[None], self.betas)
        self.singles = SingleBeliefs(task, planner, self.betas, part_of(progress, 1, 1))


class SingleBeliefs:
    """`log_policy` is by (action, state, belief), at `beta`, the middle one of the betas.

    Under each topic's correct belief, it is the policy of a student with no misconception.
    """

    def __init__(
        self, task: Task, planner: Planner, betas: np.ndarray, progress: Progress = no_progress
    ) -> None:
        self.task = task
        positive = np.sort(betas[betas > 0])
        self.beta = positive[len(positive) // 2] if len(positive) else 1.0
        solved, _ = planner.log_policies(
            task, task.single_moves, np.array([self.beta]), progress=progress
        )
        self.log_policy = solved[:, :, 0]

    @cached_property
    def changes(self) -> sparse.csr_array:
        """By (action and state, belief): whether the belief is about that choice."""
        return self._marks(self.task.is_wrong_about.copy())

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
            policy = np.exp(self.log_policy[:, states, belief])
            groups[policy.round(digits).tobytes()].append(belief)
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
