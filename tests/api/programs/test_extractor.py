import pickle
from unittest.mock import patch

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import Table

from orangecontrib.edm import ASTPatternExtractor, InputError, pattern_ranges, pattern_table
from orangecontrib.edm.api.programs.table import pattern_code
from orangecontrib.edm.core.programs.patterns.mining import Corpus
from tests.program_tables import program_table


def column(patterns, text):
    return next(each for each in patterns.domain.attributes if pattern_code(each) == text)


def test_a_column_marks_the_programs_that_have_its_pattern(programs, patterns):
    variable = column(patterns, "int(input(?))")
    expected = ["int(input(" in code for code in programs.get_column("Code")]
    assert (patterns.get_column(variable) == 1).tolist() == expected
    assert pattern_ranges([variable], "x = 1\nint(input())") == [[(6, 18, 2)]]


def test_columns_are_computed_for_other_programs_also_after_saving(programs, patterns):
    domain = pickle.loads(pickle.dumps(patterns.domain))
    many = programs[np.arange(5200) % len(programs)]  # Orange converts 5000 rows at a time
    assert domain == patterns.domain
    assert (patterns.X[np.arange(5200) % len(programs)] == many.transform(domain).X).all()


def test_any_table_with_code_will_do_and_gets_folds(programs, patterns):
    codes = [
        f"# mine\n\n{code}".replace("celsius =", "celsius  =")
        for code in programs.get_column("Code")
    ]
    own = ASTPatternExtractor()(program_table(None, who=["me"] * len(codes), answer=codes))
    assert (own.X == patterns.X).all()
    pairs = zip(own.get_column("Duplicate Group"), own.get_column("Program Fold"), strict=True)
    assert len({*pairs}) == len({*own.get_column("Duplicate Group")}) < len(own)


def test_extracting_twice_changes_nothing(patterns):
    again = ASTPatternExtractor()(patterns)
    assert (again.X == patterns.X).all() and again.domain == patterns.domain


def test_a_program_that_does_not_parse_has_missing_values(patterns):
    found = program_table(["print 1", "pass"]).transform(patterns.domain)
    assert np.isnan(found.X[0]).all() and not found.X[1].any()
    assert [error[:6] for error in found.get_column("Parse Error")] == ["Line 1", ""]


def test_the_pattern_table_counts_distinct_programs(patterns):
    table = pattern_table(patterns)
    row = table[table.get_column("Pattern").tolist().index("int(input(?))")]
    having = patterns.get_column(row["Id"].value) == 1
    assert row["Support (incorrect)"] == len({*patterns.get_column("Duplicate Group")[having]})
    assert row["Support (correct)"] == 0
    assert row["S-expression"] == "(Call[int] (args0 (Call[input] (func Name[input]))))"
    assert "(Call[int] (func Name[int]))" in row["Merged With"].value


def test_other_learners_parse_new_programs_once(programs, patterns):
    model = LogisticRegressionLearner()(patterns)
    new = program_table(programs.get_column("Code")[::7])
    with patch.object(Corpus, "of", wraps=Corpus.of) as parse:
        assert (model(new) == programs.Y[::7]).mean() > 0.9
    assert parse.call_count == 1


@pytest.mark.parametrize("name", ["iris", "zoo"])
def test_a_table_without_code_is_refused(name):
    with pytest.raises(InputError, match="no column of programs"):
        ASTPatternExtractor()(Table(name))
