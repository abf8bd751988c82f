"""A heat map of probabilities, with a row for each student."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, QSize, Qt, Signal
from AnyQt.QtGui import QColor, QFontMetrics, QImage, QPainter, QPen, QPixmap
from AnyQt.QtWidgets import (
    QGraphicsScene,
    QGraphicsSimpleTextItem,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

LONGEST_NAME = 170  # pixels
MOST_LETTERS = 28  # of a row's name
LARGEST_PICTURE = 2000  # pixels
MOST_LABELLED_CELLS = 3000
SHADES = "cividis"

CellText = Callable[[int, int], str]  # of a row and a column


class HeatMap(QTableView):
    """Only the cells in view are drawn, so the size of the class does not matter.

    Each cell also shows its percentage, so that colour is never the only cue. NaN stays blank.
    """

    rows_selected = Signal(list)
    cell_chosen = Signal(int, int)

    def __init__(self, caption: str = "") -> None:
        """`caption` is written under the saved picture."""
        super().__init__(showGrid=False, wordWrap=False)
        self._caption = caption
        self._model = _Model()
        self._picture = QGraphicsScene(self, backgroundBrush=QColor(Qt.white))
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
        self.verticalHeader().setTextElideMode(Qt.ElideNone)
        self.verticalHeader().setHighlightSections(False)
        self.selectionModel().selectionChanged.connect(
            lambda: self.rows_selected.emit(self.selected_rows())
        )

    def set_values(
        self,
        values: np.ndarray,
        rows: Sequence[str] | np.ndarray,
        columns: Sequence[str] | np.ndarray,
        describe: CellText | None = None,
        label: CellText | None = None,
    ) -> None:
        """`describe` gives plain text for a cell's tooltip, and `label` replaces its percentage."""
        model = self._model
        model.beginResetModel()
        model.values, model.describe, model.label = values, describe, label
        model.rows, model.columns, model.order = list(rows), list(columns), np.arange(len(rows))
        model.short_rows = short_names(model.rows, MOST_LETTERS)
        model.endResetModel()
        self.updateGeometries()

    def clear(self) -> None:
        self.set_values(np.empty((0, 0)), [], [])

    def order_rows(self, order: np.ndarray) -> None:
        """Show the rows in this order, with none selected. They keep their numbers."""
        self._model.beginResetModel()
        self._model.order = order
        self._model.endResetModel()

    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection()
        shown = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return sorted(self._model.order[list(shown)].tolist())

    def choose_cell(self, row: int, column: int) -> None:
        shown = int(np.argmax(self._model.order == row))
        self.setCurrentIndex(self._model.index(shown, column))

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.cell_chosen.emit(int(self._model.order[current.row()]), current.column())

    @property
    def picture(self) -> QGraphicsScene:
        """The whole map, for Save Image and Report, however little of it is in view."""
        self._picture.clear()
        _draw_map(self._picture, self._model, self._caption)
        return self._picture


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.values = np.empty((0, 0))
        self.rows: list[str] = []
        self.short_rows: list[str] = []
        self.columns: list[str] = []
        self.order = np.arange(0)
        self.describe: CellText | None = None
        self.label: CellText | None = None
        self.shades = pg.colormap.get(SHADES).getLookupTable(nPts=101, mode="qcolor")

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.columns)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = self.order[index.row()], index.column()
        value = self.values[row, column]
        if role == Qt.ToolTipRole:
            detail = self.describe(row, column) if self.describe else self.data(index) or ""
            return plain_tooltip(f"{self.rows[row]}\n{self.columns[column]}\n{detail}".strip())
        if role == Qt.TextAlignmentRole:
            return Qt.AlignCenter
        if role == Qt.DisplayRole and self.label:
            return self.label(row, column)
        if np.isnan(value):
            return None
        if role == Qt.DisplayRole:
            return f"{value:.0%}"
        if role == Qt.BackgroundRole:
            return self.shades[round(100 * float(value))]
        return QColor(Qt.black if value > 0.5 else Qt.white) if role == Qt.ForegroundRole else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        if section >= len(self.columns if side == Qt.Horizontal else self.rows):
            return None
        name = self.columns[section] if side == Qt.Horizontal else self.rows[self.order[section]]
        if role == Qt.ToolTipRole:
            return plain_tooltip(name)
        if role != Qt.DisplayRole:
            return None
        return name if side == Qt.Horizontal else self.short_rows[self.order[section]]


def short_names(names: Sequence[str], most: int) -> list[str]:
    """Long names lose their middle, unless two of them would then read the same."""
    half = most // 2
    short = [name if len(name) <= most else f"{name[:half]}…{name[-half:]}" for name in names]
    uses = Counter(short)
    return [cut if uses[cut] == 1 else name for cut, name in zip(short, names, strict=True)]


def _draw_map(scene: QGraphicsScene, model: _Model, caption: str) -> None:
    """Draw every cell with its text or, where there are too many to read, as a dot of colour."""
    rows, columns = model.values.shape
    metrics = QFontMetrics(scene.font())
    line = metrics.height() + 4

    def write(text: str, ink: QColor | None = None) -> QGraphicsSimpleTextItem:
        item = scene.addSimpleText(text)
        item.setBrush(ink or QColor(Qt.black))
        return item

    if rows * columns <= MOST_LABELLED_CELLS:
        cells = [model.index(row, column) for row in range(rows) for column in range(columns)]
        texts = [cell.data() or "" for cell in cells]
        width, height = max(map(metrics.horizontalAdvance, ["100%", *texts])) + 12.0, float(line)
        for cell, text in zip(cells, texts, strict=True):
            area = QRectF(cell.column() * width, cell.row() * height, width, height)
            scene.addRect(area, QPen(Qt.white), cell.data(Qt.BackgroundRole) or QColor(Qt.white))
            item = write(text, cell.data(Qt.ForegroundRole))
            item.setPos(area.center() - item.boundingRect().center())
    else:
        width, height = min(line, LARGEST_PICTURE / columns), min(line, LARGEST_PICTURE / rows)
        values = model.values[model.order[:: ceil(1 / height)], :: ceil(1 / width)]
        shades = np.array([*(shade.rgb() for shade in model.shades), 0xFFFFFFFF], np.uint32)
        dots = shades[np.nan_to_num(100 * values, nan=-1).round().astype(int)]
        image = QImage(dots.tobytes(), dots.shape[1], len(dots), QImage.Format_RGB32)
        size = round(columns * width), round(rows * height)
        scene.addPixmap(QPixmap.fromImage(image.scaled(*size).copy()))

    write(caption).setPos(0, rows * height + 6)
    for row in range(0, rows, ceil(line / height)):
        item = write(model.headerData(row, Qt.Vertical))
        item.setPos(-item.boundingRect().width() - 6, row * height + 2)
    is_level = max(map(metrics.horizontalAdvance, model.columns), default=0) < width
    for column in range(0, columns, ceil(line / width)):
        item = write(model.columns[column])
        if is_level:
            item.setPos((column + 0.5) * width - item.boundingRect().width() / 2, -line)
        else:
            item.setRotation(-90)
            item.setPos((column + 0.5) * width - metrics.height() / 2, -4)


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
        model = self.model()  # None while the window is being destroyed
        return (model and model.headerData(section, Qt.Horizontal)) or ""
