"""Which column of a sheet of grades names the programs, and which program each row means."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.reading.columns import NAME_HEADINGS, STUDENT_HEADINGS
from orangecontrib.edm.core.programs.reading.submissions import Submissions
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.outcomes import plain_word
from orangecontrib.edm.core.tables.sheet import Sheet, listed

_PERSONAL = (*STUDENT_HEADINGS, "Login", "Identifier", "SID", "Student Repository Name", "Id")
# Not Id, which often only numbers the rows.
_TRUSTED = [heading for heading in (*NAME_HEADINGS, *_PERSONAL) if heading != "Id"]

# Moodle's sheet writes "Participant 4001", in the course's language, for the 4001 in a folder name.
# A spreadsheet may write it as 4001.0.
_AFFIXES = re.compile(
    r"(?<=\d)\.0$|^(?:participante?|teilnehmer/in|partecipante|deelnemer) ?(?=\d+$)"
    rf"|(?:{'|'.join(map(re.escape, PROGRAM_SUFFIXES))})$"
)

Fitting = list[list[int]]


def naming_column(
    found: Submissions, sheet: Sheet, cells: Cells, rows: np.ndarray, verdict: int
) -> tuple[int, Fitting]:
    """The column and, for each of the rows, the programs that it fits."""
    by_path = _index(found, _path_endings)

    def fitting(column: int, index: dict[str, list[int]]) -> Fitting:
        return [index.get(_key(text), []) for text in cells.text(column).cells()[rows]]

    fits = {column: fitting(column, by_path) for column in cells.columns if column != verdict}
    if 2 * max(map(_hits, fits.values()), default=0) < len(found.names):
        by_part = _index(found, _name_parts)
        for column in fits.keys() & map(sheet.find, _PERSONAL):
            fits[column] = max(fits[column], fitting(column, by_part), key=_hits)
    most = max(map(_hits, fits.values()), default=0)
    if not most:
        raise InputError(
            f"No column of {sheet.name} names any of the programs, such as {found.names[0]}. "
            "Add a column 'File' with their file names."
        )
    # A rank or a row number fits numbered files as well as the students' numbers do.
    likely = [column for column in fits if 2 * _hits(fits[column]) > most]
    trusted = [column for column in map(sheet.find, _TRUSTED) if column in likely]
    best = max(trusted or likely, key=lambda column: _hits(fits[column]))
    rivals = [column for column in likely if not _agree(fits[column], fits[best])]
    if rivals and not trusted:
        raise InputError(
            f"In {sheet.name}, several columns could name the programs: "
            f"{listed(sheet.headings[column] for column in [best, *rivals])}. "
            "Head the right one 'File' or 'Student'."
        )
    return best, fits[best]


def _hits(fitting: Fitting) -> int:
    return len({programs[0] for programs in fitting if programs})


def _agree(one: Fitting, other: Fitting) -> bool:
    return all(a[0] in b or b[0] in a for a, b in zip(one, other, strict=True) if a and b)


def _index(found: Submissions, keys: Callable[[str], set[str]]) -> dict[str, list[int]]:
    files = defaultdict(list)
    for index, (name, student) in enumerate(zip(found.names, found.extras["Student"], strict=True)):
        aliases = found.aliases[index] if found.aliases else []
        for key in (keys(_key(name)) | {*map(_key, [student, *aliases])}) - {""}:
            files[key].append(index)
    return files


def _path_endings(path: str) -> set[str]:
    parts = path.split("/")
    return {"/".join(parts[start:]) for start in range(len(parts))}


def _name_parts(path: str) -> set[str]:
    """Moodle, Canvas and Blackboard put the student's name or number between underscores."""
    parts = re.split(r"[_/]| - ", path)
    runs = (parts[start : start + size] for start in range(len(parts)) for size in (1, 2, 3))
    return {_key("_".join(run)) for run in runs}


def _key(name: str) -> str:
    # Spreadsheets drop the zeros that lead a number.
    key = plain_word(name).replace("\\", "/").removeprefix("./")
    key = " ".join(_AFFIXES.sub("", key).split(", ")[::-1])  # "Lee, Ann" is Ann Lee
    folder, slash, stem = key.rpartition("/")
    return folder + slash + ((stem.lstrip("0") or "0") if stem.isdigit() else stem)
