"""What the tests' records show of a program: faults of layout, and what else it got wrong.

An output is read as values within a layout. Two programs that print the same wrong values probably
share a mistake, even if only one of them also prints a prompt.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from orangecontrib.edm.core.programs.feedback.program import Program, digest, quoted
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind
from orangecontrib.edm.core.programs.languages.language import QUOTED
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.words import counted

#: The starts of the keys of programs with the same wrong results on every test, and on one test.
SAME_RESULTS, ONE_RESULT = "results ", "result "

#: By key, each fault of layout with its kind, its title, and what it does to the output. The edits
#: that mend the first four have the same keys, so that one hint serves both.
LAYOUT_FAULTS = {
    "prints nothing for line break": (
        Kind.FORMAT,
        "A missing line break in the output",
        "lacks the line break that is expected at its end",
    ),
    "prints line break for nothing": (
        Kind.FORMAT,
        "An extra line break in the output",
        "ends with a line break too many",
    ),
    "extra words": (
        Kind.OUTPUT,
        "A prompt or other words that were not asked for",
        "has words that are not expected, such as a prompt or a label",
    ),
    "other words": (
        Kind.FORMAT,
        "Other words or capitals than were asked for",
        "lacks words that are expected, or spells them otherwise",
    ),
    "number format": (
        Kind.FORMAT,
        "A number with other decimals or leading zeros than expected",
        "has a number with other decimals or leading zeros than are expected",
    ),
    "spacing": (
        Kind.FORMAT,
        "The right values, with other spaces, signs or line breaks around them",
        "has the right values, with other spaces, signs or line breaks around them",
    ),
}
_NO_BREAK, _EXTRA_BREAK, _EXTRA_WORDS, _OTHER_WORDS, _NUMBER_FORMAT, _SPACING = LAYOUT_FAULTS

_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
_WORD = re.compile(r"[^\W\d]+")
#: A number, a word, or a sign that is more than punctuation.
_VALUE = re.compile(rf"{_NUMBER.pattern}|{_WORD.pattern}|[^\s.,:;=!?]")
#: Text of three characters or more, which may be a prompt such as "Type 3 numbers".
_PHRASE = re.compile(r"[^\W\d][\w ]{1,200}[^\W\d]")
#: So many characters before the first difference are quoted with it.
_CHARACTERS_BEFORE = 20
#: A program can join others by its result on any one of its first so many failed tests.
_SINGLE_TESTS = 3


class Comparison(NamedTuple):
    """A test's output, set against what was expected."""

    test: RecordedTest
    #: Keys of `LAYOUT_FAULTS`.
    faults: set[str]
    #: The values without their layout. Both are empty if the test's output was not recorded.
    printed: list[str]
    expected: list[str]

    @property
    def is_wrong(self) -> bool:
        """Whether a failure is more than a fault of layout."""
        return self.printed != self.expected or not self.faults

    @property
    def result(self) -> str:
        """What the test gave, in a form that does not depend on the layout; "" if not recorded."""
        if self.printed == self.expected:
            return _message(self.test)
        return repr([*map(_plain, self.printed)])


def tolerated_faults(programs: Iterable[Program]) -> set[str]:
    """The faults of layout with which some program has passed a test."""
    return {
        fault
        for program in programs
        if any(test.passed and test.output != test.expected for test in program.tests)
        for comparison in _comparisons(program, passed=True)
        for fault in comparison.faults
    }


def symptoms(program: Program, tolerated: Collection[str]) -> Iterator[Explanation]:
    """No title or sentence tells anything of a hidden test."""
    failures = [*_comparisons(program, passed=False)]
    counts = Counter(fault for each in failures for fault in each.faults)
    for key, (kind, title, effect) in LAYOUT_FAULTS.items():
        if 2 * counts[key] >= len(failures) > 0 and key not in tolerated:
            tests = (each.test for each in failures if key in each.faults and not each.test.hidden)
            sentences = (f"On the test {quoted(test.name)}, the output {effect}." for test in tests)
            yield Explanation(key, kind, title, next(sentences, ""))

    wrong = [each for each in failures if each.is_wrong]
    results = [f"{each.test.name} {each.result}" for each in wrong]
    # To fail every test, with nothing to show for it, is no sign of any one mistake.
    if any(each.result for each in wrong) or 0 < len(wrong) < len(program.tests):
        key = SAME_RESULTS + digest(repr(sorted(results)))
        yield Explanation(key, Kind.OTHER, _title(wrong), "")
    for each, result in zip(wrong[:_SINGLE_TESTS], results, strict=False):
        if each.printed and not each.test.hidden:
            yield Explanation(ONE_RESULT + digest(result), Kind.OTHER, _title([each]), "")


def told_apart(programs: Sequence[Program]) -> list[str]:
    """Titles for groups with one title, given a member of each. Each quotes its rarest result."""
    failures = [
        [each for each in _comparisons(program, passed=False) if each.is_wrong]
        for program in programs
    ]
    groups = Counter((each.test.name, each.result) for own in failures for each in own)
    return [
        _title(sorted(own, key=lambda each: groups[each.test.name, each.result]))
        for own in failures
    ]


def failure_in_words(test: RecordedTest) -> str:
    """What a program does on one test, such as "prints `4` where `5` is expected, on…"."""
    name = quoted(test.name)
    if test.output is None or test.expected is None or test.output == test.expected:
        message = _message(test)
        return f"fails the test {name}" + (f" with {quoted(message)}" if message else "")
    texts = [test.output, test.expected]
    if all(text.endswith("\n") for text in texts) and len({*map(str.strip, texts)}) > 1:
        texts = [text.removesuffix("\n") for text in texts]
    start = max(Prefix.similarity(*texts) - _CHARACTERS_BEFORE, 0)
    output, expected = (_visible(text, start) for text in texts)
    # A test that calls a function records what it returns, and says so in its message.
    verb = "gives" if test.message else "prints"
    return f"{verb} {output} where {expected} is expected, on the test {name}"


def _visible(text: str, start: int) -> str:
    """The text from `start` on, quoted, with escapes for line breaks and other invisible signs."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[start : start + 100])
    shown = re.sub("^ | $", "␣", shown).replace("`", "'")
    return quoted("…" * bool(start) + shown) if text else "nothing"


def _title(wrong: list[Comparison]) -> str:
    shown = [each for each in wrong if not each.test.hidden]
    if not shown:
        return "Goes wrong in the same way, on hidden tests only"
    test, faults, printed, expected = shown[0]
    if faults:  # Other members of the group need not share this one's layout.
        test = test._replace(output=" ".join(printed), expected=" ".join(expected))
    title = "layout aside, " * bool(faults) + failure_in_words(test)
    more = f", and fails {counted(len(wrong) - 1, 'more test')} alike" if len(wrong) > 1 else ""
    return title[0].upper() + title[1:] + more


def _comparisons(program: Program, passed: bool) -> Iterator[Comparison]:
    """For the tests that the program passed, or else for those that it failed."""
    expectations = {test.expected for test in program.tests if test.expected}
    words = [_words(text) for text in expectations]
    vocabulary = set().union(*words)
    # A word that every test expects is a label, such as "Total", and not a result.
    labels = vocabulary.intersection(*words) if len(words) > 1 else set()
    strings = " ".join(re.findall(QUOTED, program.code))

    def without_extra(phrase: re.Match) -> str:
        is_extra = phrase[0] in strings and not vocabulary.issuperset(_words(phrase[0]))
        return " " if is_extra else phrase[0]

    for test in program.tests:
        if test.passed == passed:
            yield _compare(test, _PHRASE.sub(without_extra, test.output or ""), labels)


def _compare(test: RecordedTest, bare: str, labels: set[str]) -> Comparison:
    """`bare` is the output without the program's own words that no test expects."""
    output, wanted = test.output, test.expected
    if output is None or wanted is None:
        return Comparison(test, set(), [], [])
    expected = _values(wanted, labels)
    if _words(wanted) - labels and len(_values(bare, labels)) < len(expected):
        bare = output  # Those words were its answer, as "Yes" is where "true" is expected.
    printed = _values(bare, labels)
    faults: set[str] = set()
    if not output.strip():
        return Comparison(test, faults, printed, expected)

    breaks, wanted_breaks = _final_breaks(bare), _final_breaks(wanted)
    # A program that stops early, and a long record that is cut short, never got to the end.
    is_unfinished = output.endswith("…") or (wanted.startswith(output) and printed != expected)
    if breaks != wanted_breaks and not is_unfinished:
        faults.add(_NO_BREAK if breaks < wanted_breaks else _EXTRA_BREAK)
    if any(word not in output for word in _WORD.findall(wanted) if word.casefold() in labels):
        faults.add(_OTHER_WORDS)
    elif bare != output:
        faults.add(_EXTRA_WORDS)
    for place, (mine, theirs) in enumerate(zip(printed, expected, strict=False)):
        if mine != theirs and _is_same_value(mine, theirs):
            faults.add(_NUMBER_FORMAT if _NUMBER.fullmatch(mine) else _OTHER_WORDS)
            printed[place] = theirs
    # Values may have run together, or been split. As many values that differ are wrong ones.
    is_regrouped = len(printed) != len(expected) and "".join(printed) == "".join(expected)
    if printed == expected or is_regrouped:
        gaps = {_VALUE.sub("#", text.rstrip("\n")) for text in (output, wanted)}
        if len(gaps) > 1 and faults.isdisjoint([_EXTRA_WORDS, _OTHER_WORDS, _NUMBER_FORMAT]):
            faults.add(_SPACING)
        printed = expected
    return Comparison(test, faults, printed, expected)


def _final_breaks(text: str) -> int:
    text = text.rstrip(" ")
    return len(text) - len(text.rstrip("\n"))


def _is_same_value(one: str, other: str) -> bool:
    """Whether they differ only in capitals, in leading zeros, or in how they are rounded."""
    if not (_NUMBER.fullmatch(one) and _NUMBER.fullmatch(other)):
        return one.casefold() == other.casefold()
    decimals = min(len(each.partition(".")[2]) for each in (one, other))
    # A whole number in place of a fraction is seldom a matter of rounding.
    return abs(Decimal(one) - Decimal(other)) <= (0.5 / 10**decimals if decimals else 0)


def _plain(value: str) -> str:
    """A value in a form that is the same however it was printed."""
    if not _NUMBER.fullmatch(value):
        return value.casefold()
    # Two decimals would make all small numbers the same.
    return f"{float(value):.2g}" if abs(Decimal(value)) < 1 else f"{Decimal(value):.2f}"


def _values(text: str, labels: set[str]) -> list[str]:
    return [value for value in _VALUE.findall(text) if value.casefold() not in labels]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _message(test: RecordedTest) -> str:
    """The one line of the autograder's message that says what went wrong."""
    lines = test.message.strip().split("\n")
    return lines[-1 if lines[0].startswith("Traceback") else 0]
