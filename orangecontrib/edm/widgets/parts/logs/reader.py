"""What the two readers of tutor logs share: the source, the outputs and the account given."""

from pathlib import Path

from AnyQt.QtWidgets import QPlainTextEdit
from Orange.data import Table
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm.api.logs.step_table import Reading
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import keep_western_default
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import (
    dates_option,
    encoding_option,
    saved,
    switch_option,
)

FILE_TYPES = "Tables (*.txt *.tsv *.tab *.csv *.xlsx *.xls *.ods *.zip *.gz)"
_MOST_REASONS = 20
_LINES_OF_NOTES = 5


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
    file = saved({})
    use_sample = switch_option(
        False,
        "Use the bundled simulated sample",
        "Try the widget on made-up students, with no file of your own.",
    )
    day_first = dates_option()
    encoding = encoding_option()

    def __init__(self) -> None:
        super().__init__()
        self.reading: Reading | None = None
        several = self.takes_several_files
        self.picker = FilePicker(
            self, "file", file_types=FILE_TYPES, folders=several, several=several
        )
        self.picker.changed.connect(self._file_chosen)
        self.source_box = self.option_box("Data")
        self.source_box.add_row(self.picker)
        self.source_box.add("use_sample", on_change=self._source_changed)
        self._paths_read = self.paths()
        self.notes = QPlainTextEdit(readOnly=True, acceptDrops=False)
        self.notes.setToolTip("What was left out and why, and what the reader had to decide.")
        self.notes.setFixedHeight(_LINES_OF_NOTES * self.fontMetrics().lineSpacing())

    @classmethod
    def migrate_settings(cls, settings: dict, version: int | None) -> None:
        if (version or 0) < 2:
            keep_western_default(settings, "file")

    def forget_file(self) -> None:
        """Reset the settings that were about the file before."""
        raise NotImplementedError

    def reload(self) -> None:
        """Read the files again, whatever is in memory."""
        self.restart()

    def paths(self) -> list[str]:
        return [sample_path(self.sample_name)] if self.use_sample else self.picker.paths

    def extra_picker(self, setting: str, prompt: str) -> FilePicker:
        """A picker for a file that goes with the data."""
        return FilePicker(
            self, setting, file_types=FILE_TYPES, prompt=prompt, optional=True, takes_drops=False
        )

    def show_reading(self, reading: Reading | None, error: str = "") -> None:
        """Send a reading and give its account, or say why there is none."""
        self.reading = reading
        self.Error.failed(error, shown=bool(error))
        cautions = " ".join(reading.cautions) if reading else ""
        self.Warning.caution(cautions, shown=bool(cautions))
        left_out = reading.left_out() if reading else ""
        self.Information.left_out(left_out, shown=bool(left_out))
        self.finding.setText(reading.summary() if reading else error)
        self.notes.setPlainText("\n".join(_account(reading)) if reading else "")
        self.notes.setVisible(reading is not None)
        self.send_from(reading, "data")
        self.send_from(reading if left_out else None, "skipped")

    def report_result(self) -> None:
        if self.reading is not None:
            found = {"File": self.reading.data.name, "Skill model": self.reading.kc_model}
            notes = [("Note", line) for line in _account(self.reading)]
            self.report_lines([*found.items(), *notes])

    def _file_chosen(self) -> None:
        self.use_sample = False
        self._source_changed()

    def _source_changed(self) -> None:
        before, self._paths_read = self._paths_read, self.paths()
        # A file that was lost and is found in another folder keeps what was said of it.
        lost = {Path(path).name for path in before if not Path(path).exists()}
        if not any(path in before or Path(path).name in lost for path in self.paths()):
            self.day_first = self.encoding = None
            self.forget_file()
        self.reload()


def _account(reading: Reading) -> list[str]:
    left_out = [f"{count:,} left out: {reason}." for reason, count in reading.reasons.items()]
    return [*(left_out[:_MOST_REASONS] or ["Nothing is left out."]), *reading.notes]
