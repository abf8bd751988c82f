"""What a user may say about a table of answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from orangecontrib.edm.core.tables.headings import several

LOG, GRADEBOOK, STEP_TABLE = "log", "gradebook", "steps"
COLUMN_ROLES = ("student", "kc", "outcome", "item", "order", "attempt", "questions")


@dataclass(frozen=True)
class StepLogChoices:
    """See `read_step_log`. None asks for a guess; an empty text says there is no such column.

    `used` says, by question, whether to use it, in place of the guess.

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

    def headings(self) -> list[str]:
        """Every column that is named."""
        roles = (*COLUMN_ROLES, "keep_columns")
        return [heading for role in roles for heading in several(getattr(self, role))]
