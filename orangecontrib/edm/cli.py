"""The orange-edm command."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from glob import glob
from math import isnan
from pathlib import Path

from Orange.data import Table

from orangecontrib.edm.api.logs.datashop import datashop_reading, kc_models
from orangecontrib.edm.api.logs.step_log import step_log_reading
from orangecontrib.edm.api.logs.step_table import Reading
from orangecontrib.edm.api.programs.autograder import feedback_on_files
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.students.afm import AFMLearner, AFMSlipLearner
from orangecontrib.edm.api.students.comparison import compare_student_models
from orangecontrib.edm.api.students.curves import save_curve_pictures, trace_curves
from orangecontrib.edm.api.students.mastery import trace_mastery
from orangecontrib.edm.api.students.mastery_report import write_class_report
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.api.students.tracing import BKTLearner, PFALearner, TracerLearner
from orangecontrib.edm.api.tables import columns_in_order, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import replacing
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.students.folds import SCHEMES
from orangecontrib.edm.core.words import natural_key

LEARNERS = {"AFM": AFMLearner, "AFM+S": AFMSlipLearner}
TRACERS: dict[str, Callable] = {
    "tracer": TracerLearner,
    "bkt": BKTLearner,
    "bkt+f": partial(BKTLearner, forgets=True),
    "pfa": PFALearner,
}
REPORTS = {"all": ("cv", "kcs", "stu"), "cv": ("cv",), "kcs": ("kcs",), "kcs+stu": ("kcs", "stu")}
DEMO_WORKFLOW = Path(__file__).parent / "tutorials" / "10-learning-curves.ows"
CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # Windows reports the second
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


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        # On Windows, a pipe or a file would get a code page that lacks ticks and most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        status = options.run(options)
        sys.stdout.flush()
    except InputError as error:
        print(f"orange-edm: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        if error.errno not in CLOSED_PIPE or error.filename:
            raise
        # The reader, such as `head`, has seen enough. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _expanded(patterns: Sequence[str]) -> list[str]:
    """The files that names with * or ? stand for, since Windows' shells leave that to us."""
    paths = []
    for pattern in patterns:
        # Square brackets are ordinary in the names of downloads, so they are no wildcards.
        matches = glob(pattern.replace("[", "[[]"))
        paths += sorted(matches, key=natural_key) or [pattern]
    return paths


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="orange-edm", description="See what students know.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], int], about: str) -> Callable:
        subparser = commands.add_parser(name, help=about, description=about)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    command("demo", _demo, "open the canvas on an example or, with no display, print its analysis")

    add = command("class", _class, "write a page for each student, groups and a question check")
    _add_answer_options(add)
    add("--out", metavar="DIR", required=True, help="the folder to write to")
    add("--file-each", action="store_true", help="write each student's page as a file of its own")
    add("--replace", action="store_true", help="replace an earlier report in that folder")

    add = command("trace", _trace, "print what each student knows now")
    _add_answer_options(add)
    add("-m", choices=TRACERS, type=str.lower, default="tracer", help="bkt+f adds forgetting")

    add = command("feedback", _feedback, "print a kit's feedback on programs, without running them")
    add("kit", metavar="KIT", help="a kit saved from Program Feedback")
    add("files", metavar="FILE", nargs="+", help="a program in each file")
    add("--json", action="store_true", help="print JSON, for an autograder")
    add("--failed", action="store_true", help="the programs failed their tests, so tell more")
    add("--show-fix", action="store_true", help="also print each line as a correct program has it")

    add = command("afm", _afm, "fit AFM or AFM+S to a DataShop export")
    add("file", metavar="FILE", help="a student-step or transaction export")
    add("-m", choices=LEARNERS, type=str.upper, default="AFM+S", help="the model (default: AFM+S)")
    add("-nfolds", type=int, default=3, metavar="N", help="cross-validation folds (default: 3)")
    add("-seed", type=int, default=0, metavar="N", help="the seed of the folds (default: 0)")
    add("-report", choices=REPORTS, default="all", help="what to print")
    add("-ft", choices=["student_step", "transaction"], help="not needed: the header tells")
    _add_file_options(add)
    add("--kc-model-file", metavar="FILE", action="append", help="a KC model export to apply")
    add("--sample", metavar="NAME", help="the sample to read, where the file has several")
    add("--recount", action="store_true", help="count opportunities afresh")
    add("--plot", metavar="DIR", help="write the overall learning curve and one for each KC")
    add("--replace", action="store_true", help="replace earlier pictures in that folder")
    return parser


def _add_file_options(add: Callable) -> None:
    add("--kc-model", metavar="NAME", help="the skill model, where a DataShop export has several")
    add("--dates", choices=["day-first", "month-first"], help="where the file does not show which")
    add("--encoding", help="such as cp1251, for text not in Unicode")


def _add_answer_options(add: Callable) -> None:
    add("files", metavar="FILE", nargs="+", help="quizzes, a log, a folder or a DataShop export")
    _add_file_options(add)
    add("--skills", metavar="FILE", help="a sheet of each question's skills")
    add("--student", metavar="COLUMN", help="the column of students, where it is not found")
    add("--outcome", metavar="COLUMN", help="the column of marks, where it is not found")
    add("--full-marks", type=float, metavar="N", help="for questions that state none")
    add("--pass-mark", metavar="MARK", help="the lowest mark that is right, such as 3 or 75%%")
    add("--leave-out", metavar="QUESTION", action="append", help="may be repeated")
    add("--threshold", type=float, metavar="P", help="the chance that counts as mastered")


def _day_first(options: argparse.Namespace) -> bool | None:
    return options.dates and options.dates == "day-first"


def _told(reading: Reading) -> Table:
    """The steps, once the user has been told what was read and what was left out."""
    _tell(reading.summary(), reading.left_out(), *reading.notes)
    return reading.data


def _read_answers(options: argparse.Namespace) -> Table:
    """Read as the DataShop Reader would, if that can use all the options, or else as Step Log."""
    files = _expanded(options.files)
    first, *more = files
    of_file = {"day_first": _day_first(options), "encoding": options.encoding}
    chosen = {
        name: getattr(options, name) for name in ("student", "outcome", "full_marks", "pass_mark")
    }
    needs_step_log = more or options.skills or options.leave_out or any(chosen.values())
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
    return _told(step_log_reading(files if more else first, choices, options.skills))


def _class(options: argparse.Namespace) -> int:
    report = write_class_report(
        _read_answers(options),
        options.out,
        threshold=options.threshold,
        file_each=options.file_each,
        replace=options.replace,
    )
    _tell(*report.notes, f"Wrote {len(report.paths):,} files to {options.out}.")
    print(*report.findings, sep="\n")
    return 0


def _trace(options: argparse.Namespace) -> int:
    steps = _read_answers(options)
    model = TRACERS[options.m]()(steps)
    traced = trace_mastery(model, steps, options.threshold)
    _tell(_figures(model), *model.notes(), *traced.notes, traced.summary())
    _print_table(model.kc_table())
    table = traced.table()
    _print_table(table[table.get_column("Opportunities") > 0], MASTERY_HEADINGS)
    return 0


def _feedback(options: argparse.Namespace) -> int:
    shown = {"as_json": options.json, "failed": options.failed, "show_fix": options.show_fix}
    print(feedback_on_files(options.kit, _expanded(options.files), **shown))
    return 0


def _afm(options: argparse.Namespace, tables: Sequence[str] = ()) -> int:
    tables = tables or REPORTS[options.report]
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
    model = learner(steps)
    _tell(_figures(model), *model.notes())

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
        paths = save_curve_pictures(
            trace_curves(steps, models), options.plot, replace=options.replace
        )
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
