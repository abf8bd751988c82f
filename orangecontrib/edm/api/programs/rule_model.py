"""Learned rules as an Orange model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from Orange.classification.rules import _RuleClassifier  # all that the CN2 Rule Viewer accepts
from Orange.data import Domain, Instance, Table
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.rules.condition import Condition, evaluate
from orangecontrib.edm.core.rules.uncovered import Weighing
from orangecontrib.edm.stored import PlainData, Stored

N_RULE, P_RULE = "n-rule", "p-rule"
_HEDGE = 2  # the m of the m-estimate that gives a rule's probabilities


@dataclass(eq=False)
class Rule:
    """Counts are by class value. Some names are those that Orange's CN2 Rule Viewer reads."""

    text: str
    kind: str
    selectors: list[Condition]
    prediction: int
    #: The distinct examples it was judged on: for a p-rule, those that no n-rule covers.
    curr_class_dist: np.ndarray
    #: All the distinct examples it covers.
    distinct: np.ndarray
    #: The same with duplicates.
    submissions: np.ndarray
    prior: np.ndarray
    quality: float
    confirmed: bool
    argued: bool
    #: The place of a rule that covers all that this one does.
    stricter_than: int | None = None

    @property
    def length(self) -> int:
        return len(self.selectors)

    @property
    def probabilities(self) -> np.ndarray:
        return (self.curr_class_dist + _HEDGE * self.prior) / (self.curr_class_dist.sum() + _HEDGE)

    def evaluate_data(self, values: np.ndarray) -> np.ndarray:
        return np.all(evaluate(self.selectors, assure_array_dense(values)), axis=1)

    def __str__(self) -> str:
        return self.text


class ABCN2eModel(Stored, _RuleClassifier):
    """An n-rule decides; failing that a p-rule; failing that, `weighing`.

    A program that does not parse is covered by no rule, and is predicted to be incorrect.
    """

    stored_kind = "rules"

    def __init__(
        self, domain: Domain, rules: list[Rule], order: list[int], weighing: Weighing
    ) -> None:
        # Without the metas, whose values may be students' names.
        super().__init__(Domain(domain.attributes, domain.class_var), rules)
        self.order, self.weighing = order, weighing
        self.used_vals = [np.arange(len(order))]
        #: What the user should know about the rules, or why there are none.
        self.notes: list[str] = []
        self.original_data: Table | None = None

    def __repr__(self) -> str:
        return f"<ABCN2eModel with {len(self.rule_list)} rules>"

    def to_stored(self) -> PlainData:
        own = {name: getattr(self, name) for name in ("domain", "name", "order", "notes")}
        rules = [_with_conditions(vars(rule), "selectors", _plain) for rule in self.rule_list]
        weighing = _with_conditions(vars(self.weighing), "conditions", _plain)
        return own | {"rules": rules, "weighing": weighing}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        rules = [Rule(**_with_conditions(rule, "selectors", Condition)) for rule in data["rules"]]
        weighing = Weighing(**_with_conditions(data["weighing"], "conditions", Condition))
        model = cls(data["domain"], rules, data["order"], weighing)
        model.name, model.notes = data["name"], data["notes"]
        return model

    @property
    def instances(self) -> Table | None:
        """The training table, which saved models leave out."""
        return self.original_data

    def rule_table(self) -> Table:
        """A row for each rule, the confirmed first. Counts are of distinct programs."""
        rules, values = self.rule_list, self.domain.class_var.values
        columns: dict[str, Any] = {
            "Rule": [rule.text for rule in rules],
            "Kind": [rule.kind for rule in rules],
            "Confirmed": ["yes" if rule.confirmed else "no" for rule in rules],
        }
        counts = {"Covered": "curr_class_dist"}
        if self.has_patterns():
            columns["Patterns"] = [self._as_code(rule) for rule in rules]
            counts |= {"All Distinct": "distinct", "Submissions": "submissions"}
        stricter = [rule.stricter_than for rule in rules]
        last = {
            "Argued": ["yes" if rule.argued else "no" for rule in rules],
            "Stricter Form Of": ["" if other is None else rules[other].text for other in stricter],
        }
        numbers = {
            f"{title} ({values[value]})": np.array([getattr(r, name)[value] for r in rules], int)
            for title, name in counts.items()
            for value in self.order
        }
        numbers["Quality"] = np.array([rule.quality for rule in rules], float)
        return make_table("Rules", _as_text(columns) | numbers | _as_text(last))

    def coverage(self, data: Table | Instance) -> np.ndarray:
        """Which rules cover each row, in the order of `rule_table`."""
        if isinstance(data, Instance):
            return self.coverage(Table.from_list(data.domain, [data]))[0]
        return self.covers(assure_array_dense(self.data_to_model_domain(data).X))

    def covers(self, values: np.ndarray) -> np.ndarray:
        """As `coverage`, for the values of the model's own features."""
        holds = evaluate([each for rule in self.rule_list for each in rule.selectors], values)
        ends = np.cumsum([0, *(rule.length for rule in self.rule_list)])
        return np.logical_and.reduceat(holds, ends[:-1], axis=1) if self.rule_list else holds

    def has_patterns(self) -> bool:
        return any(map(names.is_pattern, self.domain.attributes))

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = assure_array_dense(values)
        covers, rules = self.covers(values), self.rule_list
        probabilities = np.zeros((len(values), len(self.order)))
        undecided = np.flatnonzero(~covers.any(axis=1))
        weighed = self.weighing.probabilities(values, undecided)
        probabilities[undecided] = weighed[:, np.argsort(self.order)]
        predictions = probabilities.argmax(axis=1)
        for index in np.lexsort(
            ([rule.quality for rule in rules], [rule.kind == N_RULE for rule in rules])
        ):  # the rule that decides comes last
            probabilities[covers[:, index]] = rules[index].probabilities
            predictions[covers[:, index]] = rules[index].prediction
        if self.has_patterns():
            pattern = next(filter(names.is_pattern, self.domain.attributes))
            unparsed = np.isnan(values[:, self.domain.index(pattern)])
            probabilities[unparsed] = np.arange(len(self.order)) == self.order[0]
            predictions[unparsed] = self.order[0]
        return predictions.astype(float), probabilities

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """The model's features, computed from code where need be; an error rather than a guess."""
        features = self.domain.attributes
        if len(features) == len(data.domain.attributes) and all(
            mine is theirs for mine, theirs in zip(features, data.domain.attributes, strict=True)
        ):
            return data
        lost = [each for each in features if each.compute_value is None and not _has(data, each)]
        if any(map(names.is_pattern, lost)):
            raise InputError(
                "These rules were learned from patterns saved in a data file, which cannot be "
                "found in other programs. Learn them from the AST Pattern Extractor's own output."
            )
        if len(lost) == len(features):
            raise InputError(
                f"The data has none of the model's features, such as '{lost[0].name}'."
            )
        return data.transform(Domain(features))

    def _as_code(self, rule: Rule) -> str:
        parts = []
        for column, op, value in rule.selectors:
            variable = self.domain.attributes[column]
            if names.is_pattern(variable):
                absent = (variable.values[int(value)] == "no") == (op == "==")
                parts.append(f"{'lacks' if absent else 'has'} {names.pattern_code(variable)}")
        return "  ∧  ".join(parts)


def _with_conditions(fields: PlainData, name: str, make: Callable[..., tuple]) -> PlainData:
    return fields | {name: [make(*condition) for condition in fields[name]]}


def _plain(*fields: Any) -> tuple:
    return fields


def _has(data: Table, variable: Any) -> bool:
    """Whether the data has the column, and not another pattern under its number."""
    return variable in data.domain and (
        data.domain[variable].attributes.get(names.PATTERN)
        == variable.attributes.get(names.PATTERN)
    )


def _as_text(columns: dict[str, list[str]]) -> dict[str, Any]:
    """Typed so that the columns are text even when there are no rows."""
    return {name: np.array(texts, object) for name, texts in columns.items()}
