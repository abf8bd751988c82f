"""Rules under their headings."""

from AnyQt.QtCore import QModelIndex, QSize, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from orangecontrib.edm.api.programs.review import APPROACHES, Notes, RuleReview
from orangecontrib.edm.widgets.parts.programs.code_view import code_font
from orangecontrib.edm.widgets.parts.style import plain_tooltip, text_color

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
