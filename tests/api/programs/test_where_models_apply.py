"""Models on programs of other languages, exercises, years and sizes."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from Orange.evaluation import CA, CrossValidationFeature

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    InputError,
    ProgramWarning,
    pattern_table,
    read_program_sample,
    sample_path,
)
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from tests.program_tables import program_table

C, JAVA = "Smallest and Largest (C)", "Average of the Marks (Java)"


@pytest.fixture(scope="module")
def samples():
    return {title: read_program_sample(title) for title in (C, JAVA)}


@pytest.fixture(scope="module")
def models(samples):
    return {title: ABCN2eLearner()(data) for title, data in samples.items()}


@pytest.mark.parametrize(
    "title, mistake", [(C, "has if (?) { ; }"), (JAVA, 'has System.out.printf("%.2f", …)')]
)
def test_rules_are_learned_and_saved_in_c_and_java(samples, models, title, mistake):
    data, model = samples[title], models[title]
    assert mistake in model.rule_table().get_column("Patterns")
    saved = pickle.dumps(model)
    assert b"Student 0" not in saved
    loaded = pickle.loads(saved)
    assert loaded.rule_table().metas.tolist() == model.rule_table().metas.tolist()
    assert (loaded(program_table(data.get_column("Code"))) == data.Y).mean() > 0.9


def test_a_model_refuses_another_language(samples, models, programs, model):
    unmarked = program_table(samples[JAVA].get_column("Code")[:1])
    for rules, data, message in [
        (models[C], samples[JAVA], "in Java, but .* in C"),
        (models[C], unmarked, "in Java, but .* in C"),
        (pickle.loads(pickle.dumps(models[JAVA])), programs, "in Python, but .* in Java"),
        (model, ASTPatternExtractor()(samples[C]), "in C, but .* in Python"),
    ]:
        with pytest.raises(InputError, match=message):
            rules(data)
    assert models[C](program_table(["int main( {"])).tolist() == [0]


def test_another_exercise_is_noticed_but_a_few_wrong_programs_are_not_taken_for_one(
    programs, model
):
    other, loaded = read_program_sample("Greatest Absolutist"), pickle.loads(pickle.dumps(model))
    with pytest.warns(ProgramWarning, match="another exercise"):
        loaded(other)
    assert "another exercise" in loaded.foreign_note(other[:5])
    with warnings.catch_warnings(action="error"):
        for own in programs, programs[programs.Y == 0], programs[-3:], programs[-1:]:
            loaded(own)


def test_a_program_past_a_size_limit_gets_no_prediction(programs, model):
    good = programs.get_column("Code")[0]
    chain = good + "if f: pass\n" + "elif f: pass\n" * 120
    codes = [good, chain, chain + "elif f: pass\n" * 120, good + "#" * 100_000, "print 1"]
    for new in program_table(codes), program_table(codes, [0] * 5, ("correct", "incorrect")):
        values, chances = model(new), model(new, model.Probs)
        assert np.isnan(values).tolist() == [False, False, True, True, False]
        assert np.isnan(chances).all(axis=1).tolist() == np.isnan(values).tolist()


def test_such_a_program_does_not_stop_test_and_score(programs):
    codes = [*programs.get_column("Code")[::4], "x = 1\n" * 20_000]
    data = ASTPatternExtractor()(program_table(codes, [*programs.Y[::4], 1]))
    validate = CrossValidationFeature(feature=data.domain["Program Fold"])
    assert CA(validate(data, [ABCN2eLearner(permutations=0)]))[0] > 0.7


def test_what_only_one_student_wrote_is_in_no_saved_model(programs):
    own = [f"print('Made by Student 7')\nx = {attempt}" for attempt in range(9)]
    codes = [*programs.get_column("Code")[::4], *own]
    verdicts, students = [*programs.Y[::4], *[0] * 9], [*map(str, range(100, 200)), *["7"] * 9]
    learn = ABCN2eLearner(permutations=0)
    assert b"Student 7" in pickle.dumps(learn(program_table(codes, verdicts)))
    assert b"Student 7" not in pickle.dumps(learn(program_table(codes, verdicts, Student=students)))


def test_last_years_rules_come_back_if_they_still_hold():
    data = read_program_sample("Greatest Absolutist")
    last_year, this_year = data[::2], data[1::2]
    earlier = pickle.loads(pickle.dumps(ABCN2eLearner()(last_year)))

    def mistakes(model):
        covers = model.coverage(this_year).T
        return {
            c.tobytes() for c, r in zip(covers, model.rule_list, strict=True) if not r.prediction
        }

    groups = ASTPatternExtractor()(this_year).get_column("Duplicate Group")
    holding = {
        cover
        for cover in mistakes(earlier)
        if len({*groups[(rows := np.frombuffer(cover, bool))]}) >= 5 and not this_year.Y[rows].any()
    }
    assert not holding <= mistakes(ABCN2eLearner()(this_year))
    assert holding <= mistakes(ABCN2eLearner(earlier=earlier)(this_year))
    flipped = program_table(this_year.get_column("Code"), 1 - this_year.Y)
    assert not mistakes(earlier) & mistakes(ABCN2eLearner(earlier=earlier)(flipped))


def test_of_equal_rules_the_one_on_a_bare_literal_loses():
    right = [f"print(f({i}) * {i + 50})" for i in range(20, 40)]
    # All of the wrong programs have the value 7, and all but one have it as a divisor.
    wrong = [f"print(f({i}) // 7)" for i in range(100, 160)] + ["print(7)"]
    model = ABCN2eLearner(permutations=0)(program_table(right + wrong, [1] * 20 + [0] * 61))
    (condition,) = model.rule_list[0].selectors
    assert pattern_forms(model.domain.attributes[condition.column])[0].size() > 1


def test_a_data_frame_of_programs_will_do(samples, models):
    frame = pd.read_csv(sample_path("average_java_model_written.csv.gz"))
    model = ABCN2eLearner()(frame)
    assert [*map(str, model.rule_list)] == [*map(str, models[JAVA].rule_list)]
    assert (model(frame) == models[JAVA](samples[JAVA])).all()
    assert model.coverage(frame).shape == (len(frame), len(model.rule_list))
    assert "Support (correct)" in pattern_table(ASTPatternExtractor()(frame)).domain


def test_the_learner_says_when_it_is_given_several_exercises():
    course = read_program_sample("A Course of Three Exercises (C)")
    exercises = course.get_column("Exercise")
    learner = ABCN2eLearner(permutations=0, max_conditions=1)
    assert "are of 3 exercises" in " ".join(learner(course[::3]).notes)
    assert "exercises" not in " ".join(learner(course[exercises == exercises[0]]).notes)
