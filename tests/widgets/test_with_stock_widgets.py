"""The AFM learners and the step table in Orange's own widgets."""

import pickle
from itertools import product

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, TreeLearner
from Orange.evaluation import AUC
from Orange.widgets.data.owconcatenate import OWConcatenate
from Orange.widgets.data.owdatasampler import OWDataSampler
from Orange.widgets.data.owpivot import OWPivot, Pivot
from Orange.widgets.data.owselectrows import OWSelectRows
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import (
    AFMLearner,
    AFMSlipLearner,
    InputError,
    StepLogChoices,
    sample_path,
    step_log_reading,
    to_frame,
)
from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.api.steps import read_labels
from orangecontrib.edm.api.tables import make_table
from tests.logs import answers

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

    def test_weeks_from_concatenate_are_refused_and_then_put_in_order(self):
        weeks = [
            {"Name": ["Ann", "Bo"], "Class": ["A", "A"], "Q1": [0, 0], "Q2": [0, 1]},
            {"Name": ["Cy", "Bo"], "Class": ["B", "A"], "Q3": [1, 1], "Q4": [1, 0]},
        ]
        widget = self.create_widget(OWConcatenate)
        for key, week in enumerate(weeks):
            steps = step_log_reading(make_table("Week", week)).data
            self.send_signal(widget.Inputs.additional_data, steps, key, widget=widget)
        joined = self.get_output(widget.Outputs.data, widget)
        with pytest.raises(InputError, match="joined together"):
            AFMLearner()(joined)
        ordered = step_log_reading(joined).data
        assert "Bo:Q1=0, Bo:Q2=1, Bo:Q3=1, Bo:Q4=0" in answers(ordered)
        assert "".join(read_labels(ordered, "class").cells()) == "AAAABBAA"
        assert AFMLearner()(ordered).converged

    def test_class_quiz_and_skill_in_pivot_table_and_select_rows(self):
        rows = [*product(["Ann", "Bo", "Cy"], ["Quiz 9", "Quiz 10"], ["add", "carry"])]
        log = dict(zip(("Student", "Quiz", "Skill"), zip(*rows, strict=True), strict=True))
        log |= {"Class": ["7A"] * 8 + ["7B"] * 4, "Correct": [0, 1, 1, 1, 0] * 2 + [0, 1]}
        choices = StepLogChoices(keep_columns=["Class", "Quiz"])
        steps = step_log_reading(make_table("Log", log), choices).data
        frame, domain = to_frame(steps), steps.domain
        pivot = self.create_widget(OWPivot)
        self.send_signal(pivot.Inputs.data, steps, widget=pivot)
        offered = pivot.controls.col_feature.model()
        assert all(domain[name] in offered for name in ("Class", "Quiz", "Skill"))
        means = Pivot(steps, [Pivot.Mean], domain["Quiz"], domain["Skill"], domain["Score"])
        expected = frame.pivot_table("Score", "Quiz", "Skill", observed=False)
        np.testing.assert_allclose(means.pivot_table.X[:, 2:], expected)

        selector = self.create_widget(OWSelectRows)
        self.send_signal(selector.Inputs.data, steps, widget=selector)
        selector.conditions = [(domain[name], 0, (1,)) for name in ("Class", "Quiz", "Skill")]
        selector.commit.now()
        first = (frame[name].cat.codes == 0 for name in ("Class", "Quiz", "Skill"))
        kept = self.get_output(selector.Outputs.matching_data, selector)
        assert len(kept) == np.logical_and.reduce([*first]).sum() > 0
