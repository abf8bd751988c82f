"""Each group's typical learning curve, and each student's start and rate."""

from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt

from orangecontrib.edm.api.students.learning_rates.figure import (
    CURVE_LABELS,
    RANKING_LABELS,
    STUDENTS_LABEL,
)
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Ranking
from orangecontrib.edm.widgets.parts.plot import PlotGrid, show_percent
from orangecontrib.edm.widgets.parts.style import color, text_color

LONGEST_NAME = 220  # pixels


class RatePlot(PlotGrid):
    def __init__(self) -> None:
        super().__init__("Bands and bars are 95% intervals. Point at a dot to see whose it is.")
        self.curves = self.add_plot(0, 0, *CURVE_LABELS)
        self.legend = self.curves.addLegend(offset=(-10, -10), labelTextColor=text_color(self))
        self.rankings = (
            self.add_plot(0, 1, RANKING_LABELS[0], STUDENTS_LABEL),
            self.add_plot(0, 2, RANKING_LABELS[1]),
        )
        show_percent(self.curves)
        show_percent(self.rankings[0], "bottom")
        # The second level is labelled only where there is room.
        ticks = [[(0.5, "50%")], [(0.25, "25%"), (0.75, "75%")]]
        self.rankings[0].getAxis("bottom").setTicks(ticks)
        for column, stretch in enumerate((5, 3, 3)):
            self.ci.layout.setColumnStretchFactor(column, stretch)
        for plot in self.rankings:
            plot.getAxis("left").setTicks([])
            plot.getAxis("left").setWidth(24)

    def set_rates(self, rates: LearningRates | None) -> None:
        for plot in self.curves, *self.rankings:
            plot.clear()
        if rates is None:
            return
        tries, bands = rates.curves()
        for group, (name, (low, chance, high)) in enumerate(
            zip(rates.fit.groups, bands, strict=True)
        ):
            if not np.isnan(low).any():
                edges = pg.PlotCurveItem(tries, low), pg.PlotCurveItem(tries, high)
                self.curves.addItem(pg.FillBetweenItem(*edges, brush=color(group, 45)))
            pen = pg.mkPen(color(group), width=2)
            label = self.fontMetrics().elidedText(name, Qt.ElideMiddle, LONGEST_NAME)
            self.curves.plot(tries, chance, pen=pen, name=escape(label), antialias=True)
        self.curves.getAxis("bottom").setTickSpacing(levels=[(int(tries[-1]) // 12 + 1, 0)])
        dotted = pg.mkPen(text_color(self, 150), style=Qt.DotLine)
        self.curves.addLine(y=rates.target, pen=dotted)
        self.rankings[1].addLine(x=0, pen=dotted)
        for term, plot in enumerate(self.rankings):
            _draw_ranking(plot, rates.ranking(term))


def _draw_ranking(plot: pg.PlotItem, ranking: Ranking) -> None:
    for group in np.unique(ranking.groups):
        places = np.flatnonzero(ranking.groups == group)
        ends = np.column_stack([ranking.low, ranking.high])[places].ravel()
        plot.plot(ends, places.repeat(2), connect="pairs", pen=color(group, 110))
        dots = pg.ScatterPlotItem(
            ranking.values[places],
            places,
            data=ranking.students[places],
            size=6,
            pen=None,
            brush=color(group),
            hoverable=True,
            tip=lambda data, **_: f"<qt>{escape(data)}</qt>",
        )
        plot.addItem(dots)
