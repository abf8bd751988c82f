import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import MajorityLearner
from Orange.data import Table
from scipy.special import expit, logit

from orangecontrib import edm
from orangecontrib.edm import InputError, UnseenWarning, mastery, to_frame, trace_mastery
from orangecontrib.edm.core.students.history import Runs
from orangecontrib.edm.core.students.mastery import chances, knowledge
from orangecontrib.edm.core.students.mastery.advice import student_order
from tests.kc_tables import without_columns
from tests.simulated_term import FALLING, MISKEYED, RISING, answer_table, term_table
from tests.step_tables import ordered, simulated_table

TERM = term_table(1)
TRACED = trace_mastery(None, TERM)
STEPS = ordered(simulated_table(students=30, kcs=4, steps_each=30, most_kcs_a_step=2, slips=True))
LEARNERS = [edm.TracerLearner(), edm.AFMLearner(), edm.AFMSlipLearner(), edm.PFALearner()]
MODELS = [learner(STEPS) for learner in LEARNERS]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.name)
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


def status_by_hand(scores, chance, threshold):
    signs = "".join("R" if score >= 0.8 else "W" if score < 0.5 else "p" for score in scores)
    if len(signs) < 3:
        return "too few answers" if signs else "not attempted"
    if len(signs) >= 10 and "RRR" not in signs[-10:] and round(sum(scores[-10:]), 6) < 6:
        return "stuck"
    if chance >= threshold and not signs.endswith("WWW"):
        return "mastered"
    return "stuck" if len(signs) >= 10 and "RRR" not in signs else "learning"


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
        assert row["Status"] == status_by_hand(scores, row["Chance Known"], threshold)
        assert (row["Right"], row["Opportunities"]) == (sum(s >= 0.8 for s in scores), len(scores))
        assert row["Latest"] == "".join("✗◐✓"[(s >= 0.5) + (s >= 0.8)] for s in scores[-5:])
    assert not (found["Opportunities Needed"] > 20).any()


def test_the_chance_over_time_and_over_practice_are_what_was_said_at_each_time():
    scores = [0, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 1, 1]
    for model in MODELS:
        steps = answer_table([("new", "kc0", score) for score in scores])
        state = trace_mastery(model, steps, 0.7).state
        then = [trace_mastery(model, steps[:done], 0.7).state for done in range(1, len(steps) + 1)]
        assert state.course_of(0)[1:] == pytest.approx([each.chance[0] for each in then])
        mastered = [each.status[0] == knowledge.Status.MASTERED for each in then[:-1]]
        assert state.surplus[0] == sum(mastered) > 0


def test_signs_of_change_match_a_plain_cusum():
    random = np.random.default_rng(0)
    is_first, expected = random.random(300) < 0.1, random.uniform(0.05, 0.95, 300)
    is_first[0], scores = True, random.choice([0, 0.5, 1], 300)
    found = chances._signs_of_change(Runs(np.arange(300), is_first), expected, scores)
    for factor, signs in zip(chances.CHANGES[:, 0], found, strict=True):
        total, changed = 0, expit(logit(expected) + np.log(factor))
        for first, p, q, y, sign in zip(is_first, expected, changed, scores, signs, strict=True):
            ratio = y * np.log(q / p) + (1 - y) * np.log((1 - q) / (1 - p))
            total = max(0, (0 if first else total) + ratio)
            assert np.log1p(sign) == pytest.approx(total, abs=1e-8)


@each_learner
def test_the_chance_follows_the_students_own_answers(learner):
    steps = among_classmates(
        up=[0] * 6 + [1] * 8, down=[1] * 8 + [0] * 6, never=[0] * 25, steady=[0.8] * 12, new=[1, 1]
    )
    found = pairs(mastery(learner(steps), steps)).xs("a", level="KC")
    assert found["Chance Known"]["up"] > 0.7 and found["Trend"]["up"] == "rising"
    assert found["Chance Known"]["down"] < 0.5 and found["Trend"]["down"] == "falling"
    assert found["Status"]["never"] == "stuck" and found["Chance Known"]["never"] < 0.2
    assert found["Status"]["steady"] != "stuck"
    assert found["Chance Known"]["steady"] == pytest.approx(0.8, abs=0.05)
    assert found["Status"]["new"] == "too few answers"


def recent_share(scores, more):
    """The faded mean of the scores, and of two more answers with the score `more`."""
    weights = 0.8 ** np.arange(len(scores))[::-1]
    return (weights @ scores + 2 * more) / (weights.sum() + 2)


def test_bkt_gives_its_own_chance_and_threshold_but_never_outweighs_the_answers():
    down = [1] * 8 + [0] * 3
    steps = among_classmates(down=down, patchy=[1, 1, 1, *[0, 1] * 5], sure=[1] * 8)
    traced = trace_mastery(edm.BKTLearner()(steps), steps)
    found = pairs(traced.table()).xs("a", level="KC").loc[["down", "patchy", "sure"]]
    own = traced.model.fit.forecast(traced.steps, np.array(["a"], dtype=object))[:, 0]
    own = dict(zip(traced.steps.students.names, own, strict=True))
    assert found["Chance Known"]["sure"] == own["sure"] and traced.state.threshold == 0.95
    assert found["Chance Known"]["down"] == pytest.approx(recent_share(down, 1) / 0.8)
    assert found["Chance Known"]["down"] < 0.8 and own["down"] > 0.95
    assert list(found["Status"]) == ["learning", "stuck", "mastered"]


@pytest.mark.parametrize(("others", "own"), [(1, 0), (0, 1)])
def test_a_model_that_is_sure_of_the_opposite_counts_as_two_answers(others, own, monkeypatch):
    monkeypatch.setattr(chances, "CHANGES", np.ones((2, 1)))
    fitted = answer_table([(f"s{n % 30}", "a", others if n else own) for n in range(300)])
    steps = answer_table([("new", "a", own)] * 3)
    found = trace_mastery(edm.AFMLearner()(fitted), steps).state.chance[0]
    assert found == pytest.approx(recent_share([own] * 3, others))


@pytest.mark.parametrize("score", [0, 1])
def test_a_class_that_is_all_right_or_all_wrong_needs_no_model(score):
    traced = trace_mastery(None, answer_table([(who, "a", score) for who in "pqr" * 4]))
    assert {*traced.table().get_column("Status")} == {"mastered" if score else "learning"}
    assert f"Every answer is {'right' if score else 'wrong'}" in traced.notes[0]


def test_no_verdict_advice_or_trend_rests_on_a_question_that_may_be_miskeyed():
    sound = trace_mastery(TRACED.model, TERM[TERM.get_column("Item") != MISKEYED])
    found, without = pairs(TRACED.table()), pairs(sound.table())
    has_it = found["Opportunities"] > without["Opportunities"]
    differs = has_it & (found["Status"] != without["Status"])
    assert found["Opportunities"].sum() == len(TERM) and 0 < differs.sum() < has_it.sum()
    assert found["Note"].str.startswith("to be confirmed").equals(differs)
    assert f"{differs.sum()} verdicts (?) rest" in TRACED.summary()
    advised = pairs(TRACED.next_table(5)).index.intersection(found.index[has_it])
    assert {*without["Status"][advised]} <= {"learning", "stuck"}
    moved = has_it & (found["Trend"] != "")
    assert found["Trend"][moved].equals(without["Trend"][moved])


def test_simulated_terms_show_who_fell_and_who_rose():
    for seed in range(10):
        known = pairs(mastery(None, term_table(seed)))["Chance Known"].unstack()
        assert known.loc[FALLING].idxmin() == "fractions"
        assert known.loc[RISING].mean() > known.mean(axis=1).median()


def test_the_class_is_sorted_by_skill_and_by_trend():
    state, names = TRACED.state, TRACED.state.evidence.students
    assert names[student_order(state, "Rising")[0]] == RISING
    assert FALLING in names[student_order(state, "Falling")[:2]]
    assert (np.diff(state.chances.now[student_order(state, 2), 2]) >= 0).all()
    assert f"{FALLING} (fractions)" in TRACED.summary()


def test_neither_luck_nor_a_hard_quiz_makes_a_trend():
    random = np.random.default_rng(0)
    for ease in [0.7] * 16, [0.9] * 8 + [0.2] * 8:
        rows = [(f"s{n}", "a", score) for n in range(200) for score in random.binomial(1, ease)]
        steps = answer_table(rows, [f"q{number}" for number in range(16)] * 200)
        assert (mastery(None, steps).get_column("Trend") != "").mean() <= 0.03


def test_advice_is_the_weakest_skills_with_a_question_missed_or_done_worst():
    found, scores = pairs(TRACED.table()), to_frame(TERM).set_index("Anon Student Id")
    is_open = found["Status"].isin(["learning", "stuck"]) & ~found["Note"].str.contains("mastered")
    open_pairs = found[is_open].sort_values("Chance Known")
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
    assert {*groups["Status"][groups["Group"].isna()]} <= {"mastered", "to be confirmed"}


def test_the_totals_agree_with_the_pairs():
    found, kcs, students = pairs(TRACED.table()), TRACED.kc_table(), TRACED.student_table()
    stuck = (found["Status"] == "stuck").unstack()
    np.testing.assert_array_equal(kcs.get_column("Stuck"), stuck.sum())
    np.testing.assert_array_equal(students.get_column("KCs Stuck"), stuck.sum(axis=1))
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
    assert "'a', the only skill" in trace_mastery(None, among_classmates()).summary()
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
