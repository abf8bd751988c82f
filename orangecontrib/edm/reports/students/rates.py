"""Learning rates as a chart."""

import numpy as np

from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Ranking
from orangecontrib.edm.reports.charts import (
    Axis,
    Band,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Panel,
    error_bars,
)


def rate_chart(rates: LearningRates) -> Chart:
    """Each group's typical curve, and each student's start and rate."""
    tries, bands = rates.curves()
    marks: list[Mark] = [Guide(y=rates.target)]
    for group, (name, (low, chance, high)) in enumerate(zip(rates.fit.groups, bands, strict=True)):
        marks += [Band(tries, low, high, group), Line(tries, chance, group, name)]
    chances = Axis("Chance of a right answer", percent=True)
    curves = Panel(marks, Axis("Try", whole=True), chances, legend="lower right", share=5)
    starts = _ranking_panel(rates.ranking(0), Axis("Start (first try)", percent=True), [])
    slopes = _ranking_panel(rates.ranking(1), Axis("Rate (log odds a try)"), [Guide(x=0)])
    starts = starts._replace(y=Axis("Students, in order", ticks={}))
    return Chart([curves, starts, slopes], size=(10, 3.8))


def _ranking_panel(ranking: Ranking, axis: Axis, marks: list[Mark]) -> Panel:
    for group in np.unique(ranking.groups).tolist():
        places = np.flatnonzero(ranking.groups == group)
        low, high = ranking.low[places], ranking.high[places]
        marks.append(error_bars(places, low, high, group, sideways=True, opacity=0.4))
        marks.append(Dots(ranking.values[places], places, group, size=5, keys=places))
    return Panel(marks, axis, Axis(ticks={}), share=3, describe=ranking.students.__getitem__)
