"""The answers of all the quizzes together, in the order of practice and not yet judged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks import term
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.layout import Doubt, Question, SheetLayout, in_words
from orangecontrib.edm.core.logs.marks.order import (
    Order,
    dates_in,
    further_tries,
    has_date,
    read_order,
)
from orangecontrib.edm.core.logs.marks.quiz import OR, Quiz, end_to_end, read_block
from orangecontrib.edm.core.logs.marks.students import by_address, has_few_namesakes, told_apart
from orangecontrib.edm.core.logs.step_log import (
    ANSWER,
    CLASS,
    QUESTION_TEXT,
    QUIZ,
    TIME,
    Places,
    StepLog,
    ranks,
    with_types,
)
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, coded_numbers, joined, recoded, same_text
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.keys import AnswerKey, answer_form
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.times import as_dates, both_readings, clear_reading

# Words such as "none" and "ab" mean absent among marks, but may well be answers.
_NO_ANSWER = re.compile(r"(?i)[-–—]*|abs(ent)?\.?|n/a")


@dataclass(frozen=True)
class Answers:
    """An entry for each answer, quiz after quiz.

    Attributes
    ----------
    log : its outcomes are the marks as written, and it has no skills yet.
    row : a number shared by the answers in one row of a table.
    items : as the log's; where that has none, one without a name.
    quiz_of_item, own_names, questions : for each item, its first quiz, its name there, and its
        column of a markbook.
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
    questions: dict[int, Question]

    def spans(self) -> list[tuple[Quiz, slice]]:
        ends = np.cumsum([len(quiz.row) for quiz in self.quizzes])
        pairs = zip(self.quizzes, ends, strict=True)
        return [(quiz, slice(end - len(quiz.row), end)) for quiz, end in pairs]

    def titles(self) -> list[str]:
        """The quizzes, in the order of practice."""
        spans = sorted(self.spans(), key=lambda pair: np.median(self.log.order[pair[1]]))
        return [quiz.title for quiz, _ in spans]

    def skip(self, marked: np.ndarray, reason: str) -> None:
        for quiz, span in self.spans():
            self.skip_rows(quiz, self.log.file_rows[span][marked[span]], reason)

    def skip_rows(self, quiz: Quiz, rows: np.ndarray, reason: str) -> None:
        if len(rows) and len(self.quizzes) > 1 and QUIZ in self.log.details:
            self.log.quiz_of_skipped[len(self.log.account.skipped)] = quiz.name
        self.log.account.skip(reason, rows)

    def listed_as(self, names: Sequence[str]) -> np.ndarray:
        """What a Q-matrix or a key with these names calls each item; empty where it has none.

        That is its name with its quiz or, where that is no guess, without.
        """
        items, own = self.items.names, self.own_names
        # Items that differ only in letter case or spacing are one, unless both are listed.
        key = (
            heading_key
            if all(len({*map(heading_key, x)}) == len({*x}) for x in (names, items))
            else str
        )
        known = {key(name): name for name in names}
        # Q1 is another question in each markbook, while a log's files share their items.
        is_clear = ~pd.Series(own).duplicated(keep=False).to_numpy()
        found = np.full(len(items), "", dtype=object)
        for index, (item, place) in enumerate(zip(items, self.quiz_of_item, strict=True)):
            quiz, question = self.quizzes[place], self.questions.get(index)
            heading = quiz.block.headings[question.column] if question else own[index]
            spellings = [item, f"{quiz.title} {own[index]}", f"{quiz.title} {heading}"]
            spellings += [own[index], heading] * bool(is_clear[index] or not question)
            found[index] = next((known[key(each)] for each in spellings if key(each) in known), "")
        return found


def read_answers(
    sheets: Sequence[SheetLayout],
    choices: StepLogChoices,
    key: AnswerKey | None,
    progress: Progress,
) -> Answers:
    notes = ReadingNotes()
    quizzes = _read_quizzes(sheets, choices, notes, progress)
    sizes = [len(quiz.numbers) for quiz in quizzes]
    quiz_of_row, starts = np.repeat(np.arange(len(quizzes)), sizes), np.cumsum([0, *sizes])
    row = _in_one([quiz.row + start for quiz, start in zip(quizzes, starts, strict=False)])
    details = _gathered([quiz.details for quiz in quizzes], sizes)
    students = _students(quizzes, quiz_of_row, details, notes)
    details = with_types(details, choices.day_first)
    details = {name: Coded(text.codes[row], text.names) for name, text in details.items()}

    clocks = [quiz.clock for quiz in quizzes]
    if len(quizzes) == 1 and not choices.order and len(students.names) == len(students):
        # Nobody has two rows to put in order, so the times need not even be readable.
        both = clocks[0].convert(0, both_readings) if clocks[0].columns else None
        times = None if both is None else clear_reading(both, choices.day_first)
        order = Order(np.arange(1.0, len(students) + 1), times=times)
    else:
        order = read_order(clocks, students.codes, choices, notes)
    places = order.places if len(row) == len(students) else _places_of_answers(order.places, row)
    times = None if order.times is None else order.times[row]
    if len(quizzes) == 1 or times is None:
        places, days = _by_dates(quizzes, places, times is None, choices, notes)
        times = days if times is None else times
    if times is not None:
        seconds = coded_numbers(times)
        details[TIME] = Coded(seconds.codes, as_dates(seconds.names))

    items, own_names, quiz_of_item = _items(quizzes)
    labels = _gathered([quiz.labels for quiz in quizzes], [len(quiz.row) for quiz in quizzes])
    details |= {name: labels[name] for name in (ANSWER, QUESTION_TEXT) if name in labels}
    details |= _quiz_names(quizzes, labels.get(QUIZ), quiz_of_row[row], places)
    files = dict.fromkeys(quiz.block.sheet.file for quiz in quizzes)
    log = StepLog(
        name=listed(files, 3) if len(quizzes) > 1 else quizzes[0].clock.name,
        file_rows=_in_one([clock.rows for clock in clocks])[row],
        numbers=quizzes[0].numbers if len(row) == sizes[0] else np.empty(0),
        order=places,
        students=Coded(students.codes[row], students.names),
        places=Places(),
        items=None if len(quizzes) == 1 and quizzes[0].items is None else items,
        outcomes=end_to_end([quiz.marks for quiz in quizzes]),
        details=details,
        models={},
        account=notes,
    )
    columns = (
        quizzes[place].questions.get(name)
        for place, name in zip(quiz_of_item, own_names, strict=True)
    )
    answers = Answers(
        quizzes, log, order, row, _in_one([quiz.full_marks for quiz in quizzes]),
        np.zeros(len(row), dtype=bool), items, quiz_of_item, own_names,
        {index: column for index, column in enumerate(columns) if column},
    )  # fmt: skip
    for quiz, span in answers.spans():
        for reason, rows in quiz.notes.skipped:
            answers.skip_rows(quiz, rows, reason)
        answers.is_further_try[span] = _further_tries(quiz, log.students.codes[span], places[span])
    return _marked(answers, labels.get(roles.KEY), key, choices)


def raise_or_warn(
    sheet: SheetLayout, doubt: Doubt, choices: StepLogChoices, notes: ReadingNotes
) -> None:
    """Ask, unless a workflow that was saved before there were questions goes on as it did."""
    if not (choices.trusts_guess and doubt.is_new):
        raise sheet.ask(doubt)
    notes.caution(f"Check {sheet.cells.sheet.name}, which is read as before. {doubt.question}")


def _read_quizzes(
    sheets: Sequence[SheetLayout], choices: StepLogChoices, notes: ReadingNotes, progress: Progress
) -> list[Quiz]:
    """Tables that are no quiz are passed over with a caution, as long as one is."""
    blocks = [block for sheet in sheets for block in sheet.blocks]
    read = [block for block in blocks if not block.problem]
    if not read:
        raise InputError(max(blocks, key=lambda block: block.heads.matches).problem)
    for block in read:
        for doubt in block.doubts:
            raise_or_warn(block.sheet, doubt, choices, notes)
    passed = [block for block in blocks if block.problem and not block.sheet.role]
    if passed:
        names = listed(dict.fromkeys(block.heads.name for block in passed))
        notes.caution(f"Not read, as no quiz was found there: {names}.")
    notes.notes += [block.problem for block in blocks if block.problem][:12]
    quizzes = [
        read_block(block, choices, part_of(progress, index / len(read), (index + 1) / len(read)))
        for index, block in enumerate(read)
    ]
    if len(quizzes) > 1:
        for place, quiz in enumerate(quizzes):
            quiz.place = place
        quizzes = term.in_order(term.without_copies(quizzes, notes), choices)
        for quiz, name in zip(quizzes, term.find_classes(quizzes, notes), strict=True):
            quiz.name = name
    for quiz in quizzes:
        notes.notes += [note for note in quiz.notes.notes if note not in notes.notes]
        notes.cautions += [note for note in quiz.notes.cautions if note not in notes.cautions]
    return quizzes


def _students(
    quizzes: list[Quiz], quiz_of_row: np.ndarray, details: dict[str, Coded], notes: ReadingNotes
) -> Coded:
    """Each row's student. Gives `details` the classes that the tables stand for."""
    students, first = end_to_end([quiz.students for quiz in quizzes]), quizzes[0]
    if quizzes[1:] or first.block.is_log or first.clock.columns:
        students = one_spelling(students, "Students", notes)
    if quizzes[1:] and any("," in name for name in students.names):
        spellings = {term.name_key(name): name for name in students.names[::-1] if "," in name}
        students = recoded(
            students.codes, (spellings.get(term.name_key(n), n) for n in students.names)
        )
    ids = end_to_end([quiz.ids for quiz in quizzes])
    if any(ids.names):
        # An export's IDs hold from quiz to quiz, but someone's own may only number a list.
        kinds = [
            str(
                (
                    quiz.block.platform.name
                    and [quiz.block.headings[c] for c in quiz.block.columns[roles.ID]]
                )
                or place
            )
            for place, quiz in enumerate(quizzes)
        ]
        students = told_apart(
            by_address(students, ids), ids, Coded.of(np.array(kinds)).codes[quiz_of_row]
        )
    own = details.get(CLASS)
    if own is not None and has_few_namesakes(
        students.codes * len(quizzes) + quiz_of_row, own.codes
    ):
        students = told_apart(students, own, quiz_of_row)
    classes = recoded(quiz_of_row, (quiz.class_name for quiz in quizzes))
    students = told_apart(students, classes, np.zeros_like(quiz_of_row))
    if len(students.names) > len(classes.names) > 1:
        details[CLASS] = (
            classes if own is None else joined([own, classes], lambda texts: texts[0] or texts[1])
        )
    if quizzes[1:]:
        term.note_misspellings(students, quiz_of_row, notes)
    return students


def _items(quizzes: list[Quiz]) -> tuple[Coded, np.ndarray, np.ndarray]:
    """The answers' items, and for each its name within its first quiz and that quiz's place."""
    parts = [quiz.items or same_text("", len(quiz.row)) for quiz in quizzes]
    own_names = _in_one([part.names for part in parts])
    places = np.repeat(np.arange(len(parts)), [len(part.names) for part in parts])
    if len(parts) == 1:
        return parts[0], own_names, places
    has_several = len({quiz.name for quiz in quizzes}) > 1
    pairs = zip(places, own_names, strict=True)
    named = Coded.of(
        np.array([f"{quizzes[p].name * has_several} {own}".strip() for p, own in pairs])
    )
    starts = np.cumsum([0, *(len(part.names) for part in parts)])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    first = Groups.by(named.codes).first
    return Coded(named.codes[codes], named.names), own_names[first], places[first]


def _quiz_names(
    quizzes: list[Quiz], own: Coded | None, quiz_of_answer: np.ndarray, places: np.ndarray
) -> dict[str, Coded]:
    """The column Quiz, if there are several or the table names one. They come in order."""
    parts = [recoded(quiz_of_answer, (quiz.name for quiz in quizzes))] * (
        len({q.name for q in quizzes}) > 1
    )
    parts += [own] * (
        own is not None
        and (
            not parts
            or any(len(q.labels.get(QUIZ, own).names) > 1 for q in quizzes if QUIZ in q.labels)
        )
    )
    if not parts:
        return {}
    names = in_words(parts)
    order = np.argsort(pd.Series(places).groupby(names.codes).median().to_numpy(), kind="stable")
    return {QUIZ: Coded(np.argsort(order)[names.codes], names.names[order])}


def _by_dates(
    quizzes: list[Quiz],
    places: np.ndarray,
    is_untimed: bool,
    choices: StepLogChoices,
    notes: ReadingNotes,
) -> tuple[np.ndarray, np.ndarray | None]:
    """The order by the dates in headings or titles, and each answer's time if those have years."""
    dated = [_dated_by(quiz) for quiz in quizzes]
    texts = end_to_end(dated)
    found = (
        dates_in(texts.names, choices.day_first)
        if is_untimed or roles.DATE in quizzes[0].labels
        else None
    )
    if len(quizzes) > 1:
        ends = np.cumsum([len(each) for each in dated])
        days = [0 if found is None else found[texts.codes[end - 1]] for end in ends]
        term.ask_for_order(quizzes, days, choices)
    if found is None:
        return places, None
    times = found[texts.codes]
    if len(texts.names) > 1 and not (choices.quiz_order and len(quizzes) > 1):
        notes.notes.append("The dates in the names or headings give the order.")
        places = ranks(times, places)
    return places, times if times.min() > 0 else None


def _dated_by(quiz: Quiz) -> Coded:
    """For each answer, the text that may say when it was set."""
    for texts in (
        quiz.labels.get(roles.DATE),
        quiz.labels.get(QUIZ),
        quiz.questions and quiz.items,
    ):
        if texts:
            if any(roles.DATE in question.beside for question in quiz.block.questions):
                # Each student handed it in at another time, so the middle one stands for all.
                middles = (
                    pd.Series(texts.cells())
                    .replace("", None)
                    .groupby(quiz.items.codes)
                    .transform(
                        lambda some: (
                            some.dropna().sort_values().iloc[some.count() // 2]
                            if some.count()
                            else ""
                        )
                    )
                )
                texts = Coded.of(middles.to_numpy())
            is_dated = np.array([*map(has_date, texts.names)])
            if is_dated.mean() > 0.5:
                # A column with no date stays behind the one on its left.
                codes = pd.Series(texts.codes).where(is_dated[texts.codes]).ffill().bfill()
                return recoded(codes.to_numpy(int), texts.names)
    return same_text(quiz.title, len(quiz.row))


def _gathered(each: list[dict[str, Coded]], sizes: list[int]) -> dict[str, Coded]:
    """Each text of all the quizzes, with blanks for a quiz that lacks it."""
    return {
        name: end_to_end(
            [own.get(name) or same_text("", size) for own, size in zip(each, sizes, strict=True)]
        )
        for name in dict.fromkeys(name for own in each for name in own)
    }


def _marked(
    answers: Answers, own: Coded | None, key: AnswerKey | None, choices: StepLogChoices
) -> Answers:
    """The answers with those marked that have a key. One that is given outranks the table's own."""
    log, items = answers.log, answers.items
    is_unmarked = any(
        each.holds_answers for quiz in answers.quizzes for each in quiz.block.questions
    )
    if key is None and not is_unmarked:
        return answers
    given = log.details.get(ANSWER)
    if given is None:
        raise InputError(
            f"{log.name} has no answers that the key could mark. Say which cells hold them."
        )
    keys = own or same_text("", len(log))
    if key is not None:
        names = answers.listed_as([entry.question for entry in key.entries])
        if not any(names):
            questions = listed(dict.fromkeys(entry.question for entry in key.entries), 3)
            raise InputError(
                f"{key.name} has none of the questions. It lists {questions}, while the answers "
                f"are to {listed(items.names, 3)}."
            )
        rights = (
            OR.join(e.answer for e in key.entries_of(name) if e.is_right) if name else ""
            for name in names
        )
        keys = joined([recoded(items.codes, rights), keys], lambda texts: texts[0] or texts[1])
    absent = {answer_form(str(word)) for word in choices.absent}

    def mark(texts: Sequence[str]) -> str:
        answer, right, written = (
            answer_form(texts[0]),
            [*map(answer_form, texts[1].split(OR))],
            texts[2],
        )
        if answer and answer in right:
            return CORRECT
        return (
            written
            if not texts[1] or answer in absent or _NO_ANSWER.fullmatch(answer)
            else INCORRECT
        )

    marks = joined([given, keys, log.outcomes], mark)
    is_lost = keys.is_blank() & marks.is_blank() & ~given.is_blank()
    if is_lost.any():
        lost = listed(items.take(np.flatnonzero(is_lost)).names)
        if not any(marks.names):
            raise InputError(
                f"{log.name} holds answers, but no key says which are right. Add a row 'Key', or "
                "choose a key."
            )
        log.account.caution(f"Not marked, as the key has no right answer for them: {lost}.")
    return replace(answers, log=replace(log, outcomes=marks))


def _places_of_answers(places: np.ndarray, row: np.ndarray) -> np.ndarray:
    """From the rows' places in the order of practice; within a row, from left to right."""
    sizes, in_order = np.bincount(row, minlength=len(places)), np.argsort(places)
    shift = np.empty(len(places))
    shift[in_order] = np.cumsum(sizes[in_order])
    return (shift - np.cumsum(sizes))[row] + np.arange(1, len(row) + 1)


def _further_tries(quiz: Quiz, students: np.ndarray, order: np.ndarray) -> np.ndarray | bool:
    if quiz.attempts is None:
        return False
    if quiz.block.platform.counts_tries:
        return quiz.attempts > 1
    if quiz.items is not None:
        return further_tries(quiz.attempts, students, quiz.items.codes, order)
    # Without questions, numbers that never start again count practice on a skill, not tries.
    skills = quiz.labels.get(roles.SKILL) or same_text("", len(students))
    starts_again = Groups.by(students, skills.codes, quiz.attempts).count < len(students)
    return starts_again & (quiz.attempts > np.fmin.reduce(quiz.attempts))


def _in_one(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
