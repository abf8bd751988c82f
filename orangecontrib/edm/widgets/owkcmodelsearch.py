from functools import partial
from threading import Event
from typing import Any

from AnyQt.QtCore import QTimer
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm import factor_columns, read_datashop, sample_path, search_kc_model
from orangecontrib.edm.api import Progress, counted
from orangecontrib.edm.api.steps import kc_heading, kc_model_names
from orangecontrib.edm.api.students.kc_models import CRITERIA, KCMove, describe_move, path_chart
from orangecontrib.edm.api.students.kc_models.search import (
    ONE_KC,
    SearchResult,
    active_model,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import CheckList
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    number_option,
    saved,
    switch_option,
)
from orangecontrib.edm.widgets.parts.plot import ChartView, split_view
from orangecontrib.edm.widgets.parts.students.learner_widget import CRITERIA_EXPLAINED
from orangecontrib.edm.widgets.parts.style import plain_label, plain_tooltip
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Connect answers from the Step Log or DataShop Reader widget. Skills can be split by their "
    "questions, and by any other skill models that they have."
)
EXPLANATIONS = {
    "KCs": "How many skills (KCs) the model has after the move.",
    **CRITERIA_EXPLAINED,
    "Description": "After a split, the other questions keep their skill.",
}
SHOWN = ["Move", "KCs", "AIC", "BIC", "Description"]


class OWKCModelSearch(BackgroundWidget):
    name = "KC Model Search"
    description = "Split and merge skills automatically, to find a model that fits better."
    icon = "icons/kc-model-search.svg"
    priority = 80
    keywords = "find skills, skill model, topics, split, merge, lfa, learning factors analysis"
    graph_name = "plot"
    window_size = (1340, 600)
    settings_version = 2

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True, dynamic=False)
        history = Output("History", Table, dynamic=False)
        held_out = Output("Held-out Gain", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        no_start = Msg("The data has no skill model '{}', so the search starts from {}.")

    # None stands for the active model, and "" for one KC.
    start_model = choice_option(None, "", "The skill model (KC model) to improve.")
    left_out = saved([])
    merge_any = switch_option(
        False,
        "Also skills that start apart",
        "Different skills of like difficulty may then be joined, so read each merge.",
    )
    criterion = choice_option(
        "BIC",
        "Judge by",
        "BIC makes a move only on strong evidence. AIC makes more, some by chance.",
        CRITERIA,
    )
    max_moves = number_option(
        0,
        "Most moves",
        "End the search after this many splits and merges.",
        0,
        9999,
        specialValueText="No limit",
    )
    held_out = switch_option(
        True,
        "Check on held-out students",
        "Search again without some students, and see if the gain holds for them.",
    )
    struck_out = saved([])  # the fields of each KCMove, by name

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: SearchResult | None = None
        self._stop = Event()
        # What the running search has found so far. The timer shows it.
        self._news: dict[str, Any] = {}
        self._offered: list[str] = []
        self._timer = QTimer(self, interval=400, timeout=self._show_news)

        self.option_box("Start from", "start_model")
        self.factor_list = CheckList(
            "A skill may be split by any skill of a ticked model, or any value of a ticked column.",
            self._factors_ticked,
        )
        self.option_box("Split by").add_row(self.factor_list)
        self.option_box("Merge", "merge_any")
        self.expert_options("criterion", "max_moves", "held_out")
        self.cancel_button.setToolTip("Stop and keep the best model so far, or search again.")
        self.cancel_button.clicked.disconnect()
        self.cancel_button.clicked.connect(self._stop_or_restart)

        self.verdict = plain_label()
        self.verdict.setMargin(4)
        self.plot = ChartView("Lower is better. A dot is a split, and a triangle a merge.")
        self.view = TableView(EXPLANATIONS, headings={"KCs": "Skills"})
        self.view.rows_selected.connect(self._enable_striking)
        row = gui.hBox(None)
        button = partial(gui.button, row, self, autoDefault=False)
        self.strike_button = button(
            "Strike Out", self._strike_out, tooltip="Search again, without the selected moves."
        )
        self.restore_button = button(
            "Restore", self._restore, tooltip="Allow all struck-out moves again."
        )
        self.struck_label = plain_label()
        row.layout().addWidget(self.struck_label, 1)
        self.set_main_area(HINT, self.verdict, split_view({self.plot: 200, self.view: 320}), row)
        row.parent().layout().setStretch(2, 1)
        self.restart()

    @classmethod
    def migrate_settings(cls, settings: dict, version: int | None) -> None:
        if (version or 0) < 2:
            settings["merge_any"] = True  # so that a saved workflow keeps its result

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.factor_list.clear()

    def restart(self) -> None:
        data, self._stop, self._news = self.data, Event(), {}
        models = [] if data is None else kc_model_names(data.domain)
        active = None if data is None else active_model(data.domain)
        start = self.start_model if self.start_model in ("", *models) else None
        if start is None:
            start = active if active in models else ""
        self.controls.start_model.offer(
            {"(one skill)": ""} | {model: model for model in models}, start
        )
        is_gone = bool(models) and self.start_model not in (None, start)
        self.Warning.no_start(self.start_model, f"'{start}'" if start else ONE_KC, shown=is_gone)
        struck_out = [KCMove(**move) for move in self.struck_out]
        self.restore_button.setEnabled(bool(struck_out))
        self.struck_label.setText(
            f"{counted(len(struck_out), 'move')} struck out" if struck_out else ""
        )
        self.struck_label.setToolTip(plain_tooltip("\n".join(map(describe_move, struck_out))))
        if data is None:
            self.clear()
            return
        news, unwanted = self._news, self.left_out
        search = partial(
            search_kc_model,
            data,
            self.criterion,
            start or None,
            merge_any=self.merge_any,
            struck_out=struck_out,
            max_moves=self.max_moves or None,
            held_out=self.held_out,
            stop=self._stop.is_set,
            on_move=lambda history: news.update(history=history),
        )

        def find_factors_and_search(progress: Progress) -> SearchResult:
            offered = [name for name in factor_columns(data) if name != kc_heading(start)]
            news["factors"] = offered
            factors = [name for name in offered if name not in unwanted]
            return search(factors=factors, progress=progress)

        self.result = None
        self.run(find_factors_and_search)
        self._timer.start()
        self.cancel_button.setText("Stop")
        self.finding.setText("Searching…")
        self.verdict.setText("Stop keeps the best model so far.")
        self.view.set_table(None)
        self._enable_striking()
        self.plot.show_chart(None)
        self.content.show_content(True)

    def show_result(self, result: SearchResult | None) -> None:
        self.result = result
        self._timer.stop()
        self._show_news()
        self.content.show_content(result is not None)
        self.show_notes(result.notes if result else [])
        self.cancel_button.setText("Run Again" if result and result.stopped else "Stop")
        self.cancel_button.setEnabled(result is not None and result.stopped)
        if result is not None:
            self._show_path(result.history)
            self.finding.setText(result.finding)
            self.verdict.setText(result.verdict)
            self._enable_striking()
        self.send_from(result, "data", "history", "held_out")

    def report_result(self) -> None:
        self.report_sentences(self.verdict.text())
        struck = [("Struck out", describe_move(KCMove(**move))) for move in self.struck_out]
        self.report_lines([("Split by", ", ".join(self.factor_list.ticked())), *struck])
        self.report_view("Moves", self.view)

    def _show_path(self, history: Table) -> None:
        kinds, scores = map(history.get_column, ("Kind", self.criterion))
        self.plot.show_chart(path_chart(kinds, scores, self.criterion))
        self.view.set_table(history, SHOWN)

    def _show_news(self) -> None:
        """Moves can come faster than they are worth drawing."""
        if "factors" in self._news:
            self._offered = self._news.pop("factors")
            self.factor_list.offer(self._offered, {*self._offered} - {*self.left_out})
        if "history" in self._news:
            history = self._news.pop("history")
            self.finding.setText(f"Searching: {counted(len(history) - 1, 'move')} so far…")
            self._show_path(history)
            self.view.scrollToBottom()

    def _factors_ticked(self, ticked: list[str]) -> None:
        self.left_out = sorted({*self.left_out, *self._offered} - {*ticked})
        self.restart()

    def _selected_moves(self) -> list[KCMove]:
        moves = self.result.moves if self.result else []
        return [moves[row - 1] for row in self.view.selected_rows() if 0 < row <= len(moves)]

    def _enable_striking(self, *_rows: list[int]) -> None:
        self.strike_button.setEnabled(bool(self._selected_moves()))

    def _strike_out(self) -> None:
        self.struck_out = [*self.struck_out, *(move._asdict() for move in self._selected_moves())]
        self.restart()

    def _restore(self) -> None:
        self.struck_out = []
        self.restart()

    def _stop_or_restart(self) -> None:
        if self.task is None:
            self.restart()
        else:
            self._stop.set()


if __name__ == "__main__":
    WidgetPreview(OWKCModelSearch).run(read_datashop(sample_path(), "Textbook"))
