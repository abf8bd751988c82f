from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QWidget
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview

from orangecontrib.edm import BKTLearner, PFALearner, TracerLearner, read_datashop, sample_path
from orangecontrib.edm.api.students.model import StudentLearner
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.students.learner_widget import LearnerWidget
from orangecontrib.edm.widgets.parts.style import plain_label

MODELS = {
    "Tracer": "Weighs each student's latest answers most, and allows for hard questions.",
    "BKT": "Bayesian Knowledge Tracing: a skill is either known or not, with guesses and slips.",
    "PFA": "Performance Factors Analysis: counts right and wrong answers on each skill.",
}
CHANCES = {
    "Mean Score": "The share of the marks that students got on this skill.",
    "First Try": "The mean chance that the model gave students at their first try of this skill.",
    "After 3 Right": "The same after three right answers on it. Blank if nobody had them.",
    "After 3 Wrong": "The same after three wrong answers on it. Blank if nobody had them.",
    "Prior": "The chance of knowing the skill before any practice.",
    "Learn": "The chance of learning it at each try.",
    "Forget": "The chance of forgetting it at each try.",
    "Guess": "The chance of a right answer without knowing the skill.",
    "Slip": "The chance of a wrong answer in spite of knowing it.",
    "Intercept (prob)": "The chance of a right answer before any practice.",
}


class OWKnowledgeTracing(LearnerWidget):
    name = "Knowledge Tracing"
    description = (
        "Follow each student's own answers, to predict the next one and see who needs help."
    )
    icon = "icons/knowledge-tracing.svg"
    priority = 25
    keywords = "knowledge tracing, tracer, bkt, pfa, bayesian, student model, predict, progress"

    explanations = CHANCES | {
        "Intercept (logit)": "The level before any practice, in log odds. Zero is an even chance.",
        "Success": "What each right answer adds to the log odds.",
        "Failure": "What each wrong answer adds to the log odds.",
    }
    percents = tuple(CHANCES)

    method = Setting("Tracer", schema_only=True)
    forgets = Setting(False, schema_only=True)
    max_guess = Setting(0.5, schema_only=True)
    max_slip = Setting(0.5, schema_only=True)

    def create_learner(self) -> StudentLearner:
        if self.method == "BKT":
            return BKTLearner(self.forgets, self.max_guess, self.max_slip)
        return PFALearner() if self.method == "PFA" else TracerLearner()

    def add_options(self, box: QWidget) -> None:
        box = gui.vBox(box, "Model")
        gui.comboBox(
            box,
            self,
            "method",
            items=list(MODELS),
            sendSelectedValue=True,
            tooltip="Compare Student Models shows which predicts your students best.",
            callback=self.restart,
        )
        self.about = plain_label()
        box.layout().addWidget(self.about)
        self.bkt_box = gui.vBox(box)
        gui.checkBox(
            self.bkt_box,
            self,
            "forgets",
            "Students may forget",
            tooltip="Fit a chance of forgetting a known skill at each try.",
            callback=self.restart,
        )
        bounds = expert_box(self.bkt_box)
        for kind in "guess", "slip":
            gui.doubleSpin(
                bounds,
                self,
                f"max_{kind}",
                0.01,
                1,
                step=0.05,
                decimals=2,
                label=f"Largest {kind}:",
                tooltip="Above 0.5, a right answer may count as a sign of not knowing.",
                alignment=Qt.AlignRight,
                keyboardTracking=False,
                callback=self.restart,
            )

    def options(self) -> dict[str, str]:
        bounds = {"Largest guess": f"{self.max_guess:g}", "Largest slip": f"{self.max_slip:g}"}
        return {"Model": self.create_learner().name} | (bounds if self.method == "BKT" else {})

    def restart(self) -> None:
        self.about.setText(MODELS[self.method])
        self.bkt_box.setVisible(self.method == "BKT")
        super().restart()


if __name__ == "__main__":
    WidgetPreview(OWKnowledgeTracing).run(set_data=read_datashop(sample_path(), "Textbook"))
