"""A program beside the most similar correct one, and the list from which it is chosen."""

from collections.abc import Callable, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QAbstractItemView, QSplitter, QWidget

from orangecontrib.edm.api.programs.cards import Piece
from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.review import RuleReview
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView
from orangecontrib.edm.widgets.parts.table_view import TableView


class SideBySide(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.program = CodeView("The selected program, with what is said above marked in it.")
        self.similar = CodeView("The correct program that is most like it.")
        self.addWidget(self.program)
        self.addWidget(self.similar)

    def show_nothing(self, why: str = "") -> None:
        self.program.show_code(why)
        self.similar.show_code()

    def show_program(
        self, review: RuleReview, row: int, rule: int | None, pieces: Sequence[Piece]
    ) -> None:
        variables = [piece.variable for piece in pieces]
        code, verdict = review.codes[row], review.verdicts[row] or "no verdict"
        title = f"{verdict.capitalize()}: {review.names[row]}"
        self.program.show_code(title, code, pattern_ranges(variables, code))
        if similar := review.similar_correct(row, rule):
            name, code = similar
            title = f"Most similar correct: {name}"
            self.similar.show_code(title, code, pattern_ranges(variables, code))
        else:
            self.similar.show_code("There is no correct program to compare it with.")


def split(direction: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


def program_list(view: TableView, on_choice: Callable[[], None]) -> TableView:
    view.setSelectionMode(QAbstractItemView.SingleSelection)
    view.setToolTip("Select a program to see its code and what is wrong with it.")
    view.rows_selected.connect(lambda _rows: on_choice())
    return view
