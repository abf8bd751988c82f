"""The selected student in full."""

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QResizeEvent
from AnyQt.QtWidgets import QPlainTextEdit, QSplitter, QTabWidget, QVBoxLayout, QWidget

from orangecontrib.edm.api.beliefs.result import BeliefResult, StudentDetail
from orangecontrib.edm.widgets.parts.beliefs.plots import HistoryPlot
from orangecontrib.edm.widgets.parts.beliefs.posterior_bars import PosteriorBars
from orangecontrib.edm.widgets.parts.side_job import SideJob
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

MEANINGS = {
    "Order": "The place of this action, or whole plan, in the student's log.",
    "Told": "How much probability it moved from some beliefs to others, summed over topics.",
    "Raised Most": "The belief whose probability it raised most.",
    "Prior": "The probability before any of the student's actions are seen.",
    "Evidence": "For or against: the log changed the odds at least threefold. Avoided: only not "
    "choosing the action speaks for it. None: the log says nothing about this belief.",
    "Note": "Flagged: a misconception that the student acted on. Corrected: held earlier, and not "
    "now. Tie: as probable as another belief. Not pressed: the action was never chosen.",
    "Beliefs": "One belief for each topic. The first set is the most probable one (MAP).",
}
SHARES = ("Probability", "Prior", "From", "To")
BELIEF_COLUMNS = ("Topic", "Belief", "Probability", "Prior", "Evidence", "Note")
MOST_TOLD = 10
WITHHELD = (
    "The hints and the heat map would give the answers away. They show once you press Finish in "
    "MDP Task."
)
NARROW = 560  # pixels


class StudentPanel(QSplitter):
    """The bars and feedback are shown at once. `job` works out the other tabs when one is open."""

    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.result: BeliefResult | None = None
        self.unit = 0
        self.detail: StudentDetail | None = None
        self.summary, self.bars, self.plot = plain_label(), PosteriorBars(), HistoryPlot()
        self.job = SideJob(self._show_detail, self.summary.setText)
        self.actions_view, self.sets_view, self.beliefs_view = (
            TableView(MEANINGS, percents=SHARES) for _ in range(3)
        )
        self.feedback = QPlainTextEdit(readOnly=True, toolTip="What to tell this student.")
        self.tabs = QTabWidget()
        self.bars.currentRowChanged.connect(lambda _row: self._show_history())
        self.bars.clicked.connect(lambda _index: self.tabs.setCurrentWidget(self.plot))
        left = QWidget()
        left.setLayout(QVBoxLayout())
        left.layout().setContentsMargins(0, 0, 0, 0)
        left.layout().addWidget(self.summary)
        left.layout().addWidget(self.bars, 1)
        self.tabs.addTab(self.feedback, "To tell them")
        self.tabs.addTab(self.plot, "How it moved")
        self.tabs.addTab(self.actions_view, "What told most")
        self.tabs.addTab(self.sets_view, "Likeliest sets")
        self.tabs.addTab(self.beliefs_view, "All beliefs")
        self.tabs.currentChanged.connect(lambda _tab: self._ask_for_detail())
        self.addWidget(left)
        self.addWidget(self.tabs)
        self.setSizes([500, 540])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setOrientation(Qt.Vertical if self.width() < NARROW else Qt.Horizontal)
        super().resizeEvent(event)

    def clear(self) -> None:
        self.job.cancel()
        self.result = None
        self._show_detail(None)
        self.summary.clear()
        self.feedback.clear()

    def show_student(
        self, result: BeliefResult, unit: int, *, marks_truth: bool, gives_hints: bool
    ) -> None:
        self.job.cancel()
        self.result, self.unit = result, unit
        if self.detail is not None:
            self._show_detail(None)
        self.summary.setText(result.summary(unit))
        self.feedback.setPlainText(result.feedback(unit, MOST_TOLD) if gives_hints else WITHHELD)
        self.bars.show_student(result, unit, marks_truth=marks_truth)
        self._ask_for_detail()

    def _ask_for_detail(self) -> None:
        result, unit = self.result, self.unit
        if result and self.detail is None and self.tabs.currentWidget() is not self.feedback:
            self.job.run(lambda progress: result.detail(unit, progress=progress))

    def _show_detail(self, detail: StudentDetail | None) -> None:
        self.detail = detail
        self.actions_view.set_table(detail.actions if detail else None)
        self.sets_view.set_table(detail.hypotheses if detail else None)
        self.beliefs_view.set_table(detail.beliefs if detail else None, BELIEF_COLUMNS)
        self._show_history()

    def _show_history(self) -> None:
        topic, detail = self.bars.currentRow(), self.detail
        if self.result is None or detail is None or topic < 0:
            self.plot.clear_history()
        else:
            self.plot.show_history(self.result.task.core, topic, detail.history, detail.order)
