"""A program beside the most similar correct one."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter

from orangecontrib.edm.api.programs.cards import Piece
from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.review import RuleReview
from orangecontrib.edm.widgets.parts.programs.code_view import CodeView


class SideBySide(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.program = CodeView("The selected program, with each pattern marked as it is above.")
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
