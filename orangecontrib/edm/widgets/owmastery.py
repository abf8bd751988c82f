from functools import partial
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter
from Orange.base import Model
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm import read_step_log, sample_path, trace_mastery
from orangecontrib.edm.api.students.mastery import GROUP_SIZE, Mastery, Progress, group_list
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import number_option, switch_option
from orangecontrib.edm.widgets.parts.students.mastery_map import (
    ClassMap,
    StudentPanel,
    mastery_view,
)
from orangecontrib.edm.widgets.parts.students.mastery_pages import PageWriter
from orangecontrib.edm.widgets.parts.style import tabs_of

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
    window_size = (1340, 660)
    group_size = number_option(GROUP_SIZE, "Group size", "The most students in a group.", 2, 99)
    item_count = number_option(
        3, "Next skills", "The most skills advised for each student, each with a question.", 1, 20
    )
    own_threshold = switch_option(
        False, "Own threshold", "The models' own is 0.8, or 0.95 for BKT."
    )
    threshold = number_option(
        0.8, "Mastered at", "A skill is mastered from this chance.", 0.01, 0.99
    )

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

        titles = "Groups", "Students", "Skills", "Practise Next"
        self.views = {title: mastery_view() for title in titles}
        self.tabs = tabs_of({"Class": splitter, **self.views})
        hint = "Connect answers from the Step Log or DataShop Reader widget. A Model is optional."
        self.set_main_area(hint, self.tabs)

    def _add_controls(self) -> None:
        self.pages = PageWriter(self)
        self.pages.troubled.connect(lambda text: self.Warning.pages(text, shown=bool(text)))
        self.controlArea.layout().addWidget(self.pages)
        self.option_box("Advice", "group_size", "item_count")
        self.expert_options("own_threshold", "threshold")

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 3:
            settings.pop("student", None)
            # 0.95 was the default, and would now leave hardly anything mastered.
            settings["own_threshold"] = settings.get("threshold", 0.95) != 0.95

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
        self.controls.threshold.setEnabled(self.own_threshold)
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
        self.send_from(result, "kcs", "students", "next_items", "groups")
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

    def report_result(self) -> None:
        self.report_plot("Chance known", self.heat_map.picture)
        for title in "Groups", "Skills", "Practise Next":
            self.report_view(title, self.views[title])

    def _show_cell(self, student: int, kc: int) -> None:
        if self.result is not None:
            self.panel.show_cell(self.result.mastery, self.result.next_items, student, kc)


if __name__ == "__main__":
    skills = sample_path("simulated_term_skills.csv")
    WidgetPreview(OWMastery).run(read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills))
