"""What the AFM Learner and AFM+S Learner widgets share."""

from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QTabWidget, QWidget
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm.api.students.learners import AFMLearner
from orangecontrib.edm.api.students.models import AFMModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.models.afm.fit import SMALLEST_PENALTY
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import add_name_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.students.explanations import CRITERIA_EXPLAINED
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "Log likelihood": "How well the model fits these steps. Nearer to zero is better.",
    **CRITERIA_EXPLAINED,
    "Converged": "Whether the search for the best values came to rest.",
    "KC": "A knowledge component: one skill.",
    "Intercept (logit)": "The level before any practice, in log odds. Zero is an even chance.",
    "Intercept (prob)": "The same level as a chance of knowing the step.",
    "Slope": "What each practice adds to the log odds. Zero means no learning.",
    "Slip": "As published: the larger it is, the fewer the slips on this KC.",
    "Slip (prob)": "The chance of a wrong answer from a student who knows the KC.",
    "Correct": "Steps that were right at the first attempt.",
    **{f"{name} SE": "The standard error." for name in ("Intercept", "Slope", "Slip")},
}


class Result(NamedTuple):
    model: AFMModel
    kcs: Table
    students: Table
    predicted: Table
    chances: np.ndarray
    unseen: str


def fit_and_predict(
    learner: AFMLearner, data: Table, new_data: Table | None, progress: Progress
) -> Result:
    model = learner(data, progress)
    predicted = data if new_data is None else new_data
    try:
        steps = model.steps_of(predicted)
    except InputError as error:
        raise InputError(f"New Data cannot be predicted. {error}") from error
    progress(1)
    chances, unseen = model.fit.predict(steps), model.describe_unseen(steps)
    return Result(model, model.kc_table(), model.student_table(), predicted, chances, unseen)


class LearnerWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    class Inputs:
        data = Input("Data", Table, default=True)
        new_data = Input("New Data", Table, explicit=True)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)
        kcs = Output("KC Parameters", Table, default=True, dynamic=False)
        students = Output("Student Parameters", Table, dynamic=False)
        predictions = Output("Predictions", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        not_converged = Msg("The fit did not converge, so its values may be off.")
        unseen = Msg("{}")

    learner_name = Setting("", schema_only=True)
    student_penalty = Setting(1.0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.new_data: Table | None = None
        self.model: AFMModel | None = None

        add_name_box(self, self.create_learner().name)
        options = gui.vBox(self.controlArea, "Options")
        options.setMinimumWidth(260)  # room for the figures, which come once the width is set
        self.add_options(options)
        self.figures = Figures(EXPLANATIONS)
        self.fit_box = gui.vBox(self.controlArea, "Fit")
        self.fit_box.layout().addWidget(self.figures)
        gui.rubber(self.controlArea)

        self.kc_view, self.student_view = TableView(EXPLANATIONS), TableView(EXPLANATIONS)
        tabs = QTabWidget()
        tabs.addTab(self.kc_view, "KCs")
        tabs.addTab(self.student_view, "Students")
        self.content = ContentOrHint(
            tabs, "Connect steps from the DataShop Reader or Step Log widget to fit the model."
        )
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1240, 560)

    def create_learner(self) -> AFMLearner:
        raise NotImplementedError

    def add_options(self, box: QWidget) -> None:
        self.add_penalty(
            box,
            "student_penalty",
            "Student penalty:",
            "How strongly students are drawn towards the average. Published results use 1.",
        )

    def add_penalty(self, box: QWidget, setting: str, label: str, tooltip: str) -> None:
        gui.doubleSpin(
            box,
            self,
            setting,
            SMALLEST_PENALTY,
            1000,
            step=0.1,
            decimals=3,
            label=label,
            tooltip=tooltip,
            alignment=Qt.AlignRight,
            keyboardTracking=False,
            callback=self.restart,
        )

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.new_data
    def set_new_data(self, data: Table | None) -> None:
        self.new_data = data

    def restart(self) -> None:
        learner = self.create_learner()
        learner.name = self.learner_name.strip() or learner.name
        self.Outputs.learner.send(learner)
        if self.data is None:
            self.clear()
        else:
            self.run(partial(fit_and_predict, learner, self.data, self.new_data))

    def show_result(self, result: Result | None) -> None:
        self.model = result.model if result else None
        kcs, students = (result.kcs, result.students) if result else (None, None)
        self.content.show_content(result is not None)
        self.fit_box.setVisible(result is not None)
        self.figures.set_values(self.model.summary() if self.model else {})
        self.kc_view.set_table(kcs)
        self.student_view.set_table(students)

        self.show_notes(self.model.notes() if self.model else [])
        self.Warning.not_converged(shown=bool(self.model and not self.model.converged))
        self.Warning.unseen(result and result.unseen, shown=bool(result and result.unseen))

        self.Outputs.model.send(self.model)
        self.Outputs.kcs.send(kcs)
        self.Outputs.students.send(students)
        self.Outputs.predictions.send(result and _predictions(result))

    def send_report(self) -> None:
        options = self.create_learner().options
        penalties = {"Student penalty": options.student_penalty}
        if options.slips:
            penalties["Slip penalty"] = options.slip_penalty
        self.report_items({name: f"{value:g}" for name, value in penalties.items()})
        if self.model is not None:
            self.report_items(
                "Fit", {key: escape(text) for key, text in self.figures.values.items()}
            )
            self.report_paragraph(escape(" ".join(self.model.notes())))
            self.report_raw("KCs", self.kc_view.as_html())


def _predictions(result: Result) -> LazyValue:
    # Copying a large table is left until some widget asks for it.
    table = partial(result.model.with_chances, result.predicted, result.chances)
    return LazyValue[Table](table, length=len(result.predicted))
