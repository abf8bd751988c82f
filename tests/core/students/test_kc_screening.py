"""The estimator's running totals, against each move made in full and a bounded least squares."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from orangecontrib.edm.core.students.kc_models import screening
from orangecontrib.edm.core.students.kc_models.candidates import Candidate, Penalties
from orangecontrib.edm.core.students.kc_models.edits import move_steps, unused_name
from orangecontrib.edm.core.students.kc_models.log import FactorColumn, Factors, PracticeLog
from orangecontrib.edm.core.students.kc_models.screening import GainEstimator
from orangecontrib.edm.core.students.kc_models.search import PartialRefit
from orangecontrib.edm.core.tables.coded import Coded
from tests.simulated_steps import simulate_steps


def line_design(steps, kcs):
    columns = []
    for kc in kcs:
        own = steps.kcs.names[steps.kcs.codes] == kc
        for values in own, own * (steps.opportunities - 1):
            columns.append(np.bincount(steps.kcs.steps, values, len(steps)))
    return np.column_stack(columns)


def one_newton_step(log, here, old_kcs, cells, new_kcs):
    chance = here.fit.predict(here.steps)
    known = ~np.isnan(log.correct)
    old = line_design(here.steps, old_kcs) @ here.fit.kc_values(np.array(old_kcs))[:2].T.ravel()
    root = np.sqrt(chance * (1 - chance))[known]
    residual = (log.correct - chance)[known] / root
    design = line_design(log.under(cells), new_kcs)[known] * root[:, None]
    bounds = [-np.inf, 0] * len(new_kcs), np.inf
    best = lsq_linear(design, root * old[known] + residual, bounds, method="bvls")
    return residual @ residual / 2 - best.cost


@given(seed=st.integers(0, 10_000), width=st.integers(1, 3))
def test_estimates_are_one_newton_step_on_the_recounted_model(seed, width):
    log, factors, here = fitted_log(seed, width)
    estimator, names = GainEstimator(here), list(here.steps.kcs.names)
    kc = names[seed % 3]

    chosen, gains = estimator.splits(seed % 3, factors)
    assert len(chosen) >= 3
    for factor, gain in zip(chosen[:2], gains, strict=False):
        cells = move_steps(here.cells, [kc], "new", factors.rows_with(factor))
        assert gain == pytest.approx(one_newton_step(log, here, [kc], cells, [kc, "new"]), abs=1e-4)


def fitted_log(seed, width):
    made = simulate_steps(
        students=25, kcs=3, steps_each=30, most_kcs_a_step=width, items_per_kc=4, seed=seed
    )
    made.steps.correct[::17] = np.nan
    log = PracticeLog(made.steps.students, made.steps.correct, made.items)
    return log, Factors.of([FactorColumn("item", made.items)], len(log)), log.fit(made.kc_cells)


def test_merges_are_exact_for_stretches_of_one_step(monkeypatch):
    monkeypatch.setattr(screening, "STRETCH", 1)
    monkeypatch.setattr(screening, "CELLS_AT_ONCE", 1000)
    log, _, here = fitted_log(0, 1)
    first, *others = here.steps.kcs.names
    for other, gain in zip(others, GainEstimator(here).merges(np.arange(3))[0, 1:], strict=True):
        merged = move_steps(here.cells, [first, other], "new")
        expected = one_newton_step(log, here, [first, other], merged, ["new"])
        assert gain == pytest.approx(expected, abs=1e-4)


@given(seed=st.integers(0, 10_000), width=st.integers(1, 3))
def test_a_partial_refit_reports_its_true_likelihood_and_a_full_fit_does_no_worse(seed, width):
    log, factors, here = fitted_log(seed, width)
    refit, cells, names = PartialRefit(here, factors), here.cells, here.steps.kcs.names
    factor = int(GainEstimator(here).splits(0, factors)[0][0])
    for candidate, target in (Candidate((names[0],), factor), "x"), (Candidate((*names[1:],)), "y"):
        # Withheld outcomes can leave one side of the split too small.
        assume(refit.make(candidate, target, Penalties(-1e6, 1e6)))
        fit = refit.fit
        cells = candidate.apply(cells, factors, target)
        chances = fit.predict(log.under(cells))
        true = np.nansum(np.log(np.abs(1 - log.correct - chances)))
        assert fit.log_likelihood == pytest.approx(true, abs=0.01)
        assert log.fit(cells).fit.objective < fit.objective + 0.01


def test_factors_that_divide_alike_are_tried_once():
    sources = [FactorColumn("a", Coded.of([*"xxyyzz"])), FactorColumn("b", Coded.of([*"ppqqqq"]))]
    factors = Factors.of(sources, 6)
    assert [factors.values[f] for f in factors.dividing(np.arange(6), 2)[0]] == ["x", "y", "z"]
    assert [factors.values[f] for f in factors.dividing(np.arange(4), 2)[0]] == ["x"]
    assert not len(factors.dividing(np.arange(6), 3)[0])


def test_a_step_with_both_merged_kcs_gets_one():
    moved = move_steps(Coded.of(["a~~b~~c", "b", "", "c"]), ["a", "b"], "ab")
    assert list(moved.cells()) == ["ab~~c", "ab", "", "c"]


def test_made_up_names_are_new_and_name_one_kc():
    assert unused_name("a~~b\tc", {"a--b c"}) == "a--b c (2)"
