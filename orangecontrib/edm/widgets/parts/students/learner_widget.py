"""What the widgets of all student models share."""

from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTabWidget, QWidget
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import add_name_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.students.explanations import FIT_EXPLAINED, HEADINGS
from orangecontrib.edm.widgets.parts.table_view import TableView

SKILLS = "Skills"


class Result(NamedTuple):
    model: StudentModel
    tables: dict[str, Table]
    predicted: Table
    chances: np.ndarray
    assumed: list[str]


class LearnerWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass gives `create_learner`, `add_options` and `options`, and may add `tables`."""

    class Inputs:
        data = Input("Data", Table, default=True)
        new_data = Input("New Data", Table, explicit=True)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)
        kcs = Output("KC Parameters", Table, default=True, dynamic=False)
        predictions = Output("Predictions", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        not_converged = Msg("The fit did not converge, so its values may be off.")
        unseen = Msg("{}")

    #: Tooltips, by column or figure.
    explanations: dict[str, str] = {}
    #: The columns to show, in order, if there are too many for the window. Outputs have all.
    shown: tuple[str, ...] = ()
    #: Plainer headings, by column.
    headings: dict[str, str] = {}
    #: The columns that are shown as percentages.
    percents: tuple[str, ...] = ()
    #: The tabs that show `tables`.
    table_titles: tuple[str, ...] = (SKILLS,)

    learner_name = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.new_data: Table | None = None
        self.model: StudentModel | None = None

        add_name_box(self, self.create_learner().name)
        self.controls.learner_name.setMinimumWidth(250)  # room for the figures, which come later
        self.add_options(self.controlArea)
        tooltips = FIT_EXPLAINED | self.explanations
        self.figures = Figures(tooltips)
        self.fit_box = gui.vBox(self.controlArea, "Fit")
        self.fit_box.layout().addWidget(self.figures)
        gui.rubber(self.controlArea)

        self.finding, self.tabs = Finding(), QTabWidget(tabBarAutoHide=True)
        self.views = {
            title: TableView(tooltips, headings=HEADINGS | self.headings, percents=self.percents)
            for title in self.table_titles
        }
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        results = gui.vBox(None)
        results.layout().addWidget(self.finding)
        results.layout().addWidget(self.tabs)
        self.content = ContentOrHint(
            results, "Connect answers from the Step Log or DataShop Reader widget to fit the model."
        )
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1340, 560)

    def create_learner(self) -> StudentLearner:
        raise NotImplementedError

    def add_options(self, box: QWidget) -> None:
        raise NotImplementedError

    def options(self) -> dict[str, str]:
        """The settings, labelled for the report."""
        return {}

    def tables(self, model: StudentModel) -> dict[str, Table]:
        """A table for each of `table_titles`. It is called off the window's thread."""
        return {SKILLS: model.kc_table()}

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.new_data
    def set_new_data(self, data: Table | None) -> None:
        self.new_data = data

    def restart(self) -> None:
        learner = self.create_learner()
        self.controls.learner_name.setPlaceholderText(learner.name)
        learner.name = self.learner_name.strip() or learner.name
        self.Outputs.learner.send(learner)
        if self.data is None:
            self.clear()
        else:
            self.run(partial(self._fit_and_predict, learner, self.data, self.new_data))

    def show_result(self, result: Result | None) -> None:
        model = self.model = result.model if result else None
        tables = result.tables if result else {}
        self.content.show_content(result is not None)
        self.finding.setText(model.finding() if model else "")
        self.fit_box.setVisible(result is not None)
        self.figures.set_values(model.summary() if model else {})
        for title, view in self.views.items():
            table = tables.get(title)
            view.set_table(table, table and [name for name in self.shown if name in table.domain])

        self.show_notes(model.notes() if model else [])
        self.Warning.not_converged(shown=bool(model and not model.converged))
        assumed = " ".join(result.assumed) if result else ""
        self.Warning.unseen(assumed, shown=bool(assumed))

        self.Outputs.model.send(model)
        self.Outputs.kcs.send(tables.get(SKILLS))
        self.Outputs.predictions.send(result and _predictions(result))

    def send_report(self) -> None:
        self.report_items({name: escape(text) for name, text in self.options().items()})
        if self.model is not None:
            self.report_paragraph(escape(" ".join([self.finding.text(), *self.model.notes()])))
            figures = {name: escape(text) for name, text in self.figures.values.items()}
            self.report_items("Fit", figures)
            self.report_raw(SKILLS, self.views[SKILLS].as_html())

    def _fit_and_predict(
        self, learner: StudentLearner, data: Table, new_data: Table | None, progress: Progress
    ) -> Result:
        model = learner(data, progress)
        progress(1)
        try:
            predicted = as_step_table(data if new_data is None else new_data)
            chances, assumed = model.chances(predicted)
        except InputError as error:
            raise InputError(f"New Data cannot be predicted. {error}") from error
        return Result(model, self.tables(model), predicted, chances, assumed)


def _predictions(result: Result) -> LazyValue:
    # Copying a large table is left until some widget asks for it.
    table = partial(result.model.with_chances, result.predicted, result.chances)
    return LazyValue[Table](table, length=len(result.predicted))
