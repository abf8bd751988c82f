"""Mastery, Question Check and the students' pages: how right they are, and how quick."""

import tempfile
import time
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import f1_score
from sklearn.metrics import root_mean_squared_error as rmse

from orangecontrib import edm
from orangecontrib.edm import question_table, write_student_sheets
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    faster,
    new_widget,
    seconds,
    timing,
    widget_cost,
)
from tests.simulated_term import FALLING, MISKEYED, RISING, quiz_table, term_table
from tests.step_tables import ordered, simulated_table
from tests.varied_terms import varied_term

TERMS, DEALINGS = 100, 10

warnings.simplefilter("ignore", UserWarning)


def judged(term):
    """Mastery's estimates and the spreadsheet's marks, beside the truth."""
    table = edm.to_frame(edm.mastery(None, quiz_table(term.answers))).set_index(["Student", "KC"])
    marks = term.answers.groupby(["Student", "Skill"])[["Mark", "Full"]].sum()
    table["Sheet"] = (marks["Mark"] / marks["Full"]).rename_axis(table.index.names)
    table["Truth"] = term.truth.stack().rename_axis(table.index.names)
    return table.dropna(subset="Sheet")


@benchmark
def beside_a_spreadsheet(seed):
    cells = pd.concat(judged(varied_term(each)) for each in fresh_seeds(seed))
    ours, theirs = (rmse(cells["Truth"], cells[name]) for name in ("Chance Known", "Sheet"))
    yield Result("Error (RMSE), in points", f"{100 * ours:.1f}; the spreadsheet {100 * theirs:.1f}")
    yield at_most("Error, over the spreadsheet's", ours / theirs, 0.8)
    is_weak = cells["Truth"] < 0.5
    flags = cells["Status"] == "needs help", cells["Sheet"] < 0.5
    ours, theirs = (f1_score(is_weak, flag) for flag in flags)
    yield at_least(f"F1 of 'needs help' ({ours:.3f}), less the spreadsheet's", ours - theirs, 0.02)
    covered = 100 * cells["Truth"].between(cells["Low"], cells["High"]).mean()
    yield Result("Truth in the 80% interval", f"{covered:.1f}%", "70 to 90%", 70 <= covered <= 90)


def fresh_seeds(seed):
    """Levels and the test of a change were tuned on terms with seeds under 1,000."""
    return range(5000 + TERMS * seed, 5000 + TERMS * (seed + 1))


@benchmark
def collapses(seed):
    found = others = 0
    for each in fresh_seeds(seed):
        term = varied_term(each, collapse=True)
        students = edm.to_frame(edm.trace_mastery(None, quiz_table(term.answers)).student_table())
        is_falling = students.set_index("Student")["Trend"] == "falling"
        found += is_falling.pop(term.collapsed)
        others += is_falling.sum()
    yield at_least("A strong pupil's collapse is found", 100 * found / TERMS, 90, "%")
    yield at_most("Others called falling, in a term of 56 pupils", others / TERMS, 1)


@benchmark
def teaching_again(seed):
    for classes, job in (2, "Against another class"), (1, "One class alone"):
        found, untouched = [], []
        for each in fresh_seeds(seed):
            term = varied_term(each, reteach=1.3, classes=classes)
            taught, skill, since = term.retaught
            table = edm.trace_mastery(None, quiz_table(term.answers)).change_table(since)
            changes = edm.to_frame(table).set_index(["KC", "Class"]).sort_index()
            found.append(changes["Low"][skill, taught] > 0)
            rest = changes.drop(skill).dropna()
            untouched.extend((rest["Low"] > 0) | (rest["High"] < 0))
        yield at_least(f"{job}: a gain of 1.3 log odds is found", 100 * np.mean(found), 70, "%")
        yield at_most(f"{job}: untouched skills flagged", 100 * np.mean(untouched), 10, "%")


@benchmark(real_data=True)
def weekly_quizzes(seed):
    """Within a class, week and skill: which estimate best foretells the later marks?"""
    answers = pd.read_csv(SHARED_DATA / "logs" / "weekly_quizzes.csv.gz")
    random, classes, parts = np.random.default_rng(seed), [], []
    # How the students are dealt into classes moves the gap by about 0.005, so it is done often.
    for _ in range(DEALINGS):
        classes += np.array_split(random.permutation(answers["Student"].unique()), 6)
    for members, week in product(classes, (4, 6, 8, 9)):
        own = answers[answers["Student"].isin(members)].sort_values("Week", kind="stable")
        past, later = own[own["Week"] <= week], own[own["Week"] > week]
        pairs = edm.to_frame(edm.mastery(None, quiz_table(past)))
        pairs = pairs.rename(columns={"KC": "Skill"}).set_index(["Student", "Skill"])
        pairs["By skill"] = past.groupby(["Student", "Skill"])["Score"].mean()
        pairs["Later"] = later.groupby(["Student", "Skill"])["Score"].mean()
        pairs = pairs.join(past.groupby("Student")["Score"].mean().rename("Overall"))
        pairs = pairs[pairs["Opportunities"] >= 3][["Chance Known", "By skill", "Overall", "Later"]]
        pairs = pairs.dropna()
        parts.append(pairs - pairs.groupby("Skill").transform("mean"))
    ours, *plain = pd.concat(parts).corr()["Later"].iloc[:3]
    for name, theirs in zip(("the mark by skill", "the overall mark"), plain, strict=True):
        yield at_least(f"Correlation ({ours:.3f}), less that of {name}", ours - theirs, 0.01)


def findings(steps):
    """Whether the three facts are found, and the share of sound questions called miskeyed."""
    known = edm.to_frame(edm.mastery(None, steps)).set_index(["Student", "KC"])["Chance Known"]
    means = known.groupby("Student").mean()
    called = edm.to_frame(question_table(steps)).set_index("Item")["Flag"].str.contains("miskeyed")
    facts = known[FALLING].idxmin() == "fractions", means[RISING] > means.median(), called[MISKEYED]
    return *facts, called.drop(MISKEYED).mean()


@benchmark
def simulated_terms(seed):
    facts = "fractions is weakest for the pupil who fell", "the one who rose is in the upper half"
    terms = (term_table(100 * seed + run) for run in range(100))
    *found, wrongly = 100 * np.mean([findings(term) for term in terms], axis=0)
    for fact, share in zip([*facts, "the wrong key is flagged"], found, strict=True):
        yield at_least(f"100 classes: {fact}", share, 80, "%")
    yield at_most("100 classes: sound questions called miskeyed", wrongly, 2, "%")
    terms = (term_table(100 * seed + run, ability_spread=0.5) for run in range(100))
    *_, flagged, wrongly = 100 * np.mean([findings(term) for term in terms], axis=0)
    yield Result(
        "With half the spread of ability", f"{flagged:.0f}% flagged; {wrongly:.2f}% wrongly"
    )


def widget_job(job, widget_class, script, **inputs):
    widget = new_widget(widget_class)

    def connect():
        for handler, value in inputs.items():
            getattr(widget, handler)(value)
        widget.handleNewSignals()

    return widget_cost(job, widget, connect, seconds(script))


def all_tables(model, steps):
    traced = edm.trace_mastery(model, steps)
    return traced.kc_table(), traced.student_table(), traced.next_table(), traced.group_table()


@benchmark
def speed(seed):
    from orangecontrib.edm.widgets.owmastery import OWMastery

    term = term_table(seed)
    taken = seconds(partial(all_tables, None, term), clock=time.process_time)
    yield at_most("A class of 28, eight quizzes", taken, 0.3, " s")
    yield widget_job("Mastery, a class", OWMastery, partial(all_tables, None, term), set_data=term)
    for students, kcs in (200, 30), (2000, 100), (10_000, 1000):
        steps = ordered(simulated_table(students=students, kcs=kcs, steps_each=100, seed=seed))
        model, size = edm.AFMLearner()(steps), f"{students:,} students by {kcs:,} skills"
        yield timing(f"mastery with AFM, {size}", seconds(partial(edm.mastery, model, steps)))
        yield timing(f"mastery, fitting Levels, {size}", seconds(partial(edm.mastery, None, steps)))
        script = partial(all_tables, None, steps)
        yield widget_job(f"Mastery, {size}", OWMastery, script, set_data=steps)


@benchmark
def questions(seed):
    from orangecontrib.edm.widgets.owquestioncheck import OWQuestionCheck

    random = np.random.default_rng(seed)
    for students, count in (200, 100), (2000, 1000):
        chances = expit(random.normal(1, 1, (students, 1)) + random.normal(0, 1, count))
        marks = pd.DataFrame(random.binomial(1, chances)).add_prefix("Q").rename(index="s{}".format)
        size = f"{students:,} students by {count:,} questions"
        with tempfile.TemporaryDirectory() as folder:
            marks.to_csv(path := Path(folder, "gradebook.csv"), index_label="Student")
            steps, reading = edm.read_step_log(path), seconds(partial(edm.read_step_log, path))
        script = partial(question_table, steps)
        yield faster(f"question_table, {size}", seconds(script), "reading", reading, at_least=1)
        yield widget_job(f"Question Check, {size}", OWQuestionCheck, script, set_data=steps)


@benchmark
def pages(seed):
    each = []
    with tempfile.TemporaryDirectory() as folder:
        for pupils in 28, 280, 2800:
            steps = term_table(seed, pupils=pupils)
            taken = seconds(
                partial(write_student_sheets, None, steps, Path(folder, "pages.pdf"), replace=True)
            )
            each.append(taken / pupils)
            yield timing(f"{pupils:,} pages in one file", taken)
        steps = term_table(seed)
        yield timing(
            "28 pages, a file each",
            seconds(partial(write_student_sheets, None, steps, folder, replace=True)),
        )
    yield at_most("Time a page at 2,800 pages, over that at 280", each[2] / each[1], 1.3, "x")
