"""Learning curves of a step table, with the curves that models predict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates

from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.groups import MOST_GROUPS, checked_groups
from orangecontrib.edm.api.students.model import chances_of_success
from orangecontrib.edm.api.tables import TableLike, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, in_turn, no_progress, part_of
from orangecontrib.edm.core.students.curves import Points, categorize_group, curve_points
from orangecontrib.edm.core.students.steps import Steps, fittable
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import same_text
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.curves import (
    by_category,
    curve_chart,
    curves_finding,
    kc_verdict,
    save_curve_charts,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_KCS = "(all KCs)"


def learning_curves(
    steps: TableLike,
    models: Sequence[Model] | Model | None = (),
    *,
    last_opportunity: int | None = None,
    split_by: str | None = None,
) -> Table:
    """A row for each point of each KC's curve, after those of the curve for "(all KCs)".

    Each model adds a column of predicted error rates, under its name. With `split_by`, each group
    has its own curves, and its own "Category" for each KC.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> curves = learning_curves(steps, AFMLearner()(steps), last_opportunity=5)
    >>> int(curves.get_column("Opportunity").max())
    5
    """
    return trace_curves(steps, models, last_opportunity=last_opportunity, split_by=split_by).table()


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

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> learning_curve_figure(steps, kc="simplify", split_by="Condition").savefig("simplify.pdf")
    """
    curves = trace_curves(steps, models, last_opportunity=last_opportunity, split_by=split_by)
    if kc != ALL_KCS and curves.number(kc) < 0:
        raise InputError(f"The data has no skill '{kc}'. One that it has is '{curves.kcs[0]}'.")
    return curves.chart(curves.number(kc), last_opportunity).figure()


def save_curve_pictures(curves: "Curves", folder: PathLike, *, replace: bool = False) -> list[Path]:
    """Write a PNG file of the curve of all KCs, and one for each KC."""
    charts = [curves.chart(kc) for kc in range(-1, len(curves.kcs))]
    return save_curve_charts(charts, [*curves.kcs], folder, replace)


@dataclass(frozen=True)
class Curves:
    """Curves are asked for by KC number; -1 is all KCs together."""

    steps: Steps
    rows: np.ndarray  # where each step stands in the table
    groups: Coded  # one, with no name, if the curves are not split
    points: Points
    categories: np.ndarray  # by (group, KC), and blank where the group never met the KC
    models: list[str]
    notes: list[str]

    @property
    def kcs(self) -> np.ndarray:
        return self.steps.kcs.names

    def name(self, kc: int) -> str:
        return "All skills" if kc < 0 else self.kcs[kc]

    def number(self, name: str) -> int:
        """-1 for a name that no KC has."""
        return int(positions(np.array([name], dtype=object), self.kcs)[0])

    def title(self, kc: int) -> str:
        if kc < 0:
            return self.name(kc)
        return f"{self.name(kc)} ({kc_verdict(self.groups.names, self.categories[:, kc])})"

    def finding(self) -> str:
        return "\n".join(map(curves_finding, self.groups.names, self.categories))

    def chart(self, kc: int, last: int | None = None) -> Chart:
        return curve_chart(self.of(kc), self.title(kc), self.models, self.group_names, last)

    def sections(self) -> dict[str, list[int]]:
        """The KCs' numbers under a heading for each category, those that need attention first."""
        return by_category(self.categories)

    @property
    def singles_out_students(self) -> bool:
        """Whether some group is one student, so that its name may be theirs."""
        pooled = self.of(-1)
        return len({*pooled.group[pooled.students > 1]}) < len(self.group_names)

    def labels(self, kc: int) -> list[list]:
        """The group's name and the opportunity, for each point of a curve."""
        curve, names = self.of(kc), self.groups.names
        pairs = zip(curve.group.tolist(), curve.opportunity.tolist(), strict=True)
        return [[names[group], opportunity] for group, opportunity in pairs]

    def of(self, kc: int) -> Points:
        own = slice(*np.searchsorted(self.points.kc, [kc, kc + 1]))
        return self.points.take(own)

    @property
    def group_names(self) -> list[str]:
        """Empty if the curves are not split."""
        return [*filter(None, self.groups.names)]

    def rows_of(self, kc: int, points: Sequence[int] | None = None) -> np.ndarray:
        """The table's rows behind some points of a curve (by place in it), or behind all."""
        curve, steps = self.of(kc).take(slice(None) if points is None else [*points]), self.steps
        entries = slice(None) if kc < 0 else steps.kcs.codes == kc
        own = steps.kcs.steps[entries]
        # This makes one number of a try and a group.
        places = steps.opportunities[entries] * MOST_GROUPS + self.groups.codes[own]
        wanted = np.isin(places, curve.opportunity * MOST_GROUPS + curve.group)
        return self.rows[np.flatnonzero(np.bincount(own[wanted]))]

    def table(self) -> Table:
        points = self.points
        columns = {
            "KC": np.append(self.kcs, ALL_KCS)[points.kc],
            "Category": np.where(points.kc < 0, "", self.categories[points.group, points.kc]),
        }
        if self.group_names:
            columns["Group"] = self.groups.names[points.group]
        columns |= {
            "Opportunity": points.opportunity,
            "Students": points.students,
            "Steps": points.steps,
            "Error Rate": points.error,
            "95% Low": points.low,
            "95% High": points.high,
        }
        for name, predicted in zip(self.models, points.predicted, strict=True):
            columns[f"{name} (model)" if name in columns else name] = predicted
        return make_table("Learning Curves", columns)


def trace_curves(
    data: TableLike,
    models: Sequence[Model] | Model | None = (),
    *,
    last_opportunity: int | None = None,
    split_by: str | None = None,
    progress: Progress = no_progress,
) -> Curves:
    data, models = as_step_table(data), models or ()
    models = list(models) if isinstance(models, Iterable) else [models]
    if not all(isinstance(model, Model) for model in models):
        raise InputError("Give fitted models to draw, such as AFMLearner()(steps), not learners.")
    every = coded_steps(data)
    rows = np.flatnonzero(every.usable())
    steps = every.only_usable() if len(rows) else fittable(every)
    notes = []
    if len(rows) < len(data):
        notes.append(
            f"Left out: {counted(len(data) - len(rows), 'row')} with no student, skill or outcome."
        )
    groups = _groups(data, split_by).take(rows) if split_by else same_text("", len(rows))

    chances = []
    for model in models:
        progress(0.1)
        chance, assumed = chances_of_success(model, data)
        chances.append(chance[rows])
        notes += assumed

    points = partial(curve_points, steps, chances, groups.codes, last_opportunity=last_opportunity)
    pooled, by_kc = points(pooled=True), points()
    categories = [
        categorize_group(steps, groups.codes == group, by_kc.take(by_kc.group == group), stage)
        for group, stage in in_turn(range(len(groups.names)), part_of(progress, 0.3, 1))
    ]
    return Curves(
        steps=steps,
        rows=rows,
        groups=groups,
        points=Points(*map(np.hstack, zip(pooled, by_kc, strict=True))),
        categories=np.array(categories),
        models=get_unique_names_duplicates([model.name for model in models]),
        notes=[note for note in notes if note],
    )


def _groups(data: Table, column: str) -> Coded:
    groups = checked_groups(data, column)
    return Coded(groups.codes, np.where(groups.names == "", "(none)", groups.names))
