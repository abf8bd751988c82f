from functools import partial

from AnyQt.QtWidgets import QHeaderView
from Orange.base import Learner
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Output

from orangecontrib.edm.api.programs.learner import MAX_CONDITIONS, ABCN2eLearner, Limits
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import number_option, switch_option, text_option
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Connect programs from the Program Reader, their patterns from the AST Pattern Extractor, or "
    "any table with a categorical target."
)
TOOLTIPS = {
    "Rule": "∧ is “and”, ¬ is “lacks”. In brackets: all distinct programs, incorrect and correct.",
    "After n-rules": "The same counts, among the programs with no known mistake (no n-rule).",
    "Finds": "A mistake (an n-rule), or an approach that works (a p-rule).",
    "Kind": "n-rules predict “incorrect”, or else the target's first value; p-rules the others.",
    "Confirmed": "Whether the rule is stronger than those that shuffled verdicts give by luck.",
    "Quality": "The rule's accuracy, drawn towards the average when it covers few examples.",
    "Patterns": "The rule as code, in which ? is anything. The Code Rule Viewer shows examples.",
    "Stricter Form Of": "A rule that covers all that this one does.",
}
# These settings are named as the learner's parameters are.
LIMITS = ("min_accuracy", "max_conditions", "min_covered")
EXPERT = ("significance", "permutations", "extreme_value_correction", "weigh_uncovered")


def shown_columns(rules: Table) -> list[str]:
    """The rules' other columns are in the output."""
    if "Patterns" in rules.domain:
        return ["Rule", "After n-rules", "Finds", "Confirmed", "Patterns"]
    return ["Rule", "After n-rules", "Kind", "Confirmed", "Quality", "Stricter Form Of"]


class RulesView(TableView):
    """The last column wraps, since a rule as code is often longer than the window is wide."""

    def __init__(self) -> None:
        super().__init__(TOOLTIPS, headings={"After n-rules": "Mistakes aside"})
        self.setWordWrap(True)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeToContents)

    def _measure(self) -> None:
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.Interactive)
        super()._measure()
        header.setStretchLastSection(False)  # which widens the column, but never narrows it
        if header.count():
            header.setSectionResizeMode(header.count() - 1, QHeaderView.Stretch)


class OWRuleLearner(BackgroundWidget):
    name = "ABCN2e Rule Learner"
    description = "Learn short rules for common mistakes and approaches."
    icon = "icons/rule-learner.svg"
    priority = 130
    keywords = (
        "abcn2, cn2, rules, arguments, mistakes, bugs, misconceptions, programs, python, java, c"
    )
    window_size = (1240, 480)

    class Inputs:
        data = Input("Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)
        earlier = Input("Earlier Rules", ABCN2eModel)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", ABCN2eModel, dynamic=False)
        rules = Output("Rules", Table)

    learner_name = text_option(
        "", "", "The model goes by this name in other widgets.", prompt=ABCN2eLearner.name
    )
    min_accuracy = number_option(
        Limits.min_accuracy,
        "Accuracy above",
        "On the training data. On new programs, rules are right less often.",
        0,
        0.999,
        decimals=3,
        singleStep=0.01,
    )
    significance = number_option(
        Limits.significance,
        "Significance",
        "Each condition must improve the rule at this level. Smaller is stricter.",
        0.001,
        1,
        decimals=3,
        singleStep=0.01,
    )
    max_conditions = number_option(
        Limits.max_conditions,
        "Most conditions",
        "Short rules are easier to read.",
        1,
        MAX_CONDITIONS,
    )
    min_covered = number_option(
        Limits.min_covered,
        "Least programs",
        "How many distinct programs (or rows) a rule must cover.",
        1,
        10_000,
    )
    permutations = number_option(
        100,
        "Shuffles",
        "How often to shuffle the verdicts, to see which rules luck can give. With 0 there is no "
        "such check, and even noise gives rules.",
        0,
        10_000,
        singleStep=50,
    )
    extreme_value_correction = switch_option(
        False,
        "Extreme value correction",
        "Rank rules as the method's authors do, allowing for how many were tried.",
    )
    weigh_uncovered = switch_option(
        True,
        "Weigh all features if no rule applies",
        "Predicts better than the majority does. It changes no rule.",
    )

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.preprocessor: Preprocess | None = None
        self.earlier: ABCN2eModel | None = None
        self.model: ABCN2eModel | None = None
        self.option_box("Name", "learner_name")
        self.option_box("Rules", *LIMITS)
        self.expert_options(*EXPERT)
        self.view = RulesView()
        self.set_main_area(HINT, self.view)
        self.restart()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor

    @Inputs.earlier
    def set_earlier(self, model: ABCN2eModel | None) -> None:
        self.earlier = model

    def restart(self) -> None:
        options = {setting: getattr(self, setting) for setting in LIMITS + EXPERT}
        learner = ABCN2eLearner(self.preprocessor, earlier=self.earlier, **options)
        learner.name = self.learner_name.strip() or learner.name
        self.Outputs.learner.send(learner)
        if self.data is None:
            self.clear()
        else:
            self.run(partial(learner, self.data))

    def show_result(self, model: ABCN2eModel | None) -> None:
        self.model = model
        rules = model.rule_table() if model else None
        notes = "\n".join(model.notes) if model else ""
        self.show_notes([notes])
        self.finding.setText(model.summary() if model else "")
        self.content.hint.setText(notes or HINT)
        self.content.show_content(bool(rules))
        self.view.set_table(rules, shown_columns(rules) if rules else None)
        self.Outputs.model.send(model)
        self.Outputs.rules.send(rules)

    def send_report(self) -> None:
        self.report_options()
        if self.model is not None:  # with no rules, the notes are the result
            self.report_sentences(self.model.summary(), *self.model.notes)
            self.report_view("Rules", self.view)


if __name__ == "__main__":
    WidgetPreview(OWRuleLearner).run(read_program_sample())
