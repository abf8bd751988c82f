"""Advice as Orange tables. Each function takes the advice on one exercise or on several."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.step_log import read_step_log
from orangecontrib.edm.api.programs.table import EXERCISE, PROGRAM, STUDENT, VERDICT
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.advice import (
    PASSED,
    MistakeGroup,
    ProgramAdvice,
    ranked_groups,
)
from orangecontrib.edm.core.programs.feedback.habits import kinds_by_student, tries
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT
from orangecontrib.edm.core.programs.languages.checks import Kind

_WHOSE = (PROGRAM, STUDENT, EXERCISE)
_MISTAKE = ("Mistake", "Students", "Programs", "Kind", "Hint", "Hidden", "Key")
_NUMBERS = ("Line", "Students", "Programs", *Kind)


def feedback_table(course: Sequence[ProgramAdvice], show_fix: bool = False) -> Table:
    rows = []
    for advice in course:
        for row, program in enumerate(advice.programs):
            whose = program.name, program.student, advice.kit.exercise
            for remark, place, code, sentence, hint, mistake in advice.told(row):
                said = remark.line, code, sentence, hint, place
                why = remark.explanation.kind.value, remark.evidence
                rows.append((*whose, *said, *why, mistake, remark.fix))
    told = "Line", "Code", "Message", "Hint", "Place", "Kind", "Evidence", "Mistake", "Fix"
    return table_of("Feedback", _WHOSE + (told if show_fix else told[:-1]), rows)


def program_table(course: Sequence[ProgramAdvice]) -> Table:
    rows = []
    for advice in course:
        for row, program in enumerate(advice.programs):
            status = advice.status(row)
            lines = [] if status == PASSED else advice.examination(row).lines[:3]
            mistakes = "; ".join(told.mistake for told in advice.told(row))
            whose = program.name, program.student, advice.kit.exercise
            rows.append((*whose, program.verdict, status, mistakes, ", ".join(map(str, lines))))
    return table_of("Programs", (*_WHOSE, VERDICT, "Status", "Mistakes", "Suspect Lines"), rows)


def mistake_table(course: Sequence[ProgramAdvice]) -> Table:
    rows = []
    for advice in course:
        for group in filter(lambda group: group.students, advice.groups()):
            row, remark = advice.ticked(group)[0]
            program, correct = advice.programs[row], advice.nearest_correct(row, remark)
            example = program.name, remark.line, program.line(remark.line), remark.fix
            nearest = correct[0].code if correct else ""
            rows.append((advice.kit.exercise, *_mistake(group), *example, nearest))
    headings = EXERCISE, *_MISTAKE, PROGRAM, "Line", "Example", "Fix", "Nearest Correct"
    return table_of("Mistakes", headings, rows)


def group_table(course: Sequence[ProgramAdvice]) -> Table:
    rows = []
    for advice in course:
        for group in filter(lambda group: not group.hidden, advice.groups()):
            about = group.name, len(group.students), group.hint
            for row, _ in advice.ticked(group):
                program = advice.programs[row]
                whose = program.name, program.student, advice.kit.exercise
                rows.append((group_label(advice, group.key), *whose, *about))
    return table_of("Groups", ("Group", *_WHOSE, "Sentence", "Students", "Comment"), rows)


def group_label(advice: ProgramAdvice, key: str) -> str:
    """A group's name in a course, which stays the same when its members or its place change."""
    return f"{advice.kit.exercise}: {key}".removeprefix(": ")


def kit_mistake_table(kit: Kit) -> Table:
    return table_of("Mistakes", _MISTAKE, map(_mistake, ranked_groups(kit, kit.mistakes, {})))


def student_table(course: Sequence[ProgramAdvice]) -> Table:
    made: Mapping[str, Counter[str]] = {
        program.author: Counter() for advice in course for program in advice.programs
    }
    for advice in course:
        for student, own in kinds_by_student(advice).items():
            made[student].update(own)
    kinds = [kind.value for kind in Kind if any(kind in own for own in made.values())]
    rows = [(each, *map(made[each].__getitem__, kinds)) for each in sorted(made, key=str.casefold)]
    return table_of("Students", (STUDENT, *kinds), rows)


def step_table(course: Sequence[ProgramAdvice]) -> Table:
    steps = [
        (student, kind.value, f"{advice.kit.exercise}: {kind}", INCORRECT if made else CORRECT)
        for advice in course
        for (student, kind), made in tries(advice).items()
    ]
    seen = {kind for _, kind, _, outcome in steps if outcome == INCORRECT}
    if not seen:
        raise InputError("No mistake was found, so there are no steps.")
    headings = STUDENT, "Kind of Mistake", "Item", "Outcome"
    log = table_of("Steps", headings, [step for step in steps if step[1] in seen])
    return read_step_log(log, *headings[:2], "Outcome", "Item", "", kc_separator="~~")


def table_of(name: str, headings: Sequence[str], rows: Iterable[tuple]) -> Table:
    """Columns have their types even with no rows. Cells past the headings are left out."""
    cells = np.array([row[: len(headings)] for row in rows], object).reshape(-1, len(headings))
    columns = {
        heading: column.astype(int) if heading in _NUMBERS else column
        for heading, column in zip(headings, cells.T, strict=True)
    }
    return make_table(name, columns)


def _mistake(group: MistakeGroup) -> tuple:
    counts = len(group.students), group.programs
    hidden = "yes" if group.hidden else "no"
    return group.name, *counts, group.kind.value, group.hint, hidden, group.key
