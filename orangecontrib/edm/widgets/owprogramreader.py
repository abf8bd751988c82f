from functools import partial
from html import escape
from pathlib import Path
from typing import Any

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
from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.reading.submissions import ALL_EXERCISES, ProgramOptions
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice, add_form, expert_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.encodings import DATES, EncodingChoice, keep_western_default
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Choose or drop a folder or zip of Python, C or Java programs, as Moodle, Canvas, Gradescope "
    "or GitHub Classroom gives it; a spreadsheet with a Code column; or a ProgSnap2 data set. Or "
    "pick a model-written sample.\n\nVerdicts come from a sheet of grades, or from subfolders such "
    "as correct and wrong. Programs are never run."
)
TABLE_TYPES = "*.csv *.tsv *.txt *.xlsx *.xls *.ods *.gz"
TOOLTIPS = {
    names.ATTEMPT: "Which of the student's attempts at the exercise this is.",
    names.VERDICT: "Programs with no verdict can be diagnosed, but not learned from.",
    names.PARSE_ERROR: "Where and why the program cannot be understood.",
}
TEXT_OPTIONS = {
    "verdict_column": ("Verdict column:", "The heading of the column of verdicts or marks."),
    "pass_mark": ("Pass mark:", "The least mark that is correct, such as 8 or 75%."),
    "correct_values": ("Correct values:", "The verdicts that mean correct, such as: A, B"),
    "code_column": ("Code column:", "In a spreadsheet, the heading of the column of programs."),
}


class OWProgramReader(BackgroundWidget):
    name = "Program Reader"
    description = "Read students' Python, C or Java programs, and whether each is correct."
    icon = "icons/program-reader.svg"
    priority = 110
    keywords = (
        "programs, code, python, java, c, jupyter, notebook, submissions, homework, moodle, "
        "canvas, gradescope, github classroom, blackboard, folder, zip, progsnap2, grades, open"
    )

    class Outputs:
        data = Output("Data", Table, default=True)
        unparsed = Output("Unparsed Programs", Table)

    class Warning(BackgroundWidget.Warning):
        problems = Msg("{}")
        other_exercise = Msg("There is no exercise '{}' any more, so '{}' is read.")

    settings_version = 3
    file = Setting({}, schema_only=True)
    grades_file = Setting({}, schema_only=True)
    sample = Setting("", schema_only=True)
    exercise = Setting("", schema_only=True)
    code_column = Setting("", schema_only=True)
    verdict_column = Setting("", schema_only=True)
    correct_values = Setting("", schema_only=True)
    pass_mark = Setting("", schema_only=True)
    language = Setting(None, schema_only=True)
    encoding = Setting(None, schema_only=True)
    day_first = Setting(None, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if (version or 0) < 2 and "pass_mark" in settings:  # it was a number, and 0 meant none
            settings["pass_mark"] = f"{settings['pass_mark']:g}" if settings["pass_mark"] else ""
        if (version or 0) < 3:
            keep_western_default(settings, "file", "grades_file")

    def __init__(self) -> None:
        super().__init__()
        self.reading: ProgramReading | None = None
        self._add_source()
        self._add_verdicts()
        self._add_expert_settings()
        gui.rubber(self.controlArea)

        self.summary, self.notes = Finding(), plain_label()
        self.view = TableView(TOOLTIPS)
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._show_program)
        self.code = CodeView("The selected program.")
        splitter = QSplitter(Qt.Horizontal, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.code)
        splitter.setSizes([510, 440])
        content = gui.vBox(None)
        content.layout().addWidget(self.summary)
        content.layout().addWidget(splitter, 1)
        content.layout().addWidget(self.notes)
        self.content = ContentOrHint(content, HINT)
        self.mainArea.layout().addWidget(self.content)
        self._path_read, self._grades_read = self.picker.path, self.grades_picker.path
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1340, 560)

    def _add_source(self) -> None:
        form = add_form(self, "Programs")
        types = f"Programs (*.zip *.py *.ipynb *.c *.java {TABLE_TYPES})"
        prompt = "Choose or drop"
        self.picker = FilePicker(self, "file", file_types=types, prompt=prompt, folders=True)
        self.picker.changed.connect(self._file_chosen)
        self.samples = Choice("Model-written programs to try the widgets on.", self._sample_chosen)
        self.exercises = Choice(
            "Rules are learned for one exercise.", partial(self._set, "exercise")
        )
        form.addRow(self.picker)
        form.addRow("Sample:", self.samples)
        form.addRow("Exercise:", self.exercises)

    def _add_verdicts(self) -> None:
        form = add_form(self, "Which are correct (optional)")
        self.grades_picker = FilePicker(
            self,
            "grades_file",
            file_types=f"Tables ({TABLE_TYPES})",
            prompt="A sheet of grades",
            optional=True,
            takes_drops=False,
        )
        self.grades_picker.changed.connect(self._grades_chosen)
        form.addRow(self.grades_picker)
        self._add_fields(form, "verdict_column", "pass_mark", "correct_values")

    def _add_expert_settings(self) -> None:
        form = QFormLayout()
        gui.widgetBox(expert_box(self.controlArea), orientation=form)
        tooltip = "By default the files' suffixes tell, or else the code itself."
        self.languages = Choice(tooltip, partial(self._set, "language"))
        self.encodings = EncodingChoice(self.encoding, partial(self._set, "encoding"))
        tooltip = "How to read a date such as 01/02/2024, which puts attempts in order."
        self.dates = Choice(tooltip, partial(self._set, "day_first"))
        form.addRow("Language:", self.languages)
        self._add_fields(form, "code_column")
        form.addRow("Encoding:", self.encodings)
        form.addRow("Dates:", self.dates)

    def _add_fields(self, form: QFormLayout, *settings: str) -> None:
        for setting in settings:
            label, tooltip = TEXT_OPTIONS[setting]
            prompt = "Full marks" if setting == "pass_mark" else "Automatic"
            edit = gui.lineEdit(
                None, self, setting, callback=self.restart, tooltip=tooltip, placeholderText=prompt
            )
            form.addRow(label, edit)

    def restart(self) -> None:
        self.samples.offer({"None": "", **{name: name for name in PROGRAM_SAMPLES}}, self.sample)
        languages = {each.title: name for name, each in LANGUAGES.items()}
        self.languages.offer({"Automatic": None, **languages}, self.language)
        self.encodings.show_encoding(self.encoding)
        self.dates.offer(DATES, self.day_first)
        if self.sample in PROGRAM_SAMPLES:
            path = sample_path(PROGRAM_SAMPLES[self.sample])
            self.run(partial(program_reading, path, ProgramOptions(self.exercise or None)))
        elif self.picker.path:
            options = ProgramOptions(
                exercise=self.exercise or None,
                grades=self.grades_picker.path or None,
                code=self.code_column.strip() or None,
                verdict=self.verdict_column.strip() or None,
                correct=self.correct_values.split(",") if self.correct_values.strip() else None,
                pass_mark=self.pass_mark.strip() or None,
                language=LANGUAGES.get(self.language),
                encoding=self.encoding,
                day_first=self.day_first,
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
            self.view.set_table(data, _shown_columns(data, unparsed))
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
        sizes = reading.parts or reading.exercises
        options = {f"{name} ({size:,})": name for name, size in sizes.items()}
        if reading.parts:
            options = {"All files as one program": "", **options}
        elif len(sizes) > 1:
            options["All as one"] = ALL_EXERCISES
        else:
            options = {reading.exercise or "The only one": reading.exercise}
        is_offered = reading.exercise in options.values()
        self.exercises.offer(options, reading.exercise if is_offered else "")
        self.exercises.setEnabled(len(options) > 1)
        # Only a choice is stored, since a folder taken for an exercise may bear a student's name.
        if self.exercise not in ("", reading.exercise):
            self.Warning.other_exercise(self.exercise, reading.exercise or "everything")

    def _show_program(self, rows: list[int]) -> None:
        if rows and self.reading:
            program = self.reading.data[rows[0]]
            self.code.show_code(program[names.PROGRAM].value, program[names.CODE].value)
        else:
            self.code.show_code()

    def _file_chosen(self) -> None:
        before, self._path_read = self._path_read, self.picker.path
        # Options go with their file, but stay for a first file and for a lost one found again.
        has_moved = Path(before).name == Path(self.picker.path).name and not Path(before).exists()
        if before not in ("", self.picker.path) and not has_moved:
            self.exercise = self.code_column = self.grades_picker.path = self._grades_read = ""
            self.verdict_column = self.correct_values = self.pass_mark = ""
            self.language = self.encoding = self.day_first = None
            self.exercises.offer({}, None)
            self.grades_picker.remember()
        self._sample_chosen("")

    def _grades_chosen(self) -> None:
        before, self._grades_read = self._grades_read, self.grades_picker.path
        if before and Path(before).name != Path(self._grades_read).name:
            self.verdict_column = self.correct_values = self.pass_mark = ""
        self.restart()

    def _sample_chosen(self, sample: object) -> None:
        if sample != self.sample:
            self.exercise = ""
        self._set("sample", sample)

    def _set(self, setting: str, value: object) -> None:
        setattr(self, setting, value)
        self.restart()


def _shown_columns(data: Table, unparsed: Table) -> list[str]:
    """A platform's long paths would crowd out the rest, and a student's name says as much."""
    has_students = names.STUDENT in data.domain and data.get_column(names.STUDENT).all()
    shown = [names.STUDENT if has_students else names.PROGRAM]
    if names.EXERCISE in data.domain and len(set(data.get_column(names.EXERCISE))) > 1:
        shown.append(names.EXERCISE)
    if names.ATTEMPT in data.domain and (data.get_column(names.ATTEMPT) > 0).any():
        shown.append(names.ATTEMPT)
    shown += [names.VERDICT, names.LINES, *([names.PARSE_ERROR] if unparsed else [])]
    return [name for name in shown if name in data.domain]


if __name__ == "__main__":
    WidgetPreview(OWProgramReader).run()
