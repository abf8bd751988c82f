"""What an inference says of each belief, action and student, in words."""

from itertools import compress

import numpy as np

from orangecontrib.edm.core.beliefs.inference.results import CLEAR_FACTOR, History, Inference
from orangecontrib.edm.core.beliefs.tasks.labels import texts
from orangecontrib.edm.core.words import counted


def topic_remarks(inference: Inference, unit: int) -> list[str]:
    """For each topic, what to know about the student's result, if anything."""
    firsts = inference.task.firsts

    def any_belief(marked: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(marked[unit], firsts)

    is_told, is_avoided = any_belief(~inference.is_untold), any_belief(inference.is_avoided)
    cases = {
        "no evidence": ~is_told,
        "flagged": any_belief(inference.is_flagged),
        "corrected": any_belief(inference.is_corrected),
        "avoided": is_avoided,
        "tie": (inference.leaders[unit] > 1) & is_told,
        "not pressed": (inference.times_tried[unit] == 0) & is_told & ~is_avoided,
    }
    return [", ".join(compress(cases, holds)) for holds in zip(*cases.values(), strict=True)]


def remarks(inference: Inference, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By (unit, belief): what the evidence says in a word, and a note on ties and the like."""
    topic_of, factors = inference.task.topic_of, inference.factors[units]
    is_avoided = inference.is_avoided[units]
    evidence = {
        "none": inference.is_untold[units],
        "avoided": is_avoided,
        "for": factors >= CLEAR_FACTOR,
        "against": factors <= 1 / CLEAR_FACTOR,
    }
    standing = {
        "flagged": inference.is_flagged[units],
        "corrected": inference.is_corrected[units],
        "avoided": is_avoided,
        "tie": inference.is_leading[units] & (inference.leaders[units] > 1)[:, topic_of],
    }
    is_unpressed = (inference.times_tried[units] == 0)[:, topic_of] & ~is_avoided
    notes = [*standing, "", *(f"{word}, not pressed" for word in standing), "not pressed"]
    return (
        texts([*evidence, "weak"])[_first_true(evidence)],
        texts(notes)[_first_true(standing) + (len(standing) + 1) * is_unpressed],
    )


def _first_true(cases: dict[str, np.ndarray]) -> np.ndarray:
    return np.select([*cases.values()], range(len(cases)), len(cases))


def settling_starts(inference: Inference, units: np.ndarray) -> np.ndarray:
    """By (unit, belief): for an avoided belief, the start that would settle it."""
    starts = texts(inference.task.states)[inference.singles.settling_starts]
    return np.where(inference.is_avoided[units], starts, "")


def corrected_episodes(inference: Inference, units: np.ndarray) -> np.ndarray:
    """By (unit, belief): for a corrected belief, the first episode without it."""
    episode = inference.evidence.log.episode
    episodes = episode.names[episode.codes[inference.corrected_from[units]]]
    return np.where(inference.is_corrected[units], episodes, "")


def listed_with(inference: Inference, remark: str, details: np.ndarray) -> np.ndarray:
    """For each row, the beliefs that have a detail, as in 'button 3: up (from episode 4)'."""
    labels = inference.task.belief_labels
    listed: list[list[str]] = [[] for _ in details]
    for row, belief in np.argwhere(details != "").tolist():
        listed[row].append(f"{labels[belief]} ({remark} {details[row, belief]})")
    return texts(map("; ".join, listed))


def leading_values(inference: Inference, topic: int, codes: np.ndarray, avoided: int) -> np.ndarray:
    """For each unit, the code of its leading belief, or the code for one that is only avoided.

    It is NaN where the log has moved nothing, fits no better than chance, or ties unlike codes.
    """
    span = inference.task.spans[topic]
    is_told = ~inference.is_unmoved[:, span].all(axis=1) & (inference.fit > 0)
    leading = inference.is_leading[:, span] & is_told[:, None]
    codes = np.where(inference.is_avoided[:, span], avoided, codes)
    lowest, highest = np.where(leading, codes, np.inf).min(1), np.where(leading, codes, -1).max(1)
    return np.where(lowest == highest, lowest, np.nan)


def nothing_flagged(inference: Inference, unit: int) -> str:
    """What to tell a student who has no flagged misconception. It may be too early to say."""
    if inference.fit[unit] <= 0:
        return "Your choices so far look like trying things out, so they show no belief."
    in_doubt = np.unique(inference.task.topic_of[inference.is_in_doubt[unit]])
    if topics := "; ".join(inference.task.topics[topic].name for topic in in_doubt):
        return f"It is not clear yet what you now think of these, so play some more: {topics}."
    return "Your play shows no misconception that you hold now."


def student_findings(inference: Inference, unit: int) -> list[str]:
    """What to tell a student of the beliefs that they corrected or avoided."""
    task, units = inference.task, np.array([unit])
    episodes = corrected_episodes(inference, units)[0]
    found = [
        f"At first you played as if '{task.belief_labels[belief]}'. From episode "
        f"{episodes[belief]} on, you seem to have put that right."
        for belief in np.flatnonzero(episodes != "")
    ]
    starts = settling_starts(inference, units)[0]
    by_topic = {task.topics[task.topic_of[b]].name: starts[b] for b in np.flatnonzero(starts != "")}
    if by_topic:
        tries = "; ".join(f"{topic} (try it at {start})" for topic, start in by_topic.items())
        found.append(f"You avoided these, so what you think of them is not settled: {tries}.")
    return found


def class_finding(inference: Inference) -> str:
    students, flagged = inference.evidence.students, inference.is_flagged

    def having(marked: np.ndarray) -> int:
        return len(set(students[marked.any(axis=1)]))

    size, count = counted(len(set(students)), "student"), having(flagged)
    finding = f"No misconception is flagged for {size}"
    if count:
        commonest = inference.task.belief_labels[flagged.sum(axis=0).argmax()]
        verb = "holds" if count == 1 else "hold"
        finding = f"{count:,} of {size} {verb} a misconception, most often '{commonest}'"
    if count == len(set(students)) == 1:
        finding = f"The one student holds {counted(flagged.any(axis=0).sum(), 'misconception')}"
    if corrected := having(inference.is_corrected):
        finding += f"; {corrected:,} corrected one during play"
    return f"{finding}."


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
