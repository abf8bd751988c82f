"""The ABCN2e rule learner."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table, Variable

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.examples import ARGUMENTS, Examples, read_arguments
from orangecontrib.edm.api.programs.extractor import ASTPatternExtractor
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.programs.rule_model import N_RULE, P_RULE, ABCN2eModel, Rule
from orangecontrib.edm.api.tables import TableLike
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.columns import (
    CODE_HEADINGS,
    EXERCISE_HEADINGS,
    code_likeness,
)
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.condition import Condition, evaluate
from orangecontrib.edm.core.rules.recipe import (
    Conjunction,
    FoundRule,
    LearnedRules,
    Recipe,
    UncoveredClassifier,
)
from orangecontrib.edm.core.rules.search import MAX_CONDITIONS as MAX_CONDITIONS
from orangecontrib.edm.core.rules.search import Limits
from orangecontrib.edm.core.tables.sheet import listed

MAX_CELLS = 500_000_000  # examples times conditions


@dataclass(eq=False, repr=False)
class ABCN2eLearner(Learner):
    """Rules for mistakes (n-rules) and approaches (p-rules), after Možina and Lazar (2018).

    It takes patterns, raw programs (whose patterns it mines itself) or any table with a
    categorical class. n-rules predict "incorrect" or, if there is no such value, the first one.
    A text column "Arguments" may give reasons for some examples, as in ``{P5, not P35}, {P7}``.

    Parameters
    ----------
    min_accuracy : a rule's accuracy on the training data must be above this.
    significance : the level at which each condition must improve on the rule without it.
    max_conditions : the most conditions in a rule.
    min_covered : the fewest distinct programs of its class that a rule must cover.
    permutations : how often to shuffle the classes, to see what luck can do. If no rule beats
        every shuffle, there are no rules. 0 leaves this out, and confirms nothing.
    extreme_value_correction : rank rules by the authors' correction for the number tried.
    weigh_uncovered : where no n-rule and no confirmed p-rule applies, weigh all features (logistic
        regression) instead of taking a p-rule or the majority of the uncovered training examples.
    beam_width, m : the width of the search, and the m of the m-estimate that ranks rules.
    seed : for the shuffles.
    earlier : a model of the same exercise, such as last year's. Its rules that still hold are kept
        as they are, so that their names and hints apply again.

    Examples
    --------
    >>> programs = read_program_sample()
    >>> model = ABCN2eLearner(permutations=20)(programs)
    >>> bool((model(programs) == programs.Y).mean() > 0.8)
    True
    """

    __returns__ = ABCN2eModel
    name = "ABCN2e"

    preprocessors: Any = None
    _: KW_ONLY
    min_accuracy: float = Limits.min_accuracy
    significance: float = Limits.significance
    max_conditions: int = Limits.max_conditions
    min_covered: int = Limits.min_covered
    permutations: int = 100
    extreme_value_correction: bool = False
    weigh_uncovered: bool = True
    beam_width: int = Limits.beam_width
    m: float = Limits.m
    seed: int = 0
    earlier: ABCN2eModel | None = None

    def __post_init__(self) -> None:
        super().__init__(self.preprocessors or ())
        self._limits()

    def _limits(self) -> Limits:
        if self.permutations < 0:
            raise InputError(f"permutations is {self.permutations}, but must be at least 0.")
        return Limits(*(getattr(self, field.name) for field in fields(Limits)))

    def incompatibility_reason(self, domain: Domain) -> str | None:
        if domain.has_discrete_class:
            return None
        return "Rules need one categorical target, such as Verdict. Set it in Select Columns."

    def __call__(self, data: TableLike, progress_callback: Progress | None = None) -> ABCN2eModel:
        # Orange's own version gives the fit no progress callback, so it could not be cancelled.
        progress = progress_callback or no_progress
        data = given = names.as_programs(data)
        reason = self.incompatibility_reason(data.domain)
        if reason:
            raise InputError(reason)
        data = self.preprocess(data)
        if _is_raw(data):
            data = ASTPatternExtractor()(data, part_of(progress, 0, 0.2))
            progress = part_of(progress, 0.2, 1)
        model = self._fit(data, progress)
        model.name = self.name
        model.set_training_data(data, given)
        return model

    def _fit(self, data: Table, progress: Progress) -> ABCN2eModel:
        examples = Examples.of(data, least=2 * self.min_covered)
        places = {condition: place for place, condition in enumerate(examples.conditions())}

        def numbered(rules: dict[int, list[list[Condition]]]) -> dict[int, list[Conjunction]]:
            """A teacher's or an earlier rule may have a bound that is not among the conditions."""
            return {
                key: [tuple({places.setdefault(x, len(places)): x for x in rule}) for rule in some]
                for key, some in rules.items()
            }

        arguments = numbered(read_arguments(data, examples))
        earlier = numbered(_earlier_rules(self.earlier, examples) if self.earlier else {})
        conditions = list(places)
        if len(conditions) * len(examples.rows) > MAX_CELLS:
            raise InputError(
                f"{len(examples.rows):,} rows with {len(conditions):,} possible conditions are too "
                "many. Use a sample of the rows, or remove columns that have many values."
            )
        recipe = Recipe(
            evaluate(conditions, examples.values, examples.rows),
            np.array([*map(examples.is_absence, conditions)], bool),
            examples.classes,
            self._limits(),
            self.permutations,
            self.extreme_value_correction,
            arguments,
            self.seed,
            examples.obscurity()[[condition.column for condition in conditions]],
            earlier,
        )
        learned = recipe.learn(part_of(progress, 0.02, 0.95))
        size = len(examples.order)
        if self.weigh_uncovered and not recipe.absence.all():
            weighing = UncoveredClassifier.fit(recipe, conditions, size)
        else:
            weighing = UncoveredClassifier.majority(recipe, recipe.covered(learned.rules), size)
        rules = _rules(learned, conditions, examples)
        if self.weigh_uncovered and self.permutations:
            # On new programs, weighing the features is right more often than such a p-rule is.
            for rule in rules:
                rule.decides = rule.confirmed or rule.kind == N_RULE
        model = ABCN2eModel(data.domain, rules, examples.order, weighing)
        model.notes, model.usual = _notes(learned, examples, data), examples.usual_patterns()
        return model


def _is_raw(data: Table) -> bool:
    """Whether the table has programs, and no features but the code itself or its length."""
    features = data.domain.attributes
    code = names.code_column(data) if len(data) and len(features) <= 2 else None
    if code is None:
        return False
    only_code = all(each is code or each.name == names.LINES for each in features)
    return only_code and names.holds_code(data, code)


def _rules(learned: LearnedRules, conditions: list[Condition], examples: Examples) -> list[Rule]:
    order = np.array(examples.order)
    copies = np.bincount(examples.places[examples.places >= 0])

    def counts(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(order[examples.classes], weights, len(order)).astype(int)

    prior = counts(None) / len(copies)
    return [
        Rule(
            kind=P_RULE if found.target else N_RULE,
            selectors=sorted((conditions[i] for i in found.conditions), key=examples.is_absence),
            prediction=examples.order[found.target],
            curr_class_dist=counts(
                found.covered & ~learned.flagged if found.target else found.covered
            ),
            distinct=counts(found.covered),
            submissions=counts(found.covered * copies),
            prior=prior,
            quality=found.quality,
            confirmed=found.confirmed,
            argued=found.searched < len(found.conditions),
            stricter_than=_wider_rule(found, learned.rules),
        )
        for found in learned.rules
    ]


def _wider_rule(rule: FoundRule, rules: list[FoundRule]) -> int | None:
    """A rule of the same class that covers all that this one does; of equals, an earlier one."""
    for place, other in enumerate(rules):
        wider = other.target == rule.target and (other.covered >= rule.covered).all()
        if wider and (place < rules.index(rule) or (other.covered > rule.covered).any()):
            return place
    return None


def _notes(learned: LearnedRules, examples: Examples, data: Table) -> list[str]:
    notes = []
    if learned.only_chance:
        notes.append(
            "No rules: the data shows nothing beyond chance. With the verdicts shuffled at random, "
            "rules just as strong turn up."
        )
    elif not learned.rules:
        notes.append("No rule meets the limits. Add more examples, or loosen the limits.")
    unused = (examples.places < 0).sum()
    if unused:
        notes.append(f"Not learned from, having no verdict or no patterns: {unused:,} of the rows.")
    has_patterns = bool(examples.patterns)
    exercises = {*names.texts(data, *EXERCISE_HEADINGS)} - {""}
    if has_patterns and len(exercises) > 1:
        notes.append(
            f"These programs are of {len(exercises):,} exercises, so a rule may only be telling a "
            "hard exercise from an easy one. Choose one in the Program Reader or with Select Rows."
        )
    if not has_patterns and code_likeness(names.texts(data, *CODE_HEADINGS)) > 0.5:
        notes.append(
            "Only the table's features were used, not its code. For rules about the code, pass "
            "the table through the AST Pattern Extractor."
        )
    if learned.unexplained:
        argued = np.isin(examples.places, learned.unexplained) & (
            names.texts(data, ARGUMENTS) != ""
        )
        # Saved models hold the notes, so these name no program or student.
        which = listed([f"row {row + 1}" for row in np.flatnonzero(argued)], most=4)
        notes.append(f"No accurate rule could be grown from the arguments of: {which}.")
    return notes


def _earlier_rules(model: ABCN2eModel, examples: Examples) -> dict[int, list[list[Condition]]]:
    """By the place of their class in `examples.order`, the rules whose features are all here."""
    domain = examples.domain
    columns = {key: i for i, each in enumerate(domain.attributes) for key in _identities(each)}
    classes = {domain.class_var.values[value]: i for i, value in enumerate(examples.order)}
    found: dict[int, list[list[Condition]]] = {}
    for rule in model.rule_list:
        target = classes.get(model.domain.class_var.values[rule.prediction])
        keys = [_identities(model.domain.attributes[each.column])[0] for each in rule.selectors]
        if target is not None and all(key in columns for key in keys):
            moved = zip(rule.selectors, keys, strict=True)
            conditions = [each._replace(column=columns[key]) for each, key in moved]
            found.setdefault(target, []).append(conditions)
    return found


def _identities(variable: Variable) -> list[tuple]:
    """What makes a feature the same in other data. A pattern's number does not."""
    forms = pattern_forms(variable)
    if forms:
        return [(form.language, form.key) for form in forms]
    values = getattr(variable, "values", None)
    return [(variable.name, values, variable.attributes.get(names.PATTERN))]
