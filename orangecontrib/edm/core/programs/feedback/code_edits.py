"""Edits in words. A sentence says what is wrong, and leaves it to the student to mend it."""

from orangecontrib.edm.core.programs.feedback.change import Change
from orangecontrib.edm.core.programs.feedback.output_edits import OUTPUT_EDITS
from orangecontrib.edm.core.programs.feedback.tokens import DEDENT, END, VARIABLE
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind
from orangecontrib.edm.core.programs.languages.language import word_set

_COMPARISONS = word_set("< <= > >= == != is")
_OPERATORS = word_set("+ - * / // % ** ++ -- = += -= *= /=")
_JOINERS = word_set("and or && ||")
_TRUTHS = word_set("True False true false")
#: A function is called needed only if this share of the passing students use it.
_USUAL = 0.3
_NO_VALUES = word_set("None null NULL")


def explain(change: Change) -> Explanation | None:
    """None for an edit that no plain sentence describes."""
    return next(filter(None, (describe(change) for describe in _EDITS)), None)


def _comparison(change: Change) -> Explanation | None:
    if not change.swaps(_COMPARISONS, _COMPARISONS):
        return None
    (old,), (new,) = change.old, change.new
    if old + "=" == new:
        fault, kind = "leaves out the case in which the two sides are equal", Kind.OFF_BY_ONE
    elif old == new + "=":
        fault, kind = "also holds when the two sides are equal, and it should not", Kind.OFF_BY_ONE
    elif {old[0], new[0]} in ({"<", ">"}, {"=", "!"}):
        fault, kind = "tests the opposite of what is needed here", Kind.CONDITIONS
    else:
        fault, kind = "does not hold in the right cases: check the comparison", Kind.CONDITIONS
    in_loop = change.call_around(change.place) in ("for", "while")
    if kind == Kind.OFF_BY_ONE and in_loop:
        fault = "stops the loop one pass " + ("early" if old + "=" == new else "late")
    return _swap(change, kind, f"{change.expression} {fault}.")


def _number_type(change: Change) -> Explanation | None:
    whole, fractions = change.dialect.whole_types, change.dialect.fraction_types
    types = {**whole, **fractions}
    if not change.swaps(types, types):
        return None
    (old,), (new,) = change.old, change.new
    if old in whole and new in fractions:
        fault = "holds only whole numbers, and the values here can have a fraction"
    elif old in fractions and new in whole:
        fault = "is not exact for the whole numbers that are needed here"
    elif types[old] < types[new]:
        fault = "is too small a type for the values that can come up here"
    else:
        return None
    return _swap(change, Kind.TYPES, f"{_within(change)} {fault}.")


def _operator(change: Change) -> Explanation | None:
    if change.swaps(_OPERATORS, _OPERATORS):
        kind = Kind.CALCULATION
    elif change.swaps(_JOINERS, _JOINERS):
        kind = Kind.CONDITIONS
    else:
        return None
    sentence = f"`{change.old[0]}` is not the right operator in {change.expression}."
    return _swap(change, kind, sentence)


def _value(change: Change) -> Explanation | None:
    if change.swaps(_TRUTHS, _TRUTHS):
        return _swap(change, Kind.CONDITIONS, f"`{change.old[0]}` is the wrong way round here.")
    if len(change.old) != 1 or len(change.new) != 1:
        return None
    (old,), (new,) = change.old, change.new
    if _is_number(old) and new == VARIABLE:
        sentence = (
            f"The number `{old}` suits only some inputs: the value here depends on the input."
        )
        return Explanation(
            "fixed number", Kind.CALCULATION, "A number in place of a variable", sentence
        )
    if not (_is_number(new) and (_is_number(old) or old in _NO_VALUES | _TRUTHS)):
        return None
    if old.isdecimal() and new.isdecimal() and abs(int(old) - int(new)) == 1:
        return _swap(change, Kind.OFF_BY_ONE, f"{_within(change)} is off by one.")
    return _swap(change, Kind.CALCULATION, f"{_within(change)} is not the right value here.")


def _one_more_or_less(change: Change) -> Explanation | None:
    steps = (["+", "1"], ["-", "1"])
    old, new = sorted(change.removed), sorted(change.added)
    if not ((old in steps and not new) or (new in steps and not old)):
        return None
    size = "small" if old[:1] == ["-"] or new[:1] == ["+"] else "large"
    title = f"An extra `{' '.join(old)}`" if old else f"A missing `{' '.join(new)}`"
    sentence = f"The value of {change.term} is too {size} by one."
    return Explanation(f"{''.join(old)} for {''.join(new)}", Kind.OFF_BY_ONE, title, sentence)


def _variable(change: Change) -> Explanation | None:
    if not change.swaps({VARIABLE}, {VARIABLE}):
        return None
    sentence = f"{_within(change)} is not the variable that is needed at this place."
    return Explanation("wrong variable", Kind.NAMES, "One variable in place of another", sentence)


def _call(change: Change) -> Explanation | None:
    library = change.dialect.library - change.dialect.printers
    if change.swaps(library, library) and change.share(change.new[0]) >= _USUAL:
        sentence = f"`{change.old[0]}` does not do what is needed in {change.expression}."
        return _swap(change, Kind.CALLS, sentence)
    called = [form for form in change.added if form in library]
    wraps = called and not change.old and change.new[-2:] == [*called, "("]
    if wraps and change.share(called[0]) >= _USUAL:
        title = f"A missing call of `{called[0]}`"
        sentence = f"{change.operand} is used as it is, but it first needs `{called[0]}`."
        return Explanation(f"nothing for {called[0]}", Kind.CALLS, title, sentence)
    return None


def _element(change: Change) -> Explanation | None:
    more = change.new or change.old
    if (change.old and change.new) or len(more) != 3 or more[::2] != ["[", "]"]:
        return None
    if change.new:
        title, fault = "A whole item in place of a part", "a whole item where one part of it"
    else:
        title, fault = "A part in place of the whole item", "one part of an item where all of it"
    sentence = f"{change.expression} uses {fault} is needed."
    return Explanation(
        "index " + ("missing" if change.new else "extra"), Kind.LISTS, title, sentence
    )


def _indentation(change: Change) -> Explanation | None:
    opens_block = change.tokens.forms[change.place - 1] == ":"
    if change.old or {*change.new} != {DEDENT} or opens_block:
        return None
    sentence = "This line is indented too far, so it runs inside a block that should end first."
    return Explanation("indented too far", Kind.FLOW, "A line indented too far", sentence)


def _condition(change: Change) -> Explanation | None:
    if change.old:
        return None
    if change.new[0] in _JOINERS and END not in change.new:
        sentence = f"The condition {change.expression} is not enough: it overlooks a case."
        return Explanation(
            "partial condition", Kind.CONDITIONS, "A condition that overlooks a case", sentence
        )
    header_only = change.new[-1] == ")" or change.new[-2:] == [":", END]
    if (
        change.new[0] == "if"
        and header_only
        and change.new.count(END) <= 1
        and change.surplus("if") < 0
    ):
        sentence = "This line runs every time, but it should run only under a condition."
        return Explanation("no condition", Kind.CONDITIONS, "A missing `if`", sentence)
    return None


def _swap(change: Change, kind: Kind, sentence: str) -> Explanation:
    (old,), (new,) = change.old, change.new
    return Explanation(f"{old} for {new}", kind, f"`{old}` where `{new}` is needed", sentence)


def _within(change: Change) -> str:
    own = change.own(change.place)
    around = [each for each in (change.expression, change.clause) if each != own]
    return f"The {own} in {around[0]}" if around else f"This {own}"


def _is_number(form: str) -> bool:
    return form.lstrip(".")[:1].isdigit() and len(form) < 20


_EDITS = (
    *OUTPUT_EDITS,
    _comparison,
    _number_type,
    _operator,
    _value,
    _one_more_or_less,
    _variable,
    _call,
    _element,
    _indentation,
    _condition,
)
