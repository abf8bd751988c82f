"""Visitors for what declares names: variables, functions and classes."""

from typing import NamedTuple

from orangecontrib.edm.core.programs.languages.braces.errors import STRAY_ELSE
from orangecontrib.edm.core.programs.languages.braces.expressions import add_literal
from orangecontrib.edm.core.programs.languages.braces.walk import (
    Node,
    Walk,
    noted,
    operands,
    plain_text,
    through,
    word,
)
from orangecontrib.edm.core.programs.languages.outline import Unreadable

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
        if node.type == "identifier":  # by far the most usual, in C
            return cls(node, "", {})
        marks, parts = "", {}
        sizes: list[Node] = []
        while node and node.type not in _NAMES:
            kind = node.type
            marks += _MARKS.get(kind.removeprefix("abstract_"), "")
            if kind == "array_declarator":
                sizes.insert(0, node.child_by_field_name("size"))
            elif kind == "function_declarator":
                parts["parameters"] = node.child_by_field_name("parameters")
            elif value := node.child_by_field_name("value"):
                parts["value"] = value
            if kind == "parenthesized_declarator":
                node = operands(node)[-1]
            elif name := node.child_by_field_name("name"):
                if brackets := node.child_by_field_name("dimensions"):
                    marks += "[]" * brackets.text.count(b"[")
                node = name
            else:
                node = node.child_by_field_name("declarator")
        if sizes:
            parts = {f"size{i}": size for i, size in enumerate(sizes) if size} | parts
        return cls(node, marks, parts)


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
    if body := node.child_by_field_name("body"):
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
    if name := node.child_by_field_name("name"):
        walk.declare(name, "name", index)
    for header in ("superclass", "interfaces"):
        if bases := node.child_by_field_name(header):
            word(walk, bases, "bases", index)
    _add_parameters(walk, node.child_by_field_name("parameters"), index)
    if body := node.child_by_field_name("body"):
        walk.visit(body, "body", index)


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
    walk.constants.add(node.child_by_field_name("name").text)
    if parameters := node.child_by_field_name("parameters"):
        word(walk, node.child_by_field_name("name"), "targets", index)
        walk.left_out.append(plain_text(parameters.text))
    else:
        walk.declare(node.child_by_field_name("name"), "targets", index)
    if (value := node.child_by_field_name("value")) and (text := plain_text(value.text)):
        add_literal(walk, text, value, "value", index)


def enumerator(walk: Walk, node: Node, field: str, parent: int) -> None:
    index = walk.add("Declare[enum]", node, field, parent)
    walk.declare(node.child_by_field_name("name"), "targets", index)
    if value := node.child_by_field_name("value") or node.child_by_field_name("arguments"):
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
    if before := kind.start_byte - node.start_byte:
        walk.left_out.append(plain_text(node.text[:before]))
    text = kind.text
    if text == b"else":  # the grammar takes the keyword for the name of a type
        raise Unreadable(STRAY_ELSE, kind.start_point[0] + 1)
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
