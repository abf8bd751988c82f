"""What feedback takes from a rule model. The model imports this module, so it is not named here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Domain, Table
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.examples import condition_text
from orangecontrib.edm.api.programs.pattern_columns import matcher_of, pattern_forms
from orangecontrib.edm.api.programs.submissions import programs_of
from orangecontrib.edm.core.programs.feedback import kit_file
from orangecontrib.edm.core.programs.feedback.diagnosis import Holders
from orangecontrib.edm.core.programs.feedback.inspection import KitRule
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.program import CORRECT
from orangecontrib.edm.core.programs.patterns.wording import as_code, in_words
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.rules.condition import Condition
from orangecontrib.edm.reports.programs.cards import (
    APPROACHES,
    NOT,
    RuleCard,
    RulePiece,
    rule_card,
)
from orangecontrib.edm.stored import PlainData

#: Rules for a kit come from the first number of programs at most. The reference for a model's rules
#: comes from the second, as it is made while the Code Rule Viewer opens.
RULE_SAMPLE, _REFERENCE_SAMPLE = 2000, 1000
#: A rule less accurate than this would make feedback too sure about too many correct programs.
LEAST_RULE_ACCURACY = 0.98


class RuleReference(NamedTuple):
    """What advice needs of the programs that rules were learned from."""

    kit: Kit
    #: For the patterns that the rules use, the share of correct programs that have each.
    usual: dict[int, float]
    holders: Holders


def plain_reference(model: Any, progress: Progress = no_progress) -> PlainData | None:
    """The model's reference, made when it is first needed, so that learning stays quick."""
    data, is_about_code = model.instances, any(map(matcher_of, model.domain.attributes))
    if model.reference is None and data is not None and is_about_code and names.code_column(data):
        model.reference = _make_reference(model, data, progress)
    return model.reference


def reference_of(model: Any, programs: Table, progress: Progress) -> RuleReference:
    """A model that version 0.1.0 saved has no reference, and then `programs` must serve."""
    plain = plain_reference(model, progress) or _make_reference(model, programs, progress)
    holders = {column: set(places) for column, places in plain["holders"].items()}
    return RuleReference(
        kit_file.from_plain(plain["kit"], "in this model"), plain["usual"], holders
    )


def rule_cards(model: Any, usual: Mapping[int, float]) -> list[RuleCard]:
    return [
        rule_card(rule, [_piece(c, model.domain) for c in rule.selectors], usual, model.order[0])
        for rule in model.rule_list
    ]


def kit_rule(card: RuleCard, incorrect: int) -> KitRule | None:
    """The rule as a kit keeps it; None if it is also about other features than patterns."""
    has: list[int] = []
    lacks: list[int] = []
    for piece in card.pieces:
        forms = pattern_forms(piece.variable)
        if not forms:
            return None
        (has if piece.present else lacks).append(int(forms[0].key))
    wrong, covered = int(card.rule.distinct[incorrect]), int(card.rule.distinct.sum())
    return KitRule(tuple(has), tuple(lacks), wrong, covered - wrong, card.title)


def sure_rules(model: Any) -> list[KitRule]:
    """The rules for mistakes that are confirmed and accurate."""
    cards = (card for card in rule_cards(model, {}) if card.group != APPROACHES)
    rules = filter(None, (kit_rule(card, model.order[0]) for card in cards if card.rule.confirmed))
    return [r for r in rules if r.incorrect >= LEAST_RULE_ACCURACY * (r.incorrect + r.correct)]


def _make_reference(model: Any, data: Table, progress: Progress) -> PlainData:
    matcher = next(filter(None, map(matcher_of, model.domain.attributes)))
    data = data[:: len(data) // _REFERENCE_SAMPLE + 1]
    programs = programs_of(data, matcher.code)
    kit = Kit(Peers(matcher.language), known_names=matcher.known_names)
    inspections = kit.inspect([each.code for each in programs], part_of(progress, 0, 0.5))
    kit = kit.with_programs(programs, inspections, part_of(progress, 0.5, 1))

    correct = [row for row, each in enumerate(programs) if each.verdict == CORRECT]
    originals = kit.peers.originals([programs[row] for row in correct])
    values = assure_array_dense(model.data_to_model_domain(data).X)
    usual, holders = {}, {}
    for column in sorted({each.column for rule in model.rule_list for each in rule.selectors}):
        has = values[correct, column] == 1
        usual[column] = float(np.sum(has) / max(len(correct), 1))
        holders[column] = [place for place, row in originals.items() if has[row]]
    plain_kit = kit_file.to_plain(kit.with_rules(sure_rules(model)))
    return {"kit": plain_kit, "usual": usual, "holders": holders}


def _piece(condition: Condition, domain: Domain) -> RulePiece:
    variable = domain.attributes[condition.column]
    forms = pattern_forms(variable)
    if not forms:  # It is a feature that the user added.
        text = condition_text(condition, domain)
        return RulePiece(variable, condition.column, True, text, text, text)
    pattern = forms[0]
    present = (variable.values[int(condition.value)] == "yes") == (condition.op == "==")
    key = ("" if present else NOT) + pattern.s_expression()
    return RulePiece(variable, condition.column, present, as_code(pattern), in_words(pattern), key)
