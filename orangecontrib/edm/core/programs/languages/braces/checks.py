"""Checks that C and Java share."""

import re

from orangecontrib.edm.core.programs.languages.checks import COMMON_CHECKS, Found, Kind, Tree, check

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
        tested = tree.fields[node] == "test" or tree.parent_kind(node) == "BoolOp"
        # Testing what a call returns, or the character just copied, is an idiom.
        if tested and tree.kinds[tree.child(node, "value")] in ("Literal", "VAR", "Name"):
            yield (node,)


@check(
    "semicolon after condition",
    Kind.SYNTAX,
    "`;` straight after `if (…)`",
    "The `;` after this condition ends the `if`, so the code below runs whether or not {1} holds.",
)
def semicolon_after_condition(tree: Tree) -> Found:
    for node in _lone_semicolons(tree, "If"):
        if not tree.child(node, "orelse"):
            yield node, tree.child(node, "test")


@check(
    "semicolon after loop",
    Kind.SYNTAX,
    "`;` straight after a loop's `(…)`",
    "The `;` after this loop's brackets is its whole body, so the code below is not repeated.",
    certain=False,
)
def semicolon_after_loop(tree: Tree) -> Found:
    for node in _lone_semicolons(tree, "For", "While"):
        test = tree.child(node, "test")
        if test and all(tree.kinds[each] != "Call" for each in tree.inside(test)):
            yield (node,)


@check(
    "whole division",
    Kind.TYPES,
    "Whole-number division into a fraction",
    "{0} divides two whole numbers, so the fraction is lost before it reaches {1}.",
)
def whole_division(tree: Tree) -> Found:
    for node in tree.all("BinOp"):
        target = tree.child(tree.parents[node], "targets")
        if (
            tree.heads[node] == "BinOp[Div]"
            and tree.fields[node] == "value"
            and tree.declared_type(target) in FRACTION_TYPES
            and _is_whole(tree, node)
        ):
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
        left = tree.child(node, "left")
        if tree.heads[node] in order and tree.heads[left] in order:
            yield node, left


def _lone_semicolons(tree: Tree, *kinds: str) -> list[int]:
    """The statements whose body is a semicolon on the same line."""
    found = []
    for node in tree.all("Pass"):
        holder = tree.parents[node]
        is_body = tree.kinds[holder] in kinds and tree.under(holder, "body") == [node]
        if is_body and tree.lines[node] == tree.lines[holder] and "{" not in tree.text(holder):
            found.append(holder)
    return found


def _is_whole(tree: Tree, node: int) -> bool:
    if tree.kinds[node] == "BinOp":
        return all(_is_whole(tree, child) for child in tree.children[node])
    if tree.kinds[node] == "Literal":
        return bool(_WHOLE_NUMBER.fullmatch(tree.qualifier(node)))
    return tree.heads[node] == "Attribute[length]" or tree.declared_type(node) in WHOLE_TYPES


BRACE_CHECKS = (
    *COMMON_CHECKS,
    assignment_as_condition,
    semicolon_after_condition,
    semicolon_after_loop,
    whole_division,
    chained_comparison,
)
