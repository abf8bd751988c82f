"""What a programming language must offer. Mining, matching and feedback know nothing else of it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from orangecontrib.edm.core.programs.languages.checks import Check
from orangecontrib.edm.core.programs.languages.outline import (
    MAX_CHARACTERS,
    Outline,
    Source,
    TooLarge,
    Unreadable,
)

#: The signs of operators, by the names that heads give them.
SIGNS = {
    "Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "Mod": "%", "LShift": "<<", "RShift": ">>",
    "BitOr": "|", "BitXor": "^", "BitAnd": "&", "USub": "-", "UAdd": "+", "Invert": "~",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
}  # fmt: skip

#: In a text, {q} is the node's qualifier, {sign} its operator, and any other name is a field. A
#: function is given the qualifier and the fields that the pattern names, and returns such a text.
Template = str | Callable[[str, Collection[str]], str]

_NOT_TEXT = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Notation:
    """How patterns are shown as a language's code, and what it calls things."""

    templates: Mapping[str, Template]
    signs: Mapping[str, str]
    #: What ends a header (and so its template), a block, and a simple statement.
    opens: str
    closes: str
    ends: str
    else_if: str
    #: How the heads begin of expressions that are written for their effect, not for their value.
    effects: tuple[str, ...]
    #: Words for node types, where the usual ones will not do.
    things: Mapping[str, str] = field(default_factory=dict)
    #: Node types that every program has around its code, and which therefore go unsaid.
    wrappers: tuple[str, ...] = ("Module",)
    #: How the names end of functions that take a format and then any number of values.
    formatters: tuple[str, ...] = ()

    def sign(self, operator: str) -> str:
        return self.signs.get(operator, operator)


class Language(ABC):
    """All that is known of one language. Programs are only ever parsed, never compiled or run."""

    #: The name that scripts use and saved models hold, and the one that people read.
    name: str
    title: str
    #: Finds what only this language would have, for telling programs that no parser accepts.
    telltale: re.Pattern

    # For reading files.

    suffixes: tuple[str, ...]
    #: Of files that are part of a program, but never one by themselves.
    header_suffixes: tuple[str, ...] = ()
    #: The names of files that tools need, and no student writes.
    scaffolding: tuple[str, ...] = ()
    #: Finds the use of a framework for tests.
    test_signs: re.Pattern

    # For showing patterns.

    notation: Notation
    #: Finds the word that stands for a compound statement, such as ``for``, in its text.
    block_word: re.Pattern

    # For comparing programs token by token. Kits store hashes of tokens, so the first three must
    # not change once a language has been released.

    #: Splits code into the groups "dropped" (comments and imports), "layout" (shown but not
    #: compared), "string", "name", "number" and "sign". It must cope with code that does not parse.
    lexer: re.Pattern
    #: Names that are never a student's own.
    keywords: frozenset[str]
    #: Names that are the language's own where they are called or follow a dot.
    library: frozenset[str]
    #: Whether line ends and indentation take the place of semicolons and braces.
    indents = False

    # For advice.

    checks: tuple[Check, ...]
    #: Whether an undefined name stops a program even in a function that is never called.
    is_compiled = False
    #: The functions that print, and those that read input by a format.
    printers: frozenset[str]
    readers: frozenset[str] = frozenset()
    #: For a printer that does not end the line, its twin that does.
    line_printers: Mapping[str, str] = {}
    #: The types of whole numbers and of fractions, each with its number of bytes.
    whole_types: Mapping[str, int]
    fraction_types: Mapping[str, int]

    # For sharing programs.

    #: Finds each comment, in the group "comment", and each string, also where code does not parse.
    comments_and_strings: re.Pattern
    #: Whether a string on lines of its own is a comment too.
    has_docstrings = False
    #: More words of the language and its usual libraries, beyond `keywords` and `library`.
    other_words: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<Language {self.title}>"

    def accepts(self, code: str) -> bool:
        try:
            self.parse(code)
        except Unreadable:
            return False
        return True

    def parse(self, code: str) -> Any:
        """What the parser makes of it. This and the next two methods raise `Unreadable`."""
        if len(code) > MAX_CHARACTERS:
            raise TooLarge(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
        if "\0" in code:
            line = code.count("\n", 0, code.index("\0")) + 1
            raise Unreadable(f"it holds null bytes, so it is not {self.title} text", line)
        if not code.isascii() and _NOT_TEXT.search(code):
            raise Unreadable("it holds characters that are not text")
        return self._parse(code)

    @abstractmethod
    def outline(self, code: str, known_names: Collection[str] = ()) -> Outline:
        """`known_names` are those that the course supplies, and that are therefore not UNBOUND."""

    @abstractmethod
    def source(self, code: str, known_names: Collection[str] = ()) -> Source:
        """The outline, with the place of each node in the code."""

    @abstractmethod
    def names_used(self, code: str) -> set[str]:
        """What the code may take from other files: their names, or their `names_defined`."""

    def names_defined(self, _code: str) -> set[str]:
        """What other files may use of the code without naming its file."""
        return set()

    @abstractmethod
    def _parse(self, code: str) -> Any: ...


def lexer(*, dropped: str, layout: str, string: str, signs: str) -> re.Pattern:
    """A `Language.lexer`. `signs` are the language's operators of several characters."""
    return re.compile(
        rf"(?P<dropped>{dropped})|(?P<layout>{layout})|(?P<string>{string})|(?P<name>[^\W\d]\w*)"
        rf"|(?P<number>\.?\d[\w.]*)|(?P<sign>{signs}|[-+*/%<>=!]=|\S)",
        re.MULTILINE,
    )


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: A string or character. One that is never closed ends with its line.
QUOTED = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?"""
#: The comments of C and Java.
SLASH_COMMENTS = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
