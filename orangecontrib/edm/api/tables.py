"""Moving columns into and out of Orange tables, and tables into and out of pandas.

Orange's own conversions leave out metas unless asked, put columns in another order, and guess that
text is a category or a date, which would turn a student named 2024-01 into a time.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)
from Orange.data.util import get_unique_names, get_unique_names_duplicates

from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.sheet import Block, Sheet, open_sheet
from orangecontrib.edm.core.words import counted

Column = Sequence[Any] | np.ndarray | Coded
Columns = Mapping[Any, Column]  # keyed by name or by `Variable`
TableLike: TypeAlias = Table | pd.DataFrame

#: Importing Orange makes pandas carry a frame's `orange_attributes`, in place of its `attrs`,
#: through filtering, sorting and joining. Under these keys they hold each column's part of the
#: domain, its role and how it is computed; and the table's own attributes.
_LAYOUT, _ATTRIBUTES = "Orange columns", "Orange attributes"
_PARTS = ("attributes", "class_vars", "metas")
_EPOCH = pd.Timestamp(0, tz="UTC")
_ROWS_AT_A_TIME = 50_000
_ROWS_IN_A_NOTEBOOK = 60  # as many as pandas shows in full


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


def as_categories(name: str, cells: Coded, values: Iterable[str]) -> tuple[Variable, Coded]:
    """Text as a categorical column with these values. Empty text is missing."""
    variable = DiscreteVariable(name, [value for value in values if value])
    places = positions(cells.names, np.array(variable.values, object))
    return variable, Coded(cells.codes, np.where(places < 0, np.nan, places))


def columns_in_order(table: Table) -> list[Variable]:
    """The table's variables, in the order in which a reader should meet them."""
    domain = table.domain
    named = [domain[name] for name in table.attributes.get("columns", ()) if name in domain]
    return list(dict.fromkeys([*named, *domain.metas, *domain.class_vars, *domain.attributes]))


def with_metas(table: Table, columns: Columns, *, replace: bool = False) -> Table:
    """The table with further metas. Where a name is taken, they `replace` or else are renamed."""
    added = [_variable(key, values) for key, values in columns.items()]
    names = [variable.name for variable in added]
    if replace:
        table = without_columns(table, names)
    else:
        names = get_unique_names(table.domain, names)
        added = [variable.copy(name=name) for variable, name in zip(added, names, strict=True)]
    metas = side_by_side([*table.metas.T, *columns.values()], len(table), object)
    domain = Domain(table.domain.attributes, table.domain.class_vars, [*table.domain.metas, *added])
    return with_domain(table, domain, table.X, metas)


def without_columns(table: Table, names: Collection[str]) -> Table:
    """The table without the features and metas of these names."""
    old = table.domain
    features, metas = (
        [v for v in part if v.name not in names] for part in (old.attributes, old.metas)
    )
    return table.transform(Domain(features, old.class_vars, metas))


def with_domain(table: Table, domain: Domain, features: np.ndarray, metas: np.ndarray) -> Table:
    """The same rows and target, with other features and metas."""
    result = Table.from_numpy(
        domain, features, table.Y, metas, table.W, dict(table.attributes), table.ids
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
    if isinstance(values, Coded):
        values = values.names
    # An array of strings would pad each to the longest, which can take gigabytes.
    if len(values) and isinstance(values[0], str):
        return StringVariable(key)
    kind = np.asarray(values).dtype.kind
    if kind in "iub":
        return whole_number(key)
    return ContinuousVariable(key) if kind == "f" else StringVariable(key)


def side_by_side(columns: Sequence[Column], size: int, dtype: type) -> np.ndarray:
    """The columns in one array, laid out column by column, as they are written and read."""
    block: np.ndarray = np.empty((size, len(columns)), dtype, order="F")
    for index, values in enumerate(columns):
        if isinstance(values, Coded):
            # Equal values share one object, which saves most of a large table's memory.
            block[:, index] = values.names.astype(dtype)[values.codes]
        else:
            block[:, index] = np.asarray(values, dtype)
    return block


def to_frame(table: TableLike) -> pd.DataFrame:
    """Any table as a data frame with all its columns, by their names and in their order.

    Functions that take a table take the frame too, also after it is filtered, sorted or joined.

    Examples
    --------
    >>> frame = to_frame(read_datashop(sample_path(), "Textbook"))
    >>> sorted(frame["First Attempt"].unique())
    ['correct', 'incorrect']
    """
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

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> as_table(to_frame(steps)).domain.class_var.name
    'First Attempt'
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


def _as_html(table: Table) -> str:
    """The first rows with their headings, and the number of all."""
    rows = to_frame(table[:_ROWS_IN_A_NOTEBOOK]).to_html(index=False, na_rep="", max_cols=40)
    return f"{rows}<p>{counted(len(table), 'row')}</p>"


# A notebook would show a table as lists of values without headings. A subclass of our own would not
# do, since Orange's Concatenate refuses tables of different classes.
if not hasattr(Table, "_repr_html_"):
    Table._repr_html_ = _as_html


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


def as_sheet(
    source: PathLike | Table,
    known: Iterable[str] = (),
    *,
    worksheet: str | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Open a file as `open_sheet` does, or a table, whose rows are numbered from 1."""
    if not isinstance(source, Table):
        return open_sheet(source, known, worksheet=worksheet, encoding=encoding)
    variables = columns_in_order(source)

    def blocks(columns: Sequence[int]) -> Iterator[Block]:
        for start in range(0, len(source), _ROWS_AT_A_TIME):
            rows = source[start : start + _ROWS_AT_A_TIME]
            arrays = [_block(text_column(rows, variables[column])) for column in columns]
            yield np.arange(len(rows)) + start + 1, arrays, start / len(source)

    name = "The data" if source.name in ("", "untitled") else source.name
    return Sheet(name, [variable.name for variable in variables], blocks)


def _block(text: Coded) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(text.codes, pa.array(map(str, text.names), pa.string()))
