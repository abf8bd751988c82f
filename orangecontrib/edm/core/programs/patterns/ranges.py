"""Where in its source text a program has a pattern."""

import ast
import re
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from orangecontrib.edm.core.programs.languages.python.outline import outline
from orangecontrib.edm.core.programs.languages.python.syntax import Unreadable
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.programs.patterns.pattern import Pattern

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_KEYWORD = re.compile(r"\w*")


class Range(NamedTuple):
    """``code[start:end]``, which begins on `line` (from 1)."""

    start: int
    end: int
    line: int


def source_ranges(
    code: str, patterns: Sequence[Pattern], known_names: Collection[str] = ()
) -> list[list[Range]]:
    """For each pattern, the parts of the code that it names, at every place where it matches.

    An expression or simple statement is taken whole; of a compound statement, only its keyword.
    """
    try:
        found, nodes = outline(code, known_names)
    except Unreadable:
        return [[] for _ in patterns]
    forest, text = Forest([found]), _Text(code)
    matches = forest.matches()
    result = []
    for pattern in patterns:
        mine = matches[matches["key"] == pattern.key]
        ends = {
            end
            for side in (("first", "second") if pattern.second else ("first",))
            for end in mine[[side, f"{side}_steps"]].tolist()
        }
        named = {node for end, steps in ends for node in forest.upwards(end, steps)}
        result.append(
            _outermost({text.range(nodes[i]) for i in named if hasattr(nodes[i], "lineno")})
        )
    return result


class _Text:
    def __init__(self, code: str) -> None:
        self.code = code
        self.lines = _LINE.findall(code)
        self.starts = [0, *accumulate(map(len, self.lines))]

    def range(self, node: Any) -> Range:
        start = self._offset(node.lineno, node.col_offset)
        if isinstance(getattr(node, "body", None), list) or isinstance(node, ast.Match):
            end = _KEYWORD.match(self.code, start).end()  # type: ignore[union-attr]
        else:
            end = self._offset(node.end_lineno, node.end_col_offset)
        return Range(start, end, node.lineno)

    def _offset(self, line: int, column: int) -> int:
        # Python counts columns in UTF-8 bytes.
        before = self.lines[line - 1].encode()[:column].decode(errors="ignore")
        return self.starts[line - 1] + len(before)


def _outermost(ranges: set[Range]) -> list[Range]:
    kept: list[Range] = []
    for each in sorted(ranges, key=lambda each: (each.start, -each.end)):
        if not kept or each.end > kept[-1].end:
            kept.append(each)
    return kept
