import gzip
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm import (
    AFMLearner,
    InputError,
    SkippedRowsWarning,
    datashop_reading,
    kc_models,
    read_datashop,
    sample_path,
)
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from tests.logs import STEPS, column, typed

HEADER = STEPS.split("\n")[1].strip()


def reading(folder, *rows, header=HEADER, **options):
    path = typed(folder, "\n".join([header, *rows]))
    return datashop_reading(path, options=DataShopOptions(**options))


def test_the_table_and_what_is_left_out(tmp_path):
    read = datashop_reading(typed(tmp_path, STEPS))
    steps, skipped = read.data, read.skipped
    assert read.summary() == "2 students gave 4 answers on 2 skills."
    assert steps.Y.tolist() == [0, 0, 1, 1]
    assert steps.X.tolist() == [[0], [0.5], [3], [0]]
    assert column(steps, "Anon Student Id") == ["ann", "ann", "ann", "007"]
    assert column(steps, "Item") == ["p | a", "p | b", "q | b", "p | a"]
    assert [v.name for v in steps.domain.metas if v.is_discrete] == [
        "Student Fold",
        "Item Fold",
        "Skill",
    ]
    assert column(skipped, "File Row") == [4, 5]
    assert column(skipped, "Reason") == ["No skill in this model", "The outcome is 'study'"]
    assert column(skipped, "Practice Order") == [3, 4]
    np.testing.assert_equal(skipped.Y, [1, np.nan])
    assert pickle.loads(pickle.dumps(steps)).metas.tolist() == steps.metas.tolist()


def test_a_script_is_told_of_rows_left_out(tmp_path):
    with pytest.warns(SkippedRowsWarning, match="2 rows or answers left out"):
        assert len(read_datashop(typed(tmp_path, STEPS))) == 4


def test_archives_and_re_saves(tmp_path):
    path = typed(tmp_path, STEPS)
    expected = datashop_reading(path).data.metas.tolist()
    (tmp_path / "log.gz").write_bytes(gzip.compress(path.read_bytes()))
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("README.txt", "Terms of use, in brief\n")
        archive.write(path, "export/log.txt")
    book = openpyxl.Workbook()
    for line in path.read_text().splitlines():
        book.active.append([int(c) if c.isdigit() and c != "007" else c for c in line.split("\t")])
    book.save(tmp_path / "log.xlsx")
    (tmp_path / "log.csv").write_text("Title\n" + path.read_text().replace("\t", ";"))
    for name in ("log.gz", "log.zip", "log.xlsx", "log.csv"):
        assert datashop_reading(tmp_path / name).data.metas.tolist() == expected


@pytest.mark.parametrize("heading", ["Knowledge Component(M)", "KC(M)", "kc (M)"])
def test_older_headings(tmp_path, heading):
    path = typed(tmp_path, STEPS.replace("KC (M)", heading).replace("y (M)", "y(M)"))
    assert kc_models(path) == ["M"]
    assert column(datashop_reading(path).data, "Opportunity (M)") == ["1", "2~~1", "4", "1"]


def test_withheld_outcomes_are_predicted_but_not_fitted(tmp_path):
    rows = [f"{i}|s{i % 2}|p{i}|1|a|{mark}|add|{i // 2 + 1}" for i, mark in enumerate("011010  ")]
    steps = reading(tmp_path, *rows, header=HEADER.replace("First", "Correct First")).data
    np.testing.assert_equal(steps.Y, [0, 1, 1, 0, 1, 0, np.nan, np.nan])
    model = AFMLearner()(steps)
    assert model.objective == pytest.approx(AFMLearner()(steps[:6]).objective)
    assert np.isfinite(model(steps[6:], model.Probs)).all()


def test_one_sample_is_read(tmp_path):
    rows = ["Few|1|a|p|1|a|hint|k|1", "Few|2|a|p|1|b|hint|k|2", "All Data|3|a|p|1|a|hint|k|1"]
    read = reading(tmp_path, *rows, header=f"Sample|{HEADER}")
    assert (column(read.data, "Row"), read.reasons) == ([3], {"In another sample": 2})
    assert len(reading(tmp_path, *rows, header=f"Sample|{HEADER}", sample="Few").data) == 2
    with pytest.raises(InputError, match="no sample 'Many'"):
        reading(tmp_path, *rows, header=f"Sample|{HEADER}", sample="Many")


def test_a_step_spread_over_rows_is_one_step(tmp_path):
    read = reading(
        tmp_path,
        "1|a|p|1|s|correct|add|4",
        "2|a|p|1|t|hint|add|5",
        "3|a|p|1|s|correct|carry|2",
        "4|a|p|2|s|correct|add|6",
        "5|a|p|2|s|correct|add|6",
        HEADER,
    )
    assert column(read.data, "KC (M)") == ["add~~carry", "add", "add"]
    assert column(read.data, "Opportunity (M)") == ["4~~2", "5", "6"]
    assert read.reasons == {"Repeats the header": 1, "Repeats an earlier row": 1}


def test_a_kc_named_twice_counts_once(tmp_path):
    steps = reading(tmp_path, "1|a|p|1|s|correct|x~~y~~x|3~~1.0~~4", "2|a|p|1|t|hint|.|1").data
    assert column(steps, "KC (M)") == ["x~~y", "."]
    assert column(steps, "Opportunity (M)") == ["3~~1", "1"]


def test_missing_opportunities_are_counted_in_the_exports_own_order(tmp_path):
    rows = ["3|a|p|1|u|correct|x~~y", "1|a|p|1|s|study|x", "2|a|p|1|t|correct|x"]
    for read in (
        reading(tmp_path, *rows, header=HEADER.removesuffix("|Opportunity (M)")),
        reading(tmp_path, rows[0] + "|9~~", rows[1] + "|9", rows[2] + "|9"),
        reading(tmp_path, *(row + "|9" for row in rows), recount=True),
    ):
        assert column(read.data, "Opportunity (M)") == ["3~~1", "2"]


def test_times_give_the_order_where_rows_have_no_numbers(tmp_path):
    header = "Anon Student Id|Step Name|Correct Transaction Time|Step End Time|First Attempt|KC (M)"
    rows = ["a|s||2020-01-02|hint|x", "a|t|2020-01-01|2020-01-03|correct|x"]
    assert column(reading(tmp_path, *rows, header=header).data, "Opportunity (M)") == ["2", "1"]


def test_a_bad_duration_stops_nothing(tmp_path):
    read = reading(tmp_path, "1|a|p|1|s|hint|x|1|soon", header=f"{HEADER}|Step Duration (sec)")
    assert np.isnan(column(read.data, "Step Duration (sec)")).all()
    assert "row 2, column 'Step Duration (sec)': 'soon'" in read.cautions[0]


def test_choosing_among_models():
    path = sample_path()
    with pytest.raises(InputError, match=r"several KC models.*Textbook"):
        read_datashop(path)
    steps = datashop_reading(path, "topics", other_kc_models=["Textbook"]).data
    headings = [v.name for v in steps.domain.metas if v.name.startswith("KC")]
    assert headings == ["KC (Topics)", "KC (Textbook)"]
    with pytest.raises(InputError, match=r"no KC model 'Nope'.*Textbook"):
        read_datashop(path, "Nope")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a|b\n1|2", "not a DataShop export"),
        (STEPS.replace("Anon Student Id", "Who"), "no column 'Anon Student Id'"),
        (STEPS.replace("First Attempt", "Result"), "no column 'First Attempt'"),
        (STEPS.replace("KC (M)", "Skill"), "no KC column"),
        (HEADER, "no rows"),
        (f"{HEADER}\n1|a|p|1|s|hint||", "has a skill in 'M'"),
        (f"{HEADER}\n1|a|p|1|s|maybe|x|1", "outcomes are: maybe"),
        (STEPS.replace("2~~1", "2"), "row 3: KCs and opportunities do not pair up"),
        (STEPS.replace("add|4", "add|0"), "row 6: KCs and opportunities do not pair up"),
        ("Step ID|KC (M)\nx|y", "is a KC model file"),
    ],
)
def test_bad_exports(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_datashop(typed(tmp_path, text))


def test_a_lost_file(tmp_path):
    with pytest.raises(InputError, match=r"Cannot find .*gone\.txt"):
        read_datashop(tmp_path / "gone.txt")
    with pytest.raises(InputError, match="Cannot read"):
        read_datashop(tmp_path)


def test_kc_model_files(tmp_path):
    steps = """
        Anon Student Id|Problem Hierarchy|Problem Name|Step Name|First Attempt
        a|Unit One, Section B|p|s|correct
        a|Unit Two, Section B|p|s|correct
        a|Unit One, Section B|p|t|hint
    """
    model = """
        Step ID|Problem Hierarchy|Problem Name|Step Name|KC (N)|KC (N)|KC (new KC model name)
        f1|(unit) One, (section) B|p|s|<b>x^2*</b>| |
        f2|(unit) One, (section) B|p|t|y (z)|<b>x^2*</b>|
    """
    path, model = typed(tmp_path, steps), typed(tmp_path, model, "model.txt")
    ids = typed(tmp_path, "Step ID|KC (O)\nf2|only", "ids.txt")
    read = datashop_reading(path, kc_model_file=model)
    assert column(read.data, "KC (N)") == ["<b>x^2*</b>", "y (z)~~<b>x^2*</b>"]
    assert column(read.data, "Opportunity (N)") == ["1", "1~~2"]
    assert column(read.skipped, "File Row") == [3]
    assert kc_models(path, [model, ids]) == ["N", "O"]
    assert column(datashop_reading(path, "O", [ids, model]).data, "Step Name") == ["t"]
    with pytest.raises(InputError, match="only by 'Step ID'"):
        read_datashop(path, kc_model_file=ids)
    with pytest.raises(InputError, match=r"No step of model\.txt"):
        read_datashop(typed(tmp_path, STEPS), kc_model_file=model)


CELLS = st.sampled_from(["", "1", "2", "-1", "a", "a~~b", "1~~2", "~~", ".", "correct", "hint"])


@settings(max_examples=100)
@given(st.lists(st.lists(CELLS, min_size=8, max_size=8), max_size=5))
def test_any_cells_give_steps_or_a_message(tmp_path_factory, rows):
    with suppress(InputError):
        read = reading(tmp_path_factory.getbasetemp(), "0|a|p|1|a|hint|a|1", *map("|".join, rows))
        assert np.isfinite(read.data.X).all()


def test_a_resorted_export_is_put_in_order_by_its_counts_or_warned_of(tmp_path):
    header = "Anon Student Id|Step Name|First Attempt|KC (M)|Opportunity (M)"
    rows = ["a|s|correct|x|2", "a|t|hint|y|1", "a|u|hint|x|1"]
    assert "not in the order of practice" in reading(tmp_path, *rows, header=header).cautions[0]
    rows = [f"{row}|Single-KC|{count}" for row, count in zip(rows, "321", strict=True)]
    read = reading(tmp_path, *rows, header=f"{header}|KC (Single-KC)|Opportunity (Single-KC)")
    assert column(read.data, "Practice Order") == [3, 2, 1] and not read.cautions


@pytest.mark.parametrize("time", ["Step End Time", "First Transaction Time", "Step Start Time"])
def test_any_one_time_orders_steps_that_have_no_counts(tmp_path, time):
    rows = "a|s|correct|x|2024-01-02 10:00:00", "a|t|hint|x|2024-01-01 10:00:00"
    read = reading(tmp_path, *rows, header=f"Anon Student Id|Step Name|First Attempt|KC (M)|{time}")
    assert column(read.data, "Opportunity (M)") == ["2", "1"]


def test_a_sample_cannot_be_chosen_where_there_are_none(tmp_path):
    with pytest.raises(InputError, match="no column 'Sample'"):
        read_datashop(typed(tmp_path, "Anon Student Id|First Attempt|KC (M)\na|hint|x"), sample="A")
