"""Python, read with its own `ast`: saved patterns and hints depend on that module's node names."""

import ast
import collections
import functools
import io
import itertools
import keyword
import math
import operator
import random
import re
import string
import sys
import threading
import warnings
from collections.abc import Collection
from itertools import accumulate
from typing import Any

from orangecontrib.edm.core.programs.languages.language import (
    QUOTED,
    SIGNS,
    Language,
    Notation,
    lexer,
    word_set,
)
from orangecontrib.edm.core.programs.languages.outline import (
    Outline,
    Source,
    Span,
    TooLarge,
    Unreadable,
)
from orangecontrib.edm.core.programs.languages.python.checks import PYTHON_CHECKS
from orangecontrib.edm.core.programs.languages.python.walk import BUILTINS, PythonWalk

_OWN_SIGNS = {
    "FloorDiv": "//", "Pow": "**", "MatMult": "@", "And": "and", "Or": "or", "Not": "not ",
    "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
_TEMPLATES = {
    "UNBOUND": "undefined_name",
    "BinOp": "{left} {sign} {right}", "UnaryOp": "{sign}{operand}", "Starred": "*{value}",
    "Attribute": "{value}.{q}", "Subscript": "{value}[{slice}]", "keyword": "{q}={value}",
    "List": "[{elts}, …]", "Tuple": "({elts}, …)", "Set": "{{{elts}, …}}",
    "Dict": "{{{keys}: {values}, …}}", "IfExp": "{body} if {test} else {orelse}",
    "ListComp": "[{elt} {generators}]", "GeneratorExp": "({elt} {generators})",
    "SetComp": "{{{elt} {generators}}}", "DictComp": "{{{key}: {value} {generators}}}",
    "comprehension": "for {target} in {iter}", "Lambda": "lambda {args}: {body}",
    "JoinedStr": 'f"…{values}…"', "FormattedValue": "{{{value}}}", "Await": "await {value}",
    "TemplateStr": 't"…{values}…"', "Interpolation": "{{{value}}}",
    "NamedExpr": "({target} := {value})", "Yield": "yield {value}", "Expr": "{value}",
    "YieldFrom": "yield from {value}", "withitem": "{context_expr} as {optional_vars}",
    "Assign": "{targets} = {value}", "AugAssign": "{target} {sign}= {value}",
    "AnnAssign": "{target}: {annotation} = {value}", "Return": "return {value}",
    "Delete": "del {targets}", "Raise": "raise {exc}", "Assert": "assert {test}",
    "Global": "global {names}", "Nonlocal": "nonlocal {names}", "Import": "import {names}",
    "ImportFrom": "from {q} import {names}", "Pass": "pass", "Break": "break",
    "Continue": "continue", "If": "if {test}:", "While": "while {test}:", "Try": "try:",
    "For": "for {target} in {iter}:", "With": "with {items}:", "Match": "match {subject}:",
    "FunctionDef": "def {q}({args}):", "ClassDef": "class {name}({bases}):",
    "ExceptHandler": "except {type}:", "match_case": "case {pattern}:", "MatchValue": "{value}",
}  # fmt: skip

NOTATION = Notation(
    templates=_TEMPLATES,
    signs=SIGNS | _OWN_SIGNS,
    opens=":",
    closes="",
    ends="",
    else_if="elif",
    effects=("Call[print]", "Call[.", "Yield", "Await"),
)


_TRIPLE_QUOTED = r'''"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)'''
_IMPORTED = re.compile(r"(?m)^[ \t]*(?:from|import)([\w ,./-]+)")
_FILE_NAME = "<student program>"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_PYTHON_2 = re.compile(r"^\s*(print|exec)\s+[^\s(=]|<>|`.+`|^\s*except\s+\w+\s*,\s*\w+\s*:")
# Some releases of Python 3.11 fail when two threads build syntax trees at once.
_PARSER = threading.Lock()
_CUSTOMARY = "self cls args kwargs key end sep start default main __main__ numpy np pandas pd"
_USUAL_OWNERS = (
    *(str, list, dict, set, int, float, io.TextIOWrapper, collections.deque),
    *(collections, functools, itertools, math, operator, random, re, string, sys),
)
_STANDARD_WORDS = BUILTINS.union(
    keyword.kwlist,
    keyword.softkwlist,
    sys.stdlib_module_names,
    _CUSTOMARY.split(),
    *map(dir, _USUAL_OWNERS),
)

warnings.filterwarnings("ignore", module=_FILE_NAME)


class Python(Language):
    name, title, suffixes, notation = "python", "Python", (".py", ".ipynb"), NOTATION
    scaffolding = ("conftest.py", "setup.py")
    test_signs = re.compile(r"(?m)^\s*(?:def test|(?:import|from) (?:unittest|pytest))")
    block_word = re.compile(r"\w*")
    telltale = re.compile(r"(?m)^[ \t]*(def \w|elif\b|for \w+ in |from \w+ import |print\b[^;]*$)")
    comments_and_strings = re.compile(
        r"(?s)(?P<comment>#[^\r\n]*)|(?:\b[rbfutRBFUT]{1,2})?"
        r"""(?:(?P<triple>"{3}|'{3})(?:\\.|.)*?(?:(?P=triple)|\Z)"""
        r"""|"(?:\\\r?.|[^"\\\r\n])*+"?|'(?:\\\r?.|[^'\\\r\n])*+'?)"""
    )
    has_docstrings = indents = True
    lexer = lexer(
        dropped=rf"#.*|^[ \t]*+(?:[rR]?(?:{_TRIPLE_QUOTED})|(?:import|from)[ \t].*)",
        layout=r"\\\n",
        string=rf"[rbfuRBFU]{{0,2}}(?:{_TRIPLE_QUOTED}|{QUOTED})",
        signs=r"\*\*=?|//=?|->|:=",
    )
    keywords = word_set("""
        False None True and as assert async await break class continue def del elif else except
        finally for global if in is lambda math nonlocal not or pass raise return try while with
        yield
    """)
    library = word_set("""
        abs add all any append bool ceil chr clear copy count degrees dict divmod endswith
        enumerate eval extend filter find float floor format get index input insert int isalpha
        isdigit isinstance items join keys len list lower map max min open ord pi pop pow print
        radians range remove replace reverse reversed round set sort sorted split sqrt startswith
        str strip sum tuple type update upper values zip
    """)
    other_words = _STANDARD_WORDS
    printers = word_set("print")
    checks = PYTHON_CHECKS
    whole_types = {"int": 8}
    fraction_types = {"float": 8}

    def outline(self, code: str, known_names: Collection[str] = ()) -> Outline:
        return PythonWalk(self.parse(code), known_names).finish()

    def source(self, code: str, known_names: Collection[str] = ()) -> Source:
        walk, lines = PythonWalk(self.parse(code), known_names), _LINE.findall(code)
        starts = [0, *accumulate(map(len, lines))]

        def offset(line: int, column: int) -> int:
            """Python counts columns in UTF-8 bytes."""
            text = lines[line - 1]
            if not text.isascii():
                column = len(text.encode()[:column].decode(errors="ignore"))
            return starts[line - 1] + column

        def span(node: Any) -> Span:
            start = offset(node.lineno, node.col_offset)
            return Span(start, offset(node.end_lineno, node.end_col_offset), node.lineno)

        spans = [span(node) if hasattr(node, "lineno") else None for node in walk.nodes]
        # A name may have no node of its own, as in ``except E as name``.
        for index, name, _ in walk.names:
            if not isinstance(walk.nodes[index], ast.Name):
                start, end, line = span(walk.nodes[index])
                found = re.compile(rf"\b{name}\b").search(code, start, end)
                spans[index] = Span(*found.span(), line) if found else spans[index]
        return Source(walk.finish(), spans)

    def names_used(self, code: str) -> set[str]:
        return {*re.findall(r"[\w-]+", " ".join(_IMPORTED.findall(code)))}

    def _parse(self, code: str) -> ast.Module:
        try:
            with _PARSER:
                return ast.parse(code, _FILE_NAME)
        except SyntaxError as error:
            old = _PYTHON_2.search((error.text or "")[:200])
            hint = " (this looks like Python 2)" if old else ""
            raise Unreadable(error.msg + hint, error.lineno or 1) from None
        except (RecursionError, MemoryError):  # how the parser reports that its stack is full
            raise TooLarge.nested() from None


PYTHON = Python()
