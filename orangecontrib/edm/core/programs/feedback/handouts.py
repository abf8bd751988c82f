"""Files for students and lectures, from the advice on one exercise or several."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from orangecontrib.edm.core.files import PathLike, file_names, replacing_report, replacing_set
from orangecontrib.edm.core.programs.feedback import pages
from orangecontrib.edm.core.programs.feedback.advice import Advice
from orangecontrib.edm.core.progress import Progress, no_progress

FEEDBACK_PAGES = "feedback pages"


def write_pages(
    course: Sequence[Advice],
    path: PathLike,
    show_fix: bool,
    replace: bool,
    progress: Progress = no_progress,
) -> list[Path]:
    students = _latest(course)
    articles = (pages.student_article(*each, show_fix) for each in students.items())
    if Path(path).suffix.lower() in (".html", ".htm"):
        with replacing_report(path, replace=replace) as draft:
            _write(draft, pages.page("Feedback", articles))
        return [Path(path)]
    names = file_names(students, ".html")
    with replacing_set(path, FEEDBACK_PAGES, replace=replace) as drafts:
        for done, (name, student, article) in enumerate(
            zip(names, students, articles, strict=True)
        ):
            progress(done / len(names))
            _write(drafts / name, pages.page(f"Feedback for {student}", [article]))
    return [Path(path, name) for name in names]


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


def write_lecture(course: Sequence[Advice], path: PathLike, replace: bool) -> None:
    with replacing_report(path, replace=replace) as draft:
        _write(draft, pages.page("Common mistakes", map(pages.lecture_article, course)))


def _latest(course: Sequence[Advice]) -> dict[str, list[tuple[Advice, int]]]:
    """Each student's last program in each exercise."""
    students = defaultdict(list)
    for advice in course:
        for student, row in advice.latest().items():
            students[student].append((advice, row))
    return dict(sorted(students.items(), key=lambda each: each[0].casefold()))


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace")
