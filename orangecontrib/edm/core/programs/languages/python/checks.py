"""Faults that are Python's own."""

from orangecontrib.edm.core.programs.languages.checks import (
    COMMON_CHECKS,
    LOOPS,
    Found,
    Kind,
    Node,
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
    own = {f".{node['name'].text}" for node in tree.all("FunctionDef")}
    for call in reversed(tree.all("Call")):  # in a chain of calls, the one that runs first
        for_effect = call.parent.kind in ("Expr", "ListComp", "IfExp", "BoolOp", "Lambda")
        if not for_effect and call.qualifier in _IN_PLACE - own and _is_method(call["func"]):
            yield call, call["func"]["value"]


@check(
    "method is not called",
    Kind.CALLS,
    "A method without its brackets",
    "{0} names the method but does not call it: a call needs `()`.",
)
def method_is_not_called(tree: Tree) -> Found:
    for node in [] if tree.all("ClassDef") else tree.all("Attribute"):
        # It may be kept under a name, and called by that.
        kept = tree.uses.get(node.parent["targets"].variable, [])
        is_called = node.parent.kind in ("Call", "keyword") or any(x.field == "func" for x in kept)
        if f".{node.qualifier}" in _METHODS and _is_method(node) and not is_called:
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
        node = statement["value"]
        is_call = node.kind == "Call" and node.qualifier in _NEW_VALUES
        if (is_call or node.kind == "BinOp") and not node.nearest("Try"):
            yield (node,)


@check(
    "loop over a number",
    Kind.FLOW,
    "A loop over a number",
    "{0} is a number, and a `for` loop cannot go through a number: it needs `range` or a list.",
)
def loop_over_a_number(tree: Tree) -> Found:
    for loop in tree.all("For", "comprehension"):
        if _value(loop["iter"]) in ("Call[len]", "Call[int]"):
            yield (loop["iter"],)


@check(
    "input is text",
    Kind.TYPES,
    "Calculating with the text from `input`",
    "{0} is the text that `input` gave, not a number, so {1} cannot be worked out.",
)
def input_is_text(tree: Tree) -> Found:
    for node in tree.all("BinOp"):
        if node.qualifier in ("Sub", "Div", "FloorDiv", "Pow"):
            yield from ((side, node) for side in node.children if _value(side) == "Call[input]")


@check(
    "returns nothing",
    Kind.RESULTS,
    "A function that returns no value",
    "{1} ends here without returning a value, so whoever calls it gets `None`.",
    certain=False,
)
def returns_nothing(tree: Tree) -> Found:
    # A function that the program itself calls as a statement is meant to return nothing.
    procedures = {node["value"].qualifier for node in tree.all("Expr")}
    for function in tree.all("FunctionDef"):
        if function.qualifier not in procedures and _returns(function) == []:
            yield function.last, function


@check(
    "no return after the loop",
    Kind.RESULTS,
    "No `return` after the loop",
    "{1} has no `return` after the loop on line {2.line}, so it gives back `None` if that loop "
    "runs out or has nothing to go through.",
    certain=False,
)
def no_return_after_the_loop(tree: Tree) -> Found:
    for function in filter(_is_open_ended, tree.all("FunctionDef")):
        if function.children[-1].kind in LOOPS:
            yield function.last, function, function.children[-1]


@check(
    "returns on some paths",
    Kind.RESULTS,
    "A function that can end without a `return`",
    "If {1} reaches its end without meeting a `return`, it gives back `None`: check each case.",
    certain=False,
)
def returns_on_some_paths(tree: Tree) -> Found:
    for function in filter(_is_open_ended, tree.all("FunctionDef")):
        if function.children[-1].kind not in LOOPS:
            yield function.last, function


@check(
    "changed in its own loop",
    Kind.LISTS,
    "Removing from a list while looping over it",
    "{0} shortens {1} while the loop on line {1.line} is going through it, so the loop loses its "
    "place.",
    certain=False,
)
def changed_in_its_own_loop(tree: Tree) -> Found:
    for node in tree.all("Call[.remove]", "Call[.pop]", "Delete"):
        loop = node.nearest("For")
        over, shortened = loop["iter"], node.inside[:3][-1]
        if over.head == "Call[enumerate]":
            over = over["args0"]
        # A range whose numbers are never used only counts the passes.
        elif over.head == "Call[range]" and tree.uses.get(loop["target"].variable, [])[1:]:
            over = over.last
        if 0 < over.variable == shortened.variable and not loop.has("Break", "Return"):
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
        function = first.parent
        # Where the program itself calls the function, the caller may deal with that case.
        if later and _is_top_function(function) and not tree.all(f"Name[{function.qualifier}]"):
            node = later[0].parent
            at_an_end = node["slice"].head in ("Literal[0]", "Literal[-1]")
            if at_an_end and not node.nearest("For", "While", "Try"):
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
        target = _whole_target(first)
        loop = target.parent
        if loop.kind == "For" and target.field == "target":
            after = [use for use in later if not loop.holds(use)]
            guarded = any(node.place < loop.place for node in tree.all("If", "While"))
            may_be_empty = loop["iter"].has("VAR", "Call[input]")
            if after and may_be_empty and not guarded and not _is_set(after[0]):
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
        returns = not later and _returns(first.parent)
        if returns:
            yield returns[-1], first.parent, first


def _is_method(attribute: Node) -> bool:
    """Whether it belongs to a value, and not to a module or a type, as ``np.sort`` does."""
    return attribute["value"].kind != "Name"


def _is_top_function(node: Node) -> bool:
    return node.kind == "FunctionDef" and not node.parent


def _is_open_ended(function: Node) -> bool:
    """Whether it returns a value on some paths only."""
    return bool(_returns(function)) and not leaves(function.under("body"))


def _whole_target(use: Node) -> Node:
    """The tuple that a name is in, as in ``for i, x in``, or else the name."""
    return use.parent if use.parent.kind == "Tuple" else use


def _returns(function: Node) -> list[Node] | None:
    """A top-level function's own returns of a value. None for a generator, or any other node."""
    if not _is_top_function(function):
        return None
    ends = (node for node in function.inside if node.kind in ("Return", "Yield", "YieldFrom"))
    own = [node for node in ends if node.nearest("FunctionDef") is function]
    if any(node.kind != "Return" for node in own):
        return None
    return [node for node in own if node.children]


def _is_set(use: Node) -> bool:
    """Whether the variable is given a new value here, whatever it held before."""
    target = _whole_target(use)
    return target.field in ("target", "targets") and target.parent.kind != "AugAssign"


def _value(node: Node) -> str:
    """The head of an expression or, for a variable that is assigned just once, of its value."""
    first, *later = node.tree.uses.get(node.variable, [node])
    if first.field == "targets" and not any(map(_is_set, later)):
        return first.parent["value"].head
    return node.head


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
