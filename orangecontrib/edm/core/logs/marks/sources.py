"""The quizzes in a file, a workbook, a folder or several files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, written_files
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.plan import KNOWN_HEADINGS, Plan, fitted, make_plan
from orangecontrib.edm.core.logs.marks.platforms import PLATFORMS
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.sheet import Sheet, open_sheets
from orangecontrib.edm.core.tables.sources import TEXT_SUFFIXES, WORKBOOK_SUFFIXES

MAX_FILES = 200
_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".gz", ".zip")


@dataclass(frozen=True)
class SourceFile:
    name: str
    sheets: list[Sheet]


def open_files(
    source: PathLike | Sequence[PathLike], choices: StepLogChoices, worksheet: str | None
) -> list[SourceFile]:
    """The files in the order of their names, with 2 before 10."""
    given: Sequence[object] = source if isinstance(source, list | tuple) else [source]
    paths = [*dict.fromkeys(path for each in given for path in _files(each))]
    if not paths:
        raise InputError("No file is given. Choose a table of answers.")
    if len(paths) > MAX_FILES:
        raise InputError(f"There are over {MAX_FILES} files. Choose a folder with fewer.")
    known = [*KNOWN_HEADINGS, *choices.headings()]
    return [
        SourceFile(
            path.name, open_sheets(path, known, worksheet=worksheet, encoding=choices.encoding)
        )
        for path in sorted(paths, key=lambda path: _natural(path.stem))
    ]


def plan_files(
    files: Sequence[SourceFile], choices: StepLogChoices, *, has_q_matrix: bool, forgiving: bool
) -> list[Plan]:
    """A plan for each table. With `forgiving`, a chosen column that none has is guessed again."""
    sheets = [sheet for file in files for sheet in file.sheets]
    if not forgiving and len(sheets) > 1:
        for heading in choices.headings():
            if not any(
                heading_key(heading) in map(heading_key, distinct(s.headings)) for s in sheets
            ):
                sheets[0].require(heading)
    plans = []
    for file in files:
        found = [
            make_plan(
                sheet,
                fitted(choices, sheet) if forgiving or len(sheets) > 1 else choices,
                has_q_matrix=has_q_matrix,
            )
            for sheet in file.sheets
        ]
        if alone := [plan for plan in found if plan.platform.stands_alone]:
            found = [min(alone, key=lambda plan: PLATFORMS.index(plan.platform))]
        titles = _titles(file, found, is_only_file=len(files) == 1)
        for plan, title in zip(found, titles, strict=True):
            problem = plan.problem or _sums_up_others(plan, file)
            plans.append(replace(plan, file=file.name, title=title, problem=problem))
    titles = distinct(plan.title for plan in plans)
    return [replace(plan, title=title) for plan, title in zip(plans, titles, strict=True)]


def _titles(file: SourceFile, plans: list[Plan], *, is_only_file: bool) -> Iterable[str]:
    stem = _stem(file.name)
    is_one_quiz = sum(not plan.problem for plan in plans) <= 1
    for plan in plans:
        sheet = _stem(plan.sheet.title)
        if is_only_file:
            yield sheet or stem
        else:
            yield stem if is_one_quiz else f"{stem} {sheet}"


def _stem(name: str) -> str:
    while name.lower().endswith(_SUFFIXES) and (stem := PurePosixPath(name).stem) != name:
        name = stem
    return name


def _sums_up_others(plan: Plan, file: SourceFile) -> str:
    others = {heading_key(sheet.title) for sheet in file.sheets} - {heading_key(plan.sheet.title)}
    named = {heading_key(heading).removesuffix("total") for heading in plan.sheet.headings}
    if len((others & named) - {""}) < 2:
        return ""
    return f"{plan.sheet.name} has a column for each other sheet, so it only sums them up."


def _files(source: object) -> list[Path]:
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
    return sorted(found)


def _natural(name: str) -> list[int | str]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part.strip(" _-") for index, part in enumerate(parts)]
