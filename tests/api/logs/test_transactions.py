from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm import InputError, ReadingWarning, datashop_reading, read_datashop
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from tests.logs import column, typed

HEADER = "Anon Student Id|Time|Problem Name|Step Name|Outcome|KC (M)"
START = 1_600_000_001


def export(folder, *rows, more=""):
    """Each row's time is given in seconds from the start."""
    cells = [row.split("|") for row in rows]
    lines = ["|".join([who, when and str(START + int(when)), *rest]) for who, when, *rest in cells]
    return typed(folder, "\n".join([HEADER + more, *lines]))


def test_a_small_export_column_by_column(tmp_path):
    path = export(
        tmp_path,
        "a|10|p|s|INCORRECT|x|y|One|1|10|private",
        "a|15|p|t|CORRECT|x||One|1|5|private",
        "a|22|p|s|HINT|x|y|One|1|7|private",
        "a|30|p|s|CORRECT|x|y|One|1|8|private",
        "a|31|p|s|INCORRECT|x|y|One|1|.|private",
        "a|700|p|s|CORRECT|x||Two|1|4|private",
        "a|710|p||||||1|.|private",
        "a||p|u|CORRECT|x||Two|1|.|private",
        "a|720|p|u|STUDY|x||Two|1|.|private",
        more="|KC (M)|Level (Unit)|Problem View|Duration (sec)|Input",
    )
    read = datashop_reading(path)
    steps = read.data
    assert column(steps, "Item") == ["Unit One | p | t", "Unit One | p | s", "Unit Two | p | s"]
    assert steps.Y.tolist() == [1, 0, 1]
    assert column(steps, "Opportunity (M)") == ["1", "2~~1", "3"]
    counts = [column(steps, name)[1] for name in ("Incorrects", "Hints", "Corrects")]
    assert counts == [2, 1, 1]
    np.testing.assert_equal(steps.get_column("Step Start Time") - START, [10, np.nan, np.nan])
    np.testing.assert_equal(steps.get_column("Step Duration (sec)"), [5, np.nan, np.nan])
    assert (steps.get_column("Correct Transaction Time") - START).tolist() == [15, 30, 700]
    assert (steps.get_column("Step End Time") - START).tolist() == [15, 31, 700]
    assert read.reasons == {"The outcome is 'study'": 1, "No step name": 1, "No time": 1}
    assert column(steps, "Answer")[0] == "private" and "Input" not in steps.domain
    kept = datashop_reading(path, options=DataShopOptions(keep_columns=["input"])).data
    assert column(kept, "input") == ["private"] * 3


def test_kcs_come_from_the_correct_transactions_of_any_view(tmp_path):
    rows = [
        "a|1|p|s|INCORRECT|bug|1",
        "a|2|p|s|CORRECT|x|2",
        "a|3|p|t|HINT|y|2",
        "a|4|p|t|HINT|z|2",
    ]
    steps = read_datashop(export(tmp_path, *rows, more="|Problem View"))
    assert column(steps, "KC (M)") == ["x", "x", "y~~z"]


def test_attempt_numbers_settle_equal_times(tmp_path):
    path = export(tmp_path, "a|1|p|s|CORRECT|x|2", "a|1|p|s|HINT|x|1", more="|Attempt At Step")
    assert read_datashop(path).Y.tolist() == [0]


def test_views_where_none_are_given(tmp_path):
    rows = ["a|1|p|s|HINT|x", "a|2|q|s|HINT|x", "a|3|p|s|HINT|x", "a|4|p|s|HINT|x"]
    assert column(read_datashop(export(tmp_path, *rows)), "Problem View") == [1, 1, 2]
    started = [f"{row}|{START + start}" for row, start in zip(rows, (0, 2, 0, 4), strict=True)]
    steps = read_datashop(export(tmp_path, *started, more="|Problem Start Time"))
    assert column(steps, "Problem View") == [1, 1, 2]
    assert column(steps, "Hints") == [1, 2, 1]


def test_lost_seconds_are_warned_of(tmp_path):
    rows = [f"a|5/22/2007 21:1{minute}|p|s{minute}|HINT|x" for minute in range(8)]
    with pytest.warns(ReadingWarning, match="no seconds"):
        read_datashop(typed(tmp_path, "\n".join([HEADER, *rows])))


def test_a_missing_outcome_column_is_named(tmp_path):
    with pytest.raises(InputError, match="no column 'Outcome'"):
        read_datashop(typed(tmp_path, HEADER.replace("Outcome", "Result") + "\na|1|p|s|HINT|x"))


def one_of(*texts):
    return st.sampled_from(texts)


OUTCOMES = one_of("CORRECT", "INCORRECT", "HINT")
TRANSACTIONS = st.tuples(one_of(*"ab"), st.integers(0, 9), one_of(*"stu"), OUTCOMES, one_of(*"12"))
KCS = {"s": ["x"], "t": ["x", "y"], "u": ["y"]}


@given(st.lists(TRANSACTIONS, min_size=1, max_size=25))
def test_against_a_roll_up_by_loops(tmp_path_factory, transactions):
    attempts = {}
    for row, (who, when, step, outcome, view) in enumerate(transactions):
        attempts.setdefault((who, step, int(view)), []).append((when, row, outcome))

    def finished(key):
        right = (attempt for attempt in attempts[key] if attempt[2] == "CORRECT")
        return min(right, default=max(attempts[key]))[0], min(attempts[key])[1]

    expected, practice = {}, Counter()
    for key in sorted(attempts, key=finished):
        practice.update((key[0], kc) for kc in KCS[key[1]])
        counts = "~~".join(str(practice[key[0], kc]) for kc in KCS[key[1]])
        expected[key] = (min(attempts[key])[2] == "CORRECT", counts, len(attempts[key]))

    rows = [f"{w}|{t}|p|{s}|{o}|{'~~'.join(KCS[s])}|{v}" for w, t, s, o, v in transactions]
    steps = datashop_reading(
        export(tmp_path_factory.getbasetemp(), *rows, more="|Problem View")
    ).data
    keys = zip(
        *(column(steps, c) for c in ("Anon Student Id", "Step Name", "Problem View")), strict=True
    )
    values = zip(
        steps.Y, column(steps, "Opportunity (M)"), column(steps, "Transactions"), strict=True
    )
    assert dict(zip(keys, values, strict=True)) == expected


CELLS = one_of("", "1", "-2", "a", "a~~b", ".", "CORRECT", "2020-01-01")
TIMES = one_of("", "2020-01-01", "2020-01-01 00:00:07", "1/2/2020")


@settings(max_examples=100)
@given(st.lists(st.tuples(CELLS, TIMES, *[CELLS] * 6, TIMES), max_size=5))
def test_every_row_is_in_a_step_or_skipped(tmp_path_factory, rows):
    header = f"{HEADER}|Problem View|Attempt At Step|Problem Start Time"
    text = "\n".join([header, "a|2020-01-01|a|z|HINT|x|||", *map("|".join, rows)])
    with suppress(InputError):
        read = datashop_reading(typed(tmp_path_factory.getbasetemp(), text))
        skipped = np.nan_to_num(read.skipped.get_column("Transactions"), nan=1).sum()
        assert read.data.get_column("Transactions").sum() + skipped == 1 + sum(map(any, rows))
