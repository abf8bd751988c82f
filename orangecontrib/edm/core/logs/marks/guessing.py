"""Giving a block's columns their roles: as the user said, as on its platform, or by guess."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import kc_columns, own_models
from orangecontrib.edm.core.logs.marks.choices import LOG
from orangecontrib.edm.core.logs.marks.labels import (
    LIKE_FULL_MARKS,
    OUTCOMES,
    QUESTION_LABEL,
    SKILL_HEADING,
    has_numbered_questions,
    names_no_question,
)
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    ATTEMPT,
    CLASS,
    DATE,
    FULL,
    ID,
    KEPT,
    KEY,
    LEFT_OUT,
    MARKS,
    QUESTION,
    QUIZ,
    SCORE,
    SITTING,
    SKILL,
    SPARE_NAME,
    STUDENT,
    Block,
    Question,
    Reply,
)
from orangecontrib.edm.core.logs.marks.markbook_columns import find_questions, judge_questions
from orangecontrib.edm.core.logs.marks.markbook_rows import label_rows
from orangecontrib.edm.core.logs.marks.order import guess_order
from orangecontrib.edm.core.logs.marks.students import (
    guess_id,
    guess_student,
    is_roster,
    spare_names,
)
from orangecontrib.edm.core.logs.marks.worksheet import MARK
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.headings import column_of, distinct, several
from orangecontrib.edm.core.tables.marks import full_mark_in_heading, is_full_mark_label, verdicts
from orangecontrib.edm.core.tables.sheet import listed

#: The option that names the columns with each role.
OPTIONS = {
    STUDENT: "student", QUESTION: "item", SKILL: "kc", MARKS: "outcome", DATE: "order",
    ATTEMPT: "attempt", KEPT: "keep_columns",
}  # fmt: skip


def give_roles(block: Block, skilled: Collection[str], keyed: Collection[str]) -> None:
    """`skilled` and `keyed` are the questions that a Q-matrix and a key list, as heading keys."""
    if not len(block.below):
        name = block.heads.name
        block.problem = f"{name} has no rows below its header. Check the file, or export it again."
        return
    student = _settle(block, STUDENT, guess_student(block))
    block.is_log = _is_log(block) if block.is_own else bool(block.platform.item)
    _settle(block, DATE, guess_order(block))
    _settle(block, CLASS, block.find(*usual.CLASSES)[:1])
    quizzes = [c for c in block.find(*usual.QUIZZES) if block.is_log or block.kinds[c] > MARK]
    _settle(block, QUIZ, quizzes[:1])
    _settle(block, KEPT, block.find(*usual.GROUPS))
    _settle(block, LEFT_OUT, [])
    is_guessed = student and block.choices.student is None
    _settle(block, ID, guess_id(block) if is_guessed else [])
    _settle(block, SPARE_NAME, spare_names(block) if is_guessed and block.is_own else [])
    if block.is_log:
        _label_log(block, has_q_matrix=bool(skilled))
        _find_marks_of_log(block, has_key=bool(keyed))
    else:
        find_questions(block)
        if block.questions:
            label_rows(block)
        judge_questions(block, skilled, keyed)
    # With no column of names, each row of someone's own markbook is a student.
    if not (student or block.problem) and (block.is_log or not block.is_own):
        _ask_if_sheet_is_student(block)


def _settle(block: Block, role: str, guess: list[int]) -> list[int]:
    """What the user has said of cells outranks an option, and that outranks the guess."""
    chosen = getattr(block.choices, OPTIONS.get(role, ""), None)
    columns = guess if chosen is None else [column_of(block.heads, c) for c in several(chosen)]
    block.columns[role] = block.told(role) or [c for c in columns if c not in block.said_columns]
    return block.columns[role]


def _is_log(block: Block) -> bool:
    """A log has a row for each answer, and a markbook a column for each question."""
    choices, student = block.choices, block.columns[STUDENT]
    if choices.wanted_layout() or block.cells.is_turned:
        return choices.wanted_layout() == LOG
    if block.told(QUESTION):
        return True
    topics = {*block.find(*usual.QUESTIONS), *_skill_columns(block)} - {*student}
    outcome = _outcome(block) or block.find(*usual.ANSWERS)
    has_repeats = not student or not is_roster(block.text(*student))
    signs = bool(choices.item or choices.kc or topics) + bool(outcome) + has_repeats
    if has_numbered_questions(block.heads):
        return signs == 3
    others = (block.headings[each] for each in {*block.span} - {*student, *outcome})
    return signs > 1 or (bool(outcome) and all(map(names_no_question, others)))


def _outcome(block: Block) -> list[int]:
    """Also under a heading such as "Correct (1/0)" or "Score /4"."""
    stems = [re.split(r"[(\[/]", heading)[0] for heading in block.headings]
    return (block.find(*OUTCOMES) or replace(block.heads, headings=stems).find_all(*OUTCOMES))[:1]


def _skill_columns(block: Block) -> list[int]:
    models = kc_columns(block.heads)
    if models:
        return models[own_models([*models])[0]]
    numbered = [column for column in block.span if SKILL_HEADING.match(block.headings[column])]
    return numbered or block.find(*(block.headings[each] for each in block.find(*usual.SKILLS)[:1]))


def _label_log(block: Block, *, has_q_matrix: bool) -> None:
    find, quiz = block.find, block.columns[QUIZ]
    item = find(*usual.QUESTIONS)[:1]
    problem = find("Problem Name", "problem", "problem id")[:1]
    step = find("Step Name", "step", "step id")[:1]
    # A step's name need differ only within its problem. A Q-matrix names items by one column.
    if problem and step and not (has_q_matrix or find("item", "item id")):
        item = find("Problem Hierarchy") + problem + step
    elif item and quiz and not has_q_matrix:
        # Questions that are only numbered, as Q1 or 1, are other ones in each quiz.
        items = block.text(*item)
        are_numbered = all(len(name) < 4 or QUESTION_LABEL.match(name) for name in items.names)
        if are_numbered and Groups.by(items.codes).varies(block.text(*quiz).codes).any():
            item = quiz + item
    _settle(block, QUESTION, find(*block.platform.item) or item)
    _settle(block, SKILL, [] if has_q_matrix else _skill_columns(block))
    _settle(block, ATTEMPT, [] if SITTING in block.platform.beside else find(*usual.ATTEMPTS)[:1])
    _settle(block, ANSWERS, find(*usual.ANSWERS)[:1])
    _settle(block, KEY, find(*usual.KEYS)[:1])
    _settle(block, FULL, find(*filter(is_full_mark_label, block.headings))[:1])
    block.rows[LEFT_OUT] = [row for row, role in block.said_rows.items() if role == LEFT_OUT]


def _find_marks_of_log(block: Block, *, has_key: bool) -> None:
    """A log has one column of marks, or of answers to mark."""
    columns = block.columns
    if not block.is_own:
        outcome = _settle(block, MARKS, [block.questions[0].column])
        block.questions = [Question(c, beside=block.questions[0].beside) for c in outcome[:1]]
    else:
        outcome = _settle(block, MARKS, _with_part_marks(block, _outcome(block)))
        block.questions = [_marks_of_own_log(block, column) for column in outcome[:1]]
    if not outcome and columns[ANSWERS] and (has_key or columns[KEY]):
        block.questions = [Question(columns[ANSWERS][0], holds_answers=True)]
    elif not outcome:
        advice = " To mark its answers, give a key." if columns[ANSWERS] else ""
        block.problem = _choose(block, "outcome") + advice


def _marks_of_own_log(block: Block, outcome: int) -> Question:
    columns, heading = block.columns, block.headings[outcome]
    if re.search(r"(?i)correct|right|success|first attempt", heading):
        columns[FULL] = []
    elif not columns[FULL]:
        likely = block.find(*filter(LIKE_FULL_MARKS.match, block.headings))
        columns[FULL] = [each for each in likely if _bounds_marks(block, each, outcome)][:1]
    if not columns[FULL]:
        columns[SCORE] = [column for column in block.find("score")[:1] if column != outcome]
    if block.choices.outcome is None and not block.told(MARKS):
        _ask_about_rivals(block, outcome)
    return Question(outcome, full_mark=full_mark_in_heading(heading))


def _numbers(block: Block, column: int) -> np.ndarray:
    return block.cells.points[block.cells.codes[block.below, column]]


def _is_right(block: Block, column: int) -> np.ndarray:
    text = block.text(column)
    return (verdicts(text.names) == 1)[text.codes]


def _with_part_marks(block: Block, outcome: list[int]) -> list[int]:
    """A score beside its full mark says more than a column "Correct" that only follows from it."""
    score, full = block.find(*usual.SCORES)[:1], block.columns[FULL]
    if not (score and full and outcome):
        return outcome
    is_full = _numbers(block, *score) >= _numbers(block, full[0])
    return score if (_is_right(block, *outcome) == is_full).all() else outcome


def _bounds_marks(block: Block, column: int, outcome: int) -> bool:
    """Whether a column such as "Total points" belongs to the question, and not to the student."""
    full, points, item = _numbers(block, column), _numbers(block, outcome), block.columns[QUESTION]
    if not item or column == outcome or (points > full).any() or not (points == full).any():
        return False
    return not Groups.by(block.text(*item).codes).varies(full).any()


def _ask_about_rivals(block: Block, outcome: int) -> None:
    """Other columns could be the outcome: beside "Correct", "First Attempt" may be a flag."""
    rivals = block.find(block.headings[outcome])
    if outcome in block.find("first attempt"):
        rivals += block.find("correct", "is correct")
    # Beside "Answer" and a score of 0 or 1, "Correct" may be the right answer, such as False.
    if block.columns[ANSWERS]:
        rivals += [c for c in block.find(*usual.SCORES) if {*block.text(c).names} == {"0", "1"}]
    names = distinct(block.headings)
    for rival in rivals:
        differing = block.below[_is_right(block, rival) != _is_right(block, outcome)].tolist()
        if differing:
            block.ask(
                block.on_sheet(differing[:1], sorted([outcome, rival])),
                "There are two columns that could be the outcome, and they disagree here. Choose "
                f"'{names[outcome]}' or '{names[rival]}'.",
                *(Reply(names[c], options={"outcome": names[c]}) for c in (outcome, rival)),
            )


def _ask_if_sheet_is_student(block: Block) -> None:
    title, is_student = block.sheet.title, block.choices.sheet_is_student
    if not (block.is_log and title) or is_student is False:
        block.problem = _choose(block, "student")
    elif is_student is None:
        block.ask(
            block.on_sheet([block.header]),
            f"No column names the student. Is each sheet one student, such as '{title}'?",
            Reply("Yes", options={"sheet_is_student": True}),
            Reply("No", options={"sheet_is_student": False}),
        )


def _choose(block: Block, what: str) -> str:
    headings = listed(block.headings)
    return f"Choose the {what} column of {block.heads.name}. Its columns are: {headings}."
