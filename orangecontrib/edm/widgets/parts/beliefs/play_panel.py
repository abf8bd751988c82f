"""Where a participant plays the task."""

from collections.abc import Sequence
from functools import partial

from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QPainter, QPen, QPolygonF
from AnyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from orangecontrib.edm.api import counted
from orangecontrib.edm.api.beliefs.result import BeliefResult, infer_beliefs
from orangecontrib.edm.api.beliefs.task import UNNAMED, Phase, Play, Spaceship
from orangecontrib.edm.widgets.parts.background import SideJob
from orangecontrib.edm.widgets.parts.beliefs.students_page import PosteriorBars
from orangecontrib.edm.widgets.parts.style import (
    color,
    column_of,
    plain_label,
    plain_tooltip,
    push_button,
    text_color,
)

OWN_GOAL = "Choose actions so as to earn as much reward as you can."
NEXT_TEXTS = {Phase.PLAY: "New Episode", Phase.PLAN: "Plan a Flight", Phase.EXPLORE: "Explore"}
SHIP_BUTTONS_IN_A_ROW = 5
LETTERS_IN_A_ROW = 48
MOST_IN_A_ROW, MOST_ROWS_IN_VIEW, MOST_BUTTONS = 6, 5, 120
SHIP = ((0, -0.42), (0.32, 0.36), (0, 0.18), (-0.32, 0.36))  # its corners, in squares


class PlayPanel(QWidget):
    """It is shown only once `set_play` has given it a game."""

    recorded = Signal()
    save_asked = Signal()
    play: Play

    def __init__(self) -> None:
        super().__init__()
        self.has_finished = self.has_moved = False
        self._ship: Spaceship | None = None
        self.buttons: dict[str, QWidget] = {}
        self.menus: dict[str, QComboBox] = {}
        self.name = QLineEdit(placeholderText="Type your name first", maxLength=60)
        self.name.setToolTip("Your moves are logged under this name. A new name adds a player.")
        self.name.editingFinished.connect(lambda: self.give_name(self.name.text()))
        tooltip = "Save what you played, and nobody else's play, to hand in."
        self.save_button = push_button("Save Log…", tooltip, self.save_asked.emit)
        self.goal, self.state, self.status = plain_label(), plain_label(), plain_label()
        self.state.setAlignment(Qt.AlignCenter)
        self.state.setStyleSheet("font-size: 28pt")
        self.state.setToolTip("The state that you are in.")
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.grid = ShipGrid()
        self.told, self.bars = QPlainTextEdit(readOnly=True), PosteriorBars()
        self.feedback = column_of(self.told, self.bars)
        self.job = SideJob(self._show_feedback, self.told.setPlainText)
        self._keys = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        self.undo_button = push_button("Undo", "Take the last press off the plan.", self._undo)
        self.next_button = push_button("", "Go on, from a new starting place.", self._go_on)
        tooltip = "At the end of an episode: see what your moves say that you believe."
        self.feedback_button = push_button("Feedback", tooltip, self._ask_for_feedback)
        tooltip = "Stop playing, and see your beliefs with the true ones marked."
        self.finish_button = push_button("Finish", tooltip, self._finish)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 6, 2, 4)
        self._add_row(QLabel("Player:"), self.name, self.save_button)
        layout.addWidget(self.goal)
        for board in self.grid, self.state, self.feedback:
            layout.addWidget(board, 1)
        layout.addWidget(self.status)
        layout.addWidget(self._keys)
        self._add_row(self.undo_button, self.next_button, self.feedback_button, self.finish_button)

    def _add_row(self, *controls: QWidget) -> None:
        row = QHBoxLayout()
        for control in controls:
            row.addWidget(control)
        self.layout().addLayout(row)

    def set_play(self, play: Play) -> None:
        self.play, self.has_moved = play, False
        builtin = play.mdp_task.builtin
        self._ship = builtin if isinstance(builtin, Spaceship) else None
        self.goal.setText(play.task.instruction or OWN_GOAL)
        self.show_player()

    def show_player(self) -> None:
        """Start afresh for whoever is now the game's player."""
        self.has_finished = False
        self.name.setText("" if self.play.player == UNNAMED else self.play.player)
        self.buttons, self.menus = {}, {}
        if self._ship:
            self._add_ship_controls()
        self._refresh()
        self.recorded.emit()

    def pause(self, paused: bool) -> None:
        """Take no move. The name stays enabled, so that it keeps the cursor if it has it."""
        for control in self.findChildren(QWidget, options=Qt.FindDirectChildrenOnly):
            control.setEnabled(not paused or control is self.name)
        self.name.blockSignals(paused)

    def give_name(self, name: str) -> None:
        name = " ".join(name.split()) or UNNAMED
        if name != self.play.player:
            self.play.give_name(name)
            self.show_player()

    def _ask_for_feedback(self) -> None:
        task, log = self.play.mdp_task, self.play.log(self.play.player)
        self.told.setPlainText("Working out what your moves show…")
        self.bars.clear()
        self.job.run(lambda progress: infer_beliefs(task, log, warn=False, progress=progress))
        self._show_board(False)

    def _show_feedback(self, result: BeliefResult) -> None:
        self.told.setPlainText(result.feedback(0))
        self.bars.show_bars(result.topic_bars(0, marks_truth=self.has_finished))

    def _finish(self) -> None:
        self.has_finished = True
        self._ask_for_feedback()
        self.recorded.emit()

    def _show_board(self, shown: bool) -> None:
        self.grid.setVisible(shown and self._ship is not None)
        self.state.setVisible(shown and self._ship is None)
        self._keys.setVisible(shown)
        self.goal.setVisible(shown)
        self.feedback.setVisible(not shown)

    def _add_ship_controls(self) -> None:
        task = self.play.task
        layout = self._add_buttons(task.actions, SHIP_BUTTONS_IN_A_ROW, lines=2)
        for place, topic in enumerate(task.topics):
            row, column = divmod(place, SHIP_BUTTONS_IN_A_ROW)
            menu = QComboBox(
                toolTip=f"What do you believe that {topic.name} does?", minimumWidth=45
            )
            menu.addItems(["?", *Spaceship.effects])
            menu.setCurrentText(self.play.beliefs.get(topic.name, "?"))
            menu.currentTextChanged.connect(partial(self._state_belief, topic.name))
            layout.addWidget(menu, 2 * row + 1, column)
            self.buttons[topic.name].setText(str(place + 1))
            self.menus[topic.name] = menu

    def _add_buttons(self, actions: Sequence[str], in_a_row: int, lines: int = 1) -> QGridLayout:
        """Each row of buttons takes this many `lines` of the grid."""
        keys = QWidget()
        layout = QGridLayout(keys, spacing=3)
        layout.setContentsMargins(0, 0, 0, 0)
        self.buttons = {}
        for place, action in enumerate(actions):
            tooltip = plain_tooltip(f"Choose '{action}'.")
            key = push_button(action.replace("&", "&&"), tooltip, partial(self._press, action))
            key.setMinimumWidth(40)
            layout.addWidget(key, place // in_a_row * lines, place % in_a_row)
            self.buttons[action] = key
        # The old buttons may include the one whose click is being handled.
        if self._keys.widget():
            self._keys.takeWidget().deleteLater()
        self._keys.setWidget(keys)
        rows = min(MOST_ROWS_IN_VIEW, layout.rowCount() + lines - 1)
        self._keys.setFixedHeight(rows * (self.next_button.sizeHint().height() + 4) + 16)
        return layout

    def _press(self, action: str) -> None:
        play = self.play
        self.has_finished, self.has_moved = False, True
        play.press(action)
        is_plan_whole = play.phase is Phase.PLAN and action == Spaceship.finish
        if is_plan_whole:
            play.carry_out()
        self._refresh()
        if play.phase is Phase.PLAY or is_plan_whole:
            self.recorded.emit()

    def _undo(self) -> None:
        self.play.undo()
        self._refresh()

    def _go_on(self) -> None:
        self.play.start(self.play.phase.following)
        self._refresh()

    def _state_belief(self, topic: str, belief: str) -> None:
        self.play.state_belief(topic, belief.strip("?"))
        self.recorded.emit()

    def _refresh(self) -> None:
        play, actions = self.play, self.play.task.actions
        available = play.available()
        if self._ship:
            self.grid.show_flight(self._ship, [play.task.states[each] for each in play.trail])
        elif not self.buttons.keys() >= set(available):
            fitting = LETTERS_IN_A_ROW // (4 + max(map(len, actions)))
            shown = actions if len(actions) <= MOST_BUTTONS else available
            self._add_buttons(shown, min(max(fitting, 1), MOST_IN_A_ROW))
        for action, key in self.buttons.items():
            key.setEnabled(action in available)
        self._show_board(True)
        has_played = play.player in play.players
        is_between_episodes = play.is_over or not (play.rewards or play.plan)
        for control in self.feedback_button, self.finish_button:
            control.setEnabled(has_played and is_between_episodes)
        self.save_button.setEnabled(has_played)
        self.state.setText(play.state)
        self.status.setText(_status(play))
        self.undo_button.setVisible(play.phase is Phase.PLAN)
        self.undo_button.setEnabled(bool(play.plan) and not play.is_over)
        self.next_button.setText(NEXT_TEXTS[play.phase.following])


def _status(play: Play) -> str:
    so_far = f"{counted(len(play.rewards), 'move')}, with a total reward of {sum(play.rewards):g}."
    if play.phase is Phase.PLAN and not play.is_over:
        plan = ", ".join(action.removeprefix("button ") for action in play.plan)
        if len(play.plan) >= play.longest:
            return f"Plan: {plan}. It can be no longer: undo a press, then land."
        return f"Plan: {plan or '(empty)'}. The ship does not move until you end it with land."
    if play.is_over:
        return f"Over ({play.state if play.has_ended else 'out of moves'}) after {so_far}"
    if play.phase is Phase.EXPLORE:
        return "Explore: try the buttons, and note under each what it does. This is not logged."
    return so_far if play.rewards else f"You have up to {play.longest} moves."


class ShipGrid(QWidget):
    def __init__(self) -> None:
        super().__init__(toolTip="The arrowhead is your ship, and the ringed disc is the planet.")
        self.setMinimumSize(200, 200)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self._reach = 0
        self.trail: list[QPointF] = []

    def show_flight(self, spaceship: Spaceship, states: list[str]) -> None:
        places = {spaceship.state(x, y): QPointF(x, -y) for x, y in spaceship.squares()}
        self._reach = spaceship.reach
        self.trail = [places[state] for state in states if state in places]
        self.update()

    def paintEvent(self, _event: QEvent) -> None:
        if not self.trail:
            return
        painter = QPainter(self)
        painter.setRenderHint(QPainter.Antialiasing)
        squares, edge = 2 * self._reach + 1, self._reach + 0.5
        scale = (min(self.width(), self.height()) - 4) / squares
        painter.translate(self.width() / 2, self.height() / 2)
        painter.scale(scale, scale)
        painter.fillRect(QRectF(-edge, -edge, squares, squares), self.palette().base())
        painter.setPen(QPen(text_color(self, 50), 0))
        for line in (step - edge for step in range(squares + 1)):
            painter.drawLine(QPointF(line, -edge), QPointF(line, edge))
            painter.drawLine(QPointF(-edge, line), QPointF(edge, line))

        painter.setPen(QPen(color(1), 0.06))
        painter.drawEllipse(QPointF(), 0.48, 0.14)
        painter.setBrush(color(1))
        painter.drawEllipse(QPointF(), 0.27, 0.27)
        painter.setPen(QPen(color(0, 130), 0.08, Qt.SolidLine, Qt.RoundCap, Qt.RoundJoin))
        painter.drawPolyline(QPolygonF(self.trail))
        painter.setBrush(color(0))
        painter.drawEllipse(self.trail[0], 0.08, 0.08)
        painter.setPen(QPen(text_color(self), 0))
        painter.drawPolygon(QPolygonF([self.trail[-1] + QPointF(*corner) for corner in SHIP]))
