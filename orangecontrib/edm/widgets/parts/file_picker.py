"""Choosing or dropping a file, remembered so that a moved workflow still finds it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QEvent, QObject, Signal
from AnyQt.QtWidgets import QFileDialog, QLineEdit, QPushButton, QStyle, QWidget
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.widgets.parts.dialogs import ask_for_folder, start_folder
from orangecontrib.edm.widgets.parts.style import plain_tooltip, push_button, row_of


class FilePicker(QWidget):
    """Keeps a path in a widget's setting, declared as ``Setting({}, schema_only=True)``.

    The setting holds the path as text, in full and relative to the workflow's folder. Further
    paths are listed in the same form under "more".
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
        several: bool = False,
    ) -> None:
        """With `takes_drops`, a file dropped anywhere on the widget's window comes here."""
        super().__init__()
        self._widget, self._setting, self._file_types = widget, setting, file_types
        self._prompt, self._several = prompt, several
        self._name = QLineEdit(readOnly=True, placeholderText=prompt, acceptDrops=False)
        buttons = [push_button("File…", "Choose a file.", self._ask_for_file)]
        if folders:
            buttons.append(push_button("Folder…", "Choose a folder.", self._ask_for_folder))
        buttons.append(self._icon(QStyle.SP_BrowserReload, "Read it again.", self.changed.emit))
        if optional:
            buttons.append(self._icon(QStyle.SP_DialogCloseButton, "Use no file.", self.choose))
        row_of(self._name, *buttons, inside=self)
        for target in (self, widget) if takes_drops else (self,):
            target.setAcceptDrops(True)
            target.installEventFilter(self)
        stored = getattr(widget, setting)
        self.paths = [self._locate(each) for each in [stored, *stored.get("more", ())] if each]
        self.remember()

    @property
    def path(self) -> str:
        """The first of `paths`, or nothing."""
        return self.paths[0] if self.paths else ""

    @path.setter
    def path(self, path: str) -> None:
        self.paths = [path] if path else []

    def choose(self, *paths: str | os.PathLike[str]) -> None:
        self.paths = [os.path.abspath(path) for path in paths if path]
        self.remember()
        self.changed.emit()

    def remember(self) -> None:
        """Write the paths to the setting, relative to where the workflow is now."""
        self._name.setText(", ".join(Path(path).name for path in self.paths))
        self._name.setCursorPosition(0)
        self._name.setToolTip(plain_tooltip("\n".join(self.paths) or self._prompt))
        first, *more = [self._stored_form(path) for path in self.paths] or [{}]
        setattr(self._widget, self._setting, first | {"more": more} if more else first)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.DragEnter, QEvent.DragMove, QEvent.Drop):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths or (len(paths) > 1 and not self._several):
            return False
        event.acceptProposedAction()
        if event.type() == QEvent.Drop:
            self.choose(*paths)
        return True

    def _workflow_folder(self) -> str:
        return self._widget.workflowEnv().get("basedir") or ""

    def _stored_form(self, path: str) -> dict[str, Any]:
        stored = {"absolute": Path(path).as_posix()}
        folder = self._workflow_folder()
        # On Windows there is no relative path from one drive to another.
        if folder and Path(folder).drive == Path(path).drive:
            stored["relative"] = Path(os.path.relpath(path, folder)).as_posix()
        return stored

    def _locate(self, stored: dict[str, Any]) -> str:
        # Orange's own RecentPath would do this, but a workflow that holds one opens on another
        # computer only after a security warning.
        absolute = stored.get("absolute", "")
        folder = self._workflow_folder()
        if not folder:
            return absolute
        beside = os.path.normpath(Path(folder, stored.get("relative") or Path(absolute).name))
        return absolute if os.path.exists(absolute) and not os.path.exists(beside) else beside

    def _ask_for_file(self) -> None:
        types = f"{self._file_types};;All files (*)"
        ask = QFileDialog.getOpenFileNames if self._several else QFileDialog.getOpenFileName
        chosen, _ = ask(self, "Open", str(start_folder(self._widget, self.path)), types)
        if chosen:
            self.choose(*(chosen if self._several else [chosen]))

    def _ask_for_folder(self) -> None:
        path = ask_for_folder(self._widget, "Open", self.path)
        if path:
            self.choose(path)

    def _icon(self, icon: QStyle.StandardPixmap, tooltip: str, action: Callable) -> QPushButton:
        button = push_button("", tooltip, action)
        button.setIcon(self.style().standardIcon(icon))
        return button
