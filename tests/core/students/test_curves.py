import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from orangecontrib.edm.core.students.curves import categorize, curve_points
from tests.simulated_steps import simulate_steps
from tests.step_tables import typed_steps


@pytest.mark.parametrize("pooled", [False, True])
def test_points_equal_a_pandas_summary(pooled):
    steps, _, _, truth = simulate_steps(students=20, kcs=3, steps_each=20, most_kcs_a_step=2)
    rows, chance, groups = steps.kcs.steps, truth.predict(steps), steps.students.codes % 2
    entries = pd.DataFrame(
        {
            "kc": -1 if pooled else steps.kcs.codes,
            "group": groups[rows],
            "opportunity": steps.opportunities,
            "student": steps.students.codes[rows],
            "wrong": 1 - steps.correct[rows],
            "predicted": 1 - chance[rows],
        }
    )
    expected = entries.query("opportunity <= 8").groupby(["kc", "group", "opportunity"])
    points = curve_points(steps, [chance], groups=groups, last_opportunity=8, pooled=pooled)
    assert list(zip(points.kc, points.group, points.opportunity, strict=True)) == [*expected.groups]
    assert_allclose(points.error, expected.wrong.mean())
    assert_allclose(points.students, expected.student.nunique())
    assert_allclose(points.predicted[0], expected.predicted.mean())


def test_the_interval_is_wilsons_and_repeating_a_student_does_not_narrow_it():
    rows = [(f"s{student}", kc, student >= 3) for student in range(12) for kc in "abcd"]
    expected = binomtest(3, 12).proportion_ci(method="wilson")
    for pooled in False, True:
        points = curve_points(typed_steps(rows), pooled=pooled)
        assert_allclose([points.low[0], points.high[0]], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("errors_of_ten", "slope", "category"),
    [
        ([5, 3], 0.1, "Too little data"),
        ([1, 1, 0], 0.0, "Low and flat"),
        ([2, 1, 0], 0.1, "Good"),
        ([5, 5, 5], 0.001, "No learning"),
        ([8, 6, 4], 0.1, "Still high"),
        ([8, 6, 3], 0.1, "Good"),
    ],
)
def test_categories_follow_datashops_order_and_ignore_thin_points(errors_of_ten, slope, category):
    rows = [(f"s{s}", "a", s >= errors) for errors in errors_of_ten for s in range(10)]
    points = curve_points(typed_steps([*rows, ("s0", "a", False)]))
    assert list(categorize(points, np.array([slope]))) == [category]
