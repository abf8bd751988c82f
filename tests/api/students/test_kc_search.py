import numpy as np
import pytest
from joblib import parallel_config
from Orange.data import Table

from orangecontrib.edm import (
    AFMLearner,
    InputError,
    compare_student_models,
    datashop_reading,
    factor_columns,
    recount_opportunities,
    sample_path,
    search_kc_model,
)
from orangecontrib.edm.api.steps import active_kc_model
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.students.kc_models import candidates
from tests.kc_tables import course_table, partition, without_columns
from tests.step_tables import simulated_table, typed_table

TRUTH = {frozenset(f"item{item}" for item in range(skill, 32, 4)) for skill in range(4)}


def lumped(_item, skill):
    return "lumped" if skill < 2 else f"skill{skill}"


def with_copy(item, skill):
    return "copy" if skill == 1 and item > 16 else f"skill{skill}"


def path(result):
    return list(result.history.get_column("Description"))


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_split_is_found(seed):
    result = search_kc_model(course_table(seed, students=120, start=lumped), start="Start")
    assert partition(result.data, result.kc_model) == TRUTH
    assert path(result)[1] == (
        "Split 'lumped': questions with 'even' in KC (Parity) become 'lumped * even'"
    )
    assert list(result.held_out.get_column("Verdict")) == ["better"]


@pytest.mark.parametrize("seed", range(3))
def test_two_copies_of_a_kc_are_merged_only_if_that_is_asked_for(seed):
    steps = course_table(seed, start=with_copy)
    assert not search_kc_model(steps, start="Start", held_out=False).moves
    result = search_kc_model(steps, start="Start", merge_any=True, held_out=False)
    assert partition(result.data, result.kc_model) == TRUTH
    assert list(result.history.get_column("Kind")) == ["start", "merge"]


def with_hard_questions(seed, start=None):
    options = {"students": 200, "skills": 5, "items_each": 12, "item_spread": 1, "pace": 2}
    return search_kc_model(course_table(seed, start=start, **options), start="Start")


@pytest.mark.parametrize("seed", range(100, 103))
def test_hard_questions_are_not_taken_for_skills(seed):
    result = with_hard_questions(seed)
    assert result.history.get_column("KCs")[-1] > 8 and result.held_out[0]["Gain 95% Low"] > 0
    assert not result.is_active and result.held_out[0]["Kind"] == "difficulty"
    assert result.finding.endswith("only tells hard questions from easy ones.")


@pytest.mark.parametrize("seed", range(100, 103))
def test_a_skill_that_is_learned_apart_is_found_among_hard_questions(seed):
    result = with_hard_questions(seed, lumped)
    assert result.is_active and result.held_out[0]["Kind"] == "learning"
    assert "KC (Parity)" in str(path(result))


def test_hard_questions_in_one_order_seldom_pass_by_luck():
    options = {"skills": 5, "items_each": 12, "item_spread": 1, "in_one_order": True}
    tables = (course_table(seed, students=100, **options) for seed in range(8))
    assert sum(search_kc_model(each, start="Start").is_active for each in tables) <= 1


def test_the_true_model_is_left_alone():
    moves = [len(search_kc_model(course_table(seed), start="Start").history) for seed in range(30)]
    assert moves.count(1) >= 27


def test_skills_of_like_difficulty_stay_apart_where_bic_alone_would_merge_them(monkeypatch):
    steps = course_table(0, skills=8, students=200)
    options = {"merge_any": True, "held_out": False}
    assert not search_kc_model(steps, start="Start", **options).moves
    steps = datashop_reading(sample_path(), "Textbook").data
    assert "divide" not in str(path(search_kc_model(steps, start="Textbook", **options)))
    monkeypatch.setattr(candidates, "CLEAR_LOSS", np.inf)
    assert "divide" in str(path(search_kc_model(steps, start="Textbook", **options)))


@pytest.mark.parametrize("criterion", ["BIC", "aic"])
@pytest.mark.parametrize("start", [None, "Simulated"])
def test_scores_fall_and_end_at_those_of_a_fresh_fit(criterion, start):
    steps = simulated_table(most_kcs_a_step=2, seed=3)
    result = search_kc_model(steps, criterion, start, held_out=False)
    assert (np.diff(result.history.get_column(criterion.upper())) < 0).all()
    model = AFMLearner()(recount_opportunities(result.data))
    assert model.kc_model == f"Search {criterion.upper()}"
    assert (result.aic, result.bic) == pytest.approx((model.aic, model.bic), abs=0.01)
    assert result.history.get_column("BIC")[-1] == result.bic
    np.testing.assert_array_equal(result.data.ids, steps.ids)


def test_shuffled_rows_give_the_same_result():
    steps = course_table(0)
    shuffled = steps[np.random.default_rng(0).permutation(len(steps))]
    plain, other = search_kc_model(steps), search_kc_model(shuffled)
    assert path(plain) == path(other)
    np.testing.assert_allclose(plain.held_out.X, other.held_out.X, atol=1e-5)
    np.testing.assert_array_equal(other.data.metas[np.argsort(other.data.ids)], plain.data.metas)
    with pytest.raises(InputError, match="not in the order of practice"):
        search_kc_model(without_columns(shuffled, "Practice Order"))


def test_filtered_rows_are_recounted_for_the_start_too():
    steps = course_table(0, start=lumped)[::2]
    result = search_kc_model(steps, start="Start", held_out=False)
    recounted = AFMLearner()(recount_opportunities(steps))
    assert result.history.get_column("BIC")[0] == pytest.approx(recounted.bic, abs=0.01)
    assert "Counted afresh" in result.notes[0]


def test_a_model_is_left_out_by_name_or_by_removing_its_columns():
    steps = course_table(0)
    assert "KC (Start)" in str(path(search_kc_model(steps, held_out=False)))
    by_name = search_kc_model(steps, leave_out=["Start"])
    assert "KC (Start)" not in str(path(by_name))
    assert path(search_kc_model(without_columns(steps, "(Start)"))) == path(by_name)
    only = search_kc_model(steps, factors=["Parity"], held_out=False)
    assert list(only.history.get_column("KCs")) == [1, 2]


def test_columns_that_give_the_outcome_away_are_no_factors():
    steps = course_table(0)
    wording = [("long", "short")[int(item[4:]) % 2] for item in steps.get_column("Item")]
    steps = with_metas(steps, {"Wording": wording, "Tries": 2 - steps.Y, "Incorrects": 1 - steps.Y})
    assert factor_columns(steps) == ["KC (Start)", "KC (Parity)", "KC (Noise)", "Wording", "Item"]
    assert "Tries" not in factor_columns(steps[:32])
    with pytest.raises(InputError, match="about the attempt"):
        search_kc_model(steps, factors=["Incorrects"])


def test_students_names_are_no_factor_where_each_has_steps_of_their_own():
    steps = course_table(0, students=4)
    names = steps.get_column("Anon Student Id")
    own = [f"sheet {name[-1]}, part {row % 2}" for row, name in enumerate(names)]
    steps = with_metas(without_columns(steps, "Item"), {"Item": own, "Full Name": names})
    assert "Full Name" not in factor_columns(steps)


def test_each_level_of_the_hierarchy_is_a_factor():
    steps = course_table(0)
    items = [int(item[4:]) for item in steps.get_column("Item")]
    places = [f"Unit {item // 8}, Section {item % 2}" for item in items]
    steps = with_metas(steps, {"Problem Hierarchy": places})
    result = search_kc_model(steps, factors=["Problem Hierarchy"], max_moves=1, held_out=False)
    assert "'Section 0' in Problem Hierarchy" in path(result)[1]


def test_a_search_that_fits_noise_shows_no_gain_on_held_out_students():
    steps = course_table(1, students=30, items_each=25, noise=30)
    result = search_kc_model(steps, "AIC", "Start")
    assert result.aic < result.history.get_column("AIC")[0] - 30
    assert result.held_out.get_column("Gain")[0] < 0
    student_cv = compare_student_models(steps, [AFMLearner()]).get_column("Student CV")
    assert result.held_out.get_column("Its RMSE") == pytest.approx(student_cv, abs=1e-4)


def test_a_model_that_predicts_worse_comes_beside_the_active_one():
    steps = course_table(0)
    for options in {"factors": ["Parity"]}, {"start": "Parity", "factors": []}:
        result = search_kc_model(steps, **options)
        assert not result.is_active and active_kc_model(result.data.domain) == "Start"
        assert result.finding.startswith("Keep 'Start': the model found, with 2 skills")
        assert len(partition(result.data, result.kc_model)) == 2
        np.testing.assert_array_equal(result.data.X, steps.X)


def test_an_active_model_that_stays_keeps_the_rows_that_the_start_lacks():
    steps = course_table(0)
    partial = ["" if item == "item0" else "all" for item in steps.get_column("Item")]
    steps = recount_opportunities(with_metas(steps, {"KC (Parity)": partial}, replace=True))
    result = search_kc_model(steps, start="Parity", factors=[])
    assert not result.is_active and len(result.data) == len(steps)
    assert list(result.data.get_column("KC (Search BIC)")) == partial


def test_a_move_that_is_struck_out_is_not_made_and_the_search_goes_on():
    steps = course_table(0)
    first = search_kc_model(steps, held_out=False)
    again = search_kc_model(steps, struck_out=first.moves[1:2], held_out=False)
    assert again.moves[0] == first.moves[0] and len(again.moves) > 1
    assert first.moves[1] not in again.moves
    copied = course_table(0, start=with_copy)
    options = {"start": "Start", "merge_any": True, "held_out": False}
    merges = search_kc_model(copied, **options).moves
    assert merges and not search_kc_model(copied, struck_out=merges, **options).moves


def test_names_are_never_cut_short_and_starting_kcs_stay_apart():
    def long(_item, skill):
        return f"skills {skill // 4} " + "of a long name " * 8 + "end"

    steps = course_table(0, skills=8, students=40, items_each=4, start=long)
    result = search_kc_model(steps, "AIC", "Start", factors=["Item"], held_out=False)
    assert {"split", "merge"} <= {*result.history.get_column("Kind")}
    pairs = {*zip(*map(result.data.get_column, ("KC (Start)", "KC (Search AIC)")), strict=True)}
    assert all(new.startswith(old) and len(new) < 5 * len(old) for old, new in pairs)


def test_the_limit_on_moves_ends_on_a_full_fit():
    result = search_kc_model(course_table(0), max_moves=2, held_out=False)
    assert len(result.moves) == 2 and "limit of 2 moves" in result.notes[0]
    assert AFMLearner()(result.data).bic == pytest.approx(result.bic, abs=0.01)


def test_stopping_keeps_the_best_so_far():
    steps, seen = course_table(0), []
    result = search_kc_model(steps, on_move=seen.append, stop=lambda: len(seen) == 2)
    assert result.stopped and result.held_out is None
    assert path(result) == path(search_kc_model(steps, held_out=False))[:3]
    assert AFMLearner()(result.data).bic == pytest.approx(result.bic, abs=0.01)


def test_other_threads_give_the_same_result():
    steps = course_table(0)
    with parallel_config(backend="threading", n_jobs=2):
        threaded = search_kc_model(steps)
    np.testing.assert_array_equal(threaded.held_out.X, search_kc_model(steps).held_out.X)


def test_withheld_outcomes_count_as_practice_and_a_second_search_keeps_the_first():
    steps = course_table(0)
    with steps.unlocked(steps.Y):
        steps.Y[::5] = np.nan
    first = search_kc_model(steps, held_out=False)
    assert AFMLearner()(first.data).bic == pytest.approx(first.bic, abs=0.01)
    second = search_kc_model(first.data, start=first.kc_model)
    assert second.kc_model == "Search BIC 2" and len(second.data) == len(steps)


def test_steps_outside_the_starting_model_are_reported():
    steps = course_table(0, start=lambda _, skill: f"skill{skill}" if skill else "")
    result = search_kc_model(steps, start="Start")
    assert len(result.data) == len(steps) * 3 // 4
    assert "480 answers with no skill" in result.notes[0]


def test_two_students_are_too_few_to_hold_any_out():
    rows = [(who, kc, int(kc == "a")) for who in "xy" for kc in "ab" * 12]
    result = search_kc_model(typed_table(rows))
    assert result.held_out is None and "too few students" in result.verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "RMSE"}, "Choose BIC or AIC"),
        ({"start": "Nope"}, "no KC model 'Nope'"),
        ({"leave_out": ["Nope"]}, "no skill model or column 'Nope'"),
        ({"max_moves": -1}, "0 or more"),
        ({"steps": Table("iris")}, "no student column"),
        ({"steps": course_table(0)[:0]}, "no rows"),
        ({"steps": course_table(0)[:0], "start": "Start"}, "no rows"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        search_kc_model(**{"steps": course_table(0)} | options)


def test_too_many_kcs_to_start_from():
    steps = course_table(0, students=3, items_each=501, start=lambda item, _: f"kc{item}")
    with pytest.raises(InputError, match="2,000 skills at most"):
        search_kc_model(steps, start="Start")


def test_a_search_ended_before_any_move_does_not_claim_that_none_helps():
    for ending in {"stop": lambda: True}, {"max_moves": 0, "held_out": False}:
        finding = search_kc_model(course_table(0), **ending).finding
        assert finding.startswith("The search was ended before its first move")
