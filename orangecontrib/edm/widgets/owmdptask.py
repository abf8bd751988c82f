from functools import partial
from html import escape
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QInputDialog, QMessageBox, QTabWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.beliefs.logs import action_log_reading
from orangecontrib.edm.api.beliefs.play import MID_GAME, STILL_PLAYING, Play
from orangecontrib.edm.api.beliefs.task import (
    OWN_SHEETS,
    MDPTask,
    TaskPreview,
)
from orangecontrib.edm.core.beliefs.play.game import UNNAMED, Phase
from orangecontrib.edm.core.beliefs.tasks.builtin.spaceship import Spaceship
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.beliefs.controls import fill_half_of_screen
from orangecontrib.edm.widgets.parts.beliefs.play_panel import PlayPanel
from orangecontrib.edm.widgets.parts.beliefs.preview_page import ContentOrMistakes, PreviewPage
from orangecontrib.edm.widgets.parts.beliefs.task_controls import TaskControls
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.encodings import keep_western_default
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.table_view import TableView

NO_SHEETS = (
    "Choose a workbook with a Task and a Beliefs sheet, a file for each, or connect them as "
    "tables. To write your own, press Save Template and edit the equation-solving task."
)


class Result(NamedTuple):
    task: MDPTask
    preview: TaskPreview
    log: Table | None = None
    beliefs: Table | None = None
    students: Table | None = None
    notes: tuple[str, ...] = ()


class OWMDPTask(TaskControls):
    name = "MDP Task"
    description = "Choose or describe a game, then simulate a class, play it or read a log of it."
    icon = "icons/mdp-task.svg"
    priority = 210
    keywords = (
        "markov decision process, game, puzzle, spaceship, microbe, equations, simulate, play, "
        "action log, pool logs, misconception"
    )
    graph_name = "preview.diagram"

    class Inputs:
        task_sheet = Input("Task Sheet", Table)
        beliefs_sheet = Input("Beliefs Sheet", Table)

    class Outputs:
        task = Output("Task", MDPTask)
        log = Output("Log", Table, default=True, dynamic=False)
        beliefs = Output("Known Beliefs", Table, dynamic=False)
        students = Output("Simulated Students", Table, dynamic=False)

    class Warning(TaskControls.Warning):
        notes = Msg("{}")
        left_out = Msg("Left out, as the sheets no longer allow their moves: {} played earlier.")

    settings_version = 3
    played = Setting({}, schema_only=True)  # episodes, by the task that they were played in

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.play: Play | None = None
        self._player = self.choices["player"]  # the setting names only someone who has played
        self.save_button.clicked.connect(self._save_task)
        self.save_all_button.clicked.connect(self._save_all_play)
        self.clear_button.clicked.connect(self._clear_play)

        self.panel, self.log_view, self.preview = PlayPanel(), TableView(), PreviewPage()
        self.panel.recorded.connect(self._send_play)
        self.panel.save_button.clicked.connect(self._save_play)
        self.log_page = ContentOrHint(self.log_view, "There is no log yet. Play, or choose a file.")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.panel, "Play")
        self.tabs.addTab(self.log_page, "Log")
        self.tabs.addTab(self.preview, "Preview")
        self.content = ContentOrMistakes(self.tabs, "")
        self.finding = Finding()
        self.mainArea.layout().addWidget(self.finding)
        self.mainArea.layout().addWidget(self.content, 1)
        self._reload()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version < 2:  # each version of the user's sheets had a log of its own
            played = settings.get("played", {})
            for key in [key for key in played if key.startswith("sheets ")]:
                played.setdefault(OWN_SHEETS, []).extend(played.pop(key))
        if version < 3:
            keep_western_default(settings, "task_file", "beliefs_file", "log_file")

    def sizeHint(self) -> QSize:
        return QSize(1120, 640)

    def setVisible(self, visible: bool) -> None:
        if visible and self.choices["log"] == "play":
            fill_half_of_screen(self, left=True)
        super().setVisible(visible)

    @Inputs.task_sheet
    def set_task_sheet(self, sheet: Table | None) -> None:
        self.task_sheet = sheet

    @Inputs.beliefs_sheet
    def set_beliefs_sheet(self, sheet: Table | None) -> None:
        self.beliefs_sheet = sheet

    def handleNewSignals(self) -> None:
        if self.task_sheet is None and self.beliefs_sheet is None:
            self._reload()
        else:
            self._use_own_sheets()

    def restart(self) -> None:
        self.saving.clear_messages()
        self.Warning.left_out.clear()
        self._show_controls()
        self.clear_button.setVisible(self.choices["log"] == "play" or any(self.played.values()))
        # A move made now would be sent with a task that is being replaced.
        self.panel.pause()
        load, source, paths = self._loader(), self.choices["log"], self.log_picker.paths
        self.content.hint.setText("" if load else NO_SHEETS)
        if load is None:
            self.clear()
            return
        options, encoding = dict(self.simulation), self.encoding

        def job(progress: Progress) -> Result:
            task = load(progress)
            preview = task.preview(part_of(progress, 0, 0))
            if source == "simulate":
                return Result(task, preview, *task.simulate_class(**options, progress=progress))
            if source == "file" and paths:
                read = action_log_reading(paths, task, encoding=encoding, progress=progress)
                return Result(task, preview, read.log, read.stated_beliefs, None, tuple(read.notes))
            return Result(task, preview)

        self.run(job)

    def show_result(self, result: Result | None) -> None:
        before, self.result, self.play = self.result, result, None
        task = self._loaded = result.task if result else None
        is_new = task is not (before.task if before else None)
        if is_new:
            self.Outputs.task.send(task)
            self.preview.show_preview(result.preview if result else None)
        notes = [*result.task.core.notes, *result.notes] if result else []
        if result and not result.task.builtin:
            notes += result.preview.notes
        self.Warning.notes("\n".join(notes), shown=bool(notes))
        self.content.show_content(task is not None)
        self.save_button.setEnabled(task is not None)
        self.Outputs.students.send(result.students if result else None)
        is_played = self.choices["log"] == "play"
        self.tabs.setTabVisible(0, is_played)
        self.tabs.setTabVisible(2, not is_played)  # it would give the answers away
        is_written = is_new and task is not None and not task.builtin
        self.tabs.setCurrentIndex(0 if is_played else 2 if is_written else 1)
        self.finding.setText("" if is_played or not result else _finding(result))
        if task is not None and is_played:
            self._start_play(task)
        else:
            self._send_log(*((result.log, result.beliefs) if result else (None, None)))

    def _start_play(self, task: MDPTask) -> None:
        self.play = Play(task, self.played.setdefault(task.fingerprint, []))
        self.play.change_player(self._player)
        left_out = len(self.play.episodes) - len(self.play.numbered_episodes())
        self.Warning.left_out(counted(left_out, "episode"), shown=bool(left_out))
        if self.choices["experiment"] and isinstance(task.builtin, Spaceship):
            self.play.start(Phase.EXPLORE)
        self.panel.set_play(self.play)
        self.panel.resume()
        self._send_play()

    def _send_play(self) -> None:
        if (play := self.play) is None:
            return
        self._player, log = play.player, play.log()
        self.choices["player"] = play.player if play.player in play.players else UNNAMED
        self.save_all_button.setVisible(bool(play.players - {play.player}))
        if log is not None:
            log.attributes[STILL_PLAYING] = not self.panel.has_finished
            log.attributes[MID_GAME] = self.panel.has_moved and not self.panel.has_finished
        self._send_log(log, play.stated_beliefs())

    def _send_log(self, log: Table | None, beliefs: Table | None) -> None:
        self.log_view.set_table(log)
        self.log_page.show_content(log is not None)
        self.clear_button.setEnabled(any(self.played.values()))
        self.Outputs.log.send(log)
        self.Outputs.beliefs.send(beliefs)

    def _clear_play(self) -> None:
        question = "Delete all that was played here, by every player and in every task?"
        if QMessageBox.question(self, self.name, question) == QMessageBox.Yes:
            self.played.clear()
            self.choices["player"] = UNNAMED
            self.restart()

    def _save_play(self) -> None:
        if self.play and self.play.player == UNNAMED:
            name, is_given = QInputDialog.getText(self, self.name, "Your name, for the log:")
            if not is_given or not name.strip():
                return
            self.play.claim_unnamed_play(" ".join(name.split()))
            self.panel.set_play(self.play)
            self._send_play()
        if self.play:
            # Not the player's name: namesakes would overwrite each other, and the workflow that
            # pools the logs keeps their file names.
            self.saving.save(f"log {token_hex(3)}", self.play.save)

    def _save_all_play(self) -> None:
        if self.play:
            self.saving.save(f"logs {token_hex(3)}", partial(self.play.save, everyone=True))

    def _save_task(self) -> None:
        if self.result is not None:
            name = self.choices["task"]
            self.saving.save("task" if name == OWN_SHEETS else name, self.result.task.save)

    def send_report(self) -> None:
        if self.result is None:
            return
        task = self.result.task
        items = {
            "Name": escape(task.name),
            "Size": task.size,
            "Game code": escape(getattr(task.builtin, "code", "")),
        }
        for each in task.builtin.numbers() if task.builtin else ():
            items[each.metadata["label"]] = str(getattr(task.builtin, each.name))
        self.report_items("Task", items)
        items = {"Source": self.log_box.currentText()}
        if self.choices["log"] == "simulate":
            items |= self.simulation_form.shown_values()
        elif self.choices["log"] == "file":
            items["Files"] = escape(listed(Path(path).name for path in self.log_picker.paths))
        self.report_items("Log", items | {"Actions": str(self.log_view.model().rowCount())})
        self.report_raw("Possible misconceptions", self.preview.table.as_html())

    def onDeleteWidget(self) -> None:
        self.saving.shutdown()
        self.panel.feedback.job.shutdown()
        super().onDeleteWidget()


def _finding(result: Result) -> str:
    finding = f"{result.task.title}: {result.task.size}."
    if result.log is not None:
        students = counted(len(set(result.log.get_column("Student"))), "student")
        finding += f" The log has {counted(len(result.log), 'move')} by {students}."
    return finding


if __name__ == "__main__":
    WidgetPreview(OWMDPTask).run()
