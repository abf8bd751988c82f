"""Levels, against exact posteriors and on simulated students whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from orangecontrib.edm.core.students.models import levels, levels_filter
from orangecontrib.edm.core.students.models.afm import fit_afm
from orangecontrib.edm.core.students.models.bkt import fit_bkt
from orangecontrib.edm.core.students.models.levels import estimate, fit_levels
from orangecontrib.edm.core.students.models.levels_filter import Spreads, follow
from orangecontrib.edm.core.tables.coded import Coded
from tests.simulated_steps import simulate_steps
from tests.step_tables import typed_steps
from tests.varied_terms import varied_term


@pytest.mark.parametrize("seed", range(4))
def test_without_drift_the_filter_is_near_the_exact_posterior(seed, monkeypatch):
    monkeypatch.setattr(levels_filter, "LEAVING_RATES", 0)
    random = np.random.default_rng(seed)
    # The first skill is asked first, so it learns of the later answers through its link alone.
    skills, ease = np.repeat([0, 1, 2], 6), random.normal(0, 0.5, 18)
    right = random.random(18) < np.array([0.8, 0.3, 0.3])[skills]
    steps = typed_steps([("p", "abc"[skill], y) for skill, y in zip(skills, right, strict=True)])
    questions, spreads = np.array([ease, 0 * ease, 1 + 0 * ease]), Spreads(1, 0.7, 0, 0, 0)
    followed = follow(steps, questions, np.array([spreads]), to_now=True)

    drawn = random.normal(0, 1, (100_000, 1)) + random.normal(0, 0.7, (100_000, 3))
    weights = expit((drawn[:, skills] + ease) * (2 * right - 1)).prod(axis=1)
    mean = np.average(drawn, 0, weights)
    assert_allclose(followed.now.level[0], mean, atol=0.08)
    assert_allclose(followed.now.level[1], np.average((drawn - mean) ** 2, 0, weights), rtol=0.15)
    assert followed.log_likelihood.sum() == pytest.approx(np.log(weights.mean()), abs=0.15)


def test_a_step_of_the_ease_equals_one_dense_ridge_regression(monkeypatch):
    monkeypatch.setattr(levels, "SCATTER_ROUNDS", 1)
    steps, items, *_ = simulate_steps(students=15, kcs=3, steps_each=20)
    steps, pauses = replace(steps, items=items), np.random.default_rng(0).exponential(1e4, 300)
    ease = levels.EaseProblem(steps, pauses).improve(np.zeros(300), np.zeros(300))

    shared = levels.inputs(steps.opportunities - 1, pauses).T
    own = [shared * (steps.kcs.codes == kc)[:, None] for kc in range(3)]
    design = np.hstack([shared, *own, np.eye(15)[items.codes]])
    spreads = [*levels.SHARED_SPREADS, *[*levels.OWN_SPREADS] * 3, *[0.6] * 15]
    covariance = np.linalg.inv(design.T @ design / 4 + np.diag(np.array(spreads) ** -2.0))
    solution = covariance @ design.T @ (steps.correct - 0.5)
    assert_allclose(ease.weights[:3], solution[:6] + solution[6:24].reshape(3, 6), atol=1e-6)
    assert_allclose(ease.of_questions(steps)[0], solution[24:][items.codes], atol=1e-6)
    first_skill = np.tile(ease.highest[0], 2)
    assert ease.doubts[0] == pytest.approx(first_skill @ covariance[:12, :12] @ first_skill)


answers = st.tuples(
    st.sampled_from("pq"),
    st.sampled_from(["a", "b", "a~~b"]),
    st.sampled_from([0, 0.3, 1]),
    st.sampled_from(["", "Quiz 1", "Quiz 2"]),
    st.sampled_from([np.nan, -1e9, 0, 1e9]),
)


@settings(max_examples=20)
@given(st.lists(answers, min_size=1, max_size=25))
def test_any_small_log_gives_chances_inside_their_intervals(rows):
    _, _, marks, quizzes, times = zip(*rows, strict=True)
    steps = typed_steps([(student, cell, mark == 1) for student, cell, mark, *_ in rows])
    steps = replace(steps, marks=np.array(marks, float), times=np.array(times, float))
    steps = replace(steps, quizzes=Coded.of(quizzes), items=Coded.of(quizzes))
    found = estimate(fit_levels(steps), steps, np.array([*"abc"], dtype=object))
    assert (np.diff([0 * found.low, found.low, found.chance, found.high], axis=0) > 0).all()
    assert np.isfinite([found.before, found.after]).all()


def test_blocks_of_students_change_nothing(monkeypatch):
    steps = simulate_steps(students=20, kcs=3, steps_each=30, most_kcs_a_step=2).steps
    fit = fit_levels(steps)
    whole = estimate(fit, steps, fit.kcs)
    monkeypatch.setattr(levels_filter, "BLOCK_STEPS", 70)
    for ours, theirs in zip(estimate(fit, steps, fit.kcs), whole, strict=True):
        assert_allclose(ours, theirs, atol=1e-12)


def test_a_sample_of_stretches_finds_how_much_students_and_skills_differ(monkeypatch):
    monkeypatch.setattr(levels, "LONGEST_STRETCH", 50)
    random = np.random.default_rng(0)
    for general, own in (1.4, 0.3), (0.4, 1.0):
        level = random.normal(0, general, (160, 1)) + random.normal(0, own, (160, 8))
        right = random.random((160, 80)) < expit(np.tile(level, 10))
        rows = [(f"s{row}", f"k{column % 8}", y) for (row, column), y in np.ndenumerate(right)]
        assert_allclose(fit_levels(typed_steps(rows)).spreads[:2], [general, own], atol=0.2)


def test_on_a_term_it_beats_the_share_of_the_marks_and_finds_the_one_who_fell():
    term = varied_term(1, collapse=True)
    steps = term.steps()
    found = estimate(fit_levels(steps), steps, steps.kcs.names)
    truth = term.truth.loc[steps.students.names].to_numpy()
    shares = term.answers.pivot_table("Score", "Student", "Skill").loc[steps.students.names]
    assert np.std(found.chance - truth) < 0.8 * np.std(shares.to_numpy() - truth)
    assert 0.7 < ((found.low < truth) & (truth < found.high)).mean() < 0.93
    falling = steps.students.names[found.student_trend < 0]
    assert term.collapsed in falling and len(falling) <= 2


def a_class(**own):
    """A class that gets three in four right, and some students with the given answers on 'a'."""
    right = np.random.default_rng(0).random((28, 30)) < 0.75
    rows = [(f"s{row}", "ab"[column % 2], y) for (row, column), y in np.ndenumerate(right)]
    return [(name, "a", y) for name, given in own.items() for y in given] + rows


@pytest.mark.parametrize("fitter", [fit_levels, fit_afm])
@pytest.mark.parametrize("quiz", [None, "", "One long assignment"])
def test_the_latest_answers_count_most_and_other_skills_do_not_mend_a_failed_one(fitter, quiz):
    rows = a_class(fell=[1] * 12 + [0] * 5, rose=[0] * 5 + [1] * 12) + [("fell", "b", 1)] * 60
    steps = typed_steps(rows)
    steps = replace(steps, quizzes=None if quiz is None else Coded.of([quiz] * len(rows)))
    fell, rose = estimate(fitter(steps), steps, steps.kcs.names).chance[:2, 0]
    assert fell < 0.7 < rose


def test_it_learns_what_a_pause_costs_and_counts_it_in_the_forecast():
    random = np.random.default_rng(0)
    days = random.choice([0.001, 7], (200, 12))
    right = random.random(days.shape) < np.where(days > 1, 0.5, 0.85)
    rows = [(f"s{row}", "a", y) for (row, _), y in np.ndenumerate(right)]
    fit = fit_levels(replace(typed_steps(rows), times=86_400 * days.cumsum(axis=1).ravel()))

    def later(kc, days):
        steps = typed_steps([("p", "a", 1), ("p", "a", 0), ("p", "a", 1), ("p", kc, 1)])
        return replace(steps, times=np.array([0, 86, 172, 172 + 86_400 * days]))

    assert fit.predict(later("a", 0.001))[-1] == pytest.approx(0.85, abs=0.05)
    assert fit.predict(later("a", 7))[-1] == pytest.approx(0.5, abs=0.06)
    assert fit.predict(later("a", 700))[-1] == pytest.approx(fit.predict(later("a", 7))[-1])
    soon, in_a_week = (fit.forecast(later("b", days), fit.kcs)[0, 0] for days in (0, 7))
    assert in_a_week < soon - 0.1


def test_a_model_that_follows_answers_is_shown_as_it_is():
    steps = typed_steps(a_class(p=[1, 0, 1]))
    fit = fit_bkt(steps)
    found = estimate(fit, steps, fit.kcs)
    assert_array_equal(found.chance, fit.forecast(steps, fit.kcs))
    assert_array_equal(found.after[:3], [*fit.trace(steps)[1:3], found.chance[0, 0]])
    assert np.isnan(found.low).all() and not found.trend.any()


def test_the_order_of_answers_that_were_handed_in_together_hardly_counts():
    rows = a_class(first=[1] * 4 + [0] * 4, last=[0] * 4 + [1] * 4)

    def gap(times):
        steps = replace(typed_steps(rows), times=times)
        first, last = estimate(fit_levels(steps), steps, steps.kcs.names).chance[:2, 0]
        return last - first

    assert gap(np.full(len(rows), 1e9)) < 0.04 < gap(None)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_variances_stay_positive_while_a_skill_waits_and_the_student_swings():
    swings = np.arange(400) // 25 % 2
    rows = [("p", "a", 1)] * 30 + [("p", "b", y) for y in swings] + [("p", "a", 0)] * 3
    steps = replace(typed_steps(rows), quizzes=Coded.of((np.arange(len(rows)) // 30).astype(str)))
    questions = np.array([[0.0], [0], [6]]).repeat(len(rows), axis=1)
    followed = follow(steps, questions, np.array([Spreads(1, 1, 0.6, 0.01, 0)]), to_now=True)
    assert (followed.before[1] > 0).all() and (followed.after[1] > 0).all()
    assert (followed.now.level[1] > 0).all()
