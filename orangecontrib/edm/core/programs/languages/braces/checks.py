"""Checks that C and Java share."""

import re

from orangecontrib.edm.core.programs.languages.checks import (
    COMMON_CHECKS,
    Found,
    Kind,
    Node,
    Tree,
    check,
)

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
