"""Measurements on real exercises, for tests and benchmarks."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor, read_programs
from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS


def distinct(programs):
    """The first of each group of duplicates."""
    groups = ASTPatternExtractor()(programs).get_column("Duplicate Group").astype(str)
    return programs[np.sort(np.unique(groups, return_index=True)[1])]


def sheet_exercises(path):
    return [read_programs(path, name) for name in pd.read_csv(path)["Exercise"].unique()]


def differing_in_text(programs):
    """The first of each group of C or Java programs that differ only in comments and spaces."""

    def kept(found):
        return "" if found["comment"] else found[0].replace(" ", "_")

    texts = ["".join(COMMENTS.sub(kept, code).split()) for code in programs.get_column("Code")]
    return programs[~pd.Series(texts).duplicated().to_numpy()]


def splits(programs, seed):
    """Five folds, of whole students where they are known."""
    if "Student" not in programs.domain:
        return StratifiedKFold(5, shuffle=True, random_state=seed).split(programs.X, programs.Y)
    students, names = pd.factorize(programs.get_column("Student"))
    folds = np.random.default_rng(seed).permutation(len(names))[students] % 5
    return [(folds != fold, folds == fold) for fold in range(5)]


def held_out(programs, seed, **options):
    """Accuracy; precision and recall of n-rules; the same of confirmed ones. Five folds, pooled."""
    right, flagged, confirmed = np.zeros((3, len(programs)), bool)
    for train, test in splits(programs, seed):
        model = ABCN2eLearner(**options)(ASTPatternExtractor()(programs[train]))
        rules, coverage = model.rule_table(), model.coverage(programs[test])
        n_rules = rules.get_column("Kind") == "n-rule"
        right[test] = model(programs[test]) == programs.Y[test]
        flagged[test] = coverage[:, n_rules].any(axis=1)
        confirmed[test] = coverage[:, n_rules & (rules.get_column("Confirmed") == "yes")].any(
            axis=1
        )
    wrong = programs.Y == 0
    return [
        right.mean(),
        *(
            value
            for each in (flagged, confirmed)
            for value in (wrong[each].sum() / max(each.sum(), 1), each[wrong].mean())
        ),
    ]


def shuffled(data, seed):
    result = data.copy()
    with result.unlocked():
        result.Y[:] = np.random.default_rng(seed).permutation(data.Y)
    return result
