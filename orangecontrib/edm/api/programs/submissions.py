"""A table of programs, and a rule model, as the plain data that feedback works on."""

from collections import Counter
from typing import Any

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.programs.feedback.advice import Program
from orangecontrib.edm.core.programs.feedback.inspection import MistakeRule
from orangecontrib.edm.core.programs.feedback.knowledge import Submission
from orangecontrib.edm.core.programs.reading.columns import STUDENT_HEADINGS, verdict_word
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

#: A rule less accurate than this would make feedback too sure about too many correct programs.
LEAST_RULE_ACCURACY = 0.98


def programs_of(data: Table, code: str | None = None) -> list[Program]:
    codes = text_column(data, names.require_code(data, code)).cells()
    verdicts = names.verdicts(data)
    if data.domain.class_var is None:  # as in a data frame, or a file with no roles
        words = map(verdict_word, names.texts(data, names.VERDICT))
        verdicts = np.array([word * (word in (CORRECT, INCORRECT)) for word in words], object)
    order = names.find_column(data, names.ATTEMPT)
    numbered = order is not None and order.is_continuous
    attempts = np.nan_to_num(data.get_column(order)) if numbered else np.zeros(len(data))
    titles = names.program_names(data)
    # A program with no student is told apart by its name, so no two may share one.
    students, times = names.texts(data, *STUDENT_HEADINGS), Counter(titles)
    unique = [
        title if student or times[title] == 1 else f"{title} (row {row})"
        for row, (title, student) in enumerate(zip(titles, students, strict=True), 1)
    ]
    return list(map(Program, unique, students, verdicts, codes, attempts.tolist()))


def submissions_of(programs: list[Program]) -> list[Submission]:
    """Where no student is named, copies of one program count as one student's."""
    return [(each.code, each.verdict, each.student or (each.code,)) for each in programs]


def mistake_rules(model: Any) -> list[MistakeRule]:
    """Those of an `ABCN2eModel`'s n-rules that are confirmed, accurate and about patterns alone."""
    found, incorrect = [], model.order[0]
    for rule in model.rule_list:
        wrong, covered = int(rule.distinct[incorrect]), int(rule.distinct.sum())
        sure = rule.confirmed and wrong >= LEAST_RULE_ACCURACY * covered
        variables = [model.domain.attributes[each.column] for each in rule.selectors]
        if sure and rule.prediction == incorrect and all(map(pattern_forms, variables)):
            has: list[int] = []
            lacks: list[int] = []
            for variable, (_, op, value) in zip(variables, rule.selectors, strict=True):
                present = (variable.values[int(value)] == "yes") == (op == "==")
                (has if present else lacks).append(int(pattern_forms(variable)[0].key))
            found.append(MistakeRule(tuple(has), tuple(lacks), wrong, covered - wrong))
    return found
