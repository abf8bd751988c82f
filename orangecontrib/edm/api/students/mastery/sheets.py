"""Writing a printable page for each student."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.api.frames import TableLike
from orangecontrib.edm.api.students.mastery.ordering import student_order
from orangecontrib.edm.api.students.mastery.page import draw_page
from orangecontrib.edm.api.students.mastery.result import Mastery, trace_mastery
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, file_names, replacing_report, replacing_set
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.sheet import listed

MOST_PAGES = 20_000
SKILLS_ADVISED = 3
STUDENT_PAGES = "student pages"


class MissingFontWarning(UserWarning):
    """A name has letters that no font on this computer can print."""


class Printed(NamedTuple):
    paths: list[Path]
    pages: int
    warning: str  # empty unless some letters could not be printed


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
    """
    traced = trace_mastery(model, steps, threshold)
    traced.warn()
    printed = write_pages(traced, path, replace=replace)
    if printed.warning:
        warnings.warn(printed.warning, MissingFontWarning, stacklevel=2)
    return printed.paths


def write_pages(
    traced: Mastery, path: PathLike, progress: Progress = no_progress, *, replace: bool = False
) -> Printed:
    # These are slow to import.
    from orangecontrib.edm.api.students.mastery.fonts import Fonts
    from orangecontrib.edm.api.students.mastery.pdf import Document

    state, evidence, path = traced.state, traced.state.evidence, Path(path)
    if len(evidence.students) > MOST_PAGES:
        raise InputError(
            f"{len(evidence.students):,} students are over the limit of {MOST_PAGES:,} pages. "
            "Keep some of them with Select Rows."
        )
    advice, items = traced.advice(SKILLS_ADVISED)
    advised: list[list[tuple[int, str, int]]] = [[] for _ in evidence.students]
    for each in zip(advice.pair, items, advice.times_done, strict=True):
        advised[evidence.student[each[0]]].append(each)
    texts = [*evidence.students, *evidence.kcs, *dict.fromkeys(items)]
    fonts = Fonts(texts)

    students = student_order(state)
    pages = 0

    def write(file: Path, own: np.ndarray) -> None:
        nonlocal pages
        document = Document(fonts)
        for student in own:
            progress(pages / len(students))
            draw_page(document, state, student, advised[student])
            pages += 1
        file.write_bytes(document.output())

    if path.suffix.lower() == ".pdf":
        paths = [path]
        with replacing_report(path, replace=replace) as draft:
            write(draft, students)
    else:
        names = file_names(evidence.students[students], " - skills.pdf")
        paths = [path / name for name in names]
        with replacing_set(path, STUDENT_PAGES, replace=replace) as drafts:
            for name, own in zip(names, students[:, None], strict=True):
                write(drafts / name, own)
    return Printed(paths, pages, _font_warning([text for text in texts if fonts.missing & {*text}]))


def _font_warning(texts: list[str]) -> str:
    if not texts:
        return ""
    return (
        f"No font on this computer has all the letters of {listed(texts, 5)}, so the "
        "pages show codes such as [U+738B] in their place. Install a font for that script, such as "
        "one of the Noto fonts, and write the pages again."
    )
