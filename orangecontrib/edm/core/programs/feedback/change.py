"""One edit, with what is needed to put it in words."""

from collections import Counter
from collections.abc import Collection

from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.program import quoted
from orangecontrib.edm.core.programs.feedback.suspects import Neighbour, TokenEdit
from orangecontrib.edm.core.programs.feedback.tokens import (
    DEDENT,
    END,
    NUMBER,
    QUOTE,
    WORDS,
    Tokens,
)
from orangecontrib.edm.core.programs.languages.language import word_set

#: The tokens at which each stretch of code ends, from the widest stretch to the narrowest.
CLAUSE = {END, DEDENT, ":"}
EXPRESSION = CLAUSE | word_set(
    ", ? && || = += -= *= /= %= and elif else for if in not or return while"
)
TERM = EXPRESSION | word_set("< <= > >= == !=")
OPERAND = TERM | word_set("+ - * / // % **")

#: Another difference within this many tokens, some two lines, may make up for a change.
_REACH = 25


class Change:
    def __init__(self, tokens: Tokens, edit: TokenEdit, neighbour: Neighbour, peers: Peers) -> None:
        self.tokens, self.edit, self.neighbour = tokens, edit, neighbour
        self.language, self.share = peers.language, peers.share
        self.old = tokens.forms[edit.start : edit.end]
        self.new = neighbour.correct.forms[edit.first : edit.last]
        self.removed = [*(Counter(self.old) - Counter(self.new)).elements()]
        self.added = [*(Counter(self.new) - Counter(self.old)).elements()]
        #: The token at which the change is, or that an insertion follows.
        self.place = edit.start if self.old else max(edit.start - 1, 0)
        #: The token at which the change is, or that follows an insertion.
        self.following = min(edit.start, len(tokens.forms) - 1)

    @property
    def line(self) -> int:
        """Code that is added at the start of a statement belongs to that statement's line."""
        after_statement = self.tokens.forms[self.place] in (END, DEDENT)
        is_ahead = not self.old and after_statement and self.new[-1] != END
        adds_header = self.new[-2:] == [":", END]
        return int(self.tokens.lines[self.following if is_ahead or adds_header else self.place])

    @property
    def printing_line(self) -> int:
        """The line of a change in what is printed: its own, or the last before it that prints.

        It is 0 if there is none.
        """
        forms, lines = self.tokens.forms, self.tokens.lines.tolist()
        if forms[self.place].startswith(QUOTE):
            return lines[self.place]
        printing = (
            line for form, line in zip(forms, lines, strict=True) if form in self.language.printers
        )
        return max((line for line in printing if line <= self.line), default=0)

    @property
    def clutter(self) -> int:
        """How many tokens near the change differ too."""
        start, end = self.edit.start - _REACH, self.edit.end + _REACH
        differing = sum(
            max(other.end - other.start, other.last - other.first)
            for other in self.neighbour.edits + self.neighbour.renames
            if other != self.edit and other.end >= start and other.start <= end
        )
        # A bracket that the edit opens or closes has a partner, which belongs to the same change.
        return differing - (self.added.count("(") != self.added.count(")"))

    def swaps(self, forms: Collection[str]) -> bool:
        """Whether one of these tokens gives way to one of them."""
        return len(self.old) == len(self.new) == 1 and self.old[0] in forms and self.new[0] in forms

    def surplus(self, *forms: str) -> int:
        """How many more of these tokens the program has in all than the correct one."""
        theirs = self.neighbour.correct.forms
        return sum(self.tokens.forms.count(form) - theirs.count(form) for form in forms)

    def find(self, forms: Collection[str]) -> int:
        """The first of the replaced tokens that is one of these, or else `place`."""
        places = range(self.edit.start, self.edit.end)
        return next((each for each in places if self.tokens.forms[each] in forms), self.place)

    def call_around(self, place: int) -> str:
        """What stands before the innermost open bracket: a function, or a word such as `for`."""
        depth, forms = 0, self.tokens.forms
        for before in range(place, 0, -1):
            depth += (forms[before] == ")") - (forms[before] == "(")
            if depth < 0:
                return forms[before - 1]
        return ""

    def own(self, place: int) -> str:
        """One token, quoted as the student wrote it."""
        return quoted(self.tokens.text(place, place))

    def around(self, bounds: Collection[str] = EXPRESSION) -> str:
        """The student's code around the change, quoted up to the nearest of these tokens."""
        first, last = self.place, max(self.edit.end - 1, self.place)
        if not self.old and self.tokens.forms[first] in ("(", "[", *bounds):
            first = last = self.following
        return quoted(self.tokens.text(self._edge(first, -1, bounds), self._edge(last, 1, bounds)))

    def string(self, place: int) -> str:
        """The student's string in which a token stands, quoted."""
        forms = self.tokens.forms
        first = place - 1 if is_in_string(forms[place - 1]) else place
        last = place + 1 if any(map(is_in_string, forms[place + 1 : place + 2])) else place
        while is_in_string(forms[first]):
            first -= 1
        while is_in_string(forms[last]):
            last += 1
        return quoted(self.tokens.text(first, last))

    def fixed_line(self) -> str:
        """The student's line as the correct program would have it, in the student's own names.

        It is empty where the edit is more than this one line can show.
        """
        changed = self.removed + self.added
        unpaired = any(changed.count(one) != changed.count(other) for one, other in ("()", "[]"))
        if unpaired or DEDENT in changed or END in self.added or self.new[:1] == ["if"]:
            return ""
        tokens, (start, end, first, last) = self.tokens, self.edit
        if any(map(self._belongs_with, set(self.neighbour.edits) - {self.edit})):
            return ""
        new = "".join(map(self._in_own_names, range(first, last)))
        if self.old:
            left, right = tokens.starts[start], tokens.ends[end - 1]
            new = new.lstrip()
        else:
            left = right = tokens.ends[self.place] if start else tokens.starts[0]
        before = tokens.code[:left].rpartition("\n")[2]
        after = tokens.code[right:].partition("\n")[0]
        line = before + new + after if new else before.rstrip() + after
        return line.strip() or "(remove this line)"

    def _belongs_with(self, other: TokenEdit) -> bool:
        """Whether this is half of a fix, and worse than none, as `long n = s.nextDouble()` is."""
        forms = self.neighbour.correct.forms[other.first : other.last]
        forms += self.tokens.forms[other.start : other.end]
        if all(any(map(self._follows_type, each)) for each in (forms, self.old + self.new)):
            return True
        is_only_text = all(form.startswith(QUOTE) for form in forms)
        return self.line in self.tokens.lines[other.touched] and not is_only_text

    def _follows_type(self, form: str) -> bool:
        """Whether a token names a type of number, as `long`, `nextLong` and the format `%ld` do."""
        types = {*self.language.whole_types, *self.language.fraction_types}
        return form in types or form.startswith('"%') or form.endswith(tuple(map(str.title, types)))

    def _in_own_names(self, place: int) -> str:
        """A token of the correct program with the space before it, but no text of its author."""
        correct = self.neighbour.correct
        space = " " if correct.starts[place] > correct.ends[place - 1] else ""
        variable = correct.variables[place]
        if variable in self.neighbour.variables:
            use = self.tokens.variables.index(self.neighbour.variables[variable])
            return space + self.tokens.text(use, use)
        is_theirs = variable or correct.forms[place] in (WORDS, NUMBER)
        return space + ("…" if is_theirs else correct.text(place, place))

    def _edge(self, place: int, step: int, bounds: Collection[str]) -> int:
        """The furthest token in one direction that belongs to the same expression and line."""
        forms, lines = self.tokens.forms, self.tokens.lines
        deeper, shallower = ("([", ")]") if step > 0 else (")]", "([")
        depth = int(forms[place] in deeper)
        while 0 <= place + step < len(forms) and lines[place + step] == lines[place]:
            form = forms[place + step]
            depth += (form in deeper) - (form in shallower)
            if depth < 0 or (depth == 0 and form in bounds):
                break
            place += step
        return place


def is_in_string(form: str) -> bool:
    """Whether a token is a piece of a string, and not one of its quotes."""
    return form.startswith(QUOTE) and form != QUOTE
