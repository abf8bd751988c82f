"""Against `glmer` of lme4 2.0.6, by Laplace's approximation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from orangecontrib.edm import IAFMLearner, read_datashop, read_step_log, to_frame
from orangecontrib.edm.api.tables import with_metas


@pytest.fixture(scope="module")
def steps(shared_data):
    steps = read_datashop(shared_data / "datashop" / "geometry_steps.txt")
    students = pd.factorize(steps.get_column("Anon Student Id"))[0]
    return with_metas(steps, {"Sham": np.array(["a", "b"], dtype=object)[students % 2]})


def test_geometry(steps):
    model = IAFMLearner(shape="straight")(steps)
    effects, spread = model.effect_table(), model.spread_table()
    assert model.log_likelihood == pytest.approx(-2518.78, abs=0.01)
    assert_allclose(effects.get_column("Estimate"), [0.753, 0.1095], rtol=0.002)
    assert_allclose(effects.get_column("SE"), [0.257, 0.0241], rtol=0.02)
    assert_allclose(spread.get_column("SD"), [0.618, 0.0362, 0.989, 0.0651], rtol=0.005)
    assert_allclose(spread.get_column("Correlation")[::2], [-0.08, -0.52], atol=0.01)


def test_geometry_with_sham_groups(steps):
    model = IAFMLearner("Sham", shape="straight")(steps)
    effects = model.effect_table()[2:]
    assert model.log_likelihood == pytest.approx(-2513.83, abs=0.01)
    assert_allclose(effects.get_column("Estimate"), [-0.513, -0.0189], rtol=0.005)
    assert_allclose(effects.get_column("SE"), [0.197, 0.0216], rtol=0.02)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_groups_that_start_alike_are_said_to(shared_data):
    steps = read_step_log(shared_data / "logs" / "cloze.csv.gz", keep_columns="Spacing")
    model = IAFMLearner("Spacing")(steps)
    groups = to_frame(model.group_table())
    assert model.shape == "jump" and groups["Tries Needed"].isna().all()
    assert_allclose(groups[["Start", "Observed Start"]], 0.25, atol=0.015)
    assert_allclose(model.rates.practice.fitted, model.rates.practice.observed, atol=0.04)
    assert "no clear difference in starting level" in " ".join(model.explanation())
    straight = " ".join(IAFMLearner("Spacing", shape="straight")(steps).explanation())
    assert "misses the first tries" in straight and "start lower" not in straight
