"""The likelihood of a plan typed in advance, summed over the paths the student could imagine.

    f(s) = 1 at the start;  for each action a:  f'(s') = sum over s of f(s) P(a | s) T(s' | s, a)

The likelihood is the final sum of f. The work multiplies with each further button that a plan
uses, so the plan is cut in two: f runs forward to the cut, its counterpart runs backward to it, and
each half branches only on its own buttons.
"""

from collections import Counter
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.beliefs.inference.choices import TypedPlan
from orangecontrib.edm.core.beliefs.planning.hypotheses import Arrangements
from orangecontrib.edm.core.beliefs.planning.policies import log_of, map_parts
from orangecontrib.edm.core.beliefs.planning.solution import Family, Solution
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress

MOST_CELLS = 50_000_000
REMEMBERED_CELLS = 25_000_000
MOST_REMEMBERED_PLANS = 200

# These were chosen by timing Spaceship. They do not change the result.
CHUNK_CELLS = 400_000
STATE_COST = 40  # of copying and scaling a state's weight, in multiplications
BUTTONS_FOR_THREADS = 5


class PlanLikelihoods:
    """Log likelihoods, as an array by (arrangement, beta, world) for each family.

    One Spaceship plan takes a tenth of a second, and each is needed for every part of a log that
    holds it, and again after every flight in Play. So the latest are remembered.
    """

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        hypotheses = sum(len(family) * family.arrangements.count for family in solution.families)
        self.cells = hypotheses * len(solution.betas)
        remembered = min(MOST_REMEMBERED_PLANS, REMEMBERED_CELLS // self.cells)
        self._of_plan = lru_cache(remembered)(partial(_log_likelihood, solution))
        self._latest: tuple[Counter[TypedPlan], list[np.ndarray]] = Counter(), []

    def summed(self, plans: tuple[TypedPlan, ...], progress: Progress) -> list[np.ndarray]:
        """Of all these plans. If they extend those of the last call, only the rest are added."""
        wanted = Counter(plans)
        known, sums = self._latest
        if not known <= wanted:
            known, sums = Counter(), []
        further = list((wanted - known).elements())
        for done, plan in enumerate(further):
            progress(done / len(further))
            likelihood = self._of_plan(plan)
            sums = list(map(np.add, sums, likelihood)) if sums else likelihood
        self._latest = wanted, sums
        return sums


class _PlanStep(NamedTuple):
    """One action of a plan, over just the states that it may be taken in and lead to."""

    button: int | None
    other: int  # its place among the actions that are not buttons, if it is not one
    states: list[int]
    moves: np.ndarray
    transitions: np.ndarray  # by (move, state of the next step)


def _log_likelihood(solution: Solution, plan: TypedPlan) -> list[np.ndarray]:
    steps = _steps(solution, plan)
    heavy = len({step.button for step in steps}) >= BUTTONS_FOR_THREADS
    return map_parts(partial(_in_family, steps), solution.families, heavy=heavy)


def _steps(solution: Solution, plan: TypedPlan) -> list[_PlanStep]:
    task, hypotheses = solution.task, solution.hypotheses
    states, steps, cells = [plan.start], [], 0
    for place, action in enumerate(plan.actions, 1):
        if action in hypotheses.buttons:
            button, other = hypotheses.buttons.index(action), 0
            # Every effect is weighed, even one that is no belief about this button.
            moves = np.unique(hypotheses.effect_moves[:, states])
        else:
            button, other = None, hypotheses.other_actions.index(action)
            moves = np.array(sorted(task.possible_moves(action, states)))
        following = task.live_after(moves)
        cells += len(moves) * len(following)
        if cells > MOST_CELLS:
            raise InputError(
                f"The task is too large for plans typed in advance: after {place} actions, a plan "
                f"could be in {len(following):,} states. Use fewer states, or shorter plans."
            )
        if place < len(plan.actions):
            transitions = task.transitions[moves][:, following].toarray()
        else:  # Where the last action leads makes no difference.
            transitions = np.ones((len(moves), 1))
        steps.append(_PlanStep(button, other, states, moves, transitions))
        states = following
    return steps


def _in_family(steps: list[_PlanStep], family: Family) -> np.ndarray:
    """Run both halves, and join each pair of branches that agree on the buttons in both."""
    arrangements, betas = family.arrangements, family.policy.shape[2]
    costs = _running_cost(arrangements, steps) + _running_cost(arrangements, steps[::-1])[::-1]
    cut = costs.argmin()
    first = _Half(arrangements, steps[:cut], forward=True)
    second = _Half(arrangements, steps[cut:][::-1], forward=False)
    shared = [button for button in first.buttons if button in second.buttons]
    left, group, row = first.grouped(shared)
    right, _, column = second.grouped(shared)
    pair_of_arrangement = (group * left.shape[1] + row) * right.shape[1] + column
    pairs, place_of = np.unique(pair_of_arrangement, return_inverse=True)

    width = max(len(step.states) for step in steps)
    per_world = max(left.size * betas, right.size * betas, width) * width
    size = max(1, CHUNK_CELLS // per_world)
    result = np.empty((len(pairs), betas, len(family)))
    for start in range(0, len(family), size):
        worlds = slice(start, start + size)
        own = family.policy[worlds], family.moves[worlds]
        before = first.run(*own).take(left, axis=1).transpose(0, 3, 1, 2, 4)
        after = second.run(*own).take(right, axis=1).transpose(0, 3, 1, 4, 2)
        joined = np.matmul(before, after, order="C").reshape(len(before), betas, -1)
        result[..., worlds] = joined.take(pairs, axis=2).T
    return log_of(result).take(place_of, axis=0)


def _running_cost(arrangements: Arrangements, steps: list[_PlanStep]) -> np.ndarray:
    """For each k from 0, the multiplications that the first k steps take."""
    buttons: set[int | None] = {None}
    costs = [0]
    for step in steps:
        buttons.add(step.button)
        branches = len(arrangements.partials[len(buttons) - 1])
        costs.append(branches * len(step.states) * (step.transitions.shape[1] + STATE_COST))
    return np.cumsum(costs)


class _Half:
    """Steps from one end of a plan. A branch gives a slot to each button met so far."""

    def __init__(
        self, arrangements: Arrangements, steps: list[_PlanStep], *, forward: bool
    ) -> None:
        self._arrangements, self._forward = arrangements, forward
        self.buttons: list[int] = []
        self._branches = arrangements.partials[0]
        self._program = [(step, self._branch(step)) for step in steps]

    def _branch(self, step: _PlanStep) -> dict[int, np.ndarray]:
        """For each slot that the step's action may have, the branches that go on with it."""
        slots = len(self._arrangements.copies)
        if step.button is None:
            return {slots + step.other: np.arange(len(self._branches))}
        if step.button in self.buttons:
            held = self._branches[:, self.buttons.index(step.button)]
            parents = [np.flatnonzero(held == slot) for slot in range(slots)]
            self._branches = self._branches[np.concatenate(parents)]
        else:
            parents, self._branches = self._arrangements.branch(self._branches)
            self.buttons.append(step.button)
        return dict(enumerate(parents))

    def run(self, policies: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The weights at the cut, by (world, branch, beta, state)."""
        worlds, _, betas, _ = policies.shape
        weights = np.ones((worlds, 1, betas, 1))
        for step, parents_by_slot in self._program:
            width = step.transitions.shape[1] if self._forward else len(step.states)
            branches = sum(map(len, parents_by_slot.values()))
            following = np.empty((worlds, branches, betas, width))
            policy = policies.take(step.states, axis=3)
            start = 0
            for slot, parents in parents_by_slot.items():
                source = weights.take(parents, axis=1)
                target = following[:, start : start + len(parents)]
                rows = step.moves.searchsorted(moves[:, slot, step.states])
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
        """A padded table of branches, with a row for each choice of slots for the shared buttons.

        It comes with the row and the column of every arrangement's branch.
        """
        columns = [self.buttons.index(button) for button in shared]
        _, group = np.unique(self._keys(self._branches[:, columns]), return_inverse=True)
        order = np.argsort(group, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
        table = np.zeros((group.max() + 1, rank.max() + 1), dtype=int)
        table[group, rank] = np.arange(len(order))
        own = self._keys(self._branches)
        by_key = np.argsort(own)
        wanted = self._keys(self._arrangements.partials[-1][:, self.buttons])
        branch = by_key[np.searchsorted(own[by_key], wanted)]
        return table, group[branch], rank[branch]

    def _keys(self, slots: np.ndarray) -> np.ndarray:
        """Each row of slots, read as the digits of one number."""
        return slots @ len(self._arrangements.copies) ** np.arange(slots.shape[1])


def _as_rows(weights: np.ndarray) -> np.ndarray:
    """A view by (world, branch and beta, state)."""
    worlds, branches, betas, states = weights.shape
    return weights.reshape(worlds, branches * betas, states)
