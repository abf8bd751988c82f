"""The step table: its column names, and how to find them in a table that users have changed.

A column is found by the role in its `attributes`, which survives renaming, then by its usual name.
"""

import re

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable

from orangecontrib.edm.api.tables import (
    TableLike,
    as_categories,
    as_table,
    text_column,
    with_domain,
    with_metas,
    without_columns,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import PLACE_HEADINGS, STUDENT, own_models
from orangecontrib.edm.core.logs.step_log import ANSWER, CLASS, QUESTION_TEXT, QUIZ, TIME
from orangecontrib.edm.core.students.kcs import (
    StepKCs,
    is_out_of_order,
    parse_opportunities,
    split_kcs,
)
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, are_distinct, recoded
from orangecontrib.edm.core.words import natural_key

OUTCOME = "First Attempt"
OUTCOME_VALUES = ("incorrect", "correct")
PRACTICE = "Earlier Opportunities"  # the one feature: the mean over the step's active KCs
HIERARCHY, PROBLEM, STEP = PLACE_HEADINGS
ITEM = "Item"
ORDER = "Practice Order"
STUDENT_FOLD = "Student Fold"
ITEM_FOLD = "Item Fold"
SCORE = "Score"  # the share of full marks
SKILL = "Skill"  # the active KCs again, as categories, which Orange's own widgets need

# The roles are those of `USUAL_NAMES`, and "kc" and "opportunity" for the active KC model.
ROLE = "edm-role"
DETAIL_NAMES = {"time": TIME, "quiz": QUIZ, "class": CLASS, "answer": ANSWER, "text": QUESTION_TEXT}
USUAL_NAMES = {
    "student": STUDENT,
    "item": ITEM,
    "order": ORDER,
    "score": SCORE,
    "skill": SKILL,
    **DETAIL_NAMES,
}
_MOST_SKILLS_LISTED = 500  # a longer list is of no use in Pivot Table or Select Rows
_KC_HEADING = re.compile(r"KC \((.*)\)", re.DOTALL)
READER_HINT = (
    "Read the data with the DataShop Reader or Step Log widget or, in a script, with read_datashop "
    "or read_step_log, which also takes a DataFrame."
)


def kc_heading(model: str) -> str:
    return f"KC ({model})"


def opportunity_heading(model: str) -> str:
    return f"Opportunity ({model})"


def with_role(variable: Variable, role: str | None) -> Variable:
    """A copy of the variable with this role, or with none."""
    marked = variable.copy(compute_value=variable.compute_value)
    marked.attributes.pop(ROLE, None)
    if role:
        marked.attributes[ROLE] = role
    return marked


def find_column(domain: Domain, role: str) -> Variable | None:
    for variable in (*domain.metas, *domain.attributes):
        if variable.attributes.get(ROLE) == role:
            return variable
    name = USUAL_NAMES.get(role)
    return domain[name] if name and name in domain else None


def require_column(domain: Domain, role: str) -> Variable:
    variable = find_column(domain, role)
    if variable is None:
        raise InputError(f"The data has no {role} column ('{USUAL_NAMES[role]}'). {READER_HINT}")
    return variable


def read_labels(steps: Table, role: str) -> Coded | None:
    """Each step's "quiz", "class", "answer" or question "text"; None without such a column."""
    column = find_column(steps.domain, role)
    return None if column is None else text_column(steps, column)


def read_times(steps: Table) -> np.ndarray | None:
    """Each step's time in seconds since 1970, or NaN; None if no step has one."""
    column = find_column(steps.domain, "time")
    if column is None or not column.is_time:
        return None
    seconds = steps.get_column(column).astype(float)
    return None if np.isnan(seconds).all() else seconds


def read_quizzes(steps: Table) -> Coded | None:
    """Each step's quiz, with the names in the order in which the quizzes were taken."""
    quizzes = read_labels(steps, "quiz")
    if quizzes is None:
        return None
    starts = pd.Series(practice_order(steps)).groupby(quizzes.codes).median()
    ordered = np.argsort(starts.to_numpy(), kind="stable")
    return Coded(np.argsort(ordered)[quizzes.codes], quizzes.names[ordered])


def kc_model_names(domain: Domain) -> list[str]:
    """The KC models that the table has a column for."""
    matches = (_KC_HEADING.fullmatch(each.name) for each in (*domain.metas, *domain.attributes))
    return [match[1] for match in matches if match]


def active_kc_model(domain: Domain) -> str:
    """The name of the KC model that learners use unless told otherwise."""
    marked = find_column(domain, "kc")
    if marked is not None:
        return _model_name(marked)
    names = kc_model_names(domain)
    if not names:
        raise InputError(f"The data has no KC column, such as 'KC (Default)'. {READER_HINT}")
    if find_column(domain, "opportunity") is not None:
        raise InputError(
            f"The column of the chosen KC model is gone (the data has: {', '.join(names)}). "
            "Keep it in Select Columns, or choose another model in the DataShop Reader."
        )
    own = own_models(names)
    if len(own) > 1:
        raise InputError(
            f"The data does not say which of its KC models to use ({', '.join(names)}). Keep one "
            "in Select Columns or, if it is a saved table, open it with the DataShop Reader. In a "
            "script, choose one with use_kc_model."
        )
    return own[0]


def kc_columns(domain: Domain, model: str | None = None) -> tuple[Variable, Variable]:
    """The KC and opportunity columns of the named model, or of the active one."""
    model = active_kc_model(domain) if model is None else model
    kc, opportunity = find_column(domain, "kc"), find_column(domain, "opportunity")
    if kc is None or _model_name(kc) != model:
        if kc_heading(model) not in domain:
            known = ", ".join(kc_model_names(domain)) or "none"
            raise InputError(f"The data has no KC model '{model}'. Its models are: {known}.")
        kc, opportunity = domain[kc_heading(model)], None
    if opportunity is None:
        if opportunity_heading(model) not in domain:
            raise InputError(
                f"The data has no column '{opportunity_heading(model)}'. Keep it in Select "
                "Columns, or count opportunities with the Step Log widget."
            )
        opportunity = domain[opportunity_heading(model)]
    return kc, opportunity


def read_kcs(steps: Table, model: str | None = None) -> tuple[StepKCs, np.ndarray]:
    """Each step's KCs in the named or active model, and the opportunity of each entry."""
    kc, opportunity = kc_columns(steps.domain, model)
    kcs = StepKCs.parse(text_column(steps, kc))
    return kcs, parse_opportunities(text_column(steps, opportunity), kcs, opportunity.name)


def as_step_table(data: TableLike) -> Table:
    """A user's table as models need it. Tables that were joined and not recounted are refused."""
    data = with_target(data)
    if is_joined(data):
        raise InputError(
            "These are several tables joined together, each with its own order and its own count "
            "of tries. Send them through Step Log (in a script, recount_opportunities), or choose "
            "all their files together there."
        )
    return data


def is_joined(data: Table) -> bool:
    """Whether the rows were read as several tables, and some student is in more than one."""
    column, students = find_column(data.domain, "order"), find_column(data.domain, "student")
    if column is None or students is None or not column.is_continuous:
        return False
    order = np.nan_to_num(data.get_column(column).astype(float))
    if (np.diff(np.sort(order)) > 0).all():
        return False

    def codes(*roles: str) -> list[np.ndarray]:
        found = [find_column(data.domain, role) for role in roles]
        return [pd.factorize(data.get_column(each))[0] + 1 for each in found if each is not None]

    (student,), kc_and_try = codes("student"), codes("kc", "opportunity")
    # Sampling with replacement repeats whole rows, which is no sign of joining.
    rows = Groups.by(order, student, *kc_and_try, *codes("item", "score", "quiz", "time")).first
    if are_distinct(order[rows]):
        return False
    parts = stacked_parts(order)
    if parts is not None:
        return bool(Groups.by(student).varies(parts).any())
    # After a shuffle, it shows only in a student who has the same place or the same try twice.
    signs = [[order], kc_and_try] if kc_and_try[1:] else [[order]]
    return not all(are_distinct(*(key[rows] for key in (student, *sign))) for sign in signs)


def stacked_parts(order: np.ndarray) -> np.ndarray | None:
    """Which of the joined tables each row is from; None unless each still stands in order."""
    parts = np.cumsum(np.diff(order, prepend=-np.inf) <= 0)
    fewest_tables = Groups.by(order).sizes().max()
    return parts if parts[-1] < fewest_tables else None


def with_target(data: TableLike) -> Table:
    """A user's table, with its outcome as the target again if a plain file lost that."""
    data = as_table(data)
    if not isinstance(data, Table):
        raise InputError(
            f"A step table is needed, not a {type(data).__name__}. Make one with read_datashop or "
            "read_step_log."
        )
    old = data.domain
    for column in filter(None, [find_column(old, "student"), find_column(old, "item")]):
        refuse_rounded_names(data, column)
    if old.class_vars or OUTCOME not in old or old[OUTCOME].is_continuous:
        return data
    if old[OUTCOME].is_string:  # as pandas reads it
        cells = text_column(data, OUTCOME)
        if not {*cells.names} <= {"", *OUTCOME_VALUES}:
            return data
        codes = np.array([OUTCOME_VALUES.index(name) if name else np.nan for name in cells.names])
        outcome = {DiscreteVariable(OUTCOME, OUTCOME_VALUES): codes[cells.codes].astype(float)}
        data = with_metas(data, outcome, replace=True)
        old = data.domain
    # Columns such as Incorrects came back as features, and would give the outcome away.
    features = [variable for variable in old.attributes if variable.name == PRACTICE]
    rest = [each for each in (*old.metas, *old.attributes) if each not in (*features, old[OUTCOME])]
    return data.transform(Domain(features, old[OUTCOME], rest))


def refuse_rounded_names(data: Table, column: Variable) -> None:
    """Orange's File widget takes IDs for numbers, and long ones then run together."""
    if column.is_continuous and (data.get_column(column) >= LAST_EXACT_FLOAT).any():
        raise InputError(
            f"'{column.name}' holds numbers too long to be kept exactly, so different IDs may have "
            "become one. Open the file itself with the DataShop Reader or Step Log widget."
        )


def outcome_variable(domain: Domain) -> Variable:
    outcome = domain.class_var
    if outcome is None or not outcome.is_discrete or not {*outcome.values} <= {*OUTCOME_VALUES}:
        raise InputError(
            f"The data has no outcome: a target such as '{OUTCOME}', with the values "
            f"incorrect and correct. {READER_HINT}"
        )
    return outcome


def read_outcomes(steps: Table) -> np.ndarray:
    """1 for a correct first attempt, 0 for an incorrect one and NaN where it is withheld."""
    values = outcome_variable(steps.domain).values
    if values == OUTCOME_VALUES:
        return steps.Y
    # A plain CSV file brings the values back in another order.
    by_code = np.array([*map(OUTCOME_VALUES.index, values), np.nan])
    return by_code[np.nan_to_num(steps.Y, nan=-1).astype(int)]


def practice_order(data: Table) -> np.ndarray:
    """A number for each row that rises with the order of practice.

    It comes from the order column. Without one, rows count as they stand, unless their
    opportunities show that they have been shuffled.
    """
    column = find_column(data.domain, "order")
    if column is None:
        _refuse_shuffled(data)
        # Orange's own row numbers last through sampling, so parts of a table can be put together.
        return (data.ids if (np.diff(data.ids) > 0).all() else np.arange(len(data))).astype(float)
    if column.is_continuous:
        order = data.get_column(column).astype(float, copy=False)
    else:
        order = pd.to_numeric(text_column(data, column).cells(), errors="coerce").astype(float)
    if np.isnan(order).any():
        raise InputError(
            f"'{column.name}' has no number in row {np.isnan(order).argmax() + 1}, so the order "
            f"of practice is unknown. {READER_HINT}"
        )
    return order


def _refuse_shuffled(data: Table) -> None:
    students = text_column(data, require_column(data.domain, "student"))
    for model in (*kc_model_names(data.domain), None):
        try:
            kcs, opportunities = read_kcs(data, model)
        except InputError:
            continue  # opportunities that are missing or spoilt say nothing of the order
        if is_out_of_order(students.codes, kcs, opportunities):
            raise InputError(
                f"The rows are not in the order of practice, and the column '{ORDER}' is gone. "
                "Keep it in Select Columns."
            )


def skill_column(kcs: Coded) -> dict[Variable, Coded]:
    """The `SKILL` column, unless it would have too many values."""
    if len(kcs.names) > _MOST_SKILLS_LISTED:
        return {}
    labels = recoded(kcs.codes, ("; ".join(sorted(split_kcs(cell))) for cell in kcs.names))
    variable, cells = as_categories(SKILL, labels, sorted(labels.names, key=natural_key))
    return {with_role(variable, "skill"): cells}


def use_kc_model(steps: Table, model: str) -> Table:
    """The steps that have a KC in the named model, with that model active.

    Examples
    --------
    >>> steps = use_kc_model(read_datashop(sample_path(), "Textbook"), "Topics")
    >>> model = AFMLearner()(steps)  # with the skills of Topics
    """
    steps = as_step_table(steps)
    kc, opportunity = kc_columns(steps.domain, model)
    kcs, opportunities = read_kcs(steps, model)
    roles = {kc.name: "kc", opportunity.name: "opportunity"}

    def recast(variable: Variable) -> Variable:
        if variable.name in roles or variable.attributes.get(ROLE) in roles.values():
            return with_role(variable, roles.get(variable.name))
        return variable

    old = steps.domain
    domain = Domain([*map(recast, old.attributes)], old.class_vars, [*map(recast, old.metas)])
    features = steps.X.copy()
    if PRACTICE in old and old[PRACTICE] in old.attributes:
        features[:, old.index(PRACTICE)] = kcs.mean_by_step(opportunities - 1)
    result = with_domain(steps, domain, features, steps.metas)
    stale = find_column(domain, "skill")
    # A plain file has lost the roles. A table with no order column is someone's own.
    if stale is not None and stale not in (kc, opportunity) and ORDER in domain:
        result = with_metas(
            without_columns(result, [stale.name]), skill_column(text_column(steps, kc))
        )
    return result if kcs.counts.all() else result[kcs.counts > 0]


def add_kc_model(steps: Table, model: str, kcs: Coded, opportunities: Coded) -> Table:
    """The steps with the two columns of a KC model, which replace those of the same name."""
    columns = {kc_heading(model): kcs, opportunity_heading(model): opportunities}
    return with_metas(steps, columns, replace=True)


def _model_name(kc: Variable) -> str:
    match = _KC_HEADING.fullmatch(kc.name)
    return match[1] if match else kc.name
