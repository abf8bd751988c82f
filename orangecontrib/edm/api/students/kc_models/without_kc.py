"""Bringing back the steps that a reader left out for having no KC."""

import pandas as pd
from Orange.data import Table

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.logs.step_table import NO_KC, REASON
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.folds import deal_groups
from orangecontrib.edm.core.tables.coded import positions


def with_skipped_steps(steps: Table, skipped: Table) -> Table:
    """The steps, and then those of the skipped rows that lack a KC and are of the same students."""
    student, order = (columns.require_column(steps.domain, role) for role in ("student", "order"))
    kc = columns.kc_columns(steps.domain)[0]
    if not all(name in skipped.domain for name in (REASON, student.name, order.name, kc.name)):
        raise InputError(
            "The answers without a skill must be the Skipped Rows of the reader that read the data."
        )
    ours, theirs = text_column(steps, student), text_column(skipped, student)
    wanted = (text_column(skipped, REASON).cells() == NO_KC) & text_column(skipped, kc).is_blank()
    wanted &= (positions(theirs.names, ours.names) >= 0)[theirs.codes]
    # An editor before this one may have brought some of them back already.
    wanted &= ~pd.Index(skipped.get_column(order)).isin(steps.get_column(order))
    if not wanted.any():
        return steps
    joined = Table.concatenate([steps, skipped[wanted].transform(steps.domain)])
    joined.name, joined.attributes = steps.name, dict(steps.attributes)
    _fill_folds(joined, columns.STUDENT_FOLD, "student", len(steps))
    _fill_folds(joined, columns.ITEM_FOLD, "item", len(steps))
    return joined


def _fill_folds(table: Table, name: str, role: str, first_new: int) -> None:
    """Test and Score drops a row with no fold, so new rows get that of their student or item."""
    column = columns.find_column(table.domain, role)
    if column is None or name not in table.domain or table.domain[name] not in table.domain.metas:
        return
    variable, groups = table.domain[name], text_column(table, column)
    folds = deal_groups(groups, folds=len(variable.values)).astype(float)
    folds[groups.codes[:first_new]] = table.get_column(variable)[:first_new]
    with table.unlocked(table.metas):
        place = table.domain.metas.index(variable)
        table.metas[first_new:, place] = folds[groups.codes[first_new:]]
