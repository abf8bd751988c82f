from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QStackedWidget, QWidget

from orangecontrib.edm.widgets.parts.style import plain_label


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
