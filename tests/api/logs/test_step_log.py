from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.edm import (
    InputError,
    datashop_reading,
    read_step_log,
    recount_opportunities,
    sample_path,
    step_log_reading,
)
from tests.logs import column, typed

GRADEBOOK = """
    Name|Class|Q1|Q2|Q3|Total
    Ann|7a|1|0|1|2
    Bo|7b|absent|1|0|1
    Cy|7b||||0
    Average||0.5|0.5|0.5|1
"""


def kcs_and_counts(steps):
    return [column(steps, v) for v in steps.domain.metas if v.name.startswith(("KC", "Opp"))]


def test_columns_are_guessed_and_rows_counted_in_time_order(tmp_path):
    log = """
        Student Name|Question|Skill|Date|Time|Result
        Ann Lee|q3|add; carry|14/1/2024|1:05 PM|Right
        ann lee|q1|Add|13/1/2024|9:00 AM|wrong
        Ann Lee|q2|add|14/1/2024|9:30 AM|RIGHT
        Ann Lee|q0|add|12/1/2024|9:30 AM|absent
        Bo|q1|add||9:30 AM|right
        Bo|Q2|add|13/1/2024|9:30 AM|right
    """
    read = step_log_reading(typed(tmp_path, log))
    assert kcs_and_counts(read.data) == [["add~~carry", *["add"] * 3], ["3~~1", "1", "2", "1"]]
    assert read.data.Y.tolist() == [1, 0, 1, 1]
    assert column(read.data, "Row") == [1, 2, 3, 6]
    assert column(read.data, "Item") == ["q3", "q1", "q2", "q2"]
    assert read.reasons == {"No outcome": 1, "No 'Date' to order it by": 1}


def test_chosen_columns_of_a_file_and_of_a_table(tmp_path):
    log = """
        who|what|how|round|room
        1|a/b|A|Week 10|x
        1|a|C|Week 2|x
        2|b|B|Week 2|y
    """
    path = typed(tmp_path, log, "log.tsv")
    for source in (path, Table.from_file(str(path))):
        steps = read_step_log(
            source, "who", "what", "how", order="round", correct=["a", "B"], keep_columns="room"
        )
        assert kcs_and_counts(steps) == [["a~~b", "a", "b"], ["2~~1", "1", "1"]]
        assert (steps.Y.tolist(), column(steps, "room")) == ([1, 0, 1], ["x", "x", "y"])


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1_2", "3"], {}, "1~~2"),
        (["a, b", "a", "b"], {}, "a~~b"),
        (["mean, median and mode", "range"], {}, "mean, median and mode"),
        (["add_like", "add_unlike", "add"], {}, "add_like"),
        (["a b", "c"], {"kc_separator": " "}, "a~~b"),
        (["a;b", "c"], {"kc_separator": ""}, "a;b"),
    ],
)
def test_several_skills_in_a_cell(tmp_path, cells, options, expected):
    log = "user|correct|skill\n" + "\n".join(f"u|1|{cell}" for cell in cells)
    assert column(read_step_log(typed(tmp_path, log), **options), "KC (skill)")[0] == expected


def test_numbered_skill_columns_are_united(tmp_path):
    steps = read_step_log(typed(tmp_path, "user|correct|Skill 1|Skill 2\nu|1|a|b\nu|0|b|"))
    assert kcs_and_counts(steps) == [["a~~b", "b"], ["1~~1", "2"]]


def test_a_row_for_each_skill_is_one_answer(tmp_path):
    log = """
        order_id|user_id|problem_id|correct|skill_id
        30|u|7|1|a
        10|u|7|0|a
        10|u|7|0|a
        20|u|8|1|b
        30|u|7|1|b
        10|u|7|0|b
    """
    read = step_log_reading(typed(tmp_path, log))
    assert kcs_and_counts(read.data) == [["a~~b", "a~~b", "b"], ["2~~3", "1~~1", "2"]]
    assert read.reasons == {"Repeats an earlier row": 1}
    assert len(read_step_log(typed(tmp_path, log), merge=False)) == 6


def test_without_an_order_only_neighbours_merge_and_retries_stay(tmp_path):
    log = "user|item|correct|skill\nu|7|0|a\nu|7|0|b\nu|7|0|a\nu|7|0|b\nu|8|1|a\nu|7|0|c"
    assert column(read_step_log(typed(tmp_path, log)), "KC (skill)") == ["a~~b", "a~~b", "a", "c"]


def test_parts_of_a_problem_are_not_merged(tmp_path):
    log = "user|item|correct|skill\nu|7|0|a\nu|7|1|b\nv|7|1|a\nv|7|1|b"
    assert len(read_step_log(typed(tmp_path, log))) == 4


def test_answers_on_one_day_are_no_copies(tmp_path):
    log = "user|item|correct|skill|date\nu|7|0|a|2024-01-31\nu|7|0|a|2024-01-31"
    assert len(read_step_log(typed(tmp_path, log))) == 2


def test_a_duration_is_not_taken_for_the_order(tmp_path):
    log = "user|correct|skill|time\nu|0|a|40\nu|1|a|12"
    assert column(read_step_log(typed(tmp_path, log)), "Opportunity (skill)") == ["1", "2"]


def test_scores_need_a_pass_mark(tmp_path):
    path = typed(tmp_path, "user|score|skill\nu|0|a\nu|1|a\nu|2,5|a\nu|4|a")
    with pytest.raises(InputError, match=r"not clear .*: 2,5, 4\. "):
        read_step_log(path)
    assert read_step_log(path, pass_mark=2.5).Y.tolist() == [0, 0, 1, 1]
    assert read_step_log(path, correct=4.0).Y.tolist() == [0, 0, 0, 1]
    with pytest.raises(InputError, match=r"No outcome .* \(A\)"):
        read_step_log(path, correct="A")


@pytest.mark.parametrize(
    "q_matrix",
    [
        "Question|Skill\nq1|add\nq2|carry\nq3|add\nq3|carry",
        "Number|Needs\nQ1|add\nQ2|carry\nQ3|add;carry",
        "|add|carry|Points\nQ1|1|0|1\nQ2|0|1|1\nQ3|1|1|1\nTotal|2|2|3",
        "Item|add|carry|Wording\nQ1|x||Add up\nQ2||x|Carry\nQ3|X|x|Both",
        "Skill|Q1|Q2|Q3\nadd|1||1\ncarry||1|1",
    ],
)
def test_a_gradebook_with_each_kind_of_q_matrix(tmp_path, q_matrix):
    read = step_log_reading(typed(tmp_path, GRADEBOOK), None, typed(tmp_path, q_matrix, "q.txt"))
    assert column(read.data, "Item") == ["Q1", "Q2", "Q3", "Q2", "Q3"]
    assert read.data.Y.tolist() == [1, 0, 1, 1, 0]
    assert kcs_and_counts(read.data) == [
        ["add", "carry", "add~~carry", "carry", "add~~carry"],
        ["1", "1", "2~~2", "1", "1~~2"],
    ]
    assert read.reasons == {"A summary, not a student": 1, "No answers": 1}


def test_a_log_with_a_q_matrix(tmp_path):
    log = typed(tmp_path, "user|item|correct\nu|1|1\nu|2|0\nu|1|1")
    read = step_log_reading(log, None, typed(tmp_path, "item|skill\n1|a", "q.txt"))
    assert kcs_and_counts(read.data) == [["a", "a"], ["1", "2"]]
    assert column(read.skipped, "Item") == ["2"]
    for q_matrix, message in [
        ("item|skill\n9|a", "none of the items"),
        ("item|a|b\n1|1|0\n2|0|1\n3|0|1\n4|l|0", "row 5, column 'a'"),
        ("item\n1", "not a Q-matrix"),
    ]:
        with pytest.raises(InputError, match=message):
            read_step_log(log, q_matrix=typed(tmp_path, q_matrix, "q.txt"))


def test_a_gradebook_that_gives_skills_and_full_marks(tmp_path):
    book = "Pupil|A|B\nSkills|add|add; carry\nPoints Possible|2|5\nAnn|2|4\nBo|1|5"
    steps = read_step_log(typed(tmp_path, book))
    assert steps.Y.tolist() == [1, 0, 0, 1]
    assert column(steps, "Opportunity (Skills)") == ["1", "2~~1"] * 2


def test_namesakes_are_not_taken_for_one_student(tmp_path):
    book = "Name|A|B|Term\nAl|1|0|2\nBo|1|1|1\nAl|0|0|1"
    with pytest.raises(InputError, match=r"row 4.*'Al' has an earlier row"):
        read_step_log(typed(tmp_path, book))
    steps = read_step_log(typed(tmp_path, book), order="Term")
    assert column(steps, "Opportunity (Skills)") == ["3", "4", "1", "2", "1", "2"]


def test_recounting_after_filtering_and_shuffling():
    steps = datashop_reading(sample_path(), "Topics").data[:600]
    order = np.random.default_rng(0).permutation(len(steps))
    again = recount_opportunities(steps[order])
    for name in ("Opportunity (Textbook)", "Opportunity (Topics)", "Earlier Opportunities"):
        assert column(again, name) == column(steps[order], name)
    without_firsts = steps[steps.X[:, 0] > 0]
    recounted = read_step_log(without_firsts)
    assert recounted.X.tolist() == (without_firsts.X - 1).tolist()
    assert {*recounted.domain} == {*steps.domain}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"student": "nobody"}, "no column 'nobody'"),
        ({"outcome": ""}, "Choose the outcome column"),
        ({"order": "skill"}, "row 2, column 'skill': 'a' is not a date"),
        ({"layout": "wide"}, "'log' or 'gradebook'"),
    ],
)
def test_bad_choices(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_step_log(typed(tmp_path, "user|correct|skill\nu|1|a"), **options)


WORDS = ["user", "skill", "correct", "item", "date", "time", "Total", "Out of", "Q1", "", "0", "1"]
TABLES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4), min_size=1, max_size=4)


@settings(max_examples=150)
@given(
    TABLES, st.none() | TABLES, st.sampled_from(["", "user|Q1|0|1\n", "user|item|correct|skill\n"])
)
def test_any_tables_give_steps_or_a_message(tmp_path_factory, rows, q_rows, header):
    folder = tmp_path_factory.getbasetemp()
    log = typed(folder, header + "\n".join(map("|".join, rows)))
    q_matrix = q_rows and typed(folder, "\n".join(map("|".join, q_rows)), "q.txt")
    with suppress(InputError):
        assert len(step_log_reading(log, None, q_matrix).data)


def test_first_and_last_names_together_name_a_student(tmp_path):
    book = """
        Last Name|First Name|Gender|Q1|Q2
        |Skill||add|add
        Lee|Ann|1|1|0
        Lee|Bo|0|0|1
        Fox|Ann|1|1|1
        Average|||0.7|0.7
    """
    steps = step_log_reading(typed(tmp_path, book)).data
    assert column(steps, "Anon Student Id")[::2] == ["Ann Lee", "Bo Lee", "Ann Fox"]
    assert kcs_and_counts(steps) == [["add"] * 6, ["1", "2"] * 3]


def test_an_item_is_a_step_of_a_problem(tmp_path):
    log = "student|problem|step|skill|correct\na|p|1|x|1\na|p|2|y|1\na|q|1|x|0"
    steps = read_step_log(path_or_table=typed(tmp_path, log))
    assert column(steps, "Item") == ["p | 1", "p | 2", "q | 1"]


def test_rows_of_one_answer_merge_by_their_id_where_there_is_no_item(tmp_path):
    log = "order_id|user_id|skill|correct\n7|a|x|1\n8|a|x|0\n7|a|y|1"
    assert kcs_and_counts(read_step_log(typed(tmp_path, log))) == [["x~~y", "x"], ["1~~1", "2"]]


def test_attempts_in_one_session_are_not_taken_for_copies(tmp_path):
    rows = [f"a|q|x|{correct}|1" for correct in "00111"]
    log = typed(tmp_path, "\n".join(["user|item|skill|correct|session_id", *rows]))
    assert read_step_log(log, order="session_id").Y.tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "values",
    [
        ("1000000000000000002", "1000000000000000001", "999999999999999999"),
        ("1:05 PM", "10:30 AM", "9:00 AM"),
        ("1/13/24 1:05 p.m.", "1/13/24 10:30 a.m.", "1/13/24 12:10 a.m."),
        ("2024-01-13 10:00:00:900", "2024-01-13 10:00:00:100", "2024-01-13 09:00:00:000"),
    ],
)
def test_orders_are_exact(tmp_path, values):
    log = "\n".join(["user|skill|correct|at", *(f"a|x|1|{value}" for value in values)])
    assert kcs_and_counts(read_step_log(typed(tmp_path, log), order="at"))[1] == ["3", "2", "1"]


@pytest.mark.parametrize("cells", [("['x, y', '7']", '["7"]'), ('["x, y",7]', "[7]")])
def test_skills_written_as_lists(tmp_path, cells):
    log = "\n".join(["user|skills|correct", *(f"a|{cell}|1" for cell in cells)])
    assert kcs_and_counts(read_step_log(typed(tmp_path, log))) == [["x, y~~7", "7"], ["1~~1", "2"]]


def test_a_row_of_skills_is_neither_the_header_nor_its_types(tmp_path):
    book = "Name|Q1|Q2\nSkill|time|time\n||\nAnn|1|0\nBo|0|1"
    assert kcs_and_counts(read_step_log(typed(tmp_path, book)))[0] == ["time"] * 4
