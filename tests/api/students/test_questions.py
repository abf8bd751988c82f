import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from scipy import stats
from scipy.special import expit

from orangecontrib.edm import InputError, check_questions, question_table, to_frame
from tests.kc_tables import without_columns
from tests.simulated_term import MISKEYED, answer_table, term_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def gradebook(marks):
    """From students by questions, with NaN for no answer."""
    students, questions = np.nonzero(~np.isnan(marks))
    rows = [(f"s{s}", "skill", marks[s, q]) for s, q in zip(students, questions, strict=True)]
    return answer_table(rows, [f"Q{question}" for question in questions])


def checked(marks):
    return to_frame(question_table(gradebook(marks))).set_index("Item")


def rasch_marks(students, ease, seed=0):
    random = np.random.default_rng(seed)
    ability = np.sort(random.normal(0, 1.3, students))
    return random.binomial(1, expit(ability[:, None] + ease)).astype(float)


@given(seed=st.integers(0, 1000), students=st.integers(10, 30), questions=st.integers(2, 8))
def test_a_whole_gradebook_gives_the_textbook_figures(seed, students, questions):
    random = np.random.default_rng(seed)
    marks = random.binomial(4, expit(random.normal(size=(students, 1))), (students, questions)) / 4
    table = question_table(gradebook(marks))
    alpha = (1 - marks.var(axis=0).sum() / marks.sum(axis=1).var()) * questions / (questions - 1)
    assert table.attributes["reliability"] == pytest.approx(alpha)
    for row, own in zip(table, marks.T, strict=True):
        expected = stats.pearsonr(own, marks.sum(axis=1) - own)
        found = [row[name] for name in ("Difficulty", "Discrimination", "Low", "High")]
        assert found == pytest.approx(
            [1 - own.mean(), expected.statistic, *expected.confidence_interval()]
        )


def test_each_quiz_has_its_own_reliability():
    steps = to_frame(term_table(0))
    steps["Quiz"] = steps["Item"].str[:6]
    found = question_table(steps).attributes["reliability_by_quiz"]
    alone = question_table(steps[steps["Quiz"] == "Quiz 3"]).attributes["reliability"]
    assert len(found) == 8 and found["Quiz 3"] == pytest.approx(alone)


def test_each_fault_gets_its_words():
    marks = rasch_marks(300, np.array([4.5, -3.5, 1, 0, *np.linspace(-1, 1, 12)]))
    marks[:, 2] = 1 - marks[:, 2]
    marks[:, 3] = np.random.default_rng(1).permutation(marks[:, 3])
    assert list(checked(marks)["Flag"]) == [
        *["too easy", "too hard", "may be miskeyed", "does not tell pupils apart"],
        *[""] * 12,
    ]
    assert check_questions(gradebook(marks)).summary().startswith("Check the answer key of 'Q2'")


def test_difficulty_allows_for_who_was_asked():
    marks = rasch_marks(400, np.zeros(22))
    marks[:200, 0] = marks[200:, 1] = np.nan  # Q0 goes to the abler half, Q1 to the other
    found = checked(marks)
    assert found["Mean Score"]["Q0"] - found["Mean Score"]["Q1"] > 0.3
    assert abs(found["Difficulty"]["Q0"] - found["Difficulty"]["Q1"]) < 0.12


def test_simulated_terms_show_the_wrong_key_and_few_others():
    flags = pd.concat(to_frame(question_table(term_table(seed))) for seed in range(10))
    called, is_reversed = flags["Flag"].str.contains("miskeyed"), flags["Item"] == MISKEYED
    assert called[is_reversed].sum() >= 8 and called[~is_reversed].mean() <= 0.02


def test_guessing_is_seldom_called_a_wrong_key():
    marks = np.random.default_rng(0).binomial(1, 0.7, (28, 400)).astype(float)
    assert (checked(marks)["Flag"] == "may be miskeyed").mean() <= 0.02


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (4, 6), (20, 1)])
def test_too_little_data_gives_no_discrimination(shape):
    found = checked((np.indices(shape).sum(axis=0) % 2).astype(float))
    assert found["Discrimination"].isna().all() and not found["Flag"].any()


def test_only_first_answers_count_whatever_the_order_of_the_rows():
    rows = [(f"s{n}", "skill", score) for score in (0, 1) for n in range(10)]
    check = check_questions(answer_table(rows, ["Q"] * 20)[::-1])
    assert check.table()[0]["Mean Score"] == 0 and "10 rows" in check.notes[0]


def test_leaving_a_question_out_recounts_the_tries():
    kept = check_questions(gradebook(rasch_marks(10, np.zeros(3)))).without(["Q0"])
    assert list(kept.get_column("Opportunity (Simulated)")) == ["1", "2"] * 10


def test_a_data_frame_and_bad_input():
    steps = gradebook(rasch_marks(10, np.zeros(3)))
    np.testing.assert_array_equal(question_table(to_frame(steps)).X, question_table(steps).X)
    for table, message in (
        (steps[:0], "no marked answer"),
        (without_columns(steps, "Item"), "no item column"),
        (Table("iris"), "no item column"),
    ):
        with pytest.raises(InputError, match=message):
            question_table(table)
