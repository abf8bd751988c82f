import numpy as np
import pytest

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    RuleReview,
    pattern_ranges,
    pattern_table,
    read_programs,
)
from tests.real_programs import differing_in_text, distinct, held_out, shuffled

# Correct, wrong and distinct programs; the last as counted by a separate implementation.
COUNTS = [(768, 575, 752), (291, 435, 474), (546, 308, 355), (419, 357, 404), (418, 108, 290)]


@pytest.fixture(scope="module")
def exercises(shared_data):
    return [read_programs(shared_data / "programs" / f"nus_{n}.zip") for n in range(1, 6)]


def test_programs_and_duplicates_are_counted(exercises):
    found = [((each.Y == 1).sum(), (each.Y == 0).sum(), len(distinct(each))) for each in exercises]
    assert found == COUNTS


def test_rules_hold_on_programs_that_they_have_not_seen(exercises):
    """One split, so the limits allow for its luck. The benchmark checks the targets themselves."""
    scores = np.mean([held_out(distinct(each), seed=0) for each in exercises], axis=0)
    assert (scores > [0.8, 0.83, 0.68, 0.88, 0.47]).all(), scores


@pytest.mark.parametrize(
    "sheet, exercise, mistake",
    [("c_cpack", "lab02_ex02", r'has printf("%d\n%d", …)'), ("java_progpedia", "p45", "long")],
)
def test_c_and_java_rules_find_the_real_mistake(shared_data, sheet, exercise, mistake):
    """A missing final newline; and counting in an int, which overflows."""
    programs = read_programs(shared_data / "programs" / f"{sheet}.csv.gz", exercise)
    assert mistake in " ".join(ABCN2eLearner()(programs).rule_table().get_column("Patterns")[:3])
    assert held_out(differing_in_text(programs), seed=0, permutations=20)[0] > 0.83


def test_shuffled_verdicts_seldom_give_rules(exercises):
    patterns = [ASTPatternExtractor()(each) for each in exercises]
    models = [ABCN2eLearner()(shuffled(each, seed)) for each in patterns for seed in range(4)]
    assert sum(bool(model.rule_list) for model in models) <= 2


def test_every_rule_can_be_shown_in_a_program(exercises):
    for programs in exercises:
        review = RuleReview(ABCN2eLearner(permutations=0)(programs))
        assert all(pattern_table(review.data).get_column("Meaning"))
        assert len(review.feedback_table()) == len(programs)
        for rule, card in enumerate(review.cards):
            code = review.programs[review.covered(rule)[0]].code
            ranges = pattern_ranges([piece.variable for piece in card.pieces], code)
            assert [*map(bool, ranges)] == [piece.present for piece in card.pieces]
