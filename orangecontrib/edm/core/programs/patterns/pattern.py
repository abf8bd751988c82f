"""What a pattern is."""

from dataclasses import dataclass, field
from typing import NamedTuple

KINDS = ("path", "value pair", "same variable", "sequence")
PATH, VALUE_PAIR, SAME_VARIABLE, SEQUENCE = KINDS

#: Heads and fields by turns, from the top down: ``("BinOp[Sub]", "right", "Literal[32]")``.
Chain = tuple[str, ...]


@dataclass
class Branch:
    """A pattern's node, with the children that the pattern names and the fields that hold them."""

    head: str
    children: list[tuple[str, "Branch"]] = field(default_factory=list)

    def s_expression(self) -> str:
        inside = ""
        for name, child in self.children:  # a comprehension would double the depth of the stack
            inside += f" ({name} {child.s_expression()})"
        return f"({self.head}{inside})" if inside else self.head


class Pattern(NamedTuple):
    """One chain of nodes, or two. Saved models hold the fields as a tuple, in this order."""

    #: The hash under which `Forest` finds it.
    key: int
    kind: str
    first: Chain
    second: Chain = ()
    #: How many nodes the two chains share at the top.
    shared: int = 0
    language: str = "python"

    def trees(self) -> list[Branch]:
        """One tree, or two for chains that share no node."""
        first, second = _branches(self.first), _branches(self.second)
        if not self.shared:
            return first[:1] + second[:1]
        first[self.shared - 1].children += second[self.shared - 1].children
        return first[:1]

    def s_expression(self) -> str:
        trees = " ".join(tree.s_expression() for tree in self.trees())
        return f"(same {trees})" if self.kind == SAME_VARIABLE else trees

    def size(self) -> int:
        return (len(self.first) + 1) // 2 + (len(self.second) + 1) // 2 - self.shared


def _branches(chain: Chain) -> list[Branch]:
    branches = [Branch(head) for head in chain[::2]]
    for parent, name, child in zip(branches, chain[1::2], branches[1:], strict=False):
        parent.children.append((name, child))
    return branches
