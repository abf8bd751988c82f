from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.anonymise import Anonymised, Key, anonymise
from orangecontrib.edm.api.column_plan import naming_columns
from orangecontrib.edm.api.tables import columns_in_order
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = "Connect answers, programs or a log of actions to put codes in place of the students."
MOST_SHOWN = 30  # a table of programs can have thousands of columns of patterns


@dataclass(frozen=True)
class Outcome:
    guessed: list[str]
    result: Anonymised


def _work(
    data: Table,
    key: Key | None,
    ticks: dict[str, bool],
    keep: list[str],
    shuffle: bool,
    earlier: dict[str, str],
    progress: Progress,
) -> Outcome:
    guessed = naming_columns(data)
    names = dict.fromkeys([*guessed, *(name for name in ticks if name in data.domain)])
    columns = [name for name in names if ticks.get(name, True)]
    keep = [name for name in keep if name in data.domain]
    result = anonymise(
        data, key, columns=columns, keep=keep, shuffle=shuffle, earlier=earlier, progress=progress
    )
    return Outcome(guessed, result)


class OWAnonymise(BackgroundWidget):
    name = "Anonymise"
    description = "Put random codes in place of students, and pass on only what analyses need."
    icon = "icons/anonymise.svg"
    priority = 25
    keywords = "anonymize, pseudonymise, privacy, gdpr, ferpa, names, codes, de-identify, share"

    class Inputs:
        data = Input("Data", Table, default=True)
        key = Input("Key", Table, explicit=True)

    class Outputs:
        data = Output("Data", Table, default=True)
        key = Output("Key", Table, explicit=True)

    class Error(BackgroundWidget.Error):
        not_saved = Msg("{}")

    class Warning(BackgroundWidget.Warning):
        kept_names = Msg("Kept, though it seems to name students: {}.")
        new_students = Msg("The key lacks {}. Save it again to keep their codes.")

    columns = Setting({}, schema_only=True)  # the user's ticks, where they differ from the guess
    keep = Setting([], schema_only=True)
    shuffle = Setting(False, schema_only=True)
    key_file = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.key: Table | None = None
        self.outcome: Outcome | None = None
        self._codes: dict[str, str] = {}  # so that codes stay the same while the workflow is open

        box = gui.vBox(self.controlArea, "Columns that name students")
        self.column_list = CheckList("These get the student's code.", self._ticked)
        box.layout().addWidget(self.column_list)
        gui.checkBox(
            box,
            self,
            "shuffle",
            "Shuffle the students",
            callback=self.restart,
            tooltip="Rows in the order of the class list show who is who. This sorts them by code.",
        )
        box = gui.vBox(self.controlArea, "Also keep")
        tooltip = "Ticked columns go out as they are. The others are dropped or coded."
        self.keep_list = CheckList(tooltip, self._keep)
        box.layout().addWidget(self.keep_list)
        box = gui.vBox(self.controlArea, "Key")
        prompt = "Last time's key"
        self.picker = FilePicker(
            self, "key_file", file_types=FILE_TYPES, prompt=prompt, optional=True
        )
        self.picker.changed.connect(self.restart)
        box.layout().addWidget(self.picker)
        box.setMinimumWidth(310)
        self.save_button = gui.button(box, self, "Save Key…", self._ask_to_save, autoDefault=False)
        self.save_button.setToolTip("Save who has which code, and use that file from now on.")
        gui.rubber(self.controlArea)

        content = gui.vBox(None)
        self.finding, self.view, self.key_view = Finding(), TableView(), TableView()
        tabs = QTabWidget()
        tabs.addTab(self.view, "Data")
        tabs.addTab(self.key_view, "Key")
        content.layout().addWidget(self.finding)
        content.layout().addWidget(tabs)
        self.content = ContentOrHint(content, HINT)
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(960, 520)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.key
    def set_key(self, key: Table | None) -> None:
        self.key = key

    def restart(self) -> None:
        self.picker.setEnabled(self.key is None)
        self.Error.not_saved.clear()
        if self.data is None:
            self.clear()
            return
        key = self.picker.path or None if self.key is None else self.key
        self.run(partial(_work, self.data, key, self.columns, self.keep, self.shuffle, self._codes))

    def show_result(self, outcome: Outcome | None) -> None:
        self.outcome, result = outcome, outcome.result if outcome else None
        coded = result.coded if result else []
        names = [] if self.data is None else [each.name for each in columns_in_order(self.data)]
        self.column_list.offer(
            dict.fromkeys([*(outcome.guessed if outcome else ()), *names]), coded
        )
        self._offer_to_keep(names)
        has_key = self.key is not None or self.picker.path
        new = result.new_students if result and has_key else 0
        self.Warning.new_students(counted(new, "student"), shown=bool(new))
        if result:
            self._codes = self._codes | result.codes()
            passed = [each.name for each in columns_in_order(result.data)]
            shown = [*dict.fromkeys([*coded, *result.kept, *passed])][:MOST_SHOWN]
            self.view.set_table(result.data, shown)
        else:
            self.view.set_table(None)
        self.key_view.set_table(result.whole_key() if result else None)
        self.finding.setText(result.summary() if result else "")
        self.content.show_content(result is not None)
        self.save_button.setEnabled(result is not None)
        self.Outputs.data.send(result.data if result else None)
        self.Outputs.key.send(result.key if result else None)

    def save_key(self, path: str | Path) -> None:
        if self.outcome is not None:
            try:
                self.outcome.result.save_key(path)
            except InputError as error:
                self.Error.not_saved(str(error))
            else:
                self.picker.choose(path)

    def send_report(self) -> None:
        if self.outcome is not None:
            result = self.outcome.result
            kept = result.students - result.new_students
            self.report_paragraph(escape(result.summary()))
            self.report_items(
                [
                    ("Codes", f"{kept:,} from the key, {result.new_students:,} drawn at random"),
                    ("Rows", "sorted by code" if self.shuffle else "in their first order"),
                ]
            )

    def _offer_to_keep(self, names: list[str]) -> None:
        """List the columns that do not go out as they are, and those that the user has kept."""
        changed, naming = set(), []
        if self.outcome is not None:
            result = self.outcome.result
            changed = {*result.kept, *result.dropped, *result.grouped, *result.shifted}
            changed.update(result.cleaned)
            naming = [name for name in self.outcome.guessed if name in result.kept]
        self.keep_list.offer([name for name in names if name in changed], self.keep)
        self.Warning.kept_names(listed(naming), shown=bool(naming))

    def _keep(self, ticked: list[str]) -> None:
        self.keep = ticked
        self.restart()

    def _ticked(self, ticked: list[str]) -> None:
        guessed = self.outcome.guessed if self.outcome else []
        self.columns = {name: name in ticked for name in sorted({*ticked} ^ {*guessed})}
        self.restart()

    def _ask_to_save(self) -> None:
        # A new key is not offered a place beside the workflow, which may be sent to others.
        key = Path(self.picker.path or Path.home() / "key.csv")
        path = ask_where_to_save(self, "Save Key", key.stem + ".csv", str(key))
        if path:
            self.save_key(path)


if __name__ == "__main__":
    WidgetPreview(OWAnonymise).run(Table("zoo"))
