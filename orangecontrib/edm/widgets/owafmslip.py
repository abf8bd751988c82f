from AnyQt.QtWidgets import QWidget
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview

from orangecontrib.edm import AFMSlipLearner, read_datashop, sample_path
from orangecontrib.edm.widgets.parts.students.afm_widget import AFMWidget


class OWAFMSlip(AFMWidget):
    name = "AFM+S Learner"
    description = "As AFM, but a student who knows a skill may still slip on it."
    icon = "icons/afm-slip.svg"
    priority = 40
    keywords = "afm, additive factors model, slip, student model, knowledge component"

    shown = tuple(name for name in AFMWidget.shown if "95%" not in name)  # room for the slips

    slip_penalty = Setting(1.0, schema_only=True)
    all_starts = Setting(False, schema_only=True)

    def create_learner(self) -> AFMSlipLearner:
        return AFMSlipLearner(self.student_penalty, self.slip_penalty, self.all_starts)

    def options(self) -> dict[str, str]:
        return super().options() | {"Slip penalty": f"{self.slip_penalty:g}"}

    def add_options(self, box: QWidget) -> None:
        super().add_options(box)
        self.add_penalty(
            "slip_penalty",
            "Slip penalty:",
            "How strongly each skill's slips are drawn towards the overall rate. "
            "Published results use 1.",
        )
        gui.checkBox(
            self.expert_box,
            self,
            "all_starts",
            "Search more widely",
            tooltip="Try all four starting points. It is slower, and may find a better fit.",
            callback=self.restart,
        )


if __name__ == "__main__":
    WidgetPreview(OWAFMSlip).run(set_data=read_datashop(sample_path(), "Textbook"))
