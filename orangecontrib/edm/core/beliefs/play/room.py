"""Pooling the logs that a room of players saved, one file each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from zlib import crc32

import numpy as np

from orangecontrib.edm.core.beliefs.play.game import Episode
from orangecontrib.edm.core.beliefs.tasks.log import (
    FILE_NAME,
    FILE_ROW,
    GAME,
    LOG_COLUMNS,
    PLAYER_KEY,
    STATED,
    ActionLog,
)
from orangecontrib.edm.core.beliefs.tasks.names import loosely
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.sheet import listed

Columns = dict[str, np.ndarray]


def saved_columns(episodes: list[tuple[str, Episode]], stamp: str) -> dict[str, list[str]]:
    """Numbered episodes as a log's columns. Stated beliefs stand on an episode's first row."""
    if not episodes:
        raise InputError("Nothing has been played yet, so there is no log to save.")
    rows: list[dict[str, str]] = []
    keys: dict[str, str] = {}
    for number, episode in episodes:
        key = keys.setdefault(episode["player"], episode.get("key") or _key_from_moves(episode))
        stated = {STATED + topic: belief for topic, belief in episode["beliefs"].items()}
        steps = zip_longest(episode["states"], episode["actions"], fillvalue="")
        for step, (state, action) in enumerate(steps, 1):
            row = dict(
                zip(LOG_COLUMNS, (episode["player"], number, str(step), state, action), strict=True)
            )
            rows.append(row | {GAME: stamp, PLAYER_KEY: key} | (stated if step == 1 else {}))
    headings = dict.fromkeys(heading for row in rows for heading in row)
    return {heading: [row.get(heading, "") for row in rows] for heading in headings}


def _key_from_moves(episode: Episode) -> str:
    """For play that came with a workflow, and so is in the log of everyone who was given it."""
    return f"{crc32(repr([episode['states'], episode['actions']]).encode()):08x}"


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
    saves_by_name: dict[str, list[tuple[int, slice]]] = defaultdict(list)  # a log, and its rows
    for index, (log, part) in enumerate(zip(logs, parts, strict=True)):
        bounds = [*np.flatnonzero(log.opens_student).tolist(), len(log)]
        for rows in map(slice, bounds, bounds[1:]):
            saves_by_name[loosely(part["Student"][rows.start])].append((index, rows))

    kept, earlier, renamed = [np.ones(len(log), dtype=bool) for log in logs], [], []
    for saves in saves_by_name.values():
        repeats = _repeats([_keyed_moves(parts[index], rows) for index, rows in saves])
        number = 0
        for place, (index, rows) in enumerate(saves):
            if place in repeats:
                kept[index][rows] = False
                earlier.append(logs[index].name)
            elif len(saves) - len(repeats) > 1:
                name, number = parts[index]["Student"][rows.start], number + 1
                while loosely(f"{name} ({number})") in saves_by_name:
                    number += 1
                parts[index]["Student"][rows] = f"{name} ({number})"
                renamed.append(f"{name} ({number}) in {logs[index].name}")
    notes = {
        "Players with the same name in different files are kept apart": renamed,
        "Play that another file also has is counted once, and left out of": earlier,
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
    return pooled, [
        f"{note}: {listed(dict.fromkeys(names), 6)}." for note, names in notes.items() if names
    ]


def _keyed_moves(part: Columns, rows: slice) -> list[tuple[str, ...]]:
    """Empty without a player's key, since namesakes may well make the same moves."""
    if PLAYER_KEY not in part or not part[PLAYER_KEY][rows.start]:
        return []
    return [*zip(*(part[name][rows] for name in (PLAYER_KEY, "State", "Action")), strict=True)]


def _repeats(saves: list[list[tuple[str, ...]]]) -> set[int]:
    """The saves that another one begins with. Once sorted, such a one follows directly."""
    order = sorted(range(len(saves)), key=saves.__getitem__)
    return {
        first
        for first, second in pairwise(order)
        if saves[first] and saves[first] == saves[second][: len(saves[first])]
    }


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
