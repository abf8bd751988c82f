"""What Tracer, BKT and PFA do beyond the conformance test: histories, part marks and no items."""

import pickle
import warnings
from dataclasses import replace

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


def test_a_table_with_no_outcome_is_refused_only_if_much_of_its_history_is_missing():
    model = pickle.loads(pickle.dumps(edm.TracerLearner()(scored := ordered(bare, bare.Y))))
    data = scored.transform(Domain([], None, scored.domain.metas))  # as Predictions gives it
    with pytest.raises(edm.InputError, match="split by 'Student Fold'"):
        model(data[::2])
    with pytest.warns(edm.UnseenWarning):
        model(data[np.arange(len(data)) % 40 != 3])


def test_a_sample_of_first_tries_gets_its_history_too():
    right = np.random.default_rng(0).random(280) < 0.6
    data = ordered(typed_table([(f"s{i // 10}", f"k{i % 10}", y) for i, y in enumerate(right)]))
    sampled = np.arange(280) % 3 == 0
    model = edm.TracerLearner()(data[~sampled])
    assert_allclose(chances(model, data[sampled]), chances(model, data)[sampled])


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


def test_later_answers_in_the_fitted_steps_never_become_history():
    # Without an order column, a table that was read again is numbered after the fitted one.
    model, late = edm.PFALearner()(bare), bare[np.arange(len(bare)) % 40 >= 34].copy()
    late.ids = late.ids + 10**9
    with pytest.warns(edm.UnseenWarning, match="earlier answers"):
        both = [each(late, each.Probs) for each in (model, pickle.loads(pickle.dumps(model)))]
    assert_array_equal(*both)


def test_gaps_are_filled_with_earlier_answers_only():
    model, rows = edm.TracerLearner()(steps), np.arange(20, len(steps), 40)
    expected, fitted = chances(model, steps)[rows], model.fitted_steps
    is_later = np.arange(len(steps)) % 40 >= 20
    model.fitted_steps = replace(fitted, correct=np.where(is_later, 1 - steps.Y, steps.Y))
    assert_allclose(chances(model, steps[rows]), expected)


def test_a_sample_with_replacement_is_named():
    with pytest.warns(edm.UnseenWarning, match="without replacement"):
        edm.PFALearner()(steps)(steps[np.arange(len(steps)).repeat(2)])


@pytest.mark.parametrize("share", [0.15, 0.6, 0.9])
@pytest.mark.parametrize("each", [1, 2])
def test_bkt_takes_a_rare_skill_to_be_like_the_others(share, each):
    right = np.random.default_rng(0).random(600) < share
    data = typed_table([(f"s{row % 28}", f"k{row // each}", y) for row, y in enumerate(right)])
    assert chances(edm.BKTLearner()(data), data).mean() == pytest.approx(right.mean(), abs=0.03)


@pytest.mark.parametrize("times", [2, 100])
def test_pfa_ranks_a_class_backwards_only_on_much_evidence_and_says_so(times):
    answers = [(1, 0, 1), (0, 1, 0), (1, 1, 0), (0, 0, 1)] * times
    rows = [(f"s{student}", "k", y) for student, each in enumerate(answers) for y in each]
    model = edm.PFALearner()(typed_table(rows))
    values = model.fit.kc_parameters()
    assert (values["Success"] < values["Failure"])[0] == bool(model.notes()) == (times == 100)
