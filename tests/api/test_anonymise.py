import ast
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, Domain, Table
from Orange.preprocess.transformation import Identity

from orangecontrib import edm
from orangecontrib.edm import AFMLearner, InputError, builtin_task, read_step_log, sample_path
from orangecontrib.edm.api.anonymise import anonymise
from orangecontrib.edm.core.tables.pseudonyms import NameFinder
from tests.logs import column, typed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STUDENT = "Anon Student Id"


@pytest.fixture(scope="module")
def steps():
    return read_step_log(sample_path("simulated_gradebook.csv"))


def test_the_key_alone_gives_the_names_back(steps):
    result = anonymise(steps)
    codes = result.codes()
    assert column(result.data, STUDENT) == [codes[name] for name in column(steps, STUDENT)]
    assert len({*codes.values()}) == len(codes) and b"Pupil" not in pickle.dumps(result.data)
    assert (result.coded, result.cleaned) == ([STUDENT], [])
    again = anonymise(steps).codes()
    assert sum(again[name] == codes[name] for name in codes) < 3


def test_names_in_headings_are_replaced():
    ratings = {"Name": ["Ann Lee", "Bo Fox"], "Ann Lee": [0.5, 4], "Rating of Fox, Bo": [3, 0.5]}
    result = anonymise(pd.DataFrame(ratings), keep=[*ratings][1:])
    ann, bo = result.codes().values()
    assert [column(result.data, name) for name in (ann, f"Rating of {bo}")] == [[0.5, 4], [3, 0.5]]
    assert b"Lee" not in pickle.dumps(result.data) and b"Fox" not in pickle.dumps(result.data)


def test_a_form_without_addresses_keeps_its_students_and_partners_apart():
    form = {
        "Email": ["anonymous"] * 2,
        "Your name": ["Ann Lee", "Bob Fox"],
        "Partner": ["Bob Fox", "Ann Lee"],
        "Comment": ["Bob helped", "Bob was quick"],
    }
    result = anonymise(pd.DataFrame(form), columns=["Your name", "Partner"], keep="Comment")
    ann, bob = (result.codes()[name] for name in form["Your name"])
    assert column(result.data, "Your name") == column(result.data, "Partner")[::-1] == [ann, bob]
    assert ann not in "".join(column(result.data, "Comment"))


def test_shuffling_hides_the_class_list_and_changes_no_fit(steps):
    shuffled = anonymise(steps, shuffle=True).data
    assert column(shuffled, STUDENT) == sorted(column(shuffled, STUDENT))
    assert (
        column(shuffled, "Row") == column(shuffled, "Practice Order") == [*range(1, len(steps) + 1)]
    )
    assert AFMLearner()(shuffled).objective == pytest.approx(AFMLearner()(steps).objective)


def test_a_key_keeps_codes_for_next_week(tmp_path):
    first = anonymise(pd.DataFrame({"student": ["007", "Ann", "=Bo"]}))
    first.save_key(tmp_path / "key.csv")
    respelt = pd.DataFrame(
        {"Student": ["7", "ANN", "=Bo"], "Code": [*map(first.codes().get, ["007", "Ann", "=Bo"])]}
    )
    for key in (first.key, tmp_path / "key.csv", respelt):
        second = anonymise(pd.DataFrame({"student": ["Cy", "Ann", "007"]}), key)
        assert column(second.data, "student")[1:] == [first.codes()["Ann"], first.codes()["007"]]
        assert second.new_students == 1 and second.codes()["=Bo"] == first.codes()["=Bo"]


def test_every_column_that_names_them():
    names = ["Ann Lee", "Bo Fox", "Cy Ode", "Di Ray", "Ed Orr"]
    frame = pd.DataFrame(
        {
            "Student": pd.Categorical(names, [*names, "Gus Left"]),
            "SID": range(90001, 90006),
            "Contact": [f"{name[:2]}@school.example" for name in names],
            "Handle": ["owl", "elk", "yak", "emu", "gnu"],
            "Partner": names[::-1],
            "Remark": ["Ann tries", "copied lee, ann", "ID 90003", "", "Ann's rule"],
            "Mark": range(5),
        }
    )
    frame = pd.concat([frame, frame])
    assert anonymise(frame).dropped == ["Contact", "Handle", "Partner", "Remark"]
    result = anonymise(frame, columns=[*frame][:5], keep="Remark")
    ann, _, cy, _, ed = codes = [*map(result.codes().get, names)]
    for name in ("SID", "Contact", "Handle"):
        assert column(result.data, name) == codes * 2
    assert column(result.data, "Partner")[0] == ed
    assert column(result.data, "Remark")[:3] == [f"{ann} tries", f"copied {ann}", f"ID {cy}"]
    assert column(result.data, "Mark") == [*range(5)] * 2
    assert sorted(result.data.domain["Student"].values) == sorted(codes)


def test_namesakes_by_first_name_stay_apart_and_notes_go(tmp_path):
    frame = pd.DataFrame({"First name": ["Ann", "Ann"], "Surname": ["Lee", "Fox"]})
    assert [*anonymise(frame).codes()] == ["Ann Fox", "Ann Lee"]
    typed(tmp_path, "Name|Q1|Q2\nAnnika|1|0", "1.txt")
    typed(tmp_path, "Name|Q1|Q2\nAnika|1|0", "2.txt")
    steps = read_step_log(tmp_path)
    assert b"nika" in pickle.dumps(steps.attributes)
    assert b"nika" not in pickle.dumps(anonymise(steps).data)


def test_programs_still_parse_and_keep_their_lines():
    code = "# Author: M. Weber, 7b\ndef f(a):  # Max did\n    return max(a)  # mw@x.example\n"
    frame = pd.DataFrame(
        {"Program": ["weber_4711/a.py", "weber_4711/b.py", "kim.py"], "Code": code}
        | {"Student": ["Max Weber", "Max Weber", ""]}
    )
    result = anonymise(frame)
    max_, kim = result.codes()["Max Weber"], result.codes()["kim.py"]
    assert column(result.data, "Program") == [f"{max_} 1.py", f"{max_} 2.py", f"{kim} 1.py"]
    cleaned = column(result.data, "Code")[0]
    assert not {"Weber", "Max", "mw", "7b"} & {*re.findall(r"\w+", cleaned)}
    assert ast.parse(cleaned).body[0].lineno == 2 and "max(" in cleaned


def test_only_what_is_known_to_be_safe_goes_out():
    gradebook = pd.DataFrame(
        {
            "Name": ["Ann Lee", "Bob Fox", "Cyd Ode", "Dee Ray", "Eli Orr", "Fay Poe"],
            "ID number": [f"X{77100 + n}" for n in range(6)],
            "Roll No": range(1, 7),
            "Birthday": pd.date_range("2011-03-04", periods=6, freq="17D"),
            "Tutor": ["Mrs Quill", "Mr Vane"] * 3,
            "Fractions": [1, 0, 1, 1, 0, 1],
            "Decimals": [0, 0, 1, 1, 1, 1],
        }
    )
    table = edm.as_table(gradebook)
    table.name, table.attributes["origin"] = "Hogarth school", "/home/quill"
    table.domain["Fractions"].attributes["set by"] = "Quill"
    result = anonymise(table)
    assert (result.dropped, result.grouped) == (["Birthday"], ["Tutor"])
    assert {*result.coded} == {"Name", "ID number", "Roll No"}
    assert "Birthday" in result.summary() and "Tutor" in result.summary()
    assert not re.search(rb"(?i)quill|vane|hogarth|X771|Fox", pickle.dumps(result.data))
    assert column(result.data, "Tutor") == ["G2", "G1"] * 3
    assert column(result.data, "Fractions") == column(table, "Fractions")
    assert column(anonymise(table, keep="Roll No").data, "Roll No") == [*range(1, 7)]


def test_a_computed_column_does_not_carry_its_sources_along():
    table = edm.as_table(pd.DataFrame({"Student": ["Ann", "Bob"], "Quill's mark": [1, 0]}))
    score = ContinuousVariable("Score", compute_value=Identity(table.domain["Quill's mark"]))
    result = anonymise(table.transform(Domain([score], metas=table.domain.metas)))
    assert column(result.data, "Score") == [1, 0] and b"Quill" not in pickle.dumps(result.data)


def test_groups_keep_their_codes_in_a_saved_key(tmp_path):
    first = anonymise(pd.DataFrame({"Student": ["Ann", "Bob"], "Class": ["7B", "7C"]}))
    first.save_key(tmp_path / "key.csv")
    later = pd.DataFrame({"Student": ["Cyd", "Bob"], "Class": ["7A", "7C"]})
    assert column(anonymise(later, tmp_path / "key.csv").data, "Class") == ["G3", "G2"]


def test_a_key_of_version_0_2_0_opens(tmp_path):
    (tmp_path / "key.csv").write_bytes(b"\xef\xbb\xbfStudent,Code\r\nAnn Lee,S4K7Q\r\n")
    result = anonymise(pd.DataFrame({"Student": ["Ann Lee"]}), tmp_path / "key.csv")
    assert column(result.data, "Student") == ["S4K7Q"]


@pytest.mark.parametrize("typed_as", [str, pd.Timestamp])
def test_times_keep_their_intervals_and_lose_their_dates(typed_as):
    times = ["2024-03-05 10:00:00", "2024-03-05 10:00:30", "2024-03-07 10:00:00"]
    log = pd.DataFrame({"Student": ["Ann", "Ann", "Bob"], "Timestamp": map(typed_as, times)})
    moved = edm.to_frame(anonymise(log).data)["Timestamp"] - pd.Timestamp("2000-01-01")
    assert moved.dt.total_seconds().tolist() == [0, 30, 2 * 86_400]


def test_a_question_about_a_namesake_does_not_give_her_code_away():
    log = {"Student": ["Sam", "90001"], "Question": ["Sam has 3 apples", "90001"]}
    assert column(anonymise(pd.DataFrame(log)).data, "Question") == [
        "someone has 3 apples",
        "90001",
    ]


def test_answers_that_one_student_typed_stay_only_if_they_are_short_sums():
    answers = ["Paris", "paris", "3/4", "ask my mum Jill", "07700900123", "4/3/2011"]
    result = anonymise(pd.DataFrame({"Student": [*"abcdef"], "Answer": answers}))
    assert column(result.data, "Answer") == [*answers[:3], *map("(own answer {})".format, "456")]


def frames_agree(before, after, codes):
    """Whether two results are the same, row for row, once names are turned into codes."""
    frames = [edm.to_frame(before).replace(codes), edm.to_frame(after)]
    texts = [*frames[0].select_dtypes(exclude="number")]
    before, after = (
        frame.sort_values(texts, ignore_index=True) if texts else frame for frame in frames
    )
    pd.testing.assert_frame_equal(before, after, atol=1e-5)


def test_analyses_of_steps_are_the_same():
    skills = sample_path("simulated_term_skills.csv")
    term = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    result = anonymise(term)
    frames_agree(edm.question_table(term), edm.question_table(result.data), {})
    before, after = (edm.mastery(edm.BKTLearner()(each), each) for each in (term, result.data))
    frames_agree(before, after, result.codes())
    tutor = edm.read_datashop(sample_path("simulated_tutor.txt.gz"), "Topics")
    result = anonymise(tutor)
    assert not result.dropped
    assert AFMLearner()(result.data).objective == pytest.approx(AFMLearner()(tutor).objective)


def test_a_conditions_effect_is_the_same():
    steps = read_step_log(sample_path("simulated_experiment.csv.gz"))
    before, after = map(edm.IAFMLearner(by="Condition"), (steps, anonymise(steps).data))
    assert pytest.approx(before.group_table().X, abs=1e-3, nan_ok=True) == after.group_table().X


def test_analyses_of_programs_are_the_same():
    programs = edm.read_program_sample()[::3]
    shared = anonymise(programs).data
    before, after = (edm.ASTPatternExtractor()(each) for each in (programs, shared))
    assert sorted(map(bytes, before.X.T)) == sorted(map(bytes, after.X.T))
    assert column(shared, "Verdict") == column(programs, "Verdict")
    assert not anonymise(before).data.domain.attributes  # Patterns can quote a program.


def test_beliefs_are_the_same():
    task = builtin_task("spaceship")
    log = task.simulate(students=3, episodes=1)
    result = anonymise(log)
    before, after = (edm.infer_beliefs(task, each).student_table() for each in (log, result.data))
    frames_agree(before, after, result.codes())


def test_an_action_log():
    log = builtin_task("spaceship").simulate(students=3, episodes=1)
    result = anonymise(log)
    assert (result.coded, result.cleaned, result.students) == (["Student"], [], 3)
    assert column(result.data, "Action") == column(log, "Action")
    assert np.array_equal(result.data.X, log.X)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ({"Name": ["a"]}, "not a key"),
        ({"Student": ["a", "a"], "Code": ["X1", "X2"]}, "two codes"),
        ({"Student": ["Ann"], "Code": ["ann"]}, "unlike the name"),
    ],
)
def test_bad_keys(steps, key, message):
    with pytest.raises(InputError, match=message):
        anonymise(steps, pd.DataFrame(key))


def test_a_table_without_students_is_not_passed_on_as_anonymous():
    with pytest.raises(InputError, match="No column"):
        anonymise(Table("iris"))


@settings(max_examples=50)
@given(st.text(" .,\n#@x1"), st.sampled_from(["Ann Lee", "LEE, ANN", "ann_lee", "annlee"]))
def test_a_whole_name_goes_wherever_it_stands(text, name):
    cleaned = NameFinder([("Ann Lee", "S22")]).replace(f"{text} {name} {text}")
    assert "lee" not in cleaned.lower() and cleaned.count("\n") == 2 * text.count("\n")
