"""A set of programs, each distinct one outlined once."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.programs.languages import PYTHON, Language
from orangecontrib.edm.core.programs.languages.outline import Outline, TooLarge, Unreadable
from orangecontrib.edm.core.progress import Progress, no_progress

_FOREST_NODES = 20_000  # enough to hide NumPy's cost per call, and small enough for the cache


@dataclass
class Corpus:
    distinct: list[Outline]
    #: For each program, its place in `distinct`, or -1 if it could not be read.
    places: np.ndarray
    #: For each program, why it could not be read, or "".
    errors: list[str]
    #: Whether that was only for being past a size limit.
    too_large: np.ndarray
    language: Language

    @classmethod
    def of(
        cls,
        codes: Sequence[str],
        known_names: Collection[str] = (),
        progress: Progress = no_progress,
        language: Language = PYTHON,
    ) -> "Corpus":
        distinct: list[Outline] = []
        place_of: dict[str, int] = {}
        outcomes = dict.fromkeys(codes, (-1, "", False))
        for done, code in enumerate(outcomes):
            progress(done / len(outcomes))
            try:
                found = language.outline(code, known_names)
            except Unreadable as error:
                outcomes[code] = -1, str(error), isinstance(error, TooLarge)
                continue
            if found.fingerprint not in place_of:
                place_of[found.fingerprint] = len(distinct)
                found.heads = list(map(sys.intern, found.heads))  # most are repeats
                distinct.append(found)
            outcomes[code] = place_of[found.fingerprint], "", False
        places = np.array([outcomes[code][0] for code in codes], dtype=int)
        too_large = np.array([outcomes[code][2] for code in codes], dtype=bool)
        return cls(distinct, places, [outcomes[code][1] for code in codes], too_large, language)

    def fingerprints(self) -> np.ndarray:
        """For each program, text that its duplicates share, or "" if it does not parse."""
        return np.array([*(each.fingerprint for each in self.distinct), ""], object)[self.places]

    def batches(self, progress: Progress = no_progress) -> Iterator[slice]:
        """Runs of the distinct programs, each of a good size for one `Forest`."""
        start = nodes = 0
        for end, each in enumerate(self.distinct, 1):
            nodes += len(each.heads)
            if nodes >= _FOREST_NODES or end == len(self.distinct):
                progress(start / len(self.distinct))
                yield slice(start, end)
                start, nodes = end, 0
