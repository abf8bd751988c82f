"""A thumbnail of every skill's curve, under the heading of its category."""

from typing import Any

import numpy as np
from AnyQt.QtCore import QEvent, QRectF, Qt, Signal
from AnyQt.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QResizeEvent
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView, QToolTip

from orangecontrib.edm.api.students.curves import Curves
from orangecontrib.edm.widgets.parts.plot import draw_lines, on_two_lines
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

WIDTH, HEIGHT, HEADING = 150, 112, 28


class CurveGrid(QGraphicsView):
    """Only thumbnails in view are drawn, so the number of KCs does not matter."""

    kc_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.curves: Curves | None = None
        self.chosen = -1
        self._kcs, self._corners = np.arange(0), np.empty((0, 2))
        self._headings: list[tuple[float, str]] = []
        self._sheet = _Sheet(self)
        self.setScene(QGraphicsScene(self))
        self.scene().addItem(self._sheet)
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOn)
        self.setMinimumWidth(WIDTH + 30)

    def set_curves(self, curves: Curves | None) -> None:
        self.curves = curves
        self._lay_out()

    def choose(self, kc: int) -> None:
        self.chosen = kc
        self._sheet.update()
        if kc in self._kcs:
            self.ensureVisible(self.area_of(kc), 0, 0)

    def area_of(self, kc: int) -> QRectF:
        return QRectF(*self._corners[self._kcs == kc][0], WIDTH, HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for kc in self._kcs_at(event):
            self.kc_chosen.emit(kc)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves = {Qt.Key_Left: -1, Qt.Key_Up: -1, Qt.Key_Right: 1, Qt.Key_Down: 1}
        if event.key() not in moves or self.curves is None:
            super().keyPressEvent(event)
            return
        place = np.flatnonzero(self._kcs == self.chosen)[0] + moves[event.key()]
        self.kc_chosen.emit(int(self._kcs[place % len(self._kcs)]))

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() != QEvent.ToolTip or self.curves is None:
            return super().viewportEvent(event)
        names = [plain_tooltip(self.curves.name(kc)) for kc in self._kcs_at(event)]
        QToolTip.showText(event.globalPos(), "".join(names), self)
        return True

    def draw(self, painter: QPainter, exposed: QRectF) -> None:
        if self.curves is None:
            return
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setFont(self.font())
        painter.setPen(text_color(self))
        for top, text in self._headings:
            line = QRectF(4, top, self.sceneRect().width() - 8, HEADING - 3)
            painter.drawText(line, Qt.AlignBottom, text)
        tops = self._corners[:, 1]
        for place in np.flatnonzero((tops <= exposed.bottom()) & (tops + HEIGHT >= exposed.top())):
            area = QRectF(*self._corners[place], WIDTH, HEIGHT).adjusted(3, 3, -3, -3)
            self._draw_thumbnail(painter, self.curves, int(self._kcs[place]), area)

    def _draw_thumbnail(self, painter: QPainter, curves: Curves, kc: int, area: QRectF) -> None:
        painter.setBrush(Qt.NoBrush)
        painter.setPen(QPen(color(4), 3) if kc == self.chosen else QPen(text_color(self, 60)))
        painter.drawRoundedRect(area, 3, 3)
        painter.setPen(text_color(self))
        inner = area.adjusted(5, 3, -5, -5)
        lines = on_two_lines(
            curves.name(kc) if kc >= 0 else "All skills", self.fontMetrics(), int(inner.width())
        )
        painter.drawText(inner, Qt.AlignLeft, "\n".join(lines))
        inner.setTop(inner.top() + 2 * self.fontMetrics().height())
        draw_lines(painter, curves.chart(kc).panels[0], inner, text_color(self))

    def _lay_out(self) -> None:
        across, top = max(1, self.viewport().width() // WIDTH), 0
        sections = [] if self.curves is None else _sections(self.curves)
        self._headings, corners = [], [np.empty((0, 2))]
        for heading, kcs in sections:
            if heading:
                self._headings.append((top, heading))
                top += HEADING
            row, column = np.divmod(np.arange(len(kcs)), across)
            corners.append(np.column_stack([column * WIDTH, top + row * HEIGHT]))
            top += int(row[-1] + 1) * HEIGHT
        self._kcs = np.concatenate([np.arange(0), *(kcs for _, kcs in sections)])
        self._corners = np.concatenate(corners)
        self._sheet.resize(QRectF(0, 0, self.viewport().width(), top))

    def _kcs_at(self, event: Any) -> list[int]:
        point = self.mapToScene(event.pos())
        inside = (np.array([point.x(), point.y()]) - self._corners) // [WIDTH, HEIGHT] == 0
        return self._kcs[inside.all(axis=1)].tolist()


def _sections(curves: Curves) -> list[tuple[str, np.ndarray]]:
    """Headings with their KCs, those that need attention first."""
    sections = [("", np.array([-1]))]
    for category, meaning, kcs in curves.by_category():
        sections.append((f"{category} ({len(kcs):,}): {meaning}", kcs))
    return sections


class _Sheet(QGraphicsItem):
    """The grid as an item of a scene, which is what Orange can save as a picture."""

    def __init__(self, grid: CurveGrid) -> None:
        super().__init__()
        self._grid, self._area = grid, QRectF()
        self.setFlag(QGraphicsItem.ItemUsesExtendedStyleOption)

    def resize(self, area: QRectF) -> None:
        self.prepareGeometryChange()
        self._area = area
        self.scene().setSceneRect(area)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, option: Any, _widget: Any = None) -> None:
        self._grid.draw(painter, option.exposedRect)
