"""Wrong keys, tagged misconceptions and suggested sets, in classes of 28; and their speed."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from orangecontrib import edm
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    seconds,
    timing,
)
from tests.given_answers import (
    CLASS_SIZE,
    REAL_TESTS,
    answers_of,
    drawn_class,
    keyed_as,
    real_test,
    simulated_choices,
    steps_of,
    tags_of,
)

CLASSES = 150


def checked(answers, *, marks_only=False):
    steps = steps_of(answers.drop(columns="Answer") if marks_only else answers)
    return edm.to_frame(edm.question_table(steps)).set_index("Item")


def found_in(answers, tags=None):
    with warnings.catch_warnings(action="ignore"):
        return edm.wrong_answers(steps_of(answers), tags)


def classes_of(name, random):
    if name == "simulated":
        return [
            answers_of(simulated_choices(seed)) for seed in random.integers(1 << 30, size=CLASSES)
        ]
    answers, _ = real_test(SHARED_DATA, name)
    # The test's own manual suspects that key, so the question is neither sound nor ours to move.
    answers = answers[answers["Question"] != "Q32"]
    return [drawn_class(answers, random) for _ in range(CLASSES)]


@benchmark(real_data=True)
def wrong_keys(seed):
    random = np.random.default_rng(seed)
    for name in *REAL_TESTS, "simulated":
        found, from_marks, named, sound = [], [], [], []
        for answers in classes_of(name, random):
            sound += list(checked(answers)["Flag"])
            wrong = answers[~answers["Right"]].drop_duplicates(["Question", "Answer"])
            question = random.choice(wrong["Question"].unique())
            key = random.choice(wrong["Answer"][wrong["Question"] == question])
            moved = keyed_as(answers, question, key)
            suggested = checked(moved)["Suggested Key"][question]
            found.append(suggested != "")
            from_marks.append("miskeyed" in checked(moved, marks_only=True)["Flag"][question])
            right = answers["Answer"][answers["Right"] & (answers["Question"] == question)]
            named += [suggested in set(right)] if suggested else []
        baseline = f"from marks alone {np.mean(from_marks):.0%}"
        yield at_least(f"{name}: moved keys found ({baseline})", 100 * np.mean(found), 70, "%")
        yield at_least(f"{name}: the true key named", 100 * np.mean(named), 90, "%")
        called = 100 * np.mean(np.array(sound) == "may be miskeyed")
        flagged = f"any flag {np.mean(np.array(sound) != ''):.1%}"
        yield at_most(f"{name}: sound questions called miskeyed ({flagged})", called, 2, "%")


@benchmark(real_data=True)
def tagged(seed):
    random = np.random.default_rng(seed)
    _, key = real_test(SHARED_DATA, "fractions")
    coded = pd.read_csv(SHARED_DATA / "answers/fractions_coded.csv", dtype={"Student": str})
    holds = coded.groupby(["Student", "Misconception"])["Coded"].mean().ge(0.5).rename("Holds")
    tables = [found_in(each, key).student_table() for each in classes_of("fractions", random)]
    rows = pd.concat(map(edm.to_frame, tables)).join(holds, ["Student", "Misconception"])
    truth, share = rows["Holds"], rows["Shown"] / rows["Asked"]

    def figures(score, flagged):
        return roc_auc_score(truth, score), truth[flagged].mean(), flagged[truth].mean()

    ours = figures(rows["Probability"], rows["Probability"] >= 0.5)
    targets = {"AUC": 0.93, "precision": 0.78, "recall": 0.78}
    for (name, target), figure in zip(targets.items(), ours, strict=True):
        yield at_least(f"fractions: {name}", figure, target)
    for label, flagged in ("one", rows["Shown"] >= 1), ("two", rows["Shown"] >= 2):
        counted = ", ".join(f"{figure:.2f}" for figure in figures(share, flagged))
        yield Result(f"The same by counting, from {label} tagged", counted)
    for name in "sat12", "hci", "fractions", "simulated":
        flagged = by_counting = 0
        for answers in classes_of(name, random):
            wrong = answers[~answers["Right"]].drop_duplicates(["Question", "Answer"])
            five = wrong.sample(frac=1, random_state=random).drop_duplicates("Question")[:5]
            table = found_in(answers, tags_of(five["Question"], five["Answer"])).student_table()
            flagged += (table.get_column("Probability") >= 0.5).sum()
            by_counting += (table.get_column("Shown") >= 2).sum()
        students = CLASSES * CLASS_SIZE
        job = f"{name}: flagged by five arbitrary tags (counting two {by_counting / students:.1%})"
        yield at_most(job, 100 * flagged / students, 5, "%")


@benchmark(real_data=True)
def suggested(seed):
    random = np.random.default_rng(seed)
    for name, check, target in ("fractions", at_least, 70), ("simulated", at_most, 5):
        has_set = [len(found_in(each).suggestion_table()) > 0 for each in classes_of(name, random)]
        yield check(f"{name}: classes that get a set", 100 * np.mean(has_set), target, "%")


def tables(steps, tags):
    found = edm.wrong_answers(steps, tags)
    return found.answer_table(), found.student_table()


@benchmark
def speed(seed):
    for students, questions in (28, 20), (2_000, 50), (20_000, 50), (28, 36_000):
        steps = steps_of(answers_of(simulated_choices(seed, students, questions)))
        tags = tags_of([f"Q{n}" for n in range(20)], "B", [f"m{n // 4}" for n in range(20)])
        size = f"{students:,} students by {questions:,} questions"
        with warnings.catch_warnings(action="ignore"):
            yield timing(f"Tables, {size}", seconds(partial(tables, steps, tags)))
            search = seconds(lambda steps=steps: edm.wrong_answers(steps).suggestion_table())
        yield timing(f"Suggestions, {size}", search)
        yield timing(f"question_table, {size}", seconds(partial(edm.question_table, steps)))
