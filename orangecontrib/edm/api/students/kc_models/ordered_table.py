"""A step table in the order of practice, and the columns of it that a KC may be split by."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.students.coding import coded_items
from orangecontrib.edm.api.tables import TableLike, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import COUNTS, DURATIONS, PLACE_HEADINGS, TIMES
from orangecontrib.edm.core.logs.step_log import Places
from orangecontrib.edm.core.students.kc_models.log import FactorColumn, Factors, PracticeLog
from orangecontrib.edm.core.students.kcs import SEPARATOR, in_practice_order, opportunity_cells
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded, same_text
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

# These give the outcome away, or say nothing about the step.
_NEVER = {*COUNTS, *DURATIONS, *TIMES, columns.PRACTICE, columns.STUDENT_FOLD, columns.ITEM_FOLD}
_OF_THE_ATTEMPT = "student", "order", "opportunity", "score", "time", "answer", "skill"
_FIRST_LOOK = 5000  # rows, which show of most columns that they vary within a step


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
            rows = rows[~cells.is_blank()[rows]]
            if len(data) and not len(rows):
                raise InputError(f"No answer has a skill in '{covered_by}'. Choose another model.")
        items = step_names(data) or same_text("(all steps)", len(data))
        return cls(data, rows, PracticeLog(students, correct, items).take(rows))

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
        wanted = wanted.strip()
        name, number = wanted, 1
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


def factor_columns(steps: TableLike) -> list[str]:
    """The columns that give factors: KC models, places in the course and step-level columns.

    A step-level column has one value for all the rows of a step, and several for some student. So
    where students have steps of their own, their names cannot become those of KCs.

    Examples
    --------
    >>> factor_columns(read_datashop(sample_path(), "Textbook"))[:2]
    ['KC (Textbook)', 'KC (Topics)']
    """
    steps = columns.as_step_table(steps)
    domain = steps.domain
    models = [*map(columns.kc_heading, columns.kc_model_names(domain))]
    item = columns.find_column(domain, "item")
    places = [name for name in PLACE_HEADINGS if name in domain] + ([item.name] if item else [])
    items, own = step_names(steps), []
    # Where steps hardly repeat, even a count of errors would pass for a trait of the step.
    if items is not None and 0 < 2 * len(items.names) <= len(steps):
        others = [each for each in (*domain.metas, *domain.attributes) if not is_bookkeeping(each)]
        others = [each for each in others if each.name not in (*models, *places)]
        groups = Groups.by(items.codes)
        top, top_groups = steps[:_FIRST_LOOK], Groups.by(items.codes[:_FIRST_LOOK])
        students = Groups.by(text_column(steps, columns.require_column(domain, "student")).codes)
        for variable in others:
            if not top_groups.varies(text_column(top, variable).codes).any():
                cells = text_column(steps, variable)
                if students.varies(cells.codes).any() and not groups.varies(cells.codes).any():
                    own.append(variable.name)
    return list(dict.fromkeys([*models, *own, *places]))


def column_names(steps: Table, names: Collection[str]) -> list[str]:
    """The columns meant by some names, which may be those of KC models."""
    found = []
    for name in [names] if isinstance(names, str) else names:
        found.append(columns.kc_heading(name) if columns.kc_heading(name) in steps.domain else name)
        if found[-1] not in steps.domain:
            raise InputError(
                f"The data has no skill model or column '{name}'. Its factors are: "
                f"{listed(factor_columns(steps), most=100)}."
            )
    return found


def read_factors(ordered: OrderedTable, names: Sequence[str]) -> Factors:
    """Where two columns divide a KC alike, the earlier one gives the split its name."""
    models = {*map(columns.kc_heading, columns.kc_model_names(ordered.data.domain))}
    sources = []
    for name in names:
        variable = ordered.data.domain[name]
        if variable in ordered.data.domain.class_vars or is_bookkeeping(variable):
            raise InputError(f"'{name}' is about the attempt, not the step, so it is no factor.")
        cells = ordered.column(variable)
        if name == columns.HIERARCHY:
            cells = recoded(cells.codes, map(_levels, cells.names))
        sources.append(FactorColumn(name, cells, name in models or name == columns.HIERARCHY))
    return Factors.of(sources, len(ordered.log))


def is_bookkeeping(variable: Variable) -> bool:
    """Whether a column records who answered, when or how well, or is counted from that."""
    return (
        variable.name in (*_NEVER, columns.STUDENT, columns.ORDER, columns.SCORE, columns.ANSWER)
        or variable.name == columns.SKILL  # It only repeats the active KC model.
        or variable.name.startswith(("Opportunity (", "Predicted Error Rate"))
        or variable.attributes.get(columns.ROLE) in _OF_THE_ATTEMPT
    )


def _levels(hierarchy: str) -> str:
    """Each level of "Unit 1, Section 2" alone, and each with those above it."""
    levels = hierarchy.split(", ")
    return SEPARATOR.join([*levels, *accumulate(levels, "{}, {}".format)])
