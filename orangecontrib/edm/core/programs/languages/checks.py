"""Faults that can be seen in one program, without a class.

Here are the form that such a check takes, and the checks that serve every language, since outlines
name their nodes alike, then those that C and Java share.
Each language lists the ones that it uses, with any of its own.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from orangecontrib.edm.core.programs.languages.outline import Source, Span, split_head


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
    """An outline as nodes that know their parents and children."""

    def __init__(self, code: str, source: Source) -> None:
        self.code, self.outline = code, source.outline
        self.nodes: list[Node] = []
        #: Each variable's nodes, in order.
        self.uses: dict[int, list[Node]] = defaultdict(list)
        self._named: dict[str, list[Node]] = defaultdict(list)
        for place, span in enumerate(source.spans):
            node = Node(self, place, span)
            self.nodes.append(node)
            self._named[node.kind].append(node)
            if node.qualifier:
                self._named[node.head].append(node)
            if node.variable:
                self.uses[node.variable].append(node)

    def all(self, *names: str) -> list[Node]:
        """The nodes of these kinds, such as ``Call``, or with these heads, as ``Call[len]``."""
        return [node for name in names for node in self._named.get(name, ())]


class Node:
    """A node of a `Tree`. The module counts as false, and stands for a node that is not there."""

    def __init__(self, tree: Tree, place: int, span: Span | None) -> None:
        outline = tree.outline
        self.tree, self.place, self.span = tree, place, span
        self.head, self.field = outline.heads[place], outline.fields[place]
        self.kind, self.qualifier = split_head(self.head)
        self.variable = outline.variables[place]
        self.children: list[Node] = []
        self.parent: Node = self
        self.line: int = 1
        if place:
            self.parent = tree.nodes[outline.parents[place]]
            self.parent.children.append(self)
            self.line = span.line if span else self.parent.line

    def __bool__(self) -> bool:
        return self.place > 0

    def __getitem__(self, field: str) -> Node:
        """The first child in a field."""
        return next(iter(self.under(field)), self.tree.nodes[0])

    def under(self, field: str) -> list[Node]:
        return [child for child in self.children if child.field == field]

    @property
    def last(self) -> Node:
        """The last of all the nodes below it, or else itself."""
        return self.children[-1].last if self.children else self

    @property
    def inside(self) -> list[Node]:
        """The node and all below it."""
        return self.tree.nodes[self.place : self.last.place + 1]

    def holds(self, other: Node) -> bool:
        return self.place <= other.place <= self.last.place

    def has(self, *names: str) -> bool:
        """Whether a node of one of these kinds or heads is inside it."""
        return any(map(self.holds, self.tree.all(*names)))

    def nearest(self, *kinds: str) -> Node:
        """The innermost node of these kinds around it."""
        around = self.parent
        return around if not around or around.kind in kinds else around.nearest(*kinds)

    @property
    def declared_type(self) -> str:
        """The type of a variable, where the language declares it."""
        holder = self.tree.uses.get(self.variable, [self])[0].parent
        is_declared = self.variable and holder.kind in ("Declare", "Parameter", "ForEach")
        return holder.qualifier if is_declared else ""

    @property
    def text(self) -> str:
        """The node in the student's own words: a function's name, or else its first line."""
        if self.kind == "FunctionDef" and self.qualifier:
            return self.qualifier
        start, end, _ = self.span or (0, 0, 0)
        return self.tree.code[start:end].partition("\n")[0].strip()


#: Yields nodes for each fault: the one whose line is told, then any others that are quoted.
Found = Iterator[tuple[Node, ...]]
Finder = Callable[[Tree], Found]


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


_WAYS_OUT = (
    *("Break", "Return", "Raise", "Goto", "Yield", "Try"),
    *("Call[exit]", "Call[quit]", "Call[.exit]", "Call[System.exit]"),
)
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
        # In a recursive function such a loop is only an odd way to write an if.
        itself = f"Call[{loop.nearest('FunctionDef').qualifier}]"
        if leaves(loop.under("body")) and not loop.has("Continue", "Break", "Goto", itself):
            for last_return in [*filter(loop.holds, tree.all("Return"))][-1:]:
                yield last_return, loop


@check(
    "comparison is dropped",
    Kind.SYNTAX,
    "`==` where `=` is needed",
    "{0} only compares the two sides and changes nothing: an assignment has a single `=`.",
)
def comparison_is_dropped(tree: Tree) -> Found:
    return ((node,) for node in tree.all("Compare[Eq]") if node.parent.kind == "Expr")


@check(
    "or without comparison",
    Kind.CONDITIONS,
    "`x == a or b`",
    "In {0}, {1} is not compared with anything: each side needs a comparison of its own.",
)
def or_without_comparison(tree: Tree) -> Found:
    for node in tree.all("BoolOp"):
        first, *_, last = node.children
        constant = last.kind == "Literal" and last.qualifier.lower() != "false"
        if constant and first.head in ("Compare[Eq]", "Compare[NotEq]", "Compare[Is]"):
            yield node, last


@check(
    "endless loop",
    Kind.FLOW,
    "A loop whose condition never changes",
    "Nothing inside this loop changes {0}, so once the loop starts it never ends.",
)
def endless_loop(tree: Tree) -> Found:
    simple = {"VAR", "Literal", "Compare", "BoolOp", "BinOp"}
    for loop in tree.all("While"):
        test, function = loop["test"], loop.nearest("FunctionDef")
        tested = {node.variable for node in test.inside} - {0}
        uses = [use for variable in tested for use in tree.uses[variable]]
        is_simple = tested and all(node.kind in simple for node in test.inside)
        if not is_simple or loop.has(*_WAYS_OUT):
            continue
        in_body = (use for use in uses if loop.holds(use) and not test.holds(use))
        touched = any(use.parent.kind not in simple for use in in_body)
        # It may change under another name: through a pointer, as ``this.n``, or as a shared list.
        member = "Attribute" if test.variable else f"Attribute[{uses[0].text}]"
        has_alias = loop.has("UnaryOp[Deref]", member)
        # A function that is called might change a variable that is not local.
        local = function and all(use.nearest("FunctionDef") is function for use in uses)
        if not (touched or has_alias) and (local or not loop.has("Call")):
            yield (test,)


@check(
    "never reached",
    Kind.FLOW,
    "Code after a `return`",
    "This line is never reached, because {1} comes just before it.",
    certain=False,
)
def never_reached(tree: Tree) -> Found:
    if tree.all("Goto"):  # Outlines do not show the labels that it leads to.
        return
    for node in tree.all("Return", "Break", "Continue"):
        block = node.parent.under(node.field)
        for later in block[block.index(node) + 1 :][:1]:
            if later.kind not in ("Pass", "Break", "Return", "FunctionDef"):
                yield later, node


@check(
    "index past the end",
    Kind.OFF_BY_ONE,
    "An index that reaches the length",
    "{0} lets {1} reach the length itself, so {2} is past the last element.",
)
def index_past_the_end(tree: Tree) -> Found:
    for loop in tree.all("For", "While"):
        test = loop["test"]
        index, limit = test["left"], test["comparators"]
        if test.head == "Compare[LtE]" and limit.head in ("Call[len]", "Attribute[length]"):
            pair = [limit.children[-1].variable, index.variable]
            for node in filter(loop.holds, tree.all("Subscript")):
                compared = (use.parent for use in tree.uses[index.variable] if loop.holds(use))
                is_guarded = any(each.kind == "Compare" and each is not test for each in compared)
                if all(pair) and [x.variable for x in node.children] == pair and not is_guarded:
                    yield test, index, node


def leaves(block: list[Node]) -> bool:
    """Whether every way through the statements ends in a return, an error or an endless loop."""
    return any(map(_leaves, block))


def _leaves(node: Node) -> bool:
    body, orelse = node.under("body"), node.under("orelse")
    if node.kind == "If":
        return leaves(body) and leaves(orelse)
    if node.kind in LOOPS:
        endless = node["test"].head in _ALWAYS or not (node["test"] or node["iter"])
        return (endless or leaves(orelse)) and not node.has("Break")
    if node.kind in ("Try", "With"):
        handled = all(leaves(each.children) for each in node.under("handlers"))
        return handled and leaves(body + orelse)
    return node.kind in ("Return", "Raise")


COMMON_CHECKS = (
    undefined_name,
    loop_ends_at_once,
    comparison_is_dropped,
    or_without_comparison,
    endless_loop,
    index_past_the_end,
    never_reached,
)


# Checks for languages with braces and declared types.

WHOLE_TYPES = {"byte": 1, "short": 2, "int": 4, "long": 8}
FRACTION_TYPES = {"float": 4, "double": 8}

_WHOLE_NUMBER = re.compile(r"-?\d+[lLuU]*")


@check(
    "assignment as condition",
    Kind.CONDITIONS,
    "`=` where `==` is needed",
    "{0} assigns a value instead of comparing: a comparison is written `==`.",
)
def assignment_as_condition(tree: Tree) -> Found:
    for node in tree.all("Assign"):
        tested = node.field == "test" or node.parent.kind == "BoolOp"
        # Testing what a call returns, or the character just copied, is an idiom.
        if tested and node["value"].kind in ("Literal", "VAR", "Name"):
            yield (node,)


@check(
    "semicolon after condition",
    Kind.SYNTAX,
    "`;` straight after `if (…)`",
    "The `;` after this condition ends the `if`, so the code below runs whether or not {1} holds.",
)
def semicolon_after_condition(tree: Tree) -> Found:
    for node in filter(_has_semicolon_for_body, tree.all("If")):
        if not node["orelse"]:
            yield node, node["test"]


@check(
    "semicolon after loop",
    Kind.SYNTAX,
    "`;` straight after a loop's `(…)`",
    "The `;` after this loop's brackets is its whole body, so the code below is not repeated.",
    certain=False,
)
def semicolon_after_loop(tree: Tree) -> Found:
    for node in filter(_has_semicolon_for_body, tree.all("For", "While")):
        if node["test"] and not node["test"].has("Call"):
            yield (node,)


@check(
    "whole division",
    Kind.TYPES,
    "Whole-number division into a fraction",
    "{0} divides two whole numbers, so any fraction is lost before it reaches {1}.",
)
def whole_division(tree: Tree) -> Found:
    for node in tree.all("BinOp[Div]"):
        target = node.parent["targets"]
        into_fraction = node.field == "value" and target.declared_type in FRACTION_TYPES
        # Whoever works with remainders means the division to be whole.
        if into_fraction and _is_whole(node) and not tree.all("BinOp[Mod]"):
            yield node, target


@check(
    "chained comparison",
    Kind.CONDITIONS,
    "`a < b < c`",
    "{0} compares the true or false of {1} with the last value: write two comparisons with `&&`.",
)
def chained_comparison(tree: Tree) -> Found:
    order = ("Compare[Lt]", "Compare[LtE]", "Compare[Gt]", "Compare[GtE]")
    for node in tree.all("Compare"):
        if node.head in order and node["left"].head in order:
            yield node, node["left"]


def _has_semicolon_for_body(node: Node) -> bool:
    """Whether its whole body is a semicolon on the same line."""
    return node["body"].kind == "Pass" and node["body"].line == node.line and "{" not in node.text


def _is_whole(node: Node) -> bool:
    if node.kind == "BinOp":
        return all(map(_is_whole, node.children))
    if node.kind == "Literal":
        return bool(_WHOLE_NUMBER.fullmatch(node.qualifier))
    return node.head == "Attribute[length]" or node.declared_type in WHOLE_TYPES


BRACE_CHECKS = (
    *COMMON_CHECKS,
    assignment_as_condition,
    semicolon_after_condition,
    semicolon_after_loop,
    whole_division,
    chained_comparison,
)
