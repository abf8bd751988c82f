"""Deciding what Anonymise does with each column. Only what is known to be safe goes out."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_log import step_log_reading
from orangecontrib.edm.api.programs import table as programs
from orangecontrib.edm.api.tables import TableLike, as_table, columns_in_order, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import COUNTS, DURATIONS, TIMES
from orangecontrib.edm.core.programs.reading.columns import CODE_HEADINGS
from orangecontrib.edm.core.tables import headings, pseudonyms
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.header import heading_key


class Fate(Enum):
    """What becomes of a column."""

    STUDENT = auto()  # each cell becomes the student's code
    UNCHANGED = auto()  # its values come from us or from the task, never from a person
    CONTENT = auto()  # questions, skills and the like, from which students' names are removed
    KEPT = auto()  # the user wants it; names within it become codes
    GROUP = auto()  # each value becomes a code of its own
    TIME = auto()  # moved to a made-up date, so that only the intervals remain
    ANSWER = auto()  # words that one student alone typed are left out
    PROGRAM = auto()  # code, or a column that quotes it
    DROPPED = auto()


ROW_NUMBERS = ("Row", "File Row", steps.ORDER)
_NAMING = (
    *headings.STUDENTS, *headings.FIRST_NAMES, *headings.LAST_NAMES, "Your Name", "Author", "Login",
    *headings.STUDENT_NUMBERS,
)  # fmt: skip
_HEADINGS = {
    Fate.TIME: (*headings.ORDERS, *TIMES, "Problem Start Time"),
    Fate.CONTENT: (
        *headings.SKILLS, *headings.QUESTIONS, *headings.VERDICTS, *headings.SCORES,
        *headings.ATTEMPTS, steps.HIERARCHY, "Quiz", "Episode", "Belief",
    ),
    Fate.UNCHANGED: (
        *ROW_NUMBERS, *COUNTS, *DURATIONS, steps.OUTCOME, steps.PRACTICE, steps.STUDENT_FOLD,
        steps.ITEM_FOLD, "Problem View", "Transactions", "Duration (sec)", programs.LINES,
        programs.PROGRAM_FOLD, "State", "Action", "Played Game",
    ),
    Fate.GROUP: (*headings.GROUPS, "Condition", programs.DUPLICATE_GROUP),
    Fate.ANSWER: headings.ANSWERS,
    Fate.DROPPED: ("Arguments",),  # A teacher's reasons quote programs.
}  # fmt: skip
_BY_HEADING = {heading_key(name): fate for fate, names in _HEADINGS.items() for name in names}
_BY_PREFIX = {
    "KC (": Fate.CONTENT,
    "Level (": Fate.CONTENT,
    "Opportunity (": Fate.UNCHANGED,
    "Believes: ": Fate.UNCHANGED,
    "Condition (": Fate.GROUP,
}
_BY_ROLE = {
    "item": Fate.CONTENT,
    "kc": Fate.CONTENT,
    "skill": Fate.CONTENT,
    "quiz": Fate.CONTENT,
    "text": Fate.CONTENT,
    "class": Fate.GROUP,
    "time": Fate.TIME,
    "answer": Fate.ANSWER,
    "opportunity": Fate.UNCHANGED,
    "order": Fate.UNCHANGED,
    "score": Fate.UNCHANGED,
}
_MARK_HEADING = re.compile(r"(?i)\b((pre|post)?test|quiz|exam|score|mark|points)s?\b|^q\W?\d")
_EARLIEST_DATE = 20_000  # 1954 in a spreadsheet's days. Smaller numbers give an order or a length.
_HIGHEST_MARK = 100  # A larger number may be a year, a postcode or an ID.


def naming_columns(data: TableLike) -> list[str]:
    """The columns whose role or heading says that they name students. The student's is first."""
    table = as_table(data)
    variables = [each for each in columns_in_order(table) if _role(each) not in _BY_ROLE]
    usual = [*_NAMING, programs.PROGRAM] if _has_code(table) else _NAMING
    by_key = {heading_key(each.name): each for each in reversed(variables)}
    found = [each for each in variables if _role(each) == "student"]
    found += [by_key[key] for key in map(heading_key, usual) if key in by_key]

    def is_empty(variable: Variable) -> bool:
        return not headings.count_named(text_column(table, variable))

    if found and is_empty(found[0]):  # A form that asks for no address says "anonymous".
        found.sort(key=lambda each: (is_empty(each), each.is_continuous))
    return [*dict.fromkeys(variable.name for variable in found)]


def is_usual_heading(heading: str) -> bool:
    """Whether it is one that readers know, and so cannot be a student's name."""
    return heading_key(heading) in (*_BY_HEADING, *map(heading_key, (*_NAMING, *CODE_HEADINGS)))


def plan_columns(
    table: Table,
    students: Coded,
    replaced: Sequence[str],
    kept: Collection[str],
    of_programs: Collection[str],
) -> dict[Variable, Fate]:
    """The fate of every column, in the order in which a reader meets them."""
    naming = naming_columns(table)
    questions = _questions(table)
    fates = {}
    for variable in columns_in_order(table):
        if variable.name in replaced:
            fates[variable] = Fate.STUDENT
        elif variable.name in kept:
            fates[variable] = Fate.KEPT
        elif variable.name in of_programs:
            fates[variable] = Fate.PROGRAM
        elif variable.name in naming or programs.is_pattern(variable):
            fates[variable] = Fate.DROPPED  # A pattern can quote the text of one program.
        else:
            fates[variable] = _known_fate(table, variable) or _other_fate(
                variable, text_column(table, variable), students, questions
            )
    return fates


def _known_fate(table: Table, variable: Variable) -> Fate | None:
    fate = _BY_ROLE.get(_role(variable)) or _BY_HEADING.get(heading_key(variable.name))
    by_prefix = (each for prefix, each in _BY_PREFIX.items() if variable.name.startswith(prefix))
    fate = fate or next(by_prefix, None)
    if fate and variable.is_time:
        return Fate.TIME
    if fate is Fate.TIME and variable.is_continuous:
        is_count = not (table.get_column(variable) > _EARLIEST_DATE).any()
        return Fate.UNCHANGED if is_count else fate
    return fate


def _other_fate(
    variable: Variable, texts: Coded, students: Coded, questions: Collection[str]
) -> Fate:
    """A column that is none of ours goes out only if it holds marks or forms groups."""
    numbers = pd.to_numeric(texts.names[texts.names != ""], errors="coerce")
    is_small = np.abs(numbers) <= _HIGHEST_MARK
    is_question = variable.name.startswith(tuple(questions))  # Exports add full marks to a heading.
    if is_question and (is_small | np.isnan(numbers)).all():
        return Fate.ANSWER
    if _MARK_HEADING.search(variable.name.replace("_", " ")) and is_small.all():
        return Fate.UNCHANGED
    return Fate.GROUP if pseudonyms.forms_groups(texts, students) else Fate.DROPPED


def _questions(table: Table) -> set[str]:
    """In a gradebook that has not been through Step Log, the questions that it finds."""
    if steps.OUTCOME in table.domain or "Action" in table.domain or _has_code(table):
        return set()
    try:
        answers = step_log_reading(table).data
        return {*text_column(answers, steps.require_column(answers.domain, "item")).names} - {""}
    except InputError:
        return set()


def _has_code(table: Table) -> bool:
    return programs.find_column(table, *CODE_HEADINGS) is not None


def _role(variable: Variable) -> str:
    return str(variable.attributes.get(steps.ROLE))
