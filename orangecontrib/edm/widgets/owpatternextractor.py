from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QAbstractItemView, QSplitter, QTabWidget
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.extractor import (
    LEFT_OUT,
    ASTPatternExtractor,
    describe_patterns,
    pattern_ranges,
    pattern_table,
)
from orangecontrib.edm.api.programs.reading import (
    describe_unparsed,
    read_program_sample,
    unparsed_programs,
)
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import Choice, expert_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.programs.controls import add_number, add_switch
from orangecontrib.edm.widgets.parts.programs.explanation import LEGEND
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = "Connect programs from the Program Reader, or any table with Python, C or Java code."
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


class Result(NamedTuple):
    data: Table
    patterns: Table
    unparsed: Table
    program_names: np.ndarray
    codes: np.ndarray
    lengths: np.ndarray
    finding: str


def extract(extractor: ASTPatternExtractor, data: Table, progress: Progress) -> Result:
    result = extractor(data, part_of(progress, 0, 0.9))
    codes = names.texts(data, names.require_code(data, extractor.code).name)
    return Result(
        result,
        pattern_table(result),
        unparsed_programs(result, extractor.code),
        names.program_names(result),
        codes,
        np.array([len(code) for code in codes]),
        describe_patterns(result),
    )


class OWPatternExtractor(BackgroundWidget):
    name = "AST Pattern Extractor"
    description = "Describe each program by the patterns of code that it has."
    icon = "icons/pattern-extractor.svg"
    priority = 120
    keywords = "ast, patterns, syntax tree, programs, code, python, java, c, features"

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

    code_column = Setting("", schema_only=True)
    min_support = Setting(5, schema_only=True)
    max_patterns = Setting(3000, schema_only=True)
    local = Setting(True, schema_only=True)
    known_names = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Result | None = None
        self.columns = Choice("The column that holds the programs.", self._column_chosen)
        gui.vBox(self.controlArea, "Code column").layout().addWidget(self.columns)
        box = gui.vBox(self.controlArea, "Patterns")
        tooltip = "Keep only patterns that this many distinct programs have."
        add_number(box, self, "min_support", "Least programs:", (1, 10_000, 1), tooltip)
        gui.lineEdit(
            self.controlArea,
            self,
            "known_names",
            box="Names that the course supplies",
            placeholderText="helper, DATA",
            tooltip="Functions and values that students may use without defining them.",
            callback=self.restart,
        )
        box = expert_box(self.controlArea)
        tooltip = "Beyond this many, keep those that divide the programs most evenly."
        add_number(box, self, "max_patterns", "Most patterns:", (10, 50_000, 100), tooltip)
        tooltip = "Also use local patterns, which match anywhere. They give better rules."
        add_switch(box, self, "local", "Short patterns too", tooltip)
        gui.rubber(self.controlArea)

        self.view, self.unparsed_view = TableView(TOOLTIPS, headings=HEADINGS), TableView()
        self.view.setSelectionMode(QAbstractItemView.SingleSelection)
        self.view.rows_selected.connect(self._show_example)
        self.example = CodeView("The shortest program that has the selected pattern.")
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.example)
        splitter.setSizes([380, 170])
        self.tabs = QTabWidget()
        self.tabs.addTab(splitter, "Patterns")
        self.tabs.addTab(self.unparsed_view, "Do not parse")
        self.content = ContentOrHint(self.tabs, HINT)
        self.finding = Finding()
        self.mainArea.layout().addWidget(self.finding)
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1200, 620)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def restart(self) -> None:
        columns = [] if self.data is None else [v.name for v in names.text_columns(self.data)]
        code = self.code_column if self.data is None or self.code_column in columns else ""
        self.columns.offer({"Automatic": "", **{name: name for name in columns}}, code)
        extractor = ASTPatternExtractor(
            code or None, self.min_support, self.local, self.max_patterns, self.known_names
        )
        self.Outputs.preprocessor.send(extractor)
        if self.data is None:
            self.clear()
        else:
            self.run(partial(extract, extractor, self.data))

    def show_result(self, result: Result | None) -> None:
        self.result = result
        self.finding.setText(result.finding if result else "")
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
            self.tabs.setTabText(1, f"Do not parse ({len(result.unparsed):,})")
            self.Warning.unparsed(describe_unparsed(result.unparsed), shown=bool(result.unparsed))
            left_out = result.data.attributes[LEFT_OUT]
            self.Warning.left_out(left_out, shown=bool(left_out))
        self.Outputs.data.send(result.data if result else None)
        self.Outputs.patterns.send(result.patterns if result else None)
        self.Outputs.unparsed.send(result.unparsed or None if result else None)

    def send_report(self) -> None:
        self.report_items(
            {
                "Least programs": self.min_support,
                "Most patterns": self.max_patterns,
                "Short patterns too": "yes" if self.local else "no",
                "Names that the course supplies": escape(self.known_names),
            }
        )
        if self.result is not None:
            self.report_raw("Patterns", self.view.as_html())
            if self.result.unparsed:
                self.report_raw("Programs that do not parse", self.unparsed_view.as_html())

    def _column_chosen(self, name: object) -> None:
        self.code_column = name
        self.restart()

    def _show_example(self, rows: list[int]) -> None:
        if not rows or (result := self.result) is None:
            self.example.show_code()
            return
        variable = result.data.domain.attributes[rows[0]]
        row = np.where(result.data.X[:, rows[0]] == 1, result.lengths, np.inf).argmin()
        title, code = f"{variable.name} in {result.program_names[row]}", result.codes[row]
        self.example.show_code(title, code, pattern_ranges([variable], code))


if __name__ == "__main__":
    WidgetPreview(OWPatternExtractor).run(read_program_sample())
