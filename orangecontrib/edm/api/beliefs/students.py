"""The table with a row for each student."""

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
from orangecontrib.edm.core.beliefs.inference.feedback import Feedback
from orangecontrib.edm.core.beliefs.inference.results import INFORMATIVE_BITS, Inference
from orangecontrib.edm.core.beliefs.inference.verdicts import (
    corrected_episodes,
    leading_values,
    listed_with,
    settling_starts,
)
from orangecontrib.edm.core.beliefs.tasks.labels import in_words, parts_of, texts

FLAGGED = "Misconceptions Flagged"


def student_table(inference: Inference, who: dict[str, np.ndarray], told: list[Feedback]) -> Table:
    """Its target is `FLAGGED`, which Orange's plots then group and colour by."""
    table = make_table("Students", _columns(inference, who, told))
    features = [each for each in table.domain.attributes if each.name != FLAGGED]
    return table.transform(Domain(features, table.domain[FLAGGED], table.domain.metas))


def _columns(
    inference: Inference, who: dict[str, np.ndarray], told: list[Feedback]
) -> dict[Variable, np.ndarray]:
    task, flagged = inference.task, inference.is_flagged.sum(axis=1)
    units, is_useful = np.arange(len(flagged)), inference.next_bits >= INFORMATIVE_BITS
    worst = {each.unit: each.message for each in told if each.rank == 1}
    corrected = listed_with(inference, "from episode", corrected_episodes(inference, units))
    avoided = listed_with(inference, "start at", settling_starts(inference, units))
    columns: list[tuple[Variable, np.ndarray]] = [
        *((StringVariable(name), cells) for name, cells in who.items()),
        (StringVariable("Misconceptions"), in_words(task, inference.is_flagged)),
        (whole_number("Misconception Count"), flagged),
        (DiscreteVariable(FLAGGED, ("none", "one", "several")), np.minimum(flagged, 2)),
        (StringVariable("Corrected"), corrected),
        (whole_number("Corrected Count"), inference.is_corrected.sum(axis=1)),
        (StringVariable("Avoided"), avoided),
        (StringVariable("Feedback"), texts(worst.get(unit, "") for unit in units)),
        (StringVariable("MAP"), in_words(task, inference.in_map, inference.is_avoided)),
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
    for index, topic in enumerate(task.topics):
        columns.append(_category(inference, index, topic.name, topic.beliefs, list(topic.beliefs)))
        for part, values in parts_of(topic.beliefs).items():
            order = sorted(set(values), key=lambda value: (len(value), value))
            columns.append(_category(inference, index, f"Believed {part}", values, order))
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
    inference: Inference, topic: int, name: str, value_of_belief: tuple[str, ...], values: list[str]
) -> tuple[DiscreteVariable, np.ndarray]:
    """The value of each student's leading belief. "avoided" is a value only where it occurs."""
    code_of = {value: code for code, value in enumerate(values)}
    codes = np.array([code_of[value] for value in value_of_belief])
    found = leading_values(inference, topic, codes, avoided=len(values))
    more = [get_unique_names(values, "avoided")] if len(values) in found else []
    return DiscreteVariable(name, values + more), found
