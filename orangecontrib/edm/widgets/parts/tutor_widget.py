"""What the widgets for tutor logs and student models share."""

from collections.abc import Iterable

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QPalette
from Orange.widgets.widget import Msg, OWWidget

from orangecontrib.edm.widgets.parts.background import BackgroundWidget

CRITERIA_EXPLAINED = {
    "AIC": "Fit, with a charge for each parameter. Lower is better, on the same steps.",
    "BIC": "As AIC, with a heavier charge, so it prefers simpler models.",
}
_WINDOW_FRAME = QSize(20, 60)


class TutorWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    class Information(OWWidget.Information):
        notes = Msg("{}")

    def __init__(self) -> None:
        super().__init__()
        # Orange's dark style leaves the prompts in empty fields black.
        palette, faint = self.palette(), self.palette().color(QPalette.Text)
        faint.setAlpha(128)
        palette.setColor(QPalette.PlaceholderText, faint)
        self.setPalette(palette)

    def show_notes(self, notes: Iterable[str]) -> None:
        text = "\n".join(filter(None, notes))
        self.Information.notes(text, shown=bool(text))

    def setVisible(self, visible: bool) -> None:
        # Qt would give a new window two thirds of the screen at most, hiding results on a laptop.
        if visible and not self.testAttribute(Qt.WA_Resized):
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() - _WINDOW_FRAME))
        super().setVisible(visible)
