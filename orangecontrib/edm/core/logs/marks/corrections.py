"""What the user has said that rows and columns are, in a form that suits next week's sheet too.

A correction is plain data, with checksums in place of all texts, so that it holds no name or mark:

    {"role": "left out", "line": "column", "label": "9f2c01aa"}

It gives the role to each row or column that has the label, on any sheet and wherever it has moved.
The guesser then settles the rest, so new students and questions fit in. Further fields:

    sheet, nth : the only sheet that it is for, and which of that sheet's cells with the label.
        Q3, say, is another question on the next sheet.
    across : the only column or row in which the label counts, if it is a number or is missing.
    start, end : for a line with no label, its distance from the sheet's start and from its end.
"""

import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, reading_as, replacing
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import NUMBERED
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    COLUMN,
    FULL,
    KEY,
    LEFT_OUT,
    MARKS,
    QUESTION,
    ROLES,
    ROW,
    SHEET,
    SKILL,
    STUDENT,
    Block,
    Doubt,
    Reply,
    Said,
    SheetLayout,
)
from orangecontrib.edm.core.logs.marks.worksheet import MARK, Range
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.sources import explained

FORMAT = 1
_FIELDS = {"role": str, "line": str, "label": str, "sheet": str}
_NUMBERS = dict.fromkeys(["nth", "across", "start", "end"], int)
#: The choices that are saved with the corrections.
_SAVED = {
    "corrections": list, "shares": dict, "quiz_order": list, "blank_is_wrong": bool,
    "sheet_is_student": bool, "outcome": str, "correct": list, "absent": list,
    "pass_mark": str | float | int, "layout": str, "day_first": bool,
}  # fmt: skip


def checksum(text: str) -> str:
    return f"{zlib.crc32(heading_key(text).encode(errors='replace')):08x}"


def said_of(sheet: SheetLayout, corrections: Sequence[dict]) -> list[Said]:
    """Where the corrections fall on this sheet. A later one outranks an earlier."""
    own, codes, said = _sheet_checksum(sheet), sheet.cells.codes, []
    labels = {each.get("label", "") for each in corrections if "across" not in each}
    checksums = np.array([*map(checksum, sheet.cells.texts if corrections else ())])
    # One pass over the sheet finds the labels of a thousand corrections.
    labelled = (
        np.argwhere(np.isin(checksums, [*labels])[codes]) if labels else np.empty((0, 2), int)
    )
    for correction in corrections:
        role, line = correction["role"], correction["line"]
        if correction.get("sheet", own) != own:
            continue
        if line == SHEET:
            said.append(Said(role, line, -1, -1))
        elif line == ROW:
            said += (Said(role, ROW, *at) for at in _places(codes, checksums, labelled, correction))
        else:
            places = _places(codes.T, checksums, labelled[:, ::-1], correction)
            said += (Said(role, ROW, *at).turned() for at in places)
    return said


def _places(codes: np.ndarray, checksums: np.ndarray, cells: np.ndarray, correction: dict) -> list:
    """The cells that label the rows of `codes` which a correction is for."""
    across = correction.get("across", 0)
    if not 0 <= across < codes.shape[1]:
        return []
    if "label" not in correction:
        lines = correction.get("start", -1), len(codes) - correction.get("end", 0)
        filled = (line for line in lines if 0 <= line < len(codes) and codes[line].any())
        # With no `across`, the sheet has no labels at all.
        return [(n, across) for n in filled if not ("across" in correction and codes[n, across])][
            :1
        ]
    if "across" in correction:
        cells = np.column_stack([np.arange(len(codes)), np.full(len(codes), across)])
    places = sorted(cells[checksums[codes[*cells.T]] == correction["label"]].tolist())
    return places[correction["nth"] :][:1] if "nth" in correction else places


def corrected(
    choices: StepLogChoices, sheet: SheetLayout, cells: Range | None, role: str
) -> StepLogChoices:
    """The choices with a correction for each row or column that the selected cells stand for."""
    if role not in ROLES:
        raise InputError(f"Cells cannot be '{role}'. They may be: {listed(ROLES, 20)}.")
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
        new = [new[0] | {"role": MARKS}] if sheet.role in (LEFT_OUT, KEY) else []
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
        draft.write_text(
            json.dumps({"format": FORMAT, **saved}, indent=1, default=list), encoding="utf-8"
        )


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
    unsaid = {name: value for name, value in saved.items() if getattr(choices, name) in (None, ())}
    unsaid["corrections"] = [*saved.get("corrections", ()), *choices.corrections]
    unsaid["shares"] = {**saved.get("shares", {}), **choices.shares}
    return replace(choices, **unsaid)


def _fits(data: Any, types: Mapping[str, Any]) -> bool:
    return isinstance(data, dict) and all(isinstance(data[n], types.get(n, ())) for n in data)


def _is_correction(data: Any) -> bool:
    is_known = _fits(data, _FIELDS | _NUMBERS) and data.get("role") in ROLES
    return is_known and data.get("line") in (ROW, COLUMN, SHEET)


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
    header = max(block.rows[QUESTION], default=block.header)
    names = [*block.columns[STUDENT], block.area.left][0]
    # A selection is of rows if it reaches across more of the block than it reaches down.
    are_rows = (right - left) / len(block.span) > (bottom - top) / (block.area.bottom - header)
    if (bottom - top, right - left) == (1, 1):
        # One cell means its row if it is a student's name, or a label for the questions.
        is_name = left == names and top > header and role in (LEFT_OUT, MARKS)
        are_rows = is_name or (role in (QUESTION, FULL, SKILL, KEY) and not block.is_log)
    elif role in (MARKS, ANSWERS, LEFT_OUT) and left > names:
        # Among the marks, only a single row that is not the header means a row.
        are_rows &= bottom - top == 1 and top != header
    elif role != LEFT_OUT and 1 in (bottom - top, right - left):
        are_rows = bottom - top == 1  # A selection that is one cell thick means that line.

    codes = block.cells.codes if are_rows else block.cells.codes.T
    across = names if are_rows else header
    found, counts = [], Counter(block.text(names).cells())
    for line in range(top, bottom) if are_rows else range(left, right):
        correction: dict = {"role": role, "line": ROW if are_rows != is_turned else COLUMN}
        cell = (line, across) if are_rows else (across, line)
        has_labels = block.columns[STUDENT] if are_rows else header >= block.area.top
        label = block.cells.text(*cell) if has_labels else ""
        # A number is also among the marks, and a pupil called Mark may be among the headings.
        is_common = block.cells.kinds[cell] <= MARK or (are_rows and label in block.headings)
        if has_labels and is_common:
            correction["across"] = across
        if not has_labels:
            correction["sheet"] = _sheet_checksum(sheet)  # nothing shows another to be like it
        if not label:
            found.append(correction | {"start": line, "end": len(codes) - line})
            continue
        correction["label"] = checksum(label)
        is_repeated = are_rows and counts[label] > 1
        if is_repeated or (NUMBERED.match(label) and role == LEFT_OUT):
            lines = codes[:line, across] if is_common else codes[:line]
            nth = int(np.count_nonzero(lines == codes[line, across]))
            correction |= {"nth": nth, "sheet": _sheet_checksum(sheet)}
        found.append(correction)
    return found


def _distance(block: Block, cells: Range) -> int:
    area = block.area.turned() if block.cells.is_turned else block.area
    down = max(area.top - cells.top, cells.top - area.bottom + 1, 0)
    return down + max(area.left - cells.left, cells.left - area.right + 1, 0)
