"""Input just past the stated limits, at their real size, under caps on memory and time.

These are the limits past which input is refused. Those that only shorten what is shown or kept are
in the tests.
"""

import gzip
import json
import resource
import signal
import tempfile
import time
import warnings
import zipfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib import edm
from tests.benchmarks.harness import Result, benchmark
from tests.step_tables import simulated_table

GIGABYTES, SECONDS = 6, 60
STEPS = "Anon Student Id,Problem Name,Step Name,First Attempt,KC (m)\n"
TASK = "state,action,next,probability,reward,ends\n"
BELIEFS = "topic,belief,state,action,next\n"
PROGRAM_FRAMES = {
    ".py": ("", ""),
    ".c": ("int main() { int x; ", "}"),
    ".java": ("class A { void f() { int x; ", "}}"),
}


def text(content, name="table.csv"):
    Path(name).write_text(content)
    return name


def zipped(members):
    with zipfile.ZipFile("all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return "all.zip"


def folder_of(count, content):
    folder = Path(tempfile.mkdtemp(dir="."))
    for number in range(count):
        text(content, folder / f"{number}.csv")
    return folder


def two_cells_far_apart():
    with xlsxwriter.Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, STEPS.strip().split(","))
        sheet.write(6200, 16_383, "x")
    return "far.xlsx"


def many_rows():
    with gzip.open("steps.csv.gz", "wt", compresslevel=1) as file:
        file.writelines([STEPS, *["s,p,q,correct,k\n" * 10**6] * 51])
    return "steps.csv.gz"


def tutor_logs():
    yield "50 million rows", partial(edm.read_datashop, many_rows())
    wide = STEPS.strip() + "".join(f",c{n}" for n in range(16_384))
    yield "16,384 columns", partial(edm.read_datashop, text(f"{wide}\n{wide}\n"))
    yield (
        "A line of 16 MB",
        partial(edm.read_datashop, text(STEPS + "s,p,q,correct," + "k" * 2**25)),
    )
    yield "200 tables", partial(edm.read_datashop, zipped((f"{n}.csv", STEPS) for n in range(201)))
    yield "100 million cells in a worksheet", partial(edm.read_datashop, two_cells_far_apart())
    answers = folder_of(201, "Student,Question,Correct\ns,q,1\n")
    yield "200 files read together", partial(edm.read_step_log, answers)
    yield "100 million cells in a markbook", partial(edm.read_step_log, two_cells_far_apart())
    rows = "".join(f"Pupil {n},w{n % 21},w{(n + 1) % 21}\n" for n in range(42))
    yield "20 grades", partial(edm.read_step_log, text(f"Name,Q1,Q2\n{rows}"))


def student_models():
    steps = simulated_table(students=25_001, kcs=2001, steps_each=2)
    yield "2,000 KCs to search from", partial(edm.search_kc_model, steps, start="Simulated")
    yield "50 million mastery cells", partial(edm.mastery, edm.AFMLearner()(steps[:50]), steps)
    steps = simulated_table(students=20_001, kcs=2, steps_each=2)
    model = edm.AFMLearner()(steps[:50])
    yield "20,000 pages", partial(edm.write_student_sheets, model, steps, "pages.pdf", replace=True)
    steps = simulated_table(students=8)
    yield "7 groups of curves", partial(edm.learning_curves, steps, split_by="Anon Student Id")
    yield "7 groups for iAFM", partial(edm.IAFMLearner("Anon Student Id"), steps)
    for limit, size in [
        ("1,000 skills", {"students": 200, "kcs": 1001, "steps_each": 200}),
        ("5 million students × skills", {"students": 50_001, "kcs": 100, "steps_each": 4}),
        ("8 million answers", {"students": 8400, "kcs": 5, "steps_each": 1000}),
    ]:
        yield f"{limit} for iAFM", partial(edm.IAFMLearner(), simulated_table(**size))


def programs():
    read = edm.read_programs
    yield "500,000 files", partial(read, zipped((f"{n}.txt", "") for n in range(500_001)))
    yield "500 MB unpacked", partial(read, zipped((f"{n}.py", "#" * 2**20) for n in range(501)))
    yield "200,000 programs", partial(read, text("code,verdict\n" + "x = 1,correct\n" * 200_001))
    outcome = DiscreteVariable("y", [*map(str, range(101))])
    classes = Table(
        Domain([DiscreteVariable("x", ("a",))], outcome), np.zeros((1010, 1)), np.arange(1010) % 101
    )
    yield "100 classes", partial(edm.ABCN2eLearner(), classes)
    for suffix, (opening, closing) in PROGRAM_FRAMES.items():
        for limit, body in [
            ("100,000 characters", "x = 1;" * 10**6),
            ("10,000 syntax elements", "x=1;" * 20_000),
            ("200 levels", "x = " + "~" * 210 + "1;"),
        ]:
            files = {"wrong/big": body, "correct/small": "x = 1;"}
            members = ((name + suffix, opening + code + closing) for name, code in files.items())
            yield f"{limit} in a {suffix} file", partial(unparsed, zipped(members))
    cell = {"cell_type": "code", "source": "x = 1", "outputs": ["." * (51 << 20)]}
    members = [("wrong/big.ipynb", json.dumps({"cells": [cell]})), ("correct/small.py", "x = 1")]
    yield "A notebook of 50 MB", partial(unparsed, zipped(members))
    report = text(f"<testsuite>{' ' * (51 << 20)}</testsuite>", "small.xml")
    yield "A JUnit report of 50 MB", partial(read, zipped(members[1:]), tests=report)
    yield "A kit of 20 MB", partial(edm.read_feedback_kit, text(" " * 21_000_000, "kit.json"))
    course = pd.DataFrame({"exercise": range(201), "code": "x = 1", "verdict": "correct"})
    course = read(text(course.to_csv(index=False)), exercise="*")
    yield "200 exercises", partial(edm.course_feedback, course)


def unparsed(path):
    """One program past a limit is listed, and does not stop the others."""
    if reason := "".join(edm.read_programs(path).get_column("Parse Error")):
        raise edm.InputError(reason)


def chain(states, action=lambda _state: "go"):
    rows = (f"s{n},{action(n)},s{n + 1},1,1,{'yes' * (n == states - 1)}\n" for n in range(states))
    return text(TASK + "".join(rows), "task.csv")


def beliefs():
    one = text(BELIEFS + "t,b,s0,go,s0\n", "beliefs.csv")
    yield "500,000 rows", partial(edm.read_task, chain(500_001), one)
    yield "2 million states × actions", partial(edm.read_task, chain(1500, "a{}".format), one)
    rows = "".join(f"t,b{n},s{n},go,s0\n" for n in range(1500))
    yield "2 million changes", partial(edm.read_task, chain(1500), text(BELIEFS + rows))
    yield "A reward of 10¹²", partial(edm.read_task, text(TASK + "s0,go,s1,1,1e13,yes\n"), one)
    rows = "".join(f"t{n},b,s{n},go,s0\n" for n in range(30))
    log = text("student,episode,step,state,action\np,1,1,s0,go\n", "log.csv")
    yield "100 million policy cells", partial(read_and_infer, chain(30), text(BELIEFS + rows), log)

    ship = edm.builtin_task("spaceship")
    one_student = ship.simulate(students=1, episodes=1)
    logs = folder_of(2001, "student,episode,step,state,action\np,1,1,s0,go\n")
    yield "2,000 pooled logs", partial(edm.read_action_log, logs)
    members = ((f"{n}.csv", "#" * 2**20) for n in range(501))
    yield "500 MB of zipped logs", partial(edm.read_action_log, zipped(members))
    yield "100 betas", partial(edm.infer_beliefs, ship, one_student, betas=range(101))
    yield "20 million simulated actions", partial(ship.simulate, students=250_000, episodes=6)

    def plans(students, length):
        start = one_student.get_column("State")[0]
        rows = (
            f"p{who},1,{n + 1},{start * (n == 0)},button 1\n"
            for who in range(students)
            for n in range(length)
        )
        return text("student,episode,step,state,action\n" + "".join(rows), "log.csv")

    yield "100 actions in a plan", partial(edm.infer_beliefs, ship, plans(1, 101))
    yield (
        "9 buttons with plans",
        partial(edm.infer_beliefs, edm.builtin_task("spaceship", buttons=10), plans(1, 3)),
    )
    yield (
        "640 planners in a class prior",
        partial(edm.infer_beliefs, ship, plans(641, 2), class_prior=True),
    )
    yield "20 million results", partial(edm.infer_beliefs, ship, plans(500_001, 1))
    rows = (f"p{n // 26},{n % 26},1,x0 y0,land\n" for n in range(26 * 19_231))
    log = text("student,episode,step,state,action\n" + "".join(rows), "log.csv")
    yield "20 million episodes × beliefs", partial(edm.infer_beliefs, ship, log)


def read_and_infer(task_sheet, beliefs_sheet, log):
    edm.infer_beliefs(edm.read_task(task_sheet, beliefs_sheet), log)


@benchmark
def refusals(_seed):
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (GIGABYTES << 30, GIGABYTES << 30))
    target = f"a message, within {GIGABYTES} GB and {SECONDS} s"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for strand in tutor_logs, student_models, programs, beliefs:
            for limit, job in strand():
                signal.alarm(SECONDS)  # ends the process
                start, message = time.process_time(), ""
                try:
                    job()
                except edm.InputError as error:
                    message = str(error)
                signal.alarm(0)
                measured = f"{time.process_time() - start:.1f} CPU s: {message[:90]}"
                yield Result(f"Past {limit[0].lower()}{limit[1:]}", measured, target, bool(message))


@benchmark(large=True)
def largest_learning_rates(_seed):
    """What is just within iAFM's limits must also fit in memory."""
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30, GIGABYTES << 30))
    for size in (
        {"students": 5000, "kcs": 1000, "steps_each": 100},
        {"students": 8000, "kcs": 50, "steps_each": 1000},
    ):
        steps, start = simulated_table(**size), time.process_time()
        model = edm.IAFMLearner()(steps)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        yield Result(
            "iAFM on {:,} answers, {students:,} students and {kcs:,} skills".format(
                len(steps), **size
            ),
            f"{time.process_time() - start:.0f} s, {peak:.1f} GB at the peak",
            f"converges within {GIGABYTES} GB",
            model.converged,
        )
