from functools import partial

from Orange.base import Learner
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, MultiInput, Output

from orangecontrib.edm import AFMLearner, AFMSlipLearner, read_datashop, sample_path
from orangecontrib.edm.api import InputError, Progress
from orangecontrib.edm.api.steps import active_kc_model, kc_model_names
from orangecontrib.edm.api.students.comparison import (
    BY_STUDENT,
    CALIBRATION_TIP,
    JUDGES,
    Comparison,
    calibration_chart,
    cross_validate,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.options import choice_option, number_option, saved
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.students.learner_widget import CRITERIA_EXPLAINED, HEADINGS
from orangecontrib.edm.widgets.parts.style import plain_label, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "KC Model": "The KC model: which skills each question needs.",
    "Sees Earlier Answers": "Whether it predicts a held-out answer from that student's own before.",
    "Unstratified CV": "Prediction error (RMSE) on answers held out at random. Lower is better.",
    "Stratified CV": "As unstratified, with the same share of right answers in each fold.",
    "Student CV": "Prediction error (RMSE) on students whom the model was not fitted to.",
    "Item CV": "Prediction error (RMSE) on questions that the model was not fitted to.",
    "Later Steps": "Prediction error (RMSE) on the last third of each student's answers.",
    "AUC": "How well right answers are ranked above wrong ones. 0.5 is chance; 1 is perfect.",
    "Log Loss": "How surprised the model is by the outcomes. Lower is better.",
    "Calibration Error": "How far its chances are, on average, from the share that comes true.",
    **CRITERIA_EXPLAINED,
    "Verdict": "'Clearly worse' means that the 95% interval of its gap to the best is above zero.",
    "Behind Best": "How much larger its RMSE is than that of the best row.",
    "Behind 95% Low": "The gap's interval, from resampling the students 1,000 times.",
    "Behind 95% High": "The gap's interval, from resampling the students 1,000 times.",
    "Share Behind": "The share of resamples in which it does worse than the best row.",
}
GAPS = "Behind Best", "Behind 95% Low", "Behind 95% High"


class OWCompareModels(BackgroundWidget):
    name = "Compare Student Models"
    description = "Find which student model and skill model predict best, and how sure that is."
    icon = "icons/compare-models.svg"
    priority = 60
    keywords = "cross validation, rmse, auc, aic, bic, kc model, evaluate, calibration, baseline"
    graph_name = "plot"
    window_size = (1340, 540)

    class Inputs:
        data = Input("Data", Table)
        learners = MultiInput("Learner", Learner)

    class Outputs:
        comparison = Output("Comparison", Table, dynamic=False)

    kc_models = saved([])
    folds = number_option(3, "Folds", "Each of these parts is held out in turn.", 2, 20)
    seed = number_option(0, "Seed", "Another seed deals other folds.", 0, 9999)
    judge_by = choice_option(
        BY_STUDENT, "", "What is held out for the verdict, AUC, log loss and calibration.", JUDGES
    )

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learners: list[Learner | None] = []
        self.comparison: Comparison | None = None

        self.model_list = CheckList(
            "Each learner is tried with each ticked skill model (KC model).", self._models_ticked
        )
        self.option_box("Skill models").add_row(self.model_list)
        self.about_judge = plain_label()
        judge_box = self.option_box("Judge by", "judge_by", on_change=self._judge_again)
        judge_box.add_row(self.about_judge)
        self.expert_options("folds", "seed")

        self.who_sees = plain_label()
        self.who_sees.setMargin(4)
        self.verdict_view = TableView(EXPLANATIONS, headings=HEADINGS)
        self.view = TableView(EXPLANATIONS, headings=HEADINGS)
        self.plot = ChartView(CALIBRATION_TIP)
        self.tabs = tabs_of(
            {"Verdict": self.verdict_view, "Calibration": self.plot, "All Scores": self.view}
        )
        self.set_main_area(
            "Connect answers from the Step Log or DataShop Reader widget, and one or more "
            "learners, such as Knowledge Tracing.",
            self.who_sees,
            self.tabs,
        )
        self.clear()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        names = [] if data is None else kc_model_names(data.domain)
        ticked = [name for name in names if name in self.kc_models] or self._active_model()
        self.model_list.offer(names, ticked)

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner | None) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner | None) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    def restart(self) -> None:
        self.comparison = None
        learners = [learner for learner in self.learners if learner is not None]
        if self.data is None or not learners:
            self.clear()
            return
        validate = partial(
            cross_validate, self.data, learners, self.model_list.ticked(), self.folds, self.seed
        )
        judge_by = self.judge_by

        def compare(progress: Progress) -> tuple[Comparison, Table]:
            comparison = validate(progress, baseline=True, later_steps=True)
            return comparison, comparison.table(judge_by)

        self.run(compare)

    def show_result(self, result: tuple[Comparison, Table] | None) -> None:
        self.comparison, table = result or (None, None)
        self.show_notes(self.comparison.notes if self.comparison else [])
        self.content.show_content(table is not None)
        found = {} if table is None else table.attributes
        judge = found.get("judged by", self.judge_by)
        self.about_judge.setText(EXPLANATIONS[judge])
        self.finding.setText(found.get("headline", ""))
        self.who_sees.setText(found.get("who sees answers", ""))
        # Each view has room for one of these two columns; the sentence above says who sees.
        second = "KC Model" if len(self.model_list.ticked()) > 1 else "Sees Earlier Answers"
        verdict = "Verdict", judge, *GAPS, "AUC", "Calibration Error"
        self.verdict_view.set_table(table, ("Learner", second, *verdict))
        self.view.set_table(table, ("Learner", second, *JUDGES, "Log Loss", "AIC", "BIC"))
        self.plot.show_chart(None if table is None else calibration_chart(table))
        self.Outputs.comparison.send(table)

    def report_result(self) -> None:
        self.report_sentences(self.who_sees.text())
        self.report_view("Verdict", self.verdict_view)
        self.report_view("All Scores", self.view)
        self.report_plot()

    def _active_model(self) -> list[str]:
        try:
            return [] if self.data is None else [active_kc_model(self.data.domain)]
        except InputError:
            return []  # the job reports it

    def _models_ticked(self, ticked: list[str]) -> None:
        self.kc_models = ticked
        self.restart()

    def _judge_again(self) -> None:
        comparison, judge_by = self.comparison, self.judge_by
        if comparison is None:
            self.restart()
        else:
            self.run(lambda _progress: (comparison, comparison.table(judge_by)))


if __name__ == "__main__":
    WidgetPreview(OWCompareModels).run(
        set_data=read_datashop(sample_path(), "Textbook"),
        insert_learner=[(0, AFMLearner()), (1, AFMSlipLearner())],
    )
