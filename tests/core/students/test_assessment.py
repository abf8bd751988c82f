import numpy as np
import pytest
from numpy.testing import assert_allclose

from orangecontrib.edm.core.students.models import afm_design, newton
from orangecontrib.edm.core.students.models.afm import AFM, AFMOptions, AFMProblem
from orangecontrib.edm.core.students.models.afm_assessment import assess
from tests import peers
from tests.simulated_steps import simulate_steps
from tests.step_tables import typed_steps


def assessed(steps, options=AFM):
    problem = AFMProblem(steps, options)
    solution = problem.solve()
    return problem.fit(solution), assess(problem, solution)


def test_errors_equal_those_of_the_full_inverse():
    steps = simulate_steps(students=30, kcs=4, steps_each=40, most_kcs_a_step=2).steps
    fit, assessment = assessed(steps)
    features, chance = peers.sparse_design(steps)[0].toarray(), fit.predict(steps)
    information = (features.T * chance * (1 - chance)) @ features
    information += np.diag(peers.penalty_and_bounds(steps)[0])
    # The curvature is that from before the last step, which moves no log odds by over 0.01.
    assert_allclose(assessment.errors, np.sqrt(np.linalg.inv(information).diagonal()), rtol=5e-3)


@pytest.mark.parametrize("options", [AFM, AFMOptions(slips=True)])
def test_true_values_are_recovered_and_intervals_cover_them(options):
    covered, misses = [], []
    for seed in range(100):
        steps, _, _, truth = simulate_steps(
            students=150, kcs=6, steps_each=90, slips=options.slips, seed=seed
        )
        fit, assessment = assessed(steps, options)
        miss = np.abs(assessment.estimates - truth.weights)
        covered.append(fit.blocks(miss < 1.96 * assessment.errors))
        misses.append(fit.blocks(miss))
    for kind in ("ability", "intercept", "slope", "slip")[: 3 + options.slips]:
        assert 0.91 < np.mean([getattr(each, kind) for each in covered]) < 0.999, kind
    assert np.mean([each.intercept for each in misses]) < 0.15
    assert np.mean([each.slope for each in misses]) < 0.03


OUTCOMES = {
    "ordinary": [(0, 1, 0, 1), (0, 0, 1, 1), (1, 0, 1, 1)],
    "flat": [(1, 0, 1, 0), (1, 1, 0, 0), (0, 1, 1, 0)],
    "easy": [(1, 1, 1)] * 3,
    "hard": [(0, 0, 0)] * 3,
    "sudden": [(0, 0, 1, 1)] * 3,
    "quick": [(0, 1, 1), (1, 1, 1), (0, 1, 1)],
    "once": [(0,), (1,), (1,)],
    "left~~right": [(0, 1, 0, 1), (0, 0, 1, 1), (1, 0, 1, 1)],
}


@pytest.mark.parametrize("largest_dense", [3000, 1])
@pytest.mark.parametrize(
    ("kc", "note", "has_intercept", "has_slope"),
    [
        ("ordinary", "", True, True),
        ("flat", "slope at its bound of 0: no sign of learning", True, True),
        ("easy", "not estimable: always right", False, False),
        ("hard", "not estimable: always wrong", False, False),
        ("sudden", "not estimable: always right after some practice", False, False),
        ("quick", "slope not estimable: always right after some practice", True, False),
        ("once", "slope not estimable: no student practised it twice", True, False),
        ("left", "cannot be told from right: only their sum counts", True, True),
    ],
)
def test_notes(monkeypatch, largest_dense, kc, note, has_intercept, has_slope):
    for module in afm_design, newton:
        monkeypatch.setattr(module, "LARGEST_DENSE_SYSTEM", largest_dense)
    rows = [
        (student, cell, outcome)
        for cell, histories in OUTCOMES.items()
        for student, history in zip("pqr", histories, strict=True)
        for outcome in history
    ]
    fit, assessment = assessed(typed_steps(rows))
    place, estimates = list(fit.kcs).index(kc), fit.blocks(assessment.estimates)
    assert assessment.kc_notes[place] == note
    assert np.isfinite(estimates.intercept[place]) == has_intercept
    assert np.isfinite(estimates.slope[place]) == has_slope
    assert assessment.kc_students[place] == 3
