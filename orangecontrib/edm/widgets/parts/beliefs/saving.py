"""Asking where a workbook should go, and writing it in the background."""

from collections.abc import Callable
from typing import Any

from Orange.widgets.widget import OWWidget

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save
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
        path = ask_where_to_save(self._widget, "Save", f"{name}.xlsx")
        if path is None:
            return

        def job(progress: Progress) -> str:
            write(path, progress=progress)
            return path.name

        self.clear_messages()
        self.run(job)
