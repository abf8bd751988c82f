"""Telling what kind of source a path is, and reading it."""

import os
import zipfile
from pathlib import Path

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.reading import progsnap
from orangecontrib.edm.core.programs.reading.archive import Archive, folder_archive, zip_archive
from orangecontrib.edm.core.programs.reading.columns import HEADINGS
from orangecontrib.edm.core.programs.reading.folders import read_files
from orangecontrib.edm.core.programs.reading.grades import TABLE_SUFFIXES
from orangecontrib.edm.core.programs.reading.spreadsheet import read_spreadsheet
from orangecontrib.edm.core.programs.reading.submissions import Options, Submissions
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.sheet import listed, open_sheet

_KNOWN = [*HEADINGS, *progsnap.HEADINGS]


def read_source(source: PathLike, options: Options, progress: Progress) -> Submissions:
    path = Path(os.path.expanduser(source))
    if not (source and os.path.exists(path)):
        raise InputError(f"Cannot find {path}. Choose the file or folder again.")
    if path.is_dir():
        return _read_archive(folder_archive(path), options, progress)
    suffix = path.suffix.lower()
    if suffix == ".py":
        return read_files(Archive(path.name, {path.name: path}), options, progress)
    if suffix == ".zip" or (suffix not in TABLE_SUFFIXES and zipfile.is_zipfile(path)):
        with zip_archive(path) as archive:
            return _read_archive(archive, options, progress)
    sheet = open_sheet(path, _KNOWN)
    if progsnap.is_main_table(sheet):
        beside = folder_archive(path.parent, progsnap.FOLDERS)
        return progsnap.read_progsnap(sheet, beside, options, progress)
    return read_spreadsheet(sheet, options, progress)


def _read_archive(archive: Archive, options: Options, progress: Progress) -> Submissions:
    tables = progsnap.main_tables(archive)
    if not tables and archive.ending_in(".py"):
        return read_files(archive, options, progress)
    tables = tables or archive.ending_in(*TABLE_SUFFIXES)
    if not tables:
        raise InputError(
            f"{archive.name} holds no .py files, and no table of programs. Unpack any zips in it, "
            f"and save notebooks as .py files. Its files: {listed(archive.files, most=4)}."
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
