"""Which mistake an edit mends.

Each function here recognises one sort of edit. As with a check, its sentence stands beside it: it
says what is wrong, and leaves it to the student to mend it. An edit shows what correct programs
do, not what the tests expect, so no sentence here speaks of tests.
"""

from itertools import pairwise

from orangecontrib.edm.core.programs.feedback.change import (
    CLAUSE,
    OPERAND,
    TERM,
    Change,
    is_in_string,
)
from orangecontrib.edm.core.programs.feedback.tokens import DEDENT, END, QUOTE, VARIABLE, WORDS
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind
from orangecontrib.edm.core.programs.languages.language import word_set

NOTHING_PRINTED = "prints nothing"

_COMPARISONS = word_set("< <= > >= == != is")
_OPERATORS = word_set("+ - * / // % ** ++ -- = += -= *= /=")
_JOINERS = word_set("and or && ||")
_TRUTHS = word_set("True False true false")
_NO_VALUES = word_set("None null NULL")
_BLANKS = {'"\\n': "line break", '"%n': "line break", '" ': "space", '"\\t': "tab"}
_AROUND_A_STRING = {QUOTE, END, "(", ")", ".", "+", ","}
#: Shares of the passing students, set by reading messages on C-Pack, PROGpedia and NUS. Text that
#: the first share print does no harm. A function that the second use, or text that the third
#: print, can be called needed.
_TOLERATED, _USUAL, _REQUIRED = 0.2, 0.3, 0.7


def explain(change: Change) -> Explanation | None:
    """None for an edit that no plain sentence describes."""
    return next(filter(None, (describe(change) for describe in _EDITS)), None)


def _input_format(change: Change) -> Explanation | None:
    pieces = filter(is_in_string, change.removed)
    extra = [piece for piece in pieces if piece not in _BLANKS and not _is_format(piece)]
    place = change.find(extra)
    if not extra or change.call_around(place) not in change.language.readers:
        return None
    return Explanation(
        "extra in input format",
        Kind.INPUT,
        "An input format that expects more than the values",
        f"The format {change.string(place)} waits for {change.own(place)} in the input, which the "
        "correct programs do not.",
    )


def _words(change: Change) -> Explanation | None:
    mine, theirs = [*filter(_is_words, change.removed)], [*filter(_is_words, change.added)]
    place = change.find(mine)
    if not mine or change.call_around(place) not in change.language.printers:
        return None
    lacks_theirs = WORDS not in theirs and change.surplus(*theirs) < 0
    if lacks_theirs and change.share(theirs[0]) >= _REQUIRED:
        return Explanation(
            "other words",
            Kind.FORMAT,
            "Other words or capitals than were asked for",
            f"{change.string(place)} is not the text that correct programs print here: check the "
            "words, their spelling and their capitals.",
        )
    if change.surplus(*mine) > 0 and change.share(mine[0]) < _TOLERATED:
        return Explanation(
            "extra words",
            Kind.OUTPUT,
            "A prompt or other words that were not asked for",
            f"This prints {change.own(place)}, which correct programs do not: print only what was "
            "asked for.",
        )
    return None


def _number_format(change: Change) -> Explanation | None:
    mine, theirs = [*filter(_is_format, change.removed)], [*filter(_is_format, change.added)]
    place = change.find(mine)
    if not (mine and theirs) or change.call_around(place) not in change.language.printers:
        return None
    old, new = mine[0][1:], theirs[0][1:]
    # `%.2d` prints what `%02d` does, and `%ld` only follows the type of its value.
    meanings = {each.rstrip("ldi").replace("%.", "%0") for each in (old, new)}
    if len(meanings) == 1 or "c" in old + new or "s" in old + new:
        return None
    aspect = "its decimals" if "f" in old + new else "its width and leading zeros"
    return Explanation(
        f"format {old} for {new}",
        Kind.FORMAT,
        f"`{old}` where `{new}` is needed",
        f"`{old}` in {change.string(place)} does not print the number as correct programs "
        f"do: check {aspect}.",
    )


def _spacing(change: Change) -> Explanation | None:
    """A line break, space or sign too many or too few, in a string or printed on its own."""
    language = change.language
    others = {*change.removed, *change.added} - _AROUND_A_STRING - language.printers
    pieces_only = all(
        is_in_string(form) and not _is_format(form) for form in others - _streams(change)
    )
    extra = [each for each in change.removed if is_in_string(each) and change.surplus(each) > 0]
    lacking = [each for each in change.added if is_in_string(each) and change.surplus(each) < 0]
    if not pieces_only or not _spacing_matters(change, extra, lacking):
        return None
    place = change.find(extra)
    in_string = change.tokens.forms[place].startswith(QUOTE)
    old, new = _named(extra), _named(lacking)
    if old == new or (in_string and change.call_around(place) not in language.printers):
        return None
    subject = change.string(place) if in_string else "This line"
    # A string that fills a `%s` gets its spaces and line breaks from the format around it.
    if (
        in_string
        and "%s" not in subject
        and "%s" in change.tokens.code.split("\n")[change.line - 1]
    ):
        return None
    if not extra:
        title = f"A missing {new} in the output"
        sentence = f"{subject} leaves out a {new} that correct programs print."
        if not in_string:
            sentence = f"After what this line prints, correct programs also print a {new}."
    elif not lacking:
        title = f"An extra {old} in the output"
        sentence = f"{subject} prints a {old} at a place where correct programs print none."
    else:
        title = f"A {old} where a {new} is needed"
        sentence = f"{subject} prints a {old} where correct programs print a {new}."
    return Explanation(f"prints {old} for {new}", Kind.FORMAT, title, sentence)


def _streams(change: Change) -> set[str]:
    """The names that come before a printer with dots, as Java's `System.out` does."""
    forms = [*change.old, *change.new, ""]
    return {form for form, following in pairwise(forms) if following == "."}


def _spacing_matters(change: Change, extra: list[str], lacking: list[str]) -> bool:
    if any(piece[1].isalnum() for piece in extra + lacking):
        return False
    if change.share(WORDS) >= _TOLERATED:
        # Tests that accept any wording accept any spacing within a line.
        return all(_BLANKS.get(piece) == "line break" for piece in extra + lacking)
    rare = all(piece in _BLANKS or change.share(piece) < _TOLERATED for piece in extra)
    needed = all(piece in _BLANKS or change.share(piece) >= _REQUIRED for piece in lacking)
    return rare and needed


def _printing(change: Change) -> Explanation | None:
    printers = change.language.printers
    for plain, ending in change.language.line_printers.items():
        if (change.old, change.new) == ([plain], [ending]) and change.surplus(ending) < 0:
            title = "A missing line break in the output"
            sentence = f"`{plain}` does not end the line here, as correct programs do."
            return Explanation("prints nothing for line break", Kind.FORMAT, title, sentence)
    needed = sum(map(change.share, printers & {*change.added})) >= _REQUIRED
    if needed and printers.isdisjoint(change.tokens.forms):
        sentence = "The program never prints its result, as correct programs do."
        return Explanation(NOTHING_PRINTED, Kind.OUTPUT, "Nothing is printed", sentence)
    drops_statement = not change.new and change.old[-1] == END and change.old.count(END) == 1
    # The printer of `System.out.print` is its fifth token.
    if drops_statement and printers & {*change.old[:5]} and change.surplus(*printers) > 0:
        sentence = "This line prints something that correct programs do not."
        return Explanation("extra output", Kind.OUTPUT, "Extra output", sentence)
    return None


def _comparison(change: Change) -> Explanation | None:
    if not change.swaps(_COMPARISONS):
        return None
    (old,), (new,) = change.old, change.new
    in_loop = change.call_around(change.place) in ("for", "while")
    kind = Kind.OFF_BY_ONE
    if old + "=" == new:
        fault = "leaves out the case in which the two sides are equal"
        fault = "stops the loop one pass early" if in_loop else fault
    elif old == new + "=":
        fault = "also holds when the two sides are equal, and it should not"
        fault = "stops the loop one pass late" if in_loop else fault
    elif {old[0], new[0]} in ({"<", ">"}, {"=", "!"}):
        fault, kind = "tests the opposite of what is needed here", Kind.CONDITIONS
    else:
        fault, kind = "does not hold in the right cases: check the comparison", Kind.CONDITIONS
    return _swap(change, kind, f"{change.around()} {fault}.")


def _number_type(change: Change) -> Explanation | None:
    whole = change.language.whole_types
    sizes = {**whole, **change.language.fraction_types}
    if not change.swaps(sizes):
        return None
    (old,), (new,) = change.old, change.new
    if old in whole and new not in whole:
        fault = "holds only whole numbers, and the values here can have a fraction"
    elif new in whole and old not in whole:
        fault = "is not exact for the whole numbers that are needed here"
    elif sizes[old] < sizes[new]:
        fault = "is too small a type for the values that can come up here"
    else:
        return None
    return _swap(change, Kind.TYPES, f"{_within(change)} {fault}.")


def _operator(change: Change) -> Explanation | None:
    for forms, kind in (_OPERATORS, Kind.CALCULATION), (_JOINERS, Kind.CONDITIONS):
        if change.swaps(forms):
            sentence = f"`{change.old[0]}` is not the right operator in {change.around()}."
            return _swap(change, kind, sentence)
    return None


def _value(change: Change) -> Explanation | None:
    if len(change.old) != 1 or len(change.new) != 1:
        return None
    (old,), (new,) = change.old, change.new
    if change.swaps(_TRUTHS):
        return _swap(change, Kind.CONDITIONS, f"`{old}` is the wrong way round here.")
    if old == new == VARIABLE:
        title = "One variable in place of another"
        sentence = f"{_within(change)} is not the variable that is needed at this place."
        return Explanation("wrong variable", Kind.NAMES, title, sentence)
    if _is_number(old) and new == VARIABLE:
        title = "A number in place of a variable"
        sentence = (
            f"The number `{old}` suits only some inputs: the value here depends on the input."
        )
        return Explanation("fixed number", Kind.CALCULATION, title, sentence)
    if old.isdecimal() and new.isdecimal() and abs(float(old) - float(new)) == 1:
        return _swap(change, Kind.OFF_BY_ONE, f"{_within(change)} is off by one.")
    if _is_number(new) and (_is_number(old) or old in _NO_VALUES | _TRUTHS):
        return _swap(change, Kind.CALCULATION, f"{_within(change)} is not the right value here.")
    return None


def _one_more_or_less(change: Change) -> Explanation | None:
    old, new = "".join(sorted(change.removed)), "".join(sorted(change.added))
    if old + new not in ("+1", "-1") or (old and new):
        return None
    size = "small" if old == "-1" or new == "+1" else "large"
    title = f"An extra `{old[0]} 1`" if old else f"A missing `{new[0]} 1`"
    sentence = f"The value of {change.around(TERM)} is too {size} by one."
    return Explanation(f"{old} for {new}", Kind.OFF_BY_ONE, title, sentence)


def _call(change: Change) -> Explanation | None:
    library = change.language.library - change.language.printers
    called = [form for form in change.added if form in library]
    if not called or change.share(called[0]) < _USUAL:
        return None
    if change.swaps(library):
        sentence = f"`{change.old[0]}` does not do what is needed in {change.around()}."
        return _swap(change, Kind.CALLS, sentence)
    if not change.old and change.new[-2:] == [*called, "("]:
        title = f"A missing call of `{called[0]}`"
        sentence = f"{change.around(OPERAND)} is used as it is, but it first needs `{called[0]}`."
        return Explanation(f"nothing for {called[0]}", Kind.CALLS, title, sentence)
    return None


def _element(change: Change) -> Explanation | None:
    more = change.old + change.new
    if (change.old and change.new) or len(more) != 3 or more[::2] != ["[", "]"]:
        return None
    if change.new:
        sentence = f"{change.around()} uses a whole item where one part of it is needed."
        return Explanation("index missing", Kind.LISTS, "A whole item in place of a part", sentence)
    sentence = f"{change.around()} uses one part of an item where all of it is needed."
    return Explanation("index extra", Kind.LISTS, "A part in place of the whole item", sentence)


def _insertion(change: Change) -> Explanation | None:
    """A missing end of a block, part of a condition, or `if`."""
    new = change.new
    if change.old:
        return None
    if {*new} == {DEDENT} and change.tokens.forms[change.place - 1] != ":":
        sentence = "This line is indented too far, so it runs inside a block that should end first."
        return Explanation("indented too far", Kind.FLOW, "A line indented too far", sentence)
    if new[0] in _JOINERS and END not in new:
        title = "A condition that overlooks a case"
        sentence = f"The condition {change.around()} is not enough: it overlooks a case."
        return Explanation("partial condition", Kind.CONDITIONS, title, sentence)
    is_header = (new[-1] == ")" or new[-2:] == [":", END]) and new.count(END) <= 1
    if new[0] == "if" and is_header and change.surplus("if") < 0:
        sentence = "This line runs every time, but it should run only under a condition."
        return Explanation("no condition", Kind.CONDITIONS, "A missing `if`", sentence)
    return None


def _swap(change: Change, kind: Kind, sentence: str) -> Explanation:
    (old,), (new,) = change.old, change.new
    return Explanation(f"{old} for {new}", kind, f"`{old}` where `{new}` is needed", sentence)


def _within(change: Change) -> str:
    """The changed token, with enough of the code around it to find it."""
    own = change.own(change.place)
    around = [each for each in (change.around(), change.around(CLAUSE)) if each != own]
    return f"The {own} in {around[0]}" if around else f"This {own}"


def _is_number(form: str) -> bool:
    return form.lstrip(".")[:1].isdigit()


def _is_format(form: str) -> bool:
    return form.startswith('"%') and len(form) > 2 and form not in _BLANKS


def _is_words(form: str) -> bool:
    return form.startswith(QUOTE) and len(form) > 2 and form[1].isalpha()


def _named(pieces: list[str]) -> str:
    return _BLANKS.get(pieces[0], f"`{pieces[0][1:]}`") if pieces else "nothing"


_EDITS = (
    _input_format,
    _words,
    _number_format,
    _spacing,
    _printing,
    _comparison,
    _number_type,
    _operator,
    _value,
    _one_more_or_less,
    _call,
    _element,
    _insertion,
)
