"""Beliefs' names in tables and plots."""

import re
from collections import Counter
from typing import Any

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.task import Task

LISTED_OUTCOMES = 3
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


def in_words(task: Task, marked: np.ndarray, avoided: np.ndarray | bool = False) -> np.ndarray:
    """For each row of marks on beliefs, a text such as 'button 1: up or right; button 2: left'."""
    marked = marked.astype(np.int8) + (marked & avoided)
    by_topic = []
    for topic, span in zip(task.topics, task.spans, strict=True):
        kinds, kind_of = np.unique(marked[:, span], axis=0, return_inverse=True)
        endings = np.where(kinds > 1, " (avoided)", "").astype(object)
        named = zip(task.belief_names[span] + endings, kinds > 0, strict=True)
        names = (" or ".join(beliefs[is_marked]) for beliefs, is_marked in named)
        by_topic.append(texts(name and f"{topic.name}: {name}" for name in names)[kind_of.ravel()])
    return texts("; ".join(filter(None, row)) for row in zip(*by_topic, strict=True))


def parts_of(beliefs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """For beliefs that are all named like 'width=2, height=3', each part's values."""
    parsed = [dict(_PART.findall(belief)) if len(belief) < 200 else {} for belief in beliefs]
    shared = [part for part in parsed[0] if all(part in parts for parts in parsed)]
    return {part: tuple(parts[part] for parts in parsed) for part in shared}


def move_in_words(task: Task, move: int, *, with_reward: bool = False) -> str:
    """Where a move leads, such as '4' or 'won (90%) or m1 c4 (10%)'."""
    chances: Counter[str] = Counter()
    for state, chance, _ in task.outcomes[move]:
        chances[task.states[state]] += chance  # type: ignore[assignment]
    (first, highest), *others = chances.most_common()
    if not others:
        where = first
    elif len(others) > 1 and highest > 0.5:
        where = f"{first} ({highest:.0%} of the time)"
    elif len(others) < LISTED_OUTCOMES:
        where = " or ".join(f"{state} ({chance:.0%})" for state, chance in chances.most_common())
    else:
        where = f"any of {len(chances)} places, by chance"
    return f"{where}, with a reward of {task.rewards[move]:.3g}" if with_reward else where
