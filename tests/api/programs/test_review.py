import pickle
from copy import copy
from dataclasses import replace

import pytest
from Orange.data import Table

from orangecontrib.edm import (
    ABCN2eLearner,
    InputError,
    RuleReview,
    course_feedback,
    read_feedback_kit,
    read_program_sample,
)
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.programs.reference import rule_cards
from orangecontrib.edm.core.programs.feedback.diagnosis import RuleShape, diagnose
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
    assert whole["Message"].value.startswith("Line 1: The `int` in `int(input())` holds only")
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


def test_advice_is_the_same_from_a_saved_model(programs, model):
    some = programs[::5]
    live, saved = (RuleReview(each, some) for each in (model, pickle.loads(pickle.dumps(model))))
    assert (live.feedback_table().metas == saved.feedback_table().metas).all()
    assert live.feedback_table().get_column("Remove").any()
    assert [card.sentence for card in live.cards] == [card.sentence for card in saved.cards]


def test_every_rule_is_listed_but_only_what_near_programs_agree_on_is_advised():
    holders = {0: set(), 1: {0, 1, 2, 3}, 2: {0, 9}, 3: {0, 1, 2}}
    rules = {
        0: RuleShape(True, [0, 3], [1, 2]),
        1: RuleShape(True, [3], []),
        2: RuleShape(False, [2], []),
    }
    covered, has = [True, True, False], [1, 0, 0, 1]
    found = diagnose(rules, covered, has, [0, 1, 2, 3, 4], holders)
    assert found == ([0, 1], None, [0], [1], [])
    assert diagnose(rules, covered, has, [], holders) == ([0, 1], None, [], [], [])


def test_a_rare_negation_is_an_exception(model):
    review = RuleReview(model, program_table([WHOLE]))
    has, lacks = (review.cards[rule(review, text)] for text in ("int(input(?))", "no print(?)"))
    both = copy(model)
    both.rule_list = [replace(has.rule, selectors=has.rule.selectors + lacks.rule.selectors)]
    (usual,), (rare,) = (rule_cards(both, {lacks.pieces[0].column: share}) for share in (0.9, 0.1))
    assert (usual.group, rare.group) == ("Missing pieces", "Mistakes")
    assert usual.sentence.endswith("but lacks a call of print.")
    assert rare.sentence.endswith("A program with a call of print is an exception.")


def test_a_hint_follows_its_rule_into_another_form(programs, model):
    review = RuleReview(model, programs[::4])
    at = rule(review, "no print(?)")
    other_form = pattern_forms(review.cards[at].pieces[0].variable)[-1].s_expression()
    notes = {f"n-rule: ¬{other_form}": {"hint": "Show it."}, "n-rule: (Gone)": {"hint": "?"}}
    assert review.cards[at].key not in notes
    assert review.notes_by_rule(notes) == {at: {"hint": "Show it."}}


def test_a_hint_on_a_rule_reaches_the_page_also_through_a_saved_kit(model, tmp_path):
    review = RuleReview(model)
    key = review.cards[rule(review, "no print(?)")].key
    review.kit({key: {"hint": "Can anyone see it?"}}).save(tmp_path / "kit.json")
    table = program_table([SILENT, WHOLE], [0, 0], Student=["Ann", "Bo"])
    course = course_feedback(table, [read_feedback_kit(tmp_path / "kit.json")])
    pages = course.write_pages(tmp_path / "pages")
    assert ["Can anyone see it?" in page.read_text("utf-8") for page in pages] == [True, False]
