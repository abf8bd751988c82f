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
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.worksheet import WORD, Range, Worksheet
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import joined
from orangecontrib.edm.core.tables.sheet import Sheet

if TYPE_CHECKING:
    from orangecontrib.edm.core.logs.marks.platforms import Platform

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


class Reply(NamedTuple):
    """A button. It gives the doubted cells a role, or sets options."""

    button: str
    role: str = ""
    options: Mapping[str, Any] = {}


class Doubt(NamedTuple):
    """A question about some cells of the `sheet`-th sheet, with its two replies.

    For grades such as B+, `shares` has what each may be worth, or NaN where nothing is usual.
    """

    sheet: int
    cells: Range | None
    question: str
    replies: tuple[Reply, Reply]
    shares: Mapping[str, float] = {}

    @property
    def is_new(self) -> bool:
        """Whether earlier versions read such cells, or such quizzes, without asking."""
        return self.replies[1].role == LEFT_OUT or self.replies[0].role == FULL or not self.cells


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
    loose_name: str = ""
    saved_at: float = 0
    blocks: list[Block] = field(default_factory=list)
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

    def ask(self, doubt: Doubt) -> OpenQuestion:
        """The doubt as an error, which tells a script the cells and the option for each reply."""
        address = doubt.cells.address() if doubt.cells else ""
        ways = []
        for reply in doubt.replies:
            options = reply.options or {
                "cells": {f"{self.title}!{address}".lstrip("!"): reply.role}
            }
            written = ", ".join(f"{name}={value!r}" for name, value in options.items())
            ways.append(f"{written} for '{reply.button}'")
        place = f"{self.cells.sheet.name}, {address}: " if address else ""
        error = OpenQuestion(f"{place}{doubt.question} In a script, give {ways[0]}, or {ways[1]}.")
        error.doubt = doubt
        return error


@dataclass(eq=False)
class Block:
    """A range of marks, with the rows and columns that label it. A student's marks are in rows.

    A log is a block with one column of marks, whose labels are all columns.

    Attributes
    ----------
    cells : turned, where the sheet has a column for each student.
    area : all of the block. A long log goes on below it.
    header : the row of headings; the one above the area if there is none.
    said_rows, said_columns : the roles that the user has given.
    title : what it is called as a quiz or class.
    is_a_page : whether only a repeated header parts it from the next, as for printing.
    rows, columns : those that have each role. All other rows below the header are students'.
    stretched : the rows in which a label also holds for the empty cells on its right.
    problem, caution : why it cannot be read, and what to check if it can.
    """

    sheet: SheetLayout
    cells: Worksheet
    area: Range
    header: int
    platform: Platform
    said_rows: dict[int, str] = field(default_factory=dict)
    said_columns: dict[int, str] = field(default_factory=dict)
    title: str = ""
    is_log: bool = False
    is_a_page: bool = False
    rows: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    columns: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    questions: list[Question] = field(default_factory=list)
    stretched: set[int] = field(default_factory=set)
    doubts: list[Doubt] = field(default_factory=list)
    problem: str = ""
    caution: str = ""

    @property
    def span(self) -> range:
        return range(self.area.left, self.area.right)

    @cached_property
    def heads(self) -> Sheet:
        """For finding its columns by their headings."""
        has_header = self.header >= self.area.top
        headings = self.along(self.header, self.span) if has_header else [""] * len(self.span)
        return replace(self.cells.sheet, headings=[""] * self.area.left + headings)

    @property
    def headings(self) -> list[str]:
        return self.heads.headings

    @cached_property
    def below(self) -> np.ndarray:
        """The rows below the header that hold anything."""
        codes = self.cells.codes[self.header + 1 : self.area.bottom, self.span]
        return self.header + 1 + np.flatnonzero(codes.any(axis=1))

    @cached_property
    def usual_kinds(self) -> np.ndarray:
        """For each column of the sheet, what most of its cells hold, if not blanks or absences."""
        kinds = self.cells.kinds[self.below]
        return np.argmax([(kinds == kind).sum(axis=0) * (kind > 1) for kind in range(WORD + 1)], 0)

    def body(self) -> np.ndarray:
        """The students' rows."""
        return np.setdiff1d(self.below, [*chain(*self.rows.values())])

    def text(self, *columns: int) -> Coded:
        """What these columns hold together, in the rows `below`."""
        return in_words([self.cells.coded(self.cells.codes[self.below, c]) for c in columns])

    def points(self, rows: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        return self.cells.numbers[0][self.cells.codes[np.ix_(rows, columns)]]

    def said(self, role: str) -> list[int]:
        """The columns to which the user has given a role."""
        return sorted(column for column, own in self.said_columns.items() if own == role)

    def along(self, row: int, columns: Iterable[int], *, is_stretched: bool = False) -> list[str]:
        """What a row of labels says about each of these columns."""
        codes = self.cells.codes[row]
        if is_stretched or row in self.stretched:
            # What stands above the names is no label for the marks.
            is_label = (codes > 0) & (
                np.arange(len(codes)) > max(self.columns[STUDENT], default=-1)
            )
            lenders = np.maximum.accumulate(np.where(is_label, np.arange(len(codes)), -1))
            codes = codes[lenders] * (lenders >= 0)
        return self.cells.texts[codes[[*columns]]].tolist()

    def labels(self, role: str, columns: Sequence[int] = (), separator: str = " ") -> list[str]:
        """What all the rows with a role say about each of these columns, or each question."""
        columns = columns or [question.column for question in self.questions]
        rows = [self.along(row, columns) for row in sorted(self.rows[role])]
        each = zip([""] * len(columns), *rows, strict=True)
        return [separator.join(dict.fromkeys(filter(None, texts))) for texts in each]

    def on_sheet(self, rows: Sequence[int] = (), columns: Sequence[int] = ()) -> Range:
        """Where these rows or columns of the block are on the sheet, from the first to the last."""
        rows = rows or (max(self.header, self.area.top), self.area.bottom - 1)
        columns = columns or self.span
        cells = Range(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)
        return cells.turned() if self.cells.is_turned else cells

    def doubt(self, cells: Range | None, question: str, first: Reply, second: Reply) -> Doubt:
        return Doubt(self.sheet.number, cells, question, (first, second))

    def roles(self) -> list[tuple[Range, str]]:
        columns = [(column, role) for role, some in self.columns.items() for column in some]
        parts = []
        used = [question for question in self.questions if not question.reason]
        for question in used:
            columns += [(column, role) for role, column in question.beside.items()]
            columns.append((question.column, ANSWERS if question.holds_answers else MARKS))
        for column, role in columns:
            parts.append((self.on_sheet(columns=[column]), role if role in ROLES else KEPT))
        for role, rows in self.rows.items():
            # A row of labels stops short of the names, and of the totals.
            ends = [used[0].column, used[-1].column] if used and role != LEFT_OUT else []
            parts += [(self.on_sheet([row], ends), role) for row in rows]
        return parts


def runs(lines: list[int]) -> list[list[int]]:
    """Rising rows or columns, in runs of neighbours. Those are asked about together."""
    return [
        run.tolist()
        for run in np.split(np.array(lines), np.flatnonzero(np.diff(lines) > 1) + 1)
        if len(run)
    ]


def in_words(parts: Sequence[Coded], separator: str = " ") -> Coded:
    """For each row, the texts that it has in these columns, as one."""
    if len(parts) == 1:
        return parts[0]
    return joined(parts, lambda texts: separator.join(filter(None, texts)))
