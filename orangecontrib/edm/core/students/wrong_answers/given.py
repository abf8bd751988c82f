"""The answers that students gave, with those that are the same but for their typing grouped."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded

_SPACE_BESIDE_A_SIGN = re.compile(r"(?<=[^\w\s]) | (?=[^\w\s])")


def as_compared(answer: str) -> str:
    """An answer without what typing adds: letter case, a last full stop, and idle spaces.

    The space in "1 1/2" is not idle, and stays.
    """
    words = " ".join(answer.casefold().split())
    return _SPACE_BESIDE_A_SIGN.sub("", words).removesuffix(".") or words


@dataclass(frozen=True)
class GivenAnswers:
    """A row for each student's first answer to a question.

    An *option* is one distinct answer to one question, whether it was chosen or typed. Where a
    teacher marked the same text right for some students and wrong for others, those are two.

    `strength` is how the student did on their other questions, in standard deviations.
    """

    students: Coded
    questions: Coded
    texts: Coded
    is_right: np.ndarray
    strength: np.ndarray
    options: Groups

    @classmethod
    def of(cls, steps: Steps, first_rows: np.ndarray) -> Self:
        """From those of the rows that have an answer. Students and questions keep their codes."""
        assert steps.items is not None and steps.answers is not None
        is_given = ~steps.answers.is_blank()[first_rows]
        strength = _strength(steps, first_rows)[is_given]
        rows = first_rows[is_given]
        students = Coded(steps.students.codes[rows], steps.students.names)
        questions = Coded(steps.items.codes[rows], steps.items.names)
        texts, is_right = steps.answers.take(rows), steps.correct[rows] == 1
        compared = recoded(texts.codes, map(as_compared, texts.names))
        options = Groups.by(questions.codes, compared.codes, is_right)
        return cls(students, questions, texts, is_right, strength, options)

    @cached_property
    def option_size(self) -> np.ndarray:
        """How many students gave each option."""
        return self.options.sizes()

    @cached_property
    def option_question(self) -> np.ndarray:
        return self.questions.codes[self.options.first]

    @cached_property
    def option_text(self) -> np.ndarray:
        """Each option as the first student to give it typed it."""
        return self.texts.names[self.texts.codes[self.options.first]]

    @cached_property
    def option_is_right(self) -> np.ndarray:
        return self.is_right[self.options.first]

    def options_of(self, question: int) -> np.ndarray:
        """The question's right options and then its wrong ones, the commonest first."""
        options = np.flatnonzero(self.option_question == question)
        return options[np.lexsort((-self.option_size[options], ~self.option_is_right[options]))]

    def commonest(self, *, right: bool) -> np.ndarray:
        """Each question's commonest right option, or wrong one; -1 where it has none."""
        options = np.flatnonzero(self.option_is_right == right)
        options = options[np.argsort(-self.option_size[options], kind="stable")]
        questions, first = np.unique(self.option_question[options], return_index=True)
        commonest = np.full(len(self.questions.names), -1)
        commonest[questions] = options[first]
        return commonest

    def texts_of(self, options: np.ndarray) -> np.ndarray:
        """The options' texts, with the empty text for -1."""
        return np.append(self.option_text, "")[options]

    def students_who_gave(self, option: int) -> np.ndarray:
        return self.students.names[self.students.codes[self.options.codes == option]]


def _strength(steps: Steps, rows: np.ndarray) -> np.ndarray:
    """Each mark counts against its question's mean, so students may have had other questions."""
    assert steps.items is not None
    question, student, score = (
        steps.items.codes[rows],
        steps.students.codes[rows],
        steps.score[rows],
    )
    mean = np.bincount(question, score) / np.bincount(question).clip(1)
    above_mean = score - mean[question]
    total = np.bincount(student, above_mean)[student]
    others = np.bincount(student)[student] - 1
    on_the_rest = (total - above_mean) / others.clip(1)
    return on_the_rest / (on_the_rest.std() or 1)
