"""Each answer's skills: typed for its question, from a Q-matrix, or as its table gives them."""

import re

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import kc_cell, unite_rows
from orangecontrib.edm.core.logs.marks.answers import Answers
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.judging import item_places
from orangecontrib.edm.core.logs.marks.layout import SKILL
from orangecontrib.edm.core.logs.marks.quiz import end_to_end
from orangecontrib.edm.core.logs.marks.skills import QMatrix, read_skills
from orangecontrib.edm.core.students.kcs import SEPARATOR
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded, same_text
from orangecontrib.edm.core.tables.sheet import listed

Q_MATRIX_MODEL = "Q-matrix"
ALL_QUESTIONS, OTHER_QUESTIONS = "all questions", "other questions"


def skills_of(
    answers: Answers, is_used: np.ndarray, choices: StepLogChoices, q_matrix: QMatrix | None
) -> tuple[str, Coded]:
    """The skill model's name, and the skills of every answer. `is_used` marks items."""
    items, notes, quizzes = answers.items, answers.log.account, answers.quizzes
    typed = {item: skills for item, skills in choices.skills.items() if skills}
    if q_matrix is not None:
        model, kcs = Q_MATRIX_MODEL, recoded(items.codes, _looked_up(answers, q_matrix))
        notes.notes += q_matrix.notes
    else:
        has_some = typed or any(quiz.labels.get(SKILL) for quiz in quizzes)
        usual = OTHER_QUESTIONS if has_some else ALL_QUESTIONS
        model = quizzes[0].model if len({quiz.model for quiz in quizzes}) == 1 else "Skills"
        kcs = end_to_end(
            [quiz.labels.get(SKILL) or same_text(usual, len(quiz.row)) for quiz in quizzes]
        )
        if not has_some:
            notes.notes.append(
                "All questions count as one skill. To tell skills apart, type them beside the "
                "questions, or add a skills sheet (Q-matrix)."
            )
    if typed:
        own = np.full(len(items.names), -1)
        own[item_places(answers, typed)] = len(kcs.names) + np.arange(len(typed))
        cells = [
            kc_cell(re.split(r"[;\n]", s) if isinstance(s, str) else s) for s in typed.values()
        ]
        codes = np.where(own[items.codes] < 0, kcs.codes, own[items.codes])
        kcs = read_skills([recoded(codes, [*kcs.names, *cells])], "", notes)
    if answers.questions or q_matrix is not None or typed:
        is_named = ((kcs.names != "") & (kcs.names != OTHER_QUESTIONS))[kcs.codes]
        is_lacking = is_used & (np.bincount(items.codes[is_named], minlength=len(is_used)) == 0)
        if is_lacking.any():
            fate = "left out" if "" in kcs.names else f"counted as '{OTHER_QUESTIONS}'"
            notes.caution(f"Without a skill yet, and so {fate}: {listed(items.names[is_lacking])}.")
    return model, kcs


def skills_by_item(items: Coded, kcs: Coded) -> np.ndarray:
    """For each item, the skills of any of its answers, parted by semicolons."""
    groups = Groups.by(items.codes)
    united = unite_rows(groups, kcs)
    unnamed = (ALL_QUESTIONS, OTHER_QUESTIONS)
    texts = ["" if cell in unnamed else cell.replace(SEPARATOR, "; ") for cell in united.names]
    skills = np.full(len(items.names), "", dtype=object)
    skills[items.codes[groups.first]] = np.array(texts, dtype=object)[united.codes]
    return skills


def _looked_up(answers: Answers, q_matrix: QMatrix) -> np.ndarray:
    """Each item's skills, by its name with its quiz or, where that is no guess, without."""
    if answers.log.items is None:
        sheet = answers.quizzes[0].block.heads
        raise InputError(
            f"Choose the item column of {sheet.name}. Its columns are: {listed(sheet.headings)}."
        )
    kcs = q_matrix.kcs_of(answers.listed_as(q_matrix.items.names))
    if (kcs == "").all():
        raise InputError(
            f"{q_matrix.name} gives a skill to none of the items. It lists "
            f"{listed(q_matrix.items.names, 3)}, while the answers are to "
            f"{listed(answers.items.names, 3)}. Name the items alike or, if the first column holds "
            "skills, head it 'Skill'."
        )
    return kcs
