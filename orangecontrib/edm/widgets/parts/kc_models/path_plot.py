"""The criterion after each move of a search."""

import pyqtgraph as pg
from Orange.data import Table

from orangecontrib.edm.widgets.parts.plot import Plot
from orangecontrib.edm.widgets.parts.style import color

SYMBOLS = {"start": "s", "split": "o", "merge": "t"}


class PathPlot(Plot):
    def __init__(self) -> None:
        super().__init__(
            "Move", tooltip="Lower is better. A dot is a split, and a triangle a merge."
        )
        self.line = self.plot(pen=pg.mkPen(color(0), width=2), antialias=True)

    def set_path(self, history: Table, criterion: str) -> None:
        symbols = [SYMBOLS[kind] for kind in history.get_column("Kind")]
        moves, scores = history.get_column("Move"), history.get_column(criterion)
        self.line.setData(moves, scores, symbol=symbols, symbolBrush=color(0), symbolPen=None)
        self.setLabel("left", criterion)
        self.getAxis("bottom").setTickSpacing(levels=[(len(history) // 15 + 1, 0)])
