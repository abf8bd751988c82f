"""How a pattern's column is computed from code."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from Orange.data import Table, Variable
from Orange.data.util import SharedComputeValue

from orangecontrib.edm.api.programs.table import require_code, table_language
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import LANGUAGES, Language
from orangecontrib.edm.core.programs.patterns.forest import Pattern
from orangecontrib.edm.core.programs.patterns.mining import Corpus, find
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.stored import PlainData, Stored


class Matched:
    """Which patterns a corpus's programs have, given those of its distinct programs."""

    def __init__(self, corpus: Corpus, present: np.ndarray) -> None:
        self.corpus = replace(corpus, distinct=[])  # the outlines take much memory
        self._present = np.pad(present.T, [(0, 0), (0, 1)]).take(corpus.places, axis=1)

    def values(self, patterns: int | slice) -> np.ndarray:
        """Patterns by programs: 0 or 1, and NaN for a program that does not parse."""
        return np.where(self.corpus.places < 0, np.nan, self._present[patterns])


class Matcher(Stored):
    """Finds all the patterns of a vocabulary in one pass over the programs."""

    stored_kind = "pattern matcher"

    def __init__(
        self,
        patterns: Sequence[Pattern],
        equivalents: Sequence[Sequence[Pattern]],
        code: str,
        known_names: tuple[str, ...],
    ) -> None:
        self.patterns, self.equivalents = patterns, equivalents
        self.code, self.known_names = code, known_names
        keys = np.array([pattern.key for pattern in patterns], np.uint64)
        self._identity = keys.tobytes() + repr((code, known_names, self.language.name)).encode()
        self._last: tuple[list[str], Matched] | None = None

    @property
    def language(self) -> Language:
        return LANGUAGES[self.patterns[0].language]

    def __call__(self, data: Table, progress: Progress = no_progress) -> Matched:
        theirs = table_language(data, self.code, self.language)
        if theirs is not self.language:
            raise InputError(
                f"These programs are in {theirs.title}, but the patterns were learned from "
                f"programs in {self.language.title}. Learn from programs in {theirs.title}, or "
                "choose the language in the Program Reader."
            )
        codes = text_column(data, require_code(data, self.code)).cells().tolist()
        # Some learners' own preprocessing asks for the columns one at a time.
        last = self._last
        if last is None or last[0] != codes:
            corpus = Corpus.of(codes, self.known_names, part_of(progress, 0, 0.7), self.language)
            present = find(corpus, self.patterns, part_of(progress, 0.7, 1))
            last = self._last = codes, Matched(corpus, present)
        return last[1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matcher) and (self is other or self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self._identity)

    def to_stored(self) -> PlainData:
        return {
            "patterns": [tuple(pattern) for pattern in self.patterns],
            "equivalents": [[tuple(pattern) for pattern in group] for group in self.equivalents],
            "code": self.code,
            "known_names": self.known_names,
        }

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        patterns = [Pattern(*fields) for fields in data["patterns"]]
        equivalents = [[Pattern(*fields) for fields in group] for group in data["equivalents"]]
        return cls(patterns, equivalents, data["code"], data["known_names"])


class MatchedColumn(Stored, SharedComputeValue):
    """A pattern's column, by its number, or a column of `Corpus`, by its name."""

    stored_kind = "pattern column"

    def __init__(self, matcher: Matcher, column: int | str) -> None:
        super().__init__(matcher)
        self.column = column

    def to_stored(self) -> PlainData:
        return {"matcher": self.compute_shared, "column": self.column}

    def compute(self, _data: Table, shared_data: Matched) -> np.ndarray:
        if isinstance(self.column, str):
            return getattr(shared_data.corpus, self.column)
        return shared_data.values(self.column)

    def __eq__(self, other: Any) -> bool:
        return super().__eq__(other) and self.column == other.column

    def __hash__(self) -> int:
        return hash((self.compute_shared, self.column))


def matcher_of(variable: Variable) -> Matcher | None:
    """None unless the variable is a pattern that can be computed; a data file loses that."""
    computed = variable.compute_value
    return computed.compute_shared if isinstance(computed, MatchedColumn) else None


def pattern_forms(variable: Variable) -> list[Pattern]:
    """The variable's pattern, then those merged with it; nothing for other variables."""
    matcher = matcher_of(variable)
    if matcher is None:
        return []
    column = variable.compute_value.column
    return [matcher.patterns[column], *matcher.equivalents[column]]
