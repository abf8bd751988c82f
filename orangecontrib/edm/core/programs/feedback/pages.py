"""Advice as pages and comments. All that comes from students or teachers is escaped."""

import re
from collections.abc import Collection, Iterable
from html import escape

from orangecontrib.edm.core.programs.feedback.advice import (
    NOTHING_FOUND,
    PASSED,
    TO_LOOK_AT,
    Advice,
    Group,
    Program,
    Told,
)
from orangecontrib.edm.core.programs.sharing import CodeCleaner
from orangecontrib.edm.core.words import counted

#: What a student reads when there is nothing to tell.
NOTHING_TO_TELL = {
    PASSED: "Your program passed.",
    TO_LOOK_AT: "There is no automatic advice on this program. Ask your teacher about it.",
    NOTHING_FOUND: "No known mistake was found, which does not prove that the program is right.",
}
LECTURE_MISTAKES = 5

_LECTURE_CONTEXT = 7  # lines on either side
_LECTURE_SAMPLE = 500  # programs, which are enough to show what words are common
_MOST_LINES = 400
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


def comment(advice: Advice, row: int, *, show_fix: bool = False) -> str:
    """All that a student is told of one program, as plain text."""
    parts = []
    for told in advice.told(row):
        lines = [f"{told.place}: {told.code}", told.sentence]
        parts.append("\n".join([*lines, *_extras(told, show_fix)]))
    return "\n\n".join(parts) or NOTHING_TO_TELL[advice.status(row)]


def paragraphs(advice: Advice, row: int, show_fix: bool) -> str:
    """The `comment` as HTML, with the evidence."""
    parts = []
    for told in advice.told(row):
        lines = [
            f"<b>{escape(told.place)}:</b> <code>{escape(told.code)}</code>",
            with_code(told.sentence),
            *map(with_code, _extras(told, show_fix)),
            f"<small>{escape(told.finding.evidence)}</small>",
        ]
        parts.append(f"<p>{'<br>'.join(lines)}</p>")
    return "".join(parts) or f"<p>{NOTHING_TO_TELL[advice.status(row)]}</p>"


def student_article(student: str, programs: Iterable[tuple[Advice, int]], show_fix: bool) -> str:
    parts = [f"<h1>Feedback for {escape(student)}</h1>"]
    for advice, row in programs:
        if advice.kit.exercise:
            parts.append(f"<h2>{escape(advice.kit.exercise)}</h2>")
        parts.append(paragraphs(advice, row, show_fix))
        if findings := [told.finding for told in advice.told(row)]:
            marked = {line for each in findings for line in (each.line, *each.also)}
            parts.append(_listing(advice.programs[row], marked))
    return f"<article>{''.join(parts)}</article>"


def lecture_article(advice: Advice) -> str:
    """The most common mistakes. It is for showing to a class, so all its code is made safe."""
    students = len({program.author for program in advice.programs})
    exercise = f" in {escape(advice.kit.exercise)}" if advice.kit.exercise else ""
    groups = [group for group in advice.groups() if not group.hidden][:LECTURE_MISTAKES]
    sample = advice.programs[:: len(advice.programs) // _LECTURE_SAMPLE + 1]
    cleaner = CodeCleaner(
        advice.kit.knowledge.language,
        [program.code for program in sample],
        [program.student for program in sample],
        {program.student for program in advice.programs},
    )
    sections = (
        _section(advice, place, group, students, cleaner) for place, group in enumerate(groups, 1)
    )
    body = "".join(sections) or "<p>No mistake was found.</p>"
    return f"<article><h1>Common mistakes{exercise}</h1>{body}</article>"


def page(title: str, articles: Iterable[str]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        "<body>\n" + "\n".join(articles) + "\n</body></html>\n"
    )


def with_code(sentence: str) -> str:
    """A sentence as HTML, with what stands between backticks set as code."""
    return _CODE.sub(r"<code>\1</code>", escape(sentence))


def with_quotes(sentence: str) -> str:
    """A sentence as plain text, with quotation marks in place of backticks."""
    return _CODE.sub(r"“\1”", sentence)


def _section(advice: Advice, place: int, group: Group, students: int, cleaner: CodeCleaner) -> str:
    def listing(code: str, marked: Collection[int]) -> str:
        return _listing(Program("", "", "", code), marked, _LECTURE_CONTEXT)

    row, finding = group.examples[0]
    wrong = cleaner.code(advice.programs[row].code)
    shown = [f"<div>With the mistake{listing(wrong, {finding.line})}</div>"]
    if correct := advice.nearest_correct(row, finding):
        right = listing(cleaner.code(correct.code), correct.lines)
        shown.append(f"<div>The nearest correct program{right}</div>")
    # A sentence may quote any part of a program, so it is taken from the safe one.
    (examination,) = advice.kit.examine([wrong])
    sentences = {each.explanation.key: each.explanation.sentence for each in examination.findings}
    hint = f"<br>Hint: {with_code(group.hint)}" if group.hint else ""
    return (
        f"<h2>{place}. {with_code(group.name)}</h2>"
        f"<p><b>{len(group.students):,} of {counted(students, 'student')}.</b> "
        f"{with_code(sentences.get(finding.explanation.key, ''))}{hint}</p>"
        f'<div class="pair">{"".join(shown)}</div>'
    )


def _listing(program: Program, marked: Collection[int], context: int = _MOST_LINES) -> str:
    first, last = min(marked, default=1) - context, max(marked, default=1) + context
    lines, shown_file = [], ""
    for number, text in enumerate(program.code.split("\n"), 1):
        if text.strip() and first <= number <= last:
            file, own_number = program.in_file(number)
            if file != shown_file:
                lines.append(f"<b>{escape(shown_file := file)}</b>")
            line = f"{own_number:3}  {escape(text.expandtabs(4)[:500])}"
            lines.append(f"<mark>{line}</mark>" if number in marked else line)
    return "<pre>" + "\n".join(lines) + "</pre>"


def _extras(told: Told, show_fix: bool) -> list[str]:
    hint = [f"Hint: {told.hint}"] if told.hint else []
    return hint + ([f"Try: `{told.finding.fix}`"] if show_fix and told.finding.fix else [])
