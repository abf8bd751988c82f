"""Logs of actions: reading them, and drafting a task from one."""

from typing import Any, TypeAlias

import numpy as np
from Orange.data import ContinuousVariable, StringVariable, Table

from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.tables import Column, make_table
from orangecontrib.edm.core.beliefs.tasks.draft import draft_columns
from orangecontrib.edm.core.beliefs.tasks.log import FILE_ROW, LOG_COLUMNS, ActionLog, read_log
from orangecontrib.edm.core.beliefs.tasks.rows import BELIEF_COLUMNS, as_columns
from orangecontrib.edm.core.beliefs.tasks.workbook import NUMBER_COLUMNS, write_workbook
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress

Source: TypeAlias = PathLike | Table


def read_action_log(path: Source, *, progress: Progress = no_progress) -> Table:
    """Read a log with the columns student, state and action, and optionally episode and step.

    An episode with a state on its first step only is a plan typed in advance.
    """
    log = open_log(path, progress)
    student, episode, state, action = (
        column.cells() for column in (log.student, log.episode, log.state, log.action)
    )
    steps = log.step.astype(int) if np.all(log.step % 1 == 0) else log.step
    return log_table(log.name, student, episode, steps, state, action, **{FILE_ROW: log.rows})


def draft_task(
    log: Source, path: PathLike | None = None, *, progress: Progress = no_progress
) -> Table:
    """A Task sheet counted from a log, which lacks rewards and ends.

    With `path`, it is also saved as a workbook, beside an empty Beliefs sheet.
    """
    columns = draft_columns(open_log(log))
    if path is not None:
        write_workbook(path, {"Task": columns, "Beliefs": as_columns([], BELIEF_COLUMNS)}, progress)
    return sheet_table("Task", columns)


def open_log(source: Source, progress: Progress = no_progress) -> ActionLog:
    return read_log(as_sheet(source, LOG_COLUMNS), progress)


def log_table(
    name: str,
    student: Column,
    episode: Column,
    step: Column,
    state: Column,
    action: Column,
    **more: Column,
) -> Table:
    columns = {"Student": student, "Episode": episode, "Step": step, "State": state}
    return make_table(name, {**columns, "Action": action, **more})  # type: ignore[dict-item]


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
