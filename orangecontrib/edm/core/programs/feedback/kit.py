"""A feedback kit: what is known of an exercise, its mistakes, and the teacher's notes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from orangecontrib.edm.core.programs.feedback.digests import digest
from orangecontrib.edm.core.programs.feedback.examination import Examination, examine
from orangecontrib.edm.core.programs.feedback.inspection import MistakeRule
from orangecontrib.edm.core.programs.feedback.knowledge import Knowledge, Submission
from orangecontrib.edm.core.programs.feedback.notes import Notes
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT


@dataclass
class Mistake:
    kind: Kind
    title: str
    #: Those who made it, by numbers that stand for nobody outside the kit.
    students: list[int] = field(default_factory=list)
    programs: int = 0


@dataclass
class Kit:
    knowledge: Knowledge
    exercise: str = ""
    #: The mistakes of the programs learned from, by `Explanation.key`.
    mistakes: dict[str, Mistake] = field(default_factory=dict)
    notes: Notes = field(default_factory=dict)
    #: The number of students learned from, and a digest of each program, so that none counts twice.
    students: int = 0
    learned: frozenset[str] = frozenset()
    #: The examinations of the programs last learned from, which are usually the next to be advised.
    #: They quote those programs, and are never saved.
    recent: dict[str, Examination] = field(default_factory=dict, repr=False, compare=False)

    def examine(self, codes: Sequence[str], progress: Progress = no_progress) -> list[Examination]:
        known = self.knowledge
        fresh = [code for code in codes if code not in self.recent]
        inspections = known.inspect(fresh, part_of(progress, 0, 0.3))
        found = {}
        for done, (code, inspection) in enumerate(inspections.items()):
            progress(0.3 + 0.7 * done / len(inspections))
            found[code] = examine(code, inspection, known)
        return [found.get(code) or self.recent[code] for code in codes]

    def unlearned(self, programs: Sequence[Submission]) -> list[Submission]:
        return [each for each in programs if _digest(each) not in self.learned]

    def with_programs(
        self,
        programs: Sequence[Submission],
        rules: Sequence[MistakeRule] = (),
        progress: Progress = no_progress,
    ) -> "Kit":
        """A kit that has also learned from these programs and rules, and has the same notes."""
        programs = self.unlearned(programs)
        known = self.knowledge.with_programs(programs, rules, part_of(progress, 0, 0.6))

        mistakes = {
            key: replace(old, students=[*old.students]) for key, old in self.mistakes.items()
        }
        numbers: dict[object, int] = {}
        recent: dict[str, Examination] = {}
        for done, (code, verdict, student) in enumerate(programs):
            progress(0.6 + 0.4 * done / len(programs))
            number = numbers.setdefault(student, self.students + len(numbers))
            if verdict == CORRECT:
                continue
            if code not in recent:
                recent[code] = examine(code, known.inspected[code], known)
            for finding in recent[code].told(verdict):
                key, kind, title, _ = finding.explanation
                mistake = mistakes.setdefault(key, Mistake(kind, title))
                mistake.students.append(number)
                mistake.programs += 1
        for mistake in mistakes.values():
            mistake.students = sorted(set(mistake.students))
        return Kit(
            known,
            self.exercise,
            mistakes,
            self.notes,
            self.students + len(numbers),
            self.learned.union(map(_digest, programs)),
            recent,
        )


def _digest(program: Submission) -> str:
    return digest(f"{program[1]} {program[0]}")
