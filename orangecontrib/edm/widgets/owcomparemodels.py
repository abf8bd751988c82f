from functools import partial
from html import escape

from AnyQt.QtCore import QSize, Qt
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, MultiInput, Output

from orangecontrib.edm import AFMLearner, AFMSlipLearner, read_datashop, sample_path
from orangecontrib.edm.api.steps import active_kc_model, kc_model_names
from orangecontrib.edm.api.students.comparison import Comparison, cross_validate
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.folds import BY_ITEM, SCHEMES
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.students.explanations import CRITERIA_EXPLAINED
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "Unstratified CV": "Prediction error (RMSE) on steps held out at random. Lower is better.",
    "Stratified CV": "As unstratified, with the same share of correct steps in each fold.",
    "Student CV": "Prediction error (RMSE) on students whom the model has not seen.",
    "Item CV": "Prediction error (RMSE) on items that the model has not seen.",
    "AUC": "How well correct steps are ranked above incorrect ones. 0.5 is chance; 1 is perfect.",
    "Log Loss": "How surprised the model is by the outcomes. Lower is better.",
    **CRITERIA_EXPLAINED,
    "Verdict": "'Clearly worse' means that the 95% interval of its gap to the best is above zero.",
    "Behind Best": "How much larger its RMSE is than that of the best row.",
    "Behind 95% Low": "The gap's interval, from resampling the students 1,000 times.",
    "Behind 95% High": "The gap's interval, from resampling the students 1,000 times.",
    "Share Behind": "The share of resamples in which it does worse than the best row.",
}


class OWCompareModels(BackgroundWidget):
    name = "Compare Student Models"
    description = "Find which learner and KC model predict best, and how sure that is."
    icon = "icons/compare-models.svg"
    priority = 60
    keywords = "cross validation, rmse, aic, bic, kc model, evaluate"

    class Inputs:
        data = Input("Data", Table)
        learners = MultiInput("Learner", Learner)

    class Outputs:
        comparison = Output("Comparison", Table, dynamic=False)

    kc_models = Setting([], schema_only=True)
    folds = Setting(3, schema_only=True)
    seed = Setting(0, schema_only=True)
    judge_by = Setting(BY_ITEM, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learners: list[Learner | None] = []
        self.comparison: Comparison | None = None

        self.model_list = CheckList(
            "Each learner is tried with each ticked KC model.", self._models_ticked
        )
        gui.vBox(self.controlArea, "KC models").layout().addWidget(self.model_list)
        box = gui.vBox(self.controlArea, "Cross-validation")
        spin = partial(gui.spin, box, self, callback=self.restart, keyboardTracking=False)
        spin("folds", 2, 20, label="Folds:", tooltip="Each of these parts is held out in turn.")
        spin("seed", 0, 9999, label="Seed:", tooltip="Another seed deals other folds.")
        gui.comboBox(
            box,
            self,
            "judge_by",
            label="Judge by:",
            orientation=Qt.Horizontal,
            items=SCHEMES,
            sendSelectedValue=True,
            tooltip="The validation behind AUC, log loss and the verdict.",
            callback=self._judge_again,
        )
        gui.rubber(self.controlArea)

        self.view, self.headline = TableView(EXPLANATIONS), plain_label()
        results = gui.vBox(None)
        results.layout().addWidget(self.headline)
        results.layout().addWidget(self.view)
        self.content = ContentOrHint(
            results,
            "Connect steps from the DataShop Reader or Step Log widget, and one or more learners, "
            "such as AFM Learner.",
        )
        self.mainArea.layout().addWidget(self.content)

    def sizeHint(self) -> QSize:
        return QSize(1280, 440)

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
            comparison = validate(progress)
            return comparison, comparison.table(judge_by)

        self.run(compare)

    def show_result(self, result: tuple[Comparison, Table] | None) -> None:
        self.comparison, table = result or (None, None)
        self.show_notes(self.comparison.notes if self.comparison else [])
        self.content.show_content(table is not None)
        self.headline.setText("" if table is None else table.attributes["headline"])
        self.view.set_table(table)
        self.Outputs.comparison.send(table)

    def send_report(self) -> None:
        self.report_items({"Folds": str(self.folds), "Seed": str(self.seed)})
        if self.comparison is not None:
            self.report_paragraph(escape(" ".join([self.headline.text(), *self.comparison.notes])))
            self.report_raw(self.view.as_html())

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
