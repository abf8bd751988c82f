"""A small task drawn as states and arrows, as it is or as a student with one belief sees it."""

from collections import defaultdict
from itertools import product

import numpy as np
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QResizeEvent
from AnyQt.QtWidgets import QGraphicsScene, QGraphicsView

from orangecontrib.edm.core.beliefs.planning.preview import Preview
from orangecontrib.edm.widgets.parts.style import color, text_color

MOST_STATES = 16
ACROSS, DOWN = 290, 80  # pixels between states
WIDEST_TEXT = 150


class TaskDiagram(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setRenderHint(QPainter.Antialiasing)
        self.setToolTip(
            "Thick arrows are what the student would choose. Dashed ones, and dashed states, exist "
            "only in their head. Rewards are in brackets, and a double frame ends the episode."
        )
        self.boxes: dict[int, QRectF] = {}

    def show_belief(self, preview: Preview, belief: int) -> None:
        """Belief 0 is the task as it really is."""
        self.scene().clear()
        self.boxes = {}
        if (size := (~preview.task.is_imagined).sum()) > MOST_STATES:
            note = f"This task has {size:,} states. Those of up to {MOST_STATES} are drawn here."
            self._write(note, QPointF(), text_color(self), widest=500)
        else:
            arrows = _arrows(preview, belief)
            for state, place in _places(preview, arrows).items():
                self._add_state(preview, state, place)
            for (state, following, is_believed), moves in arrows.items():
                if state in self.boxes and following in self.boxes:
                    has_twin = is_believed and (state, following, False) in arrows
                    self._add_arrow(
                        state, following, moves, is_believed=is_believed, has_twin=has_twin
                    )
        self.scene().setSceneRect(self.scene().itemsBoundingRect().adjusted(-12, -12, 12, 12))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Shrink the drawing to fit, as far as its text stays legible."""
        room, size = self.maximumViewportSize(), self.sceneRect()
        scale = min(room.width() / (size.width() + 4), room.height() / (size.height() + 4))
        self.resetTransform()
        self.scale(*[min(max(scale, 0.7), 1)] * 2)

    def _add_state(self, preview: Preview, state: int, place: QPointF) -> None:
        task = preview.task
        is_imagined = bool(task.is_imagined[state])
        box = self._write(task.states[state], place, text_color(self)).adjusted(-8, -5, 8, 5)
        pen = self._pen(is_believed=is_imagined)
        self.scene().addRect(box, pen, color(0, 45 if state in task.starts else 0))
        if state >= task.live_states:
            self.scene().addRect(box := box.adjusted(-3, -3, 3, 3), pen)
        self.boxes[state] = box

    def _add_arrow(
        self,
        state: int,
        following: int,
        moves: dict[str, bool],
        *,
        is_believed: bool,
        has_twin: bool,
    ) -> None:
        pen = self._pen(is_believed=is_believed, is_chosen=any(moves.values()))
        start, end = self.boxes[state], self.boxes[following]
        if state == following:
            # Loops would crowd the drawing, so they are listed by the state.
            edge = start.top() - 10 if is_believed else start.bottom() + 10
            names = ", ".join(text.rpartition(" (")[0] for text in moves)
            self._write(
                f"stays: {names}", QPointF(start.center().x(), edge), pen.color(), widest=255
            )
            return
        line = QLineF(start.center(), end.center())
        is_next_door = 0 < line.dx() <= ACROSS
        bend = 0 if is_next_door else 40 + line.length() / 8
        bend += 32 * has_twin  # clear of the real arrow between the same states
        normal = line.normalVector().unitVector()
        path = QPainterPath(line.p1())
        path.quadTo(line.center() + QPointF(normal.dx(), normal.dy()) * 2 * bend, line.p2())
        points = [path.pointAtPercent(share) for share in np.linspace(0, 1, 100).tolist()]
        points = [point for point in points if not (start.contains(point) or end.contains(point))]
        shown = QPainterPath()
        shown.addPolygon(QPolygonF(points))
        self.scene().addPath(shown, pen).setZValue(-1)
        back = QLineF(points[-1], points[-3]).angle()
        corners = [points[-1] + QLineF.fromPolar(10, back + turn).p2() for turn in (-22, 22)]
        self.scene().addPolygon(QPolygonF([points[-1], *corners]), QPen(Qt.NoPen), pen.color())
        place = points[len(points) * (2 if line.dy() else 1) // (3 if line.dy() else 2)]
        for number, text in enumerate(moves):
            below = (number - (len(moves) - 1) / 2) * self.fontMetrics().height()
            area = self._write(text, place + QPointF(0, below), pen.color())
            self.scene().addRect(area, QPen(Qt.NoPen), self.palette().base()).setZValue(-0.5)

    def _pen(self, *, is_believed: bool, is_chosen: bool = False) -> QPen:
        ink = color(1) if is_believed else text_color(self, 255 if is_chosen else 170)
        return QPen(ink, 3 if is_chosen else 1, Qt.DashLine if is_believed else Qt.SolidLine)

    def _write(self, text: str, centre: QPointF, ink: QColor, widest: int = WIDEST_TEXT) -> QRectF:
        item = self.scene().addSimpleText(
            self.fontMetrics().elidedText(text, Qt.ElideMiddle, widest)
        )
        item.setBrush(ink)
        item.setZValue(1)
        item.setPos(centre - item.boundingRect().center())
        return item.sceneBoundingRect()


# By (state, next state, whether it is only believed): each move's text, and whether it is chosen.
Arrows = dict[tuple[int, int, bool], dict[str, bool]]


def _arrows(preview: Preview, belief: int) -> Arrows:
    task, moves = preview.task, preview.singles.moves[belief]
    arrows: Arrows = defaultdict(dict)
    for state, action in product(range(task.live_states), range(len(task.actions))):
        move = moves[action, state]
        is_believed = bool(move != task.true_moves[action, state] or task.is_imagined[state])
        for following, chance, reward in task.outcomes[move]:
            text = task.actions[action] + f", {chance:.0%}" * (chance < 1) + f" ({reward:+g})"
            is_chosen = action in preview.likely_actions(belief, state)
            arrows[state, following, is_believed][text] = is_chosen
    return arrows


def _places(preview: Preview, arrows: Arrows) -> dict[int, QPointF]:
    """A tree from left to right, with a column for each number of moves from the start."""
    depths = np.where(np.isfinite(preview.depths), preview.depths, 0)
    columns = {
        int(state): int(depths[state]) for state in np.flatnonzero(~preview.task.is_imagined)
    }
    for _ in range(MOST_STATES):  # as far as a chain of imagined states is followed
        for state, following, _ in arrows:
            if state in columns:
                columns.setdefault(following, columns[state] + 1)
    places: dict[int, QPointF] = {}

    def place(state: int, row: int) -> int:
        """Put the state in this row, and those it leads to from there down. Returns a free row."""
        places[state], free = QPointF(columns[state] * ACROSS, row * DOWN), row
        for source, following, _ in arrows:
            if (
                source == state
                and following not in places
                and columns.get(following) == columns[state] + 1
            ):
                free = place(following, free)
        return max(free, row + 1)

    row = 0
    for state in sorted(columns, key=columns.__getitem__):
        if state not in places:
            row = place(state, row)
    return places
