"""What a reader is asked for, and what it gives."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike

ALL_EXERCISES = "*"
NO_EXERCISE = "(none)"
MAX_PROGRAMS = 200_000


@dataclass(frozen=True)
class Options:
    """See `read_programs`."""

    exercise: str | None = None
    grades: PathLike | None = None
    code: str | None = None
    verdict: str | None = None
    correct: Collection[object] | None = None
    pass_mark: float | None = None


@dataclass
class Choice:
    """The exercise that is read, among those that there are."""

    exercise: str
    sizes: dict[str, int]
    rows: np.ndarray

    @classmethod
    def of(cls, exercises: Sequence[str] | np.ndarray, wanted: str | None) -> "Choice":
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
        return cls(exercise, sizes, rows)


@dataclass
class Submissions:
    """The programs of the chosen exercise."""

    choice: Choice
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


def same_exercise(name: str, wanted: object) -> bool:
    return wanted is not None and name.casefold() == str(wanted).strip().casefold()
