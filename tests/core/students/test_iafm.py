"""iAFM's mathematics, against dense linear algebra and finite differences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, log_expit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import no_progress
from orangecontrib.edm.core.students.models.iafm import design
from orangecontrib.edm.core.students.models.iafm.fit import Fitting, Laplace, roots_of
from orangecontrib.edm.core.students.models.iafm.model import GroupedSteps
from orangecontrib.edm.core.tables.coded import Coded
from tests.simulated_steps import simulate_steps


def small_problem(seed):
    steps = simulate_steps(students=6, kcs=3, steps_each=12, most_kcs_a_step=2, seed=seed).steps
    made = design.EffectDesign(steps, steps.opportunities - 1.0)
    return steps, Laplace(
        made, np.array([np.ones(len(steps)), made.practice]), steps.correct, no_progress
    )


def dense_loss(steps, unit, parameters):
    """Laplace's approximation as it is defined, with the model's equation written out."""
    students, kcs = len(steps.students.names), len(steps.kcs.names)
    z, x = np.zeros((len(steps), students + kcs, 2)), np.zeros((len(steps), 2))
    for row, kc, tries in zip(steps.kcs.steps, steps.kcs.codes, steps.opportunities, strict=True):
        z[row, students + kc] = 1, (tries - 1) / unit
        x[row] = 1, x[row, 1] + (tries - 1) / unit
        z[row, steps.students.codes[row]] = x[row]
    of_students, of_kcs = roots_of(parameters)
    a = z.reshape(len(steps), -1) @ block_diag(*[of_students] * students, *[of_kcs] * kcs)
    offsets, signs = x @ parameters[6:], 2 * steps.correct - 1

    def penalised(u):
        log_odds = offsets + a @ u
        gradient = u - a.T @ (steps.correct - expit(log_odds))
        return u @ u / 2 - log_expit(signs * log_odds).sum(), gradient

    mode = minimize(penalised, np.zeros(a.shape[1]), jac=True, tol=1e-9)
    chances = expit(offsets + a @ mode.x)
    curvature = a.T * chances * (1 - chances) @ a + np.eye(a.shape[1])
    return mode.fun + np.linalg.slogdet(curvature)[1] / 2


@settings(max_examples=15)
@given(seed=st.integers(0, 10_000), zeros=st.lists(st.integers(0, 5), max_size=4))
def test_the_loss_and_its_gradient_are_right_also_where_variances_are_zero(seed, zeros):
    steps, laplace = small_problem(seed)
    parameters = np.random.default_rng(seed).normal(0, 0.7, 8)
    parameters[zeros] = 0
    point = laplace.at(parameters)
    assert point.loss == pytest.approx(dense_loss(steps, laplace.design.unit, parameters), abs=1e-4)
    numeric = approx_fprime(parameters, lambda near: laplace.at(near, point).loss, 1e-6)
    assert_allclose(point.gradient, numeric, atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_general_optimiser_finds_no_better_fit(seed):
    steps = simulate_steps(students=12, kcs=4, steps_each=25, seed=seed).steps
    fitting = Fitting(steps)

    def loss(parameters):
        point = fitting.laplace.at(parameters, fitting.point)
        return point.loss, point.gradient

    other = minimize(loss, [1, 0, 0.5, 1, 0, 0.5, 0, 0], jac=True, tol=1e-3)
    assert fitting.fit.converged and -fitting.fit.log_likelihood < other.fun + 0.005


@pytest.mark.parametrize("shape", ["straight", "log", "jump"])
def test_predictions_are_the_fitted_log_odds(shape):
    steps = simulate_steps(students=9, kcs=4, steps_each=30, most_kcs_a_step=3).steps
    traits = pd.DataFrame({"age": np.arange(9) ** 2}, steps.students.names)
    groups = Coded(steps.students.codes % 2, np.array(["a", "b"]))
    fitting = Fitting(GroupedSteps.of(steps, groups, traits), shape)
    assert_allclose(fitting.fit.predict(fitting.steps), expit(fitting.point.log_odds), atol=1e-6)


@pytest.mark.parametrize("limit", ["MOST_KCS", "MOST_STUDENTS_TIMES_KCS", "MOST_PRODUCTS"])
def test_data_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(design, limit, 2)
    with pytest.raises(InputError, match="Learning rates can be fitted"):
        Fitting(simulate_steps(students=6, kcs=3, steps_each=12).steps)
