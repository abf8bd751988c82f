"""Where a participant plays the task."""

from functools import partial

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from orangecontrib.edm.api.beliefs.play import Play
from orangecontrib.edm.core.beliefs.play.game import UNNAMED, Phase
from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin
from orangecontrib.edm.core.beliefs.tasks.builtin.spaceship import Spaceship
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.beliefs.feedback_pane import FeedbackPane
from orangecontrib.edm.widgets.parts.beliefs.ship_grid import ShipGrid
from orangecontrib.edm.widgets.parts.style import plain_label, plain_tooltip, push_button

OWN_GOAL = "Choose actions so as to earn as much reward as you can."
SHIP_BUTTONS_IN_A_ROW = 5
LETTERS_IN_A_ROW = 48
MOST_BUTTONS = 120


class PlayPanel(QWidget):
    recorded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.play: Play | None = None
        self._builtin: Builtin | None = None
        self.buttons: dict[str, QPushButton] = {}
        self.menus: dict[str, QComboBox] = {}
        self.goal, self.state, self.status = plain_label(), plain_label(), plain_label()
        self.state.setAlignment(Qt.AlignCenter)
        self.state.setStyleSheet("font-size: 28pt")
        self.state.setToolTip("The state that you are in.")
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.grid = ShipGrid()
        self._keys = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        self.undo_button = push_button("Undo", "Take the last press off the plan.", self._undo)
        self.next_button = push_button("", "Go on, from a new starting place.", self._go_on)
        self.name = QLineEdit(placeholderText="Type your name first", maxLength=60)
        self.name.setToolTip("Your moves are logged under this name. A new name adds a player.")
        self.name.editingFinished.connect(lambda: self.give_name(self.name.text()))
        self.save_button = QPushButton("Save Log…", autoDefault=False)
        self.save_button.setToolTip("Save what you played, and nobody else's play, to hand in.")
        self.feedback = FeedbackPane()
        tooltip = "At the end of an episode: see what your moves say that you believe."
        self.feedback_button = push_button("Feedback", tooltip, self._show_feedback)
        tooltip = "Stop playing, and see your beliefs with the true ones marked."
        self.finish_button = push_button("Finish", tooltip, self._finish)
        self.has_finished = self.has_moved = self._was_naming = False
        self.setLayout(QVBoxLayout())
        self.layout().setContentsMargins(2, 6, 2, 4)
        self._add_row(QLabel("Player:"), self.name, self.save_button)
        self.layout().addWidget(self.goal)
        for board in self.grid, self.state, self.feedback:
            self.layout().addWidget(board, 1)
        self.layout().addWidget(self.status)
        self.layout().addWidget(self._keys)
        self._add_row(self.undo_button, self.next_button, self.feedback_button, self.finish_button)
        self._show_board(True)

    def _add_row(self, *controls: QWidget) -> None:
        row = QHBoxLayout()
        for control in controls:
            row.addWidget(control)
        self.layout().addLayout(row)

    def set_play(self, play: Play) -> None:
        self.has_moved = self.has_moved and play is self.play
        self.play, self._builtin, self.has_finished = play, play.mdp_task.builtin, False
        self.goal.setText(play.task.instruction or OWN_GOAL)
        self.name.setText("" if play.player == UNNAMED else play.player)
        self.buttons, self.menus = {}, {}
        if isinstance(self._builtin, Spaceship):
            self._add_ship_controls(play)
        self._refresh()

    def pause(self) -> None:
        """Clicking from the game code into the name starts a new game, and must keep the cursor."""
        self._was_naming = self._was_naming or self.window().focusWidget() is self.name
        self.setEnabled(False)

    def resume(self) -> None:
        self.setEnabled(True)
        if self._was_naming:
            self.name.setFocus()
        self._was_naming = False

    def give_name(self, name: str) -> None:
        if self.play and (name := " ".join(name.split()) or UNNAMED) != self.play.player:
            self.play.give_name(name)
            self.set_play(self.play)
            self.recorded.emit()

    def _show_feedback(self) -> None:
        if self.play and (log := self.play.log(self.play.player)) is not None:
            self.feedback.explain(self.play.mdp_task, log, marks_truth=self.has_finished)
            self._show_board(False)

    def _finish(self) -> None:
        self.has_finished = True
        self._show_feedback()
        self.recorded.emit()

    def _show_board(self, shown: bool) -> None:
        is_ship = isinstance(self._builtin, Spaceship)
        self.grid.setVisible(shown and is_ship)
        self.state.setVisible(shown and not is_ship)
        self._keys.setVisible(shown)
        self.goal.setVisible(shown)
        self.feedback.setVisible(not shown)

    def _add_ship_controls(self, play: Play) -> None:
        layout = self._add_buttons(play.task.actions, SHIP_BUTTONS_IN_A_ROW, lines=2)
        for place, topic in enumerate(play.task.topics):
            row, column = divmod(place, SHIP_BUTTONS_IN_A_ROW)
            menu = QComboBox(toolTip=f"What do you believe that {topic.name} does?")
            menu.addItem("?", "")
            for effect in Spaceship.effects:
                menu.addItem(effect, effect)
            menu.setCurrentIndex(menu.findData(play.beliefs.get(topic.name, "")))
            menu.currentIndexChanged.connect(partial(self._state_belief, topic.name))
            menu.setMinimumWidth(45)
            layout.addWidget(menu, 2 * row + 1, column)
            self.buttons[topic.name].setText(str(place + 1))
            self.menus[topic.name] = menu

    def _add_buttons(self, actions: tuple[str, ...], in_a_row: int, lines: int = 1) -> QGridLayout:
        """Each row of buttons takes this many `lines` of the grid."""
        keys, layout = QWidget(), QGridLayout()
        keys.setLayout(layout)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        self.buttons = {}
        for place, action in enumerate(actions):
            tooltip = plain_tooltip(f"Choose '{action}'.")
            key = push_button(action.replace("&", "&&"), tooltip, partial(self._press, action))
            key.setMinimumWidth(40)
            layout.addWidget(key, place // in_a_row * lines, place % in_a_row)
            self.buttons[action] = key
        # The old buttons may include the one whose click is being handled.
        if old := self._keys.takeWidget():
            old.deleteLater()
        self._keys.setWidget(keys)
        rows = min(5, lines * (1 + (len(actions) - 1) // in_a_row))
        self._keys.setFixedHeight(rows * (self.next_button.sizeHint().height() + 4) + 16)
        return layout

    def _press(self, action: str) -> None:
        if play := self.play:
            self.has_finished, self.has_moved = False, True
            play.press(action)
            if play.phase is Phase.PLAN and action == Spaceship.finish:
                play.carry_out()
            self._refresh()
            if play.phase is Phase.PLAY or (play.phase is Phase.PLAN and play.is_over):
                self.recorded.emit()

    def _undo(self) -> None:
        if self.play:
            self.play.undo()
            self._refresh()

    def _go_on(self) -> None:
        if self.play:
            self.play.start(self.play.phase.following)
            self._refresh()

    def _state_belief(self, topic: str, _index: int) -> None:
        if self.play:
            self.play.state_belief(topic, self.menus[topic].currentData())
            self.recorded.emit()

    def _refresh(self) -> None:
        if (play := self.play) is None:
            return
        available = play.available()
        if isinstance(self._builtin, Spaceship):
            self.grid.show_flight(self._builtin, [play.task.states[each] for each in play.trail])
        elif not self.buttons or not self.buttons.keys() >= set(available):
            actions = play.task.actions if len(play.task.actions) <= MOST_BUTTONS else available
            in_a_row = LETTERS_IN_A_ROW // (4 + max(map(len, play.task.actions)))
            self._add_buttons(tuple(actions), min(max(in_a_row, 1), 6))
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
        following = {Phase.PLAY: "New Episode", Phase.PLAN: "Plan a Flight"}
        self.next_button.setText(following.get(play.phase.following, "Explore"))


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
