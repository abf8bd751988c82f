from collections.abc import Mapping

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFormLayout, QLabel, QWidget

from orangecontrib.edm.widgets.parts.style import plain_label, plain_tooltip

WIDEST_VALUE = 130  # pixels


class Figures(QWidget):
    """A short list of labelled values."""

    def __init__(self, tooltips: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._tooltips = tooltips or {}
        self.values: dict[str, str] = {}
        self.setLayout(QFormLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().setVerticalSpacing(2)

    def set_values(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)
        while self.layout().rowCount():
            self.layout().removeRow(0)
        for name, value in values.items():
            shown = self.fontMetrics().elidedText(value, Qt.ElideMiddle, WIDEST_VALUE)
            labels = QLabel(f"{name}:"), plain_label(shown)
            for label in labels:
                label.setWordWrap(False)
                label.setToolTip(plain_tooltip(self._tooltips.get(name, value)))
            self.layout().addRow(*labels)
