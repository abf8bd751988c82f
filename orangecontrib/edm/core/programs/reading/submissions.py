"""What a reader is asked for and what it gives, and the order of each student's attempts."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.headings import ATTEMPTS, ORDERS
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.tables.times import UnclearDates, are_times, read_times

ALL_EXERCISES = "*"
NO_EXERCISE = "(none)"
MAX_PROGRAMS = 200_000
_OPTION_TITLES = {
    "grades": "A sheet of grades",
    "code": "A code column",
    "verdict": "A verdict column",
    "correct": "A list of correct values",
    "pass_mark": "A pass mark",
}


@dataclass(frozen=True)
class ProgramOptions:
    """See `read_programs`."""

    exercise: str | None = None
    grades: PathLike | None = None
    code: str | None = None
    verdict: str | None = None
    correct: Collection[object] | None = None
    pass_mark: float | str | None = None
    language: Language | None = None
    encoding: str | None = None
    day_first: bool | None = None
    tests: PathLike | None = None

    def refuse(self, *names: str, because: str) -> None:
        """Raise an error if any of these options, which cannot apply, was given."""
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{_OPTION_TITLES[name]} cannot apply: {because}. Leave it out.")


@dataclass
class ExerciseChoice:
    """The exercise that is read, among those that there are."""

    exercise: str
    sizes: dict[str, int]
    rows: np.ndarray
    #: The exercise of each of those rows.
    labels: np.ndarray

    @classmethod
    def of(cls, exercises: Sequence[str] | np.ndarray, wanted: str | None) -> "ExerciseChoice":
        """The wanted exercise or, failing that, the one with the most programs."""
        named = set(exercises) - {""}
        blank = NO_EXERCISE if len(named) > 1 else min(named, default="")
        labels = np.array([each or blank for each in exercises], object)
        sizes = dict(sorted(Counter(labels).items()))
        if wanted == ALL_EXERCISES:
            exercise, rows = ALL_EXERCISES, np.arange(len(labels))
        else:
            alike = [name for name in sizes if same_exercise(name, wanted)]
            largest = max(alike or sizes, key=lambda name: sizes[name], default="")
            exercise = wanted if wanted and wanted in sizes else largest
            rows = np.flatnonzero(labels == exercise)
        if len(rows) > MAX_PROGRAMS:
            raise InputError(
                f"There are {len(rows):,} programs, and the limit is {MAX_PROGRAMS:,}. "
                "Read one exercise, or a part of the class, at a time."
            )
        return cls(exercise, sizes, rows, np.where(labels == NO_EXERCISE, "", labels)[rows])


@dataclass
class Submissions:
    """The programs of the chosen exercise."""

    choice: ExerciseChoice
    names: Sequence[str] | np.ndarray
    codes: Sequence[str] | np.ndarray
    #: 0 for incorrect, 1 for correct, NaN for unknown.
    verdicts: np.ndarray
    #: Further text columns, by their names in the program table.
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    #: What the reader had to decide.
    notes: list[str] = field(default_factory=list)
    #: What was left out or could not be used.
    warnings: list[str] = field(default_factory=list)
    #: None if only the code itself can tell.
    language: Language | None = None
    #: Each program's place among its student's attempts, from 1, or NaN.
    attempts: np.ndarray | None = None
    #: By a program's place, the recorded results of its tests.
    tests: dict[int, list[RecordedTest]] = field(default_factory=dict)
    #: For each program, what else the platform's sheet of grades may call it.
    aliases: list[list[str]] = field(default_factory=list)
    #: The files that most submissions have and that can be read alone, and how many there are.
    parts: dict[str, int] = field(default_factory=dict)


def same_exercise(name: str, wanted: object) -> bool:
    return wanted is not None and name.casefold() == str(wanted).strip().casefold()


ATTEMPT_HEADINGS = (*ATTEMPTS, "Submission Number")
# A column called Time may hold how long a program ran. If it holds times, it is found anyway.
ORDER_HEADINGS = (
    "Order", "Server Timestamp", "Server Time", "Client Timestamp", "Submission Time",
    *(heading for heading in ORDERS if heading != "time"),
)  # fmt: skip
_TEXTS_TRIED = 50


def ranks_by_student(
    students: np.ndarray, choice: ExerciseChoice, order: np.ndarray
) -> np.ndarray | None:
    """Each program's place, from 1, among its student's. None if that is known of none."""
    order = np.where(students == "", np.nan, order)
    if np.isnan(order).all():
        return None
    return pd.Series(order).groupby([students, choice.labels]).rank(method="first").to_numpy()


def read_attempts(
    found: Submissions, sheet: Sheet, cells: Cells, rows: np.ndarray, options: ProgramOptions
) -> None:
    """Number the programs in these rows by a column of attempts, or else of numbers or times."""
    column = sheet.find(*ATTEMPT_HEADINGS)
    if column is not None:
        found.attempts = cells.numbers(column, strict=False)[rows]
        if not np.isnan(found.attempts).all():
            return
    students = found.extras["Student"]
    tries = Groups.by(*(pd.factorize(texts)[0] for texts in (students, found.choice.labels)))
    if not students.any() or tries.count == len(rows):
        return
    is_chosen = np.zeros(len(cells), dtype=bool)
    is_chosen[rows] = True
    cells, named = cells.where(is_chosen), sheet.find_all(*ORDER_HEADINGS)
    for column in dict.fromkeys([*named, *cells.columns]):
        texts = [text for text in cells.text(column).names[:_TEXTS_TRIED] if text]
        if len(texts) > 1 and max(map(len, texts)) < 60 and are_times(texts).all():
            notes = ReadingNotes()
            try:
                (order,) = read_times(cells, [column], tries.codes, options.day_first, notes)
            except UnclearDates:
                raise
            except InputError as error:
                found.warnings.append(f"The order of attempts is unknown. {error}")
                return
            found.notes += notes.notes
        elif column in named and not np.isnan(cells.numbers(column, strict=False)).all():
            order = cells.numbers(column, strict=False)
        else:
            continue
        found.attempts = ranks_by_student(students, found.choice, order)
        found.notes.append(f"Each student's attempts are ordered by '{sheet.headings[column]}'.")
        return
