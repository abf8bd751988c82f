"""The grid of questions: what is read for each, and the edits that a workflow keeps for it.

Edits are kept by quiz, as plain data:

    {quiz key: {"prints": [...], "questions": {name in its quiz: {"skills": "add; carry"}}}}

They hold no names or marks. The prints are checksums of the marks. They show that a file with a new
name is the same gradebook, or that a file with the old name now holds another quiz.
"""

import zlib
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.edm.core.logs.marks.answers import Answers
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.judging import Selection
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.marks import Grades, read_marks, verdicts
from orangecontrib.edm.core.tables.sheet import listed

Edits = dict[str, dict[str, Any]]

MOST_QUIZZES_KEPT = 400
_PRINTS_KEPT = 32
_PARTS_OF_CLASS = 4  # a late student's marks change the prints of one part alone


@dataclass(frozen=True)
class QuestionGrid:
    """An entry for each question. Numbers are NaN where they are unknown.

    Attributes
    ----------
    doubts : why a column is not taken for a question unless the user asks; otherwise empty.
    skills : parted by semicolons.
    correct : the share of answers that count as correct.
    quiz_keys, own_names : under which its edits are kept.
    prints : by quiz key.
    """

    items: np.ndarray
    used: np.ndarray
    doubts: np.ndarray
    full_marks: np.ndarray
    highest: np.ndarray
    means: np.ndarray
    answers: np.ndarray
    correct: np.ndarray
    skills: np.ndarray
    quiz_keys: np.ndarray
    own_names: np.ndarray
    prints: dict[str, np.ndarray]

    def edited(self, edits: Edits, rows: Iterable[int], field: str, values: Iterable[Any]) -> Edits:
        """The edits with each row's "used", "full_mark" or "skills" set; None undoes it."""
        edits = deepcopy(edits)
        for key in edits.keys() & self.prints.keys():  # to edit the grid is to vouch for all of it
            edits[key]["prints"] = kept_prints(self.prints[key])
        for row, value in zip(rows, values, strict=False):
            key = self.quiz_keys[row]
            quiz = edits.setdefault(key, {"prints": kept_prints(self.prints[key]), "questions": {}})
            question = quiz["questions"].setdefault(self.own_names[row], {})
            question[field] = value
            if value is None:
                del question[field]
        return dict([*edits.items()][-MOST_QUIZZES_KEPT:])

    def forgotten(self, edits: Edits) -> Edits:
        """The edits without those for these quizzes, under their present or earlier names."""
        return {
            key: quiz
            for key, quiz in edits.items()
            if key not in self.prints
            and not any(are_same_marks(quiz["prints"], own) for own in self.prints.values())
        }


def fingerprints(answers: Answers) -> dict[str, np.ndarray]:
    """By quiz key, a checksum for each question and part of the class."""
    log, items = answers.log, answers.items
    students, marks = (
        pd.util.hash_array(text.names) % 997 for text in (log.students, log.outcomes)
    )
    weights = (students + 1.0)[log.students.codes]
    weights *= np.where(log.outcomes.names == "", 0, marks + 1.0)[log.outcomes.codes]
    parts = (students % _PARTS_OF_CLASS).astype(np.int32)[log.students.codes]
    size = len(items.names) * _PARTS_OF_CLASS
    totals = np.bincount(items.codes.astype(np.int32) * _PARTS_OF_CLASS + parts, weights, size)
    sums = totals.astype(np.uint64).reshape(-1, _PARTS_OF_CLASS)
    sums[[index for index, column in answers.questions.items() if column.reason]] = 0
    prints = (sums + pd.util.hash_array(answers.own_names)[:, None]) % 1_000_000_007
    return {
        key: prints[(answers.quiz_of_item == place)[:, None] & (sums > 0)]
        for place, key in enumerate(_quiz_keys(answers))
    }


def kept_prints(prints: np.ndarray) -> list[int]:
    return prints[:_PRINTS_KEPT].tolist()


def are_same_marks(kept: Sequence[int], prints: np.ndarray) -> bool:
    return len(kept) > 0 and np.isin(np.array(kept, dtype=np.uint64), prints).mean() >= 0.5


def recall(
    edits: Edits, answers: Answers, prints: dict[str, np.ndarray], choices: StepLogChoices
) -> tuple[Edits, StepLogChoices]:
    """The edits with those for these quizzes brought up to date, and the choices that they make."""
    edits, changed = dict(edits), []
    by_field: dict[str, dict[str, Any]] = {"used": {}, "full_mark": {}, "skills": {}}
    for place, (key, own) in enumerate(prints.items()):
        same = (quiz for quiz in reversed(edits.values()) if are_same_marks(quiz["prints"], own))
        quiz = edits.get(key) or next(same, None)
        if quiz is None:
            continue
        is_same = are_same_marks(quiz["prints"], own)
        edits[key] = quiz | {"prints": kept_prints(own)} if is_same else quiz
        for index in np.flatnonzero(answers.quiz_of_item == place):
            for field, value in quiz["questions"].get(answers.own_names[index], {}).items():
                by_field[field][answers.items.names[index]] = value
                changed += [] if is_same else [answers.items.names[index]]
    if changed:
        answers.log.account.caution(
            f"The marks have changed since you edited {listed(dict.fromkeys(changed), 6)}. Check "
            "the questions: editing any confirms them, and Reset forgets the edits."
        )
    used, full_marks, skills = by_field.values()
    return edits, replace(choices, used=used, full_marks=full_marks, skills=skills)


def describe(answers: Answers, selection: Selection, prints: dict[str, np.ndarray]) -> QuestionGrid:
    """The grid as far as it is known before the answers are judged and given skills."""
    count, marks = len(answers.items.names), selection.marks
    rows = np.flatnonzero(selection.is_answer & ~answers.is_further_try)
    items, codes = answers.items.codes[rows].astype(np.intp), marks.codes[rows]
    points, own_full = read_marks(marks.names)
    words = verdicts(marks.names)
    values = np.where(np.isnan(points), words, points)[codes]
    full, highest = np.full(count, np.nan), np.full(count, np.nan)
    np.fmax.at(
        full,
        items,
        np.where(np.isnan(own_full)[codes], selection.full_marks[rows], own_full[codes]),
    )
    np.fmax.at(highest, items, values)
    is_right_or_wrong = np.bincount(items[np.isnan(words)[codes]], minlength=count) == 0
    doubts = np.full(count, "", dtype=object)
    doubts[[*answers.questions]] = [column.reason for column in answers.questions.values()]
    return QuestionGrid(
        items=answers.items.names,
        used=selection.is_used,
        doubts=doubts,
        full_marks=np.where(np.isnan(full) & is_right_or_wrong, 1, full),
        highest=highest,
        means=_means(items, values, count),
        answers=np.bincount(items, minlength=count),
        correct=np.full(count, np.nan),
        skills=np.full(count, "", dtype=object),
        quiz_keys=np.array([*prints], dtype=object)[answers.quiz_of_item],
        own_names=answers.own_names,
        prints=prints,
    )


def with_grades(
    grid: QuestionGrid, answers: Answers, selection: Selection, grades: Grades
) -> QuestionGrid:
    items = answers.items.codes[selection.is_counted]
    return replace(grid, correct=_means(items, grades.is_correct.astype(float), len(grid.items)))


def _means(items: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    known = ~np.isnan(values)
    if not known.all():
        items, values = items[known], values[known]
    sizes = np.bincount(items, minlength=count)
    return np.bincount(items, values, count) / np.where(sizes, sizes, np.nan)


def _quiz_keys(answers: Answers) -> list[str]:
    """Checksums, since a sheet may be named after a student."""
    blocks = [quiz.block for quiz in answers.quizzes]
    names = distinct(f"{block.sheet.file}/{block.heads.title}" for block in blocks)
    return [f"{zlib.crc32(name.encode(errors='replace')):08x}" for name in names]
