"""From the rows of a Task sheet to the true task, and with a Beliefs sheet to a whole task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.names import Names, loosely
from orangecontrib.edm.core.beliefs.tasks.rows import Mistakes, Row, SheetRows
from orangecontrib.edm.core.beliefs.tasks.task import CORRECT, UNAVAILABLE, Outcome, Task, Topic
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.words import counted

ROUNDING = 0.0011  # three times 0.333 is 1
MOST_CELLS = 2_000_000
EVERY_STATE = "*"
MOST_CHANGES = 2_000_000

Cell = tuple[int, int]  # action, state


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
        state = _number_of(row.state, self.states, row)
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
                source = _number_of(row.action or row.effect, self.sources, row)
                state = self.live_state(row)
                grouped[source, state].append(row)
                if row.start:
                    starts.add(state)
        for cell, outcomes in grouped.items():
            self.table[cell] = self.move(outcomes, lambda _row, _next: 0.0)
        return starts


def _number_of(name: str, names: Names, row: Row) -> int:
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


def build_task(description: SheetRows, notes: Iterable[str] = ()) -> Task:
    """The task, or one error that lists every mistake found in either sheet."""
    mistakes = Mistakes()
    for row in (*description.task, *description.beliefs):
        for problem in row.unreadable:
            mistakes.add(row.error(problem))
    truth = TaskSheet(*description, mistakes)
    named = []
    for row in description.beliefs:
        if row.topic and row.belief:
            named.append(row)
        else:
            blank = "belief" if row.topic else "topic"
            mistakes.add(row.error(f"the {blank} is blank. Repeat it on each of its rows."))
    sheet = _BeliefsSheet(truth, named)
    topics = [sheet.topic(rows) for rows in _by(named, lambda row: row.topic)]
    mistakes.refuse_any()
    return Task(
        truth.states.names,
        truth.actions.names,
        truth.outcomes,
        truth.true_moves,
        truth.starts,
        tuple(topics),
        (*truth.notes, *notes),
        truth.is_imagined,
        truth.instruction,
    )


def _by(rows: Iterable[Row], name: Callable[[Row], str]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[loosely(name(row))].append(row)
    return list(groups.values())


class _BeliefsSheet:
    """Makes topics. Mistakes go to `truth.mistakes`, and then the topics are of no use."""

    def __init__(self, truth: TaskSheet, rows: list[Row]) -> None:
        self._truth, self._mistakes = truth, truth.mistakes
        self._real_table = truth.table.copy()
        self._owners: dict[Cell, Row] = {}
        self._fill_imagined_states(rows)
        self._note_unused_ends(rows)

    def topic(self, rows: list[Row]) -> Topic:
        truth = self._truth
        beliefs = _correct_first(_by(rows, lambda row: row.belief), self._mistakes)
        changes: list[dict[Cell, int]] = []  # for each belief, the moves that it replaces
        claimed: dict[Cell, Row] = {}  # the first row about each cell that the topic changes
        for belief in beliefs:
            changes.append({})
            for cell, given in self._rows_by_cell(belief).items():
                with self._mistakes.noted():
                    move = self._move(cell, given)
                    if not truth.is_imagined[cell[1]] or move != truth.table[cell]:
                        changes[-1][cell] = move
                        claimed.setdefault(cell, given[0])
            if len(claimed) * len(beliefs) > MOST_CHANGES:
                raise rows[0].error(
                    f"the topic is too large: its {len(beliefs):,} beliefs times the states and "
                    f"actions that they change is over {MOST_CHANGES:,}. Remove some beliefs."
                )
        self._check(beliefs, changes, claimed)
        moves = [[changed.get(cell, truth.table[cell]) for cell in claimed] for changed in changes]
        actions, states = np.array(list(claimed), dtype=int).reshape(-1, 2).T
        names = tuple(belief[0].belief if belief else CORRECT for belief in beliefs)
        hints = tuple(" ".join(dict.fromkeys(r.hint for r in each if r.hint)) for each in beliefs)
        prior = np.empty(0)
        with self._mistakes.noted():
            prior = _prior(beliefs)
        return Topic(rows[0].topic, names, prior, actions, states, np.array(moves, np.int32), hints)

    def _check(
        self, beliefs: list[list[Row]], changes: list[dict[Cell, int]], claimed: dict[Cell, Row]
    ) -> None:
        truth, found = self._truth, {}
        for cell, row in claimed.items():
            other = self._owners.setdefault(cell, row)
            if other is not row:
                found[row] = (
                    f"the topics '{row.topic}' and '{other.topic}' (row {other.number}) both "
                    f"change {_described(truth, cell)}. Make them one topic, with a belief for "
                    "each case."
                )
        if any(move != truth.table[cell] for cell, move in changes[0].items()):
            found[beliefs[0][0]] = (
                "the correct belief differs from the Task sheet. Leave its state and action blank, "
                "or give the belief another name."
            )
        for belief in beliefs[1:]:
            if not any(map(_is_about_a_move, belief)):
                found[belief[0]] = "the belief changes nothing. Give it a state and an action."
        if len(beliefs) == 1:
            first = beliefs[0][0]
            problem = f"the topic '{first.topic}' has no belief but the correct one."
            found.setdefault(first, problem)
        for row, problem in found.items():
            self._mistakes.add(row.error(problem))

    def _fill_imagined_states(self, rows: list[Row]) -> None:
        """What an action does in an imagined state is what the first belief to say so says."""
        truth, given = self._truth, defaultdict(list)
        for row in rows:
            action, state = truth.actions.find(row.action), truth.states.find(row.state)
            if row.next and action is not None and state is not None and truth.is_imagined[state]:
                given[action, state].append(row)
        for cell, outcomes in given.items():
            if cell[1] < truth.table.shape[1]:
                first = _by(outcomes, lambda row: f"{row.topic}: {row.belief}")[0]
                truth.table[cell] = truth.move(first, partial(self._blank_reward, cell))

    def _note_unused_ends(self, rows: list[Row]) -> None:
        truth = self._truth
        for row in rows:
            state = truth.states.find(row.next) if row.ends else None
            if state is not None and state < truth.table.shape[1]:
                truth.notes.append(
                    f"{row.sheet}, row {row.number}: play goes on in '{row.next}', so 'ends' is "
                    "not used. If the student thinks it is over, lead to a state with a new name."
                )
                break

    def _rows_by_cell(self, rows: list[Row]) -> dict[Cell, list[Row]]:
        """Rows for a named state take the place of rows for every state."""
        truth = self._truth
        general: dict[Cell, list[Row]] = defaultdict(list)
        particular: dict[Cell, list[Row]] = defaultdict(list)
        for row in filter(_is_about_a_move, rows):
            with self._mistakes.noted():
                action = _number_of(row.action, truth.actions, row)
                if not row.state:
                    raise row.error(
                        f"the state is blank. Name one, or write {EVERY_STATE} for all."
                    )
                if row.state == EVERY_STATE:
                    for state in np.flatnonzero(self._real_table[action] != UNAVAILABLE).tolist():
                        general[action, state].append(row)
                    continue
                cell = action, truth.live_state(row)
                if truth.table[cell] == UNAVAILABLE:
                    problem = "is unavailable: the Task sheet has no row."
                    raise row.error(f"{_described(truth, cell)} {problem}")
                particular[cell].append(row)
        return general | particular

    def _move(self, cell: Cell, rows: list[Row]) -> int:
        if all(row.next and not row.acts_like for row in rows):
            return self._truth.move(rows, partial(self._blank_reward, cell))
        return _copied_move(self._truth, cell, rows)

    @cached_property
    def _rewards(self) -> _RealRewards:
        return _RealRewards(self._real_table, self._truth.outcomes)

    def _blank_reward(self, cell: Cell, row: Row, following: int) -> float:
        real = self._truth.outcomes[self._real_table[cell]]
        rewards = sorted(self._rewards.possible(cell[0], following, real))
        if len(rewards) != 1:
            choices = " or ".join(f"{reward:g}" for reward in rewards[:5])
            options = f" It could be {choices}." if rewards else ""
            raise row.error(
                f"the reward is blank, and the Task sheet does not settle what reaching "
                f"'{row.next}' brings.{options} Fill in what the student expects."
            )
        return rewards[0]


def _is_about_a_move(row: Row) -> bool:
    """Other rows only name a belief, or give its prior or its hint."""
    return bool(row.state or row.action or row.next or row.acts_like or row.reward is not None)


def _correct_first(beliefs: list[list[Row]], mistakes: Mistakes) -> list[list[Row]]:
    """The rows of each belief. The correct one need not have any."""
    correct: list[list[Row]] = []
    wrong: list[list[Row]] = []
    for rows in beliefs:
        is_correct = loosely(rows[0].belief) == CORRECT or any(row.correct for row in rows)
        (correct if is_correct else wrong).append(rows)
    if len(correct) > 1:
        mistakes.add(correct[1][0].error("the topic has two correct beliefs. Keep one."))
    return (correct or [[]]) + wrong


def _prior(beliefs: list[list[Row]]) -> np.ndarray:
    prior = np.full(len(beliefs), np.nan)
    stated: list[Row] = []
    for index, rows in enumerate(beliefs):
        for row in (row for row in rows if row.prior is not None):
            if np.isnan(prior[index]):
                prior[index] = row.prior
                stated.append(row)
            elif row.prior != prior[index]:
                raise row.error(
                    f"the belief '{row.belief}' has another prior on row {stated[-1].number}. "
                    "Give it one."
                )
    blank, total = np.isnan(prior), np.nansum(prior)
    if total > 1 + ROUNDING or (total < 1 - ROUNDING and not blank.any()):
        raise stated[-1].error(
            f"the priors of the topic '{stated[-1].topic}' add up to {total:g}. With what is left "
            "for the correct belief, they must make 1."
        )
    prior[blank] = max(round(1 - total, 12), 0) / max(blank.sum(), 1)
    return prior / prior.sum()


def _copied_move(truth: TaskSheet, cell: Cell, rows: list[Row]) -> int:
    """The move of a row that has 'acts like', or only a reward."""
    row = next(row for row in rows if row.acts_like or not row.next)
    if not row.acts_like and row.reward is None:
        raise row.error("say what the action is believed to do: 'next', 'reward' or 'acts like'.")
    if len(rows) > 1 or row.next or row.probability not in (None, 1):
        raise row.error(
            "a row with 'acts like', or with a reward alone, stands for all outcomes of "
            f"{_described(truth, cell)}. Give it no 'next', no probability and no further rows."
        )
    source = _number_of(row.acts_like, truth.sources, row) if row.acts_like else cell[0]
    move = int(truth.table[source, cell[1]])
    if move == UNAVAILABLE:
        raise row.error(
            f"{_described(truth, (source, cell[1]))} is unavailable, so nothing can act like it. "
            "Add a row that says what the action is believed to do in that state."
        )
    if row.reward is None:
        return move
    return truth.number([(to, p, row.reward) for to, p, _ in truth.outcomes[move]])


def _described(truth: TaskSheet, cell: Cell) -> str:
    return f"'{truth.sources.names[cell[0]]}' in state '{truth.states.names[cell[1]]}'"


class _RealRewards:
    """The rewards of the Task sheet, from which a belief's blank rewards are filled in."""

    def __init__(self, table: np.ndarray, outcomes: list[tuple[Outcome, ...]]) -> None:
        self._live_states = table.shape[1]
        self._by_next: dict[int, set[float]] = defaultdict(set)
        self._by_action: list[list[float]] = [[] for _ in table]  # of the moves that do not end
        self._of_ends: set[float] = set()
        for (action, _), move in np.ndenumerate(table):
            for following, _, reward in outcomes[move]:
                self._by_next[following].add(reward)
                if following < self._live_states:
                    self._by_action[action].append(reward)
                else:
                    self._of_ends.add(reward)
        self._prices = list(map(set, self._by_action))
        self._of_steps = set().union(*self._prices)
        self._actions_have_prices = max(map(len, self._prices)) <= 1

    def possible(self, action: int, following: int, real: tuple[Outcome, ...]) -> set[float]:
        """The rewards that the sheet suggests for the action leading there. One settles it.

        `real` is what the action really does in the same state.
        """
        own = {reward for to, _, reward in real if to == following}
        arriving = self._by_next[following]
        if following >= self._live_states:
            return own or arriving or self._of_ends
        has_price = self._actions_have_prices and len(self._by_action[action]) > 1
        if has_price and len(arriving) > 1:
            return own or self._prices[action]
        return own or arriving or self._prices[action] or self._of_steps
