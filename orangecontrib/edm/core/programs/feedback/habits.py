"""Which kinds of mistake each student makes."""

from orangecontrib.edm.core.programs.feedback.advice import NOTHING_FOUND, PASSED, ProgramAdvice
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.programs.languages.language import word_set


def kinds_by_student(advice: ProgramAdvice) -> dict[str, set[Kind]]:
    """The kinds of mistake in any of a student's programs.

    A student whose programs all went wrong in some way that is not known is left out.
    """
    found: dict[str, set[Kind]] = {}
    for row, program in enumerate(advice.programs):
        kinds = {told.finding.explanation.kind for told in advice.told(row) if told.sentence}
        if kinds or advice.status(row) in (PASSED, NOTHING_FOUND):
            found.setdefault(program.author, set()).update(kinds)
    return found


def tries(advice: ProgramAdvice) -> dict[tuple[str, Kind], bool]:
    """For each student and kind of mistake that they had a chance to make, whether they made it.

    To count the others as avoided would show learning wherever later exercises ask for less.
    """
    language, latest = advice.kit.peers.language, advice.latest()
    needed, found = _needed(language), {}
    for student, made in kinds_by_student(advice).items():
        code = advice.programs[latest[student]].code
        written = {match[0] for match in language.lexer.finditer(code)}
        for kind in sorted(Kind):
            if kind in made or kind not in needed or needed[kind] & written:
                found[student, kind] = kind in made
    return found


def _needed(language: Language) -> dict[Kind, frozenset[str]]:
    """A program must have one of these tokens to go wrong in this way. Other kinds need none."""
    return {
        Kind.CONDITIONS: word_set("if while ? == != and or && || True False"),
        Kind.OFF_BY_ONE: word_set("for while < <= > >= ["),
        Kind.CALCULATION: word_set("+ - * / // % ** += -= *= /="),
        Kind.TYPES: word_set("/ /= long input").union(language.fraction_types),
        Kind.FLOW: word_set("for while if"),
        Kind.RESULTS: word_set("return"),
        Kind.CALLS: language.library - language.printers - language.readers - {"main", "out"},
        Kind.LISTS: word_set("[ list append in"),
        Kind.INPUT: language.readers,
        Kind.FORMAT: language.printers,
        Kind.OUTPUT: language.printers,
    }
