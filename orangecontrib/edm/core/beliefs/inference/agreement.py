"""How well inferred beliefs agree with stated or true ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.beliefs.inference.results import Inference
from orangecontrib.edm.core.beliefs.tasks.belief_sheet import CORRECT
from orangecontrib.edm.core.beliefs.tasks.headings import find_columns
from orangecontrib.edm.core.beliefs.tasks.names import Names, loosely
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.words import counted

KNOWN_COLUMNS = ("student", "episode", "topic", "belief")
BINS = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    """An entry for each (unit, topic) whose belief is known.

    `right` is 1 if the most probable belief is the known one, and 1/k if it is one of k tied.
    """

    topics: np.ndarray
    right: np.ndarray
    confidence: np.ndarray
    tried: np.ndarray

    def __len__(self) -> int:
        return len(self.topics)

    def where(self, kept: np.ndarray) -> Comparison:
        return Comparison(*(column[kept] for column in vars(self).values()))

    def calibration(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each tenth of confidence that occurs: entries, mean confidence and share right."""
        tenths = np.minimum(self.confidence * BINS + 1e-9, BINS - 1).astype(int)
        _, bins = np.unique(tenths, return_inverse=True)
        sizes = np.bincount(bins)
        return (
            sizes,
            np.bincount(bins, self.confidence) / sizes,
            np.bincount(bins, self.right) / sizes,
        )

    def calibration_error(self) -> float:
        sizes, confidence, right = self.calibration()
        return float(sizes @ np.abs(confidence - right) / len(self))


def compare(inference: Inference, sheet: Sheet) -> tuple[Comparison, list[str]]:
    """The comparison, and notes on the rows that took no part in it."""
    known, notes = _read_known(inference, sheet)
    units, topics = np.nonzero(known >= 0)
    if not len(units):
        raise InputError(f"{sheet.name} has no belief of any student in the log. Check the names.")
    beliefs = inference.task.firsts[topics] + known[units, topics]
    right = inference.is_leading[units, beliefs] / inference.leaders[units, topics]
    confidence = inference.confidence[units, topics]
    tried = inference.times_tried[units, topics] > 0
    return Comparison(topics, right, confidence, tried), notes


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
