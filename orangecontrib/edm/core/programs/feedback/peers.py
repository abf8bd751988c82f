"""What is kept of a class: its correct programs, and who writes which runs of tokens."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from orangecontrib.edm.core.programs.feedback.program import Program
from orangecontrib.edm.core.programs.feedback.tokens import (
    NUMBER,
    QUOTE,
    WORDS,
    Tokens,
    anonymised,
    private_words,
    tokenise,
)
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

#: Each program is compared with this many correct ones at most, which keeps the time linear.
MAX_CORRECT = 500
MAX_KEPT_CHARACTERS = 1_000_000
MAX_RUNS = 50_000
#: Longer programs get the checks, but are not compared with others.
MAX_TOKENS = 5000
#: Text that at least half of the passing students share, and this many, is the exercise's own.
FEWEST_SHARING = 3

#: This many programs are enough to show which words half of a class shares.
_SAMPLE_FOR_WORDS = 100
_SAMPLE_FOR_LIKENESS = 40
#: A program that differs in this many tokens from a correct one gives half as much blame.
_HALF_BLAME = 10
#: A number of three digits that is not round could be a student's, and one letter a whole name.
_PERSONAL = re.compile(r'\d{2,}[1-9]|"[^\W_]$')


@dataclass
class Peers:
    language: Language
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

    def tokenise(self, code: str) -> Tokens:
        return tokenise(code, self.language, self.shared_words)

    @cached_property
    def programs(self) -> list[Tokens]:
        return [*map(self.tokenise, self.correct)]

    @cached_property
    def spellings(self) -> list[str]:
        return [*map(self.spell, self.programs)]

    def spell(self, tokens: Tokens) -> str:
        """One character for each token, the form in which edit distances are quickest."""
        return "".join(map(self._alphabet.get, tokens.forms, repeat("\0")))

    def nearest(self, tokens: Tokens, count: int) -> dict[int, int]:
        """The places of the nearest correct programs, each with how many tokens differ."""
        found = process.extract(
            self.spell(tokens), self.spellings, scorer=Indel.distance, limit=count
        )
        return {place: distance for _, distance, place in found}

    def likeness(self, tokens: Tokens, rank: int = 1) -> float:
        """The share of tokens that a program and the nearest correct one have in common.

        For one of the correct programs themselves, a `rank` of 2 passes over that very program.
        """
        spelling, scorer = self.spell(tokens)[:MAX_TOKENS], Indel.normalized_similarity
        found = process.extract(spelling, self.spellings, scorer=scorer, limit=rank)
        return found[-1][1] if found else 0

    @cached_property
    def usual_likeness(self) -> float:
        """The lower quartile among the correct programs, as some are one student's near copies."""
        sample = self.programs[:: len(self.programs) // _SAMPLE_FOR_LIKENESS + 1]
        return float(np.quantile([self.likeness(tokens, 2) for tokens in sample] or [0], 0.25))

    def look_up(self, runs: np.ndarray) -> np.ndarray:
        """The three `counts` of each run, as the first axis; zeros for runs that nobody wrote."""
        if not len(self.runs):
            return np.zeros((3, *runs.shape))
        places = np.minimum(np.searchsorted(self.runs, runs), len(self.runs) - 1)
        return self.counts.T[:, places] * (self.runs[places] == runs)

    def share(self, form: str) -> float:
        """The share of passing students whose programs have this token."""
        return float(self.look_up(Tokens("", [form]).runs)[0, 0, 0]) / max(self.passing, 1)

    def originals(self, programs: Sequence[Program]) -> dict[int, int]:
        """By their places, the correct programs that are among these, each with its row there."""
        rows = {program.code: row for row, program in enumerate(programs)}
        by_shape = {self.tokenise(code).shape: row for code, row in rows.items()}
        shapes = (tokens.shape for tokens in self.programs)
        return {place: by_shape[shape] for place, shape in enumerate(shapes) if shape in by_shape}

    def with_programs(
        self,
        correct: Sequence[Program],
        incorrect: Sequence[Program],
        progress: Progress = no_progress,
    ) -> "Peers":
        """These peers together with more programs."""
        peers = replace(self, shared_words=self.shared_words | self._words_shared_by(correct))
        passing = _without_lone_values(peers._by_student(correct, part_of(progress, 0, 0.25)))
        failing = peers._by_student(incorrect, part_of(progress, 0.25, 0.5))
        peers.passing += len(passing)
        peers.failing += len(failing)
        peers.correct = self._most_common([tokens for own in passing for tokens in own])

        passed, failed, blame = (
            Counter(dict(zip(self.runs.tolist(), column, strict=True)))
            for column in self.counts.T.tolist()
        )
        for own in passing:
            passed.update(set().union(*map(Tokens.distinct_runs, own)))
        for done, own in enumerate(failing):
            progress(0.5 + 0.5 * done / len(failing))
            failed.update(set().union(*map(Tokens.distinct_runs, own)))
            blame.update(peers._blame(own))

        # What a single failing student wrote says nothing about anyone else, and it would make
        # the kit too sure of itself when it advises that very student.
        failed = Counter({run: count for run, count in failed.items() if count > 1})
        runs = sorted(run for run, _ in (passed + failed).most_common(MAX_RUNS))
        counts = [(passed[run], failed[run], blame[run] if failed[run] else 0) for run in runs]
        peers.runs = np.array(runs, np.int64)
        peers.counts = np.array(counts, np.int64).reshape(-1, 3)
        return peers

    def _words_shared_by(self, correct: Sequence[Program]) -> set[str]:
        by_student: dict[str, set[str]] = defaultdict(set)
        for program in correct[:: len(correct) // _SAMPLE_FOR_WORDS + 1]:
            by_student[program.writer] |= private_words(tokenise(program.code, self.language))
        writers = Counter(word for words in by_student.values() for word in words)
        fewest = max(FEWEST_SHARING, len(by_student) / 2)
        return {word for word, count in writers.items() if count >= fewest}

    def _by_student(self, programs: Sequence[Program], progress: Progress) -> list[list[Tokens]]:
        """Each student's distinct programs."""
        found: dict[str, dict[tuple, Tokens]] = defaultdict(dict)
        work = dict.fromkeys((program.writer, program.code) for program in programs)
        for done, (writer, code) in enumerate(work):
            progress(done / len(work))
            tokens = self.tokenise(code)
            if 0 < len(tokens.forms) <= MAX_TOKENS:
                found[writer].setdefault(tokens.shape, tokens)
        return [list(own.values()) for own in found.values()]

    def _most_common(self, added: list[Tokens]) -> list[str]:
        """As many correct programs as fit, taken by turns from the old and the added ones."""
        shapes = {tokens.shape: tokens for tokens in added}
        writers = Counter(tokens.shape for tokens in added)
        common = sorted(writers, key=lambda shape: (-writers[shape], len(shape[1]), shape))
        new = (anonymised(shapes[shape], self.language) for shape in common[:MAX_CORRECT])
        ranked = sorted([*enumerate(self.correct), *enumerate(new)])
        codes = list(dict.fromkeys(code for _, code in ranked))[:MAX_CORRECT]
        return codes[: np.searchsorted(np.cumsum([*map(len, codes)]), MAX_KEPT_CHARACTERS)]

    def _blame(self, attempts: list[Tokens]) -> dict[int, int]:
        """The runs that one student's incorrect programs blame, each at its highest weight."""
        blamed: dict[int, int] = {}
        for tokens in attempts:
            for place, distance in self.nearest(tokens, 1).items():
                weight = round(100 / (1 + distance / _HALF_BLAME))
                for run in tokens.distinct_runs() - self.programs[place].distinct_runs():
                    blamed[run] = max(weight, blamed.get(run, 0))
        return blamed

    @cached_property
    def _alphabet(self) -> dict[str, str]:
        """The commonest forms get the first characters, which rapidfuzz looks up fastest."""
        forms = Counter(form for tokens in self.programs for form in tokens.forms)
        return {form: chr(place) for place, (form, _) in enumerate(forms.most_common(), 1)}


def _without_lone_values(by_student: list[list[Tokens]]) -> list[list[Tokens]]:
    """The programs with stand-ins for the short numbers and letters that few students wrote."""
    writers = Counter[str]()
    for own in by_student:
        writers.update({form for tokens in own for form in tokens.forms})
    lone = {
        form: WORDS if form.startswith(QUOTE) else NUMBER
        for form, count in writers.items()
        if count < FEWEST_SHARING and _PERSONAL.match(form)
    }
    return [
        [replace(tokens, forms=[*map(lone.get, tokens.forms, tokens.forms)]) for tokens in own]
        for own in by_student
    ]
