"""Finding the logs in the files, folders and zips that players handed in."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath

from orangecontrib.edm.core.beliefs.tasks.headings import has_columns
from orangecontrib.edm.core.beliefs.tasks.log import LOG_COLUMNS, ActionLog, read_log
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input
from orangecontrib.edm.core.progress import Progress, part_of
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
    for done, (name, content) in enumerate(files):
        stage = part_of(progress, done / len(files), (done + 1) / len(files))
        sheets = open_sheets(content, LOG_COLUMNS, name=name, encoding=encoding)
        fitting = [sheet for sheet in sheets if has_columns(sheet, ("student", "state", "action"))]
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
