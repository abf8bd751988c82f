from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QStackedWidget, QWidget

from orangecontrib.edm.widgets.parts.style import plain_label


class ContentOrHint(QStackedWidget):
    """Shows its content, or, while there is none, a hint that says what to connect."""

    def __init__(self, content: QWidget, hint: str) -> None:
        super().__init__()
        self.hint = plain_label(hint)
        self.hint.setAlignment(Qt.AlignCenter)
        self.hint.setMargin(24)
        self.addWidget(self.hint)
        self.addWidget(content)

    def show_content(self, shown: bool) -> None:
        self.setCurrentIndex(int(shown))
