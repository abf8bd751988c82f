"""Learned rules as an Orange model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from Orange.classification.rules import _RuleClassifier  # all that the CN2 Rule Viewer accepts
from Orange.data import Domain, Instance, Table
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.examples import condition_text
from orangecontrib.edm.api.programs.pattern_columns import matcher_of
from orangecontrib.edm.api.programs.reading import ProgramWarning
from orangecontrib.edm.api.programs.reference import plain_reference
from orangecontrib.edm.api.tables import TableLike, as_table, make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.patterns.mining import Corpus
from orangecontrib.edm.core.rules.condition import Condition, evaluate
from orangecontrib.edm.core.rules.recipe import UncoveredClassifier
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.stored import PlainData, Stored

# By how much a large class, and one program, may fall short of the usual patterns and still be of
# the same exercise. Both were set on exercises of three public courses.
_CLASS_SHORTFALL, _PROGRAM_SHORTFALL = 0.3, 0.85
N_RULE, P_RULE = "n-rule", "p-rule"
_HEDGE = 2  # the m of the m-estimate that gives a rule's probabilities


@dataclass(eq=False)
class Rule:
    """Counts are by class value. Some names are those that Orange's CN2 Rule Viewer reads."""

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
    #: Whether it predicts the examples that it covers, or leaves them to the other rules.
    decides: bool = True
    #: The model writes it.
    text: str = ""
    #: The features of the training programs as they were given, and their patterns.
    training: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    @property
    def length(self) -> int:
        return len(self.selectors)

    @property
    def probabilities(self) -> np.ndarray:
        return (self.curr_class_dist + _HEDGE * self.prior) / (self.curr_class_dist.sum() + _HEDGE)

    def evaluate_data(self, values: np.ndarray) -> np.ndarray:
        """The covered rows. The CN2 Rule Viewer gives only a table's features, and never its code.

        So programs without their patterns can be judged only if they are the training programs.
        """
        values = assure_array_dense(values)
        if self.training and values.shape[1] != self.training[1].shape[1]:
            given, patterns = self.training
            if not (values is given or (values.size and np.array_equal(values, given))):
                return np.zeros(len(values), bool)
            values = assure_array_dense(patterns)
        return np.all(evaluate(self.selectors, values), axis=1)

    def __str__(self) -> str:
        return self.text


class ModelFeatures(tuple):
    """A model's features, which also count as equal to those of its programs without patterns.

    Orange's CN2 Rule Viewer selects rows only in a table whose features equal the model's.
    """

    raw: tuple

    def __new__(cls, features: tuple, raw: tuple = ()) -> Self:
        self = super().__new__(cls, features)
        self.raw = raw
        return self

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other or self.raw == other

    __hash__ = tuple.__hash__


class ABCN2eModel(Stored, _RuleClassifier):
    """An n-rule decides; failing that a p-rule that `decides`; failing that, `weighing`.

    A program that does not parse is covered by no rule, and is predicted to be incorrect. One
    that is past a size limit gets no prediction.

    Examples
    --------
    >>> programs = read_program_sample()
    >>> model = ABCN2eLearner(permutations=20)(programs)
    >>> model.coverage(programs).shape == (len(programs), len(model.rule_table()))
    True
    """

    stored_kind = "rules"

    def __init__(
        self, domain: Domain, rules: list[Rule], order: list[int], weighing: UncoveredClassifier
    ) -> None:
        # Without the metas, whose values may be students' names.
        super().__init__(Domain(domain.attributes, domain.class_var), rules)
        self.order, self.weighing = order, weighing
        self._patterns = names.pattern_columns(domain)
        self._matcher = next(filter(None, map(matcher_of, domain.attributes)), None)
        self.used_vals = [np.arange(len(order))]
        #: What the user should know about the rules, or why there are none.
        self.notes: list[str] = []
        #: For the patterns that most training programs have: the column, and the share that has it.
        self.usual: dict[int, float] = {}
        #: Plain data for advice, which stands in for the training programs in a saved model.
        self.reference: PlainData | None = None
        self.original_data: Table | None = None
        for rule in rules:
            premise = " ∧ ".join(condition_text(each, domain) for each in rule.selectors)
            verdict = domain.class_var.values[rule.prediction]
            rule.text = f"{premise} ⇒ {verdict} {rule.distinct[order].tolist()}"

    def __call__(self, data: Any, ret: int = _RuleClassifier.Value) -> Any:
        data = as_table(data)
        result = super().__call__(data, ret)
        # This is how Orange's Predictions widget asks. It crashes on a missing prediction, but
        # shows an error's text.
        asked_by_widget = ret == self.ValueProbs and isinstance(data, Table) and not data.Y.size
        if asked_by_widget and np.isnan(result[0]).any():
            blank = names.program_names(data)[np.isnan(result[0])]
            raise InputError(
                "These programs are past a size limit and get no prediction, which Predictions "
                f"cannot show: {listed(blank, most=4)}. Leave them out "
                "with Select Rows, by their Parse Error."
            )
        return result

    def __repr__(self) -> str:
        return f"<ABCN2eModel with {len(self.rule_list)} rules>"

    def to_stored(self) -> PlainData:
        own = {name: getattr(self, name) for name in ("domain", "name", "order", "notes")}
        own |= {"usual": self.usual, "reference": plain_reference(self)}
        fields = [vars(rule) | {"training": None} for rule in self.rule_list]
        rules = [_with_conditions(rule, "selectors", tuple) for rule in fields]
        weighing = _with_conditions(vars(self.weighing), "conditions", tuple)
        return own | {"rules": rules, "weighing": weighing}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        rules = [
            Rule(**_with_conditions(rule, "selectors", Condition._make)) for rule in data["rules"]
        ]
        weighing = UncoveredClassifier(
            **_with_conditions(data["weighing"], "conditions", Condition._make)
        )
        model = cls(data["domain"], rules, data["order"], weighing)
        model.name, model.notes = data["name"], data["notes"]
        model.usual, model.reference = data.get("usual", {}), data.get("reference")
        return model

    def set_training_data(self, data: Table, given: Table) -> None:
        """`given` is what the learner was given, before it found any patterns."""
        self.original_data = data
        if not self.has_patterns():
            return
        if names.pattern_columns(given.domain):
            if names.LINES not in data.domain:
                return
            given = data.transform(Domain([data.domain[names.LINES]]))
        self.original_domain = Domain(self.domain.attributes, self.domain.class_var)
        self.original_domain.attributes = ModelFeatures(
            self.domain.attributes, given.domain.attributes
        )
        for rule in self.rule_list:
            rule.training = given.X, data.X

    @property
    def instances(self) -> Table | None:
        """The training table, which saved models leave out."""
        return self.original_data

    def summary(self) -> str:
        """What was found, in one sentence."""
        if not self.rule_list:
            return "No rules were found."
        mistakes = sum(rule.kind == N_RULE for rule in self.rule_list)
        found = counted(len(self.rule_list), "rule")
        if self.has_patterns():
            approaches = len(self.rule_list) - mistakes
            found += f", {mistakes} for mistakes and {approaches} for approaches that work"
        confirmed = sum(rule.confirmed for rule in self.rule_list)
        return f"Found {found}; {confirmed or 'none'} confirmed as more than luck."

    def rule_table(self) -> Table:
        """A row for each rule, the confirmed first. Counts are of distinct programs."""
        rules, values = self.rule_list, self.domain.class_var.values
        columns: dict[str, Any] = {}

        def add(title: str, cell: Callable[[Rule], object], kind: type = object) -> None:
            columns[title] = np.array([*map(cell, rules)], kind)

        add("Rule", str)
        add("After n-rules", self._counts_after_n_rules)
        add("Kind", lambda rule: rule.kind)
        add("Confirmed", lambda rule: "yes" if rule.confirmed else "no")
        counts = {"Covered": "curr_class_dist"}
        if self._patterns:
            add("Patterns", self._as_code)
            add("Finds", lambda rule: "mistake" if rule.kind == N_RULE else "approach")
            counts |= {"All Distinct": "distinct", "Submissions": "submissions"}
        for title, name in counts.items():
            for value in self.order:
                numbers = [getattr(rule, name)[value] for rule in rules]
                columns[f"{title} ({values[value]})"] = np.array(numbers, int)
        add("Quality", lambda rule: rule.quality, float)
        add("Argued", lambda rule: "yes" if rule.argued else "no")
        add(
            "Stricter Form Of",
            lambda r: "" if r.stricter_than is None else str(rules[r.stricter_than]),
        )
        return make_table("Rules", columns)

    def _counts_after_n_rules(self, rule: Rule) -> str:
        return str(rule.curr_class_dist[self.order].tolist()) if rule.kind == P_RULE else ""

    def coverage(self, data: TableLike | Instance) -> np.ndarray:
        """Which rules cover each row, in the order of `rule_table`."""
        if isinstance(data, Instance):
            return self.coverage(Table.from_list(data.domain, [data]))[0]
        return self.covers(self._values(data))

    def covers(self, values: np.ndarray) -> np.ndarray:
        """As `coverage`, for the values of the model's own features."""
        holds = evaluate([each for rule in self.rule_list for each in rule.selectors], values)
        ends = np.cumsum([0, *(rule.length for rule in self.rule_list)])
        return np.logical_and.reduceat(holds, ends[:-1], axis=1) if self.rule_list else holds

    def has_patterns(self) -> bool:
        return bool(self._patterns)

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = assure_array_dense(values)
        rules = self.rule_list
        covers = self.covers(values) & np.array([rule.decides for rule in rules], bool)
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
        unread = self._unread(values)
        probabilities[unread] = np.arange(len(self.order)) == self.order[0]
        predictions[unread] = self.order[0]
        return predictions.astype(float), probabilities

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        values = assure_array_dense(data.X)
        note = self._foreign_note(values)
        if note:
            warnings.warn(note, ProgramWarning, stacklevel=4)
        predictions, probabilities = self.predict(values)
        unread = self._unread(values)
        code = len(unread) and self._matcher and names.code_column(data, self._matcher.code)
        if self._matcher and code:
            codes = text_column(data, code).cells()[unread]
            too_large = unread[Corpus.of(codes, language=self._matcher.language).too_large]
            predictions[too_large] = probabilities[too_large] = np.nan
        return predictions, probabilities

    def backmap_value(self, value: np.ndarray, *mapping: Any) -> np.ndarray:
        """Orange would put a class, even a random one, in the place of no prediction."""
        known = ~np.isnan(value)
        return np.where(known, super().backmap_value(np.nan_to_num(value), *mapping), np.nan)

    def foreign_note(self, data: TableLike) -> str:
        """A sentence if the programs seem to be those of another exercise, or else ""."""
        return self._foreign_note(self._values(data))

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        """The model's features, computed from code where need be; an error rather than a guess."""
        features = self.domain.attributes
        # Equal variables will not do, since two patterns from data files may share a number.
        if [*map(id, features)] == [*map(id, data.domain.attributes)]:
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
        code = self._matcher and names.code_column(data, self._matcher.code)
        return data.transform(Domain(features, metas=[] if code is None else [code]))

    def _values(self, data: TableLike) -> np.ndarray:
        return assure_array_dense(self.data_to_model_domain(as_table(data)).X)

    def _unread(self, values: np.ndarray) -> np.ndarray:
        """The rows of programs that have no patterns, as they could not be outlined."""
        return np.flatnonzero(np.isnan(values[:, self._patterns[:1]]))

    def _foreign_note(self, values: np.ndarray) -> str:
        usual = np.delete(values[:, list(self.usual)], self._unread(values), axis=0)
        if not usual.size:
            return ""
        # One exercise's programs vary too, and the fewer they are, the more their mean does.
        least = 1 - max(_CLASS_SHORTFALL, _PROGRAM_SHORTFALL / np.sqrt(len(usual)))
        expected = np.mean(list(self.usual.values()))
        if usual.mean() >= least * expected:
            return ""
        return (
            f"These programs have only {usual.mean():.0%} of the patterns that are usual where the "
            f"rules were learned, against {expected:.0%} there. They may be of another exercise, "
            "about which these rules say nothing."
        )

    def _as_code(self, rule: Rule) -> str:
        parts = []
        for column, op, value in rule.selectors:
            variable = self.domain.attributes[column]
            if names.is_pattern(variable):
                absent = (variable.values[int(value)] == "no") == (op == "==")
                parts.append(f"{'lacks' if absent else 'has'} {names.pattern_code(variable)}")
        return "  ∧  ".join(parts)


def _with_conditions(fields: PlainData, name: str, make: Callable[..., tuple]) -> PlainData:
    return fields | {name: [*map(make, fields[name])]}


def _has(data: Table, variable: Any) -> bool:
    """Whether the data has the column, and not another pattern under its number."""
    return variable in data.domain and (
        data.domain[variable].attributes.get(names.PATTERN)
        == variable.attributes.get(names.PATTERN)
    )
