"""A table with a program in each row."""

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading import columns
from orangecontrib.edm.core.programs.reading.submissions import Choice, Options, Submissions
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.sheet import Sheet, listed


def read_spreadsheet(sheet: Sheet, options: Options, progress: Progress) -> Submissions:
    cells = sheet.read(progress=progress)
    if not len(cells):
        raise InputError(f"{sheet.name} has no rows below its header, so no programs.")
    code = _code_column(sheet, cells, options)
    codes = cells.text(code, verbatim=True).cells()
    # Orange's Save Data puts a row of types and a row of roles below the header.
    start = 2 if codes[:2].tolist() == ["string", "meta"] else 0
    exercises = columns.texts_under(sheet, cells, *columns.EXERCISE_HEADINGS)
    choice = Choice.of(exercises[start:], options.exercise)
    rows = start + choice.rows

    name_headings = [name for name in columns.NAME_HEADINGS if sheet.find(name) != code]
    given = columns.texts_under(sheet, cells, *name_headings)[rows]
    names = [name or f"row {row}" for name, row in zip(given, cells.rows[rows], strict=True)]
    notes = [f"Code is from the column '{sheet.headings[code]}'."]
    verdicts = np.full(len(rows), np.nan)
    if (verdict := columns.verdict_column(sheet, cells, options)) is not None:
        heading = sheet.headings[verdict]
        source = f"{sheet.name}, column '{heading}'"
        verdicts = columns.read_verdicts(cells.text(verdict).take(rows), source, options)
        notes.append(f"Verdicts are from the column '{heading}'.")
    extras = {
        "Student": columns.texts_under(sheet, cells, *columns.STUDENT_HEADINGS)[rows],
        "Arguments": columns.texts_under(sheet, cells, "Arguments")[rows],
    }
    warnings = [f"Other tables were not read: {listed(sheet.others)}."] if sheet.others else []
    return Submissions(choice, names, codes[rows], verdicts, extras, notes, warnings)


def _code_column(sheet: Sheet, cells: Cells, options: Options) -> int:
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
