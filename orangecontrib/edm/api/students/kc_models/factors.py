"""The columns of a step table that a KC may be split by."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from Orange.data import Table, Variable

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.frames import TableLike
from orangecontrib.edm.api.students.kc_models.ordered_table import OrderedTable, step_names
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import COUNTS, DURATIONS, PLACE_HEADINGS, TIMES
from orangecontrib.edm.core.students.kc_models.factors import FactorColumn, Factors
from orangecontrib.edm.core.students.kcs import SEPARATOR
from orangecontrib.edm.core.tables.groups import Groups, recoded
from orangecontrib.edm.core.tables.sheet import listed

# These give the outcome away, or say nothing about the step.
_NEVER = {*COUNTS, *DURATIONS, *TIMES, columns.PRACTICE, columns.STUDENT_FOLD, columns.ITEM_FOLD}
_FIRST_LOOK = 5000  # rows, which show of most columns that they vary within a step


def factor_columns(steps: TableLike) -> list[str]:
    """The columns that give factors: KC models, places in the course and step-level columns.

    A step-level column has one value for all the rows of a step, and several for some student. So
    where students have steps of their own, their names cannot become those of KCs.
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
        top, groups = steps[:_FIRST_LOOK], Groups.by(items.codes)
        top_groups = Groups.by(items.codes[:_FIRST_LOOK])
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
        variable.name in (*_NEVER, columns.STUDENT, columns.ORDER, columns.SCORE)
        or variable.name.startswith(("Opportunity (", "Predicted Error Rate"))
        or variable.attributes.get(columns.ROLE) in ("student", "order", "opportunity", "score")
    )


def _levels(hierarchy: str) -> str:
    """Each level of "Unit 1, Section 2" alone, and each with those above it."""
    levels = hierarchy.split(", ")
    return SEPARATOR.join([*levels, *accumulate(levels, "{}, {}".format)])
