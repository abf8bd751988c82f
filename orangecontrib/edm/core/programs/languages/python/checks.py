"""Faults that are Python's own."""

from orangecontrib.edm.core.programs.languages.checks import (
    COMMON_CHECKS,
    LOOPS,
    Found,
    Kind,
    Tree,
    check,
    leaves,
)
from orangecontrib.edm.core.programs.languages.language import word_set

_IN_PLACE = word_set(".append .clear .extend .insert .remove .reverse .sort")
_NEW_VALUES = word_set("abs float int list reversed round sorted str tuple .lower .strip .upper")
_METHODS = {*_IN_PLACE, ".copy", ".lower", ".pop", ".split", ".strip", ".upper"}


@check(
    "result of a change is used",
    Kind.CALLS,
    "Using the result of `append`, `sort` or the like",
    "{0} changes {1} itself and gives back `None`, so its result cannot be used as a value.",
)
def result_of_a_change_is_used(tree: Tree) -> Found:
    own = {f".{tree.text(tree.child(node, 'name'))}" for node in tree.all("FunctionDef")}
    for call in reversed(tree.all("Call")):  # in a chain of calls, the one that runs first
        for_effect = tree.parent_kind(call) in ("Expr", "ListComp", "IfExp", "BoolOp")
        if not for_effect and tree.qualifier(call) in _IN_PLACE - own:
            yield call, tree.child(tree.child(call, "func"), "value")


@check(
    "method is not called",
    Kind.CALLS,
    "A method without its brackets",
    "{0} names the method but does not call it: a call needs `()`.",
)
def method_is_not_called(tree: Tree) -> Found:
    for node in [] if tree.all("ClassDef") else tree.all("Attribute"):
        passed_on = tree.parent_kind(node) in ("Call", "keyword")
        if f".{tree.qualifier(node)}" in _METHODS and not passed_on:
            yield (node,)


@check(
    "new value is dropped",
    Kind.CALLS,
    "A result that is not kept",
    "{0} makes a new value and changes nothing, and this line does not keep that value.",
    certain=False,
)
def new_value_is_dropped(tree: Tree) -> Found:
    for statement in tree.all("Expr"):
        node = tree.child(statement, "value")
        call = tree.kinds[node] == "Call" and tree.qualifier(node) in _NEW_VALUES
        if (call or tree.kinds[node] == "BinOp") and not tree.nearest(node, "Try"):
            yield (node,)


@check(
    "loop over a number",
    Kind.FLOW,
    "A loop over a number",
    "{0} is a number, and a `for` loop cannot go through a number: it needs `range` or a list.",
)
def loop_over_a_number(tree: Tree) -> Found:
    for loop in tree.all("For", "comprehension"):
        over = tree.child(loop, "iter")
        if _value(tree, over) in ("Call[len]", "Call[int]"):
            yield (over,)


@check(
    "input is text",
    Kind.TYPES,
    "Calculating with the text from `input`",
    "{0} is the text that `input` gave, not a number, so {1} cannot be worked out.",
)
def input_is_text(tree: Tree) -> Found:
    for node in tree.all("BinOp"):
        if tree.qualifier(node) in ("Sub", "Div", "FloorDiv", "Pow"):
            sides = tree.children[node]
            yield from ((side, node) for side in sides if _value(tree, side) == "Call[input]")


@check(
    "returns nothing",
    Kind.RESULTS,
    "A function that returns no value",
    "{1} ends here without returning a value, so whoever calls it gets `None`.",
    certain=False,
)
def returns_nothing(tree: Tree) -> Found:
    # A function that the program itself calls as a statement is meant to return nothing.
    procedures = {tree.qualifier(tree.child(node, "value")) for node in tree.all("Expr")}
    for function in tree.all("FunctionDef"):
        is_tested = tree.parents[function] == 0 and tree.qualifier(function) not in procedures
        if is_tested and _returns(tree, function) == []:
            yield tree.inside(function)[-1], function


@check(
    "no return after the loop",
    Kind.RESULTS,
    "No `return` after the loop",
    "{1} has no `return` after the loop on line {2.line}, so it gives back `None` if that loop "
    "runs out or has nothing to go through.",
    certain=False,
)
def no_return_after_the_loop(tree: Tree) -> Found:
    for function in _open_ended(tree):
        last = tree.children[function][-1]
        if tree.kinds[last] in LOOPS:
            yield tree.inside(function)[-1], function, last


@check(
    "returns on some paths",
    Kind.RESULTS,
    "A function that can end without a `return`",
    "{1} can reach its end without meeting a `return`, and then it gives back `None`.",
    certain=False,
)
def returns_on_some_paths(tree: Tree) -> Found:
    for function in _open_ended(tree):
        if tree.kinds[tree.children[function][-1]] not in LOOPS:
            yield tree.inside(function)[-1], function


@check(
    "changed in its own loop",
    Kind.LISTS,
    "Removing from a list while looping over it",
    "{0} shortens {1} while the loop on line {1.line} is going through it, so the loop loses its "
    "place.",
    certain=False,
)
def changed_in_its_own_loop(tree: Tree) -> Found:
    removals = [n for n in tree.all("Call") if tree.qualifier(n) in (".remove", ".pop")]
    for node in removals + tree.all("Delete"):
        loop = tree.nearest(node, "For")
        if loop:
            over, shortened = tree.child(loop, "iter"), tree.inside(node)[:3][-1]
            if tree.heads[over] in ("Call[range]", "Call[enumerate]"):
                over = tree.inside(over)[-1]
            stops = any(tree.kinds[each] in ("Break", "Return") for each in tree.inside(loop))
            if not stops and 0 < tree.variables[over] == tree.variables[shortened]:
                yield node, over


@check(
    "empty list",
    Kind.LISTS,
    "No thought for an empty list",
    "{0} fails when {1} is empty, and nothing before it deals with that case.",
    certain=False,
)
def empty_list(tree: Tree) -> Found:
    for first, *later in tree.uses.values():
        if later and tree.parent_kind(first) == "FunctionDef":
            node = tree.parents[later[0]]
            at_an_end = tree.heads[tree.child(node, "slice")] in ("Literal[0]", "Literal[-1]")
            if at_an_end and not tree.nearest(node, "For", "While", "Try"):
                yield node, later[0]


@check(
    "loop variable after the loop",
    Kind.LISTS,
    "A loop's variable used after the loop",
    "{0} gets a value only in the loop on line {1.line}, so it has none here when that loop has "
    "nothing to go through.",
    certain=False,
)
def loop_variable_after_the_loop(tree: Tree) -> Found:
    for first, *later in tree.uses.values():
        target = tree.parents[first] if tree.parent_kind(first) == "Tuple" else first
        loop = tree.parents[target]
        if tree.kinds[loop] == "For" and tree.fields[target] == "target":
            inside = tree.inside(loop)
            after = [use for use in later if use not in inside]
            guarded = any(node < loop for node in tree.all("If", "While"))
            if after and not guarded and not _is_set(tree, after[0]):
                yield after[0], loop


@check(
    "unused parameter",
    Kind.NAMES,
    "A parameter that is never used",
    "{1} never uses its parameter {2}, so what it returns cannot depend on it.",
    certain=False,
)
def unused_parameter(tree: Tree) -> Found:
    for first, *later in tree.uses.values():
        function = tree.parents[first]
        top_level = tree.kinds[function] == "FunctionDef" and tree.parents[function] == 0
        returns = _returns(tree, function) if top_level and not later else None
        if returns:
            yield returns[-1], function, first


def _open_ended(tree: Tree) -> list[int]:
    """The top-level functions that return a value on some paths only."""
    functions = (node for node in tree.all("FunctionDef") if tree.parents[node] == 0)
    return [f for f in functions if _returns(tree, f) and not leaves(tree, tree.under(f, "body"))]


def _returns(tree: Tree, function: int) -> list[int] | None:
    """The function's own statements that return a value; None for a generator."""
    own = [
        node
        for node in tree.inside(function)
        if tree.kinds[node] in ("Return", "Yield", "YieldFrom")
        and tree.nearest(node, "FunctionDef") == function
    ]
    if any(tree.kinds[node] != "Return" for node in own):
        return None
    return [node for node in own if tree.children[node]]


def _is_set(tree: Tree, use: int) -> bool:
    """Whether the variable is given a new value here, whatever it held before."""
    node = tree.parents[use] if tree.parent_kind(use) == "Tuple" else use
    binds = tree.fields[node] in ("target", "targets")
    return binds and tree.parent_kind(node) != "AugAssign"


def _value(tree: Tree, node: int) -> str:
    """The head of an expression or, for a variable that is assigned just once, of its value."""
    uses = tree.uses.get(tree.variables[node], [])
    if uses and tree.fields[uses[0]] == "targets" and not any(_is_set(tree, u) for u in uses[1:]):
        return tree.heads[tree.child(tree.parents[uses[0]], "value")]
    return tree.heads[node]


PYTHON_CHECKS = (
    *COMMON_CHECKS,
    result_of_a_change_is_used,
    method_is_not_called,
    loop_over_a_number,
    input_is_text,
    new_value_is_dropped,
    returns_nothing,
    changed_in_its_own_loop,
    empty_list,
    loop_variable_after_the_loop,
    unused_parameter,
    no_return_after_the_loop,
    returns_on_some_paths,
)
