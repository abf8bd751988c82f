"""Colours, text, buttons and frames that make the widgets look alike."""

from collections.abc import Callable, Mapping
from html import escape

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QFont, QPalette
from AnyQt.QtWidgets import QLabel, QPushButton, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from orangecontrib.edm.api import COLORS

LINE_STYLES = (Qt.SolidLine, Qt.DashLine, Qt.DotLine, Qt.DashDotLine)


def color(index: int, alpha: int = 255) -> QColor:
    result = QColor(COLORS[index % len(COLORS)])
    result.setAlpha(alpha)
    return result


def text_color(widget: QWidget, alpha: int = 255) -> QColor:
    """The colour of ordinary text, which follows light and dark mode."""
    result = widget.palette().color(QPalette.Text)
    result.setAlpha(alpha)
    return result


def plain_label(text: str = "") -> QLabel:
    """A wrapping label that shows markup in users' text as it is written."""
    label = QLabel(text, wordWrap=True)
    label.setTextFormat(Qt.PlainText)
    return label


def plain_tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup; this one shows the text as it is written."""
    return f"<p style='white-space:pre-wrap'>{escape(text)}</p>"


def push_button(
    text: str, tooltip: str, action: Callable[[], None], *, enabled: bool = True
) -> QPushButton:
    """A button that the Enter key does not press."""
    button = QPushButton(text, toolTip=tooltip, autoDefault=False, enabled=enabled)
    button.clicked.connect(lambda: action())
    return button


def column_of(*parts: QWidget, inside: QWidget | None = None) -> QWidget:
    """The parts, one above another, in a new widget or `inside` one that has no layout yet."""
    column = QWidget() if inside is None else inside
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)
    return column


def row_of(*parts: QWidget, inside: QWidget | None = None) -> QWidget:
    """The parts side by side. The first takes the spare room."""
    row = column_of(*parts, inside=inside)
    row.layout().setDirection(QVBoxLayout.LeftToRight)
    row.layout().setStretch(0, 1)
    return row


def tabs_of(pages: Mapping[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs


class Finding(QLabel):
    """The sentence that opens a result. It takes no room while there is nothing to say."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, margin=4, visible=False)
        self.setTextFormat(Qt.PlainText)
        self.setTextInteractionFlags(Qt.TextSelectableByMouse)
        font = self.font()
        font.setWeight(QFont.DemiBold)
        self.setFont(font)

    def setText(self, text: str) -> None:
        super().setText(text)
        # Showing a label that has no parent yet would open it as a window.
        self.setVisible(bool(text) and self.parent() is not None)


class ContentOrHint(QStackedWidget):
    """Shows its content, or, while there is none, a hint that says what to connect."""

    def __init__(self, content: QWidget, hint: str) -> None:
        super().__init__()
        self.hint, self.error = plain_label(hint), plain_label()
        for label in self.hint, self.error:
            label.setAlignment(Qt.AlignCenter)
            label.setMargin(24)
        for page in self.hint, content, self.error:
            self.addWidget(page)

    def show_error(self, text: str) -> None:
        """Show an error in full, until the next `show_content`."""
        self.error.setText(text)
        self.setCurrentWidget(self.error)

    def show_content(self, shown: bool) -> None:
        self.setCurrentIndex(int(shown))

    def has_content(self) -> bool:
        return self.currentIndex() == 1
