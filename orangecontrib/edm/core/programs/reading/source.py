"""Telling what kind of source a path is and reading it. The plainest is a sheet of programs."""

import os
import re
from pathlib import Path

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.languages import PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.reading import columns, progsnap
from orangecontrib.edm.core.programs.reading.archive import (
    TABLE_SUFFIXES,
    Archive,
    folder_archive,
    opened,
)
from orangecontrib.edm.core.programs.reading.collection import open_students_zips, read_files
from orangecontrib.edm.core.programs.reading.columns import HEADINGS, read_column, verdict_column
from orangecontrib.edm.core.programs.reading.results import add_tests
from orangecontrib.edm.core.programs.reading.submissions import (
    ExerciseChoice,
    ProgramOptions,
    Submissions,
    read_attempts,
)
from orangecontrib.edm.core.programs.reading.texts import UNREAD_SUFFIXES
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.headings import names_summary_row
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet

_KNOWN = [*HEADINGS, *progsnap.HEADINGS]


def read_source(source: PathLike, options: ProgramOptions, progress: Progress) -> Submissions:
    if not source:
        raise InputError("Cannot find a file with no name. Choose the file or folder again.")
    if options.correct is not None:
        options.refuse("pass_mark", because="the correct values already say which are correct")
    found = _read_path(Path(os.path.expanduser(source)), options, progress)
    if options.tests:
        add_tests(found, Path(os.path.expanduser(options.tests)), options.encoding)
    return found


def _read_path(path: Path, options: ProgramOptions, progress: Progress) -> Submissions:
    suffix = path.suffix.lower()
    with opened(path, options.encoding) as archive:
        is_one_file = archive.files.get(path.name) == path
        if not is_one_file or suffix in PROGRAM_SUFFIXES:
            return _read_archive(archive, options, progress)
    if suffix in UNREAD_SUFFIXES:
        raise InputError(
            f"{path.name} is in a language that is not read. Those that are have the suffixes: "
            f"{listed(PROGRAM_SUFFIXES)}."
        )
    sheet = open_sheet(path, _KNOWN, encoding=options.encoding, holds_code=True)
    if progsnap.is_main_table(sheet):
        beside = folder_archive(path.parent, options.encoding, progsnap.FOLDERS)
        return progsnap.read_progsnap(sheet, beside, options, progress)
    return read_spreadsheet(sheet, options, progress)


def _read_archive(archive: Archive, options: ProgramOptions, progress: Progress) -> Submissions:
    if not progsnap.main_tables(archive):
        open_students_zips(archive)
    tables = progsnap.main_tables(archive)
    if not tables and archive.ending_in(*PROGRAM_SUFFIXES):
        return read_files(archive, options, progress)
    tables = tables or archive.ending_in(*TABLE_SUFFIXES)
    if not tables:
        raise InputError(
            f"{archive.name} holds no {listed(PROGRAM_SUFFIXES)} files, and no table of programs. "
            f"Its files: {listed(archive.files, most=4)}."
        )
    if len(tables) > 1:
        raise InputError(
            f"{archive.name} holds several tables: {listed(tables, most=4)}. "
            "Choose the one with the programs, unzipping it if need be."
        )
    sheet = archive.sheet(tables[0], _KNOWN)
    if progsnap.main_tables(archive) or progsnap.is_main_table(sheet):
        return progsnap.read_progsnap(sheet, archive, options, progress)
    return read_spreadsheet(sheet, options, progress)


_NO_CODE = re.compile(r"[\w\s.,:%/-]{0,20}")


def read_spreadsheet(sheet: Sheet, options: ProgramOptions, progress: Progress) -> Submissions:
    options.refuse("grades", because=f"the programs are rows of {sheet.name}, not files")
    sheet, cells = columns.with_whole_names(sheet, sheet.read(progress=progress))
    if not len(cells):
        raise InputError(f"{sheet.name} has no rows below its header, so no programs.")
    code = _code_column(sheet, cells, options)
    codes = cells.text(code, verbatim=True)
    is_other = _are_no_programs(sheet, cells, code, codes)
    kept = np.flatnonzero(~is_other)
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
    others = [f"row {row}" for row in cells.rows[is_other]]
    if others:
        notes.append(f"Totals, full marks and headings are not programs: {listed(others, 4)}.")
    verdicts = np.full(len(rows), np.nan)
    verdict = verdict_column(sheet, cells, options)
    if verdict is None:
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
    # An exercise may well be called sum or average, and an empty program's verdict "correct".
    unlabelling = sheet.find_all(*columns.EXERCISE_HEADINGS, *columns.VERDICT_HEADINGS)
    labelling = cells.columns.keys() - unlabelling
    rows = np.flatnonzero(is_word[codes.codes])
    if len(rows):
        for texts in (cells.text(column).take(rows) for column in labelling):
            labels = [names_summary_row(x) or is_full_mark_label(x) for x in texts.names]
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
