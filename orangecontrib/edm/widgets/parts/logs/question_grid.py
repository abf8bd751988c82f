"""A row for each question, in which to untick it, give its full mark and type its skills."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QEvent, QModelIndex, Qt, Signal
from AnyQt.QtWidgets import (
    QCompleter,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from orangecontrib.edm.api.logs import QuestionGrid, as_numbers
from orangecontrib.edm.widgets.parts.style import (
    column_of,
    plain_label,
    plain_tooltip,
    push_button,
    row_of,
    text_color,
)
from orangecontrib.edm.widgets.parts.table_view import rows_selected_in

HEADINGS = {
    "Question": "Untick a question (item) to leave its answers out.",
    "Skills": "Type the skills (KCs) that it needs, with ; between them, and press Enter.",
    "Full Mark": "What it is out of. Type a number to change it.",
    "Mean": "The mean mark of those who answered.",
    "Correct": "The share of its answers that count as correct.",
    "Answers": "How many answers it has, without absences and further tries.",
}
QUESTION, SKILLS, FULL_MARK, MEAN, CORRECT, ANSWERS = range(len(HEADINGS))


class QuestionEditor(QWidget):
    """A change to one of several selected rows is made to them all."""

    edited = Signal(list, str, list)  # the questions' places, the field, and a value for each
    reset = Signal()
    save = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model = _Model(self)
        self.table = QTableView(alternatingRowColors=True, wordWrap=False)
        self.table.setModel(self.model)
        self.table.setItemDelegate(_Delegate(self))
        self.table.setSelectionBehavior(QTableView.SelectRows)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.table.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(100)
        header.setSectionResizeMode(SKILLS, QHeaderView.Stretch)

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
        if self.model.set_grid(grid):
            self.table.resizeColumnsToContents()
            self.table.setColumnWidth(QUESTION, min(self.table.columnWidth(QUESTION) + 12, 280))

    def change(self, rows: Sequence[int], field: str, values: Sequence[Any]) -> None:
        """Show the values at once, since reading again takes a moment."""
        if len(rows):
            places = self.model.places[list(rows)].tolist()
            self.model.show_early(places, field, values)
            self.edited.emit(places, field, list(values))

    def _take_highest(self) -> None:
        grid = self.model.grid
        if grid is not None:
            highest, places = grid.highest[self.model.places], self.model.places
            lacking = np.flatnonzero((grid.used & np.isnan(grid.full_marks))[places]).tolist()
            rows = [row for row in rows_selected_in(self.table) or lacking if highest[row] > 0]
            self.change(rows, "full_mark", highest[rows].tolist())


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
            table.setCurrentIndex(table.moveCursor(QTableView.MoveDown, Qt.NoModifier))
            return True
        return super().eventFilter(editor, event)

    def setEditorData(self, _editor: QWidget, _index: QModelIndex) -> None:
        """Qt calls this whenever a new reading arrives, which would wipe what is being typed."""


class _Model(QAbstractTableModel):
    def __init__(self, editor: QuestionEditor) -> None:
        super().__init__(editor)
        self.editor = editor
        self.grid: Any = None
        self.places = np.arange(0)

    def set_grid(self, grid: QuestionGrid | None) -> bool:
        """Returns whether the questions are other ones."""
        # Totals and the like come last, out of the way of typing.
        places = np.argsort(grid.doubts != "", kind="stable") if grid else np.arange(0)
        if grid and self.grid and np.array_equal(grid.items[places], self.grid.items[self.places]):
            self.grid, self.places = grid, places
            self._redraw()
            return False
        self.beginResetModel()
        self.grid, self.places = grid, places
        self.endResetModel()
        return True

    def show_early(self, places: list[int], field: str, values: Sequence[Any]) -> None:
        name = "full_marks" if field == "full_mark" else field
        column = getattr(self.grid, name).copy()
        column[places] = [value or "" for value in values] if field == "skills" else values
        self.grid = replace(self.grid, **{name: column})
        self._redraw()

    def _redraw(self) -> None:
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, ANSWERS))

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.places)

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        if side == Qt.Horizontal and role in (Qt.DisplayRole, Qt.ToolTipRole):
            return [*HEADINGS.items()][section][role == Qt.ToolTipRole]
        return _alignment(section) if role == Qt.TextAlignmentRole else None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemIsEnabled | Qt.ItemIsSelectable
        if index.column() == QUESTION:
            return flags | Qt.ItemIsUserCheckable
        return flags | Qt.ItemIsEditable if index.column() in (SKILLS, FULL_MARK) else flags

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        grid, place, column = self.grid, self.places[index.row()], index.column()
        is_used = grid.used[place]
        if role == Qt.EditRole:
            return self._text(place, column)
        if role == Qt.DisplayRole:
            if column == SKILLS and not is_used and grid.doubts[place]:
                return f"Not used: {grid.doubts[place]}"
            return self._text(place, column) or ("?" if column == FULL_MARK and is_used else "")
        if role == Qt.ToolTipRole and column in (QUESTION, SKILLS) and self.data(index):
            return plain_tooltip(self.data(index))
        if role == Qt.CheckStateRole and column == QUESTION:
            return Qt.Checked if is_used else Qt.Unchecked
        if role == Qt.ForegroundRole and not is_used:
            return text_color(self.editor, 128)
        return _alignment(column) if role == Qt.TextAlignmentRole else None

    def _text(self, place: int, column: int) -> str:
        grid = self.grid
        if column in (QUESTION, SKILLS):
            return (grid.items, grid.skills)[column][place]
        numbers, style = {
            FULL_MARK: (grid.full_marks, "g"),
            MEAN: (grid.means, ".2f"),
            CORRECT: (grid.correct, ".0%"),
            ANSWERS: (grid.answers, ","),
        }[column]
        return "" if np.isnan(numbers[place]) else format(numbers[place], style)

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        selected = rows_selected_in(self.editor.table)
        rows = selected if index.row() in selected else [index.row()]
        if role == Qt.CheckStateRole:
            field, value = "used", Qt.CheckState(value) == Qt.Checked
        elif value == self.data(index, Qt.EditRole) and len(rows) == 1:
            return False
        elif index.column() == SKILLS:
            field, value = "skills", value.strip() or None
        else:
            (number,) = as_numbers(np.array([value.strip()], dtype=object))
            if value.strip() and not number > 0:
                return False
            field, value = "full_mark", float(number) if number > 0 else None
        self.editor.change(rows, field, [value] * len(rows))
        return True


def _alignment(column: int) -> Any:
    return (Qt.AlignLeft if column in (QUESTION, SKILLS) else Qt.AlignRight) | Qt.AlignVCenter
