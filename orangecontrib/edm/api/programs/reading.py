"""Reading programs into an Orange table."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.tables import make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.patterns.corpus import Corpus
from orangecontrib.edm.core.programs.reading.source import read_source
from orangecontrib.edm.core.programs.reading.submissions import Options, same_exercise
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed

#: The bundled exercises, whose programs are model-written, with their files.
PROGRAM_SAMPLES = {
    "Fahrenheit to Celsius": "fahrenheit_model_written.zip",
    "Greatest Absolutist": "greatest_absolutist_model_written.zip",
}


class ProgramWarning(UserWarning):
    """Some programs, grades or arguments could not be used."""


@dataclass(frozen=True)
class ProgramReading:
    """The programs of `exercise`, the size of each exercise, and what the reader has to say."""

    data: Table
    exercise: str
    exercises: dict[str, int]
    distinct: int
    notes: list[str]
    warnings: list[str]

    def summary(self) -> str:
        counts = {
            word: (code == self.data.Y).sum() for code, word in enumerate([INCORRECT, CORRECT])
        }
        counts["with no verdict"] = np.isnan(self.data.Y).sum()
        parts = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        return f"Programs: {len(self.data):,} ({parts}). Distinct: {self.distinct:,}."


def read_programs(
    path: PathLike,
    exercise: str | None = None,
    *,
    grades: PathLike | None = None,
    code: str | None = None,
    verdict: str | None = None,
    correct: Collection[object] | None = None,
    pass_mark: float | None = None,
) -> Table:
    """Read a folder or zip of .py files, a spreadsheet with a code column, or ProgSnap2.

    Parameters
    ----------
    exercise : which to read, where there are several; "*" reads them all as one.
    grades : a sheet with a verdict for each .py file, unless it lies in the folder.
    code, verdict : the headings of these columns, where they are not the usual ones.
    correct : the verdicts that mean correct, where the words are not the usual ones.
    pass_mark : the least score that is correct.

    Returns
    -------
    A table with the class "Verdict" and the meta "Code". Programs that do not parse stay in it,
    with the line and the reason in "Parse Error", and bring a `ProgramWarning`.
    """
    correct = [correct] if isinstance(correct, str) else correct
    reading = program_reading(path, Options(exercise, grades, code, verdict, correct, pass_mark))
    if exercise is None and len(reading.exercises) > 1:
        raise InputError(
            f"{Path(path).name} holds several exercises: {listed(reading.exercises)}. "
            "Choose one as the exercise, or '*' to read them all as one."
        )
    if exercise is not None and not same_exercise(reading.exercise, exercise):
        raise InputError(
            f"{Path(path).name} has no exercise '{exercise}'. It has: {listed(reading.exercises)}."
        )
    for message in reading.warnings:
        warnings.warn(message, ProgramWarning, stacklevel=2)
    return reading.data


def read_program_sample(exercise: str = "Fahrenheit to Celsius") -> Table:
    """A bundled exercise, of model-written programs: this one or "Greatest Absolutist"."""
    if exercise not in PROGRAM_SAMPLES:
        raise InputError(
            f"There is no sample '{exercise}'. Choose from: {listed(PROGRAM_SAMPLES)}."
        )
    return read_programs(sample_path(PROGRAM_SAMPLES[exercise]))


def program_reading(
    path: PathLike, options: Options, progress: Progress = no_progress
) -> ProgramReading:
    """As `read_programs`, but with no exercise chosen it reads the largest."""
    found = read_source(path, options, part_of(progress, 0, 0.3))
    codes = [code.replace("\r\n", "\n").replace("\r", "\n") for code in found.codes]
    corpus = Corpus.of(codes, progress=part_of(progress, 0.3, 1))
    texts = {
        names.PROGRAM: found.names,
        **{name: column for name, column in found.extras.items() if column.any()},
        names.CODE: codes,
        names.PARSE_ERROR: corpus.errors,
    }
    metas = {StringVariable(name): column for name, column in texts.items()}
    metas |= names.fold_columns(found.verdicts, corpus.fingerprints(), found.extras[names.STUDENT])
    # Test and Score refuses a table with no features.
    lines = [[code.strip().count("\n") + bool(code.strip())] for code in codes]
    data = Table.from_numpy(
        Domain(
            [ContinuousVariable(names.LINES, number_of_decimals=0)],
            DiscreteVariable(names.VERDICT, (INCORRECT, CORRECT)),
            list(metas),
        ),
        np.array(lines, float),
        found.verdicts,
        np.column_stack([np.array(column, object) for column in metas.values()]),
    )
    if np.isnan(found.verdicts).all():
        found.notes.append(
            "No verdicts were found, so these programs can be diagnosed but not learned from. "
            "Sort them into folders named correct and wrong, or give a sheet or column of grades."
        )
    choice = found.choice
    data.name = Path(path).stem + (f" ({choice.exercise})" if len(choice.sizes) > 1 else "")
    problems = [*found.warnings, *filter(None, [describe_unparsed(data)])]
    return ProgramReading(
        data, choice.exercise, choice.sizes, len(corpus.distinct), found.notes, problems
    )


def unparsed_programs(data: Table, code: str | None = None) -> Table:
    """The programs that do not parse, each with the line and the reason."""
    errors = names.texts(data, names.PARSE_ERROR)
    rows = np.flatnonzero(errors != "")
    columns = {
        names.PROGRAM: names.program_names(data),
        names.PARSE_ERROR: errors,
        names.CODE: text_column(data, names.require_code(data, code)).cells(),
    }
    return make_table("Unparsed programs", {name: cells[rows] for name, cells in columns.items()})


def describe_unparsed(data: Table) -> str:
    errors = names.texts(data, names.PARSE_ERROR)
    rows = np.flatnonzero(errors != "")
    if not len(rows):
        return ""
    return (
        f"Programs that do not parse, and so are not learned from: {len(rows):,}. "
        f"The first is {names.program_names(data)[rows[0]]}. {errors[rows[0]]}"
    )
