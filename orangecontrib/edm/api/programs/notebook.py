"""A course's feedback together with the names and hints that a workflow keeps."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from Orange.data import Table

from orangecontrib.edm.api.programs.course import CourseFeedback
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.programs.feedback.advice import STATUSES, Advice, Group
from orangecontrib.edm.core.programs.feedback.likeness import notebook_entry
from orangecontrib.edm.core.programs.feedback.notes import overlaid, with_note


class ProgramList(NamedTuple):
    """An exercise's programs, those that need the teacher first."""

    rows: list[int]
    table: Table


class Overview(NamedTuple):
    """All that takes time to work out from the notes. The lists have an item for each exercise."""

    summary: str
    groups: list[list[Group]]
    programs: list[ProgramList]
    tables: dict[str, Table | None]


class Notebook:
    """`stored` is plain data, in which notes on other exercises stay as they are."""

    def __init__(self, course: CourseFeedback, name: str, stored: Sequence[dict]) -> None:
        self.course = course
        self._entries = [notebook_entry(advice, name, stored) for advice in course.advice]
        self._others = [entry for entry in stored if entry not in self._entries]
        self._kit_notes = [advice.kit.notes for advice in course.advice]
        for advice, entry in zip(course.advice, self._entries, strict=True):
            advice.kit.notes = overlaid(advice.kit.notes, entry["notes"])
            advice.correct_programs()  # it remembers them, so that showing one is quick

    def stored(self) -> list[dict]:
        return [entry for entry in (*self._others, *self._entries) if entry["notes"]]

    def note(self, exercise: int, key: str, fields: Mapping[str, Any]) -> None:
        entry = self._entries[exercise]
        notes = with_note(entry["notes"], key, **fields)
        self._entries[exercise] = entry | {"notes": notes}
        self.course.advice[exercise].kit.notes = overlaid(self._kit_notes[exercise], notes)

    def overview(self, *, show_fix: bool) -> Overview:
        course, feedback = self.course, self.course.feedback(show_fix=show_fix)
        return Overview(
            course.summary(),
            [each.groups() for each in course.advice],
            [*map(_program_list, course.advice)],
            {
                "feedback": feedback,
                "mistakes": course.mistake_table(),
                "programs": course.program_table(),
                "students": course.student_table(),
                "steps": course.step_table() if len(feedback) else None,
            },
        )


def program_labels(advice: Advice, rows: Sequence[int]) -> dict[str, list[str]]:
    """Columns that say whose programs these are."""
    programs = [advice.programs[row] for row in rows]
    students = {"Student": [each.student for each in programs]}
    named = students if any(each.student for each in programs) else {}
    return named | {"Program": [each.name for each in programs]}


def _program_list(advice: Advice) -> ProgramList:
    statuses, latest = (
        [*map(advice.status, range(len(advice.programs)))],
        {*advice.latest().values()},
    )
    rows = sorted(
        range(len(statuses)), key=lambda r: (r not in latest, STATUSES.index(statuses[r]))
    )
    shown = [statuses[row] + " (earlier try)" * (row not in latest) for row in rows]
    return ProgramList(
        rows, make_table("Programs", {"Status": shown} | program_labels(advice, rows))
    )
