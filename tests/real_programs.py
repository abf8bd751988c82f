"""Measurements on real exercises, for tests and benchmarks."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor, InputError, read_programs
from orangecontrib.edm.api.programs.table import table_language
from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS
from orangecontrib.edm.core.programs.languages.outline import Unreadable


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


def bag_of_paths(training, unseen):
    """The plain baseline: logistic regression on leaves and on paths of one to three node types."""
    language = table_language(training)

    def paths(code):
        try:
            outline = language.outline(code)
        except Unreadable:
            return ["does not parse"]
        found = [head for head in outline.heads if head.startswith(("Literal", "Name"))]
        for node in range(len(outline.heads)):
            path = ""
            for _ in range(3):
                if node >= 0:
                    path += " " + outline.heads[node].partition("[")[0]
                    found.append(path)
                    node = outline.parents[node]
        return found

    bag = CountVectorizer(analyzer=paths, binary=True)
    model = make_pipeline(bag, LogisticRegression(max_iter=1000))
    return model.fit(training.get_column("Code"), training.Y).predict(unseen.get_column("Code"))


def small_classes(programs, seed, count, students=20):
    """Masks of the programs of a few students, and of all the others'."""
    authors, generator = programs.get_column("Student"), np.random.default_rng(seed)
    for _ in range(count):
        chosen = np.isin(authors, generator.permutation(np.unique(authors))[:students])
        yield chosen, ~chosen


def beside_the_bag(programs, cuts, **options):
    """For each unseen program: whether the rules' model and the bag of paths are right about it,
    and whether no rule applies."""
    found = []
    for train, test in (cut for cut in cuts if cut[1].any()):
        training, unseen = programs[train], programs[test]
        try:
            model = ABCN2eLearner(**options)(training)
        except InputError:  # The class is too small, or all of it passed.
            continue
        guesses = model(unseen), bag_of_paths(training, unseen)
        found.append([*(each == unseen.Y for each in guesses), ~model.coverage(unseen).any(axis=1)])
    return np.hstack(found) if found else np.zeros((3, 0), bool)
