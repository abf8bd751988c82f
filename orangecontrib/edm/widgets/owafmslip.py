from Orange.widgets.utils.widgetpreview import WidgetPreview

from orangecontrib.edm import AFMSlipLearner, read_datashop, sample_path
from orangecontrib.edm.widgets.parts.options import switch_option
from orangecontrib.edm.widgets.parts.students.learner_widget import AFMWidget, penalty_option


class OWAFMSlip(AFMWidget):
    name = "AFM+S Learner"
    description = "As AFM, but a student who knows a skill may still slip on it."
    icon = "icons/afm-slip.svg"
    priority = 40
    keywords = "afm, additive factors model, slip, student model, knowledge component"

    shown = tuple(name for name in AFMWidget.shown if "95%" not in name)  # room for the slips

    slip_penalty = penalty_option(
        "Slip penalty", "How strongly each skill's slips are drawn towards the overall rate."
    )
    all_starts = switch_option(
        False,
        "Search more widely",
        "Try all four starting points. It is slower, and may find a better fit.",
    )

    def add_options(self) -> None:
        self.expert_options("student_penalty", "slip_penalty", "all_starts")

    def create_learner(self) -> AFMSlipLearner:
        return AFMSlipLearner(self.student_penalty, self.slip_penalty, self.all_starts)


if __name__ == "__main__":
    WidgetPreview(OWAFMSlip).run(set_data=read_datashop(sample_path(), "Textbook"))
