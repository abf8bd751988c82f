"""Pieces of the two MDP widgets, and what both of them use."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QWidget
from orangewidget.utils.signals import PartialSummary, summarize

from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.widgets.parts.options import OptionBox

WIDEST_HALF, TALLEST_HALF = 900, 660  # pixels


@summarize.register
def _summarize_task(task: MDPTask) -> PartialSummary:
    return PartialSummary("task", f"<b>{escape(task.name)}</b>: {task.size}")


def add_options(
    box: OptionBox, options: Mapping[str, Any], values: dict[str, Any], changed: Callable[[], None]
) -> dict[str, Any]:
    """Show options that workflows keep together in one setting, `values`. Gives their controls."""

    def change(name: str, value: Any) -> None:
        if value != values.get(name, options[name].default):
            values[name] = value
            changed()

    controls = {}
    for name, value in chosen(options, values).items():
        controls[name], show = options[name].make(partial(change, name))
        show(value)
        controls[name].setToolTip(options[name].tooltip)
        box.add_row(controls[name], options[name].label)
    return controls


def chosen(options: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each option's value, or its default."""
    return {name: values.get(name, option.default) for name, option in options.items()}


def fill_half_of_screen(window: QWidget, *, left: bool) -> None:
    """Place a window that has not been placed yet, so that playing and its inference both show."""
    if not window.isVisible() and not window.testAttribute(Qt.WA_Resized):
        screen = window.screen().availableGeometry()
        width = min(screen.width() // 2, WIDEST_HALF)
        window.resize(width - 8, min(screen.height() - 60, TALLEST_HALF))
        window.move(screen.center().x() - width * left, screen.top() + 10)
