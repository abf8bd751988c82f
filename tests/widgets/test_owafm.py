import numpy as np
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import AFMLearner, AFMSlipLearner
from orangecontrib.edm.widgets.owafm import OWAFM
from orangecontrib.edm.widgets.owafmslip import OWAFMSlip
from tests.step_tables import simulated_table, typed_table


class TestAFM(WidgetTest):
    widget_class, learner_class = OWAFM, AFMLearner

    def setUp(self):
        self.widget, self.steps = self.create_widget(self.widget_class), simulated_table()

    def send(self, data, channel="Data"):
        self.send_signal(channel, data)
        self.wait_until_finished()

    def test_the_learner_needs_no_data(self):
        assert type(self.get_output("Learner")) is self.learner_class
        assert self.get_output("Model") is None

    def test_outputs_equal_the_scripts_and_follow_the_options(self):
        self.send(self.steps)
        self.widget.controls.student_penalty.setValue(4)
        self.widget.learner_name = "Mine"
        self.widget.restart()
        self.wait_until_finished()
        expected = self.learner_class(student_penalty=4)(self.steps)
        assert self.get_output("Model").objective == expected.objective
        assert self.widget.figures.values["BIC"] == f"{expected.bic:,.2f}"
        np.testing.assert_array_equal(self.get_output("KC Parameters").X, expected.kc_table().X)
        assert len(self.get_output("Student Parameters")) == 40
        predicted = self.get_output("Predictions").get_column("Mine (correct)")
        np.testing.assert_array_equal(predicted, expected(self.steps, expected.Probs)[:, 1])

    def test_new_data_is_predicted_with_a_count_of_what_is_unseen(self):
        self.send(self.steps)
        self.send(typed_table([("new", "kc1", 1), ("new", "other", 0)]), "New Data")
        assert len(self.get_output("Predictions")) == 2
        assert "1 of the students and 1 of the skills" in str(self.widget.Warning.unseen)
        self.send(None, "New Data")
        assert not self.widget.Warning.active

    def test_an_error_empties_the_outputs_and_then_clears(self):
        for bad, cause in (
            (Table("iris"), "no student"),
            (self.steps[self.steps.Y == 0], "one outcome"),
        ):
            self.send(self.steps)
            assert not self.widget.Error.active
            self.send(bad)
            assert cause in str(self.widget.Error.failed)
            assert self.get_output("Model") is self.get_output("Predictions") is None

    def test_cancel_leaves_no_result_and_can_be_undone(self):
        self.send(self.steps)
        self.send_signal("Data", self.steps[:800], wait=-1)
        self.widget.cancel_button.click()
        assert self.widget.Warning.cancelled.is_shown()
        assert self.get_output("Model") is None
        self.widget.cancel_button.click()
        self.wait_until_finished()
        assert self.get_output("Model").fit.steps == 800

    def test_markup_in_kc_names_is_reported_as_text(self):
        self.send(typed_table([(s, "<b>x^2*[y]</b>", y) for s in "pq" for y in (0, 1, 0, 1)]))
        self.widget.create_report_html()
        assert "&lt;b&gt;x^2*[y]&lt;/b&gt;" in self.widget.report_html


class TestAFMSlip(TestAFM):
    widget_class, learner_class = OWAFMSlip, AFMSlipLearner
