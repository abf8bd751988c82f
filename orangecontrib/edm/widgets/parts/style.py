"""Colours, text and buttons that make the widgets look alike."""

from collections.abc import Callable
from html import escape

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QLabel, QPushButton, QWidget

from orangecontrib.edm.core.palette import COLORS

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
