"""The spaceship's grid, with the ship and where it has been."""

from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter, QPen, QPolygonF
from AnyQt.QtWidgets import QSizePolicy, QWidget

from orangecontrib.edm.core.beliefs.tasks.builtin.spaceship import Spaceship
from orangecontrib.edm.widgets.parts.style import color, text_color

SHIP = ((0, -0.42), (0.32, 0.36), (0, 0.18), (-0.32, 0.36))


class ShipGrid(QWidget):
    def __init__(self) -> None:
        super().__init__(toolTip="The arrowhead is your ship, and the ringed disc is the planet.")
        self.setMinimumSize(200, 200)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self._reach = 0
        self.trail: list[QPointF] = []

    def show_flight(self, spaceship: Spaceship, states: list[str]) -> None:
        places = {spaceship.state(x, y): QPointF(x, -y) for x, y in spaceship.squares()}
        self._reach = spaceship.reach
        self.trail = [places[state] for state in states if state in places]
        self.update()

    def paintEvent(self, _event: QEvent) -> None:
        if not self.trail:
            return
        painter = QPainter(self)
        painter.setRenderHint(QPainter.Antialiasing)
        squares, edge = 2 * self._reach + 1, self._reach + 0.5
        scale = (min(self.width(), self.height()) - 4) / squares
        painter.translate(self.width() / 2, self.height() / 2)
        painter.scale(scale, scale)
        painter.fillRect(QRectF(-edge, -edge, squares, squares), self.palette().base())
        painter.setPen(QPen(text_color(self, 50), 0))
        for line in (step - edge for step in range(squares + 1)):
            painter.drawLine(QPointF(line, -edge), QPointF(line, edge))
            painter.drawLine(QPointF(-edge, line), QPointF(edge, line))

        painter.setPen(QPen(color(1), 0.06))
        painter.drawEllipse(QPointF(), 0.48, 0.14)
        painter.setBrush(color(1))
        painter.drawEllipse(QPointF(), 0.27, 0.27)
        painter.setPen(QPen(color(0, 130), 0.08, Qt.SolidLine, Qt.RoundCap, Qt.RoundJoin))
        painter.drawPolyline(QPolygonF(self.trail))
        painter.setBrush(color(0))
        painter.drawEllipse(self.trail[0], 0.08, 0.08)
        painter.setPen(QPen(text_color(self), 0))
        painter.drawPolygon(QPolygonF([self.trail[-1] + QPointF(*corner) for corner in SHIP]))
