"""Feedback kits: how often they are right, and how long they take."""

import tempfile
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from Orange.data import Domain
from scipy.stats import hypergeom

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    course_feedback,
    feedback_kit,
    read_feedback_kit,
    read_program_sample,
    read_programs,
    to_frame,
)
from orangecontrib.edm.api.programs.submissions import programs_of
from orangecontrib.edm.core.programs.feedback.advice import ProgramAdvice
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.program import Program, tidied_code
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
from tests.student_fixes import (
    fixed_lines,
    held_out_kits,
    judged_pairs,
    own_fix,
    purity,
    without_verdicts,
)

cpu_seconds = partial(seconds, clock=time.process_time)


def exercises_in(name, **options):
    warnings.simplefilter("ignore")
    course = read_programs(SHARED_DATA / "programs" / f"{name}.csv.gz", "*", **options)
    labels = course.get_column("Exercise")
    return [course[labels == label] for label in pd.unique(labels)]


def nus(number):
    return read_programs(SHARED_DATA / "programs" / f"nus_{number}.zip")


def tested_exercises():
    return exercises_in("c_cpack_tested", tests=SHARED_DATA / "programs" / "c_cpack_results.csv.gz")


def one_wrong_each(programs, seed):
    """A class at its deadline: a wrong program of each student who has one, else a correct one."""
    shuffled = programs[np.random.default_rng(seed).permutation(len(programs))]
    wrong_first = shuffled[np.argsort(shuffled.Y, kind="stable")]
    return wrong_first[np.unique(wrong_first.get_column("Student"), return_index=True)[1]]


def is_told(kit, codes):
    advice = ProgramAdvice(kit.kit, [Program(tidied_code(code)) for code in codes]).examine_all()
    return np.array([bool(advice.told(row)) for row in range(len(codes))])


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
def sure_lines(seed):
    """All were in view when the thresholds were set. The programs of the last are long."""
    for name, exercises, ordered, targets in (
        ("c_cpack_tested", exercises_in("c_cpack_tested"), False, (60, 80)),
        ("python_itap", exercises_in("python_itap"), True, (60, 80)),
        ("java_progpedia", exercises_in("java_progpedia"), True, (0, 0)),
    ):
        reached, held, by_chance = [], [], []
        for programs in exercises:
            fixed = fixed_lines(programs, ordered)
            for rows, kit in held_out_kits(programs, programs.get_column("Student"), seed, folds=3):
                rows = rows[programs.Y[rows] == 0]
                sure = kit.suspect_lines(programs[rows], sure=True)
                reached += map(bool, sure)
                for row, lines, code in zip(
                    rows, sure, programs.get_column("Code")[rows], strict=True
                ):
                    if lines and row in fixed:
                        held.append(bool(fixed[row] & {*lines}))
                        size = sum(bool(line.strip()) for line in code.split("\n"))
                        by_chance.append(hypergeom.sf(0, size, len(fixed[row]), len(lines)))
        yield share(f"{name}: wrong programs with sure lines", reached, targets[0])
        yield share(f"{name}: those that hold the fix, of {len(held)}", held, targets[1])
        yield share(f"{name}: as many lines at random", by_chance, 0)


@benchmark(real_data=True)
def groups(seed):
    """Each student has one wrong program, drawn at random. Their fix judges a group's purity."""
    covered, pure = defaultdict(list), defaultdict(list)
    for programs in tested_exercises():
        everything = programs_of(programs)
        course = course_feedback(one_wrong_each(programs, seed))
        wrong = {p.name: p for p in course.advice[0].programs if p.verdict == "incorrect"}
        fixes = {name: own_fix(program, everything) for name, program in wrong.items()}
        by_tests = defaultdict(list)
        for name, program in wrong.items():
            by_tests[tuple(test.passed for test in program.tests)].append(name)
        ours = to_frame(course.group_table()).groupby("Group", sort=False).Program
        for way, found in ("ours", [[*each] for _, each in ours]), ("tests", by_tests.values()):
            ten = sorted((each for each in found if len(each) > 1), key=len, reverse=True)[:10]
            covered[way].append(len(set().union(*ten)) / len(wrong))
            pure[way] += purity(ten, fixes)
    yield share("Ten groups cover, of an exercise's wrong programs", covered["ours"], 68)
    yield share("Ten groups by failed tests cover", covered["tests"], 0)
    yield share("Purity", pure["ours"], 0)
    yield share("Purity of groups by failed tests", pure["tests"], 0)


@benchmark(real_data=True)
def other_exercises(seed):
    """Programs with no verdict, as the command gets them."""
    random = np.random.default_rng(seed)
    for name, exercises in {
        "c_cpack_tested": exercises_in("c_cpack_tested"),
        "java_progpedia": exercises_in("java_progpedia"),
        "NUS": [*map(nus, range(1, 6))],
    }.items():
        correct = [sorted({*each.get_column("Code")[each.Y == 1]}) for each in exercises]
        corrected, kept = [], []
        for place, programs in enumerate(exercises):
            writers = programs.get_column("Student" if "Student" in programs.domain else "Code")
            rows, kit = next(held_out_kits(programs, writers, seed, folds=3))
            others = [code for at, own in enumerate(correct) if at != place for code in own]
            foreign = random.choice(np.array(others, object), 150, replace=False)
            own = {*programs.get_column("Code")[rows][programs.Y[rows] == 0]}
            now = is_told(kit, [*foreign, *own])
            with patch.object(Kit, "belongs", return_value=True):
                unjudged = is_told(kit, [*foreign, *own])
            corrected.append([now[:150], unjudged[:150]])
            kept += list(now[150:][unjudged[150:]])
        with_test, without = 100 * np.mean(corrected, axis=(0, 2))
        job = f"{name}: other exercises' correct programs corrected ({without:.0f}% if all belong)"
        yield at_most(job, with_test, 3, "%")
        yield share(f"{name}: own advice kept", kept, 75)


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


def grouping_seconds(programs):
    """The time of a kit and its advice with no recorded tests, and what tests and groups add."""
    metas = [each for each in programs.domain.metas if each.name != "Tests"]
    untested = programs.transform(Domain([], programs.domain.class_var, metas))
    plain = cpu_seconds(lambda: course_feedback(untested))
    return plain, cpu_seconds(lambda: course_feedback(programs).group_table()) - plain


@benchmark(real_data=True)
def grouping(_seed):
    plain, added = np.sum([*map(grouping_seconds, tested_exercises())], axis=0)
    yield at_most(f"Grouping, over the kits' time ({shown(plain)})", added / plain, 0.2, "x")


@benchmark(real_data=True, large=True)
def fifty_thousand_programs(seed):
    """Real programs, each made distinct by a constant. A tenth of the outputs are distinct too."""
    random, source, times = np.random.default_rng(seed), tested_exercises()[0], []
    for count in (5000, 50_000):
        drawn, numbers = source[random.integers(len(source), size=count)], range(count)
        codes = [f"int k = {n};\n{code}" for n, code in enumerate(drawn.get_column("Code"))]
        tests = [
            cell if n % 10 else cell.replace('"output":"', f'"output":"{n} ')
            for n, cell in enumerate(drawn.get_column("Tests"))
        ]
        programs = program_table(codes, drawn.Y, Student=[*map(str, numbers)], Tests=tests)
        plain, added = grouping_seconds(programs)
        times.append(plain + added)
        job = f"Grouping {count:,} programs, over the kit's time ({shown(plain)})"
        yield at_most(job, added / plain, 0.2, "x")
    yield at_most("Time for ten times the programs", times[1] / times[0], 12, "x")
    yield at_most("Peak memory", peak_gigabytes(), 4, " GB")


@benchmark(real_data=True, large=True)
def rule_viewer(seed):
    """Each program is two real ones joined, so that few are duplicates."""
    from orangecontrib.edm.widgets.owcoderuleviewer import OWCodeRuleViewer

    random = np.random.default_rng(seed)
    one, other = (each[random.integers(len(each), size=50_000)] for each in (nus(1), nus(3)))
    codes = one.get_column("Code") + "\n" + other.get_column("Code")
    patterns = ASTPatternExtractor()(program_table(codes, one.Y * other.Y))
    viewer = new_widget(OWCodeRuleViewer)
    viewer.set_model(ABCN2eLearner(permutations=0)(patterns))
    start = time.process_time()
    widget_seconds(viewer, viewer.handleNewSignals)
    assert viewer.diagnosis.toPlainText()
    yield at_most("Open on 50,000 programs, in CPU time", time.process_time() - start, 2, " s")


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
        select = partial(shown_widget.panel.view.select_rows, [1])
        yield at_most("Select a group", widget_seconds(shown_widget, select)[0], 0.2, " s")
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
