"""The walk over Python's syntax tree that makes an outline."""

import ast
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from orangecontrib.edm.core.programs.languages.outline import BLOCKS, MAX_DEPTH, Outline, TooLarge
from orangecontrib.edm.core.programs.languages.python.scopes import BUILTINS, Scope

LONGEST_LITERAL = 24

_IGNORED_FIELDS = {"ctx", "op", "ops", "type_ignores"}
_EMPTY = {ast.List: "[]", ast.Tuple: "()", ast.Dict: "{}"}


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    """The fields that may hold children. A statement's header comes before its blocks."""
    names = [name for name in kind._fields if name not in _IGNORED_FIELDS]
    if issubclass(kind, ast.expr):
        return tuple(names)
    return tuple(sorted(names, key=lambda name: name in BLOCKS))


class Walk:
    """Methods take a node, the field and parent that it hangs from, its scope and its depth."""

    def __init__(self) -> None:
        self.heads: list[str] = []
        self.fields: list[str] = []
        self.parents: list[int] = []
        self.nodes: list[Any] = []
        self.names: list[tuple[int, str, Scope]] = []
        self.left_out: list[str] = []  # what heads do not show, but duplicates must share

    def outline(self, module: ast.Module, known_names: Collection[str]) -> Outline:
        self.node(module, "", -1, Scope("module"), 0)
        variables = self.resolve_names(known_names)
        return Outline.of(self.heads, self.fields, self.parents, variables, self.left_out)

    def resolve_names(self, known_names: Collection[str]) -> list[int]:
        """Give names their heads, which waits until every binding has been seen."""
        heads = self.heads
        variables = [0] * len(heads)
        numbers: dict[tuple[Scope | None, str], int] = {}
        for index, name, scope in self.names:
            owner = scope if name in scope.bound else scope.owner(name)
            if owner:
                kept = owner.bound[name]
            elif name in BUILTINS or name in known_names or "*" in scope.module().bound:
                kept = name
            else:
                heads[index] = "UNBOUND"
                self.left_out.append(name)
                continue
            if kept is None:
                variables[index] = numbers.setdefault((owner, name), len(numbers) + 1)
                continue
            heads[index] = f"Name[{kept}]"
            if self.fields[index] == "func":
                heads[self.parents[index]] = f"Call[{kept}]"
        return variables

    def add(self, head: str, node: Any, field: str, parent: int) -> int:
        self.heads.append(head)
        self.fields.append(field)
        self.parents.append(parent)
        self.nodes.append(node)
        return len(self.nodes) - 1

    def add_name(self, name: str, node: Any, field: str, parent: int, scope: Scope) -> None:
        self.names.append((self.add("VAR", node, field, parent), name, scope))

    def add_binding(self, name: str, node: Any, field: str, parent: int, scope: Scope) -> None:
        scope.bind(name)
        self.add_name(name, node, field, parent, scope)

    def add_literal(self, value: Any, node: Any, field: str, parent: int) -> None:
        # Python refuses to write very long whole numbers in decimal.
        text = hex(value) if type(value) is int and value.bit_length() > 999 else ascii(value)
        if len(text) > LONGEST_LITERAL:
            self.left_out.append(text)
            text = text[:LONGEST_LITERAL] + "…" + text[-1]
        self.add(f"Literal[{text}]", node, field, parent)

    def children(self, value: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        """Visit the nodes that a field holds. It may hold a list, and text or numbers as well."""
        for child in value if type(value) is list else (value,):
            if not isinstance(child, ast.AST):
                continue
            if depth >= MAX_DEPTH:
                raise TooLarge.nested(getattr(child, "lineno", 1))
            _VISITORS.get(type(child), Walk.node)(self, child, field, parent, scope, depth + 1)

    def node(
        self, node: Any, field: str, parent: int, scope: Scope, depth: int, qualifier: str = ""
    ) -> None:
        kind: Any = type(node)
        head = f"{kind.__name__}[{qualifier}]" if qualifier else kind.__name__
        index = self.add(head, node, field, parent)
        for name in _child_fields(kind):
            if value := getattr(node, name):
                self.children(value, name, index, scope, depth)

    def name(self, node: Any, field: str, parent: int, scope: Scope, _depth: int) -> None:
        if type(node.ctx) is ast.Store:
            scope.bind(node.id)
        self.add_name(node.id, node, field, parent, scope)

    def constant(self, node: Any, field: str, parent: int, _scope: Scope, _depth: int) -> None:
        self.add_literal(node.value, node, field, parent)

    def container(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        if node.keys if type(node) is ast.Dict else node.elts:
            self.node(node, field, parent, scope, depth)
        else:
            self.add(f"Literal[{_EMPTY[type(node)]}]", node, field, parent)

    def expression(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        is_docstring = type(node.value) is ast.Constant and type(node.value.value) is str
        if not is_docstring:
            self.node(node, field, parent, scope, depth)

    def operation(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        number = getattr(node.operand, "value", None) if type(node.op) is ast.USub else None
        if type(number) in (int, float):
            self.add_literal(-number, node, field, parent)  # type: ignore[operator]
        else:
            self.node(node, field, parent, scope, depth, type(node.op).__name__)

    def comparison(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        operators = ",".join([type(operator).__name__ for operator in node.ops])
        self.node(node, field, parent, scope, depth, operators)

    def attribute(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        self.node(node, field, parent, scope, depth, node.attr)

    def keyword(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        self.node(node, field, parent, scope, depth, node.arg)

    def formatted(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        conversion = chr(node.conversion) if node.conversion > 0 else ""
        self.node(node, field, parent, scope, depth, conversion)

    def call(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        head = f"Call[.{node.func.attr}]" if type(node.func) is ast.Attribute else "Call"
        index = self.add(head, node, field, parent)
        self.children(node.func, "func", index, scope, depth)
        for position, argument in enumerate(node.args):
            self.children(argument, f"args{position}", index, scope, depth)
        self.children(node.keywords, "keywords", index, scope, depth)

    def definition(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        """A function, lambda or class. Its header belongs to the scope around it."""
        is_class, name = type(node) is ast.ClassDef, getattr(node, "name", None)
        inner = Scope("class" if is_class else "function", scope)
        index = self.add(type(node).__name__, node, field, parent)
        if name and scope.parent is None and not is_class:
            scope.bind(name, kept=name)
            self.heads[index] += f"[{name}]"
        elif name:
            self.add_binding(name, node, "name", index, scope)
        if not is_class:
            self.parameters(node.args, index, inner, scope, depth)
        for header in ("bases", "keywords", "decorator_list", "returns"):
            if value := getattr(node, header, None):
                self.children(value, header, index, scope, depth)
        self.children(node.body, "body", index, inner, depth)

    def parameters(self, node: Any, parent: int, inner: Scope, outer: Scope, depth: int) -> None:
        placed = [(f"args{i}", each) for i, each in enumerate(node.posonlyargs + node.args)]
        placed += [("kwonlyargs", each) for each in node.kwonlyargs]
        for field, parameter in [*placed, ("vararg", node.vararg), ("kwarg", node.kwarg)]:
            if parameter:
                self.add_binding(parameter.arg, parameter, field, parent, inner)
                self.children(parameter.annotation, "annotation", parent, outer, depth)
        self.children(node.defaults + node.kw_defaults, "defaults", parent, outer, depth)

    def comprehension(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        inner = Scope("comprehension", scope)
        index = self.add(type(node).__name__, node, field, parent)
        for name in _child_fields(node.__class__)[:-1]:
            self.children(getattr(node, name), name, index, inner, depth)
        for position, loop in enumerate(node.generators):
            at = self.add("comprehension", node, "generators", index)
            self.children(loop.target, "target", at, inner, depth + 1)
            self.children(loop.iter, "iter", at, inner if position else scope, depth + 1)
            self.children(loop.ifs, "ifs", at, inner, depth + 1)

    def walrus(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        index = self.add("NamedExpr", node, field, parent)
        self.children(node.target, "target", index, scope.outside_comprehensions(), depth)
        self.children(node.value, "value", index, scope, depth)

    def declaration(self, node: Any, field: str, parent: int, scope: Scope, _depth: int) -> None:
        index = self.add(type(node).__name__, node, field, parent)
        for name in node.names:
            scope.declared[name] = type(node).__name__
            self.add_name(name, node, "names", index, scope)

    def imports(self, node: Any, field: str, parent: int, scope: Scope, _depth: int) -> None:
        head = f"ImportFrom[{node.module or '.'}]" if type(node) is ast.ImportFrom else "Import"
        index = self.add(head, node, field, parent)
        for alias in node.names:
            package = alias.name.partition(".")[0]
            scope.bind(alias.asname or package, kept=alias.name if alias.asname else package)
            self.add(f"Name[{alias.name}]", alias, "names", index)

    def capture(self, node: Any, field: str, parent: int, scope: Scope, depth: int) -> None:
        """A node that may bind a name given as text: ``except E as name``, ``case name``."""
        index = self.add(type(node).__name__, node, field, parent)
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            self.add_binding(name, node, "name", index, scope)
        for child in _child_fields(node.__class__):
            self.children(getattr(node, child), child, index, scope, depth)


_VISITORS: dict[type, Callable[..., None]] = {
    kind: visitor
    for visitor, kinds in {
        Walk.name: [ast.Name],
        Walk.constant: [ast.Constant, ast.MatchSingleton],
        Walk.container: list(_EMPTY),
        Walk.expression: [ast.Expr],
        Walk.operation: [ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.AugAssign],
        Walk.comparison: [ast.Compare],
        Walk.attribute: [ast.Attribute],
        Walk.keyword: [ast.keyword],
        Walk.formatted: [ast.FormattedValue],
        Walk.call: [ast.Call],
        Walk.definition: [ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef],
        Walk.comprehension: [ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp],
        Walk.walrus: [ast.NamedExpr],
        Walk.declaration: [ast.Global, ast.Nonlocal],
        Walk.imports: [ast.Import, ast.ImportFrom],
        Walk.capture: [ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping],
    }.items()
    for kind in kinds  # type: ignore[attr-defined]
}
