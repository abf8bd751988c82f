"""Files for students and lectures, from the advice on one exercise or several."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from orangecontrib.edm.core.files import PathLike, make_folder, replacing
from orangecontrib.edm.core.programs.feedback import pages
from orangecontrib.edm.core.programs.feedback.advice import Advice
from orangecontrib.edm.core.progress import Progress, no_progress


def write_pages(
    course: Sequence[Advice], path: PathLike, show_fix: bool, progress: Progress = no_progress
) -> list[Path]:
    students = _latest(course)
    articles = (pages.student_article(*each, show_fix) for each in students.items())
    if Path(path).suffix.lower() in (".html", ".htm"):
        return [_write(Path(path), pages.page("Feedback", articles))]
    files = files_in(path, list(students), ".html")
    for done, (file, student, article) in enumerate(zip(files, students, articles, strict=True)):
        progress(done / len(files))
        _write(file, pages.page(f"Feedback for {student}", [article]))
    return files


def comments(course: Sequence[Advice], show_fix: bool) -> dict[str, str]:
    """Each student's comment, which in a course has a part for each exercise."""
    return {
        student: "\n\n".join(
            f"{advice.kit.exercise}\n" * (len(course) > 1)
            + pages.comment(advice, row, show_fix=show_fix)
            for advice, row in programs
        )
        for student, programs in _latest(course).items()
    }


def write_lecture(course: Sequence[Advice], path: PathLike) -> None:
    _write(Path(path), pages.page("Common mistakes", map(pages.lecture_article, course)))


def files_in(folder: PathLike, names: Sequence[str], suffix: str) -> list[Path]:
    """A file of its own for each name, inside the folder and allowed on every system."""
    make_folder(folder)
    files: dict[str, Path] = {}
    for name in names:
        stem = re.sub(r"[^\w@-]+", " ", name)[:60].strip() or "unnamed"
        if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", stem):  # devices, on Windows
            stem += "_"
        if stem.casefold() in files:
            stem += f" ({len(files) + 1})"
        files[stem.casefold()] = Path(folder, stem + suffix)
    return list(files.values())


def _latest(course: Sequence[Advice]) -> dict[str, list[tuple[Advice, int]]]:
    """Each student's last program in each exercise."""
    students = defaultdict(list)
    for advice in course:
        for student, row in advice.latest().items():
            students[student].append((advice, row))
    return dict(sorted(students.items(), key=lambda each: each[0].casefold()))


def _write(path: Path, text: str) -> Path:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
    return path
