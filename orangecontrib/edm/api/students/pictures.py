"""Learning curves as matplotlib figures and picture files, drawn without a display."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from Orange.base import Model

from orangecontrib.edm.api.frames import TableLike
from orangecontrib.edm.api.students.curves import ALL_KCS, Curves, trace_curves
from orangecontrib.edm.api.students.figures import as_text, new_figure, show_percent
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, file_names, replacing_set
from orangecontrib.edm.core.palette import COLORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINE_STYLES = "-", "--", ":", "-."


def learning_curve_figure(
    steps: TableLike,
    models: Sequence[Model] | Model | None = (),
    kc: str = ALL_KCS,
    *,
    last_opportunity: int | None = None,
    split_by: str | None = None,
) -> "Figure":
    """A matplotlib figure of one KC's curve, or of all KCs together, with the models' curves.

    Unless `last_opportunity` is given, it ends where too few students are left.
    """
    curves = trace_curves(steps, models, last_opportunity=last_opportunity, split_by=split_by)
    if kc != ALL_KCS and curves.number(kc) < 0:
        raise InputError(f"The data has no skill '{kc}'. One that it has is '{curves.kcs[0]}'.")
    figure = _empty_figure()
    _draw(figure, curves, curves.number(kc), last_opportunity)
    return figure


def save_curve_pictures(curves: Curves, folder: PathLike, *, replace: bool = False) -> list[Path]:
    """Write a PNG file of the curve of all KCs, and one for each KC."""
    digits = len(str(len(curves.kcs)))
    numbered = [f"kc-{number:0{digits}}-{kc}" for number, kc in enumerate(curves.kcs, 1)]
    names = file_names(["all-kcs", *numbered], ".png")

    # One figure with fixed margins is several times quicker than a new one for each KC.
    figure = _empty_figure()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.11, right=0.97, top=0.89, hspace=0.08)
    with replacing_set(folder, "pictures", replace=replace) as drafts:
        for kc, name in enumerate(names, -1):
            _draw(figure, curves, kc)
            figure.savefig(drafts / name, format="png", pil_kwargs={"compress_level": 1})
            for axes in figure.axes:
                for artist in [*axes.lines, *axes.collections]:
                    artist.remove()
    return [Path(folder, name) for name in names]


def _empty_figure() -> "Figure":
    figure, (errors, students) = new_figure(2, sharex=True, height_ratios=[5, 1])
    errors.set_ylabel("Error rate")
    show_percent(errors)
    students.set(xlabel="Try at the skill (opportunity)", ylabel="Students")
    students.locator_params(integer=True, min_n_ticks=1)
    return figure


def _draw(figure: "Figure", curves: Curves, kc: int, last: int | None = None) -> None:
    """Colour tells groups apart if the curve is split, and models otherwise; dashes, models."""
    (errors, students), curve, split = figure.axes, curves.of(kc), bool(curves.group_names)
    last = last or curve.firm_end()
    x, is_firm = curve.opportunity, curve.is_firm()
    for group, name in enumerate(curves.group_names or ["Observed, with 95% interval"]):
        shown, color = (curve.group == group) & (x <= last), COLORS[group] if split else "0.2"
        firm, few = shown & is_firm, shown & ~is_firm
        errors.fill_between(
            x[firm], curve.low[firm], curve.high[firm], color=color, alpha=0.12, lw=0
        )
        errors.plot(x[firm], curve.error[firm], "o-", c=color, lw=0.7, ms=4, label=as_text(name))
        errors.plot(x[few], curve.error[few], "o", c=color, ms=3, mfc="none", alpha=0.5)
        students.fill_between(x[shown], curve.students[shown], step="mid", color=color, alpha=0.3)
        for index, model in enumerate(curves.models):
            errors.plot(
                x[shown],
                curve.predicted[index, shown],
                LINE_STYLES[index % len(LINE_STYLES)],
                color=color if split else COLORS[index % len(COLORS)],
                lw=2,
                label=None if group else as_text(model),
            )
    students.set(xlim=(0.5, max(last, 1) + 0.5), ylim=(0, 1.1 * curve.students.max(initial=1)))
    title = textwrap.fill(curves.title(kc), 80, break_long_words=False)
    errors.set_title(as_text(title), fontsize=10)
    errors.legend(loc="upper right")
