from functools import partial
from html import escape
from typing import NamedTuple

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QComboBox, QSplitter
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, MultiInput, Output
from orangewidget.utils.saveplot import save_plot

from orangecontrib.edm import AFMLearner, read_datashop, sample_path
from orangecontrib.edm.api.students.curves import Curves, split_columns, trace_curves
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.students.curve_grid import MEANINGS, CurveGrid
from orangecontrib.edm.widgets.parts.students.curve_plot import CurvePlot
from orangecontrib.edm.widgets.parts.style import plain_label


class Result(NamedTuple):
    curves: Curves
    table: Table
    kc: int
    points: list[int]
    selection: Table | None


def select(data: Table, curves: Curves, table: Table, name: str, labels: list[list]) -> Result:
    """Find a selection that is kept by names, so that it outlives changes to the data."""
    kc = curves.number(name)
    if name and kc < 0:
        labels = []  # they were points of a skill that this data lacks
    points = [place for place, label in enumerate(curves.labels(kc)) if label in labels]
    selection = None
    if kc >= 0 or points:
        selection = data[curves.rows_of(kc, points or None)]
        selection.attributes = data.attributes | {"selected KCs": [name] if kc >= 0 else []}
    return Result(curves, table, kc, points, selection)


class OWLearningCurves(BackgroundWidget):
    name = "Learning Curves"
    description = "See whether errors fall with practice, overall and for each skill."
    icon = "icons/learning-curves.svg"
    priority = 50
    keywords = "learning curve, error rate, opportunity, datashop, plot, progress, practice"
    graph_name = "plot"

    class Inputs:
        data = Input("Data", Table)
        models = MultiInput("Model", Model)

    class Outputs:
        selection = Output("Selected Steps", Table, default=True)
        curves = Output("Curves", Table, dynamic=False)

    last_opportunity = Setting(0, schema_only=True)
    shows_tail = Setting(False, schema_only=True)
    split_by = Setting("", schema_only=True)
    selected_kc = Setting("", schema_only=True)
    selected_points = Setting([], schema_only=True)  # [group, opportunity] pairs

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.models: list[Model | None] = []
        self.result: Result | None = None
        self._is_current = False
        self._labels = self.selected_points

        box = gui.vBox(self.controlArea, "Last try")
        gui.spin(
            box,
            self,
            "last_opportunity",
            0,
            99_999,
            specialValueText="No limit",
            keyboardTracking=False,
            tooltip="Leave out later tries (opportunities), from the output too.",
            callback=self.restart,
        )
        gui.checkBox(
            box,
            self,
            "shows_tail",
            "Draw tries that\nfew students reached",
            tooltip="Otherwise a curve ends at its last try with 10 students, or with half of a "
            "smaller group.",
            callback=lambda: self.show_result(self.result),
        )
        self.split_box = QComboBox(toolTip="Draw a curve for each value of a column.")
        self.split_box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.split_box.activated.connect(self._split_chosen)
        gui.vBox(self.controlArea, "Split by").layout().addWidget(self.split_box)
        tip = plain_label(
            "Click a small curve to enlarge it and send its answers on. Click or drag over points "
            "to send only theirs.\n\nHollow points have few students."
        )
        tip.setFixedWidth(150)
        self.controlArea.layout().addWidget(tip)
        gui.rubber(self.controlArea)

        self.plot, self.grid = CurvePlot(), CurveGrid()
        self.plot.points_selected.connect(self._points_chosen)
        self.grid.kc_chosen.connect(self._kc_chosen)
        self.save_grid_button = gui.button(
            self.controlArea,
            self,
            "Save Grid Image…",
            autoDefault=False,
            tooltip="Save all the small curves as one picture.",
            callback=lambda: save_plot(self.grid.scene(), self.graph_writers),
        )
        splitter = QSplitter(Qt.Horizontal)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.grid)
        splitter.setSizes([600, 480])
        self.finding, results = Finding(), gui.vBox(None)
        results.layout().addWidget(self.finding)
        results.layout().addWidget(splitter, stretch=1)
        self.content = ContentOrHint(
            results,
            "Connect answers from the Step Log or DataShop Reader widget. "
            "Connect models, such as AFM Learner's, to draw their curves too.",
        )
        self.mainArea.layout().addWidget(self.content)
        self.set_data(None)
        self.clear()

    def sizeHint(self) -> QSize:
        return QSize(1280, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.split_box.clear()
        self.split_box.addItem("(nothing)", "")
        for name in [] if data is None else split_columns(data):
            self.split_box.addItem(name, name)
        self.split_box.setCurrentIndex(max(self.split_box.findData(self.split_by), 0))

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
        if data is None:
            self.clear()
            return
        trace = partial(
            trace_curves,
            data,
            [model for model in self.models if model is not None],
            last_opportunity=self.last_opportunity,
            split_by=self.split_box.currentData(),
        )

        def trace_and_select(progress: Progress) -> Result:
            curves = trace(progress=progress)
            return select(data, curves, curves.table(), *chosen)

        self.run(trace_and_select)

    def show_result(self, result: Result | None) -> None:
        before, self.result, self._is_current = self.result, result, result is not None
        curves = result.curves if result else None
        if before is None or curves is not before.curves:
            self.grid.set_curves(curves)
            self.Outputs.curves.send(result.table if result else None)
        self.show_notes(curves.notes if curves else [])
        self.content.show_content(result is not None)
        self.finding.setText(curves.finding() if curves else "")
        self.save_grid_button.setEnabled(result is not None)
        self.Outputs.selection.send(result.selection if result else None)
        if result is None:
            self.plot.set_curve(None)
            return
        curves, kc = result.curves, result.kc
        self.plot.shows_tail = self.shows_tail
        self.plot.set_curve(curves.of(kc), curves.title(kc), curves.models, curves.group_names)
        self.plot.select(result.points)
        self.grid.choose(kc)

    def send_report(self) -> None:
        if self.result is None:
            return
        curves = self.result.curves
        self.report_paragraph(escape(curves.finding()))
        self.report_plot()
        self.report_items(
            {
                "Last try": self.last_opportunity or "no limit",
                "Split by": escape(self.split_box.currentText()),
            }
        )
        names = {name: ", ".join(curves.kcs[curves.categories == name]) for name in MEANINGS}
        self.report_items(
            "Skills by category", {key: escape(kcs) for key, kcs in names.items() if kcs}
        )

    def _split_chosen(self) -> None:
        self.split_by = self.split_box.currentData()
        self.restart()

    def _kc_chosen(self, kc: int) -> None:
        if self.result is not None:
            self._select(self.result, self.result.curves.kcs[kc] if kc >= 0 else "", [])

    def _points_chosen(self, points: list[int]) -> None:
        if self.result is not None:
            curves, kc = self.result.curves, self.result.kc
            labels = curves.labels(kc)
            name = curves.kcs[kc] if kc >= 0 else ""
            self._select(self.result, name, [labels[point] for point in points])

    def _select(self, shown: Result, name: str, labels: list[list]) -> None:
        self.selected_kc, self._labels, data = name, labels, self.data
        # A saved workflow must not hold the name of a student.
        self.selected_points = [] if shown.curves.singles_out_students else labels
        if self._is_current:
            self.run(lambda _progress: select(data, shown.curves, shown.table, name, labels))
        else:
            self.restart()


if __name__ == "__main__":
    sample = read_datashop(sample_path(), "Textbook")
    WidgetPreview(OWLearningCurves).run(set_data=sample, insert_model=[(0, AFMLearner()(sample))])
