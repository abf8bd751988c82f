from html import escape
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QLineEdit, QSplitter, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.beliefs.agreement import Agreement
from orangecontrib.edm.api.beliefs.play import LATEST_PLAYER
from orangecontrib.edm.api.beliefs.result import BeliefResult, infer_beliefs
from orangecontrib.edm.api.beliefs.task import MDPTask, builtin_task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs.controls import Form
from orangecontrib.edm.widgets.parts.beliefs.misconception_map import MisconceptionMap
from orangecontrib.edm.widgets.parts.beliefs.plots import CalibrationPlot
from orangecontrib.edm.widgets.parts.beliefs.student_panel import StudentPanel
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

MEANINGS = {
    "Flagged": "Students with a misconception at 75% or more, whose log also tripled its odds.",
    "Mean Probability": "The share of the class expected to hold it. Compare it with the prior.",
    "Prior": "The probability before any of a student's actions are seen.",
    "No Evidence": "Students whose log says nothing about it.",
    "Agreement": "How often the most probable belief is the known one.",
    "Confidence": "The mean probability of the most probable belief.",
    "Calibration Error": "The mean gap between confidence and agreement. Near 0 is best.",
}
LEGEND = (
    "Each cell is the probability that a student holds a misconception. It is blank where the log "
    "says nothing.\n\nClick a student to see why."
)


class Result(NamedTuple):
    inferred: BeliefResult
    students: Table
    beliefs: Table
    misconceptions: Table
    agreement: Agreement | None
    notes: list[str]


def infer(
    task: MDPTask, log: Table, known: Table | None, options: dict[str, Any], progress: Progress
) -> Result:
    inferred = infer_beliefs(task, log, **options, warn=False, progress=progress)
    agreement, notes = None, list(inferred.notes)
    if known is not None:
        try:
            agreement = inferred.agreement(known)
            notes += agreement.notes
        except InputError as error:
            notes.insert(0, f"The known beliefs are not compared. {error}")
    tables = inferred.student_table(), inferred.belief_table(), inferred.misconception_table()
    return Result(inferred, *tables, agreement, notes)


class OWMDPBeliefInference(BackgroundWidget):
    name = "MDP Belief Inference"
    description = "Infer what students believe about a game from the actions they choose in it."
    icon = "icons/mdp-belief-inference.svg"
    priority = 220
    keywords = "inverse planning, inverse reinforcement learning, misconception, posterior, bayes"

    class Inputs:
        task = Input("Task", MDPTask)
        log = Input("Log", Table, default=True)
        known = Input("Known Beliefs", Table)

    class Outputs:
        students = Output("Students", Table, default=True, dynamic=False)
        beliefs = Output("Beliefs", Table, dynamic=False)
        misconceptions = Output("Misconceptions", Table, dynamic=False)
        agreement = Output("Agreement", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        notes = Msg("{}")

    settings_version = 2
    options = Setting(
        {
            "per_episode": False,
            "class_prior": False,
            "discount": 0.95,
            "backup": "noisy",
            "betas": "",
        },
        schema_only=True,
    )

    def __init__(self) -> None:
        super().__init__()
        self.mdp_task: MDPTask | None = None
        self.log: Table | None = None
        self.known: Table | None = None
        self.result: Result | None = None
        self._selected = ""  # not a setting, since a workflow holds no student's name
        self._add_controls()

        self.heat_map, self.panel = MisconceptionMap(), StudentPanel()
        self.heat_map.rows_selected.connect(self._student_chosen)
        students = QSplitter(Qt.Vertical, childrenCollapsible=False)
        students.addWidget(self.heat_map)
        students.addWidget(self.panel)
        students.setSizes([300, 320])
        self.common_view, self.agreement_view = TableView(MEANINGS), TableView(MEANINGS)
        self.calibration = CalibrationPlot()
        agreement = QSplitter(Qt.Horizontal)
        agreement.addWidget(self.agreement_view)
        agreement.addWidget(self.calibration)
        agreement.setSizes([640, 400])
        self.agreement_page = ContentOrHint(
            agreement, "Connect stated or true beliefs to Known Beliefs, to check the inference."
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(students, "Students")
        self.tabs.addTab(self.common_view, "How common")
        self.tabs.addTab(self.agreement_page, "Agreement")
        self.content = ContentOrHint(self.tabs, "")
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], _version: int) -> None:
        settings.pop("selected_student", None)

    def sizeHint(self) -> QSize:
        return QSize(1280, 620)

    def _add_controls(self) -> None:
        self.form = form = Form(self.options, self.restart)
        form.choice(
            "per_episode",
            "Infer for",
            "Pool each student's episodes or, if beliefs change during play, take each alone.",
            {"each student": False, "each episode": True},
        )
        form.choice(
            "class_prior",
            "Prior",
            "Learning the prior lets what is common in the class inform each student's result.",
            {"from the task": False, "from the class": True},
        )
        form.number("discount", "Discount", "What a reward one step later is worth.", 0, 1)
        form.choice(
            "backup",
            "Backup",
            "Noisy: students allow for their own later slips. Max: they expect to make none.",
            {"noisy": "noisy", "max": "max"},
        )
        betas = QLineEdit(self.options["betas"], placeholderText="automatic")
        betas.editingFinished.connect(lambda: form.set("betas", betas.text().strip()))
        form.add(
            "betas",
            "Betas",
            "How surely a student may choose what seems best, from 0 (at random) upward. "
            "List the values to try, such as 0.5 1 2, or leave it empty.",
            betas,
        )
        form.setFixedWidth(200)
        gui.vBox(self.controlArea, "Model").layout().addWidget(form)
        self.figures = Figures(MEANINGS)
        gui.vBox(self.controlArea, "Class").layout().addWidget(self.figures)
        legend = plain_label(LEGEND)
        legend.setFixedWidth(200)
        self.controlArea.layout().addWidget(legend)
        gui.rubber(self.controlArea)

    @Inputs.task
    def set_task(self, task: MDPTask | None) -> None:
        self.mdp_task = task

    @Inputs.log
    def set_log(self, log: Table | None) -> None:
        self.log = log

    @Inputs.known
    def set_known(self, known: Table | None) -> None:
        self.known = known

    def restart(self) -> None:
        task, log, known = self.mdp_task, self.log, self.known
        needs = "both the Task and the Log output" if log is None else "the Task output"
        self.content.hint.setText(
            f"Connect {needs} of an MDP Task widget. Each takes a link of its own."
            if task is None
            else "Connect the Log output of MDP Task too, by a second link. In Play, make a move."
            if log is None
            else ""
        )
        if task is None or log is None:
            self.clear()
            return
        options = self.options | {"betas": self.options["betas"] or None}
        self.run(lambda progress: infer(task, log, known, options, progress))

    def show_result(self, result: Result | None) -> None:
        self.result, agreement = result, result.agreement if result else None
        self.Outputs.students.send(result.students if result else None)
        self.Outputs.beliefs.send(result.beliefs if result else None)
        self.Outputs.misconceptions.send(result.misconceptions if result else None)
        self.Outputs.agreement.send(agreement.table if agreement else None)
        notes = result.notes if result else []
        self.Warning.notes("\n".join(notes), shown=bool(notes))
        self.content.show_content(result is not None)
        self.figures.set_values(_figures(result) if result else {})
        self.common_view.set_table(result.misconceptions if result else None)
        self.agreement_view.set_table(agreement.table if agreement else None)
        self.agreement_page.show_content(agreement is not None)
        if agreement:
            self.calibration.show_calibration(agreement.calibration)
        if result is None:
            self.heat_map.clear()
            self.panel.clear()
        else:
            self._show_students(result.inferred)

    def _show_students(self, inferred: BeliefResult) -> None:
        self.heat_map.show_result(inferred)
        # Someone who is playing wants to watch their own beliefs.
        player = self.log.attributes.get(LATEST_PLAYER) if self.log is not None else None
        playing = np.flatnonzero(inferred.inference.evidence.students == player)
        chosen = np.flatnonzero(inferred.names == self._selected)
        self.heat_map.selectRow(int([*playing[-1:], *chosen, 0][0]))

    def _student_chosen(self, rows: list[int]) -> None:
        if self.result is not None and rows:
            self._selected = self.result.inferred.names[rows[0]]
            self.panel.show_student(self.result.inferred, rows[0])

    def send_report(self) -> None:
        if self.result is None:
            return
        inferred = self.result.inferred
        betas = ", ".join(f"{beta:g}" for beta in inferred.betas)
        model = {"Task": escape(inferred.task.name), **self.form.shown_values(), "Betas": betas}
        self.report_items("Model", model)
        self.report_items("Class", self.figures.values)
        for note in self.result.notes:
            self.report_paragraph(escape(note))
        self.report_raw("How common each misconception is", self.common_view.as_html())
        if self.result.agreement:
            self.report_raw("Agreement with known beliefs", self.agreement_view.as_html())
        self.report_paragraph("Selected student", escape(self.panel.summary.text()))
        self.report_raw(self.panel.beliefs_view.as_html())

    def onDeleteWidget(self) -> None:
        self.panel.job.shutdown()
        super().onDeleteWidget()


def _figures(result: Result) -> dict[str, str]:
    inference, agreement = result.inferred.inference, result.agreement
    students = inference.evidence.students
    figures = {
        "Students": f"{len(set(students)):,}",
        "Flagged": f"{len(set(students[inference.is_flagged.any(axis=1)])):,}",
    }
    if agreement:
        figures["Agreement"] = f"{agreement.agreement:.1%}"
        figures["Confidence"] = f"{agreement.confidence:.1%}"
        figures["Calibration Error"] = f"{agreement.calibration_error:.3f}"
    return figures


if __name__ == "__main__":
    spaceship = builtin_task("spaceship")
    simulated = spaceship.simulate_class(30)
    WidgetPreview(OWMDPBeliefInference).run(
        set_task=spaceship, set_log=simulated.log, set_known=simulated.beliefs
    )
