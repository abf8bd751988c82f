"""An exercise's groups and their members, with all that a teacher can say about them."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QCheckBox, QSizePolicy, QSplitter, QTextEdit

from orangecontrib.edm.api.programs.notebook import (
    OWN_GROUP,
    PERSONAL,
    MistakeGroup,
    Notes,
    ProgramAdvice,
    ShownProgram,
    own_group,
    personal,
    program_list,
    shown_program,
    table_of,
    unticking,
    with_quotes,
)
from orangecontrib.edm.widgets.parts.programs.code_view import NoteFields, SideBySide, split
from orangecontrib.edm.widgets.parts.style import column_of, push_button, row_of
from orangecontrib.edm.widgets.parts.table_view import TableView

FIELDS = {
    "hint": ("Comment:", "What to tell everyone who is ticked. Put code between backticks."),
    "name": ("Name:", "What you call this group. Students see it only in a lecture."),
}
TO_ONE = {"hint": ("To this student:", "What to tell this student alone, about this program.")}
STATUS = (
    "passed: it passed its tests.\ntold: the student gets a message or your comment.\n"
    "to look at: it failed or seems wrong, and the student does not hear why.\n"
    "nothing found: it has no verdict, and no known mistake."
)


class GroupPanel(QSplitter):
    #: Changes to the notes. `finished` follows once the user is done.
    noted = Signal(object)
    finished = Signal()

    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.advice: ProgramAdvice | None = None
        self.show_fix = False
        #: All the groups, those that are listed, and the programs of the one that is selected.
        self._all: Sequence[MistakeGroup] = []
        self.groups: Sequence[MistakeGroup] = []
        self._examples: Sequence[tuple] = []
        #: The key of a group that has just been made, to select once it is listed.
        self._made: set[str] = set()

        self.view = TableView({"Students": "How many students are in this group, and ticked."})
        self.view.setToolTip("Select a group to read its programs, or several to merge them.")
        self.view.setWordWrap(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.view.horizontalHeader().sectionResized.connect(self.view.resizeRowsToContents)
        self.view.rows_selected.connect(self._show_members)
        self.unfold = QCheckBox("Groups of one", toolTip="Also list what only one student did.")
        self.unfold.toggled.connect(lambda: self._list_groups(self._chosen_keys()))
        self.merge = push_button("Merge", "Count the selected groups as one.", self._merge)
        self.separate = push_button("Separate", "Undo a merge.", self._separate)
        self.conceal = push_button("Hide", "Whether students are told of it.", self._conceal)
        buttons = row_of(self.unfold, self.merge, self.separate, self.conceal)

        self.members = TableView({"Status": STATUS})
        self.members.setToolTip("Select a program to read it. Untick those that do not fit.")
        self.members.rows_selected.connect(self._show_program)
        self.members.ticks_changed.connect(self._untick)
        self.make = push_button(
            "New Group of the Selected", "Make a group of your own.", self._make_group
        )

        self.fields = NoteFields(FIELDS, self._type_for_group, self.finished.emit)
        self.to_one = NoteFields(TO_ONE, self._type_for_student, self.finished.emit)
        self.message = QTextEdit(readOnly=True, acceptDrops=False, undoRedoEnabled=False)
        self.message.setToolTip("What this student is told, and the evidence for it.")
        self.message.document().setDefaultStyleSheet("code { background: rgba(128,128,128,45) }")
        self.code = SideBySide()

        lists = {column_of(self.view, buttons): 340, column_of(self.members, self.make): 220}
        said = column_of(self.fields, self.message, self.to_one)
        self.addWidget(split(Qt.Vertical, lists))
        self.addWidget(split(Qt.Vertical, {said: 240, self.code: 320}))
        self.setSizes([420, 660])

    def show_groups(self, advice: ProgramAdvice | None, groups: Sequence[MistakeGroup]) -> None:
        """The group and the program that were selected stay so, if they are still there."""
        if advice is not self.advice:
            self._examples = []
        keys = self._made or self._chosen_keys()
        self.advice, self._all, self._made = advice, groups, set()
        self._list_groups(keys)

    def chosen(self) -> list[MistakeGroup]:
        return [self.groups[row] for row in self.view.selected_rows() if row < len(self.groups)]

    def _chosen_keys(self) -> set[str]:
        return {key for group in self.chosen() for key in group.members}

    def _list_groups(self, keys: set[str]) -> None:
        def is_listed(group: MistakeGroup) -> bool:
            is_wanted = not group.key or group.hint or group.key.startswith(OWN_GROUP)
            return bool(len(group.students) > 1 or is_wanted or group.members & keys)

        groups = [each for each in self._all if self.unfold.isChecked() or is_listed(each)]
        cells = [(len(each.students), _label(each)) for each in groups]
        place = self.view.verticalScrollBar().value()
        self.view.blockSignals(True)
        self.view.set_table(table_of("", ("Students", "Group"), cells))
        self.view.setColumnWidth(1, 0)  # It stretches to what is left, and long sentences wrap.
        self.groups = groups
        self.view.select_rows([at for at, each in enumerate(groups) if each.members & keys] or [0])
        self.view.blockSignals(False)
        self.view.verticalScrollBar().setValue(place)
        self._show_members()

    def _show_members(self) -> None:
        chosen = self.chosen()
        real = [each for each in chosen if each.key]
        self.fields.show_note(real[0]._asdict() if len(real) == len(chosen) == 1 else None)
        self.merge.setEnabled(len(real) > 1)
        self.separate.setEnabled(any(each.members != {each.key} for each in real))
        self.conceal.setEnabled(bool(real))
        self.conceal.setText("Show" if real and real[0].hidden else "Hide")

        before, place = self._selected(), self.members.verticalScrollBar().value()
        examples = chosen[0].examples if chosen else []
        is_same, self._examples = examples == self._examples, []
        self.members.set_table(
            self.advice and program_list(self.advice, [row for row, _ in examples])
        )
        self._examples = examples
        ticked = None
        if self.advice and chosen and chosen[0].key:
            ticked = [at for at, each in enumerate(examples) if not self.advice.is_unticked(*each)]
        self.members.set_ticks(ticked)
        again = [at for at, each in enumerate(examples) if is_same and each in before]
        self.members.select_rows(again or [0])
        self.members.verticalScrollBar().setValue(place if is_same else 0)
        self._show_program()

    def _selected(self) -> list[tuple]:
        return [
            self._examples[at] for at in self.members.selected_rows() if at < len(self._examples)
        ]

    def _keys(self, examples: Sequence[tuple]) -> list[str]:
        return [self.advice.programs[row].key for row, _ in examples] if self.advice else []

    def _show_program(self) -> None:
        selected, shown, note = self._selected(), ShownProgram(), None
        if self.advice and selected:
            row, remark = selected[0]
            shown = shown_program(self.advice, row, remark, self.show_fix)
        if self.advice and len(selected) == 1:
            note = self.advice.kit.notes.get(PERSONAL + self._keys(selected)[0], {})
        self.to_one.show_note(note)
        self.make.setEnabled(bool(selected))
        self.message.setHtml(shown.message)
        self.code.program.show_lines(*shown.program)
        self.code.similar.show_lines(*shown.correct)

    def _type_for_group(self, field: str, text: str) -> None:
        self.noted.emit({group.key: {field: text} for group in self.chosen()})

    def _type_for_student(self, _field: str, text: str) -> None:
        self.noted.emit(personal(self._keys(self._selected())[0], text))

    def _change(self, notes: Notes) -> None:
        self.noted.emit(notes)
        self.finished.emit()

    def _untick(self, ticked: list[int]) -> None:
        places = sorted(set(range(len(self._examples))).difference(ticked))
        left_out = self._keys([self._examples[at] for at in places])
        self._change(unticking(self.chosen()[0].members, left_out))

    def _make_group(self) -> None:
        notes = own_group(self._keys(self._selected()))
        self._made = set(notes)
        self._change(notes)

    def _merge(self) -> None:
        commented_first = sorted(self.chosen(), key=lambda group: not group.hint)
        first, *others = (group.key for group in commented_first if group.key)
        self._change({key: {"merged_into": first} for key in others})

    def _separate(self) -> None:
        real = (group for group in self.chosen() if group.key)
        self._change({key: {"merged_into": ""} for group in real for key in group.members})

    def _conceal(self) -> None:
        real = [group for group in self.chosen() if group.key]
        self._change({group.key: {"hidden": not real[0].hidden} for group in real})


def _label(group: MistakeGroup) -> str:
    state = " (hidden)" if group.hidden else " ✎" if group.hint else ""
    return with_quotes(group.name) + state
