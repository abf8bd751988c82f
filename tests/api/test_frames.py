import tracemalloc

import numpy as np
import pandas as pd
from Orange.data import Table
from pandas.testing import assert_frame_equal

from orangecontrib import edm
from orangecontrib.edm.api.tables import as_table, make_table, to_frame


def test_a_result_keeps_its_names_and_order():
    table = make_table("T", {"KC": ["a_b", "c"], "Steps": np.array([3, 12]), "P": [0.5, np.nan]})
    expected = pd.DataFrame({"KC": ["a_b", "c"], "Steps": [3, 12], "P": [0.5, np.nan]})
    assert_frame_equal(to_frame(table), expected)


def test_a_filtered_frame_is_a_step_table_again():
    steps = edm.read_datashop(edm.sample_path(), "Textbook")
    frame = to_frame(steps)
    early = (frame["Row"] < 900).to_numpy()
    again = as_table(frame[early])
    assert again.domain.class_var.values == ("incorrect", "correct")
    for variable in (*steps.domain.variables, *steps.domain.metas):
        assert again.domain[variable.name].attributes == variable.attributes
        np.testing.assert_array_equal(
            again.get_column(variable.name), steps.get_column(variable)[early]
        )


def test_text_stays_text_and_long_identifiers_stay_apart():
    frame = pd.DataFrame(
        {
            "Name": ["007", "2024-01", None],
            "Id": [2**60, 2**60 + 1, 5],
            "Right": [True, False, True],
            "When": pd.to_datetime(["1970-01-02", None, "1970-01-01"]),
        }
    )
    table = as_table(frame.set_index("Name"))
    assert list(table.get_column("Name")) == ["007", "2024-01", ""]
    assert list(table.get_column("Id")) == [str(2**60), str(2**60 + 1), "5"]
    assert list(table.get_column("Right")) == [1, 0, 1]
    np.testing.assert_array_equal(table.get_column("When"), [86400, np.nan, 0])


def test_any_orange_table_survives_the_round_trip():
    for table in Table("heart_disease"), Table("zoo"), Table("housing")[:0]:
        again = as_table(to_frame(table))
        np.testing.assert_array_equal(again.X, table.X)
        np.testing.assert_array_equal(again.Y, table.Y)


def test_one_long_text_does_not_pad_the_others():
    texts = ["x" * 50_000, *["y"] * 1000]
    tracemalloc.start()
    table = make_table("T", {"Text": texts})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(table.get_column("Text")) == texts
    assert peak < 1_000_000
