"""Giving a block's columns their roles: as the user chose, as on its platform, or by guess."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import kc_columns, own_models
from orangecontrib.edm.core.logs.marks import labels
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.blocks import looks_like_marks
from orangecontrib.edm.core.logs.marks.choices import LOG, StepLogChoices
from orangecontrib.edm.core.logs.marks.layout import Block, Question, Reply
from orangecontrib.edm.core.logs.marks.markbook_columns import find_questions, judge_questions
from orangecontrib.edm.core.logs.marks.markbook_rows import label_rows
from orangecontrib.edm.core.logs.marks.order import guess_order
from orangecontrib.edm.core.logs.marks.platforms import plain_headings
from orangecontrib.edm.core.logs.marks.students import (
    guess_id,
    guess_student,
    is_roster,
    spare_names,
)
from orangecontrib.edm.core.logs.marks.worksheet import MARK
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.marks import full_mark_in_heading, is_full_mark_label, verdicts
from orangecontrib.edm.core.tables.sheet import listed

#: The option that names the columns with each role.
OPTIONS = {
    roles.STUDENT: "student", roles.QUESTION: "item", roles.SKILL: "kc", roles.MARKS: "outcome",
    roles.DATE: "order", roles.ATTEMPT: "attempt", roles.KEPT: "keep_columns",
}  # fmt: skip
_ITEM_PARTS = (
    ("Problem Hierarchy",), ("Problem Name", "problem", "problem id"),
    ("Step Name", "step", "step id"),
)  # fmt: skip
_VERDICT_HEADING = re.compile(r"(?i)correct|right|success|first attempt")


def give_roles(
    block: Block, choices: StepLogChoices, skilled: Collection[str], keyed: Collection[str]
) -> None:
    """`skilled` and `keyed` are the questions that a Q-matrix and a key list, as heading keys."""
    platform, name = block.platform, block.heads.name
    if platform.refusal:
        block.problem = f"{name} looks like {platform.name}. {platform.refusal}"
        return
    if block.cells.problem:
        lacks_header = looks_like_marks(block, block.cells.sheet.header_row - 1)
        block.problem = block.cells.problem + " It seems to have no header." * lacks_header
        return
    if not platform.name and choices.student is None:
        _check_header(block)
    if not len(block.below):
        block.problem = f"{name} has no rows below its header. Check the file, or export it again."
        return

    def settle(role: str, guess: list[int]) -> list[int]:
        chosen = getattr(choices, OPTIONS.get(role, ""), None)
        said = [column for column, own in block.said_columns.items() if own == role]
        guess = sorted(said) or [column for column in guess if column not in block.said_columns]
        if chosen is not None and not said:
            guess = [usual.column_of(block.heads, label) for label in usual.several(chosen)]
        block.columns[role] = guess
        return guess

    find = block.heads.find_all
    block.questions = [*platform.questions(block, plain_headings(block))] if platform.name else []
    student = settle(roles.STUDENT, guess_student(block))
    block.is_log = platform.is_log if platform.name else _is_log(block, choices)
    settle(roles.DATE, guess_order(block))
    settle(roles.CLASS, find(*usual.CLASSES)[:1])
    settle(
        roles.QUIZ,
        [c for c in find(*usual.QUIZZES) if block.is_log or block.usual_kinds[c] > MARK][:1],
    )
    settle(roles.KEPT, find(*usual.GROUPS))
    settle(roles.LEFT_OUT, [])
    is_guessed = student and choices.student is None
    settle(roles.ID, guess_id(block) if is_guessed else [])
    settle(roles.SPARE_NAME, spare_names(block) if is_guessed and not platform.name else [])
    if block.is_log:
        for role, guess in _log_columns(block, has_q_matrix=bool(skilled)).items():
            settle(role, guess)
        _settle_log(block, choices, has_key=bool(keyed))
    else:
        find_questions(block, choices)
        label_rows(block)
        judge_questions(block, choices, skilled, keyed)
    if not student and not block.problem:
        _without_names(block, choices)


def _check_header(block: Block) -> None:
    header = block.header
    said = block.said_rows.get(header)
    if said in (None, roles.QUESTION, roles.STUDENT) and (
        said or not looks_like_marks(block, header)
    ):
        return
    if not said:
        question = (
            "It seems to have no header: its first row holds numbers. Are they a student's marks, "
            "or the headings of questions?"
        )
        replies = Reply("Marks", roles.MARKS), Reply("Headings", roles.QUESTION)
        block.doubts.append(block.doubt(block.on_sheet([header]), question, *replies))
    if said in (None, roles.MARKS, roles.ANSWERS):
        block.area, block.header = block.area._replace(top=header), header - 1
        for cached in ("heads", "below", "usual_kinds"):
            vars(block).pop(cached, None)


def _is_log(block: Block, choices: StepLogChoices) -> bool:
    """A log has a row for each answer, and a markbook a column for each question."""
    if choices.wanted_layout() or roles.QUESTION in block.said_columns.values():
        return choices.wanted_layout() in (LOG, None)
    heads, student = block.heads, block.columns[roles.STUDENT]
    has_item = bool(choices.item or {*heads.find_all(*usual.QUESTIONS)} - {*student})
    has_skill = bool(choices.kc or {*_skill_columns(block)} - {*student})
    has_repeats = not student or not is_roster(block.text(*student))
    outcome = _outcome(block) or heads.find_all(*usual.ANSWERS)
    signs = (has_item or has_skill) + bool(outcome) + has_repeats
    if block.cells.is_turned or sum(map(labels.is_numbered, heads.headings)) > 1:
        return signs == 3 and not block.cells.is_turned
    others = (
        name for column, name in enumerate(heads.headings) if column not in (*student, *outcome)
    )
    return signs > 1 or (bool(outcome) and all(map(labels.names_no_question, others)))


def _outcome(block: Block) -> list[int]:
    """Also under a heading such as "Correct (1/0)" or "Score /4"."""
    stems = [re.split(r"[(\[/]", heading)[0] for heading in block.headings]
    found = block.heads.find_all(*labels.OUTCOMES)
    found += replace(block.heads, headings=stems).find_all(*labels.OUTCOMES)
    return [column for column in found if column not in block.said_columns][:1]


def _skill_columns(block: Block) -> list[int]:
    models = kc_columns(block.heads)
    if models:
        return models[own_models([*models])[0]]
    numbered = [c for c in block.span if labels.is_skill_heading(block.headings[c])]
    named = block.heads.find_all(*usual.SKILLS)[:1]
    return numbered or [
        c for c in block.span for first in named if block.headings[c] == block.headings[first]
    ]


def _log_columns(block: Block, *, has_q_matrix: bool) -> dict[str, list[int]]:
    find, platform = block.heads.find_all, block.platform
    item, quiz = find(*usual.QUESTIONS)[:1], block.columns[roles.QUIZ]
    # A step's name need differ only within its problem. A Q-matrix names items by one column.
    parts = [find(*some)[:1] for some in _ITEM_PARTS]
    if not has_q_matrix and not find("item", "item id") and all(parts[1:]):
        item = [column for part in parts for column in part]
    elif item and quiz and not has_q_matrix:
        # Questions that are only numbered, as Q1 or 1, are other ones in each quiz.
        items = block.text(*item)
        are_numbered = all(len(name) < 4 or labels.is_question_label(name) for name in items.names)
        is_shared = Groups.by(items.codes).varies(block.text(*quiz).codes).any()
        item = quiz + item if are_numbered and is_shared else item
    outcome = [question.column for question in block.questions[:1]] or _outcome(block)
    return {
        roles.QUESTION: find(*platform.item) or item,
        roles.SKILL: [] if has_q_matrix else _skill_columns(block),
        roles.MARKS: outcome if platform.name else _with_part_marks(block, outcome),
        roles.ATTEMPT: [] if platform.sitting else find(*usual.ATTEMPTS)[:1],
        roles.ANSWERS: find(*usual.ANSWERS)[:1],
        roles.KEY: find(*usual.KEYS)[:1],
        roles.FULL: [c for c in block.span if is_full_mark_label(block.headings[c])][:1],
    }


def _settle_log(block: Block, choices: StepLogChoices, *, has_key: bool) -> None:
    """A log's one column of marks, or of answers to mark."""
    columns, headings = block.columns, block.headings
    for row, role in block.said_rows.items():
        block.rows[roles.LEFT_OUT] += [row] * (role == roles.LEFT_OUT)
    if not columns[roles.MARKS]:
        if columns[roles.ANSWERS] and (has_key or columns[roles.KEY]):
            block.questions = [Question(columns[roles.ANSWERS][0], holds_answers=True)]
        else:
            block.problem = _choose(block, "outcome")
            block.problem += " To mark its answers, give a key." * bool(columns[roles.ANSWERS])
        return
    columns[roles.KEY] = []
    outcome = columns[roles.MARKS][0]
    if not block.platform.name:
        block.questions = [Question(outcome, full_mark=full_mark_in_heading(headings[outcome]))]
    block.questions[:] = [replace(block.questions[0], column=outcome, item="", text="")]
    if _VERDICT_HEADING.search(headings[outcome]):
        columns[roles.FULL] = []
    elif not columns[roles.FULL]:
        likely = (c for c in block.span if c != outcome and labels.may_name_full_marks(headings[c]))
        columns[roles.FULL] = [column for column in likely if _bounds_marks(block, column)][:1]
    if not columns[roles.FULL]:
        columns[roles.SCORE] = [c for c in block.heads.find_all("score")[:1] if c != outcome]
    if choices.outcome is None and roles.MARKS not in block.said_columns.values():
        _ask_about_rivals(block, outcome)


def _numbers(block: Block, column: int) -> np.ndarray:
    text = block.text(column)
    return as_numbers(text.names)[text.codes]


def _verdicts(block: Block, column: int) -> np.ndarray:
    text = block.text(column)
    return np.nan_to_num(verdicts(text.names), nan=-1)[text.codes]


def _with_part_marks(block: Block, outcome: list[int]) -> list[int]:
    """A score beside its full mark says more than a column "Correct" that only follows from it."""
    score = block.heads.find_all(*usual.SCORES)[:1]
    full = [c for c in block.span if is_full_mark_label(block.headings[c])]
    if not (score and full and outcome):
        return outcome
    is_full = _numbers(block, score[0]) >= _numbers(block, full[0])
    return score if np.array_equal(_verdicts(block, outcome[0]) == 1, is_full) else outcome


def _bounds_marks(block: Block, column: int) -> bool:
    """Whether a column such as "Total points" belongs to the question, and not to the student."""
    full, points = _numbers(block, column), _numbers(block, block.columns[roles.MARKS][0])
    item = block.columns[roles.QUESTION]
    if not item or np.isnan(full).any() or (points > full).any() or not (points == full).any():
        return False
    return not Groups.by(block.text(*item).codes).varies(full).any()


def _ask_about_rivals(block: Block, outcome: int) -> None:
    """Other columns could be the outcome: beside "Correct", "First Attempt" may be a flag."""
    heads = block.heads
    is_flag = heading_key(heads.headings[outcome]) == "firstattempt"
    rivals = heads.find_all(heads.headings[outcome], *["correct", "is correct"] * is_flag)
    # Beside "Answer" and a score of 0 or 1, "Correct" may be the right answer, such as False.
    if block.columns[roles.ANSWERS] and not block.platform.name:
        rivals += [c for c in heads.find_all(*usual.SCORES) if {*block.text(c).names} == {"0", "1"}]
    names = usual.distinct(heads.headings)
    for rival in rivals:
        differs = _verdicts(block, rival) != _verdicts(block, outcome)
        if differs.any():
            question = (
                "There are two columns that could be the outcome, and they disagree here. Choose "
                f"'{names[outcome]}' or '{names[rival]}'."
            )
            cells = block.on_sheet([block.below[differs.argmax()]], sorted([outcome, rival]))
            replies = (Reply(names[c], options={"outcome": names[c]}) for c in (outcome, rival))
            block.doubts.append(block.doubt(cells, question, *replies))


def _without_names(block: Block, choices: StepLogChoices) -> None:
    """With no column of names, a markbook's rows are students, and perhaps a log's sheets."""
    if not block.is_log and not block.platform.name:
        return
    if not block.is_log or not block.sheet.title or choices.sheet_is_student is False:
        block.problem = _choose(block, "student")
    elif choices.sheet_is_student is None:
        title = block.sheet.title
        question = f"No column names the student. Is each sheet one student, such as '{title}'?"
        replies = (
            Reply(word, options={"sheet_is_student": word == "Yes"}) for word in ("Yes", "No")
        )
        block.doubts.append(block.doubt(block.on_sheet([block.header]), question, *replies))


def _choose(block: Block, what: str) -> str:
    headings = listed(block.headings)
    return f"Choose the {what} column of {block.heads.name}. Its columns are: {headings}."
