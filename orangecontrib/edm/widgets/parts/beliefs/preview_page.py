"""A task as its author checks it: the drawing, and what each misconception would lead to."""

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QPlainTextEdit, QSplitter, QVBoxLayout, QWidget

from orangecontrib.edm.api.beliefs.task import TaskPreview
from orangecontrib.edm.widgets.parts.beliefs.task_diagram import TaskDiagram
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

MEANINGS = {
    "Clearest At": "The state in which one choice shows best whether a student holds it.",
    "Would Choose": "What a fairly sure student with just this misconception would choose there.",
    "Right Choice": "What a student with no misconception would choose there.",
    "Cost": "The reward that this misconception alone loses in an episode.",
}
COLUMNS = ("Topic", "Belief", *MEANINGS)
ADVICE = "Click a misconception to see the task as a student who holds it does."


class ContentOrMistakes(ContentOrHint):
    """A list of mistakes in the sheets may be longer than the window, so it scrolls."""

    def __init__(self, content: QWidget, hint: str) -> None:
        super().__init__(content, hint)
        self.mistakes = QPlainTextEdit(readOnly=True, acceptDrops=False)
        self.addWidget(self.mistakes)

    def show_error(self, text: str) -> None:
        if "\n" not in text:
            super().show_error(text)
            return
        self.mistakes.setPlainText(text.replace("\n", "\n\n"))
        self.setCurrentWidget(self.mistakes)


class PreviewPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._preview: TaskPreview | None = None
        self.diagram, self.table, self.notes = TaskDiagram(), TableView(MEANINGS), plain_label()
        self.table.setSelectionMode(TableView.SingleSelection)
        self.table.rows_selected.connect(self._draw)
        self._parts = QSplitter(Qt.Vertical, childrenCollapsible=False)
        self._parts.addWidget(self.diagram)
        self._parts.addWidget(self.table)
        self.setLayout(QVBoxLayout())
        self.layout().addWidget(self.notes)
        self.layout().addWidget(self._parts, 1)

    def show_preview(self, preview: TaskPreview | None) -> None:
        self._preview = preview
        self.table.set_table(preview.table if preview else None, COLUMNS)
        self.diagram.scene().clear()
        if preview:
            self._draw([])
            is_drawn = bool(self.diagram.boxes)
            self._parts.setSizes([380, 170] if is_drawn else [50, 500])
            opening = preview.notes or ["Play can tell every misconception from every other."]
            self.notes.setText(" ".join([*opening, ADVICE * is_drawn]))

    def _draw(self, rows: list[int]) -> None:
        if self._preview:
            wrong = np.flatnonzero(self._preview.core.task.is_misconception)
            self.diagram.show_belief(self._preview.core, int(wrong[rows[0]]) if rows else 0)
