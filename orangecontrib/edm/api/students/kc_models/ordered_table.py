"""A step table in the order of practice, so that opportunities can be counted afresh."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.students.coding import coded_items
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import PLACE_HEADINGS
from orangecontrib.edm.core.logs.step_log import Places
from orangecontrib.edm.core.students.kc_models.log import PracticeLog
from orangecontrib.edm.core.students.kcs import in_practice_order, opportunity_cells
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.words import counted


@dataclass(frozen=True)
class OrderedTable:
    """Row i of `log` is row `rows[i]` of `data`."""

    data: Table
    rows: np.ndarray
    log: PracticeLog

    @classmethod
    def of(cls, data: Table, covered_by: str | None = None) -> OrderedTable:
        """All the rows, or those that have a KC in the named model."""
        students = text_column(data, columns.require_column(data.domain, "student"))
        correct = columns.read_outcomes(data)
        # By name, so that shuffling the table changes nothing.
        place, names = pd.factorize(students.names, sort=True)
        students = Coded(place[students.codes], names)
        rows = in_practice_order(students.codes, columns.practice_order(data))
        if covered_by is not None:
            cells = text_column(data, columns.kc_columns(data.domain, covered_by)[0])
            if len(rows) and not len(rows := rows[~cells.is_blank()[rows]]):
                raise InputError(f"No answer has a skill in '{covered_by}'. Choose another model.")
        return cls(data, rows, PracticeLog(students, correct).take(rows))

    def column(self, column: Variable | str) -> Coded:
        return text_column(self.data, column).take(self.rows)

    def kc_cells(self, model: str) -> Coded:
        return self.column(columns.kc_columns(self.data.domain, model)[0])

    def recount_note(self, model: str, steps: Steps) -> str:
        """Says so if the table's opportunities are not those of `steps`, counted afresh."""
        kcs, opportunities = columns.read_kcs(self.data, model)
        kcs, entries = kcs.take(self.rows)
        changed = len(np.unique(kcs.steps[opportunities[entries] != steps.opportunities]))
        if not changed:
            return ""
        return (
            f"Counted afresh, the number of the try changes for {counted(changed, 'answer')}, as "
            "when rows are left out or out of order. Every score here uses the new counts."
        )

    def with_model(self, name: str, cells: Coded, steps: Steps) -> Table:
        """The whole table with the columns of a new KC model, which is not yet active."""

        def in_table_order(column: Coded) -> Coded:
            codes = np.full(len(self.data), len(column.names))
            codes[self.rows] = column.codes
            return recoded(codes, [*column.names, ""])

        opportunities = opportunity_cells(steps.kcs, steps.opportunities)
        return columns.add_kc_model(self.data, name, *map(in_table_order, (cells, opportunities)))

    def new_model_name(self, wanted: str) -> str:
        """A name that replaces none of the table's models."""
        name, number = (wanted := wanted.strip()), 1
        if not name:
            raise InputError("The new skill model has no name. Type one.")
        while columns.kc_heading(name) in self.data.domain:
            number += 1
            name = f"{wanted} {number}"
        return name


def places_of(data: Table) -> Places:
    found = (text_column(data, name) if name in data.domain else None for name in PLACE_HEADINGS)
    return Places(*found)


def step_names(data: Table) -> Coded | None:
    """For each row, the name of its step, if the table tells steps apart."""
    items = coded_items(data)
    return places_of(data).items() if items is None else items
