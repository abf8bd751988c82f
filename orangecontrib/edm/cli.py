"""The orange-edm command: its options, and how it ends.

Orange takes seconds to import. So that `--help` and `feedback` need not wait for it, the code of
each command is imported only when that command runs.
"""

import argparse
import errno
import io
import os
import sys
from collections.abc import Callable, Sequence
from glob import glob

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.words import natural_key

CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # Windows reports the second


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        # On Windows, a pipe or a file would get a code page that lacks ticks and most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        _run(options)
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


def _run(options: argparse.Namespace) -> None:
    if "files" in options:
        options.files = _expanded(options.files)
    if options.command == "feedback":
        from orangecontrib.edm.reports.programs.autograder import feedback_on_files

        shown = {"as_json": options.json, "failed": options.failed, "show_fix": options.show_fix}
        print(feedback_on_files(options.kit, options.files, **shown))
    else:
        import orangecontrib.edm.commands as commands

        getattr(commands, f"run_{options.command}")(options)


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
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> Callable:
        return commands.add_parser(name, help=about, description=about).add_argument

    command("demo", "open the canvas on an example or, with no display, print its analysis")

    add = command("class", "write a page for each student, groups and a question check")
    _add_answer_options(add)
    add("--out", metavar="DIR", required=True, help="the folder to write to")
    add("--file-each", action="store_true", help="write each student's page as a file of its own")
    add("--replace", action="store_true", help="replace an earlier report in that folder")
    add("--only-class", metavar="NAME", help="report on this one of several classes")
    add("--since", metavar="QUIZ", help="say whether marks have changed from this quiz on")

    add = command("trace", "print what each student knows now")
    _add_answer_options(add)
    models = ["levels", "tracer", "bkt", "bkt+f", "pfa"]
    add("-m", choices=models, type=str.lower, default="levels", help="bkt+f adds forgetting")

    add = command("feedback", "print a kit's feedback on programs, without running them")
    add("kit", metavar="KIT", help="a kit saved from Program Feedback")
    add("files", metavar="FILE", nargs="+", help="a program in each file")
    add("--json", action="store_true", help="print JSON, for an autograder")
    add("--failed", action="store_true", help="the programs failed their tests, so tell more")
    add("--show-fix", action="store_true", help="also print each line as a correct program has it")

    add = command("afm", "fit AFM or AFM+S to a DataShop export")
    add("file", metavar="FILE", help="a student-step or transaction export")
    models = ["AFM", "AFM+S"]
    add("-m", choices=models, type=str.upper, default="AFM+S", help="the model (default: AFM+S)")
    add("-nfolds", type=int, default=3, metavar="N", help="cross-validation folds (default: 3)")
    add("-seed", type=int, default=0, metavar="N", help="the seed of the folds (default: 0)")
    add("-report", choices=["all", "cv", "kcs", "kcs+stu"], default="all", help="what to print")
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
    add("--key", metavar="FILE", help="the right answers, and any misconceptions behind wrong ones")
    add("--corrections", metavar="FILE", help="corrections saved from Step Log")
    add("--student", metavar="COLUMN", help="the column of students, where it is not found")
    add("--outcome", metavar="COLUMN", help="the column of marks, where it is not found")
    add("--full-marks", type=float, metavar="N", help="for questions that state none")
    add("--pass-mark", metavar="MARK", help="the lowest mark that is right, such as 3 or 75%%")
    add("--leave-out", metavar="QUESTION", action="append", help="may be repeated")
    add("--threshold", type=float, metavar="P", help="the chance that counts as mastered")
