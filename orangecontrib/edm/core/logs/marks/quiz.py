"""From a block to its answers, still as they are written. Nothing is guessed here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd

from orangecontrib.edm.core.logs.datashop.export import (
    condition_columns,
    kc_columns,
    read_conditions,
)
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks import platforms
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.layout import Block, Question, in_words
from orangecontrib.edm.core.logs.marks.order import is_unordered
from orangecontrib.edm.core.logs.marks.skills import read_skills
from orangecontrib.edm.core.logs.marks.students import read_students
from orangecontrib.edm.core.logs.step_log import ANSWER, CLASS, QUESTION_TEXT, QUIZ
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.kcs import SEPARATOR
from orangecontrib.edm.core.tables.cells import Cells, as_numbers, cells_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded, same_text
from orangecontrib.edm.core.tables.headings import distinct, names_summary_row
from orangecontrib.edm.core.tables.marks import verdicts
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.outcomes import meaning
from orangecontrib.edm.core.tables.sheet import listed

SUMMARY = "A summary, not a student"
#: What parts the right answers to one question.
OR = "\0"
_LAST_ROWS = 5


@dataclass(eq=False)
class Quiz:
    """A block's answers, blank ones too, in the order in which they stand.

    Attributes
    ----------
    title, place : what it is called among the other tables, and where it stands.
    name, class_name : the parts of the title that say which quiz it is, and whose.
    clock, numbers, students, ids, details : for each student's row. `clock` has the columns that
        order the rows, from 0.
    row : each answer's place among those rows. All that follow are for each answer.
    full_marks : NaN where the table states none.
    labels : the `Answer` as given, the `Quiz`, the `Question Text`, and by role the key, the date
        and the skills, as far as the table gives them.
    attempts : which try each answer was, if a column says.
    scores : each answer's share of its full mark, if a column gives that beside right or wrong.
    questions : by item, a markbook's columns.
    """

    block: Block
    title: str
    notes: ReadingNotes
    clock: Cells
    numbers: np.ndarray
    students: Coded
    ids: Coded
    details: dict[str, Coded]
    row: np.ndarray
    items: Coded | None
    marks: Coded
    full_marks: np.ndarray
    labels: dict[str, Coded]
    attempts: np.ndarray | None
    scores: np.ndarray | None
    questions: dict[str, Question] = field(default_factory=dict)
    place: int = 0
    name: str = ""
    class_name: str = ""

    @property
    def model(self) -> str:
        """The name of the skill model that the table gives."""
        heads, skills = self.block.heads, self.block.columns[roles.SKILL]
        if not (skills and roles.SKILL in self.labels):
            return "Skills"
        named = (name for name, columns in kc_columns(heads).items() if skills[0] in columns)
        return next(named, heads.headings[skills[0]] or "Skills")


def read_block(block: Block, choices: StepLogChoices, progress: Progress) -> Quiz:
    """A markbook's questions count as practised from left to right."""
    questions, sheet = block.questions, block.cells.sheet
    notes = ReadingNotes.of(sheet) if block.is_log else ReadingNotes()
    cells = _students_rows(block, _read_cells(block, progress, notes), notes)
    notes.require_rows(cells)
    if block.caution:
        notes.caution(block.caution)
    notes.caution_about_encoding(sheet)
    chosen = None
    if block.platform.sitting:
        cells, chosen = _one_row_an_answer(block, cells, notes)
    students, ids = _students(block, cells)
    row = np.arange(len(cells), dtype=np.int32).repeat(len(questions))
    question = np.tile(np.arange(len(questions), dtype=np.int32), len(cells))

    def across(columns: list[int]) -> Coded:
        """Each answer's cell in its question's column. A question without one has -1."""
        if block.is_log:
            return cells.text(columns[0])
        codes = block.cells.codes[np.ix_(cells.rows - sheet.first_number, columns)]
        return block.cells.coded(codes * (np.array(columns) >= 0))

    def label(role: str, separator: str = " ", *, by_row: bool = True) -> Coded | None:
        """What the column beside each answer says of it, or else its row's or column's label."""
        beside = [each.beside.get(role, -1) for each in questions]
        if max(beside) >= 0:
            return across(beside)
        if block.columns[role] and by_row:
            text = in_words([*map(cells.text, block.columns[role])], separator)
            return Coded(text.codes[row], text.names)
        texts = block.labels(role, separator=separator)
        return recoded(question, texts) if any(texts) else None

    marks = across([each.column for each in questions])
    holds_answers = np.array([each.holds_answers for each in questions])[question]
    given = chosen or label(roles.ANSWERS)
    if holds_answers.any():
        given = _either(holds_answers, marks, given)
        marks = _either(~holds_answers, marks, None)
    marks = _as_the_platform_means(block, marks, label)

    quiz, wording = label(roles.QUIZ), label(platforms.WORDING)
    items = (
        label(roles.QUESTION, " | ")
        if block.is_log
        else recoded(question, (each.item for each in questions))
    )
    if block.is_log and items is not None:
        items = one_spelling(items, "Items", notes)
    elif (
        items is not None and quiz is not None and block.columns[roles.QUIZ] and len(quiz.names) > 1
    ):
        items = in_words([quiz, items])
    if items is not None and wording is not None and choices.item is None:
        sittings = [
            cells.text(column) for column in block.heads.find_all(block.platform.sitting or OR)
        ]
        sitting = Groups.by(students.codes, ids.codes, *(each.codes for each in sittings)).codes
        items = _named_by_wording(items, wording, sitting[row] if block.is_log else row)
    if wording is None and any(each.item.endswith("…") for each in questions):
        wording = recoded(question, (each.text for each in questions))

    full_marks = np.array([each.full_mark for each in questions])[question]
    stated = (
        label(roles.FULL)
        if block.is_log or any(roles.FULL in q.beside for q in questions)
        else None
    )
    if stated is not None:
        full_marks = np.where(stated.is_blank(), full_marks, _numbers(stated))
    skills = label(roles.SKILL, SEPARATOR)
    labels = {
        ANSWER: given,
        QUIZ: quiz,
        QUESTION_TEXT: wording and recoded(wording.codes, map(platforms.plain_text, wording.names)),
        roles.KEY: label(roles.KEY, OR) if holds_answers.any() else None,
        roles.DATE: label(roles.DATE, by_row=False),
        roles.SKILL: skills and read_skills([skills], choices.kc_separator, notes),
    }
    order = block.columns[roles.DATE]
    clock = replace(
        cells,
        headings=[cells.headings[column] for column in order],
        columns={place: cells.columns[column] for place, column in enumerate(order)},
    )
    names = distinct(block.headings)
    details = read_conditions(cells, condition_columns(block.heads))
    details |= {names[column]: cells.text(column) for column in block.columns[roles.KEPT]}
    if block.columns[roles.CLASS]:
        details[CLASS] = in_words([*map(cells.text, block.columns[roles.CLASS])])
    elif block.rows[roles.CLASS]:
        details[CLASS] = same_text(
            " ".join(filter(None, block.along(block.rows[roles.CLASS][0], block.span))), len(cells)
        )
    first = Groups.by(items.codes).first if items is not None and not block.is_log else []
    by_item = {items.names[items.codes[each]]: questions[question[each]] for each in first}  # type: ignore[union-attr]
    return Quiz(
        block, block.title, notes, _with_borrowed_times(clock), notes.places_among_all(cells.rows),
        students, ids, details, row, items, marks, full_marks,
        {name: text for name, text in labels.items() if text is not None and any(text.names)},
        _attempts(label(roles.ATTEMPT), notes), _shares(label(roles.SCORE), marks), by_item,
    )  # fmt: skip


def end_to_end(parts: Sequence[Coded]) -> Coded:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.names) for part in parts)], dtype=np.int32)
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return recoded(codes, (name for part in parts for name in part.names))


def _read_cells(block: Block, progress: Progress, notes: ReadingNotes) -> Cells:
    """The columns that label the rows. A long log is read from its file, as it is needed."""
    sheet, worksheet = block.heads, block.cells
    wanted = {*chain(*block.columns.values()), *condition_columns(sheet)}
    wanted |= {*sheet.find_all(block.platform.sitting or OR)}
    for question in block.questions if block.is_log else ():
        wanted |= {question.column, *question.beside.values()}
    left_out = np.array(sorted(block.rows[roles.LEFT_OUT]), dtype=int)
    for is_said, reason in ((False, SUMMARY), (True, "You left it out")):
        some = left_out[
            (np.isin(left_out, [*block.said_rows]) == is_said) & (left_out > block.header)
        ]
        notes.skip(reason, some + sheet.first_number)
    names = [sheet.headings[column] for column in block.columns[roles.LEFT_OUT]]
    if names:
        notes.notes.append(f"You left out: {listed(names)}.")
    if worksheet.is_whole:
        rows = block.body()
        columns = {column: worksheet.coded(worksheet.codes[rows, column]) for column in wanted}
        return cells_of(sheet.name, sheet.headings, rows + sheet.first_number, columns)
    cells = sheet.read(wanted, progress)
    places = cells.rows - sheet.first_number
    return cells.where((places > block.header) & ~np.isin(places, left_out))


def _students_rows(block: Block, cells: Cells, notes: ReadingNotes) -> Cells:
    """The rows that name a student, and that can be put in order."""
    naming, ordering = block.columns[roles.STUDENT], block.columns[roles.DATE]
    if naming:
        names, _ = read_students(block, cells)
        heading = " ".join(cells.headings[column] for column in naming)
        is_heading = (names.names == heading)[names.codes] & ~names.is_blank()
        # A spreadsheet's user may have summed the columns up below a log's answers.
        is_total = np.zeros(len(cells), dtype=bool)
        if block.is_log:
            is_total[-_LAST_ROWS:] = [
                *map(names_summary_row, names.names[names.codes[-_LAST_ROWS:]])
            ]
        notes.skip("Repeats the header", cells.rows[is_heading])
        notes.skip("No student", cells.rows[names.is_blank()])
        notes.skip(SUMMARY, cells.rows[is_total])
        is_kept = ~(is_heading | is_total | names.is_blank())
        by_name = cells.rows[is_kept & cells.text(naming[0]).is_blank()]
        if len(by_name) and block.columns[roles.SPARE_NAME]:
            rows = listed(map(str, by_name))
            notes.caution(f"These rows of {cells.name} have no '{heading}', so go by name: {rows}.")
        cells = cells.where(is_kept)
    for column in ordering:
        is_lost = is_unordered(cells, column)
        if not block.is_log and not is_lost.all():  # a student's only row needs no time
            students = Groups.by(*(each.codes for each in _students(block, cells)))
            is_lost &= students.sizes()[students.codes] > 1
        cells = notes.without(cells, is_lost, f"No '{cells.headings[column]}' to order it by")
    for question in block.questions if block.is_log else ():
        for column in [*block.columns[roles.FULL], question.beside.get(roles.FULL)][:1]:
            if column is not None:
                cells = notes.without(
                    cells, cells.numbers(column, strict=False) == 0, "Worth no points"
                )
    return cells


def _students(block: Block, cells: Cells) -> tuple[Coded, Coded]:
    """Each row's student and ID. Rows that nothing else names go by their numbers."""
    names, ids = read_students(block, cells)
    if block.columns[roles.STUDENT]:
        # The user has said of a name that comes again that it is another student's.
        said = [row for row, role in block.said_rows.items() if role == roles.MARKS]
        if said and not block.is_log:
            is_said = np.isin(cells.rows - block.heads.first_number, said)
            names = Coded.of(np.where(is_said, distinct(names.cells()), names.cells()))
        return names, ids
    if block.is_log:
        return same_text(block.sheet.title, len(cells)), ids
    line = "Column" if block.cells.is_turned else "Row"
    return Coded.of(np.array([f"{block.sheet.title} {line} {n}".strip() for n in cells.rows])), ids


def _with_borrowed_times(clock: Cells) -> Cells:
    """A row that has no time, and needs none, takes a classmate's."""
    columns = {}
    for place, column in clock.columns.items():
        is_blank = is_unordered(clock, place)
        lenders = np.where(is_blank, is_blank.argmin(), np.arange(len(clock)))
        columns[place] = (
            column.take(lenders).dictionary_decode().dictionary_encode()
            if is_blank.any()
            else column
        )
    return replace(clock, columns=columns)


def _numbers(texts: Coded) -> np.ndarray:
    return as_numbers(texts.names)[texts.codes]


def _either(is_first: np.ndarray, first: Coded, second: Coded | None) -> Coded:
    second = second or same_text("", len(first))
    codes = np.where(is_first, first.codes, second.codes.astype(int) + len(first.names))
    return recoded(codes, [*first.names, *second.names])


def _as_the_platform_means(
    block: Block, marks: Coded, label: Callable[[str], Coded | None]
) -> Coded:
    """The marks that count, with a blank where there is no answer."""
    override = label(platforms.OVERRIDE)
    if override is not None:
        marks = _either(override.is_blank(), marks, override)
    for pattern, replacement in block.platform.rewrite:
        marks = recoded(marks.codes, (re.sub(pattern, replacement, t[:200]) for t in marks.names))
    counts = [*filter(None, map(label, (platforms.TIMES_RIGHT, platforms.TIMES_WRONG)))]
    if counts:
        marks = _either(np.any([_numbers(each) != 0 for each in (marks, *counts)], 0), marks, None)
    return marks


def _named_by_wording(numbers: Coded, wordings: Coded, sittings: np.ndarray) -> Coded:
    """Questions by their text, since a shuffled quiz gives each student other numbers for them.

    Questions that share a text keep their numbers too. Where nearly every student has a text of
    their own, as with random numbers in it, the number alone names the question.
    """
    if len(wordings.names) > max(len(numbers.names), len(wordings) / 2):
        return numbers
    in_sitting = Groups.by(sittings, wordings.codes)
    is_shared = wordings.names == ""
    is_shared[wordings.codes[in_sitting.first[in_sitting.varies(numbers.codes)]]] = True
    items = in_words([_either(is_shared[wordings.codes], numbers, None), wordings], ": ")
    return recoded(items.codes, distinct(map(platforms.short_name, items.names)))


def _attempts(texts: Coded | None, notes: ReadingNotes) -> np.ndarray | None:
    """The number in each cell, such as 2, "2nd" or "Attempt 2". A blank is the first try."""
    if texts is None:
        return None
    found = [re.search(r"\d{1,9}", text or "1") for text in texts.names]
    odd = [text for text, match in zip(texts.names, found, strict=True) if not match]
    if odd:
        notes.caution(f"These do not say which try an answer was, so it counts: {listed(odd, 4)}.")
    return np.array([float(match[0]) if match else np.nan for match in found])[texts.codes]


def _shares(scores: Coded | None, marks: Coded) -> np.ndarray | None:
    """A column "Score" from 0 to 1 that agrees with the outcomes, as a saved step table has."""
    if scores is None:
        return None
    shares = _numbers(scores)
    is_end = (shares == 0) | (shares == 1)
    agrees = is_end.any() and (verdicts(marks.names)[marks.codes] == shares)[is_end].all()
    return shares if agrees and ((shares >= 0) & (shares <= 1)).all() else None


def _one_row_an_answer(
    block: Block, cells: Cells, notes: ReadingNotes
) -> tuple[Cells, Coded | None]:
    """Of the rows for a question's options, that with the highest mark; and those chosen."""
    question, find = block.questions[0], block.heads.find_all
    texts = map(cells.text, {*find(block.platform.sitting), *block.columns[roles.QUESTION]})
    keys = (recoded(text.codes, map(meaning, text.names)) for text in texts)
    answers = Groups.by(*(each.codes for each in (*read_students(block, cells), *keys)))
    points = np.nan_to_num(cells.numbers(question.column, strict=False), nan=-np.inf)
    if answers.varies(points).any():
        notes.caution(f"In {cells.name}, the rows of one answer differ; their highest mark counts.")
    is_kept = np.zeros(len(cells), dtype=bool)
    is_kept[pd.Series(points).groupby(answers.codes).idxmax()] = True
    if not is_kept.all():
        notes.notes.append(
            f"{(~is_kept).sum():,} rows only list a further option of the same answer."
        )
    if not {roles.ANSWERS, platforms.CHOSEN} <= {*question.beside}:
        return cells.where(is_kept), None
    options, ticks = (
        cells.text(question.beside[role]).cells() for role in (roles.ANSWERS, platforms.CHOSEN)
    )
    chosen = (
        pd.Series(options).groupby(np.where(ticks == "Checked", answers.codes, -1)).agg("; ".join)
    )
    return cells.where(is_kept), Coded.of(chosen.reindex(answers.codes[is_kept]).to_numpy())
