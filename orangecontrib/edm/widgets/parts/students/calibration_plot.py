"""Each model's chances against the share of those answers that were right."""

from html import escape

import pyqtgraph as pg
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.edm.api.students.calibration import (
    FEWEST_ANSWERS,
    X_LABEL,
    Y_LABEL,
    calibration_lines,
    dot_sizes,
)
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.widgets.parts.plot import Plot, show_percent
from orangecontrib.edm.widgets.parts.style import LINE_STYLES, color, text_color


class CalibrationPlot(Plot):
    def __init__(self) -> None:
        tooltip = (
            "Calibration: a model whose chances come true lies on the diagonal. Larger dots stand "
            f"for more answers; those with under {FEWEST_ANSWERS} are left out."
        )
        super().__init__(X_LABEL, Y_LABEL, tooltip)
        self.legend = self.addLegend(offset=(8, 4), labelTextColor=text_color(self), verSpacing=-6)
        for side in "left", "bottom":
            show_percent(self.getPlotItem(), side)

    def set_comparison(self, comparison: Table | None) -> None:
        self.clear()
        if comparison is None:
            return
        self.plot([0, 1], [0, 1], pen=pg.mkPen(text_color(self, 110), style=Qt.DotLine))
        for index, (name, bins) in enumerate(calibration_lines(comparison).items()):
            style = LINE_STYLES[index // len(COLORS) % len(LINE_STYLES)]
            pen = pg.mkPen(color(index), width=2, style=style)
            self.plot(bins.predicted, bins.observed, pen=pen, name=escape(name), antialias=True)
            dots = {"size": dot_sizes(bins), "brush": color(index), "pen": None}
            self.addItem(pg.ScatterPlotItem(bins.predicted, bins.observed, **dots))
