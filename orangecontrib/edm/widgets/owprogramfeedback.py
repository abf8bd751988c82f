from collections.abc import Sequence
from functools import partial
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QTextEdit
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api import Progress
from orangecontrib.edm.api.programs.course import course_feedback
from orangecontrib.edm.api.programs.kit import FeedbackKit, read_feedback_kit
from orangecontrib.edm.api.programs.notebook import (
    ClassOverview,
    Notebook,
    ShownProgram,
    group_list,
    program_list,
    shown_program,
)
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import saved, switch_option, text_option
from orangecontrib.edm.widgets.parts.programs.code_view import SideBySide, program_view, split
from orangecontrib.edm.widgets.parts.programs.handout_buttons import HandoutButtons
from orangecontrib.edm.widgets.parts.programs.mistake_list import MistakeList
from orangecontrib.edm.widgets.parts.style import tabs_of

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
    window_size = (1340, 640)

    class Inputs:
        data = Input("Data", Table)
        kit = Input("Kit", FeedbackKit, auto_summary=False)

    class Outputs:
        feedback = Output("Feedback", Table, default=True)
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
    #: The teacher's names, hints, merges and hidden mistakes, with an entry for each exercise.
    notes = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.kit: FeedbackKit | None = None
        self.notebook: Notebook | None = None
        self.overview: ClassOverview | None = None
        self.exercise = 0
        self._add_controls()

        self.mistakes = MistakeList()
        self.mistakes.selected.connect(self._mistake_selected)
        self.mistakes.noted.connect(self._note)
        self.mistakes.finished.connect(self._refresh)
        self.examples = program_view({"Status": STATUS}, self._show_program)
        self.programs = program_view({"Status": STATUS}, self._show_program)
        by_mistake = split(Qt.Vertical, {self.mistakes: 400, self.examples: 170})
        self.tabs = tabs_of({"Mistakes": by_mistake, "Programs": self.programs})
        self.tabs.setTabToolTip(0, "The class's mistakes, and the programs that have each.")
        self.tabs.setTabToolTip(1, "Every program. Last tries that are left for you come first.")
        self.tabs.currentChanged.connect(self._show_program)
        self.message = QTextEdit(readOnly=True, acceptDrops=False, undoRedoEnabled=False)
        self.message.setToolTip("What this student is told, and the evidence for it.")
        self.message.document().setDefaultStyleSheet("code { background: rgba(128,128,128,45) }")
        self.code = SideBySide()
        details = split(Qt.Vertical, {self.message: 170, self.code: 420})
        self.set_main_area(HINT, split(Qt.Horizontal, {self.tabs: 380, details: 700}))

    def _add_controls(self) -> None:
        self.exercise_box = self.option_box("Exercise")
        self.exercise_choice = Choice("Which exercise's mistakes to show.", self._exercise_chosen)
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
        self.mistakes.setEnabled(False)  # A note made now would miss the result that is coming.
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
        self.mistakes.setEnabled(course is not None)
        self._exercise_chosen(self.exercise)
        self.send_from(overview, "feedback", "mistakes", "programs", "students", "steps")

    def report_result(self) -> None:
        for advice in self.notebook.course.advice if self.notebook else ():
            self.report_raw(group_list(advice))

    def onDeleteWidget(self) -> None:
        self.handouts.job.shutdown()
        super().onDeleteWidget()

    def _exercise_chosen(self, exercise: Any) -> None:
        self.exercise, overview = exercise, self.overview
        groups = overview.groups[exercise] if overview else []
        self.programs.set_table(None)  # Its old selection must not be looked up in this exercise.
        self.mistakes.show_groups(groups)
        if overview:
            advice = overview.notebook.course.advice[exercise]
            self.programs.set_table(program_list(advice, overview.rows[exercise]))
            self.programs.select_rows([0])
        if overview and not groups:
            self.tabs.setCurrentIndex(1)

    def _mistake_selected(self) -> None:
        table, chosen = None, self.mistakes.chosen()
        if self.notebook and chosen:
            advice = self.notebook.course.advice[self.exercise]
            table = program_list(advice, [row for row, _ in chosen[0].examples])
        self.examples.set_table(table)
        self.examples.select_rows([0])
        self._show_program()

    def _show_program(self) -> None:
        chosen: list[tuple[int, Any]] = []
        if self.tabs.currentIndex() == 0:
            examples = [each for group in self.mistakes.chosen()[:1] for each in group.examples]
            chosen = [examples[at] for at in self.examples.selected_rows() if at < len(examples)]
        elif self.overview:
            rows = self.overview.rows[self.exercise]
            chosen = [(rows[at], None) for at in self.programs.selected_rows()]
        shown = ShownProgram()
        if self.notebook and chosen:
            advice = self.notebook.course.advice[self.exercise]
            shown = shown_program(advice, *chosen[0], self.show_fix)
        self.message.setHtml(shown.message)
        self.code.program.show_lines(*shown.program)
        self.code.similar.show_lines(*shown.correct)

    def _note(self, key: str, fields: dict) -> None:
        if self.notebook is not None:
            self.notebook.note(self.exercise, {key: fields})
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
