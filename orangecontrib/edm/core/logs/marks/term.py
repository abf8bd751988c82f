"""Several quizzes as one term: which are copies, which class sat each, and in what order."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import QUIZ_WORD
from orangecontrib.edm.core.logs.marks.layout import Reply
from orangecontrib.edm.core.logs.marks.order import has_date, numbers_in
from orangecontrib.edm.core.logs.marks.quiz import Quiz
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import meaning
from orangecontrib.edm.core.tables.sheet import listed

# What a browser, Windows, macOS or a spreadsheet adds to the name of a copy.
_COPY = re.compile(r"(?i)^copy of |(?: ?\((\d+)\)|[ _-]+(?:copy|kopie|copie|copia)(?: (\d+))?)+$")
_ANSWERS_COMPARED = 2000
#: Two quizzes agree by chance in well under half of the marks that are not the commonest one.
#: A copy in which a question was regraded agrees in most. These limits are our own choice.
_CHANCE, _COPY_AGREES, _ENOUGH_MARKS = 0.5, 0.8, 10
_LIKE_A_NAME = 0.8  # difflib's ratio; one wrong letter in five
_MOST_NAMES_COMPARED = 200


def name_key(name: str) -> str:
    """What "Lee, Ann" shares with "ann lee"."""
    return " ".join(" ".join(name.split(",")[::-1]).casefold().split())


def without_copies(quizzes: list[Quiz], notes: ReadingNotes) -> list[Quiz]:
    """A quiz that was downloaded twice counts once: the later copy, in the place of the earlier."""
    samples = {id(quiz): _some_marks(quiz) for quiz in quizzes}
    kept: list[Quiz] = []
    for quiz in sorted(quizzes, key=_age):
        alike = (old for old in kept if _is_copy(old, quiz, samples[id(old)], samples[id(quiz)]))
        old = next(alike, None) if quiz.block.sheet.role != roles.MARKS else None
        if old is None:
            kept.append(quiz)
            continue
        note = f"{quiz.title} is a later copy of {old.title}, so only the later one counts."
        notes.caution(note)
        old.block.problem = note
        quiz.title, quiz.place = old.title, old.place
        kept = [quiz if each is old else each for each in kept]
    return sorted(kept, key=lambda quiz: quiz.place)


def find_classes(quizzes: list[Quiz], notes: ReadingNotes) -> list[str]:
    """Tables with different students are classes. Gives each quiz's name, less its class's."""
    rosters = [{*map(name_key, quiz.students.names)} for quiz in quizzes]
    overlaps = [[2 * len(a & b) >= min(len(a), len(b)) for a in rosters] for b in rosters]
    count, classes = connected_components(np.array(overlaps))
    if count == 1:
        return [quiz.title for quiz in quizzes]
    # "Year 7" and "Quiz 2" are one word each.
    words = [re.findall(r"[^\W\d_]+[ _]?\d+\b|[^\W_]+", quiz.title) for quiz in quizzes]
    own_words = []
    for number in range(count):
        inside = [words[index] for index in np.flatnonzero(classes == number)]
        outside = {word for index in np.flatnonzero(classes != number) for word in words[index]}
        shared = (word for word in inside[0] if all(word in some for some in inside))
        own_words.append(
            [w for w in shared if not (w in outside or QUIZ_WORD.search(w) or has_date(w))]
        )
    names = distinct(" ".join(own) or f"Class {n + 1}" for n, own in enumerate(own_words))
    if (
        all(quiz.block.is_a_page for quiz in quizzes)
        and quizzes[0].block.sheet is quizzes[-1].block.sheet
    ):
        return [""] * len(quizzes)
    for quiz, number in zip(quizzes, classes, strict=True):
        quiz.class_name = names[number]
    tell = notes.notes.append if all(own_words) else notes.caution
    tell(f"These have different students, and so count as classes: {listed(names)}.")
    rests = (
        " ".join(w for w in some if w not in own_words[n])
        for some, n in zip(words, classes, strict=True)
    )
    return [*rests]


def in_order(quizzes: list[Quiz], choices: StepLogChoices) -> list[Quiz]:
    """Those in `quiz_order` come first, and in that order."""
    places = {title: place for place, title in enumerate(choices.quiz_order or ())}
    return sorted(quizzes, key=lambda quiz: places.get(quiz.title, len(places)))


def ask_for_order(quizzes: Sequence[Quiz], days: Sequence[float], choices: StepLogChoices) -> None:
    """With no times or dates, sheets stand in order, and files need numbers in their names."""
    unplaced = [
        (q, day)
        for q, day in zip(quizzes, days, strict=True)
        if q.title not in (choices.quiz_order or ())
    ]
    for class_name in {quiz.class_name for quiz in quizzes}:
        own = [(quiz, day) for quiz, day in unplaced if quiz.class_name == class_name]
        by_file = {quiz.block.sheet.loose_name: day for quiz, day in own}
        keys = [
            (day, numbers_in(name) if day or not has_date(name) else ())
            for name, day in by_file.items()
        ]
        is_open = len(keys) > 1 and (len({*keys}) < len(keys) or (0, ()) in keys)
        # Some teachers put each new tab in front.
        tabs = [
            numbers_in(quiz.title)
            for quiz, day in own
            if not day and quiz.block.sheet.file == own[0][0].block.sheet.file
        ]
        is_open |= len(tabs) > 1 and all(first > second > () for first, second in pairwise(tabs))
        if is_open:
            titles = [quiz.title for quiz in quizzes]
            question = (
                f"Nothing says in which order these were set. Is this the order: {listed(titles)}?"
            )
            replies = (
                Reply("Yes", options={"quiz_order": titles}),
                Reply("Reversed", options={"quiz_order": titles[::-1]}),
            )
            block = quizzes[0].block
            raise block.sheet.ask(block.doubt(None, question, *replies))


def note_misspellings(students: Coded, quiz_of_row: np.ndarray, notes: ReadingNotes) -> None:
    """An absent student leaves a gap too, so a name is suspect only if a very like one fills it."""
    present = pd.Series(quiz_of_row).groupby(students.codes).unique()
    sizes = present.map(len)
    few = [*present[sizes < sizes.max() + (sizes.max() == 1)].items()]
    pairs = []
    for (first, first_in), (second, second_in) in combinations(few[:_MOST_NAMES_COMPARED], 2):
        names = students.names[[first, second]]
        if numbers_in(names[0]) == numbers_in(names[1]) and {*first_in}.isdisjoint(second_in):
            spellings = (" ".join(sorted(name_key(name).split())) for name in names)
            is_like = SequenceMatcher(None, *spellings).ratio() >= _LIKE_A_NAME
            pairs += [" and ".join(names)] * (is_like and not names[0].endswith(")"))
    if pairs:
        notes.caution(f"Never in the same quiz, and so perhaps misspelt: {listed(pairs)}.")


def _age(quiz: Quiz) -> tuple:
    copy = _COPY.search(quiz.title)
    return int(copy[1] or copy[2] or 1) if copy else 0, quiz.block.sheet.saved_at


def _some_marks(quiz: Quiz) -> pd.Series:
    """By a checksum of student and question, some marks. Like tables give like samples."""
    texts = [Coded(quiz.students.codes[quiz.row], quiz.students.names), quiz.items or quiz.marks]
    students, items = (pd.util.hash_array(text.names)[text.codes] for text in texts)
    given = (
        quiz.labels["Answer"]
        if not any(quiz.marks.names) and "Answer" in quiz.labels
        else quiz.marks
    )
    marks = pd.Series(
        np.array([*map(meaning, given.names)], object)[given.codes], students * 3 + items
    )
    is_used = np.array(
        [not (name in quiz.questions and quiz.questions[name].reason) for name in texts[1].names]
    )
    marks = marks[(marks != "") & is_used[texts[1].codes]]
    return marks[~marks.index.duplicated()].sort_index()[:_ANSWERS_COMPARED]


def _is_copy(old: Quiz, new: Quiz, old_marks: pd.Series, new_marks: pd.Series) -> bool:
    shared, ours, theirs = np.intersect1d(old_marks.index, new_marks.index, True, True)
    if 2 * len(shared) <= min(len(old_marks), len(new_marks)):
        return False
    first, second = old_marks.to_numpy()[ours], new_marks.to_numpy()[theirs]
    if old.clock.columns and new.clock.columns:
        times = [{*quiz.clock.text(0).names} for quiz in (old, new)]
        if 2 * len(times[0] & times[1]) < len(times[0]):
            return False
        if len(times[0]) > max(2, len(old.students.names) / 2):
            return True
    commonest = Groups.by(Coded.of(first).codes)
    usual = first[commonest.first[commonest.sizes().argmax()]]
    agrees = (first == second)[(first != usual) | (second != usual)]
    share = agrees.mean() if len(agrees) else 1
    is_named_alike = _COPY.sub("", old.title) == _COPY.sub("", new.title)
    is_telling = len(agrees) >= _ENOUGH_MARKS
    if (is_named_alike and share >= _COPY_AGREES) or (is_telling and share == 1):
        return True
    is_like = share >= (_CHANCE if is_named_alike else _COPY_AGREES)
    if is_telling and is_like and old.block.sheet.role != roles.MARKS:
        question = f"{old.title} has nearly the same marks as {new.title}. Is it an earlier copy?"
        replies = Reply("Leave it out", roles.LEFT_OUT), Reply("Both count", roles.MARKS)
        raise old.block.sheet.ask(old.block.doubt(None, question, *replies))
    return False
