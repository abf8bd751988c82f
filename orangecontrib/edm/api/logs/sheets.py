"""A file or an Orange table, opened in the same way."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from Orange.data import Table

from orangecontrib.edm.api.tables import columns_in_order, text_column
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.sheet import Block, Sheet, open_sheet


def as_sheet(
    source: PathLike | Table, known: Iterable[str] = (), *, worksheet: str | None = None
) -> Sheet:
    """Open a file as `open_sheet` does, or a table, whose rows are numbered from 1."""
    if not isinstance(source, Table):
        return open_sheet(source, known, worksheet=worksheet)
    variables = columns_in_order(source)

    def blocks(columns: Sequence[int]) -> Iterator[Block]:
        texts = (text_column(source, variables[column]) for column in columns)
        arrays = [
            pa.DictionaryArray.from_arrays(text.codes, pa.array(map(str, text.names), pa.string()))
            for text in texts
        ]
        yield np.arange(1, len(source) + 1), arrays, 1.0

    name = "The data" if source.name in ("", "untitled") else source.name
    return Sheet(name, [variable.name for variable in variables], blocks)
