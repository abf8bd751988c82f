"""Files, folders and workbooks as sheets, each with its layout."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, written_files
from orangecontrib.edm.core.logs.marks.blocks import find_blocks
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices, has_column
from orangecontrib.edm.core.logs.marks.corrections import said_of, with_address
from orangecontrib.edm.core.logs.marks.guessing import give_roles
from orangecontrib.edm.core.logs.marks.labels import NAMING_HEADINGS, OUTCOMES
from orangecontrib.edm.core.logs.marks.layout import (
    KEY,
    LEFT_OUT,
    MARKS,
    SHEET,
    STUDENT,
    Block,
    SheetLayout,
)
from orangecontrib.edm.core.logs.marks.order import numbers_in
from orangecontrib.edm.core.logs.marks.platforms import PLATFORMS
from orangecontrib.edm.core.logs.marks.worksheet import FIRST_ROWS, read_worksheet
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.keys import AnswerKey, is_key, read_key
from orangecontrib.edm.core.tables.sheet import MAX_ROWS, Sheet, open_sheets
from orangecontrib.edm.core.tables.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES

MAX_FILES = 200
_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".gz", ".zip")
#: These help to find the header row.
_KNOWN_HEADINGS = (
    *NAMING_HEADINGS, *OUTCOMES, *usual.SKILLS, *usual.QUESTIONS, *usual.ORDERS, *usual.ATTEMPTS,
    *(heading for platform in PLATFORMS for heading in (*platform.names, *platform.ids)),
    "Rank", "Total Score (points)",
)  # fmt: skip


class SourceFile(NamedTuple):
    """A file is loose if it came in a folder or a set, which has no order of its own."""

    name: str
    sheets: list[Sheet]
    is_loose: bool = False
    saved_at: float = 0


def open_files(
    source: PathLike | Collection[PathLike], choices: StepLogChoices, worksheet: str | None
) -> list[SourceFile]:
    """The files of a list as they stand, and loose ones by the numbers in their names."""
    is_loose: dict[Path, bool] = {}
    for each in source if isinstance(source, list | tuple) else [source]:
        found = sorted(_files(each), key=lambda path: (numbers_in(path.stem), path))
        is_loose |= dict.fromkeys(found, len(found) > 1)
    if not is_loose:
        raise InputError("No file is given. Choose a table of answers.")
    if len(is_loose) > MAX_FILES:
        raise InputError(f"There are over {MAX_FILES} files. Choose a folder with fewer.")
    known, files = [*_KNOWN_HEADINGS, *choices.headings()], []
    for path in is_loose:
        sheets = open_sheets(
            path, known, worksheet=worksheet, encoding=choices.encoding, keeps_margin=True
        )
        if path.suffix.lower() == ".zip":
            sheets.sort(key=lambda sheet: numbers_in(sheet.title))
        files.append(SourceFile(path.name, sheets, is_loose[path], path.stat().st_mtime))
    return files


def lay_out(
    files: Sequence[SourceFile],
    choices: StepLogChoices,
    skilled: Collection[str],
    key: AnswerKey | None,
    progress: Progress,
) -> tuple[list[SheetLayout], AnswerKey | None]:
    """Every sheet's layout, and the key: the one given, or else that on a sheet of its own.

    `skilled` are the questions of a Q-matrix. A chosen column that a sheet lacks is guessed again.
    """
    pairs = [(file, sheet) for file in files for sheet in file.sheets]
    sheets = []
    for number, (file, table) in enumerate(pairs):
        share = part_of(progress, number / len(pairs), (number + 1) / len(pairs))
        cells = read_worksheet(table, choices, MAX_ROWS if table.merged() else FIRST_ROWS, share)
        stem = _stem(file.name)
        tab = _stem(table.title) if len(file.sheets) > 1 else ""
        title = f"{stem} {tab}".strip() if len(files) > 1 else tab
        loose_name = stem if file.is_loose else ""
        if file.name.lower().endswith(".zip"):
            loose_name = title
        sheets.append(SheetLayout(cells, number, file.name, title, loose_name, file.saved_at))
    for sheet, title in zip(sheets, distinct(sheet.title for sheet in sheets), strict=True):
        sheet.title = title

    used = _lay_out_all(sheets, choices, skilled, key, progress)
    for address, role in choices.cells.items():
        choices = with_address(choices, sheets, address, role)
        used = _lay_out_all(sheets, choices, skilled, key, progress)
    blocks = [block for sheet in sheets for block in sheet.blocks if not block.problem]
    _pass_over_others(blocks)
    _name_quizzes([block for block in blocks if not block.problem], has_several=len(files) > 1)
    return sheets, used


def require_columns(sheets: Sequence[SheetLayout], choices: StepLogChoices) -> None:
    """Each column that is chosen must be on some sheet."""
    tables = [block.heads for sheet in sheets for block in sheet.blocks]
    for heading in choices.headings():
        if not any(has_column(table, heading) for table in tables):
            tables[0].require(heading)


def _lay_out_all(
    sheets: list[SheetLayout],
    choices: StepLogChoices,
    skilled: Collection[str],
    key: AnswerKey | None,
    progress: Progress,
) -> AnswerKey | None:
    for sheet in sheets:
        table, sheet.role = sheet.cells.sheet, ""
        if len(sheets) > 1 and (table.is_hidden or is_key(table)):
            sheet.role = KEY if is_key(table) else LEFT_OUT
        for said in said_of(sheet, choices.corrections):
            sheet.role = said.role if said.line == SHEET else sheet.role
    keys = [read_key(sheet.cells.sheet) for sheet in sheets if sheet.role == KEY]
    if keys and key is None:
        key = AnswerKey(keys[0].name, [entry for each in keys for entry in each.entries])
    keyed = [entry.question for entry in key.entries] if key else []

    def guess(sheet: SheetLayout) -> None:
        sheet.blocks = find_blocks(sheet, said_of(sheet, choices.corrections))
        for block in sheet.blocks:
            if sheet.role in (LEFT_OUT, KEY):
                state = "the key" if sheet.role == KEY else "hidden or left out"
                block.problem = f"{block.heads.name} is {state}, and so is not read as a quiz."
            # A list of questions may call Q1 "Quiz 2 Q1".
            titles = [*map(heading_key, ("", sheet.title, block.title, _stem(sheet.file)))]
            own_names = (
                {key.removeprefix(title) for key in map(heading_key, names) for title in titles}
                for names in (skilled, keyed)
            )
            if not block.problem:
                give_roles(block, *own_names)

    for sheet in sheets:
        guess(sheet)
        if not sheet.cells.is_whole and [block.is_log for block in sheet.blocks] != [True]:
            sheet.cells = read_worksheet(sheet.cells.sheet, choices, MAX_ROWS, progress)
            guess(sheet)
    return key


def _pass_over_others(blocks: list[Block]) -> None:
    """Beside a quiz, a sheet may repeat it, sum it up, or list its skills."""
    students = {b: {*b.text(*b.columns[STUDENT]).names} for b in blocks if b.columns[STUDENT]}
    known = {name for block in students if not block.cells.is_turned for name in students[block]}
    quizzes = [block for block in blocks if not all(each.reason for each in block.questions)]
    for block in blocks:
        others = [each for each in blocks if each.sheet.file == block.sheet.file]
        alone = [each for each in others if each.platform.stands_alone]
        tabs = {heading_key(each.heads.title) for each in others if each.sheet is not block.sheet}
        headed = {heading_key(heading).removesuffix("total") for heading in block.headings}
        name = block.heads.name
        if block.sheet.role == MARKS:
            continue
        if alone and block is not max(alone, key=lambda each: each.is_log):
            block.problem, block.sheet.role = f"{name} only repeats another sheet.", LEFT_OUT
        elif len(tabs & headed - {""}) > 1:
            block.problem = f"{name} has a column for each other sheet, so it only sums them up."
        elif known and known.isdisjoint(students.get(block, ())):
            block.problem = f"{name} names none of the students."
        elif quizzes and block not in quizzes:
            block.problem = f"{name} has no column that looks like a question."


def _name_quizzes(blocks: list[Block], *, has_several: bool) -> None:
    """A quiz is called after its file, its sheet and its block, as far as those have others."""
    tabs = Counter(sheet.file for sheet in {block.sheet for block in blocks})
    titles = []
    for block in blocks:
        file = block.sheet.file
        title = _stem(file) if has_several and tabs[file] == 1 else block.sheet.title
        titles.append(f"{title} {block.title}".strip() or _stem(block.heads.title or file))
    for block, title in zip(blocks, distinct(titles), strict=True):
        block.title = title


def _stem(name: str) -> str:
    while name.lower().endswith(_SUFFIXES) and (stem := PurePosixPath(name).stem) != name:
        name = stem
    return name


def _files(source: object) -> list[Path]:
    if isinstance(source, set):
        return [path for each in source for path in _files(each)]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The path of a file is needed, not a {type(source).__name__}.")
    path = Path(os.path.expanduser(source))
    if not os.path.isdir(path):
        return [path]
    note_input(path)
    try:
        # A spreadsheet program keeps a file such as ~$quiz.xlsx beside one that is open.
        found = [
            file
            for file in {*path.iterdir()} - written_files(path)
            if file.suffix.lower() in _SUFFIXES and file.is_file() and file.name[0] not in ".~"
        ]
    except OSError as error:
        raise InputError(f"Cannot open the folder {path.name}: {error.strerror}.") from error
    if not found:
        raise InputError(f"The folder {path.name} holds no .csv or .xlsx file. Choose another.")
    return found
