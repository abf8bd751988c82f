"""Tests on one column of a table of numbers, and the form in which a teacher writes them.

A missing value passes no test.
"""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError

MAX_THRESHOLDS = 32

_OPERATORS = {"==": operator.eq, "!=": operator.ne, "<=": operator.le, ">=": operator.ge}


class Condition(NamedTuple):
    """The fields are named as Orange's CN2 Rule Viewer expects."""

    column: int
    op: str
    value: float


def evaluate(
    conditions: Sequence[Condition], values: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """Whether each condition holds in each row, or each of the given rows."""
    rows = np.arange(len(values)) if rows is None else rows
    holds = np.zeros((len(rows), len(conditions)), bool, order="F")
    for place, (column, op, value) in enumerate(conditions):
        cells = values[:, column][rows]
        holds[:, place] = _OPERATORS[op](cells, value) & ~np.isnan(cells)
    return holds


def numeric_conditions(column: int, values: np.ndarray) -> list[Condition]:
    """Bounds halfway between neighbouring values, spread evenly over the examples."""
    values = np.sort(values[np.isfinite(values)])
    steps = np.flatnonzero(values[1:] > values[:-1])
    if len(steps) > MAX_THRESHOLDS:
        quantiles = np.linspace(0, len(values), MAX_THRESHOLDS + 2)[1:-1]
        steps = np.unique(steps[np.searchsorted(steps[:-1], quantiles)])
    middles = [float(f"{middle:.14g}") for middle in values[steps] / 2 + values[steps + 1] / 2]
    return [Condition(column, op, middle) for middle in middles for op in ("<=", ">=")]


MAX_ARGUMENTS = 10  # on one example
_FORM = "Write reasons in braces, as in {P5, not P35}, {P7}."


def split_arguments(text: str) -> list[list[str]]:
    """The reasons of each of a teacher's arguments, which are written as in ``{a, b}, {c}``.

    Commas within brackets belong to a reason, which may be code.
    """
    arguments = []
    for group in _split(text):
        if group.startswith(("~", "!")):
            raise InputError("arguments against a class are not supported. Give reasons for it.")
        reasons = _split(group[1:-1]) if group[0] + group[-1] == "{}" else []
        if not reasons:
            raise InputError(f"'{group[:60]}' is not an argument. {_FORM}")
        arguments.append(reasons)
    if len(arguments) > MAX_ARGUMENTS:
        raise InputError(f"there are over {MAX_ARGUMENTS} arguments. Keep the best of them.")
    return arguments


def _split(text: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for place, letter in enumerate(text):
        depth += (letter in "([{") - (letter in ")]}")
        if depth < 0:
            break
        if letter == "," and not depth:
            parts.append(text[start:place])
            start = place + 1
    if depth:
        raise InputError(f"the brackets in '{text[:60]}' do not match. {_FORM}")
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]
