"""What a kit knows of one exercise."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from orangecontrib.edm.core.programs.feedback.digests import digest
from orangecontrib.edm.core.programs.feedback.inspection import Inspection, MistakeRule, inspect
from orangecontrib.edm.core.programs.feedback.peers import Peers, Work
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.languages.checks import undefined_name
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

MAX_RULES = 100

#: A program's code, its verdict or "", and its author.
Submission = tuple[str, str, Hashable]


@dataclass
class Knowledge:
    language: Language
    peers: Peers
    #: Names that the course supplies.
    known_names: tuple[str, ...] = ()
    rules: list[MistakeRule] = field(default_factory=list)
    #: False while no program is known to be correct. The peers are then the programs in which
    #: no check finds a fault, which serves to rank lines but not to tell a student anything.
    graded: bool = False
    #: For each `Fault.subject`, how many students have it in a correct program, and how many in an
    #: incorrect one.
    faults: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: Digests of the names of the functions that every correct program defines.
    functions: list[str] = field(default_factory=list)
    #: The programs last learned from, which are usually the next to be advised. Never saved.
    inspected: Mapping[str, Inspection] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def empty(cls, language: Language, known_names: Sequence[str] = ()) -> "Knowledge":
        return cls(language, Peers(language), tuple(known_names))

    def with_programs(
        self,
        programs: Sequence[Submission],
        rules: Sequence[MistakeRule] = (),
        progress: Progress = no_progress,
    ) -> "Knowledge":
        """What is known once these programs and rules are added."""
        by_patterns = {(rule.has, rule.lacks): rule for rule in (*rules, *self.rules)}
        known = replace(self, rules=list(by_patterns.values())[:MAX_RULES], inspected={})
        codes = [code for code, _, _ in programs]
        known.inspected = known.inspect(codes, part_of(progress, 0, 0.5))
        return known._counting(programs, part_of(progress, 0.5, 1))

    def inspect(self, codes: Sequence[str], progress: Progress) -> dict[str, Inspection]:
        fresh = [code for code in codes if code not in self.inspected]
        found = inspect(fresh, self.language, self.known_names, self.rules, progress)
        return {code: found[code] if code in found else self.inspected[code] for code in codes}

    def _counting(self, programs: Sequence[Submission], progress: Progress) -> "Knowledge":
        inspections = self.inspected
        by_verdict: dict[str, list[Work]] = defaultdict(list)
        for code, verdict, student in programs:
            by_verdict[verdict].append((code, student))
        correct, incorrect, ungraded = (by_verdict[each] for each in (CORRECT, INCORRECT, ""))

        passing, failing = _holders(correct, inspections), _holders(incorrect, inspections)
        # Without verdicts, a name that a third of the class leaves undefined is the course's own.
        fewest = max(3, len({student for _, student in ungraded}) / 3)
        for subject, count in _holders(ungraded, inspections).items():
            if count >= fewest and subject.startswith(undefined_name.key) and not correct:
                passing[subject] += count
        faults = dict(self.faults)
        for subject in sorted(passing | failing):
            before = faults.get(subject, (0, 0))
            faults[subject] = before[0] + passing[subject], before[1] + failing[subject]

        defined = [{digest(each[0]) for each in inspections[code].functions} for code, _ in correct]
        defined = [*filter(None, defined), *([set(self.functions)] if self.graded else [])]
        functions = sorted(set.intersection(*defined)) if defined else []

        graded = self.graded or bool(correct)
        peers = self.peers if graded == self.graded else Peers(self.peers.dialect)
        if not graded:
            correct = [work for work in ungraded if not inspections[work[0]].faults]
        peers = peers.with_programs(correct, incorrect, progress)
        return replace(self, peers=peers, graded=graded, faults=faults, functions=functions)


def _holders(programs: Sequence[Work], inspections: Mapping[str, Inspection]) -> Counter[str]:
    """How many students have each `Fault.subject`."""
    pairs = {(f.subject, student) for code, student in programs for f in inspections[code].faults}
    return Counter(subject for subject, _ in pairs)
