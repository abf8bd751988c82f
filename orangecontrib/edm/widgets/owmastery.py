from functools import partial
from html import escape
from typing import NamedTuple

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QSplitter, QTabWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm import AFMSlipLearner, read_datashop, sample_path, trace_mastery
from orangecontrib.edm.api.students.mastery import Mastery
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.heat_map import HeatMap
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "Chance Known": "The chance of knowing the KC now. A slip does not count against it.",
    "Status": "'Never' means that the KC's curve is flat, so practice will not get there.",
    "Opportunities": "How many times the KC has been practised.",
    "Opportunities Needed": "How much more practice it takes to reach the threshold.",
    "Over-practice": "Opportunities that came after the threshold was reached.",
    "Over-practice (%)": "The share of the KC's practice that came after mastery.",
    "Under-practice": "Opportunities that the students still need, in all.",
    "Needed Each": "Opportunities still needed, on average, by a student who is learning.",
    "Mastered": "Students at or above the threshold.",
    "Learning": "Students below the threshold, whom practice will bring to it.",
    "Never": "Students below the threshold on a KC whose curve is flat.",
    "Gain": "What doing the item once adds to the chances of knowing its KCs.",
    "Times Done": "How often the student has done the item before.",
}
OF_ONE_STUDENT = ["KC", "Chance Known", "Opportunities Needed", "Status"]
NEXT_FOR_ONE_STUDENT = ["KCs", "Item"]
NOTHING_NEXT = "Nothing to practise next: each KC is mastered, or does not improve with practice."


class Result(NamedTuple):
    mastery: Mastery
    summary: str
    kcs: Table
    students: Table
    next_items: Table


def trace(model: Model, data: Table, threshold: float, count: int, progress: Progress) -> Result:
    mastery = trace_mastery(model, data, threshold)
    next_items = mastery.next_table(count, part_of(progress, 0.3, 0.9))
    tables = mastery.kc_table(), mastery.student_table(), next_items
    return Result(mastery, mastery.summary(), *tables)


class OWMastery(BackgroundWidget):
    name = "Mastery"
    description = "See what each student knows now, and what to practise next."
    icon = "icons/mastery.svg"
    priority = 90
    keywords = "mastery, knowledge, heat map, over-practice, recommend, next item"

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", Model)

    class Outputs:
        mastery = Output("Mastery", Table, default=True, dynamic=False)
        kcs = Output("Practice by KC", Table, dynamic=False)
        students = Output("Practice by Student", Table, dynamic=False)
        next_items = Output("Practise Next", Table, dynamic=False)

    settings_version = 2
    threshold = Setting(0.95, schema_only=True)
    item_count = Setting(3, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.student = ""  # not a setting, so that no saved workflow names a student
        self.data: Table | None = None
        self.model: Model | None = None
        self.result: Result | None = None

        box = gui.vBox(self.controlArea, "Options")
        options = {"callback": self.restart, "keyboardTracking": False, "alignment": Qt.AlignRight}
        tip = "A KC is mastered once the chance of knowing it is this high."
        gui.doubleSpin(
            box, self, "threshold", 0.01, 0.99, 0.01, label="Mastered at:", tooltip=tip, **options
        )
        tip = "How many items to advise for each student, at most."
        gui.spin(box, self, "item_count", 1, 20, label="Next items:", tooltip=tip, **options)
        gui.rubber(self.controlArea)

        self.heat_map = HeatMap()
        self.heat_map.setSelectionMode(HeatMap.SingleSelection)
        self.heat_map.rows_selected.connect(self._student_chosen)
        self.own_kcs, self.own_items = TableView(EXPLANATIONS), TableView(EXPLANATIONS)
        self.student_label, self.advice_label = plain_label(), plain_label()
        one_student = gui.vBox(None)
        one_student.layout().addWidget(self.student_label)
        one_student.layout().addWidget(self.own_kcs, 3)
        one_student.layout().addWidget(self.advice_label)
        one_student.layout().addWidget(self.own_items, 1)
        splitter = QSplitter(Qt.Horizontal)
        splitter.addWidget(self.heat_map)
        splitter.addWidget(one_student)
        splitter.setSizes([560, 520])

        self.kc_view, self.student_view, self.next_view = (TableView(EXPLANATIONS) for _ in "123")
        tabs = QTabWidget()
        tabs.addTab(splitter, "Chance of Knowing")
        tabs.addTab(self.kc_view, "Practice by KC")
        tabs.addTab(self.student_view, "Practice by Student")
        tabs.addTab(self.next_view, "Practise Next")
        self.headline, results = plain_label(), gui.vBox(None)
        results.layout().addWidget(self.headline)
        results.layout().addWidget(tabs)
        self.content = ContentOrHint(
            results,
            "Connect steps from the DataShop Reader or Step Log widget, and the Model of an "
            "AFM Learner or AFM+S Learner that is given the same steps.",
        )
        self.mainArea.layout().addWidget(self.content)

    @classmethod
    def migrate_settings(cls, settings: dict, _version: int) -> None:
        settings.pop("student", None)

    def sizeHint(self) -> QSize:
        return QSize(1280, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    def restart(self) -> None:
        if self.data is None or self.model is None:
            self.clear()
        else:
            self.run(partial(trace, self.model, self.data, self.threshold, self.item_count))

    def show_result(self, result: Result | None) -> None:
        self.result = result
        self.content.show_content(result is not None)
        self.show_notes(result.mastery.notes if result else [])
        for view, output, table in (
            (self.kc_view, self.Outputs.kcs, result and result.kcs),
            (self.student_view, self.Outputs.students, result and result.students),
            (self.next_view, self.Outputs.next_items, result and result.next_items),
        ):
            view.set_table(table)
            output.send(table)
        if result is None:
            self.heat_map.clear()
            self.Outputs.mastery.send(None)
            return
        mastery, state = result.mastery, result.mastery.state
        # With a row for each student and KC, this table is made only if something asks for it.
        self.Outputs.mastery.send(LazyValue[Table](mastery.table, length=mastery.status.size))
        self.headline.setText(result.summary)
        self.heat_map.set_values(state.known, state.students, state.kcs, mastery.describe)
        self.heat_map.selectRow(int((state.students == self.student).argmax()))

    def send_report(self) -> None:
        if self.result is None:
            return
        self.report_items({"Mastered at": f"{self.threshold:.0%}"})
        self.report_paragraph(escape(" ".join([self.result.summary, *self.result.mastery.notes])))
        self.report_raw("Practice by KC", self.kc_view.as_html())
        self.report_raw("Practise next", self.next_view.as_html())

    def _student_chosen(self, rows: list[int]) -> None:
        if self.result is None or not rows:
            return
        mastery, advised = self.result.mastery, self.result.next_items
        self.student = mastery.state.students[rows[0]]
        self.student_label.setText(f"Student {self.student} (click a row for another):")
        self.own_kcs.set_table(mastery.table(rows[0]), OF_ONE_STUDENT)
        own = advised[advised.get_column("Student") == self.student]
        self.advice_label.setText("Practise next:" if len(own) else NOTHING_NEXT)
        self.own_items.set_table(own, NEXT_FOR_ONE_STUDENT)


if __name__ == "__main__":
    sample = read_datashop(sample_path(), "Textbook")
    WidgetPreview(OWMastery).run(set_data=sample, set_model=AFMSlipLearner()(sample))
