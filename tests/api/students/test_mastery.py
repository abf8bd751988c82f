import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import MajorityLearner
from Orange.data import Table

from orangecontrib.edm import (
    AFMLearner,
    AFMSlipLearner,
    InputError,
    UnseenWarning,
    datashop_reading,
    mastery,
    sample_path,
    trace_mastery,
)
from orangecontrib.edm.core.students import mastery as core_mastery
from tests.kc_tables import without_columns
from tests.step_tables import simulated_table, typed_table

STEPS = simulated_table(students=30, kcs=4, steps_each=30, most_kcs_a_step=2, slips=True)
MODELS = AFMLearner()(STEPS), AFMSlipLearner()(STEPS)


def rows(table, *names):
    return list(zip(*map(table.get_column, names), strict=True))


def chance_by_hand(model):
    ability = dict(rows(model.student_table(), "Student", "Intercept (logit)"))
    weights = model.fit.blocks()
    line = {kc: (weights.intercept[i], weights.slope[i]) for i, kc in enumerate(model.fit.kcs)}
    return lambda who, kc, done: (
        1 / (1 + math.exp(-ability[who] - line[kc][0] - line[kc][1] * done))
    )


DONE = Counter(
    (who, kc)
    for who, cell in rows(STEPS, "Anon Student Id", "KC (Simulated)")
    for kc in cell.split("~~")
)


@given(model=st.sampled_from(MODELS), threshold=st.floats(0.05, 0.99))
def test_each_row_matches_a_count_by_hand_in_which_slips_play_no_part(model, threshold):
    table, chance = mastery(model, STEPS, threshold), chance_by_hand(model)
    assert len(table) == 30 * 4
    names = "Student", "KC", "Chance Known", "Status", "Opportunities Needed", "Over-practice"
    for who, kc, known, status, needed, over in rows(table, *names):
        done = DONE[who, kc]
        assert known == pytest.approx(chance(who, kc, done))
        assert (status == "mastered") == (known >= threshold)
        assert over == sum(chance(who, kc, before) >= threshold for before in range(done))
        if status == "learning":
            assert chance(who, kc, done + needed - 1) < threshold <= chance(who, kc, done + needed)


def test_next_items_add_most_and_are_the_least_done():
    model, traced = MODELS[0], trace_mastery(MODELS[0], STEPS)
    chance, advice = chance_by_hand(model), traced.next_table(2)
    kcs_of = {item: cell.split("~~") for item, cell in rows(STEPS, "Item", "KC (Simulated)")}
    times = Counter(rows(STEPS, "Anon Student Id", "Item"))
    open_kcs = {
        (who, kc)
        for who, kc, status in rows(traced.table(), "Student", "KC", "Status")
        if status == "learning"
    }
    assert {who for who, _ in open_kcs} == {*advice.get_column("Student")}
    for who, item, gain, done in rows(advice, "Student", "Item", "Gain", "Times Done"):
        gains = {
            each: sum(
                chance(who, kc, DONE[who, kc] + 1) - chance(who, kc, DONE[who, kc])
                for kc in kcs
                if (who, kc) in open_kcs
            )
            for each, kcs in kcs_of.items()
        }
        assert gain == pytest.approx(gains[item]) == max(gains.values())
        alike = [each for each in kcs_of if kcs_of[each] == kcs_of[item]]
        assert done == times[who, item] == min(times[who, each] for each in alike)
        open_kcs -= {(who, kc) for kc in kcs_of[item]}


def test_the_order_of_rows_does_not_matter_and_earlier_rows_may_be_gone():
    whole = trace_mastery(MODELS[0], STEPS)
    shuffled = trace_mastery(MODELS[0], STEPS[np.random.default_rng(0).permutation(len(STEPS))])
    np.testing.assert_array_equal(shuffled.next_table().metas, whole.next_table().metas)
    later = STEPS[STEPS.get_column("Opportunity (Simulated)") != "1"]
    seen = whole.state.practised > 1
    np.testing.assert_array_equal(
        trace_mastery(MODELS[0], later).state.known[seen], whole.state.known[seen]
    )


def test_a_flat_kc_is_never_mastered_and_never_advised():
    steps = datashop_reading(sample_path(), "Textbook").data
    traced = trace_mastery(AFMLearner()(steps), steps)
    table = traced.table()
    flat = table[table.get_column("KC") == "word problems"]
    assert {*flat.get_column("Status")} == {"never"}
    assert np.isnan(flat.get_column("Opportunities Needed")).all()
    assert "word problems" not in traced.next_table(9).get_column("KCs")
    for total in traced.kc_table(), traced.student_table():
        assert total.get_column("Over-practice").sum() == table.get_column("Over-practice").sum()
    needed = np.nansum(table.get_column("Opportunities Needed"))
    assert np.nansum(traced.kc_table().get_column("Under-practice")) == needed


def test_a_kc_that_nobody_repeats_is_unknown_and_not_never():
    steps = typed_table([(f"s{n}", "once", n % 2) for n in range(20)])
    traced = trace_mastery(AFMLearner()(steps), steps)
    assert {*traced.table().get_column("Status")} == {"unknown"}
    assert "not estimable" in traced.notes[0] and not len(traced.next_table())


def test_new_students_are_average_and_get_every_kc():
    with pytest.warns(UnseenWarning, match="1 of the students"):
        steps = typed_table([("new", "kc0", 1)])
        table = mastery(MODELS[0], steps)
    assert list(table.get_column("Opportunities")) == [1, 0, 0, 0]
    expected = MODELS[0].kc_table().get_column("Intercept (prob)")[1:]
    assert table.get_column("Chance Known")[1:] == pytest.approx(expected)


def test_without_items_kcs_are_advised():
    advice = trace_mastery(MODELS[0], without_columns(STEPS, "Item")).next_table()
    with_items = trace_mastery(MODELS[0], STEPS).next_table()
    assert advice.get_column("Gain") == pytest.approx(with_items.get_column("Gain"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MODELS[0], STEPS, 95), "between 0 and 1"),
        ((MODELS[0], STEPS, float("nan")), "between 0 and 1"),
        ((MODELS[0], STEPS[:0]), "no step"),
        ((MODELS[0], Table("iris")), "no student column"),
        ((MajorityLearner()(STEPS), STEPS), "AFM Learner"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        mastery(*arguments)


def test_too_many_students_and_kcs(monkeypatch):
    monkeypatch.setattr(core_mastery, "MOST_CELLS", 119)
    with pytest.raises(InputError, match="30 students by 4 KCs is over the limit"):
        mastery(MODELS[0], STEPS)


def test_kcs_that_always_occur_together_are_named_as_a_doubt():
    rows = [(student, kc, y) for student in "pq" for kc in ("a~~b", "c") for y in (0, 1, 0, 1)]
    steps = typed_table(rows)
    assert trace_mastery(AFMLearner()(steps), steps).notes[0].startswith("2 KC(s) are not")
