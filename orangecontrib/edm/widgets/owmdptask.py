from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from AnyQt.QtGui import QDropEvent
from AnyQt.QtWidgets import QInputDialog, QMessageBox
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm.api import Progress, counted, part_of
from orangecontrib.edm.api.beliefs.logs import action_log_reading, draft_task
from orangecontrib.edm.api.beliefs.task import (
    BUILTINS,
    MID_GAME,
    OWN_SHEETS,
    STILL_PLAYING,
    UNNAMED,
    MDPTask,
    Phase,
    Play,
    Spaceship,
    TaskPreview,
    builtin_task,
    read_task,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs import add_options, chosen, fill_half_of_screen
from orangecontrib.edm.widgets.parts.beliefs.play_panel import PlayPanel
from orangecontrib.edm.widgets.parts.beliefs.preview_page import ContentOrMistakes, PreviewPage
from orangecontrib.edm.widgets.parts.controls import keep_western_default
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    encoding_option,
    number_option,
    saved,
    text_option,
)
from orangecontrib.edm.widgets.parts.style import ContentOrHint, column_of, push_button, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

BOX_WIDTH = 290  # pixels, whichever controls are shown
SHEETS = "Tables (*.xlsx *.xls *.ods *.csv *.tsv *.txt *.gz *.zip)"
NO_SHEETS = (
    "Choose a workbook with a Task and a Beliefs sheet, a file for each, or connect them as "
    "tables. To write your own, press Save Template and edit the equation-solving task."
)
TASK = choice_option(
    Spaceship.name,
    "",
    "The game that students play.",
    {name.title(): name for name in BUILTINS} | {"My own sheets": OWN_SHEETS},
)
CODE = text_option(
    "",
    "Game code",
    "Any word shuffles the buttons, in the same way for everyone who types it.",
    prompt="from your leader",
)
LOG = choice_option(
    "simulate",
    "",
    "Where the students' actions come from.",
    {"Simulate a class": "simulate", "Play": "play", "Read files": "file"},
)
EXPERIMENT = choice_option(
    False,
    "",
    "In the published experiment, people explored freely, then typed whole flights in advance. "
    "Only those plans are logged.",
    {"See every move": False, "Explore, then plan a flight": True},
)
SHARES = {"none": 0} | {f"{share:.0%}": share for share in (0.25, 0.5, 0.75, 1.0)}
SIMULATION = {
    "students": number_option(30, "Students", "How many students to simulate.", 1, 100_000),
    "episodes": number_option(6, "Episodes", "How many times each student plays.", 1, 100),
    "planned": choice_option(
        False,
        "They",
        "Whether students see where each action took them before they choose the next.",
        {"see every move": False, "plan in advance": True},
    ),
    "correct": choice_option(
        None,
        "Beliefs",
        "How often a student holds the correct belief about a topic.",
        {"drawn from the prior": None} | {f"{p:.0%} correct": p for p in (0.5, 0.7, 0.9, 1.0)},
    ),
    "learners": choice_option(
        0,
        "Learners",
        "The share of students who put all their beliefs right halfway through their episodes.",
        SHARES,
    ),
    "recovering": choice_option(
        0,
        "Recover",
        "The share of students who try a faulty rule first in each episode, and drop it once they "
        "see it fail.",
        SHARES,
    ),
    "betas": choice_option(
        None,
        "Sureness",
        "How surely students choose what they think is best (beta).",
        {"mixed": None, "0, at random": 0} | {str(b): b for b in (0.25, 0.5, 1, 2, 4, 8)},
    ),
    "seed": number_option(0, "Seed", "Another number gives another class.", 0, 999_999),
}


class TaskWithLog(NamedTuple):
    task: MDPTask
    preview: TaskPreview
    log: Table | None = None
    beliefs: Table | None = None
    students: Table | None = None
    notes: tuple[str, ...] = ()


class OWMDPTask(BackgroundWidget):
    name = "MDP Task"
    description = "Choose or describe a game, then simulate a class, play it or read a log of it."
    icon = "icons/mdp-task.svg"
    priority = 210
    keywords = (
        "markov decision process, game, puzzle, spaceship, microbe, equations, simulate, play, "
        "action log, pool logs, misconception"
    )
    graph_name = "preview.diagram"
    window_size = (1120, 640)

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
        left_out = Msg("Left out, as the sheets no longer allow their moves: {} played earlier.")

    settings_version = 3
    choices = saved(
        {"task": Spaceship.name, "log": "simulate", "player": UNNAMED, "experiment": False}
    )
    task_settings = saved({})  # by built-in task
    simulation = saved({})
    task_file = saved({})
    beliefs_file = saved({})
    log_file = saved({})
    encoding = encoding_option()
    played = saved({})  # episodes, by the task that they were played in

    def __init__(self) -> None:
        super().__init__()
        self.task_sheet: Table | None = None
        self.beliefs_sheet: Table | None = None
        self.result: TaskWithLog | None = None
        # This is kept while only the log changes, since a task holds on to its solution.
        self._loaded: TaskWithLog | None = None
        self._player = self.choices["player"]  # The setting names only someone who has played.
        self.setAcceptDrops(True)
        self.fields: dict[str, Any] = {}
        # Each control that is not always shown, with the task or the source of logs that it is for.
        self._shown_for: dict[Any, tuple[str, ...]] = {}
        self._add_task_box()
        self._add_log_box()
        self.expert_options().add("encoding", on_change=self._reload)

        self.panel, self.log_view, self.preview = PlayPanel(), TableView(), PreviewPage()
        self.panel.recorded.connect(self._send_play)
        self.panel.save_asked.connect(self._save_play)
        self.log_page = ContentOrHint(self.log_view, "There is no log yet. Play, or choose a file.")
        self.tabs = tabs_of({"Play": self.panel, "Log": self.log_page, "Preview": self.preview})
        self.content = ContentOrMistakes(column_of(self.finding, self.tabs), "")
        self.mainArea.layout().addWidget(self.content)
        self.controlArea.layout().addStretch(1)
        self.restart()

    def _add_task_box(self) -> None:
        self._box = self.option_box("Task")
        self._box.setFixedWidth(BOX_WIDTH)
        self._add_options({"task": TASK}, self.choices, self._reload)
        self.task_picker = self._add_picker("task_file", "Task sheet or workbook", OWN_SHEETS)
        self.beliefs_picker = self._add_picker(
            "beliefs_file", "Beliefs sheet", OWN_SHEETS, optional=True
        )
        self._task_path = self.task_picker.path
        self.task_picker.changed.connect(self._task_file_chosen)
        self.beliefs_picker.changed.connect(self._reload)
        for name, kind in BUILTINS.items():
            options = {key: number_option(*about) for key, about in kind.numbers().items()}
            if options:
                self._add_options(
                    options, self.task_settings.setdefault(name, {}), self._reload, name
                )
        self._add_options({"code": CODE}, self.choices, self._reload, Spaceship.name)
        tooltip = "Save an equation-solving task as a workbook, to edit into your own."
        self.template_button = self._add_button(
            "Save Template…", tooltip, self._save_template, OWN_SHEETS
        )
        tooltip = "Save the task as a workbook, to read or to make your own task from."
        self.save_button = self._add_button("Save as Sheets…", tooltip, self._save_task)

    def _add_log_box(self) -> None:
        self._box = self.option_box("Log")
        self._box.setFixedWidth(BOX_WIDTH)
        self._add_options({"log": LOG}, self.choices, self.restart)
        self._add_options(SIMULATION, self.simulation, self.restart, "simulate")
        self._add_options(
            {"experiment": EXPERIMENT}, self.choices, self.restart, "play", Spaceship.name
        )
        self.log_picker = self._add_picker("log_file", "Logs", "file", folders=True, several=True)
        self._log_paths = self.log_picker.paths
        self.log_picker.changed.connect(self._logs_chosen)
        tooltip = "Count what followed each action, and save that as a Task sheet to finish."
        self.draft_button = self._add_button(
            "Draft a Task Sheet…", tooltip, self._save_draft, "file"
        )
        tooltip = "Save the play of all who used this computer in one file, for the leader."
        self.save_all_button = self._add_button(
            "Save Everyone's Logs…", tooltip, self._save_all_play, "play"
        )
        tooltip = "Delete all that was played here, which is otherwise saved with the workflow."
        self.clear_button = self._add_button("Clear Log…", tooltip, self._clear_play)

    def _add_options(self, options: Any, values: Any, changed: Any, *shown_for: str) -> None:
        controls = add_options(self._box, options, values, changed)
        self.fields |= controls
        self._shown_for |= dict.fromkeys(controls.values(), shown_for)

    def _add_picker(self, setting: str, prompt: str, shown_for: str, **options: bool) -> FilePicker:
        picker = FilePicker(
            self, setting, file_types=SHEETS, prompt=prompt, takes_drops=False, **options
        )
        self._box.add_row(picker)
        self._shown_for[picker] = (shown_for,)
        return picker

    def _add_button(self, text: str, tooltip: str, action: Any, *shown_for: str) -> Any:
        button = push_button(text, tooltip, action)
        self._box.add_row(button)
        self._shown_for[button] = shown_for
        return button

    def _show_controls(self) -> None:
        name, source = self.choices["task"], self.choices["log"]
        self.fields["task"].show_value(name)
        self.fields["log"].show_value(source)
        for control, needed in self._shown_for.items():
            control.parent().show_row(control, {name, source}.issuperset(needed))
        self.save_button.setVisible(source != "play")  # The sheets would give the answers away.
        self.clear_button.setVisible(source == "play" or any(self.played.values()))
        self.task_picker.setEnabled(self.task_sheet is None)
        self.beliefs_picker.setEnabled(self.beliefs_sheet is None)
        self.draft_button.setEnabled(bool(self.log_picker.path))

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version < 2:  # each version of the user's sheets had a log of its own
            played = settings.get("played", {})
            for key in [key for key in played if key.startswith("sheets ")]:
                played.setdefault(OWN_SHEETS, []).extend(played.pop(key))
        if version < 3:
            keep_western_default(settings, "task_file", "beliefs_file", "log_file")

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
        if self.task_sheet is not None or self.beliefs_sheet is not None:
            self.choices["task"] = OWN_SHEETS
        self._reload()

    def dragEnterEvent(self, event: QDropEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Several files or a folder are logs, as is one file while logs are being asked for."""
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        wants_logs = self.choices["log"] == "file" and self.choices["task"] != OWN_SHEETS
        if wants_logs or len(paths) > 1 or Path(paths[0]).is_dir():
            self.log_picker.choose(*paths)
        else:
            self.task_picker.choose(*paths)

    def _task_file_chosen(self) -> None:
        if self._task_path not in ("", self.task_picker.path):
            # The last task's beliefs would silently stand in for those of the new workbook.
            self.beliefs_picker.path = ""
            self.beliefs_picker.remember()
            self.encoding = None
        self._task_path = self.task_picker.path
        self.choices["task"] = OWN_SHEETS
        self._reload()

    def _logs_chosen(self) -> None:
        if self._log_paths and self._log_paths != self.log_picker.paths:
            self.encoding = None
        self._log_paths = self.log_picker.paths
        self.choices["log"] = "file"
        self.restart()

    def _reload(self) -> None:
        self._loaded = None
        self.restart()

    def restart(self) -> None:
        self.Information.saved.clear()
        self.Warning.clear()
        self._show_controls()
        self.panel.pause(True)  # A move made now would be sent with a task that is being replaced.
        name, source, paths = self.choices["task"], self.choices["log"], self.log_picker.paths
        loaded, encoding, options = self._loaded, self.encoding, chosen(SIMULATION, self.simulation)
        settings = dict(self.task_settings.get(name, {}))
        if name == Spaceship.name:
            settings["code"] = self.choices.get("code", "")
        task_sheet = _table_or_path(self.task_sheet, self.task_picker)
        beliefs_sheet = _table_or_path(self.beliefs_sheet, self.beliefs_picker)
        lacks_sheets = name == OWN_SHEETS and task_sheet is None
        self.content.hint.setText(NO_SHEETS if lacks_sheets else "")
        if lacks_sheets:
            self.clear()
            return

        def job(progress: Progress) -> TaskWithLog:
            if loaded:
                task = loaded.task
            elif name == OWN_SHEETS:
                task = read_task(
                    task_sheet, beliefs_sheet, encoding=encoding, warn=False, progress=progress
                )
            else:
                task = builtin_task(name, **settings)
            preview = loaded.preview if loaded else task.preview(part_of(progress, 0, 0))
            if source == "simulate":
                return TaskWithLog(
                    task, preview, *task.simulate_class(**options, progress=progress)
                )
            if source == "file" and paths:
                log, stated, notes = action_log_reading(
                    paths, task, encoding=encoding, progress=progress
                )
                return TaskWithLog(task, preview, log, stated, notes=tuple(notes))
            return TaskWithLog(task, preview)

        self.run(job)

    def show_result(self, result: TaskWithLog | None) -> None:
        is_new = not (result and self._loaded)
        self.result = self._loaded = result
        if is_new:
            self.send_from(result, "task")
        self.send_from(result, "students")
        self.content.show_content(result is not None)
        self.save_button.setEnabled(result is not None)
        self.save_all_button.hide()
        if result is None:
            self._send_log(None, None)
            return
        task, is_played = result.task, self.choices["log"] == "play"
        if is_new:
            self.preview.show_preview(result.preview)
        notes = [*task.core.notes, *result.notes, *([] if task.builtin else result.preview.notes)]
        self.Warning.notes("\n".join(notes), shown=bool(notes))
        self.tabs.setTabVisible(0, is_played)
        self.tabs.setTabVisible(2, not is_played)  # Preview would give the answers away.
        self.finding.setText("" if is_played else _finding(result))
        if is_played:
            self._start_play(task)
        else:
            self.tabs.setCurrentWidget(
                self.preview if is_new and not task.builtin else self.log_page
            )
            self._send_log(result.log, result.beliefs)

    def _start_play(self, task: MDPTask) -> None:
        play = Play(task, self.played.setdefault(task.fingerprint, []))
        play.change_player(self._player)
        left_out = sum(not play.is_possible(episode) for episode in play.episodes)
        self.Warning.left_out(counted(left_out, "episode"), shown=bool(left_out))
        if self.choices["experiment"] and isinstance(task.builtin, Spaceship):
            play.start(Phase.EXPLORE)
        self.tabs.setCurrentWidget(self.panel)
        self.panel.pause(False)
        self.panel.set_play(play)

    def _send_play(self) -> None:
        play, is_playing = self.panel.play, not self.panel.has_finished
        self._player, log = play.player, play.log()
        self.choices["player"] = play.player if play.player in play.players else UNNAMED
        self.save_all_button.setVisible(bool(play.players - {play.player}))
        if log is not None:
            log.attributes |= {
                STILL_PLAYING: is_playing,
                MID_GAME: is_playing and self.panel.has_moved,
            }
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
        play = self.panel.play
        if play.player == UNNAMED:
            name, is_given = QInputDialog.getText(self, self.name, "Your name, for the log:")
            if not is_given or not name.strip():
                return
            play.claim_unnamed_play(" ".join(name.split()))
            self.panel.show_player()
        # The file is not named after the player: namesakes would overwrite each other, and the
        # workflow that pools the logs keeps their file names.
        self._save(f"log {token_hex(3)}", play.save)

    def _save_all_play(self) -> None:
        self._save(f"logs {token_hex(3)}", partial(self.panel.play.save, everyone=True))

    def _save_task(self) -> None:
        if self.result:
            self._save(self.choices["task"].replace(OWN_SHEETS, "task"), self.result.task.save)

    def _save_template(self) -> None:
        self._save("my task", builtin_task("equations").save)

    def _save_draft(self) -> None:
        self._save("draft task", partial(draft_task, self.log_picker.paths))

    def _save(self, name: str, write: Any) -> None:
        self.save_file(
            "Save", f"{name}.xlsx", lambda path, progress: write(path, progress=progress)
        )

    def report_result(self) -> None:
        if self.choices["log"] == "file":
            self.report_lines(("File", Path(path).name) for path in self.log_picker.paths)
        self.report_view("Possible misconceptions", self.preview.table)

    def onDeleteWidget(self) -> None:
        self.panel.job.shutdown()
        super().onDeleteWidget()


def _table_or_path(table: Table | None, picker: FilePicker) -> Any:
    """A connected table takes the place of a chosen file."""
    return (picker.path or None) if table is None else table


def _finding(result: TaskWithLog) -> str:
    finding = f"{result.task.title}: {result.task.size}."
    if result.log is not None:
        students = counted(len(set(result.log.get_column("Student"))), "student")
        finding += f" The log has {counted(len(result.log), 'move')} by {students}."
    return finding


if __name__ == "__main__":
    WidgetPreview(OWMDPTask).run()
