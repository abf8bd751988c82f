"""A set of programs, each distinct one outlined once."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.programs.languages import PYTHON, Language
from orangecontrib.edm.core.programs.languages.outline import Outline, TooLarge, Unreadable
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.progress import Progress, no_progress

_FOREST_NODES = 20_000  # enough to hide NumPy's cost per call, and small enough for the cache


@dataclass
class Corpus:
    distinct: list[Outline]
    #: For each program, its place in `distinct`, or -1 if it could not be read.
    places: np.ndarray
    #: For each program, text that its duplicates share, or "" if it could not be read.
    fingerprints: np.ndarray
    #: For each program, why it could not be read, or "".
    errors: np.ndarray
    #: Whether that was only for being past a size limit.
    too_large: np.ndarray
    language: Language

    @classmethod
    def of(
        cls,
        codes: Collection[str],
        known_names: Collection[str] = (),
        progress: Progress = no_progress,
        language: Language = PYTHON,
    ) -> "Corpus":
        distinct: list[Outline] = []
        place_of: dict[str, int] = {}
        outcomes: dict[str, tuple] = dict.fromkeys(codes, ())
        for done, code in enumerate(outcomes):
            progress(done / len(outcomes))
            try:
                found = language.outline(code, known_names)
            except Unreadable as error:
                outcomes[code] = -1, "", str(error), isinstance(error, TooLarge)
                continue
            if found.fingerprint not in place_of:
                place_of[found.fingerprint] = len(distinct)
                found.heads = list(map(sys.intern, found.heads))  # most are repeats
                distinct.append(found)
            outcomes[code] = place_of[found.fingerprint], found.fingerprint, "", False
        rows = np.array([outcomes[code] for code in codes], "intp, O, O, ?")
        return cls(distinct, rows["f0"], rows["f1"], rows["f2"], rows["f3"], language)

    def forests(self, progress: Progress = no_progress) -> Iterator[tuple[int, Forest]]:
        """The distinct programs in runs of a good size, each with the place of its first."""
        start = nodes = 0
        for end, each in enumerate(self.distinct, 1):
            nodes += len(each.heads)
            if nodes >= _FOREST_NODES or end == len(self.distinct):
                progress(start / len(self.distinct))
                yield start, Forest(self.distinct[start:end])
                start, nodes = end, 0
