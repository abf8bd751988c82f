from functools import partial
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSizePolicy, QSplitter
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
    "Flag": "'May be miskeyed': check the answer key.\n"
    "'Too easy', 'too hard': it is clear that such a class gets over 90%, or under 20%.\n"
    "'Does not tell pupils apart': it is clear that stronger students do little better on it.",
    "Suggested Key": "The answer that stronger students favoured, and that was marked wrong.",
    "Students": "How many students answered it.",
    "Difficulty": "The share of its marks that the whole class would lose, had all answered it.",
    "Discrimination": "How far students who do well elsewhere do well here, from -1 to 1 (the "
    "corrected item-total correlation). From about 0.3 is good.",
    "Low": "The low end of the discrimination's 95% interval.",
    "High": "The high end of the discrimination's 95% interval.",
}
LONGEST_NAME = 40  # letters, on a button
HOW_TO_TICK = "Tick a question to leave it out of the Data that goes on to other widgets."


class Result(NamedTuple):
    original: QuestionCheck
    check: QuestionCheck  # of the data as it is marked again
    questions: Table
    flagged_first: Table
    left_out: list[str]
    keys: dict[str, str]
    kept: Table


def check(
    data: Table,
    earlier: Result | None,
    ticks: dict[str, str],
    new_keys: dict[str, list[str]],
    progress: Progress,
) -> Result:
    original = earlier.original if earlier else check_questions(data)
    progress(0.5)
    signatures = original.signatures
    left_out = [name for name, signature in ticks.items() if signatures.get(name) == signature]
    keys = {
        name: key
        for name, (key, signature) in new_keys.items()
        if signatures.get(name) == signature
    }
    if earlier and earlier.keys == keys:
        found = earlier.check
    else:
        found = check_questions(original.marked_again(keys)) if keys else original
    tables = found.table(), found.table(flagged_first=True)
    return Result(original, found, *tables, left_out, keys, found.without(left_out))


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
        other_answers = Msg("Used as it was read, since its answers have changed: {}")

    #: The ticked questions, with their signatures, since next week's quiz may have a "Q3" too.
    ticks: dict[str, str] = saved({})
    #: The questions that are marked again, each with its new key and its signature.
    new_keys: dict[str, list[str]] = saved({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: Result | None = None

        self.left_out_label = plain_label(HOW_TO_TICK)
        self.left_out_label.setFixedWidth(150)
        box = self.option_box("Left Out")
        box.add_row(self.left_out_label)
        box.add_row(push_button("Use All", "Clear every tick.", lambda: self.tick([])))

        self.keys_label = plain_label()
        self.keys_label.setFixedWidth(150)
        self.keys_box = self.option_box("Marked Again")
        self.keys_box.add_row(self.keys_label)
        self.keys_box.add_row(
            push_button("Undo", "Use the marks as they were read.", self.undo_keys)
        )
        self.keys_box.hide()
        tooltip = "Check the question first. Every widget after this one gets the new marks."
        self.key_button = push_button("", tooltip, self.mark_again)
        self.key_button.setSizePolicy(QSizePolicy.Maximum, QSizePolicy.Fixed)
        self.key_button.hide()

        self.view = TableView(EXPLANATIONS, headings={"Item": "Question"}, percents=["Difficulty"])
        self.view.set_ticks([])
        self.view.ticks_changed.connect(self.tick)
        self.plot = ChartView(selectable=True)
        self.view.rows_selected.connect(self.plot.select)
        self.view.rows_selected.connect(self._offer_key)
        self.plot.keys_selected.connect(self._show_questions)
        splitter = QSplitter(Qt.Horizontal)
        splitter.addWidget(self.view)
        splitter.addWidget(self.plot)
        splitter.setSizes([730, 400])
        splitter.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        hint = "Connect answers from the Step Log or DataShop Reader widget."
        self.set_main_area(hint, self.key_button, splitter)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.result = data, None

    def restart(self) -> None:
        if self.data is None:
            self.clear()
            return
        self.run(partial(check, self.data, self.result, dict(self.ticks), dict(self.new_keys)))

    def tick(self, rows: list[int]) -> None:
        """Leave out the questions in these rows of the view's table."""
        if self.result is None:
            return
        names = self.result.flagged_first.get_column("Item")[rows]
        self.ticks = {name: self.result.original.signatures[name] for name in names}
        self.restart()

    def mark_again(self) -> None:
        """Take the key that the button offers."""
        if self.result is None:
            return
        for name, key in self._offered_key():
            self.new_keys = self.new_keys | {name: [key, self.result.original.signatures[name]]}
        self.restart()

    def undo_keys(self) -> None:
        self.new_keys = {}
        self.restart()

    def show_result(self, result: Result | None) -> None:
        is_new = result is None or self.result is None or result.check is not self.result.check
        self.result = result
        self.keys_box.setVisible(bool(result and result.keys))
        self.content.show_content(result is not None)
        self.show_notes(result.check.notes if result else [])
        self.Outputs.data.send(result and result.kept)
        self.Warning.other_answers.clear()
        self.left_out_label.setText(
            listed(result.left_out) if result and result.left_out else HOW_TO_TICK
        )
        if is_new:  # otherwise the table stays scrolled to where the user is ticking
            self.Outputs.questions.send(result and result.questions)
            has_keys = result and any(result.questions.get_column("Suggested Key"))
            columns = [name for name in EXPLANATIONS if has_keys or name != "Suggested Key"]
            self.view.set_table(result and result.flagged_first, columns)
            self.plot.show_chart(result and result.check.chart())
        if result is None:
            return
        names, left_out = result.flagged_first.get_column("Item"), set(result.left_out)
        self.view.set_ticks(np.flatnonzero([name in left_out for name in names]).tolist())
        lapsed = (self.ticks.keys() - left_out) | (self.new_keys.keys() - result.keys.keys())
        lapsed &= set(names)
        self.Warning.other_answers(listed(sorted(lapsed)), shown=bool(lapsed))
        self.keys_label.setText(listed(f"{name}: {key}" for name, key in result.keys.items()))
        self._offer_key()
        omitted = f" Left out: {counted(len(left_out), 'question')}." if left_out else ""
        self.finding.setText(result.check.summary() + omitted)

    def report_result(self) -> None:
        if self.result and self.result.left_out:
            self.report_lines([("Left out", ", ".join(self.result.left_out))])
        if self.result and self.result.keys:
            self.report_lines([("Marked again", self.keys_label.text())])
        self.report_plot()
        self.report_view("Questions", self.view)

    def _offered_key(self) -> list[tuple[str, str]]:
        """The selected question and its suggested key, or else the first that has one, if any."""
        if self.result is None:
            return []
        names, keys = map(self.result.flagged_first.get_column, ("Item", "Suggested Key"))
        rows = [*self.view.selected_rows(), *np.flatnonzero(keys != "")]
        return [(names[row], keys[row]) for row in rows if keys[row]][:1]

    def _offer_key(self) -> None:
        self.key_button.hide()
        for name, key in self._offered_key():
            text = f"Mark '{name[:LONGEST_NAME]}' Again, With '{key[:LONGEST_NAME]}' Right"
            self.key_button.setText(text.replace("&", "&&"))  # Qt takes one for a shortcut.
            self.key_button.show()

    def _show_questions(self, rows: list[int]) -> None:
        self.view.select_rows(rows)
        if rows:
            self.view.scrollTo(self.view.selectedIndexes()[0])


if __name__ == "__main__":
    WidgetPreview(OWQuestionCheck).run(read_step_log(sample_path("simulated_gradebook.csv")))
