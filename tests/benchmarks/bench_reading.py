"""Reading exports and plain logs, through scripts and widgets."""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from orangecontrib.edm import (
    AFMLearner,
    datashop_reading,
    read_datashop,
    read_step_log,
    recount_opportunities,
)
from orangecontrib.edm.widgets.owdatashopreader import OWDataShopReader
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from tests.benchmarks import exports
from tests.benchmarks.harness import (
    SHARED_DATA,
    at_most,
    benchmark,
    faster,
    new_widget,
    peak_gigabytes,
    seconds,
    timing,
    widget_cost,
    widget_seconds,
)

COURSE = {"kcs": 200, "most_kcs_a_step": 3, "items_per_kc": 25}
LARGEST_KDD_CUP = {"students": 6000, "kcs": 900, "most_kcs_a_step": 4, "items_per_kc": 25}


def written(write, folder, **options):
    """Simulate in another process, so that the memory it takes is not counted."""
    path = Path(folder, "simulated.txt")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write, path, **options).result()
    return path


def compare(job, write, read, widget_class, steps_each, seed, at_least):
    for students in (500, 5000):
        with TemporaryDirectory() as folder:
            options = COURSE | {"students": students, "steps_each": steps_each, "seed": seed}
            yield from measure(job, written(write, folder, **options), read, widget_class, at_least)


def measure(job, path, read, widget_class, at_least):
    with path.open("rb") as file:
        name = f"{sum(1 for _ in file) - 1:,} {job}"
    ours = plain = np.inf
    for _ in range(3):  # in turns, so that a busy moment does not favour either
        ours = min(ours, seconds(lambda: read(path), budget=0.5))
        if at_least:
            plain = min(plain, seconds(lambda: pd.read_csv(path, sep="\t"), budget=0.5))
    if at_least:
        yield faster(name, ours, "pandas.read_csv", plain, at_least=at_least)
    else:
        yield timing(name, ours)
    widget = new_widget(widget_class)
    yield widget_cost(f"{name}, in the widget", widget, lambda: widget.picker.choose(path), ours)


@benchmark
def step_export(seed):
    yield from compare("steps", exports.write_steps, read_datashop, OWDataShopReader, 200, seed, 2)


def repeated_export(folder, steps):
    """A real export, repeated for further students until it has about this many steps."""
    header, *rows = (SHARED_DATA / "datashop" / "ds96_steps.txt").read_bytes().splitlines()
    rows = [row.split(b"\t", 3) for row in rows]
    path = Path(folder, "repeated.txt")
    with path.open("wb") as file:
        file.write(header + b"\n")
        for number in range(steps):
            copy, place = divmod(number, len(rows))
            _, sample, student, rest = rows[place]
            file.write(b"%d\t%b\t%b_%d\t%b\n" % (number + 1, sample, student, copy, rest))
    return path


@benchmark(real_data=True)
def real_step_export(_seed):
    with TemporaryDirectory() as folder:
        path = repeated_export(folder, 1_000_000)
        # Arrow alone takes over half of the time that 2x would allow, and the table a quarter.
        yield from measure("steps of ds96", path, read_datashop, OWDataShopReader, 1.5)


@benchmark
def quoted_step_export(seed):
    write = partial(exports.write_steps, quoted=True)
    yield from compare("quoted steps", write, read_datashop, OWDataShopReader, 200, seed, 2)


@benchmark
def transaction_export(seed):
    write = exports.write_transactions
    yield from compare("transactions", write, read_datashop, OWDataShopReader, 140, seed, 0.5)


@benchmark
def plain_log(seed):
    write = exports.write_log
    yield from compare("shuffled answers", write, read_step_log, OWStepLog, 200, seed, None)
    with TemporaryDirectory() as folder:
        path = written(write, folder, **COURSE, students=5000, steps_each=200, seed=seed)
        steps = read_step_log(path)
    yield timing("Recounting 1,000,000 steps", seconds(lambda: recount_opportunities(steps)))


@benchmark(large=True)
def twenty_million_steps(seed):
    """Needs 7 GB of free disk."""
    taken = {}
    for steps_each in (334, 3340):
        with TemporaryDirectory() as folder:
            options = LARGEST_KDD_CUP | {"steps_each": steps_each, "seed": seed}
            path = written(exports.write_steps, folder, **options)
            start = time.process_time()
            steps = read_datashop(path)
            reading = time.process_time() - start
        yield timing(f"Reading {len(steps):,} steps (CPU time)", reading)
        assert AFMLearner()(steps).converged
        taken[steps_each] = time.process_time() - start
        yield timing("Reading them and fitting AFM (CPU time)", taken[steps_each])
        del steps
    yield at_most("Time, against linear from 2 million", taken[3340] / taken[334] / 10, 1.3, "x")
    yield at_most("Peak memory", peak_gigabytes(), 8, " GB")


@benchmark(large=True)
def twenty_million_in_the_widget(seed):
    """Needs 7 GB of free disk."""
    with TemporaryDirectory() as folder:
        path = written(exports.write_steps, folder, **LARGEST_KDD_CUP, steps_each=3340, seed=seed)
        widget = new_widget(OWDataShopReader)
        total, freeze = widget_seconds(widget, lambda: widget.picker.choose(path))
        assert widget.reading is not None
        yield timing("Reading 20 million steps", total)
        yield at_most("Longest freeze", freeze, 0.2, " s")


@benchmark(large=True)
def twenty_million_cancelled(seed):
    """Cancel frees the window at once, and the work stops at its next report of progress."""
    with TemporaryDirectory() as folder:
        path = written(exports.write_steps, folder, **LARGEST_KDD_CUP, steps_each=3340, seed=seed)
        reports = [time.perf_counter()]
        datashop_reading(path, progress=lambda _: reports.append(time.perf_counter()))
    yield at_most("Longest wait for cancelled work to stop", np.diff(reports).max(), 1, " s")
