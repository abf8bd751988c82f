"""Moving columns into and out of Orange tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names

from orangecontrib.edm.core.tables.coded import Coded

Column = Sequence[Any] | np.ndarray
Columns = Mapping[Any, Column]  # keyed by name or by `Variable`

ROWS_AT_A_TIME = 8192  # copying objects holds up other threads, the window's among them


def make_table(name: str, columns: Columns) -> Table:
    """A table of results: numbers become features and text becomes string metas.

    Key a column by a `Variable` to choose its type yourself. Orange lists features apart from
    metas, so the order given is kept in `attributes["columns"]` for `columns_in_order`.
    """
    typed = {_variable(key, values): values for key, values in columns.items()}
    size = len(next(iter(typed.values())))
    features = [variable for variable in typed if variable.is_primitive()]
    texts = [variable for variable in typed if variable.is_string]
    table = Table.from_numpy(
        Domain(features, metas=texts),
        side_by_side([typed[variable] for variable in features], size, float),
        metas=side_by_side([typed[variable] for variable in texts], size, object),
        attributes={"columns": [variable.name for variable in typed]},
    )
    table.name = name
    return table


def whole_number(name: str) -> ContinuousVariable:
    return ContinuousVariable(name, number_of_decimals=0)


def columns_in_order(table: Table) -> list[Variable]:
    """The table's variables, in the order in which a reader should meet them."""
    domain = table.domain
    named = [domain[name] for name in table.attributes.get("columns", ()) if name in domain]
    return list(dict.fromkeys([*named, *domain.metas, *domain.class_vars, *domain.attributes]))


def with_metas(table: Table, columns: Columns, *, replace: bool = False) -> Table:
    """The table with further metas. Where a name is taken, they `replace` or else are renamed."""
    added = [_variable(key, values) for key, values in columns.items()]
    names, old = [variable.name for variable in added], table.domain.metas
    kept = [index for index, meta in enumerate(old) if not (replace and meta.name in names)]
    if not replace:
        names = get_unique_names(table.domain, names)
        added = [variable.copy(name=name) for variable, name in zip(added, names, strict=True)]
    metas = object_array(len(table), len(kept) + len(added))
    for start in range(0, len(table), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        metas[rows, : len(kept)] = table.metas[rows, kept]
        for index, values in enumerate(columns.values(), len(kept)):
            metas[rows, index] = np.asarray(values[rows], object)
    return replace_metas(table, [*(old[index] for index in kept), *added], metas)


def object_array(*shape: int) -> np.ndarray:
    """An array to fill. `np.empty` would fill it first, holding up all threads for seconds."""
    return np.nditer(
        [None],
        flags=["refs_ok", "zerosize_ok"],
        op_flags=[["writeonly", "allocate"]],
        op_dtypes=[object],
        order="C",
        itershape=shape,
    ).operands[0]


def replace_metas(table: Table, variables: Sequence[Variable], metas: np.ndarray) -> Table:
    """The same rows with other metas."""
    domain = Domain(table.domain.attributes, table.domain.class_vars, variables)
    result = Table.from_numpy(
        domain, table.X, table.Y, metas, table.W, dict(table.attributes), table.ids
    )
    result.name = table.name
    return result


def text_column(table: Table, column: Variable | str) -> Coded:
    """A string, categorical or numeric column as text. Missing values are empty."""
    variable = table.domain[column]
    values = table.get_column(variable)
    if variable.is_string:
        return Coded.of(values)
    distinct, codes = np.unique(values, return_inverse=True)
    texts = Coded.of(np.array([_as_text(variable, value) for value in distinct], dtype=object))
    return Coded(texts.codes[codes], texts.names)


def _as_text(variable: Variable, value: float) -> str:
    if np.isnan(value):
        return ""
    if variable.is_discrete or variable.is_time:
        return variable.str_val(value)
    return np.format_float_positional(value, trim="-")


def _variable(key: str | Variable, values: Column) -> Variable:
    if isinstance(key, Variable):
        return key
    # An array of strings would pad each to the longest, which can take gigabytes.
    if len(values) and isinstance(values[0], str):
        return StringVariable(key)
    kind = np.asarray(values).dtype.kind
    if kind in "iub":
        return whole_number(key)
    return ContinuousVariable(key) if kind == "f" else StringVariable(key)


def side_by_side(columns: Sequence[Column], size: int, dtype: type) -> np.ndarray:
    block: np.ndarray = np.empty((size, len(columns)), dtype=dtype)
    for index, values in enumerate(columns):
        block[:, index] = np.asarray(values, dtype)
    return block
