"""What a gradebook's headings say about its columns."""

import re
from collections import Counter

from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import SUMMARY_WORDS, words_in

NAME_PARTS = (usual.FIRST_NAMES, usual.LAST_NAMES)
ITEM_PARTS = (
    ("Problem Hierarchy",),
    ("Problem Name", "problem", "problem id"),
    ("Step Name", "step", "step id"),
)
USUAL_HEADINGS = {
    "student": usual.STUDENTS,
    "kc": usual.SKILLS,
    "outcome": (*usual.VERDICTS, *usual.SCORES),
    "item": usual.QUESTIONS,
    "order": usual.ORDERS,
    "attempt": usual.ATTEMPTS,
}
NAMING_HEADINGS = (*USUAL_HEADINGS["student"], *NAME_PARTS[0], *NAME_PARTS[1])

_ABOUT_A_STUDENT = (
    "id sid no nr number # row index rank position age year class form period group section set "
    "date time timestamp duration gender sex condition treatment cohort score scores grade grades "
    "mark marks points result level target final attempt attempts count correct incorrect late "
    "absent present attendance sen eal ell iep fsm premium split phone passed note klasse classe "
    "tutor homeroom candidate admission roll upn"
)
_LINKING_WORDS = (
    "of out the in and raw student pupil learner user school quiz test exam term current running "
    "grand weighted birth taken spent seconds minutes sec min s right wrong answers questions n "
    "general geral global globale générale algemeen complessiva question item view submission "
    "reading"
)
_ABOUT, _LINKING = frozenset(_ABOUT_A_STUDENT.split()), frozenset(_LINKING_WORDS.split())
_TOPIC_WORDS = "time mean median average averages sum percent percentage position number date"
_QUESTION_LABEL = re.compile(r"(?i)((q|qu|question|item|problem|task|ex|frage|aufgabe)\W{0,2})\d")
_NUMBERED_WORK = re.compile(r"(?i)(level|set|section|no|nr|number|#|score|mark)[\W_]{0,2}\d+[a-z]?")
_FINAL = re.compile(r"(?i)final( test| quiz)?( ?[(\[/].*\d.*)?")
_ABOUT_A_QUESTION = re.compile(
    r"(?i)[\W_]+(total|time|seconds|answer|response|feedback|comments?|attempts|tries|hints)\W*"
)
_NOT_WHEN_ANSWERED = re.compile(
    r"(?i)birth|dob\b|born|geburt|naissance|nacimiento|due|deadline|close|download|last.?access"
    r"|enrol|regist|joined|login|export|release"
)


def is_question_label(heading: str) -> bool:
    """Whether a heading starts as "Q3" or "Question 12" does."""
    return _QUESTION_LABEL.match(heading) is not None


def names_no_question(heading: str) -> bool:
    """Whether a heading is all about totals or the student, as "Telling time" is not."""
    words = {*words_in(heading)}
    is_plain = words <= SUMMARY_WORDS | _ABOUT | _LINKING and bool(words & (SUMMARY_WORDS | _ABOUT))
    # "Final Exam" and "Quiz 2 Score" are pieces of work.
    is_work = "exam" in words or bool(words & {"quiz", "test"} and re.search(r"\d", heading))
    is_work |= _FINAL.fullmatch(heading[:200]) is not None
    if (is_work and words & SUMMARY_WORDS <= {"%"}) or _NUMBERED_WORK.fullmatch(heading):
        return False
    before, last = ["", "", *words_in(heading)][-2:]
    ends_so = last in ("id", "total", "%") and before not in ("the", "a", "as")
    return (is_plain or ends_so or not heading) and not is_question_label(heading)


def about_other_columns(headings: list[str]) -> list[bool]:
    """Mark those such as "Q1 time" and "Q1 total", where that question has other columns too."""
    labels = [re.match(r"[^\W\d]+\W?\d+", heading) for heading in headings]
    counts = Counter(label[0] for label in labels if label)
    return [
        bool(label and counts[label[0]] > 1 and _ABOUT_A_QUESTION.fullmatch(heading, label.end()))
        for heading, label in zip(headings, labels, strict=True)
    ]


def may_be_topic(heading: str) -> bool:
    """Whether a heading such as "Time" or "Mean" could also be what a question is about."""
    return heading.casefold() in _TOPIC_WORDS.split()


def mentions_summary(heading: str) -> bool:
    return not (SUMMARY_WORDS | {"final"}).isdisjoint(words_in(heading))


def names_skill_row(label: str) -> bool:
    return re.fullmatch(r"(?i)(skill|kc|topic|standard|concept|objective)s?:?", label) is not None


def is_skill_heading(heading: str) -> bool:
    return re.fullmatch(r"(skill|kc)\d*", heading_key(heading)) is not None


def may_name_full_marks(label: str) -> bool:
    """Whether a label such as "Max" or "Total marks" names full marks if the marks bear it out."""
    pattern = r"(?i)(max|(total[ _]?)?(points|marks|pts)|punkte|puntos|worth|value)[.:]?"
    return re.fullmatch(pattern, label) is not None


def may_say_when_answered(heading: str) -> bool:
    return _NOT_WHEN_ANSWERED.search(heading) is None
