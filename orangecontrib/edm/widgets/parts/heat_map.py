"""A heat map of probabilities, with a row for each student."""

from collections import Counter
from collections.abc import Callable, Sequence
from html import escape
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, Qt, Signal
from AnyQt.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPainter,
    QPen,
    QPixmap,
    QResizeEvent,
    qGray,
)
from AnyQt.QtWidgets import (
    QGraphicsScene,
    QGraphicsSimpleTextItem,
    QHeaderView,
    QLabel,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from orangecontrib.edm.api import counted
from orangecontrib.edm.widgets.parts.plot import on_two_lines
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

WIDEST_CELL, HIGHEST_CELL = 20, 1.9  # in lines of text
MOST_LEVEL = 14  # columns; the names of more stand upright, so that their cells can stay narrow
SMALLEST_HEADING = 0.8  # of the ordinary size of text
LONGEST_NAME = 170  # pixels, of an upright name
MOST_LETTERS = 28  # of a row's name
LARGEST_PICTURE = 2000  # pixels
MOST_LABELLED_CELLS = 3000
NEED_HELP = "need help"
DARKEST_FOR_BLACK = 122  # Of 255 greys: on a darker shade, text is white.

CellText = Callable[[int, int], str]  # of a row and a column


class HeatMap(QTableView):
    """Its cells fill the room there is. Only those in view are drawn, so any size is quick.

    Each cell also shows its percentage, so that colour is never the only cue. NaN stays blank.
    Values from 0 to 1 are spread over the colours `fills`, by default from dark blue to yellow.
    """

    rows_selected = Signal(list)
    cell_chosen = Signal(int, int)

    def __init__(self, fills: Sequence[str] = (), title: str = "") -> None:
        super().__init__(showGrid=False, frameShape=QTableView.NoFrame)
        #: It is written under the saved picture.
        self.caption = ""
        #: It fits this many rows at least, so that maps side by side have rows of one height.
        self.rows_to_fit = 1
        #: The colour around chosen cells. Black would not show on the default's dark blue.
        self.outline = text_color(self) if fills else color(1)
        self._model, self._header = _Model(fills), _ColumnNames(self)
        self._title, self._corner = title, QLabel(self, indent=4, alignment=Qt.AlignBottom)
        self._picture = QGraphicsScene(self, backgroundBrush=QColor(Qt.white))
        self.setModel(self._model)
        self.setHorizontalHeader(self._header)
        self.setSelectionMode(QTableView.SingleSelection)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setItemDelegate(_Tile(self))
        self.setStyleSheet(
            "QHeaderView, QHeaderView::section, QTableCornerButton::section"
            "{ background: palette(base); border: none } QHeaderView::section { padding: 0 4px }"
        )
        names = self.verticalHeader()
        names.setSectionResizeMode(QHeaderView.Fixed)
        names.setTextElideMode(Qt.ElideNone)
        names.setHighlightSections(False)
        names.setMinimumSectionSize(1)
        names.setMinimumWidth(self.fontMetrics().horizontalAdvance(NEED_HELP) + 8)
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
        in_need: Sequence[int] = (),
    ) -> None:
        """`describe` gives plain text for a cell's tooltip, and `label` replaces its percentage.

        `in_need` says under each column's name how many students need help.
        """
        model = self._model
        model.beginResetModel()
        model.values, model.describe, model.label = values, describe, label
        model.rows, model.columns, model.order = list(rows), list(columns), np.arange(len(rows))
        model.short_rows = short_names(model.rows, MOST_LETTERS)
        self._header.names, self._header.in_need = model.columns, in_need
        model.endResetModel()
        self.updateGeometries()
        self._fit()

    def narrowest(self) -> int:
        """The width at which all columns just fit."""
        return self.verticalHeader().width() + len(self._model.columns) * self._narrowest_cell()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _narrowest_cell(self) -> int:
        return self.fontMetrics().horizontalAdvance("88%? ↓") + 6

    def _fit(self) -> None:
        rows, columns = self._model.values.shape
        line, header, names = self.fontMetrics().height(), self._header, self.verticalHeader()
        width = self.viewport().width() // max(columns, 1)
        header.fit(int(np.clip(width, self._narrowest_cell(), WIDEST_CELL * line)))
        height = (self.height() - header.height()) // max(rows, self.rows_to_fit)
        names.setDefaultSectionSize(int(np.clip(height, line + 1, HIGHEST_CELL * line)))
        # Where the columns have room for a number only, the corner says what it counts.
        what = NEED_HELP if any(header.in_need) and header.is_narrow else ""
        ink = color(1).name()
        self._corner.setText(
            f"<b>{escape(self._title)}</b><div align=right style='color: {ink}'>{what}</div>"
        )
        self._corner.resize(names.width(), header.height() - 2)

    def clear(self) -> None:
        self.set_values(np.empty((0, 0)), [], [])

    def order_rows(self, order: np.ndarray) -> None:
        """Show the rows in this order, with none selected. They keep their numbers."""
        self._model.beginResetModel()
        self._model.order = order
        self._model.endResetModel()

    def selected_rows(self) -> list[int]:
        return sorted({int(self._model.order[cell.row()]) for cell in self.selectedIndexes()})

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
        _draw_map(self._picture, self._model, self.caption)
        return self._picture


class _Model(QAbstractTableModel):
    def __init__(self, fills: Sequence[str]) -> None:
        super().__init__()
        self.values = np.empty((0, 0))
        self.rows: list[str] = []
        self.short_rows: list[str] = []
        self.columns: list[str] = []
        self.order = np.arange(0)
        self.describe: CellText | None = None
        self.label: CellText | None = None
        gradient = pg.colormap.get("cividis").getLookupTable(nPts=101, mode="qcolor")
        self.shades = [QColor(fill) for fill in fills] or gradient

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
        if role == Qt.DisplayRole and self.label:
            return self.label(row, column)
        if np.isnan(value):
            return None
        if role == Qt.DisplayRole:
            return f"{value:.0%}"
        shade = self.shades[round((len(self.shades) - 1) * float(value))]
        if role == Qt.ForegroundRole:
            return QColor(Qt.black if qGray(shade.rgb()) > DARKEST_FOR_BLACK else Qt.white)
        return shade if role == Qt.BackgroundRole else None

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
        # A few short names stand level above their columns.
        level = [name for name in model.columns if len(name) < 15 and columns <= 12]
        width = max(map(metrics.horizontalAdvance, ["100%", *texts, *level])) + 12.0
        height = float(line)
        for cell, text in zip(cells, texts, strict=True):
            area = QRectF(cell.column() * width, cell.row() * height, width, height)
            scene.addRect(area, QPen(Qt.white), cell.data(Qt.BackgroundRole) or QColor(Qt.white))
            item = write(text, cell.data(Qt.ForegroundRole))
            item.setPos(area.center() - item.boundingRect().center())
    else:
        width, height = min(line, LARGEST_PICTURE / columns), min(line, LARGEST_PICTURE / rows)
        values = model.values[model.order[:: ceil(1 / height)], :: ceil(1 / width)]
        shades = np.array([*(shade.rgb() for shade in model.shades), 0xFFFFFFFF], np.uint32)
        dots = shades[np.nan_to_num((len(model.shades) - 1) * values, nan=-1).round().astype(int)]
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


class _Tile(QStyledItemDelegate):
    """A cell with a gap around it. Qt's own highlight would hide the chosen cell's colour."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        area, paper = option.rect.adjusted(1, 0, -1, -1), option.palette.base()
        painter.save()
        painter.fillRect(option.rect, paper)
        painter.fillRect(area, index.data(Qt.BackgroundRole) or paper)
        painter.setPen(index.data(Qt.ForegroundRole) or text_color(self.parent(), 150))
        painter.drawText(area, Qt.AlignCenter, index.data())
        if option.state & QStyle.State_Selected:
            painter.setPen(QPen(self.parent().outline, 2, join=Qt.MiterJoin))
            painter.drawRect(area.adjusted(1, 1, -1, -1))
        painter.restore()


class _ColumnNames(QHeaderView):
    """Writes each name on one line or two, or else upright, and beneath it how many need help."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(Qt.Horizontal, parent, minimumSectionSize=1)
        self.names: list[str] = []
        self.in_need: Sequence[int] = ()
        self.is_narrow = False
        self._font = self.font()
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.Fixed)

    def fit(self, width: int) -> None:
        """Make the text a little smaller, if that lets the names fit this width."""
        length = self.fontMetrics().horizontalAdvance
        longest = max(map(length, self.names), default=1)
        longest_word = max(map(length, " ".join(self.names).split()), default=1)
        scale = np.clip((width - 5) / max(longest_word, 0.6 * longest), SMALLEST_HEADING, 1)
        self._font = QFont(self.font())
        self._font.setPointSizeF(self.fontInfo().pointSizeF() * scale)
        line = QFontMetrics(self._font).lineSpacing()
        height = line if scale * longest < width - 4 else 2 * line
        if len(self.names) > MOST_LEVEL:
            height = min(int(scale * longest) + 10, LONGEST_NAME)
        self.is_narrow = scale * length("1 needs help") > width - 4
        self.setDefaultSectionSize(width)
        self.setFixedHeight(height + line * any(self.in_need) + 6)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        metrics, name = QFontMetrics(self._font), self.names[section]
        area, below = area.adjusted(0, 2, 0, -3), Qt.AlignHCenter | Qt.AlignBottom
        painter.save()
        painter.setFont(self._font)
        if any(self.in_need):
            count = self.in_need[section]
            note = f"{count:,}" if self.is_narrow else counted(count, "needs help", NEED_HELP)
            painter.setPen(color(1))
            painter.drawText(area, below, note if count else "")
            area.adjust(0, 0, 0, -metrics.lineSpacing())
        painter.setPen(text_color(self))
        if len(self.names) > MOST_LEVEL:
            painter.translate(area.bottomLeft())
            painter.rotate(-90)
            name = metrics.elidedText(name, Qt.ElideMiddle, area.height())
            painter.drawText(QRect(0, 0, area.height(), area.width()), Qt.AlignVCenter, name)
        else:
            painter.drawText(area, below, "\n".join(on_two_lines(name, metrics, area.width() - 2)))
        painter.restore()
