from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from AnyQt.QtCore import Qt
from Orange.base import Model
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, MultiInput, Output
from orangewidget.utils.saveplot import save_plot

from orangecontrib.edm import AFMLearner, read_datashop, sample_path
from orangecontrib.edm.api import Progress
from orangecontrib.edm.api.students.curves import Curves, trace_curves
from orangecontrib.edm.api.students.groups import split_columns
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    number_option,
    saved,
    switch_option,
)
from orangecontrib.edm.widgets.parts.plot import ChartView, split_view
from orangecontrib.edm.widgets.parts.students.curve_grid import CurveGrid
from orangecontrib.edm.widgets.parts.style import plain_label, push_button

HINT = (
    "Connect answers from the Step Log or DataShop Reader widget. "
    "Connect models, such as AFM Learner's, to draw their curves too."
)


class CurveSelection(NamedTuple):
    curves: Curves
    table: Table
    kc: int
    points: list[int]
    selection: Table | None


def select(
    data: Table, curves: Curves, table: Table, name: str, labels: list[list]
) -> CurveSelection:
    """Find a selection that is kept by names, so that it outlives changes to the data."""
    kc = curves.number(name)
    if name and kc < 0:
        labels = []  # they were points of a skill that this data lacks
    points = [place for place, label in enumerate(curves.labels(kc)) if label in labels]
    selection = None
    if kc >= 0 or points:
        selection = data[curves.rows_of(kc, points or None)]
        selection.attributes = data.attributes | {"selected KCs": [name] if kc >= 0 else []}
    return CurveSelection(curves, table, kc, points, selection)


class OWLearningCurves(BackgroundWidget):
    name = "Learning Curves"
    description = "See whether errors fall with practice, overall and for each skill."
    icon = "icons/learning-curves.svg"
    priority = 50
    keywords = "learning curve, error rate, opportunity, datashop, plot, progress, practice"
    graph_name = "plot"
    window_size = (1280, 640)

    class Inputs:
        data = Input("Data", Table)
        models = MultiInput("Model", Model)

    class Outputs:
        selection = Output("Selected Steps", Table, default=True)
        curves = Output("Curves", Table, dynamic=False)

    last_opportunity = number_option(
        0,
        "Last try",
        "Leave out later tries (opportunities), from the output too.",
        0,
        99_999,
        specialValueText="No limit",
    )
    shows_tail = switch_option(
        False,
        "Tries that few reached",
        "Otherwise a curve ends at its last try with 10 students, or with half of a smaller group.",
    )
    split_by = choice_option("", "Split by", "Draw a curve for each value of a column.")
    selected_kc = saved("")
    selected_points = saved([])  # [group, opportunity] pairs

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.models: list[Model | None] = []
        self.result: CurveSelection | None = None
        self._is_current = False
        self._labels = self.selected_points

        box = self.option_box("Curves", "split_by", "last_opportunity")
        box.add("shows_tail", on_change=lambda: self.show_result(self.result))
        tip = plain_label(
            "Click a small curve to enlarge it and send its answers on. Click or drag over points "
            "to send only theirs.\n\nHollow points have few students."
        )
        tip.setFixedWidth(200)
        self.save_grid_button = push_button(
            "Save Grid Image…",
            "Save all the small curves as one picture.",
            lambda: save_plot(self.grid.scene(), self.graph_writers),
        )
        self.controlArea.layout().addWidget(tip)
        self.controlArea.layout().addWidget(self.save_grid_button)

        self.plot, self.grid = ChartView(selectable=True), CurveGrid()
        self.plot.keys_selected.connect(lambda keys: self._select(self.grid.chosen, keys))
        self.grid.kc_chosen.connect(self._select)
        self.set_main_area(HINT, split_view({self.plot: 560, self.grid: 480}, Qt.Horizontal))
        self.restart()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.models
    def set_model(self, index: int, model: Model | None) -> None:
        self.models[index] = model

    @Inputs.models.insert
    def insert_model(self, index: int, model: Model | None) -> None:
        self.models.insert(index, model)

    @Inputs.models.remove
    def remove_model(self, index: int) -> None:
        del self.models[index]

    def restart(self) -> None:
        self._is_current = False
        data, chosen = self.data, (self.selected_kc, self._labels)
        columns = {} if data is None else split_columns(data)
        split_by = self.split_by if self.split_by in columns else ""
        self.controls.split_by.offer({"(nothing)": ""} | {name: name for name in columns}, split_by)
        if data is None:
            self.clear()
            return
        trace = partial(
            trace_curves,
            data,
            [model for model in self.models if model is not None],
            last_opportunity=self.last_opportunity,
            split_by=split_by,
        )

        def trace_and_select(progress: Progress) -> CurveSelection:
            curves = trace(progress=progress)
            return select(data, curves, curves.table(), *chosen)

        self.run(trace_and_select)

    def show_result(self, result: CurveSelection | None) -> None:
        before, self.result, self._is_current = self.result, result, result is not None
        curves = result.curves if result else None
        if before is None or curves is not before.curves:
            self.grid.set_curves(curves)
            self.Outputs.curves.send(result.table if result else None)
        self.show_notes(curves.notes if curves else [])
        self.content.show_content(result is not None)
        self.finding.setText(curves.finding() if curves else "")
        self.save_grid_button.setEnabled(result is not None)
        self.send_from(result, "selection")
        if result is None:
            self.plot.show_chart(None)
            return
        tries = result.curves.of(result.kc).opportunity
        last = int(tries.max(initial=1)) if self.shows_tail else None
        self.plot.show_chart(result.curves.chart(result.kc, last))
        self.plot.select(result.points)
        self.grid.choose(result.kc)

    def report_result(self) -> None:
        if self.result is not None:
            curves = self.result.curves
            self.report_plot()
            self.report_lines(
                (heading, ", ".join(curves.kcs[kcs])) for heading, kcs in curves.sections().items()
            )

    def _select(self, kc: int, points: Sequence[int] = ()) -> None:
        shown, data = self.result, self.data
        if shown is None:
            return
        name, every = shown.curves.kcs[kc] if kc >= 0 else "", shown.curves.labels(kc)
        labels = [every[point] for point in points]
        self.selected_kc, self._labels = name, labels
        # A saved workflow must not hold the name of a student.
        self.selected_points = [] if shown.curves.singles_out_students else labels
        if self._is_current:
            self.run(lambda _progress: select(data, shown.curves, shown.table, name, labels))
        else:
            self.restart()


if __name__ == "__main__":
    sample = read_datashop(sample_path(), "Textbook")
    WidgetPreview(OWLearningCurves).run(set_data=sample, insert_model=[(0, AFMLearner()(sample))])
