"""A table with a program in each row."""

import re

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading import columns
from orangecontrib.edm.core.programs.reading.attempts import read_attempts
from orangecontrib.edm.core.programs.reading.submissions import (
    ExerciseChoice,
    ProgramOptions,
    Submissions,
)
from orangecontrib.edm.core.programs.reading.verdicts import read_column, verdict_column
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import Sheet, listed

_NO_CODE = re.compile(r"[\w\s.,:%/-]{0,20}")
_SUMMARY = re.compile(
    r"(?i)(?:(?:class|grand|overall) )?(?:totals?e?|sum(?:me|a)?|average|avg|mean|median"
    r"|gesamt|durchschnitt|mittelwert|moyenne|somme|promedio|m[eé]dia|totaal|gemiddelde)\W*"
)


def read_spreadsheet(sheet: Sheet, options: ProgramOptions, progress: Progress) -> Submissions:
    options.refuse("grades", because=f"the programs are rows of {sheet.name}, not files")
    sheet, cells = columns.with_whole_names(sheet, sheet.read(progress=progress))
    if not len(cells):
        raise InputError(f"{sheet.name} has no rows below its header, so no programs.")
    code = _code_column(sheet, cells, options)
    codes = cells.text(code, verbatim=True)
    kept = np.flatnonzero(~(is_other := _are_no_programs(sheet, cells, code, codes)))
    if not len(kept):
        raise InputError(f"{sheet.name} has only totals and headings, so no programs.")
    exercises = columns.texts_under(sheet, cells, *columns.EXERCISE_HEADINGS)
    choice = ExerciseChoice.of(exercises[kept], options.exercise)
    rows = kept[choice.rows]

    name_headings = [name for name in columns.NAME_HEADINGS if sheet.find(name) != code]
    given = columns.texts_under(sheet, cells, *name_headings)[rows]
    numbers = cells.rows[rows].tolist()
    names = [name or f"row {row}" for name, row in zip(given.tolist(), numbers, strict=True)]
    notes = [f"Code is from the column '{sheet.headings[code]}'."]
    if others := [f"row {row}" for row in cells.rows[is_other]]:
        notes.append(f"Totals, full marks and headings are not programs: {listed(others, 4)}.")
    verdicts = np.full(len(rows), np.nan)
    if (verdict := verdict_column(sheet, cells, options)) is None:
        options.refuse("correct", "pass_mark", because=f"{sheet.name} has no column of verdicts")
    else:
        verdicts, _ = read_column(sheet, cells, verdict, rows, options)
        notes.append(f"Verdicts are from the column '{sheet.headings[verdict]}'.")
    extras = {
        "Student": columns.texts_under(sheet, cells, *columns.STUDENT_HEADINGS)[rows],
        "Arguments": columns.texts_under(sheet, cells, "Arguments")[rows],
    }
    warnings = ReadingNotes.of(sheet).cautions
    found = Submissions(choice, names, codes.cells()[rows], verdicts, extras, notes, warnings)
    read_attempts(found, sheet, cells, rows, options)
    return found


def _are_no_programs(sheet: Sheet, cells: Cells, code: int, codes: Coded) -> np.ndarray:
    """Mark the rows of totals and of full marks, and those that repeat the header."""
    is_other = (codes.names == cells.headings[code])[codes.codes]
    is_word = np.array([bool(_NO_CODE.fullmatch(text)) for text in codes.names], dtype=bool)
    # An exercise may well be called sum or average.
    labelling = cells.columns.keys() - sheet.find_all(*columns.EXERCISE_HEADINGS)
    if len(rows := np.flatnonzero(is_word[codes.codes])):
        for texts in (cells.text(column).take(rows) for column in labelling):
            labels = [bool(_SUMMARY.fullmatch(x)) or is_full_mark_label(x) for x in texts.names]
            is_other[rows] |= np.array(labels)[texts.codes]
    return is_other


def _code_column(sheet: Sheet, cells: Cells, options: ProgramOptions) -> int:
    if options.code:
        return sheet.require(options.code)
    likeness = {column: columns.code_likeness(cells.text(column).names) for column in cells.columns}
    named = sheet.find(*columns.CODE_HEADINGS)
    likely = [column for column, share in likeness.items() if share > 0.5]
    if named is not None and (likeness[named] > 0 or not likely):
        return named
    if len(likely) == 1:
        return likely[0]
    raise InputError(
        f"{sheet.name} has no column of programs headed 'Code'. "
        f"Its columns are: {listed(sheet.headings)}."
    )
