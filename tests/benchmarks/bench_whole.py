"""The add-on as a whole: what it adds to the canvas's start, and its work on a cluster."""

import compileall
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from joblib import parallel_config

from orangecontrib import edm
from tests.benchmarks.harness import Result, at_most, benchmark

# The canvas has imported Orange's own widgets by the time that it comes to an add-on's.
DISCOVER = """
import time
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry

discovery = Config.widget_discovery(WidgetRegistry())
points = list(Config.widgets_entry_points())
discovery.run([point for point in points if "edm" not in point.value])
start = time.perf_counter()
discovery.run([point for point in points if "edm" in point.value])
print(time.perf_counter() - start)
"""


@benchmark
def start_up(_seed):
    compileall.compile_dir(Path(edm.__file__).parent, quiet=1)  # as pip does when it installs
    runs = [float(subprocess.check_output([sys.executable, "-c", DISCOVER])) for _ in range(3)]
    yield at_most("Added to the canvas's start, with no widget cache", min(runs), 0.3, " s")


@benchmark
def dask(seed):
    from distributed import Client, get_task_stream

    warnings.simplefilter("ignore")
    steps = edm.read_datashop(edm.sample_path(), "Textbook")
    learners = [edm.AFMLearner(), edm.AFMSlipLearner()]
    jobs = {
        "Validation": lambda: edm.compare_student_models(steps, learners, seed=seed),
        "KC search": lambda: edm.search_kc_model(steps).history,
    }
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None):
        for name, job in jobs.items():
            here = job()
            with parallel_config(backend="dask"), get_task_stream() as stream:
                there = job()
            same = (
                np.allclose(here.X, there.X, equal_nan=True) and (here.metas == there.metas).all()
            )
            measured = f"{'same' if same else 'different'} results, {len(stream.data)} tasks"
            yield Result(f"{name} on a local cluster", measured, "same", same and bool(stream.data))
