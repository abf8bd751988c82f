"""Faults that can be seen in one program, without a class.

Here are the form that such a check takes, and the checks that serve every language, since outlines
name their nodes alike. Each language lists the ones that it uses, with any of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from orangecontrib.edm.core.programs.languages.outline import Source, split_head


class Kind(StrEnum):
    """Kinds of mistake, which mean the same in every exercise and language."""

    SYNTAX = "Syntax"
    NAMES = "Names and variables"
    CONDITIONS = "Conditions"
    OFF_BY_ONE = "Off by one"
    CALCULATION = "Calculation"
    TYPES = "Types of number"
    FLOW = "Loops and branches"
    RESULTS = "Returning a result"
    CALLS = "Calls"
    LISTS = "Lists"
    INPUT = "Reading input"
    FORMAT = "Output format"
    OUTPUT = "Extra or missing output"
    OTHER = "Other"


class Explanation(NamedTuple):
    """A mistake in words."""

    #: Like mistakes share it, in any class and year. Teachers' hints are kept under it.
    key: str
    kind: Kind
    #: For the teacher, who may see the fix, and for the student, in the student's own names.
    title: str
    sentence: str


LOOPS = ("For", "ForEach", "While", "DoWhile")


class Tree:
    """An outline that can be walked downwards. Nodes are known by their places in it."""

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
        while self.parents[node] > 0:
            node = self.parents[node]
            yield node

    def nearest(self, node: int, *kinds: str) -> int:
        """The innermost node of these kinds around the node, or 0."""
        return next((each for each in self.above(node) if self.kinds[each] in kinds), 0)

    def parent_kind(self, node: int) -> str:
        return self.kinds[self.parents[node]]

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


Found = Iterator[tuple[int, ...]]

_ALWAYS = ("Literal[True]", "Literal[true]", "Literal[1]")


@check(
    "undefined name",
    Kind.NAMES,
    "A name that is never defined",
    "{0} is used here, but nothing of that name is defined: check its spelling.",
)
def undefined_name(tree: Tree) -> Found:
    return ((node,) for node in tree.all("UNBOUND"))


@check(
    "loop ends at once",
    Kind.FLOW,
    "A loop that always returns in its first pass",
    "With {0} here, the loop on line {1.line} always returns in its first pass and never repeats.",
)
def loop_ends_at_once(tree: Tree) -> Found:
    for loop in tree.all(*LOOPS):
        inside = tree.inside(loop)
        if leaves(tree, tree.under(loop, "body")) and not _any(tree, inside, "Continue", "Break"):
            returns = [node for node in inside if tree.kinds[node] == "Return"]
            # In a recursive function such a loop is only an odd way to write an if.
            itself = f"Call[{tree.qualifier(tree.nearest(loop, 'FunctionDef'))}]"
            if returns and all(tree.heads[node] != itself for node in inside):
                yield returns[-1], loop


@check(
    "comparison is dropped",
    Kind.SYNTAX,
    "`==` where `=` is needed",
    "{0} only compares the two sides and changes nothing: an assignment has a single `=`.",
)
def comparison_is_dropped(tree: Tree) -> Found:
    for node in tree.all("Compare"):
        if tree.heads[node] == "Compare[Eq]" and tree.parent_kind(node) == "Expr":
            yield (node,)


@check(
    "or without comparison",
    Kind.CONDITIONS,
    "`x == a or b`",
    "In {0}, {1} is not compared with anything: each side needs a comparison of its own.",
)
def or_without_comparison(tree: Tree) -> Found:
    for node in tree.all("BoolOp"):
        first, *_, last = tree.children[node]
        constant = tree.kinds[last] == "Literal" and tree.qualifier(last).lower() != "false"
        if constant and tree.heads[first] in ("Compare[Eq]", "Compare[NotEq]", "Compare[Is]"):
            yield node, last


@check(
    "endless loop",
    Kind.FLOW,
    "A loop whose condition never changes",
    "Nothing inside this loop changes {0}, so once the loop starts it never ends.",
)
def endless_loop(tree: Tree) -> Found:
    for loop in tree.all("While"):
        inside, test = tree.inside(loop), tree.inside(tree.child(loop, "test"))
        tested = {tree.variables[node] for node in test} - {0}
        simple = ("VAR", "Literal", "Compare", "BoolOp", "BinOp")
        if not tested or any(tree.kinds[node] not in simple for node in test):
            continue
        # A function that is called might change a variable that is not local.
        function = tree.inside(tree.nearest(loop, "FunctionDef"))
        local = function.start > 0 and all(tree.uses[each][0] in function for each in tested)
        if _any(tree, inside, "Break", "Return", "Raise", "Goto", "Yield", "Try"):
            continue
        touched = any(
            tree.variables[node] in tested and tree.parent_kind(node) not in simple
            for node in inside[len(test) + 1 :]
        )
        if not touched and (local or not _any(tree, inside, "Call")):
            yield (test[0],)


@check(
    "never reached",
    Kind.FLOW,
    "Code after a `return`",
    "This line is never reached, because {1} comes just before it.",
    certain=False,
)
def never_reached(tree: Tree) -> Found:
    for node in tree.all("Return", "Break", "Continue"):
        later = tree.inside(node).stop
        follows = later < len(tree.heads) and tree.parents[later] == tree.parents[node]
        same_block = follows and tree.fields[later] == tree.fields[node]
        if same_block and tree.kinds[later] not in ("Pass", "Break", "Return", "FunctionDef"):
            yield later, node


@check(
    "index past the end",
    Kind.OFF_BY_ONE,
    "An index that reaches the length",
    "{0} lets {1} reach the length itself, so {2} is past the last element.",
)
def index_past_the_end(tree: Tree) -> Found:
    for loop in tree.all("For", "While"):
        test = tree.child(loop, "test")
        if tree.heads[test] != "Compare[LtE]":
            continue
        index, limit = tree.children[test]
        if tree.heads[limit] in ("Call[len]", "Attribute[length]") and tree.variables[index]:
            pair = [tree.variables[tree.children[limit][-1]], tree.variables[index]]
            for node in tree.inside(loop):
                same = [tree.variables[each] for each in tree.children[node]] == pair
                if same and pair[0] and tree.kinds[node] == "Subscript":
                    yield test, index, node


def leaves(tree: Tree, block: list[int]) -> bool:
    """Whether every way through the statements ends in a return, an error or an endless loop."""
    return any(_leaves(tree, statement) for statement in block)


def _leaves(tree: Tree, node: int) -> bool:
    kind, body = tree.kinds[node], tree.under(node, "body")
    if kind == "If":
        return leaves(tree, body) and leaves(tree, tree.under(node, "orelse"))
    if kind in LOOPS:
        test = tree.child(node, "test")
        endless = tree.heads[test] in _ALWAYS or not (test or tree.child(node, "iter"))
        ends = endless or leaves(tree, tree.under(node, "orelse"))
        return ends and not _any(tree, tree.inside(node), "Break")
    if kind == "Try":
        return all(leaves(tree, tree.children[each]) for each in tree.under(node, "handlers")) and (
            leaves(tree, body + tree.under(node, "orelse"))
        )
    if kind == "With":
        return leaves(tree, body)
    return kind in ("Return", "Raise")


def _any(tree: Tree, nodes: range, *kinds: str) -> bool:
    return any(node in nodes for node in tree.all(*kinds))


COMMON_CHECKS = (
    undefined_name,
    loop_ends_at_once,
    comparison_is_dropped,
    or_without_comparison,
    endless_loop,
    index_past_the_end,
    never_reached,
)
