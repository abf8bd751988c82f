from functools import partial
from typing import Any

from AnyQt.QtCore import QSignalBlocker
from AnyQt.QtWidgets import QCheckBox, QDoubleSpinBox
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_log import ReadingAttempt, Source, examine_own_table
from orangecontrib.edm.core.logs.marks.choices import (
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    StepLogChoices,
    several,
)
from orangecontrib.edm.widgets.parts.controls import CheckList, Choice
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES, LogReader

HINT = (
    "Choose or drop a table of students' answers, or connect one to Data. It may have a row for "
    "each answer, or be a gradebook with a column for each question.\n\n"
    "Connect filtered steps from a reader to count their opportunities again."
)
LAYOUTS = {"A row for each answer": LOG, "A column for each question": GRADEBOOK}
SEPARATORS = {"Guess": None, "One skill a cell": "", **{s: s for s in ";,|+/_"}, "Space": " "}
COLUMNS = {
    "student": ("Student:", "The column that says who answered."),
    "kc": ("Skill:", "The column that names the skill, or skills, that the answer needed."),
    "outcome": ("Outcome:", "The column that says whether the answer was right, or its score."),
    "item": ("Item:", "The column that names the question."),
    "order": ("Order:", "A time or number that puts each student's rows in the order of practice."),
}
MOST_LISTED = 200


class OWStepLog(LogReader):
    name = "Step Log"
    description = "Turn your own table of answers, or a gradebook, into steps."
    icon = "icons/step-log.svg"
    priority = 20
    keywords = "gradebook, spreadsheet, csv, q-matrix, assistments, recount, opportunities, file"
    sample_name = "simulated_gradebook.csv"

    class Inputs:
        data = Input("Data", Table, default=True)
        q_matrix = Input("Q-matrix", Table)

    q_matrix_file = Setting({}, schema_only=True)
    worksheet = Setting(None, schema_only=True)
    chosen = Setting({}, schema_only=True)  # the fields of `StepLogChoices` that the user has set

    def __init__(self) -> None:
        super().__init__(HINT, {})
        self.data: Table | None = None
        self.q_matrix: Table | None = None
        self.findings = ReadingAttempt()
        self.q_picker = FilePicker(
            self,
            "q_matrix_file",
            file_types=FILE_TYPES,
            prompt="Q-matrix (optional)",
            optional=True,
            takes_drops=False,
        )
        self.q_picker.changed.connect(self.restart)
        self.source_box.layout().addWidget(self.q_picker)

        self.form = self.add_form("Columns")
        self.fields: dict[str, Any] = {}
        self.worksheets = Choice("The sheet that holds the answers.", self._worksheet_chosen)
        self.form.addRow("Sheet:", self.worksheets)
        self._add(Choice, "layout", "Layout:", "How the table holds the answers.")
        for name, (label, tooltip) in COLUMNS.items():
            self._add(Choice, name, label, tooltip)
        self.form.addRow("Dates:", self.dates)
        self._add(Choice, "kc_separator", "Split skills at:", "What parts the skills in one cell.")
        self._add(CheckList, "questions", "Questions:", "They count as done from left to right.")
        self._add(CheckList, "correct", "Correct:", "Tick the values that mean a right answer.")
        self.has_pass_mark = QCheckBox("Pass mark:", toolTip="Judge answers by their score.")
        self.pass_mark = QDoubleSpinBox(maximum=1e6, value=1, keyboardTracking=False)
        self.pass_mark.setToolTip("The lowest score that counts as a right answer.")
        self.has_pass_mark.clicked.connect(self._pass_mark_changed)
        self.pass_mark.valueChanged.connect(self._pass_mark_changed)
        self.form.addRow(self.has_pass_mark, self.pass_mark)
        self.merge = QCheckBox("Merge an answer's rows, if it has one for each skill")
        self.merge.setToolTip("Left apart, such rows give away each other's outcome.")
        self.merge.clicked.connect(partial(self.choose, "merge"))
        self.form.addRow(self.merge)
        self._add(CheckList, "keep_columns", "Also keep:", "Further columns, such as the class.")
        gui.rubber(self.controlArea)
        # The control area does not widen when hidden rows appear.
        self.source_box.setMinimumWidth(self.form.parentWidget().sizeHint().width())
        self._show_form()
        self.restart()

    def _add(self, kind: type, name: str, label: str, tooltip: str) -> None:
        self.fields[name] = kind(tooltip, partial(self.choose, name))
        self.form.addRow(label, self.fields[name])

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.q_matrix
    def set_q_matrix(self, q_matrix: Table | None) -> None:
        self.q_matrix = q_matrix

    def choose(self, name: str, value: object) -> None:
        """Set one of the `StepLogChoices`. What was said of the old outcomes goes with them."""
        judging = ("correct", "pass_mark")
        void = judging if name in ("layout", "outcome", *judging) else ()
        if name == "questions":  # keeping what is unticked lets next week's questions in
            name, value = "leave_out", sorted({*self.findings.headings} - {*value})  # type: ignore[misc]
        kept = {key: old for key, old in self.chosen.items() if key not in void}
        self.setter("chosen")(kept | {name: value})

    def forget_file(self) -> None:
        self.chosen, self.worksheet = {}, None

    def restart(self) -> None:
        for control in (self.picker, self.controls.use_sample):
            control.setEnabled(self.data is None)
        self.q_picker.setEnabled(self.q_matrix is None)
        source: Source = self.path() if self.data is None else self.data
        if self.data is None and not source:
            self.clear()
            return
        q_matrix = self.q_picker.path or None if self.q_matrix is None else self.q_matrix
        choices = StepLogChoices(**self.chosen, day_first=self.day_first)
        self.run(partial(examine_own_table, source, choices, q_matrix, self.worksheet))

    def show_result(self, findings: ReadingAttempt | None) -> None:
        self.findings = findings or ReadingAttempt()
        reading = self.findings.reading
        self._show_form()
        self.content.show_content(reading is not None)
        if reading is None:
            self.view.set_table(None)
        else:
            domain = reading.data.domain
            found = [steps.find_column(domain, role) for role in ("student", "item")]
            shown = [*found, *steps.kc_columns(domain), domain.class_var]
            self.view.set_table(reading.data, [column.name for column in shown if column])
        self.show_reading(reading, self.findings.error)
        if self.findings.error:
            self.content.show_error(self.findings.error)

    def send_report(self) -> None:
        if self.reading is not None:
            shown = [(COLUMNS[name][0][:-1], self.fields[name]) for name in COLUMNS]
            self.report_text([(label, c.currentText()) for label, c in shown if not c.isHidden()])
        super().send_report()

    def _show_form(self) -> None:
        found, choices = self.findings, self.findings.choices
        headings = [name for name in dict.fromkeys(found.headings) if name]
        layouts = LAYOUTS | ({"Steps: recount opportunities": STEP_TABLE} if found.is_steps else {})
        self.fields["layout"].offer(layouts, choices.layout)
        for name in COLUMNS:
            current = several(getattr(choices, name))
            none = "(as the rows stand)" if name == "order" else "(none)"
            options: dict[str, object] = {none: ""} | {heading: heading for heading in headings}
            if len(current) > 1:
                options[" + ".join(current)] = current
            self.fields[name].offer(options, current if len(current) > 1 else "".join(current))
        self.fields["kc_separator"].offer(SEPARATORS, choices.kc_separator)
        self.fields["questions"].offer(headings, choices.questions or ())
        few = 0 < len(found.outcomes) <= MOST_LISTED
        self.fields["correct"].offer(found.outcomes if few else (), found.correct)
        spare = found.spare_headings()
        self.fields["keep_columns"].offer(spare, choices.keep_columns)
        self.worksheets.offer({name: name for name in found.worksheets}, found.worksheet)
        self.merge.setChecked(choices.merge)
        self.has_pass_mark.setChecked(choices.pass_mark is not None)
        self.pass_mark.setEnabled(choices.pass_mark is not None)
        if choices.pass_mark is not None:
            with QSignalBlocker(self.pass_mark):
                self.pass_mark.setValue(choices.pass_mark)

        is_log, is_gradebook = choices.layout == LOG, choices.layout == GRADEBOOK
        is_own = is_log or is_gradebook
        shown = {
            "layout": choices.layout is not None,
            "student": is_own,
            "kc": is_log and self.q_matrix is None and not self.q_picker.path,
            "outcome": is_log,
            "item": is_log,
            "order": is_own,
            "kc_separator": is_own,
            "questions": is_gradebook,
            "correct": few,
            "keep_columns": is_own and bool(spare),
        }
        for name, is_shown in shown.items():
            self.show_row(self.form, self.fields[name], is_shown)
        self.show_row(self.form, self.worksheets, len(found.worksheets) > 1)
        self.show_row(self.form, self.dates, is_own and bool(choices.order))
        self.show_row(self.form, self.pass_mark, bool(found.outcomes))
        self.show_row(self.form, self.merge, is_log)
        self.form.parentWidget().setVisible(bool(choices.layout or found.worksheets))

    def _worksheet_chosen(self, name: object) -> None:
        self.chosen = {}
        self.setter("worksheet")(name)

    def _pass_mark_changed(self) -> None:
        self.choose("pass_mark", self.pass_mark.value() if self.has_pass_mark.isChecked() else None)


if __name__ == "__main__":
    WidgetPreview(OWStepLog).run()
