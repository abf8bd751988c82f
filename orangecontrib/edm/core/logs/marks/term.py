"""Several quizzes as one term: which are copies, which class sat each, and in what order."""

import re
from collections import Counter
from dataclasses import replace
from difflib import ndiff
from itertools import combinations, pairwise
from statistics import mode

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import QUIZ_WORD, share
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    DATE,
    LEFT_OUT,
    MARKS,
    QUESTION,
    QUIZ,
    STUDENT,
    Reply,
)
from orangecontrib.edm.core.logs.marks.order import (
    Order,
    date_in,
    numbers_in,
    read_order,
    seconds_of,
)
from orangecontrib.edm.core.logs.marks.quiz import Quiz
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import (
    end_to_end,
    first_filled,
    lenders,
    recoded,
    same_text,
)
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import meanings
from orangecontrib.edm.core.tables.sheet import listed

# What a browser, Windows, macOS or a spreadsheet adds to the name of a copy.
_DAY = 24 * 3600
_COPY = re.compile(r"(?i)^copy of |(?: ?\((\d+)\)|[ _-]+(?:copy|kopie|copie|copia)(?: (\d+))?)+$")
#: Two quizzes agree by chance in well under half of the marks that are not the commonest one.
#: A copy in which a question was regraded agrees in most. These limits are our own choice.
_CHANCE, _COPY_AGREES, _ENOUGH_MARKS = 0.5, 0.8, 10
_MARKS_COMPARED, _MOST_NAMES = 2000, 100


def name_key(name: str) -> str:
    """What "Lee, Ann" shares with "ann lee"."""
    return " ".join(" ".join(name.split(",")[::-1]).casefold().split())


def without_copies(quizzes: list[Quiz], notes: ReadingNotes) -> list[Quiz]:
    """A quiz that was downloaded twice counts once: the later copy, in the place of the earlier."""
    samples = {quiz: _some_marks(quiz) for quiz in quizzes}
    places = {quiz: place for place, quiz in enumerate(quizzes)}
    for old, new in combinations(sorted(quizzes, key=_age), 2):
        if old in places and not old.block.sheet.role and _is_copy(old, new, samples, notes):
            old.block.problem = f"{new.title} is a later copy of {old.title}, so only it counts."
            notes.caution(old.block.problem)
            new.title, places[new] = old.title, places.pop(old)
    return sorted(places, key=places.__getitem__)


def find_classes(quizzes: list[Quiz], notes: ReadingNotes) -> None:
    """Tables with different students are classes, named by what only their titles have."""
    rosters = [{*map(name_key, quiz.texts[STUDENT].names)} for quiz in quizzes]
    overlaps = [[2 * len(a & b) >= min(len(a), len(b)) for a in rosters] for b in rosters]
    count, classes = connected_components(np.array(overlaps))
    # "Year 7" and "Quiz 2" are one word each.
    words = [re.findall(r"[^\W\d_]+[ _]?\d+\b|[^\W_]+", quiz.title) for quiz in quizzes]
    own_words = []
    for number in range(count):
        inside = [words[index] for index in np.flatnonzero(classes == number)]
        outside = {word for index in np.flatnonzero(classes != number) for word in words[index]}
        shared = {*inside[0]}.intersection(*inside) - outside
        own_words.append(
            [w for w in inside[0] if w in shared and not (QUIZ_WORD.search(w) or date_in(w))]
        )
    names = distinct(" ".join(own) or f"Class {n}" for n, own in enumerate(own_words, 1))
    are_classes = count > 1 and max(map(len, rosters)) > 1
    for quiz, own, number in zip(quizzes, words, classes, strict=True):
        rest = [word for word in own if word not in own_words[number]]
        # With one table each, the classes sat the same quiz unless the titles name others.
        rest = [*filter(QUIZ_WORD.search, rest)] if count == len(quizzes) else rest
        quiz.name = " ".join(rest) if count > 1 else quiz.title
        quiz.class_name = names[number] if are_classes else ""
    if are_classes:
        tell = notes.notes.append if all(own_words) else notes.caution
        tell(f"These have different students, and so count as classes: {listed(names)}.")


def order_of(
    quizzes: list[Quiz], students: Coded, choices: StepLogChoices, notes: ReadingNotes
) -> Order:
    """By times; or else by the dates in names or headings; or else as the quizzes stand."""
    has_one_row_each = len(quizzes) == 1 and quizzes[0].row[-1] < len(students.names)
    order = read_order([quiz.clock for quiz in quizzes], students, has_one_row_each, choices, notes)
    if order.times is not None and (len(quizzes) > 1 or DATE not in quizzes[0].texts):
        return order
    each = [*map(_dates, quizzes)]
    dates = end_to_end(each)
    seconds = seconds_of(dates.names, choices.day_first)
    if seconds is None:
        _ask_for_order(quizzes, np.zeros(len(quizzes)), notes)
        return order
    times = seconds[dates.codes]
    _ask_for_order(quizzes, times[np.cumsum([*map(len, each)]) - 1], notes)
    if len(seconds) > 1 and not (choices.quiz_order and len(quizzes) > 1):
        notes.notes.append("The dates in the names or headings give the order.")
        order = replace(order, places=ranks(times, order.places))
    # Dates without a year are negative. They give the order, but no times.
    return replace(order, times=times if seconds.min() > 0 else order.times)


def note_misspellings(
    students: Coded, quizzes: list[Quiz], quiz_of_answer: np.ndarray, notes: ReadingNotes
) -> None:
    """An absent student leaves a gap too, so a name is suspect only if a very like one fills it."""
    sizes = Counter(quiz.class_name for quiz in quizzes)
    present = pd.Series(quiz_of_answer).groupby(students.codes).unique()
    absentees = [
        (name, {*sat}, quizzes[sat[0]].class_name)
        for name, sat in zip(students.names, present, strict=True)
        if len(sat) < sizes[quizzes[sat[0]].class_name] and not name.endswith(")")
    ]
    pairs = []
    for (one, sat, own), (other, others_sat, others) in combinations(absentees[:_MOST_NAMES], 2):
        if own == others and sat.isdisjoint(others_sat) and numbers_in(one) == numbers_in(other):
            # One letter may be wrong, or two swapped, whichever name comes first.
            first, second = (" ".join(sorted(name_key(name[:60]).split())) for name in (one, other))
            edits = ndiff(first, second)
            if sum(edit[0] in "+-" for edit in edits) <= min(2, len(one) // 3):
                pairs.append(f"{one} and {other}")
    if pairs:
        notes.caution(f"Never in the same quiz, and so perhaps misspelt: {listed(pairs)}.")


def _dates(quiz: Quiz) -> Coded:
    """For each answer, the date in its labels or else in its quiz's title."""
    for role in (DATE, QUIZ) if quiz.block.is_log else (DATE, QUIZ, QUESTION):
        texts = quiz.texts.get(role)
        if texts and share(date_in, texts.names[texts.names != ""]) > 0.5:
            # A column with no date stays behind the one on its left.
            dates = recoded(texts.codes, map(date_in, texts.names))
            return dates.take(lenders(dates.is_blank()))
    return same_text(date_in(quiz.title), len(quiz.row))


def _ask_for_order(quizzes: list[Quiz], days: np.ndarray, notes: ReadingNotes) -> None:
    """Without a day of its own, a sheet stands in order, and a file needs a number in its name."""
    block, titles = quizzes[0].block, [quiz.title for quiz in quizzes]
    if {*titles} <= {*(block.choices.quiz_order or ())}:
        return
    for class_name in {quiz.class_name for quiz in quizzes}:
        own = [(q, day) for q, day in zip(quizzes, days, strict=True) if q.class_name == class_name]
        files = {quiz.block.sheet.loose_name: day for quiz, day in own}
        keys = [
            (day, numbers_in(name) if day or not date_in(name) else ())
            for name, day in files.items()
        ]
        is_unclear = len(keys) > 1 and (len({*keys}) < len(keys) or (0, ()) in keys)
        # Some teachers put each new tab in front.
        tabs = [
            numbers_in(q.title)
            for q, day in own
            if not day and q.block.sheet.file == block.sheet.file
        ]
        if is_unclear or (
            tabs[1:] and all(first > second > () for first, second in pairwise(tabs))
        ):
            doubt = block.doubt(
                None,
                f"Nothing says in which order these were set. Is this the order: {listed(titles)}?",
                Reply("Yes", options={"quiz_order": titles}),
                Reply("Reversed", options={"quiz_order": titles[::-1]}),
            )
            return block.sheet.ask_or_warn(doubt, notes)


def _age(quiz: Quiz) -> tuple:
    """Within a day the browser's number says more, since copying a folder renews files' times."""
    copy, saved_at = _COPY.search(quiz.title), quiz.block.sheet.saved_at
    return saved_at // _DAY, int(copy[1] or copy[2] or 1) if copy else 0, saved_at


def _some_marks(quiz: Quiz) -> dict[int, str]:
    """By a checksum of student and question, some marks. Like tables give like samples."""
    students, marks = quiz.texts[STUDENT], first_filled(quiz.texts[MARKS], quiz.texts.get(ANSWERS))
    items = quiz.texts.get(QUESTION, students)
    student, item = (pd.util.hash_array(text.names)[text.codes] for text in (students, items))
    is_used = np.resize([not question.reason for question in quiz.block.questions], len(marks))
    places = np.flatnonzero(is_used & ~marks.is_blank())
    checksums, first = np.unique((3 * student + item)[places], return_index=True)
    some = meanings(marks).cells()[places[first[:_MARKS_COMPARED]]]
    return dict(zip(checksums[:_MARKS_COMPARED].tolist(), some, strict=True))


def _is_copy(old: Quiz, new: Quiz, samples: dict[Quiz, dict], notes: ReadingNotes) -> bool:
    ours, theirs = samples[old], samples[new]
    pairs = [(ours[key], theirs[key]) for key in ours.keys() & theirs.keys()]
    if 2 * len(pairs) <= min(len(ours), len(theirs)):
        return False
    usual = mode(ours.values())
    agrees = [first == second for first, second in pairs if (first, second) != (usual, usual)]
    agreement = sum(agrees) / len(agrees) if agrees else 1
    is_named_alike = _COPY.sub("", old.title) == _COPY.sub("", new.title)
    is_telling = len(agrees) >= _ENOUGH_MARKS
    is_sure = agreement >= _COPY_AGREES if is_named_alike else is_telling and agreement == 1
    if is_sure and 2 * len(pairs) > len(ours):
        return True
    if is_telling and agreement >= (_CHANCE if is_named_alike else _COPY_AGREES):
        question = f"{old.title} has nearly the same marks as {new.title}. Is it an earlier copy?"
        replies = Reply("Leave it out", LEFT_OUT), Reply("Both count", MARKS)
        old.block.sheet.ask_or_warn(old.block.doubt(None, question, *replies), notes)
    return False
