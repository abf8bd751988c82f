"""Between pandas data frames and Orange tables.

Orange's own conversions leave out metas unless asked, put columns in another order, and guess that
text is a category or a date, which would turn a student named 2024-01 into a time.
"""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)
from Orange.data.util import get_unique_names_duplicates

from orangecontrib.edm.api.tables import columns_in_order, side_by_side, whole_number
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT

TableLike: TypeAlias = Table | pd.DataFrame

#: Importing Orange makes pandas carry a frame's `orange_attributes`, in place of its `attrs`,
#: through filtering, sorting and joining. Under these keys they hold each column's part of the
#: domain, its role and how it is computed; and the table's own attributes.
_LAYOUT, _ATTRIBUTES = "Orange columns", "Orange attributes"
_PARTS = ("attributes", "class_vars", "metas")
_EPOCH = pd.Timestamp(0, tz="UTC")


def to_frame(table: TableLike) -> pd.DataFrame:
    """Any table as a data frame with all its columns, by their names and in their order."""
    table = as_table(table)
    variables = columns_in_order(table)
    frame = pd.DataFrame({each.name: _series(each, table.get_column(each)) for each in variables})
    layout = {
        each.name: (part, dict(each.attributes), each.compute_value)
        for part in _PARTS
        for each in getattr(table.domain, part)
    }
    kept = {_LAYOUT: layout, _ATTRIBUTES: dict(table.attributes)}
    object.__setattr__(frame, "orange_attributes", kept)
    return frame


def as_table(data: TableLike) -> Table:
    """A data frame as a table whose text stays text. Anything else is returned as it is.

    A frame that `to_frame` made gets back its target, its categories and its columns' roles.
    """
    if not isinstance(data, pd.DataFrame):
        return data
    kept = getattr(data, "orange_attributes", {})
    layout = kept.get(_LAYOUT, {})
    if any(name is not None and name not in data.columns for name in data.index.names):
        data = data.reset_index()
    names = get_unique_names_duplicates([str(name) or "Unnamed" for name in data.columns])
    parts: dict[str, list[tuple[Variable, np.ndarray]]] = {part: [] for part in _PARTS}
    for name, (_, series) in zip(names, data.items(), strict=True):
        part, attributes, compute_value = layout.get(name, ("attributes", {}, None))
        variable, values = _column(name, series.infer_objects(), is_target=part == "class_vars")
        if compute_value is not None:
            variable = variable.copy(compute_value=compute_value)
        variable.attributes.update(attributes)
        parts["metas" if variable.is_string else part].append((variable, values))
    domain = Domain(*([variable for variable, _ in part] for part in parts.values()))
    blocks = (
        side_by_side([values for _, values in part], len(data), kind)
        for part, kind in zip(parts.values(), (float, float, object), strict=True)
    )
    return Table.from_numpy(
        domain, *blocks, attributes=kept.get(_ATTRIBUTES, {}) | {"columns": names}
    )


def _series(variable: Variable, values: np.ndarray) -> Any:
    if variable.is_string:
        return values
    if variable.is_discrete:
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, list(variable.values))
    if variable.is_time:
        return pd.to_datetime(values, unit="s")
    if variable.number_of_decimals or not np.array_equal(values, np.round(values), equal_nan=True):
        return values
    # Counts are written as 12 and not as 12.000000, also where some are missing.
    if (np.abs(values) > LAST_EXACT_FLOAT).any():
        return values
    return pd.array(values, "Int64") if np.isnan(values).any() else values.astype(np.int64)


def _column(name: str, series: pd.Series, *, is_target: bool) -> tuple[Variable, np.ndarray]:
    kind = series.dtype.kind
    if kind in "biuf":
        # A float holds 15 digits, so longer identifiers would run into one another.
        if kind in "bf" or not (series.abs() > LAST_EXACT_FLOAT).any():
            variable = ContinuousVariable(name) if kind == "f" else whole_number(name)
            return variable, series.to_numpy(float, na_value=np.nan)
    elif kind == "M":
        seconds = (pd.to_datetime(series, utc=True) - _EPOCH).dt.total_seconds()
        return TimeVariable(name, have_date=1, have_time=1), seconds.to_numpy(float)
    elif is_target or isinstance(series.dtype, pd.CategoricalDtype):
        coded = series.astype("category").cat
        variable = DiscreteVariable(name, [str(value) for value in coded.categories])
        return variable, np.where(coded.codes < 0, np.nan, coded.codes)
    codes, distinct = pd.factorize(series)
    return StringVariable(name), np.array([*map(str, distinct), ""], object)[codes]
