"""The walk over a tree-sitter tree that makes an outline.

A *visitor* adds one kind of node. It takes the walk, the node, and the field and parent that the
node hangs from. A language's table says which visitor takes which of its grammar's nodes. The
general visitors come first, then those for expressions, then those for declarations.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS, STRAY_ELSE
from orangecontrib.edm.core.programs.languages.language import SIGNS
from orangecontrib.edm.core.programs.languages.outline import (
    Outline,
    OutlineBuilder,
    TooLarge,
    Unreadable,
)

#: A `tree_sitter.Node`. A field that the grammar always fills is never None in a tree that parsed.
Node = Any
Visitor = Callable[["Walk", Node, str, int], None]

_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")


class Walk(OutlineBuilder):
    """`is_supplied` says whether a program may use a name without declaring it."""

    def __init__(self, visitors: Mapping[str, Visitor], is_supplied: Callable[[str], bool]) -> None:
        super().__init__()
        self.visitors, self.is_supplied = visitors, is_supplied
        #: The names of the functions and macros that have been declared so far.
        self.constants: set[bytes] = set()
        #: For each name in scope, the byte at which it is declared.
        self.visible: dict[bytes, int] = {}

    def outline(self, root: Node) -> Outline:
        try:
            self.visit(root, "body", self.add("Module", root, "", -1))
        except RecursionError:
            raise TooLarge.nested() from None
        return self.finish()

    def line_of(self, node: Node) -> int:
        return node.start_point[0] + 1

    def declare(self, name: Node, field: str, parent: int) -> None:
        self.visible[name.text] = name.start_byte
        self.uses[self.add("VAR", name, field, parent)] = name.start_byte

    def visit(self, node: Node | None, field: str, parent: int) -> None:
        """A part that the program leaves out, such as an ``else``, is None."""
        if node:
            self.visitors.get(node.type, unlisted)(self, node, field, parent)

    def visit_all(self, nodes: Iterable[Node], field: str, parent: int) -> None:
        for node in nodes:
            self.visitors.get(node.type, unlisted)(self, node, field, parent)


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
            else:
                walk.visit(node.child_by_field_name(theirs), ours, index)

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
    walk.visit_all(node.named_children, field, parent)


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


def name(walk: Walk, node: Node, field: str, parent: int) -> None:
    declared = walk.visible.get(node.text)
    if declared is not None:
        walk.uses[walk.add("VAR", node, field, parent)] = declared
        return
    text = node.text.decode()
    if walk.is_supplied(text) or node.text in walk.constants:
        walk.add(f"Name[{text}]", node, field, parent)
    else:
        walk.left_out.append(text)
        walk.add("UNBOUND", node, field, parent)


def literal(walk: Walk, node: Node, field: str, parent: int) -> None:
    text = node.text.decode()
    if "\n" in text and _BROKEN_STRING.match(text):  # Java's grammar lets this pass
        raise Unreadable("a quotation is not closed on its line", walk.line_of(node))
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
            raise Unreadable("a ',' is missing", walk.line_of(part))
    walk.visit_all(node.named_children, "values", walk.add("Joined", node, field, parent))


def statement(walk: Walk, node: Node, field: str, parent: int) -> None:
    """An expression and its semicolon. As in Python, an assignment is a statement in itself."""
    expression = node.child(0)
    if expression.type == ";":
        walk.add("Pass", node, field, parent)
    elif expression.type in _STATEMENTS_ALONE:
        walk.visit(expression, field, parent)
    else:
        index = walk.add("Expr", node, field, parent)
        walk.visit(expression, "value", index)
        # Nearly every such statement is a call, so patterns of statements must say of what.
        effect, _, rest = walk.heads[index + 1].partition("[")
        if rest and effect in ("Call", "Step", "Prefix"):
            walk.heads[index] = f"Expr[{rest}"


def binary(walk: Walk, node: Node, field: str, parent: int) -> None:
    """An operator between two operands, assignments included."""
    left, sign, right = [child for child in node.children if not child.is_extra]
    head, left_field, right_field = _BINARY[sign.type]
    index = walk.add(head, node, field, parent)
    walk.visit(left, left_field, index)
    walk.visit(right, right_field, index)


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
    method = node.child_by_field_name("name")
    if method and method != callee:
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
    if node.children[-1].type == "class_body":
        walk.visit(node.children[-1], "body", index)


def new_array(walk: Walk, node: Node, field: str, parent: int) -> None:
    dimensions = node.children_by_field_name("dimensions")
    rank = sum(1 if each.named_child_count else each.text.count(b"[") for each in dimensions)
    index = walk.add(f"NewArray[{_type_of(node)}{'[]' * rank}]", node, field, parent)
    for position, size in enumerate(dimensions):
        walk.visit_all(size.named_children, f"size{position}", index)
    walk.visit(node.child_by_field_name("value"), "value", index)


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
        walk.visit(argument, f"args{position}", parent)


_NAMES = {"identifier", "field_identifier", "type_identifier"}
_MARKS = {"pointer_declarator": "*", "array_declarator": "[]", "function_declarator": "()"}
_CLASSES = {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}


class Declarator(NamedTuple):
    """The part of a declaration that concerns one name: ``*p``, ``row[10]`` or ``n = 0``."""

    #: None in a parameter that has only a type.
    name: Node
    #: What it adds to the type, such as ``*`` or ``[]``.
    marks: str
    #: The nodes of its sizes, its value and its parameters, by the outline's fields.
    parts: dict[str, Node]

    @classmethod
    def of(cls, node: Node) -> "Declarator":
        marks, parts = "", {}
        sizes: list[Node] = []
        while node and node.type not in _NAMES:
            kind = node.type
            marks += _MARKS.get(kind.removeprefix("abstract_"), "")
            if kind == "array_declarator":
                sizes.insert(0, node.child_by_field_name("size"))
            elif kind == "function_declarator":
                parts["parameters"] = node.child_by_field_name("parameters")
            else:
                parts["value"] = parts.get("value") or node.child_by_field_name("value")
            if kind == "parenthesized_declarator":
                node = operands(node)[-1]
            else:
                brackets = node.child_by_field_name("dimensions")
                marks += "[]" * brackets.text.count(b"[") if brackets else ""
                node = node.child_by_field_name("name") or node.child_by_field_name("declarator")
        return cls(node, marks, {f"size{i}": size for i, size in enumerate(sizes)} | parts)


def variables(walk: Walk, node: Node, field: str, parent: int) -> None:
    """Each declared name gets a statement of its own, so ``int a, b;`` is ``int a; int b;``."""
    kind = _declared_type(walk, node, field, parent)
    for position, each in enumerate(node.children_by_field_name("declarator") or [node]):
        name, marks, parts = Declarator.of(each)
        if not name:
            continue
        index = walk.add(f"Declare[{kind}{marks}]", each if position else node, field, parent)
        if marks.endswith("()"):  # a function's prototype
            walk.constants.add(name.text)
            word(walk, name, "targets", index)
            continue
        walk.declare(name, "targets", index)
        for part, child in parts.items():
            if part != "parameters":
                walk.visit(child, part, index)


def parameter(walk: Walk, node: Node, field: str, parent: int) -> None:
    """Of a function, a lambda or a catch clause."""
    name, marks, _ = Declarator.of(node)
    if node.child_by_field_name("type"):
        kind = _declared_type(walk, node, field, parent)
    else:  # ``int... values`` and ``A | B error`` end with the name
        *_, of_type, last = operands(node)
        kind, name = plain_text(of_type.text), Declarator.of(last).name
    if name:
        walk.declare(name, "targets", walk.add(f"Parameter[{kind}{marks}]", node, field, parent))


def function(walk: Walk, node: Node, field: str, parent: int) -> None:
    """A function or method keeps its name, as one at Python's top level does."""
    name, marks, parts = Declarator.of(node)
    returned = node.child_by_field_name("type")
    # A constructor has its class's name, which says nothing about the program.
    head = f"FunctionDef[{name.text.decode()}]" if returned and name else "FunctionDef"
    index = walk.add(head, node, field, parent)
    if returned and name:
        walk.constants.add(name.text)
        kind = _declared_type(walk, node, "body", index) + marks.replace("()", "")
        walk.add(f"Name[{kind}]", returned, "returns", index)
    _add_parameters(walk, parts.get("parameters") or node.child_by_field_name("parameters"), index)
    body = node.child_by_field_name("body")
    if body:
        through(walk, body, "body", index)


def arrow(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add("Lambda", node, field, parent)
    _add_parameters(walk, node.child_by_field_name("parameters"), index)
    walk.visit(node.child_by_field_name("body"), "body", index)


def for_each(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add(f"ForEach[{_declared_type(walk, node, field, parent)}]", node, field, parent)
    walk.declare(node.child_by_field_name("name"), "target", index)
    walk.visit(node.child_by_field_name("value"), "iter", index)
    walk.visit(node.child_by_field_name("body"), "body", index)


def type_test(walk: Walk, node: Node, field: str, parent: int) -> None:
    """``x instanceof T``, which may declare a name."""
    tested, of_type, *named = operands(node)
    index = walk.add("Compare[instanceof]", node, field, parent)
    walk.visit(tested, "left", index)
    walk.visit(of_type, "comparators", index)
    if named:
        walk.declare(named[-1], "name", index)


def class_definition(walk: Walk, node: Node, field: str, parent: int) -> None:
    """A class's name counts as a variable's: it is the student's choice, and often their own."""
    index = walk.add("ClassDef", node, field, parent)
    walk.declare(node.child_by_field_name("name"), "name", index)
    for bases in filter(None, map(node.child_by_field_name, ("superclass", "interfaces"))):
        word(walk, bases, "bases", index)
    _add_parameters(walk, node.child_by_field_name("parameters"), index)
    walk.visit(node.child_by_field_name("body"), "body", index)


def members(walk: Walk, node: Node, field: str, parent: int) -> None:
    """The body of a class or file, where a field or class may be used above its declaration."""
    for child in node.named_children:
        if child.type == "field_declaration":
            declared = child.children_by_field_name("declarator")
        else:
            declared = [child] if child.type in _CLASSES else []
        for each in declared:
            name = each.child_by_field_name("name")
            walk.visible[name.text] = name.start_byte
    through(walk, node, field, parent)


def constant(walk: Walk, node: Node, field: str, parent: int) -> None:
    """``#define N 10``. A macro is never expanded: its value is a literal, whatever it holds."""
    index = walk.add("Declare[#define]", node, field, parent)
    name, parameters, value = map(node.child_by_field_name, ("name", "parameters", "value"))
    walk.constants.add(name.text)
    if parameters:
        word(walk, name, "targets", index)
        walk.left_out.append(plain_text(parameters.text))
    else:
        walk.declare(name, "targets", index)
    text = value and plain_text(value.text)
    if text:
        add_literal(walk, text, value, "value", index)


def enumerator(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add("Declare[enum]", node, field, parent)
    walk.declare(node.child_by_field_name("name"), "targets", index)
    value = node.child_by_field_name("value") or node.child_by_field_name("arguments")
    walk.visit(value, "value", index)


def resource(walk: Walk, node: Node, field: str, parent: int) -> None:
    """What stands in the brackets of a ``try``: a declaration, or just a name."""
    (variables if node.child_by_field_name("type") else through)(walk, node, field, parent)


def labelled(walk: Walk, node: Node, field: str, parent: int) -> None:
    """Statements after a label or an ``#if``, which are outlined as if it were not there."""
    label, *statements = operands(node)
    noted(walk, label, field, parent)
    walk.visit_all(statements, field, parent)


def imported(walk: Walk, node: Node, field: str, parent: int) -> None:
    what = plain_text(node.text).removeprefix("#include").removeprefix("import ").rstrip(";")
    walk.add(f"Name[{what}]", node, "names", walk.add("Import", node, field, parent))


def _declared_type(walk: Walk, node: Node, field: str, parent: int) -> str:
    """The type as text. Words before it, such as ``static``, are no part of patterns."""
    kind = node.child_by_field_name("type")
    before = kind.start_byte - node.start_byte
    if before:
        walk.left_out.append(plain_text(node.text[:before]))
    text = kind.text
    if text == b"else":  # the grammar takes the keyword for the name of a type
        raise Unreadable(STRAY_ELSE, walk.line_of(kind))
    if b"{" not in text:
        return plain_text(text)
    walk.visit(kind, field, parent)
    return plain_text(text.partition(b"{")[0])


def _add_parameters(walk: Walk, listed: Node, parent: int) -> None:
    for position, each in enumerate((operands(listed) or [listed]) if listed else ()):
        if each.type == "identifier":
            walk.declare(each, f"args{position}", parent)
        elif each.named_child_count and each != listed:
            walk.visit(each, f"args{position}", parent)


#: The nodes that the grammars of C and Java have in common.
COMMON_VISITORS: dict[str, Visitor] = {
    "identifier": name,
    "type_identifier": word,
    **dict.fromkeys(["string_literal", "true", "false"], literal),
    **dict.fromkeys(["binary_expression", "assignment_expression"], binary),
    "unary_expression": unary,
    "update_expression": step,
    "cast_expression": cast,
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
