"""What the author of a task should see before anyone plays it."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from orangecontrib.edm.core.beliefs.planning.single_beliefs import SingleBeliefs
from orangecontrib.edm.core.beliefs.tasks.labels import texts
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.tables.sheet import listed

ABOUT_AS_LIKELY = 0.8  # of the likeliest choice's probability


def moves_from_start(task: Task) -> np.ndarray:
    """For each state, the fewest real moves that reach it; infinite if none do."""
    actions, states = np.indices(task.true_moves.shape).reshape(2, -1)
    cells, following = task.transitions[task.true_moves[actions, states]].nonzero()
    places = states[cells].astype(np.int32), following.astype(np.int32)
    arrows = sparse.csr_array((np.ones(len(cells)), places), (len(task.states),) * 2)
    return dijkstra(arrows, indices=task.starts, unweighted=True, min_only=True)


class Preview:
    """Each belief is looked at in a student who holds no other misconception."""

    def __init__(self, singles: SingleBeliefs) -> None:
        self.singles, self.task = singles, singles.task
        self.depths = moves_from_start(self.task)
        self.reachable = np.flatnonzero(np.isfinite(self.depths[: self.task.live_states]))
        self.clearest_states = singles.clearest_among(self.reachable)
        # Beliefs with the same choices wherever play can go. Those like no misconception are first.
        groups = defaultdict(list)
        policies = np.exp(singles.log_policy[:, self.reachable]).round(3)
        for belief in [0, *np.flatnonzero(self.task.is_misconception).tolist()]:
            groups[policies[..., belief].tobytes()].append(belief)
        (_, *self.unseen), *others = groups.values()
        self.alike = [group for group in others if len(group) > 1]

    def likely_actions(self, belief: int, state: int) -> np.ndarray:
        log_policy = self.singles.log_policy[:, state, belief]
        return np.flatnonzero(log_policy >= log_policy.max() + np.log(ABOUT_AS_LIKELY))

    def choice(self, belief: int, state: int) -> str:
        """What a student with the belief would choose, such as 'add 3 (78%)'."""
        actions = self.likely_actions(belief, state)
        chance = np.exp(self.singles.log_policy[actions, state, belief]).sum()
        return f"{' or '.join(self.task.actions[action] for action in actions)} ({chance:.0%})"

    def warnings(self) -> list[str]:
        labels, found = texts(f"'{label}'" for label in self.task.belief_labels), []
        if self.unseen:
            found.append(
                f"No play could tell {listed(labels[self.unseen], 5)} from having no "
                "misconception: the choices are the same wherever play can go. Add a start in "
                "which the belief makes another action look best."
            )
        found += [
            f"No play could tell {listed(labels[group], 5)} apart, held alone: the choices are "
            "the same wherever play can go. Merge them, or add a start in which they differ."
            for group in self.alike[:3]
        ]
        if len(self.alike) > 3:
            found.append(f"The same goes for more beliefs, in {len(self.alike):,} groups in all.")
        return found
