"""Visitors for expressions."""

import re

from orangecontrib.edm.core.programs.languages.braces.notation import BRACE_SIGNS
from orangecontrib.edm.core.programs.languages.braces.walk import Node, Walk, operands, plain_text
from orangecontrib.edm.core.programs.languages.outline import Unreadable

#: Longer than for Python, since what a format string prints is often the whole mistake.
LONGEST_LITERAL = 60

_UNARY = {BRACE_SIGNS[op]: op for op in ("USub", "UAdd", "Not", "Invert", "AddressOf", "Deref")}
_OPERATORS = {sign: op for op, sign in BRACE_SIGNS.items() if op not in _UNARY.values()}
#: For each sign between two operands: the head, and the operands' fields.
_BINARY = {
    **{sign: (f"BinOp[{op}]", "left", "right") for sign, op in _OPERATORS.items()},
    **{f"{sign}=": (f"AugAssign[{op}]", "target", "value") for sign, op in _OPERATORS.items()},
    **{sign: (f"BoolOp[{_OPERATORS[sign]}]", "values", "values") for sign in ("&&", "||")},
    **{
        sign: (f"Compare[{_OPERATORS[sign]}]", "left", "comparators")
        for sign in ("==", "!=", "<", "<=", ">", ">=")
    },
    "=": ("Assign", "targets", "value"),
}
_STATEMENTS_ALONE = {"assignment_expression", "comma_expression", "switch_expression"}
_DOTTED_NAME = re.compile(rb"([A-Z]\w*)(\s*\.\s*\w+)*")
_BROKEN_STRING = re.compile(r'"(?!"")[^\n]*(?<![\\\r])\r?\n')


def name(walk: Walk, node: Node, field: str, parent: int) -> None:
    if (declared := walk.visible.get(node.text)) is not None:
        walk.uses[walk.add("VAR", node, field, parent)] = declared
    elif walk.is_supplied(text := node.text.decode()) or node.text in walk.constants:
        walk.add(f"Name[{text}]", node, field, parent)
    else:
        walk.left_out.append(text)
        walk.add("UNBOUND", node, field, parent)


def literal(walk: Walk, node: Node, field: str, parent: int) -> None:
    text = node.text.decode()
    if "\n" in text and _BROKEN_STRING.match(text):  # Java's grammar lets this pass
        raise Unreadable("a quotation is not closed on its line", node.start_point[0] + 1)
    add_literal(walk, text, node, field, parent)


def add_literal(walk: Walk, text: str, node: Node, field: str, parent: int) -> None:
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    if len(text) > LONGEST_LITERAL:
        walk.left_out.append(text)
        text = f"{text[: LONGEST_LITERAL - 10]}…{text[-10:]}"
    walk.add(f"Literal[{text}]", node, field, parent)


def joined(walk: Walk, node: Node, field: str, parent: int) -> None:
    """Strings side by side. The grammar lets any name stand among them, as a macro may."""
    for part in node.named_children:
        if part.text in walk.visible and part.text not in walk.constants:
            raise Unreadable("a ',' is missing", part.start_point[0] + 1)
    walk.visit_all(node.named_children, "values", walk.add("Joined", node, field, parent))


def statement(walk: Walk, node: Node, field: str, parent: int) -> None:
    """An expression and its semicolon. As in Python, an assignment is a statement in itself."""
    expression = node.child(0)
    kind = expression.type
    if kind == ";":
        walk.add("Pass", node, field, parent)
    elif kind in _STATEMENTS_ALONE:
        walk.visitors[kind](walk, expression, field, parent)
    else:
        index = walk.add("Expr", node, field, parent)
        walk.visitors[kind](walk, expression, "value", index)
        # Nearly every such statement is a call, so patterns of statements must say of what.
        effect, _, rest = walk.heads[index + 1].partition("[")
        if rest and effect in ("Call", "Step", "Prefix"):
            walk.heads[index] = f"Expr[{rest}"


def binary(walk: Walk, node: Node, field: str, parent: int) -> None:
    """An operator between two operands, assignments included."""
    children = node.children
    if len(children) > 3:
        children = [child for child in children if not child.is_extra]
    left, sign, right = children
    head, left_field, right_field = _BINARY[sign.type]
    index = walk.add(head, node, field, parent)
    walk.visitors[left.type](walk, left, left_field, index)
    walk.visitors[right.type](walk, right, right_field, index)


def unary(walk: Walk, node: Node, field: str, parent: int) -> None:
    sign, *_, operand = node.children
    if sign.type == "-" and operand.text[:1].isdigit():
        add_literal(walk, plain_text(node.text), node, field, parent)
    else:
        index = walk.add(f"UnaryOp[{_UNARY[sign.type]}]", node, field, parent)
        walk.visit(operand, "operand", index)


def step(walk: Walk, node: Node, field: str, parent: int) -> None:
    """``i++`` or ``--i``."""
    first, *_, last = node.children
    if first.is_named:
        walk.visit(first, "operand", walk.add(f"Step[{last.type}]", node, field, parent))
    else:
        walk.visit(last, "operand", walk.add(f"Prefix[{first.type}]", node, field, parent))


def cast(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add(f"Cast[{_type_of(node)}]", node, field, parent)
    walk.visit(node.child_by_field_name("value"), "operand", index)


def member(walk: Walk, node: Node, field: str, parent: int) -> None:
    """``a.b`` or ``a->b``."""
    _add_member(walk, node, node.child(0), node.child_by_field_name("field"), field, parent)


def call(walk: Walk, node: Node, field: str, parent: int) -> None:
    """The function's name is kept, declared or not, since the libraries' headers are not read."""
    callee = node.child(0)
    index = walk.add("Call", node, field, parent)
    if (method := node.child_by_field_name("name")) and method != callee:
        walk.heads[index] = f"Call[{_add_member(walk, node, callee, method, 'func', index)}]"
    elif method or not (callee.child_count or callee.text in walk.visible):
        text = callee.text.decode()
        walk.heads[index] = f"Call[{text}]"
        walk.add(f"Name[{text}]", callee, "func", index)
    else:
        walk.visit(callee, "func", index)
    _add_arguments(walk, node, index)


def new_object(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add(f"New[{_type_of(node)}]", node, field, parent)
    _add_arguments(walk, node, index)
    if (last := node.children[-1]).type == "class_body":
        walk.visit(last, "body", index)


def new_array(walk: Walk, node: Node, field: str, parent: int) -> None:
    dimensions = node.children_by_field_name("dimensions")
    rank = sum(1 if each.named_child_count else each.text.count(b"[") for each in dimensions)
    index = walk.add(f"NewArray[{_type_of(node)}{'[]' * rank}]", node, field, parent)
    for position, size in enumerate(dimensions):
        walk.visit_all(size.named_children, f"size{position}", index)
    if items := node.child_by_field_name("value"):
        walk.visit(items, "value", index)


def _type_of(node: Node) -> str:
    return plain_text(node.child_by_field_name("type").text)


def _add_member(walk: Walk, node: Node, owner: Node, part: Node, field: str, parent: int) -> str:
    """Returns the name. A library's is kept whole: ``Math.max``, but ``.length`` of a variable."""
    own_name = part.text.decode()
    dotted = _DOTTED_NAME.fullmatch(owner.text) if owner.child_count <= 3 else None
    if dotted and dotted[1] not in walk.visible:
        whole = f"{b''.join(dotted[0].split()).decode()}.{own_name}"
        walk.add(f"Name[{whole}]", node, field, parent)
        return whole
    kind = "Pointee" if node.child(1).type == "->" else "Attribute"
    walk.visit(owner, "value", walk.add(f"{kind}[{own_name}]", node, field, parent))
    return f".{own_name}"


def _add_arguments(walk: Walk, node: Node, parent: int) -> None:
    for position, argument in enumerate(operands(node.child_by_field_name("arguments"))):
        walk.visitors[argument.type](walk, argument, f"args{position}", parent)
