from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import InputError
from orangecontrib.edm.core.students.kcs import (
    StepKCs,
    count_opportunities,
    opportunity_cells,
    parse_opportunities,
)
from orangecontrib.edm.core.tables.coded import Coded

logs = st.lists(
    st.tuples(st.integers(0, 2), st.lists(st.sampled_from("abcd"), unique=True), st.integers(0, 5))
)


@given(logs)
def test_opportunities_equal_a_plain_count_and_survive_writing(rows):
    seen, expected = Counter(), {}
    for place, (student, names, _) in sorted(enumerate(rows), key=lambda row: row[1][2]):
        seen.update((student, name) for name in names)
        expected[place] = "~~".join(str(seen[student, name]) for name in names)

    kcs = StepKCs.parse(Coded.of(["~~".join(row[1]) for row in rows]))
    students, order = (np.array([row[column] for row in rows], dtype=int) for column in (0, 2))
    counted = count_opportunities(students, kcs, order)
    cells = opportunity_cells(kcs, counted)

    assert list(cells.cells()) == [expected[place] for place in range(len(rows))]
    assert list(parse_opportunities(cells, kcs, "Opportunity")) == list(counted)


def test_equal_texts_share_a_code_whatever_objects_hold_them():
    coded = Coded.of(["ab", "".join("ab"), None, np.nan, "", "c"])
    assert list(coded.names) == ["ab", "", "c"]
    assert list(coded.codes) == [0, 0, 1, 1, 1, 2]


@pytest.mark.parametrize("cell", ["1", "1~~2~~3", "1~~0", "1~~x", "1~~2.5", ""])
def test_opportunities_that_do_not_pair_up_are_named_by_row(cell):
    kcs = StepKCs.parse(Coded.of(["a", "a~~b"]))
    with pytest.raises(InputError, match="do not pair up in row 2"):
        parse_opportunities(Coded.of(["1.0", cell]), kcs, "Opportunity (m)")
