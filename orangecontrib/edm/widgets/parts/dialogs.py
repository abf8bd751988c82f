"""The dialogs in which every widget asks where to save."""

import os
from pathlib import Path

import Orange
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog, QMessageBox
from Orange.widgets.widget import OWWidget

#: Examples and samples are in these folders, where nobody would find a saved file again, and
#: where an upgrade would delete it.
INSTALLED = (Path(__file__).resolve().parents[2], Path(Orange.__file__).resolve().parent)


def start_folder(widget: OWWidget, beside: str = "") -> Path:
    """Where a file dialog opens: at the file `beside`, or else at the workflow, or else at home."""
    for folder in os.path.dirname(beside), widget.workflowEnv().get("basedir"):
        if folder and not any(map(Path(folder).resolve().is_relative_to, INSTALLED)):
            return Path(folder)
    return Path.home()


def ask_where_to_save(widget: OWWidget, title: str, name: str, beside: str = "") -> Path | None:
    """Ask for a file of the kind of the suggested `name`. Gives None if the user cancels."""
    suffix = Path(name).suffix
    start = start_folder(widget, beside) / name
    kind = f"{suffix[1:].upper()} file (*{suffix})"
    typed, _ = QFileDialog.getSaveFileName(widget, title, str(start), kind)
    if not typed:
        return None
    if typed.lower().endswith(suffix.lower()):
        return Path(typed)
    # The dialog has asked about replacing the name as it was typed, but not about this one.
    path = Path(typed + suffix)
    if path.exists() and not ask_to_replace(widget, f"{path.name} is already there."):
        return None
    return path


def ask_for_folder(widget: OWWidget, title: str, beside: str = "") -> Path | None:
    """Ask for a folder. Gives None if the user cancels."""
    chosen = QFileDialog.getExistingDirectory(widget, title, str(start_folder(widget, beside)))
    return Path(chosen) if chosen else None


def ask_to_replace(widget: OWWidget, what_is_there: str) -> bool:
    """Whether the user wants earlier files replaced. The Enter key says no."""
    box = QMessageBox(QMessageBox.Warning, widget.name, what_is_there, parent=widget)
    box.setTextFormat(Qt.PlainText)
    box.setInformativeText("Do you want to replace what is there?")
    box.setStandardButtons(QMessageBox.Yes | QMessageBox.No)
    box.setDefaultButton(QMessageBox.No)
    return box.exec() == QMessageBox.Yes
