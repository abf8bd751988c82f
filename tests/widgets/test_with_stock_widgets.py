"""The AFM learners and the step table in Orange's own widgets."""

import pickle

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, TreeLearner
from Orange.evaluation import AUC
from Orange.widgets.data.owdatasampler import OWDataSampler
from Orange.widgets.data.owselectrows import OWSelectRows
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import AFMLearner, AFMSlipLearner, sample_path
from orangecontrib.edm.api.logs.datashop import datashop_reading

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.edm.UnseenWarning")


class TestStockWidgets(WidgetTest):
    def setUp(self):
        self.steps = datashop_reading(sample_path(), "Textbook").data

    def test_test_and_score_by_student_shows_rmse_and_no_leak(self):
        widget = self.create_widget(OWTestAndScore)
        self.send_signal(widget.Inputs.train_data, self.steps, widget=widget)
        assert widget.fold_feature.name == "Student Fold"
        widget.resampling = widget.FeatureFold
        learners = AFMLearner(), AFMSlipLearner(), LogisticRegressionLearner(), TreeLearner()
        for key, learner in enumerate(learners):
            self.send_signal(widget.Inputs.learner, learner, key, widget=widget)
        results = self.get_output(widget.Outputs.evaluations_results, widget, wait=30_000)
        assert "RMSE" in [scorer.name for scorer in widget.scorers]
        areas = AUC(results)
        assert 0.45 < areas[2:].max() < areas[:2].min() < 0.85

    def test_predictions_of_a_loaded_model_on_other_students(self):
        model = pickle.loads(pickle.dumps(AFMSlipLearner()(self.steps[:5000])))
        widget, new = self.create_widget(OWPredictions), self.steps[5000:]
        self.send_signal(widget.Inputs.data, new, widget=widget)
        self.send_signal(widget.Inputs.predictors, model, 1, widget=widget)
        results = self.get_output(widget.Outputs.evaluation_results, widget)
        np.testing.assert_array_equal(results.probabilities[0], model(new, model.Probs))
        assert not widget.Error.active

    def test_sampled_and_selected_rows_keep_their_predictions(self):
        model = AFMLearner()(self.steps)
        by_id = dict(zip(self.steps.ids, model(self.steps, model.Probs)[:, 1], strict=True))
        sampler, selector = self.create_widget(OWDataSampler), self.create_widget(OWSelectRows)
        self.send_signal(sampler.Inputs.data, self.steps, widget=sampler)
        sample = self.get_output(sampler.Outputs.data_sample, sampler)
        selector.purge_attributes = selector.purge_classes = True
        self.send_signal(selector.Inputs.data, sample, widget=selector)
        selector.conditions = [(sample.domain["Condition"], 0, ("Problems only",))]
        selector.commit.now()
        kept = self.get_output(selector.Outputs.matching_data, selector)
        assert 0 < len(kept) < len(sample)
        assert list(model(kept, model.Probs)[:, 1]) == [by_id[row] for row in kept.ids]
        assert AFMLearner()(kept).converged
