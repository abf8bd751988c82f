from collections.abc import Callable
from dataclasses import fields
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QTabWidget, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api.beliefs.logs import draft_task, read_action_log
from orangecontrib.edm.api.beliefs.play import Play
from orangecontrib.edm.api.beliefs.task import OWN_SHEETS, MDPTask, builtin_task, read_task
from orangecontrib.edm.core.beliefs.play.game import Phase
from orangecontrib.edm.core.beliefs.tasks.builtin import BUILTINS, Spaceship
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs.controls import Form, button
from orangecontrib.edm.widgets.parts.beliefs.play_panel import PlayPanel
from orangecontrib.edm.widgets.parts.beliefs.side_job import SideJob
from orangecontrib.edm.widgets.parts.beliefs.task_forms import simulation_form, task_form
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.style import plain_label
from orangecontrib.edm.widgets.parts.table_view import TableView

SHEETS = "Tables (*.xlsx *.csv *.tsv *.txt *.gz *.zip)"
TASKS = {name.title(): name for name in BUILTINS} | {"My own sheets": OWN_SHEETS}
LOGS = {"Simulate a class": "simulate", "Play": "play", "Read a file": "file"}
NO_SHEETS = (
    "Choose a workbook with a Task and a Beliefs sheet, a file for each, or connect them as "
    "tables. For sheets to start from, pick a built-in task and press Save as Sheets."
)


class Result(NamedTuple):
    task: MDPTask
    log: Table | None = None
    beliefs: Table | None = None
    students: Table | None = None


class OWMDPTask(BackgroundWidget):
    name = "MDP Task"
    description = "Choose or describe a game, then simulate a class, play it or read a log of it."
    icon = "icons/mdp-task.svg"
    priority = 210
    keywords = "markov decision process, game, spaceship, microbe, simulate, play, action log"

    class Inputs:
        task_sheet = Input("Task Sheet", Table)
        beliefs_sheet = Input("Beliefs Sheet", Table)

    class Outputs:
        task = Output("Task", MDPTask)
        log = Output("Log", Table, default=True, dynamic=False)
        beliefs = Output("Known Beliefs", Table, dynamic=False)
        students = Output("Simulated Students", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        notes = Msg("{}")
        not_saved = Msg("{}")
        left_out = Msg("Left out, as the sheets no longer allow their moves: {} played earlier.")

    class Information(BackgroundWidget.Information):
        saved = Msg("Saved {}.")

    settings_version = 2
    choices = Setting(
        {"task": "spaceship", "log": "simulate", "player": "Me", "experiment": False},
        schema_only=True,
    )
    task_settings = Setting({}, schema_only=True)  # by built-in task
    simulation = Setting({}, schema_only=True)
    played = Setting({}, schema_only=True)  # episodes, by the task that they were played in
    task_file = Setting({}, schema_only=True)
    beliefs_file = Setting({}, schema_only=True)
    log_file = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.task_sheet: Table | None = None
        self.beliefs_sheet: Table | None = None
        self.result: Result | None = None
        self.play: Play | None = None
        # Kept while only the log changes: a task holds on to its solution.
        self._loaded: MDPTask | None = None
        self.saving = SideJob(self.Information.saved, self.Warning.not_saved)
        self._add_task_box()
        self._add_log_box()
        gui.rubber(self.controlArea)

        self.panel, self.log_view, self.beliefs_view = PlayPanel(), TableView(), TableView()
        self.panel.recorded.connect(self._send_play)
        self.log_page = ContentOrHint(self.log_view, "There is no log yet. Play, or choose a file.")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.panel, "Play")
        self.tabs.addTab(self.log_page, "Log")
        self.tabs.addTab(self.beliefs_view, "Possible beliefs")
        self.content = ContentOrHint(self.tabs, "")
        self.mainArea.layout().addWidget(self.content)
        self._reload()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version < 2:  # each version of the user's sheets had a log of its own
            played = settings.get("played", {})
            for key in [key for key in played if key.startswith("sheets ")]:
                played.setdefault(OWN_SHEETS, []).extend(played.pop(key))

    def sizeHint(self) -> QSize:
        return QSize(1020, 620)

    def _add_task_box(self) -> None:
        box = gui.vBox(self.controlArea, "Task")
        box.setFixedWidth(290)
        form = Form(self.choices, self._reload)
        self.task_box = form.choice("task", "", "The game that students play.", TASKS)
        self.task_picker = self._picker("task_file", "Task sheet or workbook", takes_drops=True)
        self.beliefs_picker = self._picker("beliefs_file", "Beliefs sheet")
        self.task_picker.changed.connect(self._use_own_sheets)
        self.beliefs_picker.changed.connect(self._reload)
        self.task_forms = {
            name: task_form(kind, self.task_settings.setdefault(name, {}), self._reload)
            for name, kind in BUILTINS.items()
        }
        self.size_label = plain_label()
        tooltip = "Save the task as a workbook, to read or to make your own task from."
        self.save_button = button("Save as Sheets…", tooltip, self._save_task)
        parts = self.task_picker, self.beliefs_picker, *self.task_forms.values()
        _stack(box, form, *parts, self.size_label, self.save_button)

    def _add_log_box(self) -> None:
        box = gui.vBox(self.controlArea, "Log")
        form = Form(self.choices, self.restart)
        self.log_box = form.choice("log", "", "Where the students' actions come from.", LOGS)
        self.simulation_form = simulation_form(self.simulation, self.restart)

        self.play_form = play = Form(self.choices, self.restart)
        name = QLineEdit(self.choices["player"], maxLength=60)
        name.editingFinished.connect(lambda: play.set("player", name.text().strip() or "Me"))
        play.add("player", "Player", "Type a new name to add a player to the log.", name)
        play.choice(
            "experiment",
            "",
            "In the published experiment, people explored freely, then typed whole flights in "
            "advance. Only those plans are logged.",
            {"See every move": False, "Explore, then plan a flight": True},
        )
        tooltip = "Delete what all players have played in this task."
        self.clear_button = button("Clear Log…", tooltip, self._clear_play)
        play.layout().addRow(self.clear_button)

        self.log_picker = self._picker("log_file", "Log of actions")
        self.log_picker.changed.connect(self.restart)
        tooltip = "Count what followed each action, and save that as a Task sheet to finish."
        self.draft_button = button("Draft a Task Sheet…", tooltip, self._save_draft)
        _stack(box, form, self.simulation_form, play, self.log_picker, self.draft_button)

    def _picker(self, setting: str, prompt: str, takes_drops: bool = False) -> FilePicker:
        optional = setting == "beliefs_file"
        return FilePicker(
            self,
            setting,
            file_types=SHEETS,
            prompt=prompt,
            optional=optional,
            takes_drops=takes_drops,
        )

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

    def _use_own_sheets(self) -> None:
        if self.choices["task"] == OWN_SHEETS:
            self._reload()
        else:
            self.task_box.setCurrentIndex(list(TASKS.values()).index(OWN_SHEETS))

    def _reload(self) -> None:
        self._loaded = None
        self.restart()

    def restart(self) -> None:
        self.Information.saved.clear()
        self.Warning.not_saved.clear()
        self.Warning.left_out.clear()
        self._show_controls()
        # A move made now would be sent with a task that is being replaced.
        self.panel.setEnabled(False)
        load, source, path = self._loader(), self.choices["log"], self.log_picker.path
        self.content.hint.setText("" if load else NO_SHEETS)
        if load is None:
            self.clear()
            return
        options = dict(self.simulation)

        def job(progress: Progress) -> Result:
            task = load(progress)
            if source == "simulate":
                return Result(task, *task.simulate_class(**options, progress=progress))
            if source == "file" and path:
                return Result(task, read_action_log(path, progress=progress))
            return Result(task)

        self.run(job)

    def _loader(self) -> Callable[[Progress], MDPTask] | None:
        name, loaded = self.choices["task"], self._loaded
        if loaded is not None:
            return lambda _progress: loaded
        if name != OWN_SHEETS:
            settings = dict(self.task_settings[name])
            return lambda _progress: builtin_task(name, **settings)
        task = self.task_picker.path or None if self.task_sheet is None else self.task_sheet
        beliefs = (
            self.beliefs_picker.path or None if self.beliefs_sheet is None else self.beliefs_sheet
        )
        if task is None:
            return None
        return lambda progress: read_task(task, beliefs, warn=False, progress=progress)

    def _show_controls(self) -> None:
        name, source = self.choices["task"], self.choices["log"]
        shown: dict[QWidget, bool] = {
            **{form: name == its_name for its_name, form in self.task_forms.items()},
            self.task_picker: name == OWN_SHEETS,
            self.beliefs_picker: name == OWN_SHEETS,
            self.simulation_form: source == "simulate",
            self.play_form: source == "play",
            self.play_form.controls["experiment"]: name == Spaceship.name,
            self.log_picker: source == "file",
            self.draft_button: source == "file",
        }
        for control, visible in shown.items():
            control.setVisible(visible)
        self.task_picker.setEnabled(self.task_sheet is None)
        self.beliefs_picker.setEnabled(self.beliefs_sheet is None)
        self.draft_button.setEnabled(bool(self.log_picker.path))

    def show_result(self, result: Result | None) -> None:
        before, self.result, self.play = self.result, result, None
        task = self._loaded = result.task if result else None
        if task is not (before.task if before else None):
            self.Outputs.task.send(task)
            self.beliefs_view.set_table(task.prior_table() if task else None)
        notes = task.core.notes if task else ()
        self.Warning.notes("\n".join(notes), shown=bool(notes))
        self.content.show_content(task is not None)
        self.size_label.setText(task.size if task else "")
        self.save_button.setEnabled(task is not None)
        self.Outputs.students.send(result.students if result else None)
        is_played = self.choices["log"] == "play"
        self.tabs.setTabVisible(0, is_played)
        self.tabs.setTabVisible(2, not is_played)  # it would give the answers away
        self.tabs.setCurrentIndex(0 if is_played else 1)
        if task is not None and is_played:
            self._start_play(task)
        else:
            self._send_log(*(result[1:3] if result else (None, None)))

    def _start_play(self, task: MDPTask) -> None:
        self.play = Play(task, self.played.setdefault(task.fingerprint, []))
        self.play.change_player(self.choices["player"])
        left_out = len(self.play.episodes) - len(self.play.numbered_episodes())
        self.Warning.left_out(counted(left_out, "episode"), shown=bool(left_out))
        if self.choices["experiment"] and isinstance(task.builtin, Spaceship):
            self.play.start(Phase.EXPLORE)
        self.panel.set_play(task, self.play)
        self.panel.setEnabled(True)
        self._send_play()

    def _send_play(self) -> None:
        if self.play is not None:
            self._send_log(self.play.log(), self.play.stated_beliefs())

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
            self.restart()

    def _save_task(self) -> None:
        if self.result is not None:
            name = self.choices["task"]
            self._save("task" if name == OWN_SHEETS else name, self.result.task.save)

    def _save_draft(self) -> None:
        self._save("draft task", partial(draft_task, self.log_picker.path))

    def _save(self, name: str, write: Callable[..., Any]) -> None:
        folder = Path(self.workflowEnv().get("basedir") or Path.home())
        dialog = QFileDialog(self, "Save", str(folder / f"{name}.xlsx"), "Excel workbook (*.xlsx)")
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix("xlsx")
        if not dialog.exec():
            return
        path = dialog.selectedFiles()[0]

        def job(progress: Progress) -> str:
            write(path, progress=progress)
            return Path(path).name

        self.Warning.not_saved.clear()
        self.Information.saved.clear()
        self.saving.run(job)

    def send_report(self) -> None:
        if self.result is None:
            return
        task = self.result.task
        items = {"Name": escape(task.name), "Size": task.size}
        for each in fields(task.builtin) if task.builtin else ():
            items[each.metadata["label"]] = str(getattr(task.builtin, each.name))
        self.report_items("Task", items)
        items = {"Source": self.log_box.currentText()}
        if self.choices["log"] == "simulate":
            items |= self.simulation_form.shown_values()
        elif self.choices["log"] == "file":
            items["File"] = escape(Path(self.log_picker.path).name)
        self.report_items("Log", items | {"Actions": str(self.log_view.model().rowCount())})
        self.report_raw("Possible beliefs", self.beliefs_view.as_html())

    def onDeleteWidget(self) -> None:
        self.saving.shutdown()
        super().onDeleteWidget()


def _stack(box: QWidget, *controls: QWidget) -> None:
    for control in controls:
        box.layout().addWidget(control)


if __name__ == "__main__":
    WidgetPreview(OWMDPTask).run()
