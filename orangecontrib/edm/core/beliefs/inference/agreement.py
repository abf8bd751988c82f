"""How well inferred beliefs agree with stated or true ones."""

from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.inference.results import Inference
from orangecontrib.edm.core.beliefs.tasks.names import Names, find_columns, loosely
from orangecontrib.edm.core.beliefs.tasks.task import CORRECT
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.words import counted

KNOWN_COLUMNS = ("student", "episode", "topic", "belief")
BINS = 10


def calibration(compared: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of confidence that occurs: mean confidence, share right and entries."""
    tenths = np.minimum(compared["Confidence"] * BINS + 1e-9, BINS - 1).astype(int)
    bins = compared.groupby(tenths)
    return bins[["Confidence", "Agreement"]].mean().assign(Compared=bins.size())


def summary(compared: pd.DataFrame) -> dict[str, Any]:
    bins = calibration(compared)
    gaps = (bins["Confidence"] - bins["Agreement"]).abs()
    return {
        "Compared": len(compared),
        "Agreement": compared["Agreement"].mean(),
        "Confidence": compared["Confidence"].mean(),
        "Calibration Error": np.average(gaps, weights=bins["Compared"]),
    }


def compare(inference: Inference, sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    """A row for each (unit, topic) whose belief is known, and notes on the sheet's other rows.

    Agreement is 1 if the most probable belief is the known one, and 1/k if it is one of k tied.
    """
    known, notes = _read_known(inference, sheet)
    units, topics = np.nonzero(known >= 0)
    if not len(units):
        raise InputError(f"{sheet.name} has no belief of any student in the log. Check the names.")
    beliefs = inference.task.firsts[topics] + known[units, topics]
    columns = {
        "Topic": topics,
        "Agreement": inference.is_leading[units, beliefs] / inference.leaders[units, topics],
        "Confidence": inference.confidence[units, topics],
        "Pressed": inference.times_tried[units, topics] > 0,
    }
    return pd.DataFrame(columns), notes


def _read_known(inference: Inference, sheet: Sheet) -> tuple[np.ndarray, list[str]]:
    """Beliefs by (unit, topic), or -1."""
    task, evidence = inference.task, inference.evidence
    places = find_columns(sheet, KNOWN_COLUMNS, required=("student", "topic", "belief"))
    cells = sheet.read(places.values())
    columns = [
        cells.text(places[name]).cells() if name in places else np.full(len(cells), "")
        for name in KNOWN_COLUMNS
    ]

    students = Names("student", dict.fromkeys(evidence.students))
    units_of: list[dict[str, int]] = [{} for _ in students.names]
    for unit, (name, episode) in enumerate(zip(evidence.students, evidence.episodes, strict=True)):
        units_of[students.find(name) or 0][episode] = unit
    topics = Names("topic", [topic.name for topic in task.topics])
    beliefs = [Names(f"belief about '{topic.name}' called", topic.beliefs) for topic in task.topics]
    known = np.full((len(evidence.students), len(task.topics)), -1)
    said: dict[tuple[int, str, int], int] = {}
    unused = []
    for index, (name, episode, topic_name, belief_name) in enumerate(zip(*columns, strict=True)):
        student, topic = students.find(name), topics.find(topic_name)
        if topic is None:
            raise cells.error(index, places["topic"], topics.unknown(topic_name))
        belief = 0 if loosely(belief_name) == CORRECT else beliefs[topic].find(belief_name)
        if belief is None and belief_name:
            raise cells.error(index, places["belief"], beliefs[topic].unknown(belief_name))
        own = {} if student is None else units_of[student]
        if episode and evidence.per_episode:
            own = {episode: own[episode]} if episode in own else {}
        if student is None or belief is None or not own:
            unused.append(cells.rows[index])
            continue
        if said.setdefault((student, episode, topic), belief) != belief:
            problem = "an earlier row gives this student another belief about the topic. Keep one."
            raise cells.error(index, places["belief"], problem)
        for unit in own.values():
            known[unit, topic] = belief

    notes = []
    if unused:
        notes.append(
            f"{sheet.name}: not compared, for lack of a belief or of that student or episode in "
            f"the log: {counted(len(unused), 'row')}. The first is row {unused[0]}."
        )
    distinct = {(student, topic, belief) for (student, _, topic), belief in said.items()}
    if not (evidence.per_episode or inference.changes) and len(distinct) > (known >= 0).sum():
        notes.append(
            f"{sheet.name}: some beliefs change between episodes, and the last one listed is "
            "compared. Let beliefs change, or infer for each episode."
        )
    return known, notes
