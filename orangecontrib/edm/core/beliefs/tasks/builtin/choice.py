"""Choosing a built-in task by name."""

from dataclasses import fields
from typing import Any

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin
from orangecontrib.edm.core.beliefs.tasks.builtin.equations import Equations
from orangecontrib.edm.core.beliefs.tasks.builtin.microbe import Microbe
from orangecontrib.edm.core.beliefs.tasks.builtin.negative_numbers import NegativeNumbers
from orangecontrib.edm.core.beliefs.tasks.builtin.spaceship import Spaceship
from orangecontrib.edm.core.errors import InputError

BUILTINS: dict[str, type[Builtin]] = {
    k.name: k for k in (Spaceship, Microbe, NegativeNumbers, Equations)
}


def choose_builtin(name: str, settings: dict[str, Any]) -> Builtin:
    kind = BUILTINS.get(str(name).strip().casefold().replace("_", " ").replace("-", " "))
    if kind is None:
        raise InputError(f"There is no built-in task '{name}'. Choose from: {', '.join(BUILTINS)}.")
    known = [each.name for each in fields(kind)]
    if unknown := settings.keys() - known:
        raise InputError(
            f"'{name}' has no setting '{min(unknown)}'. It has: {', '.join(known) or 'none'}."
        )
    return kind(**settings)
