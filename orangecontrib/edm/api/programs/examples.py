"""From a table to what the rule search takes: examples, conditions and a teacher's arguments."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.patterns.wording import as_code, obscurity, on_one_line
from orangecontrib.edm.core.rules.condition import (
    Condition,
    evaluate,
    numeric_conditions,
    split_arguments,
)

MAX_CLASSES = 100


@dataclass
class Examples:
    """The rows to learn from: those with a class and, of duplicate programs, one per verdict."""

    domain: Domain
    values: np.ndarray
    #: For each row of the table, the example that stands for it, or -1.
    places: np.ndarray
    rows: np.ndarray
    #: The class values' numbers, that of n-rules first.
    order: list[int]
    #: For each example, its class's place in `order`.
    classes: np.ndarray
    #: The columns that are patterns.
    patterns: list[int]

    @classmethod
    def of(cls, data: Table, least: int) -> "Examples":
        domain, values = data.domain, assure_array_dense(data.X)
        if not len(data):
            raise InputError("The data has no rows to learn from.")
        if not domain.attributes:
            raise InputError("The data has no features to learn from, and no column 'Code'.")
        usable, groups = ~np.isnan(data.Y), np.arange(len(data))
        patterns = names.pattern_columns(domain)
        if patterns:
            usable &= ~np.isnan(values[:, patterns[0]])
            labels = names.texts(data, names.DUPLICATE_GROUP)
            if not labels.any():  # the column was removed: let equal patterns stand for it
                labels = np.array([row.tobytes().hex() for row in np.packbits(values == 1, axis=1)])
            groups = pd.factorize(labels, sort=True)[0]

        size = len(domain.class_var.values)
        first = names.incorrect_value(domain.class_var) or 0
        order = [first, *(value for value in range(size) if value != first)]
        rows = np.flatnonzero(usable)
        classes = np.argsort(order)[data.Y[rows].astype(int)]
        _, kept, inverse = np.unique(groups[rows] * size + classes, True, True)
        places = np.full(len(data), -1)
        places[rows] = inverse
        examples = cls(domain, values, places, rows[kept], order, classes[kept], patterns)
        examples._check(least)
        return examples

    def conditions(self) -> list[Condition]:
        found = []
        for column, variable in enumerate(self.domain.attributes):
            if variable.is_continuous:
                found += numeric_conditions(column, self.values[self.rows, column])
                continue
            for value in range(len(variable.values)):
                found.append(Condition(column, "==", value))
                if len(variable.values) > 2:
                    found.append(Condition(column, "!=", value))
        return found

    def is_absence(self, condition: Condition) -> bool:
        variable = self.domain.attributes[condition.column]
        if is_flag(variable, self.domain):
            return variable.values[int(condition.value)] == "no"
        return condition.op == "!="

    def obscurity(self) -> np.ndarray:
        """How badly each column reads: 0 for all but patterns."""
        return np.array(
            [
                obscurity(names.pattern_code(each)) if names.is_pattern(each) else 0.0
                for each in self.domain.attributes
            ]
        )

    def usual_patterns(self) -> dict[int, float]:
        """The columns of patterns that most examples have, each with the share that has it."""
        is_example = np.isin(np.arange(len(self.values)), self.rows)
        shares = self.values.mean(axis=0, where=is_example[:, None]).tolist()
        return {column: shares[column] for column in self.patterns if shares[column] >= 0.5}

    def _check(self, least: int) -> None:
        target, present = self.domain.class_var, np.unique(self.classes)
        noun = "distinct programs" if self.patterns else "rows"
        if not len(present):
            raise InputError(
                f"There are no {noun} with a {target.name} to learn from. Programs with no "
                "verdict can be diagnosed by rules learned from others, in the Code Rule Viewer."
            )
        if len(present) == 1:
            raise InputError(
                f"There is only one class: all {noun} are "
                f"'{target.values[self.order[present[0]]]}'. Rules need examples of two classes."
            )
        if len(present) > MAX_CLASSES:
            raise InputError(f"'{target.name}' has over {MAX_CLASSES} values. Merge some of them.")
        if len(self.rows) < least:
            raise InputError(
                f"Too few {noun} to learn from: there are {len(self.rows)}, and at least "
                f"{least} are needed."
            )


def is_flag(variable: Variable, domain: Domain) -> bool:
    """Whether a column says that something is present: a pattern, or no/yes beside verdicts."""
    return (
        variable.is_discrete
        and {*variable.values} <= {"no", "yes"}
        and (names.is_pattern(variable) or "incorrect" in domain.class_var.values)
    )


def condition_text(condition: Condition, domain: Domain) -> str:
    variable = domain.attributes[condition.column]
    sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}[condition.op]
    if variable.is_time:
        return f"{variable.name} {sign} {variable.str_val(condition.value)}"
    if variable.is_continuous:
        return f"{variable.name} {sign} {condition.value:.10g}"
    value = variable.values[int(condition.value)]
    if is_flag(variable, domain):
        return variable.name if value == "yes" else f"¬{variable.name}"
    return f"{variable.name} {sign} {value}"


ARGUMENTS = "Arguments"

_DENIAL = re.compile(r"^(¬|!|not\s)")
_COMPARISON = re.compile(r"(<=|>=|!=|==|≤|≥|≠|=|\Z)")
_OPERATORS = {"≤": "<=", "≥": ">=", "≠": "!=", "=": "=="}


def read_arguments(data: Table, examples: Examples) -> dict[int, list[list[Condition]]]:
    """For each example that has any, its arguments."""
    reader = _Reasons(examples)
    found: dict[int, list[list[Condition]]] = {}
    cells = names.texts(data, ARGUMENTS)
    for row in np.flatnonzero((cells != "") & (cells != "?") & (examples.places >= 0)).tolist():
        try:
            for reasons in split_arguments(cells[row]):
                conditions = [reader.condition(reason, row) for reason in reasons]
                found.setdefault(int(examples.places[row]), []).append(conditions)
        except InputError as error:
            place = names.program_names(data)[row]
            raise InputError(f"Column '{ARGUMENTS}', {place}: {error}") from None
    return found


class _Reasons:
    def __init__(self, examples: Examples) -> None:
        self.variables, self.values = examples.domain.attributes, examples.values

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        """A column answers to its name; a pattern also to its code, which outlasts its number."""
        found: dict[str, list[int]] = {}
        for column, variable in enumerate(self.variables):
            codes = [on_one_line(as_code(form)) for form in pattern_forms(variable)]
            for text in (variable.name, *codes):
                found.setdefault(_key(text), []).append(column)
        return found

    def condition(self, reason: str, row: int) -> Condition:
        """The first reading of the reason that is true of the row."""
        readings = self._readings(reason, row)
        if not readings:
            raise InputError(f"'{reason[:60]}' names no pattern or feature of the data.")
        holds = evaluate(readings, self.values, np.array([row]))[0]
        if not holds.any():
            raise InputError(f"the reason '{reason[:60]}' is not true of this example.")
        return readings[holds.argmax()]

    def _readings(self, reason: str, row: int) -> list[Condition]:
        if _key(reason) in self.columns:
            return [self._alone(column, row, "yes") for column in self.columns[_key(reason)]]
        denied = self.columns.get(_key(_DENIAL.sub("", reason, 1)))
        if denied:
            # Of patterns that read alike, the first is the most common: the one at any depth.
            return [self._alone(denied[0], row, "no")]
        name, sign, text = _COMPARISON.split(reason, 1)
        if _key(name) not in self.columns:
            return []
        column, op, text = self.columns[_key(name)][0], _OPERATORS.get(sign, sign), text.strip()
        variable = self.variables[column]
        if variable.is_continuous != (op in ("<=", ">=")):
            signs = "<= or >=" if variable.is_continuous else "= or !="
            raise InputError(f"compare '{variable.name}' with {signs}.")
        value = _value(variable, text) if text else self.values[row, column]
        return [Condition(column, op, float(value))]

    def _alone(self, column: int, row: int, answer: str) -> Condition:
        variable = self.variables[column]
        if variable.is_continuous:
            raise InputError(f"compare '{variable.name}' with <= or >=.")
        if names.is_pattern(variable) or answer == "no":
            return Condition(column, "==", _value(variable, answer))
        return Condition(column, "==", float(self.values[row, column]))


def _value(variable: Variable, text: str) -> float:
    try:
        if variable.is_discrete:
            return [*map(_key, variable.values)].index(_key(text))
        return variable.parse(text) if variable.is_time else float(text)
    except ValueError:
        raise InputError(f"'{text[:60]}' is not a value of '{variable.name}'.") from None


def _key(text: str) -> str:
    return "".join(text.split()).replace("...", "…").casefold()
