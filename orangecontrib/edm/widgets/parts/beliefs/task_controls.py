"""The settings of MDP Task, and the controls that choose its task and its log."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from AnyQt.QtGui import QDropEvent
from AnyQt.QtWidgets import QPushButton, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg

from orangecontrib.edm.api.beliefs.logs import draft_task
from orangecontrib.edm.api.beliefs.task import (
    OWN_SHEETS,
    MDPTask,
    builtin_task,
    read_task,
)
from orangecontrib.edm.core.beliefs.tasks.builtin.choice import BUILTINS
from orangecontrib.edm.core.beliefs.tasks.builtin.equations import Equations
from orangecontrib.edm.core.beliefs.tasks.builtin.spaceship import Spaceship
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.beliefs.controls import Form
from orangecontrib.edm.widgets.parts.beliefs.saving import WorkbookSaver
from orangecontrib.edm.widgets.parts.beliefs.task_forms import simulation_form, task_form
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.encodings import EncodingChoice
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.style import push_button

SHEETS = "Tables (*.xlsx *.xls *.ods *.csv *.tsv *.txt *.gz *.zip)"
TASKS = {name.title(): name for name in BUILTINS} | {"My own sheets": OWN_SHEETS}
LOGS = {"Simulate a class": "simulate", "Play": "play", "Read files": "file"}


class TaskControls(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    class Warning(BackgroundWidget.Warning):
        not_saved = Msg("{}")

    class Information(BackgroundWidget.Information):
        saved = Msg("Saved {}.")

    choices = Setting(
        {"task": "spaceship", "log": "simulate", "player": "Me", "experiment": False},
        schema_only=True,
    )
    task_settings = Setting({}, schema_only=True)  # by built-in task
    simulation = Setting({}, schema_only=True)
    task_file = Setting({}, schema_only=True)
    beliefs_file = Setting({}, schema_only=True)
    log_file = Setting({}, schema_only=True)
    encoding = Setting(None, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.task_sheet: Table | None = None
        self.beliefs_sheet: Table | None = None
        # Kept while only the log changes: a task holds on to its solution.
        self._loaded: MDPTask | None = None
        self.saving = WorkbookSaver(self)
        self.setAcceptDrops(True)
        self._add_task_box()
        self._add_log_box()
        self.encodings = EncodingChoice(self.encoding, self._set_encoding)
        expert_box(self.controlArea, "Text encoding").layout().addWidget(self.encodings)
        gui.rubber(self.controlArea)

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

    def _add_task_box(self) -> None:
        box = gui.vBox(self.controlArea, "Task")
        box.setFixedWidth(290)
        form = Form(self.choices, self._reload)
        self.task_box = form.choice("task", "", "The game that students play.", TASKS)
        self.task_picker = self._picker("task_file", "Task sheet or workbook")
        self.beliefs_picker = self._picker("beliefs_file", "Beliefs sheet", optional=True)
        self._task_path = self.task_picker.path
        self.task_picker.changed.connect(self._task_file_chosen)
        self.beliefs_picker.changed.connect(self._reload)
        self.task_forms = {
            name: task_form(kind, self.task_settings.setdefault(name, {}), self._reload)
            for name, kind in BUILTINS.items()
            if kind.numbers()
        }
        self.code_form = Form(self.choices, self._reload)
        tooltip = "Any word shuffles the buttons, in the same way for everyone who types it."
        self.code_form.text("code", "Game code", tooltip, "from your leader")
        tooltip = "Save an equation-solving task as a workbook, to edit into your own."
        self.template_button = push_button("Save Template…", tooltip, self._save_template)
        tooltip = "Save the task as a workbook, to read or to make your own task from."
        self.save_button = QPushButton("Save as Sheets…", toolTip=tooltip, autoDefault=False)
        parts = self.task_picker, self.beliefs_picker, *self.task_forms.values()
        _stack(box, form, *parts, self.code_form, self.template_button, self.save_button)

    def _add_log_box(self) -> None:
        box = gui.vBox(self.controlArea, "Log")
        box.setFixedWidth(290)
        form = Form(self.choices, self.restart)
        self.log_box = form.choice("log", "", "Where the students' actions come from.", LOGS)
        self.simulation_form = simulation_form(self.simulation, self.restart)

        self.play_form = play = Form(self.choices, self.restart)
        play.choice(
            "experiment",
            "",
            "In the published experiment, people explored freely, then typed whole flights in "
            "advance. Only those plans are logged.",
            {"See every move": False, "Explore, then plan a flight": True},
        )
        tooltip = "Save the play of all who used this computer in one file, for the leader."
        self.save_all_button = QPushButton("Save Everyone's Logs…", autoDefault=False)
        play.add("save all", "", tooltip, self.save_all_button)
        tooltip = "Delete all that was played here, which is otherwise saved with the workflow."
        self.clear_button = QPushButton("Clear Log…", toolTip=tooltip, autoDefault=False)

        self.log_picker = self._picker("log_file", "Logs", folders=True, several=True)
        self._log_paths = self.log_picker.paths
        self.log_picker.changed.connect(self._logs_chosen)
        tooltip = "Count what followed each action, and save that as a Task sheet to finish."
        self.draft_button = push_button("Draft a Task Sheet…", tooltip, self._save_draft)
        files = self.log_picker, self.draft_button
        _stack(box, form, self.simulation_form, play, *files, self.clear_button)

    def _picker(self, setting: str, prompt: str, **options: bool) -> FilePicker:
        return FilePicker(
            self, setting, file_types=SHEETS, prompt=prompt, takes_drops=False, **options
        )

    def _task_file_chosen(self) -> None:
        if self._task_path not in ("", self.task_picker.path):
            # The last task's beliefs would silently stand in for those of the new workbook.
            self.beliefs_picker.path = ""
            self.beliefs_picker.remember()
            self._forget_encoding()
        self._task_path = self.task_picker.path
        self._use_own_sheets()

    def _logs_chosen(self) -> None:
        if self._log_paths and self._log_paths != self.log_picker.paths:
            self._forget_encoding()
        self._log_paths = self.log_picker.paths
        if self.choices["log"] == "file":
            self.restart()
        else:
            self.log_box.setCurrentIndex(list(LOGS.values()).index("file"))

    def _forget_encoding(self) -> None:
        self.encoding = None
        self.encodings.show_encoding(None)

    def _set_encoding(self, encoding: object) -> None:
        self.encoding = encoding
        self._reload()

    def _use_own_sheets(self) -> None:
        if self.choices["task"] == OWN_SHEETS:
            self._reload()
        else:
            self.task_box.setCurrentIndex(list(TASKS.values()).index(OWN_SHEETS))

    def _reload(self) -> None:
        self._loaded = None
        self.restart()

    def _loader(self) -> Callable[[Progress], MDPTask] | None:
        name, loaded = self.choices["task"], self._loaded
        if loaded is not None:
            return lambda _progress: loaded
        if name != OWN_SHEETS:
            settings = dict(self.task_settings.get(name, {}))
            if name == Spaceship.name:
                settings["code"] = self.choices.get("code", "")
            return lambda _progress: builtin_task(name, **settings)
        task = self.task_picker.path or None if self.task_sheet is None else self.task_sheet
        beliefs = (
            self.beliefs_picker.path or None if self.beliefs_sheet is None else self.beliefs_sheet
        )
        if task is None:
            return None
        read = partial(read_task, task, beliefs, encoding=self.encoding, warn=False)
        return lambda progress: read(progress=progress)

    def _show_controls(self) -> None:
        name, source = self.choices["task"], self.choices["log"]
        shown: dict[QWidget, bool] = {
            **{form: name == its_name for its_name, form in self.task_forms.items()},
            self.task_picker: name == OWN_SHEETS,
            self.beliefs_picker: name == OWN_SHEETS,
            self.template_button: name == OWN_SHEETS,
            self.save_button: source != "play",
            self.code_form: name == Spaceship.name,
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

    def _save_template(self) -> None:
        self.saving.save("my task", builtin_task(Equations.name).save)

    def _save_draft(self) -> None:
        self.saving.save("draft task", partial(draft_task, self.log_picker.paths))


def _stack(box: QWidget, *controls: QWidget) -> None:
    for control in controls:
        box.layout().addWidget(control)
