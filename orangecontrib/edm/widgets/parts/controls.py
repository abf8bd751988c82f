"""Controls that hold their choices by value, and speak up only when the user changes them."""

from collections.abc import Callable, Collection, Iterable, Mapping

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QWidget,
)

from orangecontrib.edm.widgets.parts.style import plain_tooltip

DATES = {"As the file shows": None, "Month first (1/31)": False, "Day first (31/1)": True}
_WESTERN = "cp1252"
ENCODINGS = {
    "Automatic": None,
    "Western": _WESTERN,
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Vietnamese": "cp1258",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Western, old Mac": "mac_roman",
}
ENCODING_TOOLTIP = (
    "For files, and names in a zip, that are not in Unicode. Automatic reads them as this "
    "computer writes them on Windows, and as Western elsewhere. If letters look wrong, "
    "choose the language of the computer that saved the file."
)


def add_folded(parent: QWidget, box: QWidget, title: str) -> None:
    """Add a box that stays folded away until its title is clicked."""
    button = QToolButton(text=title, checkable=True, autoRaise=True, arrowType=Qt.RightArrow)
    button.setToolButtonStyle(Qt.ToolButtonTextBesideIcon)
    button.setToolTip("Show or hide the settings that seldom need changing.")
    parent.layout().addWidget(button)
    parent.layout().addWidget(box)
    box.hide()
    button.toggled.connect(box.setVisible)
    button.toggled.connect(lambda on: button.setArrowType(Qt.DownArrow if on else Qt.RightArrow))


class Choice(QComboBox):
    def __init__(self, tooltip: str, on_choice: Callable[[object], None]) -> None:
        super().__init__(toolTip=tooltip, minimumContentsLength=14)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._values: list[object] = []
        self.activated.connect(lambda index: on_choice(self._values[index]))

    def offer(self, options: Mapping[str, object] | Iterable[str], current: object) -> None:
        """Show labels with their values, or labels that are their own values, and choose one."""
        if not isinstance(options, Mapping):
            options = {label: label for label in options}
        self._values = list(options.values())
        self.clear()
        self.addItems(list(options))
        self.show_value(current)

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)


class TextField(QLineEdit):
    def __init__(self, tooltip: str, on_change: Callable[[str], None]) -> None:
        super().__init__(toolTip=tooltip)
        self._on_change = on_change
        self.editingFinished.connect(self._finished)

    def offer(self, text: str) -> None:
        """Show the text, unless the user is typing another."""
        if not self.isModified():
            self.setText(text)

    def _finished(self) -> None:
        # Qt reports this whenever the cursor leaves.
        if self.isModified():
            self.setModified(False)
            self._on_change(self.text().strip())


class CheckList(QListWidget):
    def __init__(self, tooltip: str, on_change: Callable[[list[str]], None]) -> None:
        super().__init__(toolTip=tooltip, uniformItemSizes=True)
        self.setSelectionMode(QListWidget.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.itemChanged.connect(lambda: on_change(self.ticked()))

    def offer(self, names: Iterable[str], ticked: Collection[str]) -> None:
        names, ticked = list(names), set(ticked)
        self.blockSignals(True)
        if names != [self.item(row).text() for row in range(self.count())]:
            self.clear()  # otherwise the list stays scrolled to where the user is working
            for name in names:
                QListWidgetItem(name, self).setToolTip(plain_tooltip(name))
        for row, name in enumerate(names):
            self.item(row).setCheckState(Qt.Checked if name in ticked else Qt.Unchecked)
        self.blockSignals(False)
        fit_to_rows(self, most=6)

    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() == Qt.Checked]


def fit_to_rows(view: QListWidget, most: int) -> None:
    line = max(view.sizeHintForRow(0), view.fontMetrics().height())
    view.setFixedHeight(min(max(view.count(), 1), most) * line + 2 * view.frameWidth() + 2)


def keep_western_default(settings: dict, *file_settings: str) -> None:
    """Migrate a workflow of 0.2.0 or before, when Automatic meant Western on every computer."""
    if any(map(settings.get, file_settings)) and not settings.get("encoding"):
        settings["encoding"] = _WESTERN
