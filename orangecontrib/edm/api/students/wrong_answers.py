"""Which wrong answers a class gave, and who holds the misconceptions behind them."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.logs.step_log import open_key
from orangecontrib.edm.api.logs.step_table import ReadingWarning
from orangecontrib.edm.api.steps import as_step_table, read_labels, read_quizzes, require_column
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.tables import TableLike, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.questions import first_answers
from orangecontrib.edm.core.students.wrong_answers.findings import (
    Findings,
    Misconception,
    Quizzes,
    Tag,
)
from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers, as_compared
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import same_text
from orangecontrib.edm.core.tables.writing import write_csv
from orangecontrib.edm.reports import wrong_answers as wording

NO_ANSWERS = (
    "The data has marks, but not the answers that were given. In Step Log, open an export that "
    "has them, such as Google Forms', or a sheet of answers with its key."
)


def wrong_answers(steps: TableLike, tags: PathLike | TableLike | None = None) -> "WrongAnswers":
    """Group each question's answers, and find who holds the misconceptions that `tags` name.

    The steps need a column Answer. `tags` is a key, as a file or a table, with the columns
    Question, Answer, Misconception and perhaps Hint.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_forms_quiz.csv"))
    >>> found = wrong_answers(steps, tags=sample_path("simulated_forms_key.csv"))
    >>> print(found.summary())
    'adds the denominators' is probably held by 7 students: ...
    """
    found = WrongAnswers(quizzes_of(steps), [] if tags is None else read_tags(tags))
    for note in found.notes():
        warnings.warn(note, ReadingWarning, stacklevel=2)
    return found


def has_answers(data: Table) -> bool:
    """Whether the steps say which answers were given, and to which questions."""
    columns = read_labels(data, "item"), read_labels(data, "answer")
    return all(column is not None and not column.is_blank().all() for column in columns)


def quizzes_of(steps: TableLike) -> Quizzes:
    data = as_step_table(steps)
    require_column(data.domain, "item")
    coded = coded_steps(data, history=True)
    rows = first_answers(coded)
    if coded.answers is None or coded.answers.is_blank()[rows].all():
        raise InputError(NO_ANSWERS)
    assert coded.items is not None
    _, example = np.unique(coded.items.codes, return_index=True)

    def by_question(column: Coded | None) -> Coded:
        return (column or same_text("", len(data))).take(example)

    quiz, wordings = by_question(read_quizzes(data)), by_question(read_labels(data, "text"))
    return Quizzes(GivenAnswers.of(coded, rows), quiz, wordings.cells(), data.name)


def read_tags(key: PathLike | TableLike) -> list[Tag]:
    return [
        Tag(entry.question, entry.answer, entry.misconception, entry.hint)
        for entry in open_key(key).entries
        if entry.misconception
    ]


class WrongAnswers:
    """What `wrong_answers` found. Only a student's first answer to a question counts.

    Examples
    --------
    >>> found = wrong_answers(read_step_log(sample_path("simulated_forms_quiz.csv")))
    >>> named = found.named("Set 1", "adds the denominators", hint="Find a common denominator.")
    >>> named.save_key("key.csv")
    >>> named.write_lesson("tomorrow.pdf")
    """

    def __init__(self, quizzes: Quizzes, tags: Sequence[Tag]) -> None:
        self.quizzes, self.given = quizzes, quizzes.given
        self.findings = Findings(quizzes, tags)
        self._suggestions: list[Misconception] | None = None

    def summary(self, quiz: str | None = None) -> str:
        """Who holds the commonest misconception or, with none, the commonest wrong answer."""
        return wording.summary(self.findings, quiz)

    def notes(self) -> list[str]:
        return wording.notes(self.findings)

    @cached_property
    def latest_quiz(self) -> str | None:
        """The last quiz that has answers, or None where there is only one."""
        asked = self.quizzes.quiz.take(self.given.option_question).names
        return asked[-1] if len(asked) > 1 else None

    def answer_table(self) -> Table:
        """A row for each distinct answer to each question, the commonest first.

        "Stronger" counts those of its students who are above average on their other questions.
        """
        given = self.given
        order = np.lexsort((-given.option_size, given.option_question))
        columns = {
            "Item": given.questions.names[given.option_question],
            "Answer": given.option_text,
            "Right": given.option_is_right,
            "Students": given.option_size,
            "Stronger": self.stronger,
            "Misconception": self.labels,
        }
        return make_table("Answers", {name: values[order] for name, values in columns.items()})

    def question_table(self, quiz: str | None = None) -> Table:
        """The questions, with those first where most students agree on one wrong answer."""
        questions, options = self.findings.ranked_questions(quiz)
        labels = np.append(self.labels, "")[options]
        labels[self.quizzes.likelier_keys[questions] >= 0] = "(check the key)"
        columns = {
            "Item": self.given.questions.names[questions],
            "Wrong Answer": self.given.texts_of(options),
            "Students": np.append(self.given.option_size, 0)[options],
            "Misconception": labels,
        }
        return make_table("Questions", columns)

    def student_table(self) -> Table:
        """Each student's chance of holding each misconception that they were asked about.

        Of the "Asked" questions that can show it, "Wrong" were answered wrongly, and "Shown" with
        a tagged answer. "Evidence" lists those.
        """
        found = self.findings.misconceptions

        def joined(parts: Iterable[ArrayLike], kind: type) -> np.ndarray:
            return np.concatenate([np.empty(0, kind), *(np.array(part, kind) for part in parts)])

        holders = [each.holders for each in found]
        sizes = np.array([len(each.students) for each in holders], int)
        probability = joined((each.probability for each in holders), float)
        columns = {
            "Student": self.given.students.names[joined((each.students for each in holders), int)],
            "Misconception": np.array([each.name for each in found], object).repeat(sizes),
            ContinuousVariable("Probability", 2): probability,
            "Shown": joined((each.shown for each in holders), int),
            "Wrong": joined((each.wrong for each in holders), int),
            "Asked": joined((each.asked for each in holders), int),
            "Evidence": joined((wording.evidence(self.quizzes, each) for each in found), object),
            "Hint": np.array([each.hint for each in found], object).repeat(sizes),
        }
        order = np.lexsort((-probability, np.arange(len(found)).repeat(sizes)))
        return make_table("Misconceptions", {key: each[order] for key, each in columns.items()})

    def suggestion_table(self) -> Table:
        """Sets of untagged wrong answers that the same students give. Often there are none."""
        sets = self.suggestions()
        options = np.array([option for each in sets for option in each.options], int)
        columns = {
            "Set": np.array([each.name for each in sets for _ in each.options], object),
            "Item": self.given.questions.names[self.given.option_question[options]],
            "Answer": self.given.option_text[options],
            "Students": self.given.option_size[options],
        }
        return make_table("Suggestions", columns)

    def suggestions(self, progress: Progress = no_progress) -> list[Misconception]:
        if self._suggestions is None:
            self._suggestions = self.findings.suggestions(progress)
        return self._suggestions

    def describe(self, suggestion: Misconception) -> str:
        return wording.suggestion(self.quizzes, suggestion)

    def named(self, suggestion: str, misconception: str, hint: str = "") -> "WrongAnswers":
        """The same answers, with a suggested set, such as "Set 1", tagged."""
        sets = {each.name: each.options for each in self.suggestions()}
        if suggestion not in sets:
            raise InputError(f"There is no '{suggestion}'. See suggestion_table for the sets.")
        return WrongAnswers(
            self.quizzes, self.findings.retagged(sets[suggestion], misconception, hint)
        )

    def save_key(self, path: PathLike) -> None:
        """Write the right answers that were given, and all the tags, as a CSV file."""
        given, names = self.given, self.given.questions.names
        # Marking is stricter than grouping, so each spelling of a right answer gets its row.
        answers = zip(given.questions.cells(), given.texts.cells(), strict=True)
        spellings = dict.fromkeys(compress(answers, given.is_right))
        rows = [(question, answer, "1", "", "") for question, answer in spellings]
        right = {(question, as_compared(answer)) for question, answer, *_ in rows}
        for tag in self.findings.tags:
            named = names[self.quizzes.questions_named(tag.question)]
            for question in named if len(named) else [tag.question]:
                if tag.misconception and (question, as_compared(tag.answer)) not in right:
                    rows.append((question, tag.answer, "0", tag.misconception, tag.hint))
        place = {name: index for index, name in enumerate(names)}
        rows.sort(key=lambda row: place.get(row[0], len(place)))
        headings = ("Question", "Answer", "Right", "Misconception", "Hint")
        write_csv(path, [headings, *rows], kind="answer key")

    def write_lesson(
        self, path: PathLike, quiz: str | None = None, *, replace: bool = False
    ) -> None:
        """Write a PDF of the five things most worth going over, in one quiz or in all."""
        wording.write_lesson(self.findings, quiz, path, replace=replace)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each option's misconception, or the empty text."""
        return self.findings.option_labels()

    @cached_property
    def stronger(self) -> np.ndarray:
        """How many stronger students gave each option."""
        return self.given.options.sum(self.given.strength > 0).astype(int)
