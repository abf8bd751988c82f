"""An answer key: each question's right answers, and any wrong ones that show a misconception."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables import headings
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, meaning
from orangecontrib.edm.core.tables.sheet import Sheet, listed

_RIGHT = ("right", "correct", "is correct")
KEY_HEADINGS = (*headings.QUESTIONS, *headings.KEYS, "answer", *_RIGHT, "misconception", "hint")


class KeyEntry(NamedTuple):
    question: str
    answer: str
    is_right: bool = True
    misconception: str = ""
    hint: str = ""


@dataclass(frozen=True)
class AnswerKey:
    name: str
    entries: list[KeyEntry]

    def entries_of(self, item: str) -> list[KeyEntry]:
        """Those for this question, whatever its letter case and spacing."""
        return self._by_question.get(heading_key(item), [])

    @cached_property
    def _by_question(self) -> dict[str, list[KeyEntry]]:
        entries = defaultdict(list)
        for entry in self.entries:
            entries[heading_key(entry.question)].append(entry)
        return entries


def answer_form(text: str) -> str:
    """What two spellings of an answer share: letter case and outer spaces do not count."""
    return text.strip().casefold()


def is_key(sheet: Sheet) -> bool:
    """Whether a sheet among others is their key, by its headings or its title."""
    if re.search(r"(?i)(?<![^\W_])(keys?|mark scheme)(\.\w+|\))?$", sheet.name):
        return sum(map(any, sheet.top)) == 2 or sheet.find(*headings.KEYS, "answer") is not None
    has_columns = sheet.find_all(*headings.QUESTIONS) and sheet.find_all(*headings.KEYS, "answer")
    known = sheet.find_all(*KEY_HEADINGS, *headings.QUIZZES, *headings.SKILLS)
    return bool(has_columns) and len(known) == sum(map(bool, sheet.headings))


def read_key(sheet: Sheet) -> AnswerKey:
    """A row for each answer, under Question and Answer; or one row of answers, under Q1, Q2..."""
    cells = sheet.read()
    question, answer = sheet.find(*headings.QUESTIONS), sheet.find(*headings.KEYS, "answer")
    if answer is None and len(cells) == 1:
        pairs = ((heading, cells.cell(0, column)) for column, heading in enumerate(sheet.headings))
        return AnswerKey(sheet.name, [KeyEntry(*pair) for pair in pairs if all(pair)])
    if question is None or answer is None:
        raise InputError(
            f"{sheet.name} is no key: it needs the columns Question and Answer. Its columns are: "
            f"{listed(sheet.headings)}."
        )
    quiz = sheet.find(*headings.QUIZZES)
    if quiz is not None:
        cells, question = cells.with_joined([quiz, question], " "), quiz

    def texts(column: int | None, default: str = "") -> list[str]:
        return [default] * len(cells) if column is None else cells.text(column).cells().tolist()

    right = sheet.find(*_RIGHT)
    tags, hints = texts(sheet.find("misconception")), texts(sheet.find("hint"))
    entries = []
    rows = zip(texts(question), texts(answer), texts(right), tags, hints, strict=True)
    for index, (item, given, said, tag, hint) in enumerate(rows):
        if right is not None and said and meaning(said) not in (CORRECT, INCORRECT):
            raise cells.error(index, right, f"'{said[:60]}' is neither 1 (right) nor 0 (wrong).")
        is_right = not tag if right is None else meaning(said) == CORRECT
        if item and given:
            entries.append(KeyEntry(item, given, is_right, tag, hint))
    return AnswerKey(sheet.name, entries)
