"""The table with a row for each student."""

from typing import Any

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names

from orangecontrib.edm.api.tables import make_table, whole_number
from orangecontrib.edm.core.beliefs.inference.results import INFORMATIVE_BITS, Inference
from orangecontrib.edm.core.beliefs.tasks.labels import in_words, parts_of, texts

FLAGGED = "Misconceptions Flagged"


def student_table(inference: Inference, who: dict[str, np.ndarray]) -> Table:
    """Its target is `FLAGGED`, which Orange's plots then group and colour by."""
    table = make_table("Students", _columns(inference, who))
    features = [each for each in table.domain.attributes if each.name != FLAGGED]
    return table.transform(Domain(features, table.domain[FLAGGED], table.domain.metas))


def _columns(inference: Inference, who: dict[str, np.ndarray]) -> dict[Any, np.ndarray]:
    flagged = inference.is_flagged.sum(axis=1)
    task, is_useful = inference.task, inference.next_bits >= INFORMATIVE_BITS
    columns: list[tuple[Variable, np.ndarray]] = [
        *((StringVariable(name), cells) for name, cells in who.items()),
        (StringVariable("Misconceptions"), in_words(task, inference.is_flagged)),
        (whole_number("Misconception Count"), flagged),
        (DiscreteVariable(FLAGGED, ("none", "one", "several")), np.minimum(flagged, 2)),
        (StringVariable("MAP"), in_words(task, inference.in_map)),
        (ContinuousVariable("MAP Probability"), inference.map_probability),
        (whole_number("MAP Ties"), inference.map_ties - 1),
        (ContinuousVariable("Beta"), inference.mean_beta),
        (ContinuousVariable("Fit"), inference.fit),
        (whole_number("Actions"), inference.evidence.times_chosen().sum(axis=1)),
        (
            StringVariable("Next Start"),
            np.where(is_useful, texts(task.states)[inference.next_start], ""),
        ),
        (ContinuousVariable("Next Start Bits"), inference.next_bits),
    ]
    for topic, span in zip(task.topics, task.spans, strict=True):
        told = ~inference.is_untold[:, span].all(axis=1) & (inference.fit > 0)
        leading = inference.is_leading[:, span] & told[:, None]
        columns.append(_category(topic.name, topic.beliefs, list(topic.beliefs), leading))
        for part, values in parts_of(topic.beliefs).items():
            order = sorted(set(values), key=lambda value: (len(value), value))
            columns.append(_category(f"Believed {part}", values, order, leading))
    columns += zip(
        map(ContinuousVariable, task.belief_labels), inference.probabilities.T, strict=True
    )
    # Ours keep their names; a topic that is named like one of them gets a number.
    taken: list[str] = []
    for variable, _ in columns:
        taken.append(
            get_unique_names(taken, variable.name) if variable.name in taken else variable.name
        )
    return {v.copy(name=name): cells for name, (v, cells) in zip(taken, columns, strict=True)}


def _category(
    name: str, value_of_belief: tuple[str, ...], values: list[str], leading: np.ndarray
) -> tuple[DiscreteVariable, np.ndarray]:
    """The value of the leading belief: missing if there is none, or tied ones differ in it."""
    code_of = {value: code for code, value in enumerate(values)}
    codes = np.array([code_of[value] for value in value_of_belief])
    lowest, highest = np.where(leading, codes, np.inf).min(1), np.where(leading, codes, -1).max(1)
    return DiscreteVariable(name, values), np.where(lowest == highest, lowest, np.nan)
