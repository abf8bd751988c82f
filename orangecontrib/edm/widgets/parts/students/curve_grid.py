"""A thumbnail of every skill's curve, under the heading of its category."""

from typing import Any

from AnyQt.QtCore import QRectF, Qt, Signal
from AnyQt.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent
from AnyQt.QtWidgets import QGraphicsRectItem, QGraphicsScene, QGraphicsView

from orangecontrib.edm.api.students.curves import Curves
from orangecontrib.edm.widgets.parts.plot import draw_lines, on_two_lines
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

WIDTH, HEIGHT, HEADING = 150, 112, 28  # pixels
_MOVES = {Qt.Key_Left: -1, Qt.Key_Up: -1, Qt.Key_Right: 1, Qt.Key_Down: 1}


class CurveGrid(QGraphicsView):
    """Qt paints only the thumbnails that are in view, so thousands of KCs do not slow it."""

    kc_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignLeft | Qt.AlignTop, minimumWidth=WIDTH + 30)
        self.chosen = -1
        self.thumbnails: dict[int, _Thumbnail] = {}
        self.setScene(QGraphicsScene(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOn)
        self._sections: list[tuple[Any, list[int]]] = []

    def set_curves(self, curves: Curves | None) -> None:
        self.thumbnails, self._sections = {}, []
        self.scene().clear()
        if curves is None:
            return
        for title, kcs in {"": [-1], **curves.sections()}.items():
            heading = self.scene().addSimpleText(title, self.font())
            heading.setBrush(text_color(self))
            self._sections.append((heading, kcs))
            for kc in kcs:
                self.thumbnails[kc] = _Thumbnail(self, curves, kc)
        self._lay_out()

    def choose(self, kc: int) -> None:
        self.chosen = kc
        self.scene().update()
        self.ensureVisible(self.thumbnails[kc], 0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.pos())
        if isinstance(item, _Thumbnail):
            self.kc_chosen.emit(item.kc)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        kcs = [*self.thumbnails]
        if kcs and event.key() in _MOVES:
            self.kc_chosen.emit(kcs[(kcs.index(self.chosen) + _MOVES[event.key()]) % len(kcs)])
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        across, top = max(1, self.viewport().width() // WIDTH), 0
        for heading, kcs in self._sections:
            heading.setPos(4, top + 8)
            top += HEADING if heading.text() else 0
            for place, kc in enumerate(kcs):
                row, column = divmod(place, across)
                self.thumbnails[kc].setPos(column * WIDTH, top + row * HEIGHT)
            top += (row + 1) * HEIGHT
        self.scene().setSceneRect(0, 0, self.viewport().width(), top)


class _Thumbnail(QGraphicsRectItem):
    def __init__(self, grid: CurveGrid, curves: Curves, kc: int) -> None:
        super().__init__(0, 0, WIDTH, HEIGHT)
        self.grid, self.curves, self.kc = grid, curves, kc
        self.setToolTip(plain_tooltip(curves.title(kc)))
        grid.scene().addItem(self)

    def paint(self, painter: QPainter, *_options: Any) -> None:
        grid, area = self.grid, QRectF(3, 3, WIDTH - 6, HEIGHT - 6)
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setFont(grid.font())
        painter.setPen(QPen(color(4), 3) if self.kc == grid.chosen else text_color(grid, 60))
        painter.drawRoundedRect(area, 3, 3)
        painter.setPen(text_color(grid))
        area.adjust(5, 3, -5, -5)
        lines = on_two_lines(self.curves.name(self.kc), grid.fontMetrics(), int(area.width()))
        painter.drawText(area, Qt.AlignLeft, "\n".join(lines))
        area.adjust(0, 2 * grid.fontMetrics().height(), 0, 0)
        draw_lines(painter, self.curves.chart(self.kc).panels[0], area, text_color(grid))
