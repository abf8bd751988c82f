"""How to read one table: as the user chose, as its platform writes it, or else as guessed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import kc_columns, own_models
from orangecontrib.edm.core.logs.marks.choices import COLUMN_ROLES, GRADEBOOK, LOG, StepLogChoices
from orangecontrib.edm.core.logs.marks.exports import mark_columns, recognise
from orangecontrib.edm.core.logs.marks.headings import (
    ITEM_PARTS,
    NAMING_HEADINGS,
    USUAL_HEADINGS,
    is_question_label,
    is_skill_heading,
    may_be_topic,
    names_no_question,
)
from orangecontrib.edm.core.logs.marks.order import guess_order
from orangecontrib.edm.core.logs.marks.platforms import OWN_TABLE, PLATFORMS, Platform
from orangecontrib.edm.core.logs.marks.students import (
    guess_id,
    guess_student,
    is_roster,
    namesakes_id,
    spare_names,
)
from orangecontrib.edm.core.logs.marks.values import holds_marks
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import (
    GROUPS,
    QUIZZES,
    SCORES,
    column_of,
    distinct,
    several,
)
from orangecontrib.edm.core.tables.marks import full_mark_in_heading, is_full_mark_label
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import CORRECT, meaning
from orangecontrib.edm.core.tables.sheet import Sheet, listed

#: These help to find the header row.
KNOWN_HEADINGS = [
    *NAMING_HEADINGS,
    *(heading for headings in USUAL_HEADINGS.values() for heading in headings),
    *(heading for platform in PLATFORMS for heading in (*platform.names, *platform.ids)),
    *("Rank", "Total Score (points)"),
]
_STUDENT_KEYS = {*map(heading_key, NAMING_HEADINGS)}
_ROWS_ABOVE = 6


@dataclass(frozen=True)
class Plan:
    """In `choices`, the layout and every column are settled.

    `problem` says why the table is no quiz. `title` is what the quiz is called among others.
    `spare_names` are the columns that name a student where the student column is blank.
    """

    sheet: Sheet
    choices: StepLogChoices
    platform: Platform = OWN_TABLE
    student_id: int | None = None
    problem: str = ""
    file: str = ""
    title: str = ""
    spare_names: Sequence[int] = ()

    def columns(self, role: str) -> list[int]:
        return [column_of(self.sheet, label) for label in several(getattr(self.choices, role))]


def fitted(choices: StepLogChoices, sheet: Sheet) -> StepLogChoices:
    """The choices without the columns that this table lacks, which are then guessed again."""
    known = {*map(heading_key, distinct(sheet.headings))}

    def present(headings: str | Sequence[str] | None) -> list[str]:
        return [heading for heading in several(headings) if heading_key(heading) in known]

    lost = {
        role: None
        for role in COLUMN_ROLES
        if present(getattr(choices, role)) != several(getattr(choices, role))
    }
    kept = None if choices.keep_columns is None else present(choices.keep_columns)
    return replace(choices, keep_columns=kept, **lost)  # type: ignore[arg-type]


def make_plan(sheet: Sheet, choices: StepLogChoices, *, has_q_matrix: bool) -> Plan:
    sheet = _with_true_header(sheet, choices)
    for heading in choices.headings():
        column_of(sheet, heading)
    try:
        if choices.student is None and _lacks_header(sheet):
            raise InputError(
                f"{sheet.name} has no header: its first row holds numbers. Add a row of headings, "
                "such as Student, Question and Correct, above a row for each answer."
            )
        sample = sheet.sample()
        ReadingNotes().require_rows(sample)
    except InputError as error:
        return Plan(sheet, choices, problem=str(error))

    platform = recognise(sample)
    layout = choices.layout or (GRADEBOOK if choices.questions is not None else None)
    layout = layout or (LOG if choices.outcome else None)
    if layout and (platform.refusal or layout != platform.layout):
        platform = OWN_TABLE
    if platform.refusal:
        problem = f"{sheet.name} looks like {platform.name}. {platform.refusal}"
        return Plan(sheet, replace(choices, layout=""), platform, problem=problem)

    labels = distinct(sheet.headings)
    guesses = _guesses(sheet, sample, platform, has_q_matrix=has_q_matrix)
    unset = {
        role: [labels[column] for column in columns]
        for role, columns in guesses.items()
        if getattr(choices, role) is None
    }
    student_id = guess_id(sheet, sample, platform) if choices.student is None else None
    plan = Plan(sheet, replace(choices, **unset), platform, student_id)  # type: ignore[arg-type]
    layout = layout or (platform.layout if platform.name else _guess_layout(plan, sample))
    order = choices.order
    if order is None:
        columns = guess_order(sheet, sample, platform, is_gradebook=layout == GRADEBOOK)
        order = [labels[column] for column in columns]
    plan = replace(plan, choices=replace(plan.choices, layout=layout, order=order))
    if choices.student is None and not platform.name and (student := plan.columns("student")):
        sittings = Groups.by(*(sample.text(c).codes for c in (*student, *plan.columns("order"))))
        may_repeat = layout == LOG or sittings.count == len(sample)
        plan = replace(plan, student_id=namesakes_id(sheet, sample, student, may_repeat=may_repeat))
        plan = replace(plan, spare_names=spare_names(sheet, sample, student))
    return replace(plan, problem=_problem(plan))


def _with_true_header(sheet: Sheet, choices: StepLogChoices) -> Sheet:
    """Rows of full marks, dates or topics above the headings can look like a header themselves."""
    keys = _STUDENT_KEYS | {*map(heading_key, several(choices.student))}
    if keys.isdisjoint(map(heading_key, sheet.headings)):
        below = sheet.top[sheet.header_row : sheet.header_row + _ROWS_ABOVE]
        for number, row in enumerate(below, sheet.header_row + 1):
            if not keys.isdisjoint(map(heading_key, row[:2])) and any(map(str.strip, row[2:])):
                return sheet.with_header(number)
    return sheet


def _guesses(
    sheet: Sheet, sample: Cells, platform: Platform, *, has_q_matrix: bool
) -> dict[str, list[int]]:
    guesses = {
        role: sheet.find_all(*USUAL_HEADINGS[role])[:1]
        for role in ("kc", "outcome", "item", "attempt")
    }
    if not guesses["outcome"]:  # such as "Correct (1/0)" or "Score /4"
        stems = [re.split(r"[(\[/]", heading)[0] for heading in sheet.headings]
        guesses["outcome"] = replace(sheet, headings=stems).find_all(*USUAL_HEADINGS["outcome"])[:1]
    guesses["student"] = guess_student(sheet, sample, platform)
    guesses["keep_columns"] = sheet.find_all(*GROUPS)
    if models := kc_columns(sheet):
        guesses["kc"] = models[own_models([*models])[0]][:1]
    elif numbered := [c for c, heading in enumerate(sheet.headings) if is_skill_heading(heading)]:
        guesses["kc"] = numbered
    # A step's name need differ only within its problem. A Q-matrix names items by one column.
    parts = [sheet.find(*usual) for usual in ITEM_PARTS]
    if not has_q_matrix and sheet.find("item", "item id") is None and None not in parts[-2:]:
        guesses["item"] = [column for column in parts if column is not None]
    if not platform.name:
        guesses["outcome"] = _with_part_marks(sheet, sample, guesses["outcome"])
    if not platform.name and not has_q_matrix:
        guesses["item"] = _with_quiz(sheet, sample, guesses["item"])
    if platform.name and platform.layout == LOG:
        guesses["outcome"] = [next(mark_columns(platform, sample))[0]]
        guesses["item"] = sheet.find_all(*platform.item) or guesses["item"]
        guesses["attempt"] = [] if platform.sitting else guesses["attempt"]
    return guesses


def _with_part_marks(sheet: Sheet, sample: Cells, outcome: list[int]) -> list[int]:
    """A score beside its full mark says more than a column "Correct" that only follows from it."""
    score = sheet.find(*SCORES)
    full = [column for column, name in enumerate(sheet.headings) if is_full_mark_label(name)]
    if score is None or not full or outcome == [score]:
        return outcome
    verdicts = sample.text(outcome[0])
    is_correct = np.array([meaning(text) == CORRECT for text in verdicts.names])[verdicts.codes]
    is_full = sample.numbers(score, strict=False) >= sample.numbers(full[0], strict=False)
    return [score] if np.array_equal(is_correct, is_full) else outcome


def _with_quiz(sheet: Sheet, sample: Cells, item: list[int]) -> list[int]:
    """Questions that are only numbered, as Q1 or 1, are other ones in each quiz."""
    quiz = sheet.find(*QUIZZES)
    if quiz is None or len(item) != 1:
        return item
    names = sample.text(item[0]).names
    are_numbered = all(re.fullmatch(r"\d\d?[a-z]?", n) or is_question_label(n) for n in names)
    is_shared = Groups.by(sample.text(item[0]).codes).varies(sample.text(quiz).codes).any()
    return [quiz, *item] if are_numbered and is_shared else item


def _guess_layout(plan: Plan, sample: Cells) -> str:
    choices, student = plan.choices, plan.columns("student")
    has_repeats = not student or not is_roster(sample, student)
    has_questions = sum(map(is_question_label, sample.headings)) > 1
    if has_questions and not choices.item and not (choices.kc and has_repeats):
        return GRADEBOOK
    if bool(choices.kc or choices.item) + bool(choices.outcome) + has_repeats > 1:
        return LOG
    questions = (
        heading
        for column, heading in enumerate(sample.headings)
        if column not in (*student, *plan.columns("outcome"))
        and (may_be_topic(heading) or not names_no_question(heading))
        and (_is_surely_question(heading) or holds_marks(sample.text(column), choices))
    )
    found = [*islice(questions, 2)]
    return GRADEBOOK if len(found) == 2 or any(map(_is_surely_question, found)) else LOG


def _is_surely_question(heading: str) -> bool:
    return is_question_label(heading) or full_mark_in_heading(heading) > 0


def _problem(plan: Plan) -> str:
    sheet, choices = plan.sheet, plan.choices
    for role in ("student", "outcome") if choices.layout == LOG else ("student",):
        if not getattr(choices, role):
            headings = listed(sheet.headings)
            return f"Choose the {role} column of {sheet.name}. Its columns are: {headings}."
    return ""


def _lacks_header(sheet: Sheet) -> bool:
    """Questions may be headed 1, 2 and 3, but then no number comes twice."""
    first, *rest = sheet.headings
    numbers = as_numbers([*filter(None, rest)])
    if heading_key(first) in _STUDENT_KEYS or not (numbers == numbers).all():
        return False
    return bool(re.fullmatch(r"\d+", first)) or len({*numbers}) < len(numbers) or 0 in numbers
