"""A file or an Orange table, opened in the same way."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from Orange.data import Table

from orangecontrib.edm.api.tables import columns_in_order, text_column
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.sheet import Block, Sheet, open_sheet

_ROWS_AT_A_TIME = 50_000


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
