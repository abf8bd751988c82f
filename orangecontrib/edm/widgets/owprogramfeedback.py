from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QFileDialog, QPushButton, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.edm.api import Progress, holds_set, listed
from orangecontrib.edm.api.programs.course import CourseFeedback, course_feedback
from orangecontrib.edm.api.programs.kit import FeedbackKit, read_feedback_kit
from orangecontrib.edm.api.programs.notebook import (
    FEEDBACK_PAGES,
    ClassOverview,
    Notebook,
    Notes,
    group_list,
)
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.widgets.parts.background import BackgroundWidget, SideJob
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.dialogs import (
    ask_for_folder,
    ask_to_replace,
    ask_where_to_save,
    start_folder,
)
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import saved, switch_option, text_option
from orangecontrib.edm.widgets.parts.programs.group_panel import GroupPanel
from orangecontrib.edm.widgets.parts.style import plain_label

HINT = "Connect the Data from the Program Reader: one exercise's programs, or a whole course's."
PAGES, PRINTOUT, COMMENTS, WORKSHEET, LECTURE, KIT = (
    "A Page for Each Student…",
    "All Pages, to Print…",
    "A Sheet of Comments…",
    "Comments in the LMS's Sheet…",
    "Top Five for a Lecture…",
    "Kit…",
)
#: The tooltip of each button, and the file that it suggests; none where it asks for a folder.
BUTTONS = {
    PAGES: ("A web page for each student, in a folder.", ""),
    PRINTOUT: ("One web page that prints a sheet for each student.", "feedback.html"),
    COMMENTS: ("A sheet with one comment for each student.", "comments.csv"),
    WORKSHEET: (
        "Choose the LMS's sheet of grades, then save a copy with the comments in it, to upload.",
        "grades with comments.csv",
    ),
    LECTURE: ("The five most common mistakes, with examples and no names.", "mistakes.html"),
    KIT: ("The mistakes and your hints, for next year or an autograder.", "kit.json"),
}


class HandoutButtons(QWidget):
    """Its owner has the setting `show_fix`, and calls `job.shutdown` when it is deleted."""

    troubled = Signal(str)  # what went wrong, or no text once that is over

    def __init__(self, owner: OWWidget) -> None:
        super().__init__()
        self._owner = owner
        self.course: CourseFeedback | None = None
        self.job = SideJob(self._done, self._failed)
        self.setLayout(QVBoxLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        for text, (tooltip, _) in BUTTONS.items():
            button = QPushButton(text, toolTip=tooltip, autoDefault=False)
            button.clicked.connect(lambda _, text=text: self._ask(text))
            self.layout().addWidget(button)
        self.outcome = plain_label()
        self.layout().addWidget(self.outcome)
        self.set_course(None)

    def set_course(self, course: CourseFeedback | None) -> None:
        self.course = course
        self.setEnabled(course is not None and self.job.task is None)

    def save(self, what: str, path: Path, grade_sheet: str = "") -> None:
        course, fix = self.course, self._owner.show_fix
        assert course is not None
        earlier = f"The folder {path.name} already holds feedback pages."
        if (
            what == PAGES
            and holds_set(path, FEEDBACK_PAGES)
            and not ask_to_replace(self._owner, earlier)
        ):
            return
        first, *more = course.kits.values()
        # For a single file, the Save dialog has already asked about replacing it.
        writers: dict[str, Callable[[Progress], Any]] = {
            PAGES: lambda progress: course.write_pages(
                path, show_fix=fix, replace=True, progress=progress
            ),
            PRINTOUT: lambda _: course.write_pages(path, show_fix=fix, replace=True),
            COMMENTS: lambda _: course.write_comments(path, show_fix=fix, replace=True),
            WORKSHEET: lambda _: course.fill_sheet(path, grade_sheet, fix, replace=True),
            LECTURE: lambda _: course.write_lecture(path, replace=True),
            KIT: lambda _: course.save_kits(path) if more else first.save(path),
        }
        self.troubled.emit("")
        self.outcome.setText("Saving…")
        self.setEnabled(False)
        self.job.run(lambda progress: (what, path, writers[what](progress)))

    def _ask(self, what: str) -> None:
        assert self.course is not None
        folder, name = start_folder(self._owner), BUTTONS[what][1]
        sheet = ""
        if what == WORKSHEET:
            sheet, _ = QFileDialog.getOpenFileName(self, "The LMS's sheet of grades", str(folder))
            if not sheet:
                return
        if not name or (what == KIT and len(self.course.kits) > 1):
            path = ask_for_folder(self._owner, "Save in")
        else:
            path = ask_where_to_save(self._owner, "Save", name)
        if path:
            self.save(what, path, sheet)

    def _done(self, result: tuple[str, Path, Any]) -> None:
        what, path, written = result
        unplaced, caution = written if what == WORKSHEET else ([], "")
        if unplaced:
            self.troubled.emit(f"The sheet has no row of their own for: {listed(unplaced)}.")
        self.outcome.setText(f"Saved to {path.name}. {caution}")
        self.setEnabled(self.course is not None)

    def _failed(self, message: str) -> None:
        self.outcome.clear()
        self.setEnabled(self.course is not None)
        self.troubled.emit(message)


class OWProgramFeedback(BackgroundWidget):
    name = "Program Feedback"
    description = "Tell each student what is wrong, and comment once for a whole group."
    icon = "icons/program-feedback.svg"
    priority = 115
    keywords = (
        "feedback, groups, mistakes, bugs, hints, comments, marking, autograder, kit, programs, "
        "code, Python, C, Java, Moodle, Canvas"
    )
    window_size = (1340, 640)

    class Inputs:
        data = Input("Data", Table)
        kit = Input("Kit", FeedbackKit, auto_summary=False)

    class Outputs:
        feedback = Output("Feedback", Table, default=True)
        groups = Output("Groups", Table)
        mistakes = Output("Mistakes", Table)
        programs = Output("Programs", Table)
        students = Output("Students", Table)
        steps = Output("Steps", Table)

    class Error(BackgroundWidget.Error):
        not_saved = Msg("{}")

    kit_files = saved({})
    add_to_kit = switch_option(
        True,
        "Add these programs to it",
        "Learn from these programs too. The kit's file changes only if you save over it.",
    )
    show_fix = switch_option(
        False,
        "Show students the fix",
        "Also give each student their line as a correct program has it.",
    )
    known_names = text_option(
        "", "Supplied names", "Names that the course supplies, which are not to count as undefined."
    )
    #: The teacher's comments, names, merges and ticks, with an entry for each exercise.
    notes = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.kit: FeedbackKit | None = None
        self.notebook: Notebook | None = None
        self.overview: ClassOverview | None = None
        self.exercise = 0
        self._add_controls()

        self.panel = GroupPanel()
        self.panel.noted.connect(self._note)
        self.panel.finished.connect(self._refresh)
        self.set_main_area(HINT, self.panel)

    def _add_controls(self) -> None:
        self.exercise_box = self.option_box("Exercise")
        self.exercise_choice = Choice("Which exercise's groups to show.", self._exercise_chosen)
        self.exercise_box.add_row(self.exercise_choice)
        self.exercise_box.hide()

        self.picker = FilePicker(
            self,
            "kit_files",
            file_types="Kits (*.json)",
            prompt="None",
            optional=True,
            several=True,
        )
        self.picker.changed.connect(self.restart)
        self.picker.setMaximumWidth(250)
        box = self.option_box("Earlier Kit")
        box.add_row(self.picker)
        box.add("add_to_kit")

        self.handouts = HandoutButtons(self)
        self.handouts.troubled.connect(lambda text: self.Error.not_saved(text, shown=bool(text)))
        self.option_box("Save", "show_fix", on_change=self._refresh).add_row(self.handouts)
        self.expert_options("known_names")

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.kit
    def set_kit(self, kit: FeedbackKit | None) -> None:
        self.kit = kit

    def restart(self) -> None:
        self.controls.add_to_kit.setEnabled(bool(self.picker.paths or self.kit))
        self.notebook = None
        self.panel.setEnabled(False)  # A note made now would miss the result that is coming.
        if self.data is None:
            self.clear()
        else:
            choices = self.picker.paths, self.kit, self.add_to_kit, self.known_names, self.notes
            self.run(partial(_examine, self.data, *choices, self.show_fix))

    def show_result(self, overview: ClassOverview | None) -> None:
        self.overview, self.notebook = overview, overview.notebook if overview else None
        course = self.notebook.course if self.notebook else None
        exercises = [name or "(unnamed)" for name in course.kits] if course else []
        self.exercise = self.exercise if self.exercise < len(exercises) else 0
        self.exercise_choice.offer({name: at for at, name in enumerate(exercises)}, self.exercise)
        self.exercise_box.setVisible(len(exercises) > 1)
        self.finding.setText(overview.summary if overview else "")
        self.show_notes(course.notes if course else [])
        self.content.show_content(course is not None)
        self.handouts.set_course(course)
        self.panel.setEnabled(course is not None)
        self._exercise_chosen(self.exercise)
        self.send_from(overview, "feedback", "groups", "mistakes", "programs", "students", "steps")

    def report_result(self) -> None:
        for advice in self.notebook.course.advice if self.notebook else ():
            self.report_raw(group_list(advice))

    def onDeleteWidget(self) -> None:
        self.handouts.job.shutdown()
        super().onDeleteWidget()

    def _exercise_chosen(self, exercise: Any) -> None:
        self.exercise, overview = exercise, self.overview
        self.panel.show_fix = self.show_fix
        if overview:
            self.panel.show_groups(
                overview.notebook.course.advice[exercise], overview.lists[exercise]
            )
        else:
            self.panel.show_groups(None, [])

    def _note(self, notes: Notes) -> None:
        if self.notebook is not None:
            self.notebook.note(self.exercise, notes)
            self.notes = self.notebook.stored()

    def _refresh(self) -> None:
        notebook, show_fix = self.notebook, self.show_fix
        if notebook is None:
            self.restart()
        else:
            self.run(lambda _progress: ClassOverview(notebook, show_fix))


def _examine(
    data: Table,
    kit_files: Sequence[str],
    kit_of_rules: FeedbackKit | None,
    learn: bool,
    known_names: str,
    notes: list[dict],
    show_fix: bool,
    progress: Progress,
) -> ClassOverview:
    kits = filter(None, [*map(read_feedback_kit, kit_files), kit_of_rules])
    course = course_feedback(data, kits, learn=learn, known_names=known_names, progress=progress)
    return ClassOverview(Notebook(course, data.name, notes), show_fix)


if __name__ == "__main__":
    WidgetPreview(OWProgramFeedback).run(read_program_sample("Average of the Marks (Java)"))
