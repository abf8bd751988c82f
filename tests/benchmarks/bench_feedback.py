"""Feedback kits: how often they are right, and how long they take."""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    course_feedback,
    feedback_kit,
    read_feedback_kit,
    read_program_sample,
    read_programs,
)
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    new_widget,
    peak_gigabytes,
    seconds,
    shown,
    timing,
    widget_cost,
    widget_seconds,
)
from tests.program_tables import program_table
from tests.student_fixes import held_out_kits, judged_pairs, without_verdicts

cpu_seconds = partial(seconds, clock=time.process_time)


def exercises_in(name):
    warnings.simplefilter("ignore")
    course = read_programs(SHARED_DATA / "programs" / f"{name}.csv.gz", "*")
    labels = course.get_column("Exercise")
    return [course[labels == label] for label in pd.unique(labels)]


def nus(number):
    return read_programs(SHARED_DATA / "programs" / f"nus_{number}.zip")


def share(job, values, target):
    value = 100 * np.mean(values)
    return at_least(job, value, target, "%") if target else Result(job, f"{value:.1f}%")


@benchmark(real_data=True)
def suspect_lines(seed):
    """The weights of the ranking were fitted to the first two courses."""
    for name, ordered, targets in (
        ("c_cpack", False, {None: (70, 80, 50), 30: (57, 0, 0)}),
        ("java_progpedia", True, {None: (55, 80, 0), 30: (30, 0, 0)}),
        ("python_itap", True, {None: (0, 0, 0), 30: (0, 0, 0)}),
    ):
        exercises = exercises_in(name)
        for size, (first_target, right_target, told_target) in targets.items():
            pairs = [p for e in exercises for p in judged_pairs(e, ordered, seed, class_size=size)]
            first, told, right = np.array(pairs).T
            job = f"{name}, {len(pairs)} pairs, from {size or 'all'} programs: "
            yield share(job + "first suspect line right", first, first_target)
            yield share(job + "first line told right", right[told], right_target)
            yield share(job + "told something", told, told_target)


@benchmark(real_data=True)
def ungraded_programs(seed):
    """The files name no students, so programs that differ only in names are held out together."""
    exercises = [ASTPatternExtractor(max_patterns=1)(nus(number)) for number in range(1, 6)]
    for size, target in {None: 45, 30: 25}.items():
        told, wrong = [], []
        for programs in exercises:
            groups = programs.get_column("Duplicate Group")
            for rows, kit in held_out_kits(programs, groups, seed, class_size=size):
                rows = rows[np.unique(programs.get_column("Code")[rows], return_index=True)[1]]
                statuses = kit.program_table(without_verdicts(programs[rows])).get_column("Status")
                told += list(statuses == "told")
                wrong += list(programs.Y[rows] == 0)
        told, wrong = np.array(told), np.array(wrong)
        job = f"NUS, from {size or 'all'} programs: told of a mistake, of the "
        yield at_most(job + "correct", 100 * told[~wrong].mean(), 3, "%")
        yield share(job + "incorrect", told[wrong], target)


@benchmark(real_data=True)
def speed(_seed):
    programs = nus(1)
    rules = cpu_seconds(lambda: ABCN2eLearner()(ASTPatternExtractor()(programs)), budget=3)
    making = cpu_seconds(lambda: feedback_kit(programs), budget=3)
    whole = cpu_seconds(lambda: feedback_kit(programs).feedback(programs), budget=5)
    job = f"Kit and feedback for 1,343 programs ({shown(whole)}), over extraction and learning"
    yield at_most(job, whole / rules, 3, "x")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kit.json")
        for some, made in ((programs, making), (programs[::45], None)):
            made = made or cpu_seconds(partial(feedback_kit, some))
            feedback_kit(some).save(path)
            advising = cpu_seconds(lambda: read_feedback_kit(path).feedback(programs[-1:]))
            job = f"Load a kit of {len(some):,} and advise ({shown(advising)}), over making it"
            yield at_most(job, advising / made, 0.1, "x")


@benchmark(real_data=True, large=True)
def fifty_thousand_programs(seed):
    """Each is two real programs joined, so that few are duplicates."""
    generator, sources, times = np.random.default_rng(seed), (nus(1), nus(3)), []
    for count in (5000, 50_000):
        one, other = (each[generator.integers(len(each), size=count)] for each in sources)
        codes = one.get_column("Code") + "\n" + other.get_column("Code")
        programs, start = program_table(codes, one.Y * other.Y), time.process_time()
        feedback_kit(programs).feedback(programs)
        times.append(time.process_time() - start)
        yield timing(f"Kit and feedback for {count:,} programs", times[-1])
    yield at_most("Time for ten times the programs", times[1] / times[0], 12, "x")
    yield at_most("Peak memory", peak_gigabytes(), 4, " GB")


@benchmark
def widget(seed):
    from orangecontrib.edm.widgets.owprogramfeedback import OWProgramFeedback

    sample, random = read_program_sample("Average of the Marks (Java)"), np.random.default_rng(seed)
    for count in (200, 2000):
        rows = random.integers(len(sample), size=count)
        codes = [f"// {n}\n{code}" for n, code in enumerate(sample.get_column("Code")[rows])]
        programs = program_table(codes, sample.Y[rows], Student=[*map(str, range(count))])
        script = seconds(lambda programs=programs: course_feedback(programs).feedback())
        shown_widget = new_widget(OWProgramFeedback)
        shown_widget.set_data(programs)
        job = f"Program Feedback, {count:,} programs"
        yield widget_cost(job, shown_widget, shown_widget.handleNewSignals, script)
        select = partial(shown_widget.mistakes.view.select_rows, [1])
        yield at_most("Select a mistake", widget_seconds(shown_widget, select)[0], 0.2, " s")
        with tempfile.TemporaryDirectory() as folder:
            write = partial(shown_widget.notebook.course.write_pages, folder, replace=True)
            yield timing(f"Write {count:,} pages", seconds(write))


@benchmark(real_data=True, large=True)
def messages_to_read(seed):
    """Prints 50 random messages beside their programs, for a reader to judge."""
    told = []
    for programs in (
        *exercises_in("c_cpack"),
        *exercises_in("java_progpedia"),
        *map(nus, range(1, 6)),
    ):
        named = "Student" in programs.domain
        groups = (programs if named else ASTPatternExtractor(max_patterns=1)(programs)).get_column(
            "Student" if named else "Duplicate Group"
        )
        rows, kit = next(held_out_kits(programs, groups, seed))
        advice = kit.advice(programs[rows])
        codes = {program.code: row for row, program in enumerate(advice.programs)}
        told += [(code, each) for code, row in codes.items() for each in advice.told(row)]
    for number, place in enumerate(np.random.default_rng(seed).permutation(len(told))[:50], 1):
        code, each = told[place]
        print(f"\n#{number}. Line {each.finding.line}: {each.finding.explanation.sentence}")
        print(
            *(f"{n:3} {line}" for n, line in enumerate(code.split("\n"), 1) if line.strip()),
            sep="\n",
        )
    yield Result("Messages drawn from", f"{len(told):,}")
