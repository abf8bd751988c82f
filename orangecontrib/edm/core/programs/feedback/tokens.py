"""A program as a row of tokens, from which the student's own names and words are gone.

Tokens, unlike outlines, exist for code that does not parse, and they split a string into the
pieces that matter to its output: ``"%d\\n"`` is a format and a line break between two quotes.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from orangecontrib.edm.core.programs.languages import Language

VARIABLE, NUMBER, DEDENT, END, QUOTE = "‹name›", "‹number›", "‹dedent›", ";", '"'
#: The pieces of a string begin with `QUOTE`, which keeps them apart from code that looks the same.
WORDS = '"text'
LONGEST_RUN = 4

#: A format, an escape, a row of words, or else one character.
_PIECE = re.compile(
    r"%[-+0#]{0,2}\d{0,2}(?:\.\d{0,2})?l{0,2}[a-zA-Z]|\\.|(?P<words>\w++(?:[ '@.-]\w+)++|\w\w+)|."
)
#: A longer number could be a student's id, unless it is a round one.
_PLAIN_NUMBER = re.compile(r"[\d.]{1,4}0*[fFlL]?")
#: 2**64 divided by the golden ratio, the multiplier of Fibonacci hashing.
_MIXER = np.uint64(0x9E3779B97F4A7C15)

#: A token's form, start, end and variable, as in `Tokens`.
Token = tuple[str, int, int, int]


@dataclass
class Tokens:
    code: str
    #: What is compared: the text of each token, or a stand-in such as `VARIABLE`.
    forms: list[str]
    #: These are tuples because the garbage collector, which stops all threads, passes over them.
    starts: tuple[int, ...] = ()
    ends: tuple[int, ...] = ()
    #: A number for each of the student's names, by first appearance; 0 for other tokens.
    variables: tuple[int, ...] = ()

    @cached_property
    def lines(self) -> np.ndarray:
        """Each token's line, from 1."""
        breaks = [match.start() for match in re.finditer("\n", self.code)]
        return np.searchsorted(breaks, self.starts) + 1

    @cached_property
    def runs(self) -> np.ndarray:
        """A hash of the 1, 2, 3 and 4 tokens (the rows) that start at each token (the columns).

        Kits store these hashes, so they must never change. They have 48 bits, which any reader of
        JSON keeps whole.
        """
        size = len(self.forms)
        hashes = [crc32(form.encode()) + 1 for form in self.forms]
        singles = np.array(hashes + [0] * LONGEST_RUN, np.uint64)
        runs = [singles[:size] * _MIXER]
        for length in range(1, LONGEST_RUN):
            runs.append((runs[-1] + singles[length : length + size]) * _MIXER)
        return (np.array(runs) >> np.uint64(16)).astype(np.int64)

    def distinct_runs(self) -> set[int]:
        return set(self.runs.ravel().tolist())

    @cached_property
    def shape(self) -> tuple:
        """Equal for programs that differ only in names, comments and layout."""
        return "\0".join(self.forms), self.variables

    def text(self, first: int, last: int) -> str:
        """The student's own text of the tokens from `first` to `last`, both included."""
        return self.code[self.starts[first] : self.ends[last]]


def tokenise(code: str, language: Language, shared_words: Collection[str] = ()) -> Tokens:
    """Of the words in strings, and of long numbers, only `shared_words` keep their text."""
    found: list[Token] = []
    numbers: dict[str, int] = {}
    blocks = _Blocks(code, found) if language.indents else None
    for match in language.lexer.finditer(code):
        kind, form = match.lastgroup, match[0]
        start, end = match.span()
        if kind in ("dropped", "layout"):
            continue
        if blocks:
            blocks.before(form, start)
        if kind == "string":
            found += _pieces(match, shared_words)
        elif kind == "name" and not _is_of_the_language(match, language):
            found.append((VARIABLE, start, end, numbers.setdefault(form, len(numbers) + 1)))
        elif kind == "number" and not (_PLAIN_NUMBER.fullmatch(form) or form in shared_words):
            found.append((NUMBER, start, end, 0))
        else:
            found.append((form, start, end, 0))
    if not found:
        return Tokens(code, [])
    if blocks:
        blocks.end_statement()
    forms, starts, ends, variables = zip(*found, strict=True)
    return Tokens(code, list(forms), starts, ends, variables)


def private_words(tokens: Tokens) -> set[str]:
    """The words and long numbers that `tokenise` has replaced with stand-ins."""
    return {tokens.text(at, at) for at, form in enumerate(tokens.forms) if form in (WORDS, NUMBER)}


def anonymised(tokens: Tokens, language: Language) -> str:
    """The code without comments and imports, and with stand-ins for the student's own words."""
    matches = language.lexer.finditer(tokens.code)
    changes = [(*match.span(), " ") for match in matches if match.lastgroup == "dropped"]
    for at, form in enumerate(tokens.forms):
        stand_ins = {WORDS: "text", NUMBER: "99999", VARIABLE: f"v{tokens.variables[at]}"}
        if form in stand_ins:
            changes.append((tokens.starts[at], tokens.ends[at], stand_ins[form]))
    code, done = "", 0
    for start, end, text in sorted(changes):
        code += tokens.code[done:start] + text
        done = end
    lines = (code + tokens.code[done:]).split("\n")
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _is_of_the_language(name: re.Match, language: Language) -> bool:
    """A library's name counts only after a dot or in a call, as a variable may be called `max`."""
    if name[0] not in language.library:
        return name[0] in language.keywords
    code, (start, end) = name.string, name.span()
    return code[start - 1] == "." or "(" in code[end : end + 2]


def _pieces(string: re.Match, shared_words: Collection[str]) -> Iterator[Token]:
    start, end = string.span()
    first = end - len(string[0].lstrip("rbfuRBFU").lstrip("\"'"))
    last = max(first, start + len(string[0].rstrip("\"'")))
    yield QUOTE, start, first, 0
    for piece in _PIECE.finditer(string.string, first, last):
        is_private = piece.lastgroup and piece[0] not in shared_words
        yield WORDS if is_private else QUOTE + piece[0], piece.start(), piece.end(), 0
    yield QUOTE, last, end, 0


class _Blocks:
    """Adds the tokens `END` and `DEDENT` where line ends and indentation stand for them."""

    def __init__(self, code: str, found: list[Token]) -> None:
        self.code, self.found = code, found
        self.indents, self.brackets = [0], 0

    def before(self, form: str, start: int) -> None:
        previous = self.found[-1][2] if self.found else start
        line_break = self.code.rfind("\n", previous, start)
        if self.brackets <= 0 and line_break >= 0:
            self.end_statement()
            indent = len(self.code[line_break + 1 : start].expandtabs())
            while indent < self.indents[-1]:
                self.indents.pop()
                self.found.append((DEDENT, start, start, 0))
            if indent > self.indents[-1]:
                self.indents.append(indent)
        self.brackets += (form in "([{") - (form in ")]}")

    def end_statement(self) -> None:
        form, _, end, _ = self.found[-1]
        if form != END:
            self.found.append((END, end, end, 0))
