"""Reading logs and marks. What Step Log's window needs of `core` is handed on here."""

from orangecontrib.edm.core.logs.marks.choices import GRADEBOOK, LOG, STEP_TABLE, StepLogChoices
from orangecontrib.edm.core.logs.marks.corrections import corrected, replied, save_corrections
from orangecontrib.edm.core.logs.marks.grid import QuestionGrid
from orangecontrib.edm.core.logs.marks.layout import ROLES, Doubt, Reply, SheetLayout
from orangecontrib.edm.core.logs.marks.skills import write_skills_sheet
from orangecontrib.edm.core.logs.marks.worksheet import Range
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.marks import UnknownFullMarks, parse_pass_mark
from orangecontrib.edm.core.tables.times import UnclearDates
from orangecontrib.edm.core.tables.workbooks import column_letters

__all__ = [
    "GRADEBOOK",
    "LOG",
    "ROLES",
    "STEP_TABLE",
    "Doubt",
    "QuestionGrid",
    "Range",
    "Reply",
    "SheetLayout",
    "StepLogChoices",
    "UnclearDates",
    "UnknownFullMarks",
    "as_numbers",
    "column_letters",
    "corrected",
    "parse_pass_mark",
    "replied",
    "save_corrections",
    "write_skills_sheet",
]
