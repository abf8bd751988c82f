"""The Arguments column: a teacher's reasons, turned into conditions."""

import re
from functools import cached_property

import numpy as np
from Orange.data import Table, Variable

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.examples import Examples
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.patterns.holes import as_code, on_one_line
from orangecontrib.edm.core.rules.arguments import split_arguments
from orangecontrib.edm.core.rules.condition import Condition, evaluate

ARGUMENTS = "Arguments"

_DENIAL = re.compile(r"(¬|!|not\s)\s*")
_COMPARISON = re.compile(r"(.+?)(<=|>=|!=|==|≤|≥|≠|=)(.*)", re.DOTALL)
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
        if columns := self.columns.get(_key(reason)):
            return [self._alone(column, row, "yes") for column in columns]
        denial = _DENIAL.match(reason)
        if denial and (columns := self.columns.get(_key(reason[denial.end() :]))):
            # Of patterns that read alike, the first is the most common: the one at any depth.
            return [self._alone(columns[0], row, "no")]
        parts = _COMPARISON.fullmatch(reason)
        if not parts or not (columns := self.columns.get(_key(parts[1]))):
            return []
        column, op, text = columns[0], _OPERATORS.get(parts[2], parts[2]), parts[3].strip()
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
