import pickle
import tempfile

from AnyQt.QtTest import QTest

from orangecontrib.edm import ABCN2eLearner, read_program_sample
from orangecontrib.edm.widgets.owcoderuleviewer import OWCodeRuleViewer
from orangecontrib.edm.widgets.owprogramfeedback import OWProgramFeedback
from tests.program_tables import program_table
from tests.widgets.test_program_widgets import ProgramWidgetTest, marks


class TestCodeRuleViewer(ProgramWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCodeRuleViewer)
        self.send("Model", self.model)

    def select(self, start):
        cards = self.widget.review.cards
        self.widget.rules.select(
            next(i for i, c in enumerate(cards) if c.summary.startswith(start))
        )

    def select_longest(self):
        cards = self.widget.review.cards
        rule = max(range(len(cards)), key=lambda i: sum(p.present for p in cards[i].pieces))
        self.widget.rules.select(rule)
        return len(cards[rule].pieces)

    def test_a_rule_is_shown_in_a_program_beside_a_correct_one(self):
        self.select("no print")
        assert not any(
            "print" in code for code in self.output("Covered Programs").get_column("Code")
        )
        assert marks(self.widget.code.program) == []
        assert marks(self.widget.code.similar)[0][0].startswith("print(")

    def test_each_pattern_has_its_own_colour_and_underline(self):
        pieces = self.select_longest()
        _, colours, underlines = zip(*marks(self.widget.code.program), strict=True)
        assert len({*colours}) == len({*underlines}) == pieces > 1

    def test_the_list_shows_where_a_rule_of_several_lines_starts(self):
        self.select_longest()
        lines = self.widget.rules.currentItem().text(0).splitlines()
        assert [line.split()[0] for line in lines[:2]] == ["has", "and"]

    def test_it_says_when_a_rule_is_only_stricter(self):
        self.send("Model", ABCN2eLearner()(read_program_sample("Greatest Absolutist")))
        rules = self.widget.model.rule_list
        self.widget.rules.select([each.stricter_than is None for each in rules].index(False))
        assert "stricter form" in self.widget.explanation.toPlainText()

    def test_names_and_hints_are_saved_and_sent_as_plain_text(self):
        self.select("int(")
        for field, text in {"name": "<b>Whole", "hint": "Try 98.6"}.items():
            QTest.keyClicks(self.widget.fields.edits[field], text)
            self.widget.fields.edits[field].editingFinished.emit()
        assert "Try 98.6" in self.output("Feedback").get_column("Hints")
        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(OWCodeRuleViewer, stored_settings=stored)
        self.send("Model", self.model)
        assert self.widget.fields.edits["name"].text() == "<b>Whole"
        assert "<b>Whole" in self.widget.diagnosis.toPlainText()
        self.widget.create_report_html()
        assert "&lt;b&gt;Whole" in self.widget.report_html

    def test_a_typed_hint_reaches_the_students_page(self):
        self.select("no print")
        QTest.keyClicks(self.widget.fields.edits["hint"], "Can anyone see it?")
        self.widget.fields.edits["hint"].editingFinished.emit()
        kit, self.widget = self.output("Kit"), self.create_widget(OWProgramFeedback)
        self.send("Kit", kit)
        self.send("Data", program_table(["f = float(input())\nc = (f - 32) / 1.8"], [0]))
        with tempfile.TemporaryDirectory() as folder:
            (page,) = self.widget.notebook.course.write_pages(folder)
            assert "Can anyone see it?" in page.read_text("utf-8")

    def test_new_programs_are_diagnosed(self):
        self.send("Data", program_table(["f = int(input())\nprint((f - 32) / 1.8)", "print 1"]))
        self.widget.tabs.setCurrentIndex(1)
        text = self.widget.diagnosis.toPlainText()
        assert text.startswith("Line 1: The “int” in “int(input())” holds only whole numbers")
        assert "remove or change  int(input(?))" in text
        self.widget.program_view.selectRow(1)
        assert "Python 2" in self.widget.diagnosis.toPlainText()

    def test_without_rules_the_programs_are_still_diagnosed(self):
        self.send("Model", ABCN2eLearner()(self.programs[::25]))
        assert not self.widget.review.cards and self.widget.content.currentIndex() == 1
        assert self.widget.finding.text().startswith("No rule for a mistake was found, but")
        assert self.widget.tabs.currentIndex() == 1 and self.widget.code.program.text.toPlainText()
        assert self.output("Feedback").get_column("Message").any()

    def test_nothing_stale_is_left(self):
        for model in pickle.loads(pickle.dumps(self.model)), None:
            self.send("Model", model)
            assert self.output("Covered Programs") is None
            assert self.widget.code.program.text.toPlainText() == ""
        assert self.output("Feedback") is None

    def test_a_workflow_quotes_no_code_and_keeps_the_selection(self):
        self.select("no print")
        stored = self.widget.settingsHandler.pack_data(self.widget)
        assert "print" not in repr(stored)
        old = {"selected_rule": "n-rule: ¬(Call[print] (func Name[print]))", "__version__": 1}
        for settings in stored, old:
            self.widget = self.create_widget(OWCodeRuleViewer, stored_settings=settings)
            self.send("Model", self.model)
            assert self.widget.review.cards[self.widget.rules.rule()].summary == "no print(?)"

    def test_hints_for_one_exercise_do_not_reach_another(self):
        self.select("int(")
        QTest.keyClicks(self.widget.fields.edits["hint"], "Try 98.6")
        self.send("Model", ABCN2eLearner()(read_program_sample("Greatest Absolutist")))
        assert not self.output("Feedback").get_column("Hints").any()
        assert len(self.output("Covered Programs"))
