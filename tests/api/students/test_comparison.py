import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from Orange.classification import LogisticRegressionLearner, MajorityLearner

from orangecontrib.edm import (
    AFMLearner,
    InputError,
    TracerLearner,
    calibration_figure,
    compare_student_models,
    sample_path,
)
from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.api.steps import add_kc_model
from orangecontrib.edm.api.students.comparison import cross_validate
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import simulated_table, typed_table

steps = simulated_table()


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.UnseenWarning")
def test_held_out_predictions_equal_those_of_the_learner_itself():
    comparison = cross_validate(steps, [AFMLearner(student_penalty=3)])
    for scheme, fold in comparison.folds.items():
        model = AFMLearner(student_penalty=3)(steps[fold != 1])
        expected = model(steps[fold == 1], model.Probs)[:, 1]
        assert_allclose(comparison.predicted[scheme][0][fold == 1], expected, atol=1e-6)


@pytest.mark.parametrize("method", ["__call__", "fit_storage"])
def test_a_subclass_is_scored_as_itself(method):
    def fit_majority(_self, data):
        return MajorityLearner()(data)

    subclass = type("Own", (AFMLearner,), {method: fit_majority})
    table = compare_student_models(steps, [subclass(), MajorityLearner(), AFMLearner()])
    assert_array_equal(table.X[0, :4], table.X[1, :4])
    assert (table.X[0, :4] > table.X[2, :4]).all()


def test_the_tables_fold_columns_are_the_comparisons_folds():
    read = datashop_reading(sample_path(), "Textbook").data
    folds = cross_validate(read, [MajorityLearner()]).folds
    assert_array_equal(read.get_column("Student Fold"), folds["Student CV"])
    assert_array_equal(read.get_column("Item Fold"), folds["Item CV"])


def test_stock_learners_run_beside_afm_and_lose_clearly():
    table = compare_student_models(
        steps, [MajorityLearner(), LogisticRegressionLearner(), AFMLearner()]
    )
    assert list(table.get_column("Verdict")) == ["clearly worse", "clearly worse", "best"]
    assert table.get_column("Stratified CV")[0] == pytest.approx(steps.Y.std(), abs=1e-4)
    assert_array_equal(table.get_column("BIC"), [np.nan, np.nan, AFMLearner()(steps).bic])


def test_kc_models_are_compared_on_the_steps_that_all_cover():
    covered = np.arange(len(steps)) % 4 > 0
    cells = (Coded.of(np.where(covered, text, "").astype(object)) for text in "x1")
    data = add_kc_model(steps, "Partial", *cells)
    table = compare_student_models(data, [AFMLearner()], ["Simulated", "Partial"])
    assert list(table.get_column("Steps")) == [1200, 1200]
    assert table.get_column("AIC")[0] == pytest.approx(AFMLearner()(steps[covered]).aic)
    assert "1,200 of 1,600" in table.attributes["notes"][0]


def test_the_baseline_and_later_steps_are_options():
    plain = compare_student_models(steps, [AFMLearner()])
    assert len(plain) == 1 and "Later Steps" not in plain.domain
    table = compare_student_models(steps, [TracerLearner()], baseline=True, judge_by="Later Steps")
    assert list(table.get_column("Sees Earlier Answers")) == ["yes", "no"]
    is_later = np.arange(len(steps)) % 40 >= 27
    model, later = TracerLearner()(steps[~is_later]), steps.Y[is_later]
    chances = model(steps, model.Probs)[is_later, 1], steps.Y[~is_later].mean()
    expected = [np.sqrt(np.mean((each - later) ** 2)) for each in chances]
    assert_allclose(table.get_column("Later Steps"), expected, atol=1e-4)
    assert table.get_column("Calibration Error")[1] == pytest.approx(abs(chances[1] - later.mean()))
    legend = calibration_figure(table).axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["Tracer", "Constant baseline"]


def test_it_says_when_no_model_beats_a_constant():
    noise = steps.copy()
    with noise.unlocked():
        noise.Y = np.random.default_rng(0).permutation(steps.Y)
    table = compare_student_models(noise, [AFMLearner()], baseline=True)
    assert "no model predicts better than a constant" in table.attributes["headline"]


def test_later_steps_are_left_blank_where_their_order_is_unknown():
    table = compare_student_models(steps[::-1], [AFMLearner()], later_steps=True)
    assert np.isnan(table.get_column("Later Steps")).all()
    assert "not in the order of practice" in table.attributes["notes"][0]


def test_the_seed_alone_decides_the_result():
    first, other = (compare_student_models(steps, [AFMLearner()], seed=seed) for seed in (1, 2))
    with parallel_config(backend="threading", n_jobs=2):
        assert_array_equal(compare_student_models(steps, [AFMLearner()], seed=1).X, first.X)
    assert (first.X[0, :4] != other.X[0, :4]).all()


def test_too_few_items_leave_only_that_column_blank():
    table = compare_student_models(simulated_table(kcs=1, items_per_kc=2), [AFMLearner()])
    assert list(np.isnan(table.X[0, :4])) == [False, False, False, True]
    assert table.attributes["headline"].startswith("By Student CV")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (steps[:80], {}, "fewer students than folds: 2 cannot"),
        (steps[:0], {}, "no rows"),
        (steps, {"folds": 1}, "2 folds or more"),
        (steps, {"kc_models": ["Other"]}, "no KC model 'Other'. Its models are: Simulated"),
        (typed_table([(s, "a", s == "p") for s in "pqr" * 3]), {}, "in a fold of Student CV"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(InputError, match=message):
        compare_student_models(data, [AFMLearner()], **options)
