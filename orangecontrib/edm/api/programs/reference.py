"""What feedback takes from a rule model. The model imports this module, so it is not named here."""

from typing import Any

import numpy as np
from Orange.data import Table, Variable
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.pattern_columns import matcher_of, pattern_forms
from orangecontrib.edm.api.programs.submissions import programs_of, submissions_of
from orangecontrib.edm.core.programs.feedback.diagnosis import Reference, RuleShape
from orangecontrib.edm.core.programs.feedback.inspection import MistakeRule
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.knowledge import Knowledge
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.rules.condition import Condition
from orangecontrib.edm.stored import PlainData

#: Rules for a kit, and the reference for a model's rules, come from this many programs at most.
RULE_SAMPLE = 2000
#: A rule less accurate than this would make feedback too sure about too many correct programs.
LEAST_RULE_ACCURACY = 0.98


def plain_reference(model: Any) -> PlainData | None:
    """The model's `Reference`, made when it is first needed, so that learning stays quick."""
    if model.reference is None and _can_make_reference(model):
        reference_of(model, model.instances)
    return model.reference


def reference_of(model: Any, programs: Table, progress: Progress = no_progress) -> Reference:
    """A model that version 0.1.0 saved has no reference, and then `programs` must serve."""
    if model.reference is not None:
        return Reference.from_plain(model.reference)
    if not _can_make_reference(model):
        return _make_reference(model, programs, progress)
    reference = _make_reference(model, model.instances, progress)
    model.reference = reference.to_plain()
    return reference


def _can_make_reference(model: Any) -> bool:
    data, is_about_code = model.instances, any(map(matcher_of, model.domain.attributes))
    return bool(data is not None and is_about_code and names.code_column(data))


def _make_reference(model: Any, data: Table, progress: Progress) -> Reference:
    matcher = next(filter(None, map(matcher_of, model.domain.attributes)))
    data = data[:: len(data) // RULE_SAMPLE + 1] if len(data) > RULE_SAMPLE else data
    programs = programs_of(data, matcher.code)
    known = Knowledge.empty(matcher.language, matcher.known_names)
    kit = Kit(known.with_programs(submissions_of(programs), mistake_rules(model), progress))
    columns = sorted({each.column for rule in model.rule_list for each in rule.selectors})
    values = assure_array_dense(model.data_to_model_domain(data).X[:, columns])
    return Reference.of(kit, programs, columns, np.asarray(values == 1))


def rule_shape(model: Any, rule: Any) -> RuleShape:
    """The rule's conditions on patterns. Those on any other features are left out."""
    shape = RuleShape(rule.prediction == model.order[0], [], [])
    for condition in rule.selectors:
        if matcher_of(variable := model.domain.attributes[condition.column]):
            side = shape.has if requires_presence(variable, condition) else shape.lacks
            side.append(condition.column)
    return shape


def requires_presence(variable: Variable, condition: Condition) -> bool:
    return (variable.values[int(condition.value)] == "yes") == (condition.op == "==")


def mistake_rules(model: Any) -> list[MistakeRule]:
    """The n-rules that are confirmed, accurate and about patterns alone."""

    def keys(columns: list[int]) -> tuple[int, ...]:
        return tuple(int(pattern_forms(model.domain.attributes[at])[0].key) for at in columns)

    found = []
    for rule in model.rule_list:
        is_mistake, has, lacks = rule_shape(model, rule)
        wrong, covered = int(rule.distinct[model.order[0]]), int(rule.distinct.sum())
        sure = rule.confirmed and wrong >= LEAST_RULE_ACCURACY * covered
        if is_mistake and sure and len(has + lacks) == rule.length:
            found.append(MistakeRule(keys(has), keys(lacks), wrong, covered - wrong))
    return found
