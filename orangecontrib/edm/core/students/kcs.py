"""Which knowledge components (KCs) each step needs, and how often they were practised."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded, stable_order
from orangecontrib.edm.core.tables.groups import starts_run
from orangecontrib.edm.core.words import counted

SEPARATOR = "~~"
MOST_OUT_OF_ORDER = 0.05  # as a share; DataShop's own ties put a few steps out of order


def split_kcs(cell: str) -> list[str]:
    """The KCs that a cell names, each once."""
    return [name for name in dict.fromkeys(map(str.strip, cell.split(SEPARATOR))) if name]


@dataclass(frozen=True)
class StepKCs:
    """The KCs of each step, as a flat list of entries: one entry for each KC of each step.

    Attributes
    ----------
    names : the KCs, sorted.
    cell : for each step, a number that is equal only for steps that list the same KCs.
    counts : for each step, how many entries it has.
    codes : for each entry, its KC's place in `names`.
    """

    names: np.ndarray
    cell: np.ndarray
    counts: np.ndarray
    codes: np.ndarray

    @classmethod
    def parse(cls, cells: Coded) -> StepKCs:
        """Read cells such as ``area~~perimeter``. An empty cell has no KC."""
        # This is `split_kcs` for all the cells at once, which is several times quicker.
        lists = pc.split_pattern(pa.array(cells.names, pa.large_string()), SEPARATOR)
        texts, cell = pc.utf8_trim_whitespace(lists.flatten()), lists.value_parent_indices()
        is_named = pc.not_equal(texts, "")
        found, cell = texts.filter(is_named).dictionary_encode(), cell.filter(is_named).to_numpy()
        by_name = pc.sort_indices(found.dictionary).to_numpy()
        codes = np.argsort(by_name).astype(np.int32)[found.indices.to_numpy()]
        is_first = ~pd.Index(cell * len(by_name) + codes).duplicated()
        sizes = np.bincount(cell[is_first], minlength=len(lists)).astype(np.int32)
        names = found.dictionary.take(by_name).to_numpy(zero_copy_only=False)
        entries = list_entries(sizes, cells.codes)
        return cls(names, cells.codes, sizes[cells.codes], codes[is_first][entries])

    @cached_property
    def steps(self) -> np.ndarray:
        """For each entry, its step."""
        return np.repeat(np.arange(len(self.counts), dtype=np.int32), self.counts)

    def sum_by_step(self, by_entry: np.ndarray) -> np.ndarray:
        return np.bincount(self.steps, by_entry, len(self.counts))

    def mean_by_step(self, by_entry: np.ndarray) -> np.ndarray:
        """Zero for a step with no KC."""
        return self.sum_by_step(by_entry) / np.maximum(self.counts, 1)

    @cached_property
    def _ends(self) -> np.ndarray | None:
        """Where each step's entries end; None if every step has one."""
        return None if (self.counts == 1).all() else np.cumsum(self.counts)

    def entries_of(self, rows: np.ndarray) -> np.ndarray:
        """The entries of the steps at the given indices, in turn."""
        return rows if self._ends is None else _entries(self._ends[rows], self.counts[rows])

    def take(self, rows: np.ndarray) -> tuple[StepKCs, np.ndarray]:
        """The steps at the given indices, without unused KCs, and the entries that they had."""
        entries = self.entries_of(rows)
        kcs = Coded(self.codes, self.names).take(entries)
        return StepKCs(kcs.names, self.cell[rows], self.counts[rows], kcs.codes), entries


def in_practice_order(students: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
    """Rows by student code, and then by rising `order`. Ties, or no order, stay as they stand."""
    if order is None:
        return stable_order(students)
    rows = np.argsort(order, kind="stable")
    return rows[stable_order(students[rows])]


def count_opportunities(
    students: np.ndarray, kcs: StepKCs, order: np.ndarray | None = None
) -> np.ndarray:
    """For each entry, which opportunity it is for that student on that KC, from 1."""
    entries = kcs.entries_of(in_practice_order(students, order))
    entries = entries[stable_order(kcs.codes[entries])]

    is_first = starts_run(kcs.codes[entries], students[kcs.steps[entries]])
    place = np.arange(len(entries), dtype=np.int32)
    opportunities = np.empty(len(entries), dtype=np.int32)
    opportunities[entries] = place - np.maximum.accumulate(place * is_first) + 1
    return opportunities


def is_out_of_order(students: np.ndarray, kcs: StepKCs, opportunities: np.ndarray) -> bool:
    """Whether the steps, as they stand, contradict their opportunities."""
    runs = students[kcs.steps].astype(np.int64) * len(kcs.names) + kcs.codes
    order = np.argsort(runs, kind="stable")
    rises = np.diff(opportunities[order])[np.diff(runs[order]) == 0]
    return bool(np.count_nonzero(rises < 0) > MOST_OUT_OF_ORDER * len(rises))


def opportunity_cells(kcs: StepKCs, opportunities: np.ndarray) -> Coded:
    """Write each step's opportunities as a cell such as ``1~~3``."""
    offsets = np.concatenate([[0], np.cumsum(kcs.counts)])
    texts = pa.LargeListArray.from_arrays(offsets, pa.array(opportunities).cast(pa.string()))
    cells = pc.binary_join(texts, SEPARATOR).dictionary_encode()
    return Coded(cells.indices.to_numpy(), cells.dictionary.to_numpy(zero_copy_only=False))


def parse_opportunities(cells: Coded, kcs: StepKCs, column: str) -> np.ndarray:
    """For each entry of `kcs`, its opportunity, from cells such as ``1~~3``."""
    lists = pc.split_pattern(pa.array(cells.names, pa.large_string()), SEPARATOR)
    texts = pc.utf8_trim_whitespace(lists.flatten())
    is_count = pc.match_substring_regex(texts, r"^[1-9]\d{0,8}(\.0*)?$")
    numbers = pc.if_else(is_count, texts, "0").cast(pa.float64()).to_numpy().astype(np.int32)
    sizes = pc.list_value_length(lists).to_numpy()

    has_kc = kcs.counts > 0
    wrong = np.flatnonzero(has_kc & (sizes[cells.codes] != kcs.counts))
    if not len(wrong):
        opportunities = numbers[list_entries(sizes, cells.codes[has_kc])]
        if opportunities.all():
            return opportunities
        wrong = kcs.steps[opportunities == 0]
    row = wrong[0]
    raise InputError(
        f"KCs and opportunities do not pair up in row {row + 1}: it has "
        f"{counted(kcs.counts[row], 'skill')}, "
        f"and '{column}' holds '{cells.names[cells.codes[row]]}'. Each KC needs one whole number, "
        "from 1 up. Recount the opportunities with the Step Log widget."
    )


def list_entries(sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Indices into a flat run of lists with the given sizes, for the chosen lists in turn."""
    return chosen if (sizes == 1).all() else _entries(np.cumsum(sizes)[chosen], sizes[chosen])


def _entries(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    entries = np.repeat(ends - np.cumsum(sizes), sizes)
    entries += np.arange(len(entries))
    return entries
