"""Edits to what a program prints or reads, in words."""

from orangecontrib.edm.core.programs.feedback.change import Change
from orangecontrib.edm.core.programs.feedback.tokens import END, QUOTE, WORDS
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind

_BLANKS = {'"\\n': "line break", '"%n': "line break", '" ': "space", '"\\t': "tab"}
#: The tests cannot mind text that this share of the passing students print, and they can be said
#: to expect text only if that share do.
_TOLERATED, _REQUIRED = 0.2, 0.7
_AROUND_A_STRING = {QUOTE, END, "(", ")", ".", "+", ",", "System", "out"}


def input_format(change: Change) -> Explanation | None:
    extra = [piece for piece in _pieces(change.removed) if piece not in _BLANKS]
    extra = [piece for piece in extra if not _is_format(piece)]
    place = change.find(extra)
    if not extra or change.call_around(place) not in change.dialect.readers:
        return None
    return Explanation(
        "extra in input format",
        Kind.INPUT,
        "An input format that expects more than the values",
        f"The format {change.string(place)} waits for {change.own(place)} in the input, which the "
        "tests do not type.",
    )


def words(change: Change) -> Explanation | None:
    mine, theirs = ([*filter(_is_words, each)] for each in (change.removed, change.added))
    place = change.find(mine)
    if not mine or change.call_around(place) not in change.dialect.printers:
        return None
    if (
        theirs
        and WORDS not in theirs
        and change.surplus(*theirs) < 0
        and change.share(theirs[0]) >= _REQUIRED
    ):
        return Explanation(
            "other words",
            Kind.FORMAT,
            "Other words than the tests expect",
            f"{change.string(place)} is not the text that the tests expect here: check the words, "
            "their spelling and their capitals.",
        )
    if change.surplus(*mine) > 0 and change.share(mine[0]) < _TOLERATED:
        return Explanation(
            "extra words",
            Kind.OUTPUT,
            "A prompt or other words that the tests do not expect",
            f"This prints {change.own(place)}, but the tests expect only the output that was asked "
            "for, without prompts or labels.",
        )
    return None


def number_format(change: Change) -> Explanation | None:
    mine, theirs = ([*filter(_is_format, each)] for each in (change.removed, change.added))
    place = change.find(mine)
    if not (mine and theirs) or change.call_around(place) not in change.dialect.printers:
        return None
    old, new = mine[0][1:], theirs[0][1:]
    if old.rstrip("ldi") == new.rstrip("ldi") or "c" in old + new or "s" in old + new:
        return None  # the format only follows the type of its value
    aspect = "its decimals" if "f" in old + new else "its width and leading zeros"
    return Explanation(
        f"format {old} for {new}",
        Kind.FORMAT,
        f"`{old}` where `{new}` is needed",
        f"`{old}` in {change.string(place)} does not print the number in the form that the tests "
        f"expect: check {aspect}.",
    )


def spacing(change: Change) -> Explanation | None:
    """A line break, space or sign too many or too few, in a string or printed on its own."""
    others = set(change.removed + change.added) - _AROUND_A_STRING - change.dialect.printers
    if not all(form.startswith(QUOTE) and not _is_format(form) for form in others):
        return None
    extra = [piece for piece in _pieces(change.removed) if change.surplus(piece) > 0]
    lacking = [piece for piece in _pieces(change.added) if change.surplus(piece) < 0]
    place = change.find(extra)
    call = change.call_around(place)
    in_string = change.tokens.forms[place].startswith(QUOTE)
    if (in_string and call not in change.dialect.printers) or WORDS in extra + lacking:
        return None
    if not _tests_mind(change, extra, lacking):
        return None
    subject = change.string(place) if in_string else "This line"
    if extra and lacking and _named(extra[0]) == _named(lacking[0]):
        return None
    if extra and lacking:
        old, new = _named(extra[0]), _named(lacking[0])
        title = f"A {old} where a {new} is needed"
        sentence = f"{subject} prints a {old} where the tests expect a {new}."
    elif lacking:
        old, new = "nothing", _named(lacking[0])
        title = f"A missing {new} in the output"
        sentence = f"{subject} leaves out a {new} that the tests expect in the output."
    elif extra:
        old, new = _named(extra[0]), "nothing"
        title = f"An extra {old} in the output"
        sentence = f"{subject} prints a {old} at a place where the tests expect none."
    else:
        return None
    return Explanation(f"prints {old} for {new}", Kind.FORMAT, title, sentence)


def printing(change: Change) -> Explanation | None:
    printers = change.dialect.printers
    if change.swaps({"print"}, {"println"}) and change.surplus("println") < 0:
        title = "A missing line break in the output"
        sentence = "`print` does not end the line here, and the tests expect a line break."
        return Explanation("prints nothing for line break", Kind.FORMAT, title, sentence)
    needed = sum(map(change.share, printers & {*change.added})) >= _REQUIRED
    if needed and not printers & {*change.tokens.forms}:
        sentence = "The program never prints its result, so the tests see no output."
        return Explanation("prints nothing", Kind.OUTPUT, "Nothing is printed", sentence)
    whole = not change.new and change.old[-1] == END and change.old.count(END) == 1
    if whole and printers & {*change.old[:5]} and change.surplus(*printers) > 0:
        sentence = "This line prints something that the tests do not expect in the output."
        return Explanation("extra output", Kind.OUTPUT, "Extra output", sentence)
    return None


def _tests_mind(change: Change, extra: list[str], lacking: list[str]) -> bool:
    if any(piece[1].isalnum() for piece in extra + lacking):
        return False
    if change.share(WORDS) >= _TOLERATED:  # they accept any wording, so any spacing within a line
        return all(_named(piece) == "line break" for piece in extra + lacking)
    return all(piece in _BLANKS or change.share(piece) < _TOLERATED for piece in extra) and all(
        piece in _BLANKS or change.share(piece) >= _REQUIRED for piece in lacking
    )


def _pieces(forms: list[str]) -> list[str]:
    return [form for form in forms if form.startswith(QUOTE) and form != QUOTE]


def _is_format(form: str) -> bool:
    return form.startswith('"%') and len(form) > 2 and form not in _BLANKS


def _is_words(form: str) -> bool:
    return form.startswith(QUOTE) and len(form) > 2 and form[1].isalpha()


def _named(piece: str) -> str:
    return _BLANKS.get(piece, f"`{piece[1:]}`")


OUTPUT_EDITS = (input_format, words, number_format, spacing, printing)
