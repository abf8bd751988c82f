"""From a block to its answers, still as they are written. Nothing is guessed here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from orangecontrib.edm.core.logs.datashop.export import blanked, condition_columns, read_conditions
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    CHOSEN,
    CLASS,
    DATE,
    FULL,
    ID,
    KEPT,
    KEY,
    LEFT_OUT,
    MARKS,
    OVERRIDE,
    QUESTION,
    QUIZ,
    SITTING,
    SKILL,
    SPARE_NAME,
    STUDENT,
    TIMES_RIGHT,
    TIMES_WRONG,
    WORDING,
    Block,
)
from orangecontrib.edm.core.logs.marks.order import clock_of, is_unordered
from orangecontrib.edm.core.logs.marks.platforms import plain_text, short_name
from orangecontrib.edm.core.logs.marks.students import read_students
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.kcs import SEPARATOR
from orangecontrib.edm.core.tables.cells import Cells, as_numbers, cells_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import (
    Groups,
    first_filled,
    in_words,
    joined,
    recoded,
    same_text,
)
from orangecontrib.edm.core.tables.headings import distinct, names_summary_row
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.sheet import listed

#: What parts the right answers to one question.
OR = "\0"
_SEPARATORS = {QUESTION: " | ", SKILL: SEPARATOR, KEY: OR}
_SUMMARY = "A summary, not a student"
_LAST_ROWS = 5

Texts = dict[str, Coded]


@dataclass(eq=False)
class Quiz:
    """A block's answers, blank ones too, in the order in which they stand.

    Attributes
    ----------
    title : what it is called among the other tables.
    row : each answer's row, counting only the students' rows.
    clock : each answer's row number, and the columns that order it, from 0.
    texts : by role, what the table says about each answer.
    details : by heading, further columns to keep.
    name, class_name : the parts of the title that say which quiz it is, and whose.
    """

    block: Block
    title: str
    notes: ReadingNotes
    row: np.ndarray
    clock: Cells
    texts: Texts
    details: Texts
    name: str = ""
    class_name: str = ""


def read_block(block: Block, progress: Progress) -> Quiz:
    """A markbook's questions count as practised from left to right."""
    questions, sheet = block.questions, block.cells.sheet
    notes = ReadingNotes.of(sheet) if block.is_log else ReadingNotes()
    cells = _read_cells(block, notes, progress)
    for reason, marked in _unusable_rows(block, cells, notes):
        notes.skip(reason, cells.rows[marked])
    cells = cells.where(~np.isin(cells.rows, [*chain(*(rows for _, rows in notes.skipped))]))
    notes.require_rows(cells)
    notes.caution_about_encoding(sheet)
    row = np.arange(len(cells), dtype=np.int32).repeat(len(questions))
    question = np.tile(np.arange(len(questions), dtype=np.int32), len(cells))

    def by_row(text: Coded) -> Coded:
        return Coded(text.codes[row], text.names)

    def by_cell(columns: list[int]) -> Coded:
        """Each answer's cell in its question's column. A question without one has -1."""
        if block.is_log:
            return cells.text(columns[0])
        codes = block.cells.at(cells.rows - sheet.first_number, columns)
        return block.cells.coded(codes * (np.array(columns) >= 0))

    # A label may be in a row above the answer, in a column of its row, or in a column beside it.
    texts = {}
    for role in {SKILL, KEY, QUIZ, DATE, CLASS}.intersection(block.rows):
        texts[role] = recoded(question, block.labels(role, _SEPARATORS.get(role, " ")))
    for role, columns in block.columns.items():
        if columns and role not in (STUDENT, ID, SPARE_NAME, MARKS, DATE, KEPT, LEFT_OUT):
            texts[role] = by_row(in_words([*map(cells.text, columns)], _SEPARATORS.get(role, " ")))
    for role in {role for each in questions for role in each.beside}:
        texts[role] = by_cell([each.beside.get(role, -1) for each in questions])
    texts[STUDENT], texts[ID] = map(by_row, _students(block, cells))
    texts[MARKS] = by_cell([each.column for each in questions])
    stated = recoded(question, (str(each.full_mark) for each in questions))
    texts[FULL] = first_filled(texts.get(FULL, stated), stated)
    if any(each.holds_answers for each in questions):
        is_answer = np.array([each.holds_answers for each in questions])[question]
        texts[ANSWERS] = first_filled(blanked(texts[MARKS], ~is_answer), texts.get(ANSWERS))
        texts[MARKS] = blanked(texts[MARKS], is_answer)
    else:
        texts.pop(KEY, None)
    if not block.is_log:
        texts[QUESTION] = recoded(question, (each.item for each in questions))
        if block.columns[QUIZ] and len(texts[QUIZ].names) > 1:
            texts[QUESTION] = in_words([texts[QUIZ], texts[QUESTION]])
        if any(each.item.endswith("…") for each in questions):
            texts[WORDING] = recoded(question, (each.text for each in questions))
    elif QUESTION in texts:
        texts[QUESTION] = one_spelling(texts[QUESTION], "Items", notes)
    _as_the_platform_means(block, texts)

    names = distinct(block.headings)
    details = read_conditions(cells, condition_columns(block.heads))
    details |= {names[column]: cells.text(column) for column in block.columns[KEPT]}
    details = {heading: by_row(text) for heading, text in details.items()}
    if SITTING in texts:
        is_kept = _one_row_an_answer(texts, notes)
        cells, row = cells.where(is_kept), row[: is_kept.sum()]
        texts, details = (
            {k: v.take(is_kept) for k, v in each.items()} for each in (texts, details)
        )
    clock = clock_of(cells, block.columns[DATE], row)
    return Quiz(block, block.title, notes, row, clock, texts, details)


def numbers_of(texts: Coded) -> np.ndarray:
    return as_numbers(texts.names)[texts.codes]


def _read_cells(block: Block, notes: ReadingNotes, progress: Progress) -> Cells:
    """The columns that label the rows. A long log is read from its file, as far as it is needed."""
    sheet, worksheet = block.heads, block.cells
    wanted = {*chain(*block.columns.values(), condition_columns(sheet))}
    if block.is_log:
        wanted |= {*block.questions[0].beside.values()}
    left_out = [row for row in block.rows[LEFT_OUT] if row > block.header]
    for reason, is_said in ((_SUMMARY, False), ("You left it out", True)):
        rows = [row for row in left_out if (row in block.said_rows) == is_said]
        notes.skip(reason, np.sort(rows) + sheet.first_number)
    if block.columns[LEFT_OUT]:
        notes.notes.append(
            f"You left out: {listed(block.headings[c] for c in block.told(LEFT_OUT))}."
        )
    if worksheet.is_whole:
        body = block.body()
        columns = {column: worksheet.coded(worksheet.codes[body, column]) for column in wanted}
        return cells_of(sheet.name, sheet.headings, body + sheet.first_number, columns)
    cells = sheet.read(wanted, progress)
    return cells.where(cells.rows - sheet.first_number > block.header)


def _unusable_rows(
    block: Block, cells: Cells, notes: ReadingNotes
) -> Iterator[tuple[str, np.ndarray]]:
    """Each reason, and the rows that it is the first to rule out."""
    reasons, naming = {}, block.columns[STUDENT]
    if naming:
        names, _ = read_students(block, cells)
        heading = " ".join(cells.headings[column] for column in naming)
        reasons["No student"] = names.is_blank()
        reasons["Repeats the header"] = (names.names == heading)[names.codes]
        by_name = cells.rows[cells.text(naming[0]).is_blank() & ~names.is_blank()]
        if len(by_name) and block.columns[SPARE_NAME]:
            rows = listed(map(str, by_name))
            notes.caution(f"These rows of {cells.name} have no '{heading}', so go by name: {rows}.")
    if block.is_log:
        if naming:
            # A spreadsheet's user may have summed the columns up below the answers.
            last = filter(names_summary_row, names.names[names.codes[-_LAST_ROWS:]])
            reasons[_SUMMARY] = np.isin(names.names, [*last])[names.codes]
        for column in block.columns[DATE]:
            reasons[f"No '{cells.headings[column]}' to order it by"] = is_unordered(cells, column)
        for column in block.columns[FULL]:
            reasons["Worth no points"] = cells.numbers(column, strict=False) == 0
    is_left = np.ones(len(cells), dtype=bool)
    for reason, marked in reasons.items():
        yield reason, marked & is_left
        is_left &= ~marked


def _students(block: Block, cells: Cells) -> tuple[Coded, Coded]:
    """Each row's student and ID. Rows that nothing else names go by their numbers."""
    names, ids = read_students(block, cells)
    if block.is_log:
        return names if block.columns[STUDENT] else same_text(block.sheet.title, len(cells)), ids
    if not block.columns[STUDENT]:
        line = "Column" if block.cells.is_turned else "Row"
        return Coded.of(
            np.array([f"{block.sheet.title} {line} {n}".strip() for n in cells.rows])
        ), ids
    # The user may have said of a name that comes again that it is another student's.
    is_said = np.isin(cells.rows - block.heads.first_number, [*block.said_rows])
    return Coded.of(np.where(is_said, distinct(names.cells()), names.cells())), ids


def _as_the_platform_means(block: Block, texts: Texts) -> None:
    """Leave the marks that count, with a blank where there is no answer, and name the questions."""
    marks = first_filled(texts.pop(OVERRIDE, texts[MARKS]), texts[MARKS])
    for pattern, replacement in block.platform.rewrite.items():
        marks = recoded(marks.codes, (re.sub(pattern, replacement, t[:200]) for t in marks.names))
    counts = [texts.pop(role) for role in (TIMES_RIGHT, TIMES_WRONG) if role in texts]
    if counts:
        marks = blanked(marks, np.all([numbers_of(each) == 0 for each in (marks, *counts)], axis=0))
    texts[MARKS] = marks
    if WORDING not in texts or QUESTION not in texts or block.choices.item is not None:
        return
    # Questions go by their text, since a shuffled quiz gives each student other numbers for them.
    # Where nearly all have a text of their own, as with random numbers in it, the number must do.
    numbers = texts[QUESTION]
    wordings = texts[WORDING] = joined([texts[WORDING]], lambda text: plain_text(*text))
    is_worded = block.is_log or WORDING in block.platform.beside
    if is_worded and len(wordings.names) <= max(len(numbers.names), len(wordings) / 2):
        # Questions that share a text keep their numbers too.
        sitting = [texts[role].codes for role in (STUDENT, ID, SITTING) if role in texts]
        alike = Groups.by(wordings.codes, *sitting)
        is_shared = wordings.names == ""
        is_shared[wordings.codes[alike.first[alike.varies(numbers.codes)]]] = True
        items = in_words([blanked(numbers, ~is_shared[wordings.codes]), wordings], ": ")
        texts[QUESTION] = recoded(items.codes, distinct(map(short_name, items.names)))


def _one_row_an_answer(texts: Texts, notes: ReadingNotes) -> np.ndarray:
    """Of the rows for a question's options, mark the one with the most points."""
    answers = Groups.by(*(texts[r].codes for r in (STUDENT, ID, SITTING, QUESTION) if r in texts))
    points = pd.Series(np.nan_to_num(numbers_of(texts[MARKS]), nan=-np.inf))
    is_kept = points.index.isin(points.groupby(answers.codes).idxmax())
    notes.notes.append(f"{(~is_kept).sum():,} rows only list a further option of the same answer.")
    if CHOSEN in texts and ANSWERS in texts:
        options = pd.Series(texts[ANSWERS].cells())[texts[CHOSEN].cells() == "Checked"]
        chosen = options.groupby(answers.codes[options.index]).agg("; ".join)
        texts[ANSWERS] = Coded.of(chosen.reindex(answers.codes).to_numpy())
    return is_kept
