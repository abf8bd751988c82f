from Orange.widgets.utils.widgetpreview import WidgetPreview

from orangecontrib.edm import (
    BKTLearner,
    LevelsLearner,
    PFALearner,
    TracerLearner,
    read_datashop,
    sample_path,
)
from orangecontrib.edm.api.students.model import StudentLearner
from orangecontrib.edm.widgets.parts.options import choice_option, number_option, switch_option
from orangecontrib.edm.widgets.parts.students.learner_widget import LearnerWidget
from orangecontrib.edm.widgets.parts.style import plain_label

#: For each model's name: its learner, and a sentence about it.
MODELS = {
    "Levels": (
        LevelsLearner,
        "A general level and one for each skill, with intervals. Mastery uses it by default.",
    ),
    "Tracer": (
        TracerLearner,
        "Weighs each student's latest answers most, and allows for hard questions.",
    ),
    "BKT": (
        BKTLearner,
        "Bayesian Knowledge Tracing: a skill is either known or not, with guesses and slips.",
    ),
    "PFA": (
        PFALearner,
        "Performance Factors Analysis: counts right and wrong answers on each skill.",
    ),
}
ABOUT_BOUNDS = "Above 0.5, a right answer may count as a sign of not knowing."
CHANCES = {
    "Mean Score": "The share of the marks that students got on this skill.",
    "First Try": "The chance that the model gives students at their first try of this skill.",
    "After Practice": "The same for the average student, after the most practice that anyone had.",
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
    keywords = (
        "knowledge tracing, levels, tracer, bkt, pfa, bayesian, student model, predict, progress"
    )

    explanations = CHANCES | {
        "Success": "What each right answer adds to the log odds.",
        "Failure": "What each wrong answer adds to the log odds.",
    }
    percents = tuple(CHANCES)

    method = choice_option(
        "Levels",
        "",
        "Compare Student Models shows which predicts your students best.",
        list(MODELS),
    )
    forgets = switch_option(
        False, "Students may forget", "Fit a chance of forgetting a known skill at each try."
    )
    max_guess = number_option(0.5, "Largest guess", ABOUT_BOUNDS, 0.01, 1)
    max_slip = number_option(0.5, "Largest slip", ABOUT_BOUNDS, 0.01, 1)

    def create_learner(self) -> StudentLearner:
        if self.method == "BKT":
            return BKTLearner(self.forgets, self.max_guess, self.max_slip)
        return MODELS[self.method][0]()

    def add_options(self) -> None:
        self.about = plain_label()
        self.option_box("Model", "method").add_row(self.about)
        self.bkt_box = self.option_box("BKT", "forgets", "max_guess", "max_slip")

    def restart(self) -> None:
        self.about.setText(MODELS[self.method][1])
        self.bkt_box.setVisible(self.method == "BKT")
        super().restart()


if __name__ == "__main__":
    WidgetPreview(OWKnowledgeTracing).run(set_data=read_datashop(sample_path(), "Textbook"))
