"""Logs of actions: reading them, and drafting a task from one."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd
from Orange.data import ContinuousVariable, StringVariable, Table

from orangecontrib.edm.api.tables import TableLike, as_sheet, as_table, make_table
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.play.room import pool, read_logs, refuse_other_games
from orangecontrib.edm.core.beliefs.tasks.log import (
    PLAYER_KEY,
    STATED,
    ActionLog,
    draft_columns,
    read_log,
)
from orangecontrib.edm.core.beliefs.tasks.rows import NUMBER_COLUMNS, SheetRows
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.writing import write_workbook

if TYPE_CHECKING:
    from orangecontrib.edm.api.beliefs.task import MDPTask

Source: TypeAlias = PathLike | TableLike
Sources: TypeAlias = Source | list[PathLike] | tuple[PathLike, ...]


class BeliefWarning(UserWarning):
    """Something to know about a task, a log or an inference.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=BeliefWarning):
    ...     log = read_action_log(sample_path("simulated_room.zip"))
    """


class ActionLogReading(NamedTuple):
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

    An episode with a state on its first step only is a plan typed in advance.

    Parameters
    ----------
    path : a file or table. A folder, a zip or a list of files is pooled, with namesakes kept apart.
    task : logs that Play saved in another game than this, or than the others, are refused.
    encoding : the code page of text that is not Unicode, such as "cp1251".

    Examples
    --------
    >>> play = Play(builtin_task("equations"))
    >>> play.press("add 3")
    >>> play.save("my log.xlsx")
    >>> read_action_log("my log.xlsx").get_column("Action").tolist()
    ['add 3']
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
) -> ActionLogReading:
    """As `read_action_log`, but gives the `log`, the players' `stated_beliefs` and the `notes`.

    Examples
    --------
    >>> reading = action_log_reading(sample_path("simulated_room.zip"))
    >>> len(set(reading.log.get_column("Student"))), len(reading.notes)
    (12, 1)
    """
    logs, notes = _read(path, task, encoding, progress)
    if task and len(logs) > 1:  # A single log may be read only to draft a task from it.
        for log in logs:
            CheckedLog(task.core, log)
    pooled, pooling_notes = pool(logs)
    table = log_table(logs[0].name if len(logs) == 1 else "Pooled logs", pooled)
    return ActionLogReading(table, stated_table(pooled), notes + pooling_notes)


def draft_task(
    log: Sources, path: PathLike | None = None, *, progress: Progress = no_progress
) -> Table:
    """A Task sheet counted from a log, which lacks rewards and ends.

    Parameters
    ----------
    log : as for `read_action_log`, with the state at every step.
    path : where to save it too, as a workbook with an empty Beliefs sheet.

    Examples
    --------
    >>> draft = draft_task(builtin_task("equations").simulate(30), "draft.xlsx")
    >>> len(set(draft.get_column("state")))
    4
    """
    columns = draft_columns(open_logs(log)[0])
    if path is not None:
        sheets = SheetRows([], []).columns() | {"Task": columns}
        write_workbook(path, sheets, NUMBER_COLUMNS, progress)
    return sheet_table("Task", columns)


def open_logs(source: Sources, task: MDPTask | None = None) -> tuple[ActionLog, list[str]]:
    """A table, a file or several files as one log, with notes on how they were pooled."""
    logs, notes = _read(source, task, None, no_progress)
    if len(logs) == 1:
        return logs[0], notes
    pooled, pooling_notes = pool(logs)
    return read_log(as_sheet(log_table("Pooled logs", pooled))), notes + pooling_notes


def _read(
    source: Sources, task: MDPTask | None, encoding: str | None, progress: Progress
) -> tuple[list[ActionLog], list[str]]:
    paths = source if isinstance(source, list | tuple) else [source]
    if isinstance(source, Table | pd.DataFrame):
        found: Any = [read_log(as_sheet(as_table(source)), progress)], []
    elif all(isinstance(path, str | os.PathLike) for path in paths):
        found = read_logs(paths, encoding, progress)
    else:
        raise InputError("Give a log as a table, or as the paths of files or folders.")
    refuse_other_games(found[0], task.stamp if task else None)
    return found


def give_warnings(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, BeliefWarning, stacklevel=3)


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    return make_table(name, {heading: cells.to_numpy() for heading, cells in frame.items()})


def log_table(name: str, log: pd.DataFrame) -> Table:
    """The log without what Play saves beside the moves."""
    return frame_table(name, log.loc[:, ~log.columns.str.startswith((STATED, PLAYER_KEY))])


def stated_table(log: pd.DataFrame) -> Table | None:
    """What players said they believed, from the columns that Play saves with a log."""
    topics = {name: name.removeprefix(STATED) for name in log if name.startswith(STATED)}
    if not topics:
        return None
    said = log.melt(["Student", "Episode"], list(topics), "Topic", "Belief").query("Belief != ''")
    return frame_table("Stated beliefs", said.replace({"Topic": topics})) if len(said) else None


def sheet_table(name: str, columns: dict[str, list[Any]]) -> Table:
    return make_table(
        name,
        {
            (ContinuousVariable if heading in NUMBER_COLUMNS else StringVariable)(heading): values
            for heading, values in columns.items()
        },
    )
