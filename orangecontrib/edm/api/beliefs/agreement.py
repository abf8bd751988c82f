"""Agreement of inferred beliefs with stated or true ones, as tables."""

from dataclasses import dataclass

from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import Source
from orangecontrib.edm.api.frames import as_table
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.beliefs.inference.agreement import KNOWN_COLUMNS, compare
from orangecontrib.edm.core.beliefs.inference.results import Inference


@dataclass(frozen=True)
class Agreement:
    """The figures cover topics whose actions the student pressed or, if there are none, all."""

    compared: int
    agreement: float
    confidence: float
    calibration_error: float
    table: Table  # the same figures for all topics, for those pressed, and for each topic
    calibration: Table
    notes: list[str]


def measure_agreement(inference: Inference, known: Source) -> Agreement:
    everything, notes = compare(inference, as_sheet(as_table(known), KNOWN_COLUMNS))
    pressed = everything.where(everything.tried)
    main = pressed if len(pressed) else everything
    parts = [("All that were pressed", pressed), ("All, pressed or not", everything)]
    for index, topic in enumerate(inference.task.topics):
        parts.append((topic.name, main.where(main.topics == index)))
    rows = [
        (name, len(part), part.right.mean(), part.confidence.mean(), part.calibration_error())
        for name, part in parts
        if len(part)
    ]
    headings = "Topic", "Compared", "Agreement", "Confidence", "Calibration Error"
    table = make_table("Agreement", dict(zip(headings, zip(*rows, strict=True), strict=True)))
    sizes, confidence, right = main.calibration()
    calibration = {"Confidence": confidence, "Agreement": right, "Compared": sizes}
    return Agreement(*rows[0][1:], table, make_table("Calibration", {**calibration}), notes)
