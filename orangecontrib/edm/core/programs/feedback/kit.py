"""A feedback kit: what is known of one exercise, its mistakes, and the teacher's notes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from orangecontrib.edm.core.programs.feedback.inspection import Inspection, KitRule, inspect
from orangecontrib.edm.core.programs.feedback.notes import Notes, overlaid
from orangecontrib.edm.core.programs.feedback.peers import FEWEST_SHARING, Peers
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, Program, digest
from orangecontrib.edm.core.programs.feedback.tokens import Tokens
from orangecontrib.edm.core.programs.languages.checks import Kind, undefined_name
from orangecontrib.edm.core.progress import Progress, no_progress

MAX_RULES = 100
#: With fewer passing students, they may all have chosen one name for a function by chance.
FEWEST_NAMING = 5

#: A run of tokens is usual if the first share of a kit's passing students wrote it, and common in
#: other programs if the second do. These and the next number were set on C-Pack and PROGpedia.
_USUAL, _COMMON = 0.6, 0.2
#: A program belongs if it has this share of the likeness that the kit's own correct ones have.
_LEAST_LIKENESS = 0.85
_SIGNATURE_RUNS = 100
_MOST_SLIPS = 2
#: To tell which exercise programs are of, at least the first number are needed, and the second do.
_FEWEST_PROGRAMS, _SAMPLED_PROGRAMS = 8, 40


@dataclass
class Mistake:
    kind: Kind
    title: str
    #: Those who made it. In a kit they are numbers, which stand for nobody outside it.
    students: set = field(default_factory=set)
    programs: int = 0


@dataclass
class Kit:
    peers: Peers
    exercise: str = ""
    #: Names that the course supplies.
    known_names: tuple[str, ...] = ()
    #: Rules that are sure enough to count as evidence, and others that a teacher has given a hint.
    rules: list[KitRule] = field(default_factory=list)
    hinted_rules: list[KitRule] = field(default_factory=list)
    #: False while no program is known to be correct. The peers are then the programs in which
    #: no check finds a fault, which serves to rank lines but not to tell a student anything.
    graded: bool = False
    #: For each `Fault.subject`, how many students have it in a correct program, and how many in an
    #: incorrect one.
    faults: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: Digests of the names of the functions that every correct program defines.
    functions: list[str] = field(default_factory=list)
    #: The mistakes of the programs learned from, by `Explanation.key`.
    mistakes: dict[str, Mistake] = field(default_factory=dict)
    notes: Notes = field(default_factory=dict)
    #: The number of students learned from, and a digest of each program, so that none counts twice.
    students: int = 0
    learned: frozenset[str] = frozenset()
    #: The names of `functions`, once so many students share them that they are nobody's own.
    function_names: list[str] = field(default_factory=list)
    #: By code, the examinations of the programs last learned from, which are usually the next to be
    #: advised. They are never saved, and a changed copy of the kit starts without them.
    examined: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def inspect(self, codes: Sequence[str], progress: Progress) -> dict[str, Inspection]:
        rules = self.rules + self.hinted_rules
        return inspect(codes, self.peers.language, self.known_names, rules, progress)

    def add_notes(self, *notes: Notes) -> None:
        self.notes = reduce(overlaid, notes, self.notes)

    def unlearned(self, programs: Sequence[Program]) -> list[Program]:
        """The new programs, but for those that are not of this exercise.

        A class's correct programs are all taken, as they may show new ways to solve it.
        """
        fresh = [each for each in programs if _digest(each) not in self.learned]
        if not (self.graded and fresh):
            return fresh
        is_class = len(programs) >= _FEWEST_PROGRAMS
        correct = [each for each in fresh if is_class and each.verdict == CORRECT]
        judge = replace(self, peers=self.peers.with_programs(correct, []))
        doubted = {each.code for each in fresh} - {each.code for each in correct}
        belongs = judge.belonging([*doubted])
        return [each for each in fresh if belongs.get(each.code, True)]

    def with_rules(
        self, rules: Sequence[KitRule], hinted: Sequence[KitRule] = (), notes: Notes | None = None
    ) -> "Kit":
        """A kit that also has these rules, and whose notes give way to these."""
        return replace(
            self,
            rules=_distinct([*rules, *self.rules]),
            hinted_rules=_distinct([*hinted, *self.hinted_rules]),
            notes=overlaid(self.notes, notes or {}),
        )

    def with_programs(
        self,
        programs: Sequence[Program],
        inspections: Mapping[str, Inspection],
        progress: Progress = no_progress,
    ) -> "Kit":
        """A kit that also knows these programs. Their mistakes are not yet among its own."""
        correct, incorrect, ungraded = (
            [each for each in programs if each.verdict == verdict]
            for verdict in (CORRECT, INCORRECT, "")
        )
        passing, failing = _holders(correct, inspections), _holders(incorrect, inspections)
        if not correct:
            # A name that a third of the class leaves undefined is then taken to be the course's.
            fewest = max(FEWEST_SHARING, len({each.writer for each in ungraded}) / 3)
            for subject, count in _holders(ungraded, inspections).items():
                if count >= fewest and subject.startswith(undefined_name.key):
                    passing[subject] += count
        faults = dict(self.faults)
        for subject in sorted(passing | failing):
            passed, failed = faults.get(subject, (0, 0))
            faults[subject] = passed + passing[subject], failed + failing[subject]

        defined = [{digest(f.name) for f in inspections[each.code].functions} for each in correct]
        defined = [*filter(None, defined), *([set(self.functions)] if self.graded else [])]

        functions = set.intersection(*defined) if defined else set()
        pairs = {
            (f.name, each.writer) for each in correct for f in inspections[each.code].functions
        }
        writers = Counter(name for name, _ in pairs)
        names = {
            *self.function_names,
            *(name for name in writers if writers[name] >= FEWEST_NAMING),
        }

        graded = self.graded or bool(correct)
        peers = self.peers if graded == self.graded else Peers(self.peers.language)
        if not graded:
            correct = [each for each in ungraded if not inspections[each.code].faults]
        return replace(
            self,
            peers=peers.with_programs(correct, incorrect, progress),
            graded=graded,
            faults=faults,
            functions=sorted(functions),
            function_names=sorted(name for name in names if digest(name) in functions),
            learned=self.learned.union(map(_digest, programs)),
        )

    @cached_property
    def tests_call_functions(self) -> bool:
        """Whether most correct programs have a function that they do not call, as the tests do."""
        sample = self.inspect(self.peers.correct[:_SAMPLED_PROGRAMS], no_progress).values()
        with_uncalled = sum(not all(f.is_called for f in each.functions) for each in sample)
        return 2 * with_uncalled > len(sample)

    @cached_property
    def output_matters(self) -> bool:
        """False where the tests call a function for its result, and few correct programs print."""
        printing = sum(map(self.peers.share, self.peers.language.printers))
        return printing >= _USUAL or not self.tests_call_functions

    def belongs(self, tokens: Tokens, inspection: Inspection) -> bool:
        """Whether a program is near enough to the correct ones to be of their exercise."""
        peers, names = self.peers, [function.name for function in inspection.functions]
        if _digest(Program(tokens.code, INCORRECT)) in self.learned:
            return True
        # Short functions all look alike, so there the name that the tests call must tell.
        is_named_otherwise = names and self.functions and not any(map(self._is_asked_for, names))
        if is_named_otherwise and peers.passing >= FEWEST_NAMING and self.tests_call_functions:
            return peers.spell(tokens) in peers.spellings
        return peers.likeness(tokens) >= _LEAST_LIKENESS * peers.usual_likeness

    def belonging(self, codes: Sequence[str]) -> dict[str, bool]:
        inspections = self.inspect(codes, no_progress).items()
        return {code: self.belongs(self.peers.tokenise(code), found) for code, found in inspections}

    def suits(self, programs: Sequence[Program]) -> bool:
        """False if most of the programs do not belong, and they are enough to tell."""
        is_known = not self.peers.correct or self.learned.issuperset(map(_digest, programs))
        sample = [] if is_known else _sample(programs)
        return 2 * sum(self.belonging(sample).values()) >= len(sample)

    def _is_asked_for(self, name: str) -> bool:
        """Whether all correct programs have a function of this name, give or take some slips."""
        slips = (Levenshtein.distance(name.lower(), each.lower()) for each in self.function_names)
        return digest(name) in self.functions or any(count <= _MOST_SLIPS for count in slips)

    def signature(self) -> list[int]:
        """Hashes of runs of tokens that most correct programs have. They quote no code."""
        is_usual = self.peers.counts[:, 0] >= max(_USUAL * self.peers.passing, FEWEST_SHARING)
        return self.peers.runs[is_usual][:_SIGNATURE_RUNS].tolist()

    def resemblance(self, signature: Sequence[int], programs: Sequence[Program]) -> float:
        """The share of a signature that is common in these programs; 1 if they are too few."""
        sample = _sample(programs)
        if not (sample and signature):
            return 1.0
        has = [np.isin(signature, self.peers.tokenise(code).runs) for code in sample]
        return float(np.mean(np.mean(has, axis=0) >= _COMMON))


def _sample(programs: Sequence[Program]) -> list[str]:
    """Some distinct programs, correct ones if possible; none if they are too few to judge by."""
    correct = [each for each in programs if each.verdict == CORRECT]
    for some in correct, programs:
        codes = [*dict.fromkeys(each.code for each in some)]
        if len(codes) >= _FEWEST_PROGRAMS:
            return codes[:: len(codes) // _SAMPLED_PROGRAMS + 1]
    return []


def _holders(programs: Sequence[Program], inspections: Mapping[str, Inspection]) -> Counter[str]:
    """How many students have each `Fault.subject`."""
    pairs = {(f.subject, each.writer) for each in programs for f in inspections[each.code].faults}
    return Counter(subject for subject, _ in pairs)


def _distinct(rules: Iterable[KitRule]) -> list[KitRule]:
    return [*{rule.key: rule for rule in rules}.values()][:MAX_RULES]


def _digest(program: Program) -> str:
    return digest(f"{program.verdict} {program.code}")
