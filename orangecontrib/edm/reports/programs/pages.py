"""Advice as students read it: pages and comments. All users' text is escaped."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from html import escape
from pathlib import Path

from orangecontrib.edm.core.files import PathLike, file_names, replacing_report, replacing_set
from orangecontrib.edm.core.programs.feedback.advice import (
    NOTHING_FOUND,
    PASSED,
    TO_LOOK_AT,
    ProgramAdvice,
    Told,
)
from orangecontrib.edm.core.programs.feedback.program import Program, shortened
from orangecontrib.edm.core.programs.feedback.symptoms import failure_in_words
from orangecontrib.edm.core.progress import Progress

#: The kind of the set of files that `write_pages` writes.
FEEDBACK_PAGES = "feedback pages"
#: What a student reads when there is nothing to tell.
NOTHING_TO_TELL = {
    PASSED: "Your program passed.",
    TO_LOOK_AT: "There is no automatic advice on this program. Ask your teacher about it.",
    NOTHING_FOUND: "No known mistake was found, which does not prove that the program is right.",
}
UNLIKE = "This program is unlike those of the kit's exercise, so it got only the general checks."

_MOST_LINES, _LONGEST_LINE = 400, 500
_CODE = re.compile(r"`([^`]+)`")
_STYLE = """
body { font: 12pt/1.45 sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; }
article + article { break-before: page; margin-top: 4em; }
pre { background: #f5f5f5; padding: .6em; white-space: pre-wrap; tab-size: 4; }
p code, h2 code { background: #eee; padding: 0 .2em; }
mark { background: #ffe08a; font-weight: bold; }
small { color: #555; }
.pair { display: flex; gap: 1em; } .pair div { flex: 1; min-width: 0; }
"""


def write_pages(
    course: Sequence[ProgramAdvice],
    path: PathLike,
    show_fix: bool,
    replace: bool,
    progress: Progress,
) -> list[Path]:
    """A file for each student in a folder or, if `path` ends in .html, one file for all."""
    students = last_programs(course)
    articles = (_article(student, programs, show_fix) for student, programs in students.items())
    if Path(path).suffix.lower() in (".html", ".htm"):
        with replacing_report(path, replace=replace) as draft:
            write_page(draft, "Feedback", articles)
        return [Path(path)]
    names = file_names(students, ".html")
    with replacing_set(path, FEEDBACK_PAGES, replace=replace) as drafts:
        for done, student in enumerate(students):
            progress(done / len(students))
            write_page(drafts / names[done], f"Feedback for {student}", [next(articles)])
    return [Path(path, name) for name in names]


def comments(course: Sequence[ProgramAdvice], show_fix: bool) -> dict[str, str]:
    """Each student's comment, which in a course has a part for each exercise."""

    def part(advice: ProgramAdvice, row: int) -> str:
        heading = f"{advice.kit.exercise}\n" if len(course) > 1 else ""
        return heading + comment(advice, row, show_fix)

    return {
        student: "\n\n".join(part(*each) for each in programs)
        for student, programs in last_programs(course).items()
    }


def comment(advice: ProgramAdvice, row: int, show_fix: bool) -> str:
    """All that a student is told of one program, as plain text."""
    parts = []
    for told in advice.told(row):
        where = [f"{told.place}: {told.code}"] if told.place else []
        parts.append("\n".join(where + _sentences(told, show_fix)))
    return "\n\n".join(parts + pointers(advice, row)) or NOTHING_TO_TELL[advice.status(row)]


def paragraphs(advice: ProgramAdvice, row: int, show_fix: bool) -> str:
    """The `comment` as HTML, with the evidence."""
    parts = []
    for told in advice.told(row):
        lines = [*map(with_code, _sentences(told, show_fix))]
        if told.place:
            lines.insert(0, f"<b>{escape(told.place)}:</b> <code>{escape(told.code)}</code>")
            lines.append(f"<small>{escape(told.finding.evidence)}</small>")
        parts.append("<br>".join(lines))
    parts += map(with_code, pointers(advice, row))
    return "".join(f"<p>{part}</p>" for part in parts or [NOTHING_TO_TELL[advice.status(row)]])


def pointers(advice: ProgramAdvice, row: int) -> list[str]:
    """Sentences that say where to look, without saying what is wrong."""
    found, test, lines = [], advice.failed_test(row), advice.lines_to_look_at(row)
    if test:
        found.append(f"Your program {failure_in_words(test)}.")
    if lines:
        places = ", ".join(advice.programs[row].place(line).replace("L", "l", 1) for line in lines)
        found.append(f"This is only a hint, but it may be worth looking again at {places}.")
    return found


def marked_lines(advice: ProgramAdvice, row: int) -> list[int]:
    told = [line for each in advice.told(row) for line in each.finding.lines]
    return told + advice.lines_to_look_at(row)


def listing(program: Program, marked: Collection[int], context: int = _MOST_LINES) -> str:
    """The marked lines of a program, and so many on either side, numbered as in its own files."""
    first, last = min(marked, default=1) - context, max(marked, default=1) + context
    lines, shown_file = [], ""
    for number, text in enumerate(program.code.split("\n"), 1):
        if text.strip() and first <= number <= last:
            file, own_number = program.in_file(number)
            if file != shown_file:
                lines.append(f"<b>{escape(file)}</b>")
                shown_file = file
            line = f"{own_number:3}  {escape(shortened(text.expandtabs(4), _LONGEST_LINE))}"
            lines.append(f"<mark>{line}</mark>" if number in marked else line)
    return "<pre>" + "\n".join(lines) + "</pre>"


def write_page(path: Path, title: str, articles: Iterable[str]) -> None:
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    body = "".join(f"<article>{article}</article>\n" for article in articles)
    page = f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body>\n{body}</body></html>\n'
    path.write_text(page, encoding="utf-8", errors="replace")


def with_code(sentence: str) -> str:
    """A sentence as HTML, with what stands between backticks set as code."""
    return _CODE.sub(r"<code>\1</code>", escape(sentence))


def with_quotes(sentence: str) -> str:
    """A sentence as plain text, with quotation marks in place of backticks."""
    return _CODE.sub(r"“\1”", sentence)


def _article(student: str, programs: Iterable[tuple[ProgramAdvice, int]], show_fix: bool) -> str:
    parts = [f"<h1>Feedback for {escape(student)}</h1>"]
    for advice, row in programs:
        if advice.kit.exercise:
            parts.append(f"<h2>{escape(advice.kit.exercise)}</h2>")
        parts.append(paragraphs(advice, row, show_fix))
        if advice.told(row) or pointers(advice, row):
            parts.append(listing(advice.programs[row], marked_lines(advice, row)))
    return "".join(parts)


def _sentences(told: Told, show_fix: bool) -> list[str]:
    lines = [told.sentence] if told.sentence else []
    if told.hint:
        lines.append(f"Hint: {told.hint}" if lines else f"From your teacher: {told.hint}")
    if show_fix and told.finding.fix:
        lines.append(f"Try: `{told.finding.fix}`")
    return lines


def last_programs(course: Sequence[ProgramAdvice]) -> dict[str, list[tuple[ProgramAdvice, int]]]:
    """Each student's last program in each exercise."""
    students = defaultdict(list)
    for advice in course:
        for student, row in advice.latest().items():
            students[student].append((advice, row))
    return {student: students[student] for student in sorted(students, key=str.casefold)}
