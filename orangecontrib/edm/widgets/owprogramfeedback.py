from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.programs.course import course_feedback
from orangecontrib.edm.api.programs.kit import read_feedback_kit
from orangecontrib.edm.api.programs.notebook import Notebook, Overview, program_labels
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.programs.feedback.pages import with_code
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice, expert_box
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.programs.advice_view import AdviceView
from orangecontrib.edm.widgets.parts.programs.handout_buttons import HandoutButtons
from orangecontrib.edm.widgets.parts.programs.mistake_list import MistakeList
from orangecontrib.edm.widgets.parts.programs.side_by_side import program_list, split
from orangecontrib.edm.widgets.parts.style import ContentOrHint, Finding
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = "Connect the Data from the Program Reader: one exercise's programs, or a whole course's."
STATUS = (
    "passed: it passed its tests.\ntold: the student gets advice.\n"
    "to look at: it failed or seems wrong, and nothing is sure enough to tell.\n"
    "nothing found: it has no verdict, and no known mistake."
)


class OWProgramFeedback(BackgroundWidget):
    name = "Program Feedback"
    description = "Tell each student which line is wrong, and see the class's common mistakes."
    icon = "icons/program-feedback.svg"
    priority = 115
    keywords = (
        "feedback, mistakes, bugs, hints, comments, marking, autograder, kit, programs, code, "
        "Python, C, Java, Moodle, Canvas"
    )

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        feedback = Output("Feedback", Table, default=True)
        mistakes = Output("Mistakes", Table)
        programs = Output("Programs", Table)
        students = Output("Students", Table)
        steps = Output("Steps", Table)

    class Error(BackgroundWidget.Error):
        not_saved = Msg("{}")

    kit_files = Setting({}, schema_only=True)
    add_to_kit = Setting(True, schema_only=True)
    show_fix = Setting(False, schema_only=True)
    known_names = Setting("", schema_only=True)
    #: The teacher's names, hints, merges and hidden mistakes, with an entry for each exercise.
    notes = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.notebook: Notebook | None = None
        self.overview: Overview | None = None
        self.exercise = 0
        self._add_controls()

        self.mistakes = MistakeList()
        self.mistakes.selected.connect(self._mistake_selected)
        self.mistakes.noted.connect(self._note)
        self.mistakes.finished.connect(self._refresh)
        self.examples = program_list(TableView(), self._show_program)
        self.programs = program_list(TableView({"Status": STATUS}), self._show_program)
        self.tabs = QTabWidget()
        self.tabs.addTab(split(Qt.Vertical, {self.mistakes: 400, self.examples: 170}), "Mistakes")
        self.tabs.addTab(self.programs, "Programs")
        self.tabs.setTabToolTip(0, "The class's mistakes, and the programs that have each.")
        self.tabs.setTabToolTip(1, "Every program. Last tries that are left for you come first.")
        self.tabs.currentChanged.connect(self._show_program)
        self.advice_view, self.finding = AdviceView(), Finding()
        self.content = ContentOrHint(
            split(Qt.Horizontal, {self.tabs: 380, self.advice_view: 700}), HINT
        )
        self.mainArea.layout().addWidget(self.finding)
        self.mainArea.layout().addWidget(self.content, 1)

    def sizeHint(self) -> QSize:
        return QSize(1340, 640)

    def _add_controls(self) -> None:
        self.exercise_box = gui.vBox(self.controlArea, "Exercise")
        self.exercise_choice = Choice("Which exercise's mistakes to show.", self._exercise_chosen)
        self.exercise_box.layout().addWidget(self.exercise_choice)
        self.exercise_box.hide()

        box = gui.vBox(self.controlArea, "Earlier Kit")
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
        box.layout().addWidget(self.picker)
        tooltip = "Learn from these programs too. The kit's file changes only if you save over it."
        gui.checkBox(
            box,
            self,
            "add_to_kit",
            "Add these programs to it",
            tooltip=tooltip,
            callback=self.restart,
        )

        box = gui.vBox(self.controlArea, "Save")
        tooltip = "Also give each student their line as a correct program has it."
        gui.checkBox(
            box, self, "show_fix", "Show students the fix", tooltip=tooltip, callback=self._refresh
        )
        self.handouts = HandoutButtons(self)
        self.handouts.troubled.connect(lambda text: self.Error.not_saved(text, shown=bool(text)))
        box.layout().addWidget(self.handouts)

        tooltip = "Names that the course supplies, which are not to count as undefined."
        gui.lineEdit(
            expert_box(self.controlArea),
            self,
            "known_names",
            label="Supplied names:",
            tooltip=tooltip,
            callback=self.restart,
        )
        gui.rubber(self.controlArea)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def restart(self) -> None:
        self.controls.add_to_kit.setEnabled(bool(self.picker.paths))
        self.notebook = None
        self.mistakes.setEnabled(False)  # a note made now would miss the result that is coming
        if self.data is None:
            self.clear()
        else:
            choices = self.picker.paths, self.add_to_kit, self.known_names, self.notes
            self.run(partial(_examine, self.data, *choices, self.show_fix))

    def show_result(self, result: tuple[Notebook, Overview] | None) -> None:
        self.notebook, self.overview = result or (None, None)
        course = self.notebook.course if self.notebook else None
        exercises = (
            [advice.kit.exercise or "(unnamed)" for advice in course.advice] if course else []
        )
        self.exercise = self.exercise if self.exercise < len(exercises) else 0
        self.exercise_choice.offer({name: at for at, name in enumerate(exercises)}, self.exercise)
        self.exercise_box.setVisible(len(exercises) > 1)
        self.finding.setText(self.overview.summary if self.overview else "")
        self.show_notes(course.notes if course else [])
        self.content.show_content(course is not None)
        self.handouts.set_course(course)
        self.mistakes.setEnabled(course is not None)
        self._exercise_chosen(self.exercise)
        self._send()

    def send_report(self) -> None:
        if self.notebook is None or self.overview is None:
            return
        self.report_paragraph(escape(self.overview.summary))
        for advice, groups in zip(self.notebook.course.advice, self.overview.groups, strict=True):
            items = (
                f"<li><b>{with_code(each.name)}</b>: {counted(len(each.students), 'student')}. "
                f"{with_code(each.hint)}</li>"
                for each in groups
                if not each.hidden
            )
            self.report_raw(f"<p>{escape(advice.kit.exercise)}</p><ol>{''.join(items)}</ol>")

    def onDeleteWidget(self) -> None:
        self.handouts.job.shutdown()
        super().onDeleteWidget()

    def _exercise_chosen(self, exercise: Any) -> None:
        self.exercise, overview = exercise, self.overview
        groups = overview.groups[exercise] if overview else []
        self.programs.set_table(None)  # or its old selection would be looked up in the new exercise
        self.mistakes.show_groups(groups)
        if overview:
            self.programs.set_table(overview.programs[exercise].table)
            self.programs.select_rows([0])
        if overview and not groups:
            self.tabs.setCurrentIndex(1)

    def _mistake_selected(self) -> None:
        table = None
        if self.notebook and (chosen := self.mistakes.chosen()):
            advice = self.notebook.course.advice[self.exercise]
            lines = np.array([finding.line for _, finding in chosen[0].examples])
            labels = program_labels(advice, [row for row, _ in chosen[0].examples])
            table = make_table("Examples", {"Line": lines} | labels)
        self.examples.set_table(table)
        self.examples.select_rows([0])
        self._show_program()

    def _show_program(self) -> None:
        self.advice_view.show_nothing()
        if self.notebook is None or self.overview is None:
            return
        shown: Sequence[tuple[int, Any]]
        if self.tabs.currentIndex() == 0:
            examples = [each for group in self.mistakes.chosen()[:1] for each in group.examples]
            shown = [examples[at] for at in self.examples.selected_rows() if at < len(examples)]
        else:
            rows = self.overview.programs[self.exercise].rows
            shown = [(rows[at], None) for at in self.programs.selected_rows()]
        for row, finding in shown:
            advice = self.notebook.course.advice[self.exercise]
            self.advice_view.show_program(advice, row, finding, show_fix=self.show_fix)

    def _note(self, key: str, fields: dict) -> None:
        if self.notebook is not None:
            self.notebook.note(self.exercise, key, fields)
            self.notes = self.notebook.stored()

    def _refresh(self) -> None:
        if (notebook := self.notebook) is None:
            self.restart()
        else:
            overview = partial(notebook.overview, show_fix=self.show_fix)
            self.run(lambda _progress: (notebook, overview()))

    def _send(self) -> None:
        tables = self.overview.tables if self.overview else {}
        for name in "feedback", "mistakes", "programs", "students", "steps":
            getattr(self.Outputs, name).send(tables.get(name))


def _examine(
    data: Table,
    kit_files: Sequence[str],
    learn: bool,
    known_names: str,
    notes: list[dict],
    show_fix: bool,
    progress: Progress,
) -> tuple[Notebook, Overview]:
    kits = map(read_feedback_kit, kit_files)
    course = course_feedback(data, kits, learn=learn, known_names=known_names, progress=progress)
    notebook = Notebook(course, data.name, notes)
    return notebook, notebook.overview(show_fix=show_fix)


if __name__ == "__main__":
    WidgetPreview(OWProgramFeedback).run(read_program_sample("Average of the Marks (Java)"))
