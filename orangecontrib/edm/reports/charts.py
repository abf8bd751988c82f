"""The one description of a plot, which matplotlib draws for scripts and pyqtgraph for widgets.

A chart has panels, and a panel has marks. All texts are plain. A colour is a place in the palette,
`TEXT`, or a code such as "#0072B2".
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Final, Literal, NamedTuple, TypeAlias

import numpy as np

from orangecontrib.edm.core.palette import COLORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Color: TypeAlias = int | str
Values: TypeAlias = np.ndarray | Sequence[float]

TEXT = "text"  # the colour of ordinary text, which in a widget follows light and dark mode
BESIDE: Final = "beside"  # the place of a legend that stands to the right of its panel


class Line(NamedTuple):
    """A missing value breaks it. `dashes` are 0 to 3: solid, dashed, dotted, or both in turn."""

    x: Values
    y: Values
    color: Color = 0
    label: str = ""
    dashes: int = 0
    width: float = 2
    opacity: float = 1


class Dots(NamedTuple):
    """In a widget, those that have `keys` can be selected and described.

    The symbols from 0 are a circle, square, triangle, diamond, pentagon, hexagon and plus.
    """

    x: Values
    y: Values
    color: Color = 0
    label: str = ""
    size: float | np.ndarray = 7
    symbol: int = 0
    hollow: bool = False
    keys: np.ndarray | Sequence[int] | None = None


class Band(NamedTuple):
    x: Values
    low: Values
    high: Values
    color: Color = 0
    opacity: float = 0.15


class Guide(NamedTuple):
    """A dotted line across the panel, at one of the two values."""

    x: float | None = None
    y: float | None = None


class Note(NamedTuple):
    """Text that hangs from a point."""

    x: float
    y: float
    text: str
    leftwards: bool = False


Mark: TypeAlias = Line | Dots | Band | Guide | Note


class Axis(NamedTuple):
    """`ticks` are labels by their places. Without them, `whole` keeps to whole numbers."""

    label: str = ""
    percent: bool = False
    limits: tuple[float, float] | None = None
    whole: bool = False
    ticks: Mapping[float, str] | None = None

    def shown_range(self) -> tuple[float, float] | None:
        """None if it follows the marks. The margin keeps a dot at 0% or 100% whole."""
        return self.limits or ((-0.03, 1.03) if self.percent else None)


class Panel(NamedTuple):
    """`share` is its part of the chart, and `describe` gives the tooltip for a dot's key."""

    marks: Sequence[Mark]
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    legend: Literal["upper right", "upper left", "lower right", "lower left", "beside"] = (
        "upper right"
    )
    share: int = 1
    describe: Callable[[int], str] | None = None


class Chart(NamedTuple):
    """Panels side by side or, if `stacked`, above one another. A figure has `size` inches."""

    panels: Sequence[Panel]
    stacked: bool = False
    size: tuple[float, float] = (7, 4.6)

    def figure(self) -> "Figure":
        from orangecontrib.edm.reports import figures  # Matplotlib is slow to import.

        return figures.chart_figure(self)


def error_bars(
    places: Values,
    low: Values,
    high: Values,
    color: Color = 0,
    *,
    sideways: bool = False,
    opacity: float = 0.5,
) -> Line:
    ends = np.column_stack([low, high, np.full(len(places), np.nan)]).ravel()
    along = np.repeat(places, 3)
    x, y = (ends, along) if sideways else (along, ends)
    return Line(x, y, color, width=1, opacity=opacity)


def bars(x: Values, heights: Values, width: float, color: Color = 0) -> Band:
    """Bars as one shape, which is far quicker to draw than a rectangle for each."""
    corners = np.add.outer(x, np.array([-1, -1, 1, 1]) * width / 2).ravel()
    tops = np.outer(heights, [0, 1, 1, 0]).ravel()
    return Band(corners, np.zeros(len(tops)), tops, color, opacity=0.4)


def color_code(color: Color, text: str) -> str:
    """A colour as "#rrggbb", given the code of the text's colour."""
    if isinstance(color, str):
        return text if color == TEXT else color
    return COLORS[color % len(COLORS)]
