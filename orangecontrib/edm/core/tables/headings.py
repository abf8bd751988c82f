"""What people call things at the top of a column. Every reader looks for columns by these.

In each list the likeliest heading comes first. Letter case, spaces and underscores do not count:
use the lists with `Sheet.find`, as in ``sheet.find(*STUDENTS)``.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.sheet import Sheet


def _listed(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


EMAILS = _listed(
    "email, email address, e-mail, e-mail-adresse, dirección de correo, correo electrónico, "
    "adresse de courriel, endereço de email, indirizzo email, e-mailadres"
)
FULL_NAMES = _listed(
    "student name, pupil name, full name, name, player, nickname, candidate, child, child name, "
    "learner name, students, pupils, names, schüler, schüler/in, élève, étudiant, alumno, "
    "estudiante, aluno, studente, leerling, nombre, nom, nome, naam, namn, navn"
)
# A plain "Name" is whichever part the table does not otherwise have.
FIRST_NAMES = _listed(
    "first name, given name, forename, vorname, prénom, voornaam, förnamn, fornavn, etunimi, "
    "imię, имя, nombre, nome, name, first, student first name"
)
LAST_NAMES = _listed(
    "last name, surname, family name, nachname, nom de famille, apellido(s), apellidos, apellido, "
    "sobrenome, apelido, cognome, achternaam, efternamn, etternavn, sukunimi, nazwisko, фамилия, "
    "nom, name, last, student last name"
)
#: One column that says who the student is, by name, login or address.
STUDENTS = (
    *_listed(
        "Anon Student Id, student id, user id, learner id, pupil id, subject id, student, "
        "learner, pupil, user, username, student name, participant, participant id"
    ),
    *EMAILS,
    *FULL_NAMES,
)
#: What platforms tell namesakes apart by.
STUDENT_IDS = (*EMAILS, *_listed("Username, Login ID, Org Defined ID, SID, Student ID, ID number"))
STUDENT_NUMBERS = _listed(
    "student number, student no, student no., candidate number, admission number, roll number, "
    "roll no, ID number, matrikelnummer, SID, UPN, ID"
)
SKILLS = _listed(
    "skills, skill, skill id, skill ids, skill name, kc, kcs, kc id, knowledge component, concept, "
    "concepts, standard, objective, topic, tags, kompetenz, compétence, habilidad"
)
#: Right or wrong.
VERDICTS = _listed(
    "First Attempt, Correct First Attempt, first correct, verdict, correct, is correct, correct?, "
    "answered correctly, outcome, result, success, right, richtig, correcto"
)
#: A number out of some full mark.
SCORES = _listed(
    "score, points, mark, marks, grade, points awarded, points earned, points received, marks "
    "awarded, punkte, punktzahl, puntos, puntuación, pontos, pontuação, punteggio, punten"
)
#: A question, or an exercise.
QUESTIONS = _listed(
    "item, item id, question, question id, problem id, problem, exercise, exercise id, task, "
    "task id, step, Step Name, Problem Name, question number, question no, question no., "
    "question #, q #, q, question name, question text, frage, aufgabe, pregunta, questão, "
    "domanda, vraag"
)
#: What the student wrote or chose.
ANSWERS = _listed(
    "answer, response, student answer, given answer, answer given, student response, input, "
    "antwort, réponse, respuesta, resposta, risposta, antwoord"
)
#: The right answer.
KEYS = _listed(
    "key, answer key, correct answer, correct answers, correct response, right answer, solution, "
    "solutions, mark scheme, lösung, corrigé, solución, gabarito"
)
#: Numbers or times that put rows in order.
ORDERS = _listed(
    "Practice Order, order id, order, start order, timestamp, date time, start time, submitted, "
    "submitted at, answered at, created at, date, time, when"
)
ATTEMPTS = _listed(
    "Attempt At Step, attempt, attempt number, attempt no, attempt no., attempt #, attempt num, "
    "attempt index, try, try number, versuch, intento, tentative"
)
QUIZZES = _listed("quiz, quiz id, quiz name, test, assessment, sheet")
CLASSES = _listed("class, class name, QuizClass, klasse, classe, klas, clase, turma")
GROUPS = _listed("class, group, treatment, arm")

SUMMARY_WORDS = frozenset(
    _listed(
        "total, totals, subtotal, sum, average, averages, avg, mean, median, overall, percent, "
        "percentage, %, summe, gesamt, gesamtdurchschnitt, durchschnitt, mittelwert, prozent, "
        "moyenne, somme, pourcentage, promedio, media, média, suma, porcentaje, totale, totaal, "
        "gemiddelde"
    )
)
_ROW_WORDS = SUMMARY_WORDS.union(
    _listed(
        "facility, difficulty, sd, stdev, std, deviation, highest, lowest, correct, count, range, "
        "mode, date, weight, weighting, answer, target"
    )
)
# These stand beside the words above, as in "Class average" or "Number correct".
_ROW_FILLERS = _listed(
    "class, group, set, year, form, whole, general, geral, global, globale, générale, algemeen, "
    "complessiva, grand, weighted, running, of, the, in, and, number, no, n, #, score, scores, "
    "mark, marks, points, grade, result, question, questions, item, quiz, test, student, pupil, "
    "answers, right, wrong, key, standard, dev, index, level, school, klasse, classe"
)
_ABOUT_THE_QUESTIONS = re.compile(
    r"(?i)((question|item|problem|task)s?|q(?=.))[ _.]*(number|no|nr|#|id|type|text|name)?s?[.:]?"
)
_NOBODY = {
    "",
    *_listed("-, na, n/a, anonymous, anonym, anonyme, anónimo, anônima, anonimo, anoniem"),
}


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|[%#]", text[:1000].casefold())


def names_summary_row(label: str) -> bool:
    """Whether what stands in place of a name is such as "Class avg" or "Question number"."""
    if _ABOUT_THE_QUESTIONS.fullmatch(label[:200]):
        return True
    words = {*words_in(label)}
    return bool(words & _ROW_WORDS) and words <= _ROW_WORDS.union(_ROW_FILLERS)


def names_nobody(text: str) -> bool:
    return text.casefold() in _NOBODY


def count_named(texts: Coded) -> int:
    """How many of the distinct texts name somebody, as "anonymous" does not."""
    return sum(not names_nobody(name) for name in texts.names)


def name_parts(sheet: Sheet) -> list[int]:
    """The columns of first and of last names, if the table has both."""
    for first in sheet.find_all(*FIRST_NAMES):
        for last in sheet.find_all(*LAST_NAMES):
            if sheet.headings[first] != sheet.headings[last]:
                return [first, last]
    return []


def several(headings: str | Collection[str] | None) -> list[str]:
    """An option that takes one heading, several or none, as a list."""
    return [headings] if headings and isinstance(headings, str) else list(headings or ())


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3) and so on after those that come again."""
    names = list(names)
    taken, result = {*names}, []
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        while name and seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return result


def column_of(sheet: Sheet, label: str) -> int:
    """The column with a heading as `distinct` gives it."""
    if label not in sheet.headings and label in distinct(sheet.headings):
        return distinct(sheet.headings).index(label)
    return sheet.require(label)
