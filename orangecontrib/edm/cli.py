"""The orange-edm command."""

import argparse
import io
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.students.afm import AFMLearner, AFMSlipLearner
from orangecontrib.edm.api.students.comparison import compare_student_models
from orangecontrib.edm.api.students.curves import trace_curves
from orangecontrib.edm.api.students.pictures import save_curve_pictures
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import replacing
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from orangecontrib.edm.core.students.folds import SCHEMES

LEARNERS = {"AFM": AFMLearner, "AFM+S": AFMSlipLearner}
REPORTS = {"all": ("cv", "kcs", "stu"), "cv": ("cv",), "kcs": ("kcs",), "kcs+stu": ("kcs", "stu")}
DEMO_WORKFLOW = Path(__file__).parent / "tutorials" / "10-learning-curves.ows"
# pyAFM's headings, by our column names.
INTERCEPTS = {name: name for name in ("Intercept (logit)", "Intercept (prob)")}
KC_HEADINGS = {"KC": "KC Name", **INTERCEPTS, "Slope": "Slope", "Slip": "Slip", "Note": "Note"}
STUDENT_HEADINGS = {"Student": "Anon Student Id", **INTERCEPTS}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, output to a file has a code page that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return options.run(options)
    except InputError as error:
        print(f"orange-edm: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="orange-edm", description="See what students know.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    about = "open the canvas on an AFM workflow or, with no display, print its analysis"
    commands.add_parser("demo", help=about, description=about).set_defaults(run=_demo)

    about = "fit AFM or AFM+S to a DataShop export"
    afm = commands.add_parser("afm", help=about, description=about)
    afm.set_defaults(run=_afm)
    add = afm.add_argument
    add("file", metavar="FILE", help="a student-step or transaction export")
    add("-m", choices=LEARNERS, type=str.upper, default="AFM+S", help="the model (default: AFM+S)")
    add("-nfolds", type=int, default=3, metavar="N", help="cross-validation folds (default: 3)")
    add("-seed", type=int, default=0, metavar="N", help="the seed of the folds (default: 0)")
    add("-report", choices=REPORTS, default="all", help="what to print")
    add("-ft", choices=["student_step", "transaction"], help="not needed: the header tells")
    add("--kc-model", metavar="NAME", help="the KC model, where the file has several")
    add("--kc-model-file", metavar="FILE", action="append", help="a KC model export to apply")
    add("--sample", metavar="NAME", help="the sample to read, where the file has several")
    add("--dates", choices=["day-first", "month-first"], help="where the file does not show which")
    add("--recount", action="store_true", help="count opportunities afresh")
    add("--plot", metavar="DIR", help="write the overall learning curve and one for each KC")
    return parser


def _afm(options: argparse.Namespace, tables: Sequence[str] = ()) -> int:
    tables = tables or REPORTS[options.report]
    day_first = options.dates and options.dates == "day-first"
    reading = datashop_reading(
        options.file,
        options.kc_model,
        options.kc_model_file,
        other_kc_models=(),
        options=DataShopOptions(
            sample=options.sample, day_first=day_first, recount=options.recount
        ),
    )
    steps, learner = reading.data, LEARNERS[options.m]()
    _tell(reading.left_out(), *reading.notes)
    model = learner(steps)
    figures = "; ".join(f"{name}: {value}" for name, value in model.summary().items())
    _tell(f"{model.name}. {figures}", *model.notes())

    if "cv" in tables:
        scores = compare_student_models(steps, [learner], folds=options.nfolds, seed=options.seed)
        _tell(*scores.attributes["notes"])
        _print_table(scores, {scheme: scheme for scheme in SCHEMES})
    if "kcs" in tables:
        _print_table(model.kc_table(), KC_HEADINGS)
    if "stu" in tables:
        _print_table(model.student_table(), STUDENT_HEADINGS)
    if options.plot:
        # AFM+S is drawn beside AFM, to show what slips add.
        models = [AFMLearner()(steps), model] if model.fit.has_slips else [model]
        paths = save_curve_pictures(trace_curves(steps, models), options.plot)
        _tell(f"Wrote {len(paths)} pictures to {options.plot}.")
    return 0


def _demo(_options: argparse.Namespace) -> int:
    has_screen = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if has_screen:
        from Orange.canvas.__main__ import main as open_canvas

        # A copy, so that saving does not change the bundled example.
        copy = Path("orange-edm-demo.ows")
        if not copy.exists():
            with replacing(copy) as draft:
                draft.write_bytes(DEMO_WORKFLOW.read_bytes())
        return open_canvas(["orange-canvas", "--no-welcome", str(copy)])
    _tell("There is no display, so here is the workflow's analysis of the simulated sample.")
    for model in LEARNERS:
        print(f"{model}\n")
        arguments = ["afm", sample_path(), "--kc-model", "Textbook", "-m", model]
        _afm(_parser().parse_args(arguments), tables=("cv", "kcs"))
    return 0


def _tell(*notes: str) -> None:
    """Notes go to standard error, so that standard output holds only the tables."""
    for note in filter(None, notes):
        print(note, file=sys.stderr)


def _print_table(table: Table, headings: Mapping[str, str]) -> None:
    columns = []
    for name, heading in headings.items():
        if name not in table.domain:
            continue
        values = table.get_column(name)
        if table.domain[name].is_string:
            cells, align = [" ".join(text.split()) for text in values], str.ljust
        else:
            cells, align = ["n/a" if np.isnan(x) else f"{x:z.3f}" for x in values], str.rjust
        width = max(map(len, [heading, *cells]))
        columns.append([align(cell, width) for cell in (heading, "-" * width, *cells)])
    lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    print("\n".join(lines), end="\n\n", flush=True)
