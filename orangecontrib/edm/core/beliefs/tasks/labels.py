"""Beliefs' names in tables and plots."""

import re
from typing import Any

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.task import Task

_PART = re.compile(r"\s*([^=,;]+?)\s*=\s*([^=,;]+?)\s*(?:[,;]|$)")


def texts(names: Any) -> np.ndarray:
    """An array whose cells, when it is indexed, share their strings."""
    return np.array(list(names), dtype=object)


def short_names(task: Task) -> np.ndarray:
    """Beliefs' names where room is scarce: 'width=2, height=3' becomes 'w=2, h=3'."""
    names: list[str] = []
    for topic in task.topics:
        parts = parts_of(topic.beliefs)
        initials = {part[0]: values for part, values in parts.items()}
        short = [
            ", ".join(f"{initial}={values[belief]}" for initial, values in initials.items())
            for belief in range(len(topic.beliefs))
        ]
        is_clear = len(initials) == len(parts) and len(set(short)) == len(short)
        names += short if is_clear else topic.beliefs
    return texts(names)


def in_words(task: Task, marked: np.ndarray) -> np.ndarray:
    """For each row of marks on beliefs, a text such as 'button 1: up or right; button 2: left'."""
    by_topic = []
    for topic, span in zip(task.topics, task.spans, strict=True):
        kinds, kind_of = np.unique(marked[:, span], axis=0, return_inverse=True)
        names = (" or ".join(task.belief_names[span][kind]) for kind in kinds)
        by_topic.append(texts(name and f"{topic.name}: {name}" for name in names)[kind_of.ravel()])
    return texts("; ".join(filter(None, row)) for row in zip(*by_topic, strict=True))


def parts_of(beliefs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """For beliefs that are all named like 'width=2, height=3', each part's values."""
    parsed = [dict(_PART.findall(belief)) if len(belief) < 200 else {} for belief in beliefs]
    shared = [part for part in parsed[0] if all(part in parts for parts in parsed)]
    return {part: tuple(parts[part] for parts in parsed) for part in shared}
