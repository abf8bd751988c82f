"""Finding the blocks on a sheet: their headers, which way round they are, and where they end."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from orangecontrib.edm.core.logs.marks.choices import LOG
from orangecontrib.edm.core.logs.marks.labels import (
    MOST,
    NAMING_HEADINGS,
    NUMBERED,
    OUTCOMES,
    QUESTION_LABEL,
    heads_names,
    is_like_a_log,
    names_no_question,
    names_work,
    role_of_row,
    share,
)
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    FULL,
    KEY,
    LEFT_OUT,
    MARKS,
    QUESTION,
    SKILL,
    STUDENT,
    Block,
    Reply,
    Said,
    SheetLayout,
)
from orangecontrib.edm.core.logs.marks.platforms import recognise
from orangecontrib.edm.core.logs.marks.students import is_roster
from orangecontrib.edm.core.logs.marks.worksheet import ABSENT, MARK, WORD, Range
from orangecontrib.edm.core.tables import headings as usual

#: Rows of topics, dates and full marks stand at most this far from the header.
_NEAR = 6
#: With this many columns for each, one known heading does not show that all are headings.
_FEWEST_COLUMNS = 8
#: With further tables, a heading may come this many times in the first rows.
_MOST_REPEATS = 3
_PHRASE = re.compile(r" [a-z\d]+$")
_CAPITALISED = re.compile(r"(\S+ ){0,3}[^\W\d_a-z]\S*")


def find_blocks(sheet: SheetLayout, said: list[Said]) -> list[Block]:
    """Each has its area, its header and any platform, but no roles yet."""
    cells = sheet.cells
    whole = Block(sheet, cells, Range(0, 0, *cells.shape), cells.sheet.header_row - 1, said)
    if cells.problem:
        cause = " It seems to have no header." if _lacks_headings(whole) else ""
        whole.problem = cells.problem + cause
    if cells.problem or recognise(whole):
        return [whole]

    whole = whole.part(_header(whole))
    if _has_students_in_columns(whole):
        area = whole.area._replace(top=whole.header).turned()
        whole = Block(sheet, cells.turned(), area, _side(whole), [*map(Said.turned, said)])
    if whole.said_rows.get(whole.header) in (MARKS, ANSWERS):
        return [whole.part(whole.header - 1, top=whole.header)]
    if whole.header not in whole.said_rows and not whole.choices.student and _lacks_headings(whole):
        whole.ask(
            whole.on_sheet([whole.header]),
            "It seems to have no header: its first row holds numbers. Are they a student's marks, "
            "or the headings of questions?",
            Reply("Marks", MARKS),
            Reply("Headings", QUESTION),
        )
    if whole.doubts or is_like_a_log(whole.heads) or not len(whole.below):
        return [whole]
    return [block for part in _side_by_side(whole) for block in _stacked(part)]


def _lacks_headings(block: Block) -> bool:
    kinds = block.cells.kinds[block.header]
    are_marks = (kinds == MARK).sum() >= max((kinds > MARK).sum(), 1)
    is_known = block.find(*NAMING_HEADINGS, *OUTCOMES)
    return are_marks and not is_known and not _counts(block, block.header)


def _counts(block: Block, row: int) -> bool:
    """Whether a row's numbers go as headings do: 1, 2, 3, and perhaps again from the start."""
    numbers = block.cells.points[block.cells.codes[row]]
    numbers = numbers[~np.isnan(numbers)]
    rises = np.diff(numbers) > 0
    goes_on = (rises & (np.diff(numbers) <= 1)) | (numbers[1:] == numbers[:1])
    is_regular = rises.all() or (goes_on.all() and rises.sum() >= 2 * (~rises).sum())
    return bool(is_regular and len(numbers) and numbers[0] >= 1)


def _header(block: Block) -> int:
    """Topics, full marks or the first student can make a fuller row than the headings do."""
    cells, fullest = block.cells, block.header
    marked = np.flatnonzero((cells.kinds[:fullest] == MARK).sum(axis=1) > 1)
    if len(marked) > _NEAR and not is_like_a_log(block.heads):
        fullest = max(marked[0] - 1, 0)  # a narrower table stands above that one
    elif not cells.sheet.top or (cells.sheet.matches > 1 and not block.said_rows):
        return fullest

    # The last row heads nothing, however varied its words are.
    end = max(block.area.bottom - 1, fullest + 1)
    near = range(max(fullest - _NEAR, 0), min(fullest + _NEAR, end))
    are_headings = _like_headings(block, near)

    def merit(row: int) -> tuple:
        """Headings name the students' column, or are many. Words outrank as many numbers."""
        codes, texts, kinds = cells.codes[row], _filled(block, row), cells.kinds[row]
        is_heading = are_headings[row - near.start]
        count = len({*codes[is_heading]}) / (3 if _is_labels(texts, QUESTION) else 1)
        words = len({*codes[is_heading & (kinds > MARK)]})
        said = block.said_rows.get(row)
        is_naming = any(heads_names(t) or t == cells.choices.student for t in texts[:_NEAR])
        if said in (STUDENT, QUESTION):
            return 2, said == STUDENT, -row
        if said not in (None, MARKS, ANSWERS):
            return (-1,)
        return is_naming, is_naming and row == fullest, count, words, row == fullest, len(texts)

    return max(near, key=merit)


def _like_headings(block: Block, near: range) -> np.ndarray:
    """Mark, in these rows, the numbers that count up and the words that seldom come again.

    A column that is full of such words is a list of names, and says nothing about its header.
    """
    rows = slice(near.start, near.stop + 2 * _NEAR)
    codes, kinds = block.cells.codes[rows], block.cells.kinds[rows]
    is_word = (kinds > ABSENT) & np.isnan(block.cells.points[codes])
    is_new = is_word & (np.bincount(codes.ravel())[codes] <= _MOST_REPEATS)
    is_list = is_new.sum(axis=0) > np.maximum(MOST * (codes > 0).sum(axis=0), _MOST_REPEATS)
    is_heading = (is_new & ~is_list)[: len(near)]
    for place, row in enumerate(near):
        is_heading[place] |= (kinds[place] == MARK) & _counts(block, row)
    return is_heading


def _has_students_in_columns(block: Block) -> bool:
    """Where nothing shows which side is which, the block gets a doubt."""
    choices, said = block.choices, block.said_rows.values()
    if STUDENT in said:
        # That may have been said of another sheet that has the same corner.
        return share(QUESTION_LABEL.match, _filled(block, block.header)) < MOST / 2
    is_told = block.told(STUDENT) or QUESTION in said or choices.student or choices.layout == LOG
    if is_told or np.count_nonzero(block.kinds) < 3:
        return False
    side = _side(block)
    top, down = (
        [text for text in dict.fromkeys(texts) if text and not role_of_row(text)]
        for texts in (block.headings[side + 1 :], block.text(side).names[:100])
    )
    # Among a class's names there may be a Mark, and a column of full marks may be headed so.
    known = block.find(*NAMING_HEADINGS, *OUTCOMES, *usual.ANSWERS)
    others = {block.headings[column] for column in known if column != side} - {"Mark"}
    has_others = any(map(heads_names, others)) or len(others) > len(top) / _FEWEST_COLUMNS
    is_log = block.told(QUESTION) and not is_roster(block.text(side))
    if has_others or is_log or share(_is_surely_question, top) > MOST / 2 or len(down) < 2:
        return False
    if share(_is_surely_question, down) > MOST:
        return True
    if share(_is_person, down) > MOST or share(NUMBERED.match, top) > MOST / 2:
        return False
    corner = role_of_row(block.headings[side])
    if corner in (QUESTION, SKILL) or side in block.find(*usual.QUESTIONS):
        return True
    # A class is usually longer than a quiz, and its names are no series such as Lab 1, Lab 2.
    is_wide = len(top) > len(down) and share(re.compile(r"\D \d\d?$").search, top) < MOST
    # Nor do they go on in small letters, as "Place value" does.
    is_wide |= any(map(_PHRASE.search, down)) and not any(map(_PHRASE.search, top))
    kinds = {block.kinds[column] for column in block.span if block.headings[column] in top}
    is_uniform = len(kinds - {0}) == 1
    is_unclear = share(_is_person, top) > MOST or share(_is_surely_question, down) > MOST / 2
    # Only a question has a key or a full mark, so a column of those lies beside questions.
    has_labels = not {KEY, FULL}.isdisjoint(map(role_of_row, block.headings[side + 1 :][:_NEAR]))
    is_unclear |= (has_labels or (is_wide and is_uniform)) and side not in known
    if is_unclear and is_roster(block.text(side)):
        block.ask(
            block.on_sheet([block.header]),
            f"Are the students along the top, as '{top[0]}' is, or down the side?",
            Reply("Along the top", STUDENT),
            Reply("Down the side", QUESTION),
        )
    return False


def _side(block: Block) -> int:
    """The column that would name the questions."""
    first = int(block.cells.codes[block.below].any(axis=0).argmax())
    return [*block.told(QUESTION), *block.find(*usual.QUESTIONS), first][0]


def _is_person(text: str) -> bool:
    """As "Ann Lee" and "Student 3" are, and "Q1 Fractions" is not."""
    if QUESTION_LABEL.match(text):
        return False
    words = re.split(r"[\s,]+", text)
    is_name = 1 < len(words) < 5 and all(word[:1].isupper() for word in (words[0], words[-1]))
    return heads_names(text.rstrip("0123456789")) if text[-1].isdigit() else is_name


def _is_surely_question(text: str) -> bool:
    """As Q3, 3b and Test 2 are, while a bare 3 may be a student's number."""
    return bool(QUESTION_LABEL.match(text) or re.match(r"\d\d?\W?[a-z(]", text) or names_work(text))


def _side_by_side(block: Block) -> Iterator[Block]:
    """Each later block starts with another list of names, which has marks on both sides."""
    kinds, headings, told = block.kinds, block.headings, block.told(STUDENT)
    worded = [each for each in block.span if kinds[each] == WORD and each not in block.said_columns]
    lists = sorted([*told, *(each for each in worded if is_roster(block.text(each)))])
    first = previous = min(lists, default=0)
    starts = [0]
    for column in lists[1:]:
        between = [each for each in range(previous + 1, column) if kinds[each]]
        following = headings[column + 1 :][:2]
        is_again = headings[column] == headings[first] or following == headings[first + 1 :][:2]
        # Comments and typed answers are all different too, but they end in small letters.
        are_names = share(_CAPITALISED.fullmatch, block.text(column).names) > MOST
        marked = [c for c in between if kinds[c] == MARK and not names_no_question(headings[c])]
        is_after_marks = len(marked) > 1 and MARK in kinds[column:]
        is_other = are_names and is_after_marks and not names_no_question(headings[column])
        if is_other or (len(between) > 1 and any(following) and (is_again or column in told)):
            # Both blocks have as many columns before their names, such as a number or a gap.
            starts.append(max(column - first, previous + 1))
            previous = column
    if len(starts) == 1:
        yield block
        return
    for number, (left, right) in enumerate(pairwise([*starts, block.area.right]), 1):
        part = block.part(block.header, left=left, right=right)
        part.title = _title(part) or f"Table {number}"
        yield part


def _stacked(block: Block) -> Iterator[Block]:
    """Each later block starts with a row like the header, after some students' rows."""
    cells, rows = block.cells, block.below
    marked = [column for column in block.span if block.kinds[column] == MARK]
    names = [*block.find(*NAMING_HEADINGS), *(c for c in block.span if block.kinds[c] == WORD)][:1]
    header = cells.codes[block.header]
    # Such a row has the header's word above the names, or nearly all of its cells.
    is_same = cells.codes[rows] == header
    is_header = is_same[:, block.span].mean(axis=1) > MOST
    is_header |= header[names].any()
    is_header &= is_same[:, names or block.span].all(axis=1)
    is_worded = (cells.kinds[rows][:, marked] > MARK).sum(axis=1) > max(len(marked) / 2, 1)
    headers, has_students = [block.header], False
    for row, is_like, has_words in zip(rows.tolist(), is_header, is_worded, strict=True):
        texts = _filled(block, row) if has_words or not has_students else []
        # A word such as "left" may be written all along a student's row.
        is_new = has_words and len({*texts}) > MOST * len(texts) and not _is_labels(texts, QUESTION)
        if is_like or is_new or block.said_rows.get(row) == QUESTION:
            if has_students and row != rows[-1] and block.said_rows.get(row, QUESTION) == QUESTION:
                headers.append(row)
            elif is_like and len(headers) > 1 and not has_students:
                headers[-1] = row  # What seemed to be the header was a row of topics above it.
            has_students = False
        elif len(texts) > 1 and not role_of_row(texts[0]):
            has_students = True

    tops = [block.area.top, *(_top(block, row, marked) for row in headers[1:])]
    # A header that only comes again for a printed page starts no table of its own.
    is_paged = tops[1:] == headers[1:] and (cells.codes[headers] == header).all()
    if len(headers) == 1 or (is_paged and names and is_roster(block.text(*names))):
        yield block
        return
    for number, (top, bottom) in enumerate(pairwise([*tops, block.area.bottom])):
        part = block.part(headers[number], top=top, bottom=bottom)
        title = _title(part) or f"Table {number + 1}"
        part.title = " ".join(dict.fromkeys([block.title, title])).strip()
        yield part


def _top(block: Block, header: int, marked: list[int]) -> int:
    """A later block has the rows of titles and labels above its header, as far as a gap."""
    top, has_gap = header, False
    first_labels = [_filled(block, row)[:1] for row in range(block.area.top, block.header)]
    for row in range(header - 1, max(header - _NEAR, block.header + 1), -1):
        texts = _filled(block, row)
        has_marks = np.isin(block.cells.kinds[row, marked], (MARK, ABSENT)).any()
        has_gap |= not texts
        is_last_student = has_gap and texts and _filled(block, row - 1)
        is_title = len({*texts}) <= 2 or marked
        is_labels = _is_labels(texts) or texts[:1] in first_labels
        if is_last_student or not (is_labels or (is_title and not has_marks)):
            break
        top = row
    return top


def _title(block: Block) -> str:
    """The nearest text that stands alone above the header, or else a heading such as 7B."""
    for row in reversed(range(block.area.top, block.header)):
        texts = [*dict.fromkeys(_filled(block, row))]
        if 0 < len(texts) <= 2 and not role_of_row(texts[0]):
            return " ".join(texts)
    corner = block.headings[block.area.left]
    return "" if heads_names(corner) or names_no_question(corner) else corner


def _is_labels(texts: list[str], unless: str = "") -> bool:
    """Whether a row starts with a label such as Topic or Out of."""
    return any(role_of_row(text) not in ("", LEFT_OUT, unless) for text in texts[:1])


def _filled(block: Block, row: int) -> list[str]:
    return [*filter(None, block.along(row, block.span))]
