from functools import partial
from math import isnan
from pathlib import Path

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QKeySequence
from AnyQt.QtWidgets import QListWidget, QListWidgetItem
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm import KCEditor, datashop_reading, sample_path, write_kc_model
from orangecontrib.edm.api import InputError, Progress, part_of
from orangecontrib.edm.api.steps import STEP
from orangecontrib.edm.api.students.groups import MOST_GROUPS
from orangecontrib.edm.api.students.kc_models import KCEdit, checked_name
from orangecontrib.edm.api.students.kc_models.editor import (
    EDITED,
    SCORE_DECIMALS,
    EditResult,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget, SideJob
from orangecontrib.edm.widgets.parts.controls import add_folded
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.figures import Figures
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES
from orangecontrib.edm.widgets.parts.options import saved, text_option
from orangecontrib.edm.widgets.parts.students.kc_workbench import Workbench
from orangecontrib.edm.widgets.parts.students.learner_widget import CRITERIA_EXPLAINED
from orangecontrib.edm.widgets.parts.style import plain_tooltip, push_button

HINT = (
    "Connect answers from the Step Log or DataShop Reader widget. Connect its Skipped Rows too, to "
    "give a skill to questions that have none."
)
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
    window_size = (1340, 640)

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

    edits = saved([])  # the fields of each KCEdit, by name
    model_name = text_option(
        EDITED, "Name", "What other widgets, and DataShop, will call the edited model.", EDITED
    )
    selected_kcs = saved([])
    template = saved({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.skipped: Table | None = None
        self.result: EditResult | None = None
        self._editor: KCEditor | None = None
        self._new_selection: Table | None = None
        self._undone: list[dict] = []

        self.figures = Figures(EXPLANATIONS)
        gui.vBox(self.controlArea, "Scores (and their change)").layout().addWidget(self.figures)
        self._add_edit_list()
        self._add_saving()
        self.workbench = Workbench()
        # Looking for suggestions is a job of its own, so that edits show sooner.
        self.suggester = SideJob(self.workbench.set_suggestions, self.Error.failed)
        self.workbench.edited.connect(self.add_edit)
        self.workbench.kcs_chosen.connect(partial(setattr, self, "selected_kcs"))
        self.set_main_area(HINT, self.workbench)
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
        box = self.option_box("New skill model", "model_name")
        self.save_button = push_button(
            "Save Skill Model…",
            "Write a skills sheet for Step Log, or a KC model file for DataShop's data.",
            self._ask_where_to_save,
        )
        box.add_row(self.save_button)
        prompt = "Its export, for Step IDs"
        self.picker = FilePicker(
            self, "template", file_types=FILE_TYPES, prompt=prompt, optional=True
        )
        self.picker.setMaximumWidth(260)
        add_folded(self.controlArea, self.picker, "For DataShop")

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
        if self._editor is None or not self.workbench.is_current:
            self.restart()
        else:
            self._choose_kcs()

    def restart(self) -> None:
        self.Error.refused.clear()
        self.suggester.cancel()
        self.undo_button.setEnabled(bool(self.edits))
        self.clear_button.setEnabled(bool(self.edits))
        self.redo_button.setEnabled(bool(self._undone))
        if self.data is None:
            self.clear()
            return
        data, skipped, kept = self.data, self.skipped, self._editor
        edits, name = [KCEdit(**edit) for edit in self.edits], self.model_name.strip() or EDITED

        def apply_edits(progress: Progress) -> tuple[KCEditor, EditResult]:
            editor = kept or KCEditor(data, skipped, part_of(progress, 0, 0.5))
            return editor, editor.apply(edits, name, part_of(progress, 0 if kept else 0.5, 1))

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

    def save_to(self, path: str | Path) -> None:
        if self.result is None or not self.workbench.is_current:
            return
        write = partial(write_kc_model, self.result.data, path, self.picker.path or None)
        self.Information.saved.clear()
        self.Warning.not_saved.clear()
        self.saver.run(lambda _: ". ".join([Path(path).name, *write()]).removesuffix("."))

    def show_result(self, found: tuple[KCEditor, EditResult] | None) -> None:
        self._editor, result = found or (None, None)
        self.result = result
        self.show_notes(result.notes if result else [])
        self.content.show_content(result is not None)
        self.save_button.setEnabled(result is not None)
        self.finding.setText(result.finding() if result else "")
        self.Warning.other_data(shown=bool(result and any(edit.missing for edit in result.applied)))
        self.workbench.set_result(result)
        self._choose_kcs()
        self.figures.set_values(_scores(result) if result else {})
        self.send_from(result, "data")
        self.Outputs.scores.send(result and result.score_table())
        self.edit_list.clear()
        for description, missing in result.applied if result else ():
            text = f"{description} ({missing:,} not found)" if missing else description
            QListWidgetItem(text, self.edit_list).setToolTip(plain_tooltip(text))
        self.edit_list.scrollToBottom()
        if found:
            self.suggester.run(partial(KCEditor.suggest, *found))

    def onDeleteWidget(self) -> None:
        self.suggester.shutdown()
        super().onDeleteWidget()

    def report_result(self) -> None:
        if self.result is not None:
            self.report_lines([("Made from", self.result.base_model), *self.figures.values.items()])
            edits = enumerate(self.result.applied, 1)
            self.report_lines((f"Edit {number}", edit.description) for number, edit in edits)
            self.report_view("Skills", self.workbench.kc_view)

    def _choose_kcs(self) -> None:
        """Those of a selection that has just come in, or else those that were chosen before."""
        if self.result and self._new_selection:
            named = self.result.kcs_of(self._new_selection)[:MOST_GROUPS]
            self.selected_kcs, self._new_selection = named or self.selected_kcs, None
        self.workbench.choose(self.selected_kcs)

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
            self.save_to(path)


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
