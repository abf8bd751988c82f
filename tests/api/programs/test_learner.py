import pickle
import re

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CA, CrossValidation, CrossValidationFeature

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor, InputError, read_program_sample
from orangecontrib.edm.api.tables import with_metas
from tests.program_tables import program_table


def confirmed_mistakes(model):
    rules = model.rule_table()
    return [
        row["Patterns"].value
        for row in rules
        if row["Kind"] == "n-rule" and row["Confirmed"] == "yes"
    ]


def test_the_typical_mistakes_of_the_samples_are_found(model):
    found = confirmed_mistakes(model)
    found += confirmed_mistakes(ABCN2eLearner()(read_program_sample("Greatest Absolutist")))
    assert {
        "has int(input(?))",
        "has ? = input(?)  ∧  lacks float(var)",
        "lacks print(?)",
        "has ? > var",
        "has var > ?",
        "has ? = abs(?)",
        "has max(abs(var))",
    } <= set(found)


def test_the_rule_table_agrees_with_coverage(programs, patterns, model):
    rules, coverage = model.rule_table(), model.coverage(programs)
    assert coverage.dtype == bool and coverage.shape == (len(programs), len(rules))
    is_n_rule = rules.get_column("Kind") == "n-rule"
    flagged, groups = coverage[:, is_n_rule].any(axis=1), patterns.get_column("Duplicate Group")
    for rule, covered, n_rule in zip(rules, coverage.T, is_n_rule, strict=True):
        judged = covered if n_rule else covered & ~flagged
        counts = [len({*groups[judged & (verdict == programs.Y)]}) for verdict in (0, 1)]
        verdict = "incorrect" if n_rule else "correct"
        premise, _, conclusion = rule["Rule"].value.partition(" ⇒ ")
        assert re.fullmatch(r"¬?P\d+( ∧ ¬?P\d+){,2}", premise)
        everyone = [len({*groups[covered & (verdict == programs.Y)]}) for verdict in (0, 1)]
        assert conclusion == f"{verdict} {everyone}"
        assert rule["After n-rules"].value == ("" if n_rule else str(counts))
        assert max(counts) >= 5 and max(counts) > 0.9 * sum(counts)
        assert rule["Submissions (incorrect)"] == (covered & (programs.Y == 0)).sum()
    assert (model(programs)[flagged] == 0).all()
    assert (model(programs)[~flagged & coverage.any(axis=1)] == 1).all()


def test_duplicates_row_order_and_the_order_of_verdicts_change_no_rule(programs, model):
    rows = np.r_[len(programs) - 1 : -1 : -1, [0] * 50]
    other = program_table(
        programs.get_column("Code")[rows], 1 - programs.Y[rows], ("correct", "incorrect")
    )
    learned = ABCN2eLearner()(other)
    assert [*map(str, learned.rule_list)] == [*map(str, model.rule_list)]
    assert (learned(programs) == model(programs)).all()


def test_a_saved_model_takes_raw_programs_and_holds_none(programs, model):
    expected = model(programs, model.Probs)
    saved = pickle.dumps(model)
    assert b"model_written" not in saved and programs.get_column("Code")[0].encode() not in saved
    loaded = pickle.loads(saved)
    assert loaded.instances is None
    assert loaded(programs, loaded.Probs) == pytest.approx(expected)


def test_a_program_that_does_not_parse_meets_no_rule_not_even_of_absence(model):
    new = program_table(["print 'x'", "pass"])
    assert model.coverage(new).any(axis=1).tolist() == [False, True]
    assert model(new)[0] == 0


def test_patterns_are_mined_in_each_fold(programs):
    validate = CrossValidationFeature(feature=programs.domain["Program Fold"], store_models=True)
    results = validate(
        programs, [ABCN2eLearner(permutations=0)], preprocessor=ASTPatternExtractor()
    )
    assert CA(results)[0] > 0.95
    assert len({model.domain.attributes for model in results.models[:, 0]}) == 5


def test_shuffled_verdicts_give_no_rules_and_say_so(programs):
    noise = program_table(
        programs.get_column("Code"), np.random.default_rng(0).permutation(programs.Y)
    )
    model = ABCN2eLearner()(noise)
    assert len(model.rule_table()) == 0 and "nothing beyond chance" in model.notes[0]
    assert model.coverage(programs).shape == (len(programs), 0)
    assert len({*ABCN2eLearner(weigh_uncovered=False)(noise)(programs)}) == 1
    assert {*ABCN2eLearner(permutations=0)(noise).rule_table().get_column("Confirmed")} == {"no"}


def test_patterns_from_a_data_file_never_give_silent_nonsense(programs, patterns, model, tmp_path):
    patterns.save(str(tmp_path / "patterns.tab"))
    reloaded = Table(str(tmp_path / "patterns.tab"))
    assert (model(reloaded) == model(programs)).all()
    learned = ABCN2eLearner()(reloaded)
    assert [*map(str, learned.rule_list)] == [*map(str, model.rule_list)]
    with pytest.raises(InputError, match="saved in a data file"):
        learned(programs)


@pytest.mark.parametrize("name, least", [("titanic", 0.77), ("iris", 0.9), ("heart_disease", 0.75)])
def test_ordinary_tables(name, least):
    data = Table(name)
    assert CA(CrossValidation(k=5)(data, [ABCN2eLearner(permutations=20)]))[0] > least
    model = ABCN2eLearner()(data)
    assert {rule.prediction for rule in model.rule_list} == {*data.Y}
    assert model(data, model.Probs).sum(axis=1) == pytest.approx(1)
    assert model(data[0]) == model(data)[0]


def test_the_majority_can_decide_where_no_rule_applies():
    data = Table("heart_disease")
    model = ABCN2eLearner(weigh_uncovered=False)(data)
    left = ~model.coverage(data).any(axis=1)
    assert {*model(data)[left]} == {np.bincount(data.Y[left].astype(int)).argmax()}


def test_features_are_weighed_even_where_there_is_no_rule():
    """Many weak signs add up, though no three of them make an accurate rule."""
    generator = np.random.default_rng(0)
    classes = generator.integers(2, size=400)
    signs = generator.random((400, 60)) < 0.4 + 0.2 * classes[:, None]
    flags = [DiscreteVariable(f"sign {number}", ("no", "yes")) for number in range(60)]
    data = Table.from_numpy(Domain(flags, DiscreteVariable("y", ("a", "b"))), signs * 1.0, classes)
    model = ABCN2eLearner(max_conditions=1)(data[:200])
    assert not model.rule_list and (model(data[200:]) == classes[200:]).mean() > 0.85


def test_the_extreme_value_correction_lowers_qualities():
    data = Table("heart_disease")
    plain, corrected = (ABCN2eLearner(extreme_value_correction=on)(data) for on in (False, True))
    for model in plain, corrected:
        for rule in (rule for rule in model.rule_list if rule.kind == "n-rule"):
            estimate = (rule.distinct[0] + 20 * rule.prior[0]) / (rule.distinct.sum() + 20)
            assert rule.prior[0] < rule.quality < estimate + 1e-9
            assert (rule.quality == pytest.approx(estimate)) == (model is plain)


def argued(data, row, text):
    return with_metas(data, {"Arguments": [text * (each == row) for each in range(len(data))]})


def test_arguments_with_bounds_shape_a_rule():
    model = ABCN2eLearner()(argued(Table("iris"), 0, "{sepal width >= 3.3, Sepal Length<=}"))
    (rule,) = (rule for rule in model.rule_list if rule.argued)
    assert str(rule).startswith("sepal width ≥ 3.3 ∧ sepal length ≤ 5.1 ⇒ Iris-setosa")


def test_arguments_may_give_patterns_as_code(programs):
    row = next(row for row, code in enumerate(programs.get_column("Code")) if "int(input" in code)
    rules = ABCN2eLearner()(argued(programs, row, "{int(?), not float(?)}")).rule_table()
    (rule,) = (rule for rule in rules if rule["Argued"] == "yes")
    assert rule["Patterns"] == "has int(input(?))  ∧  lacks float(?)"


@pytest.mark.parametrize(
    "text, message",
    [("{colour}", "names no"), ("{sepal width<=1}", "not true"), ("sepal width", "in braces")],
)
def test_a_faulty_argument_is_named(text, message):
    with pytest.raises(InputError, match=f"'Arguments', row 3: .*{message}"):
        ABCN2eLearner()(argued(Table("iris"), 2, text))


def test_data_that_cannot_be_learned_from_is_refused(programs, model):
    codes = programs.get_column("Code")
    for data, message in [
        (programs[programs.Y == 1], "only one class"),
        (programs[[0, 1, 2, 3, -1, -2, -3]], "Too few distinct programs"),
        (programs[:0], "no rows"),
        (program_table(codes, [np.nan] * len(codes)), "can be diagnosed"),
        (Table("housing"), "categorical target"),
    ]:
        with pytest.raises(InputError, match=message):
            ABCN2eLearner()(data)
    with pytest.raises(InputError, match="min_accuracy"):
        ABCN2eLearner(min_accuracy=90)
    with pytest.raises(InputError, match="no column of programs"):
        model.coverage(Table("iris"))


def test_coverage_takes_one_program_as_prediction_does():
    programs = read_program_sample()
    model = ABCN2eLearner(permutations=0)(programs)
    assert model.coverage(programs[-1]).tolist() == model.coverage(programs)[-1].tolist()
