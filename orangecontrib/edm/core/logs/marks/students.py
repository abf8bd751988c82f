"""Which columns name the students, and who is who."""

import re

import numpy as np

from orangecontrib.edm.core.logs.marks.labels import (
    NUMBERED,
    QUESTION_LABEL,
    is_like_a_log,
    names_no_question,
    role_of_row,
    share,
)
from orangecontrib.edm.core.logs.marks.layout import DATE, ID, SPARE_NAME, STUDENT, Block
from orangecontrib.edm.core.logs.marks.worksheet import WORD
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import (
    Groups,
    first_filled,
    in_words,
    joined,
    lenders,
    recoded,
    same_text,
)
from orangecontrib.edm.core.tables.headings import (
    ANSWERS,
    FULL_NAMES,
    ORDERS,
    QUESTIONS,
    STUDENT_NUMBERS,
    STUDENTS,
    count_named,
    name_parts,
    names_nobody,
)

_ROUNDED = re.compile(r"(?i)\d([.,]\d{1,9})?E\+\d\d$")
#: In a list of a class, at least this share of the names differ. Our own choice.
_DISTINCT = 0.8
#: Names with an unknown heading are among this many first columns.
_FIRST_COLUMNS = 4
_NAME_QUESTIONS = (
    r"\b(first|given) ?name|forename|vorname|prénom",
    r"\b(last|family) ?name|surname|nachname|apellido",
    r"\b(name|nombre|nome?|naam|namn|navn|who are you|heißt du|te llamas|t.appelles)\d?\b",
    r"\b(student|pupil|candidate|roll|id|e-?mail)\b",
)
_OTHERS_NAME = re.compile(
    r"(?i)feedback|teacher|(class|school|group|team)\W*s? name|^name (the|an?|one|two|three|\d)\b"
    r"|name of (?!(the )?(student|pupil))|^(?!.*name).*(class|school|group)|^id$"
)


def guess_student(block: Block) -> list[int]:
    """The columns that together name a student; none if it is not clear."""
    parts, platform = _name_parts(block), block.platform
    if not block.is_own:
        named = parts or _naming(block, *platform.names, *FULL_NAMES)[:1]
        if platform.asks_name:
            return named or _name_questions(block) or _naming(block, *platform.ids)[:1]
        # In another language, the names come first.
        return named or _naming(block, *platform.ids)[:1] or [c for c in _lists(block) if c < 2]
    headed = _naming(block, *STUDENTS)
    if headed and count_named(block.text(headed[0])) == 1:
        # This is one student's log, or the teacher's account stands beside the students' names.
        questions = [block.text(each).codes for each in block.find(*QUESTIONS)[:1]]
        by_question = Groups.by(np.zeros_like(block.below), *questions)
        headed = [c for c in headed if by_question.varies(block.text(c).codes).any()] or headed
    if headed and headed[0] not in parts:
        return headed[:1]
    if parts or (is_like_a_log(block.heads) and not block.cells.is_turned):
        return parts  # in a log, what differs in every row names the answer
    lists = _lists(block)
    for first in lists:
        # First and last names may stand under no headings, or ones that we do not know.
        names = block.text(first)
        if first + 1 in lists and len(names.names) > len(block.below) / 2:
            both = block.text(first, first + 1)
            is_unheaded = not block.headings[first + 1] and is_roster(both)
            if is_unheaded or len(both.names) > len(names.names):
                return [first, first + 1]
        if is_roster(names):
            return [first]
    numbers = [*block.find(*STUDENT_NUMBERS), *_leading(block)[:1]]
    return ([column for column in numbers if _holds_ids(block, column)] + lists)[:1]


def guess_id(block: Block) -> list[int]:
    """The column that would tell namesakes apart."""
    if not block.is_own:
        return _naming(block, *block.platform.ids)[:1]
    names = block.text(*block.columns[STUDENT])
    for column in _naming(block, *STUDENT_NUMBERS):
        ids = block.text(column)
        known = ~ids.is_blank()
        pairs = Groups.by(names.codes[known], ids.codes[known]).count
        # Where a student may have several rows, an ID of its own for each row may only number them.
        may_count_rows = block.headings[column].casefold() == "id" and pairs == known.sum()
        counts_rows = may_count_rows and (block.is_log or block.columns[DATE])
        is_personal = pairs == count_named(ids) and not counts_rows
        if is_personal and has_few_namesakes(names.codes[known], ids.codes[known]):
            return [column]
    return []


def spare_names(block: Block) -> list[int]:
    """The columns that name a student whose ID is missing."""
    student = {*block.columns[STUDENT]}
    whole = [c for c in _naming(block, "student", "pupil", *FULL_NAMES) if c not in student]
    found = _name_parts(block) or whole[:1]
    return found if student.isdisjoint(found) else []


def has_few_namesakes(names: np.ndarray, keys: np.ndarray) -> bool:
    """Whether the keys split only a few names, as IDs do and the titles of courses do not."""
    return Groups.by(names, keys).count <= Groups.by(names).count / _DISTINCT + 1


def asks_about_student(question: str) -> bool:
    """Whether a question is such as "Class" or "What is your name?", and not "Name the river"."""
    is_personal = len(question.split()) < 3 or re.search(r"(?i)\b(your?|du|te|tu)\b", question)
    pattern = "|".join([*_NAME_QUESTIONS, "class|group"])
    return bool(is_personal and re.search(pattern, question, re.I))


def is_roster(names: Coded) -> bool:
    """Whether nearly every cell that is filled has a text of its own."""
    return (names.names != "").sum() > _DISTINCT * (~names.is_blank()).sum()


def read_students(block: Block, cells: Cells) -> tuple[Coded, Coded]:
    """Each row's student, by ID where the name is missing and by name where the ID is; its ID."""
    own, spare, ids = (
        in_words([*map(cells.text, block.columns[role])] or [same_text("", len(cells))])
        for role in (STUDENT, SPARE_NAME, ID)
    )
    for rounded in filter(_ROUNDED.match, own.names):
        problem = (
            f"a spreadsheet has rounded the ID to {rounded}, so that different students run "
            "together. Use the file as it was first exported, or another column."
        )
        raise cells.error((own.cells() == rounded).argmax(), block.columns[STUDENT][0], problem)
    is_blank = own.is_blank()
    are_few_named = (is_blank & spare.is_blank() & ids.is_blank()).sum() > len(own) / 3
    may_repeat = block.is_log or block.columns[DATE]
    if may_repeat and are_few_named and is_roster(own) and not is_blank[0]:
        # Each name is written once, beside the student's first answer.
        own = own.take(lenders(is_blank))
        block.notes.caution("The rows without a name count for the student above them.")
    elif is_blank.any() and any(spare.names):
        # A row without an ID takes the one that its name has in other rows.
        known = dict(zip(spare.cells()[~is_blank], own.cells()[~is_blank], strict=True))
        own = first_filled(
            own, joined([spare], lambda text: text[0] and known.get(text[0], text[0]))
        )
    if any(ids.names):
        # Brightspace puts a # before each ID.
        texts = (name.removeprefix("#").casefold() for name in ids.names)
        ids = recoded(ids.codes, ("" if names_nobody(t) or _ROUNDED.match(t) else t for t in texts))
        own = first_filled(joined([own], lambda text: text[0].removeprefix("#")), ids)
    return own, ids


def by_address(names: Coded, ids: Coded) -> Coded:
    """One spelling of the name for each e-mail address."""
    by_id = Groups.by(ids.codes)
    is_address = np.array(["@" in text for text in ids.names])[ids.codes]
    # A class may also answer through one account.
    spellings = np.bincount(by_id.codes[Groups.by(ids.codes, names.codes).first])[by_id.codes]
    is_own = is_address & (spellings <= min(2, by_id.count))
    first_spelling = names.codes[by_id.first][by_id.codes]
    return recoded(np.where(is_own, first_spelling, names.codes), names.names)


def told_apart(names: Coded, keys: Coded, scopes: np.ndarray) -> Coded:
    """The names, with an ID or a class after any that has several of those within one scope.

    One quiz may have numbers for IDs, and one addresses; and a student may move to another class.
    """
    if len(keys.names) < 2:
        return names
    known = ~keys.is_blank()
    alike = Groups.by(names.codes[known], scopes[known])
    shared = names.codes[known][alike.first[alike.varies(keys.codes[known])]]
    suffixes = [key and f"({key})" for key in (*keys.names, "")]
    is_shared = np.isin(names.codes, shared)
    return in_words([names, recoded(np.where(is_shared, keys.codes, -1), suffixes)])


def _naming(block: Block, *headings: str) -> list[int]:
    """The columns with these headings that name somebody."""
    return [column for column in block.find(*headings) if count_named(block.text(column))]


def _name_parts(block: Block) -> list[int]:
    parts = name_parts(block.heads)
    return parts if len(_naming(block, *(block.headings[each] for each in parts))) > 1 else []


def _leading(block: Block) -> list[int]:
    """The first columns that hold anything, and that the user has not given another role."""
    filled = [c for c in block.span if block.kinds[c] and c not in block.said_columns]
    return filled[:_FIRST_COLUMNS]


def _lists(block: Block) -> list[int]:
    """Of the first columns, those of words whose headings do not rule out names."""
    found = []
    for column in _leading(block):
        heading = block.headings[column]
        is_about_one = re.search(r"(?i)student|pupil|candidate|\d", heading)
        is_other = names_no_question(heading) and not is_about_one
        is_other |= bool(QUESTION_LABEL.match(heading)) or column in block.find(*ORDERS, *ANSWERS)
        texts = [text for text in block.text(column).cells()[:100] if not role_of_row(text)]
        if block.kinds[column] == WORD and not is_other and share(bool, texts) > 0.5:
            found.append(column)
    return found


def _holds_ids(block: Block, column: int) -> bool:
    """Whether a column has another whole number or code in nearly every row."""
    names = block.text(column).names
    are_many = len(names) > max(2, _DISTINCT * len(block.below))
    are_marks = share(re.compile(r"[01]|\d*[.,]\d+").fullmatch, names[1:])
    return are_many and not are_marks and not NUMBERED.match(block.headings[column])


def _name_questions(block: Block) -> list[int]:
    """The unmarked question that asks who is answering, or the two for first and last name."""
    taken = set()
    for question in block.questions:
        taken.add(question.column)
        if (block.cells.points[block.cells.codes[block.below, question.column]] > 0).any():
            taken.update(question.beside.values())
    counts = {
        column: count_named(block.text(column))
        for column, heading in enumerate(block.headings)
        if column not in taken and not _OTHERS_NAME.search(heading[:200])
    }
    fewest = max(len(block.below) / 4, len(block.below) > 2)
    columns = sorted((c for c in counts if counts[c] > fewest), key=lambda c: -counts[c])
    first, last, whole, other = (
        [column for column in columns if re.search(pattern, block.headings[column], re.I)][:1]
        for pattern in _NAME_QUESTIONS
    )
    return [*dict.fromkeys(first + last)] if first and last else whole or first or last or other
