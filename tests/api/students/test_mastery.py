import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import MajorityLearner
from Orange.data import Table

from orangecontrib import edm
from orangecontrib.edm import InputError, UnseenWarning, mastery, to_frame, trace_mastery
from orangecontrib.edm.core.students.mastery import knowledge
from orangecontrib.edm.core.students.mastery.advice import student_order
from orangecontrib.edm.reports.mastery.wording import percent
from tests.kc_tables import without_columns
from tests.simulated_term import FALLING, MISKEYED, RISING, answer_table, term_table
from tests.step_tables import ordered, simulated_table

TERM = term_table(1)
TRACED = trace_mastery(None, TERM)
STEPS = ordered(simulated_table(students=30, kcs=4, steps_each=30, most_kcs_a_step=2, slips=True))
LEARNERS = [edm.LevelsLearner(), edm.AFMLearner(), edm.TracerLearner(), edm.BKTLearner()]
MODELS = [learner(STEPS) for learner in LEARNERS]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pairs(table):
    return to_frame(table).set_index(["Student", "KC"])


def among_classmates(**histories):
    """Students with these scores on the skill "a", in a class that gets most of it right."""
    others = np.random.default_rng(0).binomial(1, 0.75, (20, 12))
    histories |= {f"other {number}": scores for number, scores in enumerate(others)}
    rows = [(name, "a", score) for name, scores in histories.items() for score in scores]
    items = [f"q{number}" for scores in histories.values() for number in range(len(scores))]
    return answer_table(rows, items)


def status_by_hand(answers, chance, threshold):
    if answers < 3:
        return "too few answers" if answers else "not attempted"
    if chance >= threshold:
        return "mastered"
    return "needs help" if chance < 0.5 else "learning"


answers = st.tuples(
    st.sampled_from("pq"),
    st.sampled_from(["kc0", "kc1", "kc0~~kc2"]),
    st.sampled_from([0, 0.4, 0.5, 0.8, 1, 1]),
)


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.UnseenWarning")
@given(st.lists(answers, min_size=1, max_size=80), st.sampled_from(MODELS), st.floats(0.05, 0.99))
def test_statuses_and_evidence_match_a_count_by_hand(rows, model, threshold):
    found = pairs(mastery(model, answer_table(rows), threshold))
    assert len(found) == 4 * len({row[0] for row in rows})
    for (student, kc), row in found.iterrows():
        scores = [score for who, kcs, score in rows if who == student and kc in kcs]
        assert 0 <= row["Chance Known"] <= 1
        assert row["Status"] == status_by_hand(len(scores), row["Chance Known"], threshold)
        assert (row["Right"], row["Opportunities"]) == (sum(s >= 0.8 for s in scores), len(scores))
        signs = "".join("✗◐✓"[(s >= 0.5) + (s >= 0.8)] for s in scores)
        assert row["Latest"] == signs[-5:]
        assert row["Wheel-spinning"] == (len(signs) >= 10 and "✓✓✓" not in signs)
        assert not row["Low"] > row["Chance Known"] and not row["High"] < row["Chance Known"]
    assert not (found["Opportunities Needed"] > 20).any()


@given(st.floats(0, 1), st.sampled_from([0.6, 0.8, 0.855, 0.95]))
def test_the_number_that_is_shown_gives_the_verdict_that_is_shown(chance, threshold):
    shown = int(percent(chance, threshold).removesuffix("%")) / 100
    assert abs(shown - chance) <= 0.01
    assert status_by_hand(3, shown, threshold) == status_by_hand(3, chance, threshold)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_the_history_and_over_practice_are_what_was_said_at_each_time(model):
    scores = [0, *[1] * 11, 0, 0, 0, 0, 1]
    steps = answer_table([("new", "kc0", score) for score in scores])
    traced = trace_mastery(model, steps, 0.7)
    history = to_frame(traced.history_table())
    then = [trace_mastery(model, steps[:done], 0.7).state for done in range(1, len(steps) + 1)]
    assert list(history["Score"]) == scores
    # Levels lets a moment pass between the last answer and now.
    assert list(history["Chance After"]) == pytest.approx([s.chance[0] for s in then], abs=0.03)
    was_mastered = (history["Chance Before"] >= 0.7)[3:]
    assert traced.state.surplus[0] == was_mastered.sum() > 0


@pytest.mark.parametrize("learner", LEARNERS[:2], ids=lambda learner: learner.name)
def test_the_chance_follows_the_students_own_answers(learner):
    steps = among_classmates(
        up=[0] * 6 + [1] * 8, down=[1] * 8 + [0] * 6, never=[0] * 25, steady=[0.8] * 12, new=[1, 1]
    )
    found = pairs(mastery(learner(steps), steps)).xs("a", level="KC")
    assert found["Chance Known"]["up"] > 0.65 and found["Status"]["down"] == "needs help"
    assert found["Status"]["never"] == "needs help" and found["Chance Known"]["never"] < 0.2
    assert found["Chance Known"]["steady"] == pytest.approx(0.8, abs=0.07)
    assert found["Status"]["new"] == "too few answers"


@pytest.mark.parametrize("learner", [edm.BKTLearner(), edm.TracerLearner(), edm.PFALearner()])
def test_a_model_that_follows_own_answers_is_shown_as_it_is(learner):
    steps = among_classmates(down=[1] * 8 + [0] * 3)
    traced = trace_mastery(learner(steps), steps)
    own = traced.model.fit.forecast(traced.steps, np.array(["a"], dtype=object))
    np.testing.assert_allclose(traced.table().get_column("Chance Known"), own[:, 0])
    assert np.isnan(traced.table().get_column("Low")).all()
    assert traced.state.threshold == (0.95 if learner.name == "BKT" else 0.8)


@pytest.mark.parametrize("score", [0, 1])
def test_a_class_that_is_all_right_or_all_wrong_needs_no_model(score):
    traced = trace_mastery(None, answer_table([(who, "a", score) for who in "pqr" * 4]))
    assert {*traced.table().get_column("Status")} == {"mastered" if score else "needs help"}
    assert f"Every answer is {'right' if score else 'wrong'}" in traced.notes[0]


def test_a_verdict_that_rests_on_a_question_that_may_be_miskeyed_says_so():
    sound = trace_mastery(TRACED.model, TERM[TERM.get_column("Item") != MISKEYED])
    found, without = pairs(TRACED.table()), pairs(sound.table())
    has_it = found["Opportunities"] > without["Opportunities"]
    differs = has_it & (found["Status"] != without["Status"])
    assert found["Opportunities"].sum() == len(TERM) and 0 < differs.sum() < has_it.sum()
    assert found["Note"].str.startswith("to be confirmed").equals(differs)
    assert TRACED.state.is_doubtful[differs[found["Opportunities"] > 0]].all()


def test_simulated_terms_show_who_fell_and_who_rose():
    for seed in range(4):
        found = pairs(mastery(None, term_table(seed)))
        assert found["Status"][FALLING, "fractions"] == "needs help"
        known = found["Chance Known"].unstack()
        assert known.loc[RISING].mean() > known.mean(axis=1).median()


def test_the_opening_sentence_names_the_neediest_skill_and_its_weakest_students():
    found = pairs(TRACED.table()).query("Status == 'needs help'").reset_index()
    skill = TRACED.summary().removeprefix("This week, work on ").partition(":")[0]
    counts = found["KC"].value_counts()
    assert counts[skill] == counts.max()
    weakest = found[found["KC"] == skill].nsmallest(3, "Chance Known")["Student"]
    assert all(name in TRACED.summary() for name in weakest)


def test_skills_that_cannot_be_told_apart_are_called_alike():
    random = np.random.default_rng(0)
    for own_spread, are_alike in (0, True), (0.25, False):
        levels = random.uniform(0.25, 0.75, (40, 1)) + random.choice([-1, 1], (40, 4)) * own_spread
        rows = [
            (f"s{student}", f"kc{kc}", random.binomial(1, levels[student, kc]))
            for _ in range(15)
            for student, kc in np.ndindex(levels.shape)
        ]
        steps = answer_table(rows, [f"{row // 160} {row % 4}" for row in range(len(rows))])
        assert ("too alike" in trace_mastery(None, steps).summary()) == are_alike


def test_the_class_is_sorted_by_skill_and_by_trend():
    state, names = TRACED.state, TRACED.state.evidence.students
    assert names[student_order(state, "Rising")[0]] == RISING
    assert FALLING in names[student_order(state, "Falling")[:2]]
    assert (np.diff(state.chances[student_order(state, 2), 2]) >= 0).all()
    assert f"{FALLING} (fractions)" in TRACED.summary()


def test_neither_luck_nor_a_hard_quiz_makes_a_trend():
    random = np.random.default_rng(0)
    for ease in [0.7] * 16, [0.9] * 8 + [0.2] * 8:
        rows = [(f"s{n}", "a", score) for n in range(200) for score in random.binomial(1, ease)]
        steps = answer_table(rows, [f"q{number}" for number in range(16)] * 200)
        assert (mastery(None, steps).get_column("Trend") != "").mean() <= 0.03


def test_advice_is_the_weakest_skills_with_a_question_missed_or_done_worst():
    found, scores = pairs(TRACED.table()), to_frame(TERM).set_index("Anon Student Id")
    open_pairs = found[found["Status"].isin(["learning", "needs help"])].sort_values("Chance Known")
    advice = to_frame(TRACED.next_table(2))
    assert MISKEYED not in TRACED.next_table(5).get_column("Item") and MISKEYED in TRACED.notes[0]
    assert {*advice["Student"]} == {*open_pairs.index.get_level_values("Student")}
    for student, own in advice.groupby("Student"):
        assert list(own["KC"]) == list(open_pairs.loc[student].index[:2])
        for kc, item, times in zip(own["KC"], own["Item"], own["Times Done"], strict=True):
            sound = scores[(scores["KC (Simulated)"] == kc) & (scores["Item"] != MISKEYED)]
            done = sound.loc[student].set_index("Item")["Score"]
            missed = {*sound["Item"]} - {*done.index}
            assert item in missed if missed else done[item] == done.min()
            assert times == (not missed)


def test_a_skill_whose_only_question_may_be_miskeyed_is_advised_without_it():
    frame = to_frame(TERM)
    frame.loc[frame["Item"] == MISKEYED, "KC (Simulated)"] = "alone"
    advice = to_frame(trace_mastery(None, frame).next_table(9))
    assert {*advice["Item"][advice["KC"] == "alone"]} == {""}


@pytest.mark.parametrize("size", [1, 3, 6])
def test_groups_hold_everyone_once_by_the_skill_most_needed(size):
    groups, students = to_frame(TRACED.group_table(size)), to_frame(TRACED.student_table())
    assert sorted(zip(groups["Student"], groups["KC"], strict=True)) == list(
        zip(students["Student"], students["Most Needs"], strict=True)
    )
    by_group = groups.groupby("Group")["KC"]
    assert by_group.size().max() <= size and by_group.nunique().max() == 1
    assert {*groups["Status"][groups["Group"].isna()]} <= {"mastered"}


def test_the_totals_agree_with_the_pairs():
    found, kcs, students = pairs(TRACED.table()), TRACED.kc_table(), TRACED.student_table()
    in_need = (found["Status"] == "needs help").unstack()
    np.testing.assert_array_equal(kcs.get_column("Needs Help"), in_need.sum())
    np.testing.assert_array_equal(students.get_column("KCs Needing Help"), in_need.sum(axis=1))
    assert kcs.get_column("Under-practice").sum() == found["Opportunities Needed"].sum() > 0
    assert students.get_column("Over-practice").sum() == found["Over-practice"].sum() > 0


def test_the_order_of_the_rows_does_not_matter():
    shuffled = trace_mastery(TRACED.model, TERM[np.random.default_rng(0).permutation(len(TERM))])
    np.testing.assert_allclose(shuffled.table().X, TRACED.table().X, atol=1e-6)
    np.testing.assert_array_equal(shuffled.next_table().metas, TRACED.next_table().metas)


def test_one_short_quiz_is_too_early_and_without_items_skills_are_advised():
    first = trace_mastery(None, TERM[TERM.get_column("Item") < "Quiz 2"])
    assert "too early" in first.summary()
    assert np.isnan(first.group_table().get_column("Group")).all()
    advice = trace_mastery(None, without_columns(TERM, "Item")).next_table()
    assert len(advice) > 20 and not advice.get_column("Item").any()


def test_new_students_get_every_skill_of_the_model_with_a_warning():
    with pytest.warns(UnseenWarning, match="1 of the students"):
        table = mastery(MODELS[1], answer_table([("new", "kc0", 1)]))
    assert list(table.get_column("Status")) == ["too few answers", *["not attempted"] * 3]


def test_doubtful_skills_and_unused_rows_are_reported():
    rows = [(student, kc, y) for student in "pq" for kc in ("a~~b", "c") for y in (0, 1, 0, 1)]
    steps = answer_table([*rows, ("", "c", 1)])
    notes = " ".join(trace_mastery(edm.AFMLearner()(steps), steps).notes)
    assert "about 2 skills" in notes and "Left out: 1 row" in notes
    with pytest.warns(edm.SkippedRowsWarning, match="Left out: 1 row"):
        mastery(None, steps)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MODELS[0], STEPS, 95), "between 0 and 1"),
        ((MODELS[0], STEPS, float("nan")), "between 0 and 1"),
        ((None, STEPS[:0]), "no step"),
        ((None, Table("iris")), "no student column"),
        ((MajorityLearner()(STEPS), STEPS), "AFM Learner"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        mastery(*arguments)


def test_too_many_students_and_skills(monkeypatch):
    monkeypatch.setattr(knowledge, "MOST_CELLS", 119)
    for model in None, MODELS[1]:
        with pytest.raises(InputError, match="30 students by 4 skills is over the limit"):
            mastery(model, STEPS)
