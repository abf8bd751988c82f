"""What is kept of a class: its correct programs, and who writes which runs of tokens."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, repeat

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Indel

from orangecontrib.edm.core.programs.feedback.tokens import (
    NUMBER,
    QUOTE,
    WORDS,
    Tokens,
    anonymised,
    private_words,
    tokenise,
)
from orangecontrib.edm.core.programs.languages.language import Language
from orangecontrib.edm.core.progress import Progress, no_progress

#: Each program is compared with this many correct ones at most, which keeps the time linear.
MAX_CORRECT = 500
MAX_KEPT_CHARACTERS = 1_000_000
MAX_RUNS = 50_000
#: Longer programs get the checks, but are not compared with others.
MAX_TOKENS = 5000
#: Text that at least half of the passing students share, and this many, is the exercise's own.
FEWEST_SHARING = 3

_MOST_TOKENISED = 2000
#: A number of three digits that is not round could be a student's, and one letter a whole name.
_PERSONAL = re.compile(r'\d{2,}[1-9]|"[^\W_]$')

#: A program's code, and its author or anything else that tells authors apart.
Work = tuple[str, Hashable]


@dataclass
class Peers:
    dialect: Language
    #: Correct programs, anonymised, the most common first.
    correct: list[str] = field(default_factory=list)
    shared_words: frozenset[str] = frozenset()
    #: The number of students with a correct program, and with an incorrect one.
    passing: int = 0
    failing: int = 0
    #: The sorted hashes of runs of tokens.
    runs: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    #: A row for each run: the passing students who wrote it, the failing ones, and its blame in
    #: hundredths. A student blames a run that the correct program nearest to theirs lacks, and the
    #: more so the nearer that program is, since the two then differ in little but the mistake.
    counts: np.ndarray = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    #: Some of the programs last added, which are usually the next to be advised. Never saved.
    tokenised: dict[str, Tokens] = field(default_factory=dict, repr=False, compare=False)

    def tokenise(self, code: str) -> Tokens:
        return self.tokenised.get(code) or tokenise(code, self.dialect, self.shared_words)

    @cached_property
    def programs(self) -> list[Tokens]:
        return [*map(self.tokenise, self.correct)]

    @cached_property
    def spellings(self) -> list[str]:
        return [*map(self.spell, self.programs)]

    def spell(self, tokens: Tokens) -> str:
        """One character for each token, the form in which edit distances are quickest."""
        return "".join(map(self._alphabet.get, tokens.forms, repeat("\0")))

    def nearest(self, letters: str, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The places of the nearest correct programs, and in how many tokens each differs."""
        distances = process.cdist([letters], self.spellings, scorer=Indel.distance)[0]
        places = np.argsort(distances, kind="stable")[:count]
        return places, distances[places].astype(float)

    def look_up(self, runs: np.ndarray) -> np.ndarray:
        """The three `counts` of each run, as the first axis; zeros for runs that nobody wrote."""
        if not len(self.runs):
            return np.zeros((3, *runs.shape))
        places = np.minimum(np.searchsorted(self.runs, runs), len(self.runs) - 1)
        return self._columns[:, places] * (self.runs[places] == runs)

    def share(self, form: str) -> float:
        """The share of passing students whose programs have this token."""
        run = Tokens("", [form], (), (), ()).runs[0]
        return float(self.look_up(run)[0, 0]) / max(self.passing, 1)

    def with_programs(
        self, correct: Sequence[Work], incorrect: Sequence[Work], progress: Progress = no_progress
    ) -> "Peers":
        """These peers together with more programs."""
        words = self.shared_words | _shared_words(correct, self.dialect)
        codes = dict.fromkeys(code for code, _ in (*correct, *incorrect))
        tokens: dict[str, Tokens] = {}
        for done, code in enumerate(codes):
            progress(0.5 * done / len(codes))
            tokens[code] = tokenise(code, self.dialect, words)
        passing, failing = (_by_student(each, tokens) for each in (correct, incorrect))
        passing = _without_lone_values(passing)

        shapes = {each.shape: each for own in passing for each in own}
        writers = Counter(each.shape for own in passing for each in own)
        common = sorted(writers, key=lambda shape: (-writers[shape], len(shape[1]), shape))
        added = (anonymised(shapes[shape], self.dialect) for shape in common[:MAX_CORRECT])
        peers = Peers(
            self.dialect,
            _kept(self.correct, list(added)),
            words,
            self.passing + len(passing),
            self.failing + len(failing),
            tokenised=dict(islice(tokens.items(), _MOST_TOKENISED)),
        )
        tally = _Tally(self.runs, self.counts)
        for own in passing:
            tally.add(0, _union(each.distinct_runs for each in own), 1)
        for done, own in enumerate(failing):
            progress(0.5 + 0.5 * done / len(failing))
            tally.add(1, _union(each.distinct_runs for each in own), 1)
            tally.add(2, *peers._blame(own))
        peers.runs, peers.counts = tally.result()
        return peers

    def _blame(self, attempts: list[Tokens]) -> tuple[np.ndarray, np.ndarray]:
        """The runs that one student's incorrect programs blame, and how much."""
        found = [(np.zeros(0, np.int64), 0)]
        for tokens in attempts if self.correct else ():
            (place,), (distance,) = self.nearest(self.spell(tokens), 1)
            gone = np.setdiff1d(tokens.distinct_runs, self.programs[place].distinct_runs, True)
            found.append((gone, round(100 / (1 + distance / 10))))
        found.sort(key=lambda each: -each[1])
        runs, firsts = np.unique(np.concatenate([gone for gone, _ in found]), return_index=True)
        weights = np.repeat([weight for _, weight in found], [len(gone) for gone, _ in found])
        return runs, weights[firsts]

    @cached_property
    def _alphabet(self) -> dict[str, str]:
        forms = Counter(form for tokens in self.programs for form in tokens.forms)
        return {form: chr(place) for place, (form, _) in enumerate(forms.most_common(50_000), 1)}

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.ascontiguousarray((self.counts / [1, 1, 100]).T)


class _Tally:
    """Sums of `Peers.counts`, which are added up now and then so that memory stays bounded."""

    def __init__(self, runs: np.ndarray, counts: np.ndarray) -> None:
        self.total = pd.DataFrame(counts, runs)
        self.waiting: list[tuple[int, np.ndarray, np.ndarray]] = []

    def add(self, column: int, runs: np.ndarray, weights: np.ndarray | int) -> None:
        self.waiting.append((column, runs, np.broadcast_to(weights, runs.shape)))
        if len(self.waiting) >= 5000:
            self._add_up()

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        self._add_up()
        runs, counts = self.total.index.to_numpy(np.int64), self.total.to_numpy(np.int64).copy()
        # What a single failing student wrote says nothing about anyone else, and it would make
        # the kit too sure of itself when it advises that very student.
        counts[counts[:, 1] < 2, 1:] = 0
        students = counts[:, :2].sum(axis=1)
        kept = np.sort(np.argsort(-students, kind="stable")[: min(MAX_RUNS, (students > 0).sum())])
        return runs[kept], counts[kept]

    def _add_up(self) -> None:
        if self.waiting:
            columns, runs, weights = zip(*self.waiting, strict=True)
            added = np.zeros((sum(map(len, runs)), 3), np.int64)
            places = np.repeat(columns, [*map(len, runs)])
            added[np.arange(len(added)), places] = np.concatenate(weights)
            both = pd.concat([self.total, pd.DataFrame(added, np.concatenate(runs))])
            self.total, self.waiting = both.groupby(level=0).sum(), []


def _shared_words(correct: Sequence[Work], dialect: Language) -> frozenset[str]:
    by_student: dict[Hashable, set[str]] = defaultdict(set)
    for code, student in correct[:: len(correct) // 100 + 1]:
        by_student[student] |= private_words(tokenise(code, dialect))
    writers = Counter(word for words in by_student.values() for word in words)
    fewest = max(FEWEST_SHARING, len(by_student) / 2)
    return frozenset(word for word, count in writers.items() if count >= fewest)


def _by_student(programs: Sequence[Work], tokens: dict) -> list[list[Tokens]]:
    found: dict[Hashable, dict[tuple, Tokens]] = defaultdict(dict)
    for code, student in programs:
        if 0 < len(tokens[code].forms) <= MAX_TOKENS:
            found[student].setdefault(tokens[code].shape, tokens[code])
    return [list(own.values()) for own in found.values()]


def _without_lone_values(by_student: list[list[Tokens]]) -> list[list[Tokens]]:
    """The programs with stand-ins for the short numbers and letters that few students wrote."""
    writers = Counter(form for own in by_student for form in {f for t in own for f in t.forms})
    lone = {
        form: WORDS if form.startswith(QUOTE) else NUMBER
        for form, count in writers.items()
        if count < FEWEST_SHARING and _PERSONAL.match(form)
    }

    def blanked(tokens: Tokens) -> Tokens:
        if lone.keys().isdisjoint(tokens.forms):
            return tokens
        return replace(tokens, forms=[lone.get(form, form) for form in tokens.forms])

    return [[*map(blanked, own)] for own in by_student]


def _union(arrays: Iterable[np.ndarray]) -> np.ndarray:
    first, *others = arrays
    return np.unique(np.concatenate([first, *others])) if others else first


def _kept(old: list[str], new: list[str]) -> list[str]:
    """As many as fit, taken by turns, so that a full kit keeps the most common of both."""
    ranked = sorted([*enumerate(old), *enumerate(new)], key=lambda each: each[0])
    codes = list(dict.fromkeys(code for _, code in ranked))[:MAX_CORRECT]
    return codes[: np.searchsorted(np.cumsum([*map(len, codes)]), MAX_KEPT_CHARACTERS)]
