"""AFM and AFM+S: against their peers, and through script, widget and command."""

import contextlib
import io
import pickle
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.evaluation import CrossValidation

from orangecontrib import edm
from orangecontrib.edm import cli
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.curves import trace_curves
from tests import peers
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_most,
    benchmark,
    faster,
    new_widget,
    seconds,
    shown,
    timing,
    widget_cost,
    widget_seconds,
)
from tests.simulated_steps import simulate_steps
from tests.step_tables import simulated_table, step_table

warnings.simplefilter("ignore")

USUAL = {"students": 200, "kcs": 30, "steps_each": 150}
TENFOLD = {"students": 2000, "kcs": 100, "steps_each": 150}


def against_peers(name, steps, afm_ratio):
    coded = coded_steps(steps)
    glum = peers.glum_job(coded)
    fitted = []
    theirs = seconds(lambda: fitted.append(glum()))
    ours = seconds(lambda: edm.AFMLearner()(steps))
    yield faster(f"AFM, {name}", ours, "glum", theirs, at_least=afm_ratio)
    job = peers.lbfgsb_slip_job(coded, fitted[0])
    tolerance = peers.loosest_tolerance(job)
    baseline, theirs = job(tolerance), seconds(lambda: job(tolerance))
    ours, model = seconds(lambda: edm.AFMSlipLearner()(steps)), edm.AFMSlipLearner()(steps)
    yield Result(f"AFM+S, {name}", f"{shown(ours)}; L-BFGS-B {shown(theirs)}")
    yield Result(
        "Its objective",
        f"{model.objective:.2f}; L-BFGS-B {baseline.fun:.2f}",
        "converged, no worse",
        model.converged and model.objective <= baseline.fun + 1e-4,
    )


@benchmark(real_data=True)
def geometry(_seed):
    steps = edm.read_datashop(SHARED_DATA / "datashop/geometry_steps.txt")
    yield from against_peers("Geometry", steps, 2)
    glum = seconds(peers.glum_job(coded_steps(steps)))
    for learner, limit in (edm.AFMLearner(), 8), (edm.AFMSlipLearner(), 30):
        job = seconds(lambda learner=learner: edm.compare_student_models(steps, [learner]))
        yield at_most(
            f"{learner.name}, a fit and four validations", job / glum, limit, " glum fits"
        )


@benchmark(real_data=True)
def real_logs(_seed):
    for name, ratio in ("algebra05", 2), ("assistments09", 20):
        path = SHARED_DATA / f"logs/{name}.csv.gz"
        steps = edm.read_step_log(path, "user_id", "skills", "correct", "item_id")
        yield from against_peers(name, steps, ratio)


@benchmark
def simulated(seed):
    steps = simulated_table(**USUAL, most_kcs_a_step=2, slips=True, seed=seed)
    yield from against_peers("30,000 steps", steps, 2)
    for shape in USUAL, TENFOLD:
        yield _box_against_glum(simulate_steps(**shape, most_kcs_a_step=2, seed=seed).steps)


def _box_against_glum(steps):
    features, (l2, lower) = peers.sparse_design(steps)[0], peers.penalty_and_bounds(steps)
    box = edm.BoxLogisticRegression(l2, [(bound, None) for bound in lower], fit_intercept=False)
    ours, theirs = seconds(lambda: box.fit(features, steps.correct)), seconds(peers.glum_job(steps))
    return faster(f"BoxLogisticRegression, {len(steps):,} rows", ours, "glum", theirs, at_least=2)


@benchmark
def million_steps(seed):
    steps = simulated_table(students=5000, kcs=200, steps_each=200, slips=True, seed=seed)
    yield from against_peers("a million steps", steps, 20)


@benchmark(large=True)
def wide_models(seed):
    shapes = {
        "100,000 students": {"students": 100_000, "kcs": 200, "steps_each": 20},
        "20,000 KCs": {"students": 500, "kcs": 20_000, "steps_each": 2000, "items_per_kc": 1},
    }
    for name, shape in shapes.items():
        yield from _slips_against_afm(name, simulated_table(**shape, seed=seed))


@benchmark
def wide_steps(seed):
    for kcs in 100, 300:
        steps = simulated_table(students=50, kcs=kcs, steps_each=100, most_kcs_a_step=60, seed=seed)
        yield from _slips_against_afm(f"about 30 of {kcs} KCs a step", steps)


def _slips_against_afm(name, steps):
    for learner in edm.AFMLearner(), edm.AFMSlipLearner():
        start = time.perf_counter()
        converged = learner(steps).converged
        taken = time.perf_counter() - start
        job = f"{learner.name}, {name}, {len(steps):,} steps"
        yield Result(job, f"{taken:.2f} s", "converges", converged)


@benchmark
def scripts_and_command(seed):
    for shape in USUAL, TENFOLD:
        yield from _scripts_and_command(simulated_table(**shape, slips=True, seed=seed))


def _scripts_and_command(steps):
    size, model = f"{len(steps):,} steps", edm.AFMSlipLearner()(steps)
    yield timing(f"Predict, {size}", seconds(lambda: model(steps, model.Probs)))
    yield timing(f"Save and load, {size}", seconds(lambda: pickle.loads(pickle.dumps(model))))
    validate = CrossValidation(k=5)
    yield timing(
        f"Test and Score's 5 folds, {size}", seconds(lambda: validate(steps, [edm.AFMLearner()]))
    )
    with tempfile.TemporaryDirectory() as folder:
        export = pd.DataFrame(steps.metas, columns=[meta.name for meta in steps.domain.metas])
        export = export.rename(columns={"Item": "Step Name"}).assign(**{"Problem Name": "P"})
        export["Problem View"] = export.index + 1
        export["First Attempt"] = np.where(steps.Y, "correct", "incorrect")
        export.to_csv(path := Path(folder, "steps.txt"), sep="\t", index=False)
        jobs = {
            "AFM": ["-m", "AFM"],
            "AFM+S": [],
            "pictures": ["-report", "kcs", "--plot", folder, "--replace"],
        }
        for name, flags in jobs.items():
            taken = seconds(lambda flags=flags: _command(path, flags))
            yield timing(f"Command, {name}, {size}, after start-up", taken)


def _command(path, flags):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert cli.main(["afm", str(path), *flags]) == 0


@benchmark
def widgets(seed):
    for shape in USUAL, TENFOLD, {"students": 10_000, "kcs": 1000, "steps_each": 100}:
        yield from _widgets(simulated_table(**shape, slips=True, seed=seed), shape["kcs"])


def _widgets(steps, kcs):
    from orangecontrib.edm.widgets.owafm import OWAFM
    from orangecontrib.edm.widgets.owafmslip import OWAFMSlip
    from orangecontrib.edm.widgets.owcomparemodels import OWCompareModels
    from orangecontrib.edm.widgets.owlearningcurves import OWLearningCurves

    def cost(widget, script):
        def send():
            widget.set_data(steps)
            widget.handleNewSignals()

        job = f"{widget.name}, {len(steps):,} steps, {kcs:,} KCs"
        return widget_cost(job, widget, send, seconds(script))

    def fit_with_outputs(learner):
        model = learner(steps)
        return model.kc_table(), model.student_table(), model(steps)

    yield cost(new_widget(OWAFM), lambda: fit_with_outputs(edm.AFMLearner()))
    curves, model = new_widget(OWLearningCurves), edm.AFMLearner()(steps)
    curves.insert_model(0, model)
    yield cost(curves, lambda: trace_curves(steps, [model]).table())
    yield timing(
        "Choosing a curve", widget_seconds(curves, lambda: curves.grid.kc_chosen.emit(3))[0]
    )
    if kcs < 1000:
        yield cost(new_widget(OWAFMSlip), lambda: fit_with_outputs(edm.AFMSlipLearner()))
        compare = new_widget(OWCompareModels)
        compare.insert_learner(0, edm.AFMLearner())
        yield cost(
            compare,
            lambda: edm.compare_student_models(
                steps, [edm.AFMLearner()], baseline=True, later_steps=True
            ),
        )


@benchmark
def coverage(seed):
    """How often the 95% intervals hold the true value."""
    kinds = "ability", "intercept", "slope", "slip"
    for learner in edm.AFMLearner(), edm.AFMSlipLearner():
        for students, steps_each in (150, 90), (150, 300), (1000, 90):
            slips, shares = learner.options.slips, []
            for run in range(seed, seed + 100):
                steps, items, cells, truth = simulate_steps(
                    students=students,
                    kcs=steps_each // 15,
                    steps_each=steps_each,
                    slips=slips,
                    seed=run,
                )
                found = learner(step_table(steps, cells, items)).assessment
                covered = np.abs(found.estimates - truth.weights) < 1.96 * found.errors
                shares.append([block.mean() for block in truth.blocks(covered)[: 3 + slips]])
            measured = map("{} {:.0%}".format, kinds, np.mean(shares, axis=0))
            job = f"{learner.name}, {students:,} students of {steps_each} steps"
            yield Result(job, ", ".join(measured))
