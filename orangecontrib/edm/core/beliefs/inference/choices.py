"""A log checked against a task, and gathered by unit: a student, or one episode of a student."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.inference.plans import reach
from orangecontrib.edm.core.beliefs.tasks.log import ActionLog, Plan
from orangecontrib.edm.core.beliefs.tasks.names import Names
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.tables.coded import Coded

LONGEST_PLAN = 100


@dataclass(frozen=True, eq=False)
class Choices:
    """What each unit chose. Column `action * live states + state` counts choices in seen states."""

    counts: sparse.csr_array
    plans: list[tuple[Plan, ...]]

    def __len__(self) -> int:
        return len(self.plans)

    @property
    def has_plans(self) -> np.ndarray:
        return np.array([*map(bool, self.plans)], dtype=bool)

    def __getitem__(self, units: np.ndarray) -> Choices:
        return Choices(self.counts[units], [self.plans[unit] for unit in units])


class CheckedLog:
    """The log's rows in a task's terms. Unit u has the rows `bounds[u]` up to `bounds[u + 1]`."""

    def __init__(self, task: Task, log: ActionLog, *, per_episode: bool = False) -> None:
        self.task, self.log, self.per_episode = task, log, per_episode
        self.states = _numbered(log, log.state, Names("state", task.states))
        self.actions = _numbered(log, log.action, Names("action", task.actions))
        self.is_seen = ~log.is_planned & (self.actions >= 0)
        self._refuse_unavailable()
        opens = log.opens_episode if per_episode else log.opens_student
        self.bounds = np.append(np.flatnonzero(opens), len(log))
        self.unit_of = np.cumsum(opens) - 1
        self.students = log.student.cells()[opens]
        self.episodes = log.episode.cells()[opens]

        ends = np.append(np.flatnonzero(log.opens_episode), len(log))
        self._plans = {
            int(start): self._plan(start, end - int(self.actions[end - 1] < 0))
            for start, end in pairwise(ends)
            if log.is_planned[start]
        }
        plans: list[tuple[Plan, ...]] = [()] * len(self.students)
        for start, plan in self._plans.items():
            plans[self.unit_of[start]] += (plan,)
        seen = np.flatnonzero(self.is_seen)
        self.choices = Choices(self._counts(self.unit_of[seen], seen, len(plans)), plans)

    def times_chosen(self) -> np.ndarray:
        """By (unit, action), plans included."""
        acted, size = self.actions >= 0, len(self.task.actions)
        cells = self.unit_of[acted] * size + self.actions[acted]
        return np.bincount(cells, minlength=len(self.students) * size).reshape(-1, size)

    def growing(self, unit: int, most: int) -> tuple[np.ndarray, np.ndarray, Choices]:
        """For each of a unit's actions or whole plans: its last row, its place, and the choices
        up to it. Of a longer log, `most` are taken, evenly spaced."""
        rows = np.arange(*self.bounds[unit : unit + 2])
        plan_ends = {s + len(self._plans[s].actions) - 1: s for s in rows if s in self._plans}
        last = rows[self.is_seen[rows] | np.isin(rows, list(plan_ends))]
        places = np.unique(np.linspace(len(last) - 1, 0, most).round().astype(int))
        last = last[places]
        seen = rows[self.is_seen[rows]]
        added = self._counts(np.searchsorted(last, seen), seen, len(last))
        plans = [
            tuple(self._plans[start] for end, start in plan_ends.items() if end <= row)
            for row in last
        ]
        return last, places + 1, Choices(sparse.csr_array(np.tri(len(last))) @ added, plans)

    def _counts(self, units: np.ndarray, rows: np.ndarray, size: int) -> sparse.csr_array:
        cells = self.actions[rows] * self.task.live_states + self.states[rows]
        shape = size, self.task.true_moves.size
        return sparse.csr_array((np.ones(len(rows)), (units, cells)), shape=shape)

    def _refuse_unavailable(self) -> None:
        task = self.task
        rows = np.flatnonzero((self.states >= 0) & (self.actions >= 0))
        moves = np.pad(task.true_moves, ((0, 0), (0, 1)), constant_values=UNAVAILABLE)
        states = np.minimum(self.states[rows], task.live_states)
        for row in rows[moves[self.actions[rows], states] == UNAVAILABLE][:1]:
            state, action = task.states[self.states[row]], task.actions[self.actions[row]]
            if self.states[row] >= task.live_states:
                raise self.log.error(
                    row,
                    f"'{state}' is an end state, where no action can be taken. The state must be "
                    "the one before the action.",
                )
            raise self.log.error(
                row,
                f"'{action}' is unavailable in state '{state}'. Correct the log, or give it a row "
                "in the Task sheet.",
            )

    def _plan(self, start: int, end: int) -> Plan:
        if end - start > LONGEST_PLAN:
            raise self.log.error(
                start,
                f"only this step of its episode has a state, which makes a plan of {end - start:,} "
                f"actions. The limit is {LONGEST_PLAN}. If the student saw the states, add them.",
            )
        task = self.task
        states: tuple[int, ...] = (int(self.states[start]),)
        for row in range(start, end):
            moves, states = reach(task, int(self.actions[row]), states)
            if (moves == UNAVAILABLE).all():
                raise self.log.error(
                    row,
                    f"under no belief can the plan get to '{task.actions[self.actions[row]]}': the "
                    "episode has ended by then, or the action is unavailable. Correct the log.",
                )
        return Plan(int(self.states[start]), tuple(self.actions[start:end].tolist()))


def _numbered(log: ActionLog, column: Coded, names: Names) -> np.ndarray:
    """Each row's number for its name, or -1 for a blank."""
    found = [names.find(name) if name else -1 for name in column.names]
    unknown = np.array([index is None for index in found])[column.codes]
    if unknown.any():
        row = np.flatnonzero(unknown)[log.rows[unknown].argmin()]
        raise log.error(row, names.unknown(column.names[column.codes[row]]))
    return np.array(found)[column.codes]
