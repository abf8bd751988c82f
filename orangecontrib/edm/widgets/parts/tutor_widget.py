"""What the widgets for tutor logs and student models share."""

from collections.abc import Iterable

from Orange.widgets.widget import Msg, OWWidget

from orangecontrib.edm.widgets.parts.background import BackgroundWidget

CRITERIA_EXPLAINED = {
    "AIC": "Fit, with a charge for each parameter. Lower is better, on the same steps.",
    "BIC": "As AIC, with a heavier charge, so it prefers simpler models.",
}


class TutorWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    class Information(OWWidget.Information):
        notes = Msg("{}")

    def show_notes(self, notes: Iterable[str]) -> None:
        text = "\n".join(filter(None, notes))
        self.Information.notes(text, shown=bool(text))
