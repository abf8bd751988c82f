"""The one adviser: a kit's advice on some programs, with the teacher's notes applied."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from orangecontrib.edm.core.programs.feedback.examination import Examination, Remark, examine
from orangecontrib.edm.core.programs.feedback.inspection import RULE
from orangecontrib.edm.core.programs.feedback.kit import Kit, Mistake
from orangecontrib.edm.core.programs.feedback.notes import (
    MEMBERS,
    OWN_GROUP,
    PERSONAL,
    UNTICKED,
    Notes,
    leader,
    shared_note,
)
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, Program
from orangecontrib.edm.core.programs.feedback.symptoms import (
    ONE_RESULT,
    SAME_RESULTS,
    symptoms,
    told_apart,
    tolerated_faults,
)
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

STATUSES = ("to look at", "told", "nothing found", "passed")
TO_LOOK_AT, TOLD, NOTHING_FOUND, PASSED = STATUSES

#: This many correct programs are searched for those that a kit keeps without their names.
_MOST_ORIGINALS = 1000
_RECORDED = "Seen in the record of its tests."
_OWN_TITLE = "Chosen by the teacher"

#: For a program that is listed with nothing found in it.
NO_REMARK = Remark(0, Explanation("", Kind.OTHER, "", ""))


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
    """Programs that share a mistake, a wrong output or a rule, or several that were merged."""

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

    @property
    def is_common(self) -> bool:
        return len(self.students) > 1 and not self.hidden


@dataclass
class ProgramAdvice:
    """Programs are examined when they are first asked about, and `kit.notes` may change freely."""

    kit: Kit
    programs: Sequence[Program]
    #: Other programs that the kit learned from, which serve as examples of correct ones.
    earlier: Sequence[Program] = ()
    _examined: dict[str, Examination] = field(default_factory=dict, repr=False)
    _found: dict[int, list[Remark]] = field(default_factory=dict, repr=False)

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
        """What puts a program into groups, whether or not the teacher has hidden or unticked it."""
        program = self.programs[row]
        if row not in self._found:
            found = (
                [] if program.verdict == CORRECT else self.examination(row).found(program.verdict)
            )
            keys = {each.explanation.key for each in found}
            shown = symptoms(program, self._tolerated) if program.verdict == INCORRECT else ()
            recorded = [Remark(0, each, _RECORDED) for each in shown if each.key not in keys]
            self._found[row] = found + recorded
        notes = self.kit.notes.items()
        own = [key for key, note in notes if MEMBERS in note and program.key in note[MEMBERS]]
        return self._found[row] + [*map(_teachers, own)]

    def is_unticked(self, row: int, remark: Remark) -> bool:
        unticked = self.kit.notes.get(remark.explanation.key, {}).get(UNTICKED)
        return bool(unticked and self.programs[row].key in unticked)

    def told(self, row: int) -> list[Told]:
        program, told = self.programs[row], []
        hints = {""}
        for remark in [*self.found(row), _teachers(PERSONAL + program.key)]:
            key, _, title, sentence = remark.explanation
            note = shared_note(self.kit.notes, key)
            # A program may be in several groups that were merged, and hears their hint once.
            hint = "" if note["hint"] in hints else note["hint"]
            if (sentence or hint) and not note.get("hidden") and not self.is_unticked(row, remark):
                hints.add(hint)
                place = program.place(remark.line, remark.also) if remark.line else ""
                code, sentence = program.line(remark.line), program.renumbered(sentence)
                told.append(Told(remark, place, code, sentence, hint, _name(self.kit, key, title)))
        return told

    def lines_to_look_at(self, row: int) -> list[int]:
        """For a program that failed and has no message on any line, the lines that are sure."""
        if self.programs[row].verdict != INCORRECT:
            return []
        # A message that the teacher has hidden is not hinted at either.
        if any(each.line for each in self.found(row)):
            return []
        return sorted(self.examination(row).sure_lines)

    def failed_test(self, row: int) -> RecordedTest | None:
        """The first test that a wrong program failed, of those that a student may see."""
        program = self.programs[row]
        failed = (test for test in program.tests if not test.passed and not test.hidden)
        return next(failed, None) if program.verdict == INCORRECT else None

    def ticked(self, group: MistakeGroup) -> list[tuple[int, Remark]]:
        return [example for example in group.examples if not self.is_unticked(*example)]

    def status(self, row: int) -> str:
        verdict = self.programs[row].verdict
        if verdict == CORRECT:
            return PASSED
        if self.told(row):
            return TOLD
        is_doubtful = verdict == INCORRECT or self.examination(row).doubtful
        return TO_LOOK_AT if is_doubtful else NOTHING_FOUND

    def groups(self) -> list[MistakeGroup]:
        """The groups of these programs, ranked by their students."""
        found = [*map(self.found, range(len(self.programs)))]
        # The clearest example is a short program with few other mistakes.
        rows = sorted(range(len(found)), key=lambda r: (len(found[r]), len(self.programs[r].code)))
        notes = self.kit.notes
        # A teacher's group from an earlier year has no members, but it still has her comment.
        mistakes = {
            key: Mistake(Kind.OTHER, _OWN_TITLE) for key in notes if key.startswith(OWN_GROUP)
        }
        examples: dict[str, dict[int, Remark]] = defaultdict(dict)
        # By title, the groups of wrong results that have it, each with one of its programs.
        namesakes: dict[str, dict[str, Program]] = defaultdict(dict)
        for row in rows:
            for remark in found[row]:
                key, kind, title, _ = remark.explanation
                mistake = mistakes.setdefault(key, Mistake(kind, title))
                if not self.is_unticked(row, remark):
                    mistake.students.add(self.programs[row].author)
                examples[leader(notes, key)].setdefault(row, remark)
                if key.startswith(SAME_RESULTS):
                    namesakes[mistake.title].setdefault(key, self.programs[row])
        for twins in namesakes.values():
            titles = told_apart([*twins.values()]) if len(twins) > 1 else ()
            for key, title in zip(twins, titles, strict=False):
                mistakes[key].title = title
        return _without_idle(ranked_groups(self.kit, mistakes, examples), notes)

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
    def _tolerated(self) -> set[str]:
        return tolerated_faults(self.programs)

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
            key, kind, title, sentence = remark.explanation
            if sentence:  # The title of any other group may quote what a student printed.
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


def _without_idle(groups: list[MistakeGroup], notes: Notes) -> list[MistakeGroup]:
    """Rules and single tests make looser groups than the rest.

    Such a group is listed only if most of its programs are in no other, or if it has a note.
    """
    idle = {group.key: group for group in groups if group.key.startswith((RULE, ONE_RESULT))}
    reached = {row for g in groups if g.is_common and g.key not in idle for row, _ in g.examples}
    for key, group in [*idle.items()]:
        rows = {row for row, _ in group.examples}
        adds_programs = group.is_common and 2 * len(rows - reached) > len(rows)
        if adds_programs or not notes.keys().isdisjoint({key, *group.members}):
            reached |= rows
            del idle[key]
    return [group for group in groups if group.key not in idle]


def _teachers(key: str) -> Remark:
    return Remark(0, Explanation(key, Kind.OTHER, _OWN_TITLE, ""))


def _name(kit: Kit, key: str, title: str) -> str:
    """What the teacher calls a mistake, or else the title of its group."""
    first = leader(kit.notes, key)
    usual = kit.mistakes[first].title if first != key and first in kit.mistakes else title
    return shared_note(kit.notes, key).get("name") or usual
