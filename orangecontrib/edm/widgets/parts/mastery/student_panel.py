"""One student: their skills with the evidence, one skill over time, and what to practise."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QVBoxLayout, QWidget
from Orange.data import Table

from orangecontrib.edm.api.students.mastery.result import Mastery
from orangecontrib.edm.api.students.mastery.wording import describe, describe_advice
from orangecontrib.edm.core.students.mastery.evidence import PARTLY_RIGHT, RIGHT, WRONG
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.mastery.tables import mastery_view
from orangecontrib.edm.widgets.parts.plot import Plot, show_percent
from orangecontrib.edm.widgets.parts.style import color, plain_label, plain_tooltip, text_color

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
