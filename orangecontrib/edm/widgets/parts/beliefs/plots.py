"""How a posterior moved, and whether confidence can be trusted."""

import math
from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.edm.core.beliefs.tasks.labels import short_names
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.widgets.parts.beliefs.posterior_bars import belief_colors
from orangecontrib.edm.widgets.parts.plot import Plot, show_percent
from orangecontrib.edm.widgets.parts.style import LINE_STYLES, color, text_color

MOST_LINES = 6
MOST_TICKS = 5


class HistoryPlot(Plot):
    def __init__(self) -> None:
        super().__init__(
            "Actions or whole plans, in order",
            "Probability",
            "How the chosen topic's beliefs moved, from the prior at 0. Click a bar to choose.",
        )
        show_percent(self.getPlotItem())
        self._legend = pg.LegendItem(verSpacing=-4)
        plot = self.getPlotItem()
        plot.layout.addItem(self._legend, 2, 3, Qt.AlignTop)
        # Above the curves alone, a long title would push the legend out of view.
        plot.layout.removeItem(plot.titleLabel)
        plot.layout.addItem(plot.titleLabel, 0, 0, 1, 4)

    def clear_history(self) -> None:
        self.clear()
        self._legend.clear()
        self.setTitle(None)

    def show_history(self, task: Task, topic: int, history: np.ndarray, order: np.ndarray) -> None:
        self.clear_history()
        span, colors, moments = task.spans[topic], belief_colors(task), np.append(0, order)
        self.setTitle(self._shortened(task.topics[topic].name, 240), color=text_color(self))
        self._legend.setLabelTextColor(text_color(self))
        prominence = history[:, span].max(axis=0) + history[-1, span]
        shown = span.start + np.lexsort((colors[span], -prominence))[:MOST_LINES]
        names = short_names(task)
        for place, belief in enumerate(sorted(shown, key=colors.__getitem__)):
            style = LINE_STYLES[place % len(LINE_STYLES)]
            pen = pg.mkPen(color(colors[belief]), width=2, style=style)
            line = self.plot(moments, history[:, belief], pen=pen, antialias=True)
            self._legend.addItem(line, self._shortened(names[belief], 130))
        self._legend.setMaximumHeight(len(shown) * (self.fontMetrics().lineSpacing() + 8))
        self.setXRange(0, moments[-1], padding=0.05)
        ticks = range(0, int(moments[-1]) + 1, max(1, math.ceil(moments[-1] / MOST_TICKS)))
        self.getAxis("bottom").setTicks([[(tick, str(tick)) for tick in ticks]])

    def _shortened(self, name: str, pixels: int) -> str:
        return escape(self.fontMetrics().elidedText(name, Qt.ElideMiddle, pixels))


class CalibrationPlot(Plot):
    def __init__(self) -> None:
        super().__init__(
            "Confidence",
            "Agreement",
            "Dots on the diagonal mean that the probabilities can be taken at face value. "
            "Larger dots stand for more comparisons.",
        )
        for side in "left", "bottom":
            show_percent(self.getPlotItem(), side)

    def show_calibration(self, table: Table) -> None:
        self.clear()
        confidence, right, sizes = map(table.get_column, ("Confidence", "Agreement", "Compared"))
        self.plot([0, 1], [0, 1], pen=pg.mkPen(text_color(self, 90), style=Qt.DashLine))
        dots = 6 + 14 * np.sqrt(sizes / sizes.max())
        self.addItem(pg.ScatterPlotItem(confidence, right, size=dots, brush=color(0), pen=None))
