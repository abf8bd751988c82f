"""Learning rates as a matplotlib figure. The widget draws the same panels."""

from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.edm.api.students.figures import as_text, new_figure, show_percent
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE_LABELS = "Try", "Chance of a right answer"
RANKING_LABELS = "Start (first try)", "Rate (log odds a try)"
STUDENTS_LABEL = "Students, in order"


def rate_figure(rates: LearningRates) -> "Figure":
    figure, (curves, *rankings) = new_figure(1, 3, (10, 3.8), width_ratios=(2, 1, 1))
    tries, bands = rates.curves()
    for name, (low, chance, high), color in zip(rates.fit.groups, bands, COLORS, strict=False):
        curves.fill_between(tries, low, high, color=color, alpha=0.18, linewidth=0)
        curves.plot(tries, chance, color=color, label=as_text(name))
    curves.axhline(rates.target, color="gray", linestyle=":", linewidth=1)
    curves.set(xlabel=CURVE_LABELS[0], ylabel=CURVE_LABELS[1])
    curves.xaxis.get_major_locator().set_params(integer=True)
    curves.legend(frameon=False, loc="lower right")
    show_percent(curves)

    for term, axes in enumerate(rankings):
        ranking = rates.ranking(term)
        colors, places = np.array(COLORS)[ranking.groups], np.arange(len(ranking.groups))
        axes.hlines(places, ranking.low, ranking.high, colors, alpha=0.4, linewidth=1)
        axes.scatter(ranking.values, places, 8, colors)
        axes.set(xlabel=RANKING_LABELS[term], yticks=[])
    rankings[0].set_ylabel(STUDENTS_LABEL)
    rankings[1].axvline(0, color="gray", linestyle=":", linewidth=1)
    show_percent(rankings[0], "x")
    return figure
