from functools import partial
from html import escape
from math import isnan

from AnyQt.QtCore import QSize, Qt, QTimer
from AnyQt.QtGui import QKeySequence
from AnyQt.QtWidgets import QListWidget, QListWidgetItem
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm import KCEdit, KCEditor, datashop_reading, sample_path
from orangecontrib.edm.api.steps import STEP
from orangecontrib.edm.api.students.curves import MOST_GROUPS
from orangecontrib.edm.api.students.kc_models.editor import (
    EDITED,
    SCORE_DECIMALS,
    EditResult,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.students.kc_models.edits import checked_name
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.kc_models.editor_jobs import State, save, suggest
from orangecontrib.edm.widgets.parts.kc_models.workbench import Workbench
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES
from orangecontrib.edm.widgets.parts.students.learner_widget import CRITERIA_EXPLAINED
from orangecontrib.edm.widgets.parts.style import plain_tooltip

HEADINGS = {"KCs": "Skills", "Item RMSE": "Error"}
EXPLANATIONS = {
    "Skills": "How many skills (KCs) the model has.",
    **CRITERIA_EXPLAINED,
    "Error": "Item RMSE: the error on questions that the model has not seen. Lower is better.",
}


class OWKCModelEditor(BackgroundWidget):
    name = "KC Model Editor"
    description = "Split, merge and rename skills, and see at once whether the model improves."
    icon = "icons/kc-model-editor.svg"
    priority = 70
    keywords = "skill model, topics, skills sheet, q-matrix, split, merge, rename, datashop, export"
    graph_name = "workbench.plot"

    class Inputs:
        data = Input("Data", Table, default=True)
        selection = Input("Selected Steps", Table)
        skipped = Input("Skipped Rows", Table)

    class Outputs:
        data = Output("Data", Table, default=True, dynamic=False)
        scores = Output("Scores", Table, dynamic=False)

    class Error(BackgroundWidget.Error):
        refused = Msg("{}")

    class Warning(BackgroundWidget.Warning):
        other_data = Msg("Some edits were made for other data. Check them, or press Clear.")

    edits = Setting([], schema_only=True)  # the fields of each KCEdit, by name
    model_name = Setting(EDITED, schema_only=True)
    selected_kcs = Setting([], schema_only=True)
    template = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.skipped: Table | None = None
        self.state: State | None = None
        self._editor: KCEditor | None = None
        self._new_selection: Table | None = None
        self._undone: list[dict] = []
        self.suggest_soon = QTimer(self, singleShot=True, interval=50, timeout=self._suggest)

        self.figures = Figures(EXPLANATIONS)
        gui.vBox(self.controlArea, "Scores (and their change)").layout().addWidget(self.figures)
        self._add_edit_list()
        self._add_saving()
        self.workbench = Workbench()
        self.workbench.edited.connect(self.add_edit)
        self.workbench.kcs_chosen.connect(partial(setattr, self, "selected_kcs"))
        self.finding, results = Finding(), gui.vBox(None)
        results.layout().addWidget(self.finding)
        results.layout().addWidget(self.workbench, 1)
        self.content = ContentOrHint(
            results,
            "Connect answers from the Step Log or DataShop Reader widget. Connect its Skipped Rows "
            "too, to give a skill to questions that have none.",
        )
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def _add_edit_list(self) -> None:
        box = gui.vBox(self.controlArea, "Edits")
        self.edit_list = QListWidget(wordWrap=True, toolTip="Saved with the workflow.")
        self.edit_list.setSelectionMode(QListWidget.NoSelection)
        self.edit_list.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.edit_list.setMaximumWidth(260)
        self.edit_list.setAlternatingRowColors(True)
        box.layout().addWidget(self.edit_list)
        button = partial(gui.button, gui.hBox(box), self, autoDefault=False)
        self.undo_button = button("Undo", self._undo, tooltip="Take back the last edit.")
        self.redo_button = button("Redo", self._redo, tooltip="Make an undone edit again.")
        self.clear_button = button("Clear", self._clear_edits, tooltip="Take back all the edits.")
        self.undo_button.setShortcut(QKeySequence(QKeySequence.Undo))
        self.redo_button.setShortcut(QKeySequence(QKeySequence.Redo))

    def _add_saving(self) -> None:
        box = gui.vBox(self.controlArea, "New skill model")
        gui.lineEdit(
            box,
            self,
            "model_name",
            label="Name:",
            orientation=Qt.Horizontal,
            placeholderText=EDITED,
            tooltip="What other widgets, and DataShop, will call the edited model.",
            callback=self.restart,
        )
        export = expert_box(box, "For DataShop")
        gui.label(export, self, "Its KC model export, for Step IDs:")
        self.picker = FilePicker(
            self, "template", file_types=FILE_TYPES, prompt="None", optional=True
        )
        self.picker.setMaximumWidth(240)
        export.layout().addWidget(self.picker)
        self.save_button = gui.button(
            box,
            self,
            "Save Skill Model…",
            self._ask_where_to_save,
            autoDefault=False,
            tooltip="Write a skills sheet for Step Log, or a KC model file for DataShop's data.",
        )

    def sizeHint(self) -> QSize:
        return QSize(1340, 640)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self._editor = data, None

    @Inputs.skipped
    def set_skipped(self, skipped: Table | None) -> None:
        self.skipped, self._editor = skipped, None

    @Inputs.selection
    def set_selection(self, selection: Table | None) -> None:
        self._new_selection = selection

    def handleNewSignals(self) -> None:
        state, selection = self.state, self._new_selection
        if self._editor is None or state is None or not self.workbench.is_current:
            self.restart()
        elif selection is not None:
            self.run(lambda _: state._replace(selected=state.result.kcs_of(selection)))

    def restart(self) -> None:
        self.Error.refused.clear()
        self.undo_button.setEnabled(bool(self.edits))
        self.clear_button.setEnabled(bool(self.edits))
        self.redo_button.setEnabled(bool(self._undone))
        if self.data is None:
            self.clear()
            return
        data, skipped, kept, selection = self.data, self.skipped, self._editor, self._new_selection
        edits, name = [KCEdit(**edit) for edit in self.edits], self.model_name.strip() or EDITED

        def apply_edits(progress: Progress) -> State:
            editor = kept or KCEditor(data, skipped, part_of(progress, 0, 0.5))
            result = editor.apply(edits, name, part_of(progress, 0 if kept else 0.5, 1))
            return State(editor, result, selected=result.kcs_of(selection) if selection else None)

        self.workbench.wait()
        self.save_button.setEnabled(False)
        self.run(apply_edits)

    def add_edit(self, edit: KCEdit) -> None:
        try:
            edit = edit._replace(to=checked_name(edit.to))
        except InputError as error:
            self.Error.refused(str(error))
            return
        self.edits, self._undone = [*self.edits, edit._asdict()], []
        self._show_edit(edit)

    def save_to(self, path: str) -> None:
        if self.state is not None and self.workbench.is_current:
            self.Error.refused.clear()
            self.run(partial(save, self.state, path, self.picker.path))

    def show_result(self, state: State | None) -> None:
        before, self.state = self.state, state and state._replace(selected=None)
        self._editor, result = (state.editor, state.result) if state else (None, None)
        if state and state.selected is not None:
            self._new_selection = None
            self.selected_kcs = state.selected[:MOST_GROUPS] or self.selected_kcs
        self.show_notes([state.saved, *state.result.notes] if state else [])
        if state and state.not_saved:
            self.Error.refused(state.not_saved)
        if before is None or result is not before.result:
            self._show_model(result)
        elif state and state.selected:
            self.workbench.choose(self.selected_kcs)
        self.workbench.set_suggestions(state.suggestions if state else None)
        self.suggest_soon.start()

    def show_cancelled(self) -> None:
        if not self.workbench.is_current:
            self.show_result(None)

    def onDeleteWidget(self) -> None:
        self.suggest_soon.stop()
        super().onDeleteWidget()

    def send_report(self) -> None:
        if self.state is None:
            return
        result = self.state.result
        names = {"Skill model": escape(result.kc_model), "Made from": escape(result.base_model)}
        self.report_items(names | self.figures.values)
        lines = "".join(f"<li>{escape(edit.description)}</li>" for edit in result.applied)
        self.report_raw("Edits", f"<ol>{lines}</ol>" if lines else "None")
        self.report_paragraph(escape(" ".join([result.finding(), *result.notes])))
        self.report_raw("Skills", self.workbench.kc_view.as_html())

    def _suggest(self) -> None:
        state = self.state
        if state and state.suggestions is None and self.workbench.is_current and self.task is None:
            self.run(partial(suggest, state))

    def _show_model(self, result: EditResult | None) -> None:
        self.content.show_content(result is not None)
        self.save_button.setEnabled(result is not None)
        self.finding.setText(result.finding() if result else "")
        self.Warning.other_data(shown=bool(result and any(edit.missing for edit in result.applied)))
        self.workbench.set_result(result, self.selected_kcs)
        self.figures.set_values(_scores(result) if result else {})
        self.Outputs.data.send(result and result.data)
        self.Outputs.scores.send(result and result.score_table())
        self.edit_list.clear()
        for description, missing in result.applied if result else ():
            text = f"{description} ({missing:,} not found)" if missing else description
            QListWidgetItem(text, self.edit_list).setToolTip(plain_tooltip(text))
        self.edit_list.scrollToBottom()

    def _show_edit(self, edit: KCEdit) -> None:
        self.selected_kcs = [*dict.fromkeys([*edit.kcs, edit.to])]
        self.restart()

    def _undo(self) -> None:
        *self.edits, last = self.edits
        self._undone.append(last)
        self._show_edit(KCEdit(**last))

    def _clear_edits(self) -> None:
        self.edits, self._undone = [], [*self._undone, *reversed(self.edits)]
        self.restart()

    def _redo(self) -> None:
        self.edits = [*self.edits, self._undone.pop()]
        self._show_edit(KCEdit(**self.edits[-1]))

    def _ask_where_to_save(self) -> None:
        is_sheet = self.data is not None and STEP not in self.data.domain
        path = ask_where_to_save(self, "Save", "skills.csv" if is_sheet else "kc_model.txt")
        if path:
            self.save_to(str(path))


def _scores(result: EditResult) -> dict[str, str]:
    shown = {}
    scores = zip(SCORE_DECIMALS.items(), result.before, result.after, strict=True)
    for (name, places), old, new in scores:
        change = f" ({new - old:+z,.{places}f})" if result.applied else ""
        shown[HEADINGS.get(name, name)] = (
            "too little data" if isnan(new) else f"{new:,.{places}f}{change}"
        )
    return shown


if __name__ == "__main__":
    sample = datashop_reading(sample_path(), "Textbook")
    WidgetPreview(OWKCModelEditor).run(set_data=sample.data, set_skipped=sample.skipped)
