"""A log of actions, as it is read: names only, not yet checked against a task."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.headings import find_columns
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.sheet import Sheet

FILE_ROW, FILE_NAME = "File Row", "Log File"  # where a table's rows stood before they were read
GAME, PLAYER_KEY, STATED = "Played Game", "Player Key", "Believes: "  # in the logs that Play saves
LOG_COLUMNS = ("student", "episode", "step", "state", "action")


class Plan(NamedTuple):
    """Actions typed in advance."""

    start: int
    actions: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class ActionLog:
    """Each student's rows are together, and within them each episode's, in order of step.

    A plan has a state on its first row only. An episode's last row may have a state alone.
    """

    name: str
    rows: np.ndarray
    student: Coded
    episode: Coded
    step: np.ndarray
    state: Coded
    action: Coded
    extras: dict[str, Coded]  # those of the columns named above that it has

    def __len__(self) -> int:
        return len(self.rows)

    def error(self, index: int | np.integer, problem: str) -> InputError:
        files = self.extras.get(FILE_NAME)
        name = files.names[files.codes[index]] if files else ""
        return InputError(f"{name or self.name}, row {self.rows[index]}: {problem}")

    @cached_property
    def opens_student(self) -> np.ndarray:
        return np.diff(self.student.codes, prepend=-1) != 0

    @cached_property
    def opens_episode(self) -> np.ndarray:
        return self.opens_student | (np.diff(self.episode.codes, prepend=-1) != 0)

    @cached_property
    def is_planned(self) -> np.ndarray:
        episodes = np.cumsum(self.opens_episode) - 1
        return (np.bincount(episodes, self.state.is_blank()) > 0)[episodes]


def read_log(sheet: Sheet, progress: Progress = no_progress) -> ActionLog:
    places = find_columns(sheet, LOG_COLUMNS, required=("student", "state", "action"))
    student_at, state_at, action_at = places["student"], places["state"], places["action"]
    episode_at, step_at, row_at = places.get("episode"), places.get("step"), sheet.find(FILE_ROW)
    extras_at = {
        heading: place
        for place, heading in enumerate(sheet.headings)
        if heading in (FILE_NAME, GAME, PLAYER_KEY) or heading.startswith(STATED)
    }
    cells = sheet.read(
        [*places.values(), *extras_at.values(), *([] if row_at is None else [row_at])], progress
    )
    if not len(cells):
        raise InputError(f"{sheet.name} has no actions in it.")
    student = cells.text(student_at)
    for place in (student_at, episode_at, step_at):
        if place is not None and (blank := cells.text(place).is_blank()).any():
            raise cells.error(int(blank.argmax()), place, "it is blank. Fill it in on every row.")

    who = pd.factorize(student.codes)[0]
    order = np.argsort(who, kind="stable")
    steps = np.arange(len(cells)) if step_at is None else cells.numbers(step_at)
    if episode_at is None:
        restarts = np.diff(steps[order], prepend=0) <= 0
        if step_at is None:
            restarts = np.roll(cells.text(action_at).is_blank()[order], 1)
        episode = _episodes_by_restart(who, restarts, order)
    else:
        episode = cells.text(episode_at)
    order = np.lexsort((steps, _episode_ranks(episode, who), who))
    # A table that was read from a file remembers where its rows stood in it.
    rows = cells.rows if row_at is None else np.nan_to_num(cells.numbers(row_at)).astype(int)
    texts = (student, episode, cells.text(state_at), cells.text(action_at))
    student, episode, state, action = (text.take(order) for text in texts)
    extras = {heading: cells.text(place).take(order) for heading, place in extras_at.items()}
    log = ActionLog(sheet.name, rows[order], student, episode, steps[order], state, action, extras)
    if step_at is None:
        log.step[:] = _count_within(log.opens_episode)
    _check(log)
    return log


def _count_within(opens: np.ndarray) -> np.ndarray:
    """1, 2, 3, starting again wherever `opens` is set."""
    places = np.arange(len(opens))
    return places + 1 - np.maximum.accumulate(np.where(opens, places, 0))


def _episodes_by_restart(who: np.ndarray, restarts: np.ndarray, order: np.ndarray) -> Coded:
    new_student = np.diff(who[order], prepend=-1) != 0
    opens = new_student | restarts
    numbers = np.empty(len(order), dtype=int)
    numbers[order] = _count_within(new_student[opens])[np.cumsum(opens) - 1]
    return Coded(numbers - 1, np.array([*map(str, range(1, numbers.max() + 1))], dtype=object))


def _episode_ranks(episode: Coded, who: np.ndarray) -> np.ndarray:
    """Episodes go in order of number, or else in the order in which each student met them."""
    if all(name.isdecimal() and len(name) < 18 for name in episode.names):
        by_number = np.argsort([*map(int, episode.names)], kind="stable")
        return np.argsort(by_number)[episode.codes]
    return pd.factorize(who.astype(np.int64) * len(episode.names) + episode.codes)[0]


def _check(log: ActionLog) -> None:
    opens, no_state, no_action = log.opens_episode, log.state.is_blank(), log.action.is_blank()
    repeated = ~opens & (np.diff(log.step, prepend=0) == 0)
    if repeated.any():
        first = repeated.argmax()
        raise log.error(
            first,
            f"row {log.rows[first - 1]} has the same student, episode and step. Remove one of "
            "them, or number them apart.",
        )
    closes = np.append(opens[1:], True)
    faults = {
        "an episode's first step needs a state. Fill it in.": opens & no_state,
        "the action is blank. Fill it in.": no_action & (no_state | opens | ~closes),
    }
    episodes = np.cumsum(opens) - 1
    sees_later = (np.bincount(episodes, ~no_state & ~opens & ~no_action) > 0)[episodes]
    faults[
        "the state is blank, though other steps of this episode have one. Give the state on every "
        "step or, for a plan typed in advance, on the first step only."
    ] = no_state & sees_later
    for problem, wrong in faults.items():
        if wrong.any():
            raise log.error(wrong.argmax(), problem)
