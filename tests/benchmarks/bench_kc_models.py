"""KC model search and editing: against a glum search, and through script and widget."""

import itertools
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import log_expit

from orangecontrib import edm
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.kc_models.ordered_table import (
    OrderedTable,
    column_names,
    read_factors,
)
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.students.kc_models.candidates import Penalties
from orangecontrib.edm.core.students.kc_models.edits import move_steps
from orangecontrib.edm.core.students.kc_models.screening import FEWEST_STEPS
from orangecontrib.edm.core.tables.groups import same_text
from tests import peers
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
    widget_seconds,
)
from tests.kc_tables import course_table, partition
from tests.step_tables import simulated_table

warnings.simplefilter("ignore")

PUBLISHED = "LFASearchAICWholeModel3"
SIZES = {
    "24,000 steps": {"students": 200, "skills": 12, "items_each": 10},
    "240,000 steps": {"students": 2000, "skills": 12, "items_each": 10},
}


def lumped(_item, skill):
    return "lumped" if skill < 2 else f"skill{skill}"


def glum_search(steps, factor_names, start):
    """The same greedy search by BIC, refitting every candidate. Gives its BIC and its fits."""
    ordered = OrderedTable.of(steps)
    log, factors = ordered.log, read_factors(ordered, column_names(steps, factor_names))
    cells = ordered.kc_cells(start) if start else same_text("all", len(log))
    penalties, fits = Penalties.of("BIC", log.fit(cells).fit), 0

    def deviance(cells):
        nonlocal fits
        fits, coded = fits + 1, log.under(cells)
        z = peers.sparse_design(coded)[0] @ peers.glum_job(coded)()
        return -2 * log_expit(z * (2 * log.correct - 1)).sum()

    def candidates(cells, name):
        kcs = log.under(cells).kcs
        for code, kc in enumerate(kcs.names):
            for factor in factors.dividing(kcs.steps[kcs.codes == code], FEWEST_STEPS)[0]:
                yield move_steps(cells, [kc], name, factors.rows_with(factor)), penalties.split
        for pair in itertools.combinations(kcs.names, 2):
            yield move_steps(cells, pair, name), -penalties.merge

    here = deviance(cells)
    for move in itertools.count():
        tried = (
            (deviance(each), penalty, each) for each, penalty in candidates(cells, f"new{move}")
        )
        there, penalty, best = min(tried, key=lambda candidate: candidate[0] + candidate[1])
        if there + penalty >= here:
            parameters = len(log.students.names) + 2 * len(log.under(cells).kcs.names)
            return here + parameters * np.log(len(log)), fits
        here, cells = there, best


def against_glum(name, steps, factors, start=None):
    def search(**options):
        return edm.search_kc_model(steps, start=start, factors=factors, merge_any=True, **options)

    ours, began = seconds(lambda: search(held_out=False)), time.perf_counter()
    bic, fits = glum_search(steps, factors, start)
    theirs = time.perf_counter() - began
    yield faster(f"Search, {name}", ours, f"{fits:,} glum fits", theirs, at_least=5)
    yield Result("Its BIC", f"{search(held_out=False).bic:.1f}; with glum {bic:.1f}")
    yield timing("With the check on held-out students", seconds(search))


def geometry_steps():
    folder = SHARED_DATA / "datashop"
    files = folder / "geometry_steps.txt", folder / "geometry_kc_models.txt"
    return edm.read_datashop(files[0], PUBLISHED, files[1])


@benchmark(real_data=True)
def geometry_search(_seed):
    steps = geometry_steps()
    for criterion, target in ("BIC", 5472.1), ("AIC", 4910.6):
        found = edm.search_kc_model(steps, criterion, leave_out=[PUBLISHED])
        score = getattr(found, criterion.lower())
        yield Result(f"{criterion} reached", f"{score:.1f}", f"≤ {target}", score <= target)
        yield Result("Held out", found.verdict)
    yield from against_glum("Geometry", steps, ["DecompArithDiam", "Lasso Model"])


@benchmark
def large_search(seed):
    steps = course_table(seed, students=2500, items_each=25, start=lumped)
    yield from against_glum("250,000 steps", steps, ["Parity", "Noise"], "Start")


@benchmark(real_data=True)
def real_search(_seed):
    steps = edm.read_step_log(SHARED_DATA / "logs" / "assistments09.csv.gz")
    students = pd.factorize(steps.get_column("Anon Student Id"))[0]
    tenth, found = steps[students % 10 == 0], edm.search_kc_model(steps)
    ours = seconds(lambda: edm.search_kc_model(steps))
    yield timing(
        f"assistments09 from one KC, {len(found.moves)} moves to BIC {found.bic:,.0f}", ours
    )
    tracer = seconds(lambda: edm.TracerLearner()(steps))
    yield at_most("The same", ours / tracer, 15, " Tracer fits")
    yield Result("Held out", found.verdict)
    yield timing("A tenth of its students", seconds(lambda: edm.search_kc_model(tenth)))
    yield timing("From its own model", seconds(lambda: edm.search_kc_model(steps, start="skills")))
    yield Result("Held out", edm.search_kc_model(steps, start="skills").verdict)


def seconds_until_drawn(editor_widget, edit):
    """Waits for events as the canvas does: `widget_seconds` sleeps, and this job is too short."""
    from AnyQt.QtCore import QEventLoop
    from AnyQt.QtWidgets import QApplication

    began = time.perf_counter()
    editor_widget.add_edit(edit)
    while editor_widget.task is not None:
        QApplication.processEvents(QEventLoop.WaitForMoreEvents)
    QApplication.processEvents()
    return time.perf_counter() - began


@benchmark(real_data=True)
def geometry_edit(_seed):
    from orangecontrib.edm.widgets.owkcmodeleditor import OWKCModelEditor

    steps, widget = geometry_steps(), new_widget(OWKCModelEditor)
    widget.set_data(steps)
    widget_seconds(widget, widget.handleNewSignals)
    editor, result, *_ = widget.state
    edit, fit = editor.suggest(result)[0].edit, peers.glum_job(coded_steps(steps))
    times, glum = [], np.inf
    for _ in range(30):  # in turns, so that a busy moment slows both
        times.append(seconds_until_drawn(widget, edit))
        widget_seconds(widget, widget.undo_button.click)
        widget.suggest_soon.stop()
        glum = min(glum, seconds(fit, budget=0.02))
    script = seconds(lambda: editor.apply([edit]))
    yield at_most("An edit on Geometry, script", script / glum, 10, " glum fits")
    yield at_most("An edit on Geometry, until drawn", min(times) / glum, 10, " glum fits")
    yield timing("Suggesting splits, which follows", seconds(lambda: editor.suggest(result)))


@benchmark
def recovery(seed):
    """Runs of 100 in which the search by BIC ends at the model that made the data."""

    def copied(item, skill):
        return "copy" if skill == 1 and item // 4 % 2 else f"skill{skill}"

    def recovered(start=None, merge_any=False, **options):
        count = 0
        for run in range(seed, seed + 100):
            steps = course_table(run, start=start, **options)
            found = edm.search_kc_model(steps, start="Start", merge_any=merge_any, held_out=False)
            truth = partition(course_table(run, **options | {"students": 1}), "Start")
            count += partition(found.data, found.kc_model) == truth
        return count

    yield at_least("4 skills, 120 students: true model kept", recovered(students=120), 90)
    yield at_least("Hidden split found", recovered(lumped, students=120), 90)
    yield at_least("Copies merged, with merge_any", recovered(copied, True, students=120), 90)
    yield at_least("8 skills, 200 students: true model kept", recovered(skills=8, students=200), 90)
    yield Result("8 skills, 100 students: true model kept", recovered(skills=8, students=100))
    for students in 100, 300:
        tables = (
            simulated_table(students=students, steps_each=60, seed=seed + run) for run in range(100)
        )
        paths = (edm.search_kc_model(each, start="Simulated", held_out=False) for each in tables)
        kept = sum(len(path.history) == 1 for path in paths)
        yield Result(f"5 skills of random difficulty, {students} students: true model kept", kept)


@benchmark(large=True)
def hard_questions(seed):
    """Five skills, whose questions' difficulties have an SD of 1. Runs of 40 with a new model."""

    def activated(**options):
        options |= {"skills": 5, "items_each": 12, "item_spread": 1}
        tables = (course_table(1000 + seed + run, **options) for run in range(40))
        results = (edm.search_kc_model(each, start="Start") for each in tables)
        return sum(bool(result.is_active and result.moves) for result in results)

    for students, pace in (200, 2), (200, 1), (28, 2):
        job, options = f"{students} students, pace {pace}", {"students": students, "pace": pace}
        yield at_most(f"{job}, from the true model", activated(**options), 5)
        yield at_least(f"{job}, from two skills as one", activated(start=lumped, **options), 35)
        yield at_most(f"{job}, true model, one order", activated(in_one_order=True, **options), 5)


def through_widget(job, widget, script, **inputs):
    def connect():
        for handler, value in inputs.items():
            getattr(widget, handler)(value)
        widget.handleNewSignals()

    return widget_cost(job, widget, connect, seconds(script))


def widget_costs(size, steps):
    from orangecontrib.edm.widgets.owkcmodeleditor import OWKCModelEditor
    from orangecontrib.edm.widgets.owkcmodelsearch import OWKCModelSearch

    yield through_widget(
        f"KC Model Search, {size}",
        new_widget(OWKCModelSearch, start_model="Start", __version__=2),
        lambda: edm.search_kc_model(steps, start="Start"),
        set_data=steps,
    )
    widget, edit = new_widget(OWKCModelEditor), edm.KCEdit(["skill2", "skill3"], "merged")
    opening = f"KC Model Editor, {size}"
    yield through_widget(opening, widget, lambda: edm.edit_kc_model(steps), set_data=steps)

    def edit_afresh():
        widget.edits = []
        widget.add_edit(edit)

    editor = edm.KCEditor(steps)
    script = seconds(lambda: editor.apply([edit]))
    yield widget_cost("An edit", widget, edit_afresh, script)
    items = steps.get_column("Item")
    named = with_metas(steps, {"Problem Name": items, "Step Name": items})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.txt")
        yield timing("Writing its file", seconds(lambda: edm.write_kc_model(named, path)))


@benchmark
def widgets(seed):
    for size, options in SIZES.items():
        yield from widget_costs(size, course_table(seed, start=lumped, **options))


@benchmark(large=True)
def many_kcs(seed):
    steps = simulated_table(students=2000, kcs=1000, steps_each=250, seed=seed)
    yield timing("Editor, 500,000 steps and 1,000 KCs", seconds(lambda: edm.edit_kc_model(steps)))
    options = {"start": "Simulated", "max_moves": 20, "held_out": False}
    yield timing("20 moves of a search", seconds(lambda: edm.search_kc_model(steps, **options)))
