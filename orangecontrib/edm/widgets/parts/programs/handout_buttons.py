"""The buttons that save pages, comments and kits, in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QFileDialog, QPushButton, QVBoxLayout, QWidget
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.api import Progress, holds_set, listed
from orangecontrib.edm.api.programs.course import CourseFeedback
from orangecontrib.edm.api.programs.notebook import FEEDBACK_PAGES
from orangecontrib.edm.widgets.parts.background import SideJob
from orangecontrib.edm.widgets.parts.dialogs import (
    ask_for_folder,
    ask_to_replace,
    ask_where_to_save,
    start_folder,
)
from orangecontrib.edm.widgets.parts.style import plain_label

PAGES, PRINTOUT, COMMENTS, WORKSHEET, LECTURE, KIT = (
    "A Page for Each Student…",
    "All Pages, to Print…",
    "A Sheet of Comments…",
    "Comments in the LMS's Sheet…",
    "Top Five for a Lecture…",
    "Kit…",
)
#: The tooltip of each button, and the file that it suggests; none where it asks for a folder.
BUTTONS = {
    PAGES: ("A web page for each student, in a folder.", ""),
    PRINTOUT: ("One web page that prints a sheet for each student.", "feedback.html"),
    COMMENTS: ("A sheet with one comment for each student.", "comments.csv"),
    WORKSHEET: (
        "Choose the LMS's sheet of grades, then save a copy with the comments in it, to upload.",
        "grades with comments.csv",
    ),
    LECTURE: ("The five most common mistakes, with examples and no names.", "mistakes.html"),
    KIT: ("The mistakes and your hints, for next year or an autograder.", "kit.json"),
}


class HandoutButtons(QWidget):
    """Its owner has the setting `show_fix`, and calls `job.shutdown` when it is deleted."""

    troubled = Signal(str)  # what went wrong, or no text once that is over

    def __init__(self, owner: OWWidget) -> None:
        super().__init__()
        self._owner = owner
        self.course: CourseFeedback | None = None
        self.job = SideJob(self._done, self._failed)
        self.setLayout(QVBoxLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        for text, (tooltip, _) in BUTTONS.items():
            button = QPushButton(text, toolTip=tooltip, autoDefault=False)
            button.clicked.connect(lambda _, text=text: self._ask(text))
            self.layout().addWidget(button)
        self.outcome = plain_label()
        self.layout().addWidget(self.outcome)
        self.set_course(None)

    def set_course(self, course: CourseFeedback | None) -> None:
        self.course = course
        self.setEnabled(course is not None and self.job.task is None)

    def save(self, what: str, path: Path, grade_sheet: str = "") -> None:
        course, fix = self.course, self._owner.show_fix
        assert course is not None
        earlier = f"The folder {path.name} already holds feedback pages."
        if (
            what == PAGES
            and holds_set(path, FEEDBACK_PAGES)
            and not ask_to_replace(self._owner, earlier)
        ):
            return
        first, *more = course.kits.values()
        # For a single file, the Save dialog has already asked about replacing it.
        writers: dict[str, Callable[[Progress], Any]] = {
            PAGES: lambda progress: course.write_pages(
                path, show_fix=fix, replace=True, progress=progress
            ),
            PRINTOUT: lambda _: course.write_pages(path, show_fix=fix, replace=True),
            COMMENTS: lambda _: course.write_comments(path, show_fix=fix, replace=True),
            WORKSHEET: lambda _: course.fill_sheet(path, grade_sheet, fix, replace=True),
            LECTURE: lambda _: course.write_lecture(path, replace=True),
            KIT: lambda _: course.save_kits(path) if more else first.save(path),
        }
        self.troubled.emit("")
        self.outcome.setText("Saving…")
        self.setEnabled(False)
        self.job.run(lambda progress: (what, path, writers[what](progress)))

    def _ask(self, what: str) -> None:
        assert self.course is not None
        folder, name = start_folder(self._owner), BUTTONS[what][1]
        sheet = ""
        if what == WORKSHEET:
            sheet, _ = QFileDialog.getOpenFileName(self, "The LMS's sheet of grades", str(folder))
            if not sheet:
                return
        if not name or (what == KIT and len(self.course.kits) > 1):
            path = ask_for_folder(self._owner, "Save in")
        else:
            path = ask_where_to_save(self._owner, "Save", name)
        if path:
            self.save(what, path, sheet)

    def _done(self, result: tuple[str, Path, Any]) -> None:
        what, path, written = result
        unplaced, caution = written if what == WORKSHEET else ([], "")
        if unplaced:
            self.troubled.emit(f"The sheet has no row of their own for: {listed(unplaced)}.")
        self.outcome.setText(f"Saved to {path.name}. {caution}")
        self.setEnabled(self.course is not None)

    def _failed(self, message: str) -> None:
        self.outcome.clear()
        self.setEnabled(self.course is not None)
        self.troubled.emit(message)
