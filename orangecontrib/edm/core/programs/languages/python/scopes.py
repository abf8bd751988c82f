"""Which variable a name stands for, by Python's own rules."""

import builtins
from dataclasses import dataclass, field

# The last names come from Python's start-up, which an embedded Python may skip.
BUILTINS = frozenset(vars(builtins)) - {"_"} | {"exit", "quit", "help", "__file__"}


@dataclass(eq=False, slots=True)
class Scope:
    """A module, function, class or comprehension."""

    kind: str
    parent: "Scope | None" = None
    #: For each name bound here, the name that patterns keep, or None for a variable.
    bound: dict[str, str | None] = field(default_factory=dict)
    #: Names declared "Global" or "Nonlocal".
    declared: dict[str, str] = field(default_factory=dict)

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
