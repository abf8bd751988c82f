"""The calibration plot of a comparison: do the chances that each model gives come true?"""

from typing import TYPE_CHECKING

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.frames import TableLike, as_table
from orangecontrib.edm.api.students.figures import as_text, new_figure, show_percent
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.students.validation import Calibration

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_ANSWERS = 20  # in a bin, for its point to be drawn
X_LABEL, Y_LABEL = "Chance that the model gave", "Share that was right"


def calibration_lines(comparison: Table) -> dict[str, Calibration]:
    """For each row of a comparison, the bins that hold enough answers, or else its fullest."""
    if "calibration" not in getattr(comparison, "attributes", {}):
        raise InputError("Give the table that compare_student_models returns.")
    lines = {}
    for name, columns in comparison.attributes["calibration"].items():
        bins = Calibration._make(map(np.array, columns))
        shown = bins.answers >= min(FEWEST_ANSWERS, bins.answers.max())
        lines[name] = Calibration._make(each[shown] for each in bins)
    return lines


def dot_sizes(bins: Calibration) -> np.ndarray:
    """Diameters in points, larger for the bins with more of the answers."""
    return 4 + 10 * np.sqrt(bins.answers / bins.answers.sum())


def calibration_figure(comparison: TableLike) -> "Figure":
    """A matplotlib figure of the table that `compare_student_models` returns."""
    comparison = as_table(comparison)
    lines = calibration_lines(comparison)
    figure, axes = new_figure(size=(5.4, 5.2))
    axes.axline((0, 0), (1, 1), color="0.7", lw=1, ls=":")
    for index, (name, bins) in enumerate(lines.items()):
        color, style = COLORS[index % len(COLORS)], ("-", "--")[index // len(COLORS) % 2]
        axes.plot(bins.predicted, bins.observed, style, color=color, label=as_text(name))
        axes.scatter(bins.predicted, bins.observed, dot_sizes(bins) ** 2, color=color)
    axes.set(
        xlabel=X_LABEL,
        ylabel=Y_LABEL,
        title=f"Calibration, by {comparison.attributes['judged by']}",
    )
    show_percent(axes, "x")
    show_percent(axes, "y")
    axes.legend(loc="upper left", frameon=False)
    return figure
