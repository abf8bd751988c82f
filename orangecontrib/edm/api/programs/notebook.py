"""A course's feedback together with the names and hints that a workflow keeps."""

from collections.abc import Sequence
from contextlib import suppress

from Orange.data import Table

from orangecontrib.edm.api.programs.course import CourseFeedback
from orangecontrib.edm.api.programs.feedback_tables import table_of
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.advice import (
    NO_REMARK,
    STATUSES,
    TO_LOOK_AT,
    TOLD,
    MistakeGroup,
    ProgramAdvice,
)
from orangecontrib.edm.core.programs.feedback.notes import (
    OWN_GROUP,
    PERSONAL,
    Notes,
    overlaid,
    own_group,
    personal,
    unticking,
)
from orangecontrib.edm.core.programs.feedback.program import digest
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.reports.programs.pages import FEEDBACK_PAGES, with_quotes
from orangecontrib.edm.reports.programs.teacher import (
    Listing,
    ShownProgram,
    group_list,
    shown_program,
)

__all__ = [
    "FEEDBACK_PAGES",
    "OWN_GROUP",
    "PERSONAL",
    "ClassOverview",
    "Listing",
    "MistakeGroup",
    "Notebook",
    "Notes",
    "ProgramAdvice",
    "ShownProgram",
    "group_list",
    "own_group",
    "personal",
    "program_list",
    "shown_program",
    "table_of",
    "unticking",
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
        kit.add_notes(notes)


class ClassOverview:
    """All that takes time to work out from the notes."""

    def __init__(self, notebook: Notebook, show_fix: bool) -> None:
        self.notebook, course = notebook, notebook.course
        self.summary = course.summary()
        #: For each exercise, its groups, and then two lists of programs that are no groups.
        self.lists = [*map(_groups_and_lists, course.advice)]
        self.feedback, self.groups = course.feedback(show_fix=show_fix), course.group_table()
        self.mistakes, self.programs = course.mistake_table(), course.program_table()
        self.students, self.steps = course.student_table(), None
        with suppress(InputError):  # There are no steps where no mistake was found.
            self.steps = course.step_table()


def program_list(advice: ProgramAdvice, rows: Sequence[int]) -> Table:
    """Whose these programs are, and how each stands."""
    latest, cells = {*advice.latest().values()}, []
    for row in rows:
        status = advice.status(row) + ("" if row in latest else " (earlier try)")
        cells.append((advice.programs[row].author, status))
    return table_of("Programs", ("Student", "Status"), cells)


def _groups_and_lists(advice: ProgramAdvice) -> list[MistakeGroup]:
    """The lists have no key. In them, the programs that need the teacher come first."""
    latest, groups = {*advice.latest().values()}, advice.groups()
    rows = range(len(advice.programs))
    need = [(row not in latest, STATUSES.index(advice.status(row))) for row in rows]
    everyone = sorted(rows, key=need.__getitem__)
    grouped = {row for group in groups if group.is_common for row, _ in advice.ticked(group)}
    rest = [
        row for row in everyone if row not in grouped and advice.status(row) in (TO_LOOK_AT, TOLD)
    ]
    for name, own in ("Wrong, and in no group with others", rest), ("All programs", everyone):
        students = {advice.programs[row].author for row in own}
        examples = [(row, NO_REMARK) for row in own]
        groups.append(MistakeGroup("", Kind.OTHER, name, "", False, {name}, students, 0, examples))
    return groups


def _entry(advice: ProgramAdvice, name: str, stored: Sequence[dict]) -> dict:
    """The entry of a workflow's notes that was made for this exercise, or else a new one."""
    kit, exercise = advice.kit, digest(advice.kit.exercise or name)
    for entry in stored:
        is_named_so = entry["exercise"] == exercise
        if is_named_so and kit.resemblance(entry["signature"], advice.programs) >= _SAME_EXERCISE:
            return entry
    return {"exercise": exercise, "signature": kit.signature(), "notes": {}}
