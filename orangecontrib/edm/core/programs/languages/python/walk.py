"""The walk over Python's syntax tree that makes an outline."""

import ast
import builtins
import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from orangecontrib.edm.core.programs.languages.outline import (
    BLOCKS,
    Outline,
    OutlineBuilder,
    TooLarge,
)

# The last names come from Python's start-up, which an embedded Python may skip.
BUILTINS = frozenset(vars(builtins)) - {"_"} | {"exit", "quit", "help", "__file__"}


@dataclass(eq=False, slots=True)
class Scope:
    """A module, function, class or comprehension. It tells which variable a name stands for."""

    kind: str
    parent: "Scope | None" = None
    #: For each name bound here, the name that patterns keep, or None for a variable.
    bound: dict[str, str | None] = dataclasses.field(default_factory=dict)
    #: Names declared "Global" or "Nonlocal".
    declared: dict[str, str] = dataclasses.field(default_factory=dict)

    def bind(self, name: str, kept: str | None = None) -> None:
        if name not in self.declared:
            self.bound[name] = kept if self.bound.get(name, kept) else None
        elif self.declared[name] == "Global":
            self.module().bound[name] = kept

    def module(self) -> "Scope":
        return self.parent.module() if self.parent else self

    def outside_comprehensions(self) -> "Scope":
        if self.parent and self.kind == "comprehension":
            return self.parent.outside_comprehensions()
        return self

    def owner(self, name: str) -> "Scope | None":
        """The scope whose binding of the name is seen from here."""
        scope: Scope | None = self
        while scope:
            if scope.parent and scope.declared.get(name) == "Global":
                scope = scope.module()
            elif name in scope.bound and (scope is self or scope.kind != "class"):
                return scope
            else:
                scope = scope.parent
        return None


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


class PythonWalk(OutlineBuilder):
    """Its visitors take a node, and the field and parent that the node hangs from."""

    def __init__(self) -> None:
        super().__init__()
        self.scope = Scope("module")
        #: Each name's place in the outline, its text, and the scope in which it stands.
        self.names: list[tuple[int, str, Scope]] = []

    def outline(self, module: ast.Module, known_names: Collection[str]) -> Outline:
        try:
            self.plain(module, "", -1)
        except RecursionError:
            raise TooLarge.nested() from None
        self.resolve_names(known_names)
        return self.finish()

    def line_of(self, node: Any) -> int:
        return getattr(node, "lineno", 1)

    def resolve_names(self, known_names: Collection[str]) -> None:
        """Give names their heads, which waits until every binding has been seen."""
        for index, name, scope in self.names:
            owner = scope.owner(name)
            if owner:
                kept = owner.bound[name]
            elif name in BUILTINS or name in known_names or "*" in scope.module().bound:
                kept = name
            else:
                self.heads[index] = "UNBOUND"
                self.left_out.append(name)
                continue
            if kept is None:
                self.uses[index] = owner, name
                continue
            self.heads[index] = f"Name[{kept}]"
            if self.fields[index] == "func":
                self.heads[self.parents[index]] = f"Call[{kept}]"

    def add_name(self, name: str, node: Any, field: str, parent: int) -> None:
        self.names.append((self.add("VAR", node, field, parent), name, self.scope))

    def add_binding(self, name: str, node: Any, field: str, parent: int) -> None:
        self.scope.bind(name)
        self.add_name(name, node, field, parent)

    def add_literal(self, value: Any, node: Any, field: str, parent: int) -> None:
        # Python refuses to write very long whole numbers in decimal.
        text = hex(value) if type(value) is int and value.bit_length() > 999 else ascii(value)
        if len(text) > LONGEST_LITERAL:
            self.left_out.append(text)
            text = text[:LONGEST_LITERAL] + "…" + text[-1]
        self.add(f"Literal[{text}]", node, field, parent)

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outside, self.scope = self.scope, scope
        yield
        self.scope = outside

    def visit(self, value: Any, field: str, parent: int) -> None:
        """Visit the nodes that a field holds. It may hold a list, and text or numbers as well."""
        for child in value if type(value) is list else (value,):
            if isinstance(child, ast.AST):
                _VISITORS.get(type(child), PythonWalk.plain)(self, child, field, parent)

    def visit_fields(self, node: Any, fields: Iterable[str], index: int) -> None:
        for field in fields:
            value = getattr(node, field, None)
            if value:
                self.visit(value, field, index)

    def plain(self, node: Any, field: str, parent: int) -> None:
        kind: Any = type(node)
        qualifier = _QUALIFIERS[kind](node) if kind in _QUALIFIERS else ""
        head = f"{kind.__name__}[{qualifier}]" if qualifier else kind.__name__
        self.visit_fields(node, _child_fields(kind), self.add(head, node, field, parent))

    def name(self, node: Any, field: str, parent: int) -> None:
        if type(node.ctx) is ast.Store:
            self.scope.bind(node.id)
        self.add_name(node.id, node, field, parent)

    def constant(self, node: Any, field: str, parent: int) -> None:
        self.add_literal(node.value, node, field, parent)

    def container(self, node: Any, field: str, parent: int) -> None:
        if node.keys if type(node) is ast.Dict else node.elts:
            self.plain(node, field, parent)
        else:
            self.add(f"Literal[{_EMPTY[type(node)]}]", node, field, parent)

    def expression(self, node: Any, field: str, parent: int) -> None:
        is_docstring = type(node.value) is ast.Constant and type(node.value.value) is str
        if not is_docstring:
            self.plain(node, field, parent)

    def unary(self, node: Any, field: str, parent: int) -> None:
        """A negative number is one literal."""
        if type(node.op) is ast.USub and type(getattr(node.operand, "value", 0j)) in (int, float):
            self.add_literal(-node.operand.value, node, field, parent)
        else:
            self.plain(node, field, parent)

    def call(self, node: Any, field: str, parent: int) -> None:
        head = f"Call[.{node.func.attr}]" if type(node.func) is ast.Attribute else "Call"
        index = self.add(head, node, field, parent)
        self.visit(node.func, "func", index)
        for position, argument in enumerate(node.args):
            self.visit(argument, f"args{position}", index)
        self.visit(node.keywords, "keywords", index)

    def definition(self, node: Any, field: str, parent: int) -> None:
        """A function, lambda or class. Its header belongs to the scope around it."""
        is_class, name = type(node) is ast.ClassDef, getattr(node, "name", None)
        inner = Scope("class" if is_class else "function", self.scope)
        index = self.add(type(node).__name__, node, field, parent)
        if name and self.scope.parent is None and not is_class:
            self.scope.bind(name, kept=name)
            self.heads[index] += f"[{name}]"
        elif name:
            self.add_binding(name, node, "name", index)
        if not is_class:
            self.parameters(node.args, index, inner)
        self.visit_fields(node, ("bases", "keywords", "decorator_list", "returns"), index)
        with self.within(inner):
            self.visit(node.body, "body", index)

    def parameters(self, node: Any, parent: int, inner: Scope) -> None:
        placed = [(f"args{i}", each) for i, each in enumerate(node.posonlyargs + node.args)]
        placed += [("kwonlyargs", each) for each in node.kwonlyargs]
        for field, parameter in [*placed, ("vararg", node.vararg), ("kwarg", node.kwarg)]:
            if parameter:
                with self.within(inner):
                    self.add_binding(parameter.arg, parameter, field, parent)
                self.visit(parameter.annotation, "annotation", parent)
        self.visit(node.defaults + node.kw_defaults, "defaults", parent)

    def comprehension(self, node: Any, field: str, parent: int) -> None:
        """Only what its first loop goes through belongs to the scope around it."""
        outer = self.scope
        index = self.add(type(node).__name__, node, field, parent)
        with self.within(Scope("comprehension", outer)):
            self.visit_fields(node, ("elt", "key", "value"), index)
            for position, loop in enumerate(node.generators):
                at = self.add("comprehension", node, "generators", index)
                self.visit(loop.target, "target", at)
                with self.within(self.scope if position else outer):
                    self.visit(loop.iter, "iter", at)
                self.visit(loop.ifs, "ifs", at)

    def walrus(self, node: Any, field: str, parent: int) -> None:
        index = self.add("NamedExpr", node, field, parent)
        with self.within(self.scope.outside_comprehensions()):
            self.visit(node.target, "target", index)
        self.visit(node.value, "value", index)

    def declaration(self, node: Any, field: str, parent: int) -> None:
        index = self.add(type(node).__name__, node, field, parent)
        for name in node.names:
            self.scope.declared[name] = type(node).__name__
            self.add_name(name, node, "names", index)

    def imports(self, node: Any, field: str, parent: int) -> None:
        head = f"ImportFrom[{node.module or '.'}]" if type(node) is ast.ImportFrom else "Import"
        index = self.add(head, node, field, parent)
        for alias in node.names:
            package = alias.name.partition(".")[0]
            self.scope.bind(alias.asname or package, kept=alias.name if alias.asname else package)
            self.add(f"Name[{alias.name}]", alias, "names", index)

    def capture(self, node: Any, field: str, parent: int) -> None:
        """A node that may bind a name given as text: ``except E as name``, ``case name``."""
        index = self.add(type(node).__name__, node, field, parent)
        name = getattr(node, "name", None) or getattr(node, "rest", None)
        if name:
            self.add_binding(name, node, "name", index)
        self.visit_fields(node, _child_fields(node.__class__), index)


#: What stands in brackets after a node's type, as in ``BinOp[Sub]``.
_QUALIFIERS: dict[type, Callable[[Any], str]] = {
    **dict.fromkeys(
        [ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.AugAssign], lambda node: type(node.op).__name__
    ),
    ast.Compare: lambda node: ",".join([type(operator).__name__ for operator in node.ops]),
    ast.Attribute: lambda node: node.attr,
    ast.keyword: lambda node: node.arg,
    ast.FormattedValue: lambda node: chr(node.conversion) if node.conversion > 0 else "",
}
#: The nodes that are not `plain`.
_VISITORS: dict[type, Callable[..., None]] = {
    ast.Name: PythonWalk.name,
    ast.Expr: PythonWalk.expression,
    ast.UnaryOp: PythonWalk.unary,
    ast.Call: PythonWalk.call,
    ast.NamedExpr: PythonWalk.walrus,
    **dict.fromkeys([ast.Constant, ast.MatchSingleton], PythonWalk.constant),
    **dict.fromkeys(_EMPTY, PythonWalk.container),
    **dict.fromkeys(
        [ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef], PythonWalk.definition
    ),
    **dict.fromkeys(
        [ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp], PythonWalk.comprehension
    ),
    **dict.fromkeys([ast.Global, ast.Nonlocal], PythonWalk.declaration),
    **dict.fromkeys([ast.Import, ast.ImportFrom], PythonWalk.imports),
    **dict.fromkeys(
        [ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping], PythonWalk.capture
    ),
}
