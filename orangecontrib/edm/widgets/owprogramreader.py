import os
from functools import partial
from html import escape

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QAbstractItemView, QFormLayout, QSplitter
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.reading import (
    PROGRAM_SAMPLES,
    ProgramReading,
    program_reading,
    unparsed_programs,
)
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.core.programs.reading.submissions import ALL_EXERCISES, Options
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Choose or drop a folder or zip of .py files, a spreadsheet with a Code column, or a ProgSnap2 "
    "data set; or pick a model-written sample.\n\nVerdicts come from subfolders such as correct "
    "and wrong, or from a sheet of grades. Programs are never run."
)
SHOWN = (names.PROGRAM, names.STUDENT, names.VERDICT, names.LINES, names.PARSE_ERROR)
TOOLTIPS = {
    names.VERDICT: "Programs with no verdict can be diagnosed, but not learned from.",
    names.PARSE_ERROR: "Where and why the program is not valid Python 3.",
}
TEXT_OPTIONS = {
    "code_column": ("Code column:", "In a spreadsheet, the heading of the column of programs."),
    "verdict_column": ("Verdict column:", "The heading of the column of verdicts or scores."),
    "correct_values": ("Correct values:", "The verdicts that mean correct, such as: A, B"),
}


class OWProgramReader(BackgroundWidget):
    name = "Program Reader"
    description = "Read students' Python programs, and whether each is correct."
    icon = "icons/program-reader.svg"
    priority = 110
    keywords = "programs, code, python, submissions, folder, zip, progsnap2, grades, open"

    class Outputs:
        data = Output("Data", Table, default=True)
        unparsed = Output("Unparsed Programs", Table)

    class Warning(BackgroundWidget.Warning):
        problems = Msg("{}")
        other_exercise = Msg("There is no exercise '{}' any more, so '{}' is read.")

    file = Setting({}, schema_only=True)
    grades_file = Setting({}, schema_only=True)
    sample = Setting("", schema_only=True)
    exercise = Setting("", schema_only=True)
    code_column = Setting("", schema_only=True)
    verdict_column = Setting("", schema_only=True)
    correct_values = Setting("", schema_only=True)
    pass_mark = Setting(0.0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.reading: ProgramReading | None = None
        self._add_source()
        self._add_verdicts()
        gui.rubber(self.controlArea)

        self.summary, self.notes = plain_label(), plain_label()
        self.summary.setStyleSheet("font-weight: bold")
        self.view = TableView(TOOLTIPS)
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._show_program)
        self.code = CodeView("The selected program.")
        splitter = QSplitter(Qt.Horizontal, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.code)
        splitter.setSizes([520, 380])
        content = gui.vBox(None)
        content.layout().addWidget(self.summary)
        content.layout().addWidget(splitter, 1)
        content.layout().addWidget(self.notes)
        self.content = ContentOrHint(content, HINT)
        self.mainArea.layout().addWidget(self.content)
        self._path_read = self.picker.path
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1240, 560)

    def _add_source(self) -> None:
        form = self._add_form("Programs")
        types = "Programs (*.zip *.py *.csv *.tsv *.txt *.xlsx)"
        prompt = "Choose or drop"
        self.picker = FilePicker(self, "file", file_types=types, prompt=prompt, folders=True)
        self.picker.changed.connect(self._file_chosen)
        self.samples = Choice("Model-written programs to try the widgets on.", self._sample_chosen)
        self.exercises = Choice("Rules are learned for one exercise.", self._exercise_chosen)
        form.addRow(self.picker)
        form.addRow("Sample:", self.samples)
        form.addRow("Exercise:", self.exercises)

    def _add_verdicts(self) -> None:
        form = self._add_form("Verdicts and columns (optional)")
        self.grades_picker = FilePicker(
            self,
            "grades_file",
            file_types="Tables (*.csv *.tsv *.txt *.xlsx)",
            prompt="A sheet of grades",
            optional=True,
            takes_drops=False,
        )
        self.grades_picker.changed.connect(self.restart)
        form.addRow(self.grades_picker)
        for setting, (label, tooltip) in TEXT_OPTIONS.items():
            edit = gui.lineEdit(
                None,
                self,
                setting,
                callback=self.restart,
                tooltip=tooltip,
                placeholderText="Automatic",
            )
            form.addRow(label, edit)
        mark = gui.doubleSpin(
            None,
            self,
            "pass_mark",
            0,
            1e6,
            decimals=2,
            callback=self.restart,
            keyboardTracking=False,
            specialValueText="Automatic",
            tooltip="Where verdicts are scores, the least score that counts as correct.",
        )
        form.addRow("Pass mark:", mark)

    def _add_form(self, title: str) -> QFormLayout:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, title, orientation=form)
        return form

    def restart(self) -> None:
        self.samples.offer({"None": "", **{name: name for name in PROGRAM_SAMPLES}}, self.sample)
        if self.sample in PROGRAM_SAMPLES:
            path = sample_path(PROGRAM_SAMPLES[self.sample])
            self.run(partial(program_reading, path, Options()))
        elif self.picker.path:
            options = Options(
                exercise=self.exercise or None,
                grades=self.grades_picker.path or None,
                code=self.code_column.strip() or None,
                verdict=self.verdict_column.strip() or None,
                correct=self.correct_values.split(",") if self.correct_values.strip() else None,
                pass_mark=self.pass_mark or None,
            )
            self.run(partial(program_reading, self.picker.path, options))
        else:
            self.clear()

    def show_result(self, reading: ProgramReading | None) -> None:
        self.reading = reading
        self.Warning.problems.clear()
        self.Warning.other_exercise.clear()
        self.content.show_content(reading is not None)
        data = unparsed = None
        if reading is None:
            self.view.set_table(None)
        else:
            data, unparsed = reading.data, unparsed_programs(reading.data)
            self.view.set_table(data, [name for name in SHOWN if name in data.domain])
            self.view.selectRow(0)
            self.summary.setText(reading.summary())
            self.notes.setText("\n".join(self._account(reading)))
            self.Warning.problems("\n".join(reading.warnings), shown=bool(reading.warnings))
            self._offer_exercises(reading)
        self.Outputs.data.send(data)
        self.Outputs.unparsed.send(unparsed or None)

    def send_report(self) -> None:
        if (reading := self.reading) is not None:
            items = [("Source", reading.data.name), ("Read", reading.summary())]
            items += [("Note", note) for note in self._account(reading)]
            self.report_items([(label, escape(text)) for label, text in items])

    def _account(self, reading: ProgramReading) -> list[str]:
        origin = ["These programs are model-written: no student wrote them."] * bool(self.sample)
        return origin + reading.notes + reading.warnings

    def _offer_exercises(self, reading: ProgramReading) -> None:
        several = len(reading.exercises) > 1
        options = {f"{name} ({size:,})": name for name, size in reading.exercises.items()}
        options = (
            {**options, "All as one": ALL_EXERCISES}
            if several
            else {"The only one": reading.exercise}
        )
        self.exercises.offer(options, reading.exercise)
        self.exercises.setEnabled(several)
        if not self.sample:
            if self.exercise not in ("", reading.exercise):
                self.Warning.other_exercise(self.exercise, reading.exercise)
            self.exercise = reading.exercise if several else ""

    def _show_program(self, rows: list[int]) -> None:
        if rows and self.reading:
            program = self.reading.data[rows[0]]
            self.code.show_code(program[names.PROGRAM].value, program[names.CODE].value)
        else:
            self.code.show_code()

    def _file_chosen(self) -> None:
        # Options go with their file, but stay for a first file and for a lost one found again.
        if self.picker.path != self._path_read and os.path.exists(self._path_read):
            self.exercise = ""
            self.exercises.offer({}, None)
            self.code_column = self.verdict_column = self.correct_values = ""
            self.pass_mark, self.grades_picker.path = 0.0, ""
            self.grades_picker.remember()
        self._path_read = self.picker.path
        self._sample_chosen("")

    def _sample_chosen(self, sample: object) -> None:
        self.sample = sample
        self.restart()

    def _exercise_chosen(self, exercise: object) -> None:
        self.exercise = exercise
        self.restart()


if __name__ == "__main__":
    WidgetPreview(OWProgramReader).run()
