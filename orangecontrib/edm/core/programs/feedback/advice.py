"""A kit's advice on some programs, with the teacher's notes applied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from orangecontrib.edm.core.programs.feedback.examination import Examination, Finding
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.notes import Notes, hint, is_hidden, leader
from orangecontrib.edm.core.programs.feedback.suspects import NEIGHBOURS
from orangecontrib.edm.core.programs.feedback.tokens import Tokens
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.programs.languages.outline import MAX_CHARACTERS
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

STATUSES = ("to look at", "told", "nothing found", "passed")
TO_LOOK_AT, TOLD, NOTHING_FOUND, PASSED = STATUSES

_LONGEST_LINE = 200
_MOST_ORIGINALS = 2000
#: Quoted code, or a line's number in a sentence. Parsers' own messages have such numbers too.
_CODE_OR_LINE = re.compile(r"`[^`]*`|(?<=\bline )(\d{1,9})\b")


class Program(NamedTuple):
    name: str
    student: str
    verdict: str
    #: As `tidied_code` gives it.
    code: str
    #: Orders a student's programs.
    attempt: float = 0
    #: Where several files were joined: the line of `code` at which each begins, and its name.
    files: tuple[tuple[int, str], ...] = ()

    @property
    def author(self) -> str:
        """Where students are not named, each program is taken to be another student's."""
        return self.student or self.name

    def line(self, number: int) -> str:
        lines = self.code.split("\n")
        text = "".join(lines[number - 1 : number]).strip()
        return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"

    def in_file(self, number: int) -> tuple[str, int]:
        """The file that a line is in, or "" if there is just one, and the line's number there."""
        first, file = max((each for each in self.files if each[0] <= number), default=(1, ""))
        return file, number - first + 1

    def place(self, number: int, also: Sequence[int] = ()) -> str:
        """Where the student finds a line, and any others, in their own files."""
        file, line = self.in_file(number)
        others = ", ".join(
            f"{at} of {other}" if other != file else str(at)
            for other, at in map(self.in_file, also)
        )
        return f"Line {line}" + f" of {file}" * bool(file) + f" (also {others})" * bool(also)

    def renumbered(self, sentence: str) -> str:
        """The sentence with each line that it mentions counted within its own file."""
        return _CODE_OR_LINE.sub(
            lambda match: str(self.in_file(int(match[1]))[1]) if match[1] else match[0], sentence
        )


class Told(NamedTuple):
    """One thing that a student is told."""

    finding: Finding
    #: Such as "Line 3 of shape.c". `finding.line` counts through all of the program's files.
    place: str
    code: str
    sentence: str
    hint: str
    #: The name of the mistake, for the teacher.
    mistake: str


class Correct(NamedTuple):
    """A correct program to show beside a wrong one, with the lines that hold the fix."""

    name: str
    code: str
    lines: tuple[int, ...]


@dataclass
class Group:
    """A mistake together with those that were merged into it."""

    key: str
    kind: Kind
    name: str
    hint: str
    hidden: bool
    members: set[str] = field(default_factory=set)
    students: set = field(default_factory=set)
    programs: int = 0
    #: Rows of programs and what was found in them, the clearest first.
    examples: list[tuple[int, Finding]] = field(default_factory=list)


@dataclass
class Advice:
    """`kit.notes` may change at any time; nothing that depends on them is kept."""

    kit: Kit
    programs: Sequence[Program]
    #: None for a program that passed.
    examinations: Sequence[Examination | None]
    #: Other programs that the kit learned from, which serve as examples of correct ones.
    earlier: Sequence[Program] = ()
    _at_hand: dict[tuple, tuple[str, Tokens]] | None = field(default=None, init=False, repr=False)

    def found(self, row: int) -> list[Finding]:
        """What is sure enough to tell, whether or not the teacher has hidden it."""
        examination = self.examinations[row]
        return examination.told(self.programs[row].verdict) if examination else []

    def told(self, row: int) -> list[Told]:
        notes, program, told = self.kit.notes, self.programs[row], []
        for finding in self.found(row):
            key, _, title, sentence = finding.explanation
            if not is_hidden(notes, key):
                where = program.place(finding.line, finding.also), program.line(finding.line)
                said = program.renumbered(sentence), hint(notes, key)
                told.append(Told(finding, *where, *said, _name(self.kit, key, title)))
        return told

    def status(self, row: int) -> str:
        verdict, examination = self.programs[row].verdict, self.examinations[row]
        if verdict == CORRECT or examination is None:
            return PASSED
        if self.told(row):
            return TOLD
        return TO_LOOK_AT if verdict == INCORRECT or examination.doubtful else NOTHING_FOUND

    def groups(self) -> list[Group]:
        """The mistakes of these programs, ranked by the students who made them."""
        groups: dict[str, Group] = {}
        for row, program in enumerate(self.programs):
            for finding in self.found(row):
                key, kind, title, _ = finding.explanation
                group = _group(groups, self.kit, key, kind, title)
                group.students.add(program.author)
                if not group.examples or group.examples[-1][0] != row:
                    group.examples.append((row, finding))
        for group in groups.values():
            group.programs = len(group.examples)
            group.examples.sort(key=self._unclearness)
        return _ranked(groups)

    def latest(self) -> dict[str, int]:
        """The row of each student's last program. Where nothing tells which, one that passed."""
        order = [(program.attempt, program.verdict == CORRECT) for program in self.programs]
        rows = sorted(range(len(order)), key=order.__getitem__)
        return {self.programs[row].author: row for row in rows}

    def nearest_correct(self, row: int, finding: Finding | None = None) -> Correct | None:
        """The correct program that shows a finding's fix, or else the one most like the program."""
        if finding and finding.source:
            return self.correct_program(*finding.source)
        return next(map(self.correct_program, self.nearest(row)), None)

    def nearest(self, row: int) -> list[int]:
        """The places among the kit's peers of the correct programs most like a program."""
        known = self.kit.knowledge
        if (examination := self.examinations[row]) or not (known.graded and known.peers.correct):
            return examination.nearest if examination else []
        letters = known.peers.spell(known.peers.tokenise(self.programs[row].code))
        places, distances = known.peers.nearest(letters, NEIGHBOURS)
        return places[distances > 0].tolist()

    def correct_program(self, place: int, token: int | None = None) -> Correct:
        """One of the peers: as it was written, if it is at hand, or else as the kit keeps it."""
        kept = self.kit.knowledge.peers.programs[place]
        name, tokens = self.correct_programs().get(kept.shape, ("without its names", kept))
        lines = () if token is None else tuple(tokens.lines[token : token + 1].tolist())
        return Correct(name, tokens.code, lines)

    def correct_programs(self) -> dict[tuple, tuple[str, Tokens]]:
        """The names and tokens of the correct programs at hand, by `Tokens.shape`."""
        if self._at_hand is not None:
            return self._at_hand
        peers, self._at_hand = self.kit.knowledge.peers, {}
        at_hand = (*self.programs, *self.earlier)
        names = {each.code: each.name for each in at_hand if each.verdict == CORRECT}
        for code, name in islice(names.items(), _MOST_ORIGINALS):
            tokens = peers.tokenise(code)
            self._at_hand.setdefault(tokens.shape, (name, tokens))
        return self._at_hand

    def _unclearness(self, example: tuple[int, Finding]) -> tuple:
        row, finding = example
        return len(self.found(row)), -round(finding.sureness), len(self.programs[row].code)


def tidied_code(code: str) -> str:
    """With one kind of line end, and only characters that a file can hold."""
    code = code[: 2 * MAX_CHARACTERS]  # enough to show that it is past the limit
    code = code if code.isascii() else code.encode(errors="replace").decode()
    return code.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")


def advise(kit: Kit, programs: Sequence[Program], progress: Progress = no_progress) -> Advice:
    codes = [each.code for each in programs if each.verdict != CORRECT]
    found = dict(zip(codes, kit.examine(codes, progress), strict=True))
    examinations = [None if each.verdict == CORRECT else found[each.code] for each in programs]
    return Advice(kit, programs, examinations)


def kit_groups(kit: Kit) -> list[Group]:
    """The mistakes of all the programs that a kit has learned from."""
    groups: dict[str, Group] = {}
    for key, mistake in kit.mistakes.items():
        group = _group(groups, kit, key, mistake.kind, mistake.title)
        group.students.update(mistake.students)
        group.programs += mistake.programs
    return _ranked(groups)


def _group(groups: dict[str, Group], kit: Kit, key: str, kind: Kind, title: str) -> Group:
    notes: Notes = kit.notes
    first = leader(notes, key)
    if first not in groups or (key == first and key not in groups[first].members):
        named = Group(first, kind, _name(kit, key, title), hint(notes, key), is_hidden(notes, key))
        group = groups.setdefault(first, named)
        group.kind, group.name = named.kind, named.name
    groups[first].members.add(key)
    return groups[first]


def _name(kit: Kit, key: str, title: str) -> str:
    first = leader(kit.notes, key)
    usual = kit.mistakes[first].title if first in kit.mistakes else title
    return kit.notes.get(first, {}).get("name") or usual


def _ranked(groups: dict[str, Group]) -> list[Group]:
    return sorted(groups.values(), key=lambda g: (g.hidden, -len(g.students), -g.programs, g.key))
