"""What a heading, or the label in place of a student's name, says about its column or row.

These words only spare the user a question. What they miss is caught by being unlike its neighbours.
"""

import re

from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import SUMMARY_WORDS, names_summary_row, words_in
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.sheet import Sheet

NAMING_HEADINGS = (*usual.STUDENTS, *usual.FIRST_NAMES, *usual.LAST_NAMES)
NAMING_KEYS = {*map(heading_key, NAMING_HEADINGS)}
OUTCOMES = (*usual.VERDICTS, *usual.SCORES)

_ROW_LABELS = {
    roles.SKILL: r"(skill|kc|topic|standard|concept|(learning )?(objective|outcome)|strand)s?"
    r"|thema|thème|tema|kompetenz|compétences?|habilidad",
    roles.KEY: "|".join([*usual.KEYS, "answers?|master|(answer )?key [a-z1-9]"]),
    roles.DATE: r"dates?|datum|fecha|data|date (set|taken|sat)",
    roles.QUIZ: "|".join(usual.QUIZZES),
    roles.QUESTION: r"((question|item|problem|task|assignment)s?|qu?n?(?=\W))\W*"
    r"(number|no|nr|id|identifier|name)?s?\W*|frage|aufgabe|pregunta",
}
_ABOUT_A_STUDENT = frozenset(
    [
        "id",
        "sid",
        "no",
        "nr",
        "num",
        "number",
        "#",
        "row",
        "index",
        "rank",
        "position",
        "age",
        "year",
        "class",
        "form",
        "period",
        "group",
        "section",
        "set",
        "date",
        "time",
        "timestamp",
        "duration",
        "gender",
        "sex",
        "condition",
        "treatment",
        "cohort",
        "score",
        "scores",
        "grade",
        "grades",
        "mark",
        "marks",
        "points",
        "result",
        "level",
        "target",
        "predicted",
        "final",
        "attempt",
        "attempts",
        "count",
        "correct",
        "incorrect",
        "late",
        "absent",
        "absences",
        "present",
        "attendance",
        "sen",
        "send",
        "eal",
        "ell",
        "iep",
        "fsm",
        "pp",
        "premium",
        "split",
        "phone",
        "passed",
        "note",
        "notes",
        "comment",
        "comments",
        "feedback",
        "effort",
        "klasse",
        "classe",
        "gruppe",
        "matrikelnummer",
        "tutor",
        "homeroom",
        "house",
        "candidate",
        "admission",
        "roll",
        "upn",
        "version",
    ]
)
_LINKING_WORDS = frozenset(
    [
        "of",
        "out",
        "the",
        "in",
        "and",
        "raw",
        "student",
        "pupil",
        "learner",
        "user",
        "school",
        "quiz",
        "test",
        "exam",
        "term",
        "current",
        "running",
        "grand",
        "weighted",
        "birth",
        "taken",
        "spent",
        "seconds",
        "minutes",
        "sec",
        "min",
        "s",
        "right",
        "wrong",
        "answers",
        "questions",
        "n",
        "general",
        "geral",
        "global",
        "globale",
        "générale",
        "algemeen",
        "complessiva",
        "question",
        "item",
        "view",
        "submission",
        "reading",
        "earned",
        "teacher",
        "key",
    ]
)
_QUESTION_LABEL = re.compile(r"(?i)(q|qu|question|item|problem|task|ex|frage|aufgabe)[\W_]{0,2}\d")
_NAMED_WORK = re.compile(
    r"(?i)(level|set|section|no|nr|number|#|score|mark)[\W_]{0,2}\d+[a-z]?"
    r"|final( test| quiz)?( ?[(\[/].*\d.*)?|.*\bexam\b.*|.*\b(quiz|test)\b.*\d.*"
)
#: A word for a quiz, or for when it was set.
QUIZ_WORD = re.compile(
    r"(?i)(?<![^\W\d_])(quiz|test|pre-?test|post-?test|exam|midterm|final|mock|week|wk|term|unit"
    r"|assessment|homework|hw|paper|lesson|chapter|day|project|essay|woche|semaine|semana|contrôle"
    r"|klausur|prueba)(?![^\W\d_])"
)


def is_question_label(heading: str) -> bool:
    """Whether a heading starts as "Q3" or "Question 12" does."""
    return _QUESTION_LABEL.match(heading) is not None


def is_numbered(heading: str) -> bool:
    """Whether a heading is such as "Q3", "3b" or "3. Find the area"."""
    return is_question_label(heading) or re.match(r"\d{1,3}(?!\d| ?%)", heading) is not None


def series_of(heading: str) -> str:
    """What "Lab 2: Acids" shares with "Lab 3", or "3b" with "Q4"; empty if it has no number."""
    if is_numbered(heading):
        return "#"
    match = re.match(r"(?i)([^\d/(\[]*)(\d|\b[a-z]\W?$)", heading[:200])
    return f"{heading_key(match[1])}#" if match else ""


def names_no_question(heading: str) -> bool:
    """Whether a heading is all about totals or the student, as "Telling time" is not."""
    words = _own_words(re.sub("[∑ΣØ⌀]", " sum ", heading))
    is_work = _NAMED_WORK.fullmatch(heading[:200]) and SUMMARY_WORDS.intersection(words) <= {"%"}
    if is_work or is_question_label(heading):
        return False
    telling = {*words} - _LINKING_WORDS
    before, last = ["", "", *words][-2:]
    ends_so = last in ("id", "total", "%") and before not in ("the", "a", "as")
    is_plain = bool(telling) and telling <= SUMMARY_WORDS | _ABOUT_A_STUDENT
    return ends_so or is_plain or is_full_mark_label(heading)


def names_work(heading: str) -> bool:
    """Whether a heading is such as "Final Exam" or "Quiz 2", and not "Homework done"."""
    return QUIZ_WORD.search("".join(_own_words(heading)[-1:])) is not None


def _own_words(heading: str) -> list[str]:
    """Without those of a full mark, as in "(2 marks)"."""
    return words_in(re.sub(r"[(\[][^()]*\d.*|- \d+ marks?$", "", heading[:200]))


def is_like_a_log(heads: Sheet) -> bool:
    """Whether there are columns for the question and the outcome, and none for each question."""
    has_both = heads.find_all(*usual.QUESTIONS, *usual.SKILLS) and heads.find_all(
        *OUTCOMES, *usual.ANSWERS
    )
    return bool(has_both) and sum(map(is_numbered, heads.headings)) < 2


def may_be_topic(heading: str) -> bool:
    """Whether a heading such as "Time" or "Mean" could also be what a question is about."""
    pattern = r"(?i)time|mean|median|averages?|sum|percent(ages?)?|position|number|date"
    return re.fullmatch(pattern, heading) is not None


def role_of_row(label: str) -> str:
    """The role of a row with this in place of a name; empty if it may be a student's."""
    if is_full_mark_label(label):
        return roles.FULL
    for role, pattern in _ROW_LABELS.items():
        if re.fullmatch(f"(?i)(?:{pattern}) ?:?", label[:60]):
            return role
    return roles.LEFT_OUT if names_summary_row(label) else ""


def is_skill_heading(heading: str) -> bool:
    return re.fullmatch(r"(skill|kc)\d*", heading_key(heading)) is not None


def may_name_full_marks(label: str) -> bool:
    """Whether a label such as "Max" or "Total marks" names full marks if the marks bear it out."""
    pattern = r"(?i)(max|total|(total[ _]?)?(points|marks|pts)|punkte|puntos|worth|value)[.:]?"
    return re.fullmatch(pattern, label) is not None


def shape_of(name: str) -> tuple[bool, bool, bool]:
    """What the names of one list share: several words, digits, and a capital to the last word."""
    words = name.split() or [""]
    return len(words) > 1, any(map(str.isdigit, name)), words[-1][:1].isupper()
