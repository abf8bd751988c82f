"""What Tracer, BKT and PFA do beyond the conformance test: histories, part marks and no items."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import Domain
from Orange.evaluation import CrossValidation

from orangecontrib import edm
from tests.step_tables import ordered, simulated_table, typed_table

bare = simulated_table(most_kcs_a_step=2)
steps = ordered(bare)
each_learner = pytest.mark.parametrize(
    "learner", [edm.TracerLearner(), edm.BKTLearner(), edm.PFALearner()], ids=repr
)


def chances(model, data):
    with warnings.catch_warnings(action="error", category=edm.UnseenWarning):
        return model(data, model.Probs)[:, 1]


@each_learner
@pytest.mark.parametrize("data", [steps, bare], ids=["ordered", "no order column"])
def test_random_folds_are_predicted_from_whole_histories(learner, data):
    results = CrossValidation(k=3, store_models=True)(data, [learner], suppresses_exceptions=False)
    for fold, (model,) in zip(results.folds, results.models, strict=True):
        rows = results.row_indices[fold]
        assert_allclose(results.probabilities[0, fold, 1], chances(model, data)[rows], atol=1e-12)


@each_learner
def test_a_saved_model_says_what_to_use_in_place_of_a_sample(learner):
    model = pickle.loads(pickle.dumps(learner(steps)))
    with pytest.warns(edm.UnseenWarning, match="split by 'Student Fold'"):
        model(steps[::3])


def test_another_log_with_the_same_names_does_not_become_history():
    model, other = edm.TracerLearner()(steps), ordered(simulated_table(steps_each=10, seed=1))
    assert_array_equal(chances(model, other), chances(pickle.loads(pickle.dumps(model)), other))


def test_without_outcomes_or_scores_it_says_what_is_missing():
    with pytest.raises(edm.InputError, match="needs each student's earlier answers"):
        edm.TracerLearner()(bare)(bare.transform(Domain([], None, bare.domain.metas)))


@each_learner
def test_items_are_not_needed(learner):
    metas = [each for each in steps.domain.metas if each.name != "Item"]
    data = steps.transform(Domain([], steps.domain.class_var, metas))
    assert np.mean((chances(learner(data), data) - data.Y) ** 2) < 0.95 * data.Y.var()


@each_learner
def test_a_withheld_outcome_is_predicted_and_is_no_evidence(learner):
    data = steps.copy()
    with data.unlocked():
        data.Y[np.arange(len(data)) % 40 >= 30] = np.nan
    model = learner(data)
    assert model.fit.steps == 1200
    assert np.isfinite(chances(model, data)).all()
    assert_allclose(chances(model, data)[:31], chances(model, steps)[:31])


@each_learner
def test_with_part_marks_the_forecast_is_a_share_and_the_prediction_is_of_full_marks(learner):
    random = np.random.default_rng(0)
    shares = np.linspace(0.3, 0.95, 28)
    marks = random.binomial(5, shares.repeat(50)) / 5
    rows = [(f"s{row // 50}", f"k{row % 2}", mark == 1) for row, mark in enumerate(marks)]
    data = ordered(typed_table(rows), marks)
    model = learner(data)
    assert chances(model, data).mean() == pytest.approx(data.Y.mean(), abs=0.01)
    coded = model.steps_of(data)
    assert model.fit.expected_scores(coded).mean() == pytest.approx(marks.mean(), abs=0.02)
    if isinstance(learner, edm.TracerLearner):
        forecast = model.fit.forecast(coded, coded.kcs.names).mean(axis=1)
        assert np.abs(forecast - shares).mean() < 0.05


def test_a_column_named_score_that_is_no_share_is_ignored():
    data = ordered(bare, 100 * np.random.default_rng(0).random(len(bare)))
    assert edm.PFALearner()(data).log_likelihood == edm.PFALearner()(steps).log_likelihood


@each_learner
def test_one_student_is_enough(learner):
    data = typed_table([("only", "a", y) for y in (0, 0, 1, 1)])
    assert np.abs(chances(learner(data), data) - 0.5).max() < 0.49


def test_bounds_that_are_no_chances_are_refused():
    with pytest.raises(edm.InputError, match="largest guess is 0"):
        edm.BKTLearner(max_guess=0)(steps)
