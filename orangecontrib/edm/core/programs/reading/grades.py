"""Verdicts for .py files from a sheet that names each file, or its student."""

from collections.abc import Iterator
from posixpath import dirname

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading import columns
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.programs.reading.naming import naming_column
from orangecontrib.edm.core.programs.reading.submissions import (
    ALL_EXERCISES,
    Choice,
    Options,
    Submissions,
    same_exercise,
)
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_GRADE_WORDS = ("grade", "mark", "verdict", "score", "result")


def apply_grades(found: Submissions, archive: Archive, options: Options) -> str | None:
    """Use the sheet given or, where folders gave no verdicts, the archive's own.

    Returns the name of the archive's file that was used, if any.
    """
    if options.grades:
        _apply(found, open_sheet(options.grades, columns.HEADINGS), options)
        return None
    tables = _tables_for(found, archive)
    if not np.isnan(found.verdicts).all():
        if unused := [*filter(_called_grades, tables)]:
            found.warnings.append(
                f"Verdicts are from the folders' names, not from {listed(unused, most=4)}. To use "
                "that instead, choose it as the sheet of grades."
            )
        return None
    sheets = dict(_grade_sheets(found, archive, tables, options))
    if len(sheets) > 1:
        raise InputError(
            f"{archive.name} has several sheets of grades: {listed(sheets)}. Choose one of them."
        )
    for sheet in sheets.values():
        _apply(found, sheet, options)
    return min(sheets, default=None)


def _tables_for(found: Submissions, archive: Archive) -> list[str]:
    """The topmost tables, but for those in another exercise's folder or in one student's."""
    with_programs = {""}
    for name in archive.ending_in(".py"):
        while (name := dirname(name)) not in with_programs:
            with_programs.add(name)
    tables = []
    for name in archive.ending_in(*TABLE_SUFFIXES):
        home = dirname(name)
        while home not in with_programs:
            home = dirname(home)
        if not home or all(program.startswith(home + "/") for program in found.names):
            tables.append(name)
    top = min((name.count("/") for name in tables), default=0)
    return [name for name in tables if name.count("/") == top][:20]


def _called_grades(name: str) -> bool:
    return any(word in name.rpartition("/")[2].lower() for word in _GRADE_WORDS)


def _grade_sheets(
    found: Submissions, archive: Archive, names: list[str], options: Options
) -> Iterator[tuple[str, Sheet]]:
    """Other tables, readable or not, may be data for the programs."""
    for name in names:
        try:
            sheet = archive.sheet(name, columns.HEADINGS)
            if not _called_grades(name):
                cells = sheet.read()
                verdict = _verdict_column(found, sheet, cells, options)
                naming_column(found, sheet, cells, np.arange(len(cells)), verdict)
        except InputError:
            if _called_grades(name):
                raise
        else:
            yield name, sheet


def _verdict_column(found: Submissions, sheet: Sheet, cells: Cells, options: Options) -> int:
    """A gradebook has a column for each exercise."""
    exercise = found.choice.exercise
    column = sheet.find(exercise) if exercise and not options.verdict else None
    if column is None:
        column = columns.verdict_column(sheet, cells, options)
    if column is None:
        raise InputError(
            f"It is not clear which column of {sheet.name} holds the verdicts. Give its heading "
            f"as the verdict column. The columns are: {listed(sheet.headings)}."
        )
    return column


def _apply(found: Submissions, sheet: Sheet, options: Options) -> None:
    cells = sheet.read()
    verdict = _verdict_column(found, sheet, cells, options)
    rows = _rows_of_exercise(sheet, cells, found.choice)
    if len(cells) and not len(rows):
        found.warnings.append(f"{sheet.name} has no grades for '{found.choice.exercise}'.")
        return
    naming, fitting = naming_column(found, sheet, cells, rows, verdict)
    source = f"{sheet.name}, column '{sheet.headings[verdict]}'"
    verdicts = columns.read_verdicts(cells.text(verdict).take(rows), source, options)
    extras = {
        "Student": columns.texts_under(sheet, cells, *columns.STUDENT_HEADINGS),
        "Arguments": columns.texts_under(sheet, cells, "Arguments"),
    }
    found.extras["Arguments"] = np.full(len(found.names), "", object)
    graded: dict[int, float] = {}
    unmatched = []
    for row, programs, value in zip(rows.tolist(), fitting, verdicts, strict=True):
        if not programs:
            unmatched.append(f"row {cells.rows[row]}")
            continue
        program, *more = programs
        if more:
            both = listed([found.names[program], found.names[more[0]]])
            raise cells.error(row, naming, f"it fits several files ({both}). Give the file's path.")
        if not np.isnan(value):
            if graded.setdefault(program, value) != value:
                raise cells.error(row, verdict, f"{found.names[program]} has two verdicts.")
            found.verdicts[program] = value
        for name, texts in extras.items():
            found.extras[name][program] = texts[row] or found.extras[name][program]
    found.notes.append(f"Verdicts are from {source}, matched by '{sheet.headings[naming]}'.")
    if unmatched:
        found.warnings.append(f"In {sheet.name}, no program fits {listed(unmatched, most=4)}.")
    if len(ungraded := np.flatnonzero(np.isnan(found.verdicts))):
        which = listed((found.names[program] for program in ungraded), most=4)
        found.warnings.append(f"{sheet.name} gives no verdict for {which}.")


def _rows_of_exercise(sheet: Sheet, cells: Cells, choice: Choice) -> np.ndarray:
    """All rows, unless the sheet calls exercises as the folders do."""
    texts = columns.texts_under(sheet, cells, *columns.EXERCISE_HEADINGS)
    known = any(same_exercise(text, name) for text in {*texts} - {""} for name in choice.sizes)
    if not known or choice.exercise == ALL_EXERCISES:
        return np.arange(len(cells))
    return np.flatnonzero([same_exercise(text, choice.exercise) for text in texts])
