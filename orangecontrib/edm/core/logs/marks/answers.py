"""The answers of all the quizzes together, in the order of practice and not yet judged."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs import step_log
from orangecontrib.edm.core.logs.marks import term
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    ATTEMPT,
    CLASS,
    ID,
    KEY,
    MARKS,
    QUESTION,
    QUIZ,
    SKILL,
    STUDENT,
    WORDING,
    Question,
    SheetLayout,
)
from orangecontrib.edm.core.logs.marks.order import further_tries
from orangecontrib.edm.core.logs.marks.quiz import OR, Quiz, Texts, read_block
from orangecontrib.edm.core.logs.marks.students import by_address, has_few_namesakes, told_apart
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import (
    Groups,
    coded_numbers,
    end_to_end,
    first_filled,
    in_words,
    joined,
    recoded,
    same_text,
)
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.keys import AnswerKey, answer_form
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.times import as_dates

# Words such as "none" and "ab" mean absent among marks, but may well be answers.
_NO_ANSWER = re.compile(r"[-–—]*|abs(ent)?\.?|n/a")
_DETAILS = {ANSWERS: step_log.ANSWER, WORDING: step_log.QUESTION_TEXT, CLASS: step_log.CLASS}


class Answers:
    """An entry for each answer, quiz after quiz.

    Attributes
    ----------
    quiz, row : its quiz's place, and a number shared by the answers in one row of a table.
    texts : by role, what the tables say about it.
    log : its outcomes are the marks as written, and it has no skills yet.
    items : as the log's; where that has none, one without a name.
    quiz_of_item, own_names, questions : for each item, its first quiz, its name there, and its
        column of a markbook.
    """

    def __init__(self, quizzes: list[Quiz], choices: StepLogChoices, notes: ReadingNotes) -> None:
        self.quizzes, self.notes = quizzes, notes
        sizes = [len(quiz.row) for quiz in quizzes]
        self.starts = np.cumsum([0, *sizes])
        self.quiz = np.arange(len(quizzes), dtype=np.int32).repeat(sizes)
        self.row = np.concatenate([q.row + at for q, at in zip(quizzes, self.starts, strict=False)])
        self.texts = texts = _gathered([quiz.texts for quiz in quizzes], sizes)
        students = self._students()
        self.order = term.order_of(quizzes, students, choices, notes)

        self._name_items()
        files = dict.fromkeys(quiz.block.sheet.file for quiz in quizzes)
        self.log = step_log.StepLog(
            name=listed(files, 3) if len(quizzes) > 1 else quizzes[0].clock.name,
            file_rows=np.concatenate([quiz.clock.rows for quiz in quizzes]),
            numbers=self.order.places,
            order=self.order.places,
            students=students,
            places=step_log.Places(),
            items=self.items if any(self.items.names) else None,
            outcomes=texts[MARKS],
            details=self._details(_gathered([quiz.details for quiz in quizzes], sizes), choices),
            models={},
            account=notes,
        )
        for quiz in quizzes:
            for reason, rows in quiz.notes.skipped:
                self._skip_rows(quiz, rows, reason)
        self.is_further_try = self._further_tries()

    def titles(self) -> list[str]:
        """The quizzes, in the order of practice."""
        middles = pd.Series(self.log.order).groupby(self.quiz).median().sort_values()
        return [self.quizzes[place].title for place in middles.index]

    def skip(self, marked: np.ndarray, reason: str) -> None:
        for place in np.unique(self.quiz[marked]):
            rows = self.log.file_rows[marked & (self.quiz == place)]
            self._skip_rows(self.quizzes[place], rows, reason)

    def listed_as(self, names: Collection[str]) -> np.ndarray:
        """What a Q-matrix or a key with these names calls each item; empty where it has none.

        That is its name with its quiz or, where that is no guess, without.
        """
        known = {heading_key(name): name for name in names} | dict(zip(names, names, strict=True))
        found, counts = [], Counter(self.own_names)
        for index, (item, own) in enumerate(zip(self.items.names, self.own_names, strict=True)):
            quiz, question = self.quizzes[self.quiz_of_item[index]], self.questions.get(index)
            heading = quiz.block.headings[question.column] if question else own
            spellings = [item, f"{quiz.title} {own}", f"{quiz.title} {heading}"]
            # Q1 is another question in each markbook, while a log's files share their items.
            if counts[own] == 1 or not question:
                spellings += [own, heading]
            keys = (key for each in spellings for key in (each, heading_key(each)))
            found.append(next(filter(None, map(known.get, keys)), ""))
        return np.array(found, dtype=object)

    def mark(self, key: AnswerKey | None, absent: set[str]) -> None:
        """Mark the answers that have a key. One that is given outranks the table's own."""
        log = self.log
        rights = self.texts.get(KEY) or same_text("", len(log))
        if key is not None:
            questions = [*dict.fromkeys(entry.question for entry in key.entries)]
            names = self.listed_as(questions)
            if not any(names):
                raise InputError(
                    f"{key.name} has none of the questions. It lists {listed(questions, 3)}, while "
                    f"the answers are to {listed(self.items.names, 3)}."
                )
            listed_rights = (
                OR.join(e.answer for e in key.entries_of(n) if e.is_right) for n in names
            )
            rights = first_filled(recoded(self.items.codes, listed_rights), rights)

        given = self.texts.get(ANSWERS)
        if given is None:
            raise InputError(f"{log.name} has no answers to mark. Say which cells hold them.")

        def mark(texts: Sequence[str]) -> str:
            answer, right, written = texts
            answer = answer_form(answer)
            if answer and answer in map(answer_form, right.split(OR)):
                return CORRECT
            is_absent = answer in absent or _NO_ANSWER.fullmatch(answer)
            return INCORRECT if right and not is_absent else written

        marks = joined([given, rights, log.outcomes], mark)
        is_lost = rights.is_blank() & marks.is_blank() & ~given.is_blank()
        if is_lost.any() and not any(marks.names):
            raise InputError(
                f"{log.name} holds answers, but no key says which are right. Add a row 'Key', or "
                "choose a key."
            )
        if is_lost.any():
            lost = listed(self.items.take(is_lost).names)
            self.notes.caution(f"Not marked, as the key has no right answer for them: {lost}.")
        self.log = replace(log, outcomes=marks)

    def _name_items(self) -> None:
        """Among several quizzes, each item has its quiz's name in front of its own."""
        quizzes, texts = self.quizzes, self.texts
        names = recoded(self.quiz, (quiz.name for quiz in quizzes))
        self.items = own = texts.get(QUESTION) or same_text("", len(names))
        if len(names.names) > 1:
            self.items = in_words([names, own])
            # A platform repeats its quiz's name in every row, which adds nothing to the title.
            has_parts = any(len(q.texts[QUIZ].names) > 1 for q in quizzes if QUIZ in q.texts)
            texts[QUIZ] = in_words([names, texts[QUIZ]]) if has_parts else names
        # Going backwards, each item's first answer is written last.
        first = np.empty(len(self.items.names), dtype=int)
        first[self.items.codes[::-1]] = np.arange(len(own))[::-1]
        self.quiz_of_item, self.own_names = self.quiz[first], own.names[own.codes[first]]
        self.questions: dict[int, Question] = {}
        for index, place in enumerate(first - self.starts[self.quiz_of_item]):
            block = quizzes[self.quiz_of_item[index]].block
            if not block.is_log:
                self.questions[index] = block.questions[place % len(block.questions)]

    def _students(self) -> Coded:
        """Also gives `texts` the classes that the tables stand for."""
        quizzes, texts = self.quizzes, self.texts
        students, first = texts[STUDENT], quizzes[0]
        if len(quizzes) > 1 or first.block.is_log or first.clock.columns:
            students = one_spelling(students, "Students", self.notes)
        if len(quizzes) > 1:
            usual = {term.name_key(name): name for name in students.names if "," in name}
            students = joined([students], lambda name: usual.get(term.name_key(*name), *name))
        if ID in texts:
            # An export's IDs hold from quiz to quiz, but someone's own may only number a list.
            kinds = recoded(self.quiz, (quiz.block.platform.name or quiz.title for quiz in quizzes))
            students = told_apart(by_address(students, texts[ID]), texts[ID], kinds.codes)
        if CLASS in texts:
            in_quiz = Groups.by(students.codes, self.quiz).codes
            if has_few_namesakes(in_quiz, texts[CLASS].codes):
                students = told_apart(students, texts[CLASS], self.quiz)
        if first.class_name:
            classes = recoded(self.quiz, (quiz.class_name for quiz in quizzes))
            students = told_apart(students, classes, np.zeros_like(self.quiz))
            texts[CLASS] = first_filled(texts.get(CLASS, classes), classes)
        if len(quizzes) > 1:
            term.note_misspellings(students, quizzes, self.quiz, self.notes)
        return students

    def _details(self, kept: Texts, choices: StepLogChoices) -> Texts:
        details = step_log.with_types(kept, choices.day_first)
        details |= {name: self.texts[role] for role, name in _DETAILS.items() if role in self.texts}
        if self.order.times is not None:
            seconds = coded_numbers(self.order.times)
            details[step_log.TIME] = Coded(seconds.codes, as_dates(seconds.names))
        if QUIZ in self.texts:
            # The step table lists the quizzes as they are named here, so they go in order.
            names = self.texts[QUIZ]
            order = pd.Series(self.order.places).groupby(names.codes).median().argsort().to_numpy()
            details[step_log.QUIZ] = Coded(order.argsort()[names.codes], names.names[order])
        return details

    def _further_tries(self) -> np.ndarray:
        """A cell may hold 2, "2nd" or "Attempt 2". A blank is the first try."""
        log, texts = self.log, self.texts.get(ATTEMPT)
        if texts is None:
            return np.zeros(len(log), dtype=bool)
        digits = pd.Series(texts.names).replace("", "1").str.extract(r"([0-9]{1,9})")[0]
        if digits.isna().any():
            odd = listed(texts.names[digits.isna()], 4)
            self.notes.caution(f"These do not say which try an answer was, so it counts: {odd}.")
        attempts = digits.to_numpy(float, na_value=np.nan)[texts.codes]
        if self.quizzes[0].block.platform.counts_tries:
            return attempts > 1
        if log.items:
            return further_tries(attempts, log.students.codes, log.items.codes, log.order)
        # Without questions, numbers that never start again count practice on a skill, not tries.
        skills = self.texts.get(SKILL, self.items)
        starts_again = Groups.by(log.students.codes, skills.codes, attempts).count < len(log)
        return starts_again & (attempts > np.fmin.reduce(attempts))

    def _skip_rows(self, quiz: Quiz, rows: np.ndarray, reason: str) -> None:
        if len(self.quizzes) > 1:
            self.log.quiz_of_skipped[len(self.notes.skipped)] = quiz.title
        self.notes.skip(reason, rows)


def read_answers(
    sheets: Sequence[SheetLayout],
    choices: StepLogChoices,
    key: AnswerKey | None,
    progress: Progress,
) -> Answers:
    """Tables that are no quiz are passed over with a caution, as long as one is."""
    notes = ReadingNotes()
    blocks = [block for sheet in sheets for block in sheet.blocks]
    read = [block for block in blocks if not block.problem]
    if not read:
        likeliest = max(blocks, key=lambda block: block.heads.matches)
        # The problem may only come of reading the table the wrong way round.
        likeliest.raise_doubts(notes)
        raise InputError(likeliest.problem)
    passed = {block.heads.name: None for block in blocks if block.problem and not block.sheet.role}
    if passed:
        notes.caution(f"Not read, as no quiz was found there: {listed(passed)}.")
    notes.notes += [block.problem for block in blocks if block.problem][:12]
    quizzes = []
    for index, block in enumerate(read):
        block.raise_doubts(notes)
        quiz = read_block(block, part_of(progress, index / len(read), (index + 1) / len(read)))
        quizzes.append(quiz)
        notes.take_in(block.notes, quiz.notes)
    if len(quizzes) > 1:
        quizzes = term.without_copies(quizzes, notes)
        dragged = {title: place for place, title in enumerate(choices.quiz_order or ())}
        quizzes.sort(key=lambda quiz: dragged.get(quiz.title, len(dragged)))
        term.find_classes(quizzes, notes)
    answers = Answers(quizzes, choices, notes)
    if key or any(question.holds_answers for block in read for question in block.questions):
        answers.mark(key, {answer_form(str(word)) for word in choices.absent})
    return answers


def _gathered(each: list[Texts], sizes: list[int]) -> Texts:
    """Each text of all the quizzes, with blanks for a quiz that lacks it."""
    gathered = {}
    for name in dict.fromkeys(name for own in each for name in own):
        parts = [own.get(name) or same_text("", n) for own, n in zip(each, sizes, strict=True)]
        if name in (STUDENT, MARKS) or any(any(part.names) for part in parts):
            gathered[name] = end_to_end(parts)
    return gathered
