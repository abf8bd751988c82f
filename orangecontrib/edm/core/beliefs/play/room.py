"""Pooling the logs that a room of players saved, one file each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from orangecontrib.edm.core.beliefs.play.game import Episode
from orangecontrib.edm.core.beliefs.tasks.headings import has_columns
from orangecontrib.edm.core.beliefs.tasks.log import (
    FILE_NAME,
    FILE_ROW,
    GAME,
    LOG_COLUMNS,
    PLAYER_KEY,
    STATED,
    ActionLog,
    read_log,
)
from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.sheet import listed, open_sheets

SUFFIXES = (".xlsx", ".xls", ".ods", ".csv", ".tsv", ".tab", ".txt", ".gz", ".zip")
MOST_FILES = 2000

Columns = dict[str, np.ndarray]


def saved_columns(episodes: list[tuple[str, Episode]], stamp: str) -> dict[str, list[str]]:
    """Numbered episodes as a log's columns. Stated beliefs stand on an episode's first row."""
    if not episodes:
        raise InputError("Nothing has been played yet, so there is no log to save.")
    rows: list[dict[str, str]] = []
    keys: dict[str, str] = {}
    for number, episode in episodes:
        key = keys.setdefault(episode["player"], episode.get("key", ""))
        stated = {STATED + topic: belief for topic, belief in episode["beliefs"].items()}
        steps = zip_longest(episode["states"], episode["actions"], fillvalue="")
        for step, (state, action) in enumerate(steps, 1):
            row = dict(
                zip(LOG_COLUMNS, (episode["player"], number, str(step), state, action), strict=True)
            )
            rows.append(row | {GAME: stamp, PLAYER_KEY: key} | (stated if step == 1 else {}))
    headings = dict.fromkeys(heading for row in rows for heading in row)
    return {heading: [row.get(heading, "") for row in rows] for heading in headings}


def read_logs(
    paths: Sequence[PathLike], encoding: str | None, progress: Progress
) -> tuple[list[ActionLog], list[str]]:
    """The logs in these files and folders, and a note on the files that hold none."""
    files = [*dict.fromkeys(file for path in paths for file in _files(Path(path).expanduser()))]
    if len(files) > MOST_FILES:
        raise InputError(
            f"There are over {MOST_FILES:,} files. Choose a folder with just the logs."
        )
    logs, others = [], []
    for done, file in enumerate(files):
        stage = part_of(progress, done / len(files), (done + 1) / len(files))
        sheets = open_sheets(file, LOG_COLUMNS, encoding=encoding)
        fitting = [sheet for sheet in sheets if has_columns(sheet, ("student", "state", "action"))]
        if len(files) == 1 and not fitting:  # reading it will name the column that it lacks
            fitting = [max(sheets, key=lambda sheet: sheet.matches)]
        logs += [read_log(sheet, stage) for sheet in fitting]
        others += [] if fitting else [file.name]
    if not logs:
        raise InputError(
            f"There is no log in {listed([Path(path).name for path in paths], 5)}. A log is a "
            "table with the columns student, state and action."
        )
    note = f"Left out, for lack of the columns student, state and action: {listed(others, 5)}."
    return logs, [note] if others else []


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not file.name.startswith((".", "~$"))
        and file.is_file()
    )


def game_stamp(title: str, checksum: str) -> str:
    """What a saved log says about its game."""
    return f"{title} #{checksum}"


def refuse_other_games(logs: Iterable[ActionLog], expected: str | None) -> None:
    """Every log that names its game must name that of `expected`, or else that of most logs."""
    played_in = defaultdict(list)
    for log in logs:
        for stamp in filter(None, log.extras[GAME].names if GAME in log.extras else ()):
            played_in[stamp].append(log.name)
    usual = expected or max(played_in, key=lambda stamp: len(played_in[stamp]), default="")
    others = [
        f"Played in {_title(stamp, usual)}: {listed(names, 3)}"
        for stamp, names in played_in.items()
        if not _is_same_game(stamp, usual)
    ]
    if others:
        raise InputError(
            f"Some logs are of another game than '{usual.rpartition(' #')[0]}'. "
            f"{'. '.join(others[:5])}. Choose the task, settings and game code that were played, "
            "or take these logs out."
        )


def _is_same_game(stamp: str, other: str) -> bool:
    """Sheets may be renamed and their rewards mended; a built-in task's settings must agree."""
    (title, _, checksum), (other_title, _, other_sum) = (
        stamp.rpartition(" #"),
        other.rpartition(" #"),
    )
    is_same_kind = title.partition(",")[0] == other_title.partition(",")[0]
    return checksum == other_sum and (title == other_title or not is_same_kind)


def _title(stamp: str, usual: str) -> str:
    title = stamp.rpartition(" #")[0] or stamp
    is_edited = title == usual.rpartition(" #")[0]
    return "an earlier version, whose actions led elsewhere" if is_edited else f"'{title}'"


def pool(logs: Sequence[ActionLog]) -> tuple[Columns, list[str]]:
    """The logs as one table, and notes on players whose name is in several of them."""
    parts = [_columns(log, named=len(logs) > 1) for log in logs]
    if len(parts) == 1:
        return parts[0], []
    # By name, then by player: the log and rows of each time that they were saved.
    players: dict[str, dict[object, list[tuple[int, slice]]]] = defaultdict(dict)
    for index, (log, part) in enumerate(zip(logs, parts, strict=True)):
        bounds = [*np.flatnonzero(log.opens_student).tolist(), len(log)]
        for rows in map(slice, bounds, bounds[1:]):
            key = part[PLAYER_KEY][rows.start] if PLAYER_KEY in part else ""
            saved = players[loosely(part["Student"][rows.start])]
            saved.setdefault(key or (index, rows.start), []).append((index, rows))

    kept, earlier, renamed = [np.ones(len(log), dtype=bool) for log in logs], [], []
    for namesakes in players.values():
        number = 0
        for saves in namesakes.values():
            *shorter, (index, rows) = sorted(saves, key=lambda save: save[1].stop - save[1].start)
            for other, other_rows in shorter:
                kept[other][other_rows] = False
                earlier.append(logs[other].name)
            if len(namesakes) > 1:
                name, number = parts[index]["Student"][rows.start], number + 1
                while loosely(f"{name} ({number})") in players:
                    number += 1
                parts[index]["Student"][rows] = f"{name} ({number})"
                renamed.append(f"{name} ({number}) in {logs[index].name}")
    notes = {
        "Players with the same name in different files are kept apart": renamed,
        "Left out, as another file has the same play or more of it": earlier,
    }
    headings = dict.fromkeys(heading for part in parts for heading in part)
    pooled = {
        heading: np.concatenate(
            [
                part[heading][rows] if heading in part else np.full(rows.sum(), "", dtype=object)
                for part, rows in zip(parts, kept, strict=True)
            ]
        )
        for heading in headings
    }
    return pooled, [f"{note}: {listed(names, 6)}." for note, names in notes.items() if names]


def _columns(log: ActionLog, *, named: bool) -> Columns:
    columns = {
        "Student": log.student.cells(),
        "Episode": log.episode.cells(),
        "Step": log.step.astype(int) if np.all(log.step % 1 == 0) else log.step,
        "State": log.state.cells(),
        "Action": log.action.cells(),
        FILE_ROW: log.rows,
    }
    if named:
        columns[FILE_NAME] = np.full(len(log), log.name, dtype=object)
    return columns | {heading: column.cells() for heading, column in log.extras.items()}


def stated_beliefs(pooled: Columns) -> list[tuple[str, str, str, str]]:
    """The student, topic, belief and episode of each statement that Play saved with a log."""
    return [
        (pooled["Student"][row], heading.removeprefix(STATED), said[row], pooled["Episode"][row])
        for heading, said in pooled.items()
        if heading.startswith(STATED)
        for row in np.flatnonzero(said != "")
    ]
