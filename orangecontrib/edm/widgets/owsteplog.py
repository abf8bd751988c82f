from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTabWidget, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_log_form import (
    ABOUT_MARKS,
    ReadingAttempt,
    SavedForm,
    attempt_reading,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.skills import write_skills_sheet
from orangecontrib.edm.core.tables.marks import UnknownFullMarks
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.logs.choices_form import ChoicesForm
from orangecontrib.edm.widgets.parts.logs.question_grid import QuestionEditor
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES, LogReader

HINT = (
    "Choose or drop your gradebook, a quiz exported from Moodle, Canvas, Forms or the like, or any "
    "table of answers. A workbook, a folder or several files are read as one term.\n\n"
    "Connect filtered answers from a reader to count their tries again."
)
SKILLS_ADVICE = " To tell skills apart, type one beside each question."
FULL_MARK_ADVICE = " Type them under Full Mark below, or press Highest Is Full."


class OWStepLog(LogReader):
    name = "Step Log"
    description = "Read a gradebook, a school platform's quiz, or your own table of answers."
    icon = "icons/step-log.svg"
    priority = 20
    keywords = (
        "gradebook, quiz, marks, grades, test, spreadsheet, excel, csv, file, moodle, canvas, "
        "google forms, microsoft forms, gradescope, blackboard, brightspace, d2l, kahoot, webwork, "
        "assistments, skills, q-matrix, recount, opportunities"
    )
    takes_several_files = True

    class Inputs:
        data = Input("Data", Table, default=True)
        q_matrix = Input("Q-matrix", Table)

    class Error(LogReader.Error):
        not_saved = Msg("{}")

    sample_name = Setting("simulated_gradebook.csv", schema_only=True)
    q_matrix_file = Setting({}, schema_only=True)
    worksheet = Setting(None, schema_only=True)
    chosen = Setting({}, schema_only=True)  # the fields of `StepLogChoices` that the user has set
    question_edits = Setting({}, schema_only=True)  # see core/logs/marks/grid.py
    judged_prints = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__(HINT, {steps.SCORE: "The mark as a share of the full mark."})
        self.data: Table | None = None
        self.q_matrix: Table | None = None
        self.found = ReadingAttempt()
        self.q_picker = FilePicker(
            self,
            "q_matrix_file",
            file_types=FILE_TYPES,
            prompt="Skills sheet (optional)",
            optional=True,
            takes_drops=False,
        )
        self.q_picker.changed.connect(self.restart)
        self.source_box.layout().addWidget(self.q_picker)
        self.worksheets = Choice("All the quizzes, or one sheet.", self._worksheet_chosen)
        self.form = ChoicesForm(self, self.choose, self.worksheets)
        gui.rubber(self.controlArea)
        # The control area does not widen when hidden rows appear.
        self.source_box.setMinimumWidth(self.form.marks.parentWidget().sizeHint().width() + 20)
        self._show_form()
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1080, 640)

    def results_view(self) -> QWidget:
        self.questions = QuestionEditor()
        self.questions.edited.connect(self._edit_questions)
        self.questions.reset.connect(self._reset_questions)
        self.questions.save.connect(self._ask_to_save)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.questions, "Questions")
        self.tabs.addTab(self.view, "Answers")
        return self.tabs

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.q_matrix
    def set_q_matrix(self, q_matrix: Table | None) -> None:
        self.q_matrix = q_matrix

    def choose(self, name: str, value: object) -> None:
        """Set one of the `StepLogChoices`. What was said of the old outcomes goes with them."""
        judging = ("correct", "pass_mark")
        is_replaced = name in ("layout", "outcome", *judging)
        void = judging if is_replaced or self.found.has_unfit_choice else ()
        if name in ABOUT_MARKS:
            self.judged_prints = self.found.prints
        kept = {key: old for key, old in self.chosen.items() if key not in void}
        self.setter("chosen")(kept | {name: value})

    def forget_file(self) -> None:
        """The questions' edits stay, as they are kept for each quiz apart."""
        self.chosen, self.worksheet, self.judged_prints = {}, None, []

    def restart(self) -> None:
        for control in (self.picker, self.controls.use_sample):
            control.setEnabled(self.data is None)
        self.q_picker.setEnabled(self.q_matrix is None)
        self.Error.not_saved.clear()
        if self.data is None and not self.paths():
            self.clear()
            return
        source = self.paths() if self.data is None else self.data
        q_matrix = self.q_picker.path or None if self.q_matrix is None else self.q_matrix
        choices = StepLogChoices(**self.chosen, day_first=self.day_first, encoding=self.encoding)
        form = SavedForm(choices, self.worksheet, self.question_edits, self.judged_prints)
        self.run(partial(attempt_reading, source, form, q_matrix))

    def show_result(self, result: ReadingAttempt | None) -> None:
        found = self.found = result or ReadingAttempt()
        reading, error = found.reading, str(found.error or "")
        self._keep_edits()
        self._show_form()
        self.questions.set_grid(found.questions)
        if reading is None:
            self.view.set_table(None)
        else:
            domain = reading.data.domain
            named = [steps.find_column(domain, role) for role in ("student", "item", "score")]
            shown = [*named[:2], *steps.kc_columns(domain), domain.class_var, named[2]]
            self.view.set_table(reading.data, [column.name for column in shown if column])
        self.show_reading(reading, error)
        self.content.show_content(reading is not None or found.questions is not None)
        if reading or found.questions:
            self.tabs.setTabEnabled(0, found.questions is not None)
            self.tabs.setTabEnabled(1, reading is not None)
        if reading and found.questions and not any(found.questions.skills):
            self.summary.setText(reading.summary() + SKILLS_ADVICE)
        if error and found.questions is None:
            self.content.show_error(error)
        elif error:
            self.summary.setText(
                error + FULL_MARK_ADVICE * isinstance(found.error, UnknownFullMarks)
            )
            self.notes.setPlainText(f"Recognised as: {found.platform}." if found.platform else "")

    def save_skills(self, path: str | Path) -> None:
        if (grid := self.found.questions) is not None:
            self.Error.not_saved.clear()
            try:
                write_skills_sheet(path, grid.items[grid.used], grid.skills[grid.used])
            except InputError as error:
                self.Error.not_saved(str(error))

    def send_report(self) -> None:
        if self.reading is not None:
            self.report_text(self.form.chosen_columns())
        super().send_report()

    def _show_form(self) -> None:
        sheets = self.found.worksheets
        options = {"All quizzes": None} | {name: name for name in sheets}
        self.worksheets.offer(options, self.worksheet if self.worksheet in sheets else None)
        has_q_matrix = self.q_matrix is not None or bool(self.q_picker.path)
        self.form.show(self.found, has_q_matrix=has_q_matrix)

    def _keep_edits(self) -> None:
        if self.found.edits is not None:
            self.question_edits = self.found.edits
        # Version 0.1.0 stored the ticked columns. Which were unticked shows only once the file is
        # read, so this part of the migration cannot be in `migrate_settings`.
        if "questions" in self.chosen and (grid := self.found.questions) is not None:
            rows = np.flatnonzero(grid.used != (grid.doubts == ""))
            used = grid.used[rows].tolist()
            self.question_edits = grid.edited(self.question_edits, rows, "used", used)
            self.chosen = {key: old for key, old in self.chosen.items() if key != "questions"}

    def _edit_questions(self, places: list[int], field: str, values: list[Any]) -> None:
        if (grid := self.found.questions) is not None:
            self.setter("question_edits")(grid.edited(self.question_edits, places, field, values))

    def _reset_questions(self) -> None:
        if (grid := self.found.questions) is not None:
            self.setter("question_edits")(grid.forgotten(self.question_edits))

    def _ask_to_save(self) -> None:
        in_use = self.q_picker.path
        name = Path(in_use or "skills").stem + ".csv"
        path = ask_where_to_save(self, "Save Skills Sheet", name, in_use or self.picker.path)
        if path:
            self.save_skills(path)

    def _worksheet_chosen(self, name: object) -> None:
        self.chosen = {}
        self.setter("worksheet")(name)


if __name__ == "__main__":
    WidgetPreview(OWStepLog).run()
