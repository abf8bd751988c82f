"""The walk over a tree-sitter tree that makes an outline.

A *visitor* adds one kind of node. It takes the walk, the node, and the field and parent that the
node hangs from. A language's table says which visitor takes which of its grammar's nodes.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS
from orangecontrib.edm.core.programs.languages.outline import MAX_DEPTH, Outline, TooLarge

#: A `tree_sitter.Node`. A field that the grammar always fills is never None in a tree that parsed.
Node = Any
Visitor = Callable[["Walk", Node, str, int], None]

_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")


class Walk:
    """`is_supplied` says whether a program may use a name without declaring it.

    There must be a visitor for every node type. The busiest visitors look up their children's
    themselves, since going through `visit` takes a tenth longer.
    """

    def __init__(self, visitors: Mapping[str, Visitor], is_supplied: Callable[[str], bool]) -> None:
        self.visitors, self.is_supplied = visitors, is_supplied
        self.heads: list[str] = []
        self.fields: list[str] = []
        self.parents: list[int] = []
        self.nodes: list[Node] = []
        #: The names of the functions and macros that have been declared so far.
        self.constants: set[bytes] = set()
        self.left_out: list[str] = []  # what heads do not show, but duplicates must share
        #: For each name in scope, the byte at which it is declared.
        self.visible: dict[bytes, int] = {}
        #: For each VAR in the outline, the byte at which its variable is declared.
        self.uses: dict[int, int] = {}

    def outline(self, root: Node) -> Outline:
        try:
            self.visit(root, "body", self.add("Module", root, "", -1))
        except RecursionError:
            raise TooLarge.nested() from None
        if len(self.parents) > MAX_DEPTH:
            self._check_depth()
        variables = [0] * len(self.heads)
        numbers: dict[int, int] = {}
        for index, declared in self.uses.items():
            variables[index] = numbers.setdefault(declared, len(numbers) + 1)
        return Outline.of(self.heads, self.fields, self.parents, variables, self.left_out)

    def add(self, head: str, node: Node, field: str, parent: int) -> int:
        self.heads.append(head)
        self.fields.append(field)
        self.parents.append(parent)
        self.nodes.append(node)
        return len(self.nodes) - 1

    def declare(self, name: Node, field: str, parent: int) -> None:
        self.visible[name.text] = self.uses[self.add("VAR", name, field, parent)] = name.start_byte

    def visit(self, node: Node, field: str, parent: int) -> None:
        self.visitors[node.type](self, node, field, parent)

    def visit_all(self, nodes: Iterable[Node], field: str, parent: int) -> None:
        for node in nodes:
            self.visitors[node.type](self, node, field, parent)

    def _check_depth(self) -> None:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        if max(depths) > MAX_DEPTH:
            raise TooLarge.nested(self.nodes[depths.index(MAX_DEPTH + 1)].start_point[0] + 1)


def shape(head: str, *, repeated: Collection[str] = (), **fields: str) -> Visitor:
    """A visitor for a node that needs no more than its names changed.

    Each keyword is one of the grammar's fields, and its value is the outline's. `others` stands
    for the children that are in none of those. The `repeated` fields may hold several children.
    """
    named = [name for name in fields if name != "others"]

    def visit(walk: Walk, node: Node, field: str, parent: int) -> None:
        index = walk.add(head, node, field, parent)
        for theirs, ours in fields.items():
            if theirs == "others":
                taken = [node.child_by_field_name(name) for name in named]
                walk.visit_all([n for n in node.named_children if n not in taken], ours, index)
            elif theirs in repeated:
                walk.visit_all(node.children_by_field_name(theirs), ours, index)
            elif child := node.child_by_field_name(theirs):
                walk.visitors[child.type](walk, child, ours, index)

    return visit


def scoped(visitor: Visitor) -> Visitor:
    """The visitor, for a node whose declarations are not seen after it."""

    def visit(walk: Walk, node: Node, field: str, parent: int) -> None:
        outside, walk.visible = walk.visible, walk.visible.copy()
        visitor(walk, node, field, parent)
        walk.visible = outside

    return visit


def under(field: str, visitor: Visitor) -> Visitor:
    """The visitor, for a node that hangs from this field whichever its parent would give it."""
    return lambda walk, node, _field, parent: visitor(walk, node, field, parent)


def through(walk: Walk, node: Node, field: str, parent: int) -> None:
    """The children take the node's place, as with brackets."""
    for child in node.named_children:
        walk.visitors[child.type](walk, child, field, parent)


def ignored(_walk: Walk, _node: Node, _field: str, _parent: int) -> None:
    pass


def noted(walk: Walk, node: Node, _field: str, _parent: int) -> None:
    """No part of any pattern, yet programs that differ in it are not duplicates."""
    walk.left_out.append(plain_text(node.text))


def word(walk: Walk, node: Node, field: str, parent: int) -> None:
    """A leaf that keeps its text, such as a type."""
    walk.add(f"Name[{plain_text(node.text)}]", node, field, parent)


def unlisted(walk: Walk, node: Node, field: str, parent: int) -> None:
    """A rare construct keeps the grammar's name for it."""
    if not node.is_named:
        return
    if not node.named_child_count:
        word(walk, node, field, parent)
        return
    walk.left_out += [child.type for child in node.children if not child.is_named]
    through(walk, node, "parts", walk.add(node.type, node, field, parent))


def operands(node: Node) -> list[Node]:
    """The named children but for comments, which can stand anywhere."""
    return [child for child in node.named_children if not child.is_extra]


def plain_text(text: bytes) -> str:
    """Without comments, and with spaces only between words."""
    if text.isalnum():
        return text.decode()
    code = COMMENTS.sub(lambda found: " " if found["comment"] else found[0], text.decode())
    return _NEEDLESS_SPACE.sub("", " ".join(code.split()))
