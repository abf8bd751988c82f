"""Learning curves and calibration curves: their charts, and what they show in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from orangecontrib.edm.core.files import PathLike, file_names, replacing_set
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.students.curves import (
    GOOD,
    LOW_AND_FLAT,
    NO_LEARNING,
    STILL_HIGH,
    TOO_LITTLE,
    Points,
)
from orangecontrib.edm.core.students.validation import Calibration
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import TEXT, Axis, Band, Chart, Dots, Line, Mark, Panel, bars

#: The categories of curves, those that need attention first.
MEANINGS = {
    NO_LEARNING: "errors do not fall with practice",
    STILL_HIGH: "40% or more errors at the end",
    LOW_AND_FLAT: "under 20% errors throughout",
    GOOD: "errors fall with practice",
    TOO_LITTLE: "under 3 points with 10 students",
}
FEWEST_ANSWERS = 20  # in a bin of a calibration curve, for its dot to be drawn
_CROWDED = 100  # tries, from which dots are drawn small


def by_category(categories: np.ndarray) -> dict[str, list[int]]:
    """`categories` are by (group, KC). A KC goes by the group that needs attention most."""
    found, is_left = {}, np.ones(categories.shape[1], dtype=bool)
    for category, meaning in MEANINGS.items():
        kcs = np.flatnonzero(is_left & (categories == category).any(axis=0))
        is_left[kcs] = False
        if len(kcs):
            where = " in some group" if len(categories) > 1 else ""
            found[f"{category}{where} ({len(kcs):,}): {meaning}"] = kcs.tolist()
    return found


def kc_verdict(groups: np.ndarray, categories: np.ndarray) -> str:
    """One KC's category in each group that met it."""
    pairs = zip(groups, categories, strict=True)
    return "; ".join(_about(group, category.lower()) for group, category in pairs if category)


def _about(group: str, text: str) -> str:
    return f"{group}: {text}" if group else text


def curves_finding(group: str, categories: np.ndarray) -> str:
    """What the categories of one group's skills come to, in a sentence."""
    count = Counter(filter(None, categories))
    skills = counted(count.total(), "skill")
    if count[TOO_LITTLE] == count.total():
        return _about(
            group, f"There are too few students or tries to judge the curves of {skills}."
        )
    parts = {
        "errors fall with practice on {}": count[GOOD],
        "they stay low on {}": count[LOW_AND_FLAT],
        "they do not fall on {}": count[NO_LEARNING],
        "they fall but stay high on {}": count[STILL_HIGH],
        "there is too little data on {}": count[TOO_LITTLE],
    }
    found = "; ".join(part.format(f"{size:,}") for part, size in parts.items() if size)
    found = found if count[GOOD] else found.replace("they", "errors", 1)
    return _about(group, f"Of {skills}, {found}.")


def curve_chart(
    curve: Points, title: str, models: Sequence[str], groups: Sequence[str], last: int | None = None
) -> Chart:
    """One curve above the number of students at each point. A dot's key is its place in `curve`.

    Colour tells the `groups` apart if there are any, and otherwise the models. Unless the `last`
    try is given, the chart ends where too few students are left.
    """
    last = max(last or curve.firm_end(), 1)
    errors: list[Mark] = []
    students = []
    width = 0.8 / max(len(groups), 1)
    for group, name in enumerate(groups or [""]):
        shown = np.flatnonzero((curve.group == group) & (curve.opportunity <= last))
        errors += _group_marks(curve, shown, group, name, models)
        places = curve.opportunity[shown] - 0.4 + width * (group + 0.5)
        students.append(bars(places, curve.students[shown], width, group if name else TEXT))
    if groups:  # Then only the dashes stand for a model.
        errors += [Line([], [], TEXT, model, dashes) for dashes, model in enumerate(models)]

    tries = Axis(limits=(0.5, last + 0.5), whole=True)
    most = int(curve.students.max(initial=1))
    above = Panel(
        errors,
        tries,
        Axis("Error rate", percent=True),
        title,
        share=5,
        describe=partial(_describe_point, curve, models, groups),
    )
    below = Panel(
        students,
        tries._replace(label="Try at the skill (opportunity)"),
        Axis("Students", limits=(0, 1.25 * most), ticks={most: f"{most:,}"}),
    )
    return Chart([above, below], stacked=True)


def _group_marks(
    curve: Points, shown: np.ndarray, group: int, name: str, models: Sequence[str]
) -> Iterator[Mark]:
    x, error, color = curve.opportunity, curve.error, group if name else TEXT
    # A point with few students has a wide interval and a wild rate, so it is only a hollow dot.
    is_firm = curve.is_firm()[shown]
    firm, few = shown[is_firm], shown[~is_firm]
    dots = partial(Dots, color=color, symbol=group, size=7 if len(shown) < _CROWDED else 4)
    yield Band(x[firm], curve.low[firm], curve.high[firm], color, opacity=0.12)
    yield Line(x[firm], error[firm], color, width=1, opacity=0.6)
    yield dots(x[firm], error[firm], keys=firm, label=name or "Observed, with 95% interval")
    yield dots(x[few], error[few], keys=few, hollow=True)
    for index, model in enumerate(models):
        ink, label = (group, "") if name else (index, model)
        yield Line(x[shown], curve.predicted[index, shown], ink, label, dashes=index, width=2.5)


def _describe_point(curve: Points, models: Sequence[str], groups: Sequence[str], point: int) -> str:
    lines = [groups[curve.group[point]]] if groups else []
    lines += [
        f"Try {curve.opportunity[point]}: {counted(curve.students[point], 'student')}",
        f"Observed: {curve.error[point]:.0%}",
        f"95% interval: {curve.low[point]:.0%} to {curve.high[point]:.0%}",
    ]
    rates = zip(models, curve.predicted[:, point], strict=True)
    return "\n".join([*lines, *(f"{model}: {rate:.0%}" for model, rate in rates)])


def save_curve_charts(
    charts: Sequence[Chart], kcs: Sequence[str], folder: PathLike, replace: bool
) -> list[Path]:
    """Write PNG files of the chart of all KCs together, and then of each KC's."""
    from orangecontrib.edm.reports import figures  # Matplotlib is slow to import.

    digits = len(str(len(kcs)))
    numbered = [f"kc-{number:0{digits}}-{kc}" for number, kc in enumerate(kcs, 1)]
    names = file_names(["all-kcs", *numbered], ".png")
    # One figure with fixed margins is several times quicker than a new one for each KC.
    figure = figures.chart_figure(charts[0])
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.11, right=0.97, top=0.89, hspace=0.08)
    with replacing_set(folder, "pictures", replace=replace) as drafts:
        for chart, name in zip(charts, names, strict=True):
            figures.redraw(figure, chart)
            figure.savefig(drafts / name, format="png", pil_kwargs={"compress_level": 1})
    return [Path(folder, name) for name in names]


def calibration_chart(calibrations: Mapping[str, Calibration], judged_by: str) -> Chart:
    """For each model, the bins that hold enough answers, or else its fullest."""
    marks: list[Mark] = [Line([0, 1], [0, 1], TEXT, dashes=2, width=1, opacity=0.5)]
    for index, (name, bins) in enumerate(calibrations.items()):
        shown = bins.answers >= min(FEWEST_ANSWERS, bins.answers.max())
        x, y, answers = bins.predicted[shown], bins.observed[shown], bins.answers[shown]
        marks.append(Line(x, y, index, name, dashes=index // len(COLORS)))
        marks.append(Dots(x, y, index, size=4 + 10 * np.sqrt(answers / answers.sum())))
    panel = Panel(
        marks,
        Axis("Chance that the model gave", percent=True),
        Axis("Share that was right", percent=True),
        f"Calibration, by {judged_by}",
        legend="upper left",
    )
    return Chart([panel], size=(5.4, 5.2))
