"""Advice as the teacher reads it: in one sentence, program by program, and for a lecture."""

import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from orangecontrib.edm.core.files import PathLike, replacing_report
from orangecontrib.edm.core.programs.feedback.advice import (
    PASSED,
    TO_LOOK_AT,
    TOLD,
    MistakeGroup,
    ProgramAdvice,
)
from orangecontrib.edm.core.programs.feedback.examination import Remark
from orangecontrib.edm.core.programs.feedback.program import CORRECT, Program
from orangecontrib.edm.core.programs.feedback.symptoms import (
    ONE_RESULT,
    SAME_RESULTS,
    failure_in_words,
)
from orangecontrib.edm.core.programs.sharing import CodeCleaner
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.programs import pages

LECTURE_MISTAKES = 5
NO_CORRECT_PROGRAM = "There is no correct program to compare it with."

#: The lines shown on either side of a mistake, and of a program in which none is marked.
_LECTURE_CONTEXT, _LECTURE_LINES = 7, 40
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
    told, total = statuses[TOLD], statuses.total()
    get = "gets" if 1 in (told, total) else "get"
    passed = f", and {statuses[PASSED]:,} passed" if statuses[PASSED] else ""
    sentences = [f"{told:,} of {counted(total, 'program')} {get} advice{passed}.", _counter(course)]
    groups = [(group, each) for each in course for group in each.groups() if group.is_common]
    if groups:
        top, advice = max(groups, key=lambda each: len(each[0].students))
        where = f" in {advice.kit.exercise}" if len(course) > 1 else ""
        students = counted(len(top.students), "student")
        sentences.append(f"Most common: {pages.with_quotes(top.name)} ({students}{where}).")
    return " ".join(sentences)


def _counter(course: Sequence[ProgramAdvice]) -> str:
    """How many students have a last program that is wrong, and no message or comment on it."""
    pointed: dict[str, bool] = {}
    for advice in course:
        for student, row in advice.latest().items():
            if advice.status(row) == TO_LOOK_AT:
                pointed[student] = pointed.get(student, True) and bool(pages.pointers(advice, row))
    if not pointed:
        return "No student is left to write to."
    students = counted(len(pointed), "student still hears", "students still hear")
    some = sum(pointed.values())
    where = f", though {counted(some, 'is', 'are')} shown where to look" if some else ""
    return f"{students} nothing of what is wrong{where}."


def group_list(advice: ProgramAdvice) -> str:
    """An exercise's groups and comments, as HTML for a widget's report."""
    items = (
        f"<li><b>{pages.with_code(each.name)}</b>: {counted(len(each.students), 'student')}. "
        f"{pages.with_code(each.hint)}</li>"
        for each in advice.groups()
        if each.is_common
    )
    return f"<p>{escape(advice.kit.exercise)}</p><ol>{''.join(items)}</ol>"


def shown_program(advice: ProgramAdvice, row: int, remark: Remark, show_fix: bool) -> ShownProgram:
    """If the `remark` has no line, all that the program is told is marked."""
    program = advice.programs[row]
    remarks = [remark] if remark.line else [told.finding for told in advice.told(row)]
    lines = remark.lines or pages.marked_lines(advice, row)
    message = f"<p>{escape(program.author)} is told:</p>{pages.paragraphs(advice, row, show_fix)}"
    private = []
    failed = [test for test in program.tests if not test.passed]
    if failed and failed[0].hidden:
        private.append(f"It {failure_in_words(failed[0])}, which is hidden.")
    if program.verdict != CORRECT and not advice.examination(row).belongs:
        private.append(pages.UNLIKE)
    if not lines and program.verdict != CORRECT:
        lines = [*advice.examination(row).lines[:3]]
        private.append(f"The most suspect lines: {', '.join(map(str, lines)) or 'none'}.")
    if private:
        message += f"<p><i>For you alone. {pages.with_code(' '.join(private))}</i></p>"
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
    groups = [group for group in advice.groups() if group.is_common][:LECTURE_MISTAKES]
    sections = (_section(advice, place, group, cleaner) for place, group in enumerate(groups, 1))
    exercise = f" in {escape(advice.kit.exercise)}" if advice.kit.exercise else ""
    return f"<h1>Common mistakes{exercise}</h1>{''.join(sections) or '<p>None was found.</p>'}"


def _section(advice: ProgramAdvice, place: int, group: MistakeGroup, cleaner: CodeCleaner) -> str:
    def listing(title: str, program: Program, marked: Sequence[int]) -> str:
        safe = Program(cleaner.code(program.code))
        context = _LECTURE_CONTEXT if marked else _LECTURE_LINES
        return f"<div>{title}{pages.listing(safe, marked, context)}</div>"

    row, remark = advice.ticked(group)[0]
    wrong, correct = advice.programs[row], advice.nearest_correct(row, remark)
    shown = listing("With the mistake", wrong, remark.lines[:1])
    if correct and remark.line:
        shown += listing("The nearest correct program", *correct)
    # A sentence may quote any part of a program, so it is taken from the safe one.
    safe = ProgramAdvice(advice.kit, [Program(cleaner.code(wrong.code), wrong.verdict)])
    sentences = {each.explanation.key: each.explanation.sentence for each in safe.found(0)}
    name = group.name
    if remark.explanation.key.startswith((SAME_RESULTS, ONE_RESULT)):
        # What a program prints may be as private as its code is.
        private = _words(wrong.code) - _words(safe.programs[0].code)
        if private & _words(" ".join(name.split("`")[1::2])):
            name = "The same wrong result"
    hint = f"<br>Hint: {pages.with_code(group.hint)}" if group.hint else ""
    return (
        f"<h2>{place}. {pages.with_code(name)}</h2>"
        f"<p><b>{len(group.students):,} of {counted(len(advice.latest()), 'student')}.</b> "
        f"{pages.with_code(sentences.get(remark.explanation.key, ''))}{hint}</p>"
        f'<div class="pair">{shown}</div>'
    )


def _words(text: str) -> set[str]:
    """Escapes are left out, as the n of a line break would otherwise join the next word."""
    return set(re.findall(r"\w+", re.sub(r"\\.", " ", text)))
