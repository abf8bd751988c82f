"""Mastery, Question Check and the students' pages: how right they are, and how quick."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib import edm
from orangecontrib.edm import question_table, write_student_sheets
from orangecontrib.edm.core.students.mastery.knowledge import Status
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
from tests.simulated_term import FALLING, MISKEYED, RISING, term_table
from tests.step_tables import ordered, simulated_table

warnings.simplefilter("ignore", UserWarning)


@benchmark(real_data=True)
def real_logs(_seed):
    for name in "assistments09", "algebra05":
        steps = edm.read_step_log(SHARED_DATA / "logs" / f"{name}.csv.gz")
        for learner, target in (edm.TracerLearner(), 60), (edm.AFMSlipLearner(), 40):
            state, job = edm.trace_mastery(learner(steps), steps).state, f"{name}, {learner.name}"
            evidence, is_mastered = state.evidence, state.status == Status.MASTERED
            five_right = 100 * is_mastered[evidence.latest == "✓" * 5].mean()
            yield at_least(f"{job}: mastered, of last five right", five_right, target, "%")
            five_wrong = is_mastered[evidence.latest == "✗" * 5].sum()
            yield at_most(f"{job}: mastered, of last five wrong", five_wrong, 0)
            right = 100 * evidence.score[state.was_mastered].mean()
            yield at_least(f"{job}: right, of answers after mastery", right, 84, "%")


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

    for students, kcs in (200, 30), (2000, 100), (10_000, 1000):
        steps = ordered(simulated_table(students=students, kcs=kcs, steps_each=100, seed=seed))
        model, size = edm.AFMLearner()(steps), f"{students:,} students by {kcs:,} skills"
        yield timing(f"mastery with AFM, {size}", seconds(partial(edm.mastery, model, steps)))
        yield timing(
            f"mastery, fitting a Tracer, {size}", seconds(partial(edm.mastery, None, steps))
        )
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
