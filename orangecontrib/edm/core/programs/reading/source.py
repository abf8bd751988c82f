"""Telling what kind of source a path is, and reading it."""

import os
import zipfile
from pathlib import Path

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.reading import progsnap
from orangecontrib.edm.core.programs.reading.archive import Archive, folder_archive, zip_archive
from orangecontrib.edm.core.programs.reading.collection import open_students_zips, read_files
from orangecontrib.edm.core.programs.reading.columns import HEADINGS
from orangecontrib.edm.core.programs.reading.files import PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.reading.grades import TABLE_SUFFIXES
from orangecontrib.edm.core.programs.reading.spreadsheet import read_spreadsheet
from orangecontrib.edm.core.programs.reading.submissions import ProgramOptions, Submissions
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.sheet import listed, open_sheet

_KNOWN = [*HEADINGS, *progsnap.HEADINGS]


def read_source(source: PathLike, options: ProgramOptions, progress: Progress) -> Submissions:
    path = Path(os.path.expanduser(source))
    if not (source and os.path.exists(path)):
        raise InputError(f"Cannot find {path}. Choose the file or folder again.")
    if options.correct is not None:
        options.refuse("pass_mark", because="the correct values already say which are correct")
    if path.is_dir():
        return _read_archive(folder_archive(path, options.encoding), options, progress)
    suffix = path.suffix.lower()
    if suffix in PROGRAM_SUFFIXES:
        return read_files(
            Archive(path.name, {path.name: path}, options.encoding), options, progress
        )
    if suffix == ".zip" or (suffix not in TABLE_SUFFIXES and zipfile.is_zipfile(path)):
        with zip_archive(path, options.encoding) as archive:
            return _read_archive(archive, options, progress)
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
