import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from orangecontrib.edm.core.rules.search import (
    corrected_count,
    critical_value,
    likelihood_ratio,
    m_estimate,
)


def scipy_g(p, n, all_p, all_n):
    table = [[p, n], [all_p - p, all_n - n]]
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@given(st.integers(1, 500), st.integers(0, 500), st.integers(0, 500), st.integers(1, 500))
def test_likelihood_ratio_agrees_with_scipy(p, n, more_p, more_n):
    counts = p, n, p + more_p, n + more_n
    assert likelihood_ratio(*counts) == pytest.approx(scipy_g(*counts), abs=1e-8)


def test_small_formulas():
    assert critical_value(0.05) == pytest.approx(stats.chi2.isf(0.05, 1))
    assert m_estimate(9, 1, 0.5, 2) == pytest.approx(10 / 12)


@pytest.mark.parametrize("p, n, median", [(20, 1, 12), (40, 0, 20), (90, 3, 8)])
def test_extreme_value_correction_agrees_with_scipy(p, n, median):
    curve = stats.gumbel_r(median - stats.gumbel_r(0, 2).median(), 2)
    wanted = stats.chi2.isf(2 * curve.sf(scipy_g(p, n, 100, 150)), 1)
    expected = optimize.brentq(lambda x: scipy_g(x, p + n - x, 100, 150) - wanted, 0.4 * (p + n), p)
    assert corrected_count(p, n, 100, 150, median) == pytest.approx(expected, abs=1e-5)


def test_a_rule_no_better_than_luck_is_corrected_to_the_prior():
    assert corrected_count(np.array([5]), np.array([0]), 100, 150, 30) == pytest.approx(2, abs=1e-4)
