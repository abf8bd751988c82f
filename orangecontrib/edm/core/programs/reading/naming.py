"""Which column of a sheet names the programs, and which program each row means."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.reading.columns import (
    EXERCISE_HEADINGS,
    NAME_HEADINGS,
    STUDENT_HEADINGS,
    texts_under,
)
from orangecontrib.edm.core.programs.reading.paths import recognise
from orangecontrib.edm.core.programs.reading.submissions import ALL_EXERCISES, Submissions
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.notes import ReadingNotes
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

#: For each row of a sheet, the places of the programs that it fits.
Fitting = list[list[int]]


class Names:
    """What a sheet may call each program: its path, its student, or any of its `aliases`."""

    def __init__(
        self, paths: Iterable[str], students: Iterable[str], aliases: Sequence[list[str]] = ()
    ) -> None:
        self.paths = list(paths)
        handed_in = recognise("", self.paths)[1]
        self.own: dict[str, list[int]] = defaultdict(list)
        #: The numbers that a platform put into the paths.
        self.numbers: dict[str, list[int]] = defaultdict(list)
        for place, (path, student) in enumerate(zip(self.paths, students, strict=True)):
            others = [student, *(aliases[place] if aliases else ())]
            for key in {*_path_endings(name_key(path)), *map(name_key, others)} - {""}:
                self.own[key].append(place)
            if path in handed_in and handed_in[path].id:
                self.numbers[name_key(handed_in[path].id)].append(place)

    def column_in(
        self, sheet: Sheet, cells: Cells, but: Collection[int | None] = ()
    ) -> tuple[int, Fitting]:
        """The column that names the programs, `but` none of those, and what each row fits."""

        def fitting(column: int, index: dict[str, list[int]]) -> Fitting:
            texts = cells.text(column)
            distinct = [index.get(name_key(text), []) for text in texts.names]
            return [distinct[code] for code in texts.codes]

        fits = {column: fitting(column, self.own) for column in cells.columns if column not in but}
        named = max(fits.values(), key=_hits, default=[])
        if self.numbers:
            # Moodle numbers groups as it does participants, so numbers must not contradict names.
            for column in fits:
                numbered = fitting(column, self.numbers)
                if _agree(numbered, named):
                    fits[column] = max(fits[column], numbered, key=_hits)
        elif 2 * _hits(named) < len(self.paths):
            by_part = defaultdict(list)
            for place, path in enumerate(self.paths):
                for key in _name_parts(name_key(path)):
                    by_part[key].append(place)
            for column in fits.keys() & map(sheet.find, _PERSONAL):
                fits[column] = max(fits[column], fitting(column, by_part), key=_hits)
        most = max(map(_hits, fits.values()), default=0)
        if not most:
            raise InputError(
                f"No column of {sheet.name} names any of the programs, such as {self.paths[0]}. "
                "Add a column 'File' with their file names."
            )
        # A rank or a row number fits numbered files as well as the students' numbers do.
        likely = [column for column in fits if 2 * _hits(fits[column]) > most]
        trusted = [column for column in map(sheet.find, _TRUSTED) if column in likely]
        # Of equals, a number is surer than a name, which one who handed in nothing may share.
        best = max(trusted or likely, key=lambda x: (_hits(fits[x]), fits[x].count([])))
        rivals = [column for column in likely if not _agree(fits[column], fits[best])]
        if rivals and not trusted:
            raise InputError(
                f"In {sheet.name}, several columns could name the programs: "
                f"{listed(sheet.headings[column] for column in [best, *rivals])}. "
                "Head the right one 'File' or 'Student'."
            )
        return best, fits[best]


def programs_in_rows(
    found: Submissions, sheet: Sheet, cells: Cells, is_filled: np.ndarray, but: list[int | None]
) -> tuple[str, dict[int, int]]:
    """Words for how rows were matched, and the program that each row is about.

    There is a warning of rows that are filled and fit none. `but` are the columns of results.
    """
    if not len(cells):
        raise InputError(f"{sheet.name} has no rows below its header. Export it again.")
    choice, exercises = found.choice, texts_under(sheet, cells, *EXERCISE_HEADINGS)
    named = {text.casefold() for text in exercises} - {""}
    # nbgrader's sheet grades "ps1", of which the exercise "ps1/problem1" is a notebook.
    labels = {x: x.casefold() for x in choice.sizes}
    labels = {x: key if key in named else key.partition("/")[0] for x, key in labels.items()}
    is_mine = np.ones(len(cells), bool)
    if choice.exercise != ALL_EXERCISES and not named.isdisjoint(labels.values()):
        label = labels[choice.exercise]
        is_mine = np.array([text.casefold() == label for text in exercises])
        if [*labels.values()].count(label) > 1:
            found.warnings.append(f"{sheet.name} grades '{label}' as a whole, and not each part.")
        if not is_mine.any():
            found.warnings.append(f"{sheet.name} has no grades for '{choice.exercise}'.")
            return sheet.name, {}
    names = Names(found.names, found.extras["Student"], found.aliases)
    column, fitting = names.column_in(sheet, cells.where(is_mine), but)
    programs, unmatched = {}, []
    for row, fit in zip(np.flatnonzero(is_mine).tolist(), fitting, strict=True):
        if exercises[row].casefold() in labels.values():
            fit = [x for x in fit if labels.get(choice.labels[x]) == exercises[row].casefold()]
        if len(fit) > 1:
            both = listed(found.names[program] for program in fit[:2])
            raise cells.error(row, column, f"it fits several files ({both}). Give the file's path.")
        if fit:
            programs[row] = fit[0]
        elif is_filled[row]:
            unmatched.append(f"row {cells.rows[row]}")
    if unmatched:
        found.warnings.append(f"In {sheet.name}, no program fits {listed(unmatched, most=4)}.")
    found.warnings += ReadingNotes.of(sheet).cautions
    return f"matched by '{sheet.headings[column]}'", programs


def _hits(fitting: Fitting) -> int:
    return len({programs[0] for programs in fitting if programs})


def _agree(one: Fitting, other: Fitting) -> bool:
    return all(a[0] in b or b[0] in a for a, b in zip(one, other, strict=True) if a and b)


def _path_endings(path: str) -> set[str]:
    parts = path.split("/")
    return {"/".join(parts[start:]) for start in range(len(parts))}


def _name_parts(path: str) -> set[str]:
    """Moodle, Canvas and Blackboard put the student's name or number between underscores."""
    parts = re.split(r"[_/]| - ", path)
    runs = (parts[start : start + size] for start in range(len(parts)) for size in (1, 2, 3))
    return {name_key("_".join(run)) for run in runs}


def name_key(name: str) -> str:
    # Spreadsheets drop the zeros that lead a number.
    key = plain_word(name).replace("\\", "/").removeprefix("./")
    key = " ".join(_AFFIXES.sub("", key).split(", ")[::-1])  # "Lee, Ann" is Ann Lee
    folder, slash, stem = key.rpartition("/")
    return folder + slash + ((stem.lstrip("0") or "0") if stem.isdigit() else stem)
