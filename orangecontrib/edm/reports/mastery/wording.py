"""Mastery in words, for the teacher."""

import numpy as np

from orangecontrib.edm.core.students.mastery.knowledge import (
    FEWEST_ANSWERS,
    STUCK_AFTER,
    Knowledge,
    Status,
)
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

STATUSES = np.array([status.label for status in Status], dtype=object)
TRENDS = np.array(["", "rising", "falling"], dtype=object)  # by direction: 0, 1 and -1
ARROWS = "", "↑", "↓"
STATUS_SIGNS = {Status.MASTERED: "★", Status.STUCK: "!"}
UNSETTLED = "to be confirmed"
#: By the status that an unsettled pair would have.
OTHERWISE = f"{UNSETTLED}: '" + STATUSES + "' without a question that may be miskeyed"
KEY = "★ mastered    ! stuck    ? to be confirmed    ↑ rising    ↓ falling    6/8: right of tries"
MOST_NAMED = 3
#: Plain words for the columns, where a teacher reads them.
HEADINGS = {
    "KC": "Skill",
    "KCs": "Skills of the Question",
    "Item": "Question",
    "Chance Known": "Chance",
    "Mean Chance Known": "Mean Chance",
    "KCs Mastered": "Skills Mastered",
    "KCs Learning": "Skills Learning",
    "KCs Stuck": "Skills Stuck",
    "Opportunities": "Tries",
    "Opportunities Needed": "Tries Needed",
    "Over-practice": "Tries After Mastery",
    "Over-practice (%)": "% After Mastery",
    "Under-practice": "Tries Needed",
    "Needed Each": "Tries Needed Each",
}


def summary(state: Knowledge) -> str:
    """What was found in the whole class."""
    evidence = state.evidence
    if (state.status == Status.TOO_FEW_ANSWERS).all():
        return (
            f"It is too early to say: nobody has {FEWEST_ANSWERS} answers on any skill yet. Add "
            "another quiz, or give more questions the same skill."
        )
    students, kcs = len(evidence.students), len(evidence.kcs)
    whole = counted(students, "student")
    mastered, needing = state.surely(Status.MASTERED).sum(), evidence.by_kc(state.needs_work)
    neediest = f"'{evidence.kcs[needing.argmax()][:60]}'"
    if kcs == 1:
        sentences = [f"{neediest}, the only skill named, is mastered by {mastered:,} of {whole}."]
    else:
        sentences = [
            f"Among {whole}, the average is {mastered / students:.1f} of {kcs:,} skills mastered.",
            f"{counted(needing.max(), 'still needs', 'still need')} {neediest}." * any(needing),
        ]
    if stuck := len(np.unique(evidence.student[state.surely(Status.STUCK)])):
        sentences.append(f"{counted(stuck, 'is', 'are')} stuck on a skill.")
    falling = np.flatnonzero(state.trend.direction < 0)
    falling = falling[np.argsort((state.trend.lately - state.trend.earlier)[falling])]
    if len(falling):
        names = evidence.students[evidence.student[falling]], evidence.kcs[evidence.kc[falling]]
        named = (f"{who[:28]} ({kc[:28]})" for who, kc in zip(*names, strict=True))
        sentences.append(f"Falling: {listed(named, MOST_NAMED)}.")
    if unsettled := int(state.is_unsettled.sum()):
        waiting = counted(unsettled, "verdict (?) rests", "verdicts (?) rest")
        sentences.append(f"{waiting} on an answer key that may be wrong: see Question Check.")
    return " ".join(filter(None, sentences))


def cell_label(state: Knowledge, student: int, kc: int) -> str:
    """One student on one KC, in the few signs that `KEY` explains."""
    evidence, pair = state.evidence, state.evidence.pair_at[student, kc]
    if pair < 0:
        return ""
    record = f"{evidence.right[pair]}/{evidence.answers[pair]}"
    if state.status[pair] == Status.TOO_FEW_ANSWERS:
        return record
    sign = "?" if state.is_unsettled[pair] else STATUS_SIGNS.get(state.status[pair], "")
    return f"{state.chance[pair]:.0%} {sign}{ARROWS[state.trend.direction[pair]]} {record}"


def describe(state: Knowledge, student: int, kc: int) -> str:
    """One student on one KC: the verdict, then the evidence."""
    evidence, pair = state.evidence, state.evidence.pair_at[student, kc]
    if pair < 0:
        return "Not attempted."
    chance, needed = f"{state.chance[pair]:.0%}", state.needed[pair]
    if state.chance[pair] < state.threshold and chance == f"{state.threshold:.0%}":
        chance = f"just under {chance}"
    tries = f" About {counted(needed, 'more try', 'more tries')}." if needed > 0 else ""
    verdict = {
        Status.MASTERED: f"Mastered, at {chance}.",
        Status.LEARNING: f"Learning, at {chance}.{tries}",
        Status.STUCK: f"Stuck, at {chance}: no three right in a row in the last {STUCK_AFTER}.",
        Status.TOO_FEW_ANSWERS: "Too few answers to say.",
    }[state.status[pair]]
    if state.is_unsettled[pair]:
        counting, without = STATUSES[[state.status[pair], state.status_without[pair]]]
        verdict = f"To be confirmed: '{counting}' with a question that may be miskeyed, "
        verdict += f"and '{without}' without it."
    record = f"{evidence.right[pair]:,} right of {evidence.answers[pair]:,}"
    moved = f" Marks {trend}." if (trend := describe_trend(state, pair)) else ""
    return f"{verdict}\n{record}, latest {evidence.latest[pair]}.{moved}"


def describe_trend(state: Knowledge, pair: int) -> str:
    """Such as "rose from 20% to 90%", or no text unless the marks have clearly moved."""
    earlier, lately, direction = (each[pair] for each in state.trend)
    verb = "rose" if direction > 0 else "fell"
    return f"{verb} from {earlier:.0%} to {lately:.0%}" if direction else ""


def describe_advice(kcs: np.ndarray, items: np.ndarray) -> str:
    """One student's KCs to practise, each with its item."""
    advised = [
        f"{kc[:40]} ({item[:40]})" if item else kc[:40] for kc, item in zip(kcs, items, strict=True)
    ]
    return (
        f"Practise next: {', '.join(advised[:MOST_NAMED])}."
        if advised
        else "Nothing to practise: no skill is known to need work."
    )


def kcs_of_students(state: Knowledge, pairs: np.ndarray) -> np.ndarray:
    """For each student, a text that lists the KCs of their pairs in this mask."""
    evidence = state.evidence
    lists: list[list[str]] = [[] for _ in evidence.students]
    for student, kc in zip(evidence.student[pairs], evidence.kc[pairs], strict=True):
        lists[student].append(evidence.kcs[kc])
    return np.array([", ".join(sorted(names)) for names in lists], dtype=object)
