from functools import partial

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QAbstractItemView, QSplitter
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.extractor import (
    LEFT_OUT,
    ASTPatternExtractor,
    Extraction,
)
from orangecontrib.edm.api.programs.reading import (
    describe_unparsed,
    read_program_sample,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    number_option,
    switch_option,
    text_option,
)
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.programs.rule_views import LEGEND
from orangecontrib.edm.widgets.parts.style import tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = "Connect programs from the Program Reader, or any table with a column of code."
TOOLTIPS = {
    "Id": "The pattern's name in rules, and its column in the data.",
    "Pattern": LEGEND,
    "Support": "How many distinct programs have the pattern (its support).",
    "Meaning": "The pattern in words.",
}
HEADINGS = {
    "Support": "Programs",
    "Support (incorrect)": "Incorrect",
    "Support (correct)": "Correct",
}


class OWPatternExtractor(BackgroundWidget):
    name = "AST Pattern Extractor"
    description = "Describe each program by the patterns of code that it has."
    icon = "icons/pattern-extractor.svg"
    priority = 120
    keywords = "ast, patterns, syntax tree, programs, code, python, java, c, features"
    window_size = (1200, 620)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        patterns = Output("Patterns", Table)
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False)
        unparsed = Output("Unparsed Programs", Table)

    class Warning(BackgroundWidget.Warning):
        unparsed = Msg("{}")
        left_out = Msg("{:,} more patterns did not fit under the limit.")

    code_column = choice_option("", "", "The column that holds the programs.")
    min_support = number_option(
        5, "Least programs", "Keep only patterns that this many distinct programs have.", 1, 10_000
    )
    known_names = text_option(
        "", "", "Functions and values that students may use without defining them.", "helper, DATA"
    )
    max_patterns = number_option(
        3000,
        "Most patterns",
        "Beyond this many, keep those that divide the programs most evenly.",
        10,
        50_000,
        singleStep=100,
    )
    local = switch_option(
        True,
        "Short patterns too",
        "Also use local patterns, which match anywhere. They give better rules.",
    )

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Extraction | None = None
        self.option_box("Code column", "code_column")
        self.option_box("Patterns", "min_support")
        self.option_box("Names that the course supplies", "known_names")
        self.expert_options("max_patterns", "local")

        self.view, self.unparsed_view = TableView(TOOLTIPS, headings=HEADINGS), TableView()
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._show_example)
        self.example = CodeView("The shortest program that has the selected pattern.")
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.example)
        splitter.setSizes([380, 170])
        self.tabs = tabs_of({"Patterns": splitter, "Do not parse": self.unparsed_view})
        self.set_main_area(HINT, self.tabs)
        self.restart()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def restart(self) -> None:
        columns = [] if self.data is None else [v.name for v in names.text_columns(self.data)]
        code = self.code_column if self.data is None or self.code_column in columns else ""
        self.controls.code_column.offer({"Automatic": "", **{name: name for name in columns}}, code)
        extractor = ASTPatternExtractor(
            code or None, self.min_support, self.local, self.max_patterns, self.known_names
        )
        self.Outputs.preprocessor.send(extractor)
        if self.data is None:
            self.clear()
        else:
            self.run(partial(Extraction, extractor, self.data))

    def show_result(self, result: Extraction | None) -> None:
        self.result = result
        self.finding.setText(result.summary() if result else "")
        self.Warning.unparsed.clear()
        self.Warning.left_out.clear()
        self.content.show_content(result is not None)
        if result is None:
            self.view.set_table(None)
            self.unparsed_view.set_table(None)
        else:
            columns = result.patterns.attributes["columns"]
            self.view.set_table(result.patterns, columns[: columns.index("Meaning") + 1])
            self.view.selectRow(0)
            self.unparsed_view.set_table(result.unparsed, [names.PROGRAM, names.PARSE_ERROR])
            self.tabs.setTabText(0, f"Patterns ({len(result.patterns):,})")
            self.tabs.setTabText(1, f"Do not parse ({len(result.unparsed or ()):,})")
            self.Warning.unparsed(describe_unparsed(result.data), shown=bool(result.unparsed))
            left_out = result.data.attributes[LEFT_OUT]
            self.Warning.left_out(left_out, shown=bool(left_out))
        self.send_from(result, "data", "patterns", "unparsed")

    def report_result(self) -> None:
        self.report_view("Patterns", self.view)
        self.report_view("Programs that do not parse", self.unparsed_view)

    def _show_example(self, rows: list[int]) -> None:
        self.example.show_code(*self.result.example(rows[0]) if rows and self.result else ())


if __name__ == "__main__":
    WidgetPreview(OWPatternExtractor).run(read_program_sample())
