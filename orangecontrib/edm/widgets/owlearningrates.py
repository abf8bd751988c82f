from typing import Any

from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm import IAFMLearner, read_step_log, sample_path
from orangecontrib.edm.api.students.groups import group_columns, usual_group_column
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.options import number_option, saved
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.students.learner_widget import (
    SKILLS,
    STUDENTS,
    FitResult,
    LearnerWidget,
)
from orangecontrib.edm.widgets.parts.style import plain_label


class OWLearningRates(LearnerWidget):
    name = "Learning Rates"
    description = "See how fast students learn, and whether a condition or class changes that."
    icon = "icons/learning-rates.svg"
    priority = 47
    keywords = (
        "iafm, mixed model, lme4, condition, experiment, effect, a/b test, compare classes, "
        "groups, progress, growth"
    )
    graph_name = "plot"
    window_size = (1340, 620)

    class Outputs(LearnerWidget.Outputs):
        students = Output("Student Parameters", Table, dynamic=False)
        groups = Output("Groups", Table, dynamic=False)
        effects = Output("Effects", Table, dynamic=False)
        spread = Output("Spread", Table, dynamic=False)

    class Warning(LearnerWidget.Warning):
        no_groups = Msg("The data has no groups in a column '{}', so none are compared.")

    explanations = {
        "Start": "The chance of a right answer at the first try (the intercept, as a chance).",
        "Rate": "What each try adds to the log odds (the slope). 0.1 is about 2 points of 100.",
        "Tries Needed": "The tries (opportunities) before the target is reached. Blank for never.",
        "Stands Out": "Filled in only where the interval leaves out the group's typical value.",
        "KC": "A skill (knowledge component).",
        "Estimate": "A fixed effect, in log odds.",
        "SE": "The model's standard error, as lme4 gives it. The interval is the safer guide.",
        "p": "The chance of an estimate so far from 0, if the true value were 0.",
        "SD": "The standard deviation of the true values, in log odds, with the noise taken out.",
        "Correlation": "Between starts and rates. Below zero, those who start low catch up.",
        **{
            f"{name} {end}": f"The {side} end of the 95% interval."
            for name in ("Start", "Rate", "Tries", "95%")
            for end, side in (("Low", "lower"), ("High", "upper"))
        },
    }
    percents = "Start", "Start Low", "Start High"
    tables = {
        STUDENTS: ("student_table", "students"),
        SKILLS: ("kc_table", "kcs"),
        "Groups": ("group_table", "groups"),
        "Effects": ("effect_table", "effects"),
        "Spread": ("spread_table", "spread"),
    }

    by = saved(None)  # None for a column such as Condition; "" for no groups
    reference = saved("")
    target_percent = number_option(
        80,
        "To reach (% correct)",
        "The chance of a right answer at which a skill counts as learned.",
        1,
        99,
    )

    # The base class asks for a learner before there are controls or data.
    columns: dict[str, list[str]] = {}
    data = None

    def __init__(self) -> None:
        self.plot = ChartView(
            "Bands and bars are 95% intervals. Point at a dot to see whose it is."
        )
        self.explanation = plain_label()
        super().__init__()
        self.explanation.setMargin(4)
        self.finding.parent().layout().insertWidget(1, self.explanation)
        self.tabs.insertTab(0, self.plot, "Plot")
        self.tabs.setCurrentIndex(0)

    def add_options(self) -> None:
        groups = self.option_box("Compare groups")
        self.by_box = Choice("A column such as Condition or Class.", self._by_chosen)
        self.reference_box = Choice(
            "The others are compared with this one.", self._reference_chosen
        )
        for label, choice in ("By", self.by_box), ("Against", self.reference_box):
            choice.setMinimumContentsLength(19)
            groups.add_row(choice, label)
        self.option_box("Tries needed", "target_percent")

    def handleNewSignals(self) -> None:
        self.columns = {} if self.data is None else group_columns(self.data)
        super().handleNewSignals()

    def create_learner(self) -> IAFMLearner:
        by, reference = self.by, self.reference
        if self.data is not None:
            by = usual_group_column(self.columns) if by is None else by
            by = by if by in self.columns else None
            reference = reference if reference in self.columns.get(by or "", ()) else None
        return IAFMLearner(by or None, reference or None, self.target_percent / 100)

    def restart(self) -> None:
        learner = self.create_learner()
        groups = self.columns.get(learner.by or "", [])
        choices = {"(no groups)": ""} | {name: name for name in self.columns}
        self.by_box.offer(choices, learner.by if groups else "")
        reference = learner.reference or next(iter(groups), "")
        self.reference_box.offer({name: name for name in groups}, reference)
        self.reference_box.setEnabled(bool(groups))
        self.Warning.no_groups(self.by, shown=bool(self.by) and learner.by is None)
        super().restart()

    def show_result(self, result: FitResult | None) -> None:
        super().show_result(result)
        model: Any = self.model
        self.explanation.setText(" ".join(model.explanation()) if model else "")
        self.plot.show_chart(model.chart() if model else None)

    def report_result(self) -> None:
        self.report_sentences(self.explanation.text())
        super().report_result()

    def _by_chosen(self, column: object) -> None:
        self.by, self.reference = column, ""
        self.restart()

    def _reference_chosen(self, group: object) -> None:
        self.reference = group
        self.restart()


if __name__ == "__main__":
    WidgetPreview(OWLearningRates).run(read_step_log(sample_path("simulated_experiment.csv.gz")))
