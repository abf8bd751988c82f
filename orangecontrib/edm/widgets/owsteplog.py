from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs import StepLogChoices, UnknownFullMarks, write_skills_sheet
from orangecontrib.edm.api.logs.step_log_form import (
    ABOUT_MARKS,
    ReadingAttempt,
    SavedForm,
    attempt_reading,
)
from orangecontrib.edm.widgets.parts.logs.choices_form import ChoicesForm
from orangecontrib.edm.widgets.parts.logs.question_grid import QuestionEditor
from orangecontrib.edm.widgets.parts.logs.reader import LogReader
from orangecontrib.edm.widgets.parts.options import choice_option, saved
from orangecontrib.edm.widgets.parts.style import tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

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
    window_size = (1080, 640)

    class Inputs:
        data = Input("Data", Table, default=True)
        q_matrix = Input("Q-matrix", Table)

    sample_name = saved("simulated_gradebook.csv")
    q_matrix_file = saved({})
    worksheet = choice_option(None, "Sheet", "All the quizzes, or one sheet.")
    chosen = saved({})  # the fields of `StepLogChoices` that the user has set
    question_edits = saved({})  # see core/logs/marks/grid.py
    judged_prints = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.q_matrix: Table | None = None
        self.found = ReadingAttempt()
        self.q_picker = self.extra_picker("q_matrix_file", "Skills sheet (optional)")
        self.q_picker.changed.connect(self.restart)
        self.source_box.add_row(self.q_picker)
        self.source_box.add("worksheet", on_change=self._worksheet_chosen)
        self.form = ChoicesForm(self, self.choose)
        # The control area does not widen when hidden rows appear.
        self.source_box.setMinimumWidth(self.form.marks.sizeHint().width() + 20)

        self.questions = QuestionEditor()
        self.questions.edited.connect(self._edit_questions)
        self.questions.reset.connect(self._reset_questions)
        self.questions.save.connect(self._save_skills)
        self.view = TableView({steps.SCORE: "The mark as a share of the full mark."})
        self.tabs = tabs_of({"Questions": self.questions, "Answers": self.view})
        self.set_main_area(HINT, self.tabs, self.notes)
        self._show_form()
        self.restart()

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
        self.chosen = kept | {name: value}
        self.restart()

    def forget_file(self) -> None:
        """The questions' edits stay, as they are kept for each quiz apart."""
        self.chosen, self.worksheet, self.judged_prints = {}, None, []

    def restart(self) -> None:
        for control in (self.picker, self.controls.use_sample):
            control.setEnabled(self.data is None)
        self.q_picker.setEnabled(self.q_matrix is None)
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
            self.finding.setText(reading.summary() + SKILLS_ADVICE)
        if error and found.questions is None:
            self.content.show_error(error)
        elif error:
            self.finding.setText(
                error + FULL_MARK_ADVICE * isinstance(found.error, UnknownFullMarks)
            )
            self.notes.setPlainText(f"Recognised as: {found.platform}." if found.platform else "")

    def _show_form(self) -> None:
        sheets = self.found.worksheets
        options = {"All quizzes": None} | {name: name for name in sheets}
        self.controls.worksheet.offer(options, self.worksheet if self.worksheet in sheets else None)
        self.source_box.show_row(self.controls.worksheet, len(sheets) > 1)
        has_q_matrix = self.q_matrix is not None or bool(self.q_picker.path)
        self.form.show(self.found, has_q_matrix=has_q_matrix)

    def _keep_edits(self) -> None:
        if self.found.edits is not None:
            self.question_edits = self.found.edits
        # Version 0.1.0 stored the ticked columns. Which were unticked shows only once the file is
        # read, so this part of the migration cannot be in `migrate_settings`.
        grid = self.found.questions
        if "questions" in self.chosen and grid is not None:
            rows = np.flatnonzero(grid.used != (grid.doubts == ""))
            used = grid.used[rows].tolist()
            self.question_edits = grid.edited(self.question_edits, rows, "used", used)
            self.chosen = {key: old for key, old in self.chosen.items() if key != "questions"}

    def _edit_questions(self, places: list[int], field: str, values: list[Any]) -> None:
        grid = self.questions.model.grid
        self.question_edits = grid.edited(self.question_edits, places, field, values)
        self.restart()

    def _reset_questions(self) -> None:
        self.question_edits = self.questions.model.grid.forgotten(self.question_edits)
        self.restart()

    def _save_skills(self) -> None:
        grid = self.questions.model.grid
        items, skills = grid.items[grid.used], grid.skills[grid.used]
        in_use = self.q_picker.path
        self.save_file(
            "Save Skills Sheet",
            Path(in_use or "skills").stem + ".csv",
            lambda path, _progress: write_skills_sheet(path, items, skills),
            beside=in_use or self.picker.path,
        )

    def _worksheet_chosen(self) -> None:
        self.chosen = {}
        self.restart()


if __name__ == "__main__":
    WidgetPreview(OWStepLog).run()
