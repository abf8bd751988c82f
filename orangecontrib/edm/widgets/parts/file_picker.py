"""Choosing or dropping a file, remembered so that a moved workflow still finds it."""

import os
from collections.abc import Callable
from pathlib import Path

from AnyQt.QtCore import QEvent, QObject, Signal
from AnyQt.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QStyle, QWidget
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.widgets.parts.style import plain_tooltip


class FilePicker(QWidget):
    """Keeps a path in a widget's setting, declared as ``Setting({}, schema_only=True)``.

    The setting holds the path as text, in full and relative to the workflow's folder.
    """

    changed = Signal()

    def __init__(
        self,
        widget: OWWidget,
        setting: str,
        *,
        file_types: str,
        prompt: str = "Choose or drop a file",
        folders: bool = False,
        optional: bool = False,
        takes_drops: bool = True,
    ) -> None:
        """With `takes_drops`, a file dropped anywhere on the widget's window comes here."""
        super().__init__()
        self._widget, self._setting, self._file_types = widget, setting, file_types
        self._prompt = prompt
        self._name = QLineEdit(readOnly=True, placeholderText=prompt, acceptDrops=False)
        self.setLayout(QHBoxLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().addWidget(self._name, 1)
        self._add_button("File…", "Choose a file.", self._ask_for_file)
        if folders:
            self._add_button("Folder…", "Choose a folder.", self._ask_for_folder)
        self._add_icon(QStyle.SP_BrowserReload, "Read it again.", self.changed.emit)
        if optional:
            self._add_icon(QStyle.SP_DialogCloseButton, "Use no file.", lambda: self.choose(""))
        for target in (self, widget) if takes_drops else (self,):
            target.setAcceptDrops(True)
            target.installEventFilter(self)
        self.path = self._locate()
        self.remember()

    def choose(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path) if path else ""
        self.remember()
        self.changed.emit()

    def remember(self) -> None:
        """Write the path to the setting, relative to where the workflow is now."""
        self._name.setText(Path(self.path).name)
        self._name.setCursorPosition(0)
        self._name.setToolTip(plain_tooltip(self.path or self._prompt))
        stored = {"absolute": Path(self.path).as_posix()} if self.path else {}
        folder = self._workflow_folder()
        # On Windows there is no relative path from one drive to another.
        if self.path and folder and Path(folder).drive == Path(self.path).drive:
            stored["relative"] = Path(os.path.relpath(self.path, folder)).as_posix()
        setattr(self._widget, self._setting, stored)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.DragEnter, QEvent.DragMove, QEvent.Drop):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) != 1:
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Drop:
            self.choose(paths[0])
        return True

    def _workflow_folder(self) -> str:
        return self._widget.workflowEnv().get("basedir") or ""

    def _locate(self) -> str:
        stored = getattr(self._widget, self._setting)
        if not stored:
            return ""
        absolute = stored.get("absolute", "")
        folder = self._workflow_folder()
        if not folder:
            return absolute
        beside = os.path.normpath(Path(folder, stored.get("relative") or Path(absolute).name))
        return absolute if os.path.exists(absolute) and not os.path.exists(beside) else beside

    def _start_folder(self) -> str:
        return os.path.dirname(self.path) or self._workflow_folder() or str(Path.home())

    def _ask_for_file(self) -> None:
        types = f"{self._file_types};;All files (*)"
        path, _ = QFileDialog.getOpenFileName(self, "Open", self._start_folder(), types)
        if path:
            self.choose(path)

    def _ask_for_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open", self._start_folder()):
            self.choose(path)

    def _add_button(self, text: str, tooltip: str, action: Callable[[], None]) -> QPushButton:
        button = QPushButton(text, toolTip=tooltip, autoDefault=False)
        button.clicked.connect(lambda: action())
        self.layout().addWidget(button)
        return button

    def _add_icon(
        self, icon: QStyle.StandardPixmap, tooltip: str, action: Callable[[], None]
    ) -> None:
        self._add_button("", tooltip, action).setIcon(self.style().standardIcon(icon))
