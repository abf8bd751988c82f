"""Reading logs and marks. What Step Log's window needs of `core` is handed on here."""

from orangecontrib.edm.core.logs.marks.choices import (
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    StepLogChoices,
    several,
)
from orangecontrib.edm.core.logs.marks.grid import QuestionGrid
from orangecontrib.edm.core.logs.marks.skills import write_skills_sheet
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.marks import UnknownFullMarks, parse_pass_mark
from orangecontrib.edm.core.tables.times import UnclearDates

__all__ = [
    "GRADEBOOK",
    "LOG",
    "STEP_TABLE",
    "QuestionGrid",
    "StepLogChoices",
    "UnclearDates",
    "UnknownFullMarks",
    "as_numbers",
    "parse_pass_mark",
    "several",
    "write_skills_sheet",
]
