"""A log of actions, as it is read: names only, not yet checked against a task."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.names import find_columns
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, starts_run
from orangecontrib.edm.core.tables.headings import name_parts
from orangecontrib.edm.core.tables.sheet import Sheet

FILE_ROW, FILE_NAME = "File Row", "Log File"  # where a table's rows stood before they were read
GAME, PLAYER_KEY, STATED = "Played Game", "Player Key", "Believes: "  # in the logs that Play saves
LOG_COLUMNS = ("student", "episode", "step", "state", "action")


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
        return starts_run(self.student.codes)

    @cached_property
    def opens_episode(self) -> np.ndarray:
        return starts_run(self.student.codes, self.episode.codes)

    @cached_property
    def is_planned(self) -> np.ndarray:
        return self.in_episode_with(self.state.is_blank())

    def in_episode_with(self, marked: np.ndarray) -> np.ndarray:
        """For each row, whether any row of its episode is marked."""
        episodes = np.cumsum(self.opens_episode) - 1
        return (np.bincount(episodes, marked) > 0)[episodes]


def read_log(sheet: Sheet, progress: Progress = no_progress) -> ActionLog:
    places = find_columns(sheet, LOG_COLUMNS, required=("student", "state", "action"))
    if places["student"] in name_parts(sheet):
        raise InputError(
            f"{sheet.name} has names in two columns. Join them in one, and head it 'student'."
        )
    for place, heading in enumerate(sheet.headings):
        if heading in (FILE_ROW, FILE_NAME, GAME, PLAYER_KEY) or heading.startswith(STATED):
            places[heading] = place
    cells = sheet.read(places.values(), progress)
    if not len(cells):
        raise InputError(f"{sheet.name} has no actions in it.")
    columns = {name: cells.text(place) for name, place in places.items()}
    for name in "student", "episode", "step":
        if name in columns and columns[name].is_blank().any():
            row = int(columns[name].is_blank().argmax())
            raise cells.error(row, places[name], "it is blank. Fill it in on every row.")

    who = pd.factorize(columns["student"].codes)[0]
    has_steps = "step" in places
    steps = cells.numbers(places["step"]) if has_steps else np.arange(len(cells))
    if "episode" not in columns:
        if has_steps:
            restarts = pd.Series(steps).groupby(who).diff() <= 0
        else:
            restarts = pd.Series(columns["action"].is_blank()).groupby(who).shift(fill_value=False)
        columns["episode"] = Coded.of((1 + restarts.groupby(who).cumsum()).astype(str).tolist())
    order = np.lexsort((steps, _episode_ranks(columns["episode"], who), who))
    rows = cells.rows
    if FILE_ROW in places:
        rows = np.nan_to_num(cells.numbers(places[FILE_ROW])).astype(int)
    columns = {name: column.take(order) for name, column in columns.items()}
    student, episode, state, action = map(columns.pop, ("student", "episode", "state", "action"))
    extras = {name: column for name, column in columns.items() if name not in ("step", FILE_ROW)}
    log = ActionLog(sheet.name, rows[order], student, episode, steps[order], state, action, extras)
    if not has_steps:
        log.step[:] = 1 + Groups.by(log.opens_episode.cumsum()).places()
    _check(log)
    return log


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
    sees_later = log.in_episode_with(~no_state & ~opens & ~no_action)
    faults = {
        "an episode's first step needs a state. Fill it in.": opens & no_state,
        "the action is blank. Fill it in.": no_action & (no_state | opens | ~closes),
        "the state is blank, though other steps of this episode have one. Give the state on every "
        "step or, for a plan typed in advance, on the first step only.": no_state & sees_later,
    }
    for problem, wrong in faults.items():
        if wrong.any():
            raise log.error(wrong.argmax(), problem)


def draft_columns(log: ActionLog) -> dict[str, list[Any]]:
    """A Task sheet that counts what followed what. `next` is blank where the log never shows it."""
    chosen = ~log.is_planned & ~log.action.is_blank()
    if not chosen.any():
        raise InputError(f"{log.name} has only plans. A draft needs the state at every step.")
    states, closes = log.state.cells(), np.append(log.opens_episode[1:], True)
    following = np.where(closes, "", np.roll(states, -1))
    steps = pd.DataFrame({"state": states, "action": log.action.cells(), "next": following})[chosen]
    table = steps.value_counts(sort=False).rename("count").reset_index()
    table["seen"] = table["count"].where(table["next"] != "", 0)
    totals = table.groupby(["state", "action"])["seen"].transform("sum")
    table["probability"] = (table["seen"] / totals).fillna(1)
    table["reward"], table["ends"] = None, ""
    table["start"] = np.where(table["state"].isin(states[log.opens_episode]), "yes", "")
    table = table[(table["seen"] > 0) | (totals == 0)]
    order = ["state", "action", "next", "probability", "reward", "ends", "start", "count"]
    return table[order].to_dict("list")
