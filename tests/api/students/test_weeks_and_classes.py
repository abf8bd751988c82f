import numpy as np
import pandas as pd
import pytest
from Orange.data import TimeVariable
from scipy import stats

from orangecontrib.edm import InputError, read_step_log, to_frame, trace_mastery
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.logs.step_log import TIME
from orangecontrib.edm.core.students.mastery import weeks
from tests.simulated_term import answer_table, quiz_table
from tests.varied_terms import SKILLS, varied_term

TERM = varied_term(0, collapse=True, reteach=1.5)
ANSWERS, STEPS = TERM.answers, quiz_table(TERM.answers)
TRACED = trace_mastery(None, STEPS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def traced_with(answers):
    return trace_mastery(TRACED.model, quiz_table(answers))


def changes(traced, since="Quiz 8"):
    return to_frame(traced.change_table(since)).set_index(["Class", "KC"]).sort_index()


def test_a_class_alone_has_its_rows_of_every_table():
    for name in "table", "student_table", "next_table", "progress_table", "history_table":
        whole, own = (to_frame(getattr(each, name)()) for each in (TRACED, TRACED.of_class("7B")))
        # These go by the pace of those who are shown, and by the questions that they found easy.
        own = own.drop(columns=["Opportunities Needed", "Gain", "Item", "KCs"], errors="ignore")
        expected = whole.loc[whole["Class"] == "7B", own.columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, expected)
    assert changes(TRACED.of_class("7B")).equals(changes(TRACED).loc[["7B"]])
    assert TRACED.summary().splitlines()[1] == f"7B: {TRACED.of_class('7B').summary()}"


def test_a_collapse_is_named():
    trends = to_frame(TRACED.student_table()).set_index("Student")["Trend"]
    assert list(trends.index[trends == "falling"]) == [TERM.collapsed]
    assert f"{TERM.collapsed} (overall)" in TRACED.summary()


def test_groups_stay_within_a_class_and_can_be_four_on_one_skill():
    assert to_frame(TRACED.group_table()).groupby("Group")["Class"].nunique().max() == 1
    groups = to_frame(TRACED.group_table(by="ratio", count=4))
    assert list(groups.groupby(["Class", "Group"]).size()) == [7] * 8
    assert groups["Group"].nunique() == 8 and {*groups["KC"]} == {"ratio"}
    assert groups.groupby("Class")["Chance Known"].is_monotonic_increasing.all()


def test_groups_go_by_the_likeliest_misconception_that_is_held():
    rows = [
        (1, "adds", 0.9),
        (1, "flips", 0.6),
        (2, "adds", 0.7),
        (3, "adds", 0.2),
        (40, "adds", 1),
    ]
    held = pd.DataFrame(rows, columns=["Student", "Misconception", "Probability"])
    held["Student"] = held["Student"].map("Pupil {:02}".format).replace("Pupil 03", "Nobody")
    traced = trace_mastery(TRACED.model, STEPS, misconceptions=held)
    groups = to_frame(traced.group_table(by="Misconception"))
    members = groups.groupby(["Group", "Misconception"])["Student"].agg(sorted).to_dict()
    assert members == {(1, "adds"): ["Pupil 01", "Pupil 02"], (2, "adds"): ["Pupil 40"]}
    assert len(groups) == 56 and "no marks" not in " ".join(traced.notes)
    held["Probability"] = 1.0
    assert "no marks: Nobody" in trace_mastery(TRACED.model, STEPS, misconceptions=held).notes[-1]


def test_progress_is_the_mean_mark_in_the_order_in_which_quizzes_were_taken():
    found = to_frame(TRACED.progress_table()).set_index(["Class", "KC", "Quiz"])["Mean Score"]
    expected = ANSWERS.groupby(["Class", "Skill", "Quiz"])["Score"].mean()
    assert found.to_dict() == pytest.approx(expected.to_dict())
    names = {"Quiz 1": "September", "Quiz 2": "October", "Quiz 3": "April"}
    renamed = ANSWERS.assign(Quiz=ANSWERS["Quiz"].map(names)).dropna()
    assert traced_with(renamed).quizzes == list(names.values())


def test_steps_with_times_and_no_quizzes_go_by_weeks():
    days = pd.to_datetime(["2026-03-02", "2026-03-08", "2026-03-09", None])
    seconds = (days - pd.Timestamp(0)).total_seconds().to_numpy()
    steps = answer_table([("p", "a", score) for score in (1, 0, 1, 1)])
    table = trace_mastery(None, with_metas(steps, {TimeVariable(TIME): seconds})).progress_table()
    assert list(table.get_column("Quiz")) == ["Week of 2026-03-02", "Week of 2026-03-09"]
    assert list(table.get_column("Mean Score")) == [0.5, 1]


def test_teaching_again_shows_against_the_other_class_and_alone():
    both, alone = changes(TRACED), changes(traced_with(ANSWERS[ANSWERS["Class"] == "7A"]))
    for found, against in (both, "other classes"), (alone, "earlier quizzes"):
        own = found.loc["7A"]
        assert own["Low"].idxmax() == "algebra" and own["Low"].max() > 0
        assert {*own["Against"]} == {against}


def test_with_no_prior_and_no_drift_a_change_is_students_t_test(monkeypatch):
    for name in "USUAL_QUESTIONS", "STUDENT_DRIFT", "CLASS_DRIFT":
        monkeypatch.setattr(weeks, name, 0)
    own = ANSWERS[ANSWERS["Skill"] == "algebra"]
    answered = own.groupby("Student")["Score"].transform("size")
    own = own[answered == answered.max()]
    means = own.groupby(["Class", "Question"])["Score"].mean()
    for answers, values in (
        (own, means["7A"] - means["7B"]),
        (own.query("Class == '7A'"), means["7A"]),
    ):
        is_late = values.index >= "Quiz 8"
        expected = stats.ttest_ind(values[is_late], values[~is_late]).confidence_interval()
        found = changes(traced_with(answers)).loc["7A", "algebra"]
        assert (found["Low"], found["High"]) == pytest.approx(tuple(expected))


def test_easier_questions_for_everyone_and_absent_students_are_no_change():
    is_late = ANSWERS["Quiz"] >= "Quiz 8"
    plain = ANSWERS.assign(Score=ANSWERS.groupby("Student")["Score"].transform("mean") / 2)
    easier = plain.assign(Score=plain["Score"] + 0.3 * is_late)
    assert changes(traced_with(easier))["Change"].abs().max() < 0.01
    own = plain[plain["Class"] == "7A"]
    weak_are_away = own[~is_late[own.index] | (own["Score"] > own["Score"].median())]
    found = changes(traced_with(weak_are_away))
    assert found["Change"].abs().max() < (found["After"] - found["Before"]).min() / 2


def test_a_skill_that_was_not_asked_again_has_no_change_and_should_be_asked_next():
    traced = traced_with(ANSWERS[(ANSWERS["Skill"] != "ratio") | (ANSWERS["Quiz"] < "Quiz 5")])
    found = changes(traced)["Change"].unstack()
    assert list(found.columns[found.isna().any()]) == ["ratio"]
    asked = to_frame(traced.of_class("7A").next_quiz_table())
    assert sorted(asked["KC"]) == list(SKILLS) and asked["Interval Width"].is_monotonic_decreasing
    assert list(asked["KC"][asked["Reason"] == "longest unasked"]) == ["ratio"]
    assert asked["Reason"][0] and not np.any(asked["Reason"][2:] == "least certain")


def test_an_answer_of_no_quiz_does_not_make_its_skill_the_latest_asked():
    quizzes = [("Quiz 1", "add"), ("Quiz 2", "halve"), ("", "add")]
    rows = [(who, quiz, skill, f"{quiz} {skill} {n}", n % 2)
            for quiz, skill in quizzes for who in "ABC" for n in range(3)]  # fmt: skip
    log = pd.DataFrame(rows, columns=["Student", "Quiz", "Skill", "Question", "Correct"])
    asked = to_frame(trace_mastery(None, read_step_log(log)).next_quiz_table()).set_index("KC")
    assert list(asked.loc["add", ["Reason", "Last Asked"]]) == ["longest unasked", "Quiz 1"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TRACED.of_class("8C"), "no class '8C'. It has: 7A"),
        (lambda: TRACED.change_table("Quiz 10"), "no quiz 'Quiz 10'"),
        (lambda: TRACED.change_table("Quiz 1"), "No quiz comes before"),
        (lambda: TRACED.group_table(by="sums"), "no skill 'sums'"),
        (lambda: TRACED.group_table(0), "1 or more"),
        (lambda: trace_mastery(None, STEPS, misconceptions=STEPS), "Wrong Answers"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
