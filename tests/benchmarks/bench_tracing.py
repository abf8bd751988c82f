"""Tracer, BKT and PFA: against their peers, at scale, and through script and widget."""

import json
import os
import subprocess
import tempfile
import time
import warnings
from dataclasses import replace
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
from tests.tracing_peers import best_lr_features, fit_best_lr, real_log

warnings.simplefilter("ignore")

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
    our_time = seconds(lambda: edm.TracerLearner()(training), clock=time.process_time)
    yield faster(f"Tracer's fit, {name}", our_time, "Best-LR", their_time, at_least=5)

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
        pair = ours(edm.TracerLearner(), few), theirs(few)
        areas.append([roc_auc_score(held_out, each) for each in pair])
    own, peer = np.mean(areas, axis=0)
    measured = f"{own:.3f}; Best-LR {peer:.3f}"
    yield Result("Tracer's AUC from 28 students, 3 draws", measured, "higher", own > peer)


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
        for learner in edm.TracerLearner(), edm.BKTLearner(), edm.PFALearner():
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

    learners = edm.TracerLearner(), edm.BKTLearner(), edm.PFALearner()
    for students, kcs, steps_each in (28, 5, 50), (200, 30, 150), (2000, 100, 150):
        steps = ordered(
            simulated_table(students=students, kcs=kcs, steps_each=steps_each, seed=seed)
        )
        for learner in learners:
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
