"""The one set-up of axes that all plots share.

For Save Image, a widget's `graph_name` names the view itself (a `Plot`, a `PlotGrid` or any other
Qt widget), and not an item inside it. Orange then paints the view, whereas for an item it calls
pyqtgraph's SVG exporter, which fails with pyqtgraph 0.14 under PyQt6.
"""

from typing import Any

import pyqtgraph as pg
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QWidget

from orangecontrib.edm.widgets.parts.style import text_color

PERCENT_TICKS = [[(share / 100, f"{share}%") for share in range(0, 101, 20)]]


def set_up_axes(plot: pg.PlotItem, view: QWidget, x_label: str = "", y_label: str = "") -> None:
    """Fixed axes with plain numbers, in the colours of `view`, which follow dark mode."""
    plot.setMouseEnabled(False, False)
    plot.setMenuEnabled(False)
    plot.hideButtons()
    for side, label in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.setPen(text_color(view, 150))
        axis.setTextPen(text_color(view))
        axis.enableAutoSIPrefix(False)
        if label:
            plot.setLabel(side, label)


def show_percent(plot: pg.PlotItem, side: str = "left") -> None:
    """Let an axis run from 0 to 1, marked as 0% to 100%."""
    plot.getAxis(side).setTicks(PERCENT_TICKS)
    set_range = plot.setYRange if side == "left" else plot.setXRange
    set_range(0, 1, padding=0.04)


class _SavedAsShapes:
    def render(self: Any, *arguments: Any) -> None:
        # On screen, dots are small cached bitmaps, which would look blurred in an SVG or a PDF.
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        pg.GraphicsView.render(self, *arguments)
        for item in items:
            item.setExportMode(False)


class Plot(_SavedAsShapes, pg.PlotWidget):
    """A single plot. Labels are markup, so users' text must be escaped."""

    def __init__(self, x_label: str = "", y_label: str = "", tooltip: str = "") -> None:
        super().__init__()
        self.setToolTip(tooltip)
        self.setBackground(self.palette().color(QPalette.Base))
        set_up_axes(self.getPlotItem(), self, x_label, y_label)


class PlotGrid(_SavedAsShapes, pg.GraphicsLayoutWidget):
    """Several plots that are shown and saved together."""

    def __init__(self, tooltip: str = "") -> None:
        super().__init__()
        self.setToolTip(tooltip)
        self.setBackground(self.palette().color(QPalette.Base))

    def add_plot(
        self, row: int, column: int, x_label: str = "", y_label: str = "", **options: Any
    ) -> pg.PlotItem:
        plot = self.addPlot(row, column, **options)
        set_up_axes(plot, self, x_label, y_label)
        return plot
