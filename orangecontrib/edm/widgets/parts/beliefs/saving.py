"""Asking where a workbook should go, and writing it in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QFileDialog
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.file_picker import start_folder
from orangecontrib.edm.widgets.parts.side_job import SideJob


class WorkbookSaver(SideJob):
    """The widget has the messages `Information.saved` and `Warning.not_saved`."""

    def __init__(self, widget: OWWidget) -> None:
        super().__init__(widget.Information.saved, widget.Warning.not_saved)
        self._widget = widget

    def clear_messages(self) -> None:
        self._widget.Information.saved.clear()
        self._widget.Warning.not_saved.clear()

    def save(self, name: str, write: Callable[..., Any]) -> None:
        """`write` takes the path, and `progress` as a keyword."""
        folder = start_folder(self._widget)
        suggested = str(folder / f"{name}.xlsx")
        dialog = QFileDialog(self._widget, "Save", suggested, "Excel workbook (*.xlsx)")
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix("xlsx")
        if not dialog.exec():
            return
        path = dialog.selectedFiles()[0]

        def job(progress: Progress) -> str:
            write(path, progress=progress)
            return Path(path).name

        self.clear_messages()
        self.run(job)
