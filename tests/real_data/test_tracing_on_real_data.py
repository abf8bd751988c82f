"""Prediction for held-out students of ASSISTments 2009-10 and Algebra I 2005-06."""

import pytest
from sklearn.metrics import roc_auc_score

from orangecontrib import edm
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.core.students.validation import calibration
from tests.tracing_peers import cloze_errors, mastered_after_five, real_log

# By log: Tracer's least AUC, and pyBKT 1.4.3's best log likelihoods without and with forgetting.
TARGETS = {"assistments09": (0.78, -103_398, -102_933), "algebra05": (0.83, -25_353, -24_991)}


@pytest.fixture(scope="module", params=TARGETS)
def log(request, shared_data):
    path = shared_data / f"logs/{request.param}.csv.gz"
    steps = coded_steps(
        edm.read_step_log(path, "user_id", "skills", "correct", "item_id"), history=True
    )
    return steps, real_log(shared_data, request.param)[1], TARGETS[request.param]


def test_tracer_ranks_and_is_calibrated(log):
    steps, train, (least_auc, *_) = log
    chances = edm.TracerLearner().fit_steps(steps, train).predict(steps)[~train]
    assert roc_auc_score(steps.correct[~train], chances) >= least_auc
    assert calibration(steps.correct[~train], chances).error < 0.015


def test_levels_ranks_and_heeds_the_last_five_answers(log):
    steps, train, _ = log
    fit, held_out = edm.LevelsLearner().fit_steps(steps, train), steps.where(~train)
    assert roc_auc_score(held_out.correct, fit.predict(held_out)) >= 0.775
    for each in fit, edm.AFMLearner().fit_steps(steps, train):
        after_wrong, after_right = mastered_after_five(each, held_out)
        assert after_wrong == 0 and after_right >= 0.6


def test_levels_allows_for_the_delay_before_a_test(shared_data):
    assert cloze_errors(shared_data, edm.LevelsLearner()).abs().max() < 0.06


def test_afm_takes_unseen_students_for_average(log):
    steps, train, _ = log
    chances = edm.AFMLearner().fit_steps(steps, train).predict(steps)
    assert chances[~train].mean() == pytest.approx(steps.correct[~train].mean(), abs=0.04)


def test_unbounded_bkt_is_at_least_as_likely_as_pybkts(log):
    steps, train, (_, *theirs) = log
    steps = steps.where(train & (steps.kcs.counts == 1))
    for forgets, least in enumerate(theirs):
        assert edm.BKTLearner(bool(forgets), 1, 1).fit_steps(steps).log_likelihood > least
