"""The add-on as a whole: how soon the canvas and the command start, and its work on a cluster."""

import compileall
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from joblib import parallel_config

from orangecontrib import edm
from tests.benchmarks.harness import Result, at_most, benchmark, faster, seconds, timing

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
def command(_seed):
    def python(*arguments):
        call = [sys.executable, *map(str, arguments)]
        return seconds(lambda: subprocess.run(call, check=True, capture_output=True), budget=5)

    compileall.compile_dir(Path(edm.__file__).parent, quiet=1)
    orange = python("-c", "import Orange")
    run = "-c", "from orangecontrib.edm.cli import main; raise SystemExit(main())"
    yield faster("--help", python(*run, "--help"), "import Orange", orange, at_least=10)
    programs = edm.read_program_sample("Average of the Marks (Java)")
    with tempfile.TemporaryDirectory() as folder:
        kit, program = Path(folder, "kit.json"), Path(folder, "Main.java")
        edm.feedback_kit(programs).save(kit)
        program.write_text(programs.get_column("Code")[0], encoding="utf-8")
        advice = python(*run, "feedback", kit, program)
        yield faster("Advice on one program", advice, "import Orange", orange, at_least=2)
        term = edm.sample_path("simulated_term.xlsx")
        report = python(*run, "class", term, "--out", Path(folder, "report"), "--replace")
        yield timing("The report on a class of 28", report)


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
