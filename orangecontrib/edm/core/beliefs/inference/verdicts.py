"""What an inference says of each belief and action, in a word."""

from itertools import compress

import numpy as np

from orangecontrib.edm.core.beliefs.inference.results import CLEAR_FACTOR, History, Inference
from orangecontrib.edm.core.beliefs.tasks.labels import texts


def topic_remarks(inference: Inference, unit: int) -> list[str]:
    """For each topic, what to know about the student's result, if anything."""
    firsts = inference.task.firsts
    is_untold = np.logical_and.reduceat(inference.is_untold[unit], firsts)
    cases = {
        "no evidence": is_untold,
        "flagged": np.logical_or.reduceat(inference.is_flagged[unit], firsts),
        "tie": (inference.leaders[unit] > 1) & ~is_untold,
        "not pressed": (inference.times_tried[unit] == 0) & ~is_untold,
    }
    return [", ".join(compress(cases, holds)) for holds in zip(*cases.values(), strict=True)]


def remarks(inference: Inference, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By (unit, belief): what the evidence says in a word, and a note on ties and the like."""
    core = inference.task
    factors, leading = inference.factors[units], inference.is_leading[units]
    cases = [inference.is_untold[units], factors >= CLEAR_FACTOR, factors <= 1 / CLEAR_FACTOR]
    evidence = texts(["none", "for", "against", "weak"])[np.select(cases, [0, 1, 2], 3)]
    tied = leading & (inference.leaders[units] > 1)[:, core.topic_of]
    unpressed = (inference.times_tried[units] == 0)[:, core.topic_of]
    standing = np.select([inference.is_flagged[units], tied], [1, 2], 0)
    notes = ["", "flagged", "tie", "not pressed", "flagged, not pressed", "tie, not pressed"]
    return evidence, texts(notes)[standing + 3 * unpressed]


def telling_actions(inference: Inference, moves: History) -> dict[str, np.ndarray]:
    """`Told` is the share of belief that an action moved, summed over the topics."""
    rows, history = moves.rows, moves.probabilities
    log, changes = inference.evidence.log, np.diff(history, axis=0)
    opens = np.flatnonzero(log.opens_episode)
    firsts = np.where(log.is_planned[rows], opens[np.searchsorted(opens, rows, "right") - 1], rows)
    actions = (
        log.action.names[log.action.codes[a : b + 1]] for a, b in zip(firsts, rows, strict=True)
    )
    raised, moments = changes.argmax(axis=1), np.arange(len(rows))
    told = np.abs(changes).sum(axis=1) / 2
    columns = {
        "Order": moves.order,
        "Episode": log.episode.names[log.episode.codes[rows]],
        "State": log.state.names[log.state.codes[firsts]],
        "Action": texts(map(", ".join, actions)),
        "Told": told,
        "Raised Most": np.where(told > 1e-9, texts(inference.task.belief_labels)[raised], ""),
        "From": history[moments, raised],
        "To": history[moments + 1, raised],
    }
    order = np.argsort(-told, kind="stable")
    return {name: cells[order] for name, cells in columns.items()}
