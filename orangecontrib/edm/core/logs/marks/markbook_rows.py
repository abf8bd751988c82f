"""A markbook's rows: which label the questions, which are students, and which are in doubt."""

import re
import warnings

import numpy as np

from orangecontrib.edm.core.logs.marks.labels import (
    LIKE_FULL_MARKS,
    MOST,
    NUMBERED,
    QUESTION_LABEL,
    QUIZ_WORD,
    names_no_question,
    role_of_row,
    share,
)
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    CLASS,
    DATE,
    FULL,
    ID,
    KEY,
    LEAVE_OUT,
    LEFT_OUT,
    MARKS,
    QUESTION,
    QUIZ,
    SKILL,
    STUDENT,
    Block,
    Reply,
    runs,
)
from orangecontrib.edm.core.logs.marks.order import date_in
from orangecontrib.edm.core.logs.marks.worksheet import ABSENT, MARK, TIME, WORD
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.marks import FULL_MARK_CELL, full_mark_in_heading

#: This many students, and this many questions, are enough to see what is usual.
_FEWEST_STUDENTS, _COLUMNS_COMPARED = 4, 60
#: A summary may be off by this share of its highest value, as rounding to two digits makes it.
_ROUNDING = 0.015
_SECTION_OR_WORDING = re.compile(r"(?i)\d+[a-z]?$|section|part\b|.*[?=]")
_A_STUDENT = Reply("A student", MARKS)


def label_rows(block: Block) -> None:
    """Give a role to every row that is not a student's."""
    columns = [question.column for question in block.questions]
    likely = [column for column in columns if not names_no_question(block.headings[column])]
    by_kind = ([c for c in likely if block.kinds[c] == kind] for kind in (MARK, WORD, TIME))
    marked = max(by_kind, key=len)[:_COLUMNS_COMPARED] or columns
    labels = _labels(block)
    roles = {row: _role_by_label(block, row, label) for row, label in labels.items()}
    # Min and Max are names too, but beside a Min, the Maximum is the highest mark and no full mark.
    last = [row for row in [*labels][-_FEWEST_STUDENTS:] if row > block.header + 1]
    extremes = [row for row in last if re.fullmatch(r"(?i)(min|max)(imum)?[.:]?", labels[row])]
    if len(extremes) == 2 and block.is_own and _are_extremes(block, extremes, marked):
        roles |= dict.fromkeys(extremes, LEFT_OUT)
    roles[block.header] = QUESTION
    roles |= {row: QUESTION if role == STUDENT else role for row, role in block.said_rows.items()}
    if not block.columns[STUDENT] and any(roles[row] for row in block.below if labels[row]):
        # The first column holds only labels such as Key.
        block.questions, marked = block.questions[1:], [c for c in marked if c != columns[0]]

    corner = labels.get(block.header)
    is_head = True
    for row, label in labels.items():
        role = roles[row]
        has_no_name = block.columns[STUDENT] and label in ("", corner)
        # A pupil may be called Max.
        may_be_full = LIKE_FULL_MARKS.match(label) and label.casefold() != "max"
        is_open = may_be_full or (not role and (has_no_name or row < block.header))
        if is_head and is_open and block.is_own and row not in (block.header, *block.said_rows):
            role = _role_in_head(block, row, labels, marked)
        if role in ("", MARKS, ANSWERS):
            is_head = row < block.header
        else:
            block.rows[role if is_head or role != QUESTION else LEFT_OUT].append(row)
    _sort_headings(block, marked)
    if block.is_own:
        _find_full_marks(block, labels, marked)
        _find_odd_rows(block, labels, marked)
        _ask_about_repeats(block, labels, QUIZ if len(marked) > 1 else QUESTION)


def sums_up(line: np.ndarray, others: np.ndarray) -> bool:
    """Whether a row or column is the sum or mean of the others or, if those vary, a percentage."""
    known = ~np.isnan(line)
    own, sums = line[known], np.nansum(others, axis=0)[known]
    for usual in (sums, sums / (~np.isnan(others)).sum(axis=0)[known].clip(1)):
        scale = own.sum() / usual.sum() if len({*usual}) > 2 and usual.sum() else 1
        if own.any() and (abs(own - scale * usual) <= _ROUNDING * own.max()).all():
            return True
    return False


def _labels(block: Block) -> dict[int, str]:
    """For each row that holds anything, its student or else the first words before its marks."""
    cells, naming = block.cells, block.columns[STUDENT]
    end = max([block.area.left, *naming]) + 1
    following = range(end, block.area.right) if naming else ()
    marks = (c for c in following if block.kinds[c] == MARK or NUMBERED.match(block.headings[c]))
    before = range(block.area.left, next(marks, end))
    head = [row for row in range(block.area.top, block.header + 1) if cells.codes[row].any()]
    labels = {}
    for row in (*head, *block.below.tolist()):
        # R writes NA in the empty cells beside "Overall average".
        name = " ".join(text for text in block.along(row, naming) if text not in ("", "NA"))
        words = (cells.text(row, column) for column in before if cells.kinds[row, column] == WORD)
        labels[row] = name or next(words, "")
    return labels


def _are_extremes(block: Block, pair: list[int], marked: list[int]) -> bool:
    """Whether these two rows hold numbers, between which the marks of most rows above lie."""
    points = block.cells.points[block.cells.at(block.below[block.below < pair[0]], marked)]
    low, high = np.sort(block.cells.points[block.cells.at(pair, marked)], axis=0)
    is_outside = (points < low) | (points > high)
    are_numbers = not np.isnan(high).all()
    return are_numbers and is_outside.any(axis=1).sum() <= len(points) / 4


def _role_by_label(block: Block, row: int, label: str) -> str:
    platform, role = block.platform, role_of_row(label)
    if block.is_own:
        is_header_again = block.along(row, block.span) == block.headings[block.area.left :]
        return LEFT_OUT if label and is_header_again else role
    if label and re.fullmatch(platform.not_students, label, re.I):
        return LEFT_OUT
    # Whatever its name, a row to which a platform gives an ID or a time is a student's.
    vouching = "".join(block.along(row, block.columns[ID] + block.columns[DATE]))
    if row > block.header and re.search(r"[\d@]", vouching):
        return ""
    before_total = block.cells.kinds[row, : block.questions[0].column - 1] > ABSENT
    is_last = platform.ends_with_average and row in block.below[-2:]
    is_average = is_last and len(before_total) > 2 and before_total.sum() == 1
    if role == FULL:
        return FULL
    return LEFT_OUT if role or is_average or row < block.header else ""


def _role_in_head(block: Block, row: int, labels: dict[int, str], marked: list[int]) -> str:
    """For a row above the students, the role that its cells show."""
    texts, kinds = block.along(row, marked), block.cells.kinds[row, marked]
    label, filled = labels[row], [*filter(None, texts)]
    if not filled or filled.count("-") > len(filled) / 2:
        return LEFT_OUT
    if all(map(FULL_MARK_CELL.fullmatch, filled)):
        return FULL
    if share(date_in, filled) > MOST and TIME in kinds:
        return DATE
    given = block.cells.at(block.below[block.below > row], marked) == block.cells.codes[row, marked]
    if WORD in kinds and given.any(axis=0).mean() > MOST and row > block.header:
        block.ask(block.on_sheet([row]), "Is this the key?", Reply("Key", KEY), LEAVE_OUT)
        return KEY
    # Under headings that repeat, or that stand over several columns, numbers number the parts.
    groups = block.spread(block.header, marked)
    are_parts = len({*groups}) < len({*zip(groups, texts, strict=True)}) == len(filled)
    is_counting = len(filled) > 2 and filled == [str(n + 1) for n in range(len(marked))]
    if (kinds == MARK).sum() <= len(filled) / 2 or (not label and (are_parts or is_counting)):
        return QUESTION
    if not _bounds(block, row, labels, marked):
        return LEFT_OUT
    if not LIKE_FULL_MARKS.match(label):
        _ask_if_full_marks(block, row, LEAVE_OUT)
    return FULL


def _bounds(block: Block, row: int, labels: dict[int, str], marked: list[int]) -> bool:
    """Whether a row could be the full marks. It may have a slip, and the last rows may be sums."""
    rows = [each for each in block.body() if each > row and not role_of_row(labels[each])]
    points = block.cells.points[block.cells.at([row, *rows], marked)]
    own, others = points[0], points[1 : 2 + int(MOST * len(rows))]
    are_sums = len(rows) > 2 and (np.nansum(points[1:], axis=0) == own).all()
    is_above = 10 * (others > own).sum() <= others.size
    return 2 * (own > 0).sum() > len(own) and 0 not in own and is_above and not are_sums


def _ask_if_full_marks(block: Block, row: int, otherwise: Reply) -> None:
    question = "Are these the full marks?"
    block.ask(block.on_sheet([row]), question, Reply("Full marks", FULL), otherwise)


def _find_full_marks(block: Block, labels: dict[int, str], marked: list[int]) -> None:
    """Where marks above 1 have no full mark, the first row may hold the full marks."""
    choices, body = block.choices, block.body().tolist()
    is_told = choices.full_marks or choices.pass_mark or choices.correct or block.rows[FULL]
    if is_told or len(body) < 2 or body[0] in block.said_rows:
        return
    row, codes = body[0], block.cells.codes[body[0], marked]
    in_headings = [*map(full_mark_in_heading, block.along(block.header, marked))]
    is_stated = np.nansum([in_headings, block.cells.out_of[codes]])
    is_max = labels[row].casefold() == "max"
    is_needed = (block.cells.points[codes] > 1).any() and not is_stated
    if is_needed and (is_max or len(body) > 2) and _bounds(block, row, labels, marked):
        block.rows[FULL].append(row)
        if not is_max:
            _ask_if_full_marks(block, row, _A_STUDENT)


def _sort_headings(block: Block, marked: list[int]) -> None:
    """Of several rows of headings, one names the questions. Others group them, or are titles."""

    def merit(row: int) -> tuple:
        """A row that names every question or, failing that, the lowest that names any."""
        texts = block.along(row, marked)
        is_whole = len({*texts} - {""}) == len(texts)
        is_said = block.said_rows.get(row) == QUESTION
        return is_said, is_whole, is_whole and row == block.header, any(texts), row

    if len(block.rows[QUESTION]) < 2:
        return
    named, *others = sorted(block.rows[QUESTION], key=merit, reverse=True)
    block.rows[QUESTION], own = [named], block.along(named, marked)
    repeats = len({*own}) < len(own)
    for row in sorted(others, reverse=True):
        groups = {*block.spread(row, marked)}
        are_parts = all(map(QUESTION_LABEL.match, groups)) or all(map(names_no_question, own))
        are_no_topics = any(map(_SECTION_OR_WORDING.match, groups))
        if block.said_rows.get(row) == QUESTION:
            role = QUESTION
        elif len(groups) < 2 or "" in groups or any(text.endswith(":") for text in groups):
            role = LEFT_OUT
        elif are_parts:
            role = QUESTION
        elif repeats or all(QUIZ_WORD.search(text) or date_in(text) for text in groups):
            role = QUIZ
        else:
            role = LEFT_OUT if are_no_topics or block.rows[SKILL] else SKILL
        repeats &= role == LEFT_OUT
        block.rows[role].append(row)


def _find_odd_rows(block: Block, labels: dict[int, str], marked: list[int]) -> None:
    """A row that is unlike the others is left out if it sums them up, and otherwise in doubt."""
    rows = block.body()
    rows = rows[(block.cells.kinds[rows][:, marked] >= MARK).any(axis=1)]
    if len(rows) < 2:
        return
    points = block.cells.points[block.cells.at(rows, marked)]
    has_odd_values = _has_odd_values(block, rows, marked)
    is_odd = has_odd_values.copy()
    is_odd[~is_odd] = _has_odd_label(block, rows[~is_odd], labels, min(marked))
    # A few last rows may stand apart, below a gap or a summary. Many gaps rather part groups.
    summaries = {*block.rows[LEFT_OUT]} - {*block.said_rows}
    breaks = [row for row in range(rows[0], rows[-1]) if row not in labels or row in summaries]
    places = {*np.searchsorted(rows, breaks)}
    late = {place for place in places if place >= MOST * len(rows)}
    if late and len(places - late) < 2:
        is_odd[min(late) :] = True

    doubted = []
    for index in np.flatnonzero(is_odd).tolist() if not is_odd.all() else ():
        row, own = rows[index], points[index]
        # One mark all along a row may be the class's mean by chance.
        is_telling = has_odd_values[index] or len({*own}) > 1
        if row in block.said_rows or (block.columns[STUDENT] and not labels[row]):
            continue
        if is_telling and sums_up(own, points[~is_odd]):
            block.rows[LEFT_OUT].append(row)
        else:
            doubted.append(row)
    for run in runs(doubted):
        names = ", ".join(f"'{labels[row]}'" for row in run[:3])
        question = f"Unlike the other students: {names}. Is that a student?"
        block.ask(block.on_sheet(run), question, _A_STUDENT, LEAVE_OUT)


def _has_odd_values(block: Block, rows: np.ndarray, marked: list[int]) -> np.ndarray:
    """Mark the few rows with many fractions, percentages, words or very high numbers."""
    codes = block.cells.at(rows, marked)
    points = block.cells.points[codes]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        usual_highest = np.fmax(np.nanquantile(points, MOST, axis=0, method="lower"), 1)
    # Half marks are usual, and so is a word such as "left" written all along a row.
    are_varied = (codes != codes[:, :1]).any(axis=1, keepdims=True)
    traits = (
        points % 0.5 > 0,
        block.cells.out_of[codes] == 100,
        (block.cells.kind_of[codes] > block.kinds[marked]) & are_varied,
        points > 3 * usual_highest,
    )
    is_odd = np.zeros(len(codes), dtype=bool)
    few = max(1, len(codes) / 4)
    for trait in traits:
        # In a column of means, fractions are usual.
        trait &= trait.sum(axis=0) <= few
        if trait.any(axis=1).sum() <= few:
            is_odd |= trait.sum(axis=1) > max(trait.shape[1] / 3, trait.shape[1] > 1)
    return is_odd


def _has_odd_label(block: Block, rows: np.ndarray, labels: dict, first_mark: int) -> np.ndarray:
    """Mark the first and last rows that lack what all the rows between them have.

    That may be a cell before the marks, such as an ID; or in the name several words, a comma, a
    digit, or a capital to the last word.
    """
    traits = [*(block.cells.codes[rows, block.area.left : first_mark] > 0).T]
    for pattern in (" ", ",", r"\d", r"(^| )[^\W\da-z]\S*$"):
        traits.append(np.array([bool(re.search(pattern, labels[row][-100:])) for row in rows]))
    is_odd = np.zeros(len(rows), dtype=bool)
    for has_trait in traits:
        inside = np.flatnonzero(has_trait)
        if len(inside) >= max(_FEWEST_STUDENTS, len(rows) / 2) and np.ptp(inside) < len(inside):
            is_odd |= ~has_trait
    return is_odd


def _ask_about_repeats(block: Block, labels: dict[int, str], telling_role: str) -> None:
    """A name may come again only if something tells the rows apart."""
    columns = block.columns
    if not columns[STUDENT] or columns[DATE]:
        return
    is_named = np.isin(block.below, block.body()) & ~block.text(*columns[STUDENT]).is_blank()
    students = block.text(*columns[STUDENT], *columns[ID], *columns[CLASS], *columns[QUIZ]).codes
    students = students[is_named]
    repeats = block.below[is_named][Groups.by(students).places() > 0].tolist()
    for question in block.questions if len(repeats) > max(2, len(students) / 4) else ():
        texts = block.text(question.column).codes[is_named]
        if Groups.by(students, texts).count == len(texts):
            block.ask(
                block.on_sheet(columns=[question.column]),
                f"The students have several rows each. Do these cells name the {telling_role}?",
                Reply("Yes", telling_role),
                Reply("No, the class", CLASS),
            )
    for row in sorted({*repeats} - {*block.said_rows})[:1]:
        block.ask(
            block.on_sheet([row]),
            f"In row {row + 1}, '{labels[row]}' has an earlier row too. Is this another student? "
            "If students have a row for each sitting, say which column holds the date or quiz.",
            LEAVE_OUT,
            Reply("Another student", MARKS),
        )
