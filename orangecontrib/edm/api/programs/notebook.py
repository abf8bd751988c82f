"""A course's feedback together with the names and hints that a workflow keeps."""

from collections.abc import Sequence
from contextlib import suppress

from Orange.data import Table

from orangecontrib.edm.api.programs.course import CourseFeedback
from orangecontrib.edm.api.programs.feedback_tables import table_of
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.advice import STATUSES, MistakeGroup, ProgramAdvice
from orangecontrib.edm.core.programs.feedback.notes import Notes, overlaid
from orangecontrib.edm.core.programs.feedback.program import digest
from orangecontrib.edm.reports.programs.pages import FEEDBACK_PAGES, with_quotes
from orangecontrib.edm.reports.programs.teacher import (
    Listing,
    ShownProgram,
    group_list,
    shown_program,
)

__all__ = [
    "FEEDBACK_PAGES",
    "ClassOverview",
    "Listing",
    "MistakeGroup",
    "Notebook",
    "ShownProgram",
    "group_list",
    "program_list",
    "shown_program",
    "table_of",
    "with_quotes",
]

#: Notes apply again only to programs that resemble their own this much. It is stricter than what a
#: kit asks, since a platform gives every week's download the same name.
_SAME_EXERCISE = 0.9


class Notebook:
    """`stored` is plain data, in which notes on other exercises stay as they are."""

    def __init__(self, course: CourseFeedback, name: str, stored: Sequence[dict]) -> None:
        self.course = course
        self._entries = [_entry(advice, name, stored) for advice in course.advice]
        self._others = [entry for entry in stored if entry not in self._entries]
        for exercise, entry in enumerate(self._entries):
            self.note(exercise, entry["notes"])

    def stored(self) -> list[dict]:
        return [entry for entry in (*self._others, *self._entries) if entry["notes"]]

    def note(self, exercise: int, notes: Notes) -> None:
        entry, kit = self._entries[exercise], self.course.advice[exercise].kit
        self._entries[exercise] = entry | {"notes": overlaid(entry["notes"], notes)}
        kit.notes = overlaid(kit.notes, notes)


class ClassOverview:
    """All that takes time to work out from the notes. The lists have an item for each exercise."""

    def __init__(self, notebook: Notebook, show_fix: bool) -> None:
        self.notebook, course = notebook, notebook.course
        self.summary = course.summary()
        self.groups = [advice.groups() for advice in course.advice]
        self.rows = [*map(_by_need, course.advice)]
        self.feedback = course.feedback(show_fix=show_fix)
        self.mistakes, self.programs = course.mistake_table(), course.program_table()
        self.students, self.steps = course.student_table(), None
        with suppress(InputError):  # There are no steps where no mistake was found.
            self.steps = course.step_table()


def program_list(advice: ProgramAdvice, rows: Sequence[int]) -> Table:
    """Whose these programs are, and how each stands."""
    latest, cells = {*advice.latest().values()}, []
    for row in rows:
        status = advice.status(row) + ("" if row in latest else " (earlier try)")
        cells.append((advice.programs[row].author, status, advice.programs[row].name))
    return table_of("Programs", ("Student", "Status", "Program"), cells)


def _by_need(advice: ProgramAdvice) -> list[int]:
    """The rows of an exercise's programs, those that need the teacher first."""
    latest = {*advice.latest().values()}
    rows = range(len(advice.programs))
    return sorted(rows, key=lambda row: (row not in latest, STATUSES.index(advice.status(row))))


def _entry(advice: ProgramAdvice, name: str, stored: Sequence[dict]) -> dict:
    """The entry of a workflow's notes that was made for this exercise, or else a new one."""
    kit, exercise = advice.kit, digest(advice.kit.exercise or name)
    for entry in stored:
        is_named_so = entry["exercise"] == exercise
        if is_named_so and kit.resemblance(entry["signature"], advice.programs) >= _SAME_EXERCISE:
            return entry
    return {"exercise": exercise, "signature": kit.signature(), "notes": {}}
