import pickle

import pytest
from Orange.data import Table

from orangecontrib.edm import ABCN2eLearner, InputError, RuleReview, read_program_sample
from tests.program_tables import program_table

WHOLE = "f = int(input())\nprint((f - 32) * 5 / 9)"
RIGHT = WHOLE.replace("int(input", "float(input")
SILENT = "f = float(input())\nc = (f - 32) * 5 / 9"


def rule(review, summary):
    return [card.summary for card in review.cards].index(summary)


def test_rules_are_grouped_and_put_in_words(model):
    review = RuleReview(model)
    mistake, missing = (
        review.cards[rule(review, text)] for text in ("int(input(?))", "no print(?)")
    )
    assert (mistake.group, missing.group) == ("Mistakes", "Missing pieces")
    assert missing.sentence == "The program lacks a call of print."
    assert review.typical_line(rule(review, "no print(?)"), missing.pieces[0]).startswith("print(")
    assert "Approaches" in {card.group for card in review.cards}


def test_a_stricter_form_is_one_that_covers_nothing_more():
    model = ABCN2eLearner()(read_program_sample("Greatest Absolutist"))
    coverage = RuleReview(model).coverage
    for index, each in enumerate(model.rule_list):
        wider = [
            other
            for other, theirs in enumerate(model.rule_list)
            if other != index
            and theirs.kind == each.kind
            and (coverage[:, other] >= coverage[:, index]).all()
        ]
        assert each.stricter_than in (wider or [None])
    assert any(each.stricter_than is not None for each in model.rule_list)


def test_programs_without_verdicts_get_a_diagnosis_and_the_teachers_hints(model):
    review = RuleReview(model, program_table([WHOLE, SILENT, RIGHT, "print 1"]))
    key = review.cards[rule(review, "int(input(?))")].key
    whole, silent, right, old = review.feedback_table({key: {"name": "Whole", "hint": "98.6?"}})
    assert [whole[name].value for name in ("Mistakes", "Hints", "Remove")] == [
        "Whole",
        "98.6?",
        "Line 1: f = int(input())",
    ]
    assert whole["Message"].value.startswith("Line 1: `int` in `int(input())` holds only whole")
    assert (silent["Remove"].value, silent["Missing"].value) == ("", "a call of print")
    assert (right["Predicted"].value, right["Mistakes"].value) == ("correct", "")
    assert "Python 2" in old["Mistakes"].value
    assert "int(input(" not in review.similar_correct(0)[1]


def test_a_program_that_passed_is_never_told_that_it_is_wrong(model):
    (row,) = RuleReview(model, program_table([WHOLE], [1])).feedback_table()
    assert row["Mistakes"].value == row["Remove"].value == ""


def test_notes_outlast_the_numbering_of_patterns(programs, model):
    keys = [
        review.cards[rule(review, "no print(?)")].key
        for review in (RuleReview(model), RuleReview(ABCN2eLearner()(programs[::2])))
    ]
    assert keys[0] == keys[1]


def test_a_saved_model_has_rules_but_no_programs(model):
    review = RuleReview(pickle.loads(pickle.dumps(model)))
    assert len(review.cards) == len(model.rule_list) and len(review.feedback_table()) == 0


def test_rules_about_other_things_are_refused():
    with pytest.raises(InputError, match="CN2 Rule Viewer"):
        RuleReview(ABCN2eLearner()(Table("iris")))
