"""A log checked against a task, and gathered by unit: a student, or one episode of a student."""

from __future__ import annotations

from dataclasses import dataclass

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

    def followed_by(self, other: Choices) -> Choices:
        return Choices(sparse.vstack([self.counts, other.counts], "csr"), self.plans + other.plans)

    def marked(self, marks: sparse.csr_array, states: int) -> np.ndarray:
        """By (unit, column of `marks`): whether any choice was made whose row has a mark.

        The states of a plan are not known, so its actions count in every state.
        """
        found = (self.counts @ marks).toarray() > 0
        if len(planners := np.flatnonzero(self.has_plans)):
            by_action = np.zeros((marks.shape[0] // states, marks.shape[1]), dtype=bool)
            cells, columns = marks.nonzero()
            by_action[cells // states, columns] = True
            for unit in planners:
                actions = [action for plan in self.plans[unit] for action in plan.actions]
                found[unit] |= by_action[actions].any(axis=0)
        return found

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
        planned = np.flatnonzero(log.is_planned[ends[:-1]])
        starts, ends = ends[planned], ends[planned + 1]
        ends -= self.actions[ends - 1] < 0
        self._plans, self._plan_ends = tuple(map(self._plan, starts, ends)), ends - 1
        self.choices = self.between(self.bounds[:-1], self.bounds[1:])

    def between(self, starts: np.ndarray, ends: np.ndarray) -> Choices:
        """The choices in each range of rows. A plan belongs to the range with its last row."""
        cuts, places = np.unique([starts, ends], return_inverse=True)
        first, last = places.reshape(2, -1)
        seen = cuts[0] + np.flatnonzero(self.is_seen[cuts[0] : cuts[-1]])
        pieces = self._counts(np.searchsorted(cuts, seen, "right") - 1, seen, len(cuts))
        bounds = np.append(0, np.cumsum(last - first))
        columns = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], last - first)
        chosen = sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(first), len(cuts)))
        spans = np.searchsorted(self._plan_ends, [starts, ends]).T.tolist()
        return Choices(chosen @ pieces, [self._plans[start:end] for start, end in spans])

    def moments(self, unit: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The last row of each of a unit's actions or whole plans, and its place among them.

        Of a longer log, `most` are taken, evenly spaced.
        """
        rows = np.arange(*self.bounds[unit : unit + 2])
        last = rows[self.is_seen[rows] | np.isin(rows, self._plan_ends)]
        places = np.unique(np.linspace(len(last) - 1, 0, most).round().astype(int))
        return last[places], places + 1

    def times_chosen(self) -> np.ndarray:
        """By (unit, action), plans included."""
        acted, size = self.actions >= 0, len(self.task.actions)
        cells = self.unit_of[acted] * size + self.actions[acted]
        return np.bincount(cells, minlength=len(self.students) * size).reshape(-1, size)

    def _counts(self, units: np.ndarray, rows: np.ndarray, size: int) -> sparse.csr_array:
        cells = self.actions[rows] * self.task.live_states + self.states[rows]
        shape = size, self.task.true_moves.size
        return sparse.csr_array((np.ones(len(rows)), (units, cells)), shape=shape)

    def _refuse_unavailable(self) -> None:
        task = self.task
        for row in np.flatnonzero((self.states >= 0) & task.is_imagined[self.states])[:1]:
            raise self.log.error(
                row,
                f"'{task.states[self.states[row]]}' is only in the Beliefs sheet, so nobody can "
                "have been there. If they can, give it rows in the Task sheet.",
            )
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
