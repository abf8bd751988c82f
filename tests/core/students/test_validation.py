from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from orangecontrib.edm.core.students import validation
from orangecontrib.edm.core.students.validation import (
    BY_ITEM,
    BY_STUDENT,
    SCHEMES,
    STRATIFIED,
    deal_folds,
)
from tests.simulated_steps import simulate_steps

steps, items, _, truth = simulate_steps(students=30, kcs=4, steps_each=30)


@given(st.integers(2, 5), st.integers())
def test_folds_keep_groups_whole_and_outcomes_and_kcs_spread(folds, seed):
    assigned = {
        each: deal_folds(each, [replace(steps, items=items)], folds, seed) for each in SCHEMES
    }
    for scheme, groups in (BY_STUDENT, steps.students), (BY_ITEM, items):
        assert len(set(zip(groups.codes, assigned[scheme], strict=True))) == len(groups.names)
    assert all(set(fold) == set(range(folds)) for fold in assigned.values())
    assert np.ptp(np.bincount(assigned[STRATIFIED], steps.correct)) <= 1
    assert len(set(zip(steps.kcs.codes, assigned[BY_ITEM], strict=True))) == 4 * folds


def test_scores_equal_scikit_learns():
    correct, chance, fold = (
        steps.correct,
        truth.predict(steps).round(1).clip(0.1, 0.9),
        np.arange(900) % 3,
    )

    def by_fold(score):
        return pytest.approx(
            np.mean([score(correct[fold == f], chance[fold == f]) for f in range(3)])
        )

    assert validation.rmse(correct, chance, fold) == by_fold(metrics.root_mean_squared_error)
    assert validation.auc(correct, chance, fold) == by_fold(metrics.roc_auc_score)
    assert validation.log_loss(correct, chance) == by_fold(metrics.log_loss)


def test_a_gap_is_sure_only_when_many_students_show_it():
    good = truth.predict(steps)
    bad_for_one = np.where(steps.students.codes == 0, 1 - steps.correct, good)
    gaps = validation.gaps_to_best(
        steps, [0 * good + 0.5, good, bad_for_one], np.arange(900) % 3, 0
    )
    assert gaps.best == 1
    assert 0 < gaps.low[0] < gaps.gap[0] < gaps.high[0]
    assert gaps.low[2] == 0 < gaps.gap[2]
    assert gaps.share_behind[2] == pytest.approx(1 - (29 / 30) ** 30, abs=0.05)
