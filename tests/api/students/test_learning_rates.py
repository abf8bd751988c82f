import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from Orange.data import DiscreteVariable
from scipy.special import expit, logit

from orangecontrib.edm import IAFMLearner, InputError, compare_student_models, mastery, to_frame
from orangecontrib.edm.api.students.groups import group_columns, trait_columns
from orangecontrib.edm.api.tables import with_metas
from tests.experiments import experiment
from tests.kc_tables import course_table, without_columns
from tests.step_tables import typed_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DATA = experiment(0, students=60, effect=(0, 0.2)).data
STUDENT, KC, EARLIER = np.indices((60, 6, 8)).reshape(3, -1)


@pytest.fixture(scope="module")
def model():
    return IAFMLearner("Condition")(DATA)


def regrouped(codes, names=("a", "b", "c")):
    column = np.array(names, dtype=object)[np.asarray(codes, dtype=int)]
    return with_metas(DATA, {"Condition": column}, replace=True)


def test_an_effect_on_the_rate_is_found_and_none_on_the_start(model):
    effects = to_frame(model.effect_table()).set_index("Term")
    assert list(effects.index) == ["Intercept", "Slope", "Intercept: b", "Slope: b"]
    assert 0 < effects["95% Low"]["Slope: b"] < 0.2 < effects["95% High"]["Slope: b"]
    assert ((effects["p"] < 0.05) == (effects["95% Low"] * effects["95% High"] > 0)).all()
    assert model.finding().startswith("Students in 'b' learn faster than in 'a', by 0.")
    assert "no clear difference in starting level" in model.explanation()[1]


def test_the_tries_needed_bring_each_line_to_the_target():
    model = IAFMLearner("Condition", target=0.7)(DATA)
    for table in model.student_table(), model.kc_table():
        start, rate, tries = map(table.get_column, ("Start", "Rate", "Tries Needed"))
        assert_allclose(expit(logit(start) + rate * tries)[tries > 0], 0.7)
        assert (np.isnan(tries) == (np.maximum(start, expit(logit(start) + rate * 7)) < 0.7)).all()
    faster = to_frame(model.group_table()).iloc[1]
    assert faster["Tries Low"] < faster["Tries Needed"] < faster["Tries High"]
    observed = [DATA.Y[(STUDENT % 2 == 1) & (each == EARLIER)].mean() for each in range(8)]
    assert np.interp(faster["Tries Needed"], range(8), observed) == pytest.approx(0.7, abs=0.05)


def test_starts_are_means_of_the_fitted_first_tries(model):
    first = model.chances(DATA)[0][EARLIER == 0].reshape(60, 6)
    assert_allclose(model.student_table().get_column("Start"), first.mean(axis=1), atol=1e-5)
    assert_allclose(model.kc_table().get_column("Start"), first.mean(axis=0), atol=1e-5)
    groups = to_frame(model.group_table())
    assert_allclose(groups["Start"], [first[::2].mean(), first[1::2].mean()], atol=1e-5)
    observed = DATA.Y[EARLIER == 0].reshape(30, 2, 6).mean(axis=(0, 2))
    assert_allclose(groups["Observed Start"], observed)
    later = IAFMLearner()(DATA[EARLIER > 1]).group_table()
    assert_allclose(later.get_column("Start"), expit(later.get_column("Intercept (logit)")))


def test_a_true_straight_line_stays_straight(model):
    assert model.shape == "straight" and "a straight line in" in " ".join(model.explanation())
    assert [IAFMLearner()(experiment(seed).data).shape for seed in range(10)] == ["straight"] * 10


def test_a_difference_in_jumps_is_not_taken_for_one_in_starts():
    data = experiment(0, students=200, jumps=(0.6, 1.6)).data
    model = IAFMLearner("Condition")(data)
    effects = to_frame(model.effect_table()).set_index("Term")
    assert model.shape == "jump" and "gain more from the first try" in model.finding()
    assert effects["95% Low"]["Jump: b"] < 1 < effects["95% High"]["Jump: b"]
    assert effects["p"]["Intercept: b"] > 0.05
    straight = IAFMLearner("Condition", shape="straight")(data)
    assert straight.effect_table().get_column("p")[2] < 0.05
    assert "misses the first tries" in " ".join(straight.explanation())


def test_a_curve_that_flattens_is_found_with_its_rate():
    data = experiment(0, students=200, tries=16, practice=lambda t: 4 * np.log2(1 + t)).data
    model = IAFMLearner()(data)
    assert model.shape == "log" and "as tries double" in model.finding()
    assert model.group_table().get_column("Rate") == pytest.approx(0.6, abs=0.15)


def with_pretest(seed):
    """Those in "b" had the higher pretest, which alone makes them start higher."""
    data, _, lines = experiment(seed, students=100, effect=(0.8, 0))
    pretest = (50 + 10 * lines[:, 0]).repeat(48)
    return with_metas(data, {"Pretest": pretest, "Class": np.arange(4800.0) // 96 % 3})


def test_adjusting_for_a_pretest_removes_the_difference_that_it_explains():
    data = with_pretest(1)
    assert "start higher" in " ".join(IAFMLearner("Condition")(data).explanation())
    model = IAFMLearner("Condition", adjust_for=["Pretest", "Class"])(data)
    effects = to_frame(model.effect_table()).set_index("Term")
    assert [*effects.index[4::2]] == [
        f"Intercept: {trait}" for trait in ("Pretest", "Class = 1", "Class = 2")
    ]
    for term, truth in ("Intercept: b", 0), ("Intercept: Pretest", 0.1):
        assert effects["95% Low"][term] < truth < effects["95% High"][term]
    assert "adjusted for Pretest" in " ".join(model.explanation())
    assert (
        np.corrcoef(model.fit.student_lines[:, 0], data.get_column("Pretest")[::48].astype(float))[
            0, 1
        ]
        > 0.95
    )
    assert_allclose(model.chances(data)[0].mean(), data.Y.mean(), atol=0.005)
    assert trait_columns(data) == ["Condition", "Pretest", "Class"]


def test_a_typed_pretest_is_a_number_and_absentees_are_reported():
    marks = np.array(["abs", *(f"{mark % 17},5%" for mark in range(59))], dtype=object)
    model = IAFMLearner(adjust_for="Pretest")(with_metas(DATA, {"Pretest": marks[STUDENT]}))
    assert len(model.effect_table()) == 4 and "48 rows with no" in model.notes()[0]


def test_the_reference_is_named_or_else_the_first_category(model):
    slope = model.effect_table().get_column("Estimate")[3]
    categories = {DiscreteVariable("Condition", ("b", "a")): 1.0 - STUDENT % 2}
    for other in (
        IAFMLearner("Condition", "b")(DATA),
        IAFMLearner("Condition")(with_metas(DATA, categories, replace=True)),
    ):
        assert other.effect_table().get_column("Estimate")[3] == pytest.approx(-slope, abs=1e-3)
        assert "in 'a' learn slower than in 'b'" in other.finding()


def test_spelling_makes_no_new_group_and_rows_with_none_are_reported():
    model = IAFMLearner("Condition")(regrouped(STUDENT % 4, ("a", "b", "A ", "")))
    assert list(model.group_table().get_column("Students")) == [30, 15]
    assert model.notes() == ["Not fitted: 720 rows with no student, skill, outcome or 'Condition'."]


def test_numbered_groups_come_in_order_and_missing_ones_are_left_out():
    data = regrouped(STUDENT % 6, ("10", "2", "none", "NA", "?", "1"))
    assert list(IAFMLearner("Condition")(data).fit.groups) == ["1", "2", "10", "none"]
    assert list(IAFMLearner("Condition", 2.0)(data).fit.groups) == ["2", "1", "10", "none"]


def test_new_data_may_spell_groups_otherwise_or_lack_them(model):
    swapped = model.chances(regrouped(1 - STUDENT % 2))[0]
    assert_allclose(model.chances(regrouped(STUDENT % 2, ("B", "A")))[0], swapped)
    assert_allclose(model.chances(regrouped(0 * STUDENT, ("",)))[0], model.chances(DATA)[0])
    assert model.chances(regrouped(STUDENT % 3))[1] == [
        "iAFM has no effect for 'c' in 'Condition'."
    ]


def test_mastery_keeps_students_who_have_no_group():
    data = regrouped(STUDENT % 3, ("a", "b", ""))
    assert len(mastery(IAFMLearner("Condition")(data), data)) == 60 * 6


def test_a_tiny_group_does_not_silence_the_others():
    data = regrouped(np.where(STUDENT < 2, 2, STUDENT % 2))
    model = IAFMLearner("Condition")(data)
    assert model.finding().startswith("Students in 'b' learn faster than in 'a'")
    assert "'c' is not judged, as it has only 2 students." in model.explanation()
    assert IAFMLearner("Condition", "c")(data).finding().endswith("Compare against another group.")


def test_a_group_that_never_errs_again_gets_no_interval_or_p():
    data = DATA.copy()
    with data.unlocked():
        data.Y[(STUDENT % 2 == 1) & (EARLIER > 0)] = 1
    model = IAFMLearner("Condition")(data)
    assert model.finding().startswith("No learning rate can be measured")
    assert to_frame(model.effect_table())[["95% Low", "p"]].isna().all(axis=None)
    assert np.isnan(model.student_table().get_column("Rate Low")).all()
    model.figure().savefig(io.BytesIO(), format="svg")


def test_part_marks_that_count_as_wrong_are_pointed_out(model):
    is_part = (DATA.Y == 0) & (KC < 3)
    marked = with_metas(DATA, {"Score": DATA.Y + is_part / 2}, replace=True)
    sentence = f"Part marks count as wrong here ({is_part.mean():.0%} of the answers)"
    assert sentence in " ".join(IAFMLearner()(marked).explanation())
    assert "Part marks" not in " ".join(model.explanation())


def test_one_skill_gives_no_interval_for_the_spread_among_skills():
    limits = IAFMLearner()(DATA[KC == 0]).spread_table().get_column("95% High")
    assert list(np.isnan(limits)) == [False, False, True, True]


def test_several_groups_allow_for_their_comparisons():
    model = IAFMLearner("Condition")(regrouped(STUDENT // 2 % 3))
    assert len(model.effect_table()) == 6
    assert model.finding().startswith("No group's learning rate clearly differs")


def covered(**options):
    """How often, in 40 small experiments, each interval holds the true effect."""
    effect, count = np.array([0.3, 0.1]), 0
    for seed in range(40):
        data = experiment(seed, students=20, kcs=4, effect=effect, **options).data
        table = IAFMLearner("Condition")(data).effect_table()[2:]
        count += (table.get_column("95% Low") < effect) & (effect < table.get_column("95% High"))
    return count


def test_intervals_cover_a_true_effect():
    assert (covered() >= 35).all()


def test_a_crossover_whose_effect_differs_among_students_is_not_misjudged():
    assert (covered(crossover_spread=(1.5, 0.3)) >= 35).all()
    model = IAFMLearner("Condition")(experiment(0, crossover_spread=(1.5, 0.3)).data)
    assert "read as a crossover: 28 students" in " ".join(model.explanation())
    assert {*model.student_table().get_column("Group")} == {"a, b"}


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ((STUDENT + EARLIER // 4) % 2, "changes while a skill is being practised, for 60 students"),
        (DATA.Y, "changes while a skill"),
        (KC % 2, "no skill in common"),
        (KC > STUDENT % 5, "Every student who changes 'Condition' starts in 'a'"),
        (0 * STUDENT, "'a' throughout"),
    ],
)
def test_groups_that_cannot_be_compared_are_refused_by_cause(codes, message):
    with pytest.raises(InputError, match=message):
        IAFMLearner("Condition")(regrouped(codes))


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"by": "Class"}, DATA, "no column 'Class'. Its columns of groups are: Condition"),
        ({"by": "Anon Student Id"}, DATA, "has 60 values"),
        ({"by": "Condition", "reference": "z"}, DATA, "no group 'z'"),
        ({"by": "Condition"}, DATA[(STUDENT % 2 == 0) | (DATA.Y == 1)], "in 'b' is correct"),
        ({}, DATA[EARLIER == 0], "tried any skill twice"),
        ({"shape": "bent"}, DATA, "no shape 'bent'"),
        ({"shape": "jump"}, DATA[EARLIER < 2], "tried any skill three times"),
        ({"adjust_for": "Age"}, DATA, "Cannot adjust for 'Age'.*has Condition"),
        ({"adjust_for": "Item"}, DATA, "one value for each student"),
        ({"adjust_for": "Anon Student Id"}, DATA, "it has 60 values"),
        ({"by": "Condition", "adjust_for": "Condition"}, DATA, "follows from the groups"),
        ({"target": 80}, DATA, "between 0 and 1"),
    ],
)
def test_bad_input(options, data, message):
    with pytest.raises(InputError, match=message):
        IAFMLearner(**options)(data)


def test_too_few_students_get_no_interval_and_few_get_a_caution():
    model = IAFMLearner("Condition")(regrouped(STUDENT < 2))
    assert "too few students to judge: 'b' has 2 students" in model.finding()
    assert list(np.isnan(model.effect_table().get_column("p"))) == [False, False, True, True]
    assert "With only 6 students" in " ".join(IAFMLearner()(DATA[STUDENT < 6]).explanation())


@pytest.mark.parametrize("outcomes", ["0011", "0101", "10"])
@pytest.mark.parametrize("students", [1, 4])
def test_tiny_logs_of_one_skill_give_finite_values(outcomes, students):
    rows = [(f"s{who}", "kc", int(outcome)) for who in range(students) for outcome in outcomes]
    model = IAFMLearner()(typed_table(rows))
    assert np.isfinite(model.effect_table().get_column("Estimate")).all()
    assert "nan" not in " ".join([model.finding(), *model.explanation()])


def test_students_who_are_always_right_or_always_wrong_get_no_verdict():
    rows = [(f"s{who}", kc, who % 2) for who in range(10) for kc in "ab" * 4]
    model = IAFMLearner()(typed_table(rows))
    assert model.finding().startswith("No learning rate can be measured")
    assert {*model.student_table().get_column("Stands Out")} == {""}


def test_a_fixed_order_of_questions_is_pointed_out():
    assert "same order" in IAFMLearner()(DATA).explanation()[-1]
    assert "same order" not in " ".join(IAFMLearner()(course_table(0)).explanation())


def test_a_variance_of_zero_is_said_and_singles_nobody_out():
    answers = [*zip("ab" * 6, [0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0], strict=True)]
    model = IAFMLearner()(
        typed_table([(f"s{s}", *answer) for answer in answers for s in range(12)])
    )
    assert list(model.spread_table().get_column("SD")[:2]) == [0, 0]
    assert model.explanation()[0].count("the variance is estimated at 0") == 2
    assert {*model.student_table().get_column("Stands Out")} == {""}


def test_students_who_stand_out_really_do():
    data, typical, lines = experiment(1, students=40, kcs=12, tries=12, student_spread=(1, 0.2))
    verdicts = IAFMLearner()(data).student_table().get_column("Stands Out")
    for words, term, sign in (
        ("higher", 0, 1),
        ("lower", 0, -1),
        ("faster", 1, 1),
        ("slower", 1, -1),
    ):
        named = [f" {words}" in verdict for verdict in verdicts]
        assert sum(named) >= 4 and (sign * (lines - typical)[named, term] > 0).mean() > 0.85


def test_a_saved_model_tells_the_same_and_needs_no_column_of_groups(model):
    again = pickle.loads(pickle.dumps(model))
    assert again.explanation() == model.explanation()
    assert to_frame(again.student_table()).equals(to_frame(model.student_table()))
    plain = without_columns(DATA, "Condition")
    assert_allclose(again(plain, again.Probs), model(DATA, model.Probs))


def test_groups_help_to_predict_new_students():
    learners = [IAFMLearner(), IAFMLearner("Condition")]
    without, with_groups = compare_student_models(DATA, learners).get_column("Student CV")
    assert with_groups < without


def test_a_column_of_names_is_no_column_of_groups():
    few = DATA[STUDENT < 4]
    named = with_metas(few, {"Name": few.get_column("Anon Student Id")})
    assert group_columns(named) == {"Condition": ["a", "b"]}


def test_the_figure_shows_each_group_and_student_and_saves():
    figure = IAFMLearner("Condition")(regrouped(STUDENT % 2, ("$a_$", "b"))).figure()
    curves, starts, _ = figure.axes
    assert len(curves.get_legend().get_texts()) == 2
    assert [len(dots.get_offsets()) for dots in curves.collections[1::2]] == [8, 8]
    colors = [line.get_color() for line in curves.get_legend().get_lines()]
    assert colors == [line.get_color() for line in curves.lines[1:]] and len({*colors}) == 2
    assert sum(len(dots.get_offsets()) for dots in starts.collections) == 60
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue() and b"/FontFile2" in pdf.getvalue()
    assert figure._repr_png_().startswith(b"\x89PNG")  # so that it shows in a notebook


@pytest.mark.parametrize(("jumps", "shape"), [((0, 0), "straight"), ((1, 1), "jump")])
def test_a_large_log_gets_its_shape_from_a_sample_and_is_fitted_whole(jumps, shape):
    model = IAFMLearner("Condition")(experiment(0, students=1000, jumps=jumps).data)
    assert model.shape == shape and model.fit.steps == 48_000
