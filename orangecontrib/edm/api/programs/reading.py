"""Reading programs into an Orange table."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import (
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.tables import TableLike, as_table, make_table, text_column, whole_number
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.languages import LANGUAGES as LANGUAGES
from orangecontrib.edm.core.programs.languages import PROGRAM_SUFFIXES as PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.languages import Language, detect_language, language_named
from orangecontrib.edm.core.programs.patterns.mining import Corpus
from orangecontrib.edm.core.programs.reading.source import read_source
from orangecontrib.edm.core.programs.reading.submissions import (
    ALL_EXERCISES,
    ProgramOptions,
    same_exercise,
)
from orangecontrib.edm.core.programs.reading.texts import plain_lines
from orangecontrib.edm.core.programs.recorded import tests_to_text
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

#: The bundled exercises, whose programs are model-written, with their files.
PROGRAM_SAMPLES = {
    "Fahrenheit to Celsius": "fahrenheit_model_written.zip",
    "Greatest Absolutist": "greatest_absolutist_model_written.zip",
    "Greatest Absolutist, with Tests": "greatest_absolutist_tested_model_written.zip",
    "Smallest and Largest (C)": "smallest_and_largest_c_model_written.csv.gz",
    "Average of the Marks (Java)": "average_java_model_written.csv.gz",
    "A Course of Three Exercises (C)": "course_c_model_written.csv.gz",
}


class ProgramWarning(UserWarning):
    """Some programs, grades or arguments could not be used.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=ProgramWarning):
    ...     programs = read_program_sample()
    """


@dataclass(frozen=True)
class ProgramReading:
    """The programs of `exercise`, the size of each exercise, and what the reader has to say.

    `parts` are the files of a platform's submissions that can each be chosen as the exercise.
    """

    data: Table
    exercise: str
    exercises: dict[str, int]
    parts: dict[str, int]
    language: Language
    distinct: int
    notes: list[str]
    warnings: list[str]

    def summary(self) -> str:
        counts = {
            word: (code == self.data.Y).sum() for code, word in enumerate([INCORRECT, CORRECT])
        }
        counts["with no verdict"] = np.isnan(self.data.Y).sum()
        parts = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        found = counted(len(self.data), f"{self.language.title} program")
        students = len({*names.texts(self.data, names.STUDENT)} - {""})
        if students:
            found += f" by {counted(students, 'student')}"
        copies = int((names.texts(self.data, names.PARSE_ERROR) == "").sum()) - self.distinct
        alike = f" {counted(copies, 'is a duplicate', 'are duplicates')}." if copies else ""
        return f"{found}: {parts}.{alike}"

    def tests_summary(self, row: int) -> str:
        (tests,) = names.recorded_tests(self.data[[row]])
        passed = sum(test.passed for test in tests)
        return f"passed {passed} of {counted(len(tests), 'test')}" if tests else ""


def read_programs(
    path: PathLike,
    exercise: str | None = None,
    *,
    grades: PathLike | None = None,
    tests: PathLike | None = None,
    code: str | None = None,
    verdict: str | None = None,
    correct: Collection[object] | None = None,
    pass_mark: float | str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """Read a folder or zip of programs, a spreadsheet with a code column, or ProgSnap2.

    Programs are .py, .ipynb, .c or .java files. An option that cannot apply is an error.

    Parameters
    ----------
    exercise : which to read, where there are several; "*" reads them all as one.
    grades : a sheet with a verdict for each file or student, unless it lies in the folder.
    tests : the recorded results of tests: a sheet with the columns Program, Test and Passed, and
        perhaps Output and Expected; or JUnit's XML, in a file, folder or zip. Gradescope's and
        ProgSnap2's own results are read without it.
    code, verdict : the headings of these columns, where they are not the usual ones.
    correct : the verdicts that mean correct, where the words are not the usual ones.
    pass_mark : the least score that is correct, or a share of the full mark such as "75%".
    language : "python", "c" or "java". By default the suffixes tell, or else the code itself.
    encoding : the code page of text that is not Unicode, such as "cp1251".
    day_first : whether 01/02/2024 is in February, where the order of attempts depends on it.

    Returns
    -------
    A table with the class "Verdict" and the meta "Code". Programs that do not parse stay in it,
    with the line and the reason in "Parse Error", and bring a `ProgramWarning`.

    Examples
    --------
    >>> with open("lab.csv", "w") as file:
    ...     print("Pupil,Code,Passed", "Ann,print(1),yes", "Bo,print(2),no", sep="\\n", file=file)
    >>> read_programs("lab.csv").get_column("Verdict").tolist()
    [1.0, 0.0]
    """
    correct = [correct] if isinstance(correct, str) else correct
    chosen = None if language is None else language_named(language)
    options = ProgramOptions(
        exercise, grades, code, verdict, correct, pass_mark, chosen, encoding, day_first, tests
    )
    reading = program_reading(path, options)
    if exercise is None and len(reading.exercises) > 1:
        raise InputError(
            f"{Path(path).name} holds several exercises: {listed(reading.exercises)}. "
            "Choose one as the exercise, or '*' to read them all as one."
        )
    if exercise is not None and not same_exercise(reading.exercise, exercise):
        raise InputError(
            f"{Path(path).name} has no exercise '{exercise}'. "
            f"It has: {listed([*reading.exercises, *reading.parts])}."
        )
    for message in reading.warnings:
        warnings.warn(message, ProgramWarning, stacklevel=2)
    return reading.data


def read_program_sample(exercise: str = "Fahrenheit to Celsius") -> Table:
    """A bundled exercise, of model-written programs: any of `PROGRAM_SAMPLES`.

    Examples
    --------
    >>> read_program_sample("Smallest and Largest (C)").domain["Code"].attributes["Language"]
    'C'
    """
    if exercise not in PROGRAM_SAMPLES:
        raise InputError(
            f"There is no sample '{exercise}'. Choose from: {listed(PROGRAM_SAMPLES)}."
        )
    return read_programs(sample_path(PROGRAM_SAMPLES[exercise]), ALL_EXERCISES)


def program_reading(
    path: PathLike, options: ProgramOptions, progress: Progress = no_progress
) -> ProgramReading:
    """As `read_programs`, but with no exercise chosen it reads the largest."""
    found = read_source(path, options, part_of(progress, 0, 0.3))
    codes = [*map(plain_lines, found.codes)]
    language = options.language or found.language or detect_language(codes)
    corpus = Corpus.of(codes, progress=part_of(progress, 0.3, 1), language=language)
    tests = np.array([tests_to_text(found.tests.get(row, ())) for row in range(len(codes))], object)
    extras = {names.EXERCISE: found.choice.labels, **found.extras, names.TESTS: tests}
    if tests.any():
        tested = counted(sum(map(bool, tests)), "program")
        found.notes.append(f"The recorded results of tests were read for {tested}.")
    texts = {
        names.PROGRAM: found.names,
        **{name: column for name, column in extras.items() if column.any()},
        names.CODE: codes,
        names.PARSE_ERROR: corpus.errors,
    }
    metas: dict[Variable, Any] = {StringVariable(name): column for name, column in texts.items()}
    names.mark_language(next(meta for meta in metas if meta.name == names.CODE), language)
    if found.attempts is not None:
        metas[whole_number(names.ATTEMPT)] = found.attempts
    metas |= names.fold_columns(
        found.verdicts, corpus.fingerprints, extras[names.STUDENT], left_out=corpus.too_large
    )
    # Test and Score refuses a table with no features.
    lines = [[code.strip().count("\n") + bool(code.strip())] for code in codes]
    data = Table.from_numpy(
        Domain(
            [whole_number(names.LINES)],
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
    data.name = Path(str(path).removesuffix(".gz")).stem
    if len(choice.sizes) > 1 and choice.exercise != ALL_EXERCISES:
        data.name += f" ({choice.exercise})"
    problems = [*found.warnings, *filter(None, [describe_unparsed(data)])]
    return ProgramReading(
        data,
        choice.exercise,
        choice.sizes,
        found.parts,
        language,
        len(corpus.distinct),
        found.notes,
        problems,
    )


def unparsed_programs(data: TableLike, code: str | None = None) -> Table:
    """The programs that do not parse, each with the line and the reason.

    Examples
    --------
    >>> "Parse Error" in unparsed_programs(read_program_sample()).domain
    True
    """
    data = as_table(data)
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
        f"Programs that do not parse or are too large, and so are not learned from: {len(rows):,}. "
        f"The first is {names.program_names(data)[rows[0]]}. {errors[rows[0]]}"
    )
