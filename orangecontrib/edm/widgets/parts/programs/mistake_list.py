"""An exercise's mistakes, ranked, with the controls that name, hint, merge and hide them."""

from collections.abc import Callable, Sequence
from html import escape

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from orangecontrib.edm.api.programs.notebook import MistakeGroup, table_of, with_quotes
from orangecontrib.edm.widgets.parts.style import push_button
from orangecontrib.edm.widgets.parts.table_view import TableView

FIELDS = {
    "name": ("Name:", "What you call this mistake. Students do not see it."),
    "hint": ("Hint:", "What to add to the message of each student who made it."),
}


class MistakeList(QWidget):
    selected = Signal()
    #: A mistake's key and its changed fields. `finished` follows once the user is done.
    noted = Signal(str, dict)
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.groups: Sequence[MistakeGroup] = []
        self.view = TableView({"Students": "How many students made this mistake."})
        self.view.setToolTip("Select a mistake to see it in a program, or several to merge them.")
        self.view.setWordWrap(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.view.horizontalHeader().sectionResized.connect(self.view.resizeRowsToContents)
        self.view.rows_selected.connect(self._selection_changed)
        self.setLayout(QVBoxLayout())
        self.layout().addWidget(self.view, 1)
        self._form, self._row = QFormLayout(), QHBoxLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        self.layout().addLayout(self._form)
        self.layout().addLayout(self._row)
        self.edits = {field: self._add_field(field) for field in FIELDS}
        self.merge = self._add_button("Merge", "Count the selected mistakes as one.", self._merge)
        self.separate = self._add_button("Separate", "Undo a merge.", self._separate)
        self.conceal = self._add_button("Hide", "Whether students are told of it.", self._conceal)

    def show_groups(self, groups: Sequence[MistakeGroup]) -> None:
        """The mistake that was selected stays so, if it is still there."""
        before = {key for group in self.chosen() for key in group.members}
        cells = [(len(g.students), with_quotes(g.name) + " (hidden)" * g.hidden) for g in groups]
        self.groups = []  # Emptying the view must not select among the new groups.
        self.view.set_table(table_of("", ("Students", "Mistake"), cells))
        self.view.setColumnWidth(1, 0)  # it stretches to what is left, and long names wrap
        self.groups = groups
        rows = [row for row, group in enumerate(groups) if group.members & before]
        self.view.select_rows(rows or [0])
        if not groups:
            self._selection_changed()

    def chosen(self) -> list[MistakeGroup]:
        return [self.groups[row] for row in self.view.selected_rows() if row < len(self.groups)]

    def _selection_changed(self) -> None:
        chosen = self.chosen()
        for field, edit in self.edits.items():
            edit.setEnabled(len(chosen) == 1)
            text = getattr(chosen[0], field) if len(chosen) == 1 else ""
            if not edit.isModified():  # it is while the user is typing
                edit.setText(text)
                edit.setCursorPosition(0)
            edit.setToolTip(f"<p>{FIELDS[field][1]}</p><p>{escape(text)}</p>")
        self.merge.setEnabled(len(chosen) > 1)
        self.separate.setEnabled(any(each.members != {each.key} for each in chosen))
        self.conceal.setEnabled(bool(chosen))
        self.conceal.setText("Show" if chosen and chosen[0].hidden else "Hide")
        self.selected.emit()

    def _add_field(self, field: str) -> QLineEdit:
        def typed(text: str) -> None:
            # Noted at each key, so that saving the workflow in mid-sentence loses nothing.
            for group in self.chosen():
                self.noted.emit(group.key, {field: text.strip()})

        def done() -> None:
            if edit.isModified():
                edit.setModified(False)
                self.finished.emit()

        label, tooltip = FIELDS[field]
        edit = QLineEdit(toolTip=tooltip, placeholderText=tooltip)
        edit.textEdited.connect(typed)
        edit.editingFinished.connect(done)
        self._form.addRow(label, edit)
        return edit

    def _add_button(self, text: str, tooltip: str, action: Callable[[], None]) -> QPushButton:
        button = push_button(text, tooltip, action)
        button.clicked.connect(self.finished)
        self._row.addWidget(button)
        return button

    def _merge(self) -> None:
        first, *others = self.chosen()
        for group in others:
            self.noted.emit(group.key, {"merged_into": first.key})

    def _separate(self) -> None:
        for key in {key for group in self.chosen() for key in group.members}:
            self.noted.emit(key, {"merged_into": ""})

    def _conceal(self) -> None:
        chosen = self.chosen()
        for group in chosen:
            self.noted.emit(group.key, {"hidden": not chosen[0].hidden})
