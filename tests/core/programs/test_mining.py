import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.patterns import mining
from orangecontrib.edm.core.programs.patterns.mining import Corpus, find, grouped_folds, mine
from tools.make_program_samples import EXERCISES, generate

CODES = [code for code, _ in generate(*EXERCISES["Greatest Absolutist"], seed=5, count=80)]


def mined(codes, **options):
    return mine(
        Corpus.of(codes), **{"min_support": 5, "local": True, "max_patterns": 999} | options
    )


def test_patterns_are_common_and_their_columns_distinct():
    found = mined(CODES)
    assert found.present.sum(axis=0).min() == 5
    assert np.unique(found.present, axis=1).shape == found.present.shape
    assert (find(Corpus.of(CODES), found.patterns) == found.present).all()
    for column, others in enumerate(found.equivalents):
        assert all(max(other.size(), 3) >= found.patterns[column].size() for other in others)
    others = [(column, each[-1]) for column, each in enumerate(found.equivalents) if each]
    columns, patterns = zip(*others, strict=True)
    assert (find(Corpus.of(CODES), patterns) == found.present[:, columns]).all()


def test_order_duplicates_and_batches_change_nothing(monkeypatch):
    expected = mined(CODES).patterns
    monkeypatch.setattr(mining, "_FOREST_NODES", 200)
    assert mined(CODES[::-1] + [code + "# again" for code in CODES] + ["("]).patterns == expected


def test_past_the_limit_the_most_even_patterns_stay():
    everything, few = mined(CODES), mined(CODES, max_patterns=10)
    assert few.left_out == len(everything.patterns) - 10
    unevenness = [np.sort(abs(each.present.mean(axis=0) - 0.5))[:10] for each in (everything, few)]
    assert unevenness[0] == pytest.approx(unevenness[1])


def test_too_few_programs_are_refused():
    with pytest.raises(InputError, match=r"Too few programs.* there are 1\. 1 do not parse"):
        mined(["x = 1"] * 9 + ["print 1"])


@given(st.lists(st.tuples(*[st.sampled_from(["", *"abcdefghij"])] * 2, st.booleans()), min_size=1))
def test_rows_that_share_a_label_share_a_fold(rows):
    shapes, students, classes = (np.array(column, object) for column in zip(*rows, strict=True))
    folds = grouped_folds(classes.astype(float), shapes, students)
    for labels in (shapes, students):
        assert all(len({*folds[labels == label]}) == 1 for label in {*labels} - {""})
    assert {*folds} == {*range(folds.max() + 1)}


def test_folds_are_even_in_each_class():
    classes = np.arange(100) < 30
    folds = grouped_folds(classes * 1.0, np.arange(100).astype(str))
    assert np.bincount(folds[classes]).tolist() == [6] * 5
    assert np.bincount(folds).tolist() == [20] * 5
