"""A markbook's rows: which label the questions, which are students, and which are in doubt."""

import re
import warnings

import numpy as np

from orangecontrib.edm.core.logs.marks import labels
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.layout import Block, Reply, runs
from orangecontrib.edm.core.logs.marks.order import has_date
from orangecontrib.edm.core.logs.marks.worksheet import ABSENT, MARK, TIME, WORD
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.marks import FULL_MARK_CELL, full_mark_in_heading

#: This many students, and this many questions, are enough to see what is usual.
_FEWEST_STUDENTS, _COLUMNS_COMPARED = 4, 60
_EXTREME = re.compile(r"(?i)(min|max)(imum)?[.:]?")
_STUDENT, _LEFT_OUT = Reply("A student", roles.MARKS), Reply("Leave out", roles.LEFT_OUT)


def label_rows(block: Block) -> None:
    """Give a role to every row that is not a student's."""
    marked, names = _marked_columns(block), _row_labels(block)
    has_minimum = any(re.fullmatch(r"(?i)min(imum|\.)", name) for name in names.values())
    headings, is_head = [], True
    for row, label in names.items():
        role = block.said_rows.get(row) or _role_by_label(block, row, label)
        if row == block.header and role in ("", roles.LEFT_OUT, roles.STUDENT):
            role = roles.QUESTION
        elif is_head and row not in block.said_rows:
            has_no_name = label in ("", names.get(block.header)) and block.columns[roles.STUDENT]
            is_open = not role and (has_no_name or row < block.header)
            if is_open or labels.may_name_full_marks(label):
                role = _role_by_cells(block, row, label, marked)
        elif has_minimum and _EXTREME.fullmatch(label) and row not in block.said_rows:
            role = ""  # this Maximum is the highest mark, and not the full mark
        if role in ("", roles.MARKS, roles.ANSWERS):
            is_head = row < block.header
        elif role == roles.QUESTION and row not in block.said_rows:
            (headings if is_head else block.rows[roles.LEFT_OUT]).append(row)
        else:
            block.rows[role].append(row)
    if not block.columns[roles.STUDENT] and any(
        labels.role_of_row(names[row]) for row in block.below
    ):
        block.questions = [each for each in block.questions if each.column > block.area.left]
        marked = [column for column in marked if column > block.area.left] or marked
    _sort_headings(block, headings, marked)
    for row in (*block.rows[roles.SKILL], *block.rows[roles.QUIZ], *block.rows[roles.DATE]):
        # A label that was merged over its group, or only looks so, leaves most cells empty.
        codes = block.cells.codes[row, marked]
        comes_again = ((codes[1:] == codes[:-1]) & (codes[1:] > 0)).any()
        if not comes_again and 1 < np.count_nonzero(codes) <= len(codes) / 2 and codes[0]:
            block.stretched.add(row)
    if not block.platform.name:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
            _find_odd_rows(block, names, marked[:_COLUMNS_COMPARED])
        _ask_about_repeats(block, names, has_several_questions=len(marked) > 1)


def _marked_columns(block: Block) -> list[int]:
    """The columns that are likely to be questions, before their headings are known for sure."""
    columns, kinds = [question.column for question in block.questions], block.usual_kinds
    likely = [c for c in columns if kinds[c] and not labels.names_no_question(block.headings[c])]
    worded = [column for column in likely if kinds[column] != MARK]
    marked = [column for column in likely if kinds[column] == MARK]
    return max(marked, worded, key=len) or columns


def _row_labels(block: Block) -> dict[int, str]:
    """By row, its student or, where there is none, the first words before its marks."""
    cells, naming = block.cells, block.columns[roles.STUDENT]
    before = block.span[:1]
    if naming:
        marks = (c for c in block.span if c > max(naming) and block.usual_kinds[c] == MARK)
        before = range(block.area.left, next(marks, max(naming)))
    names = {}
    for row in range(block.area.top, block.area.bottom):
        if cells.codes[row, block.area.left : block.area.right].any():
            # R writes NA in the empty cells beside "Overall average".
            name = " ".join(text for text in block.along(row, naming) if text not in ("", "NA"))
            words = (
                cells.text(row, column) for column in before if cells.kinds[row, column] == WORD
            )
            names[row] = name or next(words, "")
    return names


def _role_by_label(block: Block, row: int, label: str) -> str:
    platform, role = block.platform, labels.role_of_row(label)
    if not platform.name:
        return role
    if platform.not_students and re.fullmatch(platform.not_students, label, re.I):
        return roles.LEFT_OUT
    # Whatever its name, a row to which a platform gives an ID or a time is a student's.
    vouching = block.along(row, [*block.columns[roles.ID], *block.columns[roles.DATE]])
    if row > block.header and re.search(r"[\d@]", "".join(vouching)):
        return ""
    before_total = block.cells.kinds[row, : block.questions[0].column - 1] > ABSENT
    is_last = platform.ends_with_average and row in block.below[-2:]
    is_average = is_last and len(before_total) > 2 and before_total.sum() == 1
    return roles.LEFT_OUT if is_average or role not in ("", roles.FULL) else role


def _role_by_cells(block: Block, row: int, label: str, marked: list[int]) -> str:
    """For a row above the students whose label, if it has one, does not settle its role."""
    texts, kinds = block.along(row, marked), block.cells.kinds[row, marked]
    filled, is_below = [*filter(None, texts)], row > block.header
    if not filled or block.platform.name:
        return roles.LEFT_OUT
    if all(FULL_MARK_CELL.fullmatch(text) for text in filled):
        return roles.FULL
    if (kinds == TIME).sum() > max(len(filled) / 2, not is_below):
        return roles.DATE
    # Under headings that repeat, or that stand over several columns, numbers may number the parts.
    groups = block.along(block.header, marked, is_stretched=True)
    are_parts = len({*groups}) < len({*zip(groups, texts, strict=True)}) == len(filled)
    is_counting = len(filled) > 2 and filled == [str(n + 1) for n in range(len(marked))]
    is_named = labels.may_name_full_marks(label)
    if (kinds == MARK).sum() <= len(filled) / 2 or ((are_parts or is_counting) and not is_named):
        return roles.QUESTION
    points = block.points(np.append(row, block.below[block.below > row]), marked)
    is_max = label.casefold() == "max" and is_below
    if is_max and (
        _states_full_marks(block, marked)
        or not _bounds(points[0], points[1:])
        or not (points[0] > 1).any()
    ):
        return ""  # a student's name
    are_sums = len(points) > 3 and np.allclose(np.nansum(points[1:], axis=0), points[0])
    if are_sums or not _bounds(points[0], points[1:]):
        return roles.LEFT_OUT
    if not is_named:
        _ask_if_full_marks(block, row, _LEFT_OUT)
    return roles.FULL


def _states_full_marks(block: Block, marked: list[int]) -> bool:
    in_cells = block.cells.numbers[1][block.cells.codes[block.below[:_FEWEST_STUDENTS]][:, marked]]
    in_headings = [full_mark_in_heading(block.headings[column]) for column in marked]
    return bool(block.rows[roles.FULL]) or np.nansum(in_headings) + np.nansum(in_cells) > 0


def _bounds(row: np.ndarray, others: np.ndarray) -> bool:
    """Whether a row could be the full marks, allowing for a slip and for rows of sums."""
    return bool((row > 0).mean() > 0.5 and not (row == 0).any() and (others > row).mean() < 0.1)


def _ask_if_full_marks(block: Block, row: int, otherwise: Reply) -> None:
    replies = Reply("Full marks", roles.FULL), otherwise
    block.doubts.append(block.doubt(block.on_sheet([row]), "Are these the full marks?", *replies))


def _sort_headings(block: Block, rows: list[int], marked: list[int]) -> None:
    """Of several rows of headings, one names the questions. Others group them, or are titles."""

    def merit(row: int) -> tuple:
        """A row that names every question or, failing that, the lowest that names any."""
        texts = block.along(row, marked)
        is_whole = len({*texts} - {""}) == len(texts)
        return is_whole, is_whole and row == block.header, any(texts), row

    named = block.rows[roles.QUESTION]
    if rows and not named:
        named.append(max(rows, key=merit))
    own = block.labels(roles.QUESTION, marked)
    repeats = len({*own}) < len(own)
    for row in sorted({*rows} - {*named}, reverse=True):
        texts = block.along(row, marked, is_stretched=True)
        groups = {*texts}
        is_title = len(groups) < 2 or "" in groups or any(text.endswith(":") for text in groups)
        if is_title:
            role = roles.LEFT_OUT
        elif all(map(labels.is_question_label, groups)) or all(map(labels.names_no_question, own)):
            role = roles.QUESTION
        elif repeats or all(labels.QUIZ_WORD.search(text) or has_date(text) for text in groups):
            role = roles.QUIZ
        elif any(re.match(r"(?i)\d+[a-z]?$|section|part\b", text) for text in groups):
            role = roles.LEFT_OUT
        else:
            role = roles.LEFT_OUT if block.rows[roles.SKILL] else roles.SKILL
        repeats &= is_title
        block.rows[role].append(row)
        if role != roles.LEFT_OUT and row < max(named):
            block.stretched.add(row)


def _find_odd_rows(block: Block, names: dict[int, str], marked: list[int]) -> None:
    """A row that is unlike the others is left out if it sums them up, and otherwise in doubt."""
    rows = block.body()
    rows = rows[(block.cells.kinds[np.ix_(rows, marked)] >= MARK).any(axis=1)]
    if len(rows) < 2:
        return
    points, texts = block.points(rows, marked), [names[row] for row in rows]
    has_odd_values = _has_odd_values(block, rows, marked)
    has_odd_name = _has_odd_name(
        ["" if odd else text for text, odd in zip(texts, has_odd_values, strict=True)]
    )
    # Min and Max are names too, but hardly of two students who come one after the other.
    is_extreme = np.array([bool(_EXTREME.fullmatch(text)) for text in texts])
    is_paired = is_extreme & (np.convolve(is_extreme, [1, 1, 1])[1:-1] > 1)
    signs = np.sum(
        [has_odd_values | has_odd_name, _stands_apart(block, rows, names), is_paired], axis=0
    )
    others, choices = points[signs == 0], block.cells.choices
    lacks_full_marks = not _states_full_marks(block, marked) and (others > 1).any()
    lacks_full_marks &= (choices.full_marks, choices.pass_mark, choices.correct) == (None,) * 3
    doubted = []
    for index in sorted({0, len(rows) - 1, *np.flatnonzero(signs)}) if len(others) else ():
        row, own, label = int(rows[index]), points[index], texts[index]
        if row in block.said_rows or not label:
            continue
        is_mean, is_bound = _sums_up(own, others) if signs[index] else (False, False)
        is_sure = signs[index] + is_paired[index] > 1 and index > 0
        may_be_full = (index == 0 and len(rows) > 2) or labels.may_name_full_marks(label)
        if (is_mean and has_odd_values[index]) or ((is_mean or is_bound) and is_sure):
            block.rows[roles.LEFT_OUT].append(row)
        elif lacks_full_marks and may_be_full and _bounds(own, others) and (own > 1).any():
            _ask_if_full_marks(block, row, _STUDENT)
        elif signs[index]:
            doubted.append(row)
    for run in runs(doubted):
        question = f"Unlike the other students: '{names[run[0]]}'{' and more' * (len(run) > 1)}."
        cells = block.on_sheet(run)
        block.doubts.append(
            block.doubt(cells, f"{question} Is that a student?", _STUDENT, _LEFT_OUT)
        )


def _has_odd_values(block: Block, rows: np.ndarray, marked: list[int]) -> np.ndarray:
    """Mark the few rows with many fractions, percentages, words or very high numbers."""
    area = np.ix_(rows, marked)
    codes, kinds, points = (
        block.cells.codes[area],
        block.cells.kinds[area],
        block.points(rows, marked),
    )
    usual_highest = np.fmax(np.nanquantile(points, 0.75, axis=0, method="lower"), 1)
    are_varied = (codes != codes[:, :1]).any(axis=1, keepdims=True)
    # Half marks are usual, and so is a word such as "left" written all along a row.
    traits = (
        points % 0.5 > 0,
        block.cells.numbers[1][codes] == 100,
        (kinds > MARK) & are_varied,
        points > 3 * usual_highest,
    )
    is_odd = np.zeros(len(rows), dtype=bool)
    for trait in traits:
        if trait.any(axis=1).sum() <= max(1, len(rows) / 4):
            is_odd |= trait.sum(axis=1) > max(len(marked) / 3, len(marked) > 1)
    return is_odd


def _stands_apart(block: Block, rows: np.ndarray, names: dict[int, str]) -> np.ndarray:
    """Mark a few last rows below a gap or a summary. A list with many gaps is one of groups."""
    summaries = {*block.rows[roles.LEFT_OUT]} - {*block.said_rows}
    breaks = [row for row in range(rows[0], rows[-1]) if row not in names or row in summaries]
    places = np.searchsorted(rows, breaks)
    late = places[places >= 0.75 * len(rows)]
    is_tail = len(late) and len({*places} - {*late}) < 2
    return np.arange(len(rows)) >= (late[0] if is_tail else len(rows))


def _has_odd_name(names: list[str]) -> np.ndarray:
    """Mark the first and last labels that lack what all the names between them have."""
    is_odd = np.zeros(len(names), dtype=bool)
    for has_trait in np.array([*map(labels.shape_of, names)]).T:
        inside = np.flatnonzero(has_trait)
        if len(inside) >= max(_FEWEST_STUDENTS, len(names) / 2) and np.ptp(inside) < len(inside):
            is_odd |= ~has_trait
    return is_odd


def _sums_up(row: np.ndarray, others: np.ndarray) -> tuple[bool, bool]:
    """Whether a row is the others' mean, sum or percentage; and their highest, lowest or median."""
    means, sums, highest = np.nanmean(others, 0), np.nansum(others, 0), np.nanmax(others, 0)
    percentages = 100 * means / np.fmax(highest, 1)

    def is_near(values: np.ndarray, rounding: float = 0.051) -> bool:
        return bool((abs(row - values) < rounding)[~np.isnan(row)].all() and (row >= 0).any())

    is_mean = any(map(is_near, (means, sums, sums / len(others), percentages / 100)))
    bounds = highest, np.nanmin(others, 0), np.nanmedian(others, 0)
    return is_mean or is_near(percentages, 0.51), any(map(is_near, bounds))


def _ask_about_repeats(block: Block, names: dict[int, str], *, has_several_questions: bool) -> None:
    """A name may come again only if something tells the rows apart."""
    columns = block.columns
    if not columns[roles.STUDENT] or columns[roles.DATE]:
        return
    is_named = np.isin(block.below, block.body()) & ~block.text(*columns[roles.STUDENT]).is_blank()
    telling = (roles.STUDENT, roles.ID, roles.CLASS, roles.QUIZ)
    students = block.text(*(column for role in telling for column in columns[role])).codes[is_named]
    repeats = block.below[is_named][Groups.by(students).places() > 0].tolist()
    for question in block.questions if len(repeats) > max(2, len(students) / 4) else ():
        texts = block.text(question.column).codes[is_named]
        is_label = block.usual_kinds[question.column] == WORD or texts.max() < len(texts) / 3
        if is_label and Groups.by(students, texts).count == len(texts):
            role = roles.QUIZ if has_several_questions else roles.QUESTION
            asked = f"The students have several rows each. Do these cells name the {role}?"
            cells = block.on_sheet(columns=[question.column])
            replies = Reply("Yes", role), Reply("No, the class", roles.CLASS)
            block.doubts.append(block.doubt(cells, asked, *replies))
    for row in sorted({*repeats} - {*block.said_rows})[:_COLUMNS_COMPARED]:
        asked = (
            f"In row {row + 1}, '{names[row]}' has an earlier row too. Is this another student? If "
            "students have a row for each sitting, say which column holds the date or the quiz."
        )
        replies = _LEFT_OUT, Reply("Another student", roles.MARKS)
        block.doubts.append(block.doubt(block.on_sheet([row]), asked, *replies))
