"""The buttons that write the students' pages, in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QUrl, Signal
from AnyQt.QtGui import QDesktopServices
from AnyQt.QtWidgets import QGroupBox, QProgressBar, QPushButton, QVBoxLayout
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.api import Progress, counted, holds_set
from orangecontrib.edm.api.students.mastery import Mastery
from orangecontrib.edm.api.students.mastery_report import STUDENT_PAGES, write_pages
from orangecontrib.edm.widgets.parts.background import SideJob
from orangecontrib.edm.widgets.parts.dialogs import (
    ask_for_folder,
    ask_to_replace,
    ask_where_to_save,
)
from orangecontrib.edm.widgets.parts.style import push_button


class PageWriter(QGroupBox):
    """Its owner calls `job.shutdown` when it is deleted."""

    troubled = Signal(str)  # what went wrong, or no text once that is over
    _advanced = Signal(int)

    def __init__(self, owner: OWWidget) -> None:
        super().__init__("A Page for Each Student")
        self._owner = owner
        self.mastery: Mastery | None = None
        self.written: Path | None = None
        self.job = SideJob(self._done, self._failed)
        self.setLayout(QVBoxLayout())
        self.writers = (
            self._button("Save as One PDF…", "All pages in one file, to print.", self._ask_file),
            self._button("Save a File Each…", "A PDF for each student, to send.", self._ask_folder),
        )
        self.bar = QProgressBar()
        self._advanced.connect(self.bar.setValue)
        self.layout().addWidget(self.bar)
        self.stop_button = self._button("Stop", "Stop writing pages.", self.stop)
        self.open_button = self._button("Open", "Open what was written, to print it.", self._open)
        self.set_mastery(None)

    def set_mastery(self, mastery: Mastery | None) -> None:
        self.mastery, was_busy = mastery, self.job.task is not None
        self.stop()
        if was_busy:
            self._failed("The results changed meanwhile, so save them again.")

    def write(self, path: Path) -> None:
        """As `write_student_sheets` does for this path."""
        mastery = self.mastery
        assert mastery is not None

        def job(progress: Progress) -> Any:
            def report(fraction: float) -> None:
                progress(fraction)
                self._advanced.emit(int(100 * fraction))

            return write_pages(mastery, path, report, replace=True)

        self._show(busy=True)
        self.written = path
        self.job.run(job)

    def stop(self) -> None:
        self.job.cancel()
        self._show(busy=False)

    def _show(self, *, busy: bool) -> None:
        self.troubled.emit("")
        self.bar.reset()
        self.open_button.hide()
        for part in self.bar, self.stop_button:
            part.setVisible(busy)
        for button in self.writers:
            button.setEnabled(self.mastery is not None and not busy)

    def _done(self, printed: Any) -> None:
        self._show(busy=False)
        self.open_button.setText(f"Open the {counted(printed.pages, 'Page')}")
        self.open_button.show()
        self.troubled.emit(printed.warning)

    def _failed(self, message: str) -> None:
        self._show(busy=False)
        self.troubled.emit(f"No page was written. {message}")

    def _button(self, text: str, tooltip: str, action: Callable[[], None]) -> QPushButton:
        button = push_button(text, tooltip, action)
        self.layout().addWidget(button)
        return button

    def _ask_file(self) -> None:
        path = ask_where_to_save(self._owner, "Save the pages", "student_pages.pdf")
        if path:
            self.write(path)

    def _ask_folder(self) -> None:
        path = ask_for_folder(self._owner, "Save the pages in")
        if not path:
            return
        earlier = f"The folder {path.name} already holds student pages."
        if not holds_set(path, STUDENT_PAGES) or ask_to_replace(self._owner, earlier):
            self.write(path)

    def _open(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.written)))
