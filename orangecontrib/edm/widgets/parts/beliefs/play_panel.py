"""Where a participant plays the task."""

from functools import partial

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from orangecontrib.edm.api.beliefs.play import Play
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.core.beliefs.play.game import Phase
from orangecontrib.edm.core.beliefs.tasks.builtin import Builtin, Spaceship
from orangecontrib.edm.widgets.parts.beliefs.controls import button
from orangecontrib.edm.widgets.parts.beliefs.ship_grid import ShipGrid
from orangecontrib.edm.widgets.parts.style import plain_label, plain_tooltip

OWN_GOAL = "Choose actions so as to earn as much reward as you can."
BUTTONS_IN_A_ROW = 6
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
        self.undo_button = button("Undo", "Take the last press off the plan.", self._undo)
        self.next_button = button("", "Go on, from a new starting place.", self._go_on)
        row = QHBoxLayout()
        row.addWidget(self.status, 1)
        row.addWidget(self.undo_button)
        row.addWidget(self.next_button)
        self.setLayout(QVBoxLayout())
        self.layout().addWidget(self.goal)
        self.layout().addWidget(self.grid, 1)
        self.layout().addWidget(self.state, 1)
        self.layout().addLayout(row)
        self.layout().addWidget(self._keys)

    def set_play(self, task: MDPTask, play: Play) -> None:
        self.play, self._builtin = play, task.builtin
        is_ship = isinstance(task.builtin, Spaceship)
        self.goal.setText(task.builtin.goal if task.builtin else OWN_GOAL)
        self.grid.setVisible(is_ship)
        self.state.setVisible(not is_ship)
        self.buttons, self.menus = {}, {}
        if is_ship:
            self._add_ship_controls(play)
        self._refresh()

    def _add_ship_controls(self, play: Play) -> None:
        layout = self._add_buttons(play.task.actions, len(play.task.actions))
        for column, topic in enumerate(play.task.topics):
            menu = QComboBox(toolTip=f"What do you believe that {topic.name} does?")
            menu.addItem("?", "")
            for effect in Spaceship.effects:
                menu.addItem(effect, effect)
            menu.setCurrentIndex(menu.findData(play.beliefs.get(topic.name, "")))
            menu.currentIndexChanged.connect(partial(self._state_belief, topic.name))
            menu.setMinimumWidth(45)
            layout.addWidget(menu, 1, column)
            self.buttons[topic.name].setText(str(column + 1))
            self.menus[topic.name] = menu
        self._fit_keys(rows=2)

    def _add_buttons(self, actions: tuple[str, ...], in_a_row: int) -> QGridLayout:
        keys, layout = QWidget(), QGridLayout()
        keys.setLayout(layout)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        self.buttons = {}
        for place, action in enumerate(actions):
            tooltip = plain_tooltip(f"Choose '{action}'.")
            key = button(action.replace("&", "&&"), tooltip, partial(self._press, action))
            key.setMinimumWidth(40)
            layout.addWidget(key, *divmod(place, in_a_row))
            self.buttons[action] = key
        # The old buttons may include the one whose click is being handled.
        if old := self._keys.takeWidget():
            old.deleteLater()
        self._keys.setWidget(keys)
        self._fit_keys(rows=min(4, 1 + (len(actions) - 1) // in_a_row))
        return layout

    def _fit_keys(self, rows: int) -> None:
        self._keys.setFixedHeight(rows * (self.next_button.sizeHint().height() + 4) + 16)

    def _press(self, action: str) -> None:
        if play := self.play:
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
            self._add_buttons(tuple(actions), BUTTONS_IN_A_ROW)
        for action, key in self.buttons.items():
            key.setEnabled(action in available)
        self.state.setText(play.state)
        self.status.setText(_status(play))
        self.undo_button.setVisible(play.phase is Phase.PLAN)
        self.undo_button.setEnabled(bool(play.plan) and not play.is_over)
        following = {Phase.PLAY: "New Episode", Phase.PLAN: "Plan a Flight"}
        self.next_button.setText(following.get(play.phase.following, "Explore"))


def _status(play: Play) -> str:
    so_far = f"{len(play.rewards)} move(s), with a total reward of {sum(play.rewards):g}."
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
