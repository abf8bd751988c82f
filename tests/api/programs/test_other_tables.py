"""Programs in tables that other widgets have read or reshaped."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    InputError,
    RuleReview,
    read_program_sample,
)

learn = ABCN2eLearner(permutations=0)


@pytest.fixture(scope="module")
def sample():
    return read_program_sample()


def graded(sample, good, bad):
    domain = Domain([], DiscreteVariable("Grade", (good, bad)), [sample.domain["Code"]])
    return Table.from_numpy(domain, sample.X[:, :0], 1 - sample.Y, sample[:, "Code"].metas)


def test_mistakes_are_never_those_of_the_good_programs(sample):
    review = RuleReview(learn(graded(sample, "correct", "needs work")))
    assert np.mean(review.predicted_incorrect == (sample.Y == 0)) > 0.95
    with pytest.raises(InputError, match="which value of 'Grade'"):
        RuleReview(learn(graded(sample, "A", "F")))


def test_sparse_patterns_are_reviewed_as_dense_ones(sample):
    patterns = ASTPatternExtractor()(sample)
    sparse, dense = (RuleReview(learn(each)) for each in (patterns.to_sparse(), patterns))
    assert (sparse.coverage == dense.coverage).all()


def test_a_fold_may_be_the_target(sample):
    fold, code = sample.domain["Program Fold"], sample.domain["Code"]
    assert (
        ASTPatternExtractor()(sample.transform(Domain([], fold, [code]))).domain.class_var == fold
    )


def test_the_learner_says_when_it_did_not_use_the_code(sample):
    wider = sample.add_column(ContinuousVariable("Attempt"), np.arange(len(sample)) % 3)
    assert "not its code" in " ".join(learn(wider).notes)
    assert learn(sample).notes == []
