"""Finding the blocks on a sheet: their headers, where they end, and which way round they are."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from orangecontrib.edm.core.logs.marks import labels
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.choices import LOG
from orangecontrib.edm.core.logs.marks.corrections import COLUMN, ROW, Said
from orangecontrib.edm.core.logs.marks.layout import Block, Reply, SheetLayout
from orangecontrib.edm.core.logs.marks.platforms import OWN_TABLE, recognise
from orangecontrib.edm.core.logs.marks.students import is_roster
from orangecontrib.edm.core.logs.marks.worksheet import ABSENT, MARK, WORD, Range
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.header import heading_key

#: Rows of topics, dates and full marks stand at most this far from the header.
NEAR = 6
#: A list is of one kind if this share of it is, which allows for a total or two.
MOST = 0.75


def find_blocks(sheet: SheetLayout, said: Sequence[Said]) -> list[Block]:
    """Each has its area, its header and what the user said of it, but no roles yet."""
    cells = sheet.cells
    whole = Block(sheet, cells, Range(0, 0, *cells.shape), cells.sheet.header_row - 1, OWN_TABLE)
    platform, layout = recognise(whole), cells.choices.wanted_layout()
    is_overruled = layout and (platform.refusal or platform.is_log != (layout == LOG))
    if platform.name and not is_overruled:
        return [_told(replace(whole, platform=platform), said)]

    whole = _told(_part(whole, whole.area, _header(whole, said)), said)
    is_turned, is_sure = _has_students_in_columns(whole)
    doubts = [] if is_sure else [_which_way(whole)]
    if is_turned:
        said = [each.turned() for each in said]
        area = whole.area._replace(top=whole.header).turned()
        turned = Block(sheet, cells.turned(), area, 0, OWN_TABLE)
        whole = _told(_part(turned, area, _side(whole)), said)
    blocks = [_told(part, said) for side in _across(whole) for part in _down(_told(side, said))]
    blocks[0].doubts += doubts
    return blocks


def looks_like_marks(block: Block, row: int) -> bool:
    """Whether a row cannot be headings."""
    codes, kinds = (each[row, block.span] for each in (block.cells.codes, block.cells.kinds))
    is_named = not labels.NAMING_KEYS.isdisjoint(map(heading_key, block.cells.texts[codes[:NEAR]]))
    are_most = (kinds == MARK).sum() >= max((kinds > MARK).sum(), 1)
    return are_most and not is_named and not _counts(block.cells.numbers[0][codes])


def _counts(numbers: np.ndarray) -> bool:
    """Whether numbers go as headings do: 1, 2, 3, and perhaps again from the start."""
    numbers = numbers[~np.isnan(numbers)]
    rises = np.diff(numbers) > 0
    is_regular = (rises | (numbers[1:] == numbers[:1])).all() and rises.sum() >= 2 * (~rises).sum()
    return bool(is_regular and len(numbers) and numbers[0] >= 1)


def _part(block: Block, area: Range, header: int, title: str = "") -> Block:
    return Block(block.sheet, block.cells, area, header, OWN_TABLE, title=title)


def _told(block: Block, said: Sequence[Said]) -> Block:
    for role, line, row, column in said:
        if block.area.holds(row, column):
            # A pupil called Mark is not the heading Mark.
            is_heading = row == block.header and block.cells.sheet.matches and column > 0
            if line == COLUMN:
                block.said_columns[column] = role
            elif line == ROW and not (is_heading and role in (roles.MARKS, roles.LEFT_OUT)):
                block.said_rows[row] = role
    return block


def _header(block: Block, said: Sequence[Said]) -> int:
    """Topics, full marks or the first student can make a fuller row than the headings do."""
    for wanted in (roles.STUDENT, roles.QUESTION):
        told = [each.row for each in said if (each.role, each.line) == (wanted, ROW)]
        if told:
            return min(told)
    cells, header = block.cells, block.header
    if not cells.sheet.top or cells.sheet.matches > 1:
        return header
    keys = labels.NAMING_KEYS | {*map(heading_key, usual.several(cells.choices.student))}

    def merit(row: int) -> tuple:
        """Headings name the students' column, or are many texts that the next rows do not have."""
        codes, texts = cells.codes[row], [*filter(None, cells.texts[cells.codes[row]])]
        is_new = (codes == cells.codes[row + 1 : row + 3 * NEAR]).sum(axis=0) < 2
        is_heading = np.where(cells.kinds[row] == MARK, _counts(cells.numbers[0][codes]), is_new)
        has_other_role = texts and labels.role_of_row(texts[0]) not in (
            "",
            roles.QUESTION,
            roles.LEFT_OUT,
        )
        count = len({*codes[is_heading]} - {0}) / (1 + bool(has_other_role)) + (row == header) / 2
        is_naming = not keys.isdisjoint(map(heading_key, texts[:NEAR]))
        return is_naming, is_naming and row == header, count, len(texts), -row

    return max(range(max(header - NEAR, 0), min(header + NEAR, cells.shape[0])), key=merit)


def _has_students_in_columns(block: Block) -> tuple[bool, bool]:
    """The guess, and whether it is sure enough not to ask."""
    choices, heads = block.cells.choices, block.heads
    if roles.STUDENT in block.said_rows.values():
        return True, True
    is_told = block.said(roles.STUDENT) or roles.QUESTION in block.said_rows.values()
    is_told = (
        is_told or {*usual.several(choices.student)} - {"Student"} or choices.wanted_layout() == LOG
    )
    used = np.flatnonzero(block.cells.codes[block.below].any(axis=0)).tolist()
    if is_told or len(used) < 3:
        return False, True
    side = _side(block)
    known = heads.find_all(*labels.NAMING_HEADINGS, *labels.OUTCOMES, *usual.ANSWERS)
    top, down = (
        [text for text in dict.fromkeys(texts) if text and not labels.role_of_row(text)]
        for texts in (block.headings[side + 1 :], block.text(side).names)
    )
    has_others = any(column != side and block.headings[column] != "Mark" for column in known)
    if has_others or len(down) < 2 or _share(_is_surely_question, top) > MOST / 2:
        return False, True
    are_names, has_names_down = (_share(_is_full_name, texts) > MOST for texts in (top, down))
    is_called_so = labels.role_of_row(block.headings[side]) in (roles.QUESTION, roles.SKILL)
    is_numbered = _share(labels.is_numbered, top) > MOST / 2
    if not (has_names_down or is_numbered) and (
        is_called_so or _share(_is_surely_question, down) > MOST
    ):
        return True, True
    # Nothing says which side is which, and a class is usually longer than a quiz.
    is_odd = are_names or (
        len(top) > len(down)
        and not is_numbered
        and _share(re.compile(r"\D \d\d?$").search, top) < MOST
    )
    is_settled = side in known or has_names_down or not is_roster(block.text(side))
    return False, is_settled or not is_odd or choices.trusts_guess


def _side(block: Block) -> int:
    """The column that would name the questions."""
    first = int(block.cells.codes[block.below].any(axis=0).argmax())
    return [*block.said(roles.QUESTION), *block.heads.find_all(*usual.QUESTIONS), first][0]


def _is_surely_question(text: str) -> bool:
    """As Q3, 3b and Test 2 are, while a bare 3 may be a student's number."""
    return (
        labels.is_question_label(text)
        or bool(re.match(r"\d\d?\W?[a-z(]", text))
        or labels.names_work(text)
    )


def _which_way(block: Block) -> roles.Doubt:
    first = next(filter(None, block.headings[1:]))
    question = f"Are the students along the top, as '{first}' is, or down the side?"
    replies = Reply("Along the top", roles.STUDENT), Reply("Down the side", roles.QUESTION)
    return block.doubt(block.on_sheet([block.header]), question, *replies)


def _across(block: Block) -> list[Block]:
    """Blocks side by side: each later one starts with a list of names that marks follow."""
    kinds, headings, said = block.usual_kinds, block.headings, block.said_columns
    is_empty = ~block.cells.codes[block.header : block.area.bottom].any(axis=0)
    lists = [
        c
        for c in block.span
        if said.get(c) == roles.STUDENT or (c not in said and kinds[c] == WORD)
    ]
    lists = [c for c in lists if c in said or is_roster(block.text(c))]
    starts, previous = [block.area.left], lists[0] if lists else 0
    for column in lists[1:]:
        following = headings[column + 1 :][:2]
        is_again = headings[column] == headings[lists[0]]
        is_again |= any(following) and following == headings[lists[0] + 1 :][:2]
        is_again |= is_empty[column - 1] and heading_key(headings[column]) in labels.NAMING_KEYS
        is_apart = (kinds[previous + 1 : column] >= MARK).sum() > 1 or is_empty[column - 1]
        if (is_again or column in said) and is_apart and (kinds[column + 1 :] >= MARK).any():
            gaps = np.flatnonzero(is_empty[previous:column]) + previous
            own_start = max(column - (lists[0] - block.area.left), previous + 1)
            starts.append(max([own_start, *(gaps + 1)]))
            previous = column
    edges = pairwise([*starts, block.area.right])
    areas = (block.area._replace(left=left, right=right) for left, right in edges)
    parts = [_part(block, area, block.header) for area in areas]
    for number, part in enumerate(parts if starts[1:] else (), 1):
        part.title = _title(part) or f"Table {number}"
    return parts


def _down(block: Block) -> Iterator[Block]:
    """Blocks one under the other: each later one starts with a row like the header."""
    cells, span, rows = block.cells, block.span, block.below
    codes, kinds = cells.codes[rows][:, span], cells.kinds[rows][:, span]
    if not len(rows):
        yield block
        return
    header, holds_marks = cells.codes[block.header, span], block.usual_kinds[span] == MARK
    is_naming = np.array([heading_key(text) in labels.NAMING_KEYS for text in cells.texts[header]])
    is_naming[:1] |= cells.kinds[block.header, span.start] == WORD

    is_same = codes == header
    is_header = is_same[:, is_naming].any(axis=1) | (is_same.all(axis=1) & (len(span) > 3))
    is_header &= not looks_like_marks(block, block.header)
    is_header |= [block.said_rows.get(row) == roles.QUESTION for row in rows]
    is_words = (kinds[:, holds_marks] == WORD).sum(axis=1) > max(holds_marks.sum() / 2, 1)
    for index in np.flatnonzero(is_words):
        is_header[index] |= _share(labels.is_question_label, cells.texts[codes[index]]) > MOST / 2
    # A second row of headings is no new header, nor is a log's header that comes again.
    is_student = ~is_header & ~is_words & (kinds >= MARK).any(axis=1)
    for index in np.flatnonzero(is_student[:NEAR]):
        label = next(filter(None, cells.texts[codes[index]]))
        is_student[index] = not labels.role_of_row(label)
    is_header &= (np.cumsum(is_student) > 0) & ~np.roll(is_header, 1)
    is_header &= not labels.is_like_a_log(block.heads)
    headers = [block.header, *rows[is_header].tolist()]

    tops = [block.area.top, *(_top_of(block, row, holds_marks) for row in headers[1:])]
    for number, (top, bottom) in enumerate(pairwise([*tops, block.area.bottom])):
        part = _part(block, block.area._replace(top=top, bottom=bottom), headers[number])
        # A header that only comes again for a printed page starts no table of its own.
        part.is_a_page = tops[1:] == headers[1:] and not block.title
        title = (_title(part) or f"Table {number + 1}") if tops[1:] != headers[1:] else ""
        part.title = " ".join(dict.fromkeys([block.title, title])).strip()
        yield part


def _top_of(block: Block, header: int, holds_marks: np.ndarray) -> int:
    """A later block starts after the gap above its labels or, with no gap, at its title."""
    is_filled = block.cells.codes[:, block.span].any(axis=1)
    top = header
    for row in range(header - 1, max(header - NEAR, block.header + 1), -1):
        texts = [*filter(None, block.along(row, block.span))]
        has_marks = np.isin(block.cells.kinds[row, block.span][holds_marks], (MARK, ABSENT)).any()
        is_labels = texts and labels.role_of_row(texts[0]) not in ("", roles.LEFT_OUT)
        is_title = not has_marks and (not is_filled[row - 1] or not _is_full_name(" ".join(texts)))
        ends_last_block = is_filled[row] and is_filled[row - 1] and not is_filled[top:header].all()
        if not (is_labels or is_title) or ends_last_block:
            break
        top = row
    return top


def _title(block: Block) -> str:
    """The nearest text that stands alone above the header, or else a heading such as 7B."""
    for row in reversed(range(block.area.top, block.header)):
        texts = [*dict.fromkeys(filter(None, block.along(row, block.span)))]
        if 0 < len(texts) <= 2 and not labels.role_of_row(texts[0]):
            return " ".join(texts)
    corner = block.headings[block.area.left]
    return (
        ""
        if heading_key(corner) in labels.NAMING_KEYS or labels.names_no_question(corner)
        else corner
    )


def _is_full_name(text: str) -> bool:
    words = re.split(r"[\s,]+", text)
    return (
        1 < len(words) < 5
        and not re.search(r"\d", text)
        and all(word[:1].isupper() for word in (words[0], words[-1]))
    )


def _share(test: Callable[[str], object], texts: Sequence[str]) -> float:
    return sum(bool(test(text)) for text in texts) / max(len(texts), 1)
