"""Tests on one column of a table of numbers. A missing value passes none."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_THRESHOLDS = 32

_OPERATORS = {"==": operator.eq, "!=": operator.ne, "<=": operator.le, ">=": operator.ge}
_BLOCK_CELLS = 1 << 22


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
    holds = np.zeros((len(conditions), len(rows)), bool)
    step = max(1, _BLOCK_CELLS // max(values.shape[1], len(conditions), 1))
    for op, compare in _OPERATORS.items():
        chosen = [index for index, each in enumerate(conditions) if each.op == op]
        columns = [conditions[index].column for index in chosen]
        bounds = np.array([conditions[index].value for index in chosen])[:, None]
        for start in range(0, len(rows) if chosen else 0, step):
            cells = values[rows[start : start + step]].T[columns]
            holds[chosen, start : start + step] = compare(cells, bounds) & ~np.isnan(cells)
    return holds.T


def numeric_conditions(column: int, values: np.ndarray) -> list[Condition]:
    """Bounds halfway between neighbouring values, spread evenly over the examples."""
    values = np.sort(values[np.isfinite(values)])
    steps = np.flatnonzero(values[1:] > values[:-1])
    if len(steps) > MAX_THRESHOLDS:
        quantiles = np.linspace(0, len(values), MAX_THRESHOLDS + 2)[1:-1]
        steps = np.unique(steps[np.searchsorted(steps[:-1], quantiles)])
    middles = [float(f"{middle:.14g}") for middle in values[steps] / 2 + values[steps + 1] / 2]
    return [Condition(column, op, middle) for middle in middles for op in ("<=", ">=")]
