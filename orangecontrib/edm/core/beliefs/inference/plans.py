"""The likelihood of a plan typed in advance, summed over the paths the student could imagine.

    f(s) = 1 at the start;  for each action a:  f'(s') = sum over s of f(s) P(a | s) T(s' | s, a)

The likelihood is the final sum of f. The work multiplies with each further button that a plan
uses, so the plan is cut in two: f runs forward to the cut, its counterpart runs backward to it, and
each half branches only on its own buttons.
"""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from orangecontrib.edm.core.beliefs.planning.arrangements import Arrangements
from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.beliefs.planning.solution import Solution, SolvedFamily
from orangecontrib.edm.core.beliefs.planning.threads import map_parts
from orangecontrib.edm.core.beliefs.tasks.log import Plan
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.errors import InputError

CHUNK_CELLS = 400_000
STATE_COST = 40  # of copying and scaling a state's weight, in multiplications
MOST_CELLS = 50_000_000
BUTTONS_FOR_THREADS = 5


@dataclass(frozen=True)
class _Step:
    """One action of a plan, over just the states that it may be taken in and lead to."""

    button: int | None
    other: int | None  # its place among the actions that are not buttons
    states: np.ndarray
    moves: np.ndarray
    transitions: np.ndarray  # by (move, state of the next step)


def plan_log_likelihood(solution: Solution, plan: Plan) -> list[np.ndarray]:
    """For each family, the log likelihood by (arrangement, beta, world)."""
    steps = _steps(solution, plan)
    blind = _blind_likelihood(solution.task, steps) if len(solution.betas) > 1 else None
    work = partial(_in_family, steps=steps, blind=blind)
    heavy = len({step.button for step in steps}) >= BUTTONS_FOR_THREADS
    return map_parts(work, solution.families, heavy=heavy)


@lru_cache(maxsize=4096)
def reach(task: Task, action: int, states: tuple[int, ...]) -> tuple[np.ndarray, tuple[int, ...]]:
    """The moves that any belief gives the action in these states, and where play can go on."""
    believed = [
        topic.moves[:, (topic.actions == action) & np.isin(topic.states, states)].ravel()
        for topic in task.topics
        if action in topic.actions
    ]
    moves = np.unique(np.concatenate([task.true_moves[action, list(states)], *believed]))
    return moves, _live_after(task, moves)


def _live_after(task: Task, moves: np.ndarray) -> tuple[int, ...]:
    following = np.unique(task.transitions[moves].indices)
    return tuple(following[following < task.live_states].tolist())


def _steps(solution: Solution, plan: Plan) -> list[_Step]:
    task, hypotheses = solution.task, solution.hypotheses
    states: tuple[int, ...] = (plan.start,)
    steps, cells = [], 0
    for place, action in enumerate(plan.actions, 1):
        button = other = None
        if action in hypotheses.buttons:
            # Every effect is weighed, even one that is no belief about this button.
            button = hypotheses.buttons.index(action)
            moves = np.unique(hypotheses.effect_moves[:, states])
            following = _live_after(task, moves)
        else:
            other = hypotheses.other_actions.index(action)
            moves, following = reach(task, action, states)
        if (cells := cells + len(moves) * len(following)) > MOST_CELLS:
            raise InputError(
                f"The task is too large for plans typed in advance: after {place} actions, a plan "
                f"could be in {len(following):,} states. Use fewer states, or shorter plans."
            )
        # Where the last action leads makes no difference.
        last = place == len(plan.actions)
        transitions = np.ones((len(moves), 1)) if last else _table(task, moves, following)
        steps.append(_Step(button, other, np.array(states, dtype=int), moves, transitions))
        states = following
    return steps


def _table(task: Task, moves: np.ndarray, following: tuple[int, ...]) -> np.ndarray:
    table = np.zeros((len(moves), len(following) + 1))  # the last column takes the end states
    column = {state: place for place, state in enumerate(following)}
    for row, move in enumerate(moves.tolist()):
        for state, chance, _ in task.outcomes[move]:
            table[row, column.get(state, -1)] += chance
    return table[:, :-1].copy()


def _blind_likelihood(task: Task, steps: list[_Step]) -> float | None:
    """The likelihood under beta 0 if, as is usual, it is the same on every path."""
    likelihood = 1.0
    for step in steps:
        options = np.unique((task.true_moves[:, step.states] != UNAVAILABLE).sum(axis=0))
        goes_on = np.abs(step.transitions.sum(axis=1) - 1) < 1e-12
        if len(options) != 1 or UNAVAILABLE in step.moves or not goes_on.all():
            return None
        likelihood /= options[0]
    return likelihood


def _in_family(family: SolvedFamily, steps: list[_Step], blind: float | None) -> np.ndarray:
    arrangements, known = family.arrangements, int(blind is not None)
    policies = family.policy[:, :, known:]
    betas = policies.shape[2]
    cut = _cheapest_cut(arrangements, steps)
    first = _Half(arrangements, steps[:cut], forward=True)
    second = _Half(arrangements, steps[cut:][::-1], forward=False)
    shared = [button for button in first.buttons if button in second.buttons]
    (left, group, row), (right, _, column) = first.grouped(shared), second.grouped(shared)
    places = (group * left.shape[1] + row) * right.shape[1] + column
    places, place_of = np.unique(places, return_inverse=True)

    width = max(1, *(len(step.states) for step in steps))
    per_world = max(left.size * betas, right.size * betas, width) * width
    size = max(1, CHUNK_CELLS // per_world)
    result = np.full((len(places), known + betas, len(family)), blind or 0.0)
    for start in range(0, len(family), size):
        worlds = slice(start, start + size)
        own = policies[worlds], family.moves[worlds]
        before = first.run(*own).take(left, axis=1).transpose(0, 3, 1, 2, 4)
        after = second.run(*own).take(right, axis=1).transpose(0, 3, 1, 4, 2)
        joined = np.matmul(before, after, order="C").reshape(len(before), betas, -1)
        result[:, known:, worlds] = joined.take(places, axis=2).T
    return log_of(result).take(place_of, axis=0)


def _cheapest_cut(arrangements: Arrangements, steps: list[_Step]) -> int:
    def running_cost(ordered: list[_Step]) -> np.ndarray:
        buttons: set[int | None] = {None}
        costs = [0]
        for step in ordered:
            buttons.add(step.button)
            branches = arrangements.partial_counts[len(buttons) - 1]
            costs.append(branches * len(step.states) * (step.transitions.shape[1] + STATE_COST))
        return np.cumsum(costs)

    return int(np.argmin(running_cost(steps) + running_cost(steps[::-1])[::-1]))


class _Half:
    """Steps from one end of a plan. A branch gives a slot to each button met so far."""

    def __init__(self, arrangements: Arrangements, steps: list[_Step], *, forward: bool) -> None:
        self._arrangements, self._forward = arrangements, forward
        self.buttons: list[int] = []
        self._branches = np.empty((1, 0), dtype=np.int8)
        self._program = [(step, self._branch(step)) for step in steps]

    def _branch(self, step: _Step) -> dict[int, np.ndarray]:
        """For each slot that the step's action may have, the branches that go on with it."""
        arrangements, branches = self._arrangements, self._branches
        slots = range(len(arrangements.copies))
        if step.other is not None:
            return {len(slots) + step.other: np.arange(len(branches))}
        if step.button in self.buttons:
            held = branches[:, self.buttons.index(step.button)]
            parents = [np.flatnonzero(held == slot) for slot in slots]
            self._branches = branches[np.concatenate(parents)]
        else:
            parents = [arrangements.can_take(branches, slot) for slot in slots]
            self._branches = arrangements.extend(branches, parents)
            self.buttons.append(step.button or 0)
        return dict(enumerate(parents))

    def run(self, policies: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The weights at the cut, by (world, branch, beta, state)."""
        count, _, betas, _ = policies.shape
        weights = np.ones((count, 1, betas, 1))
        for step, parents_by_slot in self._program:
            width = step.transitions.shape[1] if self._forward else len(step.states)
            branches = sum(map(len, parents_by_slot.values()))
            following = np.empty((count, branches, betas, width))
            policy = np.ascontiguousarray(policies[..., step.states])
            start = 0
            for slot, parents in parents_by_slot.items():
                source = weights.take(parents, axis=1)
                target = following[:, start : start + len(parents)]
                rows = step.moves.searchsorted(moves[:, slot].take(step.states, axis=1))
                transitions = step.transitions.take(rows, axis=0)
                if self._forward:
                    source *= policy[:, None, slot]
                    np.matmul(_as_rows(source), transitions, out=_as_rows(target))
                else:
                    np.matmul(_as_rows(source), transitions.swapaxes(1, 2), out=_as_rows(target))
                    target *= policy[:, None, slot]
                start += len(parents)
            weights = following
        return weights

    def grouped(self, shared: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A padded table of branches, with a row for each choice of slots for the shared buttons,
        and the row and column in it of every arrangement."""
        columns = [self.buttons.index(button) for button in shared]
        keys = self._keys(self._branches[:, columns])
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        order = np.argsort(group, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        table = np.zeros((len(sizes), sizes.max()), dtype=np.intp)
        table[group, rank] = np.arange(len(order))
        own = self._keys(self._branches)
        by_key = np.argsort(own)
        wanted = self._keys(self._arrangements.slots[:, self.buttons])
        branch = by_key[np.searchsorted(own[by_key], wanted)]
        return table, group[branch], rank[branch]

    def _keys(self, slots: np.ndarray) -> np.ndarray:
        return slots @ len(self._arrangements.copies) ** np.arange(slots.shape[1])


def _as_rows(weights: np.ndarray) -> np.ndarray:
    """A view by (world, branch and beta, state)."""
    worlds, branches, betas, states = weights.shape
    return weights.reshape(worlds, branches * betas, states)
