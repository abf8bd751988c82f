"""iAFM: its speed and agreement beside lme4, and how often its intervals are right.

The comparison needs R's ``Rscript`` on the PATH, with the package lme4.
"""

import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib import edm
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.tables import with_metas
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_most,
    benchmark,
    faster,
    new_widget,
    seconds,
    timing,
    widget_cost,
)
from tests.experiments import experiment

warnings.simplefilter("ignore")

RUNS = 400
LME4 = """
suppressMessages(library(lme4))
arguments <- commandArgs(TRUE)
steps <- read.csv(arguments[1])
formula <- as.formula(paste("correct ~", arguments[2], "+ (t | student) + (t | kc)"))
quick <- min(replicate(3, system.time(glmer(formula, steps, binomial, nAGQ = 0))[["elapsed"]]))
fit <- glmer(formula, steps, binomial)
spread <- VarCorr(fit)
cat(quick, logLik(fit), attr(spread$student, "stddev"), attr(spread$kc, "stddev"), fixef(fit),
    sqrt(diag(as.matrix(vcov(fit)))))
"""


def geometry():
    return edm.read_datashop(SHARED_DATA / "datashop" / "geometry_steps.txt")


def real_log(name):
    return edm.read_step_log(SHARED_DATA / "logs" / f"{name}.csv.gz")


def with_sham(steps, group_of_student):
    students = pd.factorize(steps.get_column("Anon Student Id"))[0]
    names = np.array(["a", "b"], dtype=object)[group_of_student(students.max() + 1) % 2]
    return with_metas(steps, {"Sham": names[students]})


def lme4(steps, fixed):
    coded = coded_steps(steps)
    columns = {
        "student": coded.students.codes,
        "kc": coded.kcs.codes,
        "t": coded.opportunities - 1,
        "correct": coded.correct,
        "group": steps.get_column("Sham"),
    }
    with tempfile.TemporaryDirectory() as folder:
        script, file = Path(folder, "fit.R"), Path(folder, "steps.csv")
        script.write_text(LME4)
        pd.DataFrame(columns).to_csv(file)
        run = subprocess.run(["Rscript", script, file, fixed], capture_output=True, check=True)
    time, log_likelihood, *rest = map(float, run.stdout.split())
    return time, log_likelihood, np.array(rest[:4]), *np.reshape(rest[4:], (2, -1))


@benchmark(real_data=True)
def against_lme4(_seed):
    if shutil.which("Rscript") is None:
        yield Result("Skipped", "Rscript is not on the PATH; install R and its package lme4")
        return
    steps = with_sham(geometry(), np.arange)
    for name, by, fixed in ("Geometry", None, "t"), ("With sham groups", "Sham", "t * group"):
        theirs, log_likelihood, deviations, estimates, errors = lme4(steps, fixed)
        learner = edm.IAFMLearner(by, shape="straight")
        model, ours = learner(steps), seconds(lambda learner=learner: learner(steps))
        effects, spread = model.effect_table(), model.spread_table()
        yield faster(name, ours, "lme4 with nAGQ=0", theirs, at_least=20)
        chosen = seconds(lambda by=by: edm.IAFMLearner(by)(steps))
        yield faster("With the shape left to the answers", chosen, "the same", theirs, at_least=20)
        yield at_most("Log likelihood, off by", abs(model.log_likelihood - log_likelihood), 0.2)
        gaps = np.abs(effects.get_column("Estimate") - estimates) / errors
        yield at_most("Fixed effects, off by", gaps.max(), 0.2, " SE")
        gaps = np.abs(effects.get_column("SE") / errors - 1)
        yield at_most("Standard errors, off by", 100 * gaps.max(), 15, "%")
        gaps = np.abs(spread.get_column("SD") / deviations - 1)
        yield at_most("Standard deviations, off by", 100 * gaps.max(), 10, "%")


@benchmark(real_data=True)
def large_log(_seed):
    steps = real_log("assistments09")
    ours, afm = (seconds(lambda k=kind: k()(steps)) for kind in (edm.IAFMLearner, edm.AFMLearner))
    yield timing("assistments09", ours)
    yield at_most("The same", ours / afm, 50, " AFM fits")


def excludes(table, truth, low="95% Low", high="95% High"):
    return (table.get_column(low) > truth) | (table.get_column(high) < truth)


def percents(job, shares, low, high):
    """Shares of the starts and of the rates, which should both lie between the limits."""
    start, rate = 100 * np.mean(shares, axis=0)
    is_met = low <= min(start, rate) and max(start, rate) <= high
    return Result(job, f"start {start:.1f}%, rate {rate:.1f}%", f"{low} to {high}%", is_met)


@benchmark(real_data=True, large=True)
def sham_conditions(seed):
    """Conditions dealt at random to real students have no effect."""
    random = np.random.default_rng(seed)
    logs = {"Geometry": geometry()} | {
        name: real_log(name) for name in ("assistments09", "algebra05", "cloze")
    }
    for name, size, runs in (
        ("Geometry", 59, 2 * RUNS),
        ("Geometry", 28, RUNS),
        ("assistments09", 60, RUNS),
        ("algebra05", 20, RUNS // 2),
        ("cloze", 28, RUNS),
    ):
        students, called = pd.factorize(logs[name].get_column("Anon Student Id"))[0], []
        for _ in range(runs):
            some = logs[name][np.isin(students, random.permutation(students.max() + 1)[:size])]
            model = edm.IAFMLearner("Sham")(with_sham(some, random.permutation))
            called.append(model.rates.uncertainty.p_values[1, :2] < 0.05)
        yield percents(f"{name}, {size} students: 0 left out in {runs} runs", called, 2, 8)


@benchmark(large=True)
def coverage(seed):
    effect = np.array([0.3, 0.1])
    for name, options in {
        "28 students": {},
        "100 students": {"students": 100},
        "28 students who all learn alike": {"student_spread": (0.7, 0)},
        "A crossover of 28 students": {"crossover_spread": (0.8, 0.15)},
    }.items():
        truth = [*options.get("student_spread", (0.7, 0.05)), 0.7, 0.05]
        effects, groups, students, spreads = [], [], [], []
        for run in range(RUNS):
            data, typical, lines = experiment([seed, run], effect=effect, **options)
            model = edm.IAFMLearner("Condition")(data)
            if model.shape != "straight":  # Its rates are in other units, so it counts as a miss.
                effects.append([False, False])
                continue
            effects.append(~excludes(model.effect_table()[2:], effect))
            found = model.rates.groups()
            groups.append(np.abs(found.values[0] - typical) <= found.margins[0])
            found = model.rates.students()
            students.append((np.abs(found.values - lines) <= found.margins).mean(axis=0))
            spreads.append(~excludes(model.spread_table(), truth)[:2])
        yield percents(f"{name}: the effect is covered", effects, 92, 98)
        if "crossover_spread" not in options:
            yield percents("A group's own value is covered", groups, 90, 100)
            yield percents("Each student's value is covered", students, 90, 100)
            yield percents("The SD among students is covered", spreads, 90, 100)


@benchmark
def widget(seed):
    from orangecontrib.edm.widgets.owlearningrates import OWLearningRates

    def script(data):
        model = edm.IAFMLearner("Condition")(data)
        return model.student_table(), model.chances(data)

    for students in 100, 1000:
        data = experiment(seed, students=students, kcs=20, tries=10).data
        shown = new_widget(OWLearningRates, by="Condition")

        def connect(shown=shown, data=data):
            shown.set_data(data)
            shown.handleNewSignals()

        job = f"Learning Rates, {len(data):,} steps"
        yield widget_cost(job, shown, connect, seconds(lambda data=data: script(data)))
