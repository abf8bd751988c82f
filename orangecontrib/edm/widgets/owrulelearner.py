from functools import partial
from html import escape

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QHeaderView
from Orange.base import Learner
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Output

from orangecontrib.edm.api.programs.learner import ABCN2eLearner
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.core.rules.search import MAX_CONDITIONS, Limits
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.controls import add_name_box, expert_box
from orangecontrib.edm.widgets.parts.empty_state import ContentOrHint
from orangecontrib.edm.widgets.parts.finding import Finding
from orangecontrib.edm.widgets.parts.programs.controls import add_number, add_switch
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
# Settings, named as the learner's parameters are: label, range and step, tooltip.
NUMBERS = {
    "min_accuracy": (
        "Accuracy above:",
        (0, 0.999, 0.01),
        "On the training data. On new programs, rules are right less often.",
    ),
    "significance": (
        "Significance:",
        (0.001, 1, 0.01),
        "Each condition must improve the rule at this level. Smaller is stricter.",
    ),
    "max_conditions": (
        "Most conditions:",
        (1, MAX_CONDITIONS, 1),
        "Short rules are easier to read.",
    ),
    "min_covered": (
        "Least programs:",
        (1, 10_000, 1),
        "How many distinct programs (or rows) a rule must cover.",
    ),
    "permutations": (
        "Shuffles:",
        (0, 10_000, 50),
        "How often to shuffle the verdicts, to see which rules luck can give. With 0 there is no "
        "such check, and even noise gives rules.",
    ),
}
EXPERT = ("significance", "permutations")
SWITCHES = {
    "extreme_value_correction": (
        "Extreme value correction",
        "Rank rules as the method's authors do, allowing for how many were tried.",
    ),
    "weigh_uncovered": (
        "Weigh all features if no rule applies",
        "Predicts better than the majority does. It changes no rule.",
    ),
}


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

    class Inputs:
        data = Input("Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)
        earlier = Input("Earlier Rules", ABCN2eModel)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", ABCN2eModel, dynamic=False)
        rules = Output("Rules", Table)

    learner_name = Setting("", schema_only=True)
    min_accuracy = Setting(Limits.min_accuracy, schema_only=True)
    significance = Setting(Limits.significance, schema_only=True)
    max_conditions = Setting(Limits.max_conditions, schema_only=True)
    min_covered = Setting(Limits.min_covered, schema_only=True)
    permutations = Setting(100, schema_only=True)
    extreme_value_correction = Setting(False, schema_only=True)
    weigh_uncovered = Setting(True, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.preprocessor: Preprocess | None = None
        self.earlier: ABCN2eModel | None = None
        self.model: ABCN2eModel | None = None
        add_name_box(self, ABCN2eLearner.name)
        box = gui.vBox(self.controlArea, "Rules")
        expert = expert_box(self.controlArea)
        for setting, number in NUMBERS.items():
            add_number(expert if setting in EXPERT else box, self, setting, *number)
        for setting, switch in SWITCHES.items():
            add_switch(expert, self, setting, *switch)
        gui.rubber(self.controlArea)
        self.view = RulesView()
        self.content = ContentOrHint(self.view, HINT)
        self.finding = Finding()
        self.mainArea.layout().addWidget(self.finding)
        self.mainArea.layout().addWidget(self.content)
        self.restart()

    def sizeHint(self) -> QSize:
        return QSize(1240, 480)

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
        options = {setting: getattr(self, setting) for setting in (*NUMBERS, *SWITCHES)}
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
        numbers = {label[:-1]: f"{getattr(self, name):g}" for name, (label, *_) in NUMBERS.items()}
        switches = {
            label: "yes" if getattr(self, name) else "no" for name, (label, _) in SWITCHES.items()
        }
        self.report_items(numbers | switches)
        if self.model is not None:
            self.report_paragraph(escape(" ".join([self.model.summary(), *self.model.notes])))
            self.report_raw("Rules", self.view.as_html())


if __name__ == "__main__":
    WidgetPreview(OWRuleLearner).run(read_program_sample())
