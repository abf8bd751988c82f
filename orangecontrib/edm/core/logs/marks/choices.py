"""What a user may say about a table of answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from orangecontrib.edm.core.tables.headings import distinct, several
from orangecontrib.edm.core.tables.sheet import Sheet

LOG, GRADEBOOK, STEP_TABLE = "log", "gradebook", "steps"
COLUMN_ROLES = ("student", "kc", "outcome", "item", "order", "attempt", "questions")


@dataclass(frozen=True)
class StepLogChoices:
    """See `read_step_log`. None asks for a guess; an empty text says there is no such column.

    `used` says, by question, whether to use it, in place of the guess. `corrections` are plain
    data, as Step Log keeps them. With `trusts_guess`, a row or column that is unlike its
    neighbours is read with a warning, in place of a question.

    Examples
    --------
    >>> choices = StepLogChoices(pass_mark="50%")
    >>> step_log_reading(sample_path("simulated_gradebook.csv"), choices).students
    56
    """

    layout: str | None = None
    student: str | Sequence[str] | None = None
    kc: str | Sequence[str] | None = None
    outcome: str | None = None
    item: str | Sequence[str] | None = None
    order: str | Sequence[str] | None = None
    questions: Sequence[str] | None = None
    correct: Collection[object] | None = None
    pass_mark: float | str | None = None
    kc_separator: str | None = None
    merge: bool = True
    day_first: bool | None = None
    keep_columns: Sequence[str] | None = None
    attempt: str | None = None
    absent: Collection[object] = ()
    blank_is_wrong: bool | None = None
    full_marks: float | Mapping[str, float] | None = None
    skills: Mapping[str, str] = field(default_factory=dict)
    used: Mapping[str, bool] = field(default_factory=dict)
    encoding: str | None = None
    shares: Mapping[str, float | None] = field(default_factory=dict)
    corrections: Sequence[dict] = ()
    cells: Mapping[str, str] = field(default_factory=dict)
    sheet_is_student: bool | None = None
    quiz_order: Sequence[str] | None = None
    trusts_guess: bool = False

    def headings(self) -> list[str]:
        """Every column that is named."""
        roles = (*COLUMN_ROLES, "keep_columns")
        return [heading for role in roles for heading in several(getattr(self, role))]

    def wanted_layout(self) -> str | None:
        """The layout that was chosen, or that follows from the columns chosen."""
        implied = GRADEBOOK if self.questions is not None else LOG if self.outcome else None
        return self.layout or implied


def fitted(choices: StepLogChoices, sheet: Sheet) -> StepLogChoices:
    """The choices without the columns that this table lacks, which are then guessed again."""
    lacking = {heading for heading in choices.headings() if not has_column(sheet, heading)}
    lost: dict = {
        role: None for role in COLUMN_ROLES if lacking & {*several(getattr(choices, role))}
    }
    if choices.keep_columns:
        lost["keep_columns"] = [
            each for each in several(choices.keep_columns) if each not in lacking
        ]
    return replace(choices, **lost)


def has_column(sheet: Sheet, heading: str) -> bool:
    return sheet.find(heading) is not None or heading in distinct(sheet.headings)
