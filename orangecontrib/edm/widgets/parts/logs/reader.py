"""What the two readers of tutor logs share: the source, the outputs and the account given."""

from collections.abc import Callable
from html import escape
from pathlib import Path

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QFormLayout, QPlainTextEdit, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm.api.logs.step_table import Reading
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.encodings import DATES, EncodingChoice, keep_western_default
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.table_view import TableView

FILE_TYPES = "Tables (*.txt *.tsv *.tab *.csv *.xlsx *.xls *.ods *.zip *.gz)"


class LogReader(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses name their bundled `sample_name`, and say what `forget_file` must reset."""

    sample_name = ""
    takes_several_files = False

    class Outputs:
        data = Output("Data", Table, default=True)
        skipped = Output("Skipped Rows", Table)

    class Warning(BackgroundWidget.Warning):
        caution = Msg("{}")

    class Information(BackgroundWidget.Information):
        left_out = Msg("{} See Skipped Rows.")

    settings_version = 2
    file = Setting({}, schema_only=True)
    use_sample = Setting(False, schema_only=True)
    day_first = Setting(None, schema_only=True)
    encoding = Setting(None, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int | None) -> None:
        if (version or 0) < 2:
            keep_western_default(settings, "file")

    def __init__(self, hint: str, tooltips: dict[str, str]) -> None:
        super().__init__()
        self.reading: Reading | None = None
        self.source_box = gui.vBox(self.controlArea, "Data")
        several = self.takes_several_files
        self.picker = FilePicker(
            self, "file", file_types=FILE_TYPES, folders=several, several=several
        )
        self.picker.changed.connect(self._file_chosen)
        self.source_box.layout().addWidget(self.picker)
        gui.checkBox(
            self.source_box,
            self,
            "use_sample",
            "Use the bundled simulated sample",
            callback=self._source_changed,
            tooltip="Try the widget on made-up students, with no file of your own.",
        )
        self._paths_read = self.paths()
        self.dates = Choice("How to read a date such as 01/02/2024.", self.setter("day_first"))
        self.dates.offer(DATES, self.day_first)
        self.encodings = EncodingChoice(self.encoding, self.setter("encoding"))

        content = gui.vBox(None)
        self.summary = Finding()
        self.view = TableView(tooltips)
        self.notes = QPlainTextEdit(readOnly=True, acceptDrops=False)
        self.notes.setToolTip("What was left out and why, and what the reader had to decide.")
        content.layout().addWidget(self.summary)
        content.layout().addWidget(self.results_view(), 4)
        content.layout().addWidget(self.notes, 1)
        self.content = ContentOrHint(content, hint)
        self.mainArea.layout().addWidget(self.content)

    def sizeHint(self) -> QSize:
        return QSize(980, 640)

    def forget_file(self) -> None:
        """Reset the settings that were about the file before."""
        raise NotImplementedError

    def results_view(self) -> QWidget:
        """What to show between the opening sentence and the notes."""
        return self.view

    def paths(self) -> list[str]:
        return [sample_path(self.sample_name)] if self.use_sample else self.picker.paths

    def path(self) -> str:
        return next(iter(self.paths()), "")

    def setter(self, setting: str) -> Callable[[object], None]:
        """A function that changes a setting and reads again."""

        def change(value: object) -> None:
            setattr(self, setting, value)
            self.restart()

        return change

    @staticmethod
    def show_row(form: QFormLayout, field: QWidget, shown: bool) -> None:
        field.setVisible(shown)
        if (label := form.labelForField(field)) is not None:
            label.setVisible(shown)

    def show_reading(self, reading: Reading | None, error: str = "") -> None:
        """Send a reading and give its account, or say why there is none."""
        self.reading = reading
        self.Error.failed(error, shown=bool(error))
        cautions = " ".join(reading.cautions) if reading else ""
        self.Warning.caution(cautions, shown=bool(cautions))
        self.Information.left_out.clear()
        self.summary.setText(reading.summary() if reading else "")
        self.notes.setPlainText("\n".join(_account(reading)) if reading else error)
        if reading and reading.reasons:
            self.Information.left_out(reading.left_out())
        self.Outputs.data.send(reading.data if reading else None)
        self.Outputs.skipped.send(reading.skipped if reading and reading.reasons else None)

    def send_report(self) -> None:
        if (reading := self.reading) is not None:
            found = {"File": reading.data.name, "Skill model": reading.kc_model}
            notes = [("Note", line) for line in _account(reading)]
            self.report_text([*found.items(), ("Read", reading.summary()), *notes])

    def report_text(self, items: list[tuple[str, str]]) -> None:
        self.report_items([(label, escape(text)) for label, text in items])

    def _file_chosen(self) -> None:
        self.use_sample = False
        self._source_changed()

    def _source_changed(self) -> None:
        before, self._paths_read = self._paths_read, self.paths()
        # A file that was lost and is found in another folder keeps what was said of it.
        lost = {Path(path).name for path in before if not Path(path).exists()}
        if not any(path in before or Path(path).name in lost for path in self.paths()):
            self.day_first = self.encoding = None
            self.encodings.show_encoding(None)
            self.dates.offer(DATES, None)
            self.forget_file()
        self.reload()

    def reload(self) -> None:
        """Read the files again, whatever is in memory."""
        self.restart()


def _account(reading: Reading) -> list[str]:
    left_out = [f"{count:,} left out: {reason}." for reason, count in reading.reasons.items()]
    return [*(left_out[:20] or ["Nothing is left out."]), *reading.notes]
