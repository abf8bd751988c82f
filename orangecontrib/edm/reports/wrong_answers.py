"""What Wrong Answers says: its opening sentence, the evidence, and the page for the next lesson."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from orangecontrib.edm.core.files import PathLike, replacing_report
from orangecontrib.edm.core.students.wrong_answers.findings import Findings, Misconception, Quizzes
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

LESSON_POINTS = 5
MOST_EXAMPLES = 4  # answers that are shown for one misconception
MOST_NAMES = 10  # students who are named in a sentence
LONGEST_QUESTION = 60  # letters, where a question stands within a line


class LessonPoint(NamedTuple):
    title: str
    lines: list[str]


def summary(findings: Findings, quiz: str | None = None) -> str:
    quizzes = findings.quizzes
    held = [each for each in findings.misconceptions if len(each.holders.held())]
    if held:
        first = held[0]
        sentence = f"'{first.name}' is probably held by {who_holds(quizzes, first)}."
        others = [f"'{each.name}' ({len(each.holders.held())})" for each in held[1:]]
        return f"{sentence} Also held: {listed(others, 3)}." if others else sentence
    shared = _shared_wrong_options(findings, quiz)
    if not shared:
        return "No two students gave the same wrong answer."
    given, option = quizzes.given, shared[0]
    return (
        f"The commonest wrong answer is '{_short(given.option_text[option])}', given by "
        f"{counted(given.option_size[option], 'student')} to "
        f"'{_short(quizzes.texts[given.option_question[option]])}'."
    )


def notes(findings: Findings) -> list[str]:
    quizzes = findings.quizzes
    doubted = quizzes.given.questions.names[quizzes.likelier_keys >= 0]
    unused = dict.fromkeys(tag.question for tag in findings.unused if tag.misconception)
    thin = [each.name for each in findings.misconceptions if each.holders.asked.max() < 2]
    templates: dict[str, Collection[str]] = {
        "The key may be wrong, so see Question Check before you teach from these: {}.": doubted,
        "Tags are kept for questions that are not in this data, or have another key: {}.": unused,
        "One answer cannot show who holds a misconception. Tag another question for: {}.": thin,
    }
    return [text.format(listed(names, 4)) for text, names in templates.items() if len(names)]


def who_holds(quizzes: Quizzes, misconception: Misconception) -> str:
    names = quizzes.given.students.names[misconception.holders.held()]
    return f"{counted(len(names), 'student')}: {listed(names, MOST_NAMES)}"


def suggestion(quizzes: Quizzes, found: Misconception) -> str:
    who = f" That is {who_holds(quizzes, found)}." if len(found.holders.held()) else ""
    answers = "\n".join(
        f"    {_answered(quizzes, option)}" for option in found.options[:MOST_EXAMPLES]
    )
    more = len(found.options) - MOST_EXAMPLES
    rest = f"\n    and {more} more" if more > 0 else ""
    return f"The same students gave these wrong answers.{who}\n{answers}{rest}"


def evidence(quizzes: Quizzes, misconception: Misconception) -> list[str]:
    """For each student who was asked, the answers of theirs that show the misconception."""
    given, rows = quizzes.given, misconception.holders.showing_rows
    texts = {option: _answered(quizzes, option) for option in misconception.options}
    of_student = defaultdict(list)
    for student, option in zip(given.students.codes[rows], given.options.codes[rows], strict=True):
        of_student[student].append(texts[option])
    return ["; ".join(of_student.get(student, ())) for student in misconception.holders.students]


def lesson_points(findings: Findings, quiz: str | None = None) -> list[LessonPoint]:
    """The misconceptions, and then other wrong answers, that most share. It names nobody."""
    quizzes, given = findings.quizzes, findings.quizzes.given
    points = []
    covered: set[int] = set()
    for each in findings.misconceptions:
        students = len(each.holders.held())
        asked_in = quizzes.quiz.cells()[given.option_question[each.options]]
        if students and (quiz is None or quiz in asked_in):
            lines = _examples(quizzes, each.options[:MOST_EXAMPLES])
            lines += [f"Hint: {each.hint}"] if each.hint else []
            title = f"{each.name} ({counted(students, 'student')})"
            points.append(LessonPoint(title, lines))
            covered.update(each.options)
    others = [option for option in _shared_wrong_options(findings, quiz) if option not in covered]
    for option in others[:LESSON_POINTS]:
        title = f"One wrong answer ({counted(given.option_size[option], 'student')})"
        points.append(LessonPoint(title, _examples(quizzes, [option])))
    return points[:LESSON_POINTS]


def write_lesson(findings: Findings, quiz: str | None, path: PathLike, *, replace: bool) -> None:
    from orangecontrib.edm.reports.pdf import Document, Fonts  # These are slow to import.

    points = lesson_points(findings, quiz)
    subtitle = ", ".join(filter(None, [quiz, date.today().isoformat()]))
    texts = [text for point in points for text in (point.title, *point.lines)]
    document = Document(Fonts([subtitle, *texts]))
    document.start_page("Wrong answers to go over", subtitle)
    if not points:
        document.paragraph(summary(findings, quiz))
    for number, point in enumerate(points, 1):
        document.heading(f"{number}. {point.title}")
        for line in point.lines:
            document.paragraph(line, indent=5)
    with replacing_report(path, replace=replace) as draft:
        draft.write_bytes(document.output())


def _shared_wrong_options(findings: Findings, quiz: str | None) -> list[int]:
    """Each question's commonest wrong answer, if two gave it and the key is not in doubt."""
    questions, options = findings.ranked_questions(quiz)
    is_shared = (options >= 0) & (findings.quizzes.given.option_size[options] > 1)
    return options[is_shared & (findings.quizzes.likelier_keys[questions] < 0)].tolist()


def _examples(quizzes: Quizzes, options: Iterable[int]) -> list[str]:
    given, lines = quizzes.given, []
    for option in options:
        question = given.option_question[option]
        students, answer = given.option_size[option], given.option_text[option]
        line = f"{quizzes.texts[question]}  →  {students} answered '{answer}'."
        right = quizzes.right_answers[question]
        lines.append(f"{line} Right: '{right}'." if right else line)
    return lines


def _answered(quizzes: Quizzes, option: int) -> str:
    question = quizzes.texts[quizzes.given.option_question[option]]
    return f"{_short(question)} → {_short(quizzes.given.option_text[option])}"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_QUESTION else f"{text[: LONGEST_QUESTION - 1]}…"
