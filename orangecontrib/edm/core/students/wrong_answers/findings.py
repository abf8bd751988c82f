"""What a teacher's tags make of a class's answers, and what is left for her to look at."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers, as_compared
from orangecontrib.edm.core.students.wrong_answers.sets import suggested_sets
from orangecontrib.edm.core.students.wrong_answers.tagged import Holders, holders
from orangecontrib.edm.core.students.wrong_answers.wrong_keys import likelier_keys
from orangecontrib.edm.core.tables.coded import Coded, stable_order

#: Such as Q3, 3.1 and Question 3(b), but not 3+4.
_ONLY_A_NUMBER = re.compile(r"[^\W\d]{0,10}\W{0,2}\d{1,3}([._]\d\d?|\W?[^\W\d])?\W?")


class Tag(NamedTuple):
    """A wrong answer and the misconception that it shows. With none, it is not to be suggested.

    `right` was the question's right answer when it was tagged. If that is now marked wrong, another
    question has come under the same name, and the tag does not apply.
    """

    question: str
    answer: str
    misconception: str
    hint: str = ""
    right: str = ""


class Misconception(NamedTuple):
    name: str
    hint: str
    options: np.ndarray
    holders: Holders


@dataclass(frozen=True)
class Quizzes:
    """The answers, and what holds whatever the tags are. The arrays go by question.

    `wordings` are the questions' whole texts, or empty. `source` names the file, and stands for the
    quiz where there is only one.
    """

    given: GivenAnswers
    quiz: Coded
    wordings: np.ndarray
    source: str

    @cached_property
    def texts(self) -> np.ndarray:
        return np.where(self.wordings != "", self.wordings, self.given.questions.names)

    @cached_property
    def lasting_names(self) -> list[str]:
        """A name for each question that stays its own when other quizzes are read beside it."""
        names = []
        for text, quiz in zip(self.texts, self.quiz.cells(), strict=True):
            heading = text.removeprefix(f"{quiz} ")
            is_numbered = _ONLY_A_NUMBER.fullmatch(heading)
            names.append(f"{quiz or self.source} {heading}".strip() if is_numbered else heading)
        return names

    @cached_property
    def right_answers(self) -> np.ndarray:
        return self.given.texts_of(self.given.commonest(right=True))

    @cached_property
    def likelier_keys(self) -> np.ndarray:
        return likelier_keys(self.given)

    def questions_named(self, name: str) -> list[int]:
        return self._questions_by_name.get(as_compared(name), [])

    def wrong_option(self, question: int, answer: str) -> int | None:
        return self._wrong_options.get((question, as_compared(answer)))

    def tag(self, option: int, misconception: str, hint: str = "") -> Tag:
        question = self.given.option_question[option]
        name, right = self.lasting_names[question], self.right_answers[question]
        return Tag(name, self.given.option_text[option], misconception, hint, right)

    def lasting(self, tag: Tag) -> list[Tag]:
        """A key's tag under the lasting name of each question that it is for, or else as it is."""
        return [
            tag._replace(question=self.lasting_names[each], right=self.right_answers[each])
            for each in self.questions_named(tag.question)
        ] or [tag]

    def rows_of(self, questions: Iterable[int]) -> np.ndarray:
        return np.concatenate([self._rows_by_question[question] for question in sorted(questions)])

    @cached_property
    def _questions_by_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        every_name = zip(self.given.questions.names, self.lasting_names, strict=True)
        for question, names in enumerate(every_name):
            for name in set(map(as_compared, names)):
                found[name].append(question)
        return found

    @cached_property
    def _wrong_options(self) -> dict[tuple[int, str], int]:
        given = self.given
        wrong = np.flatnonzero(~given.option_is_right)
        keys = zip(
            given.option_question[wrong], map(as_compared, given.option_text[wrong]), strict=True
        )
        return dict(zip(keys, wrong, strict=True))

    @cached_property
    def _rows_by_question(self) -> list[np.ndarray]:
        codes = self.given.questions.codes
        ends = np.bincount(codes, minlength=len(self.texts)).cumsum()
        return np.split(stable_order(codes), ends[:-1])


class Findings:
    """The misconceptions that the tags name, the most widely held first."""

    def __init__(self, quizzes: Quizzes, tags: Sequence[Tag]) -> None:
        self.quizzes, self.tags = quizzes, list(tags)
        self.tags_of_option: dict[int, list[Tag]] = defaultdict(list)
        self.unused: list[Tag] = []  # their questions are not in the data
        questions: dict[str, set[int]] = defaultdict(set)
        options: dict[str, set[int]] = defaultdict(set)
        names: dict[str, str] = {}
        hints: dict[str, str] = {}
        for tag in tags:
            key = tag.misconception.casefold()
            names.setdefault(key, tag.misconception)
            hints[key] = hints.get(key) or tag.hint
            named = quizzes.questions_named(tag.question)
            named = [each for each in named if quizzes.wrong_option(each, tag.right) is None]
            if not named:
                self.unused.append(tag)
            questions[key].update(named)
            for question in named:
                option = quizzes.wrong_option(question, tag.answer)
                if option is not None:
                    options[key].add(option)
                    self.tags_of_option[option].append(tag)
        self.misconceptions = [
            self._weighed(names[key], hints[key], options[key], questions[key])
            for key in options
            if key
        ]
        self.misconceptions.sort(key=lambda each: -len(each.holders.held()))

    def option_labels(self) -> np.ndarray:
        """Each option's misconceptions, as one text."""
        labels = np.full(self.quizzes.given.options.count, "", object)
        for option, tags in self.tags_of_option.items():
            names = dict.fromkeys(tag.misconception for tag in tags)
            labels[option] = "; ".join(filter(None, names))
        return labels

    def retagged(
        self, options: Iterable[int], misconception: str | None, hint: str = ""
    ) -> list[Tag]:
        """The tags, with these options given that misconception, or with None no tag at all.

        The hint is the misconception's, so it replaces that of its other tags too.
        """
        options = list(options)
        replaced = {tag for option in options for tag in self.tags_of_option.get(option, ())}
        tags = [tag for tag in self.tags if tag not in replaced]
        if misconception is None:
            return tags
        tags += [self.quizzes.tag(option, misconception) for option in options]
        key = misconception.casefold()
        return [
            tag._replace(hint=hint) if tag.misconception.casefold() == key else tag for tag in tags
        ]

    def suggestions(self, progress: Progress = no_progress) -> list[Misconception]:
        """Sets of untagged wrong answers, each with the students who would hold it once named."""
        given, quizzes = self.quizzes.given, self.quizzes
        is_explained = quizzes.likelier_keys[given.option_question] >= 0
        is_explained[list(self.tags_of_option)] = True
        sets = suggested_sets(given, quizzes.quiz.codes, is_explained, progress)
        return [
            self._weighed(f"Set {number}", "", options, set(given.option_question[options]))
            for number, options in enumerate(sets, 1)
        ]

    def ranked_questions(self, quiz: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The questions of a quiz, or of all, and the commonest wrong option of each, or -1.

        Those where most students agree on one wrong answer come first.
        """
        given = self.quizzes.given
        questions = np.unique(given.option_question)
        if quiz is not None:
            questions = questions[self.quizzes.quiz.cells()[questions] == quiz]
        options = given.commonest(right=False)[questions]
        order = np.argsort(-np.append(given.option_size, 0)[options], kind="stable")
        return questions[order], options[order]

    def _weighed(
        self, name: str, hint: str, options: Iterable[int], questions: set[int]
    ) -> Misconception:
        given = self.quizzes.given
        tagged = np.array(sorted(options, key=lambda option: -given.option_size[option]))
        return Misconception(
            name, hint, tagged, holders(given, self.quizzes.rows_of(questions), tagged)
        )
