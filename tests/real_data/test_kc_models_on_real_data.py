import numpy as np
import pytest

from orangecontrib.edm import (
    AFMLearner,
    KCEditor,
    read_datashop,
    search_kc_model,
    write_kc_model,
)
from tests.kc_tables import without_columns

PUBLISHED = "LFASearchAICWholeModel3"


@pytest.fixture(scope="module")
def files(shared_data):
    return [shared_data / "datashop" / f"geometry_{name}.txt" for name in ("steps", "kc_models")]


@pytest.mark.parametrize(("criterion", "target"), [("BIC", 5472.1), ("AIC", 4910.6)])
def test_a_search_from_one_kc_beats_the_published_model(files, criterion, target):
    steps = without_columns(read_datashop(files[0], PUBLISHED, files[1]), PUBLISHED)
    result = search_kc_model(steps, criterion, held_out=False)
    assert result.history.get_column("BIC")[0] == pytest.approx(6014.16, abs=0.01)
    assert getattr(AFMLearner()(result.data), criterion.lower()) <= target


def test_a_search_from_ds96s_own_model_joins_none_of_its_kcs(shared_data):
    steps = read_datashop(shared_data / "datashop" / "ds96_steps.txt", "Default")
    result = search_kc_model(steps, start="Default")
    assert result.history.get_column("KCs").min() == 20
    gains = result.held_out[0]
    assert gains["Gain"] > 0 > gains["Gain With Items"] and not result.is_active


def test_an_edited_model_of_several_kcs_a_step_reads_back(files, tmp_path):
    editor = KCEditor(read_datashop(files[0], "Lasso Model", files[1]))
    edited = editor.apply([editor.suggest(editor.apply([]))[0].edit]).data
    assert write_kc_model(edited, tmp_path / "edited.txt", files[1]) == []
    back = read_datashop(files[0], kc_model_file=tmp_path / "edited.txt")
    for column in "KC (Edited)", "Opportunity (Edited)":
        np.testing.assert_array_equal(back.get_column(column), edited.get_column(column))
