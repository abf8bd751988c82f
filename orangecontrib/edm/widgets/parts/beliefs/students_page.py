"""The heat map of students by misconceptions, and the chosen student in full."""

import numpy as np
from AnyQt.QtCore import QModelIndex, QRectF, QSize, Qt
from AnyQt.QtGui import QColor, QPainter, QResizeEvent
from AnyQt.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSplitter,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from orangecontrib.edm.api.beliefs.result import BeliefResult, StudentDetail, TopicBar
from orangecontrib.edm.widgets.parts.background import SideJob
from orangecontrib.edm.widgets.parts.heat_map import MOST_LEVEL, HeatMap
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.style import (
    color,
    column_of,
    plain_label,
    plain_tooltip,
    tabs_of,
    text_color,
)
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
NARROW, LONGEST_NAME, SHORTEST_BAR = 560, 170, 130  # pixels
DARK = 0.36  # the lightness under which a bar's text is white


class MisconceptionMap(HeatMap):
    def show_result(self, result: BeliefResult) -> None:
        core, inference = result.task.core, result.inference
        wrong = np.flatnonzero(core.is_misconception)
        is_level = len(wrong) <= MOST_LEVEL
        labels = result.labels if is_level or len(core.topics) > 1 else result.task.short_names()

        def describe(unit: int, column: int) -> str:
            row = result.belief_table([unit])[int(wrong[column])]
            note = row["Note"].value
            start, episode = row["Settling Start"].value, row["Corrected From"].value
            if start:
                note = f"Never played, so not flagged. To settle it, start them at {start}."
            if episode:
                note = f"Held at first, and corrected from episode {episode} on."
            chances = f"{row['Probability'].value:.1%}, from a prior of {row['Prior'].value:.1%}"
            return f"{chances}\nEvidence: {row['Evidence']}\n{note}"

        def label(unit: int, column: int) -> str:
            if inference.is_avoided[unit, wrong[column]]:
                return "avoided"
            if inference.is_corrected[unit, wrong[column]]:
                return "earlier"
            return "" if np.isnan(shown[unit, column]) else f"{shown[unit, column]:.0%}"

        is_uncoloured = inference.is_untold | inference.is_avoided
        shown = np.where(is_uncoloured, np.nan, result.probabilities)[:, wrong]
        self.set_values(shown, result.names, [labels[belief] for belief in wrong], describe, label)


class StudentPanel(QSplitter):
    """The bars and feedback are shown at once. `job` works out the other tabs when one is open."""

    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.result: BeliefResult | None = None
        self.unit = 0
        self.detail: StudentDetail | None = None
        self.summary, self.bars = plain_label(), PosteriorBars()
        self.plot = ChartView(
            "How the chosen topic's beliefs moved, from the prior at 0. Click a bar to choose."
        )
        self.job = SideJob(self._show_detail, self.summary.setText)
        self.actions_view, self.sets_view, self.beliefs_view = (
            TableView(MEANINGS, percents=SHARES) for _ in range(3)
        )
        self.feedback = QPlainTextEdit(readOnly=True, toolTip="What to tell this student.")
        self.tabs = tabs_of(
            {
                "To tell them": self.feedback,
                "How it moved": self.plot,
                "What told most": self.actions_view,
                "Likeliest sets": self.sets_view,
                "All beliefs": self.beliefs_view,
            }
        )
        self.tabs.currentChanged.connect(self._ask_for_detail)
        self.bars.currentRowChanged.connect(self._show_history)
        self.bars.clicked.connect(lambda: self.tabs.setCurrentWidget(self.plot))
        self.addWidget(column_of(self.summary, self.bars))
        self.addWidget(self.tabs)
        self.setSizes([500, 540])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setOrientation(Qt.Vertical if self.width() < NARROW else Qt.Horizontal)
        super().resizeEvent(event)

    def clear(self) -> None:
        self.job.cancel()
        self.result = None
        self._show_detail(None)

    def show_student(
        self, result: BeliefResult, unit: int, *, marks_truth: bool, gives_hints: bool
    ) -> None:
        self.clear()
        self.result, self.unit = result, unit
        self.summary.setText(result.summary(unit))
        self.feedback.setPlainText(result.feedback(unit, MOST_TOLD) if gives_hints else WITHHELD)
        self.bars.show_bars(result.topic_bars(unit, marks_truth=marks_truth))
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
        topic = self.bars.currentRow()
        chart = None
        if self.result and self.detail and topic >= 0:
            chart = self.result.history_chart(self.detail, topic)
        self.plot.show_chart(chart)


class PosteriorBars(QListWidget):
    """A bar for each topic, divided among its beliefs."""

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True, resizeMode=QListWidget.Adjust)
        self.setItemDelegate(_BarPainter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.bars: list[TopicBar] = []
        self.name_width = self.remark_width = 0

    @property
    def is_cramped(self) -> bool:
        """Whether each bar needs a line of its own, below its name and remark."""
        return self.width() - self.name_width - self.remark_width < SHORTEST_BAR

    def show_bars(self, bars: list[TopicBar]) -> None:
        chosen = max(self.currentRow(), 0)
        self.clear()
        self.bars = bars
        width = self.fontMetrics().horizontalAdvance
        self.name_width = min(LONGEST_NAME, max(width(bar.topic) for bar in bars)) + 10
        self.remark_width = max(width(bar.remark) for bar in bars) + 10
        for bar in bars:
            QListWidgetItem(bar.topic, self).setToolTip(plain_tooltip(bar.details))
        self.setCurrentRow(min(chosen, len(bars) - 1))


class _BarPainter(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        lines = 2 if self.parent().is_cramped else 1
        return QSize(100, lines * option.fontMetrics.height() + 13)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        view, metrics = self.parent(), option.fontMetrics
        bar = view.bars[index.row()]
        if option.state & QStyle.State_Selected:
            painter.fillRect(option.rect, text_color(view, 35))
        line = QRectF(option.rect).adjusted(4, 2, -4, -6)
        area, room = line.adjusted(view.name_width, 0, -view.remark_width, 0), view.name_width
        if view.is_cramped:
            area = line.adjusted(0, metrics.height() + 1, 0, 0)
            line.setHeight(metrics.height())
            room = int(line.width()) - metrics.horizontalAdvance(bar.remark)
        painter.setPen(text_color(view))
        painter.drawText(
            line, Qt.AlignVCenter, metrics.elidedText(bar.topic, Qt.ElideRight, room - 6)
        )
        painter.drawText(line, Qt.AlignVCenter | Qt.AlignRight, bar.remark)
        left = area.left()
        for belief in bar.beliefs:
            part = QRectF(left, area.top(), max(0, belief.chance * area.width() - 1), area.height())
            left += belief.chance * area.width()
            if belief.is_marked_true:
                underline = QRectF(part.left(), part.bottom() + 1, max(3, part.width()), 3)
                painter.fillRect(underline, text_color(view))
            fill = color(belief.color)
            if belief.is_avoided:
                fill.setHslF(fill.hslHueF(), 0.3, 0.88)
            painter.fillRect(part, fill)
            text = (
                f"{belief.name} (avoided)"
                if belief.is_avoided
                else f"{belief.name} {belief.chance:.0%}"
            )
            if metrics.horizontalAdvance(text) >= part.width():
                text = metrics.elidedText(belief.name, Qt.ElideMiddle, int(part.width()) - 2)
            if text == belief.name or len(text) > 3:  # A letter or two would say nothing.
                painter.setPen(QColor(Qt.white if fill.lightnessF() < DARK else Qt.black))
                painter.drawText(part, Qt.AlignCenter, text)
