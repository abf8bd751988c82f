"""Writing a printable page for each student."""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from orangecontrib.edm.api.frames import TableLike
from orangecontrib.edm.api.students.mastery.ordering import student_order
from orangecontrib.edm.api.students.mastery.page import draw_page
from orangecontrib.edm.api.students.mastery.result import Mastery, trace_mastery
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, make_folder, replacing
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.sheet import listed

MOST_PAGES = 20_000
SKILLS_ADVISED = 3


class MissingFontWarning(UserWarning):
    """A name has letters that no font on this computer can print."""


class Printed(NamedTuple):
    paths: list[Path]
    pages: int
    warning: str  # empty unless some letters could not be printed


def write_student_sheets(
    model: StudentModel | None, steps: TableLike, path: PathLike, threshold: float | None = None
) -> list[Path]:
    """Write a page for each student, with their skills, marks, progress and what to practise.

    A path that ends in .pdf gets all the pages. Any other is a folder, and gets a file for each
    student. `model` and `threshold` are as for `mastery`. Gives the files written.
    """
    traced = trace_mastery(model, steps, threshold)
    traced.warn()
    printed = write_pages(traced, path)
    if printed.warning:
        warnings.warn(printed.warning, MissingFontWarning, stacklevel=2)
    return printed.paths


def write_pages(traced: Mastery, path: PathLike, progress: Progress = no_progress) -> Printed:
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
    if path.suffix.lower() == ".pdf":
        files = {path: students}
    else:
        make_folder(path)
        names = _file_names(evidence.students[students])
        files = {path / name: own for name, own in zip(names, students[:, None], strict=True)}
    pages = 0
    for target, own in files.items():
        with replacing(target) as draft:
            document = Document(fonts)
            for student in own:
                progress(pages / len(students))
                draw_page(document, state, student, advised[student])
                pages += 1
            draft.write_bytes(document.output())
    return Printed(
        list(files), pages, _font_warning([text for text in texts if fonts.missing & {*text}])
    )


def _file_names(students: np.ndarray) -> list[str]:
    """Names that any system accepts, and that stay apart where case does not count."""
    names, seen = [], Counter[str]()
    for student in students:
        safe = " ".join(re.sub(r'[<>:"/\\|?*.()\x00-\x1f]', " ", student).split())[:50] or "Student"
        seen[key := normalize("NFKD", safe).casefold()] += 1
        # The added word also keeps a student named Con or Aux from a name that Windows reserves.
        names.append(f"{safe} - skills{f' ({seen[key]})' if seen[key] > 1 else ''}.pdf")
    return names


def _font_warning(texts: list[str]) -> str:
    if not texts:
        return ""
    return (
        f"No font on this computer has all the letters of {listed(texts, 5)}, so the "
        "pages show codes such as [U+738B] in their place. Install a font for that script, such as "
        "one of the Noto fonts, and write the pages again."
    )
