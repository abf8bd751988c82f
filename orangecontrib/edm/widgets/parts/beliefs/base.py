"""What the two belief widgets share."""

from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint


class BeliefWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """Writes an error in full in place of its `content`: the status bar cuts off the advice."""

    content: ContentOrHint

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self.content.hint.setText(str(self.Error.failed))
