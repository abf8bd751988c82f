"""Tables with a row for each answer."""

import re

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import kc_columns
from orangecontrib.edm.core.logs.marks.exports import final_marks, named_by_wording
from orangecontrib.edm.core.logs.marks.headings import may_name_full_marks
from orangecontrib.edm.core.logs.marks.order import without_unordered
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.quiz import (
    SUMMARY,
    Quiz,
    read_rows,
    row_columns,
    student_names,
    without_strangers,
)
from orangecontrib.edm.core.logs.marks.skills import read_skills
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import SCORES, distinct, names_summary_row
from orangecontrib.edm.core.tables.marks import full_mark_in_heading, is_full_mark_label, verdicts
from orangecontrib.edm.core.tables.notes import ReadingNotes, one_spelling
from orangecontrib.edm.core.tables.outcomes import meaning
from orangecontrib.edm.core.tables.sheet import listed

_LAST_ROWS = 5
_VERDICT_WORDS = ("correct", "right", "success", "first attempt")


def read_answer_rows(
    plan: Plan, progress: Progress, *, reads_skills: bool, is_outcome_chosen: bool
) -> Quiz:
    sheet, platform, notes = plan.sheet, plan.platform, ReadingNotes.of(plan.sheet)
    outcome, item, attempt = (
        plan.columns("outcome")[0],
        plan.columns("item"),
        plan.columns("attempt"),
    )
    rivals = [] if is_outcome_chosen else _rivals(plan, outcome)
    skill_headings = {sheet.headings[column] for column in plan.columns("kc") if reads_skills}
    skills = [column for column, heading in enumerate(sheet.headings) if heading in skill_headings]
    full = _full_mark_column(plan, outcome)
    extra = (platform.override, platform.wording, platform.sitting, *platform.counts)
    score = [] if full else sheet.find_all("score")[:1]
    columns = [*row_columns(plan), outcome, *rivals, *item, *attempt, *skills, *full, *score]
    cells = sheet.read([*columns, *sheet.find_all(*filter(None, extra))], progress)

    cells = _without_totals(plan, without_strangers(plan, cells, notes), notes)
    cells = without_unordered(cells, plan.columns("order"), notes)
    if full:
        cells = notes.without(cells, cells.numbers(full[0], strict=False) == 0, "Worth no points")
    notes.require_rows(cells)
    notes.caution_about_encoding(sheet)
    _refuse_rivals(cells, outcome, rivals)
    if platform.sitting:
        cells = _one_row_an_answer(plan, cells, notes)
    rows = read_rows(plan, cells, notes)

    def beside(heading: str) -> Coded | None:
        column = sheet.find(heading) if heading else None
        return None if column is None else cells.text(column)

    items = _items(cells, item, notes) if item else None
    if items is not None and platform.wording and item == sheet.find_all(*platform.item):
        sittings = Groups.by(rows.students.codes, (beside(platform.sitting) or rows.ids).codes)
        items = named_by_wording(items, beside(platform.wording), sittings.codes)
    full_marks = np.broadcast_to(full_mark_in_heading(sheet.headings[outcome]), len(cells))
    texts = [text for text in map(cells.text, skills) if any(text.names)]
    models = (name for name, some in kc_columns(sheet).items() if skills[0] in some)
    return Quiz(
        plan,
        notes,
        rows,
        row=np.arange(len(cells)),
        items=items,
        marks=final_marks(platform, cells.text(outcome), beside),
        full_marks=cells.numbers(full[0], strict=False) if full else full_marks,
        skills=read_skills(texts, plan.choices.kc_separator, notes) if texts else None,
        model=next(models, sheet.headings[skills[0]]) if texts else "Skills",
        attempts=_attempts(cells, attempt[0], notes) if attempt else None,
        scores=_shares(cells, score[0], outcome) if score and score != [outcome] else None,
    )


def _shares(cells: Cells, score: int, outcome: int) -> np.ndarray | None:
    """A column "Score" from 0 to 1 that agrees with the outcomes, as a saved step table has."""
    shares, marks = cells.numbers(score, strict=False), cells.text(outcome)
    is_right, is_end = verdicts(marks.names)[marks.codes], (shares == 0) | (shares == 1)
    agrees = is_end.any() and (is_right == shares)[is_end].all()
    return shares if agrees and ((shares >= 0) & (shares <= 1)).all() else None


def _full_mark_column(plan: Plan, outcome: int) -> list[int]:
    """A column such as "Max Points" goes with a score, and not with a column "Correct"."""
    headings = plan.sheet.headings
    if any(word in headings[outcome].casefold() for word in _VERDICT_WORDS):
        return []
    stated = [column for column, heading in enumerate(headings) if is_full_mark_label(heading)]
    likely = (c for c, name in enumerate(headings) if c != outcome and may_name_full_marks(name))
    return (stated or [column for column in likely if _bounds_marks(plan, column, outcome)])[:1]


def _bounds_marks(plan: Plan, column: int, outcome: int) -> bool:
    """Whether a column such as "Total points" belongs to the question, and not to the student."""
    sample, item = plan.sheet.sample(), plan.columns("item")
    full, points = (sample.numbers(each, strict=False) for each in (column, outcome))
    if not item or np.isnan(full).any() or (points > full).any() or not (points == full).any():
        return False
    return not Groups.by(*(sample.text(each).codes for each in item)).varies(full).any()


def _without_totals(plan: Plan, cells: Cells, notes: ReadingNotes) -> Cells:
    """A spreadsheet's user may have summed the columns up below the answers."""
    is_total, columns = (
        np.zeros(len(cells), dtype=bool),
        [*plan.columns("student"), *plan.spare_names],
    )
    if plan.student_id is not None:
        columns.append(plan.student_id)
    for index in range(len(cells))[-_LAST_ROWS:]:
        texts = [text for column in columns if (text := cells.cell(index, column))]
        is_total[index] = any(map(names_summary_row, texts[:1]))
    return notes.without(cells, is_total, SUMMARY)


def _items(cells: Cells, columns: list[int], notes: ReadingNotes) -> Coded:
    return one_spelling(cells.with_joined(columns, " | ").text(columns[0]), "Items", notes)


def _attempts(cells: Cells, column: int, notes: ReadingNotes) -> np.ndarray:
    """The number in each cell, such as 2, "2nd" or "Attempt 2"."""
    texts = cells.text(column)
    found = [re.search(r"\d{1,9}", text) for text in texts.names]
    if odd := [text for text, match in zip(texts.names, found, strict=True) if text and not match]:
        notes.caution(f"These do not say which try an answer was, so it counts: {listed(odd, 4)}.")
    return np.array([float(match[0]) if match else np.nan for match in found])[texts.codes]


def _rivals(plan: Plan, outcome: int) -> list[int]:
    """Other columns that could be the outcome. Beside "Correct", "First Attempt" may be a flag."""
    heading = plan.sheet.headings[outcome]
    others = ("correct", "is correct") if heading_key(heading) == "firstattempt" else ()
    rivals = plan.sheet.find_all(heading, *others)
    # Beside "Answer" and a score of 0 or 1, "Correct" may be the right answer, such as False.
    if plan.sheet.find_all("answer", "response") and not plan.platform.name:
        for score in plan.sheet.find_all(*SCORES)[:1]:
            rivals += [score] * ({*plan.sheet.sample().text(score).names} == {"0", "1"})
    return rivals


def _refuse_rivals(cells: Cells, outcome: int, rivals: list[int]) -> None:
    for rival in {*rivals} - {outcome}:
        ours, theirs = (cells.text(column) for column in (outcome, rival))
        differs = np.not_equal(
            *(recoded(c.codes, map(meaning, c.names)).cells() for c in (ours, theirs))
        )
        if differs.any():
            labels = distinct(cells.headings)
            raise InputError(
                f"{cells.name} has two columns that could be the outcome, and they disagree in row "
                f"{cells.rows[differs.argmax()]}. Choose '{labels[outcome]}' or '{labels[rival]}'."
            )


def _one_row_an_answer(plan: Plan, cells: Cells, notes: ReadingNotes) -> Cells:
    """Of the rows that list a question's options, the one with the highest mark."""
    sheet, outcome = plan.sheet, plan.columns("outcome")[0]
    student_id = [] if plan.student_id is None else [plan.student_id]
    parts = [*student_id, *sheet.find_all(plan.platform.sitting, *plan.platform.item)]
    keys = (recoded(text.codes, map(meaning, text.names)).codes for text in map(cells.text, parts))
    answers = Groups.by(student_names(plan, cells).codes, *keys)
    points = np.nan_to_num(cells.numbers(outcome, strict=False), nan=-np.inf)
    if answers.varies(points).any():
        notes.caution(f"In {sheet.name}, the rows of one answer differ; their highest mark counts.")
    best_first = np.argsort(-points, kind="stable")
    is_kept = np.zeros(len(cells), dtype=bool)
    is_kept[best_first[Groups.by(answers.codes[best_first]).first]] = True
    if further := np.count_nonzero(~is_kept):
        notes.notes.append(f"{further:,} rows only list a further option of the same answer.")
    return cells.where(is_kept)
