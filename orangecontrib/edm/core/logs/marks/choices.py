"""What the columns of someone's own table mean: as chosen, or else as guessed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import kc_columns, own_models
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import joined
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT, is_no_answer, meaning
from orangecontrib.edm.core.tables.sheet import Sheet

LOG, GRADEBOOK, STEP_TABLE = "log", "gradebook", "steps"

# The likeliest heading comes first.
USUAL_HEADINGS = {
    "student": (
        "Anon Student Id", "student id", "user id", "learner id", "pupil id", "student", "learner",
        "pupil", "user", "username", "student name", "participant", "participant id", "email",
        "email address", "full name", "name",
    ),
    "kc": (
        "skills", "skill", "skill id", "skill ids", "skill name", "kc", "kcs", "kc id",
        "knowledge component", "concept", "concepts", "standard", "objective", "topic", "tags",
    ),
    "outcome": (
        "First Attempt", "Correct First Attempt", "correct", "is correct", "correct?",
        "answered correctly", "outcome", "result", "success", "right", "score", "points", "mark",
    ),
    "item": (
        "item", "item id", "question", "question id", "problem id", "problem", "exercise",
        "exercise id", "task", "task id", "step", "Step Name", "Problem Name",
    ),
    "order": (
        "Practice Order", "order id", "order", "timestamp", "date time", "start time", "submitted",
        "submitted at", "answered at", "created at", "date", "time", "when",
    ),
}  # fmt: skip
_NAME_PARTS = (
    ("first name", "given name", "forename"),
    ("last name", "surname", "family name"),
)
_ITEM_PARTS = (
    ("Problem Hierarchy",),
    ("Problem Name", "problem", "problem id"),
    ("Step Name", "step", "step id"),
)
COLUMN_ROLES = (*USUAL_HEADINGS, "questions")
KNOWN_HEADINGS = [heading for headings in USUAL_HEADINGS.values() for heading in headings]
SUMMARY_ROW = r"(class |grand )?(totals?|sum|average|mean|median)|(%|percent) correct"
_NO_QUESTION = re.compile(
    r"\b(total|sum|average|mean|percent|percentage|final|overall|id|age|year|class|period|group"
    r"|section|date|time|timestamp|gender|sex|condition|treatment)\b|%"
    r"|^(score|grade|points|no\.?|#|number|row|)$"
)


@dataclass(frozen=True)
class StepLogChoices:
    """See `read_step_log`. None asks for a guess; an empty text says there is no such column."""

    layout: str | None = None
    student: str | Sequence[str] | None = None
    kc: str | Sequence[str] | None = None
    outcome: str | None = None
    item: str | Sequence[str] | None = None
    order: str | Sequence[str] | None = None
    questions: Sequence[str] | None = None
    correct: Collection[object] | None = None
    pass_mark: float | None = None
    kc_separator: str | None = None
    merge: bool = True
    day_first: bool | None = None
    keep_columns: Sequence[str] = ()
    leave_out: Sequence[str] = ()


def several(headings: str | Collection[str] | None) -> list[str]:
    return [headings] if headings and isinstance(headings, str) else list(headings or ())


def fitted(choices: StepLogChoices, sheet: Sheet) -> StepLogChoices:
    """Saved choices without the columns that this table lacks, which are then guessed again."""
    known = set(sheet.headings)

    def present(headings: str | Sequence[str] | None) -> list[str]:
        return [heading for heading in several(headings) if heading in known]

    lost = {
        role: None
        for role in COLUMN_ROLES
        if present(getattr(choices, role)) != several(getattr(choices, role))
    }
    return replace(choices, keep_columns=present(choices.keep_columns), **lost)  # type: ignore[arg-type]


def complete(
    choices: StepLogChoices, sheet: Sheet, mapped_items: Collection[str] = ()
) -> StepLogChoices:
    """Guess the layout and each column not chosen. `mapped_items` are those in the Q-matrix."""
    top = replace(sheet, blocks=lambda columns: islice(sheet.blocks(columns), 1)).read()
    ReadingNotes().require_rows(top)
    guesses: dict[str, str | Sequence[str]] = {}
    for role, usual in USUAL_HEADINGS.items():
        column = sheet.find(*usual)
        guesses[role] = "" if column is None else sheet.headings[column]
    guesses["kc"] = _kc_headings(sheet) or guesses["kc"]
    guesses["order"] = _order_headings(sheet, top, str(guesses["order"]))
    first = top.headings[0] if _is_roster(top, [0]) else ""
    guesses["student"] = guesses["student"] or _headings_of(sheet, _NAME_PARTS) or first
    # A step's name need differ only within its problem. A Q-matrix names items by one column.
    if not len(mapped_items) and sheet.find("item", "item id") is None:
        guesses["item"] = _headings_of(sheet, _ITEM_PARTS) or guesses["item"]
    unset = {role: guess for role, guess in guesses.items() if getattr(choices, role) is None}
    full = replace(choices, **unset)  # type: ignore[arg-type]

    questions = choices.questions
    if questions is None:
        taken = {*several(full.student), *several(full.order), *choices.leave_out}
        questions = [name for name in _question_headings(top, mapped_items) if name not in taken]
    student = [column for column in map(sheet.find, several(full.student)) if column is not None]
    has_repeats = bool(student) and not _is_roster(top, student)
    is_log = choices.outcome or full.kc or full.item or (full.outcome and has_repeats)
    layout = LOG if (is_log or len(questions) < 2) and choices.questions is None else GRADEBOOK
    return replace(full, layout=choices.layout or layout, questions=questions)


def labelled(names: Coded, pattern: str) -> np.ndarray:
    """Mark the rows whose name, such as "Total:", is a label that fits the pattern."""
    matches = [re.fullmatch(f"(?i)({pattern}):?", name) is not None for name in names.names]
    return np.array(matches, dtype=bool)[names.codes]


def is_skill_heading(heading: str) -> bool:
    return re.fullmatch(r"(skill|kc)\d*", heading_key(heading)) is not None


def _headings_of(sheet: Sheet, parts: Sequence[Sequence[str]]) -> list[str]:
    """The columns that together make one name, if the table has the last two of them."""
    columns = [sheet.find(*usual) for usual in parts]
    return [] if None in columns[-2:] else [sheet.headings[c] for c in columns if c is not None]


def _kc_headings(sheet: Sheet) -> list[str]:
    """A KC model's column, or columns such as "Skill 1" and "Skill 2"."""
    if models := kc_columns(sheet):
        return [sheet.headings[models[own_models([*models])[0]][0]]]
    return list(dict.fromkeys(filter(is_skill_heading, sheet.headings)))


def _order_headings(sheet: Sheet, top: Cells, heading: str) -> list[str]:
    """The guessed column, with the time of day if it has only the date."""
    if not heading:
        return []
    if heading_key(heading) == "date" and (clock := sheet.find("time")) is not None:
        is_clock = all(re.match(r"\d\d?:\d\d|$", text) for text in top.text(clock).names)
        return [heading, sheet.headings[clock]] if is_clock else [heading]
    # A "time" of a few seconds is how long the answer took; 2:30 is that, or of an unknown day.
    texts = top.text(sheet.require(heading)).names
    is_duration = heading_key(heading) == "time" and (as_numbers(texts) < 1e8).any()
    return [] if is_duration or any(re.match(r"\d\d?:", text) for text in texts) else [heading]


def _is_roster(top: Cells, columns: Sequence[int]) -> bool:
    """Whether the columns name nearly every row differently."""
    names = joined([*map(top.text, columns)], " ".join).names
    are_marks = all(meaning(name) in (CORRECT, INCORRECT, "") for name in names)
    return len(names) > 0.8 * len(top) and not are_marks


def _question_headings(top: Cells, mapped_items: Collection[str]) -> list[str]:
    mapped = {*map(heading_key, mapped_items)}
    return [
        heading
        for column, heading in enumerate(top.headings)
        if heading_key(heading) in mapped
        or (not _NO_QUESTION.search(heading.lower().replace("_", " ")) and _has_marks(top, column))
    ]


def _has_marks(top: Cells, column: int) -> bool:
    cells = top.text(column)
    is_answer = np.array([not is_no_answer(text) for text in cells.names], dtype=bool)
    is_word = np.array([meaning(text) in (CORRECT, INCORRECT) for text in cells.names], dtype=bool)
    is_mark = is_word | ~np.isnan(as_numbers(cells.names))
    return bool(is_mark[cells.codes].sum() > is_answer[cells.codes].sum() / 2)
