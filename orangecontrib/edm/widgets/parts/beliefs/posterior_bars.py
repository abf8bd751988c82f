"""One student's posterior: a bar for each topic, divided among its beliefs."""

from operator import itemgetter

import numpy as np
from AnyQt.QtCore import QModelIndex, QRectF, QSize, Qt
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from orangecontrib.edm.api.beliefs.result import BeliefResult
from orangecontrib.edm.core.beliefs.inference.verdicts import topic_remarks
from orangecontrib.edm.core.beliefs.tasks.belief_sheet import CORRECT
from orangecontrib.edm.core.beliefs.tasks.labels import short_names
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, text_color

LONGEST_NAME = 170  # pixels
SHORTEST_BAR = 130
LISTED_BELIEFS = 12


def belief_colors(task: Task) -> list[int]:
    """A colour's number for each belief, which also orders them in a bar or a legend.

    It goes by name, since the task's own order would show a player which belief is true.
    """
    names = sorted(set(task.belief_names), key=lambda name: (name != CORRECT, name))
    numbers = {name: number for number, name in enumerate(names)}
    return [numbers[name] for name in task.belief_names]


class PosteriorBars(QListWidget):
    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True, resizeMode=QListWidget.Adjust)
        self.setItemDelegate(_Bar(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.segments: list[list[tuple[str, float, int]]] = []
        self.remarks: list[str] = []
        self.truths: list[str] = []
        self.name_width = self.remark_width = 0
        self.marks_truth = False
        self.avoided: set[tuple[int, str]] = set()  # by topic and belief

    @property
    def is_cramped(self) -> bool:
        """Whether each bar needs a line of its own, below its name and remark."""
        return self.width() - self.name_width - self.remark_width < SHORTEST_BAR

    def show_student(self, result: BeliefResult, unit: int, *, marks_truth: bool) -> None:
        """With `marks_truth`, each topic's true belief is underlined and named."""
        self.marks_truth = marks_truth
        task, chosen = result.task.core, max(self.currentRow(), 0)
        chances, colors = result.probabilities[unit], belief_colors(task)
        self.clear()
        self.segments = [
            sorted(zip(topic.beliefs, chances[span], colors[span], strict=True), key=itemgetter(2))
            for topic, span in zip(task.topics, task.spans, strict=True)
        ]
        self.truths = task.belief_names[task.firsts].tolist()
        avoided = np.flatnonzero(result.inference.is_avoided[unit])
        self.avoided = {(task.topic_of[belief], task.belief_names[belief]) for belief in avoided}
        self.remarks = topic_remarks(result.inference, unit)
        if marks_truth:
            truths = short_names(task)[task.firsts]
            self.remarks = [*map(_with_truth, self.remarks, truths)]
        width = self.fontMetrics().horizontalAdvance
        self.name_width = min(LONGEST_NAME, max(width(topic.name) for topic in task.topics)) + 10
        self.remark_width = max(map(width, self.remarks)) + 10
        for topic, span in zip(task.topics, task.spans, strict=True):
            lines = [
                f"{topic.beliefs[belief]}{' (true)' if marks_truth and not belief else ''}: "
                f"{chances[span][belief]:.1%}, prior {result.inference.prior[span][belief]:.1%}"
                for belief in np.lexsort((colors[span], -chances[span]))[:LISTED_BELIEFS]
            ]
            item = QListWidgetItem(topic.name, self)
            item.setToolTip(plain_tooltip("\n".join([topic.name, *lines])))
        self.setCurrentRow(min(chosen, self.count() - 1))


def _with_truth(remark: str, truth: str) -> str:
    named = "" if truth == CORRECT else f"true: {truth}"
    return "; ".join(filter(None, [remark, named]))


class _Bar(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        lines = 2 if self.parent().is_cramped else 1
        return QSize(100, lines * option.fontMetrics.height() + 13)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        view, metrics = self.parent(), option.fontMetrics
        area = QRectF(option.rect).adjusted(4, 2, 0, -2)
        painter.save()
        if option.state & QStyle.State_Selected:
            painter.fillRect(option.rect, text_color(view, 35))
        painter.setPen(text_color(view))
        remark, room = view.remarks[index.row()], LONGEST_NAME + 2
        bar = area.adjusted(view.name_width, 0, -view.remark_width, 0)
        if view.is_cramped:
            bar = area.adjusted(0, metrics.height() + 1, -4, 0)
            area.setHeight(metrics.height())
            room = int(area.width()) - metrics.horizontalAdvance(remark) - 10
        name = metrics.elidedText(index.data(), Qt.ElideRight, room)
        painter.drawText(area, Qt.AlignVCenter, name)
        painter.drawText(area.adjusted(0, 0, -4, 0), Qt.AlignVCenter | Qt.AlignRight, remark)
        left = bar.left()
        if view.marks_truth:
            bar.adjust(0, 0, 0, -4)
        for belief, chance, number in view.segments[index.row()]:
            part = QRectF(left, bar.top(), max(0, chance * bar.width() - 1), bar.height())
            if view.marks_truth and belief == view.truths[index.row()]:
                mark = QRectF(left, bar.bottom() + 1, max(3, part.width()), 3)
                painter.fillRect(mark, text_color(view))
            left += chance * bar.width()
            is_avoided = (index.row(), belief) in view.avoided
            fill = color(number)
            if is_avoided:
                fill.setHslF(fill.hslHueF(), 0.3, 0.88)
            painter.fillRect(part, fill)
            painter.setPen(QColor(Qt.white if fill.lightnessF() < 0.36 else Qt.black))
            shortened = metrics.elidedText(belief, Qt.ElideMiddle, int(part.width()) - 2)
            for text in (
                f"{belief} {'(avoided)' if is_avoided else format(chance, '.0%')}",
                shortened,
            ):
                if (
                    len(text) > min(len(belief) - 1, 3)
                    and metrics.horizontalAdvance(text) < part.width()
                ):
                    painter.drawText(part, Qt.AlignCenter, text)
                    break
        painter.restore()
