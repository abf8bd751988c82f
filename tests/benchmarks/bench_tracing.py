"""Levels, Tracer, BKT and PFA: against their peers, at scale, and through script and widget."""

import json
import os
import subprocess
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from orangecontrib import edm
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.core.students.models import tracer
from orangecontrib.edm.core.students.validation import calibration
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    faster,
    new_widget,
    peak_gigabytes,
    seconds,
    timing,
    widget_cost,
)
from tests.simulated_steps import simulate_steps
from tests.step_tables import ordered, simulated_table
from tests.tracing_peers import (
    best_lr_features,
    cloze_errors,
    fit_best_lr,
    mastered_after_five,
    real_log,
)

warnings.simplefilter("ignore")

LEARNERS = edm.LevelsLearner(), edm.TracerLearner(), edm.BKTLearner(), edm.PFALearner()
LEAST_AUC = {"assistments09": 0.780, "algebra05": 0.822}


def _logs():
    for name in LEAST_AUC:
        path = SHARED_DATA / f"logs/{name}.csv.gz"
        table = edm.read_step_log(path, "user_id", "skills", "correct", "item_id")
        yield name, table, *real_log(SHARED_DATA, name)


@benchmark(real_data=True)
def prediction(seed):
    for name, table, frame, train in _logs():
        yield from _prediction(name, table, frame, train, np.random.default_rng(seed))


def _prediction(name, table, frame, train, random):
    steps, features = coded_steps(table, history=True), best_lr_features(frame)
    held_out = steps.correct[~train]

    def ours(learner, rows):
        return learner.fit_steps(steps, rows).predict(steps)[~train]

    def theirs(rows):
        return fit_best_lr(features[rows], steps.correct[rows]).decision_function(features[~train])

    start = time.process_time()
    best_lr = theirs(train)
    their_time, training = time.process_time() - start, table[train]
    # Our time includes reading the table and making the features; Best-LR's is its solver's alone.
    for learner in edm.TracerLearner(), edm.LevelsLearner():
        our_time = seconds(partial(learner, training), clock=time.process_time)
        yield faster(f"{learner.name}'s fit, {name}", our_time, "Best-LR", their_time, at_least=5)

    chances = ours(edm.LevelsLearner(), train)
    yield at_least("Levels' AUC", roc_auc_score(held_out, chances), 0.775)
    yield at_most("Its calibration error", calibration(held_out, chances).error, 0.02)
    for learner in edm.LevelsLearner(), edm.AFMLearner():
        wrong, right = mastered_after_five(learner.fit_steps(steps), steps)
        yield at_most(f"{learner.name}: mastered after five wrong", 100 * wrong, 0, "%")
        yield at_least(f"{learner.name}: mastered after five right", 100 * right, 60, "%")

    chances = ours(edm.TracerLearner(), train)
    yield at_least("Tracer's AUC", roc_auc_score(held_out, chances), LEAST_AUC[name])
    yield at_most("Its calibration error", calibration(held_out, chances).error, 0.015)
    yield Result("Best-LR's AUC", f"{roc_auc_score(held_out, best_lr):.3f}")
    for learner in edm.BKTLearner(), edm.BKTLearner(True), edm.PFALearner(), edm.AFMLearner():
        chances = ours(learner, train)
        yield Result(f"{learner.name}'s AUC", f"{roc_auc_score(held_out, chances):.3f}")
    yield at_most("AFM's mean, off by", abs(chances.mean() - held_out.mean()), 0.04)

    areas, students = [], steps.students.codes
    for _ in range(3):
        few = np.isin(students, random.permutation(np.unique(students[train]))[:28])
        three = ours(edm.TracerLearner(), few), ours(edm.LevelsLearner(), few), theirs(few)
        areas.append([roc_auc_score(held_out, each) for each in three])
    *own, peer = np.mean(areas, axis=0)
    for model, area in zip(["Tracer", "Levels"], own, strict=True):
        measured = f"{area:.3f}; Best-LR {peer:.3f}"
        yield Result(f"AUC of {model} from 28 students, 3 draws", measured, "higher", area > peer)


@benchmark(real_data=True)
def delays(_seed):
    for delay, error in cloze_errors(SHARED_DATA, edm.LevelsLearner()).items():
        yield at_most(f"Levels' error after {delay}", abs(100 * error), 6, " points")
    for delay, error in cloze_errors(SHARED_DATA, edm.TracerLearner()).items():
        yield Result(f"Tracer's error after {delay}", f"{100 * error:+.1f} points")


@benchmark(real_data=True)
def bkt(_seed):
    if "PYBKT_PYTHON" not in os.environ:
        yield Result("Skipped", "set PYBKT_PYTHON, as tests/benchmarks/run_pybkt.py describes")
        return
    for name, table, frame, train in _logs():
        rows = train & ~frame.skills.str.contains("~~").to_numpy()  # pyBKT takes one KC a step
        answers = frame[rows].rename(columns={"skills": "skill_name"}).reset_index(names="order_id")
        with tempfile.TemporaryDirectory() as folder:
            answers.to_csv(path := Path(folder, "answers.csv"))
            command = [os.environ["PYBKT_PYTHON"], Path(__file__).with_name("run_pybkt.py"), path]
            results = json.loads(subprocess.check_output(command).splitlines()[-1])
        for forgets, (their_time, their_fit) in enumerate(results):
            learner, data = edm.BKTLearner(bool(forgets), max_guess=1, max_slip=1), table[rows]
            ours = seconds(lambda learner=learner, data=data: learner(data))
            ratio, fit = 2 if forgets else 5, learner(data).log_likelihood
            yield faster(f"{learner.name}, {name}", ours, "pyBKT", their_time, at_least=ratio)
            measured = f"{fit:,.0f}; pyBKT {their_fit:,.0f}"
            yield Result("Its log likelihood", measured, "no lower", fit >= their_fit)


@benchmark(large=True)
def twenty_million_steps(seed):
    times = {}
    for students in 10_000, 100_000:
        steps, items, *_ = simulate_steps(students=students, kcs=100, steps_each=200, seed=seed)
        steps = replace(steps, items=items)
        for learner in LEARNERS:
            start = time.process_time()
            assert learner.fit_steps(replace(steps)).converged
            taken = time.process_time() - start
            yield timing(f"{learner.name}, {len(steps):,} coded steps", taken)
            if (ratio := taken / times.setdefault(learner.name, taken)) != 1:
                yield at_most("Against a tenth of them", ratio, 15, "x")
    yield at_most("Memory", peak_gigabytes(), 8, " GB")


@benchmark
def scripts_and_widgets(seed):
    from orangecontrib.edm.widgets.owknowledgetracing import OWKnowledgeTracing

    for students, kcs, steps_each in (28, 5, 50), (200, 30, 150), (2000, 100, 150):
        steps = ordered(
            simulated_table(students=students, kcs=kcs, steps_each=steps_each, seed=seed)
        )
        for learner in LEARNERS:
            yield _widget(new_widget(OWKnowledgeTracing, method=learner.name), learner, steps)


def _widget(widget, learner, steps):
    def script():
        model = learner(steps)
        return model.kc_table(), model(steps)

    def send():
        widget.set_data(steps)
        widget.handleNewSignals()

    return widget_cost(f"{learner.name}, {len(steps):,} steps", widget, send, seconds(script))


@benchmark(large=True, real_data=True)
def typical_weights(_seed):
    """What Tracer's shared weights are drawn towards: their mean, on the training students."""
    mean = np.zeros_like(tracer.TYPICAL_WEIGHTS)
    tracer.PRIOR = tracer.PRIOR._replace(mean=mean, shared_spread=mean + 1)
    weights = [edm.TracerLearner()(table[train]).fit.shared for _, table, _, train in _logs()]
    yield Result("Typical weights", str(np.mean(weights, axis=0).round(2).tolist()))
