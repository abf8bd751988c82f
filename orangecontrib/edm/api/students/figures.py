"""The one set-up of the matplotlib figures that scripts get. They need no display."""

from typing import TYPE_CHECKING, Any

from orangecontrib.edm.core.palette import COLORS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4.6), **options: Any
) -> tuple["Figure", Any]:
    """A figure of `size` inches and its axes, as `Figure.subplots` gives them for `options`."""
    from matplotlib.figure import Figure  # slow to import, and seldom needed

    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for each in figure.axes:
        each.set_prop_cycle(color=COLORS)
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def show_percent(axes: "Axes", side: str = "y") -> None:
    """Let the "x" or "y" axis run from 0 to 1, marked as 0% to 100%."""
    axes.set(**{f"{side}lim": (-0.02, 1.02)})
    getattr(axes, f"{side}axis").set_major_formatter("{x:.0%}")


def as_text(name: str) -> str:
    """A user's text for a label. Matplotlib would read `$` as mathematics, and hide `_name`."""
    return name.replace("$", r"\$").replace("_", " _", name.startswith("_"))
