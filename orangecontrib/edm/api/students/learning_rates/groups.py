"""The column of a step table that puts steps into groups, such as conditions."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np
import pandas as pd
from Orange.data import Table

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.students.kc_models.factors import is_bookkeeping
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.models.iafm.groups import MOST_GROUPS, GroupedSteps
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.sheet import listed

USUAL_COLUMNS = "condition", "condition name", "treatment", "arm"
SAMPLED_ROWS = 3000


def group_columns(steps: Table) -> dict[str, list[str]]:
    """The columns that hold a few groups, each with its groups' names, by a sample of the rows.

    A column with a value for each student holds their names, and is left out.
    """
    if (student := columns.find_column(steps.domain, "student")) is None:
        return {}
    rows = np.random.default_rng(0).choice(len(steps), min(len(steps), SAMPLED_ROWS), replace=False)
    sample, found = steps[np.sort(rows)], {}
    most = min(len(text_column(sample, student).names) - 1, MOST_GROUPS)
    for variable in (*steps.domain.metas, *steps.domain.attributes):
        if is_bookkeeping(variable) or variable.name.startswith("KC ("):
            continue
        if len(pd.unique(sample.get_column(variable))) <= 4 * MOST_GROUPS:
            names = [name for name in _groups(sample, variable.name).names if name]
            if 1 < len(names) <= most:
                found[variable.name] = names
    return found


def usual_group_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if name.casefold() in USUAL_COLUMNS), None)


def with_groups(steps: Steps, data: Table, column: str, reference: str | None) -> GroupedSteps:
    """The table's steps, with their groups. `reference` is put first."""
    if column not in data.domain:
        raise InputError(
            f"The data has no column '{column}'. Its columns of groups are: "
            f"{listed(group_columns(data)) or 'none'}. The reader widgets can keep more columns."
        )
    groups = _groups(data, column, reference)
    names = [name for name in groups.names if name]
    if len(data) and not 0 < len(names) <= MOST_GROUPS:
        raise InputError(
            f"'{column}' has {len(names):,} values, and 2 to {MOST_GROUPS} groups can be compared. "
            "Choose a column such as Condition, or make groups with Discretize or Edit Domain."
        )
    return GroupedSteps(**{f.name: getattr(steps, f.name) for f in fields(Steps)}, groups=groups)


def _groups(data: Table, column: str, reference: str | None = None) -> Coded:
    """Categories keep their order, and other values are sorted. Letter case makes no new group."""
    variable, cells = data.domain[column], text_column(data, column)
    names = [name.strip() for name in cells.names]
    spellings: dict[str, str] = {}
    for name in sorted(names, key=str.casefold) if variable.is_string else names:
        spellings.setdefault(name.casefold(), name)
    keys = sorted(spellings, key=lambda key: key != str(reference).casefold())
    place = {key: index for index, key in enumerate(keys)}
    codes = np.array([place[name.casefold()] for name in names], dtype=np.intp)
    return Coded(codes[cells.codes], np.array([spellings[key] for key in keys], dtype=object))
