"""Learning curves of a step table, with the curves that models predict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates

from orangecontrib.edm.api.steps import ITEM_FOLD, STUDENT_FOLD, as_step_table
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.model import chances_of_success
from orangecontrib.edm.api.tables import TableLike, make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.curves import Points, categorize, curve_points
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.steps import Steps, fittable
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.curves import (
    MEANINGS,
    curve_chart,
    curves_finding,
    save_curve_charts,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_KCS = "(all KCs)"
MOST_GROUPS = len(COLORS)


def learning_curves(
    steps: TableLike,
    models: Sequence[Model] | Model | None = (),
    *,
    last_opportunity: int | None = None,
    split_by: str | None = None,
) -> Table:
    """A row for each point of each KC's curve, after those of the curve for "(all KCs)".

    Each model adds a column of predicted error rates, under its name.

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


def split_columns(data: Table) -> list[str]:
    """The columns that curves can probably be split by, judged from a thousand rows."""
    sample = data[:: len(data) // 1000 + 1]
    return [
        variable.name
        for variable in (*data.domain.metas, *data.domain.attributes)
        if not variable.is_continuous
        and variable.name not in (STUDENT_FOLD, ITEM_FOLD)
        and (variable.is_discrete or 1 < len(text_column(sample, variable).names) <= MOST_GROUPS)
        and not variable.name.startswith("Opportunity (")
    ]


@dataclass(frozen=True)
class Curves:
    """Curves are asked for by KC number; -1 is all KCs together."""

    steps: Steps
    rows: np.ndarray  # where each step stands in the table
    groups: Coded | None
    points: Points
    categories: np.ndarray
    models: list[str]
    notes: list[str]

    @property
    def kcs(self) -> np.ndarray:
        return self.steps.kcs.names

    def name(self, kc: int) -> str:
        return ALL_KCS if kc < 0 else self.kcs[kc]

    def number(self, name: str) -> int:
        """-1 for a name that no KC has."""
        return int(positions(np.array([name], dtype=object), self.kcs)[0])

    def title(self, kc: int) -> str:
        return "All skills" if kc < 0 else f"{self.kcs[kc]} ({self.categories[kc].lower()})"

    def finding(self) -> str:
        return curves_finding(self.categories)

    def chart(self, kc: int, last: int | None = None) -> Chart:
        return curve_chart(self.of(kc), self.title(kc), self.models, self.group_names, last)

    def by_category(self) -> list[tuple[str, str, np.ndarray]]:
        """Each category that some KCs have, with its meaning and their numbers."""
        return [
            (category, meaning, np.flatnonzero(self.categories == category))
            for category, meaning in MEANINGS.items()
            if category in self.categories
        ]

    @property
    def singles_out_students(self) -> bool:
        """Whether some group is one student, so that its name may be theirs."""
        pooled = self.of(-1)
        return len({*pooled.group[pooled.students > 1]}) < len(self.group_names)

    def labels(self, kc: int) -> list[list]:
        """The group's name and the opportunity, for each point of a curve."""
        curve, names = self.of(kc), self.group_names or [""]
        pairs = zip(curve.group.tolist(), curve.opportunity.tolist(), strict=True)
        return [[names[group], opportunity] for group, opportunity in pairs]

    def of(self, kc: int) -> Points:
        own = slice(*np.searchsorted(self.points.kc, [kc, kc + 1]))
        return self.points.take(own)

    @property
    def group_names(self) -> list[str]:
        """Empty if the curves are not split."""
        return [] if self.groups is None else list(self.groups.names)

    def rows_of(self, kc: int, points: Sequence[int] | None = None) -> np.ndarray:
        """The table's rows behind some points of a curve (by place in it), or behind all."""
        curve, steps = self.of(kc), self.steps
        chosen = slice(None) if points is None else list(points)
        wanted = np.zeros((curve.group.max(initial=0) + 1, curve.opportunity.max(initial=0) + 1))
        wanted[curve.group[chosen], curve.opportunity[chosen]] = 1
        entries = steps.opportunities < wanted.shape[1]
        if kc >= 0:
            entries &= steps.kcs.codes == kc
        own = steps.kcs.steps[entries]
        group = 0 if self.groups is None else self.groups.codes[own]
        selected = np.zeros(len(steps), dtype=bool)
        selected[own[wanted[group, steps.opportunities[entries]] > 0]] = True
        return self.rows[selected]

    def table(self) -> Table:
        points = self.points
        columns = {
            "KC": np.append(self.kcs, ALL_KCS)[points.kc],
            "Category": np.append(self.categories, "")[points.kc],
        }
        if self.groups is not None:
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
    groups = _groups(data, split_by, rows) if split_by else None

    chances = []
    for model in models:
        progress(0.1)
        chance, assumed = chances_of_success(model, data)
        chances.append(chance[rows])
        notes += assumed

    # Categories rest on AFM's slopes, whichever models are drawn.
    slopes = np.zeros(len(steps.kcs.names))
    if steps.correct.min() < steps.correct.max():
        slopes = fit_afm(steps, progress=part_of(progress, 0.2, 0.7)).blocks().slope

    def points(by: Coded | None, *, pooled: bool) -> Points:
        progress(0.7)
        codes = None if by is None else by.codes
        return curve_points(
            steps, chances, groups=codes, last_opportunity=last_opportunity, pooled=pooled
        )

    unsplit = points(None, pooled=False)
    parts = points(groups, pooled=True), unsplit if groups is None else points(groups, pooled=False)
    return Curves(
        steps=steps,
        rows=rows,
        groups=groups,
        points=Points(*map(np.hstack, zip(*parts, strict=True))),
        categories=categorize(unsplit, slopes),
        models=get_unique_names_duplicates([model.name for model in models]),
        notes=[note for note in notes if note],
    )


def _groups(data: Table, column: str, rows: np.ndarray) -> Coded:
    if column not in data.domain:
        raise InputError(f"The data has no column '{column}' to split by.")
    groups = text_column(data, column).take(rows)
    if len(groups.names) > MOST_GROUPS:
        raise InputError(
            f"'{column}' has {len(groups.names):,} values, and curves can be split {MOST_GROUPS} "
            "ways at most. Choose another column, or keep fewer values with Select Rows."
        )
    names, place = np.unique(
        np.where(groups.names == "", "(none)", groups.names), return_inverse=True
    )
    return Coded(place[groups.codes], names)
