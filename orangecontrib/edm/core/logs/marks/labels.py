"""What a heading, or the label in place of a student's name, says about its column or row.

These words only spare the user a question. What they miss is caught by being unlike its neighbours.
"""

import re
from collections.abc import Callable, Collection

from orangecontrib.edm.core.logs.marks.layout import (
    DATE,
    FULL,
    KEY,
    LEFT_OUT,
    QUESTION,
    QUIZ,
    SKILL,
)
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import (
    ANSWERS,
    FIRST_NAMES,
    KEYS,
    LAST_NAMES,
    QUESTIONS,
    QUIZZES,
    SCORES,
    SKILLS,
    STUDENTS,
    SUMMARY_WORDS,
    VERDICTS,
    names_summary_row,
    words_in,
)
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.sheet import Sheet

NAMING_HEADINGS = (*STUDENTS, *FIRST_NAMES, *LAST_NAMES)
OUTCOMES = (*VERDICTS, *SCORES)
#: A list is of one kind if this share of it is, which allows for a total or two.
MOST = 0.75

#: Headings such as "Q3" and "Question 12".
QUESTION_LABEL = re.compile(r"(?i)(q|qu|question|item|problem|task|ex|frage|aufgabe)[\W_]{0,2}\d")
#: Those, and such as "3b" and "3. Find the area".
NUMBERED = re.compile(QUESTION_LABEL.pattern + r"|\d{1,3}(?!\d| ?%)")
#: A word for a quiz, or for when it was set.
QUIZ_WORD = re.compile(
    r"(?i)(?<![^\W\d_])(quiz|test|pre-?test|post-?test|exam|midterm|final|mock|week|wk|term|unit"
    r"|assessment|homework|hw|paper|lesson|chapter|day|project|essay|woche|semaine|semana|contrôle"
    r"|klausur|prueba)(?![^\W\d_])"
)
#: Labels such as "Max" and "Total marks", which name full marks if the marks bear it out.
LIKE_FULL_MARKS = re.compile(
    r"(?i)(max|total|(total[ _]?)?(points|marks|pts)|punkte|puntos|worth|value)[.:]?$"
)
SKILL_HEADING = re.compile(r"(?i)(skill|kc)[ _]*\d*$")

_NAMING_KEYS = {*map(heading_key, NAMING_HEADINGS)}
_ROW_LABELS = {
    SKILL: r"(skill|kc|topic|standard|concept|(learning )?(objective|outcome)|strand)s?"
    r"|thema|thème|tema|kompetenz|compétences?|habilidad",
    KEY: "|".join([*KEYS, "answers?|master|(answer )?key [a-z1-9]"]),
    DATE: r"dates?|datum|fecha|data|date (set|taken|sat)",
    QUIZ: "|".join(QUIZZES),
    QUESTION: r"((question|item|problem|task|assignment)s?|qu?n?(?=\W))\W*"
    r"(number|no|nr|id|identifier|name)?s?\W*|frage|aufgabe|pregunta",
}
_ROW_LABEL = re.compile("|".join(f"(?P<{role}>{each})" for role, each in _ROW_LABELS.items()), re.I)
_NO_QUESTION_WORDS = SUMMARY_WORDS.union(
    words_in(
        """id sid no nr num number # row index rank position age year class form period group
        section set date time timestamp duration gender sex condition treatment cohort score scores
        grade grades mark marks points result level target predicted final attempt attempts count
        correct incorrect late absent absences present attendance sen send eal ell iep fsm pp
        premium split phone passed note notes comment comments remark remarks feedback effort klasse
        classe gruppe matrikelnummer tutor homeroom house candidate admission roll upn version"""
    )
)
# These say nothing by themselves, as in "Number of questions".
_LINKING_WORDS = words_in(
    """of out the in and raw student pupil learner user school quiz test exam term current running
    grand weighted birth taken spent seconds minutes sec min s right wrong answers questions n
    general geral global globale générale algemeen complessiva question item view submission reading
    earned teacher key"""
)
_NAMED_WORK = re.compile(
    r"(?i)(level|set|section|no|nr|number|#|score|mark)[\W_]{0,2}\d+[a-z]?"
    r"|final( test| quiz)?( ?[(\[/].*\d.*)?|.*\bexam\b.*|.*\b(quiz|test)\b.*\d.*"
)


def share(test: Callable[[str], object], texts: Collection[str]) -> float:
    """The share of the texts that pass the test."""
    return len([*filter(test, texts)]) / max(len(texts), 1)


def heads_names(heading: str) -> bool:
    return heading_key(heading) in _NAMING_KEYS


def series_of(heading: str) -> str:
    """What "Lab 2: Acids" shares with "Lab 3", or "3b" with "Q4"; empty if it has no number."""
    if NUMBERED.match(heading):
        return "#"
    match = re.match(r"(?i)([^\d/(\[]*)(\d|\b[a-z]\W?$)", _without_full_mark(heading))
    return f"{heading_key(match[1])}#" if match else ""


def names_no_question(heading: str) -> bool:
    """Whether a heading is all about totals or the student, as "Telling time" is not."""
    if QUESTION_LABEL.match(heading):
        return False
    words = words_in(_without_full_mark(re.sub("[∑ΣØ⌀]", " sum ", heading)))
    if _NAMED_WORK.fullmatch(heading[:200]) and SUMMARY_WORDS.intersection(words) <= {"%"}:
        return False
    telling = {*words}.difference(_LINKING_WORDS)
    before, last = ["", "", *words][-2:]
    # "Find the total" and "Find 10%" are things to do, where "Algebra total" is a result.
    is_task = before in ("the", "a", "as", "to", "into") or re.search(r"\d%", heading[-200:])
    ends_so = last in ("id", "total", "%") and not is_task
    return ends_so or set() < telling <= _NO_QUESTION_WORDS or is_full_mark_label(heading)


def names_work(heading: str) -> bool:
    """Whether a heading is such as "Final Exam" or "Quiz 2", and not "Homework done"."""
    return any(map(QUIZ_WORD.search, words_in(_without_full_mark(heading))[-1:]))


def is_like_a_log(heads: Sheet) -> bool:
    """Whether there are columns for the question and the outcome, and none for each question."""
    has_both = heads.find_all(*QUESTIONS, *SKILLS) and heads.find_all(*OUTCOMES, *ANSWERS)
    return bool(has_both) and not has_numbered_questions(heads)


def has_numbered_questions(heads: Sheet) -> bool:
    return len([*filter(NUMBERED.match, heads.headings)]) > 1


def role_of_row(label: str) -> str:
    """The role of a row with this in place of a name; empty if it may be a student's."""
    match = _ROW_LABEL.fullmatch(label[:60].rstrip(" :"))
    if match:
        return str(match.lastgroup)
    if is_full_mark_label(label):
        return FULL
    return LEFT_OUT if names_summary_row(label) else ""


def _without_full_mark(heading: str) -> str:
    return re.sub(r"[(\[][^()]*\d.*|(- \d+ marks?| / ?\d+| (max|out of) \d+)$", "", heading[:200])
