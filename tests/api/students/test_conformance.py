"""What every student model must do. A new model is one more line in `LEARNERS`."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import Domain

from orangecontrib import edm
from orangecontrib.edm.api.tables import to_frame
from tests.step_tables import ordered, simulated_table, typed_table

LEARNERS = [
    edm.AFMLearner(),
    edm.AFMSlipLearner(),
    edm.LevelsLearner(),
    edm.TracerLearner(),
    edm.PFALearner(),
    edm.BKTLearner(),
    edm.BKTLearner(forgets=True),
    edm.IAFMLearner(),
]

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.edm.UnseenWarning")
data = ordered(simulated_table(most_kcs_a_step=2))
is_later = np.arange(len(data)) % 40 >= 25


@pytest.fixture(params=LEARNERS, ids=repr, scope="module")
def learner(request):
    return request.param


@pytest.fixture(scope="module")
def model(learner):
    return learner(data)


def chances(model, table):
    return model(table, model.Probs)[:, 1]


def test_it_predicts_better_than_a_constant(model):
    assert model.converged
    assert np.mean((chances(model, data) - data.Y) ** 2) < 0.95 * data.Y.var()
    assert chances(model, data).mean() == pytest.approx(data.Y.mean(), abs=0.02)


def test_a_step_is_predicted_from_earlier_answers_only(model):
    steps = model.steps_of(data, history=True)
    flipped = replace(steps, correct=np.where(is_later, 1 - steps.correct, steps.correct))
    unchanged = np.arange(len(data)) % 40 <= 25
    before, after = model.fit.predict(steps), model.fit.predict(flipped)
    assert_array_equal(before[unchanged], after[unchanged])
    assert (before != after).any() == model.fit.uses_own_answers


def test_held_out_answers_do_not_reach_the_fit(learner):
    steps = learner.read_steps(data)
    held_out = is_later | (steps.students.codes < 8)
    flipped = replace(steps, correct=np.where(held_out, 1 - steps.correct, steps.correct))
    fit, other = (learner.fit_steps(each, ~held_out) for each in (steps, flipped))
    assert fit.steps == np.count_nonzero(~held_out)
    assert_allclose(fit.predict(steps), other.predict(steps), atol=1e-6)
    assert_allclose(fit.predict(steps), chances(learner(data[~held_out]), data), atol=2e-3)


def test_the_order_of_rows_does_not_matter(learner, model):
    rows = np.random.default_rng(0).permutation(len(data))
    assert_allclose(chances(model, data[rows]), chances(model, data)[rows], atol=1e-12)
    assert_allclose(chances(learner(data[rows]), data), chances(model, data), atol=2e-3)


def test_the_forecast_is_what_the_trace_says_next(model):
    steps = model.steps_of(data, history=True)
    kcs = np.array([*steps.kcs.names, "never seen"], dtype=object)
    forecast = model.fit.forecast(steps.where(~is_later), kcs)
    assert forecast.shape == (40, 6)
    assert ((forecast > 0) & (forecast < 1)).all()
    entries = np.flatnonzero(steps.kcs.steps % 40 == 25)
    expected = forecast[steps.kcs.steps[entries] // 40, steps.kcs.codes[entries]]
    assert_allclose(model.fit.trace(steps)[entries], expected, atol=1e-9)


def test_new_students_and_kcs_are_predicted_and_steps_without_a_kc_are_not(model):
    new = typed_table([("new", "kc0", 1), ("new", "other", 0), ("new", "", 0)])
    assert list(np.isnan(chances(model, new))) == [False, False, True]
    assert "1 of the skills" in model.chances(new)[1][0]


def test_oranges_predictions_widget_may_take_the_outcome_away(model):
    classless = data.transform(Domain(data.domain.attributes, None, data.domain.metas))
    assert_array_equal(chances(model, classless), chances(model, data))


def test_a_saved_model_predicts_the_same_and_holds_no_answers(learner, model):
    assert_array_equal(chances(pickle.loads(pickle.dumps(model)), data), chances(model, data))
    longer = learner(ordered(simulated_table(most_kcs_a_step=2, steps_each=200)))
    # iAFM also keeps the class's observed and fitted share right at each try.
    curves = 2 * longer.rates.practice.fitted.nbytes if hasattr(longer, "rates") else 0
    assert len(pickle.dumps(longer)) < len(pickle.dumps(model)) + curves + 500


def test_parameters_come_by_name(model):
    assert list(model.kc_table().get_column("KC")) == [f"kc{index}" for index in range(5)]
    assert {len(values) for values in model.fit.kc_parameters().values()} == {5}
    assert np.isnan(model.aic) or model.bic > model.aic > -2 * model.log_likelihood


def test_it_works_in_curves_and_comparisons_and_on_data_frames(learner, model):
    assert not np.isnan(edm.learning_curves(data, [model]).get_column(model.name)).any()
    assert (edm.compare_student_models(data, [learner]).X[0, :4] < 0.5).all()
    assert_array_equal(chances(model, to_frame(data)), chances(model, data))
    assert learner(to_frame(data)).log_likelihood == pytest.approx(model.log_likelihood)


def test_a_raw_data_frame_is_sent_to_the_function_that_reads_it(learner, model):
    raw = pd.DataFrame({"Pupil": [*"aabb"], "Skill": "x", "Correct": [0, 1, 1, 1]})
    for job in learner, model, lambda frame: edm.compare_student_models(frame, [learner]):
        with pytest.raises(edm.InputError, match="read_step_log, which also takes a DataFrame"):
            job(raw)
    assert learner(edm.read_step_log(raw)).fit.steps == 4


@pytest.mark.parametrize(
    ("rows", "message"), [(slice(0), "no rows"), (data.Y == 1, "one outcome only")]
)
def test_what_cannot_be_fitted_is_refused_by_cause(learner, rows, message):
    with pytest.raises(edm.InputError, match=message):
        learner(data[rows])
