"""An outline that can be walked downwards, and the form that a check on it takes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from orangecontrib.edm.core.programs.feedback.kinds import Kind
from orangecontrib.edm.core.programs.languages.outline import Source, split_head

LOOPS = ("For", "ForEach", "While", "DoWhile")


class Tree:
    """Nodes are known by their places in the outline."""

    def __init__(self, code: str, source: Source) -> None:
        self.code, self.spans = code, source.spans
        self.outline = outline = source.outline
        self.heads, self.fields, self.parents = outline.heads, outline.fields, outline.parents
        self.variables = outline.variables
        self.kinds = [head.partition("[")[0] for head in self.heads]
        self.children: list[list[int]] = [[] for _ in self.heads]
        self._by_kind: dict[str, list[int]] = defaultdict(list)
        for node in range(1, len(self.heads)):
            self.children[self.parents[node]].append(node)
            self._by_kind[self.kinds[node]].append(node)

    def all(self, *kinds: str) -> list[int]:
        return [node for kind in kinds for node in self._by_kind.get(kind, ())]

    def under(self, node: int, field: str) -> list[int]:
        return [child for child in self.children[node] if self.fields[child] == field]

    def child(self, node: int, field: str) -> int:
        """The first child in a field, or else 0: the module, which no check looks for."""
        return next((child for child in self.children[node] if self.fields[child] == field), 0)

    def inside(self, node: int) -> range:
        """The node and all below it."""
        last = node
        while self.children[last]:
            last = self.children[last][-1]
        return range(node, last + 1)

    def above(self, node: int) -> Iterator[int]:
        while (node := self.parents[node]) > 0:
            yield node

    def nearest(self, node: int, *kinds: str) -> int:
        """The innermost node of these kinds around the node, or 0."""
        return next((each for each in self.above(node) if self.kinds[each] in kinds), 0)

    def qualifier(self, node: int) -> str:
        return split_head(self.heads[node])[1]

    @cached_property
    def uses(self) -> dict[int, list[int]]:
        """Each variable's nodes, in order."""
        found = defaultdict(list)
        for node in self.all("VAR"):
            found[self.variables[node]].append(node)
        return found

    def declared_type(self, node: int) -> str:
        """The type of a variable, where the language declares it."""
        holders = (self.parents[use] for use in self.uses.get(self.variables[node], ())[:1])
        declaring = ("Declare", "Parameter", "ForEach")
        return "".join(self.qualifier(each) for each in holders if self.kinds[each] in declaring)

    @cached_property
    def lines(self) -> list[int]:
        """Each node's line. A node that has no place in the code takes its parent's."""
        lines = [1]
        for span, parent in zip(self.spans[1:], self.parents[1:], strict=True):
            lines.append(span.line if span else lines[parent])
        return lines

    def text(self, node: int) -> str:
        """The node in the student's own words: a function's name, or else its first line."""
        if self.kinds[node] == "FunctionDef" and self.qualifier(node):
            return self.qualifier(node)
        span = self.spans[node]
        return self.code[span.start : span.end].partition("\n")[0].strip() if span else ""


#: Yields nodes for each fault: the one whose line is told, then any others that are quoted.
Finder = Callable[[Tree], Iterable[tuple[int, ...]]]


class Check(NamedTuple):
    """A fault that can be seen in one program, without a class."""

    #: Kits keep teachers' hints under this key, so it must never change.
    key: str
    kind: Kind
    title: str
    #: {0}, {1}... stand for the code of the nodes found.
    sentence: str
    find: Finder
    #: False for code that may be harmless, which is told only on further evidence.
    certain: bool


def check(
    key: str, kind: Kind, title: str, sentence: str, *, certain: bool = True
) -> Callable[[Finder], Check]:
    return lambda find: Check(key, kind, title, sentence, find, certain)
