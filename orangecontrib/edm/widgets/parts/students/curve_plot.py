"""One learning curve, large, above the number of students at each point."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QToolTip

from orangecontrib.edm.core.students.curves import Points
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.plot import PlotGrid, show_percent
from orangecontrib.edm.widgets.parts.students.curve_style import Series, faded, on_two_lines, series
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

SYMBOLS = "ostdph+"
TITLE_WIDTH = 420
NEAR = 10  # pixels, for clicks and tooltips


class CurvePlot(PlotGrid):
    """Click a point or drag over several to select them; Ctrl or Shift adds to the selection."""

    points_selected = Signal(list)

    def __init__(self, *, selectable: bool = True) -> None:
        super().__init__()
        self.curve: Points | None = None
        self.selected: list[int] = []
        self.shows_tail = False  # the late tries that few students reached
        self._last = 0
        self._models: Sequence[str] = ()
        self._groups: Sequence[str] = ()

        box = _SelectingBox(enableMenu=False) if selectable else None
        self.errors = self.add_plot(0, 0, y_label="Error rate", viewBox=box)
        self.students = self.add_plot(1, 0, "Try at the skill (opportunity)", "Students")
        self.students.setFixedHeight(88)
        self.legend = self.errors.addLegend(
            offset=(-8, 4),
            labelTextColor=text_color(self),
            verSpacing=-6,
            brush=faded(self.palette().color(QPalette.Base), 170),
        )
        self.legend.mouseDragEvent = lambda event: event.ignore()
        self._rings = pg.ScatterPlotItem(size=15, pen=pg.mkPen(color(4), width=3), brush=None)
        if box is not None:
            box.covered.connect(self._select_within)
            # From the scene, since a dot that is clicked keeps the click from the box.
            self.scene().sigMouseClicked.connect(
                lambda event: self._select_within(_around(event.scenePos()), _adding(event))
            )

        for plot in self.errors, self.students:
            plot.getAxis("left").setWidth(62)
        show_percent(self.errors)
        self.errors.getAxis("bottom").setStyle(showValues=False)

    def set_curve(
        self,
        curve: Points | None,
        title: str = "",
        models: Sequence[str] = (),
        groups: Sequence[str] = (),
    ) -> None:
        """`models` names the rows of `curve.predicted`, and `groups` any groups."""
        self.curve, self._models, self._groups = curve, models, groups
        self.errors.clear()
        self.students.clear()
        self.legend.clear()
        lines = on_two_lines(title, self.fontMetrics(), TITLE_WIDTH)
        self.errors.setTitle(
            "<br>".join(map(escape, lines)),
            color=text_color(self),
            size=f"{self.font().pointSizeF()}pt",
        )
        self.select([])
        if curve is None or not len(curve.opportunity):
            return
        last = self._last = int(curve.opportunity.max()) if self.shows_tail else curve.firm_end()
        for each in series(curve, bool(groups), self, width=2.5):
            self._draw(
                curve, each._replace(points=each.points[curve.opportunity[each.points] <= last])
            )
        for model, pen in zip(models, each.pens, strict=True):
            if groups:
                pen = pg.mkPen(text_color(self), width=2, style=pen.style())
            self.legend.addItem(pg.PlotDataItem(pen=pen), escape(model))
        self.errors.addItem(self._rings)

        most = int(curve.students.max())
        for plot in self.errors, self.students:
            plot.setXRange(0.5, last + 0.5, padding=0.005)
            spacing = max(1, round(last / 12, -int(np.log10(max(last / 12, 1)))))
            ticks = [
                (value, f"{value:.0f}") for value in {1, *np.arange(spacing, last + 1, spacing)}
            ]
            plot.getAxis("bottom").setTicks([ticks])
        self.students.setYRange(0, most * 1.25, padding=0)
        self.students.getAxis("left").setTicks([[(most, f"{most:,}")]])

    def select(self, points: Sequence[int]) -> None:
        self.selected = sorted(points)
        if self.curve is not None:
            self._rings.setData(
                self.curve.opportunity[self.selected], self.curve.error[self.selected]
            )

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() != QEvent.ToolTip:
            return super().viewportEvent(event)
        near = self._within(_around(self.mapToScene(event.pos())))[:3]
        text = "\n\n".join(map(self._describe, near))
        QToolTip.showText(event.globalPos(), plain_tooltip(text) if text else "", self)
        return True

    def _draw(self, curve: Points, each: Series) -> None:
        x, error = curve.opportunity[each.points], curve.error[each.points]
        group = escape(self._groups[each.group]) if self._groups else ""
        # A point with few students has a wide interval and a wild rate, so it is only a dot.
        few = ~curve.is_firm()[each.points]
        edges = (pg.PlotCurveItem(x[~few], y[each.points][~few]) for y in (curve.low, curve.high))
        self.errors.addItem(pg.FillBetweenItem(*edges, brush=faded(each.color, 32)))
        self.errors.plot(x[~few], error[~few], pen=faded(each.color, 110), antialias=True)
        dots = {"symbol": SYMBOLS[each.group], "size": 7 if len(x) < 100 else 4, "pen": each.color}
        name = group or "Observed, with 95% interval"
        self.errors.addItem(pg.ScatterPlotItem(x[few], error[few], brush=None, **dots))
        self.errors.addItem(
            pg.ScatterPlotItem(x[~few], error[~few], brush=each.color, name=name, **dots)
        )
        for pen, predicted in zip(each.pens, curve.predicted[:, each.points], strict=True):
            self.errors.plot(x, predicted, pen=pen, connect="finite", antialias=len(x) < 300)
        width = 0.8 / max(len(self._groups), 1)
        self.students.addItem(
            pg.BarGraphItem(
                x0=x - 0.4 + width * each.group,
                width=width,
                height=curve.students[each.points],
                brush=faded(each.color, 110),
                pen=pg.mkPen(None),
            )
        )

    def _within(self, area: QRectF) -> list[int]:
        if self.curve is None:
            return []
        area = self.errors.vb.mapSceneToView(area).boundingRect()
        x, y = self.curve.opportunity, self.curve.error
        inside = (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
        return np.flatnonzero(inside & (x <= self._last)).tolist()

    def _select_within(self, area: QRectF, adding: bool) -> None:
        self.select(list({*self._within(area), *(self.selected if adding else ())}))
        self.points_selected.emit(self.selected)

    def _describe(self, point: int) -> str:
        curve: Any = self.curve
        lines = [self._groups[curve.group[point]]] if self._groups else []
        lines += [
            f"Try {curve.opportunity[point]}: {counted(curve.students[point], 'student')}",
            f"Observed: {curve.error[point]:.0%}",
            f"95% interval: {curve.low[point]:.0%} to {curve.high[point]:.0%}",
        ]
        rates = zip(self._models, curve.predicted[:, point], strict=True)
        return "\n".join([*lines, *(f"{model}: {rate:.0%}" for model, rate in rates)])


class _SelectingBox(pg.ViewBox):
    covered = Signal(QRectF, bool)  # the area of the scene, and whether to add to the selection

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            area = QRectF(event.buttonDownScenePos(), event.scenePos()).normalized()
            self.covered.emit(area, _adding(event))


def _around(point: QPointF) -> QRectF:
    return QRectF(point.x() - NEAR, point.y() - NEAR, 2 * NEAR, 2 * NEAR)


def _adding(event: Any) -> bool:
    return bool(event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier))
