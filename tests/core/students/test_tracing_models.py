"""The mathematics of histories, BKT, PFA and Tracer, against plain loops and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.special import expit, xlogy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from orangecontrib.edm.core.students import history
from orangecontrib.edm.core.students.models import pfa
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.models.bkt import BKTOptions, fit_bkt
from orangecontrib.edm.core.students.models.tracer import fit_tracer
from orangecontrib.edm.core.tables.coded import Coded
from tests.simulated_steps import simulate_steps
from tests.step_tables import typed_steps
from tests.tracing_peers import bkt_students

UNBOUNDED = BKTOptions(forgets=True, max_guess=1, max_slip=1)
logs = st.lists(
    st.tuples(st.sampled_from("pq"), st.sampled_from(["a", "b", "a~~b"]), st.booleans()),
    max_size=40,
).map(lambda rows: [("p", "a", True), ("q", "b", False), *rows])


@given(logs, st.floats(0, 1))
def test_fading_sums_equal_a_loop(rows, fade):
    steps, sums, expected = typed_steps(rows), {}, []
    for student, cell, correct in rows:
        for kc in cell.split("~~"):
            expected.append(sums.get((student, kc), 0))
            sums[student, kc] = fade * expected[-1] + correct
    runs = history.kc_runs(steps)
    values = steps.correct[steps.kcs.steps[runs.order]]
    assert_allclose(runs.unsorted(runs.before(values, fade)), expected, atol=1e-12)


def test_runs_tell_apart_items_whose_codes_differ_only_past_16_bits():
    items = Coded(np.array([1, 2**16 + 1, 1]), np.arange(2**16 + 2).astype(str).astype(object))
    runs = history.item_runs(replace(typed_steps([("p", "a", 1)] * 3), items=items))
    assert list(runs.unsorted(runs.place)) == [0, 0, 1]


def forward_pass(rows, parameters):
    """BKT as textbooks give it. An answer of None is a try whose outcome is not known."""
    known, chances = {}, []
    for student, cell, correct in rows:
        chances.append([])
        for kc in cell.split("~~"):
            prior, learn, forget, guess, slip = parameters[kc]
            knows = known.get((student, kc), prior)
            right = knows * (1 - slip) + (1 - knows) * guess
            chances[-1].append(right)
            if correct is not None:
                knows *= (1 - slip) / right if correct else slip / (1 - right)
            known[student, kc] = knows * (1 - forget) + (1 - knows) * learn
    return np.array([np.mean(each) for each in chances]), known


def log_likelihood(chances, correct):
    return np.sum(xlogy(correct, chances) + xlogy(1 - correct, 1 - chances))


@given(logs, st.booleans())
def test_bkt_agrees_with_a_plain_forward_pass(rows, forgets):
    steps = typed_steps(rows)
    fit = fit_bkt(steps, options=BKTOptions(forgets=forgets))
    chances, known = forward_pass(rows, dict(zip(fit.kcs, fit.parameters, strict=True)))
    assert_allclose(fit.predict(steps), chances, atol=1e-9)
    assert fit.log_likelihood == pytest.approx(log_likelihood(chances, steps.correct))
    forecast = fit.forecast(steps, fit.kcs)
    for (student, kc), knows in known.items():
        assert forecast["pq".index(student), "ab".index(kc)] == pytest.approx(knows)
    assert (fit.parameters[:, 3:] <= 0.5).all()


def test_bkt_finds_the_maximum_with_held_out_steps_as_tries_of_unknown_outcome():
    steps = bkt_students([[0.3, 0.2, 0.05, 0.2, 0.1]], students=40, tries=9)
    train = np.random.default_rng(0).random(len(steps)) < 0.8
    answers = np.where(train, steps.correct, None)
    rows = [(student, "a", y) for student, y in zip(steps.students.codes, answers, strict=True)]

    def loss(values):
        return -log_likelihood(forward_pass(rows, {"a": values})[0][train], steps.correct[train])

    fit = fit_bkt(steps, train, options=UNBOUNDED)
    best = optimize.minimize(loss, [0.3, 0.2, 0.05, 0.2, 0.1], bounds=[(1e-6, 1 - 1e-6)] * 5)
    assert fit.log_likelihood == pytest.approx(-loss(fit.parameters[0]))
    assert fit.log_likelihood > -best.fun - 0.01


@pytest.mark.parametrize("forget", [0, 0.08])
def test_bkt_recovers_simulated_parameters(forget):
    truth = np.array([[0.2, 0.15, forget, 0.25, 0.1], [0.6, 0.3, forget, 0.1, 0.2]])
    fit = fit_bkt(bkt_students(truth, 6000, 12), options=BKTOptions(forgets=forget > 0))
    assert fit.converged
    assert_allclose(fit.parameters, truth, atol=0.03)


def test_bkt_survives_thousands_of_equal_answers():
    steps = typed_steps([("p", "a", y) for y in [1] * 1500 + [0] * 1500])
    fit = fit_bkt(steps)
    assert np.isfinite([fit.log_likelihood, *fit.predict(steps)]).all()


def test_pfa_equals_scikit_learns_ridge_regression_on_counted_answers(monkeypatch):
    monkeypatch.setattr(pfa, "PRIOR", pfa.PRIOR._replace(mean=np.zeros(3)))  # as the peer's is
    steps = simulate_steps(students=40, kcs=3, steps_each=30, most_kcs_a_step=2).steps
    inputs, counts = np.zeros((len(steps), 3, 3)), np.zeros((40, 3, 2))
    for row, kc in zip(steps.kcs.steps, steps.kcs.codes, strict=True):
        earlier = counts[steps.students.codes[row], kc]
        inputs[row, kc] = 1, *earlier
        earlier += steps.correct[row], 1 - steps.correct[row]
    own = (inputs * pfa.PRIOR.kc_spread).reshape(len(steps), -1)
    design = np.hstack([inputs.sum(axis=1) * pfa.PRIOR.shared_spread, own])
    peer = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = peer.fit(design, steps.correct).predict_proba(design)[:, 1]
    fit = pfa.fit_pfa(steps)
    assert_allclose(fit.predict(steps), expected, atol=1e-3)
    assert fit.log_likelihood == pytest.approx(log_likelihood(expected, steps.correct), abs=0.02)


def test_pfa_takes_more_tries_than_it_was_fitted_to_for_that_many():
    fit = pfa.fit_pfa(simulate_steps(students=40, kcs=1, steps_each=12).steps)

    def chance(answers):
        return fit.forecast(typed_steps([("p", "kc0", y) for y in answers]), fit.kcs)[0, 0]

    intercept, success, failure = fit.weights[0]
    assert chance([1, 1, 0] * 2) == pytest.approx(expit(intercept + 4 * success + 2 * failure))
    assert chance([1, 1, 0] * 90) == pytest.approx(expit(intercept + 8 * success + 4 * failure))


@pytest.mark.parametrize("fitter", [fit_tracer, pfa.fit_pfa])
def test_blocks_of_students_change_nothing(fitter, monkeypatch):
    steps, items, *_ = simulate_steps(students=20, kcs=3, steps_each=30, most_kcs_a_step=2)
    steps = replace(steps, items=items, order=np.arange(600.0)).take(np.arange(600) * 7 % 600)

    def results():
        fit = fitter(steps)
        return [*fit.predict(steps), *fit.trace(steps), *fit.forecast(steps, fit.kcs).ravel()]

    whole = results()
    monkeypatch.setattr(history, "BLOCK_STEPS", 70)
    assert_allclose(results(), whole, atol=1e-3)


def quiz_class(growth=0.0, seed=0):
    """28 students on the same 50 questions of 5 skills, each with strengths of their own."""
    random = np.random.default_rng(seed)
    skills = np.arange(50) % 5
    levels = random.normal(0, 0.7, (28, 1)) + random.normal(0, 1, (28, 5))
    chances = expit(levels[:, skills] + random.normal(0, 0.5, 50) + growth * np.linspace(0, 1, 50))
    right = random.random(chances.shape) < chances
    rows = [(f"s{row}", f"k{skills[column]}", y) for (row, column), y in np.ndenumerate(right)]
    items = Coded.of([f"q{column}" for column in range(50)] * 28)
    return replace(typed_steps(rows), items=items), levels


def test_in_one_class_tracer_finds_each_students_own_weak_skills():
    steps, levels = quiz_class()

    def agreement(fit):
        forecast = fit.forecast(steps, fit.kcs)
        own = (each - each.mean(axis=1, keepdims=True) for each in (forecast, levels))
        return np.corrcoef(*(each.ravel() for each in own))[0, 1]

    assert agreement(fit_tracer(steps)) > 0.65 > 0.35 > agreement(fit_afm(steps))


def test_a_whole_class_that_improves_is_not_taken_for_easier_questions():
    is_later, gaps = np.arange(1400) % 50 >= 34, []
    for seed in range(8):
        steps, _ = quiz_class(growth=1.5, seed=seed)
        gaps.append((steps.correct - fit_tracer(steps, ~is_later).predict(steps))[is_later].mean())
    assert abs(np.mean(gaps)) < 0.045


def test_items_seen_once_do_not_give_their_answers_away():
    steps, *_ = simulate_steps(students=150, kcs=4, steps_each=40)
    unique = replace(steps, items=Coded.of(np.arange(len(steps)).astype(str).astype(object)))
    train = steps.students.codes < 100
    with_items, without = (
        roc_auc_score(steps.correct[~train], fit_tracer(each, train).predict(each)[~train])
        for each in (unique, steps)
    )
    assert with_items == pytest.approx(without, abs=0.002)
    assert without > 0.7


def test_tracers_table_gives_the_mean_chance_in_each_situation():
    steps = simulate_steps(students=400, kcs=1, steps_each=12).steps
    fit, answers = fit_tracer(steps), steps.correct.reshape(400, 12)
    last_three = answers[:, :-3] + answers[:, 1:-2] + answers[:, 2:-1]
    chances = fit.predict(steps).reshape(400, 12)
    expected = chances[:, 0], chances[:, 3:][last_three == 3], chances[:, 3:][last_three == 0]
    assert_allclose(fit.by_situation[0], [each.mean() for each in expected], atol=0.005)
