"""A widget's options, each declared once.

A declaration in the widget's class is the setting, and also describes its control::

    folds = number_option(3, "Folds", "Each of these parts is held out in turn.", 2, 20)

`BackgroundWidget.option_box("Validation", "folds")` then shows the control with its label and
tooltip. A change starts the work again, and the report has a line for it.

Each kind of option has a function `make`. It is given what to call with each new value, and returns
the control together with the method that shows a value in it.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGroupBox,
    QLineEdit,
    QSpinBox,
    QWidget,
)
from Orange.widgets.settings import Setting
from Orange.widgets.widget import OWWidget

from orangecontrib.edm.widgets.parts.controls import DATES, ENCODING_TOOLTIP, ENCODINGS, Choice


def saved(default: Any, **description: Any) -> Any:
    """A setting that is kept in the workflow, and never becomes the default of new widgets."""
    return Setting(default, schema_only=True, **description)


def number_option(
    default: float, label: str, tooltip: str, low: float, high: float, **properties: Any
) -> Any:
    """A whole number if `default` is one. `properties` are Qt's, such as `singleStep`."""

    def make(change: Callable[[Any], None]) -> Any:
        box = QSpinBox() if isinstance(default, int) else QDoubleSpinBox(singleStep=0.05)
        for name, value in properties.items():
            box.setProperty(name, value)
        box.setRange(low, high)
        box.setAlignment(Qt.AlignRight)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(change)
        return box, box.setValue

    return saved(default, label=label, tooltip=tooltip, make=make)


def switch_option(default: bool, label: str, tooltip: str) -> Any:
    def make(change: Callable[[Any], None]) -> Any:
        box = QCheckBox(label)
        box.toggled.connect(change)
        return box, box.setChecked

    return saved(default, label="", tooltip=tooltip, make=make)


def text_option(default: str, label: str, tooltip: str, prompt: str = "") -> Any:
    def make(change: Callable[[Any], None]) -> Any:
        box = QLineEdit(placeholderText=prompt)
        box.editingFinished.connect(lambda: change(box.text()))
        return box, box.setText

    return saved(default, label=label, tooltip=tooltip, make=make)


def choice_option(
    default: Any, label: str, tooltip: str, choices: Mapping[str, Any] | Iterable[str] = ()
) -> Any:
    """One of the `choices`, kept by value. Those that depend on the data are `offer`ed later."""

    def make(change: Callable[[Any], None]) -> Any:
        box = Choice(tooltip, change)
        box.offer(choices, default)
        return box, box.show_value

    return saved(default, label=label, tooltip=tooltip, make=make)


def dates_option() -> Any:
    """A reader's `day_first`."""
    return choice_option(None, "Dates", "How to read a date such as 01/02/2024.", DATES)


def encoding_option() -> Any:
    """A reader's `encoding`: the name of a codec, or None."""
    return choice_option(None, "Encoding", ENCODING_TOOLTIP, ENCODINGS)


class OptionBox(QGroupBox):
    """A titled box with a control on each row."""

    def __init__(self, widget: OWWidget, title: str) -> None:
        super().__init__(title)
        self._widget = widget
        self.form = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.form.setVerticalSpacing(4)

    def add(self, *names: str, on_change: Callable[[], None] | None = None) -> None:
        """Show declared options, as `widget.controls.<name>`. A change restarts, by default."""
        for name in names:
            self._add_option(name, on_change or self._widget.restart)

    def add_row(self, control: QWidget, label: str = "") -> None:
        """Add any other control, button or note."""
        if label:
            self.form.addRow(f"{label}:", control)
        else:
            self.form.addRow(control)

    def show_row(self, control: QWidget, shown: bool) -> None:
        control.setVisible(shown)
        label = self.form.labelForField(control)
        if label is not None:
            label.setVisible(shown)

    def report_lines(self) -> list[tuple[str, str]]:
        """What the controls say, but for those that are hidden or disabled, as they do nothing."""
        lines = []
        for control in self.findChildren(QWidget, options=Qt.FindDirectChildrenOnly):
            if control.isHidden() or not control.isEnabled():
                continue
            label = self.form.labelForField(control)
            name = label.text().removesuffix(":") if label else self.title()
            if isinstance(control, QCheckBox):
                lines.append((control.text(), "yes" if control.isChecked() else "no"))
            elif isinstance(control, QComboBox):
                lines.append((name, control.currentText()))
            elif isinstance(control, QSpinBox | QDoubleSpinBox | QLineEdit):
                lines.append((name, control.text()))
        return lines

    def _add_option(self, name: str, on_change: Callable[[], None]) -> None:
        widget = self._widget
        option = widget.settingsHandler.provider.settings[name]

        def change(value: Any) -> None:
            # A line of text reports that it is finished whenever the cursor leaves it.
            if value != getattr(widget, name):
                setattr(widget, name, value)
                on_change()

        control, show_value = option.make(change)

        def show(value: Any) -> None:
            with QSignalBlocker(control):
                show_value(value)

        control.setToolTip(option.tooltip)
        show(getattr(widget, name))
        widget.connect_control(name, show)
        setattr(widget.controls, name, control)
        self.add_row(control, option.label)
