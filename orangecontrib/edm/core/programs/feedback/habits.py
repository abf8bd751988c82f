"""What the advice on a class adds up to."""

from collections import Counter
from collections.abc import Sequence

from orangecontrib.edm.core.programs.feedback.advice import TO_LOOK_AT, TOLD, Advice
from orangecontrib.edm.core.programs.feedback.pages import with_quotes
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.programs.languages.language import Language, word_set
from orangecontrib.edm.core.words import counted

_LOOPS = word_set("for while")


def kinds_by_student(advice: Advice) -> dict[str, set[Kind] | None]:
    """The kinds of mistake in any of a student's programs.

    None for a student whose programs all went wrong in some way that is not known.
    """
    found: dict[str, set[Kind] | None] = {}
    for row, program in enumerate(advice.programs):
        own = found.setdefault(program.author, None)
        if advice.status(row) != TO_LOOK_AT:
            kinds = {told.finding.explanation.kind for told in advice.told(row)}
            found[program.author] = kinds | (own or set())
    return found


def tries(advice: Advice) -> dict[str, dict[Kind, bool]]:
    """The kinds of mistake that each student had a chance to make, and whether they made each.

    To count the others as avoided would show learning wherever later exercises ask for less.
    """
    dialect, latest = advice.kit.knowledge.peers.dialect, advice.latest()
    needed, found = _needed(dialect), {}
    for student, made in kinds_by_student(advice).items():
        if made is not None:
            code = advice.programs[latest[student]].code
            written = {match[0] for match in dialect.lexer.finditer(code)}
            chances = {kind for kind in Kind if kind not in needed or needed[kind] & written}
            found[student] = {kind: kind in made for kind in sorted(chances | made)}
    return found


def _needed(dialect: Language) -> dict[Kind, frozenset[str]]:
    """A program must have one of these tokens to go wrong in this way. Other kinds need none."""
    return {
        Kind.CONDITIONS: word_set("if while ? == != and or && || True False"),
        Kind.OFF_BY_ONE: _LOOPS | word_set("< <= > >= ["),
        Kind.CALCULATION: word_set("+ - * / // % ** += -= *= /="),
        Kind.TYPES: word_set("/ /= long input").union(dialect.fraction_types),
        Kind.FLOW: _LOOPS | {"if"},
        Kind.RESULTS: word_set("return"),
        Kind.CALLS: dialect.library - dialect.printers - dialect.readers - {"main", "out"},
        Kind.LISTS: word_set("[ list append in"),
        Kind.INPUT: dialect.readers,
        Kind.FORMAT: dialect.printers,
        Kind.OUTPUT: dialect.printers,
    }


def summary(course: Sequence[Advice]) -> str:
    statuses = Counter(each.status(row) for each in course for row in range(len(each.programs)))
    told, left = statuses[TOLD], statuses[TO_LOOK_AT]
    programs = counted(statuses.total(), "program")
    sentence = f"{told:,} of {programs} {'gets' if 1 in (told, statuses.total()) else 'get'} advice"
    if left:
        sentence += f", and {left:,} {'is' if left == 1 else 'are'} left for you to look at"
    groups = [(group, each) for each in course for group in each.groups() if not group.hidden]
    if groups:
        top, advice = max(groups, key=lambda each: len(each[0].students))
        where = f" in {advice.kit.exercise}" * (len(course) > 1)
        students = counted(len(top.students), "student")
        sentence += f". Most common: {with_quotes(top.name)} ({students}{where})"
    return sentence + "."
