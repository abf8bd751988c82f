from Orange.widgets.utils.widgetpreview import WidgetPreview

from orangecontrib.edm import AFMLearner, read_datashop, sample_path
from orangecontrib.edm.widgets.parts.students.learner_widget import AFMWidget


class OWAFM(AFMWidget):
    name = "AFM Learner"
    description = (
        "Estimate how hard each skill is, how fast it is learned, and each student's level."
    )
    icon = "icons/afm.svg"
    priority = 30
    keywords = "afm, additive factors model, student model, knowledge component"

    def add_options(self) -> None:
        self.expert_options("student_penalty")

    def create_learner(self) -> AFMLearner:
        return AFMLearner(self.student_penalty)


if __name__ == "__main__":
    WidgetPreview(OWAFM).run(set_data=read_datashop(sample_path(), "Textbook"))
