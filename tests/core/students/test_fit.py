import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from orangecontrib.edm import InputError
from orangecontrib.edm.core.students.models import afm_design as design
from orangecontrib.edm.core.students.models.afm import (
    AFM,
    AFMOptions,
    AFMProblem,
    fit_afm,
)
from tests import peers
from tests.simulated_steps import simulate_steps
from tests.step_tables import typed_steps

messy_logs = st.lists(
    st.tuples(st.sampled_from("pqr"), st.sampled_from(["a", "b", "a~~b", "c~~d"]), st.booleans()),
    min_size=2,
    max_size=40,
).filter(lambda rows: len({row[2] for row in rows}) == 2)


def simulated(**options):
    return simulate_steps(**{"students": 40, "kcs": 5, "steps_each": 50} | options).steps


def whole(curvature):
    students, cross, rest = curvature
    return np.block([[np.diag(students), cross.T], [cross, rest]])


@pytest.mark.parametrize("options", [AFM, AFMOptions(slips=True)])
def test_derivatives_equal_finite_differences(options):
    problem = AFMProblem(simulated(students=4, steps_each=15, most_kcs_a_step=3), options)
    size = 4 + (16 if options.slips else 10)
    weights, evaluate = np.random.default_rng(0).normal(0, 0.3, size), problem.design.evaluate
    pairs = [
        (evaluate(weights + nudge), evaluate(weights - nudge)) for nudge in 1e-5 * np.eye(size)
    ]

    here = evaluate(weights)
    assert_allclose(here.gradient, [(a.loss - b.loss) / 2e-5 for a, b in pairs], atol=1e-5)
    second = [(a.gradient - b.gradient) / 2e-5 for a, b in pairs]
    assert_allclose(whole(here.curvature()), second, atol=1e-4)


@pytest.mark.parametrize("most_kcs_a_step", [1, 3])
def test_afm_equals_scipys_optimum(most_kcs_a_step):
    steps = simulated(most_kcs_a_step=most_kcs_a_step)
    fit, theirs = fit_afm(steps), peers.lbfgsb_afm(steps)
    assert fit.converged
    assert fit.objective == pytest.approx(theirs.fun, abs=1e-6)
    assert_allclose(fit.weights, theirs.x, atol=1e-3)
    assert_allclose(fit.predict(steps), expit(peers.sparse_design(steps)[0] @ theirs.x), atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_slips_fit_no_worse_than_scipy(seed):
    steps = simulated(slips=True, most_kcs_a_step=1 + seed % 2, seed=seed)
    fit = fit_afm(steps, options=AFMOptions(slips=True))
    assert fit.converged
    assert fit.objective <= peers.lbfgsb_slip(steps, fit_afm(steps).weights).fun + 1e-4
    chance = fit.predict(steps)
    by_hand = np.log(np.where(steps.correct, chance, 1 - chance)).sum()
    assert fit.log_likelihood == pytest.approx(by_hand, abs=1e-3)


@given(messy_logs)
def test_any_small_log_converges_within_bounds_to_the_optimum(rows):
    steps = typed_steps(rows)
    plain, with_slips = fit_afm(steps), fit_afm(steps, options=AFMOptions(slips=True))
    assert plain.objective <= peers.lbfgsb_afm(steps).fun + 1e-3
    assert with_slips.objective <= plain.objective + 1e-3
    for fit in plain, with_slips:
        assert fit.converged
        assert (fit.blocks().slope >= 0).all()
        assert ((fit.predict(steps) > 0) & (fit.predict(steps) < 1)).all()


def test_forgetting_gives_a_slope_of_exactly_zero():
    steps = typed_steps([(s, "a", outcome) for s in "pqr" for outcome in (1, 1, 0, 1, 0, 0)])
    assert fit_afm(steps).blocks().slope[0] == 0


@pytest.mark.parametrize("options", [AFM, AFMOptions(slips=True)])
@pytest.mark.parametrize("limit", ["LARGEST_DENSE_SYSTEM", "LARGEST_DENSE_CROSS", "BLOCK_ENTRIES"])
def test_paths_for_large_data_give_the_same_fit(monkeypatch, options, limit):
    steps = simulated(most_kcs_a_step=2, slips=True, students=100)
    expected = fit_afm(steps, options=options)
    monkeypatch.setattr(design, limit, 200 if limit == "BLOCK_ENTRIES" else 1)
    assert_allclose(fit_afm(steps, options=options).weights, expected.weights, atol=2e-3)


def test_row_order_changes_nothing():
    steps = simulated(slips=True)
    shuffled = steps.take(np.random.default_rng(0).permutation(len(steps)))
    first, second = (fit_afm(each, options=AFMOptions(slips=True)) for each in (steps, shuffled))
    assert_allclose(first.predict(steps), second.predict(steps), atol=1e-6)


def test_unseen_students_and_kcs_are_average_without_kcs_that_ran_away():
    outcomes = {"a": (0, 1, 0, 1, 1), "b": (0, 0, 1, 0, 1), "easy": (1, 1, 1)}
    fit = fit_afm(typed_steps([(s, kc, y) for s in "pq" for kc in outcomes for y in outcomes[kc]]))
    new = typed_steps([("new", "other", 1), ("new", "other", 1)])
    intercept, slope = fit.blocks().intercept[:2].mean(), fit.blocks().slope[:2].mean()
    assert_allclose(fit.predict(new), expit([intercept, intercept + slope]))
    assert fit.unseen(new) == (1, 1)


def test_progress_rises_and_cancels():
    reported = []
    fit_afm(simulated(), None, reported.append, AFMOptions(slips=True))
    assert reported == sorted(reported)
    assert 0 < reported[-1] <= 1
    with pytest.raises(ZeroDivisionError):
        fit_afm(simulated(), progress=lambda _: 1 / 0)


@pytest.mark.parametrize("penalty", [0, -1, np.nan, np.inf])
def test_impossible_penalties_are_refused(penalty):
    with pytest.raises(InputError, match="student penalty"):
        AFMOptions(student_penalty=penalty)
