"""The adapter for languages with C's braces, read with tree-sitter. Each needs only its tables."""

import re
import time
from bisect import bisect
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

import tree_sitter

from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS, first_error
from orangecontrib.edm.core.programs.languages.braces.visitors import BRACE_SIGNS, Visitor, Walk
from orangecontrib.edm.core.programs.languages.checks import FRACTION_TYPES, WHOLE_TYPES
from orangecontrib.edm.core.programs.languages.language import Language, Notation, Template
from orangecontrib.edm.core.programs.languages.outline import (
    Outline,
    Source,
    Span,
    TooLarge,
    Unreadable,
)

MAX_SECONDS = 0.1  # of the processor's time; a program of MAX_NODES needs a small part of that

#: The operators of several characters, for a lexer.
LONG_SIGNS = r"\+\+|--|&&|\|\||->|<<|>>"

_TRIAL_STEP = 4000  # bytes
_LONE_RETURN = re.compile(r"\r(?!\n)")
_DIRECTIVE_START = re.compile(r"[^\S\n]*#")
_END_OF_FILE = "\x1a"  # as old editors on Windows mark it
_IMPLIED_TYPE = "int "


class Parsed(NamedTuple):
    #: In plain layout.
    code: str
    text: bytes
    root: tree_sitter.Node
    #: The places in the code at which `text` has an implied type written out.
    implied: list[int]


class BraceLanguage(Language):
    #: The package that holds the grammar. It is imported when the first program is parsed.
    grammar: str
    #: What each of the grammar's node types becomes.
    visitors: Mapping[str, Visitor]
    #: Matches the names that a program may use without declaring them.
    supplied_names: re.Pattern
    #: Finds what may bring in any names at all, so that none can be called undefined.
    imports_names: re.Pattern
    comments_and_strings = COMMENTS
    is_compiled = True
    whole_types, fraction_types = WHOLE_TYPES, FRACTION_TYPES
    block_word = re.compile(r"\b(class|struct|enum|interface|case|default)\b|\b\w+(?=\s*[({])")

    def accepts(self, code: str) -> bool:
        """Without working out what is wrong, which takes several more parses."""
        try:
            return (";" in code or "}" in code) and not self._tree(code).root.has_error
        except Unreadable:
            return False

    def outline(self, code: str, known_names: Collection[str] = ()) -> Outline:
        return self._walk(self.parse(code), known_names).finish()

    def source(self, code: str, known_names: Collection[str] = ()) -> Source:
        parsed = self.parse(code)
        walk = self._walk(parsed, known_names)
        line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", code))]
        places = [node.byte_range for node in walk.nodes[1:]]
        if parsed.implied or not parsed.code.isascii():
            sizes = [len(letter.encode()) for letter in parsed.code]
            for place in parsed.implied:
                sizes[place] += len(_IMPLIED_TYPE)
            letter_at = [index for index, size in enumerate([*sizes, 1]) for _ in range(size)]
            places = [(letter_at[start], letter_at[end]) for start, end in places]
        spans = [Span(start, end, bisect(line_starts, start)) for start, end in places]
        return Source(walk.finish(), [None, *spans])

    def untyped_functions(self, _code: str) -> list[int]:
        """Where functions begin that may leave out their result's type, as the grammar may not."""
        return []

    def in_plain_layout(self, code: str) -> str:
        """The code with spaces for its comments, and with each of its tokens in the same place.

        The grammars stumble over some layouts that compilers accept, and they let a comment stand
        between any two nodes. So they are given neither.
        """
        code = _LONE_RETURN.sub("\n", code).replace(_END_OF_FILE, " ")
        return self.comments_and_strings.sub(_blanked_comment, code) + "\n"

    def _walk(self, parsed: Parsed, known_names: Collection[str]) -> Walk:
        imports_names = cache(lambda: self.imports_names.search(parsed.code))

        def is_supplied(name: str) -> bool:
            return bool(
                name in known_names or self.supplied_names.fullmatch(name) or imports_names()
            )

        return Walk(parsed.root, self.visitors, is_supplied)

    @cached_property
    def _parser(self) -> tree_sitter.Parser:
        """Threads can share it, since it holds the interpreter's lock while it parses."""
        grammar = import_module(self.grammar).language()
        return tree_sitter.Parser(tree_sitter.Language(grammar))

    def _tree(self, code: str) -> Parsed:
        code = self.in_plain_layout(code)
        text = code.encode(errors="replace")
        self._check_time(text)
        root = self._parser.parse(text).root_node
        implied = self.untyped_functions(code) if root.has_error else []
        if implied:
            pieces = (code[start:end] for start, end in pairwise([0, *implied, len(code)]))
            text = _IMPLIED_TYPE.join(pieces).encode(errors="replace")
            self._check_time(text)
            root = self._parser.parse(text).root_node
        return Parsed(code, text, root, implied)

    def _check_time(self, text: bytes) -> None:
        """Parse ever longer beginnings of a long text, and give up once one is slow.

        On some garbled texts, such as ``A<A<A<…``, tree-sitter's time and memory grow with the
        square of the length. That happens in its last step, which cannot be interrupted.
        """
        for end in range(_TRIAL_STEP, len(text), _TRIAL_STEP):
            start = time.thread_time()
            self._parser.parse(text[:end])
            if time.thread_time() - start > MAX_SECONDS:
                raise TooLarge(f"parsing it takes longer than the limit of {MAX_SECONDS} seconds")

    def _parse(self, code: str) -> Parsed:
        parsed = self._tree(code)
        if parsed.root.has_error:
            raise first_error(self._parser, parsed.text, parsed.root)
        return parsed


def _blanked_comment(found: re.Match[str]) -> str:
    text, code = found[0], found.string
    is_closed = text.startswith("//") or text[2:].endswith("*/")
    if not (found["comment"] and is_closed):
        return text
    # A line for C's preprocessor goes on after a comment, even one of several lines.
    line_start = code.rfind("\n", 0, found.start()) + 1
    in_directive = "\n" in text and _DIRECTIVE_START.match(code, line_start)
    return " " * len(text) if in_directive else re.sub(r"[^\n]", " ", text)


# How patterns are written in these languages.


def _sized(kind: str, fields: Collection[str]) -> tuple[str, str]:
    """An array type's element, and its brackets with the sizes that the pattern names."""
    element = kind.partition("[")[0] if kind.endswith("]") else kind
    sizes = [f"size{i}" for i in range(kind[len(element) :].count("["))]
    return element, "".join(f"[{{{size}}}]" if size in fields else "[]" for size in sizes)


def _declaration(kind: str, fields: Collection[str]) -> str:
    if kind == "#define":
        return "#define {targets} {value}"
    element, brackets = _sized(kind.removesuffix("()"), fields)
    after = "(…)" if kind.endswith("()") else " = {value}" if "value" in fields else ""
    return f"{_escaped(element)} {{targets}}{brackets}{after}"


def _new_array(kind: str, fields: Collection[str]) -> str:
    element, brackets = _sized(kind, fields)
    after = " {value}" if "value" in fields else ""
    return f"new {_escaped(element)}{brackets if after else brackets.replace('[]', '[?]')}{after}"


def _statement(effect: str, fields: Collection[str]) -> str:
    if "value" in fields or not effect:
        return "{value}"
    return "?{q}" if effect in ("++", "--") else "?{q}(…)" if effect[0] == "." else "{q}(…)"


def _function(_name: str, fields: Collection[str]) -> str:
    return ("{returns} " if "returns" in fields else "") + "{q}({args}) {{"


def _for(_: str, fields: Collection[str]) -> str:
    has_header = any(field != "body" for field in fields)
    return "for ({init}; {test}; {update}) {{" if has_header else "for (…) {{"


def _do_while(_: str, fields: Collection[str]) -> str:
    return "do {{ {body}; }} while ({test})" if "body" in fields else "do {{ … }} while ({test})"


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


_TEMPLATES: dict[str, Template] = {
    "UNBOUND": "undeclared_name",
    "BinOp": "{left} {sign} {right}", "UnaryOp": "{sign}{operand}", "Cast": "({q}) {operand}",
    "Step": "{operand}{q}", "Prefix": "{q}{operand}", "SizeOf": "sizeof({operand})",
    "Attribute": "{value}.{q}", "Pointee": "{value}->{q}", "Subscript": "{value}[{slice}]",
    "List": "{{{elts}, …}}", "Joined": "{values} …", "IfExp": "({test}) ? {body} : {orelse}",
    "New": "new {q}({args})", "NewArray": _new_array, "Lambda": "({args}) -> {body}",
    "Assign": "{targets} = {value}", "AugAssign": "{target} {sign}= {value}",
    "Declare": _declaration, "Parameter": _declaration, "Expr": _statement, "Pass": ";",
    "Return": "return {value}", "Break": "break", "Continue": "continue", "Goto": "goto ?",
    "Raise": "throw {exc}", "Assert": "assert {test}", "Try": "try {{",
    "If": "if ({test}) {{", "While": "while ({test}) {{", "For": _for,
    "DoWhile": _do_while, "ForEach": "for ({q} {target} : {iter}) {{",
    "Match": "switch ({subject}) {{", "match_case": "case {pattern}: {{",
    "ExceptHandler": "catch ({type}) {{", "FunctionDef": _function,
}  # fmt: skip
_THINGS = {
    "UNBOUND": "an undeclared name",
    "Declare": "a declaration with {q}", "Parameter": "a parameter of type {q}",
    "ForEach": "a for-each loop", "DoWhile": "a do-while loop", "Pass": "a lone semicolon",
    "Match": "a switch", "match_case": "a case", "ExceptHandler": "a catch", "Raise": "a throw",
}  # fmt: skip


def brace_notation(
    templates: dict[str, Template], things: dict[str, str], wrappers: tuple[str, ...] = ("Module",)
) -> Notation:
    """The notation that these languages share, with one language's own additions."""
    return Notation(
        templates=_TEMPLATES | templates,
        signs=BRACE_SIGNS,
        opens=" {",
        closes="}",
        ends=";",
        else_if="else if",
        effects=("Call", "Step", "Prefix", "New"),
        things=_THINGS | things,
        wrappers=wrappers,
        formatters=("printf", "scanf", "format"),
    )
