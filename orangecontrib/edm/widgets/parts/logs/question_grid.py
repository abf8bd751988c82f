"""A row for each question, in which to untick it, give its full mark and type its skills."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QEvent, QModelIndex, Qt, Signal
from AnyQt.QtWidgets import QCompleter, QLineEdit, QStyledItemDelegate, QWidget
from Orange.data import ContinuousVariable

from orangecontrib.edm.api.logs import QuestionGrid, as_numbers
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.parts.style import (
    column_of,
    plain_label,
    push_button,
    row_of,
    text_color,
)
from orangecontrib.edm.widgets.parts.table_view import TableModel, TableView

HEADINGS = {
    "Question": "Untick a question (item) to leave its answers out.",
    "Skills": "Type the skills (KCs) that it needs, with ; between them, and press Enter.",
    "Full Mark": "What it is out of. Type a number to change it.",
    "Mean": "The mean mark of those who answered.",
    "Correct": "The share of its answers that count as correct.",
    "Answers": "How many answers it has, without absences and further tries.",
}
QUESTION, SKILLS, FULL_MARK = range(3)


class QuestionEditor(QWidget):
    """A change to one of several selected rows is made to them all."""

    edited = Signal(list, str, list)  # the questions' places, the field, and a value for each
    reset = Signal()
    save = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.table = _Table(HEADINGS, percents=["Correct"])
        self.model = self.table.model()
        self.model.setParent(self)
        self.table.setItemDelegate(_Delegate(self))
        self.table.setShowGrid(True)
        self.table.setSortingEnabled(False)

        highest = push_button(
            "Highest Is Full",
            "Take the highest mark as the full mark: of the selected questions, or else of all "
            "that have none.",
            self._take_highest,
        )
        bar = row_of(
            plain_label("Select several questions to type their skills once."),
            highest,
            push_button("Reset", "Forget all that was typed and ticked here.", self.reset.emit),
            push_button("Save…", "Save the skills as a skills sheet (Q-matrix).", self.save.emit),
        )
        column_of(self.table, bar, inside=self)

    def set_grid(self, grid: QuestionGrid | None) -> None:
        """With the same questions as before, the selection and any typing are left alone."""
        old, self.model.grid = self.model.grid, grid
        if grid is None:
            self.table.set_table(None)
            return
        columns = {
            "Question": grid.items,
            "Skills": grid.skills,
            "Full Mark": grid.full_marks,
            ContinuousVariable("Mean", number_of_decimals=2): grid.means,
            "Correct": grid.correct,
            "Answers": grid.answers,
        }
        table = make_table("Questions", columns)
        if old and np.array_equal(grid.items, old.items):
            self.model.table = table
        else:
            self.table.set_table(table)
        # Totals and the like come last, out of the way of typing.
        self.model.setSortIndices(np.argsort(grid.doubts != "", kind="stable"))

    def _take_highest(self) -> None:
        grid = self.model.grid
        lacking = np.flatnonzero(grid.used & np.isnan(grid.full_marks)).tolist()
        places = [
            place for place in self.table.selected_rows() or lacking if grid.highest[place] > 0
        ]
        self.edited.emit(places, "full_mark", grid.highest[places].tolist())


class _SkillCompleter(QCompleter):
    """Completes the skill after the last semicolon."""

    def __init__(self, cells: Sequence[str], parent: QWidget) -> None:
        skills = {skill.strip() for cell in cells for skill in cell.split(";")} - {""}
        super().__init__(sorted(skills, key=str.casefold), parent)
        self.setCompletionMode(QCompleter.InlineCompletion)
        self.setCaseSensitivity(Qt.CaseInsensitive)
        self._before = ""

    def splitPath(self, text: str) -> list[str]:
        last = text.rpartition(";")[2].lstrip()
        self._before = text.removesuffix(last)
        return [last or ";"]

    def pathFromIndex(self, index: QModelIndex) -> str:
        return self._before + super().pathFromIndex(index)


class _Delegate(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, _option: Any, index: QModelIndex) -> QWidget:
        editor = QLineEdit(parent, frame=False)
        if index.column() == SKILLS:
            editor.setCompleter(_SkillCompleter(index.model().grid.skills, editor))
        editor.setText(index.data(Qt.EditRole))
        editor.selectAll()
        return editor

    def eventFilter(self, editor: QWidget, event: QEvent) -> bool:
        # Enter moves down, as in a spreadsheet. Qt acts on Enter only after the keys that are
        # waiting, which a quick typist meant for the next row.
        if event.type() == QEvent.KeyPress and event.key() in (Qt.Key_Return, Qt.Key_Enter):
            self.commitData.emit(editor)
            self.closeEditor.emit(editor)
            table = self.parent().table
            table.setCurrentIndex(table.moveCursor(TableView.MoveDown, Qt.NoModifier))
            return True
        return super().eventFilter(editor, event)

    def setEditorData(self, _editor: QWidget, _index: QModelIndex) -> None:
        """Qt calls this whenever a new reading arrives, which would wipe what is being typed."""


class _Model(TableModel):
    grid: Any = None

    def flags(self, index: QModelIndex) -> Any:
        flags = super().flags(index)
        return flags | Qt.ItemIsEditable if index.column() in (SKILLS, FULL_MARK) else flags

    def text(self, row: int, column: int) -> str:
        grid = self.grid
        if column == FULL_MARK and np.isnan(grid.full_marks[row]):
            return "?" if grid.used[row] else ""
        if column == FULL_MARK:
            return f"{grid.full_marks[row]:g}"
        if column == SKILLS and grid.doubts[row] and not grid.used[row]:
            return f"Not used: {grid.doubts[row]}"
        return super().text(row, column)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        place, column = self.mapToSourceRows(index.row()), index.column()
        if role == Qt.EditRole:
            return self.grid.skills[place] if column == SKILLS else self.text(place, column)
        if role == Qt.CheckStateRole and column == QUESTION:
            return Qt.Checked if self.grid.used[place] else Qt.Unchecked
        if role == Qt.ForegroundRole and not self.grid.used[place]:
            return text_color(self.parent(), 128)
        return super().data(index, role)

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        place = int(self.mapToSourceRows(index.row()))
        selected = self.parent().table.selected_rows()
        places = selected if place in selected else [place]
        if role == Qt.CheckStateRole:
            field, value = "used", Qt.CheckState(value) == Qt.Checked
        elif value == self.data(index, Qt.EditRole) and len(places) == 1:
            return False
        elif index.column() == SKILLS:
            field, value = "skills", value.strip() or None
        else:
            (number,) = as_numbers(np.array([value.strip()], dtype=object))
            if value.strip() and not number > 0:
                return False
            field, value = "full_mark", float(number) if number > 0 else None
        self.parent().edited.emit(places, field, [value] * len(places))
        return True


class _Table(TableView):
    model_class = _Model

    def _measure(self) -> None:
        super()._measure()
        self.setColumnWidth(SKILLS, self.widest_column)  # room to type in
