"""A task as its author checks it: the drawing, and what each misconception would lead to."""

from collections import defaultdict

import numpy as np
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainter, QPainterPath, QPen, QPolygonF, QResizeEvent
from AnyQt.QtWidgets import QGraphicsScene, QGraphicsView, QPlainTextEdit, QSplitter, QWidget

from orangecontrib.edm.api.beliefs.task import StateCard, TaskPreview
from orangecontrib.edm.widgets.parts.style import (
    ContentOrHint,
    color,
    column_of,
    plain_label,
    text_color,
)
from orangecontrib.edm.widgets.parts.table_view import TableView

MEANINGS = {
    "Clearest At": "The state in which one choice shows best whether a student holds it.",
    "Would Choose": "What a fairly sure student with just this misconception would choose there.",
    "Right Choice": "What a student with no misconception would choose there.",
    "Cost": "The reward that this misconception alone loses in an episode.",
}
COLUMNS = ("Topic", "Belief", *MEANINGS)
ADVICE = "Click a misconception to see the task as a student who holds it does."
MOST_STATES = 16
WIDEST_TEXT, GAP_ACROSS, GAP_DOWN, MARGIN = 260, 60, 16, 5  # pixels
SMALLEST_SCALE = 0.7  # Below this, the text is not legible.


class ContentOrMistakes(ContentOrHint):
    """A list of mistakes in the sheets may be longer than the window, so it scrolls."""

    def __init__(self, content: QWidget, hint: str) -> None:
        super().__init__(content, hint)
        self.mistakes = QPlainTextEdit(readOnly=True, acceptDrops=False)
        self.addWidget(self.mistakes)

    def show_error(self, text: str) -> None:
        if "\n" not in text:
            super().show_error(text)
            return
        self.mistakes.setPlainText(text.replace("\n", "\n\n"))
        self.setCurrentWidget(self.mistakes)


class PreviewPage(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Vertical, childrenCollapsible=False)
        self._preview: TaskPreview | None = None
        self.diagram, self.table, self.notes = TaskDiagram(), TableView(MEANINGS), plain_label()
        self.table.setSelectionMode(TableView.SingleSelection)
        self.table.rows_selected.connect(self._draw)
        self.addWidget(column_of(self.notes, self.diagram))
        self.addWidget(self.table)

    def show_preview(self, preview: TaskPreview) -> None:
        self._preview = preview
        self.table.set_table(preview.table, COLUMNS)
        states = np.sum(~preview.singles.task.is_imagined)
        is_drawn = bool(states <= MOST_STATES)
        opening = preview.notes or ["Play can tell every misconception from every other."]
        too_many = f"This task has {states:,} states. Those of up to {MOST_STATES} are drawn here."
        self.notes.setText(" ".join([*opening, ADVICE if is_drawn else too_many]))
        self.diagram.setVisible(is_drawn)
        self.setSizes([400, 150] if is_drawn else [50, 500])
        self._draw([])

    def _draw(self, rows: list[int]) -> None:
        if self._preview:
            self.diagram.show_cards({} if self.diagram.isHidden() else self._preview.cards(*rows))


class TaskDiagram(QGraphicsView):
    """States as cards, in columns. Each move has a line of its own, so that no labels overlap."""

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setRenderHint(QPainter.Antialiasing)
        self.setToolTip(
            "Bold moves are what the student would choose. Dashed arrows and states exist only in "
            "their head. Rewards are in brackets, and a double frame ends the episode."
        )
        self.boxes: dict[int, QRectF] = {}

    def show_cards(self, cards: dict[int, StateCard]) -> None:
        scene = self.scene()
        scene.clear()
        self.boxes = {}
        columns = defaultdict(list)
        for state, card in cards.items():
            columns[card.column].append(state)
        left = 0.0
        for column in sorted(columns):
            top = 0.0
            for state in columns[column]:
                self.boxes[state] = self._add_card(cards[state], QPointF(left, top))
                top = self.boxes[state].bottom() + GAP_DOWN
            left = scene.itemsBoundingRect().right() + GAP_ACROSS
        for state, card in cards.items():
            for line, move in enumerate(card.moves, 1):
                # Arrows that went back would cross the cards, so those moves are only named.
                if move.following in cards and cards[move.following].column == card.column + 1:
                    start = self.boxes[state].topRight() + self._middle_of(line)
                    end = self.boxes[move.following].topLeft() + self._middle_of(0)
                    self._add_arrow(start, end, self._pen(move.is_believed, move.is_chosen))
        scene.setSceneRect(scene.itemsBoundingRect().adjusted(-12, -12, 12, 12))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        room, size = self.maximumViewportSize(), self.sceneRect()
        scale = min(room.width() / (size.width() + 4), room.height() / (size.height() + 4))
        scale = min(max(scale, SMALLEST_SCALE), 1)
        self.resetTransform()
        self.scale(scale, scale)

    def _middle_of(self, line: int) -> QPointF:
        """From the top of a card to the middle of a line. The state's name is line 0."""
        return QPointF(0, (line + 0.5) * (self.fontMetrics().height() + MARGIN))

    def _add_card(self, card: StateCard, corner: QPointF) -> QRectF:
        box = QRectF(corner, corner + 2 * self._middle_of(0))
        lines = [(card.name, False, False)]
        lines += [(move.text, move.is_believed, move.is_chosen) for move in card.moves]
        for line, (text, is_believed, is_chosen) in enumerate(lines):
            font = self.font()
            font.setBold(is_chosen)
            shown = self.fontMetrics().elidedText(text, Qt.ElideMiddle, WIDEST_TEXT)
            item = self.scene().addSimpleText(shown, font)
            item.setBrush(self._pen(is_believed).color())
            item.setPos(
                corner + self._middle_of(line) + QPointF(MARGIN, -item.boundingRect().height() / 2)
            )
            box |= item.sceneBoundingRect().adjusted(-MARGIN, 0, MARGIN, 2)
        heading = QRectF(corner, box.topRight() + 2 * self._middle_of(0))
        self.scene().addRect(
            heading, QPen(Qt.NoPen), color(0, 70) if card.is_start else text_color(self, 25)
        )
        self.scene().addRect(box, self._pen(card.is_imagined))
        if card.is_end:
            self.scene().addRect(box.adjusted(-3, -3, 3, 3), self._pen(card.is_imagined))
        return box

    def _add_arrow(self, start: QPointF, end: QPointF, pen: QPen) -> None:
        bend, neck = QPointF(GAP_ACROSS / 2, 0), end - QPointF(9, 0)
        path = QPainterPath(start)
        path.cubicTo(start + bend, neck - bend, neck)
        self.scene().addPath(path, pen)
        head = QPolygonF([end, neck + QPointF(0, 4), neck - QPointF(0, 4)])
        self.scene().addPolygon(head, QPen(Qt.NoPen), pen.color())

    def _pen(self, is_believed: bool, is_chosen: bool = False) -> QPen:
        ink = color(1).darker(130) if is_believed else text_color(self)
        return QPen(ink, 2.5 if is_chosen else 1, Qt.DashLine if is_believed else Qt.SolidLine)
