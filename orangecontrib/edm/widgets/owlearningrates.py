from typing import Any

from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Msg, Output

from orangecontrib.edm import IAFMLearner, read_step_log, sample_path
from orangecontrib.edm.api.students.groups import group_columns, trait_columns, usual_group_column
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.options import choice_option, number_option, saved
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
        not_adjusted = Msg("Not adjusted for {}: the data has no such column of students' values.")

    explanations = {
        "Start": "The fitted chance of a right answer, over the first tries that were made.",
        "Observed Start": "The share of first tries that were right.",
        "Shape": "straight: a line in log odds; log: it flattens; jump: a step after one try.",
        "Rate": "What a try adds to the log odds, or a doubling of tries if the shape is log.",
        "Tries Needed": "The tries before the target is reached. Blank if none observed reach it.",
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
    percents = "Start", "Start Low", "Start High", "Observed Start"
    tables = {
        STUDENTS: ("student_table", "students"),
        SKILLS: ("kc_table", "kcs"),
        "Groups": ("group_table", "groups"),
        "Effects": ("effect_table", "effects"),
        "Spread": ("spread_table", "spread"),
    }

    # None stands for a column such as Condition, and "" for no groups.
    by = choice_option(None, "By", "A column such as Condition or Class.")
    reference = choice_option("", "Against", "The others are compared with this one.")
    adjust_for = saved([])
    shape = choice_option(
        None,
        "",
        "Straight is the published model. The others fit where most is learned at the first tries.",
        {
            "As the answers show": None,
            "Straight": "straight",
            "Log tries": "log",
            "Jump after the first try": "jump",
        },
    )
    target_percent = number_option(
        80,
        "To reach (% correct)",
        "The chance of a right answer at which a skill counts as learned.",
        1,
        99,
    )

    # The base class asks for a learner before there are controls or data.
    columns: dict[str, list[str]] = {}
    traits: list[str] = []
    data = None

    def __init__(self) -> None:
        self.plot = ChartView(
            "Bands and bars are 95% intervals. Point at a student's dot for the name."
        )
        self.explanation = plain_label()
        super().__init__()
        self.explanation.setMargin(4)
        self.finding.parent().layout().insertWidget(1, self.explanation)
        self.tabs.insertTab(0, self.plot, "Plot")
        self.tabs.setCurrentIndex(0)

    def add_options(self) -> None:
        self.option_box("Compare groups", "by", "reference")
        tooltip = "Groups are compared among students who are alike in these, such as a pretest."
        self.trait_list = CheckList(tooltip, self._traits_ticked)
        self.trait_box = self.option_box("Adjust for")
        self.trait_box.add_row(self.trait_list)
        self.option_box("Shape of the curve", "shape")
        self.option_box("Tries needed", "target_percent")

    def handleNewSignals(self) -> None:
        self.columns = {} if self.data is None else group_columns(self.data)
        self.traits = [] if self.data is None else trait_columns(self.data)
        super().handleNewSignals()

    def create_learner(self) -> IAFMLearner:
        by, reference, traits = self.by, self.reference, self.adjust_for
        if self.data is not None:
            by = usual_group_column(self.columns) if by is None else by
            by = by if by in self.columns else None
            reference = reference if reference in self.columns.get(by or "", ()) else None
            traits = [name for name in traits if name in self.traits and name != by]
        target = self.target_percent / 100
        return IAFMLearner(
            by or None, reference or None, target, adjust_for=traits, shape=self.shape
        )

    def restart(self) -> None:
        learner = self.create_learner()
        groups = self.columns.get(learner.by or "", [])
        choices = {"(no groups)": ""} | {name: name for name in self.columns}
        self.controls.by.offer(choices, learner.by if groups else "")
        reference = learner.reference or next(iter(groups), "")
        self.controls.reference.offer(groups, reference)
        self.controls.reference.setEnabled(bool(groups))
        offered = [name for name in self.traits if name != learner.by]
        self.trait_list.offer(offered, learner.adjust_for)
        self.trait_box.setVisible(bool(offered))
        gone = [name for name in self.adjust_for if name not in self.traits]
        self.Warning.not_adjusted(", ".join(gone), shown=bool(gone and self.data))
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

    def _traits_ticked(self, ticked: list[str]) -> None:
        self.adjust_for = ticked
        self.restart()


if __name__ == "__main__":
    WidgetPreview(OWLearningRates).run(read_step_log(sample_path("simulated_experiment.csv.gz")))
