from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QSplitter, QTabWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm import read_step_log, sample_path, trace_mastery
from orangecontrib.edm.api.students.mastery.result import GROUP_SIZE, Mastery
from orangecontrib.edm.api.students.mastery.wording import group_list
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.mastery.class_map import ClassMap
from orangecontrib.edm.widgets.parts.mastery.page_writer import PageWriter
from orangecontrib.edm.widgets.parts.mastery.student_panel import StudentPanel
from orangecontrib.edm.widgets.parts.mastery.tables import mastery_view

SKILLS_SHOWN = [
    *("KC", "Mean Chance Known", "Mastered", "Learning", "Stuck", "Too Few Answers"),
    *("Not Attempted", "Over-practice (%)", "Needed Each", "Note"),
]
ADVICE_SHOWN = ["Student", "Rank", "KC", "Chance Known", "Status", "Times Done", "Item"]


class Result(NamedTuple):
    mastery: Mastery
    summary: str
    notes: list[str]
    chances: np.ndarray
    kcs: Table
    students: Table
    next_items: Table
    groups: Table
    group_list: Table


def trace(
    model: Model | None,
    data: Table,
    threshold: float | None,
    item_count: int,
    group_size: int,
    progress: Progress,
) -> Result:
    mastery = trace_mastery(model, data, threshold, progress)
    progress(0.8)
    groups = mastery.group_table(group_size)
    return Result(
        mastery=mastery,
        summary=mastery.summary(),
        notes=mastery.notes,
        chances=mastery.state.judged_chances(),
        kcs=mastery.kc_table(),
        students=mastery.student_table(),
        next_items=mastery.next_table(item_count),
        groups=groups,
        group_list=group_list(groups),
    )


class OWMastery(BackgroundWidget):
    name = "Mastery"
    description = "See what each student knows now, who needs help, and what to practise next."
    icon = "icons/mastery.svg"
    priority = 90
    keywords = (
        "mastery, knowledge, skills, pupil, class, progress, stuck, heat map, groups, print, "
        "report card, parents, pdf, over-practice, recommend, next item"
    )
    graph_name = "heat_map.picture"

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", Model)

    class Outputs:
        mastery = Output("Mastery", Table, default=True, dynamic=False)
        kcs = Output("Practice by KC", Table, dynamic=False)
        students = Output("Practice by Student", Table, dynamic=False)
        next_items = Output("Practise Next", Table, dynamic=False)
        groups = Output("Groups", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        pages = Msg("{}")

    settings_version = 3
    own_threshold = Setting(False, schema_only=True)
    threshold = Setting(0.8, schema_only=True)
    item_count = Setting(3, schema_only=True)
    group_size = Setting(GROUP_SIZE, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None
        self.result: Result | None = None
        self._fitted: Model | None = None  # to the present data, while no model is connected
        self._add_controls()

        self.class_map, self.panel = ClassMap(), StudentPanel()
        self.heat_map = self.class_map.heat_map
        self.heat_map.cell_chosen.connect(self._show_cell)
        self.panel.cell_chosen.connect(self.class_map.choose_student)
        splitter = QSplitter(Qt.Horizontal)
        splitter.addWidget(self.class_map)
        splitter.addWidget(self.panel)
        splitter.setSizes([640, 490])

        self.tabs = QTabWidget()
        self.tabs.addTab(splitter, "Class")
        self.views = {}
        for title in "Groups", "Students", "Skills", "Practise Next":
            self.views[title] = mastery_view()
            self.tabs.addTab(self.views[title], title)
        self.finding, results = Finding(), gui.vBox(None)
        results.layout().addWidget(self.finding)
        results.layout().addWidget(self.tabs)
        hint = "Connect answers from the Step Log or DataShop Reader widget. A Model is optional."
        self.content = ContentOrHint(results, hint)
        self.mainArea.layout().addWidget(self.content)

    def _add_controls(self) -> None:
        self.pages = PageWriter(self)
        self.pages.troubled.connect(lambda text: self.Warning.pages(text, shown=bool(text)))
        self.controlArea.layout().addWidget(self.pages)

        box = gui.vBox(self.controlArea, "Advice")
        options = {"callback": self.restart, "keyboardTracking": False, "alignment": Qt.AlignRight}
        tip = "The most students in a group."
        gui.spin(box, self, "group_size", 2, 99, label="Group size:", tooltip=tip, **options)
        tip = "The most skills advised for each student, each with a question to practise."
        gui.spin(box, self, "item_count", 1, 20, label="Next skills:", tooltip=tip, **options)

        box = expert_box(self.controlArea)
        tip = "A skill is mastered from this chance. The models' own is 0.8, or 0.95 for BKT."
        check = gui.checkBox(
            box, self, "own_threshold", "Own threshold", tooltip=tip, callback=self.restart
        )
        spin = gui.doubleSpin(
            box, self, "threshold", 0.01, 0.99, 0.01, label="Mastered at:", tooltip=tip, **options
        )
        check.disables = [spin]
        check.makeConsistent()
        gui.rubber(self.controlArea)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 3:
            settings.pop("student", None)
            # 0.95 was the default, and would now leave hardly anything mastered.
            settings["own_threshold"] = settings.get("threshold", 0.95) != 0.95

    def sizeHint(self) -> QSize:
        return QSize(1340, 660)

    def onDeleteWidget(self) -> None:
        self.pages.job.shutdown()
        super().onDeleteWidget()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self._fitted = data, None

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    def restart(self) -> None:
        if self.data is None:
            self.clear()
            return
        model = self.model or self._fitted
        threshold = self.threshold if self.own_threshold else None
        self.run(partial(trace, model, self.data, threshold, self.item_count, self.group_size))

    def show_result(self, result: Result | None) -> None:
        chosen = self.panel.student_name()
        self.result = result
        self.content.show_content(result is not None)
        self.show_notes(result.notes if result else [])
        self.pages.set_mastery(result and result.mastery)
        for name in "kcs", "students", "next_items", "groups":
            getattr(self.Outputs, name).send(result and getattr(result, name))
        self.views["Groups"].set_table(result and result.group_list)
        self.views["Students"].set_table(result and result.students)
        self.views["Skills"].set_table(result and result.kcs, SKILLS_SHOWN)
        self.views["Practise Next"].set_table(result and result.next_items, ADVICE_SHOWN)
        if result is None:
            self.class_map.show_class(None)
            self.panel.shown = None
            self.Outputs.mastery.send(None)
            return
        mastery, state = result.mastery, result.mastery.state
        if self.model is None:
            self._fitted = mastery.model
        # With a row for each student and KC, this table is made only if something asks for it.
        self.Outputs.mastery.send(LazyValue[Table](mastery.table, length=result.chances.size))
        own = f" Mastered here means a chance of {state.threshold:.0%}." * self.own_threshold
        self.finding.setText(result.summary + own)
        self.class_map.show_class(state, result.chances)
        for student in np.flatnonzero(state.evidence.students == chosen):
            self.class_map.choose_student(student)

    def send_report(self) -> None:
        if self.result is None:
            return
        mastery = self.result.mastery
        threshold = f"{mastery.state.threshold:.0%}"
        self.report_items({"Model": escape(mastery.model.name), "Mastered at": threshold})
        self.report_paragraph(escape(" ".join([self.result.summary, *self.result.notes])))
        self.report_plot("Chance known", self.heat_map.picture)
        for title in "Groups", "Skills", "Practise Next":
            self.report_raw(title, self.views[title].as_html())

    def _show_cell(self, student: int, kc: int) -> None:
        if self.result is not None:
            self.panel.show_cell(self.result.mastery, self.result.next_items, student, kc)


if __name__ == "__main__":
    skills = sample_path("simulated_term_skills.csv")
    WidgetPreview(OWMastery).run(read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills))
