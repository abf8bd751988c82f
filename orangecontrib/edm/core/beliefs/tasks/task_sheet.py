"""From the rows of a Task sheet to the true task."""

from collections import defaultdict

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.names import Names, one_spelling
from orangecontrib.edm.core.beliefs.tasks.rows import Row
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Moves, Outcome
from orangecontrib.edm.core.errors import InputError

ROUNDING = 0.0011  # three times 0.333 is 1
MOST_CELLS = 2_000_000


class TaskSheet:
    """`table[source, state]` numbers the moves of the actions, then of the named effects."""

    def __init__(self, rows: list[Row]) -> None:
        self._name = rows[0].sheet
        self.moves = Moves()
        self.notes: list[str] = []
        rows = _respelt(rows)
        acted_in = Names("state", dict.fromkeys(row.state for row in rows))
        ends = dict.fromkeys(_known(acted_in, row.next) for row in rows if row.ends and row.next)
        rows = self._without_rows_in(ends, rows)

        live = dict.fromkeys(row.state for row in rows if row.action)
        actions = dict.fromkeys(row.action for row in rows if row.action)
        effects = dict.fromkeys(row.effect for row in rows if row.effect)
        self.states = Names("state", [*live, *ends])
        self.actions = Names("action", actions)
        self.sources = Names("action or effect", actions | effects)
        if not live:
            raise InputError(f"{self._name} has no action in any state that is not an end.")
        if len(live) * len(self.sources.names) > MOST_CELLS:
            raise InputError(
                f"{self._name} is too large: {len(live):,} states times {len(actions):,} actions "
                f"is over the limit of {MOST_CELLS:,}. Merge states, or reuse action names."
            )
        self.table = np.full((len(self.sources.names), len(live)), UNAVAILABLE, dtype=np.int32)
        self.true_moves = self.table[: len(actions)]
        self._fill(rows)
        starts = {self.live_state(row) for row in rows if row.start}
        self.starts = np.array(sorted(starts) or [0])

    def live_state(self, row: Row) -> int:
        state = self.find(self.states, row, row.state)
        if state >= self.table.shape[1]:
            raise row.error(f"'{row.state}' is an end state, where no action can be taken.")
        return state

    def find(self, names: Names, row: Row, name: str) -> int:
        index = names.find(name)
        if index is None:
            raise row.error(names.unknown(name))
        return index

    def move(self, rows: list[Row], blank_reward: float) -> int:
        """The move whose outcomes are these rows."""
        chances = [1.0 if row.probability is None else row.probability for row in rows]
        total = round(sum(chances), 12)
        if abs(total - 1) > ROUNDING:
            first, numbers = rows[0], ", ".join(str(row.number) for row in rows[:12])
            raise first.error(
                f"the probabilities of '{first.action or first.effect}' in state '{first.state}' "
                f"add up to {total:g} (rows {numbers}). Make them add up to 1; a blank counts as 1."
            )
        outcomes: list[Outcome] = [
            (
                self._next_state(row),
                chance / total,
                blank_reward if row.reward is None else row.reward,
            )
            for row, chance in zip(rows, chances, strict=True)
        ]
        return self.moves.number([outcome for outcome in outcomes if outcome[1] > 0])

    def _next_state(self, row: Row) -> int:
        state = self.states.find(row.next)
        if state is None and not row.next:
            raise row.error("'next' is blank. Name the state that the action leads to.")
        if state is None:
            raise row.error(
                f"{self.states.unknown(row.next)} A state needs rows of its own in the Task sheet, "
                "or 'ends' set to yes on a row there that leads to it."
            )
        return state

    def _without_rows_in(self, ends: dict[str, None], rows: list[Row]) -> list[Row]:
        if unused := [row for row in rows if row.state in ends]:
            self.notes.append(
                f"{self._name}: nothing happens in an end state, so {len(unused):,} row(s) are not "
                f"used. The first is row {unused[0].number}, for '{unused[0].state}'."
            )
        return [row for row in rows if row.state not in ends]

    def _fill(self, rows: list[Row]) -> None:
        grouped = defaultdict(list)
        for row in rows:
            source = self.find(self.sources, row, row.action or row.effect)
            grouped[source, self.live_state(row)].append(row)
        for cell, outcomes in grouped.items():
            self.table[cell] = self.move(outcomes, blank_reward=0.0)


def _known(names: Names, name: str) -> str:
    index = names.find(name)
    return name if index is None else names.names[index]


def _respelt(rows: list[Row]) -> list[Row]:
    for row in rows:
        if row.ends and not (row.action or row.effect):
            raise row.error(
                "an end state needs no row of its own. Remove this one, and set 'ends' to yes on "
                "the rows that lead to it."
            )
        if not row.state or not (row.action or row.effect):
            raise row.error(f"the {'action' if row.state else 'state'} is blank. Fill it in.")
        if row.state == "*":
            raise row.error("the state * is for the Beliefs sheet. Here, give each state its rows.")
        if row.action and row.effect:
            raise row.error("it names both an action and an effect. Keep one of them.")
    chances = [1.0 if row.probability is None else row.probability for row in rows]
    states = one_spelling([r.state for r in rows], [r.action or r.effect for r in rows], chances)
    actions = one_spelling([r.action for r in rows], [states[r.state] for r in rows], chances)
    if all(name == spelling for name, spelling in (*states.items(), *actions.items())):
        return rows
    return [row._replace(state=states[row.state], action=actions[row.action]) for row in rows]
