from functools import partial
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm import read_step_log, sample_path
from orangecontrib.edm.api import Progress, counted, listed
from orangecontrib.edm.api.students.questions import QuestionCheck, check_questions
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import saved
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.style import plain_label, push_button
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "Item": "Tick a question (item) to leave it out of the Data output.",
    "Flag": "'May be miskeyed': the marks look reversed, so check the answer key.\n"
    "'Too easy', 'too hard': the class gets over 90%, or under 20%, of its marks.\n"
    "'Does not tell pupils apart': stronger students do no better on it.",
    "Students": "How many students answered it.",
    "Difficulty": "The share of its marks that the whole class would lose, had all answered it.",
    "Discrimination": "How far students who do well elsewhere do well here, from -1 to 1 (the "
    "corrected item-total correlation). From about 0.3 is good.",
    "Low": "The low end of the discrimination's 95% interval.",
    "High": "The high end of the discrimination's 95% interval.",
}
HOW_TO_TICK = "Tick a question to leave it out of the Data that goes on to other widgets."


class Result(NamedTuple):
    check: QuestionCheck
    questions: Table
    flagged_first: Table
    left_out: list[str]
    kept: Table


def check(
    data: Table, known: QuestionCheck | None, ticks: dict[str, str], progress: Progress
) -> Result:
    found = known or check_questions(data)
    progress(0.5)
    left_out = [
        name for name, signature in ticks.items() if found.signatures.get(name) == signature
    ]
    tables = found.table(), found.table(flagged_first=True)
    return Result(found, *tables, left_out, found.without(left_out))


class OWQuestionCheck(BackgroundWidget):
    name = "Question Check"
    description = "Find questions that are too easy, too hard or may have a wrong answer key."
    icon = "icons/question-check.svg"
    priority = 25
    keywords = (
        "question check, quiz, test, exam, item analysis, answer key, miskeyed, difficulty, "
        "discrimination, reliability, alpha"
    )
    graph_name = "plot"
    window_size = (1320, 600)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        questions = Output("Questions", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        other_answers = Msg("Ticked before, but used again since the answers have changed: {}")

    #: The ticked questions, with their signatures, since next week's quiz may have a "Q3" too.
    ticks: dict[str, str] = saved({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Result | None = None
        self.known: QuestionCheck | None = None  # of the present data

        self.left_out_label = plain_label(HOW_TO_TICK)
        self.left_out_label.setFixedWidth(150)
        box = self.option_box("Left Out")
        box.add_row(self.left_out_label)
        box.add_row(push_button("Use All", "Clear every tick.", lambda: self.tick([])))

        self.view = TableView(EXPLANATIONS, headings={"Item": "Question"}, percents=["Difficulty"])
        self.view.set_ticks([])
        self.view.ticks_changed.connect(self.tick)
        self.plot = ChartView(selectable=True)
        self.view.rows_selected.connect(self.plot.select)
        self.plot.keys_selected.connect(self._show_questions)
        splitter = QSplitter(Qt.Horizontal)
        splitter.addWidget(self.view)
        splitter.addWidget(self.plot)
        splitter.setSizes([730, 400])
        self.set_main_area("Connect answers from the Step Log or DataShop Reader widget.", splitter)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.known = data, None

    def restart(self) -> None:
        if self.data is None:
            self.clear()
            return
        self.run(partial(check, self.data, self.known, dict(self.ticks)))

    def tick(self, rows: list[int]) -> None:
        """Leave out the questions in these rows of the view's table."""
        if self.result is None:
            return
        names = self.result.flagged_first.get_column("Item")[rows]
        self.ticks = {name: self.result.check.signatures[name] for name in names}
        self.restart()

    def show_result(self, result: Result | None) -> None:
        is_new = result is None or result.check is not self.known
        self.result, self.known = result, result.check if result else None
        self.content.show_content(result is not None)
        self.show_notes(result.check.notes if result else [])
        self.Outputs.data.send(result and result.kept)
        self.Warning.other_answers.clear()
        self.left_out_label.setText(
            listed(result.left_out) if result and result.left_out else HOW_TO_TICK
        )
        if is_new:  # otherwise the table stays scrolled to where the user is ticking
            self.Outputs.questions.send(result and result.questions)
            self.view.set_table(result and result.flagged_first, list(EXPLANATIONS))
            self.plot.show_chart(result and result.check.chart())
        if result is None:
            return
        names, left_out = result.flagged_first.get_column("Item"), set(result.left_out)
        self.view.set_ticks(np.flatnonzero([name in left_out for name in names]).tolist())
        if lapsed := sorted(self.ticks.keys() & set(names) - left_out):
            self.Warning.other_answers(listed(lapsed))
        omitted = f" Left out: {counted(len(left_out), 'question')}." if left_out else ""
        self.finding.setText(result.check.summary() + omitted)

    def report_result(self) -> None:
        if self.result and self.result.left_out:
            self.report_lines([("Left out", ", ".join(self.result.left_out))])
        self.report_plot()
        self.report_view("Questions", self.view)

    def _show_questions(self, rows: list[int]) -> None:
        self.view.select_rows(rows)
        if rows:
            self.view.scrollTo(self.view.selectedIndexes()[0])


if __name__ == "__main__":
    WidgetPreview(OWQuestionCheck).run(read_step_log(sample_path("simulated_gradebook.csv")))
