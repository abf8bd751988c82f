from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.rules.condition import (
    Condition,
    evaluate,
    numeric_conditions,
    split_arguments,
)
from orangecontrib.edm.core.rules.recipe import Recipe
from orangecontrib.edm.core.rules.search import Limits, Search, likelihood_ratio

WIDTH = 30


def flags(seed, rows=300, width=WIDTH):
    return np.random.default_rng(seed).random((rows, width)) < 0.4


def learn(present, wrong, **options):
    """Condition i is the presence of column i, and `WIDTH` + i its absence."""
    absence = np.arange(2 * present.shape[1]) >= present.shape[1]
    return Recipe(np.hstack([present, ~present]), absence, (~wrong) * 1, **options).learn()


def of_class(learned, target):
    return [set(rule.conditions) for rule in learned.rules if rule.target == target]


def is_admissible(holds, rule, targets):
    def counts(conditions):
        covered = holds[:, list(conditions)].all(axis=1)
        return (covered & targets).sum(), (covered & ~targets).sum()

    p, n = counts(rule)
    without = [counts({*rule} - {each}) for each in rule]
    return (p >= 5 and p > 9 * n) and all(
        p * all_n > n * all_p
        and likelihood_ratio(p, n, all_p, all_n) >= chi2.isf(0.05 / len(rule), 1)
        for all_p, all_n in without
    )


@given(st.integers(0, 10**6))
def test_a_wide_beam_finds_what_trying_every_rule_finds(seed):
    holds, noise = flags(seed, 150, 6), flags(seed + 1, 150, 4).all(axis=1)
    targets = (holds[:, 0] & holds[:, 1]) ^ noise

    def ranking(p, n, _length=0):
        return (p + 1) / (p + n + 2)

    def quality(rule):
        covered = holds[:, list(rule)].all(axis=1)
        return ranking((covered & targets).sum(), (covered & ~targets).sum()) - 0.005 * len(rule)

    best = Search(holds, Limits(beam_width=200)).best(targets, ~targets, 2, ranking, np.zeros(6))
    rules = [rule for size in (1, 2) for rule in combinations(range(6), size)]
    admissible = [rule for rule in rules if is_admissible(holds, rule, targets)]
    assert (best and quality(best)) == max(map(quality, admissible), default=None)
    assert best is None or is_admissible(holds, best, targets)


@pytest.mark.parametrize("correction", [False, True])
def test_planted_rules_are_found_in_their_stages(correction):
    present = flags(0)
    wrong = (present[:, 0] & present[:, 1]) | (present[:, 2] & ~present[:, 3] & ~present[:, 4])
    learned = learn(present, wrong, extreme_value_correction=correction)
    confirmed = [set(r.conditions) for r in learned.rules if r.confirmed and r.target == 0]
    assert {0, 1} in confirmed and {2, WIDTH + 3, WIDTH + 4} in confirmed
    order = [rule.confirmed for rule in learned.rules]
    assert order == sorted(order, reverse=True)


def test_p_rules_are_judged_on_what_no_n_rule_covers():
    present = flags(1, 600)
    wrong = present[:, 0] | (~present[:, 1] & flags(2, 600)[:, 0])
    assert (~wrong[present[:, 1]]).mean() < 0.7
    learned = learn(present, wrong)
    assert of_class(learned, 1)[0] == {1}
    assert all(max(rule) < WIDTH for rule in of_class(learned, 1))


def test_there_are_approaches_even_when_n_rules_explain_every_failure():
    present = flags(3)
    assert of_class(learn(present, ~(present[:, 0] | present[:, 1])), 1) in ([{0}, {1}], [{1}, {0}])


def test_noise_gives_rules_only_without_the_correction():
    cases = [(flags(seed, 120, 80), flags(seed + 99, 120)[:, 0]) for seed in range(20)]
    assert sum(bool(learn(*case, permutations=0).rules) for case in cases) >= 15
    assert sum(bool(learn(*case).rules) for case in cases) <= 2


def test_an_argument_decides_between_explanations_that_fit_equally():
    present = flags(4)
    present[:, 5] = wrong = present[:, 0] & present[:, 1]
    example = wrong.argmax()
    assert of_class(learn(present, wrong), 0) == [{5}]
    learned = learn(present, wrong, arguments={example: [(0,)]}, limits=Limits())
    (rule,) = (rule for rule in learned.rules if rule.target == 0)
    assert (rule.conditions[0], rule.searched, learned.unexplained) == (0, 1, [])


def test_an_argument_that_leads_nowhere_is_reported():
    present = flags(5)
    example = (present[:, 0] & present[:, 7]).argmax()
    options = {"arguments": {example: [(7,)]}, "limits": Limits(max_conditions=1)}
    assert learn(present, present[:, 0], **options).unexplained == [example]


def test_arguments_are_split_outside_brackets():
    assert split_arguments("{a, max(?, 2)}, {b<=2}") == [["a", "max(?, 2)"], ["b<=2"]]
    for text in ("a", "{a", "{}", "~{a}", "{a}}{"):
        with pytest.raises(InputError):
            split_arguments(text)


@given(st.text("{}(),a ~"))
def test_any_text_gives_arguments_or_an_error(text):
    try:
        assert all(reason for reasons in split_arguments(text) for reason in reasons)
    except InputError as error:
        assert str(error)


def test_a_missing_value_passes_no_condition():
    conditions = [Condition(0, op, 1) for op in ("==", "!=", "<=", ">=")]
    holds = evaluate(conditions, np.array([[np.nan], [2]]))
    assert holds.tolist() == [[False] * 4, [False, True, False, True]]


def test_thresholds_lie_between_values_and_are_few():
    assert {each.value for each in numeric_conditions(0, np.array([1, 2, 2, np.nan, 4]))} == {
        1.5,
        3,
    }
    assert len(numeric_conditions(0, np.arange(1000.0))) == 64
