"""From the rows of a Beliefs sheet, and the true task, to a whole task."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.beliefs.tasks.rows import Row, SheetRows
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task, Topic
from orangecontrib.edm.core.beliefs.tasks.task_sheet import ROUNDING, TaskSheet

CORRECT = "correct"
EVERY_STATE = "*"
MOST_CHANGES = 2_000_000

Cell = tuple[int, int]  # action, state


def build_task(description: SheetRows) -> Task:
    truth = TaskSheet(description.task)
    for row in description.beliefs:
        if not row.topic or not row.belief:
            blank = "belief" if row.topic else "topic"
            raise row.error(f"the {blank} is blank. Repeat it on each of its rows.")
    owners: dict[Cell, Row] = {}
    topics = [_topic(truth, rows, owners) for rows in _by(description.beliefs, lambda r: r.topic)]
    return Task(
        truth.states.names,
        truth.actions.names,
        truth.moves.outcomes,
        truth.true_moves,
        truth.starts,
        tuple(topics),
        tuple(truth.notes),
    )


def _by(rows: Iterable[Row], name: Callable[[Row], str]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[loosely(name(row))].append(row)
    return list(groups.values())


def _topic(truth: TaskSheet, rows: list[Row], owners: dict[Cell, Row]) -> Topic:
    beliefs = _correct_first(_by(rows, lambda row: row.belief))
    changes: list[dict[Cell, int]] = []
    claimed: dict[Cell, Row] = {}
    for belief in beliefs:
        cells = _rows_by_cell(truth, belief)
        changes.append({cell: _move(truth, cell, given) for cell, given in cells.items()})
        claimed |= {cell: given[0] for cell, given in cells.items() if cell not in claimed}
        if len(claimed) * len(beliefs) > MOST_CHANGES:
            raise rows[0].error(
                f"the topic is too large: its {len(beliefs):,} beliefs times the states and "
                f"actions that they change is over {MOST_CHANGES:,}. Remove some beliefs."
            )
    for cell, row in claimed.items():
        if other := owners.get(cell):
            raise row.error(
                f"the topics '{row.topic}' and '{other.topic}' (row {other.number}) both change "
                f"{_described(truth, cell)}. Make them one topic, with a belief for each case."
            )
    owners |= claimed
    if any(move != truth.table[cell] for cell, move in changes[0].items()):
        raise beliefs[0][0].error(
            "the correct belief differs from the Task sheet. Leave its state and action blank, "
            "or give the belief another name."
        )
    for belief, changed in zip(beliefs[1:], changes[1:], strict=True):
        if not changed:
            raise belief[0].error("the belief changes nothing. Give it a state and an action.")
    if len(beliefs) == 1:
        raise rows[0].error(f"the topic '{rows[0].topic}' has no belief but the correct one.")
    moves = [[changed.get(cell, truth.table[cell]) for cell in claimed] for changed in changes]
    actions, states = np.array(list(claimed)).T
    names = tuple(belief[0].belief if belief else CORRECT for belief in beliefs)
    return Topic(rows[0].topic, names, _prior(beliefs), actions, states, np.array(moves, np.int32))


def _correct_first(beliefs: list[list[Row]]) -> list[list[Row]]:
    """The rows of each belief. The correct one need not have any."""
    correct: list[list[Row]] = []
    wrong: list[list[Row]] = []
    for rows in beliefs:
        is_correct = loosely(rows[0].belief) == CORRECT or any(row.correct for row in rows)
        (correct if is_correct else wrong).append(rows)
    if len(correct) > 1:
        raise correct[1][0].error("the topic has two correct beliefs. Keep one.")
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


def _rows_by_cell(truth: TaskSheet, rows: list[Row]) -> dict[Cell, list[Row]]:
    """Rows for a named state take the place of rows for every state."""
    general: dict[Cell, list[Row]] = defaultdict(list)
    particular: dict[Cell, list[Row]] = defaultdict(list)
    for row in rows:
        if not (row.state or row.action or row.next or row.acts_like or row.reward is not None):
            continue  # it names the belief, or gives its prior
        action = truth.find(truth.actions, row, row.action)
        if not row.state:
            raise row.error(f"the state is blank. Name one, or write {EVERY_STATE} for all.")
        if row.state == EVERY_STATE:
            for state in np.flatnonzero(truth.table[action] != UNAVAILABLE).tolist():
                general[action, state].append(row)
        elif truth.table[cell := (action, truth.live_state(row))] == UNAVAILABLE:
            raise row.error(f"{_described(truth, cell)} is unavailable: the Task sheet has no row.")
        else:
            particular[cell].append(row)
    return general | particular


def _move(truth: TaskSheet, cell: Cell, rows: list[Row]) -> int:
    if all(row.next and not row.acts_like for row in rows):
        rewards = {reward for _, _, reward in truth.moves.outcomes[truth.table[cell]]}
        blank = next((row for row in rows if row.reward is None), None)
        if blank and len(rewards) > 1:
            raise blank.error(
                f"the reward is blank, but {_described(truth, cell)} has several rewards in the "
                "Task sheet. Fill it in."
            )
        return truth.move(rows, blank_reward=rewards.pop())

    row = next(row for row in rows if row.acts_like or not row.next)
    if not row.acts_like and row.reward is None:
        raise row.error("say what the action is believed to do: 'next', 'reward' or 'acts like'.")
    if len(rows) > 1 or row.next or row.probability not in (None, 1):
        raise row.error(
            "a row with 'acts like', or with a reward alone, stands for all outcomes of "
            f"{_described(truth, cell)}. Give it no 'next', no probability and no further rows."
        )
    source = truth.find(truth.sources, row, row.acts_like) if row.acts_like else cell[0]
    move = int(truth.table[source, cell[1]])
    if move == UNAVAILABLE:
        raise row.error(
            f"{_described(truth, (source, cell[1]))} is unavailable, so nothing can act like it. "
            "Add a row that says what the action is believed to do in that state."
        )
    if row.reward is None:
        return move
    return truth.moves.number([(to, p, row.reward) for to, p, _ in truth.moves.outcomes[move]])


def _described(truth: TaskSheet, cell: Cell) -> str:
    return f"'{truth.sources.names[cell[0]]}' in state '{truth.states.names[cell[1]]}'"
