"""The columns beside the answers: times, conditions, answers as given, kept columns and skills."""

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.edm import datashop_reading, read_datashop, sample_path, use_kc_model
from orangecontrib.edm.api import steps
from orangecontrib.edm.api.tables import make_table
from tests.logs import column, typed

TRANSACTION = "Anon Student Id|Time|Problem Name|Step Name|Outcome|KC (M)"
STEP = "Anon Student Id|Step Name|First Attempt|KC (M)"
JANUARY_13 = 1_705_104_000  # of 2024


def transactions(folder, headings, *rows, **options):
    lines = [f"a|2024-01-13 00:00:0{n}|p|s{n}|CORRECT|x|{row}" for n, row in enumerate(rows)]
    return read_datashop(typed(folder, "\n".join([f"{TRANSACTION}|{headings}", *lines])), **options)


def conditions(table):
    names = [meta.name for meta in table.domain.metas if meta.name.startswith("Condition")]
    return {name: column(table, name) for name in names}


def test_each_type_of_condition_has_a_column_wherever_it_is_listed(tmp_path):
    pairs = "Condition Name|Condition Type|Condition Name|Condition Type"
    table = transactions(tmp_path, pairs, "wide|spacing|on|hints", "off|hints|.|")
    assert conditions(table) == {
        "Condition (spacing)": ["wide", ""],
        "Condition (hints)": ["on", "off"],
    }
    table = transactions(tmp_path, "Condition Name|Condition Name", "a|b")
    assert conditions(table) == {"Condition (1)": ["a"], "Condition (2)": ["b"]}


def test_a_lone_condition_keeps_its_name(tmp_path):
    table = transactions(tmp_path, "Condition Name|Condition Type", "a|control", "b|treatment")
    assert conditions(table) == {"Condition": ["a", "b"]}


def test_the_answer_is_the_input_of_the_first_attempt(tmp_path):
    export = f"""
        {TRANSACTION}|Input
        a|2024-01-13 00:00:01|p|s|INCORRECT|x|07
        a|2024-01-13 00:00:02|p|s|CORRECT|x|8
        a|2024-01-13 00:00:03|p|t|HINT|x|-1
    """
    table = read_datashop(typed(tmp_path, export))
    assert steps.read_labels(table, "answer").cells().tolist() == ["07", ""]
    assert (steps.read_times(table) - JANUARY_13).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("time", "day_first", "expected"),
    [
        ("2024-01-13 00:00:05", None, JANUARY_13 + 5),
        ("13/1/2024 00:00", None, JANUARY_13),
        ("12/1/2024 00:00", True, JANUARY_13 - 86_400),
        ("12/1/2024 00:00", None, None),
        ("08:56.0", None, None),
    ],
)
def test_a_step_export_keeps_its_times_if_they_are_clear(tmp_path, time, day_first, expected):
    path = typed(tmp_path, f"Row|{STEP}|First Transaction Time\n1|a|s|correct|x|{time}")
    table = read_datashop(path, day_first=day_first)
    if expected is None:
        assert steps.read_times(table) is None and "is not kept" in table.attributes["notes"][0]
    else:
        assert steps.read_times(table).tolist() == [expected]


def test_kept_numbers_and_times_are_typed_but_identifiers_stay_text(tmp_path):
    kept = ["Pretest", "Born", "Roll", "Remark", "Class"]
    rows = "1,5|2010-03-01|007|12|10", ".||8|late|9"
    table = transactions(tmp_path, "|".join(kept), *rows, keep_columns=kept)
    assert np.array_equal(column(table, "Pretest"), [1.5, np.nan], equal_nan=True)
    assert table.domain["Born"].is_time and np.isnan(column(table, "Born")[1])
    assert column(table, "Roll") == ["007", "8"] and column(table, "Remark") == ["12", "late"]
    assert table.domain["Class"].values == ("9", "10") and column(table, "Class") == [1, 0]


def test_the_skill_column_follows_the_active_model():
    def skills(table, model):
        cells = zip(column(table, "Skill"), column(table, f"KC ({model})"), strict=True)
        values = table.domain["Skill"].values
        return all({*values[int(code)].split("; ")} == {*kcs.split("~~")} for code, kcs in cells)

    table = datashop_reading(sample_path(), "Textbook").data
    assert skills(table, "Textbook") and skills(use_kc_model(table, "Features"), "Features")


def test_a_table_shows_its_headings_in_a_notebook():
    html = make_table("Marks", {"Student": ["<b>"] * 99, "Mark": range(99)})._repr_html_()
    assert "<th>Student</th>" in html and "&lt;b&gt;" in html and "99 rows" in html
    assert "<th>iris</th>" in Table("iris")[:0]._repr_html_()
