"""Pooling the logs that a room of players saved, from files, folders and zips."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, pairwise
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.log import (
    FILE_NAME,
    FILE_ROW,
    GAME,
    LOG_COLUMNS,
    PLAYER_KEY,
    ActionLog,
    read_log,
)
from orangecontrib.edm.core.beliefs.tasks.names import has_columns, loosely
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input
from orangecontrib.edm.core.progress import Progress, in_turn
from orangecontrib.edm.core.tables.headings import STUDENTS
from orangecontrib.edm.core.tables.sheet import listed, open_sheets
from orangecontrib.edm.core.tables.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, explained
from orangecontrib.edm.core.tables.text import Decoder

SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".gz", ".zip")
MOST_FILES = 2000
MOST_UNPACKED_MB = 500


def read_logs(
    paths: Sequence[PathLike], encoding: str | None, progress: Progress
) -> tuple[list[ActionLog], list[str]]:
    """The logs in these files and folders, and a note on the files that hold none."""
    names = Decoder(encoding)
    files = [*islice(_files(paths, names), MOST_FILES + 1)]
    if len(files) > MOST_FILES:
        raise InputError(
            f"There are over {MOST_FILES:,} files. Choose a folder with just the logs."
        )
    logs, others, notes = [], [], names.warnings("The zip")
    for (name, content), stage in in_turn(files, progress):
        sheets = open_sheets(content, (*LOG_COLUMNS, *STUDENTS), name=name, encoding=encoding)
        fitting = [sheet for sheet in sheets if has_columns(sheet, "student", "state", "action")]
        if len(files) == 1 and not fitting:  # reading it will name the column that it lacks
            fitting = [max(sheets, key=lambda sheet: sheet.matches)]
        logs += [read_log(sheet, stage) for sheet in fitting]
        notes += [warning for sheet in fitting[:1] for warning in sheet.encoding_warnings()]
        others += [] if fitting else [name]
    if not logs:
        raise InputError(
            f"There is no log in {listed([Path(path).name for path in paths], 5)}. A log is a "
            "table with the columns student, state and action."
        )
    note = f"Left out, for lack of the columns student, state and action: {listed(others, 5)}."
    return logs, notes + ([note] if others else [])


def _files(paths: Sequence[PathLike], decoder: Decoder) -> Iterator[tuple[str, Path | bytes]]:
    """Each file with its name. That includes its subfolder, since many may be called log.xlsx."""
    names: dict[Path, str] = {}
    for path in (Path(path).expanduser() for path in paths):
        if path.is_dir():
            found = sorted(file for file in path.rglob("*") if _is_table(file) and file.is_file())
            names |= {file: file.relative_to(path).as_posix() for file in found}
        else:
            names[path] = path.name
    for file, name in names.items():
        yield from (
            _unpacked(file, name, decoder) if file.suffix.lower() == ".zip" else [(name, file)]
        )


def _unpacked(path: Path, name: str, decoder: Decoder) -> Iterator[tuple[str, bytes]]:
    note_input(path)
    with explained(name), zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if _is_table(PurePath(each.filename))]
        if sum(each.file_size for each in members) > MOST_UNPACKED_MB << 20:
            raise InputError(
                f"{name} holds over {MOST_UNPACKED_MB} MB. Unpack it, and choose the folder."
            )
        for member in members:
            yield f"{name}/{decoder.member_name(member)}", archive.read(member)


def _is_table(file: PurePath) -> bool:
    """Hidden files and Excel's locks are not."""
    return file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$"))


def refuse_other_games(logs: Iterable[ActionLog], expected: str | None) -> None:
    """Every log that names its game must name that of `expected`, or else that of most logs.

    A game's stamp is its title, then " #" and the checksum of its task.
    """
    played_in = defaultdict(list)
    for log in logs:
        for stamp in filter(None, log.extras[GAME].names if GAME in log.extras else ()):
            played_in[stamp].append(log.name)
    usual = expected or max(played_in, key=lambda stamp: len(played_in[stamp]), default="")
    usual_title, _, usual_checksum = usual.rpartition(" #")
    others = []
    for stamp, names in played_in.items():
        title, _, checksum = stamp.rpartition(" #")
        # Sheets may be renamed and their rewards mended, but a built-in task's settings, which
        # follow its name after a comma, must agree.
        has_same_name = title.partition(",")[0] == usual_title.partition(",")[0]
        if title == usual_title and checksum != usual_checksum:
            game = "an earlier version, whose actions led elsewhere"
        elif title != usual_title and (has_same_name or checksum != usual_checksum):
            game = f"'{title or stamp}'"
        else:
            continue
        others.append(f"Played in {game}: {listed(names, 3)}")
    if others:
        raise InputError(
            f"Some logs are of another game than '{usual_title}'. {'. '.join(others[:5])}. Choose "
            "the task, settings and game code that were played, or take these logs out."
        )


def pool(logs: Sequence[ActionLog]) -> tuple[pd.DataFrame, list[str]]:
    """The logs as one table, and notes on players whose name is in several of them."""
    if len(logs) == 1:
        return _frame(logs[0], {}), []
    table = pd.concat([_frame(log, {FILE_NAME: log.name}) for log in logs]).fillna("")
    students, files = table["Student"].to_numpy(copy=True), table[FILE_NAME].to_numpy()
    moves = table.reindex(columns=[PLAYER_KEY, "State", "Action"], fill_value="").to_numpy()
    # A save is the rows of one player in one file.
    starts = np.flatnonzero(np.concatenate([log.opens_student for log in logs]))
    saves_by_name = defaultdict(list)
    for start, end in pairwise([*starts, len(table)]):
        saves_by_name[loosely(students[start])].append(range(start, end))

    kept = np.ones(len(table), dtype=bool)
    renamed = []
    for name, saves in saves_by_name.items():
        # Once saves are sorted by their moves, one that goes on from another follows it directly.
        # Without a key nothing is a repeat, since namesakes may well make the same moves.
        keyed = sorted((moves[rows].tolist(), rows[0], rows) for rows in saves if moves[rows[0], 0])
        for (shorter, _, rows), (longer, _, _) in pairwise(keyed):
            kept[rows] = shorter != longer[: len(shorter)]
        namesakes = [rows for rows in saves if kept[rows[0]]]
        numbers = (number for number in count(1) if f"{name} ({number})" not in saves_by_name)
        for rows in namesakes if len(namesakes) > 1 else ():
            students[rows] += f" ({next(numbers)})"
            renamed.append(f"{students[rows[0]]} in {files[rows[0]]}")
    notes = {
        "Players with the same name in different files are kept apart": renamed,
        "Play that another file also has is counted once, and left out of": pd.unique(files[~kept]),
    }
    said = [f"{note}: {listed(names, 6)}." for note, names in notes.items() if len(names)]
    return table.assign(Student=students)[kept], said


def _frame(log: ActionLog, more: dict[str, str]) -> pd.DataFrame:
    columns = {
        "Student": log.student.cells(),
        "Episode": log.episode.cells(),
        "Step": log.step.astype(int) if np.all(log.step % 1 == 0) else log.step,
        "State": log.state.cells(),
        "Action": log.action.cells(),
        FILE_ROW: log.rows,
    }
    extras = {heading: column.cells() for heading, column in log.extras.items()}
    return pd.DataFrame(columns | more | extras)
