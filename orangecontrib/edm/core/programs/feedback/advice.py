"""The one adviser: a kit's advice on some programs, with the teacher's notes applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from orangecontrib.edm.core.programs.feedback.examination import Examination, Remark, examine
from orangecontrib.edm.core.programs.feedback.kit import Kit, Mistake
from orangecontrib.edm.core.programs.feedback.notes import leader, shared_note
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, Program
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

STATUSES = ("to look at", "told", "nothing found", "passed")
TO_LOOK_AT, TOLD, NOTHING_FOUND, PASSED = STATUSES

#: This many correct programs are searched for those that a kit keeps without their names.
_MOST_ORIGINALS = 2000


class Told(NamedTuple):
    """One thing that a student is told."""

    finding: Remark
    #: Such as "Line 3 of shape.c". `finding.line` counts through all of the program's files.
    place: str
    code: str
    sentence: str
    hint: str
    #: The name of the mistake, for the teacher.
    mistake: str


class MistakeGroup(NamedTuple):
    """A mistake together with those that were merged into it."""

    key: str
    kind: Kind
    name: str
    hint: str
    hidden: bool
    #: The keys of the mistakes that it holds.
    members: set[str]
    students: set
    programs: int
    #: Rows of programs and what was found in them, the clearest first.
    examples: list[tuple[int, Remark]]


@dataclass
class ProgramAdvice:
    """Programs are examined when they are first asked about, and `kit.notes` may change freely."""

    kit: Kit
    programs: Sequence[Program]
    #: Other programs that the kit learned from, which serve as examples of correct ones.
    earlier: Sequence[Program] = ()
    _examined: dict[str, Examination] = field(default_factory=dict, repr=False)

    def examine(self, codes: Iterable[str], progress: Progress = no_progress) -> None:
        """Examine many programs at once, which is quicker than asking about each."""
        kit, examined = self.kit, self._examined
        fresh = [code for code in codes if code not in examined and code not in kit.examined]
        inspections = kit.inspect(fresh, part_of(progress, 0, 0.3))
        examined |= examine(kit, inspections, part_of(progress, 0.3, 1))

    def examine_all(self, progress: Progress = no_progress) -> "ProgramAdvice":
        self.examine((each.code for each in self.programs if each.verdict != CORRECT), progress)
        return self

    def examination(self, row: int) -> Examination:
        code = self.programs[row].code
        if code not in self._examined and code not in self.kit.examined:
            self.examine([code])
        return self._examined.get(code) or self.kit.examined[code]

    def found(self, row: int) -> list[Remark]:
        """What is sure enough to tell, whether or not the teacher has hidden it."""
        verdict = self.programs[row].verdict
        found = [] if verdict == CORRECT else self.examination(row).found(verdict)
        return [each for each in found if each.line or each.explanation.key in self.kit.notes]

    def told(self, row: int) -> list[Told]:
        program, told = self.programs[row], []
        for remark in self.found(row):
            key, _, title, sentence = remark.explanation
            note = shared_note(self.kit.notes, key)
            if (sentence or note["hint"]) and not note.get("hidden"):
                place = program.place(remark.line, remark.also) if remark.line else ""
                code, sentence = program.line(remark.line), program.renumbered(sentence)
                name = _name(self.kit, key, title)
                told.append(Told(remark, place, code, sentence, note["hint"], name))
        return told

    def status(self, row: int) -> str:
        verdict = self.programs[row].verdict
        if verdict == CORRECT:
            return PASSED
        if self.told(row):
            return TOLD
        is_doubtful = verdict == INCORRECT or self.examination(row).doubtful
        return TO_LOOK_AT if is_doubtful else NOTHING_FOUND

    def groups(self) -> list[MistakeGroup]:
        """The mistakes of these programs, ranked by the students who made them."""
        found = [*map(self.found, range(len(self.programs)))]
        # The clearest example is a short program with few other mistakes.
        rows = sorted(range(len(found)), key=lambda r: (len(found[r]), len(self.programs[r].code)))
        mistakes: dict[str, Mistake] = {}
        examples: dict[str, dict[int, Remark]] = defaultdict(dict)
        for row in rows:
            for remark in found[row]:
                key, kind, title, _ = remark.explanation
                mistakes.setdefault(key, Mistake(kind, title))
                mistakes[key].students.add(self.programs[row].author)
                examples[leader(self.kit.notes, key)].setdefault(row, remark)
        return ranked_groups(self.kit, mistakes, examples)

    def latest(self) -> dict[str, int]:
        """The row of each student's last program. Where nothing tells which, one that passed."""
        order = [(program.attempt, program.verdict == CORRECT) for program in self.programs]
        rows = sorted(range(len(order)), key=order.__getitem__)
        return {self.programs[row].author: row for row in rows}

    def nearest_correct(
        self, row: int, remark: Remark | None = None
    ) -> tuple[Program, list[int]] | None:
        """The correct program that shows a remark's fix, with its line; or else the nearest."""
        if remark and remark.source:
            place, token = remark.source
            program = self.correct_program(place)
            return program, self.kit.peers.tokenise(program.code).lines[token : token + 1].tolist()
        nearest = self.examination(row).nearest
        return (self.correct_program(nearest[0]), []) if nearest else None

    def correct_program(self, place: int) -> Program:
        """One of the peers: as it was written, if it is at hand, or else as the kit keeps it."""
        kept = Program(self.kit.peers.correct[place], CORRECT, name="without its names")
        return self.originals.get(place, kept)

    @cached_property
    def originals(self) -> dict[int, Program]:
        """By their places among the peers, the correct programs that are at hand."""
        at_hand = [each for each in (*self.earlier, *self.programs) if each.verdict == CORRECT]
        rows = self.kit.peers.originals(at_hand[:_MOST_ORIGINALS])
        return {place: at_hand[row] for place, row in rows.items()}


def learn(kit: Kit, programs: Sequence[Program], progress: Progress = no_progress) -> Kit:
    """A kit that has also learned from these programs and their mistakes. Its notes stay."""
    fresh = kit.unlearned(programs)
    # The kit of a rule model knows its programs, but has not yet counted their mistakes.
    uncounted = fresh if kit.students else programs
    inspections = kit.inspect([each.code for each in uncounted], part_of(progress, 0, 0.3))
    kit = kit.with_programs(fresh, inspections, part_of(progress, 0.3, 0.6))
    wrong = {each.code: inspections[each.code] for each in uncounted if each.verdict != CORRECT}
    kit.examined = examine(kit, wrong, part_of(progress, 0.6, 1))

    kit.mistakes = {
        key: replace(old, students={*old.students}) for key, old in kit.mistakes.items()
    }
    advice = ProgramAdvice(kit, uncounted)
    numbers: dict[str, int] = {}
    for row, program in enumerate(uncounted):
        number = numbers.setdefault(program.writer, kit.students + len(numbers))
        for remark in advice.found(row):
            key, kind, title, _ = remark.explanation
            mistake = kit.mistakes.setdefault(key, Mistake(kind, title))
            mistake.students.add(number)
            mistake.programs += 1
    kit.students += len(numbers)
    return kit


def ranked_groups(
    kit: Kit, mistakes: Mapping[str, Mistake], examples: Mapping[str, dict[int, Remark]]
) -> list[MistakeGroup]:
    """Mistakes, merged as the teacher has said. `examples` has a remark by group and row."""
    merged: dict[str, dict[str, Mistake]] = defaultdict(dict)
    for key, mistake in mistakes.items():
        merged[leader(kit.notes, key)][key] = mistake
    groups = []
    for first, members in merged.items():
        key = first if first in members else min(members)
        note, shown = shared_note(kit.notes, key), examples.get(first, {})
        groups.append(
            MistakeGroup(
                first,
                members[key].kind,
                _name(kit, key, members[key].title),
                note["hint"],
                note.get("hidden", False),
                set(members),
                set().union(*(each.students for each in members.values())),
                len(shown) or sum(each.programs for each in members.values()),
                [*shown.items()],
            )
        )
    return sorted(groups, key=lambda g: (g.hidden, -len(g.students), -g.programs, g.key))


def _name(kit: Kit, key: str, title: str) -> str:
    """What the teacher calls a mistake, or else the title of its group."""
    first = leader(kit.notes, key)
    usual = kit.mistakes[first].title if first != key and first in kit.mistakes else title
    return shared_note(kit.notes, key).get("name") or usual
