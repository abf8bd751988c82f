"""The answers of all the quizzes together, in the order of practice and not yet judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks.answer_rows import read_answer_rows
from orangecontrib.edm.core.logs.marks.choices import GRADEBOOK, LOG, StepLogChoices
from orangecontrib.edm.core.logs.marks.gradebook import read_gradebook
from orangecontrib.edm.core.logs.marks.order import Order, further_tries, read_order
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.quiz import Column, Quiz, end_to_end
from orangecontrib.edm.core.logs.marks.skills import QMatrix
from orangecontrib.edm.core.logs.marks.students import told_apart
from orangecontrib.edm.core.logs.step_log import QUIZ, Places, StepLog
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, same_text
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted


@dataclass(frozen=True)
class Answers:
    """An entry for each answer, quiz after quiz.

    Attributes
    ----------
    log : its outcomes are the marks as written, and it has no skills yet.
    row : a number shared by the answers in one row of a table.
    items : as the log's; where that has none, one without a name.
    quiz_of_item, own_names, columns : for each item, its quiz, its name there, and its column.
    """

    quizzes: list[Quiz]
    log: StepLog
    order: Order
    row: np.ndarray
    full_marks: np.ndarray
    is_further_try: np.ndarray
    items: Coded
    quiz_of_item: np.ndarray
    own_names: np.ndarray
    columns: dict[int, Column]

    def spans(self) -> list[tuple[Quiz, slice]]:
        ends = np.cumsum([len(quiz.row) for quiz in self.quizzes])
        pairs = zip(self.quizzes, ends, strict=True)
        return [(quiz, slice(end - len(quiz.row), end)) for quiz, end in pairs]

    def skip(self, marked: np.ndarray, reason: str) -> None:
        for quiz, span in self.spans():
            self.skip_rows(quiz, self.log.file_rows[span][marked[span]], reason)

    def skip_rows(self, quiz: Quiz, rows: np.ndarray, reason: str) -> None:
        if len(rows) and len(self.quizzes) > 1:
            self.log.quiz_of_skipped[len(self.log.account.skipped)] = quiz.plan.title
        self.log.account.skip(reason, rows)


def read_answers(
    plans: Sequence[Plan], choices: StepLogChoices, q_matrix: QMatrix | None, progress: Progress
) -> Answers:
    notes = ReadingNotes()
    quizzes = _read_quizzes(plans, choices, q_matrix, notes, progress)
    sizes = [len(quiz.rows.numbers) for quiz in quizzes]
    quiz_of_row, starts = np.repeat(np.arange(len(quizzes)), sizes), np.cumsum([0, *sizes])
    row = _in_one([quiz.row + start for quiz, start in zip(quizzes, starts, strict=False)])
    students = _students(quizzes, quiz_of_row, notes)
    clocks = [quiz.rows.clock for quiz in quizzes]
    if len(quizzes) == 1 and not choices.order and len(students.names) == len(students):
        order = Order(np.arange(1.0, len(students) + 1))  # nobody has two rows to put in order
    else:
        order = read_order(clocks, students.codes, choices.day_first, notes)

    items, own_names, quiz_of_item = _items(quizzes)
    details = _details(quizzes)
    if len(quizzes) > 1:
        titles = np.array([quiz.plan.title for quiz in quizzes], dtype=object)
        details |= {QUIZ: Coded(quiz_of_row, titles)}
    is_log = len(row) == len(students)
    files = dict.fromkeys(quiz.plan.file for quiz in quizzes)
    log = StepLog(
        name=listed(files, 3) if len(quizzes) > 1 else quizzes[0].plan.sheet.name,
        file_rows=_in_one([clock.rows for clock in clocks])[row],
        numbers=quizzes[0].rows.numbers if is_log and len(quizzes) == 1 else np.empty(0),
        order=order.places if is_log else _places_of_answers(order.places, row),
        students=Coded(students.codes[row], students.names),
        places=Places(),
        items=None if len(quizzes) == 1 and quizzes[0].items is None else items,
        outcomes=end_to_end([quiz.marks for quiz in quizzes]),
        details={name: Coded(text.codes[row], text.names) for name, text in details.items()},
        models={},
        account=notes,
    )
    columns = (
        {
            index: column
            for index, (place, name) in enumerate(zip(quiz_of_item, own_names, strict=True))
            if (column := quizzes[place].columns.get(name))
        }
        if any(quiz.columns for quiz in quizzes)
        else {}
    )
    full_marks = _in_one([quiz.full_marks for quiz in quizzes])
    answers = Answers(
        quizzes, log, order, row, full_marks, np.zeros(len(row), dtype=bool), items,
        quiz_of_item, own_names, columns,
    )  # fmt: skip
    for quiz, span in answers.spans():
        for reason, rows in quiz.notes.skipped:
            answers.skip_rows(quiz, rows, reason)
        answers.is_further_try[span] = _further_tries(
            quiz, log.students.codes[span], log.order[span]
        )
    return answers


def _read_quizzes(
    plans: Sequence[Plan],
    choices: StepLogChoices,
    q_matrix: QMatrix | None,
    notes: ReadingNotes,
    progress: Progress,
) -> list[Quiz]:
    """Tables that are no quiz are passed over with a caution, as long as one is."""
    keys = {*map(heading_key, q_matrix.items.names)} if q_matrix else set()
    quizzes, problems = [], []
    for index, plan in enumerate(plans):
        share, quiz = part_of(progress, index / len(plans), (index + 1) / len(plans)), None
        if not plan.problem and plan.choices.layout == LOG:
            is_chosen = bool(choices.outcome)
            quiz = read_answer_rows(plan, share, reads_skills=not keys, is_outcome_chosen=is_chosen)
        elif not plan.problem:
            items = {key.removeprefix(heading_key(plan.title)) for key in keys}
            quiz = read_gradebook(plan, items, share)
        if quiz is None or not len(quiz.row):
            problems.append((plan, plan.problem or f"{plan.sheet.name} has no marks."))
        else:
            quizzes.append(quiz)
    if not quizzes:
        raise InputError(max(problems, key=lambda pair: pair[0].sheet.matches)[1])
    if problems:
        names = listed(plan.sheet.name for plan, _ in problems)
        notes.caution(f"Not read, as no quiz was found there: {names}.")
        notes.notes += [problem for _, problem in problems[:12]]
    if len(quizzes) > 1:
        titles = listed(quiz.plan.title for quiz in quizzes)
        notes.notes.append(f"{counted(len(quizzes), 'quiz', 'quizzes')} are read: {titles}.")
    for quiz in quizzes:
        notes.notes += [note for note in quiz.notes.notes if note not in notes.notes]
        notes.cautions += [note for note in quiz.notes.cautions if note not in notes.cautions]
    return quizzes


def _students(quizzes: list[Quiz], quiz_of_row: np.ndarray, notes: ReadingNotes) -> Coded:
    """Each row's student."""
    students, first = end_to_end([quiz.rows.students for quiz in quizzes]), quizzes[0]
    if quizzes[1:] or first.plan.choices.layout != GRADEBOOK or first.rows.clock.columns:
        students = one_spelling(students, "Students", notes)
    plans = [quiz.plan for quiz in quizzes]
    kinds = ["" if p.student_id is None else p.sheet.headings[p.student_id] for p in plans]
    if any(kinds):
        ids = end_to_end([quiz.rows.ids for quiz in quizzes])
        students = told_apart(students, ids, Coded.of(np.array(kinds)).codes[quiz_of_row])
    if len(quizzes) > 1:
        counts = np.bincount(students.codes[Groups.by(students.codes, quiz_of_row).first])
        few = [each for each in np.argsort(counts, kind="stable") if counts[each] < len(quizzes)]
        if few:
            names = listed(f"{students.names[each]} (in {counts[each]})" for each in few)
            notes.caution(f"Named in only some of the quizzes, and so perhaps misspelt: {names}.")
    return students


def _items(quizzes: list[Quiz]) -> tuple[Coded, np.ndarray, np.ndarray]:
    """The answers' items, and each item's name within its quiz and that quiz's place."""
    parts = [quiz.items or same_text("", len(quiz.row)) for quiz in quizzes]
    sizes = [len(part.names) for part in parts]
    own_names = _in_one([part.names for part in parts])
    quiz_of_item = np.repeat(np.arange(len(parts)), sizes)
    if len(parts) == 1:
        return parts[0], own_names, quiz_of_item
    starts = np.cumsum([0, *sizes])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    pairs = zip(quiz_of_item, own_names, strict=True)
    names = distinct(f"{quizzes[place].plan.title} {name}".strip() for place, name in pairs)
    return Coded(codes, np.array(names, dtype=object)), own_names, quiz_of_item


def _details(quizzes: list[Quiz]) -> dict[str, Coded]:
    rows = [quiz.rows for quiz in quizzes]
    return {
        name: end_to_end([r.details.get(name) or same_text("", len(r.numbers)) for r in rows])
        for name in dict.fromkeys(name for each in rows for name in each.details)
    }


def _places_of_answers(places: np.ndarray, row: np.ndarray) -> np.ndarray:
    """From the rows' places in the order of practice; within a row, from left to right."""
    sizes, in_order = np.bincount(row, minlength=len(places)), np.argsort(places)
    shift = np.empty(len(places))
    shift[in_order] = np.cumsum(sizes[in_order])
    return (shift - np.cumsum(sizes))[row] + np.arange(1, len(row) + 1)


def _further_tries(quiz: Quiz, students: np.ndarray, order: np.ndarray) -> np.ndarray | bool:
    if quiz.attempts is None:
        return False
    if quiz.plan.platform.counts_tries:
        return quiz.attempts > 1
    if quiz.items is not None:
        return further_tries(quiz.attempts, students, quiz.items.codes, order)
    # Without questions, numbers that never start again count practice on a skill, not tries.
    skills = quiz.skills or same_text("", len(students))
    starts_again = Groups.by(students, skills.codes, quiz.attempts).count < len(students)
    return starts_again & (quiz.attempts > np.fmin.reduce(quiz.attempts))


def _in_one(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
