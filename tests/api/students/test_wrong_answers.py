import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from scipy.special import softmax

from orangecontrib.edm import (
    InputError,
    check_questions,
    question_table,
    read_step_log,
    sample_path,
    to_frame,
    wrong_answers,
)
from orangecontrib.edm.core.students.wrong_answers.given import as_compared
from tests.given_answers import answers_of, keyed_as, simulated_choices, steps_of, tags_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
QUIZ, KEY = sample_path("simulated_forms_quiz.csv"), sample_path("simulated_forms_key.csv")
FIVE = [f"Q{n}" for n in range(5)]


def chances(choices, tags):
    found = wrong_answers(steps_of(answers_of(choices)), tags)
    return to_frame(found.student_table()).set_index("Student")["Probability"]


def suggested(choices):
    return to_frame(wrong_answers(steps_of(answers_of(choices))).suggestion_table())


@given(seed=st.integers(0, 1000), students=st.integers(1, 12), questions=st.integers(1, 5))
def test_the_answer_table_counts_as_pandas_does(seed, students, questions):
    answers = answers_of(simulated_choices(seed, students, questions))
    found = wrong_answers(steps_of(answers.sample(frac=1, random_state=seed)))
    table = to_frame(found.answer_table()).set_index(["Item", "Answer", "Right"])
    counts = answers.groupby(["Question", "Answer", "Right"]).size()
    assert table["Students"].to_dict() == counts.to_dict()
    assert not len(found.student_table()) and found.summary()
    assert {"Set", "Item", "Answer"} <= set(to_frame(found.suggestion_table()))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("2/5", " 2 / 5 ", True),
        ("Paris", "paris.", True),
        ("x+1", "X + 1", True),
        ("1 1/2", "11/2", False),
        ("2/4", "1/2", False),
        ("-3", "3", False),
        ("1.5", "15", False),
    ],
)
def test_typing_is_ignored_but_meaning_is_not(one, other, same):
    assert (as_compared(one) == as_compared(other)) == same


def test_the_chances_are_the_mixtures_posterior():
    choices = simulated_choices(3, 40, 5)
    choices[:10] = np.where(np.eye(10, 5), 2, 1)
    chance = 5 / sum(len(set(column) - {0}) for column in choices.T)
    wrong = np.array([0.1, 0.9, 0.7])
    tagged = np.array([chance, chance + 0.6 * (1 - chance), chance])
    of_answer = np.log([1 - wrong, wrong * tagged, wrong * (1 - tagged)])
    log_likelihood = of_answer[choices.clip(max=2)].sum(axis=1)
    shares = np.ones(3)
    for _ in range(500):
        posterior = softmax(log_likelihood + np.log(shares), axis=1)
        shares = posterior.sum(axis=0) + 1
    found = chances(choices, tags_of(FIVE, "b"))[[f"s{n}" for n in range(40)]].to_numpy()
    twice = (choices == 1).sum(axis=1) > 1
    np.testing.assert_allclose(found[twice], posterior[twice, 1], atol=1e-3)
    assert (found[:10] > 0.9).all()


def test_one_answer_is_never_enough():
    choices = simulated_choices(0)
    choices[:20, :2] = 1
    assert chances(choices, tags_of(["Q0"], "B")).max() < 0.5
    choices[0, 1], choices[1, 1] = 0, 2
    found = chances(choices, tags_of(["Q0", "Q1"], "B"))
    assert found[["s0", "s1"]].max() < 0.5 < found["s2"]


def test_a_student_who_gives_every_wrong_answer_holds_none():
    choices = simulated_choices(1, questions=9)
    choices[0] = [1, 2, 3] * 3
    assert chances(choices, tags_of([f"Q{n}" for n in range(9)], "B"))["s0"] < 0.5


def test_classes_with_no_misconception_seldom_get_a_set():
    assert sum(len(suggested(simulated_choices(seed))) > 0 for seed in range(40)) <= 3


def test_copied_sheets_make_no_set():
    found = 0
    for seed in range(10):
        choices = simulated_choices(seed, options=8)
        weakest = (choices > 0).sum(axis=1).argmax()
        choices[:4] = choices[weakest]
        choices[range(4), range(4)] = 7  # Each copier changes one answer.
        found += len(suggested(choices)) > 0
    assert found <= 1


def test_the_sample_leads_from_a_suggestion_to_the_seven(tmp_path):
    found = wrong_answers(read_step_log(QUIZ))
    key = pd.read_csv(KEY).dropna()
    sets = to_frame(found.suggestion_table())
    assert set(zip(sets["Item"], sets["Answer"], strict=True)) == set(
        zip(key["Question"], key["Answer"], strict=True)
    )
    named = found.named("Set 1", "adds the denominators", "A hint.")
    assert "held by 7 students" in named.summary() and not len(named.suggestion_table())
    first = to_frame(named.student_table()).iloc[0]
    assert "What is 1/2 + 1/3? → 2/5" in first["Evidence"] and first["Hint"] == "A hint."

    named.save_key(tmp_path / "key.csv")
    again = wrong_answers(read_step_log(QUIZ), tmp_path / "key.csv")
    assert to_frame(again.student_table()).equals(to_frame(named.student_table()))
    again.save_key(tmp_path / "key.csv")

    named.write_lesson(tmp_path / "lesson.pdf")
    text = PdfReader(tmp_path / "lesson.pdf").pages[0].extract_text()
    assert "1. adds the denominators (7 students)" in text and "5. " in text
    assert "A hint." in text and "Pupil" not in text
    with pytest.raises(InputError, match="already there"):
        named.write_lesson(tmp_path / "lesson.pdf")


def test_tags_that_fit_no_question_are_reported():
    with pytest.warns(UserWarning, match="not in this data.*Q99"):
        wrong_answers(steps_of(answers_of(simulated_choices(0))), tags_of(["Q1", "Q99"], "B"))


def test_marks_without_answers_get_a_message():
    with pytest.raises(InputError, match="not the answers that were given"):
        wrong_answers(read_step_log(sample_path("simulated_gradebook.csv")))


def test_a_wrong_key_is_named_and_marked_again():
    answers = answers_of(simulated_choices(0, students=100))
    check = check_questions(steps_of(keyed_as(answers, "Q4", "C")))
    table = to_frame(check.table()).set_index("Item")
    assert table["Suggested Key"][table["Flag"] == "may be miskeyed"].to_dict() == {"Q4": "A"}
    assert "'A' for 'Q4'" in check.summary()
    assert "'Q4'" not in wrong_answers(check.data).summary()

    before = check.data.Y.copy()
    mended = to_frame(check.marked_again({"Q4": "a"}))
    assert list(mended["First Attempt"] == "correct") == list(answers["Right"])
    assert list(mended["Score"]) == list(answers["Right"]) and (before == check.data.Y).all()
    with pytest.raises(InputError, match="no question Q44"):
        check.marked_again({"Q44": "A"})


def test_a_key_that_nobody_chose_is_found():
    table = question_table(steps_of(keyed_as(answers_of(simulated_choices(0)), "Q4", "Z")))
    assert to_frame(table).set_index("Item")["Suggested Key"]["Q4"] == "A"


def test_a_class_of_28_gets_few_flags_on_sound_questions():
    tables = (question_table(steps_of(answers_of(simulated_choices(seed)))) for seed in range(20))
    flags = pd.concat(map(to_frame, tables))["Flag"]
    assert (flags == "may be miskeyed").mean() <= 0.02 and (flags != "").mean() <= 0.05
