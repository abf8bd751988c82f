"""A KC model as a reader meets it: a cell of KCs and a cell of opportunities for each step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.students.kcs import (
    SEPARATOR,
    StepKCs,
    count_opportunities,
    opportunity_cells,
    split_kcs,
)
from orangecontrib.edm.core.tables.coded import Coded, stable_order
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded


@dataclass(frozen=True)
class KCModel:
    """`fault` says why the model cannot be used. It stops no one from using the others."""

    kcs: Coded
    opportunities: Coded
    fault: str = ""

    @classmethod
    def counted(cls, kcs: Coded, students: Coded, order: np.ndarray) -> KCModel:
        parsed = StepKCs.parse(kcs)
        opportunities = count_opportunities(students.codes, parsed, order)
        return cls(kcs, opportunity_cells(parsed, opportunities))

    def take(self, rows: np.ndarray) -> KCModel:
        return KCModel(self.kcs.take(rows), self.opportunities.take(rows), self.fault)


def count_kcs(cells: Coded) -> int:
    return len({kc for cell in cells.names for kc in split_kcs(cell)})


def kc_cell(cells: Sequence[str]) -> str:
    """One cell that names each KC of these cells once."""
    if len(cells) == 1 and SEPARATOR not in cells[0]:
        return cells[0].strip()
    return SEPARATOR.join(dict.fromkeys(kc for cell in cells for kc in split_kcs(cell)))


def unite_columns(columns: Sequence[Coded]) -> Coded:
    """For each row, the KCs in any of the columns."""
    return joined(columns, kc_cell)


def unite_rows(groups: Groups, kcs: Coded) -> Coded:
    """For each group, the KCs in any of its rows."""
    return unite_columns([list_rows(groups, kcs, groups.varies(kcs.codes))])


def list_rows(groups: Groups, cells: Coded, varied: np.ndarray) -> Coded:
    """For each group, its first cell or, where `varied`, all its cells in one."""
    codes = cells.codes[groups.first].astype(np.int32)
    rows = np.flatnonzero(varied[groups.codes])
    rows = rows[stable_order(groups.codes[rows])]
    offsets = np.concatenate([[0], np.cumsum(groups.sizes()[varied])])
    texts = pa.array(cells.names, pa.string()).take(cells.codes[rows])
    lists = pc.binary_join(pa.LargeListArray.from_arrays(offsets, texts), SEPARATOR)
    distinct = lists.dictionary_encode()
    codes[varied] = len(cells.names) + distinct.indices.to_numpy()
    return recoded(codes, [*cells.names, *distinct.dictionary.to_pylist()])
