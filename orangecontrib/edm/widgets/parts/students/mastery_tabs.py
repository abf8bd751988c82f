"""Mastery's parts: the classes, what stands behind one cell, the weeks, and saving the pages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt, QUrl, Signal
from AnyQt.QtGui import QDesktopServices
from AnyQt.QtWidgets import (
    QFrame,
    QGraphicsScene,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.api import Progress, counted, holds_set
from orangecontrib.edm.api.students.mastery import Mastery
from orangecontrib.edm.api.students.mastery_report import STUDENT_PAGES, write_pages
from orangecontrib.edm.api.students.mastery_views import (
    ALL_CLASSES,
    FILLS,
    ORDERS,
    ClassView,
    StudentCard,
    VerdictMap,
    WeeksView,
)
from orangecontrib.edm.widgets.parts.background import SideJob
from orangecontrib.edm.widgets.parts.controls import Choice
from orangecontrib.edm.widgets.parts.dialogs import (
    ask_for_folder,
    ask_to_replace,
    ask_where_to_save,
)
from orangecontrib.edm.widgets.parts.heat_map import HeatMap
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.style import (
    ContentOrHint,
    Finding,
    plain_label,
    push_button,
)
from orangecontrib.edm.widgets.parts.table_view import TableView

MOST_ROWS_IN_VIEW = 10  # of the weeks' map


class VerdictGrid(HeatMap):
    """Each cell has a short text and one of three colours."""

    def __init__(self, title: str = "") -> None:
        super().__init__(FILLS, title)
        self.setSelectionBehavior(HeatMap.SelectItems)

    def show_map(self, grid: VerdictMap) -> None:
        shades = np.where(
            grid.statuses < len(FILLS), grid.statuses / np.float32(len(FILLS) - 1), np.nan
        )
        self.set_values(shades, grid.rows, grid.columns, grid.describe, grid.label, grid.in_need)


class StudentPanel(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumWidth=280)
        self.title, self.verdict = Finding(), Finding()
        self.grounds, self.advice = plain_label(), plain_label()
        self.plot = ChartView("The estimate through the term. The bar shows how sure it is now.")
        self.plot.setMinimumHeight(150)
        self.answers = TableView({"Mark": "The share of the marks. The newest answer is first."})
        self.answers.setSortingEnabled(False)
        self.answers.setSelectionMode(TableView.NoSelection)
        self.answers.setFrameShape(QFrame.NoFrame)
        self.answers.widest_column = 200
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 0, 4, 4)
        for label in self.title, self.verdict, self.grounds:
            layout.addWidget(label)
        layout.addWidget(self.plot, 1)
        layout.addWidget(self.answers, 1)
        layout.addWidget(self.advice)

    def show_card(self, card: StudentCard) -> None:
        self.title.setText(card.title)
        self.verdict.setText(card.verdict)
        self.verdict.setStyleSheet(f"background: {card.fill}; color: black" if card.fill else "")
        self.grounds.setText(card.grounds)
        self.plot.show_chart(card.chart)
        self.answers.set_table(card.answers)
        self.advice.setText(card.advice)


class ClassTab(QSplitter):
    """A map for each class, and the panel. `sorter` is for its owner to place."""

    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.whole: ClassView | None = None
        self.views: list[ClassView] = []
        self.grids: list[VerdictGrid] = []
        self.order: str | int = ORDERS[0]  # or a skill's place
        self.chosen = "", ""  # the names of a student and a skill
        self.sorter = Choice("The order of the students. You can also click a skill.", self.sort_by)
        self.panel = StudentPanel()
        self._for_saving = VerdictGrid()
        self._maps = QScrollArea(widgetResizable=True, frameShape=QFrame.NoFrame)
        self.addWidget(self._maps)
        self.addWidget(self.panel)
        self.setSizes([820, 320])
        self.setStretchFactor(0, 1)

    @property
    def picture(self) -> QGraphicsScene:
        """All the students in one map, for Save Image and Report."""
        self._for_saving.clear()
        if self.whole is not None:
            self._for_saving.caption = self.whole.key
            self._for_saving.show_map(self.whole.map)
            self._for_saving.order_rows(self.whole.order(self.order))
        return self._for_saving.picture

    def show_classes(self, whole: ClassView | None, views: list[ClassView]) -> None:
        if whole is None or self.whole is None or not np.array_equal(whole.kcs, self.whole.kcs):
            self.order = self.order if isinstance(self.order, str) else ORDERS[0]
        self.whole, self.views = whole, views
        self.grids = [VerdictGrid(view.title) for view in views]
        side_by_side = QWidget()
        layout = QHBoxLayout(side_by_side)
        layout.setContentsMargins(0, 0, 0, 0)
        for view, grid in zip(views, self.grids, strict=True):
            grid.rows_to_fit = max(len(each.students) for each in views)
            grid.show_map(view.map)
            grid.cell_chosen.connect(partial(self._show_cell, view, grid))
            grid.horizontalHeader().sectionClicked.connect(self.sort_by)
            layout.addWidget(grid)
            if len(views) > 1:
                grid.setMinimumWidth(min(grid.narrowest(), 1000))
        self._maps.setWidget(side_by_side)
        self.sort_by(self.order)

    def sort_by(self, order: Any) -> None:
        self.order = order
        kcs = [] if self.whole is None else list(self.whole.kcs)
        skills = {f"Weakest in {kc}": place for place, kc in enumerate(kcs)}
        self.sorter.offer({**{each: each for each in ORDERS}, **skills}, order)
        for view, grid in zip(self.views, self.grids, strict=True):
            grid.order_rows(view.order(order))
        if self.views and not self.choose(*self.chosen):
            self.grids[0].choose_cell(*self.views[0].first_cell())
        for grid in self.grids:
            grid.scrollToTop()

    def choose(self, student: str, kc: str) -> bool:
        """Show the cell of this student and skill, if there is one."""
        for view, grid in zip(self.views, self.grids, strict=True):
            if student in view.students and kc in view.kcs:
                grid.choose_cell(list(view.students).index(student), list(view.kcs).index(kc))
                return True
        return False

    def _show_cell(self, view: ClassView, grid: VerdictGrid, student: int, kc: int) -> None:
        for other in self.grids:
            if other is not grid:
                other.selectionModel().clear()
        self.chosen = view.students[student], view.kcs[kc]
        self.panel.show_card(view.card(student, kc))


class WeeksTab(ContentOrHint):
    """`quiz_choice` is the owner's control for the quiz after which a skill was taught again."""

    def __init__(self, quiz_choice: QWidget) -> None:
        content = QWidget()
        super().__init__(content, "The weeks need two quizzes or more, or the answers' times.")
        self.view: WeeksView | None = None
        self.skill, self.taught = "", ALL_CLASSES
        self.grid, self.plot = VerdictGrid(), ChartView()
        self.grid.cell_chosen.connect(lambda kc, _quiz: self.choose_skill(kc))
        self.skill_choice = Choice(
            "The skill to plot. You can also click its row.", self.choose_skill
        )
        self.class_choice = Choice(
            "The class that had the lesson. It is set against the others.", self.choose_class
        )
        self._to = QLabel("to")
        self.answer, self.next_quiz = Finding(), plain_label()
        self.plot.setMinimumHeight(140)

        for choice in self.skill_choice, self.class_choice, quiz_choice:
            choice.setMinimumWidth(80)
        question = QHBoxLayout()
        for part in (
            QLabel("Did it work?  I taught"),
            self.skill_choice,
            QLabel("again"),
            self._to,
            self.class_choice,
            QLabel("after"),
            quiz_choice,
        ):
            question.addWidget(part)
        question.addStretch(1)
        layout = QVBoxLayout(content)
        layout.addWidget(self.grid)
        layout.addWidget(self.next_quiz)
        layout.addSpacing(6)
        layout.addLayout(question)
        layout.addWidget(self.answer)
        layout.addWidget(self.plot, 1)

    def show_weeks(self, view: WeeksView | None) -> None:
        earlier, self.view = self.view, view
        self.show_content(view is not None)
        if view is None:
            return
        if earlier is None or (earlier.classes, earlier.own_class) != (
            view.classes,
            view.own_class,
        ):
            self.taught = view.own_class
        self.class_choice.offer(view.classes, self.taught)
        for part in self._to, self.class_choice:
            part.setVisible(len(view.classes) > 2)  # "all classes" is always among them
        self.grid.show_map(view.map)
        lines = 1.3 * min(len(view.kcs), MOST_ROWS_IN_VIEW) + 2.5
        self.grid.setFixedHeight(int(lines * self.fontMetrics().height()))
        self.next_quiz.setText(view.next_quiz)
        kcs = list(view.kcs)
        self.choose_skill(kcs.index(self.skill) if self.skill in kcs else view.neediest)

    def choose_class(self, place: Any) -> None:
        self.taught = place
        self.choose_skill(self.skill_choice.currentIndex())

    def choose_skill(self, kc: Any) -> None:
        assert self.view is not None
        self.skill = self.view.kcs[kc]
        self.skill_choice.offer({name: place for place, name in enumerate(self.view.kcs)}, kc)
        self.answer.setText(self.view.did_it_work(kc, self.taught))
        self.plot.show_chart(self.view.chart(kc))


class PageWriter(QGroupBox):
    """Its owner calls `job.shutdown` when it is deleted."""

    troubled = Signal(str)  # what went wrong, or no text once that is over
    _advanced = Signal(int)

    def __init__(self, owner: OWWidget) -> None:
        super().__init__("A Page for Each Student")
        self._owner = owner
        self.mastery: Mastery | None = None
        self.written: Path | None = None
        self.job = SideJob(self._done, self._failed)
        self.setLayout(QVBoxLayout())
        self.writers = (
            self._button("Save as One PDF…", "All pages in one file, to print.", self._ask_file),
            self._button("Save a File Each…", "A PDF for each student, to send.", self._ask_folder),
        )
        self.bar = QProgressBar()
        self._advanced.connect(self.bar.setValue)
        self.layout().addWidget(self.bar)
        self.stop_button = self._button("Stop", "Stop writing pages.", self.stop)
        self.open_button = self._button("Open", "Open what was written, to print it.", self._open)
        self.set_mastery(None)

    def set_mastery(self, mastery: Mastery | None) -> None:
        self.mastery, was_busy = mastery, self.job.task is not None
        self.stop()
        if was_busy:
            self._failed("The results changed meanwhile, so save them again.")

    def write(self, path: Path) -> None:
        """As `write_student_sheets` does for this path."""
        mastery = self.mastery
        assert mastery is not None

        def job(progress: Progress) -> Any:
            def report(fraction: float) -> None:
                progress(fraction)
                self._advanced.emit(int(100 * fraction))

            return write_pages(mastery, path, report, replace=True)

        self._show(busy=True)
        self.written = path
        self.job.run(job)

    def stop(self) -> None:
        self.job.cancel()
        self._show(busy=False)

    def _show(self, *, busy: bool) -> None:
        self.troubled.emit("")
        self.bar.reset()
        self.open_button.hide()
        for part in self.bar, self.stop_button:
            part.setVisible(busy)
        for button in self.writers:
            button.setEnabled(self.mastery is not None and not busy)

    def _done(self, printed: Any) -> None:
        self._show(busy=False)
        self.open_button.setText(f"Open the {counted(printed.pages, 'Page')}")
        self.open_button.show()
        self.troubled.emit(printed.warning)

    def _failed(self, message: str) -> None:
        self._show(busy=False)
        self.troubled.emit(f"No page was written. {message}")

    def _button(self, text: str, tooltip: str, action: Callable[[], None]) -> QPushButton:
        button = push_button(text, tooltip, action)
        self.layout().addWidget(button)
        return button

    def _ask_file(self) -> None:
        path = ask_where_to_save(self._owner, "Save the pages", "student_pages.pdf")
        if path:
            self.write(path)

    def _ask_folder(self) -> None:
        path = ask_for_folder(self._owner, "Save the pages in")
        if not path:
            return
        earlier = f"The folder {path.name} already holds student pages."
        if not holds_set(path, STUDENT_PAGES) or ask_to_replace(self._owner, earlier):
            self.write(path)

    def _open(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.written)))
