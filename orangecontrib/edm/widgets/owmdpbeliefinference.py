from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api import InputError, Progress
from orangecontrib.edm.api.beliefs.result import (
    Agreement,
    BeliefResult,
    infer_beliefs,
)
from orangecontrib.edm.api.beliefs.task import (
    LATEST_PLAYER,
    MID_GAME,
    STILL_PLAYING,
    MDPTask,
    builtin_task,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs import add_options, chosen, fill_half_of_screen
from orangecontrib.edm.widgets.parts.beliefs.students_page import MisconceptionMap, StudentPanel
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    number_option,
    saved,
    text_option,
)
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.style import ContentOrHint, plain_label, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

MODEL_OPTIONS = {
    "change": choice_option(
        None,
        "Beliefs",
        "People learn while they play. The published model takes beliefs to be fixed.",
        {"may change": None, "are fixed": 0},
    ),
    "per_episode": choice_option(
        False,
        "Infer for",
        "Use all of a student's episodes together, or take each alone.",
        {"each student": False, "each episode": True},
    ),
}
EXPERT_OPTIONS = {
    "class_prior": choice_option(
        False,
        "Prior",
        "Learning the prior lets what is common in the class inform each student's result.",
        {"the task's": False, "the class's": True},
    ),
    "discount": number_option(
        0.95, "Patience", "What a reward one step later is worth to a student (the discount).", 0, 1
    ),
    "backup": choice_option(
        "noisy",
        "Later slips",
        "Whether students allow for their own later slips (the noisy backup), or expect to make "
        "none (the max backup).",
        {"allowed for": "noisy", "ignored": "max"},
    ),
    "betas": text_option(
        "",
        "Sureness",
        "How surely a student may choose what seems best (the betas), from 0 (at random) upward. "
        "List the values to try, such as 0.5 1 2, or leave it empty.",
        prompt="automatic",
    ),
}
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
HINT = (
    "Connect both the Task and the Log output of an MDP Task widget. Each takes a link of its "
    "own. In Play, make a move."
)
LEGEND = (
    "A cell is the chance that a student holds a misconception now.\n\nearlier: held, then "
    "corrected\navoided: never played, so not settled\nblank: the log says nothing\n\n"
    "Click a student to see why. True beliefs are underlined."
)


class InferredTables(NamedTuple):
    inferred: BeliefResult
    students: Table
    beliefs: Table
    misconceptions: Table
    feedback: Table
    agreement: Agreement | None
    notes: list[str]


def infer(
    task: MDPTask, log: Table, known: Table | None, options: dict[str, Any], progress: Progress
) -> InferredTables:
    inferred = infer_beliefs(task, log, **options, warn=False, progress=progress)
    agreement, notes = None, list(inferred.notes)
    if known is not None:
        try:
            agreement = inferred.agreement(known)
            notes += agreement.notes
        except InputError as error:
            notes.insert(0, f"The known beliefs are not compared. {error}")
    tables = inferred.student_table(), inferred.belief_table(), inferred.misconception_table()
    return InferredTables(inferred, *tables, inferred.feedback_table(), agreement, notes)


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
    window_size = (1280, 660)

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
    options = saved({})

    def __init__(self) -> None:
        super().__init__()
        self.mdp_task: MDPTask | None = None
        self.log: Table | None = None
        self.known: Table | None = None
        self.result: InferredTables | None = None
        self._selected = ""  # This is not a setting, since a workflow holds no student's name.

        self.fields = add_options(
            self.option_box("Model"), MODEL_OPTIONS, self.options, self.restart
        )
        self.fields |= add_options(
            self.expert_options(), EXPERT_OPTIONS, self.options, self.restart
        )
        self.figures = Figures(MEANINGS)
        self.option_box("Class").add_row(self.figures)
        legend = plain_label(LEGEND)
        legend.setFixedWidth(220)
        self.controlArea.layout().addWidget(legend)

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
        three_lines = 3 * self.fontMetrics().height() + 8
        self.feedback_view.verticalHeader().setDefaultSectionSize(three_lines)
        self.calibration = ChartView(
            "Dots on the diagonal mean that the probabilities can be taken at face value. "
            "Larger dots stand for more comparisons."
        )
        agreement = QSplitter(Qt.Horizontal)
        agreement.addWidget(self.agreement_view)
        agreement.addWidget(self.calibration)
        agreement.setSizes([640, 400])
        self.agreement_page = ContentOrHint(
            agreement, "Connect stated or true beliefs to Known Beliefs, to check the inference."
        )
        self.tabs = tabs_of(
            {
                "Students": students,
                "Feedback": self.feedback_view,
                "How common": self.common_view,
                "Agreement": self.agreement_page,
            }
        )
        self.set_main_area(HINT, self.tabs)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], _version: int) -> None:
        settings.pop("selected_student", None)

    def setVisible(self, visible: bool) -> None:
        # Without a log, it may be waiting for a player's first move.
        if visible and self.mdp_task and (self.log is None or STILL_PLAYING in self.log.attributes):
            fill_half_of_screen(self, left=False)
        super().setVisible(visible)

    @property
    def picture(self) -> Any:
        """What Save Image saves."""
        if self.tabs.currentWidget() is self.agreement_page and self.agreement_page.has_content():
            return self.calibration
        if self.tabs.currentIndex() == 0 and self.panel.tabs.currentWidget() is self.panel.plot:
            return self.panel.plot
        return self.heat_map.picture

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
        if task is None or log is None:
            self.clear()
            return
        is_usual = chosen(EXPERT_OPTIONS, self.options) == chosen(EXPERT_OPTIONS, {})
        self.Information.unusual(shown=not is_usual)
        options = chosen(MODEL_OPTIONS | EXPERT_OPTIONS, self.options)
        options["betas"] = options["betas"].strip() or None
        self.run(lambda progress: infer(task, log, known, options, progress))

    def show_result(self, result: InferredTables | None) -> None:
        self.result = result
        agreement = result.agreement if result else None
        self.send_from(result, "students", "beliefs", "misconceptions", "feedback")
        self.Outputs.agreement.send(agreement.table if agreement else None)
        notes = "\n".join(result.notes if result else [])
        self.Warning.notes(notes, shown=bool(notes))
        self.content.show_content(result is not None)
        self.agreement_page.show_content(agreement is not None)
        self.panel.clear()
        if result is None:
            self.figures.set_values({})
            self.heat_map.clear()
            return
        figures = result.inferred.figures()
        if agreement:
            figures["Agreement"] = f"{agreement.agreement:.1%}"
            figures["Confidence"] = f"{agreement.confidence:.1%}"
            figures["Calibration Error"] = f"{agreement.calibration_error:.3f}"
            self.agreement_view.set_table(agreement.table)
            self.calibration.show_chart(agreement.chart)
        self.figures.set_values(figures)
        self.finding.setText(result.inferred.finding())
        self.common_view.set_table(result.misconceptions, COMMON_COLUMNS)
        self.feedback_view.set_table(result.feedback, FEEDBACK_COLUMNS)
        self._show_students(result.inferred)

    def _show_students(self, inferred: BeliefResult) -> None:
        self.heat_map.show_result(inferred)
        # Its columns are the wrong beliefs, so a player could read the true ones off it.
        self.heat_map.setVisible(not self._of_play(MID_GAME))
        # Someone who is playing wants to watch their own beliefs.
        students = inferred.inference.evidence.students
        playing = np.flatnonzero(students == self._of_play(LATEST_PLAYER))
        selected = np.flatnonzero(inferred.names == self._selected)
        self.heat_map.selectRow(int([*playing[-1:], *selected, 0][0]))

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

    def report_result(self) -> None:
        assert self.result is not None
        inferred = self.result.inferred
        betas = ", ".join(f"{beta:g}" for beta in inferred.betas)
        self.report_lines(
            {"Task": inferred.task.title, "Betas": betas, **self.figures.values}.items()
        )
        self.report_sentences(*self.result.notes)
        self.report_view("How common each misconception is", self.common_view)
        self.report_view("Feedback", self.feedback_view)
        if self.result.agreement:
            self.report_view("Agreement with known beliefs", self.agreement_view)
        self.report_sentences(self.panel.summary.text(), self.panel.feedback.toPlainText())

    def onDeleteWidget(self) -> None:
        self.panel.job.shutdown()
        super().onDeleteWidget()


if __name__ == "__main__":
    spaceship = builtin_task("spaceship")
    WidgetPreview(OWMDPBeliefInference).run(set_task=spaceship, set_log=spaceship.simulate(30))
