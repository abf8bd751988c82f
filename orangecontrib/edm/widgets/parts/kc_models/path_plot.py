"""The criterion after each move of a search."""

import pyqtgraph as pg
from AnyQt.QtGui import QPalette
from Orange.data import Table

from orangecontrib.edm.widgets.parts.style import color, text_color

SYMBOLS = {"start": "s", "split": "o", "merge": "t"}


class PathPlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setToolTip("Lower is better. A dot is a split, and a triangle a merge.")
        self.setBackground(self.palette().color(QPalette.Base))
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setTextPen(text_color(self))
            axis.enableAutoSIPrefix(False)
        self.setLabel("bottom", "Move")
        self.line = self.plot(pen=pg.mkPen(color(0), width=2), antialias=True)

    def set_path(self, history: Table, criterion: str) -> None:
        symbols = [SYMBOLS[kind] for kind in history.get_column("Kind")]
        moves, scores = history.get_column("Move"), history.get_column(criterion)
        self.line.setData(moves, scores, symbol=symbols, symbolBrush=color(0), symbolPen=None)
        self.setLabel("left", criterion)
        self.getAxis("bottom").setTickSpacing(levels=[(len(history) // 15 + 1, 0)])
