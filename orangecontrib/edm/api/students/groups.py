"""The columns of a step table that form groups, such as conditions, or describe students."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from Orange.data import Table
from Orange.misc.collections import natural_sorted

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.students.kc_models.ordered_table import is_bookkeeping
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.students.models.iafm.model import FEWEST_STUDENTS
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

MOST_GROUPS = len(COLORS)
MOST_TRAITS = 30  # Each costs as much as a group.
USUAL_COLUMN = re.compile(r"(?i)condition( name| \(.*\))?|treatment|arm")
MISSING = "?", "na", "n/a", "#n/a", "nan", "null"  # "none" and "-" may well name a condition
SAMPLED_ROWS = 1000


def split_columns(steps: Table) -> dict[str, list[str]]:
    """The columns that hold a few values, each with its values, by a sample of the rows."""
    sample, found = _sample(steps), {}
    for variable in (*steps.domain.metas, *steps.domain.attributes):
        may_split = variable.name == columns.STUDENT or not is_bookkeeping(variable)
        # Several spellings may make one group.
        if may_split and len(pd.unique(sample.get_column(variable))) <= 4 * MOST_GROUPS:
            names = [*filter(None, read_groups(sample, variable.name).names)]
            if 1 < len(names) <= MOST_GROUPS:
                found[variable.name] = names
    return found


def group_columns(steps: Table) -> dict[str, list[str]]:
    """Those of the `split_columns` that hold neither skills nor a name for each student."""
    student = columns.find_column(steps.domain, "student")
    students = 0 if student is None else len(pd.unique(steps.get_column(student)))
    return {
        column: names
        for column, names in split_columns(steps).items()
        if len(names) < students and not column.startswith("KC (")
    }


def trait_columns(steps: Table) -> list[str]:
    """The columns that say something of each student, by a sample of the rows."""
    student, sample = columns.find_column(steps.domain, "student"), _sample(steps)
    if student is None:
        return []
    students = text_column(sample, student)
    others = (
        each for each in (*steps.domain.metas, *steps.domain.attributes) if not is_bookkeeping(each)
    )
    return [each.name for each in others if _is_trait(text_column(sample, each), students)]


def _is_trait(cells: Coded, students: Coded) -> bool:
    """A few students may have changed class."""
    return len(cells.names) > 1 and Groups.by(students.codes).varies(cells.codes).mean() < 0.5


def _sample(steps: Table) -> Table:
    rows = np.random.default_rng(0).choice(len(steps), min(len(steps), SAMPLED_ROWS), replace=False)
    return steps[np.sort(rows)]


def read_traits(data: Table, names: Sequence[str], students: Coded) -> pd.DataFrame:
    """A row for each student: a number as it is, and 0 or 1 for each category but the first."""
    traits: dict[str, pd.Series] = {}
    for name in names:
        if name not in data.domain or not _is_trait(read_groups(data, name), students):
            raise InputError(
                f"Cannot adjust for '{name}': that takes a column with one value for each student. "
                f"The data has {listed(trait_columns(data)) or 'none'}. The reader widgets can "
                "keep more columns."
            )
        cells = read_groups(data, name)
        numbers = as_numbers([text.removesuffix("%") for text in cells.names])
        # Marks such as "abs" among numbers are missing values. Classes 1, 2 and 3 are no numbers.
        is_number = np.isfinite(numbers).mean() > 0.5 and not data.domain[name].is_discrete
        is_number &= data.domain[name] != columns.find_column(data.domain, "class")
        values = pd.Series(numbers[cells.codes] if is_number else cells.cells())
        own = values.where(values != "").groupby(students.codes).first()
        traits |= {name: own} if is_number else _categories(name, own)
    return pd.DataFrame({name: own.to_numpy() for name, own in traits.items()}, students.names)


def _categories(name: str, values: pd.Series) -> dict[str, pd.Series]:
    sizes = values.value_counts().sort_index()
    if len(sizes) > MOST_TRAITS or sizes.min() < FEWEST_STUDENTS:
        raise InputError(
            f"Cannot adjust for '{name}': it has {counted(len(sizes), 'value')}, of which the "
            f"rarest has {counted(sizes.min(), 'student')}. At most {MOST_TRAITS} are allowed, "
            f"with {FEWEST_STUDENTS} students each. Merge some with Edit Domain."
        )
    return {
        f"{name} = {each}": (values == each).where(values.notna()).astype(float)
        for each in sizes.index[1:]
    }


def usual_group_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if USUAL_COLUMN.fullmatch(name)), None)


def checked_groups(data: Table, column: str, reference: str | None = None) -> Coded:
    """Each row's group. The `reference` is the first of the names."""
    if column not in data.domain:
        raise InputError(
            f"The data has no column '{column}'. Its columns of groups are: "
            f"{listed(group_columns(data)) or 'none'}. The reader widgets can keep more columns."
        )
    groups = read_groups(data, column)
    names = [name for name in groups.names if name]
    if len(data) and not 0 < len(names) <= MOST_GROUPS:
        raise InputError(
            f"'{column}' has {counted(len(names), 'value')}, and 2 to {MOST_GROUPS} groups can be "
            "compared. Choose a column such as Condition, or make groups with Discretize or Edit "
            "Domain."
        )
    if reference is None:
        return groups
    wanted = f"{reference:g}" if isinstance(reference, float) else str(reference).strip()
    first = [name for name in names if name.casefold() == wanted.casefold()]
    if not first:
        raise InputError(f"'{column}' has no group '{wanted}'. Its groups are: {listed(names)}.")
    return read_groups(data, column, first)


def read_groups(data: Table, column: str, known: Iterable[str] = ()) -> Coded:
    """The `known` names come first. Then categories keep their order, and text is sorted.

    Letter case makes no new group, and a spelling of "missing" makes none at all.
    """
    cells = text_column(data, column)
    names = ["" if name.strip().casefold() in MISSING else name.strip() for name in cells.names]
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name.casefold(), name)
    keys = natural_sorted(spellings) if data.domain[column].is_string else spellings
    ordered = {name.casefold(): name for name in known}
    for key in keys:
        ordered.setdefault(key, spellings[key])
    place = {key: index for index, key in enumerate(ordered)}
    codes = np.array([place[name.casefold()] for name in names], dtype=np.intp)
    return Coded(codes[cells.codes], np.array([*ordered.values()], dtype=object))
