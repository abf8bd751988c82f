"""What to tell a student: each flagged misconception, with the moment of play that shows it."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orangecontrib.edm.core.beliefs.inference.results import Inference
from orangecontrib.edm.core.beliefs.tasks.labels import move_in_words
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE


class Feedback(NamedTuple):
    """The moment's fields are blank if no single choice shows the misconception."""

    unit: int
    belief: int
    rank: int  # 1 for the student's costliest
    cost: float
    message: str
    episode: str = ""
    step: float = np.nan
    state: str = ""
    action: str = ""
    expected: str = ""
    happens: str = ""


def feedback(inference: Inference, costs: np.ndarray) -> list[Feedback]:
    """For each unit in turn, its flagged misconceptions, from the one that `costs` most."""
    task, evidence, log = inference.task, inference.evidence, inference.evidence.log
    states = _states_in_mind(inference)
    rows = _telling_rows(inference, states)
    by_cost = np.argsort(-costs.round(9), kind="stable")

    @cache
    def outcomes(belief: int, action: int, state: int) -> tuple[str, str]:
        moves = inference.singles.moves[belief, action, state], task.true_moves[action, state]
        with_reward = move_in_words(task, moves[0]) == move_in_words(task, moves[1])
        expected, happens = (move_in_words(task, move, with_reward=with_reward) for move in moves)
        return expected, happens

    found: list[Feedback] = []
    for unit, place in np.argwhere(inference.is_flagged[:, by_cost]).tolist():
        belief = int(by_cost[place])
        rank = found[-1].rank + 1 if found and found[-1].unit == unit else 1
        shown = ""
        moment: tuple[Any, ...] = ()
        if (row := rows[unit, belief]) >= 0:
            episode, action = log.episode.names[log.episode.codes[row]], evidence.actions[row]
            state, chose = task.states[states[row]], task.actions[action]
            expected, happens = outcomes(belief, action, states[row])
            moment = episode, log.step[row], state, chose, expected, happens
            at = f"expecting to be at {state}" if evidence.states[row] < 0 else f"at {state}"
            really = "leaves you there" if happens == state else f"leads to {happens}"
            shown = (
                f"In episode {episode}, {at}, you chose '{chose}' as if it led to {expected}. "
                f"It {really}."
            )
        opening = shown or f"Your choices suggest '{task.belief_labels[belief]}'."
        message = f"{opening} {task.hints[belief]}".strip()
        found.append(Feedback(unit, belief, rank, costs[belief], message, *moment))
    return found


def _telling_rows(inference: Inference, states: np.ndarray) -> np.ndarray:
    """By (unit, belief): the row whose choice the flagged belief explains best, or -1.

    A choice made since the student's beliefs last changed is preferred.
    """
    task, evidence, singles = inference.task, inference.evidence, inference.singles
    rows = np.flatnonzero((states >= 0) & (evidence.actions >= 0))
    cells = evidence.actions[rows] * task.live_states + states[rows]
    places, beliefs = singles.changes[cells].nonzero()
    kept = inference.is_flagged[evidence.unit_of[rows[places]], beliefs]
    rows, beliefs = rows[places[kept]], beliefs[kept]
    units, actions, states = evidence.unit_of[rows], evidence.actions[rows], states[rows]
    gains = singles.log_policy[actions, states, beliefs] - singles.log_policy[actions, states, 0]
    is_recent, keys = rows >= inference.present_from[units], units * len(inference.prior) + beliefs
    # A move that really goes nowhere, as at the edge of a board, shows less of what it does.
    moves_on = task.likeliest_next[task.true_moves[actions, states]] != states
    best_first = np.lexsort((rows, gains.round(6), moves_on, is_recent, gains > 0))[::-1]
    keys, firsts = np.unique(keys[best_first], return_index=True)
    found = np.full(inference.probabilities.shape, -1)
    found.put(keys, rows[best_first[firsts]])
    return found


def _states_in_mind(inference: Inference) -> np.ndarray:
    """Each row's state. Within a plan, it is where the likeliest beliefs most probably lead."""
    task, evidence = inference.task, inference.evidence
    states = evidence.states.copy()
    unseen = np.flatnonzero(
        (states < 0) & inference.is_flagged.sum(axis=1).astype(bool)[evidence.unit_of]
    )
    units, firsts = np.unique(evidence.unit_of[unseen], return_index=True)
    for unit, rows in zip(units, np.split(unseen, firsts[1:]), strict=False):
        held = [inference.probabilities[unit, span].argmax() for span in task.spans]
        moves = task.believed_moves(np.array([held]))[0]
        for row in rows:
            move = moves[evidence.actions[row - 1], states[row - 1]]
            if states[row - 1] >= 0 and move != UNAVAILABLE:
                following = task.likeliest_next[move]
                states[row] = following if following < task.live_states else -1
    return states
