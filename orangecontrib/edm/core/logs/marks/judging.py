"""From answers as written to steps: which count, which are correct, and what skills they need."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns
from orangecontrib.edm.core.logs.marks.answers import Answers
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import QUESTION_LABEL
from orangecontrib.edm.core.logs.marks.layout import ANSWERS, FULL, SCORE, Reply
from orangecontrib.edm.core.logs.marks.markbook_columns import (
    MOST_GRADES,
    NO_FULL_MARK,
    NO_POINTS,
    NOT_MARKS,
)
from orangecontrib.edm.core.logs.marks.quiz import numbers_of
from orangecontrib.edm.core.logs.marks.worksheet import ABSENT, kinds_of
from orangecontrib.edm.core.logs.merging import merge_answers
from orangecontrib.edm.core.logs.step_log import StepLog
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import coded_numbers, joined, same_text, starts_run
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import distinct, several
from orangecontrib.edm.core.tables.marks import Grades, grade, parse_pass_mark, read_marks, verdicts
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, plain_word
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

#: Letters as on the four-point scale of grade averages, and traffic lights as none, half and all.
_LETTERS = {"a": 4, "b": 3, "c": 2, "d": 1, "e": 0.5, "f": 0, "g": 0, "u": 0}
_STEPS = {"": 0, "+": 0.3, "*": 0.3, "-": -0.3}
_LIGHTS = {"red": 0, "amber": 0.5, "yellow": 0.5, "green": 1, "r": 0, "a": 0.5, "y": 0.5, "g": 1}


@dataclass(frozen=True)
class Selection:
    """Which questions are used, and for each answer what counts.

    Attributes
    ----------
    is_guessed, is_used : for each item, whether it looks like a question, and whether it is used.
    marks : as written, but for the blanks that count as wrong.
    is_answer : whether there is a mark, and not an absence.
    is_open_blank : blanks of used questions, in rows that have no word for an absence.
    is_counted : first tries with a mark, at questions that are used.
    """

    is_guessed: np.ndarray
    is_used: np.ndarray
    marks: Coded
    full_marks: np.ndarray
    is_answer: np.ndarray
    is_open_blank: np.ndarray
    is_counted: np.ndarray


def select(answers: Answers, choices: StepLogChoices) -> Selection:
    items, marks = answers.items, _with_shares(answers.log.outcomes, choices.shares)
    is_guessed = np.ones(len(items.names), dtype=bool)
    is_guessed[[index for index, column in answers.questions.items() if column.reason]] = False
    is_used = is_guessed.copy()
    if choices.questions is not None:
        keys = {*map(heading_key, several(choices.questions))}
        headings = [quiz.block.headings for quiz in answers.quizzes]
        spellings = [[*zip(each, distinct(each), strict=True)] for each in headings]
        for index, question in answers.questions.items():
            names = spellings[answers.quiz_of_item[index]][question.column]
            is_used[index] = not keys.isdisjoint(map(heading_key, names))
    is_used[item_places(answers, choices.used)] = [*choices.used.values()]
    is_wanted = is_used[items.codes]

    full_marks = _with_typed(answers, choices.full_marks)
    are_stated = not np.isnan(np.fmax.reduce(full_marks, where=is_wanted, initial=np.nan))
    is_met = np.bincount(marks.codes[is_wanted], minlength=len(marks.names)) > 0
    is_answer = ~_absences(marks.names, is_met, choices, are_stated=are_stated)[marks.codes]
    points, own_full = read_marks(marks.names)
    is_bare = is_met & np.isnan(own_full) & ~np.isnan(points)
    if (points[is_bare] % 1 > 0).any():
        is_unstated = np.isnan(full_marks) & is_wanted & is_answer & is_bare[marks.codes]
        unstated = points[marks.codes[is_unstated]]
        if ((unstated >= 0) & (unstated <= 1)).all():  # as a spreadsheet stores percentages
            full_marks = np.where(is_unstated, 1, full_marks)
    is_open_blank = marks.is_blank() & is_wanted
    if is_open_blank.any():
        is_open_blank &= ~np.isin(answers.row, answers.row[is_wanted & ~is_answer & ~is_open_blank])
    if choices.blank_is_wrong:
        codes = np.where(is_open_blank, len(marks.names), marks.codes)
        marks, is_answer = Coded(codes, np.append(marks.names, "wrong")), is_answer | is_open_blank
    is_counted = is_wanted & is_answer & ~answers.is_further_try
    return Selection(is_guessed, is_used, marks, full_marks, is_answer, is_open_blank, is_counted)


def item_places(answers: Answers, by_item: Mapping[str, object]) -> np.ndarray:
    names = np.array([*map(str, by_item)], dtype=object)
    places = positions(names, answers.items.names if by_item else names)
    if (places < 0).any():
        raise InputError(
            f"{answers.log.name} has no question '{names[places.argmin()]}'. Its questions are: "
            f"{listed(answers.items.names)}."
        )
    return places


def judge(answers: Answers, selection: Selection, choices: StepLogChoices) -> Grades:
    """Grade the answers that count."""
    name, counted_rows = answers.log.name, np.flatnonzero(selection.is_counted)
    if not len(counted_rows):
        raise InputError(_why_none_counts(answers, selection))
    _ask_about_questions(answers, selection, choices)
    if choices.correct is None:
        _ask_about_words(answers, selection, choices)
    grades = grade(
        selection.marks.take(counted_rows),
        name,
        full_marks=selection.full_marks[counted_rows],
        correct=choices.correct,
        pass_mark=choices.pass_mark,
    )
    is_own = all(quiz.block.is_own for quiz in answers.quizzes)
    is_unclear = is_own and selection.is_open_blank.any() and (grades.scores == 1).all()
    if is_unclear and choices.blank_is_wrong is None:
        question = "Every filled cell is right. Is a blank a wrong answer, or no answer?"
        replies = (
            Reply(button, options={"blank_is_wrong": button == "Wrong"})
            for button in ("Wrong", "No answer")
        )
        raise _ask_at(answers, np.flatnonzero(selection.is_open_blank)[:1], question, *replies)
    return grades


def make_log(
    answers: Answers,
    selection: Selection,
    grades: Grades,
    skills: tuple[str, Coded],
    choices: StepLogChoices,
) -> StepLog:
    """`skills` are a skill model's name, and the skills of every answer."""
    log, (model, kcs) = answers.log, skills
    _explain_left_out(answers, selection, answers.notes)
    _explain_doubts(answers, selection, choices, answers.notes)
    _explain_marks(selection, grades, choices, answers.notes)
    kept = np.flatnonzero(selection.is_counted)
    log = replace(log, models={model: KCModel(kcs, same_text("", len(kcs)))})
    log = log.take(kept) if len(kept) < len(log) else log
    numbers = np.arange(1.0, len(log) + 1)
    first, *others = answers.quizzes
    if first.block.is_log and not others:
        numbers = first.notes.places_among_all(first.clock.rows)[kept]
    scores = grades.scores
    if SCORE in answers.texts:
        # A column from 0 to 1 that agrees with the outcomes has their part marks.
        shares = numbers_of(answers.texts[SCORE])[kept]
        is_part = (shares > 0) & (shares < 1)
        if not is_part.all() and (shares == grades.is_correct)[~is_part].all():
            scores = shares
    outcomes = Coded(grades.is_correct.astype(np.int8), np.array([INCORRECT, CORRECT], object))
    log = replace(log, numbers=numbers, outcomes=outcomes, scores=coded_numbers(scores))
    # A platform's export has a row for each answer, so there is nothing to merge.
    blocks = [quiz.block for quiz in answers.quizzes]
    if choices.merge and all(block.is_log and not block.platform.beside for block in blocks):
        order = answers.order
        moments = None if order.moments is None else order.moments[kept]
        log = merge_answers(log, moments, drop_repeats=order.is_exact)
    kcs = unite_columns([log.models[model].kcs])
    return replace(log, models={model: KCModel.counted(kcs, log.students, log.order)})


def _with_shares(marks: Coded, shares: Mapping[str, float | None]) -> Coded:
    """Each grade as the percentage that it is worth, or as a dash if it is no answer."""
    texts = {}
    for word, share in shares.items():
        if not (share is None or (isinstance(share, int | float) and 0 <= share <= 1)):
            raise InputError(f"Give '{word}' a share from 0 to 1, or None if it is no answer.")
        texts[plain_word(str(word))] = "-" if share is None else f"{100 * share:.2f}%"
    return joined([marks], lambda text: texts.get(plain_word(*text), text[0])) if texts else marks


def _absences(
    texts: np.ndarray, is_met: np.ndarray, choices: StepLogChoices, *, are_stated: bool
) -> np.ndarray:
    """For each text, whether it means that there is no answer. `is_met` marks those in use."""
    is_absent = kinds_of(texts, choices) <= ABSENT
    points = np.where(is_met & ~is_absent, read_marks(texts)[0], np.nan)
    has_letters = any(re.fullmatch(r"(?i)[b-hru][-+*]?|a[-+*]", text) for text in texts[is_met])
    has_marks = not is_absent[is_met].all() and ((points >= 0).any() or choices.correct is None)
    is_grade = has_letters or not has_marks or any(choices.shares.values())
    if is_grade and "a" not in map(plain_word, map(str, choices.absent)):
        is_absent &= ~np.isin(texts, ("A", "a"))
    # Logs of 0 and 1 pad with -1, or mark a skipped question so.
    if not are_stated and 0 in points and np.isin(points[points >= 0], (0, 1)).all():
        is_absent |= (points < 0) & (points % 1 == 0)
    return is_absent


def _ask_at(
    answers: Answers, places: np.ndarray, question: str, *replies: Reply, **more: Any
) -> InputError:
    """A question at the cells of some answers, as far as they are in one block."""
    quiz = answers.quiz[places[0]]
    block, places = answers.quizzes[quiz].block, places[answers.quiz[places] == quiz]
    rows = answers.log.file_rows[places] - block.heads.first_number
    questions = np.unique((places - answers.starts[quiz]) % len(block.questions))
    cells = block.on_sheet(rows.tolist(), [block.questions[each].column for each in questions])
    return block.sheet.error_for(block.doubt(cells, question, *replies)._replace(**more))


def _ask_about_questions(answers: Answers, selection: Selection, choices: StepLogChoices) -> None:
    """To give a column a skill or a full mark, or to tick it, is to say that it is a question."""
    full_marks = choices.full_marks if isinstance(choices.full_marks, Mapping) else ()
    named = {*choices.used, *choices.skills, *full_marks}
    for index, question in answers.questions.items() if choices.questions is None else ():
        if question.doubt and selection.is_used[index] and answers.items.names[index] not in named:
            sheet = answers.quizzes[answers.quiz_of_item[index]].block.sheet
            sheet.ask_or_warn(question.doubt, answers.notes)


def _ask_about_words(answers: Answers, selection: Selection, choices: StepLogChoices) -> None:
    """A few words among marks may be absences. Many are grades, or answers that need a key."""
    marks, items = selection.marks, answers.items.codes
    is_word = np.isnan(read_marks(marks.names)[0]) & np.isnan(verdicts(marks.names))
    unclear = np.flatnonzero(is_word[marks.codes] & selection.is_counted)
    words = sorted({word.casefold(): word for word in marks.take(unclear).names}.values())
    if not 0 < len(words) <= MOST_GRADES:
        return
    among = np.count_nonzero(np.isin(items, items[unclear]) & selection.is_counted)
    if 2 * len(unclear) <= among and not any(choices.shares.values()):
        word = marks.names[marks.codes[unclear[0]]]
        question = f"It is not clear what '{word}' means. Is it no answer, or a wrong one?"
        if re.search(r"\d", word):
            question += " If it is a mark, type it in the file as a plain number."
        replies = (
            Reply("No answer", options={"shares": {word: None}}),
            Reply("Wrong", options={"shares": {word: 0}}),
        )
        raise _ask_at(answers, unclear[:1], question, *replies)
    shares = _usual_shares(words)
    question = (
        f"It is not clear which of these are correct: {listed(words, MOST_GRADES)}. If they are "
        "grades, give each its share of the full mark, or say which values mean correct. If they "
        "are the students' answers, and not their marks, they need a key."
    )
    replies = Reply("Grades", options={"shares": shares}), Reply("Answers", ANSWERS)
    raise _ask_at(answers, unclear, question, *replies, shares=shares)


def _usual_shares(words: list[str]) -> dict[str, float]:
    if {*map(str.casefold, words)} <= {*_LIGHTS} and len(words) > 1:
        return {word: _LIGHTS[word.casefold()] for word in words}
    points = (
        _LETTERS.get(word[0].lower(), np.nan) + _STEPS.get(word[1:], np.nan) for word in words
    )
    return {
        word: round(float(np.clip(n / 4, 0, 1)), 2) for word, n in zip(words, points, strict=True)
    }


def _with_typed(answers: Answers, typed: float | Mapping[str, float] | None) -> np.ndarray:
    """A number is for the questions that state no full mark; those given by name come first."""
    stated = numbers_of(answers.texts[FULL])
    if typed is None or typed == {}:
        return stated
    given = [*typed.values()] if isinstance(typed, Mapping) else [typed]
    if not all(isinstance(n, int | float | np.number) and 0 < n < np.inf for n in given):
        raise InputError("A full mark must be a number above 0.")
    if not isinstance(typed, Mapping):
        return np.where(np.isnan(stated), typed, stated)
    by_item = np.full(len(answers.items.names), np.nan)
    by_item[item_places(answers, typed)] = given
    full = by_item[answers.items.codes]
    return np.where(np.isnan(full), stated, full)


def _why_none_counts(answers: Answers, selection: Selection) -> str:
    name = answers.log.name
    if selection.is_used.any():
        return f"{name} has no rows that can be used: every mark is blank or an absence."
    if any(column.reason == NOT_MARKS for column in answers.questions.values()):
        return (
            f"{name} seems to hold the students' answers, and not their marks. Export the marks, "
            "add a row 'Key' with the right answers, or choose a key."
        )
    return f"No question of {name} is used. Choose the columns that hold the questions."


def _explain_left_out(answers: Answers, selection: Selection, notes: ReadingNotes) -> None:
    items, row = answers.items, answers.row
    is_wanted = selection.is_used[items.codes]
    is_unticked = selection.is_guessed & ~selection.is_used
    if is_unticked.any():
        notes.notes.append(f"Questions not used: {listed(items.names[is_unticked])}.")
        marked = is_unticked[items.codes] & selection.is_answer
        answers.skip(marked, "The question is not used")
    answers.skip(is_wanted & selection.is_answer & answers.is_further_try, "A further try")
    if not selection.is_answer.all():
        has_mark = selection.is_answer & (selection.is_guessed | selection.is_used)[items.codes]
        is_empty = np.bincount(row[has_mark], minlength=row[-1] + 1) == 0
        reason = "No answers" if answers.questions else "No outcome"
        answers.skip(is_empty[row] & starts_run(row), reason)
        blank = (is_wanted & ~selection.is_answer).sum()
        if answers.questions and blank:
            notes.notes.append(f"No answer, and so no practice: {counted(blank, 'cell')}.")


def _explain_doubts(
    answers: Answers, selection: Selection, choices: StepLogChoices, notes: ReadingNotes
) -> None:
    """List the columns that are not used, with a caution where a question may have been lost."""
    unused = defaultdict(list)
    for index, question in answers.questions.items():
        item, reason = answers.items.names[index], question.reason
        if reason and not selection.is_used[index] and item not in choices.used:
            is_labelled = reason == NOT_MARKS and QUESTION_LABEL.match(question.text) is not None
            is_risky = is_labelled or reason in (NO_FULL_MARK, NO_POINTS)
            unused[reason, is_risky].append(item if is_risky else question.item)
    for (reason, is_risky), names in unused.items():
        tell = notes.caution if is_risky and choices.questions is None else notes.notes.append
        tell(f"Not taken for a question, as {reason}: {listed(dict.fromkeys(names))}.")


def _explain_marks(
    selection: Selection, grades: Grades, choices: StepLogChoices, notes: ReadingNotes
) -> None:
    partial = (~grades.is_correct & (grades.scores > 0)).sum()
    if choices.correct is not None:
        notes.notes.append(f"Correct means: {listed(map(str, choices.correct))}.")
    elif choices.pass_mark is not None:
        least, is_share = parse_pass_mark(choices.pass_mark)
        mark = f"{100 * least:g}% of the full mark" if is_share else f"a mark of {least:g}"
        notes.notes.append(f"Correct means {mark} or more.")
    elif partial:
        notes.notes.append(
            f"Correct means full marks. Score keeps the part marks of {counted(partial, 'answer')}."
        )
    if grades.above_full:
        notes.caution(
            f"The mark is above the full mark in {counted(grades.above_full, 'answer')}, which "
            "counts as full marks. Check the full marks."
        )
