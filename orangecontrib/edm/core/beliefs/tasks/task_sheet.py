"""From the rows of a Task sheet to the true task."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.names import Names, loosely
from orangecontrib.edm.core.beliefs.tasks.rows import Mistakes, Row
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Outcome
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.words import counted

ROUNDING = 0.0011  # three times 0.333 is 1
MOST_CELLS = 2_000_000


class TaskSheet:
    """`table[source, state]` numbers the moves of the actions, then of the named effects.

    States that only the Beliefs sheet knows are numbered too, and have no moves yet.
    """

    def __init__(self, rows: list[Row], beliefs: list[Row], mistakes: Mistakes) -> None:
        self._name, self.mistakes = rows[0].sheet, mistakes
        self.outcomes: list[tuple[Outcome, ...]] = [()]  # of each distinct move
        self._numbers = {self.outcomes[UNAVAILABLE]: UNAVAILABLE}
        self.notes: list[str] = []
        self.instruction = " ".join(dict.fromkeys(r.instruction for r in rows if r.instruction))
        rows = _respelt(_complete(rows, mistakes))
        acted_in = Names("state", dict.fromkeys(row.state for row in rows))
        ends = dict.fromkeys(_known(acted_in, row.next) for row in rows if row.ends and row.next)
        rows = self._without_rows_in(ends, rows)

        live = dict.fromkeys(row.state for row in rows if row.action)
        actions = dict.fromkeys(row.action for row in rows if row.action)
        effects = dict.fromkeys(row.effect for row in rows if row.effect)
        imagined, imagined_ends = _imagined(Names("state", [*live, *ends]), beliefs)
        self.states = Names("state", [*live, *imagined, *ends, *imagined_ends])
        sizes = [*map(len, (live, imagined, ends, imagined_ends))]
        self.is_imagined = np.repeat([False, True, False, True], sizes)
        self.actions = Names("action", actions)
        self.sources = Names("action or effect", actions | effects)
        if not live:
            mistakes.refuse_any()
            raise InputError(f"{self._name} has no action in any state that is not an end.")
        shape = len(self.sources.names), len(live) + len(imagined)
        if shape[0] * shape[1] > MOST_CELLS:
            raise InputError(
                f"{self._name} is too large: {shape[1]:,} states times {len(actions):,} actions "
                f"is over the limit of {MOST_CELLS:,}. Merge states, or reuse action names."
            )
        self.table = np.full(shape, UNAVAILABLE, dtype=np.int32)
        self.true_moves = self.table[: len(actions)]
        self.starts = np.array(sorted(self._fill(rows)) or [0])

    def live_state(self, row: Row) -> int:
        state = number_of(row.state, self.states, row)
        if state >= self.table.shape[1]:
            raise row.error(f"'{row.state}' is an end state, where no action can be taken.")
        return state

    def number(self, outcomes: list[Outcome]) -> int:
        """The number of the move with these outcomes. A move is what an action does in a state."""
        key = tuple(sorted(outcomes))
        if key not in self._numbers:
            self._numbers[key] = len(self.outcomes)
            self.outcomes.append(key)
        return self._numbers[key]

    def move(self, rows: list[Row], blank_reward: Callable[[Row, int], float]) -> int:
        """The move whose outcomes are these rows. `blank_reward` takes a row and its next state.

        Rows with mistakes give a move that only stands in, so that checking can go on.
        """
        total = round(sum(row.chance for row in rows), 12)
        if abs(total - 1) > ROUNDING and not any(row.unreadable for row in rows):
            first, numbers = rows[0], ", ".join(str(row.number) for row in rows[:12])
            problem = (
                f"the probabilities of '{first.action or first.effect}' in state '{first.state}' "
                f"add up to {total:g} (rows {numbers}). Make them add up to 1; a blank counts as 1."
            )
            self.mistakes.add(first.error(problem))
        outcomes: list[Outcome] = []
        for row in rows:
            with self.mistakes.noted():
                following = self._next_state(row)
                if row.chance > 0:
                    reward = blank_reward(row, following) if row.reward is None else row.reward
                    outcomes.append((following, row.chance / total, reward))
        return self.number(outcomes or [(0, 1.0, rows[0].reward or 0.0)])

    def _next_state(self, row: Row) -> int:
        state = self.states.find(row.next)
        if not row.next:
            raise row.error("'next' is blank. Name the state that the action leads to.")
        if state is None and row.topic:
            raise row.error(
                f"{self.states.unknown(row.next)} If it exists only in the student's head, give it "
                "rows of its own in this sheet, or set 'ends' to yes."
            )
        if state is None or (self.is_imagined[state] and not row.topic):
            raise row.error(
                f"{self.states.unknown(row.next)} A state needs rows of its own in the Task sheet, "
                "or 'ends' set to yes on a row there that leads to it."
            )
        return state

    def _without_rows_in(self, ends: dict[str, None], rows: list[Row]) -> list[Row]:
        unused = [row for row in rows if row.state in ends]
        if unused:
            self.notes.append(
                f"{self._name}: nothing happens in an end state, which leaves "
                f"{counted(len(unused), 'row')} unused. The first is row "
                f"{unused[0].number}, for '{unused[0].state}'."
            )
        return [row for row in rows if row.state not in ends]

    def _fill(self, rows: list[Row]) -> set[int]:
        """Number the moves, and return the states that are marked as starts."""
        grouped, starts = defaultdict(list), set()
        for row in rows:
            with self.mistakes.noted():
                source = number_of(row.action or row.effect, self.sources, row)
                state = self.live_state(row)
                grouped[source, state].append(row)
                if row.start:
                    starts.add(state)
        for cell, outcomes in grouped.items():
            self.table[cell] = self.move(outcomes, lambda _row, _next: 0.0)
        return starts


def number_of(name: str, names: Names, row: Row) -> int:
    index = names.find(name)
    if index is None:
        raise row.error(names.unknown(name))
    return index


def _imagined(real: Names, beliefs: list[Row]) -> tuple[list[str], list[str]]:
    """The states, then the end states, that a belief leads to and the Task sheet lacks.

    Each needs rows of its own or 'ends', so that a slip of the keyboard is not taken for one.
    """
    leading = [row for row in beliefs if row.next and real.find(row.next) is None]
    leading = [row for row in leading if loosely(row.next) != loosely(row.state)]
    acted_in = {loosely(row.state) for row in beliefs if row.next and row.state != "*"}
    ends = {loosely(row.next): row.next for row in leading if row.ends}
    live = {loosely(row.next): row.next for row in leading if loosely(row.next) in acted_in}
    return [name for key, name in live.items() if key not in ends], [*ends.values()]


def _known(names: Names, name: str) -> str:
    index = names.find(name)
    return name if index is None else names.names[index]


def _complete(rows: list[Row], mistakes: Mistakes) -> list[Row]:
    """The rows that name a state and an action or effect. An instruction may stand alone."""
    complete = []
    for row in rows:
        source = row.action or row.effect
        if row.instruction and not (row.state or source or row.next):
            continue
        if row.ends and not source:
            problem = (
                "an end state needs no row of its own. Remove this one, and set 'ends' to yes on "
                "the rows that lead to it."
            )
        elif not row.state or not source:
            problem = f"the {'action' if row.state else 'state'} is blank. Fill it in."
        elif row.state == "*":
            problem = "the state * is for the Beliefs sheet. Here, give each state its rows."
        elif row.action and row.effect:
            problem = "it names both an action and an effect. Keep one of them."
        else:
            complete.append(row)
            continue
        mistakes.add(row.error(problem))
    return complete


def _respelt(rows: list[Row]) -> list[Row]:
    """The rows with the first spelling of each state and action, ignoring letter case.

    Spellings stay apart, like the genotypes Aa and AA, if each has a whole move of its own.
    """
    for field in "state", "action":
        names = dict.fromkeys(getattr(row, field) for row in rows)
        first: dict[str, str] = {}
        usual: dict[str, Any] = {name: first.setdefault(loosely(name), name) for name in names}
        if len(first) == len(names):
            continue
        respelt = [row._replace(**{field: usual[getattr(row, field)]}) for row in rows]
        totals: dict[tuple[str, ...], float] = defaultdict(float)
        for row in respelt:
            totals[getattr(row, field), row.state, row.action, row.effect] += row.chance
        apart = {name for (name, *_), total in totals.items() if total > 1.5}
        pairs = zip(rows, respelt, strict=True)
        rows = [old if getattr(new, field) in apart else new for old, new in pairs]
    return rows
