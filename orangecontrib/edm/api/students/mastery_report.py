"""A class's pages, picture and workbook."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from Orange.data import Table

from orangecontrib.edm.api.steps import as_step_table, read_labels
from orangecontrib.edm.api.students.mastery import MISCONCEPTION, Mastery, trace_mastery
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.api.students.questions import check_questions
from orangecontrib.edm.api.students.wrong_answers import (
    WrongAnswers,
    has_answers,
    quizzes_of,
    read_tags,
)
from orangecontrib.edm.api.tables import TableLike, to_frame
from orangecontrib.edm.core.files import PathLike, replacing_set
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.writing import write_workbook
from orangecontrib.edm.reports.mastery.figure import heat_map_figure
from orangecontrib.edm.reports.mastery.wording import HEADINGS, describe_clear_changes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from orangecontrib.edm.reports.mastery.pages import Printed

MOST_ROWS = 200_000  # of a worksheet
SKILLS_ADVISED = 3  # on a page
STUDENT_PAGES = "student pages"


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
    class_name: str | None = None,
    since: str | None = None,
    tags: PathLike | TableLike | None = None,
) -> ClassReport:
    """Write the students' pages, the map, and a workbook of mastery, groups, weeks and questions.

    Where the steps have a column Answer, the report also goes over the wrong answers.

    Parameters
    ----------
    file_each : whether the pages are a folder with a file for each student.
    replace : whether an earlier report in the folder is replaced, and then whole.
    class_name : the one class to report on, of several.
    since : the first quiz after something was taught again, for a sheet that says if that worked.
    tags : a key that names misconceptions, as for `wrong_answers`.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> [path.name for path in write_class_report(steps, "report").paths]
    ['student_pages.pdf', 'mastery.png', 'class.xlsx']
    """
    data, folder = as_step_table(steps), Path(folder)
    wrong = _wrong_answers(data, class_name, tags)
    misconceptions = wrong.student_table() if wrong else None
    traced = trace_mastery(model, data, threshold, misconceptions=misconceptions)
    if class_name is not None:
        traced = traced.of_class(class_name)
    findings, notes = [traced.summary()], [*traced.notes]
    tables = {
        "Groups": traced.group_table(),
        "Students": traced.student_table(),
        "Skills": traced.kc_table(),
        "Practise Next": traced.next_table(),
        "Next Quiz": traced.next_quiz_table(),
    }
    if traced.misconceptions:
        tables["Groups by Misconception"] = traced.group_table(by=MISCONCEPTION)
    if traced.quizzes:
        tables["Weeks"] = traced.progress_table()
    if since is not None:
        tables["Did It Work"] = traced.change_table(since)
        findings.append(describe_clear_changes(to_frame(tables["Did It Work"]), since))
    if traced.state.chances.size <= MOST_ROWS:
        tables["Mastery"] = traced.table()
    else:
        notes.append(f"The workbook has no Mastery sheet, which would pass {MOST_ROWS:,} rows.")
    if not traced.steps.items_or_blanks.is_blank().all():
        questions = check_questions(data)
        findings.append(questions.summary())
        tables["Questions"] = questions.table(flagged_first=True)

    writers: dict[str, Callable[[Path], object]] = {
        "mastery.png": lambda path: heat_map_figure(traced.state).savefig(path, dpi=150),
        "class.xlsx": lambda path: _write_workbook(tables, path),
    }
    if wrong:
        findings += [wrong.summary(wrong.latest_quiz), *map(wrong.describe, wrong.suggestions())]
        notes += wrong.notes()
        of_answers = [wrong.answer_table(), misconceptions, wrong.suggestion_table()]
        tables |= {table.name: table for table in of_answers if table}
        writers["top_five.pdf"] = lambda path: wrong.write_lesson(path, wrong.latest_quiz)
    pages = "student_pages" if file_each else "student_pages.pdf"
    with replacing_set(folder, "class report files", replace=replace) as drafts:
        printed = write_pages(traced, drafts / pages)
        for name, write in writers.items():
            write(drafts / name)
    names = [*(path.relative_to(drafts) for path in printed.paths), *writers]
    notes += filter(None, [printed.warning])
    return ClassReport([folder / str(name) for name in names], findings, notes)


def _wrong_answers(
    data: Table, class_name: str | None, tags: PathLike | TableLike | None
) -> WrongAnswers | None:
    classes = read_labels(data, "class")
    if classes is not None and class_name in classes.names:
        data = data[classes.cells() == class_name]
    if not has_answers(data):
        return None
    return WrongAnswers(quizzes_of(data), [] if tags is None else read_tags(tags))


def _write_workbook(sheets: dict[str, Table], path: Path) -> None:
    frames = {
        name: to_frame(table).round(3).rename(columns=HEADINGS) for name, table in sheets.items()
    }
    numbers = {heading for frame in frames.values() for heading in frame.select_dtypes("number")}
    write_workbook(path, {name: frame.to_dict("list") for name, frame in frames.items()}, numbers)


def write_pages(
    traced: Mastery, path: PathLike, progress: Progress = no_progress, *, replace: bool = False
) -> "Printed":
    from orangecontrib.edm.reports.mastery.pages import StudentPages  # slow to import

    practice = traced.practice(SKILLS_ADVISED)
    questions = traced.questions(practice.row)
    pages = StudentPages(traced.state, practice, questions, traced.misconceptions)
    return pages.write(Path(path), STUDENT_PAGES, replace, progress)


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
    """Students by KCs, coloured by their status, with a map for each class.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> mastery_figure(None, steps).savefig("mastery.png")
    """
    return heat_map_figure(trace_mastery(model, steps, threshold).state)
