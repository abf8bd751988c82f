"""The orders in which a class can be shown."""

import re

import numpy as np

from orangecontrib.edm.core.students.mastery.knowledge import Knowledge

BY_NAME, WEAKEST, FALLING, RISING = ORDERS = "Name", "Weakest overall", "Falling", "Rising"
_NUMBER = re.compile(r"\d+")


def student_order(state: Knowledge, order: str | int = BY_NAME) -> np.ndarray:
    """The students' places, in one of `ORDERS` or by their chance on the KC at a place."""
    evidence, trend = state.evidence, state.student_trend
    if order == BY_NAME:
        # Numbers are padded, so that Pupil 2 comes before Pupil 10.
        keys = [_NUMBER.sub(lambda run: run[0].zfill(12), n.casefold()) for n in evidence.students]
        return np.argsort(np.array(keys, dtype=object), kind="stable")
    if isinstance(order, int):
        return np.argsort(state.judged_chances(order), kind="stable")
    if order == WEAKEST:
        return np.argsort(state.mean_chance, kind="stable")
    sign = 1 if order == RISING else -1
    skills = evidence.by_student(state.trend.direction == sign)
    change = sign * (trend.lately - trend.earlier)
    return np.lexsort((-change, skills == 0, trend.direction != sign))
