from AnyQt.QtCore import Qt
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm.widgets.owquestioncheck import OWQuestionCheck
from tests.given_answers import answers_of, keyed_as, simulated_choices, steps_of
from tests.simulated_term import MISKEYED, term_table

TERM = term_table(1)


class TestQuestionCheck(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWQuestionCheck)

    def items_sent(self, data=None, widget=None):
        widget = widget or self.widget
        if data is not None:
            self.send_signal(widget.Inputs.data, data, widget=widget)
        self.wait_until_finished(widget)
        return set(self.get_output(widget.Outputs.data, widget=widget).get_column("Item"))

    def tick_first(self):
        model = self.widget.view.model()
        model.setData(model.index(0, 0), Qt.Checked, Qt.CheckStateRole)

    def test_the_wrong_key_comes_first_and_stays_in_until_ticked(self):
        every = self.items_sent(TERM)
        assert MISKEYED in every and MISKEYED in self.widget.finding.text()
        assert len(self.get_output("Questions")) == len(every)
        self.tick_first()
        assert self.items_sent() == every - {MISKEYED}
        assert "Left out: 1 question" in self.widget.finding.text()
        self.widget.send_report()
        assert "may be miskeyed" in self.widget.report_html and "<img" in self.widget.report_html
        self.widget.tick([])
        assert self.items_sent() == every

    def test_a_tick_outlives_a_new_quiz_but_not_other_answers_under_its_name(self):
        self.items_sent(TERM[TERM.get_column("Item") < "Quiz 8"])
        self.tick_first()
        settings = self.widget.settingsHandler.pack_data(self.widget)
        assert "Pupil" not in repr(settings)
        later = self.create_widget(OWQuestionCheck, stored_settings=settings)
        assert MISKEYED not in self.items_sent(TERM, later) and not later.Warning.active
        assert MISKEYED in self.items_sent(term_table(2), later)
        assert MISKEYED in str(later.Warning.other_answers)

    def test_every_question_ticked_and_the_input_removed(self):
        self.widget.tick(list(range(len(self.items_sent(TERM)))))
        assert self.items_sent() == set()
        self.send_signal("Data", None)
        assert self.get_output("Data") is None and self.get_output("Questions") is None

    def test_a_click_on_a_dot_selects_its_row(self):
        self.items_sent(TERM)
        self.widget.plot.keys_selected.emit([30])
        assert self.widget.view.selected_rows() == [30] and list(self.widget.plot.selected) == [30]

    def test_one_click_marks_a_question_again_until_its_answers_change(self):
        answers = answers_of(simulated_choices(0, students=100))
        self.items_sent(steps_of(keyed_as(answers, "Q4", "C")))
        assert self.widget.key_button.text() == "Mark 'Q4' Again, With 'A' Right"
        self.widget.key_button.click()
        self.wait_until_finished()
        assert list(self.get_output("Data").get_column("Score")) == list(answers["Right"])
        assert self.widget.key_button.isHidden() and "key" not in self.widget.finding.text()

        other = keyed_as(answers_of(simulated_choices(1, students=100)), "Q4", "B")
        self.items_sent(steps_of(other))
        assert list(self.get_output("Data").get_column("Score")) == list(other["Right"])
        assert "Q4" in str(self.widget.Warning.other_answers)
