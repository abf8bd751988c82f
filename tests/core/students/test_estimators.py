import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from orangecontrib.edm import BoundedLogisticRegression, BoxLogisticRegression, InputError
from orangecontrib.edm.core.students.models import afm_design
from orangecontrib.edm.core.students.models.afm import AFMOptions, fit_afm
from tests import peers
from tests.simulated_steps import simulate_steps


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [BoxLogisticRegression(), BoundedLogisticRegression()])
def test_follows_scikit_learns_conventions(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_without_bounds_it_is_scikit_learns_model_on_unscaled_features(form):
    features, outcome = load_breast_cancer(return_X_y=True)
    ours = BoxLogisticRegression(l2=0.5).fit(form(features), outcome)
    theirs = LogisticRegression(C=2, solver="newton-cholesky", tol=1e-12).fit(features, outcome)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    assert_allclose(ours.predict_proba(form(features)), theirs.predict_proba(features), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_bounds_and_penalties_equal_scipys_optimum(seed):
    features, outcome = make_classification(200, 6, random_state=seed)
    l2 = np.array([0, 1, 5, 0.1, 2, 0.5])
    bounds = [(None, 0.1), (0, None), (-0.2, 0.2), (0.5, 1), (None, None), (0.3, 0.3)]

    def objective(weights):
        z = features @ weights
        return np.logaddexp(0, z).sum() - outcome @ z + l2 @ weights**2 / 2

    theirs = minimize(objective, np.zeros(6), bounds=bounds, tol=1e-14)
    ours = BoxLogisticRegression(l2, bounds, fit_intercept=False).fit(features, outcome)
    assert_allclose(ours.coef_[0], theirs.x, atol=1e-4)


@pytest.mark.parametrize(
    ("dense", "most_pairs"), [(True, 0), (False, 0), (False, 100), (False, 10**6)]
)
def test_they_give_afm_and_afm_with_slips_on_those_designs(monkeypatch, dense, most_pairs):
    monkeypatch.setattr(afm_design, "MOST_PAIRS", most_pairs)
    steps = simulate_steps(students=50, kcs=4, steps_each=60, slips=True).steps
    features, needs = peers.sparse_design(steps)
    both = sparse.hstack([features, needs])
    features, both = (features.toarray(), both.toarray()) if dense else (features, both)
    l2, lower = peers.penalty_and_bounds(steps)
    bounds = [(bound, None) for bound in lower]

    plain = BoxLogisticRegression(l2=l2, bounds=bounds).fit(features, steps.correct)
    assert plain.intercept_ == 0
    assert_allclose(plain.coef_[0], fit_afm(steps).weights, atol=1e-4)

    slips = BoundedLogisticRegression(
        l2=[*l2, 1, 1, 1, 1], bounds=bounds + [(None, None)] * 4, slip_columns=slice(-4, None)
    ).fit(both, steps.correct)
    expected = fit_afm(steps, options=AFMOptions(slips=True))
    assert_allclose([*slips.coef_[0], *slips.slip_intercept_], expected.weights, atol=1e-3)
    assert_allclose(slips.predict_proba(both)[:, 1], expected.predict(steps), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"l2": [1, 2]}, "has 4 columns"),
        ({"l2": -1}, "0 or more"),
        ({"bounds": (1, 0)}, "lower bound"),
        ({"slip_columns": [9]}, "slip_columns"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        BoundedLogisticRegression(**options).fit(*make_classification(20, 4, random_state=0))


def test_repeated_and_unsorted_sparse_entries_are_added_and_left_as_they_were():
    features, outcome = make_classification(60, 4, random_state=0)
    halves = np.tile(features[:, ::-1] / 2, 2).ravel()
    messy = sparse.csr_matrix((halves.copy(), np.tile([3, 2, 1, 0], 120), np.arange(61) * 8))
    fits = [BoxLogisticRegression().fit(each, outcome) for each in (features, messy)]
    assert_allclose(fits[0].coef_, fits[1].coef_, atol=1e-6)
    assert_allclose(messy.data, halves)


def test_slips_on_steps_with_many_kcs_end_at_an_optimum_as_good_as_scipys():
    steps = simulate_steps(students=60, kcs=14, steps_each=60, most_kcs_a_step=24, slips=True).steps
    ours, theirs = (
        fit_afm(steps, options=AFMOptions(slips=True)),
        peers.lbfgsb_slip(steps, fit_afm(steps).weights),
    )
    assert ours.converged and ours.objective <= theirs.fun + 0.01
