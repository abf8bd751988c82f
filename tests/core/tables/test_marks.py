from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.marks import (
    full_mark_in_heading,
    grade,
    is_full_mark_label,
)


def graded(cells, **options):
    grades = grade(Coded.of(np.array(cells, dtype=object)), "the quiz", **options)
    return grades.is_correct.astype(int).tolist(), grades.scores.tolist()


def test_only_full_marks_are_correct_and_part_marks_are_kept():
    cells, full = ["1", "1", "3/4", "100%", "right", "5", "-1"], np.array([1, 4, 9, 9, 9, 4, 4.0])
    assert graded(cells, full_marks=full) == ([1, 0, 0, 1, 1, 1, 0], [1, 0.25, 0.75, 1, 1, 1, 0])
    assert graded(cells, full_marks=full, pass_mark="75%")[0] == [1, 0, 1, 1, 1, 1, 0]


def test_a_share_is_reached_despite_rounding():
    assert graded(["0.21", "0.2"], full_marks=0.3, pass_mark="70 %")[0] == [1, 0]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1", "3"], {"full_marks": np.array([1, 4.0]), "pass_mark": 1}, "differ, from 1 to 4"),
        (["0", "1"], {"pass_mark": 50}, "none reaches the pass mark of 50"),
        (["0", "3"], {}, "what they are out of"),
        (["0", "3"], {"pass_mark": "50%"}, "what they are out of"),
        (["B", "3"], {"full_marks": 3}, "correct: B. "),
        (["1"], {"pass_mark": "half"}, "not a pass mark"),
        (["1"], {"pass_mark": "120%"}, "not a pass mark"),
    ],
)
def test_what_is_refused(cells, options, message):
    with pytest.raises(InputError, match=message):
        graded(cells, **options)


def test_where_full_marks_are_stated():
    labels = ["Maximum Grade", "Max Points", "points_available", "  Points Possible", "max score"]
    assert all(map(is_full_mark_label, [*labels, "Out of:", "Max. marks", "MaxPoints"]))
    assert not any(map(is_full_mark_label, ["Max", "Max Planck", "Points", "Total points"]))
    stated = ["1: Sums (2.5 pts)", "Q. 1 /2,50", "Q1 (out of 2.5)", "A <Numeric MaxPoints:2.5 W:1>"]
    assert [*map(full_mark_in_heading, stated)] == [2.5] * 4
    assert np.isnan([*map(full_mark_in_heading, ["Quiz (801)", "Add 1/2", "3/14"])]).all()


@settings(max_examples=60)
@given(st.lists(st.text("0123/%.,- of", max_size=6), min_size=1, max_size=3), st.text("057%/"))
def test_any_cells_give_shares_or_a_message(cells, pass_mark):
    with suppress(InputError):
        assert all(0 <= score <= 1 for score in graded(cells, pass_mark=pass_mark or None)[1])
