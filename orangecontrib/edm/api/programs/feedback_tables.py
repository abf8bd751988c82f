"""Advice as Orange tables. Each function takes the advice on one exercise or on several."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.programs.table import EXERCISE, PROGRAM, STUDENT, VERDICT
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.programs.feedback.advice import PASSED, Advice, Group, kit_groups
from orangecontrib.edm.core.programs.feedback.kit import Kit

_WHOSE = {PROGRAM: str, STUDENT: str, EXERCISE: str}
_MISTAKE = {"Mistake": str, "Students": int, "Programs": int, "Kind": str, "Hint": str}
_MISTAKE |= {"Hidden": str, "Key": str}


def feedback_table(course: Sequence[Advice], show_fix: bool = False) -> Table:
    rows = []
    for advice in course:
        for row, program in enumerate(advice.programs):
            whose = program.name, program.student, advice.kit.exercise
            for finding, place, code, sentence, hint, mistake in advice.told(row):
                said = finding.line, code, sentence, hint, place
                why = finding.explanation.kind.value, finding.evidence
                rows.append((*whose, *said, *why, finding.fix, mistake))
    told = {"Line": int, "Code": str, "Message": str, "Hint": str, "Place": str}
    columns = _WHOSE | told | {"Kind": str, "Evidence": str, "Fix": str, "Mistake": str}
    return _table("Feedback", columns, rows, () if show_fix else ("Fix",))


def program_table(course: Sequence[Advice]) -> Table:
    rows = []
    for advice in course:
        for row, program in enumerate(advice.programs):
            status, examination = advice.status(row), advice.examinations[row]
            lines = examination.lines[:3] if examination and status != PASSED else []
            mistakes = "; ".join(told.mistake for told in advice.told(row))
            whose = program.name, program.student, advice.kit.exercise
            rows.append((*whose, program.verdict, status, mistakes, ", ".join(map(str, lines))))
    columns = _WHOSE | dict.fromkeys((VERDICT, "Status", "Mistakes", "Suspect Lines"), str)
    return _table("Programs", columns, rows)


def mistake_table(course: Sequence[Advice]) -> Table:
    rows = []
    for advice in course:
        for group in advice.groups():
            row, finding = group.examples[0]
            program, correct = advice.programs[row], advice.nearest_correct(row, finding)
            example = program.name, finding.line, program.line(finding.line), finding.fix
            nearest = correct.code if correct else ""
            rows.append((advice.kit.exercise, *_mistake(group), *example, nearest))
    example_columns = {PROGRAM: str, "Line": int, "Example": str, "Fix": str}
    columns = {EXERCISE: str} | _MISTAKE | example_columns | {"Nearest Correct": str}
    return _table("Mistakes", columns, rows)


def kit_mistake_table(kit: Kit) -> Table:
    return _table("Mistakes", _MISTAKE, map(_mistake, kit_groups(kit)))


def _mistake(group: Group) -> tuple:
    counts = len(group.students), group.programs
    hidden = "yes" if group.hidden else "no"
    return group.name, *counts, group.kind.value, group.hint, hidden, group.key


def _table(
    name: str, columns: Mapping[str, type], rows: Iterable[tuple], without: Sequence[str] = ()
) -> Table:
    """The types make the columns the same when there are no rows."""
    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    return make_table(
        name,
        {
            heading: np.array(values, object if kind is str else kind)
            for (heading, kind), values in zip(columns.items(), cells, strict=True)
            if heading not in without
        },
    )
