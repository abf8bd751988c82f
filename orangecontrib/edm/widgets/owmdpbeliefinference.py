from html import escape
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QSplitter, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.beliefs.agreement import Agreement
from orangecontrib.edm.api.beliefs.play import LATEST_PLAYER, MID_GAME, STILL_PLAYING
from orangecontrib.edm.api.beliefs.result import BeliefResult, infer_beliefs
from orangecontrib.edm.api.beliefs.task import MDPTask, builtin_task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs.controls import Form, fill_half_of_screen
from orangecontrib.edm.widgets.parts.beliefs.misconception_map import MisconceptionMap
from orangecontrib.edm.widgets.parts.beliefs.plots import CalibrationPlot
from orangecontrib.edm.widgets.parts.beliefs.student_panel import StudentPanel
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

MEANINGS = {
    "Flagged": "Students who acted on a misconception and hold it now, at 75% or more.",
    "Corrected": "Students who held a misconception, and put it right during play.",
    "Avoided": "Students who never played the action, in a way that would fit the misconception.",
    "Chance of Change": "How likely a student's beliefs are to change, estimated from the class.",
    "Mean Probability": "The share of the class expected to hold it. Compare it with the prior.",
    "Prior": "The probability before any of a student's actions are seen.",
    "No Evidence": "Students whose log says nothing about it.",
    "Cost": "The reward that this misconception alone loses in an episode.",
    "Settling Start": "The start at which the first choice best shows who holds it.",
    "Rank": "1 for the misconception that costs this student most.",
    "Agreement": "How often the most probable belief is the known one.",
    "Confidence": "The mean probability of the most probable belief.",
    "Calibration Error": "The mean gap between confidence and agreement. Near 0 is best.",
}
SHARES = ("Mean Probability", "Prior", "Agreement", "Confidence")
COMMON_COLUMNS = (
    *("Topic", "Belief", "Flagged", "Corrected", "Avoided", "Mean Probability", "Prior"),
    *("No Evidence", "Cost", "Settling Start"),
)
FEEDBACK_COLUMNS = ("Student", "Rank", "Topic", "Belief", "Feedback")
USUAL_OPTIONS = {"class_prior": False, "discount": 0.95, "backup": "noisy", "betas": ""}
LEGEND = (
    "A cell is the chance that a student holds a misconception now.\n\nearlier: held, then "
    "corrected\navoided: never played, so not settled\nblank: the log says nothing\n\n"
    "Click a student to see why. True beliefs are underlined."
)


class Result(NamedTuple):
    inferred: BeliefResult
    students: Table
    beliefs: Table
    misconceptions: Table
    feedback: Table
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
    return Result(inferred, *tables, inferred.feedback_table(), agreement, notes)


class OWMDPBeliefInference(BackgroundWidget):
    name = "MDP Belief Inference"
    description = "Infer what students believe about a game from the actions they choose in it."
    icon = "icons/mdp-belief-inference.svg"
    priority = 220
    keywords = (
        "inverse planning, inverse reinforcement learning, misconception, posterior, bayes, game, "
        "feedback, hints"
    )
    graph_name = "picture"

    class Inputs:
        task = Input("Task", MDPTask)
        log = Input("Log", Table, default=True)
        known = Input("Known Beliefs", Table)

    class Outputs:
        students = Output("Students", Table, default=True, dynamic=False)
        beliefs = Output("Beliefs", Table, dynamic=False)
        misconceptions = Output("Misconceptions", Table, dynamic=False)
        feedback = Output("Feedback", Table, dynamic=False)
        agreement = Output("Agreement", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        notes = Msg("{}")

    class Information(BackgroundWidget.Information):
        unusual = Msg(
            "Some expert settings are not the usual ones. Check that they suit this task."
        )

    settings_version = 2
    options = Setting({"per_episode": False, **USUAL_OPTIONS}, schema_only=True)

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
        self.common_view, self.feedback_view, self.agreement_view = (
            TableView(MEANINGS, headings={"Settling Start": "Try At"}, percents=SHARES)
            for _ in range(3)
        )
        self.feedback_view.setWordWrap(True)
        self.feedback_view.verticalHeader().setDefaultSectionSize(
            3 * self.fontMetrics().height() + 8
        )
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
        self.tabs.addTab(self.feedback_view, "Feedback")
        self.tabs.addTab(self.common_view, "How common")
        self.tabs.addTab(self.agreement_page, "Agreement")
        self.tabs.currentChanged.connect(lambda _tab: self._fill_tables())
        self.content = ContentOrHint(self.tabs, "")
        self.finding = Finding()
        self.mainArea.layout().addWidget(self.finding)
        self.mainArea.layout().addWidget(self.content, 1)
        self.restart()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], _version: int) -> None:
        settings.pop("selected_student", None)

    def sizeHint(self) -> QSize:
        return QSize(1280, 660)

    def setVisible(self, visible: bool) -> None:
        # Without a log, it may be waiting for a player's first move.
        if visible and self.mdp_task and (self.log is None or STILL_PLAYING in self.log.attributes):
            fill_half_of_screen(self, left=False)
        super().setVisible(visible)

    @property
    def picture(self) -> Any:
        """What Save Image saves."""
        if (
            self.tabs.currentWidget() is self.agreement_page
            and self.result
            and self.result.agreement
        ):
            return self.calibration
        if self.tabs.currentIndex() == 0 and self.panel.tabs.currentWidget() is self.panel.plot:
            return self.panel.plot
        return self.heat_map.picture

    def _add_controls(self) -> None:
        self.form = Form(self.options, self.restart)
        self.form.choice(
            "change",
            "Beliefs",
            "People learn while they play. The published model takes beliefs to be fixed.",
            {"may change": None, "are fixed": 0},
        )
        self.form.choice(
            "per_episode",
            "Infer for",
            "Use all of a student's episodes together, or take each alone.",
            {"each student": False, "each episode": True},
        )
        self.form.setFixedWidth(200)
        gui.vBox(self.controlArea, "Model").layout().addWidget(self.form)
        self.expert_form = form = Form(self.options, self.restart)
        form.choice(
            "class_prior",
            "Prior",
            "Learning the prior lets what is common in the class inform each student's result.",
            {"the task's": False, "the class's": True},
        )
        tooltip = "What a reward one step later is worth to a student (the discount)."
        form.number("discount", "Patience", tooltip, 0, 1)
        form.choice(
            "backup",
            "Later slips",
            "Whether students allow for their own later slips (the noisy backup), or expect to "
            "make none (the max backup).",
            {"allowed for": "noisy", "ignored": "max"},
        )
        form.text(
            "betas",
            "Sureness",
            "How surely a student may choose what seems best (the betas), from 0 (at random) "
            "upward. List the values to try, such as 0.5 1 2, or leave it empty.",
            "automatic",
        )
        form.setFixedWidth(200)
        expert_box(self.controlArea).layout().addWidget(form)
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
        self.Information.unusual(shown=not USUAL_OPTIONS.items() <= self.options.items())
        options = self.options | {"betas": self.options["betas"] or None}
        self.run(lambda progress: infer(task, log, known, options, progress))

    def show_result(self, result: Result | None) -> None:
        self.result, agreement = result, result.agreement if result else None
        self.Outputs.students.send(result.students if result else None)
        self.Outputs.beliefs.send(result.beliefs if result else None)
        self.Outputs.misconceptions.send(result.misconceptions if result else None)
        self.Outputs.feedback.send(result.feedback if result else None)
        self.Outputs.agreement.send(agreement.table if agreement else None)
        notes = result.notes if result else []
        self.Warning.notes("\n".join(notes), shown=bool(notes))
        self.content.show_content(result is not None)
        self.figures.set_values(_figures(result) if result else {})
        self.finding.setText(result.inferred.finding() if result else "")
        self._fill_tables()
        self.agreement_page.show_content(agreement is not None)
        if agreement:
            self.calibration.show_calibration(agreement.calibration)
        if result is None:
            self.heat_map.clear()
            self.panel.clear()
        else:
            self._show_students(result.inferred)

    def _fill_tables(self, *, even_if_hidden: bool = False) -> None:
        """Sizing their columns would slow each move in Play, so they wait until they are seen."""
        result = self.result if even_if_hidden or self.tabs.currentIndex() else None
        self.common_view.set_table(result.misconceptions if result else None, COMMON_COLUMNS)
        self.feedback_view.set_table(result.feedback if result else None, FEEDBACK_COLUMNS)
        self.agreement_view.set_table(
            result.agreement.table if result and result.agreement else None
        )

    def _show_students(self, inferred: BeliefResult) -> None:
        self.heat_map.show_result(inferred)
        # Its columns are the wrong beliefs, so a player could read the true ones off it.
        self.heat_map.setVisible(not self._of_play(MID_GAME))
        # Someone who is playing wants to watch their own beliefs.
        students = inferred.inference.evidence.students
        playing = np.flatnonzero(students == self._of_play(LATEST_PLAYER))
        chosen = np.flatnonzero(inferred.names == self._selected)
        self.heat_map.selectRow(int([*playing[-1:], *chosen, 0][0]))

    def _student_chosen(self, rows: list[int]) -> None:
        if self.result is not None and rows:
            self._selected = self.result.inferred.names[rows[0]]
            self.panel.show_student(
                self.result.inferred,
                rows[0],
                marks_truth=not self._of_play(STILL_PLAYING),
                gives_hints=not self._of_play(MID_GAME),
            )

    def _of_play(self, attribute: str) -> Any:
        return None if self.log is None else self.log.attributes.get(attribute)

    def send_report(self) -> None:
        if self.result is None:
            return
        self._fill_tables(even_if_hidden=True)
        inferred = self.result.inferred
        betas = ", ".join(f"{beta:g}" for beta in inferred.betas)
        settings = self.form.shown_values() | self.expert_form.shown_values() | {"Sureness": betas}
        model = {"Task": escape(inferred.task.title), **settings}
        self.report_paragraph(escape(self.finding.text()))
        self.report_items("Model", model)
        self.report_items("Class", self.figures.values)
        for note in self.result.notes:
            self.report_paragraph(escape(note))
        self.report_raw("How common each misconception is", self.common_view.as_html())
        self.report_raw("Feedback", self.feedback_view.as_html())
        if self.result.agreement:
            self.report_raw("Agreement with known beliefs", self.agreement_view.as_html())
        self.report_paragraph("Selected student", escape(self.panel.summary.text()))
        self.report_paragraph(escape(self.panel.feedback.toPlainText()))

    def onDeleteWidget(self) -> None:
        self.panel.job.shutdown()
        super().onDeleteWidget()


def _figures(result: Result) -> dict[str, str]:
    inference, agreement = result.inferred.inference, result.agreement
    students = inference.evidence.students
    marked = {
        "Flagged": inference.is_flagged,
        "Corrected": inference.is_corrected,
        "Avoided": inference.is_avoided,
    }
    figures = {"Students": f"{len(set(students)):,}"}
    figures |= {
        name: f"{len(set(students[cells.any(axis=1)])):,}" for name, cells in marked.items()
    }
    if inference.changes:
        figures["Chance of Change"] = f"{result.inferred.change:.0%}"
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
