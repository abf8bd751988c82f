"""A set of programs, each distinct one outlined once."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.programs.languages.python.outline import Outline, outline
from orangecontrib.edm.core.programs.languages.python.syntax import Unreadable
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.progress import Progress, no_progress

_FOREST_NODES = 20_000  # enough to hide NumPy's cost per call, and small enough for the cache


@dataclass
class Corpus:
    distinct: list[Outline]
    #: For each program, its place in `distinct`, or -1 if it does not parse.
    places: np.ndarray
    #: For each program, why it does not parse, or "".
    errors: list[str]

    @classmethod
    def of(
        cls,
        codes: Sequence[str],
        known_names: Collection[str] = (),
        progress: Progress = no_progress,
    ) -> "Corpus":
        distinct: list[Outline] = []
        place_of: dict[str, int] = {}
        outcomes = dict.fromkeys(codes, (-1, ""))
        for done, code in enumerate(outcomes):
            progress(done / len(outcomes))
            try:
                found, _ = outline(code, known_names)
            except Unreadable as error:
                outcomes[code] = -1, str(error)
                continue
            if found.fingerprint not in place_of:
                place_of[found.fingerprint] = len(distinct)
                distinct.append(found)
            outcomes[code] = place_of[found.fingerprint], ""
        places = np.array([outcomes[code][0] for code in codes], dtype=int)
        return cls(distinct, places, [outcomes[code][1] for code in codes])

    def fingerprints(self) -> np.ndarray:
        """For each program, text that its duplicates share, or "" if it does not parse."""
        return np.array([*(each.fingerprint for each in self.distinct), ""], object)[self.places]

    def forests(self, progress: Progress = no_progress) -> Iterator[tuple[int, Forest]]:
        """The distinct programs in batches, each with the place of its first program."""
        start = nodes = 0
        for end, each in enumerate(self.distinct, 1):
            nodes += len(each.heads)
            if nodes >= _FOREST_NODES or end == len(self.distinct):
                progress(start / len(self.distinct))
                yield start, Forest(self.distinct[start:end])
                start, nodes = end, 0
