"""Each question's discrimination against its difficulty."""

from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, Signal
from Orange.data import Table

from orangecontrib.edm.widgets.parts.plot import Plot, show_percent
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

MOST_POINTS = 2000  # the questions that most students answered
MOST_INTERVALS = 200
MOST_NAMES = 8


class QuestionPlot(Plot):
    question_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Difficulty (share of marks lost)", "Discrimination")
        show_percent(self.getPlotItem(), "bottom")
        self.setRange(xRange=(0, 1.03), yRange=(-1, 1), padding=0.04)
        self.addLine(y=0, pen=pg.mkPen(text_color(self, 120), style=Qt.DashLine))
        self.questions: Table | None = None
        self.ring = pg.ScatterPlotItem(size=18, brush=None, pen=pg.mkPen(text_color(self), width=2))
        self.addItem(self.ring)
        self._drawn: list[pg.GraphicsObject] = []

    def show_questions(self, questions: Table | None) -> None:
        """From the table that `question_table` gives."""
        while self._drawn:
            self.removeItem(self._drawn.pop())
        self.questions = questions
        self.ring_questions([])
        if questions is None:
            return
        names, flags, students, x, y, low, high = map(
            questions.get_column,
            ("Item", "Flag", "Students", "Difficulty", "Discrimination", "Low", "High"),
        )
        rows = np.flatnonzero(~np.isnan(y))
        rows = rows[np.argsort(-students[rows], kind="stable")[:MOST_POINTS]]
        sound, flagged = rows[flags[rows] == ""], rows[flags[rows] != ""]
        for some, ink, symbol, size in (sound, 0, "o", 7), (flagged, 1, "d", 12):
            if 0 < len(some) <= MOST_INTERVALS:
                ends = {"top": (high - y)[some], "bottom": (y - low)[some]}
                pen = pg.mkPen(color(ink, 50 + 150 * ink))
                self._drawn.append(pg.ErrorBarItem(x=x[some], y=y[some], pen=pen, **ends))
            dots = pg.ScatterPlotItem(x[some], y[some], data=some, symbol=symbol, size=size)
            dots.setBrush(color(ink))
            dots.setPen(None)
            dots.opts.update(hoverable=True, tip=lambda data, **_: plain_tooltip(names[data]))
            dots.sigClicked.connect(lambda _, hit: self.question_clicked.emit(int(hit[0].data())))
            self._drawn.append(dots)
        for row in flagged[y[flagged] < 0][:MOST_NAMES]:
            label = pg.TextItem(anchor=(1.05 if x[row] > 0.5 else -0.05, 0))
            label.setHtml(escape(names[row][:24]))
            label.setColor(text_color(self))
            label.setPos(x[row], y[row])
            self._drawn.append(label)
        for item in self._drawn:
            self.addItem(item)

    def ring_questions(self, rows: list[int]) -> None:
        if self.questions is None:
            self.ring.clear()
            return
        x, y = (self.questions.get_column(name)[rows] for name in ("Difficulty", "Discrimination"))
        self.ring.setData(x[~np.isnan(y)][:MOST_POINTS], y[~np.isnan(y)][:MOST_POINTS])
