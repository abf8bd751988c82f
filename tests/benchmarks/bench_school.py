"""Reading simulated gradebooks and workbooks of quizzes, and anonymising them."""

import io
import os
import subprocess
import sys
import tarfile
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from orangecontrib.edm import read_step_log
from orangecontrib.edm.api.anonymise import anonymise
from orangecontrib.edm.widgets.owanonymise import OWAnonymise
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from tests.benchmarks.harness import (
    Result,
    at_most,
    benchmark,
    faster,
    new_widget,
    seconds,
    timing,
    widget_cost,
    widget_seconds,
)
from tests.markbooks import try_one

ROOT = Path(__file__).parents[2]
RELEASED = "4396b4c"  # 0.2.0
TIMER = """
import sys, timeit, warnings
from orangecontrib.edm import read_step_log
warnings.simplefilter("ignore")
print(min(timeit.repeat(lambda: read_step_log(sys.argv[1]), number=1, repeat=3)))
"""


def gradebook(students, questions, seed):
    """Marks out of 1 to 5, with rows of skills and full marks, and 3% of the cells empty."""
    random = np.random.default_rng(seed)
    full = random.integers(1, 6, questions)
    marks = random.binomial(full, 0.7, (students, questions)).astype(object)
    marks[random.random(marks.shape) < 0.03] = None
    skills = [f"skill {number % 50}" for number in range(questions)]
    names = pd.Index(["Skill", "Out of", *(f"Pupil {n}" for n in range(students))], name="Student")
    return pd.DataFrame([skills, full, *marks], names, [f"Q{n}" for n in range(questions)])


def seconds_with(code, path):
    """The reading time of the package in the folder `code`, in a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(code)}
    command = [sys.executable, "-c", TIMER, path]
    return float(subprocess.check_output(command, cwd=code, env=environment))


def in_the_widget(name, path):
    script = seconds(lambda: read_step_log(path))
    widget = new_widget(OWStepLog)
    return widget_cost(f"{name}, in the widget", widget, lambda: widget.picker.choose(path), script)


@benchmark
def large_gradebook(seed):
    warnings.simplefilter("ignore")
    released = subprocess.run(
        ["git", "-C", ROOT, "archive", RELEASED, "orangecontrib"], capture_output=True
    )
    with TemporaryDirectory() as folder:
        name, path = "2,000 students by 1,000 questions", Path(folder, "gradebook.csv")
        gradebook(2000, 1000, seed).to_csv(path)
        if released.returncode:
            yield Result("Against 0.2.0", "skipped: git's history is not here")
        else:
            with tarfile.open(fileobj=io.BytesIO(released.stdout)) as archive:
                archive.extractall(folder, filter="data")
            ours, theirs = seconds_with(ROOT, path), seconds_with(folder, path)
            yield faster(name, ours, "version 0.2.0", theirs, at_least=1 / 1.2)
        yield in_the_widget(name, path)


@benchmark
def large_sheet(seed):
    with TemporaryDirectory() as folder:
        path = Path(folder, "gradebook.csv")
        gradebook(2000, 1000, seed).to_csv(path)
        widget = new_widget(OWStepLog)
        widget_seconds(widget, lambda: widget.picker.choose(path))
    table, random = widget.sheet.table, np.random.default_rng(seed)

    def jump():
        for bar in table.verticalScrollBar(), table.horizontalScrollBar():
            bar.setValue(int(random.integers(bar.maximum())))
        table.viewport().repaint()

    slowest = max(widget_seconds(widget, jump)[1] for _ in range(50))
    yield at_most("The slowest of 50 jumps in a sheet of 2,000 by 1,000", slowest, 0.2, " s")


@benchmark(large=True)
def markbooks(seed):
    """Of 2,000 simulated markbooks, how many are misread, and how many plain ones ask."""
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        tried = [try_one(2000 * seed + number, Path(folder)) for number in range(2000)]
    wrong = sum(result not in ("right", "asked") for _, result in tried)
    plain = [result != "right" for book, result in tried if book.is_plain]
    yield at_most("Misread, or not put right by answering", wrong, 0)
    yield at_most(f"Of {len(plain):,} plain ones, those that ask", 100 * np.mean(plain), 2, "%")


@benchmark
def term(seed):
    warnings.simplefilter("ignore")
    for students, quizzes in (28, 8), (280, 8), (28, 80):
        with TemporaryDirectory() as folder:
            path = Path(folder, "term.xlsx")
            with pd.ExcelWriter(path) as book:
                for quiz in range(quizzes):
                    gradebook(students, 8, seed + quiz).to_excel(book, sheet_name=f"Quiz {quiz}")
            yield in_the_widget(f"{students} students in {quizzes} quizzes", path)


@benchmark
def anonymising(seed):
    warnings.simplefilter("ignore")
    for students in (500, 5000):
        steps = read_step_log(gradebook(students, 200, seed))
        name, script = f"{len(steps):,} answers", seconds(lambda steps=steps: anonymise(steps))
        yield timing(name, script)
        widget = new_widget(OWAnonymise)
        widget.set_data(steps)
        yield widget_cost(f"{name}, in the widget", widget, widget.handleNewSignals, script)
