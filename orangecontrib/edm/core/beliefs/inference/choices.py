"""A log checked against a task, and gathered by unit: a student, or one episode of a student."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.tasks.log import ActionLog
from orangecontrib.edm.core.beliefs.tasks.names import Names
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.tables.coded import Coded

LONGEST_PLAN = 100


class TypedPlan(NamedTuple):
    """Actions typed in advance."""

    start: int
    actions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class UnitChoices:
    """What each unit chose.

    `counts` has the choices made in seen states. Its columns are cells, which are the places in
    an array of the task's `cell_shape`.
    """

    task: Task
    counts: sparse.csr_array
    plans: list[tuple[TypedPlan, ...]]

    def __len__(self) -> int:
        return len(self.plans)

    def __getitem__(self, units: np.ndarray) -> UnitChoices:
        return UnitChoices(self.task, self.counts[units], [self.plans[unit] for unit in units])

    @property
    def has_plans(self) -> np.ndarray:
        return np.array([*map(bool, self.plans)], dtype=bool)

    def marked(self, marks: sparse.csr_array) -> np.ndarray:
        """By (unit, column of `marks`): whether any choice has a mark in its (action, state).

        The states of a plan are not known, so its actions count in every state.
        """
        planned = np.zeros((len(self), len(self.task.actions)))
        for unit, plans in enumerate(self.plans):
            for plan in plans:
                planned[unit, plan.actions] = 1
        by_action = np.zeros((len(self.task.actions), marks.shape[1]))
        cells, columns = marks.nonzero()
        by_action[cells // self.task.live_states, columns] = 1
        return self.counts @ sparse.vstack([marks, marks]) + planned @ by_action > 0

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each unit, the sum over its counted choices of values by (action, state)."""
        return self.counts @ np.tile(values.ravel(), 2)


class CheckedLog:
    """The log's rows in a task's terms. Unit u has the rows `bounds[u]` up to `bounds[u + 1]`."""

    def __init__(self, task: Task, log: ActionLog, *, per_episode: bool = False) -> None:
        self.task, self.log, self.per_episode = task, log, per_episode
        self.states = _numbered(log, log.state, Names("state", task.states))
        self.actions = _numbered(log, log.action, Names("action", task.actions))
        self._refuse_unavailable()
        self._seen_rows = np.flatnonzero(~log.is_planned & (self.actions >= 0))
        opens = log.opens_episode if per_episode else log.opens_student
        self.bounds = np.append(np.flatnonzero(opens), len(log))
        self.unit_of = np.cumsum(opens) - 1
        self.students = log.student.cells()[opens]
        self.episodes = log.episode.cells()[opens]

        in_plans = np.flatnonzero(log.is_planned & (self.actions >= 0))
        plan_rows = np.split(in_plans, np.flatnonzero(log.opens_episode[in_plans]))[1:]
        self._plans = tuple(map(self._plan, plan_rows))
        self._plan_ends = [rows[-1] for rows in plan_rows]

    def count_choices(self, is_mistake: np.ndarray) -> None:
        """Make `choices` and `between` ready. `is_mistake` is by (action, state)."""
        rows = self._seen_rows
        actions, states = self.actions[rows], self.states[rows]
        mistakes = is_mistake[actions, states]
        earlier = np.cumsum(mistakes) - mistakes
        before_episode = np.maximum.accumulate(earlier * self.log.opens_episode[rows])
        follows_mistake = earlier > before_episode
        self._cells = np.ravel_multi_index((follows_mistake, actions, states), self.task.cell_shape)
        self.choices = self.between(self.bounds[:-1], self.bounds[1:])

    def between(self, starts: np.ndarray, ends: np.ndarray) -> UnitChoices:
        """The choices in each range of rows. A plan belongs to the range with its last row."""
        first, last = np.searchsorted(self._seen_rows, [starts, ends])
        bounds = np.append(0, np.cumsum(last - first))
        # These count from each range's first seen row to its last, one range after another.
        places = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], last - first)
        layout = np.ones(len(places)), self._cells[places], bounds
        counts = sparse.csr_array(layout, (len(starts), 2 * self.task.true_moves.size))
        counts.sum_duplicates()
        spans = np.searchsorted(self._plan_ends, [starts, ends]).T.tolist()
        plans = [self._plans[start:end] for start, end in spans]
        return UnitChoices(self.task, counts, plans)

    def moments(self, unit: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The last row of each of a unit's actions or whole plans, and its place among them.

        Of a longer log, `most` are taken, evenly spaced.
        """
        last = np.union1d(self._seen_rows, self._plan_ends).astype(int)
        last = last[self.unit_of[last] == unit]
        places = np.unique(np.linspace(len(last) - 1, 0, most).round().astype(int))
        return last[places], places + 1

    def times_chosen(self) -> np.ndarray:
        """By (unit, action), plans included."""
        acted = self.actions >= 0
        times = np.zeros((len(self.students), len(self.task.actions)), dtype=int)
        np.add.at(times, (self.unit_of[acted], self.actions[acted]), 1)
        return times

    def _refuse_unavailable(self) -> None:
        task, states = self.task, self.states
        is_choice = (states >= 0) & (self.actions >= 0)
        has_ended = states >= task.live_states
        moves = task.true_moves[self.actions, np.where(has_ended, 0, states)]
        faults = {
            "'{state}' is only in the Beliefs sheet, so nobody can have been there. If they can, "
            "give it rows in the Task sheet.": (states >= 0) & task.is_imagined[states],
            "'{state}' is an end state, where no action can be taken. The state must be the one "
            "before the action.": is_choice & has_ended,
            "'{action}' is unavailable in state '{state}'. Correct the log, or give it a row in "
            "the Task sheet.": is_choice & (moves == UNAVAILABLE),
        }
        for problem, wrong in faults.items():
            if wrong.any():
                row = wrong.argmax()
                state, action = task.states[states[row]], task.actions[self.actions[row]]
                raise self.log.error(row, problem.format(state=state, action=action))

    def _plan(self, rows: np.ndarray) -> TypedPlan:
        if len(rows) > LONGEST_PLAN:
            raise self.log.error(
                rows[0],
                f"only this step of its episode has a state, which makes a plan of {len(rows):,} "
                f"actions. The limit is {LONGEST_PLAN}. If the student saw the states, add them.",
            )
        plan = TypedPlan(int(self.states[rows[0]]), tuple(self.actions[rows].tolist()))
        states = [plan.start]
        for row, action in zip(rows, plan.actions, strict=True):
            moves = self.task.possible_moves(action, states)
            if moves <= {UNAVAILABLE}:
                raise self.log.error(
                    row,
                    f"under no belief can the plan get to '{self.task.actions[action]}': the "
                    "episode has ended by then, or the action is unavailable. Correct the log.",
                )
            states = self.task.live_after(moves)
        return plan


def _numbered(log: ActionLog, column: Coded, names: Names) -> np.ndarray:
    """Each row's number for its name, or -1 for a blank."""
    found = [names.find(name) if name else -1 for name in column.names]
    unknown = np.array([index is None for index in found])[column.codes]
    if unknown.any():
        row = np.flatnonzero(unknown)[log.rows[unknown].argmin()]
        raise log.error(row, names.unknown(column.names[column.codes[row]]))
    return np.array(found)[column.codes]
