"""What the commands that need Orange do. Their options are in cli.py."""

import argparse
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import isnan
from pathlib import Path

from Orange.data import Table

from orangecontrib.edm.api.logs.datashop import datashop_reading, kc_models
from orangecontrib.edm.api.logs.step_log import step_log_reading
from orangecontrib.edm.api.logs.step_table import Reading
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.students.afm import AFMLearner, AFMModel, AFMSlipLearner
from orangecontrib.edm.api.students.comparison import compare_student_models
from orangecontrib.edm.api.students.curves import save_curve_pictures, trace_curves
from orangecontrib.edm.api.students.mastery import trace_mastery
from orangecontrib.edm.api.students.mastery_report import write_class_report
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.api.students.tracing import (
    BKTLearner,
    LevelsLearner,
    PFALearner,
    TracerLearner,
)
from orangecontrib.edm.api.tables import columns_in_order, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import replacing
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.corrections import with_saved_corrections
from orangecontrib.edm.core.logs.marks.layout import OpenQuestion
from orangecontrib.edm.core.students.validation import SCHEMES

LEARNERS = {"AFM": AFMLearner, "AFM+S": AFMSlipLearner}
TRACERS: dict[str, Callable] = {
    "levels": LevelsLearner,
    "tracer": TracerLearner,
    "bkt": BKTLearner,
    "bkt+f": partial(BKTLearner, forgets=True),
    "pfa": PFALearner,
}
REPORTS = {"all": ("cv", "kcs", "stu"), "cv": ("cv",), "kcs": ("kcs",), "kcs+stu": ("kcs", "stu")}
DEMO_WORKFLOW = Path(__file__).parent / "tutorials" / "10-learning-curves.ows"
# pyAFM's headings, by our column names.
INTERCEPTS = {name: name for name in ("Intercept (logit)", "Intercept (prob)")}
KC_HEADINGS = {"KC": "KC Name", **INTERCEPTS, "Slope": "Slope", "Slip": "Slip", "Note": "Note"}
STUDENT_HEADINGS = {"Student": "Anon Student Id", **INTERCEPTS}
MASTERY_HEADINGS = {
    "Student": "Student",
    "KC": "Skill",
    "Status": "Status",
    "Chance Known": "Chance",
    "Right": "Right",
    "Opportunities": "Answers",
    "Trend": "Trend",
    "Latest": "Latest",
}


def _day_first(options: argparse.Namespace) -> bool | None:
    return options.dates and options.dates == "day-first"


def _told(reading: Reading) -> Table:
    """The steps, once the user has been told what was read and what was left out."""
    _tell(reading.summary(), reading.left_out(), *reading.notes)
    return reading.data


def _read_answers(options: argparse.Namespace) -> Table:
    """Read as the DataShop Reader would, if that can use all the options, or else as Step Log."""
    files = options.files
    first, *more = files
    of_file = {"day_first": _day_first(options), "encoding": options.encoding}
    chosen = {
        name: getattr(options, name) for name in ("student", "outcome", "full_marks", "pass_mark")
    }
    further = options.skills, options.key, options.corrections, options.leave_out
    needs_step_log = more or any(further) or any(chosen.values())
    if options.kc_model and needs_step_log:
        raise InputError("--kc-model is for one DataShop export, read with no other choices.")
    is_datashop = bool(options.kc_model)
    with suppress(InputError):
        is_datashop |= not needs_step_log and bool(kc_models(first, encoding=options.encoding))
    if is_datashop:
        settings = DataShopOptions(**of_file)
        return _told(
            datashop_reading(first, options.kc_model, other_kc_models=(), options=settings)
        )
    used = dict.fromkeys(options.leave_out or (), False)
    choices = StepLogChoices(**of_file, **chosen, used=used)
    if options.corrections:
        choices = with_saved_corrections(choices, options.corrections)
    try:
        source = files if more else first
        return _told(step_log_reading(source, choices, options.skills, key=options.key))
    except OpenQuestion as question:
        raise InputError(
            f"{question} For this command, answer it in Step Log, press Save Corrections, and give "
            "that file to --corrections."
        ) from question


def run_class(options: argparse.Namespace) -> None:
    report = write_class_report(
        _read_answers(options),
        options.out,
        threshold=options.threshold,
        file_each=options.file_each,
        replace=options.replace,
        class_name=options.only_class,
        since=options.since,
        tags=options.key,
    )
    _tell(*report.notes, f"Wrote {len(report.paths):,} files to {options.out}.")
    print(*report.findings, sep="\n")


def run_trace(options: argparse.Namespace) -> None:
    steps = _read_answers(options)
    model = TRACERS[options.m]()(steps)
    traced = trace_mastery(model, steps, options.threshold)
    _tell(_figures(model), *model.notes(), *traced.notes, traced.summary())
    _print_table(model.kc_table())
    table = traced.table()
    _print_table(table[table.get_column("Opportunities") > 0], MASTERY_HEADINGS)


def run_afm(options: argparse.Namespace) -> None:
    settings = DataShopOptions(
        sample=options.sample,
        day_first=_day_first(options),
        recount=options.recount,
        encoding=options.encoding,
    )
    reading = datashop_reading(
        options.file, options.kc_model, options.kc_model_file, other_kc_models=(), options=settings
    )
    steps, learner = _told(reading), LEARNERS[options.m]()
    model = _print_afm(steps, learner, REPORTS[options.report], options.nfolds, options.seed)
    if options.plot:
        # AFM+S is drawn beside AFM, to show what slips add.
        models = [AFMLearner()(steps), model] if model.fit.has_slips else [model]
        paths = save_curve_pictures(
            trace_curves(steps, models), options.plot, replace=options.replace
        )
        _tell(f"Wrote {len(paths)} pictures to {options.plot}.")


def _print_afm(
    steps: Table, learner: AFMLearner, tables: Sequence[str], folds: int = 3, seed: int = 0
) -> AFMModel:
    """Fit the model, and print the chosen ones of pyAFM's three tables."""
    model = learner(steps)
    _tell(_figures(model), *model.notes())
    if "cv" in tables:
        scores = compare_student_models(steps, [learner], folds=folds, seed=seed)
        _tell(*scores.attributes["notes"])
        _print_table(scores, {scheme: scheme for scheme in SCHEMES})
    if "kcs" in tables:
        _print_table(model.kc_table(), KC_HEADINGS)
    if "stu" in tables:
        _print_table(model.student_table(), STUDENT_HEADINGS)
    return model


def run_demo(_options: argparse.Namespace) -> None:
    has_screen = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if has_screen:
        from Orange.canvas.__main__ import main as open_canvas

        # A copy, so that saving does not change the bundled example.
        copy = Path("orange-edm-demo.ows")
        if not copy.exists():
            with replacing(copy) as draft:
                draft.write_bytes(DEMO_WORKFLOW.read_bytes())
        sys.exit(open_canvas(["orange-canvas", "--no-welcome", str(copy)]))
    _tell("There is no display, so here is the workflow's analysis of the simulated sample.")
    steps = _told(datashop_reading(sample_path(), "Textbook", other_kc_models=()))
    for model in LEARNERS:
        print(f"{model}\n")
        _print_afm(steps, LEARNERS[model](), tables=("cv", "kcs"))


def _figures(model: StudentModel) -> str:
    figures = "; ".join(f"{name}: {value}" for name, value in model.summary().items())
    return f"{model.name}. {figures}"


def _tell(*notes: str) -> None:
    """Notes go to standard error, so that standard output holds only the tables."""
    for note in filter(None, notes):
        print(note, file=sys.stderr)


def _print_table(table: Table, headings: Mapping[str, str] | None = None) -> None:
    """Print the columns in `headings`, under those headings, or else all as they are named."""
    columns = []
    headings = headings or {each.name: each.name for each in columns_in_order(table)}
    for name, heading in headings.items():
        if name not in table.domain:
            continue
        variable = table.domain[name]
        if variable.is_continuous:
            form = "z.3f" if variable.number_of_decimals else "z.0f"
            numbers = table.get_column(name).tolist()
            cells, align = ["n/a" if isnan(x) else format(x, form) for x in numbers], str.rjust
        else:
            cells, align = (
                [" ".join(x.split()) for x in text_column(table, name).cells()],
                str.ljust,
            )
        width = max(map(len, [heading, *cells]))
        columns.append([align(cell, width) for cell in (heading, "-" * width, *cells)])
    lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    print("\n".join(lines), end="\n\n", flush=True)
