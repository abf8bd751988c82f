"""The heat map of students by skills, and the panel that shows one student's answers."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRect, QSize, Qt, Signal
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget
from Orange.data import Table

from orangecontrib.edm.api.students.mastery import (
    ARROWS,
    HEADINGS,
    KEY,
    ORDERS,
    PARTLY_RIGHT,
    RIGHT,
    WRONG,
    Knowledge,
    Mastery,
    cell_label,
    describe,
    describe_advice,
    student_order,
)
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.heat_map import HeatMap, UprightHeader
from orangecontrib.edm.widgets.parts.plot import Plot, show_percent
from orangecontrib.edm.widgets.parts.style import (
    Finding,
    color,
    plain_label,
    plain_tooltip,
    text_color,
)
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "KC": "A skill, or knowledge component (KC).",
    "Chance Known": "The chance of a right answer now or, with part marks, the share of the marks "
    "expected. With BKT, the chance of having learned the skill.",
    "Mean Chance Known": "The mean of the chances, where the skill was attempted.",
    "Status": "Mastered: the chance is at the threshold, and the latest answers do not speak "
    "against it.\nStuck (wheel-spinning): ten answers without three right in a row.\n"
    "Too few answers: under three. A ? on the map marks a status that is to be confirmed.",
    "Right": "Answers with at least 80% of their marks.",
    "Opportunities": "How many answers were given (opportunities).",
    "Latest": "The newest is last. ✓ at least 80% of the marks, ◐ at least half, ✗ under half.",
    "Trend": "Whether the latest marks differ from those before them by more than chance.",
    "Change": "The latest marks less those before them, on the same skills.",
    "Falling In": "Skills in which the marks have clearly fallen.",
    "Most Needs": "The weakest of the skills that are being learned or are stuck.",
    "Opportunities Needed": "Roughly how many more tries it takes, at this class's pace.",
    "Over-practice": "Tries that came after mastery.",
    "Over-practice (%)": "The share of the skill's practice that came after mastery.",
    "Needed Each": "Tries still needed, on average, by those within 20 tries of mastery.",
    "Item": "A question (item) that the student has not met, or else the one with their lowest "
    "marks. It is never one that may be miskeyed.",
    "Times Done": "How often the student has answered that question.",
}


def mastery_view() -> TableView:
    percents = "Chance Known", "Mean Chance Known", "Change"
    return TableView(EXPLANATIONS, headings=HEADINGS, percents=percents)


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


SHOWN = ["KC", "Chance Known", "Status", "Right", "Opportunities", "Latest"]
MARKERS = {
    RIGHT: ("o", 0, "● right"),
    PARTLY_RIGHT: ("t1", 4, "▲ partly"),
    WRONG: ("x", 1, "× wrong"),
}
MOST_MARKERS = 1000  # the latest answers


class StudentPanel(QWidget):
    cell_chosen = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[Mastery, int] | None = None
        self._kcs = np.arange(0)  # of the table's rows
        self.title, self.verdict, self.advice = Finding(), plain_label(), plain_label()
        self.skills, self.plot = mastery_view(), ChancePlot()
        self.skills.setSelectionMode(self.skills.SingleSelection)
        self.skills.widest_column = 150
        self.skills.setTextElideMode(Qt.ElideMiddle)
        self.skills.setSortingEnabled(False)
        self.skills.clicked.connect(self._skill_clicked)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 0, 0)
        for part, stretch in (
            (self.title, 0),
            (self.skills, 4),
            (self.verdict, 0),
            (self.plot, 5),
            (self.advice, 0),
        ):
            layout.addWidget(part, stretch)

    def show_cell(self, mastery: Mastery, next_items: Table, student: int, kc: int) -> None:
        evidence = mastery.state.evidence
        if self.shown is None or self.shown[0] is not mastery or self.shown[1] != student:
            self.shown, name = (mastery, student), evidence.students[student]
            self._kcs = mastery.state.kcs_by_need(student)
            self.title.setText(name[:80])
            self.skills.set_table(mastery.table(student)[self._kcs], SHOWN)
            own = next_items[next_items.get_column("Student") == name]
            self.advice.setText(describe_advice(*map(own.get_column, ("KC", "Item"))))
        self.skills.select_rows(np.flatnonzero(self._kcs == kc))
        self.verdict.setText(f"{evidence.kcs[kc][:60]}: {describe(mastery.state, student, kc)}")
        self.plot.show_pair(mastery, evidence.pair_at[student, kc])

    def student_name(self) -> str:
        return self.shown[0].state.evidence.students[self.shown[1]] if self.shown else ""

    def _skill_clicked(self) -> None:
        if self.shown and (rows := self.skills.selected_rows()):
            self.cell_chosen.emit(self.shown[1], int(self._kcs[rows[0]]))


class ChancePlot(Plot):
    """The chance before the first answer and after each, with that answer drawn on the line."""

    def __init__(self) -> None:
        key = (
            f"<font color='{color(ink).name()}'>{name}</font>" for _, ink, name in MARKERS.values()
        )
        super().__init__(f"Answers on this skill: {', '.join(key)}", "Chance")
        self.setMinimumHeight(150)
        show_percent(self.getPlotItem())
        self.line = self.plot(pen=pg.mkPen(text_color(self, 150), width=1), antialias=True)
        self.goal = self.addLine(y=1, pen=pg.mkPen(text_color(self, 120), style=Qt.DashLine))
        self.markers = {}
        for verdict, (symbol, ink, _) in MARKERS.items():
            dots = pg.ScatterPlotItem(symbol=symbol, size=11, pen=None, brush=color(ink))
            dots.opts.update(hoverable=True, tip=lambda data, **_: plain_tooltip(data))
            self.markers[verdict] = dots
            self.addItem(dots)

    def show_pair(self, mastery: Mastery, pair: int) -> None:
        """A pair of -1, for a skill that was not attempted, leaves the plot empty."""
        state, evidence = mastery.state, mastery.state.evidence
        own = evidence.answers_of(pair) if pair >= 0 else slice(0)
        chances = state.course_of(pair) if pair >= 0 else np.zeros(0)
        rows, scores, items = evidence.rows[own], evidence.score[own], mastery.steps.items
        self.line.setData(np.arange(len(chances)), chances)
        self.goal.setValue(state.threshold)
        for verdict, dots in self.markers.items():
            some = np.flatnonzero(evidence.verdict[own] == verdict)
            some = some[some >= len(rows) - MOST_MARKERS]
            names = items.names[items.codes[rows[some]]] if items else [""] * len(some)
            tips = [
                f"{name}\n{score:.0%} of the marks".strip()
                for name, score in zip(names, scores[some], strict=True)
            ]
            dots.setData(some + 1, chances[some + 1], data=tips)
        self.setXRange(0, max(len(rows), 3), padding=0.04)
        self.getAxis("bottom").setTickSpacing(levels=[(len(rows) // 12 + 1, 0)])
