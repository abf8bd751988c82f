"""What the widgets of all student models share."""

from functools import partial
from typing import NamedTuple

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm.api import InputError, Progress
from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.afm import PENALTY_RANGE
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.options import number_option, text_option
from orangecontrib.edm.widgets.parts.style import tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

CRITERIA_EXPLAINED = {
    "AIC": "Fit, with a charge for each parameter. Lower is better, on the same steps.",
    "BIC": "As AIC, with a heavier charge, so it prefers simpler models.",
}
FIT_EXPLAINED = CRITERIA_EXPLAINED | {
    "Skill model": "The KC model: which skills each question needs.",
    "Answers": "Steps: first attempts that were fitted.",
    "Skills": "Knowledge components (KCs).",
    "Log likelihood": "How well the model fits these answers. Nearer to zero is better.",
    "Converged": "Whether the search for the best values came to rest.",
    "KC": "A skill, or knowledge component.",
    "Steps": "How many answers the row rests on.",
    "Intercept (logit)": "The level before any practice, in log odds. Zero is an even chance.",
}
HEADINGS = {"KC": "Skill", "KC Model": "Skill Model", "Steps": "Answers"}
SKILLS, STUDENTS = "Skills", "Students"


class FitResult(NamedTuple):
    model: StudentModel
    tables: dict[str, Table]
    predicted: Table
    chances: np.ndarray
    assumed: list[str]


class LearnerWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass gives `create_learner` and `add_options`, and may add `tables`."""

    window_size = (1340, 560)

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
    #: The columns that are shown as percentages.
    percents: tuple[str, ...] = ()
    #: For the title of each tab: the model's method that makes its table, and the table's output.
    tables = {SKILLS: ("kc_table", "kcs")}

    learner_name = text_option("", "", "The model's name in other widgets.")

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.new_data: Table | None = None
        self.model: StudentModel | None = None

        self.option_box("Name", "learner_name")
        self.controls.learner_name.setMinimumWidth(250)  # room for the figures, which come later
        self.add_options()
        tooltips = FIT_EXPLAINED | self.explanations
        self.figures = Figures(tooltips)
        self.fit_box = self.option_box("Fit")
        self.fit_box.add_row(self.figures)

        self.views = {
            title: TableView(tooltips, headings=HEADINGS, percents=self.percents)
            for title in self.tables
        }
        self.tabs = tabs_of(self.views)
        self.tabs.setTabBarAutoHide(True)
        self.set_main_area(
            "Connect answers from the Step Log or DataShop Reader widget to fit the model.",
            self.tabs,
        )
        self.restart()

    def create_learner(self) -> StudentLearner:
        raise NotImplementedError

    def add_options(self) -> None:
        raise NotImplementedError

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

    def show_result(self, result: FitResult | None) -> None:
        model = self.model = result.model if result else None
        tables = result.tables if result else {}
        self.content.show_content(result is not None)
        self.finding.setText(model.finding() if model else "")
        self.fit_box.setVisible(result is not None)
        self.figures.set_values(model.summary() if model else {})
        for title, (_, output) in self.tables.items():
            table = tables.get(title)
            shown = table and [name for name in self.shown if name in table.domain]
            self.views[title].set_table(table, shown)
            getattr(self.Outputs, output).send(table)

        self.show_notes(model.notes() if model else [])
        self.Warning.not_converged(shown=bool(model and not model.converged))
        assumed = " ".join(result.assumed) if result else ""
        self.Warning.unseen(assumed, shown=bool(assumed))

        self.Outputs.model.send(model)
        self.Outputs.predictions.send(result and _predictions(result))

    def report_result(self) -> None:
        super().report_result()
        self.report_lines(self.figures.values.items())
        for title, view in self.views.items():
            if title != STUDENTS:  # a report may be passed on, so it names no student
                self.report_view(title, view)

    def _fit_and_predict(
        self, learner: StudentLearner, data: Table, new_data: Table | None, progress: Progress
    ) -> FitResult:
        model = learner(data, progress)
        progress(1)
        try:
            predicted = as_step_table(data if new_data is None else new_data)
            chances, assumed = model.chances(predicted)
        except InputError as error:
            raise InputError(f"New Data cannot be predicted. {error}") from error
        tables = {title: getattr(model, method)() for title, (method, _) in self.tables.items()}
        return FitResult(model, tables, predicted, chances, assumed)


def penalty_option(label: str, tooltip: str) -> float:
    tooltip += " Published results use 1."
    return number_option(1.0, label, tooltip, *PENALTY_RANGE, decimals=3, singleStep=0.1)


class AFMWidget(LearnerWidget, openclass=True):  # type: ignore[call-arg]
    """What the AFM Learner and AFM+S Learner widgets share."""

    class Outputs(LearnerWidget.Outputs):
        students = Output("Student Parameters", Table, dynamic=False)

    explanations = {
        "Intercept (prob)": "The same level as a chance of knowing the answer.",
        "Slope": "What each try adds to the log odds. Zero means no learning.",
        "Slip": "As published: the larger it is, the fewer the slips on this skill.",
        "Slip (prob)": "The chance of a wrong answer from a student who knows the skill.",
        **{f"Slope 95% {end}": "An end of the slope's 95% interval." for end in ("Low", "High")},
    }
    shown: tuple[str, ...] = (
        *("KC", "Student", "Intercept (logit)", "Intercept (prob)"),
        *("Slope", "Slope 95% Low", "Slope 95% High", "Slip", "Slip (prob)", "Steps", "Note"),
    )
    tables = LearnerWidget.tables | {STUDENTS: ("student_table", "students")}

    student_penalty = penalty_option(
        "Student penalty", "How strongly students are drawn towards the average."
    )


def _predictions(result: FitResult) -> LazyValue:
    # Copying a large table is left until some widget asks for it.
    table = partial(result.model.with_chances, result.predicted, result.chances)
    return LazyValue[Table](table, length=len(result.predicted))
