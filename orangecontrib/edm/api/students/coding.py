"""From a step table to the coded steps that the core works on."""

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.steps import find_column, read_kcs, read_outcomes, require_column
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded


def coded_steps(data: Table, kc_model: str | None = None, *, outcomes: bool = True) -> Steps:
    """A step for each row, under the named or active KC model."""
    students = text_column(data, require_column(data.domain, "student"))
    correct = read_outcomes(data) if outcomes else np.full(len(data), np.nan)
    return Steps(students, *read_kcs(data, kc_model), correct)


def coded_items(data: Table) -> Coded | None:
    column = find_column(data.domain, "item")
    return None if column is None else text_column(data, column)
