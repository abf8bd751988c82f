"""Charts in a widget, drawn with pyqtgraph.

For Save Image, a widget's `graph_name` names the view itself, and not an item inside it. Orange
then paints the view, whereas for an item it calls pyqtgraph's SVG exporter, which fails with
pyqtgraph 0.14 under PyQt6.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QColor, QFontMetrics, QPainter, QPalette, QPen
from AnyQt.QtWidgets import QSplitter, QToolTip, QWidget

from orangecontrib.edm.reports.charts import (
    BESIDE,
    TEXT,
    Axis,
    Band,
    Chart,
    Color,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Panel,
    color_code,
)
from orangecontrib.edm.widgets.parts.style import LINE_STYLES, color, plain_tooltip, text_color

_SYMBOLS = "ostdph+"
_RING_COLOR = 4
# These are in pixels. A click or a tooltip finds the dots that are near.
_NEAR, _TITLE_WIDTH, _LEGEND_WIDTH, _STACKED_AXIS_WIDTH = 10, 420, 220, 62
_TICK_GAP = 36
_MOST_DESCRIBED = 3
_MOST_SMOOTHED = 1000  # Qt takes seconds to smooth a wide line through more points.
# Names of skills are often joined by signs, or by capitals, in place of spaces.
_BETWEEN_WORDS = re.compile(r"(?<=[\s_*/:;,|-])(?![\s_*/:;,|-])|(?<=[a-z])(?=[A-Z])")


class ChartView(pg.GraphicsLayoutWidget):
    """If it is `selectable`, a click or a drag selects dots, and Ctrl or Shift adds to them."""

    keys_selected = Signal(list)

    def __init__(self, tooltip: str = "", *, selectable: bool = False) -> None:
        super().__init__()
        self.setToolTip(tooltip)
        self.setBackground(self.palette().color(QPalette.Base))
        self.chart: Chart | None = None
        self.selected: list[int] = []
        self.plots: list[_PanelPlot] = []
        self._is_selectable = selectable
        if selectable:
            # Clicks come from the scene, since a dot that is clicked keeps the click to itself.
            self.scene().sigMouseClicked.connect(
                lambda event: self._select_within(_around(event.scenePos()), event)
            )

    def show_chart(self, chart: Chart | None) -> None:
        """The charts of one view must have their panels in the same places."""
        self.chart, self.selected = chart, []
        if chart is not None and not self.plots:
            self._add_plots(chart)
        for index, plot in enumerate(self.plots):
            plot.show_panel(Panel([]) if chart is None else chart.panels[index])

    def select(self, keys: Iterable[int]) -> None:
        self.selected = sorted(keys)
        for plot in self.plots:
            plot.ring(self.selected)

    def render(self, *arguments: Any) -> None:
        # On screen, dots are small cached bitmaps, which would look blurred in an SVG or a PDF.
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        super().render(*arguments)
        for item in items:
            item.setExportMode(False)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.ToolTip:
            area = _around(self.mapToScene(event.pos()))
            texts = [text for plot in self.plots for text in plot.descriptions(area)]
            if texts:
                QToolTip.showText(event.globalPos(), plain_tooltip("\n\n".join(texts)), self)
                return True
        return super().viewportEvent(event)

    def _add_plots(self, chart: Chart) -> None:
        layout = self.ci.layout
        for index, panel in enumerate(chart.panels):
            plot = _PanelPlot(self, panel.legend)
            self.plots.append(plot)
            if self._is_selectable:
                plot.vb.mouseDragEvent = lambda event, box=plot.vb: self._dragged(box, event)
            if chart.stacked:
                self.addItem(plot, index, 0)
                layout.setRowStretchFactor(index, panel.share)
                plot.getAxis("left").setWidth(_STACKED_AXIS_WIDTH)
                plot.getAxis("bottom").setStyle(showValues=panel is chart.panels[-1])
            else:
                self.addItem(plot, 0, index)
                layout.setColumnStretchFactor(index, panel.share)

    def _dragged(self, box: pg.ViewBox, event: Any) -> None:
        event.accept()
        box.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            box.rbScaleBox.hide()
            area = QRectF(event.buttonDownScenePos(), event.scenePos()).normalized()
            self._select_within(area, event)

    def _select_within(self, area: QRectF, event: Any) -> None:
        keys = {key for plot in self.plots for key in plot.keys_within(area)}
        if event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier):
            keys.update(self.selected)
        self.select(keys)
        self.keys_selected.emit(self.selected)


class _PanelPlot(pg.PlotItem):
    def __init__(self, view: QWidget, legend_place: str) -> None:
        super().__init__(enableMenu=False)
        self.panel, self._ink, self._font = Panel([]), text_color(view), view.font()
        self.setMouseEnabled(False, False)
        self.hideButtons()
        for axis in map(self.getAxis, ("bottom", "left")):
            axis.setPen(text_color(view, 150))
            axis.setTextPen(self._ink)
            axis.enableAutoSIPrefix(False)
        self._rings = pg.ScatterPlotItem(size=16, brush=None)
        self._rings.setPen(color(_RING_COLOR), width=3)
        paper = view.palette().color(QPalette.Base)
        paper.setAlpha(170)
        self.legend = pg.LegendItem(labelTextColor=self._ink, verSpacing=-6, brush=paper)
        self.legend.mouseDragEvent = lambda event: event.ignore()
        if legend_place == BESIDE:
            self.layout.addItem(self.legend, 2, 3, Qt.AlignTop)
            # Above the marks alone, a long title would push the legend out of view.
            self.layout.removeItem(self.titleLabel)
            self.layout.addItem(self.titleLabel, 0, 0, 1, 4)
        else:
            self.legend.setParentItem(self.vb)
            self.legend.setOffset(
                (8 if "left" in legend_place else -8, 4 if "upper" in legend_place else -8)
            )

    def show_panel(self, panel: Panel) -> None:
        self.panel, metrics = panel, QFontMetrics(self._font)
        self.clear()
        self.legend.clear()
        for mark in panel.marks:
            item = _item(mark, self._ink)
            self.addItem(item)
            if isinstance(mark, Line | Dots) and mark.label:
                label = metrics.elidedText(mark.label, Qt.ElideMiddle, _LEGEND_WIDTH)
                self.legend.addItem(item, escape(label))
        self.legend.setMaximumHeight(len(self.legend.items) * (metrics.lineSpacing() + 8))
        self._rings.clear()
        self.addItem(self._rings, ignoreBounds=True)
        title = "<br>".join(map(escape, on_two_lines(panel.title, metrics, _TITLE_WIDTH)))
        self.setTitle(title or None, color=self._ink, size=f"{self._font.pointSizeF()}pt")
        self._set_axis("bottom", "x", panel.x)
        self._set_axis("left", "y", panel.y)

    def ring(self, keys: list[int]) -> None:
        x, y, all_keys = self._keyed_dots()
        is_ringed = np.isin(all_keys, keys)
        self._rings.setData(x[is_ringed], y[is_ringed])

    def keys_within(self, area: QRectF) -> list[int]:
        """The keys of the dots in an area of the scene."""
        area = self.vb.mapSceneToView(area).boundingRect()
        x, y, keys = self._keyed_dots()
        inside = (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
        return keys[inside].astype(int).tolist()

    def descriptions(self, area: QRectF) -> Iterator[str]:
        if self.panel.describe:
            yield from map(self.panel.describe, self.keys_within(area)[:_MOST_DESCRIBED])

    def _keyed_dots(self) -> np.ndarray:
        """A row each for x, y and the key."""
        dots = [mark for mark in self.panel.marks if isinstance(mark, Dots)]
        keyed = (np.array([each.x, each.y, each.keys]) for each in dots if each.keys is not None)
        return np.hstack([np.empty((3, 0)), *keyed])

    def _set_axis(self, side: str, letter: str, wanted: Axis) -> None:
        axis = self.getAxis(side)
        axis.setLabel(escape(wanted.label) or None)
        if wanted.shown_range():
            self.setRange(**{f"{letter}Range": wanted.shown_range()}, padding=0)
        else:
            self.enableAutoRange(letter)
        if wanted.ticks is not None:
            axis.setTicks([[*wanted.ticks.items()]])
        elif wanted.percent:
            # The second level is labelled only where there is room.
            levels = (0, 0.5, 1), (0.25, 0.75)
            axis.setTicks([[(share, f"{share:.0%}") for share in level] for level in levels])
        else:
            axis.setTicks(None)
        if wanted.whole:
            axis.tickSpacing = _whole_spacing


def _whole_spacing(low: float, high: float, pixels: float) -> list[tuple[float, float]]:
    """Ticks at 1, 2 or 5 times a power of ten, with room between them for their labels."""
    least = abs(high - low) * _TICK_GAP / max(pixels, 1)
    spacings = np.outer(10.0 ** np.arange(12), [1, 2, 5]).ravel()
    return [(spacings[spacings >= least][0], 0)]


def _item(mark: Mark, text: QColor) -> pg.GraphicsObject:
    match mark:
        case Line(x, y):
            x, y = np.asarray(x, float), np.asarray(y, float)
            is_smooth = len(x) < _MOST_SMOOTHED
            return pg.PlotDataItem(
                x, y, pen=_pen(mark, text), connect="finite", antialias=is_smooth
            )
        case Dots(x, y, color=ink, size=size, symbol=symbol, hollow=hollow):
            edge = _qt_color(ink, text)
            shape, fill = _SYMBOLS[symbol % len(_SYMBOLS)], None if hollow else edge
            return pg.ScatterPlotItem(x, y, size=size, symbol=shape, pen=edge, brush=fill)
        case Band(x, low, high, color=ink, opacity=opacity):
            outline = np.array([np.append(x, np.flip(x)), np.append(low, np.flip(high))], float)
            known = outline[:, np.isfinite(outline[1])]
            fill = _qt_color(ink, text, opacity)
            return pg.PlotCurveItem(*known, pen=None, brush=fill, fillLevel="enclosed")
        case Guide(x, y):
            dotted = pg.mkPen(_qt_color(TEXT, text, 0.6), style=Qt.DotLine)
            return pg.InfiniteLine(y, 0, dotted) if x is None else pg.InfiniteLine(x, 90, dotted)
        case Note(x, y, words, leftwards):
            note = pg.TextItem(words, text, anchor=(1.05 if leftwards else -0.05, 0))
            note.setPos(x, y)
            return note


def split_view(sizes: dict[QWidget, int], direction: Qt.Orientation = Qt.Vertical) -> QSplitter:
    """Parts with a handle between them, and the size that each has at first."""
    splitter = QSplitter(direction)
    for part in sizes:
        splitter.addWidget(part)
    splitter.setSizes(sizes.values())
    return splitter


def draw_lines(painter: QPainter, panel: Panel, area: QRectF, text: QColor) -> None:
    """A thumbnail of a panel that has limits for x, and shares for y: its lines alone."""
    left, right = panel.x.limits or (0, 1)
    for line in panel.marks:
        if isinstance(line, Line) and len(line.x):
            every = len(line.x) // int(area.width()) + 1
            x = area.left() + area.width() * (np.asarray(line.x[::every]) - left) / (right - left)
            y = area.bottom() - area.height() * np.asarray(line.y[::every])
            painter.setPen(_pen(line._replace(width=min(line.width, 1.5)), text))
            painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
            if len(x) == 1 and np.isfinite(y[0]):
                painter.drawEllipse(QPointF(x[0], y[0]), 1.5, 1.5)


def _pen(line: Line, text: QColor) -> QPen:
    style = LINE_STYLES[line.dashes % len(LINE_STYLES)]
    return pg.mkPen(_qt_color(line.color, text, line.opacity), width=line.width, style=style)


def _qt_color(ink: Color, text: QColor, opacity: float = 1) -> QColor:
    result = QColor(color_code(ink, text.name()))
    result.setAlphaF(opacity)
    return result


def _around(point: QPointF) -> QRectF:
    return QRectF(point.x() - _NEAR, point.y() - _NEAR, 2 * _NEAR, 2 * _NEAR)


def on_two_lines(text: str, metrics: QFontMetrics, width: int) -> list[str]:
    """One or two lines that break between words. A longer text loses words from its middle."""
    words = _BETWEEN_WORDS.split(" ".join(text.split()))

    def fits(some: list[str]) -> bool:
        return metrics.horizontalAdvance("".join(some).rstrip()) <= width

    end = 1
    while end < len(words) and fits(words[: end + 1]):
        end += 1
    second = words[end:]
    if len(second) > 1 and not fits(second):
        start = len(words) - 1
        while fits(["…", *words[start - 1 :]]):
            start -= 1
        second = ["…", *words[start:]]
    lines = ("".join(some).rstrip() for some in (words[:end], second) if some)
    return [metrics.elidedText(line, Qt.ElideRight, width + 1) for line in lines]
