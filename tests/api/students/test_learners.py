import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.classification import CalibratedLearner
from Orange.data import DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CrossValidation

from orangecontrib.edm import AFMLearner, AFMSlipLearner, InputError, ProbabilityRMSE, UnseenWarning
from orangecontrib.edm.api.steps import add_kc_model, use_kc_model
from orangecontrib.edm.api.tables import text_column, with_domain
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import simulated_table, typed_table

steps = simulated_table(most_kcs_a_step=2)
both = pytest.mark.parametrize("learner", [AFMLearner(), AFMSlipLearner()])


def chances(model, data):
    return model(data, model.Probs)[:, data.domain.class_var.values.index("correct")]


def without(data, name):
    kept = [variable for variable in data.domain.metas if variable.name != name]
    return data.transform(Domain(data.domain.attributes, data.domain.class_var, kept))


@both
def test_predictions_do_not_depend_on_other_rows_or_on_the_outcome(learner):
    model, rows = learner(steps), [900, 3, 77]
    assert_array_equal(chances(model, steps[rows]), chances(model, steps)[rows])
    classless = steps.transform(Domain([], None, steps.domain.metas))
    assert_array_equal(model(classless, model.Probs), model(steps, model.Probs))
    assert_array_equal(model(steps[3], model.Probs), model(steps, model.Probs)[3])
    assert_array_equal(model(steps), chances(model, steps) > 0.5)


@pytest.mark.parametrize("suffix", ["tab", "csv", "pkl"])
def test_steps_survive_save_data(tmp_path, suffix):
    steps.save(str(tmp_path / f"steps.{suffix}"))
    again = Table(str(tmp_path / f"steps.{suffix}"))
    assert_allclose(chances(AFMLearner()(again), again), chances(AFMLearner()(steps), steps))


def test_outcome_values_are_found_by_name():
    flipped_domain = Domain(
        [], DiscreteVariable("First Attempt", ("correct", "incorrect")), steps.domain.metas
    )
    flipped = Table.from_numpy(flipped_domain, steps.X[:, :0], 1 - steps.Y, steps.metas)
    expected = chances(AFMLearner()(steps), steps)
    for training, test in (flipped, steps), (steps, flipped), (flipped, flipped):
        assert_allclose(chances(AFMLearner()(training), test), expected)


def with_other_metas(metas):
    domain = Domain(steps.domain.attributes, steps.domain.class_vars, metas)
    return with_domain(steps, domain, steps.X, steps.metas)


def test_renamed_columns_are_found_by_role():
    renamed = [each.copy(name=f"column {i}") for i, each in enumerate(steps.domain.metas)]
    data, model = with_other_metas(renamed), AFMLearner()(steps)
    assert AFMLearner()(data).objective == model.objective
    assert_array_equal(chances(model, data), chances(model, steps))


def test_columns_without_roles_are_found_by_name():
    plain = [StringVariable(each.name) for each in steps.domain.metas]
    assert AFMLearner()(with_other_metas(plain)).aic == AFMLearner()(steps).aic


def test_a_model_keeps_to_its_own_kc_model():
    model = AFMLearner()(steps)
    other = use_kc_model(
        add_kc_model(steps, "One", *map(Coded.of, (["x"] * 1600, ["1"] * 1600))), "One"
    )
    assert_array_equal(chances(model, other), chances(model, steps))
    with pytest.raises(InputError, match="shares no KC"):
        model(without(other, "KC (Simulated)"))


def test_unseen_students_and_kcs_are_counted():
    model = AFMLearner()(steps)
    new = typed_table([("new", "kc0", 1), ("simulated1", "odd~~other", 0)])
    with pytest.warns(UnseenWarning, match="1 of the students and 2 of the skills"):
        model(new)


def test_withheld_outcomes_are_predicted_but_not_fitted():
    withheld = steps.copy()
    with withheld.unlocked():
        withheld.Y[::4] = np.nan
    model = AFMLearner()(withheld)
    assert model.objective == pytest.approx(AFMLearner()(steps[np.arange(1600) % 4 > 0]).objective)
    assert np.isfinite(chances(model, withheld)).all()
    assert "400 rows" in model.notes()[0]


def test_tables_have_the_counts_and_intervals():
    model = AFMSlipLearner()(steps)
    kcs, students = model.kc_table(), model.student_table()
    cells = text_column(steps, "KC (Simulated)").cells()
    assert list(kcs.get_column("Steps")) == [
        sum(kc in cell for cell in cells) for kc in model.fit.kcs
    ]
    assert students.get_column("Correct").sum() == steps.Y.sum()
    assert_allclose(
        kcs.get_column("Slip 95% High") - kcs.get_column("Slip"),
        1.96 * kcs.get_column("Slip SE"),
        rtol=1e-4,
    )
    assert model.aic == pytest.approx(2 * (40 + 3 * 5 + 1) - 2 * model.log_likelihood)


def test_orange_evaluates_and_wraps_the_learners():
    learners = [AFMLearner(), AFMSlipLearner(), CalibratedLearner(AFMLearner())]
    results = CrossValidation(k=3)(steps, learners, suppresses_exceptions=False)
    errors = results.probabilities[0, :, 1] - results.actual
    assert ProbabilityRMSE(results)[0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert (ProbabilityRMSE(results) < steps.Y.std()).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Table("iris"), "no student column"),
        (steps[:0], "no rows"),
        (steps[steps.Y == 1], "one outcome only"),
        (without(steps, "Opportunity (Simulated)"), r"no column 'Opportunity \(Simulated\)'"),
        (without(steps, "KC (Simulated)"), "no KC column"),
        (steps.transform(Domain([], None, steps.domain.metas)), "no outcome"),
    ],
)
def test_bad_tables_are_refused_by_cause(data, message):
    with pytest.raises(InputError, match=message):
        AFMLearner()(data)
