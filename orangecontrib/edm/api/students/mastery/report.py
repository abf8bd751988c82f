"""Everything about a class, written to one folder."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from Orange.data import Table

from orangecontrib.edm.api.frames import TableLike, to_frame
from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.mastery.figure import heat_map_figure
from orangecontrib.edm.api.students.mastery.result import trace_mastery
from orangecontrib.edm.api.students.mastery.sheets import write_pages
from orangecontrib.edm.api.students.mastery.wording import HEADINGS
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.api.students.questions import check_questions
from orangecontrib.edm.core.files import PathLike, replacing_set

MOST_ROWS = 200_000  # of a worksheet
TEXT_STAYS_TEXT = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}


class ClassReport(NamedTuple):
    paths: list[Path]
    findings: list[str]  # sentences
    notes: list[str]


def write_class_report(
    steps: TableLike,
    folder: PathLike,
    model: StudentModel | None = None,
    threshold: float | None = None,
    *,
    file_each: bool = False,
    replace: bool = False,
) -> ClassReport:
    """Write the students' pages, the heat map, and a workbook of mastery, groups and questions.

    With `file_each`, the pages are a folder with a file for each student. An earlier report in
    the folder is replaced only with `replace`, and then whole.
    """
    data, folder = as_step_table(steps), Path(folder)
    traced = trace_mastery(model, data, threshold)
    findings, notes = [traced.summary()], [*traced.notes]
    sheets = {
        "Groups": traced.group_table(),
        "Students": traced.student_table(),
        "Skills": traced.kc_table(),
        "Practise Next": traced.next_table(),
    }
    if traced.state.chances.now.size <= MOST_ROWS:
        sheets["Mastery"] = traced.table()
    else:
        notes.append(f"The workbook has no Mastery sheet, which would pass {MOST_ROWS:,} rows.")
    if traced.steps.items is not None and not traced.steps.items.is_blank().all():
        questions = check_questions(data)
        findings.append(questions.summary())
        sheets["Questions"] = questions.table(flagged_first=True)

    with replacing_set(folder, "class report files", replace=replace) as drafts:
        printed = write_pages(
            traced, drafts / ("student_pages" if file_each else "student_pages.pdf")
        )
        picture, workbook = drafts / "mastery.png", drafts / "class.xlsx"
        heat_map_figure(traced.state).savefig(picture, dpi=150)
        _write_workbook(sheets, workbook)
    notes += filter(None, [printed.warning])
    paths = [folder / path.relative_to(drafts) for path in (*printed.paths, picture, workbook)]
    return ClassReport(paths, findings, notes)


def _write_workbook(sheets: dict[str, Table], path: Path) -> None:
    with (
        pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs=TEXT_STAYS_TEXT) as workbook,
    ):
        for name, table in sheets.items():
            frame = to_frame(table).round(2).rename(columns=HEADINGS)
            frame.to_excel(workbook, sheet_name=name, index=False, freeze_panes=(1, 0))
            workbook.sheets[name].autofit()
