"""A feedback kit: what is known of one exercise, its mistakes, and the teacher's notes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from orangecontrib.edm.core.programs.feedback.inspection import Inspection, KitRule, inspect
from orangecontrib.edm.core.programs.feedback.notes import Notes, overlaid
from orangecontrib.edm.core.programs.feedback.peers import FEWEST_SHARING, Peers
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, Program, digest
from orangecontrib.edm.core.programs.languages.checks import Kind, undefined_name
from orangecontrib.edm.core.progress import Progress, no_progress

MAX_RULES = 100

#: A run of tokens is usual if this share of the passing students wrote it. Programs have it in
#: common if the second share of them do. These were set on the exercises of C-Pack and NUS.
_USUAL, _COMMON = 0.6, 0.2
_SIGNATURE_RUNS = 100
_LEAST_RESEMBLANCE = 0.75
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
    #: By code, the examinations of the programs last learned from, which are usually the next to be
    #: advised. They are never saved, and a changed copy of the kit starts without them.
    examined: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def inspect(self, codes: Sequence[str], progress: Progress) -> dict[str, Inspection]:
        rules = self.rules + self.hinted_rules
        return inspect(codes, self.peers.language, self.known_names, rules, progress)

    def unlearned(self, programs: Sequence[Program]) -> list[Program]:
        return [each for each in programs if _digest(each) not in self.learned]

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

        graded = self.graded or bool(correct)
        peers = self.peers if graded == self.graded else Peers(self.peers.language)
        if not graded:
            correct = [each for each in ungraded if not inspections[each.code].faults]
        return replace(
            self,
            peers=peers.with_programs(correct, incorrect, progress),
            graded=graded,
            faults=faults,
            functions=sorted(set.intersection(*defined)) if defined else [],
            learned=self.learned.union(map(_digest, programs)),
        )

    def suits(self, programs: Sequence[Program]) -> bool:
        """False if the programs are plainly those of another exercise."""
        return self.resemblance(self.signature(), programs) >= _LEAST_RESEMBLANCE

    def signature(self) -> list[int]:
        """Hashes of runs of tokens that most correct programs have. They quote no code."""
        peers = self.peers
        is_usual = peers.counts[:, 0] >= max(_USUAL * peers.passing, FEWEST_SHARING)
        return peers.runs[is_usual][:_SIGNATURE_RUNS].tolist()

    def resemblance(self, signature: Sequence[int], programs: Sequence[Program]) -> float:
        """The share of a signature that is common in these programs; 1 if they are too few."""
        codes = [*dict.fromkeys(each.code for each in programs if each.verdict == CORRECT)]
        if len(codes) < _FEWEST_PROGRAMS:
            codes = [*dict.fromkeys(each.code for each in programs)]
        if len(codes) < _FEWEST_PROGRAMS or not signature:
            return 1.0
        sample = codes[:: len(codes) // _SAMPLED_PROGRAMS + 1]
        has = [np.isin(signature, self.peers.tokenise(code).runs) for code in sample]
        return float(np.mean(np.mean(has, axis=0) >= _COMMON))


def _holders(programs: Sequence[Program], inspections: Mapping[str, Inspection]) -> Counter[str]:
    """How many students have each `Fault.subject`."""
    pairs = {(f.subject, each.writer) for each in programs for f in inspections[each.code].faults}
    return Counter(subject for subject, _ in pairs)


def _distinct(rules: Iterable[KitRule]) -> list[KitRule]:
    return [*{rule.key: rule for rule in rules}.values()][:MAX_RULES]


def _digest(program: Program) -> str:
    return digest(f"{program.verdict} {program.code}")
