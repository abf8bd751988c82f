"""A class's pages, picture and workbook."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from Orange.data import Table

from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.mastery import Mastery, trace_mastery
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.api.students.questions import check_questions
from orangecontrib.edm.api.tables import TableLike, to_frame
from orangecontrib.edm.core.files import PathLike, holds_set, replacing_set
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.writing import write_workbook
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.mastery import pages
from orangecontrib.edm.reports.mastery.figure import heat_map_figure
from orangecontrib.edm.reports.mastery.pages import STUDENT_PAGES, Printed
from orangecontrib.edm.reports.mastery.wording import HEADINGS

# The widget takes these from here.
__all__ = ["STUDENT_PAGES", "Printed", "Progress", "counted", "holds_set"]

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 200_000  # of a worksheet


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

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> [path.name for path in write_class_report(steps, "report").paths]
    ['student_pages.pdf', 'mastery.png', 'class.xlsx']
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
    frames = {
        name: to_frame(table).round(2).rename(columns=HEADINGS) for name, table in sheets.items()
    }
    numbers = {heading for frame in frames.values() for heading in frame.select_dtypes("number")}
    write_workbook(path, {name: frame.to_dict("list") for name, frame in frames.items()}, numbers)


def write_pages(
    traced: Mastery, path: PathLike, progress: Progress = no_progress, *, replace: bool = False
) -> pages.Printed:
    advice, items = traced.advice(pages.SKILLS_ADVISED)
    return pages.write_pages(traced.state, advice, items, path, progress, replace=replace)


class MissingFontWarning(UserWarning):
    """A name has letters that no font on this computer can print.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("default", MissingFontWarning)
    """


def write_student_sheets(
    model: StudentModel | None,
    steps: TableLike,
    path: PathLike,
    threshold: float | None = None,
    *,
    replace: bool = False,
) -> list[Path]:
    """Write a page for each student, with their skills, marks, progress and what to practise.

    A path that ends in .pdf gets all the pages. Any other is a folder, and gets a file for each
    student. `model` and `threshold` are as for `mastery`. Earlier pages are replaced only with
    `replace`. Gives the files written.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> write_student_sheets(None, steps, "pages.pdf")[0].name
    'pages.pdf'
    """
    traced = trace_mastery(model, steps, threshold)
    traced.warn()
    printed = write_pages(traced, path, replace=replace)
    if printed.warning:
        warnings.warn(printed.warning, MissingFontWarning, stacklevel=2)
    return printed.paths


def mastery_figure(
    model: StudentModel | None, steps: TableLike, threshold: float | None = None
) -> "Figure":
    """Students by KCs, coloured by the chance known, and blank where there are too few answers.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> mastery_figure(None, steps).savefig("mastery.png")
    """
    return heat_map_figure(trace_mastery(model, steps, threshold).state)
