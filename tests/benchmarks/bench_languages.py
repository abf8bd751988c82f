"""Programs in C and Java: accuracy, chance, speed beside a bare parse, and scale."""

import time
import warnings
from functools import partial
from importlib import import_module

import numpy as np
import tree_sitter

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    peak_gigabytes,
    seconds,
    timing,
)
from tests.program_tables import program_table
from tests.real_programs import (
    beside_the_bag,
    differing_in_text,
    distinct,
    held_out,
    sheet_exercises,
    shuffled,
    small_classes,
    splits,
)

SHEETS = {"C": "c_cpack.csv.gz", "Java": "java_progpedia.csv.gz"}
ACCURACY = {"C": 0.82, "Java": 0.75}

cpu_seconds = partial(seconds, clock=time.process_time)


def exercises(language):
    with warnings.catch_warnings(action="ignore"):  # four of the Java programs do not parse
        return sheet_exercises(SHARED_DATA / "programs" / SHEETS[language])


def parse_and_walk(language, codes):
    grammar = import_module(f"tree_sitter_{language.lower()}").language()
    parser = tree_sitter.Parser(tree_sitter.Language(grammar))
    for code in codes:
        nodes = [parser.parse(code.encode()).root_node]
        while nodes:
            nodes += nodes.pop().children


@benchmark(real_data=True)
def accuracy(seed):
    for language, target in ACCURACY.items():
        tables = [differing_in_text(each) for each in exercises(language)]
        right, *others = np.mean([held_out(t, seed + k) for t in tables for k in range(3)], axis=0)
        yield at_least(f"{language}: accuracy", right, target)
        for rules, (precision, recall) in {"": others[:2], "confirmed ": others[2:]}.items():
            job = f"{language}: precision and recall of {rules}n-rules"
            yield Result(job, f"{precision:.3f}, {recall:.3f}")


@benchmark(real_data=True)
def beside_a_bag_of_paths(seed):
    """The rules were tuned on the first two sets of exercises, and their weighing on all four."""
    with warnings.catch_warnings(action="ignore"):
        tuned_on = {each.get_column("Exercise")[0] for each in exercises("C")}
        more = sheet_exercises(SHARED_DATA / "programs" / "c_cpack_tested.csv.gz")
        courses = {
            **{language: exercises(language) for language in SHEETS},
            "Other C": [each for each in more if each.get_column("Exercise")[0] not in tuned_on],
            "ITAP": sheet_exercises(SHARED_DATA / "programs" / "python_itap.csv.gz"),
        }
        for course, tables in courses.items():
            tables = [distinct(each[each.get_column("Parse Error") == ""]) for each in tables]
            for size, cut in {"all": splits, "20": partial(small_classes, count=3)}.items():
                ours, bag, no_rule = np.hstack([beside_the_bag(t, cut(t, seed)) for t in tables])
                for which, rows in {"all programs": slice(None), "no rule": no_rule}.items():
                    job = f"{course}, {size} students, {which}: accuracy, beside the bag's"
                    yield at_least(job, ours[rows].mean(), round(bag[rows].mean(), 3))


@benchmark(real_data=True)
def shuffled_verdicts(seed):
    for language in SHEETS:
        tables = [ASTPatternExtractor()(differing_in_text(each)) for each in exercises(language)]
        runs = [shuffled(tables[k % len(tables)], seed + k) for k in range(100)]
        ruled = sum(bool(ABCN2eLearner()(each).rule_list) for each in runs)
        yield at_most(f"{language}: runs in 100 that give a rule", ruled, 10)


@benchmark(real_data=True)
def extraction(_seed):
    for language in SHEETS:
        tables = exercises(language)
        codes = [code for each in tables for code in each.get_column("Code")]
        bare = cpu_seconds(partial(parse_and_walk, language, codes))
        ours = cpu_seconds(lambda t=tables: [*map(ASTPatternExtractor(), t)], budget=3)
        yield at_most(f"{language}: extraction, over a bare parse and walk", ours / bare, 5, "x")


def at_scale(language, seed):
    """Real programs of all the exercises, each made distinct by one more declaration."""
    real = np.concatenate([each.get_column("Code") for each in exercises(language)])
    drawn = np.random.default_rng(seed).choice(real, 50_000)
    codes = [f"{code}\nint extra = {number};" for number, code in enumerate(drawn)]
    small, large = (
        cpu_seconds(partial(ASTPatternExtractor(), program_table(codes[:count])))
        for count in (5000, 50_000)
    )
    yield timing("Extract from 50,000 programs", large)
    yield at_most("Time, over that of 5,000", large / small, 12, "x")
    bare = cpu_seconds(partial(parse_and_walk, language, codes))
    yield at_most("Time, over a bare parse and walk", large / bare, 5, "x")
    yield at_most("Peak memory", peak_gigabytes(), 4, " GB")


@benchmark(real_data=True, large=True)
def fifty_thousand_in_c(seed):
    yield from at_scale("C", seed)


@benchmark(real_data=True, large=True)
def fifty_thousand_in_java(seed):
    yield from at_scale("Java", seed)
