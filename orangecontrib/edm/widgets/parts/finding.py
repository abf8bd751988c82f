"""The sentence that opens each result and says what was found."""

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QLabel


class Finding(QLabel):
    """Users' text in it stays text. It takes no room while there is nothing to say."""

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
