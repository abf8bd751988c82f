from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.special import expit, xlogy

from orangecontrib.edm.core.students.models.newton import (
    Curvature,
    Evaluation,
    Inverse,
    Parameters,
    logistic_terms,
    minimize,
)

random = np.random.default_rng(0)
FEATURES = random.normal(size=(200, 4))
SHARES = random.binomial(3, expit(FEATURES @ [1, -1, 0.5, 0])) / 3


def plain_objective(weights):
    chance = expit(FEATURES @ weights)
    return weights @ weights / 2 - np.sum(xlogy(SHARES, chance) + xlogy(1 - SHARES, 1 - chance))


def evaluate(curvature_of, weights):
    terms = logistic_terms(SHARES, FEATURES @ weights)
    matrix = FEATURES.T * terms.zz @ FEATURES
    return Evaluation(terms.loss, terms.z @ FEATURES, lambda: curvature_of(matrix))


def test_bounds_are_met_exactly_at_scipys_optimum():
    parameters = Parameters(penalty=1, lower=-0.5, upper=0.7, scale=1)
    found = minimize(partial(evaluate, Curvature.dense), np.zeros(4), parameters)
    theirs = optimize.minimize(plain_objective, np.zeros(4), bounds=[(-0.5, 0.7)] * 4, tol=1e-12)
    assert found.converged and list(found.weights[:2]) == [0.7, -0.5]
    assert_allclose(found.weights, theirs.x, atol=1e-4)
    assert found.objective == pytest.approx(theirs.fun)


@pytest.mark.parametrize("off_by", [0.1, 1, 10])
def test_a_rough_curvature_is_corrected_and_not_asked_for_again(off_by):
    asked = []

    def rough(matrix):
        asked.append(matrix)
        return Inverse(lambda vector: vector / matrix.diagonal() / off_by)

    found = minimize(partial(evaluate, rough), np.zeros(4), Parameters(1), near=np.inf)
    assert found.converged and len(asked) == 1
    assert_allclose(found.weights, optimize.minimize(plain_objective, np.zeros(4)).x, atol=2e-3)


def test_a_gradient_that_leads_nowhere_is_not_called_converged():
    def misleading(weights):
        return Evaluation(weights @ weights, np.ones(2), lambda: Inverse(np.copy))

    assert not minimize(misleading, np.zeros(2)).converged
