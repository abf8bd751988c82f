"""Checks that serve every language, since outlines name their nodes alike."""

from collections.abc import Iterator

from orangecontrib.edm.core.programs.feedback.kinds import Kind
from orangecontrib.edm.core.programs.feedback.tree import LOOPS, Tree, check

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
        if tree.heads[node] == "Compare[Eq]" and tree.kinds[tree.parents[node]] == "Expr":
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
            tree.variables[node] in tested and tree.kinds[tree.parents[node]] not in simple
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
        if (later := tree.inside(node).stop) < len(tree.heads):
            same_block = (tree.parents[later], tree.fields[later]) == (
                tree.parents[node],
                tree.fields[node],
            )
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
