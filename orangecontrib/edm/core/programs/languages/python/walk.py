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
    Hook,
    OutlineBuilder,
    numbered,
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
    """Each of the methods that `_VISITORS` lists outlines one kind of node."""

    def __init__(self, module: ast.Module, known_names: Collection[str]) -> None:
        super().__init__()
        self.scope = Scope("module")
        #: Each name's place in the outline, its text, and the scope in which it stands.
        self.names: list[tuple[int, str, Scope]] = []
        self.walk(module, module.body)
        self.resolve_names(known_names)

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

    def add_name(self, name: str, node: Any, hook: Hook | None = None) -> None:
        self.names.append((self.add("VAR", node, hook), name, self.scope))

    def add_binding(self, name: str, node: Any, hook: Hook) -> None:
        self.scope.bind(name)
        self.add_name(name, node, hook)

    def add_literal(self, value: Any, node: Any) -> None:
        # Python refuses to write very long whole numbers in decimal.
        text = hex(value) if type(value) is int and value.bit_length() > 999 else ascii(value)
        if len(text) > LONGEST_LITERAL:
            self.left_out.append(text)
            text = text[:LONGEST_LITERAL] + "…" + text[-1]
        self.add(f"Literal[{text}]", node)

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outside, self.scope = self.scope, scope
        yield
        self.scope = outside

    def visit(self, children: Any, hook: Hook) -> None:
        """A field may hold text or numbers as well as nodes."""
        for child in children if type(children) is list else (children,):
            if isinstance(child, ast.AST):
                self.hook = hook
                _VISITORS.get(type(child), PythonWalk.plain)(self, child)

    def visit_fields(self, node: Any, fields: Iterable[str], index: int) -> None:
        for field in fields:
            children = getattr(node, field, None)
            if children:
                self.visit(children, (field, index))

    def plain(self, node: Any) -> None:
        kind: Any = type(node)
        qualifier = _QUALIFIERS[kind](node) if kind in _QUALIFIERS else ""
        head = f"{kind.__name__}[{qualifier}]" if qualifier else kind.__name__
        self.visit_fields(node, _child_fields(kind), self.add(head, node))

    def name(self, node: Any) -> None:
        if type(node.ctx) is ast.Store:
            self.scope.bind(node.id)
        self.add_name(node.id, node)

    def constant(self, node: Any) -> None:
        self.add_literal(node.value, node)

    def container(self, node: Any) -> None:
        if node.keys if type(node) is ast.Dict else node.elts:
            self.plain(node)
        else:
            self.add(f"Literal[{_EMPTY[type(node)]}]", node)

    def expression(self, node: Any) -> None:
        is_docstring = type(getattr(node.value, "value", None)) is str
        if not is_docstring:
            self.plain(node)

    def unary(self, node: Any) -> None:
        """A negative number is one literal."""
        if type(node.op) is ast.USub and type(getattr(node.operand, "value", None)) in (int, float):
            self.add_literal(-node.operand.value, node)
        else:
            self.plain(node)

    def call(self, node: Any) -> None:
        head = f"Call[.{node.func.attr}]" if type(node.func) is ast.Attribute else "Call"
        self.add(head, node, func=node.func, **numbered(node.args), keywords=node.keywords)

    def definition(self, node: Any) -> None:
        """A function, lambda or class. Its header belongs to the scope around it."""
        is_class, name = type(node) is ast.ClassDef, getattr(node, "name", None)
        inner = Scope("class" if is_class else "function", self.scope)
        index = self.add(type(node).__name__, node)
        if name and self.scope.parent is None and not is_class:
            self.scope.bind(name, kept=name)
            self.heads[index] += f"[{name}]"
        elif name:
            self.add_binding(name, node, ("name", index))
        if not is_class:
            self.parameters(node.args, index, inner)
        self.visit_fields(node, ("bases", "keywords", "decorator_list", "returns"), index)
        with self.within(inner):
            self.visit(node.body, ("body", index))

    def parameters(self, node: Any, parent: int, inner: Scope) -> None:
        placed = [*numbered(node.posonlyargs + node.args).items()]
        placed += [("kwonlyargs", each) for each in node.kwonlyargs]
        for field, parameter in [*placed, ("vararg", node.vararg), ("kwarg", node.kwarg)]:
            if parameter:
                with self.within(inner):
                    self.add_binding(parameter.arg, parameter, (field, parent))
                self.visit(parameter.annotation, ("annotation", parent))
        self.visit(node.defaults + node.kw_defaults, ("defaults", parent))

    def comprehension(self, node: Any) -> None:
        """Only what its first loop goes through belongs to the scope around it."""
        outer = self.scope
        index = self.add(type(node).__name__, node)
        with self.within(Scope("comprehension", outer)):
            self.visit_fields(node, ("elt", "key", "value"), index)
            for position, loop in enumerate(node.generators):
                at = self.add("comprehension", node, ("generators", index), target=loop.target)
                with self.within(self.scope if position else outer):
                    self.visit(loop.iter, ("iter", at))
                self.visit(loop.ifs, ("ifs", at))

    def walrus(self, node: Any) -> None:
        with self.within(self.scope.outside_comprehensions()):
            index = self.add("NamedExpr", node, target=node.target)
        self.visit(node.value, ("value", index))

    def declaration(self, node: Any) -> None:
        index = self.add(type(node).__name__, node)
        for name in node.names:
            self.scope.declared[name] = type(node).__name__
            self.add_name(name, node, ("names", index))

    def imports(self, node: Any) -> None:
        head = f"ImportFrom[{node.module or '.'}]" if type(node) is ast.ImportFrom else "Import"
        self.add(head, node, names=node.names)

    def alias(self, node: Any) -> None:
        package = node.name.partition(".")[0]
        self.scope.bind(node.asname or package, kept=node.name if node.asname else package)
        self.add(f"Name[{node.name}]", node)

    def capture(self, node: Any) -> None:
        """A node that may bind a name given as text: ``except E as name``, ``case name``."""
        index = self.add(type(node).__name__, node)
        name = getattr(node, "name", None) or getattr(node, "rest", None)
        if name:
            self.add_binding(name, node, ("name", index))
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
    ast.alias: PythonWalk.alias,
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
