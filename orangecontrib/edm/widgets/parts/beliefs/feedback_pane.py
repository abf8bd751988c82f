"""What a player is told about their own beliefs, when they ask."""

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QPlainTextEdit, QSplitter
from Orange.data import Table

from orangecontrib.edm.api.beliefs.result import BeliefResult, infer_beliefs
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.beliefs.posterior_bars import PosteriorBars
from orangecontrib.edm.widgets.parts.side_job import SideJob


class FeedbackPane(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Vertical, childrenCollapsible=False)
        self.text, self.bars = QPlainTextEdit(readOnly=True), PosteriorBars()
        self.job = SideJob(self._show, self.text.setPlainText)
        self._marks_truth = False
        self.addWidget(self.text)
        self.addWidget(self.bars)
        self.setSizes([130, 300])

    def explain(self, task: MDPTask, log: Table, *, marks_truth: bool) -> None:
        """`log` is one player's."""
        self._marks_truth = marks_truth
        self.text.setPlainText("Working out what your moves show…")
        self.bars.clear()

        def job(progress: Progress) -> tuple[BeliefResult, str]:
            result = infer_beliefs(task, log, warn=False, progress=progress)
            return result, result.feedback(0)

        self.job.run(job)

    def _show(self, found: tuple[BeliefResult, str]) -> None:
        result, feedback = found
        self.text.setPlainText(feedback)
        self.bars.show_student(result, 0, marks_truth=self._marks_truth)
