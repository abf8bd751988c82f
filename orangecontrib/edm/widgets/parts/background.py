"""The base of our widgets: one job at a time, off the window's thread; options; the report."""

import logging
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from time import monotonic
from typing import Any

from AnyQt.QtCore import QObject, QSize, Qt
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QPushButton, QWidget
from Orange.widgets.utils.concurrent import ConcurrentMixin, ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.io import PdfFormat, PngFormat, SvgFormat

from orangecontrib.edm.api import InputError, Progress
from orangecontrib.edm.widgets.parts.controls import add_folded
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import OptionBox
from orangecontrib.edm.widgets.parts.style import ContentOrHint, Finding, column_of, text_color
from orangecontrib.edm.widgets.parts.table_view import TableView

Job = Callable[[Progress], Any]
_WINDOW_FRAME = QSize(20, 110)  # room for a title bar, wherever the canvas centres the window


class Cancelled(Exception):
    """Raised from the progress callback of a job that is no longer wanted."""


class BackgroundWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget whose work has a progress bar and a Cancel button, and never a crash dialog.

    Subclasses implement `restart`, which calls `run` (or `clear` when inputs are missing), and
    `show_result`, which is given the job's result, or None when there is none to show or send.
    """

    settings_version = 1
    # Orange also offers two formats that work for its own scatter plots alone.
    graph_writers = [PngFormat, SvgFormat, PdfFormat]
    window_size = (1100, 620)
    content: ContentOrHint  # made by `set_main_area`

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        cancelled = Msg("Cancelled. Press Run Again to get a result.")
        not_saved = Msg("{}")

    class Information(OWWidget.Information):
        notes = Msg("{}")
        saved = Msg("Saved {}.")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.finding = Finding()
        self.saver = SideJob(self.Information.saved, self.Warning.not_saved)
        self._option_boxes: list[OptionBox] = []
        self._expert_boxes: list[OptionBox] = []
        self.cancel_button = QPushButton("Cancel", enabled=False, autoDefault=False)
        self.cancel_button.setToolTip("Stop the work in progress, or start it again.")
        self.cancel_button.clicked.connect(self._cancel_or_restart)
        self.buttonsArea.layout().addWidget(self.cancel_button)
        # Orange's dark style leaves the prompts in empty fields black.
        palette = self.palette()
        palette.setColor(QPalette.PlaceholderText, text_color(self, 128))
        self.setPalette(palette)

    def restart(self) -> None:
        """Start the work that the present inputs and settings call for."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        """Show and send a job's result; for None, empty the views and the outputs."""
        raise NotImplementedError

    def report_result(self) -> None:
        """Add a result's plot and tables to the report, which has the options and the finding."""
        if self.graph_name:
            self.report_plot()

    def option_box(
        self, title: str, *names: str, on_change: Callable[[], None] | None = None
    ) -> OptionBox:
        """Add a box with these declared options to the control area."""
        box = OptionBox(self, title)
        box.add(*names, on_change=on_change)
        self.controlArea.layout().addWidget(box)
        self._option_boxes.append(box)
        return box

    def expert_options(self, *names: str) -> OptionBox:
        """Add a box of options that stays folded away until it is asked for."""
        box = OptionBox(self, "")
        box.add(*names)
        add_folded(self.controlArea, box, "Expert settings")
        self._expert_boxes.append(box)
        return box

    def set_main_area(self, hint: str, *parts: QWidget) -> None:
        """Show the finding above these parts or, while there is no result, the hint.

        It also pushes the controls to the top, so call it once they have been added.
        """
        self.controlArea.layout().addStretch(1)
        self.content = ContentOrHint(column_of(self.finding, *parts), hint)
        self.mainArea.layout().addWidget(self.content)

    def send_from(self, result: object, *outputs: str) -> None:
        """Send each output the result's attribute of its name, or nothing if there is no result."""
        for name in outputs:
            getattr(self.Outputs, name).send(None if result is None else getattr(result, name))

    def save_file(
        self, title: str, name: str, write: Callable[[Path, Progress], Any], beside: str = ""
    ) -> None:
        """Ask where to save, write the file in the background, and say how that went."""
        path = ask_where_to_save(self, title, name, beside)
        if path is None:
            return

        def job(progress: Progress) -> str:
            write(path, progress)
            return path.name

        self.Information.saved.clear()
        self.Warning.not_saved.clear()
        self.saver.run(job)

    def send_report(self) -> None:
        self.report_options()
        if self.content.has_content():
            notes = self.Information.notes
            self.report_sentences(self.finding.text(), str(notes) if notes.is_shown() else "")
            self.report_result()

    def report_options(self) -> None:
        boxes = [box for box in self._option_boxes if not box.isHidden()] + self._expert_boxes
        self.report_lines(line for box in boxes for line in box.report_lines())

    def report_lines(self, lines: Iterable[tuple[str, str]]) -> None:
        """Report names with their values. Orange's own methods would take users' text as markup."""
        self.report_items([(escape(name), escape(text)) for name, text in lines])

    def report_sentences(self, *sentences: str) -> None:
        self.report_paragraph(escape(" ".join(filter(None, sentences))))

    def report_view(self, title: str, view: TableView) -> None:
        """Report a table as it is shown, if it has any rows."""
        if view.model().rowCount():
            self.report_raw(title, view.as_html())

    def sizeHint(self) -> QSize:
        return QSize(*self.window_size)

    def handleNewSignals(self) -> None:
        self.restart()

    def setVisible(self, visible: bool) -> None:
        # Qt would give a new window two thirds of the screen at most, hiding results on a laptop.
        if visible and not self.testAttribute(Qt.WA_Resized):
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() - _WINDOW_FRAME))
        super().setVisible(visible)

    def workflowEnvChanged(self, _key: str, _value: Any, _old_value: Any) -> None:
        # Orange sets the workflow's folder just before it saves.
        for picker in self.findChildren(FilePicker):
            picker.remember()

    def run(self, job: Job) -> None:
        """Replace any running job. Widgets downstream wait until this one ends."""
        self._reset(busy=True)
        self.start(run_job, lambda progress: [job(progress)])
        # Orange keeps each task and its result for as long as the widget lives. So that large
        # tables are freed, the task is deleted when it ends, and holds its result in a list that
        # is cleared on delivery.
        self.task.watcher.done.connect(self.task.deleteLater)

    def clear(self) -> None:
        """Stop any running job and leave no result."""
        self.cancel()
        self._reset(busy=False)
        self.show_result(None)

    def show_notes(self, notes: Iterable[str]) -> None:
        text = "\n".join(filter(None, notes))
        self.Information.notes(text, shown=bool(text))

    def on_done(self, results: list[Any]) -> None:
        self._reset(busy=False)
        self.show_result(results.pop())

    def on_exception(self, error: Exception) -> None:
        self._reset(busy=False)
        self.show_result(None)
        if isinstance(error, InputError):
            self.Error.failed(str(error))
        elif isinstance(error, MemoryError):
            self.Error.failed("Not enough memory. Use fewer rows, or close other programs.")
        else:
            logging.getLogger(__name__).error("%s failed", self.name, exc_info=error)
            self.Error.failed(f"Something unexpected went wrong: {error}", exc_info=error)
        self.content.show_error(str(self.Error.failed))  # the status bar cuts off the advice

    def onDeleteWidget(self) -> None:
        self.shutdown()
        self.saver.shutdown()
        super().onDeleteWidget()

    def _reset(self, *, busy: bool) -> None:
        self.Error.failed.clear()
        self.Warning.cancelled.clear()
        self.cancel_button.setText("Cancel")
        self.cancel_button.setEnabled(busy)

    def _cancel_or_restart(self) -> None:
        if self.task is None:
            self.restart()
            return
        self.cancel()
        self.show_result(None)
        self.Warning.cancelled()
        self.cancel_button.setText("Run Again")


class SideJob(QObject, ConcurrentMixin):
    """Background work that leaves a widget's outputs alone, such as saving a file.

    It runs one job at a time. Its owner calls `shutdown` when it is deleted.
    """

    def __init__(self, done: Callable[[Any], None], failed: Callable[[str], None]) -> None:
        QObject.__init__(self)
        ConcurrentMixin.__init__(self)
        self._done, self._failed = done, failed

    def run(self, job: Job) -> None:
        self.start(run_job, job)

    def on_done(self, result: Any) -> None:
        self._done(result)

    def on_exception(self, error: Exception) -> None:
        self._failed(str(error) or type(error).__name__)


def run_job(job: Job, state: TaskState) -> Any:
    # For a quick job, moving the progress bar would take longer than the work.
    worth_showing = monotonic() + 0.2

    def progress(fraction: float) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        if monotonic() > worth_showing:
            state.set_progress_value(100 * fraction)

    return job(progress)
