"""Advice as the teacher reads it: in one sentence, program by program, and for a lecture."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from orangecontrib.edm.core.files import PathLike, replacing_report
from orangecontrib.edm.core.programs.feedback.advice import (
    TO_LOOK_AT,
    TOLD,
    MistakeGroup,
    ProgramAdvice,
)
from orangecontrib.edm.core.programs.feedback.examination import Remark
from orangecontrib.edm.core.programs.feedback.program import Program
from orangecontrib.edm.core.programs.sharing import CodeCleaner
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.programs import pages

LECTURE_MISTAKES = 5
NO_CORRECT_PROGRAM = "There is no correct program to compare it with."

#: The lines shown on either side of a mistake.
_LECTURE_CONTEXT = 7
#: This many programs are enough to show which words are common.
_LECTURE_SAMPLE = 500


class Listing(NamedTuple):
    title: str = ""
    code: str = ""
    marked_lines: Sequence[int] = ()


class ShownProgram(NamedTuple):
    #: What its student is told, as HTML.
    message: str = ""
    program: Listing = Listing()
    correct: Listing = Listing()


def summary(course: Sequence[ProgramAdvice]) -> str:
    statuses = Counter(each.status(row) for each in course for row in range(len(each.programs)))
    told, left, total = statuses[TOLD], statuses[TO_LOOK_AT], statuses.total()
    get = "gets" if 1 in (told, total) else "get"
    sentence = f"{told:,} of {counted(total, 'program')} {get} advice"
    if left:
        sentence += f", and {counted(left, 'is', 'are')} left for you to look at"
    groups = [(group, each) for each in course for group in each.groups() if not group.hidden]
    if groups:
        top, advice = max(groups, key=lambda each: len(each[0].students))
        where = f" in {advice.kit.exercise}" if len(course) > 1 else ""
        students = counted(len(top.students), "student")
        sentence += f". Most common: {pages.with_quotes(top.name)} ({students}{where})"
    return sentence + "."


def group_list(advice: ProgramAdvice) -> str:
    """An exercise's mistakes and hints, as HTML for a widget's report."""
    items = (
        f"<li><b>{pages.with_code(each.name)}</b>: {counted(len(each.students), 'student')}. "
        f"{pages.with_code(each.hint)}</li>"
        for each in advice.groups()
        if not each.hidden
    )
    return f"<p>{escape(advice.kit.exercise)}</p><ol>{''.join(items)}</ol>"


def shown_program(
    advice: ProgramAdvice, row: int, remark: Remark | None, show_fix: bool
) -> ShownProgram:
    """Without a `remark`, all that the program is told is marked."""
    program = advice.programs[row]
    remarks = [remark] if remark else [told.finding for told in advice.told(row)]
    lines = [line for each in remarks for line in each.lines]
    message = f"<p>{escape(program.author)} is told:</p>{pages.paragraphs(advice, row, show_fix)}"
    if not lines and advice.status(row) == TO_LOOK_AT:
        lines = [*advice.examination(row).lines[:3]]
        numbers = ", ".join(map(str, lines)) or "none"
        message += f"<p><i>For you alone, the most suspect lines first: {numbers}.</i></p>"
    correct = Listing(NO_CORRECT_PROGRAM)
    nearest = advice.nearest_correct(row, next(iter(remarks), None))
    if nearest:
        correct = Listing(f"Nearest correct: {nearest[0].name}", nearest[0].code, nearest[1])
    return ShownProgram(message, Listing(program_title(program), program.code, lines), correct)


def program_title(program: Program) -> str:
    return f"{program.verdict.capitalize() or 'No verdict'}: {program.name}"


def write_lecture(course: Sequence[ProgramAdvice], path: PathLike, replace: bool) -> None:
    with replacing_report(path, replace=replace) as draft:
        pages.write_page(draft, "Common mistakes", map(_lecture, course))


def _lecture(advice: ProgramAdvice) -> str:
    """The most common mistakes. It is for showing to a class, so all its code is made safe."""
    programs = advice.programs
    sample = programs[:: len(programs) // _LECTURE_SAMPLE + 1]
    cleaner = CodeCleaner(
        advice.kit.peers.language,
        [each.code for each in sample],
        [each.student for each in sample],
        {each.student for each in programs},
    )
    groups = [group for group in advice.groups() if not group.hidden][:LECTURE_MISTAKES]
    sections = (_section(advice, place, group, cleaner) for place, group in enumerate(groups, 1))
    exercise = f" in {escape(advice.kit.exercise)}" if advice.kit.exercise else ""
    return f"<h1>Common mistakes{exercise}</h1>{''.join(sections) or '<p>None was found.</p>'}"


def _section(advice: ProgramAdvice, place: int, group: MistakeGroup, cleaner: CodeCleaner) -> str:
    def listing(title: str, program: Program, marked: Sequence[int]) -> str:
        safe = Program(cleaner.code(program.code))
        return f"<div>{title}{pages.listing(safe, marked, _LECTURE_CONTEXT)}</div>"

    row, remark = group.examples[0]
    wrong, correct = advice.programs[row], advice.nearest_correct(row, remark)
    shown = listing("With the mistake", wrong, remark.lines[:1])
    if correct:
        shown += listing("The nearest correct program", *correct)
    # A sentence may quote any part of a program, so it is taken from the safe one.
    safe = ProgramAdvice(advice.kit, [Program(cleaner.code(wrong.code), wrong.verdict)])
    sentences = {each.explanation.key: each.explanation.sentence for each in safe.found(0)}
    hint = f"<br>Hint: {pages.with_code(group.hint)}" if group.hint else ""
    return (
        f"<h2>{place}. {pages.with_code(group.name)}</h2>"
        f"<p><b>{len(group.students):,} of {counted(len(advice.latest()), 'student')}.</b> "
        f"{pages.with_code(sentences.get(remark.explanation.key, ''))}{hint}</p>"
        f'<div class="pair">{shown}</div>'
    )
