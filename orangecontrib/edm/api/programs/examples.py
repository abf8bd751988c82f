"""From a table to what the rule search takes: examples, classes and conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.patterns.holes import obscurity
from orangecontrib.edm.core.rules.condition import Condition, numeric_conditions

MAX_CLASSES = 100
_SAMPLED_EXAMPLES = 2000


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
    #: What messages call the examples.
    noun: str

    @classmethod
    def of(cls, data: Table, least: int) -> "Examples":
        domain, values = data.domain, assure_array_dense(data.X)
        if not len(data):
            raise InputError("The data has no rows to learn from.")
        if not domain.attributes:
            raise InputError("The data has no features to learn from, and no column 'Code'.")
        usable, groups = ~np.isnan(data.Y), np.arange(len(data))
        patterns = [i for i, variable in enumerate(domain.attributes) if names.is_pattern(variable)]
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
        noun = "distinct programs" if patterns else "rows"
        examples = cls(domain, values, places, rows[kept], order, classes[kept], noun)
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
        step = len(self.rows) // _SAMPLED_EXAMPLES + 1
        shares = self.values[self.rows[::step]].mean(axis=0).tolist()
        patterns = map(names.is_pattern, self.domain.attributes)
        return {
            i: shares[i] for i, is_pattern in enumerate(patterns) if is_pattern and shares[i] >= 0.5
        }

    def _check(self, least: int) -> None:
        target, present = self.domain.class_var, np.unique(self.classes)
        if not len(present):
            raise InputError(
                f"There are no {self.noun} with a {target.name} to learn from. Programs with no "
                "verdict can be diagnosed by rules learned from others, in the Code Rule Viewer."
            )
        if len(present) == 1:
            raise InputError(
                f"There is only one class: all {self.noun} are "
                f"'{target.values[self.order[present[0]]]}'. Rules need examples of two classes."
            )
        if len(present) > MAX_CLASSES:
            raise InputError(f"'{target.name}' has over {MAX_CLASSES} values. Merge some of them.")
        if len(self.rows) < least:
            raise InputError(
                f"Too few {self.noun} to learn from: there are {len(self.rows)}, and at least "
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
