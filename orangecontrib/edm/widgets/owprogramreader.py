from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QAbstractItemView, QSizePolicy, QSplitter
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.reading import (
    ALL_EXERCISES,
    LANGUAGES,
    PROGRAM_SAMPLES,
    PROGRAM_SUFFIXES,
    ProgramOptions,
    ProgramReading,
    program_reading,
    unparsed_programs,
)
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import keep_western_default
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    dates_option,
    encoding_option,
    saved,
    text_option,
)
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Choose or drop a folder or zip of programs, as Moodle, Canvas, Gradescope "
    "or GitHub Classroom gives it; a spreadsheet with a Code column; or a ProgSnap2 data set. Or "
    "pick a model-written sample.\n\nVerdicts come from a sheet of grades, or from subfolders such "
    "as correct and wrong. Programs are never run."
)
TABLE_TYPES = "*.csv *.tsv *.txt *.xlsx *.xls *.ods *.gz"
SAMPLES = {"None": "", **{name: name for name in PROGRAM_SAMPLES}}
LANGUAGE_NAMES = {"Automatic": None, **{each.title: name for name, each in LANGUAGES.items()}}
TOOLTIPS = {
    names.ATTEMPT: "Which of the student's attempts at the exercise this is.",
    names.VERDICT: "Programs with no verdict can be diagnosed, but not learned from.",
    names.PARSE_ERROR: "Where and why the program cannot be understood.",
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
    window_size = (1340, 560)

    class Outputs:
        data = Output("Data", Table, default=True)
        unparsed = Output("Unparsed Programs", Table)

    class Warning(BackgroundWidget.Warning):
        problems = Msg("{}")
        other_exercise = Msg("There is no exercise '{}' any more, so '{}' is read.")

    settings_version = 3
    file = saved({})
    grades_file = saved({})
    tests_file = saved({})
    sample = choice_option("", "Sample", "Model-written programs to try the widgets on.", SAMPLES)
    exercise = choice_option("", "Exercise", "Rules are learned for one exercise.")
    verdict_column = text_option(
        "", "Verdict column", "The heading of the column of verdicts or marks.", "Automatic"
    )
    pass_mark = text_option(
        "", "Pass mark", "The least mark that is correct, such as 8 or 75%.", "Full marks"
    )
    correct_values = text_option(
        "", "Correct values", "The verdicts that mean correct, such as: A, B", "Automatic"
    )
    language = choice_option(
        None,
        "Language",
        "By default the files' suffixes tell, or else the code itself.",
        LANGUAGE_NAMES,
    )
    code_column = text_option(
        "", "Code column", "In a spreadsheet, the heading of the column of programs.", "Automatic"
    )
    encoding = encoding_option()
    day_first = dates_option()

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
        self.expert_options("language", "code_column", "day_first", "encoding")

        self.notes = plain_label()
        self.view = TableView(TOOLTIPS)
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._show_program)
        self.code = CodeView("The selected program.")
        splitter = QSplitter(Qt.Horizontal, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.code)
        splitter.setSizes([510, 440])
        splitter.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.set_main_area(HINT, splitter, self.notes)
        self._path_read, self._grades_read = self.picker.path, self.grades_picker.path
        self.restart()

    def _add_source(self) -> None:
        types = f"Programs (*.zip *{' *'.join(PROGRAM_SUFFIXES)} {TABLE_TYPES})"
        self.picker = FilePicker(
            self, "file", file_types=types, prompt="Choose or drop", folders=True
        )
        self.picker.changed.connect(self._file_chosen)
        box = self.option_box("Programs")
        box.add_row(self.picker)
        box.add("sample", on_change=self._sample_chosen)
        box.add("exercise")

    def _add_verdicts(self) -> None:
        self.grades_picker = FilePicker(
            self,
            "grades_file",
            file_types=f"Tables ({TABLE_TYPES})",
            prompt="A sheet of grades",
            optional=True,
            takes_drops=False,
        )
        self.grades_picker.changed.connect(self._grades_chosen)
        self.tests_picker = FilePicker(
            self,
            "tests_file",
            file_types=f"Results (*.xml *.zip {TABLE_TYPES})",
            prompt="A sheet or XML",
            folders=True,
            optional=True,
            takes_drops=False,
        )
        self.tests_picker.changed.connect(self.restart)
        box = self.option_box("Which are correct (optional)")
        box.add_row(self.grades_picker)
        box.add("verdict_column", "pass_mark", "correct_values")
        self.option_box("Results of tests (optional)").add_row(self.tests_picker)

    def restart(self) -> None:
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
                tests=self.tests_picker.path or None,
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
            self.finding.setText(reading.summary())
            self.notes.setText("\n".join(self._account(reading)))
            self.Warning.problems("\n".join(reading.warnings), shown=bool(reading.warnings))
            self._offer_exercises(reading)
        self.Outputs.data.send(data)
        self.Outputs.unparsed.send(unparsed or None)

    def send_report(self) -> None:
        reading = self.reading
        if reading is not None:
            self.report_lines([("Source", reading.data.name), ("Read", reading.summary())])
            self.report_lines(("Note", note) for note in self._account(reading))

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
        self.controls.exercise.offer(options, reading.exercise if is_offered else "")
        self.controls.exercise.setEnabled(len(options) > 1)
        # Only a choice is stored, since a folder taken for an exercise may bear a student's name.
        if self.exercise not in ("", reading.exercise):
            self.Warning.other_exercise(self.exercise, reading.exercise or "everything")

    def _show_program(self, rows: list[int]) -> None:
        if rows and self.reading:
            program = self.reading.data[rows[0]]
            title = f"{program[names.PROGRAM].value} {self.reading.tests_summary(rows[0])}"
            self.code.show_code(title.strip(), program[names.CODE].value)
        else:
            self.code.show_code()

    def _file_chosen(self) -> None:
        before, self._path_read = self._path_read, self.picker.path
        # Options go with their file, but stay for a first file and for a lost one found again.
        has_moved = Path(before).name == Path(self.picker.path).name and not Path(before).exists()
        if before not in ("", self.picker.path) and not has_moved:
            self.exercise = self.code_column = self.grades_picker.path = self._grades_read = ""
            self.tests_picker.path = ""
            self.verdict_column = self.correct_values = self.pass_mark = ""
            self.language = self.encoding = self.day_first = None
            self.controls.exercise.offer({}, None)
            self.grades_picker.remember()
            self.tests_picker.remember()
        if self.sample:
            self.sample = self.exercise = ""
        self.restart()

    def _grades_chosen(self) -> None:
        before, self._grades_read = self._grades_read, self.grades_picker.path
        if before and Path(before).name != Path(self._grades_read).name:
            self.verdict_column = self.correct_values = self.pass_mark = ""
        self.restart()

    def _sample_chosen(self) -> None:
        self.exercise = ""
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
