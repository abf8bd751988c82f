"""The KC Model Editor's views, and the buttons that turn what is selected in them into edits."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QGridLayout,
    QGroupBox,
    QHeaderView,
    QInputDialog,
    QPushButton,
    QSplitter,
    QWidget,
)
from Orange.data import Table

from orangecontrib.edm.api.students.groups import MOST_GROUPS
from orangecontrib.edm.api.students.kc_models import NO_KC, KCEdit, unused_name
from orangecontrib.edm.api.students.kc_models.editor import (
    EditResult,
    SuggestedSplit,
    suggestion_table,
)
from orangecontrib.edm.widgets.parts.plot import ChartView, split_view
from orangecontrib.edm.widgets.parts.style import push_button
from orangecontrib.edm.widgets.parts.table_view import TableView

HEADINGS = {"KC": "Skill", "Steps": "Questions", "Step": "Question", "Attempts": "Answers"}
OF_KCS = {
    "KC": "A skill, or knowledge component (KC). Ctrl-click to select several.",
    "Steps": "How many different questions (steps) need it.",
    "Misfit": "That of its worst question. Above 3, the skill probably mixes easy and hard ones.",
    "Curve": "DataShop's category of its learning curve.",
}
OF_STEPS = {
    "Misfit": "How many standard deviations harder (+) or easier (−) it is than predicted.",
    "Error": "The share of answers that were wrong.",
    "Predicted": "The share that the model (AFM) expects to be wrong.",
    "Attempts": "How many first attempts there were.",
}
OF_SUGGESTIONS = {
    "BIC Change": "What the split would do to BIC. Below zero is better.",
    "By": "The questions that would become a new skill.",
}


class Workbench(QSplitter):
    edited = Signal(object)  # a KCEdit
    kcs_chosen = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.result: EditResult | None = None
        self.kcs: list[str] = []
        self.suggestions: list[SuggestedSplit] = []
        self._steps: Table | None = None
        self.is_current = False

        self.kc_view = _NarrowView("KC", OF_KCS)
        self.step_view = _NarrowView("Step", OF_STEPS, percents=["Error", "Predicted"])
        self.suggestion_view = _NarrowView("By", OF_SUGGESTIONS)
        self.plot = ChartView()
        self.kc_view.rows_selected.connect(self._rows_chosen)
        self.step_view.rows_selected.connect(self._enable_buttons)
        self.step_view.setTextElideMode(Qt.ElideLeft)  # a step's own name comes last
        self.suggestion_view.rows_selected.connect(self._enable_buttons)
        self.suggestion_view.setSelectionMode(TableView.SingleSelection)

        self.merge = push_button("Merge…", "Make one skill of the selected ones.", self._merge)
        self.rename = push_button("Rename…", "Give the selected skill another name.", self._rename)
        self.split = push_button("Split Off…", "Make a new skill of these questions.", self._split)
        self.move_to = push_button("Move To…", "Give these questions another skill.", self._move)
        self.apply = push_button("Apply", "Make the selected split.", self._apply)
        steps = _box("Questions, worst misfit first", self.step_view, self.split, self.move_to)
        skills = _box("Skills", self.kc_view, self.merge, self.rename)
        self.suggestion_box = _box("", self.suggestion_view, self.apply)
        self.addWidget(split_view({skills: 410, self.suggestion_box: 220}))
        self.addWidget(split_view({self.plot: 350, steps: 280}))
        self.setSizes([460, 610])
        self.wait()

    def set_result(self, result: EditResult | None) -> None:
        self.result, self.is_current = result, result is not None
        self.kc_view.set_table(result and result.kc_table, [*OF_KCS])
        self.set_suggestions(None)

    def set_suggestions(self, suggestions: list[SuggestedSplit] | None) -> None:
        """None while they are being looked for."""
        self.suggestions = suggestions or []
        table = suggestion_table(suggestions) if suggestions else None
        self.suggestion_view.set_table(table, ["Split", "By", "BIC Change"])
        self.suggestion_view.select_rows([0])
        self.suggestion_box.setTitle(f"Suggested splits{': none found' * (suggestions == [])}")

    def choose(self, kcs: Sequence[str]) -> None:
        """Select these KCs or, failing them, the one that fits worst."""
        result = self.result
        self.kcs = [] if result is None else [kc for kc in kcs if kc in result.kcs]
        if result is not None:
            self.kcs = self.kcs or [result.worst_kc()]
            self.kc_view.blockSignals(True)
            self.kc_view.select_rows(map(result.kcs.index, self.kcs))
            self.kc_view.blockSignals(False)
            self.kc_view.scrollTo(self.kc_view.selectionModel().selection().indexes()[0])
        self._show_kcs()

    def wait(self) -> None:
        """Allow no edit until the next result, as it would be made to a model that is gone."""
        self.is_current = False
        self._enable_buttons()

    def _rows_chosen(self, rows: list[int]) -> None:
        if self.result is not None:
            self.kcs = [self.result.kcs[row] for row in rows]
            self._show_kcs()
            self.kcs_chosen.emit(self.kcs)

    def _show_kcs(self) -> None:
        result, drawn = self.result, [kc for kc in self.kcs if kc != NO_KC][:MOST_GROUPS]
        self._steps = result and result.step_table(*self.kcs)
        columns = ["Step", *OF_STEPS, *(["KC"] if len(self.kcs) > 1 else [])]
        self.step_view.set_table(self._steps, columns)
        self.plot.show_chart(result.chart(*drawn) if result else None)
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        ready, has_steps = self.is_current, self.step_view.selectionModel().hasSelection()
        self.merge.setEnabled(ready and len(self.kcs) > 1)
        self.rename.setEnabled(ready and len(self.kcs) == 1)
        self.split.setEnabled(ready and has_steps)
        self.move_to.setEnabled(ready and has_steps)
        self.apply.setEnabled(ready and self.suggestion_view.selectionModel().hasSelection())

    def _merge(self) -> None:
        wanted = " + ".join(filter(None, self.kcs))
        self._ask_name("Merge", KCEdit(self.kcs, unused_name(wanted, self._others(self.kcs))))

    def _rename(self) -> None:
        # Left open, an edit of the steps with no KC would also catch those of another course.
        assert self._steps is not None
        steps = sorted(self._steps.get_column("Step")) if self.kcs == [NO_KC] else None
        self._ask_name("Rename", KCEdit(self.kcs, self.kcs[0], steps))

    def _split(self) -> None:
        edit = self._selected_steps()
        name = unused_name(edit.kcs[0] or "new skill", self._others([]))
        self._ask_name("Split Off", edit._replace(to=name))

    def _move(self) -> None:
        edit = self._selected_steps()
        targets = self._others(edit.kcs if len(edit.kcs) == 1 else [])
        name, agreed = QInputDialog.getItem(self, "Move To", "Skill:", targets, 0, not targets)
        if agreed:
            self.edited.emit(edit._replace(to=name))

    def _apply(self) -> None:
        self.edited.emit(self.suggestions[self.suggestion_view.selected_rows()[0]].edit)

    def _ask_name(self, title: str, edit: KCEdit) -> None:
        taken = self._others(edit.kcs if edit.steps is None else [])
        name, prompt = edit.to, "Name of the skill:"
        while True:
            name, agreed = QInputDialog.getText(self, title, prompt, text=name)
            if not agreed or name.strip() not in taken:
                break
            prompt = "Another skill has that name. Name of the skill:"
        if agreed and [name.strip()] != edit.kcs:
            self.edited.emit(edit._replace(to=name))

    def _selected_steps(self) -> KCEdit:
        assert self._steps is not None
        chosen = self._steps[self.step_view.selected_rows()]
        kcs, steps = (sorted({*chosen.get_column(name)}) for name in ("KC", "Step"))
        return KCEdit(kcs, "", steps)

    def _others(self, kcs: Sequence[str]) -> list[str]:
        assert self.result is not None
        return [kc for kc in self.result.kcs if kc not in (*kcs, NO_KC)]


class _NarrowView(TableView):
    """The `long` column gives way, so that the figures stay in sight."""

    widest_column = 140

    def __init__(self, long: str, tooltips: dict[str, str], percents: Sequence[str] = ()) -> None:
        super().__init__(tooltips, headings=HEADINGS, percents=percents)
        self._long = long

    def _measure(self) -> None:
        super()._measure()
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        for index, variable in enumerate(self._model.variables):
            if variable.name == self._long:
                header.setSectionResizeMode(index, QHeaderView.Stretch)
            elif variable.is_continuous:
                heading = self._model.headerData(index, Qt.Horizontal)
                header.resizeSection(index, self.fontMetrics().size(0, heading).width() + 14)


def _box(title: str, view: QWidget, *buttons: QPushButton) -> QGroupBox:
    box = QGroupBox(title)
    layout = QGridLayout(box)
    layout.setContentsMargins(4, 4, 4, 4)
    layout.addWidget(view, 0, 0, 1, 4)
    for column, button in enumerate(buttons):
        layout.addWidget(button, 1, column)
    return box
