"""Student programs: accuracy, speed beside peers, memory, and what widgets add."""

import ast
import pickle
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from Orange.classification import CN2UnorderedLearner
from Orange.evaluation import CrossValidationFeature

from orangecontrib.edm import (
    ABCN2eLearner,
    ASTPatternExtractor,
    RuleReview,
    pattern_table,
    read_programs,
)
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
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
from tests.program_tables import program_table
from tests.real_programs import distinct, held_out, shuffled
from tools.make_program_samples import EXERCISES, generate

cpu_seconds = partial(seconds, clock=time.process_time)


def real_exercises():
    return [read_programs(path) for path in sorted((SHARED_DATA / "programs").glob("*.zip"))]


@benchmark(real_data=True)
def accuracy(seed):
    exercises = [distinct(each) for each in real_exercises()]
    scores = np.mean([held_out(each, seed + k) for each in exercises for k in range(3)], axis=0)
    targets = {
        "Accuracy": 0.78,
        "Precision of n-rules": 0.85,
        "Recall of n-rules": 0.70,
        "Precision of confirmed n-rules": 0.90,
        "Recall of confirmed n-rules": 0.50,
    }
    for (job, target), score in zip(targets.items(), scores, strict=True):
        yield at_least(job, score, target)
    options = {"weigh_uncovered": False, "permutations": 0}
    alone = np.mean(
        [held_out(each, seed + k, **options)[0] for each in exercises for k in range(3)]
    )
    yield Result("Accuracy with the majority where no rule applies", f"{alone:.3f}")


@benchmark(real_data=True)
def shuffled_verdicts(seed):
    patterns = [ASTPatternExtractor()(distinct(each)) for each in real_exercises()]
    models = (ABCN2eLearner()(shuffled(each, seed + k)) for each in patterns for k in range(20))
    yield at_most("Runs in 100 that give a rule", sum(bool(m.rule_list) for m in models), 10)


@benchmark(real_data=True)
def extraction(_seed):
    exercises = real_exercises()
    for job, tables in {"all": exercises, "distinct": [*map(distinct, exercises)]}.items():
        codes = [code for each in tables for code in each.get_column("Code")]
        parsing = cpu_seconds(lambda codes=codes: all(map(ast.parse, codes)))
        ours = sum(cpu_seconds(partial(ASTPatternExtractor(), each)) for each in tables)
        yield at_most(f"Extraction, {job} programs, over ast.parse", ours / parsing, 8, "x")


@benchmark(real_data=True, large=True)
def learning_beside_cn2(_seed):
    """CN2 takes several minutes."""
    patterns = [ASTPatternExtractor()(distinct(each)) for each in real_exercises()]
    theirs = sum(cpu_seconds(partial(CN2UnorderedLearner(), each)) for each in patterns)
    for job, options, ratio in (
        ("without the chance correction", {"permutations": 0}, 200),
        ("with it", {}, 30),
        ("with the extreme value correction too", {"extreme_value_correction": True}, 30),
    ):
        ours = sum(cpu_seconds(partial(ABCN2eLearner(**options), each)) for each in patterns)
        yield faster(f"Learning five exercises {job}", ours, "CN2Unordered", theirs, at_least=ratio)


@benchmark(real_data=True, large=True)
def fifty_thousand_programs(seed):
    """Each is two real programs joined, so that few are duplicates and patterns are many."""
    generator, (first, second, *_) = np.random.default_rng(seed), map(distinct, real_exercises())
    one, other = (each[generator.integers(len(each), size=50_000)] for each in (first, second))
    codes = one.get_column("Code") + "\n" + other.get_column("Code")
    programs, start = program_table(codes, one.Y * other.Y), time.perf_counter()
    patterns = ASTPatternExtractor()(programs)
    yield timing(f"Extract {patterns.X.shape[1]:,} patterns", time.perf_counter() - start)
    start = time.perf_counter()
    model = ABCN2eLearner()(patterns)
    yield timing(f"Learn {len(model.rule_list)} rules", time.perf_counter() - start)
    yield timing("Feedback", seconds(lambda: RuleReview(model).feedback_table()))
    yield timing("Predict raw programs", seconds(lambda: model(programs)))
    yield at_most("Peak memory", peak_gigabytes(), 4, " GB")


def saved_programs(folder, count, seed):
    path = Path(folder, f"{count}.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        programs = generate(*EXERCISES["Greatest Absolutist"], seed, count)
        for number, (code, passed) in enumerate(programs):
            archive.writestr(f"{'correct' if passed else 'wrong'}/{number}.py", code)
    return path


@benchmark
def every_feature(seed):
    with tempfile.TemporaryDirectory() as folder:
        for count in (500, 5000):
            yield from features(saved_programs(folder, count, seed), f"{count:,} programs")


@benchmark(real_data=True)
def every_feature_on_a_real_exercise(_seed):
    yield from features(SHARED_DATA / "programs" / "nus_1.zip", "1,343 real programs")


def features(path, size):
    from orangecontrib.edm.widgets.owcoderuleviewer import OWCodeRuleViewer
    from orangecontrib.edm.widgets.owpatternextractor import OWPatternExtractor
    from orangecontrib.edm.widgets.owprogramreader import OWProgramReader
    from orangecontrib.edm.widgets.owrulelearner import OWRuleLearner

    programs, extract, learn = read_programs(path), ASTPatternExtractor(), ABCN2eLearner()
    patterns = extract(programs)
    model = learn(patterns)
    reader = new_widget(OWProgramReader)
    script = seconds(lambda: read_programs(path))
    yield widget_cost(f"Read, {size}", reader, lambda: reader.picker.choose(path), script)
    for job, kind, name, value, script in (
        ("Extract", OWPatternExtractor, "data", programs, lambda: pattern_table(extract(programs))),
        ("Learn", OWRuleLearner, "data", patterns, lambda: learn(patterns).rule_table()),
        (
            "View rules",
            OWCodeRuleViewer,
            "model",
            model,
            lambda: RuleReview(model).feedback_table(),
        ),
    ):
        widget = new_widget(kind)
        getattr(widget, f"set_{name}")(value)
        yield widget_cost(f"{job}, {size}", widget, widget.handleNewSignals, seconds(script))
    rules = range(len(model.rule_list))
    slowest = max(widget_seconds(widget, partial(widget.rules.select, rule))[0] for rule in rules)
    yield at_most(f"Select a rule, {size}", slowest, 0.2, " s")

    saved = pickle.dumps(model)
    yield timing(f"Save and load, {size}", seconds(lambda: pickle.loads(pickle.dumps(model))))
    yield timing(f"Load and predict, {size}", seconds(lambda: pickle.loads(saved)(programs)))
    validate = CrossValidationFeature(feature=programs.domain["Program Fold"])
    folds = seconds(lambda: validate(programs, [learn], preprocessor=extract))
    yield timing(f"Test and Score, five folds, {size}", folds)
