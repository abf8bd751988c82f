"""Rules under their headings, and a rule or a diagnosis in words."""

from collections.abc import Sequence

from AnyQt.QtCore import QModelIndex, QSize, Qt
from AnyQt.QtGui import QFont, QPainter, QTextCharFormat, QTextCursor
from AnyQt.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
)

from orangecontrib.edm.api.programs.review import (
    APPROACHES,
    Notes,
    RulePiece,
    RuleReview,
    with_quotes,
)
from orangecontrib.edm.widgets.parts.programs.code_view import code_font, marked
from orangecontrib.edm.widgets.parts.style import plain_tooltip, text_color

LONGEST_LINE = 100
LEGEND = (
    "In patterns, ? is any expression, … any other code and var any variable. "
    "x is one and the same variable, ⋯ means anywhere later, and ∧ means and."
)
HEADINGS = {
    "Mistakes and missing pieces": "Programs that have or lack this code are nearly all incorrect.",
    APPROACHES: "Ways of solving the exercise that work, unless there is a known mistake.",
}
_COLUMNS = {
    "Rule": "The rule as code with holes, or the name that you gave it.",
    "Wrong": "Incorrect programs that it covers, duplicates counted once.",
    "Right": "Correct programs that it covers, duplicates counted once.",
}


def rules_under(heading: str, review: RuleReview) -> list[int]:
    groups = {rule: review.cards[rule].group for rule in review.ranked()}
    return [rule for rule in groups if (groups[rule] == APPROACHES) == (heading == APPROACHES)]


class _RuledRows(QStyledItemDelegate):
    """Space around each rule and a line below it, as a rule may take several lines."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(6, 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        bottom_edge = option.rect.adjusted(0, option.rect.height() - 1, 0, 0)
        painter.fillRect(bottom_edge, text_color(self.parent(), 80))


class RuleList(QTreeWidget):
    def __init__(self) -> None:
        super().__init__(indentation=0, rootIsDecorated=False, itemsExpandable=False)
        self.setItemDelegate(_RuledRows(self))
        self.setVerticalScrollMode(QTreeWidget.ScrollPerPixel)
        self.setHeaderLabels(list(_COLUMNS))
        for column, tooltip in enumerate(_COLUMNS.values()):
            self.headerItem().setToolTip(column, tooltip)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.Stretch)
        self._items: dict[int, QTreeWidgetItem] = {}

    def show_rules(self, review: RuleReview | None, notes: Notes) -> None:
        self._items = {}
        self.clear()
        if review is None:
            return
        for group, meaning in HEADINGS.items():
            rules = rules_under(group, review)
            heading = QTreeWidgetItem(self, [f"{group} ({len(rules)})"])
            heading.setFlags(Qt.ItemIsEnabled)
            heading.setToolTip(0, meaning)
            heading.setFirstColumnSpanned(True)
            heading.setBackground(0, text_color(self, 30))
            font = heading.font(0)
            font.setBold(True)
            heading.setFont(0, font)
            for rule in rules:
                card = review.cards[rule]
                counts = card.rule.curr_class_dist[review.model.order]
                item = QTreeWidgetItem(heading, ["", str(counts[0]), str(counts[1:].sum())])
                item.setFont(0, code_font())
                item.setToolTip(
                    0, plain_tooltip(f"{card.summary}\n{card.sentence}\n{card.evidence}")
                )
                for column in (1, 2):
                    item.setTextAlignment(column, Qt.AlignRight | Qt.AlignVCenter)
                self._items[rule] = item
        self.show_names(review, notes)
        self.expandAll()

    def show_names(self, review: RuleReview, notes: Notes) -> None:
        by_rule = review.notes_by_rule(notes)
        for rule, item in self._items.items():
            card = review.cards[rule]
            name = by_rule.get(rule, {}).get("name")
            lines = [name] if name else []
            for place, piece in enumerate(card.pieces):
                lead = ("and" if place else "has") if piece.present else "no"
                lines.append(f"{'unless' if piece in card.exceptions else lead:3} {piece.line}")
            remarks = [] if card.rule.confirmed else ["not confirmed"]
            remarks += [] if card.rule.stricter_than is None else ["a stricter form of another"]
            item.setText(0, "\n".join(lines + ([f"    ({', '.join(remarks)})"] if remarks else [])))

    def rule(self) -> int | None:
        return next((rule for rule, item in self._items.items() if item.isSelected()), None)

    def select(self, rule: int | None) -> None:
        """Select the rule or, for None, the first."""
        if self._items:
            self.setCurrentItem(self._items[next(iter(self._items)) if rule is None else rule])


class Explanation(QTextEdit):
    """Patterns are marked as they are in the code.

    The `show_` methods return the pieces shown, in the order of their colours.
    """

    def __init__(self) -> None:
        super().__init__(readOnly=True, acceptDrops=False, undoRedoEnabled=False, toolTip=LEGEND)
        self._pieces: list[RulePiece] = []

    def show_rule(self, review: RuleReview, rule: int, notes: Notes) -> list[RulePiece]:
        card = review.cards[rule]
        self._start()
        self._line(card.sentence, bold=True)
        for piece in card.pieces:
            label = (
                "has" if piece.present else "unless it has" if piece in card.exceptions else "lacks"
            )
            cursor = self._piece(label, piece)
            if line := review.typical_line(rule, piece):
                share = f"{review.usual[piece.column]:.0%} of correct programs have it, "
                cursor.insertText(f"   {'' if piece.present else share}as in  ", QTextCharFormat())
                cursor.insertText(line[:LONGEST_LINE], marked(None))
        self._line(card.evidence)
        if not card.rule.confirmed:
            self._line("Not confirmed: luck could give a rule as strong as this.")
        if card.rule.argued:
            self._line("It was grown from a teacher's argument.")
        if (wider := card.rule.stricter_than) is not None:
            title = review.title(wider, notes)
            self._line(f"Only a stricter form of another rule, which covers all these: {title}")
        return self._finish()

    def show_diagnosis(
        self, review: RuleReview, row: int, notes: Notes, coloured: Sequence[RulePiece]
    ) -> list[RulePiece]:
        """Pieces that are `coloured` already keep their colours."""
        found = review.diagnosis(row)
        self._start(coloured)
        if found.error:
            self._line(f"This program does not parse. {found.error}", bold=True)
            return self._finish()
        for told in found.told:
            self._line(f"{told.place}: {with_quotes(told.sentence)}", bold=True)
        mistakes, by_rule = review.worth_telling(found.mistakes), review.notes_by_rule(notes)
        titles = [review.title(rule, notes) for rule in mistakes]
        if not review.needs_help(row):
            self._line("Correct." if review.verdicts[row] else "Probably correct.", bold=True)
            if titles:
                self._line(f"It passed its tests, although it matches: {' '.join(titles)}")
        else:
            for rule, title in zip(mistakes, titles, strict=True):
                self._line(f"Rule: {title}", bold=not found.told)
                if hint := by_rule.get(rule, {}).get("hint"):
                    self._line(f"Hint: {hint}")
            if not titles and not found.told:
                self._line("No known mistake explains this program.", bold=True)
            self._pieces_of("remove or change", found.remove)
            self._pieces_of("lacks", found.lacks)
        if found.approach is not None and (review.needs_help(row) or not found.missing):
            lead = "Nearest approach" if found.missing else "Approach"
            self._line(f"{lead}: {review.title(found.approach, notes)}")
            self._pieces_of("missing from it", found.missing)
        return self._finish()

    def _start(self, coloured: Sequence[RulePiece] = ()) -> None:
        self.clear()
        self._pieces = list(coloured)

    def _finish(self) -> list[RulePiece]:
        self.moveCursor(QTextCursor.Start)
        return self._pieces

    def _line(self, text: str, *, bold: bool = False) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.End)
        if cursor.position():
            cursor.insertBlock()
        block = cursor.blockFormat()
        block.setTopMargin(4)
        cursor.setBlockFormat(block)
        style = QTextCharFormat()
        style.setFontWeight(QFont.Bold if bold else QFont.Normal)
        cursor.insertText(text, style)
        return cursor

    def _pieces_of(self, label: str, pieces: Sequence[RulePiece]) -> None:
        for piece in pieces:
            self._piece(label, piece)

    def _piece(self, label: str, piece: RulePiece) -> QTextCursor:
        if all(each.column != piece.column for each in self._pieces):
            self._pieces.append(piece)
        index = [each.column for each in self._pieces].index(piece.column)
        cursor = self._line(f"    {label}  ")
        cursor.insertText(piece.line, marked(index))
        return cursor
