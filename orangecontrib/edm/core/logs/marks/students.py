"""Which columns name the students, and who is who."""

import re
from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.logs.marks.exports import mark_columns
from orangecontrib.edm.core.logs.marks.headings import (
    NAME_PARTS,
    USUAL_HEADINGS,
    is_question_label,
    names_no_question,
)
from orangecontrib.edm.core.logs.marks.platforms import Platform
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded
from orangecontrib.edm.core.tables.headings import (
    FULL_NAMES,
    STUDENT_NUMBERS,
    count_named,
    names_nobody,
)
from orangecontrib.edm.core.tables.marks import read_marks
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, meaning
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.tables.times import are_times

_ROUNDED = re.compile(r"\d([.,]\d{1,9})?E\+\d\d", re.I)
_NAME_QUESTIONS = (
    r"\b(first|given) ?name|forename|vorname|prénom",
    r"\b(last|family) ?name|surname|nachname|apellido",
    r"\b(name|nombre|nome?|naam|namn|navn|who are you|heißt du|te llamas|t.appelles)\d?\b",
    r"\b(student|pupil|candidate|roll|id|e-?mail)\b",
)
_OTHERS_NAME = re.compile(
    r"(?i)feedback|teacher|(class|school|group|team)\W*s? name|^name (the|an?|one|two|three|\d)\b"
    r"|name of (?!(the )?(student|pupil))|^(?!.*name).*(class|school|group)"
)


def guess_student(sheet: Sheet, sample: Cells, platform: Platform) -> list[int]:
    """The columns that together name a student; none if it is not clear."""
    parts = _name_parts(sheet, sample)
    if platform.name:
        named = _naming(sheet, sample, [*platform.names, *FULL_NAMES])[:1]
        asked = _name_questions(sheet, sample, platform) if platform.asks_name else []
        guess = parts or named or asked or _naming(sheet, sample, platform.ids)[:1]
        return guess or (
            [] if platform.asks_name else _first_columns(sheet, sample, is_export=True)
        )
    usual = _naming(sheet, sample, USUAL_HEADINGS["student"])
    if usual and _count(sample, usual[0]) == 1:  # one student's log, or else the teacher's account
        usual = [column for column in usual if _tells_apart(sheet, sample, column)] or usual
    usual = usual[:1]
    return (
        usual
        if usual and usual[0] not in parts
        else parts or _first_columns(sheet, sample, is_export=False)
    )


def guess_id(sheet: Sheet, sample: Cells, platform: Platform) -> int | None:
    return next(iter(_naming(sheet, sample, platform.ids)), None)


def spare_names(sheet: Sheet, sample: Cells, student: Sequence[int]) -> list[int]:
    """The columns that name a student whose ID is missing."""
    whole = _naming(sheet, sample, ["student", "pupil", "learner", *FULL_NAMES])
    found = _name_parts(sheet, sample) or [c for c in whole if c not in student][:1]
    return [] if {*found} & {*student} else found


def namesakes_id(
    sheet: Sheet, sample: Cells, student: Sequence[int], *, may_repeat: bool
) -> int | None:
    """In someone's own table, the column that shows a few students to share a name.

    Where a student may have several rows, an ID of its own for each row may only number them.
    """
    names = joined([*map(sample.text, student)], " ".join)
    for column in _naming(sheet, sample, [*STUDENT_NUMBERS, *["class"] * (not may_repeat)]):
        ids, heading = sample.text(column), sheet.headings[column].casefold()
        known = np.flatnonzero(~ids.is_blank())
        count, pairs = (
            Groups.by(*keys).count
            for keys in ([names.codes[known]], [names.codes[known], ids.codes[known]])
        )
        is_personal = heading == "class" or pairs == _count(sample, column)
        numbers_rows = may_repeat and heading == "id" and pairs == len(known)
        if count < pairs <= 1.25 * count + 1 and is_personal and not numbers_rows:
            return column
    return None


def asks_about_student(question: str) -> bool:
    """Whether a question is such as "Class" or "What is your name?", and not "Name the river"."""
    is_personal = len(question.split()) < 3 or re.search(r"(?i)\b(your?|du|te|tu)\b", question)
    pattern = "|".join([*_NAME_QUESTIONS, "class|group"])
    return bool(is_personal and re.search(pattern, question, re.I))


def is_roster(sample: Cells, columns: Sequence[int]) -> bool:
    """Whether the columns name nearly every row differently."""
    names = joined([*map(sample.text, columns)], " ".join).names
    are_marks = all(meaning(name) in (CORRECT, INCORRECT, "") for name in names)
    return len(names) > 0.8 * len(sample) and not are_marks


def refuse_rounded_ids(cells: Cells, column: int, students: Coded) -> None:
    is_rounded = np.array([bool(_ROUNDED.fullmatch(name)) for name in students.names], dtype=bool)
    if is_rounded.any():
        index = int(is_rounded[students.codes].argmax())
        problem = (
            f"a spreadsheet has rounded the ID to {cells.cell(index, column)}, so that different "
            "students run together. Use the file as it was first exported, or another column."
        )
        raise cells.error(index, column, problem)


def tidy_ids(ids: Coded) -> Coded:
    """Without Brightspace's # before each, and without those that name nobody."""
    texts = (name.removeprefix("#").casefold() for name in ids.names)
    return recoded(
        ids.codes, ("" if names_nobody(t) or _ROUNDED.fullmatch(t) else t for t in texts)
    )


def told_apart(names: Coded, ids: Coded, kinds: np.ndarray) -> Coded:
    """One name for each e-mail address, and the ID after a name that several students share.

    IDs can be compared only where `kinds` are equal: one quiz may have numbers, and one addresses.
    """
    by_id = Groups.by(ids.codes)
    is_address = np.array(["@" in text for text in ids.names], dtype=bool)[ids.codes]
    # A class may also answer through one account.
    spellings = np.bincount(by_id.codes[Groups.by(ids.codes, names.codes).first])[by_id.codes]
    is_own = is_address & (spellings <= min(2, by_id.count))
    codes = np.where(is_own, names.codes[by_id.first][by_id.codes], names.codes)
    known = np.flatnonzero(~ids.is_blank())
    alike = Groups.by(codes[known], kinds[known])
    shared = codes[known][alike.first[alike.varies(ids.codes[known])]]
    suffixes = recoded(np.where(np.isin(codes, shared), ids.codes, -1), [*ids.names, ""])
    return joined(
        [Coded(codes, names.names), suffixes],
        lambda texts: f"{texts[0]} ({texts[1]})" if texts[1] else texts[0],
    )


def _naming(sheet: Sheet, sample: Cells, headings: Sequence[str]) -> list[int]:
    """The columns with these headings that name somebody."""
    return [column for column in sheet.find_all(*headings) if _count(sample, column)]


def _count(sample: Cells, column: int) -> int:
    return count_named(sample.text(column))


def _tells_apart(sheet: Sheet, sample: Cells, column: int) -> bool:
    """Whether the column differs between answers to one question, as a question's name does not."""
    item = sheet.find(*USUAL_HEADINGS["item"])
    items = np.zeros(len(sample), dtype=int) if item is None else sample.text(item).codes
    return bool(Groups.by(items).varies(sample.text(column).codes).any())


def _name_parts(sheet: Sheet, sample: Cells) -> list[int]:
    firsts, lasts = (_naming(sheet, sample, headings) for headings in NAME_PARTS)
    pairs = ([first, last] for first in firsts for last in lasts)
    return next((p for p in pairs if sheet.headings[p[0]] != sheet.headings[p[1]]), [])


def _name_questions(sheet: Sheet, sample: Cells, platform: Platform) -> list[int]:
    """The unmarked question that asks who is answering, or the two for first and last name."""
    taken = set()
    for column, groups in mark_columns(platform, sample):
        taken.add(column)
        if (read_marks(sample.text(column).names)[0] > 0).any():
            taken.update(sheet.find_all(groups.get("item", "")))
    found = [
        sorted(
            (
                column
                for column, heading in enumerate(sheet.headings)
                if column not in taken
                and re.search(pattern, heading, re.I)
                and not _OTHERS_NAME.search(heading[:200])
                and _count(sample, column) > max(len(sample) / 4, len(sample) > 2)
                and heading.casefold() != "id"
            ),
            key=lambda column: -_count(sample, column),
        )[:1]
        for pattern in _NAME_QUESTIONS
    ]
    first, last, whole, other = found
    return [*dict.fromkeys(first + last)] if first and last else whole or first or last or other


def _first_columns(sheet: Sheet, sample: Cells, *, is_export: bool) -> list[int]:
    """A gradebook's names need no usual heading. They may follow a column of row numbers."""
    taken = sheet.find_all(*USUAL_HEADINGS["item"], *USUAL_HEADINGS["kc"], *USUAL_HEADINGS["order"])
    first = [c for c in range(min(2 if is_export else 3, len(sheet.headings))) if c not in taken]
    first = [c for c in first if not (sheet.headings[c] and _is_no_name(sheet, sample, c))]
    texts = [c for c in first if np.isnan(as_numbers(sample.text(c).names)).mean() > 0.5]
    if is_export:  # in another language, and its students may have retakes
        return texts
    if all(sheet.find_all(*USUAL_HEADINGS[role]) for role in ("item", "outcome")):
        return []  # in a log, what differs in every row names the answer
    return [c for c in (*texts, 0) if c not in taken and is_roster(sample, [c])][:1]


def _is_no_name(sheet: Sheet, sample: Cells, column: int) -> bool:
    heading = sheet.headings[column]
    is_other = names_no_question(heading) and not re.search(r"(?i)student|pupil|candidate", heading)
    return is_other or is_question_label(heading) or all(are_times(sample.text(column).names[:20]))
