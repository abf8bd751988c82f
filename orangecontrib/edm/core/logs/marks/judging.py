"""From answers as written to steps: which count, which are correct, and what skills they need."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns
from orangecontrib.edm.core.logs.marks.answers import Answers
from orangecontrib.edm.core.logs.marks.choices import GRADEBOOK, StepLogChoices
from orangecontrib.edm.core.logs.marks.doubts import NO_FULL_MARK, NO_POINTS, NOT_MARKS
from orangecontrib.edm.core.logs.marks.headings import is_question_label
from orangecontrib.edm.core.logs.marks.values import absences
from orangecontrib.edm.core.logs.merging import merge_answers
from orangecontrib.edm.core.logs.step_log import StepLog
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import coded_numbers, same_text, starts_run
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import several
from orangecontrib.edm.core.tables.marks import Grades, grade, parse_pass_mark
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted


class UnclearBlanks(InputError):
    """Only right answers are marked, so an empty cell may be a wrong answer or none."""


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
    items, marks = answers.items, answers.log.outcomes
    is_guessed = np.ones(len(items.names), dtype=bool)
    is_guessed[[index for index, column in answers.columns.items() if column.doubt]] = False
    is_used = is_guessed.copy()
    if choices.questions is not None:
        keys = {*map(heading_key, several(choices.questions))}
        for index, column in answers.columns.items():
            plain = column.heading.rpartition(" (")[0] if column.is_repeat else column.heading
            is_used[index] = not keys.isdisjoint(map(heading_key, (column.heading, plain)))
    is_used[item_places(answers, choices.used)] = [*choices.used.values()]
    is_wanted = is_used[items.codes]

    full_marks = _with_typed(answers, choices.full_marks)
    are_stated = not np.isnan(np.fmax.reduce(full_marks, where=is_wanted, initial=np.nan))
    is_met = np.bincount(marks.codes[is_wanted], minlength=len(marks.names)) > 0
    is_absent = absences(marks.names, is_met, choices, are_out_of_something=are_stated)
    is_answer = ~is_absent[marks.codes]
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
    grades = grade(
        selection.marks.take(counted_rows),
        name,
        full_marks=selection.full_marks[counted_rows],
        correct=choices.correct,
        pass_mark=choices.pass_mark,
    )
    is_own = not any(quiz.plan.platform.name for quiz in answers.quizzes)
    is_unclear = is_own and selection.is_open_blank.any() and (grades.scores == 1).all()
    if is_unclear and choices.blank_is_wrong is None:
        raise UnclearBlanks(
            f"Every filled cell of {name} is right. Is a blank a wrong answer, or no answer? "
            "Choose which under Blanks (in a script, with blank_is_wrong)."
        )
    return grades


def make_log(
    answers: Answers,
    selection: Selection,
    grades: Grades,
    skills: tuple[str, Coded],
    choices: StepLogChoices,
) -> StepLog:
    """`skills` are a skill model's name, and the skills of every answer."""
    log, notes, (model, kcs) = answers.log, answers.log.account, skills
    _explain_left_out(answers, selection, notes)
    _explain_doubts(answers, selection, choices, notes)
    _explain_marks(selection, grades, choices, notes)
    kept = np.flatnonzero(selection.is_counted)
    scores = grades.scores
    for quiz, span in answers.spans():
        if quiz.scores is not None:
            is_own = (kept >= span.start) & (kept < span.stop)
            scores[is_own] = quiz.scores[kept[is_own] - span.start]
    is_numbered = len(log.numbers) > 0
    log = replace(log, models={model: KCModel(kcs, same_text("", len(kcs)))})
    if len(kept) < len(log):
        log = replace(log, numbers=log.numbers if is_numbered else log.order).take(kept)
    log = replace(
        log,
        numbers=log.numbers if is_numbered else np.arange(1.0, len(log) + 1),
        outcomes=Coded(grades.is_correct.astype(np.int8), np.array([INCORRECT, CORRECT], object)),
        scores=coded_numbers(scores),
    )
    plans = [quiz.plan for quiz in answers.quizzes]
    if choices.merge and not any(p.choices.layout == GRADEBOOK or p.platform.item for p in plans):
        order = answers.order
        moments = None if order.moments is None else order.moments[kept]
        log = merge_answers(log, moments, drop_repeats=order.is_exact)
    kcs = unite_columns([log.models[model].kcs])
    return replace(log, models={model: KCModel.counted(kcs, log.students, log.order)})


def _with_typed(answers: Answers, typed: float | Mapping[str, float] | None) -> np.ndarray:
    """A number is for the questions that state no full mark; those given by name come first."""
    if typed is None or typed == {}:
        return answers.full_marks
    by_item = isinstance(typed, Mapping)
    given = [*typed.values()] if isinstance(typed, Mapping) else [typed]
    if not all(isinstance(n, int | float | np.number) and 0 < n < np.inf for n in given):
        raise InputError("A full mark must be a number above 0.")
    if not by_item:
        return np.where(np.isnan(answers.full_marks), given[0], answers.full_marks)
    full = np.full(len(answers.items.names), np.nan)
    full[item_places(answers, typed)] = given  # type: ignore[arg-type]
    full = full[answers.items.codes]
    return np.where(np.isnan(full), answers.full_marks, full)


def _why_none_counts(answers: Answers, selection: Selection) -> str:
    name = answers.log.name
    if selection.is_used.any():
        return f"{name} has no rows that can be used: every mark is blank or an absence."
    if any(column.doubt == NOT_MARKS for column in answers.columns.values()):
        return (
            f"{name} seems to hold the students' answers, and not their marks. Export the marks "
            "or, if its columns hold grades, tick them as questions and say which mean correct."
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
        reason = "No answers" if answers.columns else "No outcome"
        answers.skip(is_empty[row] & starts_run(row), reason)
        if answers.columns and (blank := (is_wanted & ~selection.is_answer).sum()):
            notes.notes.append(f"No answer, and so no practice: {counted(blank, 'cell')}.")


def _explain_doubts(
    answers: Answers, selection: Selection, choices: StepLogChoices, notes: ReadingNotes
) -> None:
    """List the columns that are not used, with a caution where a question may have been lost."""
    doubted: dict[tuple[str, bool], dict[str, None]] = {}
    for index, (heading, doubt, _) in answers.columns.items():
        item = answers.items.names[index]
        if doubt and not selection.is_used[index] and item not in choices.used:
            is_risky = doubt in (NO_FULL_MARK, NO_POINTS) or (
                doubt == NOT_MARKS and is_question_label(heading)
            )
            name = item if is_risky else answers.own_names[index]
            doubted.setdefault((doubt, is_risky), {})[name] = None
    for (doubt, is_risky), names in doubted.items():
        tell = notes.caution if is_risky and choices.questions is None else notes.notes.append
        tell(f"Not taken for a question, as {doubt}: {listed(names)}.")


def _explain_marks(
    selection: Selection, grades: Grades, choices: StepLogChoices, notes: ReadingNotes
) -> None:
    if choices.correct is not None:
        notes.notes.append(f"Correct means: {listed(map(str, choices.correct))}.")
    elif choices.pass_mark is not None:
        least, is_share = parse_pass_mark(choices.pass_mark)
        mark = f"{100 * least:g}% of the full mark" if is_share else f"a mark of {least:g}"
        notes.notes.append(f"Correct means {mark} or more.")
    elif partial := (~grades.is_correct & (grades.scores > 0)).sum():
        notes.notes.append(
            f"Correct means full marks. Score keeps the part marks of {counted(partial, 'answer')}."
        )
    if grades.above_full:
        notes.caution(
            f"The mark is above the full mark in {counted(grades.above_full, 'answer')}, which "
            "counts as full marks. Check the full marks."
        )
