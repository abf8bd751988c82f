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

from orangecontrib.edm.core.programs.languages.language import Language
from orangecontrib.edm.core.programs.languages.outline import (
    Outline,
    Source,
    Span,
    TooLarge,
    Unreadable,
)
from orangecontrib.edm.core.programs.languages.python.notation import NOTATION
from orangecontrib.edm.core.programs.languages.python.scopes import BUILTINS
from orangecontrib.edm.core.programs.languages.python.walk import Walk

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
_VOCABULARY = BUILTINS.union(
    keyword.kwlist,
    keyword.softkwlist,
    sys.stdlib_module_names,
    _CUSTOMARY.split(),
    *map(dir, _USUAL_OWNERS),
)

warnings.filterwarnings("ignore", module=_FILE_NAME)


class Python(Language):
    name, title, suffixes, notation = "python", "Python", (".py",), NOTATION
    keyword = re.compile(r"\w*")
    telltale = re.compile(r"(?m)^[ \t]*(def \w|elif\b|for \w+ in |from \w+ import |print\b[^;]*$)")
    comments_and_strings = re.compile(
        r"(?s)(?P<comment>#[^\r\n]*)|(?:\b[rbfutRBFUT]{1,2})?"
        r"""(?:(?P<triple>"{3}|'{3})(?:\\.|.)*?(?:(?P=triple)|\Z)"""
        r"""|"(?:\\\r?.|[^"\\\r\n])*+"?|'(?:\\\r?.|[^'\\\r\n])*+'?)"""
    )
    has_docstrings, vocabulary = True, _VOCABULARY

    def outline(self, code: str, known_names: Collection[str] = ()) -> Outline:
        return Walk().outline(self.parse(code), known_names)

    def source(self, code: str, known_names: Collection[str] = ()) -> Source:
        walk, text = Walk(), _Text(code)
        outline = walk.outline(self.parse(code), known_names)
        spans = [text.span(node) if hasattr(node, "lineno") else None for node in walk.nodes]
        for index, name, _ in walk.names:
            if (span := spans[index]) and not isinstance(walk.nodes[index], ast.Name):
                spans[index] = text.word(name, span)
        return Source(outline, spans)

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


class _Text:
    def __init__(self, code: str) -> None:
        self.code = code
        self.lines = _LINE.findall(code)
        self.starts = [0, *accumulate(map(len, self.lines))]

    def span(self, node: Any) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        return Span(start, self._offset(node.end_lineno, node.end_col_offset), node.lineno)

    def word(self, name: str, within: Span) -> Span:
        """The place of a name that has no node of its own, as in ``except E as name``."""
        found = re.search(rf"\b{name}\b", self.code[within.start : within.end])
        start, end = found.span() if found else (0, within.end - within.start)
        return Span(within.start + start, within.start + end, within.line)

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        if not text.isascii():  # Python counts columns in UTF-8 bytes
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self.starts[line - 1] + column


PYTHON = Python()
