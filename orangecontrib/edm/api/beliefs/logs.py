"""Logs of actions: reading them, and drafting a task from one."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd
from Orange.data import ContinuousVariable, StringVariable, Table

from orangecontrib.edm.api.frames import TableLike, as_table
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.tables import Column, make_table
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.play.log_files import read_logs
from orangecontrib.edm.core.beliefs.play.room import pool, refuse_other_games, stated_beliefs
from orangecontrib.edm.core.beliefs.tasks.draft import draft_columns
from orangecontrib.edm.core.beliefs.tasks.log import (
    PLAYER_KEY,
    STATED,
    ActionLog,
    read_log,
)
from orangecontrib.edm.core.beliefs.tasks.rows import BELIEF_COLUMNS, as_columns
from orangecontrib.edm.core.beliefs.tasks.workbook import NUMBER_COLUMNS, write_workbook
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress

if TYPE_CHECKING:
    from orangecontrib.edm.api.beliefs.task import MDPTask

Source: TypeAlias = PathLike | TableLike
Sources: TypeAlias = Source | list[PathLike] | tuple[PathLike, ...]


class BeliefWarning(UserWarning):
    """Something to know about a task, a log or an inference."""


class LogReading(NamedTuple):
    log: Table
    stated_beliefs: Table | None
    notes: list[str]


def read_action_log(
    path: Sources,
    task: MDPTask | None = None,
    *,
    encoding: str | None = None,
    progress: Progress = no_progress,
) -> Table:
    """Read a log with the columns student, state and action, and optionally episode and step.

    An episode with a state on its first step only is a plan typed in advance. A folder, a zip or
    a list of files is pooled, with namesakes kept apart. Logs that Play saved in another game than
    the others, or than `task`, are refused.
    """
    reading = action_log_reading(path, task, encoding=encoding, progress=progress)
    give_warnings(reading.notes)
    return reading.log


def action_log_reading(
    path: Sources,
    task: MDPTask | None = None,
    *,
    encoding: str | None = None,
    progress: Progress = no_progress,
) -> LogReading:
    """As `read_action_log`, with the beliefs that players stated, and notes for warnings."""
    logs, notes = _read(path, encoding, progress)
    refuse_other_games(logs, task.stamp if task else None)
    if task and len(logs) > 1:  # a single log may be read only to draft a task from it
        for log in logs:
            CheckedLog(task.core, log)
    columns, pooling_notes = pool(logs)
    shown = {
        name: cells for name, cells in columns.items() if not name.startswith((STATED, PLAYER_KEY))
    }
    table = make_table(logs[0].name if len(logs) == 1 else "Pooled logs", shown)
    return LogReading(table, stated_table(stated_beliefs(columns)), notes + pooling_notes)


def draft_task(
    log: Sources, path: PathLike | None = None, *, progress: Progress = no_progress
) -> Table:
    """A Task sheet counted from a log, which lacks rewards and ends.

    With `path`, it is also saved as a workbook, beside an empty Beliefs sheet.
    """
    columns = draft_columns(open_logs(log)[0])
    if path is not None:
        write_workbook(path, {"Task": columns, "Beliefs": as_columns([], BELIEF_COLUMNS)}, progress)
    return sheet_table("Task", columns)


def open_logs(source: Sources) -> tuple[ActionLog, list[str]]:
    """A table, a file or several files as one log, with notes on how they were pooled."""
    logs, notes = _read(source, None, no_progress)
    if len(logs) == 1:
        return logs[0], notes
    refuse_other_games(logs, None)
    columns, pooling_notes = pool(logs)
    return read_log(as_sheet(make_table("Pooled logs", columns))), notes + pooling_notes


def _read(
    source: Sources, encoding: str | None, progress: Progress
) -> tuple[list[ActionLog], list[str]]:
    if isinstance(source, Table | pd.DataFrame):
        return [read_log(as_sheet(as_table(source)), progress)], []
    paths = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("Give a log as a table, or as the paths of files or folders.")
    return read_logs(paths, encoding, progress)


def give_warnings(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, BeliefWarning, stacklevel=3)


def log_table(
    name: str, student: Column, episode: Column, step: Column, state: Column, action: Column
) -> Table:
    columns = {"Student": student, "Episode": episode, "Step": step, "State": state}
    return make_table(name, {**columns, "Action": action})


def stated_table(rows: list[tuple[str, str, str, str]]) -> Table | None:
    """From rows of student, topic, belief and episode."""
    return known_table("Stated beliefs", *zip(*rows, strict=True)) if rows else None


def known_table(
    name: str, student: Column, topic: Column, belief: Column, episode: Column | None = None
) -> Table:
    columns = {"Student": student, "Episode": episode, "Topic": topic, "Belief": belief}
    return make_table(name, {key: cells for key, cells in columns.items() if cells is not None})


def sheet_table(name: str, columns: dict[str, list[Any]]) -> Table:
    return make_table(
        name,
        {
            (ContinuousVariable if heading in NUMBER_COLUMNS else StringVariable)(heading): values
            for heading, values in columns.items()
        },
    )
