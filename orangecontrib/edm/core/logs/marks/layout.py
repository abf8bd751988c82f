"""A reading as data: which cells of a sheet are marks, and which rows and columns label them.

    cells  ->  layout  ->  answers

A layout is a list of blocks. A platform, the guesser and the user's corrections all end in one, and
`quiz.read_block` turns each block into answers. What cannot be told from the cells is a `Doubt`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.choices import fitted
from orangecontrib.edm.core.logs.marks.worksheet import MARK, TIME, WORD, Range, Worksheet
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import in_words
from orangecontrib.edm.core.tables.headings import STUDENT_IDS
from orangecontrib.edm.core.tables.notes import ReadingNotes

#: What the user may say that cells are.
ROLES = (
    "students", "IDs", "marks", "answers", "questions", "full marks", "skills", "key", "quiz",
    "date", "class", "attempt", "left out",
)  # fmt: skip
STUDENT, ID, MARKS, ANSWERS, QUESTION, FULL, SKILL, KEY, QUIZ, DATE, CLASS, ATTEMPT, LEFT_OUT = (
    ROLES
)
KEPT = "kept"  # further columns that are read
SPARE_NAME = "spare name"  # names a student whose ID is missing
SCORE = "score"  # a share of the full mark, beside right or wrong
# The roles that only a platform's columns have.
OVERRIDE = "override"  # a mark that counts instead, where there is one
WORDING = "wording"  # the question's text
TIMES_RIGHT, TIMES_WRONG = "times right", "times wrong"  # both 0 for a question never tried
CHOSEN = "chosen"  # with a row for each option, "Checked" in those that the student chose
SITTING = "sitting"  # with a row for each option, the number of the student's attempt

ROW, COLUMN, SHEET = "row", "column", "sheet"


class Platform(NamedTuple):
    """How to recognise an export, and where its students, marks and full marks are.

    Patterns are regular expressions that must match a whole heading or cell, in any letter case.

    Attributes
    ----------
    marks : the pattern for the heading of a column of marks. Its groups `item` and `full` give the
        question's name and full mark.
    signs : each of these patterns must match some heading.
    unless : no heading may match this.
    before : what the heading before that of the marks must match, with the same groups.
    partner : a heading that the table must also have for that column.
    cells : what that column's first filled cell must match, with the same groups.
    refusal : why such a file cannot be read, and what to export instead.
    beside : by role, the heading of a column that says more about each mark. It may hold {item},
        or be that of the column {before} or {after} the mark's.
    rewrite : patterns in a mark, and what replaces each.
    name_rows : the labels of the rows above the header that together name a question.
    item : for a log, which has a row for each answer, the columns that number the question.
    order : the columns to order rows by, the best first.
    names, ids : columns that hold a student's name, and that tell namesakes apart.
    asks_name : whether the name may be the answer to one of the questions.
    not_students : the pattern for a name that the platform adds to the class.
    ends_with_average : whether last rows with only a label before their total are averages.
    zeros_are_ungraded : whether a question that is never marked, such as a poll, has 0 for all.
    has_totals : whether totals are headed as questions are.
    counts_tries : whether every attempt after the first is a further try, and none a retake.
    stands_alone : whether the workbook's other sheets only repeat this one.
    """

    name: str
    marks: str = ""
    signs: tuple[str, ...] = ()
    unless: str = ""
    before: str = ".*"
    partner: str = ""
    cells: str = ""
    refusal: str = ""
    full_mark: float = np.nan
    beside: Mapping[str, str] = {}
    rewrite: Mapping[str, str] = {}
    name_rows: tuple[str, ...] = ()
    item: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    ids: tuple[str, ...] = STUDENT_IDS
    asks_name: bool = False
    not_students: str = ""
    ends_with_average: bool = False
    zeros_are_ungraded: bool = False
    has_totals: bool = False
    counts_tries: bool = False
    stands_alone: bool = False


OWN_TABLE = Platform("")


class Said(NamedTuple):
    """The user has said that the row or column through this cell has the role."""

    role: str
    line: str
    row: int
    column: int

    def turned(self) -> Said:
        return Said(self.role, ROW if self.line == COLUMN else COLUMN, self.column, self.row)


class Reply(NamedTuple):
    """A button. It gives the doubted cells a role, or sets options."""

    button: str
    role: str = ""
    options: Mapping[str, Any] = {}


LEAVE_OUT = Reply("Leave out", LEFT_OUT)


class Doubt(NamedTuple):
    """A question about some cells of the `sheet`-th sheet, with its two replies.

    For grades such as B+, `shares` has what each may be worth, or NaN where nothing is usual.
    """

    sheet: int
    cells: Range | None
    question: str
    replies: tuple[Reply, ...]
    shares: Mapping[str, float] = {}


class OpenQuestion(InputError):
    """No data flows until the user has answered the `doubt`."""

    doubt: Doubt


@dataclass
class Question:
    """A column of marks or answers, or one that could be.

    Attributes
    ----------
    text : its whole wording, where `item` is only the start or has its quiz's name too.
    beside : by role, the columns that say more about each of its cells, such as the full mark.
    reason : why it is not used unless the user asks; empty for a question.
    doubt : to be asked if it is used, unless the user has named it as a question.
    """

    column: int
    item: str = ""
    text: str = ""
    full_mark: float = np.nan
    beside: dict[str, int] = field(default_factory=dict)
    holds_answers: bool = False
    reason: str = ""
    doubt: Doubt | None = None


@dataclass(eq=False)
class SheetLayout:
    """One sheet's blocks, of which there is at least one.

    Attributes
    ----------
    title : what it is called in an address such as "Quiz 2!H:H"; empty for the only sheet.
    loose_name : for a file in a folder, its name, which must then show the order.
    saved_at : when its file was last changed.
    role : what the user, or its headings, say that all of it is.
    """

    cells: Worksheet
    number: int
    file: str
    title: str
    loose_name: str
    saved_at: float
    blocks: Sequence[Block] = ()
    role: str = ""

    @property
    def note(self) -> str:
        """Why nothing on it is read, if that is so."""
        return self.blocks[0].problem if all(block.problem for block in self.blocks) else ""

    def roles(self) -> list[tuple[Range, str]]:
        """Each part's role, to be painted in this order. All other cells are left out."""
        if self.role == KEY:
            return [(Range(0, 0, *self.cells.shape), KEY)]
        return [part for block in self.blocks if not block.problem for part in block.roles()]

    def error_for(self, doubt: Doubt) -> OpenQuestion:
        """The doubt as an error, which tells a script the cells and the option for each reply."""
        address = doubt.cells.address() if doubt.cells else ""
        full_address = f"{self.title}!{address}".lstrip("!")
        ways = []
        for reply in doubt.replies:
            options = reply.options or {"cells": {full_address: reply.role}}
            ways += [f"{name}={value!r} for '{reply.button}'" for name, value in options.items()]
        place = f"{self.cells.sheet.name}, {address}: " if address else ""
        error = OpenQuestion(f"{place}{doubt.question} In a script, give {', or '.join(ways)}.")
        error.doubt = doubt
        return error

    def ask_or_warn(self, doubt: Doubt, notes: ReadingNotes) -> None:
        """A workflow that was saved before there were such questions goes on as it did."""
        if not self.cells.choices.trusts_guess:
            raise self.error_for(doubt)
        notes.caution(f"Check {self.cells.sheet.name}, which is read as before. {doubt.question}")


class Block:
    """A range of marks, with the rows and columns that label it. A student's marks are in rows.

    A log is a block with one column of marks, whose labels are all columns.

    Attributes
    ----------
    cells : turned, where the sheet has a column for each student.
    area : all of the block. A long log goes on below it.
    header : the row of headings; the one above the area if there is none.
    heads : for finding its columns by their headings.
    choices : without the columns that this block lacks.
    said_rows, said_columns : the roles that the user has given.
    title : what it is called as a quiz or class.
    rows, columns : those that have each role. All other rows below the header are students'.
    problem : why it cannot be read.
    """

    def __init__(
        self, sheet: SheetLayout, cells: Worksheet, area: Range, header: int, said: list[Said]
    ) -> None:
        self.sheet, self.cells, self.area, self.header, self.said = sheet, cells, area, header, said
        self.span = range(area.left, area.right)
        self.headings = [""] * area.right
        if header >= area.top:
            self.headings[area.left :] = self.along(header, self.span)
        self.heads = replace(cells.sheet, headings=self.headings)
        self.choices = fitted(cells.choices, self.heads)
        own = [each for each in said if area.holds(each.row, each.column)]
        self.said_rows = {each.row: each.role for each in own if each.line == ROW}
        self.said_columns = {each.column: each.role for each in own if each.line == COLUMN}
        self.platform, self.is_log = OWN_TABLE, False
        self.title = self.problem = ""
        self.rows: dict[str, list[int]] = defaultdict(list)
        self.columns: dict[str, list[int]] = defaultdict(list)
        self.questions: list[Question] = []
        self.doubts: list[Doubt] = []
        self.notes = ReadingNotes()

    def part(self, header: int, **edges: int) -> Block:
        return Block(self.sheet, self.cells, self.area._replace(**edges), header, self.said)

    @property
    def is_own(self) -> bool:
        """Whether it is someone's own table, and no platform's export."""
        return self.platform is OWN_TABLE

    @cached_property
    def below(self) -> np.ndarray:
        """The rows below the header that hold anything."""
        top, left, bottom, right = self.area._replace(top=self.header + 1)
        return top + np.flatnonzero(self.cells.codes[top:bottom, left:right].any(axis=1))

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each column, what most of its cells hold besides blanks and absences; else BLANK."""
        kinds = self.cells.kinds[self.header + 1 : self.area.bottom]
        counts = np.zeros((WORD + 1, kinds.shape[1]))
        for kind in (MARK, TIME, WORD):
            counts[kind] = (kinds == kind).sum(axis=0)
        return counts.argmax(axis=0)

    def body(self) -> np.ndarray:
        """The students' rows."""
        return np.setdiff1d(self.below, [*chain(*self.rows.values())])

    def find(self, *headings: str) -> list[int]:
        """The columns with these headings, but for those to which the user has given a role."""
        return [each for each in self.heads.find_all(*headings) if each not in self.said_columns]

    def told(self, role: str) -> list[int]:
        """The columns to which the user has given a role."""
        return sorted(column for column, own in self.said_columns.items() if own == role)

    def text(self, *columns: int) -> Coded:
        """What these columns hold together, in the rows `below`."""
        return in_words([self.cells.coded(self.cells.codes[self.below, each]) for each in columns])

    def along(self, row: int, columns: Iterable[int]) -> list[str]:
        return self.cells.texts[self.cells.codes[row, [*columns]]].tolist()

    def spread(self, row: int, columns: Sequence[int]) -> list[str]:
        """As `along`, where a label also holds for the empty cells on its right."""
        codes = self.cells.codes[row]
        places = np.arange(len(codes))
        # What stands above the names is no label for the marks.
        is_label = (codes > 0) & (places > max(self.columns[STUDENT], default=self.area.left - 1))
        lenders = np.maximum.accumulate(np.where(is_label, places, -1))[columns]
        return self.cells.texts[codes[lenders] * (lenders >= 0)].tolist()

    def labels(self, role: str, separator: str = " ") -> list[str]:
        """What the rows with a role say about each question."""
        columns = [question.column for question in self.questions]
        rows = [[""] * len(columns)]
        for row in sorted(self.rows[role]):
            texts = self.along(row, columns)
            # A label that is meant for a group of columns stands above, or leaves half of them out.
            is_sparse = role != QUESTION and 1 < len({*texts} - {""}) <= texts.count("")
            is_above = row < max(self.rows[QUESTION], default=0)
            is_spread = role not in (FULL, KEY) and (is_sparse or is_above)
            rows.append(self.spread(row, columns) if is_spread else texts)
        return [
            separator.join(dict.fromkeys(filter(None, each))) for each in zip(*rows, strict=True)
        ]

    def on_sheet(self, rows: Sequence[int] = (), columns: Sequence[int] = ()) -> Range:
        """Where these rows or columns of the block are on the sheet, from the first to the last."""
        rows = rows or (max(self.header, self.area.top), self.area.bottom - 1)
        columns = columns or self.span
        cells = Range(*map(int, (rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)))
        return cells.turned() if self.cells.is_turned else cells

    def doubt(self, cells: Range | None, question: str, *replies: Reply) -> Doubt:
        return Doubt(self.sheet.number, cells, question, replies)

    def ask(self, cells: Range, question: str, *replies: Reply) -> None:
        self.doubts.append(self.doubt(cells, question, *replies))

    def raise_doubts(self, notes: ReadingNotes) -> None:
        for doubt in self.doubts:
            self.sheet.ask_or_warn(doubt, notes)

    def roles(self) -> list[tuple[Range, str]]:
        columns = [(role, column) for role, some in self.columns.items() for column in some]
        used = [question for question in self.questions if not question.reason]
        for question in used:
            columns += question.beside.items()
            columns.append((ANSWERS if question.holds_answers else MARKS, question.column))
        parts = [
            (self.on_sheet(columns=[column]), role if role in ROLES else KEPT)
            for role, column in columns
        ]
        for role, rows in self.rows.items():
            # A row of labels is read only above the questions.
            stretches = [[]] if role == LEFT_OUT else runs([each.column for each in used])
            parts += [(self.on_sheet([row], run), role) for row in rows for run in stretches]
        return parts


def runs(lines: list[int]) -> list[list[int]]:
    """Rising rows or columns, in runs of neighbours."""
    parts = np.split(np.array(lines), np.flatnonzero(np.diff(lines) > 1) + 1)
    return [run.tolist() for run in parts if len(run)]
