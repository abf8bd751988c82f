"""The base of our widgets: one job at a time, off the window's thread."""

import logging
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QPushButton
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.io import PdfFormat, PngFormat, SvgFormat

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.style import text_color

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
    content: ContentOrHint  # the main view, which subclasses make

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        cancelled = Msg("Cancelled. Press Run Again to get a result.")

    class Information(OWWidget.Information):
        notes = Msg("{}")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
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

    def show_cancelled(self) -> None:
        """What Cancel leaves behind. Override it to keep a partial result."""
        self.show_result(None)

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
        self.show_cancelled()
        self.Warning.cancelled()
        self.cancel_button.setText("Run Again")


def run_job(job: Job, state: TaskState) -> Any:
    # For a quick job, moving the progress bar would take longer than the work.
    worth_showing = monotonic() + 0.2

    def progress(fraction: float) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        if monotonic() > worth_showing:
            state.set_progress_value(100 * fraction)

    return job(progress)
