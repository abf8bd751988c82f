from functools import partial
from typing import NamedTuple

from AnyQt.QtWidgets import QAbstractItemView
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Msg

from orangecontrib.edm import DataShopOptions
from orangecontrib.edm.api import InputError, Progress, part_of
from orangecontrib.edm.api.logs.datashop import DataShopFiles
from orangecontrib.edm.api.logs.step_table import Reading, make_reading
from orangecontrib.edm.api.samples import TUTOR_SAMPLE
from orangecontrib.edm.api.steps import kc_heading
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.logs.reader import LogReader
from orangecontrib.edm.widgets.parts.options import choice_option, saved, switch_option
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Choose or drop a student-step or transaction export from DataShop, or tick "
    "“Use the bundled simulated sample”.\n\nFor a table of your own, use the Step Log widget."
)
TOOLTIPS = {
    "Skill Model": "A KC model: a way of saying which skills each step needs. Click one to use it.",
    "Skills": "How many skills (KCs) the model has.",
    "Answers": "How many answers (student-steps) have a skill in it. The others are left out.",
    "Coverage (%)": "The share of all answers that have a skill in this model.",
}


class ExportResult(NamedTuple):
    request: tuple  # the arguments of `DataShopFiles`
    files: DataShopFiles
    kc_model: str
    reading: Reading | None = None
    error: str = ""


def read(
    request: tuple, last: ExportResult | None, model: str, left_out: list[str], progress: Progress
) -> ExportResult:
    """A fault in one KC model still gives the list of models, so that another can be chosen."""
    if last and last.request == request:
        files = last.files
    else:
        files = DataShopFiles(*request)
        files.load(part_of(progress, 0, 0.8))
    default = files.default_model()  # this also makes the table of models, off the window's thread
    model = model if model in files.names else default
    try:
        reading = make_reading(
            files.log, model, {*files.names} - {*left_out}, part_of(progress, 0.8, 1)
        )
    except InputError as error:
        return ExportResult(request, files, model, error=str(error))
    return ExportResult(request, files, model, reading)


class OWDataShopReader(LogReader):
    name = "DataShop Reader"
    description = "Read a student-step or transaction export from DataShop."
    icon = "icons/datashop-reader.svg"
    priority = 10
    keywords = "datashop, export, transactions, student-step, kdd cup, kc model, tutor log, open"
    window_size = (980, 640)
    sample_name = TUTOR_SAMPLE

    class Warning(LogReader.Warning):
        other_model = Msg("There is no skill model '{}' any more, so '{}' is used.")

    kc_model = saved("")
    kc_file = saved({})
    second_kc_file = saved({})
    sample = choice_option(None, "Sample", "Samples may share rows, so one is read.")
    recount = switch_option(
        False,
        "Recount tries",
        "Count each student's tries (opportunities) at each skill, not the export's.",
    )
    left_out_models = saved([])
    keep_columns = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.result: ExportResult | None = None
        self._is_new_file = False
        self._models: list[str] = []

        box = self.option_box("Skill model file (optional)")
        box.setToolTip("A KC model file, from DataShop or from KC Model Editor.")
        self.kc_pickers = [
            self.extra_picker("kc_file", "More models"),
            self.extra_picker("second_kc_file", "Add another file"),
        ]
        for picker in self.kc_pickers:
            picker.changed.connect(self._kc_file_chosen)
            box.add_row(picker)
        self.reading_box = self.option_box("Reading", "sample", "day_first")
        self.extras = CheckList(
            "The other skill models, for comparing, and further columns. Columns such as "
            "Feedback Text or Class can hold students' own words, or people's names.",
            self._extras_ticked,
        )
        self.expert_options("encoding", "recount").add_row(self.extras, "Also keep")

        self.view = TableView(TOOLTIPS)
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._model_clicked)
        self.set_main_area(HINT, self.view, self.notes)
        self.reading_box.show_row(self.controls.sample, False)
        self.restart()

    def forget_file(self) -> None:
        # The KC model stays if the new file has it too, as a newer export of the course will.
        self.sample, self.left_out_models, self.keep_columns = None, [], []
        self._is_new_file = True

    def reload(self) -> None:
        self.result = None
        self.restart()

    def restart(self) -> None:
        kc_files = self._kc_files()
        self.kc_pickers[1].setVisible(bool(kc_files))
        if not self.paths():
            self.clear()
            return
        options = DataShopOptions(
            self.sample, list(self.keep_columns), self.day_first, self.recount, self.encoding
        )
        request = self.paths()[0], kc_files, options
        self.run(partial(read, request, self.result, self.kc_model, list(self.left_out_models)))

    def show_result(self, result: ExportResult | None) -> None:
        last, self.result = self.result, result
        self._models = result.files.names if result else []
        self.Warning.other_model.clear()
        self.content.show_content(result is not None)
        if result is None:
            self.view.set_table(None)
            self.extras.offer(self.keep_columns, self.keep_columns)  # one may be what is missing
            self.show_reading(None)
            return
        if self.kc_model not in ("", result.kc_model) and not self._is_new_file:
            self.Warning.other_model(self.kc_model, result.kc_model)
        self.kc_model, self._is_new_file = result.kc_model, False
        files = result.files
        if not last or last.files is not files:
            self.view.set_table(files.model_table)
        self.view.select_rows([self._models.index(self.kc_model)])
        self.view.scrollTo(self.view.selectedIndexes()[0])
        if files.samples:
            self.controls.sample.offer(sorted(files.samples), files.samples[0])
        self.reading_box.show_row(self.controls.sample, len(files.samples) > 1)
        others = {kc_heading(name): name for name in self._models if name != self.kc_model}
        kept = [heading for heading, name in others.items() if name not in self.left_out_models]
        self.extras.offer([*others, *files.export.optional_columns()], kept + self.keep_columns)
        self.show_reading(result.reading, result.error)

    def report_result(self) -> None:
        super().report_result()
        self.report_view("Skill models", self.view)

    def _kc_files(self) -> list[str]:
        return [picker.path for picker in self.kc_pickers if picker.path]

    def _model_clicked(self, rows: list[int]) -> None:
        if rows and self._models[rows[0]] != self.kc_model:
            self.kc_model = self._models[rows[0]]
            self.restart()

    def _extras_ticked(self, ticked: list[str]) -> None:
        others = [name for name in self._models if name != self.kc_model]
        self.left_out_models = [name for name in others if kc_heading(name) not in ticked]
        self.keep_columns = [name for name in ticked if name not in map(kc_heading, others)]
        self.restart()

    def _kc_file_chosen(self) -> None:
        # A new file's model is what its user wants to see; on reading again, the choice stands.
        if not self.result or self._kc_files() not in self.result.request:
            self.kc_model = ""
        self.reload()


if __name__ == "__main__":
    WidgetPreview(OWDataShopReader).run()
