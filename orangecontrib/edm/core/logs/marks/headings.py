"""The words that people put at the top of a column, or in place of a student's name."""

import re
from collections import Counter
from collections.abc import Iterable

from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.sheet import Sheet

EMAILS = (
    "email", "email address", "e-mail", "e-mail-adresse", "dirección de correo",
    "correo electrónico", "adresse de courriel", "endereço de email", "indirizzo email",
    "e-mailadres",
)  # fmt: skip
FULL_NAMES = (
    "student name", "pupil name", "full name", "name", "player", "nickname", "candidate",
    "child", "child name", "learner name", "students", "pupils", "names",
    "schüler", "schüler/in", "élève", "étudiant", "alumno", "estudiante", "aluno", "studente",
    "leerling", "nombre", "nom", "nome", "naam", "namn", "navn",
)  # fmt: skip
# A plain "Name" is whichever part the table does not otherwise have.
NAME_PARTS = (
    ("first name", "given name", "forename", "vorname", "prénom", "voornaam", "förnamn",
     "fornavn", "etunimi", "imię", "имя", "nombre", "nome", "name", "first",
     "student first name"),
    ("last name", "surname", "family name", "nachname", "nom de famille", "apellido(s)",
     "apellidos", "apellido", "sobrenome", "apelido", "cognome", "achternaam", "efternamn",
     "etternavn", "sukunimi", "nazwisko", "фамилия", "nom", "name", "last",
     "student last name"),
)  # fmt: skip
ITEM_PARTS = (
    ("Problem Hierarchy",),
    ("Problem Name", "problem", "problem id"),
    ("Step Name", "step", "step id"),
)
QUIZZES = ("quiz", "quiz id", "quiz name", "test", "assessment", "sheet")
GROUPS = ("class", "group", "treatment", "arm")
SCORES = (
    "score", "points", "mark", "marks", "grade", "points awarded", "points earned", "marks awarded",
    "punkte", "punktzahl", "puntos", "puntuación", "pontos", "pontuação", "punteggio", "punten",
)  # fmt: skip
STUDENT_NUMBERS = (
    "student number", "student no", "student no.", "candidate number", "admission number",
    "roll number", "roll no", "ID number", "SID", "UPN", "ID",
)  # fmt: skip

# The likeliest heading comes first.
USUAL_HEADINGS = {
    "student": (
        "Anon Student Id", "student id", "user id", "learner id", "pupil id", "subject id",
        "student", "learner", "pupil", "user", "username", "student name", "participant",
        "participant id", *EMAILS, *FULL_NAMES,
    ),
    "kc": (
        "skills", "skill", "skill id", "skill ids", "skill name", "kc", "kcs", "kc id",
        "knowledge component", "concept", "concepts", "standard", "objective", "topic", "tags",
        "kompetenz", "compétence", "habilidad",
    ),
    "outcome": (
        "First Attempt", "Correct First Attempt", "first correct", "correct", "is correct",
        "correct?", "answered correctly", "outcome", "result", "success", "right", "richtig",
        "correcto", *SCORES,
    ),
    "item": (
        "item", "item id", "question", "question id", "problem id", "problem", "exercise",
        "exercise id", "task", "task id", "step", "Step Name", "Problem Name", "question number",
        "question no", "question no.", "question #", "q #", "q", "question name", "question text",
        "frage", "aufgabe", "pregunta", "questão", "domanda", "vraag",
    ),
    "order": (
        "Practice Order", "order id", "order", "start order", "timestamp", "date time",
        "start time", "submitted", "submitted at", "answered at", "created at", "date", "time",
        "when",
    ),
    "attempt": (
        "Attempt At Step", "attempt", "attempt number", "attempt no", "attempt no.", "attempt #",
        "attempt num", "attempt index", "try", "try number", "versuch", "intento", "tentative",
    ),
}  # fmt: skip
NAMING_HEADINGS = (*USUAL_HEADINGS["student"], *NAME_PARTS[0], *NAME_PARTS[1])

_SUMMARY_WORDS = (
    "total totals subtotal sum average averages avg mean median overall percent percentage % "
    "summe gesamt gesamtdurchschnitt durchschnitt mittelwert prozent moyenne somme pourcentage "
    "promedio media média suma porcentaje totale totaal gemiddelde"
)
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
_SUMMARY, _ABOUT, _LINKING = (
    frozenset(words.split()) for words in (_SUMMARY_WORDS, _ABOUT_A_STUDENT, _LINKING_WORDS)
)
_ROW_WORDS = (
    "facility difficulty sd stdev std deviation highest lowest correct count range mode date "
    "weight answer"
)
_ROW_LINKING = frozenset(("key", "standard", "dev", "whole"))
_TOPIC_WORDS = "time mean median average averages sum percent percentage position number date"
_QUESTION_LABEL = re.compile(r"(?i)((q|qu|question|item|problem|task|ex|frage|aufgabe)\W{0,2})\d")
_NUMBERED_WORK = re.compile(r"(?i)(level|set|section|no|nr|number|#|score|mark)[\W_]{0,2}\d+[a-z]?")
_FINAL = re.compile(r"(?i)final( test| quiz)?( ?[(\[/].*\d.*)?")
_ABOUT_THE_QUESTIONS = re.compile(
    r"(?i)((question|item|problem|task)s?|q(?=.))[ _.]*(number|no|nr|#|id|type|text|name)?s?[.:]?"
)
_ABOUT_A_QUESTION = re.compile(
    r"(?i)[\W_]+(total|time|seconds|answer|response|feedback|comments?|attempts|tries|hints)\W*"
)
_NOT_WHEN_ANSWERED = re.compile(
    r"(?i)birth|dob\b|born|geburt|naissance|nacimiento|due|deadline|close|download|last.?access"
    r"|enrol|regist|joined|login|export|release"
)


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[%#]", text[:200].casefold())


def is_question_label(heading: str) -> bool:
    """Whether a heading starts as "Q3" or "Question 12" does."""
    return _QUESTION_LABEL.match(heading) is not None


def names_no_question(heading: str) -> bool:
    """Whether a heading is all about totals or the student, as "Telling time" is not."""
    words = {*words_in(heading)}
    is_plain = words <= _SUMMARY | _ABOUT | _LINKING and bool(words & (_SUMMARY | _ABOUT))
    # "Final Exam" and "Quiz 2 Score" are pieces of work.
    is_work = "exam" in words or bool(words & {"quiz", "test"} and re.search(r"\d", heading))
    is_work |= _FINAL.fullmatch(heading[:200]) is not None
    if (is_work and words & _SUMMARY <= {"%"}) or _NUMBERED_WORK.fullmatch(heading):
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
    return not (_SUMMARY | {"final"}).isdisjoint(words_in(heading))


def names_summary_row(label: str) -> bool:
    """Whether what stands in place of a name is such as "Class avg" or "Question number"."""
    if _ABOUT_THE_QUESTIONS.fullmatch(label[:200]):
        return True
    words = {*words_in(label)}
    telling = _SUMMARY.union(_ROW_WORDS.split())
    return bool(words & telling) and words <= telling | _ABOUT | _LINKING | _ROW_LINKING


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


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3) and so on after those that come again."""
    names = list(names)
    taken, result = {*names}, []
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        label = name
        while name and seen[name] > 1 and (label := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        result.append(label)
    return result


def column_of(sheet: Sheet, label: str) -> int:
    """The column with a heading as `distinct` gives it."""
    if label not in sheet.headings and label in (labels := distinct(sheet.headings)):
        return labels.index(label)
    return sheet.require(label)
