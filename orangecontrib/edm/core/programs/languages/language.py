"""What a programming language must offer. Mining, matching and feedback know nothing else of it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from orangecontrib.edm.core.programs.languages.outline import (
    MAX_CHARACTERS,
    Outline,
    Source,
    TooLarge,
    Unreadable,
)

#: The signs of operators, by the names that heads give them.
SIGNS = {
    **{"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "Mod": "%", "LShift": "<<", "RShift": ">>"},
    **{"BitOr": "|", "BitXor": "^", "BitAnd": "&", "USub": "-", "UAdd": "+", "Invert": "~"},
    **{"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="},
}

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
    """Turns code into outlines. Programs are only ever parsed: nothing compiles or runs them."""

    #: The name that scripts use and saved models hold, and the one that people read.
    name: str
    title: str
    suffixes: tuple[str, ...]
    notation: Notation
    #: Finds the word that stands for a compound statement, such as ``for``, in its text.
    keyword: re.Pattern
    #: Finds what only this language would have, for telling programs that no parser accepts.
    telltale: re.Pattern
    #: Finds each comment, in the group "comment", and each string, also where code does not parse.
    comments_and_strings: re.Pattern
    #: Whether a string on lines of its own is a comment too.
    has_docstrings = False
    #: The words of the language and its usual libraries. None of them is a student's own.
    vocabulary: frozenset[str]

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
    def _parse(self, code: str) -> Any: ...
