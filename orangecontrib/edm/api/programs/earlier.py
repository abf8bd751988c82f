"""An earlier model's rules, in terms of other data's columns."""

from Orange.data import Variable

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.examples import Examples
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.core.rules.condition import Condition


def earlier_rules(model: ABCN2eModel, examples: Examples) -> dict[int, list[list[Condition]]]:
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
            conditions = dict.fromkeys(each._replace(column=columns[key]) for each, key in moved)
            found.setdefault(target, []).append(list(conditions))
    return found


def _identities(variable: Variable) -> list[tuple]:
    """What makes a feature the same in other data. A pattern's number does not."""
    if forms := pattern_forms(variable):
        return [(form.language, form.key) for form in forms]
    values = getattr(variable, "values", None)
    return [(variable.name, values, variable.attributes.get(names.PATTERN))]
