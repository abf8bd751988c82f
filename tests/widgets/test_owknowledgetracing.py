import pickle

from numpy.testing import assert_array_equal
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import BKTLearner, LevelsLearner, PFALearner, TracerLearner
from orangecontrib.edm.widgets.owknowledgetracing import OWKnowledgeTracing
from tests.step_tables import ordered, simulated_table

steps = ordered(simulated_table())


class TestKnowledgeTracing(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWKnowledgeTracing)
        self.send_signal("Data", steps)

    def assert_outputs_are_those_of(self, learner):
        self.wait_until_finished()
        model = learner(steps)
        assert type(self.get_output("Learner")) is type(learner)
        assert_array_equal(self.get_output("KC Parameters").X, model.kc_table().X)
        predicted = self.get_output("Predictions").get_column(f"{learner.name} (correct)")
        assert_array_equal(predicted, model(steps, model.Probs)[:, 1])
        assert self.widget.finding.text().startswith(f"{learner.name} was fitted to 1,600 answers")

    def test_each_model_gives_the_scripts_results(self):
        self.assert_outputs_are_those_of(LevelsLearner())
        simulate.combobox_activate_item(self.widget.controls.method, "Tracer")
        self.assert_outputs_are_those_of(TracerLearner())
        simulate.combobox_activate_item(self.widget.controls.method, "PFA")
        self.assert_outputs_are_those_of(PFALearner())
        assert self.widget.bkt_box.isHidden()
        simulate.combobox_activate_item(self.widget.controls.method, "BKT")
        self.widget.controls.forgets.click()
        self.widget.controls.max_guess.setValue(0.3)
        self.assert_outputs_are_those_of(BKTLearner(forgets=True, max_guess=0.3))
        assert not self.widget.bkt_box.isHidden()

    def test_a_sample_of_rows_gets_advice_until_the_students_are_whole(self):
        self.send_signal("Data", steps[::2])
        self.wait_until_finished()
        assert "Keep whole students" in str(self.widget.Warning.unseen)
        self.send_signal("Data", steps[:800])
        self.wait_until_finished()
        assert not self.widget.Warning.active

    def test_a_saved_model_follows_answers_in_oranges_predictions_widget(self):
        self.wait_until_finished()
        model, stock = self.get_output("Model"), self.create_widget(OWPredictions)
        self.send_signal(
            stock.Inputs.predictors, pickle.loads(pickle.dumps(model)), 1, widget=stock
        )
        self.send_signal(stock.Inputs.data, steps, widget=stock)
        results = self.get_output(stock.Outputs.evaluation_results, stock)
        assert_array_equal(results.probabilities[0], model(steps, model.Probs))
