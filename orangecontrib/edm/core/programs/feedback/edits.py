"""The edits that would turn a program into a correct one."""

from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from orangecontrib.edm.core.programs.feedback.tokens import END, Tokens


class Edit(NamedTuple):
    """Replace the tokens from `start` up to `end` with the other's from `first` to `last`."""

    start: int
    end: int
    first: int
    last: int

    @property
    def touched(self) -> slice:
        """The tokens replaced or, for an insertion, those on either side of it."""
        if self.end > self.start:
            return slice(self.start, self.end)
        return slice(max(self.start - 1, 0), self.start + 1)


class Alignment(NamedTuple):
    correct: Tokens
    edits: list[Edit]
    #: Edits that put one of the student's variables in place of another.
    renames: list[Edit]
    #: For each variable of the correct program, the student's variable that plays its part.
    variables: dict[int, int]

    def counterpart(self, token: int) -> int:
        """The correct program's token that stands where this one of the student's does."""
        before = [edit for edit in self.edits if edit.start <= token]
        if not before:
            return token
        return (
            before[-1].first if token < before[-1].end else token - before[-1].end + before[-1].last
        )


def align(program: Tokens, correct: Tokens, letters: str, correct_letters: str) -> Alignment:
    """`letters` spell a program with one character for each token."""
    edits: list[Edit] = []
    uses: list[tuple[int, int]] = []
    mine, theirs = program.variables, correct.variables
    for tag, start, end, first, last in Levenshtein.opcodes(letters, correct_letters).as_list():
        if tag == "equal":
            uses += [(place, place - start + first) for place in range(start, end) if mine[place]]
        elif edits and start - edits[-1].end <= 1 and program.forms[start - 1] != END:
            edits[-1] = edits[-1]._replace(end=end, last=last)
        else:
            edits.append(Edit(start, end, first, last))
    # Each variable is paired with the one that most often stands in the same place.
    forward: dict[int, int] = {}
    backward: dict[int, int] = {}
    for (own, other), _ in Counter((mine[a], theirs[b]) for a, b in uses).most_common():
        forward.setdefault(own, other)
        backward.setdefault(other, own)
    renames = [
        Edit(a, a + 1, b, b + 1)
        for a, b in uses
        if forward[mine[a]] != theirs[b] and backward[theirs[b]] != mine[a]
    ]
    return Alignment(correct, [_slid(edit, program, correct) for edit in edits], renames, backward)


def _slid(edit: Edit, program: Tokens, correct: Tokens) -> Edit:
    """An equivalent insertion or deletion that consists of whole statements, if there is one."""
    start, end, first, last = edit
    if end > start and last > first:
        return edit
    forms, low, high = (program.forms, start, end) if end > start else (correct.forms, first, last)
    for step in (1, -1):
        shift = 0
        while forms[high + shift - 1] != END:
            edge = shift if step > 0 else shift - 1
            inside = min(start, first) + edge >= 0 and high + edge < len(forms)
            if not inside or forms[low + edge] != forms[high + edge]:
                break
            shift += step
        else:
            if end + shift <= len(program.forms) and last + shift <= len(correct.forms):
                return Edit(*(place + shift for place in edit))
    return edit
