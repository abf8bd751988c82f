"""Finding the rule that a teacher's note was written for, when it comes back in another form."""

from collections.abc import Iterable, Sequence

import numpy as np
from Orange.data import Variable
from scipy import sparse

from orangecontrib.edm.api.programs.cards import AND, NOT, RuleCard
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms

#: Two rules are one if this share of the programs that either covers are covered by both.
_OVERLAP, _FEWEST_SHARED = 0.8, 5


def heirs(
    keys: Iterable[str],
    cards: Sequence[RuleCard],
    features: Sequence[Variable],
    present: sparse.csr_array,
    coverage: np.ndarray,
) -> dict[str, int]:
    """For keys that no card has, the rule with the same patterns or nearly the same programs."""
    columns = {
        form.s_expression(): column
        for column, variable in enumerate(features)
        for form in pattern_forms(variable)
    }
    conditions = [{(each.column, each.present) for each in card.pieces} for card in cards]
    found = {}
    for key in keys:
        kind, _, text = key.partition(": ")
        parts = [(columns.get(each.removeprefix(NOT)), each[:1] != NOT) for each in text.split(AND)]
        alike = [rule for rule, card in enumerate(cards) if card.rule.kind == kind]
        if not alike or any(column is None for column, _ in parts):
            continue
        old = np.all([(present[:, [at]].toarray() > 0) == has for at, has in parts], axis=0)
        shared = (coverage[:, alike] & old).sum(axis=0)
        overlap = (
            shared * (shared >= _FEWEST_SHARED) / (coverage[:, alike] | old).sum(axis=0).clip(1)
        )
        overlap += [conditions[rule] == set(parts) for rule in alike]
        if overlap.max() >= _OVERLAP:
            found[key] = alike[overlap.argmax()]
    return found
