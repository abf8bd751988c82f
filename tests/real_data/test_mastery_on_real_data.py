import pytest

from orangecontrib import edm

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_term_shows_who_fell_who_rose_and_the_wrong_key(shared_data):
    school = shared_data / "school"
    steps = edm.read_step_log(school / "term.xlsx", q_matrix=school / "term_skills.csv")
    traced, questions = edm.trace_mastery(None, steps), edm.to_frame(edm.question_table(steps))
    students = edm.to_frame(traced.student_table()).set_index("Student")
    pairs = edm.to_frame(traced.table()).set_index(["Student", "KC"])
    assert pairs["Status"]["Pupil 15", "fractions"] == "needs help"
    assert students["Most Needs"]["Pupil 15"] == students["Falling In"]["Pupil 15"] == "fractions"
    assert students["Mean Chance Known"].rank(ascending=False)["Pupil 10"] <= 14
    assert list(questions["Item"][questions["Flag"].str.contains("miskeyed")]) == ["Quiz 5 Q3"]
    assert "Quiz 5 Q3" not in traced.next_table(5).get_column("Item")


def test_mastery_on_a_tutors_log_agrees_with_the_answers(shared_data):
    steps = edm.read_step_log(shared_data / "logs" / "algebra05.csv.gz")
    traced = edm.trace_mastery(None, steps)
    table = edm.to_frame(traced.table())
    mastered = (table["Status"] == "mastered").groupby(table["Latest"]).mean()
    assert mastered["✓✓✓✓✓"] >= 0.6 and mastered["✗✗✗✗✗"] == mastered[""] == 0
    assert traced.state.evidence.score[traced.state.was_mastered].mean() >= 0.84
