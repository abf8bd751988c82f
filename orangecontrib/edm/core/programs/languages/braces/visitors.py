"""The walk over a tree-sitter tree that makes an outline.

A *visitor* adds one kind of node. A language's table says which visitor takes which of its
grammar's nodes. The general visitors come first, then those for expressions, then those for
declarations.
"""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import tree_sitter

from orangecontrib.edm.core.programs.languages.braces.errors import STRAY_ELSE
from orangecontrib.edm.core.programs.languages.language import SIGNS
from orangecontrib.edm.core.programs.languages.outline import (
    Hook,
    OutlineBuilder,
    Unreadable,
    numbered,
)

#: A `tree_sitter.Node`. A field that the grammar always fills is never None in a tree that parsed.
Node = Any
Visitor = Callable[["Walk", Node], object]

_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")
#: The child in one of the grammar's fields, or None.
part: Callable[[Node, str], Node] = tree_sitter.Node.child_by_field_name


class Walk(OutlineBuilder):
    """`is_supplied` says whether a program may use a name without declaring it."""

    def __init__(
        self, root: Node, visitors: Mapping[str, Visitor], is_supplied: Callable[[str], bool]
    ) -> None:
        super().__init__()
        self.visitors, self.is_supplied = visitors, is_supplied
        #: The names of the functions and macros that have been declared so far.
        self.constants: set[bytes] = set()
        #: For each name in scope, the byte at which it is declared.
        self.visible: dict[bytes, int] = {}
        self.walk(root, root)

    def line_of(self, node: Node) -> int:
        return node.start_point[0] + 1

    def declared(self, name: Node) -> Node:
        """Bring the name into scope, so that visiting it gives a variable."""
        self.visible[name.text] = name.start_byte
        return name

    def visit(self, children: Any, hook: Hook) -> None:
        outside, self.hook = self.hook, hook
        for child in children if type(children) is list else (children,):
            if child:
                self.visitors.get(child.type, unlisted)(self, child)
        self.hook = outside


def shape(head: str, *, repeated: Collection[str] = (), **fields: str) -> Visitor:
    """A visitor for a node that needs no more than its names changed.

    Each keyword is one of the grammar's fields, and its value is the outline's. `others` stands
    for the children that are in none of those. The `repeated` fields may hold several children.
    """

    def visit(walk: Walk, node: Node) -> None:
        index = walk.add(head, node)
        for theirs, ours in fields.items():
            if theirs == "others":
                taken = [part(node, name) for name in fields]
                children = [child for child in node.named_children if child not in taken]
            elif theirs in repeated:
                children = node.children_by_field_name(theirs)
            else:
                children = part(node, theirs)
            walk.visit(children, (ours, index))

    return visit


def scoped(visitor: Visitor) -> Visitor:
    """The visitor, for a node whose declarations are not seen after it."""

    def visit(walk: Walk, node: Node) -> None:
        outside, walk.visible = walk.visible, walk.visible.copy()
        visitor(walk, node)
        walk.visible = outside

    return visit


def through(walk: Walk, node: Node) -> None:
    """The children take the node's place, as with brackets."""
    walk.visit(node.named_children, walk.hook)


def through_to(field: str) -> Visitor:
    """As `through`, but the children hang from this field of the parent."""
    return lambda walk, node: walk.visit(node.named_children, (field, walk.hook[1]))


def noted(walk: Walk, node: Node) -> None:
    """No part of any pattern, yet programs that differ in it are not duplicates."""
    walk.left_out.append(plain_text(node.text))


def word(walk: Walk, node: Node, hook: Hook | None = None) -> None:
    """A leaf that keeps its text, such as a type."""
    walk.add(f"Name[{plain_text(node.text)}]", node, hook)


def unlisted(walk: Walk, node: Node) -> None:
    """A rare construct keeps the grammar's name for it."""
    if node.named_child_count:
        walk.left_out += [child.type for child in node.children if not child.is_named]
        walk.add(node.type, node, parts=node.named_children)
    elif node.is_named:
        word(walk, node)


def plain_text(text: bytes) -> str:
    """With spaces only between words."""
    if text.isalnum():
        return text.decode()
    return _NEEDLESS_SPACE.sub("", " ".join(text.decode().split()))


BRACE_SIGNS = SIGNS | {
    "And": "&&", "Or": "||", "Not": "!", "AddressOf": "&", "Deref": "*", "URShift": ">>>",
}  # fmt: skip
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


def name(walk: Walk, node: Node) -> None:
    declared = walk.visible.get(node.text)
    if declared is not None:
        walk.uses[walk.add("VAR", node)] = declared
        return
    text = node.text.decode()
    if walk.is_supplied(text) or node.text in walk.constants:
        walk.add(f"Name[{text}]", node)
    else:
        walk.left_out.append(text)
        walk.add("UNBOUND", node)


def type_name(walk: Walk, node: Node) -> None:
    """The name of a type or of a struct's field counts as a variable only where it is declared."""
    (name if walk.visible.get(node.text) == node.start_byte else word)(walk, node)


def literal(walk: Walk, node: Node) -> None:
    text = node.text.decode()
    if "\n" in text and _BROKEN_STRING.match(text):  # Java's grammar lets this pass
        raise Unreadable("a quotation is not closed on its line", walk.line_of(node))
    _add_literal(walk, text, node)


def plain_literal(walk: Walk, node: Node) -> None:
    """A negative number, or what a macro stands for: that is never expanded, whatever it holds."""
    text = plain_text(node.text)
    if text:
        _add_literal(walk, text, node)


def _add_literal(walk: Walk, text: str, node: Node) -> None:
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    if len(text) > LONGEST_LITERAL:
        walk.left_out.append(text)
        text = f"{text[: LONGEST_LITERAL - 10]}…{text[-10:]}"
    walk.add(f"Literal[{text}]", node)


def joined(walk: Walk, node: Node) -> None:
    """Strings side by side. The grammar lets any name stand among them, as a macro may."""
    for child in node.named_children:
        if child.text in walk.visible and child.text not in walk.constants:
            raise Unreadable("a ',' is missing", walk.line_of(child))
    walk.add("Joined", node, values=node.named_children)


def statement(walk: Walk, node: Node) -> None:
    """An expression and its semicolon. As in Python, an assignment is a statement in itself."""
    expression = node.child(0)
    if expression.type == ";":
        walk.add("Pass", node)
    elif expression.type in _STATEMENTS_ALONE:
        walk.visit(expression, walk.hook)
    else:
        index = walk.add("Expr", node, value=expression)
        # Nearly every such statement is a call, so patterns of statements must say of what.
        effect, _, rest = walk.heads[index + 1].partition("[")
        if rest and effect in ("Call", "Step", "Prefix"):
            walk.heads[index] = f"Expr[{rest}"


def binary(walk: Walk, node: Node) -> None:
    """An operator between two operands, assignments included."""
    left, sign, right = node.children
    head, left_field, right_field = _BINARY[sign.type]
    index = walk.add(head, node)
    walk.visit(left, (left_field, index))
    walk.visit(right, (right_field, index))


def unary(walk: Walk, node: Node) -> None:
    sign, operand = node.children
    if sign.type == "-" and operand.text[:1].isdigit():
        plain_literal(walk, node)
    else:
        walk.add(f"UnaryOp[{_UNARY[sign.type]}]", node, operand=operand)


def step(walk: Walk, node: Node) -> None:
    """``i++`` or ``--i``."""
    first, last = node.children
    if first.is_named:
        walk.add(f"Step[{last.type}]", node, operand=first)
    else:
        walk.add(f"Prefix[{first.type}]", node, operand=last)


def cast(walk: Walk, node: Node) -> None:
    walk.add(f"Cast[{_type_of(node)}]", node, operand=part(node, "value"))


def member(walk: Walk, node: Node, hook: Hook | None = None) -> str:
    """``a.b`` or ``a->b``. Returns its name: ``Math.max``, but ``.length`` of a variable."""
    owner = node.child(0)
    own_name = (part(node, "field") or part(node, "name")).text.decode()
    dotted = _DOTTED_NAME.fullmatch(owner.text) if owner.child_count <= 3 else None
    if dotted and dotted[1] not in walk.visible:
        whole = f"{plain_text(dotted[0])}.{own_name}"
        walk.add(f"Name[{whole}]", node, hook)
        return whole
    kind = "Pointee" if node.child(1).type == "->" else "Attribute"
    walk.add(f"{kind}[{own_name}]", node, hook, value=owner)
    return f".{own_name}"


def call(walk: Walk, node: Node) -> None:
    """The function's name is kept, declared or not, since the libraries' headers are not read."""
    callee, method = node.child(0), part(node, "name")
    index = walk.add("Call", node)
    if method and method != callee:
        walk.heads[index] = f"Call[{member(walk, node, ('func', index))}]"
    elif method or not (callee.child_count or callee.text in walk.visible):
        walk.heads[index] = f"Call[{callee.text.decode()}]"
        word(walk, callee, ("func", index))
    else:
        walk.visit(callee, ("func", index))
    for field, argument in _arguments(node).items():
        walk.visit(argument, (field, index))


def new_object(walk: Walk, node: Node) -> None:
    body = [child for child in node.children if child.type == "class_body"]
    walk.add(f"New[{_type_of(node)}]", node, **_arguments(node), body=body)


def new_array(walk: Walk, node: Node) -> None:
    dimensions = node.children_by_field_name("dimensions")
    rank = sum(1 if each.named_child_count else each.text.count(b"[") for each in dimensions)
    sizes = numbered((each.named_children for each in dimensions), "size")
    walk.add(f"NewArray[{_type_of(node)}{'[]' * rank}]", node, **sizes, value=part(node, "value"))


def _type_of(node: Node) -> str:
    return plain_text(part(node, "type").text)


def _arguments(node: Node) -> dict[str, Node]:
    return numbered(part(node, "arguments").named_children)


_NAMES = {"identifier", "field_identifier", "type_identifier"}
_MARKS = {"pointer_declarator": "*", "array_declarator": "[]", "function_declarator": "()"}
CLASSES = {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}


class Declarator(NamedTuple):
    """The part of a declaration that concerns one name: ``*p``, ``row[10]`` or ``n = 0``."""

    #: None in a parameter that has only a type.
    name: Node
    #: What it adds to the type, such as ``*`` or ``[]``.
    marks: str
    #: The nodes of its sizes and its value, by the outline's fields.
    children: dict[str, Node]
    #: The list of a function's parameters.
    parameters: Node

    @classmethod
    def of(cls, node: Node) -> "Declarator":
        marks, value, parameters = "", None, None
        sizes: list[Node] = []
        while node and node.type not in _NAMES:
            brackets = part(node, "dimensions")
            marks += _MARKS.get(node.type.removeprefix("abstract_"), "")
            marks += "[]" * brackets.text.count(b"[") if brackets else ""
            value, parameters = value or part(node, "value"), part(node, "parameters") or parameters
            if node.type == "array_declarator":
                sizes.insert(0, part(node, "size"))
            if node.type == "parenthesized_declarator":
                node = node.named_children[-1]
            else:
                node = part(node, "name") or part(node, "declarator")
        return cls(node, marks, numbered(sizes, "size") | {"value": value}, parameters)


def variables(walk: Walk, node: Node) -> None:
    """Each declared name gets a statement of its own, so ``int a, b;`` is ``int a; int b;``."""
    kind = _declared_type(walk, node, walk.hook)
    for position, each in enumerate(node.children_by_field_name("declarator") or [node]):
        name, marks, children, _ = Declarator.of(each)
        head, spanned = f"Declare[{kind}{marks}]", each if position else node
        if name and marks.endswith("()"):  # a function's prototype
            walk.constants.add(name.text)
            word(walk, name, ("targets", walk.add(head, spanned)))
        elif name:
            walk.add(head, spanned, targets=walk.declared(name), **children)


def parameter(walk: Walk, node: Node) -> None:
    """Of a function, a lambda or a catch clause."""
    name, marks, *_ = Declarator.of(node)
    if part(node, "type"):
        kind = _declared_type(walk, node, walk.hook)
    else:  # ``int... values`` and ``A | B error`` end with the name
        *_, of_type, last = node.named_children
        kind, name = plain_text(of_type.text), Declarator.of(last).name
    if name:
        walk.add(f"Parameter[{kind}{marks}]", node, targets=walk.declared(name))


def function(walk: Walk, node: Node) -> None:
    """A function or method keeps its name, as one at Python's top level does."""
    name, marks, _, parameters = Declarator.of(node)
    returned, body = part(node, "type"), part(node, "body")
    index = walk.add("FunctionDef", node)
    # A constructor has its class's name, which says nothing about the program.
    if returned and name:
        walk.heads[index] += f"[{name.text.decode()}]"
        walk.constants.add(name.text)
        kind = _declared_type(walk, node, ("body", index)) + marks.replace("()", "")
        walk.add(f"Name[{kind}]", returned, ("returns", index))
    _add_parameters(walk, parameters, index)
    walk.visit(body and body.named_children, ("body", index))


def arrow(walk: Walk, node: Node) -> None:
    index = walk.add("Lambda", node)
    _add_parameters(walk, part(node, "parameters"), index)
    walk.visit(part(node, "body"), ("body", index))


def for_each(walk: Walk, node: Node) -> None:
    head = f"ForEach[{_declared_type(walk, node, walk.hook)}]"
    target = walk.declared(part(node, "name"))
    walk.add(head, node, target=target, iter=part(node, "value"), body=part(node, "body"))


def type_test(walk: Walk, node: Node) -> None:
    """``x instanceof T``, which may declare a name."""
    tested, of_type, *named = node.named_children
    name = named and walk.declared(named[-1])
    walk.add("Compare[instanceof]", node, left=tested, comparators=of_type, name=name)


def class_definition(walk: Walk, node: Node) -> None:
    """A class's name counts as a variable's: it is the student's choice, and often their own."""
    bases = [part(node, "superclass"), part(node, "interfaces")]
    index = walk.add("ClassDef", node, name=walk.declared(part(node, "name")), bases=bases)
    _add_parameters(walk, part(node, "parameters"), index)
    walk.visit(part(node, "body"), ("body", index))


def members(walk: Walk, node: Node) -> None:
    """The body of a class or file, where a field or class may be used above its declaration."""
    for child in node.named_children:
        if child.type == "field_declaration":
            for each in child.children_by_field_name("declarator"):
                walk.declared(part(each, "name"))
        elif child.type in CLASSES:
            walk.declared(part(child, "name"))
    through(walk, node)


def constant(walk: Walk, node: Node) -> None:
    """``#define N 10``, or a macro with parameters."""
    name, parameters = part(node, "name"), part(node, "parameters")
    walk.constants.add(name.text)
    if parameters:
        noted(walk, parameters)
    else:
        walk.declared(name)
    walk.add("Declare[#define]", node, targets=name, value=part(node, "value"))


def enumerator(walk: Walk, node: Node) -> None:
    value = part(node, "value") or part(node, "arguments")
    walk.add("Declare[enum]", node, targets=walk.declared(part(node, "name")), value=value)


def resource(walk: Walk, node: Node) -> None:
    """What stands in the brackets of a ``try``: a declaration, or just a name."""
    (variables if part(node, "type") else through)(walk, node)


def labelled(walk: Walk, node: Node) -> None:
    """Statements after a label or an ``#if``, which are outlined as if it were not there."""
    label, *statements = node.named_children
    noted(walk, label)
    walk.visit(statements, walk.hook)


def imported(walk: Walk, node: Node) -> None:
    what = plain_text(node.text).removeprefix("#include").removeprefix("import ").rstrip(";")
    walk.add(f"Name[{what}]", node, ("names", walk.add("Import", node)))


def _declared_type(walk: Walk, node: Node, hook: Hook) -> str:
    """The type as text. Words before it, such as ``static``, are no part of patterns.

    A type that is defined on the spot, such as a struct, is hung on the hook.
    """
    kind = part(node, "type")
    before = kind.start_byte - node.start_byte
    if before:
        walk.left_out.append(plain_text(node.text[:before]))
    text, brace, _ = kind.text.partition(b"{")
    if text == b"else":  # the grammar takes the keyword for the name of a type
        raise Unreadable(STRAY_ELSE, walk.line_of(kind))
    if brace:
        walk.visit(kind, hook)
    return plain_text(text)


def _add_parameters(walk: Walk, listed: Node, parent: int) -> None:
    """A lambda's one parameter may stand bare, in no list."""
    for field, each in numbered((listed.named_children or [listed]) if listed else ()).items():
        if each.type == "identifier":
            walk.visit(walk.declared(each), (field, parent))
        elif each.named_child_count and each != listed:
            walk.visit(each, (field, parent))


#: The nodes that the grammars of C and Java have in common.
COMMON_VISITORS: dict[str, Visitor] = {
    "identifier": name,
    "type_identifier": type_name,
    **dict.fromkeys(["string_literal", "true", "false"], literal),
    **dict.fromkeys(["binary_expression", "assignment_expression"], binary),
    "unary_expression": unary,
    "update_expression": step,
    "cast_expression": cast,
    **dict.fromkeys(
        ["conditional_expression", "ternary_expression"],
        shape("IfExp", condition="test", consequence="body", alternative="orelse"),
    ),
    "parenthesized_expression": through,
    "expression_statement": statement,
    "field_declaration": variables,
    "if_statement": shape("If", condition="test", consequence="body", alternative="orelse"),
    "while_statement": shape("While", condition="test", body="body"),
    "do_statement": shape("DoWhile", condition="test", body="body"),
    "return_statement": shape("Return", others="value"),
    "break_statement": shape("Break"),
    "continue_statement": shape("Continue"),
    "labeled_statement": labelled,
}
