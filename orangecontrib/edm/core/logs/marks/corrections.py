"""What the user has said that rows and columns are, in a form that suits next week's sheet too.

A correction is plain data, with checksums in place of all texts, so that it holds no name or mark:

    {"role": "left out", "line": "column", "label": "9f2c01aa"}

It gives the role to each row or column that has the label, on any sheet and wherever it has moved.
The guesser then settles the rest, so new students and questions fit in. Further fields:

    sheet, nth : the only sheet that it is for, and which of that sheet's cells with the label.
        Q3, say, is another question on the next sheet.
    across, start, end : for a line with no label, the row or column in which that is missing, and
        the line's distance from the sheet's start and from its end.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, reading_as, replacing
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import is_numbered
from orangecontrib.edm.core.logs.marks.layout import Block, Doubt, Reply, SheetLayout
from orangecontrib.edm.core.logs.marks.worksheet import Range
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.sources import explained

ROW, COLUMN, SHEET = "row", "column", "sheet"
FORMAT = 1
_FIELDS = dict.fromkeys(["role", "line", "label", "sheet"], str)
_FIELDS |= dict.fromkeys(["nth", "across", "start", "end"], int)  # type: ignore[arg-type]
_SAVED = {
    "corrections": list, "shares": dict, "quiz_order": list, "blank_is_wrong": bool,
    "sheet_is_student": bool, "outcome": str,
}  # fmt: skip
_ROW_ROLES = (roles.QUESTION, roles.FULL, roles.SKILL, roles.KEY)


class Said(NamedTuple):
    """The row or column through this cell has the role."""

    role: str
    line: str
    row: int
    column: int

    def turned(self) -> "Said":
        return Said(self.role, ROW if self.line == COLUMN else COLUMN, self.column, self.row)


def checksum(text: str) -> str:
    return f"{zlib.crc32(heading_key(text).encode(errors='replace')):08x}"


def said_of(sheet: SheetLayout, corrections: Sequence[dict]) -> list[Said]:
    """Where the corrections fall on this sheet. A later one outranks an earlier."""
    cells, own, said = sheet.cells, _sheet_checksum(sheet), []
    checksums = np.array([*map(checksum, cells.texts if corrections else ())])
    for correction in corrections:
        role, line = correction["role"], correction["line"]
        codes = cells.codes if line == ROW else cells.codes.T
        if correction.get("sheet", own) != own:
            continue
        if line == SHEET:
            said.append(Said(role, line, -1, -1))
            continue
        if "label" in correction:
            places = np.argwhere((checksums == correction["label"])[codes]).tolist()
            if "nth" in correction:
                places = places[correction["nth"] :][:1]
        else:
            across = correction.get("across", 0)
            lines = correction.get("start", -1), len(codes) - correction.get("end", 0)
            places = [[at, max(across, 0)] for at in lines if _is_unlabelled(codes, at, across)][:1]
        found = (Said(role, ROW, *place) for place in places)
        said += found if line == ROW else map(Said.turned, found)
    return said


def corrected(
    choices: StepLogChoices, sheet: SheetLayout, cells: Range | None, role: str
) -> StepLogChoices:
    """The choices with a correction for each row or column that the selected cells stand for."""
    if role not in roles.ROLES:
        raise InputError(f"Cells cannot be '{role}'. They may be: {listed(roles.ROLES, 20)}.")
    whole = Range(0, 0, *sheet.cells.shape)
    cells = cells or whole
    if not whole.holds(cells.top, cells.left):
        raise InputError(f"{sheet.cells.sheet.name} ends before {cells.address()}.")
    cells = cells._replace(
        bottom=min(cells.bottom, whole.bottom), right=min(cells.right, whole.right)
    )
    new: list[dict] = [{"role": role, "line": SHEET, "sheet": _sheet_checksum(sheet)}]
    if cells != whole:
        # To say anything about a part of a sheet is to want that sheet read.
        new = [new[0] | {"role": roles.MARKS}] if sheet.role in (roles.LEFT_OUT, roles.KEY) else []
        new += _corrections(sheet, cells, role)
    kept = [old for old in choices.corrections if old not in new]
    return replace(choices, corrections=[*kept, *new])


def replied(
    choices: StepLogChoices, sheets: Sequence[SheetLayout], doubt: Doubt, reply: Reply
) -> StepLogChoices:
    if reply.role:
        return corrected(choices, sheets[doubt.sheet], doubt.cells, reply.role)
    shares = {**choices.shares, **reply.options.get("shares", {})}
    return replace(choices, **{**reply.options, "shares": shares})


def with_address(
    choices: StepLogChoices, sheets: Sequence[SheetLayout], address: str, role: str
) -> StepLogChoices:
    """As `corrected`, for an address such as "Quiz 2!H:H". One with no title is for each sheet."""
    title, _, cells = address.rpartition("!")
    named = [sheet for sheet in sheets if heading_key(title) in ("", heading_key(sheet.title))]
    if not named:
        titles = listed(sheet.title for sheet in sheets)
        raise InputError(f"There is no sheet '{title}'. The sheets are: {titles}.")
    for sheet in named:
        choices = corrected(choices, sheet, Range.at(cells), role)
    return choices


def save_corrections(choices: StepLogChoices, path: PathLike) -> None:
    """Save what has been said about a sheet, for `read_step_log`'s `corrections`."""
    options = {name: getattr(choices, name) for name in _SAVED}
    saved = {name: value for name, value in options.items() if value is not None}
    with replacing(path, kind="corrections") as draft:
        draft.write_text(json.dumps({"format": FORMAT, **saved}, indent=1), encoding="utf-8")


@reading_as("corrections")
def with_saved_corrections(choices: StepLogChoices, path: PathLike) -> StepLogChoices:
    """The choices with those of a file from `save_corrections`, where they say nothing else."""
    file = Path(path).expanduser()
    note_input(file)
    with explained(file.name):
        saved = json.loads(file.read_bytes())
    is_ours = _fits(saved, _SAVED | {"format": int}) and saved.pop("format", None) == FORMAT
    if not (is_ours and all(map(_is_correction, saved.get("corrections", ())))):
        raise InputError(
            f"{file.name} holds no corrections that this version can read. Save them from Step Log."
        )
    unsaid = {name: value for name, value in saved.items() if getattr(choices, name) is None}
    corrections = [*saved.get("corrections", ()), *choices.corrections]
    shares = {**saved.get("shares", {}), **choices.shares}
    return replace(choices, corrections=corrections, shares=shares, **unsaid)


def _fits(data: Any, types: Mapping[str, type]) -> bool:
    return isinstance(data, dict) and all(type(data[name]) is types.get(name) for name in data)


def _is_correction(data: Any) -> bool:
    is_known = _fits(data, _FIELDS) and data.get("role") in roles.ROLES
    return is_known and data.get("line") in (ROW, COLUMN, SHEET)


def _is_unlabelled(codes: np.ndarray, line: int, across: int) -> bool:
    """Whether a line holds something, but no label. With `across` at -1, no line has a label."""
    if not (0 <= line < codes.shape[0] and across < codes.shape[1]):
        return False
    return codes[line].any() and (across < 0 or not codes[line, across])


def _sheet_checksum(sheet: SheetLayout) -> str:
    """A tab keeps its title when the workbook is saved anew, but many files have a Sheet1."""
    title = sheet.cells.sheet.title
    is_default = heading_key(title).rstrip("1") in ("", "sheet", "tabelle", "feuil", "hoja", "blad")
    return checksum(sheet.file if is_default else title)


def _corrections(sheet: SheetLayout, cells: Range, role: str) -> list[dict]:
    """One for each row or column of the selection, by the cell that labels it in its block."""
    block = min(sheet.blocks, key=lambda block: _distance(block, cells))
    is_turned = block.cells.is_turned
    top, left, bottom, right = cells.turned() if is_turned else cells
    header = max(block.rows[roles.QUESTION], default=block.header)
    names = [*block.columns[roles.STUDENT], block.area.left][0]
    # A selection is of rows if it reaches across more of the block than it reaches down.
    are_rows = (right - left) / len(block.span) > (bottom - top) / (block.area.bottom - header)
    if (bottom - top, right - left) == (1, 1):
        is_name = left == names and top > header and role in (roles.LEFT_OUT, roles.MARKS)
        are_rows = is_name or (role in _ROW_ROLES and not block.is_log)
    elif role in (roles.MARKS, roles.ANSWERS, roles.LEFT_OUT) and left > names:
        are_rows &= bottom - top == 1 and top != header
    elif role != roles.LEFT_OUT and 1 in (bottom - top, right - left):
        are_rows = bottom - top == 1

    codes = block.cells.codes if are_rows else block.cells.codes.T
    across = names if are_rows else header
    found = []
    for line in range(top, bottom) if are_rows else range(left, right):
        correction: dict = {"role": role, "line": ROW if are_rows != is_turned else COLUMN}
        label = block.cells.texts[codes[line, across]] if across >= 0 else ""
        if not label:
            correction |= {"across": across, "start": line, "end": len(codes) - line}
        else:
            correction["label"] = checksum(label)
            places = np.argwhere(codes == codes[line, across]).tolist()
            is_repeated = are_rows and np.count_nonzero(block.text(names).cells() == label) > 1
            if is_repeated or (is_numbered(label) and role == roles.LEFT_OUT):
                correction |= {"nth": places.index([line, across]), "sheet": _sheet_checksum(sheet)}
        found.append(correction)
    return found


def _distance(block: Block, cells: Range) -> int:
    area = block.area.turned() if block.cells.is_turned else block.area
    down = max(area.top - cells.top, cells.top - area.bottom + 1, 0)
    return down + max(area.left - cells.left, cells.left - area.right + 1, 0)
