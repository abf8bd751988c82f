"""What feedback needs to know of a language, beyond its outlines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from orangecontrib.edm.core.programs.feedback.tree import Check


@dataclass(frozen=True)
class Dialect:
    #: Splits code into the groups "dropped" (comments and imports), "layout" (shown but not
    #: compared), "string", "name", "number" and "sign". It must cope with code that does not parse.
    lexer: re.Pattern
    #: Names that are never a student's own.
    keywords: frozenset[str]
    #: Names that are the language's own where they are called or follow a dot.
    library: frozenset[str]
    #: The functions that print, and those that read input by a format.
    printers: frozenset[str]
    checks: tuple[Check, ...]
    readers: frozenset[str] = frozenset()
    #: The types of whole numbers and of fractions, each with its number of bytes.
    whole_types: Mapping[str, int] = field(default_factory=dict)
    fraction_types: Mapping[str, int] = field(default_factory=dict)
    #: Whether line ends and indentation take the place of semicolons and braces.
    indents: bool = False


def lexer(*, dropped: str, layout: str, string: str, signs: str) -> re.Pattern:
    """A `Dialect.lexer`. `signs` are the language's operators of several characters."""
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
