"""Which columns name the students, and who is who."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.logs.marks import labels
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.layout import Block, in_words
from orangecontrib.edm.core.logs.marks.worksheet import MARK, WORD
from orangecontrib.edm.core.tables import headings as usual
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded, same_text
from orangecontrib.edm.core.tables.marks import read_marks

_ROUNDED = re.compile(r"\d([.,]\d{1,9})?E\+\d\d", re.I)
#: In a list of a class, at least this share of the names differ. Our own choice.
_DISTINCT = 0.8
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
    if platform.name:
        named = _naming(block, [*platform.names, *usual.FULL_NAMES])[:1]
        asked = _name_questions(block) if platform.asks_name else []
        guess = parts or named or asked or _naming(block, platform.ids)[:1]
        # In another language, the names come first.
        return guess or [c for c in _unnamed_lists(block) if c < 2 and not platform.asks_name]
    headed = _naming(block, usual.STUDENTS)
    if headed and _count(block, headed[0]) == 1:  # one student's log, or the teacher's account
        headed = [column for column in headed if _tells_apart(block, column)] or headed
    if headed and headed[0] not in parts:
        return headed[:1]
    if parts or (labels.is_like_a_log(block.heads) and not block.cells.is_turned):
        return parts  # in a log, what differs in every row names the answer
    lists = _unnamed_lists(block)
    rosters = [column for column in lists if is_roster(block.text(column))]
    if not rosters:
        leading = [column for column in block.span if block.usual_kinds[column]][:1]
        return [column for column in leading if _holds_ids(block, column)] or lists[:1]
    # First and last names may stand under no headings, or ones that we do not know.
    first, last = rosters[0], rosters[0] + 1
    has_repeats = (
        len(block.text(first).names) < len(block.text(first, last).names)
        if last in lists
        else False
    )
    return (
        [first, last] if has_repeats or (last in rosters and not block.headings[last]) else [first]
    )


def guess_id(block: Block) -> list[int]:
    """The column that would tell namesakes apart."""
    if block.platform.name:
        return _naming(block, block.platform.ids)[:1]
    names = block.text(*block.columns[roles.STUDENT])
    may_repeat = block.is_log or block.columns[roles.DATE]
    for column in _naming(block, usual.STUDENT_NUMBERS):
        ids = block.text(column)
        known = np.flatnonzero(~ids.is_blank())
        pairs = Groups.by(names.codes[known], ids.codes[known]).count
        # Where a student may have several rows, an ID of its own for each row may only number them.
        numbers_rows = block.headings[column].casefold() == "id" and pairs == len(known)
        is_personal = pairs == _count(block, column) and not (may_repeat and numbers_rows)
        if is_personal and has_few_namesakes(names.codes[known], ids.codes[known]):
            return [column]
    return []


def spare_names(block: Block) -> list[int]:
    """The columns that name a student whose ID is missing."""
    student = block.columns[roles.STUDENT]
    whole = _naming(block, ["student", "pupil", "learner", *usual.FULL_NAMES])
    found = _name_parts(block) or [column for column in whole if column not in student][:1]
    return [] if {*found} & {*student} else found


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
        for role in (roles.STUDENT, roles.SPARE_NAME, roles.ID)
    )
    is_rounded = np.array([bool(_ROUNDED.fullmatch(name)) for name in own.names], dtype=bool)
    if is_rounded.any():
        index, column = int(is_rounded[own.codes].argmax()), block.columns[roles.STUDENT][0]
        problem = (
            f"a spreadsheet has rounded the ID to {cells.cell(index, column)}, so that different "
            "students run together. Use the file as it was first exported, or another column."
        )
        raise cells.error(index, column, problem)
    if "" in own.names and any(spare.names):
        own = _filled_in(own, spare)
    if any(ids.names):
        # Brightspace puts a # before each ID.
        texts = (name.removeprefix("#").casefold() for name in ids.names)
        texts = ("" if usual.names_nobody(t) or _ROUNDED.fullmatch(t) else t for t in texts)
        ids = recoded(ids.codes, texts)
        own = joined([own, ids], lambda texts: texts[0].removeprefix("#") or texts[1])
    return own, ids


def by_address(names: Coded, ids: Coded) -> Coded:
    """One spelling of the name for each e-mail address."""
    by_id = Groups.by(ids.codes)
    is_address = np.array(["@" in text for text in ids.names], dtype=bool)[ids.codes]
    # A class may also answer through one account.
    spellings = np.bincount(by_id.codes[Groups.by(ids.codes, names.codes).first])[by_id.codes]
    is_own = is_address & (spellings <= min(2, by_id.count))
    return recoded(
        np.where(is_own, names.codes[by_id.first][by_id.codes], names.codes), names.names
    )


def told_apart(names: Coded, keys: Coded, scopes: np.ndarray) -> Coded:
    """The names, with an ID or a class after any that has several of those within one scope.

    One quiz may have numbers for IDs, and one addresses; and a student may move to another class.
    """
    known = np.flatnonzero(~keys.is_blank())
    if len(keys.names) < 2:
        return names
    alike = Groups.by(names.codes[known], scopes[known])
    shared = names.codes[known][alike.first[alike.varies(keys.codes[known])]]
    suffixes = recoded(np.where(np.isin(names.codes, shared), keys.codes, -1), [*keys.names, ""])
    return joined(
        [names, suffixes], lambda texts: "{} ({})".format(*texts) if texts[1] else texts[0]
    )


def _filled_in(ids: Coded, names: Coded) -> Coded:
    """A blank becomes the one ID that its name has in other rows, or else the name."""
    pairs = Groups.by(ids.codes, names.codes).first
    known: dict[str, list[str]] = defaultdict(list)
    for own, name in zip(ids.take(pairs).cells(), names.take(pairs).cells(), strict=True):
        known[name] += [own] if own and name else []
    spare = {name: found[0] if len(found) == 1 else name for name, found in known.items()}
    return joined([ids, names], lambda texts: texts[0] or spare[texts[1]])


def _naming(block: Block, headings: Sequence[str]) -> list[int]:
    """The columns with these headings that name somebody."""
    found = block.heads.find_all(*headings)
    return [c for c in found if _count(block, c) and c not in block.said_columns]


def _count(block: Block, column: int) -> int:
    return usual.count_named(block.text(column))


def _holds_ids(block: Block, column: int) -> bool:
    """Whether a first column has another whole number or code in nearly every row."""
    names = block.text(column).names
    is_open = column not in block.said_columns and not labels.is_numbered(block.headings[column])
    are_many = len(names) > max(2, _DISTINCT * len(block.below))
    return (
        is_open
        and are_many
        and not any(re.fullmatch(r"[01]|\d*[.,]\d+", name) for name in names[1:])
    )


def _tells_apart(block: Block, column: int) -> bool:
    """Whether the column differs between answers to one question, as a question's name does not."""
    item = block.heads.find(*usual.QUESTIONS)
    items = np.zeros(len(block.below), dtype=int) if item is None else block.text(item).codes
    return bool(Groups.by(items).varies(block.text(column).codes).any())


def _name_parts(block: Block) -> list[int]:
    firsts, lasts = _naming(block, usual.FIRST_NAMES), _naming(block, usual.LAST_NAMES)
    pairs = ([first, last] for first in firsts for last in lasts)
    return next((pair for pair in pairs if len({block.headings[c] for c in pair}) > 1), [])


def _name_questions(block: Block) -> list[int]:
    """The unmarked question that asks who is answering, or the two for first and last name."""
    taken = set()
    for question in block.questions:
        taken.add(question.column)
        if (read_marks(block.text(question.column).names)[0] > 0).any():
            taken.update(question.beside.values())
    found = []
    for pattern in _NAME_QUESTIONS:
        counts = {
            column: _count(block, column)
            for column, heading in enumerate(block.headings)
            if re.search(pattern, heading, re.I) and not _OTHERS_NAME.search(heading[:200])
            if column not in taken
        }
        fewest = max(len(block.below) / 4, len(block.below) > 2)
        found.append(
            [c for c in sorted(counts, key=lambda c: -counts[c]) if counts[c] > fewest][:1]
        )
    first, last, whole, other = found
    return [*dict.fromkeys(first + last)] if first and last else whole or first or last or other


def _unnamed_lists(block: Block) -> list[int]:
    """Of the first columns, those of words whose headings do not rule out names."""
    kinds, headings = block.usual_kinds, block.headings
    taken = {*block.heads.find_all(*usual.ORDERS, *usual.ANSWERS), *block.said_columns}

    def is_ruled_out(heading: str) -> bool:
        is_about_one = re.search(r"(?i)student|pupil|candidate|\d", heading)
        is_other = labels.names_no_question(heading) and not is_about_one
        return is_other or labels.is_question_label(heading)

    def names_most(column: int) -> bool:
        texts = [text for text in block.text(column).cells()[:100] if not labels.role_of_row(text)]
        return 2 * sum(map(bool, texts)) > len(texts)

    first = [column for column in block.span if kinds[column] >= MARK][:_FIRST_COLUMNS]
    worded = (column for column in first if kinds[column] == WORD and column not in taken)
    return [c for c in worded if not is_ruled_out(headings[c]) and names_most(c)]
