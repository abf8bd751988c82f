from pathlib import Path

from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api import InputError, counted, listed
from orangecontrib.edm.api.anonymise import Anonymised, anonymise, naming_columns
from orangecontrib.edm.api.tables import columns_in_order
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.logs.reader import FILE_TYPES
from orangecontrib.edm.widgets.parts.options import saved, switch_option
from orangecontrib.edm.widgets.parts.style import push_button, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = "Connect answers, programs or a log of actions to put codes in place of the students."
MOST_SHOWN = 30  # a table of programs can have thousands of columns of patterns


class OWAnonymise(BackgroundWidget):
    name = "Anonymise"
    description = "Put random codes in place of students, and pass on only what analyses need."
    icon = "icons/anonymise.svg"
    priority = 25
    keywords = "anonymize, pseudonymise, privacy, gdpr, ferpa, names, codes, de-identify, share"
    window_size = (1100, 560)

    class Inputs:
        data = Input("Data", Table, default=True)
        key = Input("Key", Table, explicit=True)

    class Outputs:
        data = Output("Data", Table, default=True)
        key = Output("Key", Table, explicit=True)

    class Warning(BackgroundWidget.Warning):
        kept_names = Msg("Kept, though it seems to name students: {}.")
        new_students = Msg("The key lacks {}. Save it again to keep their codes.")

    columns = saved({})  # the user's ticks, where they differ from the guess
    keep = saved([])
    shuffle = switch_option(
        False,
        "Shuffle the students",
        "Rows in the order of the class list show who is who. This sorts them by code.",
    )
    key_file = saved({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.key: Table | None = None
        self.result: Anonymised | None = None
        self._guessed: list[str] = []
        self._codes: dict[str, str] = {}  # so that codes stay the same while the workflow is open

        self.column_list = CheckList("These get the student's code.", self._ticked)
        box = self.option_box("Columns that name students")
        box.add_row(self.column_list)
        box.add("shuffle")
        tooltip = "Ticked columns go out as they are. The others are dropped or coded."
        self.keep_list = CheckList(tooltip, self._keep)
        self.option_box("Also keep").add_row(self.keep_list)
        self.picker = FilePicker(
            self, "key_file", file_types=FILE_TYPES, prompt="Last time's key", optional=True
        )
        self.picker.changed.connect(self.restart)
        tooltip = "Save who has which code, and use that file from now on."
        self.save_button = push_button("Save Key…", tooltip, self._ask_to_save)
        box = self.option_box("Key")
        box.add_row(self.picker)
        box.add_row(self.save_button)
        box.setMinimumWidth(310)

        self.view, self.key_view = TableView(), TableView()
        self.set_main_area(HINT, tabs_of({"Data": self.view, "Key": self.key_view}))
        self.restart()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.key
    def set_key(self, key: Table | None) -> None:
        self.key = key

    def restart(self) -> None:
        self.picker.setEnabled(self.key is None)
        self.Warning.not_saved.clear()
        data, ticks = self.data, self.columns
        self._guessed = [] if data is None else naming_columns(data)
        if data is None:
            self.clear()
            return
        names = dict.fromkeys([*self._guessed, *ticks])
        options = {
            "columns": [name for name in names if name in data.domain and ticks.get(name, True)],
            "keep": [name for name in self.keep if name in data.domain],
            "shuffle": self.shuffle,
            "earlier": self._codes,
        }
        key = self.picker.path or None if self.key is None else self.key
        self.run(lambda progress: anonymise(data, key, progress=progress, **options))

    def show_result(self, result: Anonymised | None) -> None:
        self.result = result
        names = [] if self.data is None else [each.name for each in columns_in_order(self.data)]
        coded, kept = (result.coded, result.kept) if result else ([], [])
        self.column_list.offer(dict.fromkeys([*self._guessed, *names]), coded)
        changed = {*kept, *result.changed()} if result else set()
        self.keep_list.offer([name for name in names if name in changed], kept)
        naming = [name for name in self._guessed if name in kept]
        self.Warning.kept_names(listed(naming), shown=bool(naming))
        has_key = self.key is not None or self.picker.path
        new = result.new_students if result and has_key else 0
        self.Warning.new_students(counted(new, "student"), shown=bool(new))
        if result:
            self._codes = self._codes | result.codes()
            passed = [each.name for each in columns_in_order(result.data)]
            first = [name for name in (*coded, *kept) if name in passed]
            self.view.set_table(result.data, [*dict.fromkeys([*first, *passed])][:MOST_SHOWN])
        else:
            self.view.set_table(None)
        self.key_view.set_table(result.whole_key() if result else None)
        self.finding.setText(result.summary() if result else "")
        self.content.show_content(result is not None)
        self.save_button.setEnabled(result is not None)
        self.send_from(result, "data", "key")

    def save_key(self, path: str | Path) -> None:
        if self.result is not None:
            try:
                self.result.save_key(path)
            except InputError as error:
                self.Warning.not_saved(str(error))
            else:
                self.picker.choose(path)

    def report_result(self) -> None:
        if self.result is not None:
            new = self.result.new_students
            codes = f"{self.result.students - new:,} from the key, {new:,} drawn at random"
            self.report_lines([("Codes", codes)])

    def _keep(self, ticked: list[str]) -> None:
        self.keep = ticked
        self.restart()

    def _ticked(self, ticked: list[str]) -> None:
        self.columns = {name: name in ticked for name in sorted({*ticked} ^ {*self._guessed})}
        self.restart()

    def _ask_to_save(self) -> None:
        # A new key is not offered a place beside the workflow, which may be sent to others.
        key = Path(self.picker.path or Path.home() / "key.csv")
        path = ask_where_to_save(self, "Save Key", key.stem + ".csv", str(key))
        if path:
            self.save_key(path)


if __name__ == "__main__":
    WidgetPreview(OWAnonymise).run(Table("zoo"))
