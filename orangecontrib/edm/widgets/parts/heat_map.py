"""A heat map of probabilities, with a row for each student."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QRect, QSize, Qt, Signal
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

LONGEST_NAME = 170  # pixels


class HeatMap(QTableView):
    """Only the cells in view are drawn, so the size of the class does not matter.

    Each cell also shows its percentage, so that colour is never the only cue. NaN stays blank.
    """

    rows_selected = Signal(list)

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._model = _Model()
        self.setModel(self._model)
        self.setHorizontalHeader(UprightHeader(self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setItemDelegate(_OutlinedWhenSelected(self))
        self.setCornerButtonEnabled(False)
        self.setStyleSheet(
            "QTableCornerButton::section { background: palette(window); border: none }"
            "QTableView { selection-background-color: transparent }"  # blank cells stay blank
        )
        metrics = self.fontMetrics()
        self.horizontalHeader().setDefaultSectionSize(metrics.horizontalAdvance("100%") + 12)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 4)
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.verticalHeader().setMaximumWidth(LONGEST_NAME)
        self.selectionModel().selectionChanged.connect(
            lambda: self.rows_selected.emit(self.selected_rows())
        )

    def set_values(
        self,
        values: np.ndarray,
        rows: Sequence[str] | np.ndarray,
        columns: Sequence[str] | np.ndarray,
        describe: Callable[[int, int], str] | None = None,
    ) -> None:
        """`describe(row, column)` gives plain text to add to a cell's tooltip."""
        self._model.beginResetModel()
        self._model.values, self._model.describe = values, describe
        self._model.rows, self._model.columns = list(rows), list(columns)
        self._model.endResetModel()
        self.updateGeometries()

    def clear(self) -> None:
        self.set_values(np.empty((0, 0)), [], [])

    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection()
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.values = np.empty((0, 0))
        self.rows: list[str] = []
        self.columns: list[str] = []
        self.describe: Callable[[int, int], str] | None = None
        self.shades = pg.colormap.get("cividis").getLookupTable(nPts=101, mode="qcolor")

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.columns)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        value = self.values[row, column]
        if role == Qt.ToolTipRole:
            detail = self.describe(row, column) if self.describe else self.data(index) or ""
            return plain_tooltip(f"{self.rows[row]}\n{self.columns[column]}\n{detail}".strip())
        if np.isnan(value):
            return None
        if role == Qt.DisplayRole:
            return f"{value:.0%}"
        if role == Qt.BackgroundRole:
            return self.shades[round(100 * float(value))]
        if role == Qt.ForegroundRole:
            return QColor(Qt.black if value > 0.5 else Qt.white)
        return Qt.AlignCenter if role == Qt.TextAlignmentRole else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        names = self.columns if side == Qt.Horizontal else self.rows
        if section >= len(names):
            return None
        if role == Qt.ToolTipRole:
            return plain_tooltip(names[section])
        return names[section] if role == Qt.DisplayRole else None


class _OutlinedWhenSelected(QStyledItemDelegate):
    """Qt's own highlight would hide the colours of the very row that is being looked at."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        plain = QStyleOptionViewItem(option)
        plain.state &= ~(QStyle.State_Selected | QStyle.State_HasFocus)
        super().paint(painter, plain, index)
        if option.state & QStyle.State_Selected:
            area = option.rect
            for top in area.top(), area.bottom() - 1:
                painter.fillRect(area.left(), top, area.width(), 2, color(1))


class UprightHeader(QHeaderView):
    """Writes column names from bottom to top, so that cells can stay narrow."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(Qt.Horizontal, parent)
        self.setSectionResizeMode(QHeaderView.Fixed)

    def sectionSizeFromContents(self, section: int) -> QSize:
        length = self.fontMetrics().horizontalAdvance(self._name(section))
        return QSize(self.defaultSectionSize(), min(length, LONGEST_NAME) + 10)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        name = self.fontMetrics().elidedText(self._name(section), Qt.ElideMiddle, LONGEST_NAME + 2)
        painter.save()
        painter.setPen(text_color(self))
        painter.translate(area.bottomLeft())
        painter.rotate(-90)
        painter.drawText(QRect(4, 0, area.height(), area.width()), Qt.AlignVCenter, name)
        painter.restore()

    def _name(self, section: int) -> str:
        return self.model().headerData(section, Qt.Horizontal) or ""
