"""A program's syntax tree as flat lists, without what patterns ignore.

Each node has a *head*, such as ``BinOp[Sub]``, and hangs from its parent by a *field*, such as
``left``. Leaves are ``Literal[32]``, ``Name[abs]``, ``VAR`` and ``UNBOUND``. Every language uses
the names of Python's `ast` for the constructs that Python has too.
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

MAX_CHARACTERS = 100_000
MAX_NODES = 10_000
#: Each branch of an if-else chain is one level deeper than the branch before it.
MAX_DEPTH = 200

#: The fields that hold statements.
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
INNER, STATEMENT, NAME, LITERAL = range(4)

_LEAVES = {"Literal": LITERAL, "Name": NAME, "VAR": NAME, "UNBOUND": NAME}
_STATEMENTS = {
    *(kind.__name__ for kind in ast.stmt.__subclasses__()),
    "ExceptHandler", "match_case", "Declare", "ForEach", "DoWhile", "Goto",
}  # fmt: skip


class Unreadable(Exception):
    """A program that has no outline, because it does not parse."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(f"Line {line}: {reason}")
        self.reason, self.line = reason, line


class TooLarge(Unreadable):
    """A program that is past a size limit. It may well be valid and correct."""

    @classmethod
    def nested(cls, line: int = 1) -> "TooLarge":
        return cls(f"it is nested too deeply, past the limit of {MAX_DEPTH} levels", line)


@dataclass(slots=True)
class Outline:
    """Nodes in tree order: the module first, and each statement's header before its blocks."""

    heads: list[str]
    fields: list[str]
    parents: list[int]
    #: A number for each of the program's variables, by first appearance; 0 for other nodes.
    variables: list[int]
    #: Equal for duplicates: programs that differ only in variable names, comments and layout.
    fingerprint: str


#: Where a node hangs: from which field, and of which parent.
Hook = tuple[str, int]


class OutlineBuilder(ABC):
    """Collects an outline's nodes, in tree order. Each language walks its own kind of tree."""

    def __init__(self) -> None:
        self.heads: list[str] = []
        self.fields: list[str] = []
        self.parents: list[int] = []
        #: The parser's own node for each of the outline's.
        self.nodes: list[Any] = []
        #: For each VAR, by its place in the outline, something that only its variable has.
        self.uses: dict[int, Hashable] = {}
        #: What the heads do not show, but duplicates must share.
        self.left_out: list[str] = []
        #: Where the node that is being visited hangs.
        self.hook: Hook = ("", -1)

    @abstractmethod
    def visit(self, children: Any, hook: Hook) -> None:
        """Outline one of the parser's nodes, a list of them, or None."""

    @abstractmethod
    def line_of(self, node: Any) -> int: ...

    def add(self, head: str, node: Any, hook: Hook | None = None, **children: Any) -> int:
        """Add a node, visit the children that are given by field, and return its place."""
        place = len(self.nodes)
        field, parent = hook or self.hook
        self.heads.append(head)
        self.fields.append(field)
        self.parents.append(parent)
        self.nodes.append(node)
        for field, child in children.items():
            self.visit(child, (field, place))
        return place

    def walk(self, root: Any, body: Any) -> None:
        try:
            self.add("Module", root, body=body)
        except RecursionError:
            raise TooLarge.nested() from None

    def finish(self) -> Outline:
        self._check_size()
        variables = [0] * len(self.heads)
        numbers: dict[Hashable, int] = {}
        for index, variable in self.uses.items():
            variables[index] = numbers.setdefault(variable, len(numbers) + 1)
        rest = repr((self.parents, variables, self.left_out))
        whole = "\0".join([*self.heads, *self.fields, rest])
        fingerprint = blake2b(whole.encode(), digest_size=8).hexdigest()
        return Outline(self.heads, self.fields, self.parents, variables, fingerprint)

    def _check_size(self) -> None:
        if len(self.heads) == 1:
            raise Unreadable("it has no code")
        if len(self.heads) > MAX_DEPTH:
            depths = [0]
            for parent in self.parents[1:]:
                depths.append(depths[parent] + 1)
            if max(depths) > MAX_DEPTH:
                raise TooLarge.nested(self.line_of(self.nodes[depths.index(MAX_DEPTH + 1)]))
        if len(self.heads) > MAX_NODES:
            raise TooLarge(f"it has more than the limit of {MAX_NODES:,} syntax elements")


def numbered(children: Iterable[Any], field: str = "args") -> dict[str, Any]:
    """Children whose positions count, such as arguments, by their fields: args0, args1..."""
    return {f"{field}{position}": child for position, child in enumerate(children)}


class Span(NamedTuple):
    """``code[start:end]``, which begins on `line` (from 1)."""

    start: int
    end: int
    line: int


class Source(NamedTuple):
    """An outline together with the text that it came from."""

    outline: Outline
    #: Where each node is, its blocks included. The module and a few helper nodes have no place.
    spans: list[Span | None]


@lru_cache(maxsize=10_000)
def role(head: str, field: str) -> int:
    """An assignment inside an expression, as C allows, is `INNER` and no `STATEMENT`."""
    kind = split_head(head)[0]
    return STATEMENT if field in BLOCKS and kind in _STATEMENTS else _LEAVES.get(kind, INNER)


@lru_cache(maxsize=10_000)
def split_head(head: str) -> tuple[str, str]:
    """The node type and the qualifier: ``BinOp`` and ``Sub`` for ``BinOp[Sub]``."""
    kind, _, rest = head.partition("[")
    return kind, rest[:-1]
