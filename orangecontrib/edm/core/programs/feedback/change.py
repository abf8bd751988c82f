"""One edit, with what is needed to put it in words."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from orangecontrib.edm.core.programs.feedback.edits import Alignment, Edit
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.tokens import (
    DEDENT,
    END,
    NUMBER,
    QUOTE,
    WORDS,
    Tokens,
)
from orangecontrib.edm.core.programs.languages.language import word_set

LONGEST_QUOTE = 60
REMOVE = "(remove this line)"

_REACH = 25  # tokens
_CLAUSE_BOUNDS = {END, DEDENT, ":"}
_BOUNDS = {
    *_CLAUSE_BOUNDS,
    *word_set(", ? && || = += -= *= /= %= and elif else for if in not or return while"),
}
_TERM_BOUNDS = _BOUNDS | word_set("< <= > >= == !=")
_OPERAND_BOUNDS = _TERM_BOUNDS | word_set("+ - * / // % **")


def quoted(code: str) -> str:
    """Code as it stands in a sentence."""
    code = " ".join(part.strip() for part in code.strip().split("\n"))
    return f"`{code if len(code) <= LONGEST_QUOTE else code[: LONGEST_QUOTE - 1] + '…'}`"


class Change:
    def __init__(self, tokens: Tokens, edit: Edit, alignment: Alignment, peers: Peers) -> None:
        self.tokens, self.edit, self.alignment = tokens, edit, alignment
        self.dialect, self.share = peers.dialect, peers.share
        self.old = tokens.forms[edit.start : edit.end]
        self.new = alignment.correct.forms[edit.first : edit.last]
        old, new = Counter(self.old), Counter(self.new)
        self.removed, self.added = [*(old - new).elements()], [*(new - old).elements()]
        #: The token at which the change is, or that an insertion follows.
        self.place = edit.start if self.old else max(edit.start - 1, 0)

    @property
    def line(self) -> int:
        """Code that is added at the start of a statement belongs to that statement's line."""
        start, forms = self.edit.start, self.tokens.forms
        ahead = not self.old and forms[self.place] in (END, DEDENT) and self.new[-1] != END
        adds_header = self.new[-2:] == [":", END]
        return int(
            self.tokens.lines[min(start, len(forms) - 1) if ahead or adds_header else self.place]
        )

    @property
    def clutter(self) -> int:
        """How many tokens near the change differ too. They may make up for it."""
        start, end = self.edit.start - _REACH, self.edit.end + _REACH
        # A bracket that the edit opens or closes has a partner, which belongs to the same change.
        return -int(self.added.count("(") != self.added.count(")")) + sum(
            max(other.end - other.start, other.last - other.first)
            for other in self.alignment.edits + self.alignment.renames
            if other != self.edit and other.end >= start and other.start <= end
        )

    def swaps(self, olds: Collection[str], news: Collection[str]) -> bool:
        """Whether one token, which is among `olds`, gives way to one of `news`."""
        single = len(self.old) == len(self.new) == 1
        return single and self.old[0] in olds and self.new[0] in news

    def surplus(self, *forms: str) -> int:
        """How many more of these tokens the program has in all than the correct one."""
        theirs = self.alignment.correct.forms
        return sum(self.tokens.forms.count(form) - theirs.count(form) for form in forms)

    def find(self, forms: Collection[str]) -> int:
        """The first of the replaced tokens that is one of these, or else `place`."""
        places = range(self.edit.start, self.edit.end)
        return next((each for each in places if self.tokens.forms[each] in forms), self.place)

    def call_around(self, place: int) -> str:
        """What stands before the innermost open bracket: a function, or a word such as `for`."""
        depth, forms = 0, self.tokens.forms
        for before in range(place, max(place - 200, 0), -1):
            depth += (forms[before] == ")") - (forms[before] == "(")
            if depth < 0:
                return forms[before - 1]
        return ""

    def own(self, place: int) -> str:
        return quoted(self.tokens.text(place, place + 1))

    @cached_property
    def expression(self) -> str:
        """The student's expression around the change."""
        start, end = self.place, max(self.edit.end, self.place + 1)
        opening = self.tokens.forms[start] in ("(", "[", *_BOUNDS)
        if not self.old and opening and end < len(self.tokens.forms):
            start, end = end, end + 1
        return quoted(self.tokens.text(self._edge(start, -1), self._edge(end - 1, 1) + 1))

    @property
    def clause(self) -> str:
        """More than the `expression`: the statement, or a part of a loop's header."""
        start, end = (self._edge(self.place, step, _CLAUSE_BOUNDS) for step in (-1, 1))
        return quoted(self.tokens.text(start, end + 1))

    @property
    def term(self) -> str:
        """Less than the `expression`: the side of a comparison on which the change is."""
        last = max(self.edit.end - 1, self.place)
        start, end = self._edge(self.place, -1, _TERM_BOUNDS), self._edge(last, 1, _TERM_BOUNDS)
        return quoted(self.tokens.text(start, end + 1))

    @property
    def operand(self) -> str:
        """The name, call or element that follows an insertion."""
        start = min(self.edit.start, len(self.tokens.forms) - 1)
        return quoted(self.tokens.text(start, self._edge(start, 1, _OPERAND_BOUNDS) + 1))

    def string(self, place: int) -> str:
        """The student's string in which a token stands."""
        forms, start, end = self.tokens.forms, place, place + 1
        while forms[start] != QUOTE and forms[start].startswith(QUOTE):
            start -= 1
        while end < len(forms) - 1 and forms[end] != QUOTE and forms[end].startswith(QUOTE):
            end += 1
        return quoted(self.tokens.text(start, min(end + 1, len(forms))))

    def fixed_line(self) -> str:
        """The student's line as the correct program would have it, in the student's own names.

        It is empty where the edit is more than this one line can show.
        """
        changed = self.removed + self.added
        unpaired = any(changed.count(one) != changed.count(other) for one, other in ("()", "[]"))
        if unpaired or DEDENT in changed or END in self.added or self.new[:1] == ["if"]:
            return ""
        tokens, correct, (start, end, first, last) = self.tokens, self.alignment.correct, self.edit
        pieces = []
        for place in range(first, last):
            if place > first:
                pieces.append(" " * (correct.starts[place] > correct.ends[place - 1]))
            if own := self.alignment.variables.get(correct.variables[place]):
                pieces.append(tokens.text(at := tokens.variables.index(own), at + 1))
            elif correct.variables[place] or correct.forms[place] in (WORDS, NUMBER):
                pieces.append("…")
            else:
                pieces.append(correct.text(place, place + 1))
        if self.old:
            left, right = tokens.starts[start], tokens.ends[end - 1]
        else:
            left = right = tokens.ends[self.place] if start else tokens.starts[0]
            pieces.insert(0, " " * (correct.starts[first] > correct.ends[first - 1]))
        if not self.new and start:
            left = (
                tokens.ends[start - 1] if tokens.lines[start - 1] == tokens.lines[start] else left
            )
        before = tokens.code[:left].rpartition("\n")[2]
        line = before + "".join(pieces) + tokens.code[right:].partition("\n")[0]
        return line.strip() or REMOVE

    def _edge(self, place: int, step: int, bounds: Collection[str] = _BOUNDS) -> int:
        """The furthest token in one direction that belongs to the same expression and line."""
        forms, lines = self.tokens.forms, self.tokens.lines
        deeper, shallower = ("([", ")]") if step > 0 else (")]", "([")
        depth = int(forms[place] in deeper)
        while 0 <= (following := place + step) < len(forms) and lines[following] == lines[place]:
            depth += (forms[following] in deeper) - (forms[following] in shallower)
            if depth < 0 or (depth == 0 and forms[following] in bounds):
                break
            place = following
        return place
