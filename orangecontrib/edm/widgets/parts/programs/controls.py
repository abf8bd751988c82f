"""Controls whose every change starts the widget's work again."""

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QWidget
from Orange.widgets import gui

from orangecontrib.edm.widgets.parts.background import BackgroundWidget


def add_number(
    box: QWidget,
    widget: BackgroundWidget,
    setting: str,
    label: str,
    span: tuple[float, float, float],
    tooltip: str,
) -> None:
    """`span` is the least value, the greatest and the step; a fractional step shows decimals."""
    gui.spin(
        box,
        widget,
        setting,
        *span,
        label=label,
        tooltip=tooltip,
        spinType=type(span[2]),
        decimals=3 if isinstance(span[2], float) else None,
        alignment=Qt.AlignRight,
        controlWidth=80,
        keyboardTracking=False,
        callback=widget.restart,
    )


def add_switch(
    box: QWidget, widget: BackgroundWidget, setting: str, label: str, tooltip: str
) -> None:
    gui.checkBox(box, widget, setting, label, tooltip=tooltip, callback=widget.restart)
