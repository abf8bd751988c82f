import pickle

from Orange.data import Table
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.visualize.owruleviewer import OWRuleViewer

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor, read_program_sample
from orangecontrib.edm.widgets.owpatternextractor import OWPatternExtractor
from orangecontrib.edm.widgets.owrulelearner import OWRuleLearner
from tests.program_tables import program_table


def marks(view):
    """The marked pieces of a code view, with their colours and underlines."""
    found = []
    block = view.text.document().begin()
    while block.isValid():
        for span in block.textFormats():
            if span.format.underlineStyle() != span.format.NoUnderline:
                text = block.text()[span.start : span.start + span.length]
                found.append(
                    (text, span.format.underlineColor().name(), span.format.underlineStyle())
                )
        block = block.next()
    return found


class ProgramWidgetTest(WidgetTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.programs = read_program_sample()
        cls.model = ABCN2eLearner()(cls.programs)

    def send(self, name, value):
        self.send_signal(name, value, widget=self.widget)
        self.wait_until_finished(self.widget, timeout=60_000)

    def output(self, name):
        self.wait_until_finished(self.widget, timeout=60_000)
        return self.get_output(name, widget=self.widget)


class TestPatternExtractor(ProgramWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWPatternExtractor)

    def test_outputs_follow_settings_and_inputs(self):
        self.send("Data", program_table([*self.programs.get_column("Code"), "print 1"]))
        many = len(self.output("Patterns"))
        assert many == self.output("Data").X.shape[1]
        assert (
            len(self.output("Unparsed Programs")) == 1 and self.widget.Warning.unparsed.is_shown()
        )
        assert [text for text, *_ in marks(self.widget.example)] == ["input()"]
        self.widget.controls.min_support.setValue(50)
        assert len(self.output("Patterns")) < many
        assert self.output("Preprocessor").min_support == 50
        self.send("Data", Table("iris"))
        assert self.output("Data") is None and not self.widget.Warning.active
        assert "no column of programs" in str(self.widget.Error.failed)

    def test_settings_made_for_one_language_do_not_spoil_another_and_hold_no_code(self):
        self.send("Data", program_table(None, answer=self.programs.get_column("Code")))
        self.widget.controls.code_column.activated.emit(1)
        assert self.output("Patterns") and "distinct Python programs" in self.widget.finding.text()
        stored = self.widget.settingsHandler.pack_data(self.widget)
        assert stored["code_column"] == "answer" and "input(" not in repr(stored)
        self.widget = self.create_widget(OWPatternExtractor, stored_settings=stored)
        java = read_program_sample("Average of the Marks (Java)")
        self.send("Data", java)
        assert (self.output("Data").X == ASTPatternExtractor()(java).X).all()
        assert "distinct Java programs" in self.widget.finding.text() and marks(self.widget.example)


class TestRuleLearner(ProgramWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWRuleLearner)

    def test_it_learns_as_the_script_does_and_follows_its_settings(self):
        self.send("Data", self.programs)
        assert self.output("Rules").get_column("Rule").tolist() == [*map(str, self.model.rule_list)]
        self.widget.controls.max_conditions.setValue(1)
        assert {rule.length for rule in self.output("Model").rule_list} == {1}
        self.send("Preprocessor", ASTPatternExtractor(max_patterns=20))
        assert len(self.output("Model").domain.attributes) == 20

    def test_input_that_changes_in_mid_run_wins(self):
        self.widget.controls.permutations.setValue(10_000)
        self.send_signal("Data", self.programs, widget=self.widget)
        self.send("Data", self.programs[:50])
        assert self.output("Model") is None and "one class" in str(self.widget.Error.failed)

    def test_stock_widgets_take_the_model(self):
        for model in self.model, ABCN2eLearner()(Table("heart_disease")):
            self.widget = self.create_widget(OWRuleViewer)
            self.send_signal("Classifier", model, widget=self.widget)
            self.widget.grab()
            self.widget.view.selectRow(0)
            selected = self.get_output("Selected Data", widget=self.widget)
            assert len(selected) == model.coverage(model.instances)[:, 0].sum()
        self.widget = self.create_widget(OWPredictions)
        self.send_signal("Data", self.programs, widget=self.widget)
        self.send_signal(
            "Predictors", pickle.loads(pickle.dumps(self.model)), 1, widget=self.widget
        )
        results = self.get_output("Evaluation Results", widget=self.widget)
        assert (results.predicted[0] == self.model(self.programs)).all()

    def test_the_cn2_viewer_selects_raw_programs_and_never_the_wrong_ones(self):
        patterns = ASTPatternExtractor()(self.programs)
        bare = program_table(self.programs.get_column("Code"), self.programs.Y)
        covered = self.model.coverage(self.programs)[:, 1]
        for learned_from, shown, expected in [
            (self.programs, self.programs, covered),
            (self.programs, patterns, covered),
            (patterns, self.programs, covered),
            (bare, bare, covered),
            (self.programs, self.programs[::-1], covered & False),
        ]:
            self.widget = self.create_widget(OWRuleViewer)
            self.send_signal("Classifier", ABCN2eLearner()(learned_from), widget=self.widget)
            self.send_signal("Data", shown, widget=self.widget)
            self.widget.view.selectRow(1)
            marked = self.get_output("Data", widget=self.widget).get_column("Selected")
            assert marked.tolist() == expected.tolist()

    def test_earlier_rules_are_kept(self):
        earlier = ABCN2eLearner(max_conditions=1, permutations=0)(self.programs)
        self.send("Earlier Rules", earlier)
        self.send("Data", self.programs)
        mistakes = {str(rule) for rule in earlier.rule_list if rule.kind == "n-rule"}
        assert mistakes <= {*self.output("Rules").get_column("Rule")}
        assert not mistakes <= {*map(str, self.model.rule_list)}
        assert self.widget.finding.text().startswith(f"Found {len(self.output('Rules'))} rules")

    def test_predictions_names_a_program_that_gets_no_prediction(self):
        self.widget = self.create_widget(OWPredictions)
        self.send_signal("Data", program_table(["x = 1", "#" * 100_001]), widget=self.widget)
        self.send_signal("Predictors", self.model, 1, widget=self.widget)
        assert "cannot show: row 2" in self.widget.Error.predictor_failed.formatted
