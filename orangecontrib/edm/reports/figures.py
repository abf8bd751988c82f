"""Matplotlib figures, for scripts. They need no display."""

import io
import textwrap
from typing import Any, Literal

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from orangecontrib.edm.reports.charts import (
    BESIDE,
    Axis,
    Band,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    color_code,
)

# Matplotlib's default is Type 3 fonts, which many journals refuse.
REAL_FONTS: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
_TEXT_COLOR = "#333333"
_DASHES = "-", "--", ":", "-."
_SYMBOLS = "osvDphP"
_POINTS_PER_PIXEL = 0.75
_TITLE_LETTERS = 80


class Figure(matplotlib.figure.Figure):
    """A figure that shows itself in a notebook, and saves with real fonts."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(REAL_FONTS):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4.6), **options: Any
) -> tuple[Figure, Any]:
    """A figure of `size` inches and its axes, as `Figure.subplots` gives them for `options`."""
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def as_text(name: str) -> str:
    """A user's text for a label. Matplotlib would read `$` as mathematics, and hide `_name`."""
    return name.replace("$", r"\$").replace("_", " _", name.startswith("_"))


def chart_figure(chart: Chart) -> Figure:
    shares = [panel.share for panel in chart.panels]
    if chart.stacked:
        figure, _ = new_figure(len(shares), 1, chart.size, sharex=True, height_ratios=shares)
    else:
        figure, _ = new_figure(1, len(shares), chart.size, width_ratios=shares)
    redraw(figure, chart)
    return figure


def redraw(figure: Figure, chart: Chart) -> None:
    """Draw on the figure of a like chart, which is several times quicker than making a new one."""
    for axes, panel in zip(figure.axes, chart.panels, strict=True):
        for artist in [*axes.lines, *axes.collections, *axes.texts]:
            artist.remove()
        for mark in panel.marks:
            _draw(axes, mark)
        _set_up(axes, "x", panel.x)
        _set_up(axes, "y", panel.y)
        title = textwrap.fill(panel.title, _TITLE_LETTERS, break_long_words=False)
        axes.set_title(as_text(title), fontsize=10)
        if not any(getattr(mark, "label", "") for mark in panel.marks):
            continue
        if panel.legend == BESIDE:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        else:
            axes.legend(loc=panel.legend, edgecolor="none")


def _draw(axes: Axes, mark: Mark) -> None:
    color = color_code(getattr(mark, "color", _TEXT_COLOR), _TEXT_COLOR)
    label = as_text(getattr(mark, "label", ""))
    match mark:
        case Line(x, y, dashes=dashes, width=width, opacity=opacity):
            style = _DASHES[dashes % len(_DASHES)]
            axes.plot(x, y, ls=style, c=color, lw=width * 0.9, alpha=opacity, label=label)
        case Dots(x, y, size=size, symbol=symbol, hollow=hollow):
            area = np.square(size * _POINTS_PER_PIXEL)
            marker, fill = _SYMBOLS[symbol % len(_SYMBOLS)], "none" if hollow else color
            axes.scatter(x, y, area, fill, marker=marker, edgecolors=color, label=label, zorder=3)
        case Band(x, low, high, opacity=opacity):
            axes.fill_between(x, low, high, color=color, alpha=opacity, lw=0)
        case Guide(x, None) if x is not None:
            axes.axvline(x, c="gray", ls=":", lw=1)
        case Guide(_, y) if y is not None:
            axes.axhline(y, c="gray", ls=":", lw=1)
        case Note(x, y, text, leftwards):
            axes.text(x, y, as_text(text), ha="right" if leftwards else "left", va="top")


def _set_up(axes: Axes, side: Literal["x", "y"], wanted: Axis) -> None:
    axis = getattr(axes, f"{side}axis")
    axis.set_label_text(as_text(wanted.label))
    if wanted.ticks is not None:
        axis.set_ticks([*wanted.ticks], [*map(as_text, wanted.ticks.values())])
    elif wanted.percent:
        axis.set_major_formatter("{x:.0%}")
    elif wanted.whole:
        axes.locator_params(side, integer=True, min_n_ticks=1)
    if wanted.shown_range():
        axes.set(**{f"{side}lim": wanted.shown_range()})
