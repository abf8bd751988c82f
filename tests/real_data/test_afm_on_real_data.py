"""Against the figures of MacLellan, Liu and Koedinger (2015) for Geometry Area 1996-97."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from orangecontrib.edm import (
    AFMLearner,
    AFMSlipLearner,
    compare_student_models,
    learning_curves,
    read_datashop,
)
from orangecontrib.edm.cli import main

SUBTRACT = "Geometry*Subtract*Textbook_New_Decompose-compose-by-addition"
KCS = [
    "Geometry*circle-area",
    "Geometry*decomp-trap*trapezoid-area",
    "Geometry*compose-by-multiplication",
    SUBTRACT,
]
STUDENTS = ["Stu_bc7afc", "Stu_c43d4a", "Stu_490293"]
PUBLISHED_RMSE = [[0.397, 0.400, 0.410, 0.402], [0.396, 0.397, 0.409, 0.399]]


@pytest.fixture(scope="module")
def geometry(shared_data):
    return read_datashop(shared_data / "datashop/geometry_steps.txt")


def values(table, key, names, columns):
    keys = list(table.get_column(key))
    rows = [next(i for i, each in enumerate(keys) if each.startswith(name)) for name in names]
    return np.column_stack([table.get_column(column)[rows] for column in columns])


def test_afm(geometry, shared_data):
    model = AFMLearner()(geometry)
    assert_allclose([model.objective, model.log_likelihood], [2399.653, -2386.965], atol=0.001)
    assert_allclose([model.aic, model.bic], [4963.93, 5585.02], atol=0.01)
    expected = [[-0.236, 0.171], [-0.536, 0.091], [0.479, 0.114], [2.563, 0]]
    assert_allclose(
        values(model.kc_table(), "KC", KCS, ["Intercept (logit)", "Slope"]), expected, atol=0.001
    )
    abilities = values(model.student_table(), "Student", STUDENTS, ["Intercept (logit)"])
    assert_allclose(abilities.ravel(), [-0.316, -0.055, -0.017], atol=0.001)
    published = pd.read_csv(shared_data / "datashop/geometry_afm_predictions.csv", index_col="Row")
    by_row = published.AFM[geometry.get_column("Row").astype(int)]
    assert_allclose(model(geometry, model.Probs)[:, 1], by_row, atol=1e-4)


def test_afm_with_slips(geometry):
    model = AFMSlipLearner()(geometry)
    assert model.objective == pytest.approx(2376.808, abs=0.001)
    expected = [
        [-0.185, 0.194, 0.172],
        [-0.474, 0.106, -0.288],
        [-0.675, 0.903, -1.008],
        [np.nan, np.nan, -0.592],
    ]
    assert_allclose(
        values(model.kc_table(), "KC", KCS, ["Intercept (logit)", "Slope", "Slip"]),
        expected,
        atol=0.005,
    )
    assert values(model.kc_table(), "KC", KCS[:1], ["Slip (prob)"]) == pytest.approx(
        0.038, abs=0.001
    )
    abilities = values(model.student_table(), "Student", STUDENTS, ["Intercept (logit)"])
    assert_allclose(abilities.ravel(), [-0.307, -0.007, 0.174], atol=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation(geometry, seed):
    table = compare_student_models(geometry, [AFMLearner(), AFMSlipLearner()], seed=seed)
    assert_allclose(table.X[:, :4], PUBLISHED_RMSE, atol=0.006)


def test_slips_follow_the_steep_start_and_level_tail(geometry):
    table = learning_curves(geometry, [AFMLearner()(geometry), AFMSlipLearner()(geometry)])
    curve = table[table.get_column("KC") == KCS[2]]
    observed, plain, slips = map(curve.get_column, ["Error Rate", "AFM", "AFM+S"])
    assert abs(slips[0] - observed[0]) < 0.05 < 0.2 < observed[0] - plain[0]
    assert np.ptp(slips[9:]) < 0.01 < 0.05 < np.ptp(plain[9:])


def test_the_command(shared_data, capsys):
    assert main(["afm", str(shared_data / "datashop/geometry_steps.txt"), "-m", "AFM"]) == 0
    scores, kcs, students = capsys.readouterr().out.strip().split("\n\n")
    assert_allclose([*map(float, scores.splitlines()[2].split())], PUBLISHED_RMSE[0], atol=0.006)
    assert [KCS[0], "-0.236", "0.441", "0.171"] in [line.split() for line in kcs.splitlines()]
    assert len(students.splitlines()) == 2 + 59


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "kc_model"),
    [
        ("ds96_steps", "Default"),
        ("ds96_steps_cr", "Default"),
        ("ds1_steps", "Default"),
        ("ds76_steps", "Original"),
        ("oli_math_steps", "stem_readiness-1.0"),
        ("oli_math_steps", "Unique-step"),
    ],
)
def test_both_models_fit_every_step_file(shared_data, name, kc_model):
    steps = read_datashop(shared_data / f"datashop/{name}.txt", kc_model)
    plain, slips = AFMLearner()(steps), AFMSlipLearner()(steps)
    assert plain.converged and slips.converged
    assert slips.objective <= plain.objective + 0.001
    assert np.nanmax(np.abs(slips.kc_table().get_column("Intercept (logit)")), initial=0) < 12
