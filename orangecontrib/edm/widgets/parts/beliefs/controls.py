"""Labelled controls that keep a widget's settings by value."""

from collections.abc import Callable, Mapping
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget


class Form(QWidget):
    """Each control writes to `values[name]`, then calls `changed`."""

    def __init__(self, values: dict[str, Any], changed: Callable[[], None]) -> None:
        super().__init__()
        self._values, self._changed = values, changed
        self.controls: dict[str, Any] = {}
        self._labelled: dict[str, Any] = {}
        self.setLayout(QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().setVerticalSpacing(4)

    def number(self, name: str, label: str, tooltip: str, low: float, high: float) -> Any:
        """For whole numbers if the setting holds one, and otherwise with two decimals."""
        kind = type(self._values[name])
        box = QDoubleSpinBox(decimals=0 if kind is int else 2, keyboardTracking=False)
        box.setRange(low, high)
        box.setSingleStep(1 if kind is int else 0.05)
        box.setValue(self._values[name])
        box.valueChanged.connect(lambda value: self.set(name, kind(round(value, 2))))
        return self.add(name, label, tooltip, box)

    def choice(self, name: str, label: str, tooltip: str, options: Mapping[str, Any]) -> Any:
        """The first option is the default, and need not be among the values."""
        box, values = QComboBox(), list(options.values())
        box.addItems(list(options))
        if name in self._values:
            if self._values[name] not in values:
                self._values[name] = values[0]
            box.setCurrentIndex(values.index(self._values[name]))
        box.currentIndexChanged.connect(lambda index: self.set(name, values[index]))
        return self.add(name, label, tooltip, box)

    def text(self, name: str, label: str, tooltip: str, prompt: str) -> Any:
        box = QLineEdit(self._values.get(name, ""), placeholderText=prompt, maxLength=500)
        box.editingFinished.connect(lambda: self.set(name, box.text().strip()))
        return self.add(name, label, tooltip, box)

    def add(self, name: str, label: str, tooltip: str, control: QWidget) -> Any:
        control.setToolTip(tooltip)
        if label:
            self.layout().addRow(f"{label}:", control)
            self._labelled[label] = control
        else:
            self.layout().addRow(control)
        self.controls[name] = control
        return control

    def shown_values(self) -> dict[str, str]:
        """What the labelled controls say, for a report."""
        return {
            label: control.currentText() if isinstance(control, QComboBox) else control.text()
            for label, control in self._labelled.items()
        }

    def set(self, name: str, value: Any) -> None:
        if value != self._values.get(name, ""):
            self._values[name] = value
            self._changed()


def fill_half_of_screen(window: QWidget, *, left: bool) -> None:
    """Place a window that has not been placed yet, so that playing and its inference both show."""
    if not window.isVisible() and not window.testAttribute(Qt.WA_Resized):
        screen = window.screen().availableGeometry()
        width = min(screen.width() // 2, 900)
        window.resize(width - 8, min(screen.height() - 60, 660))
        window.move(screen.center().x() - width * left, screen.top() + 10)
