"""Step tables that went through Save Data, and arguments that are no step table."""

import numpy as np
import pandas as pd
import pytest
from Orange.classification import TreeLearner
from Orange.data import Table
from Orange.data.io import CSVReader, ExcelReader, TabReader

from orangecontrib.edm import (
    AFMLearner,
    InputError,
    TracerLearner,
    compare_student_models,
    datashop_reading,
    edit_kc_model,
    learning_curves,
    mastery,
    read_datashop,
    read_step_log,
    sample_path,
    search_kc_model,
)
from orangecontrib.edm.api.tables import to_frame
from tests.logs import typed


@pytest.fixture(scope="module")
def steps():
    return datashop_reading(sample_path(), "Textbook", other_kc_models=()).data[:500]


@pytest.mark.parametrize("annotated", [True, False])
@pytest.mark.parametrize("writer", [CSVReader, TabReader, ExcelReader])
def test_a_saved_table_gives_the_same_results(steps, tmp_path, writer, annotated):
    path = str(tmp_path / f"steps{writer.EXTENSIONS[0]}")
    writer.write(path, steps[np.random.default_rng(0).permutation(len(steps))], annotated)
    model, loaded = AFMLearner()(steps), Table(path)
    for table in loaded, read_datashop(path), read_step_log(path):
        assert AFMLearner()(table).objective == pytest.approx(model.objective)
    assert edit_kc_model(loaded).after.bic == pytest.approx(edit_kc_model(steps).after.bic)
    np.testing.assert_allclose(learning_curves(loaded, model).X, learning_curves(steps, model).X)


def test_columns_that_come_back_as_features_do_not_leak(tmp_path):
    outcomes = np.random.default_rng(0).integers(2, size=200)
    rows = [f"s{i % 9}|{['hint', 'correct'][y]}|x|1|{1 - y}" for i, y in enumerate(outcomes)]
    text = "\n".join(["Anon Student Id|First Attempt|KC (M)|Opportunity (M)|Incorrects", *rows])
    loaded = Table(str(typed(tmp_path, text.replace("hint", "incorrect"), "steps.tab")))
    assert compare_student_models(loaded, [TreeLearner()]).get_column("Student CV")[0] > 0.45


def test_ids_that_the_file_widget_ran_together_are_refused(tmp_path):
    rows = [f"{10**17 + student}|correct|x|1" for student in range(4)]
    text = "\n".join(["Anon Student Id|First Attempt|KC (M)|Opportunity (M)", *rows])
    path = typed(tmp_path, text, "steps.tab")
    assert len({*read_step_log(path).get_column("Anon Student Id")}) == 4
    for use in AFMLearner(), read_step_log:
        with pytest.raises(InputError, match="too long to be kept exactly"):
            use(Table(str(path)))


def test_the_wrong_kind_of_argument_is_named(steps):
    model = AFMLearner()(steps)
    for use in AFMLearner(), search_kc_model, edit_kc_model, learning_curves, read_step_log:
        with pytest.raises(InputError, match="not a float"):
            use(1.5)
    with pytest.raises(InputError, match="not a str"):
        mastery(model, "steps.txt")
    with pytest.raises(InputError, match="not fitted models"):
        compare_student_models(steps, [model])
    with pytest.raises(InputError, match="not learners"):
        learning_curves(steps, AFMLearner())


def test_steps_that_pandas_saved_and_read_again_fit_the_same(steps, tmp_path):
    to_frame(steps).to_csv(tmp_path / "steps.csv", index=False)
    frame = pd.read_csv(tmp_path / "steps.csv").drop(columns=["KC (Topics)"], errors="ignore")
    for learner in AFMLearner(), TracerLearner():
        assert learner(frame).log_likelihood == pytest.approx(learner(steps).log_likelihood)
