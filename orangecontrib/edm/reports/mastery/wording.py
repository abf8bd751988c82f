"""Mastery in words and colours, which are the same on screen and on paper."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.edm.core.students.mastery.knowledge import (
    FEWEST_ANSWERS,
    HELP_UNDER,
    Knowledge,
    Status,
)
from orangecontrib.edm.core.students.mastery.weeks import next_quiz
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

STATUSES = np.array([status.label for status in Status], dtype=object)
TRENDS = np.array(["", "rising", "falling"], dtype=object)  # by direction: 0, 1 and -1
ARROWS = "", " ↑", " ↓"
#: By status. Orange and blue stay apart for colour-blind readers, and all three do in grey print.
FILLS = "#F08A4B", "#F6F1E4", "#B5D5EE"
UNSETTLED = "to be confirmed"
#: By the status that an unsettled pair would have.
OTHERWISE = f"{UNSETTLED}: '" + STATUSES + "' without a question that may be miskeyed"
SKILLS_ALIKE = "Most students' skills are too alike to tell apart, so go by their overall level."
MOST_NAMED = 3
LONGEST_NAME = 40
#: Plain words for the columns, where a teacher reads them.
HEADINGS = {
    "KC": "Skill",
    "KCs": "Skills of the Question",
    "Item": "Question",
    "Chance Known": "Chance",
    "Mean Chance Known": "Mean Chance",
    "KCs Needing Help": "Skills Needing Help",
    "KCs Mastered": "Skills Mastered",
    "KCs Learning": "Skills Learning",
    "Opportunities": "Tries",
    "Opportunities Needed": "Tries Needed",
    "Over-practice": "Tries After Mastery",
    "Over-practice (%)": "% After Mastery",
    "Under-practice": "Tries Needed",
    "Needed Each": "Tries Needed Each",
}


def percent(chance: float, threshold: float) -> str:
    """Rounded, but never up to a boundary that it is under: 49.7% needs help, and reads 49%."""
    whole = round(100 * chance)
    if any(chance < boundary <= whole / 100 for boundary in (HELP_UNDER, threshold)):
        whole -= 1
    return f"{whole}%"


def key(threshold: float) -> str:
    return (
        f"Orange: needs help, under {HELP_UNDER:.0%}.  Blue: mastered, from {threshold:.0%}.  "
        "↓ falling   ↑ rising   ? in doubt"
    )


def summary(state: Knowledge) -> str:
    """Whom and what to act on this week, with a line for each of a few classes."""
    if (state.status == Status.TOO_FEW_ANSWERS).all():
        return _this_week(state)
    alike = f"\n{SKILLS_ALIKE}"
    return _for_each_class(state, _this_week) + (alike if state.evidence.skills_are_alike else "")


def _for_each_class(state: Knowledge, describe: Callable[[Knowledge], str]) -> str:
    """A line for each class or, if there are many, one for all together."""
    names = state.evidence.class_names
    if not 1 < len(names) <= MOST_NAMED:
        return describe(state)
    return "\n".join(f"{class_title(name)}: {describe(state.of_class(name))}" for name in names)


def class_title(name: str) -> str:
    return name or "No class"


def _this_week(state: Knowledge) -> str:
    evidence = state.evidence
    if (state.status == Status.TOO_FEW_ANSWERS).all():
        return (
            f"It is too early to say: nobody has {FEWEST_ANSWERS} answers on any skill yet. Add "
            "another quiz, or give more questions the same skill."
        )
    kc = neediest_kc(state)
    work = f"work on {evidence.kcs[kc][:LONGEST_NAME]}: " if len(evidence.kcs) > 1 else ""
    own = np.flatnonzero(evidence.kc == kc)
    own = own[state.chance[own].argsort()]
    names = evidence.students[evidence.student[own]]
    in_need, learning = (
        names[state.status[own] == each] for each in (Status.NEEDS_HELP, Status.LEARNING)
    )
    if len(in_need) > MOST_NAMED + 1:
        how_many = f"{len(in_need):,} of {len(evidence.students):,}"
        act = f"This week, {work}{how_many} need help, most of all {joined(in_need[:MOST_NAMED])}."
    elif len(in_need):
        act = f"This week, {work}{joined(in_need)} {'need' if len(in_need) > 1 else 'needs'} help."
    elif len(learning):
        act = (
            f"Nobody needs help. Next, {work}{counted(len(learning), 'is', 'are')} still learning."
        )
    else:
        act = "Every skill with enough answers is mastered."
    falling = [f"{name} (overall)" for name in evidence.students[state.student_trend < 0]]
    for pair in np.flatnonzero(state.trend < 0):
        student, skill = evidence.students[evidence.student[pair]], evidence.kcs[evidence.kc[pair]]
        falling.append(f"{student} ({skill})")
    return f"{act} Falling: {joined(falling)}." if falling else act


def neediest_kc(state: Knowledge) -> int:
    """The KC in which most students need help or, of equals, in which most are still learning."""
    counts = [
        state.evidence.by_kc(state.status == each) for each in (Status.LEARNING, Status.NEEDS_HELP)
    ]
    return int(np.lexsort(counts)[-1])


def joined(names: Iterable[str]) -> str:
    """Such as "Ann, Bo and Cy", or "Ann, Bo, Cy and 4 more"."""
    names = [name[: 2 * LONGEST_NAME] for name in names]
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def cell_label(state: Knowledge, student: int, kc: int) -> str:
    """One number or, where there are too few answers for one, the answers themselves."""
    pair = state.evidence.pair_at[student, kc]
    if pair < 0:
        return ""
    if state.status[pair] == Status.TOO_FEW_ANSWERS:
        return state.evidence.latest[pair]
    doubt = "?" if state.is_doubtful[pair] else ""
    return percent(state.chance[pair], state.threshold) + doubt + ARROWS[state.trend[pair]]


def verdict(state: Knowledge, pair: int) -> str:
    """Such as "38%, needs help". A pair of -1 was not attempted."""
    status = Status(state.status[pair]) if pair >= 0 else Status.NOT_ATTEMPTED
    if status > Status.MASTERED:
        return status.label
    return f"{percent(state.chance[pair], state.threshold)}, {status.label}"


def grounds(state: Knowledge, pair: int) -> str:
    """What a verdict rests on, and how sure it is."""
    if pair < 0:
        return ""
    evidence = state.evidence
    share = evidence.score[evidence.answers_of(pair)].mean()
    sentences = [
        f"So far, {share:.0%} of the marks on {counted(evidence.answers[pair], 'answer')}."
    ]
    if state.direction[pair]:
        sentences.append(f"{TRENDS[state.direction[pair]].title()} lately.")
    at = evidence.student[pair], evidence.kc[pair]
    if not np.isnan(state.low[at]):
        sentences.append(f"On new questions, expect {state.low[at]:.0%} to {state.high[at]:.0%}.")
    if state.is_unsettled[pair]:
        without = STATUSES[state.status_without[pair]]
        sentences.append(f"Without a question that may be miskeyed, it would be '{without}'.")
    elif state.is_doubtful[pair] and state.status[pair] != Status.TOO_FEW_ANSWERS:
        sentences.append("That leaves the verdict in doubt (?).")
    return " ".join(sentences)


def describe_change(change: Any) -> str:
    """Whether teaching again worked, from one row of `weeks.changes`."""
    if np.isnan(change["change"]):
        return "There is nothing to compare: the skill must be asked both before and after."
    if change["low"] > 0:
        # One class alone cannot tell a lesson's effect from ordinary progress.
        answer = "Yes." if change["is_compared"] else "They have clearly improved since."
    elif change["high"] < 0:
        answer = "No, they lost ground."
    else:
        answer = "There is no clear effect."
    points = "{:+.0f} points (likely {:+.0f} to {:+.0f})".format(
        *100 * change[["change", "low", "high"]]
    )
    against = (
        "Against other classes on the same questions"
        if change["is_compared"]
        else "Allowing for easier or harder questions"
    )
    return (
        f"{answer} Marks went from {change['before']:.0%} to {change['after']:.0%}. "
        f"{against}, that is {points}."
    )


def describe_clear_changes(changes: pd.DataFrame, since: str) -> str:
    """The skills of a `change_table` whose marks rose by more than chance."""
    risen = (changes["KC"] + " in " + changes["Class"])[changes["Low"] > 0].str.removesuffix(" in ")
    return f"From {since} on, marks have clearly risen for {joined(risen) or 'no skill'}."


def describe_next_quiz(state: Knowledge) -> str:
    def describe(own: Knowledge) -> str:
        skills = next_quiz(replace(own, evidence=own.evidence.as_one_class()))
        asked = skills[skills["reason"] != ""].groupby("reason")["kc"]
        parts = [f"{listed(own.evidence.kcs[kcs], MOST_NAMED)} ({why})" for why, kcs in asked]
        return f"In the next quiz, ask about {'; '.join(parts)}."

    return _for_each_class(state, describe)


def kcs_of_students(state: Knowledge, pairs: np.ndarray) -> np.ndarray:
    """For each student, a text that lists the KCs of their pairs in this mask."""
    evidence = state.evidence
    kcs = pd.Series(evidence.kcs[evidence.kc[pairs]])
    lists = kcs.groupby(evidence.student[pairs]).agg(", ".join)
    return lists.reindex(range(len(evidence.students)), fill_value="").to_numpy(object)
