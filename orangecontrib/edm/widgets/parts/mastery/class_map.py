"""The heat map of students by skills, with the order of its students."""

from functools import partial

import numpy as np
from AnyQt.QtCore import QRect, QSize, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from orangecontrib.edm.api.students.mastery.ordering import ORDERS, student_order
from orangecontrib.edm.api.students.mastery.wording import ARROWS, KEY, cell_label, describe
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.heat_map import HeatMap, UprightHeader
from orangecontrib.edm.widgets.parts.style import plain_label, text_color


class ClassMap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.state: Knowledge | None = None
        self.order: str | int = ORDERS[0]  # or a skill's place
        self.heat_map = HeatMap(KEY)
        self.heat_map.setSelectionMode(HeatMap.SingleSelection)
        header = _WrappingHeader(self.heat_map)
        self.heat_map.setHorizontalHeader(header)
        header.setSectionsClickable(True)
        header.sectionClicked.connect(self.sort_by)
        tip = "The order of the students. You can also click a skill's name."
        self.choice = Choice(tip, self.sort_by)

        top, layout = QHBoxLayout(), QVBoxLayout(self)
        top.addWidget(QLabel("Sort by:"))
        top.addWidget(self.choice, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.heat_map)
        layout.addWidget(plain_label(KEY))

    def show_class(self, state: Knowledge | None, chances: np.ndarray | None = None) -> None:
        """`chances` are the state's `judged_chances`."""
        if state and self.state and not np.array_equal(state.evidence.kcs, self.state.evidence.kcs):
            self.order = ORDERS[0]
        self.state = state
        if state is None or chances is None:
            self.order = ORDERS[0]
            self.heat_map.clear()
            return
        evidence, directions = state.evidence, state.student_trend.direction
        names = [f"{n} {ARROWS[d]}" for n, d in zip(evidence.students, directions, strict=True)]
        texts = partial(describe, state), partial(cell_label, state)
        self.heat_map.set_values(chances, names, evidence.kcs, *texts)
        most = evidence.answers.max()
        width = self.fontMetrics().horizontalAdvance(f"100% ★↑ {most}/{most}") + 8
        self.heat_map.horizontalHeader().setDefaultSectionSize(width)
        self.sort_by(self.order)

    def sort_by(self, order: object) -> None:
        assert isinstance(order, str | int)
        if self.state is None:
            return
        self.order, kcs = order, self.state.evidence.kcs
        options: dict[str, object] = {each: each for each in ORDERS}
        self.choice.offer(options | {f"Weakest in {kc}": n for n, kc in enumerate(kcs)}, order)
        students = student_order(self.state, order)
        self.heat_map.order_rows(students)
        self.choose_student(students[0], order if isinstance(order, int) else None)

    def choose_student(self, student: int, kc: int | None = None) -> None:
        """Choose a cell; by default, that of the student's weakest skill."""
        assert self.state is not None
        self.heat_map.choose_cell(student, self.state.kcs_by_need(student)[0] if kc is None else kc)


class _WrappingHeader(UprightHeader):
    """Writes names level, since these cells are wide."""

    def sectionSizeFromContents(self, section: int) -> QSize:
        width, metrics = self.defaultSectionSize(), self.fontMetrics()
        name = self._name(section)
        lines = 1 if metrics.horizontalAdvance(name) < width - 8 else 3
        return QSize(width, lines * metrics.lineSpacing() + 8)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        name, metrics = self._name(section), self.fontMetrics()
        name = metrics.elidedText(name, Qt.ElideMiddle, int(2.6 * area.width()))
        area = area.adjusted(2, 0, -2, 0)
        wrapped = metrics.boundingRect(area, Qt.TextWordWrap, name)
        fits = wrapped.width() <= area.width() and wrapped.height() <= area.height()
        painter.setPen(text_color(self))
        wrap = Qt.TextWordWrap if fits else Qt.TextWrapAnywhere
        painter.drawText(area, Qt.AlignCenter | wrap, name)
