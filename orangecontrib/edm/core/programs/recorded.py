"""The results of tests, as an autograder recorded them. Nothing here runs a program.

A table of programs keeps each program's results as JSON in one text cell, so that they stay with
their row through Select Rows, a saved file or a data frame.
"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from orangecontrib.edm.core.errors import InputError

#: A program in an endless loop prints without end. Longer texts are cut, and end with "…".
MAX_TEXT = 4000

# These are the ways in which common frameworks say what they got and what they expected. In
# Python's "4 != 5" either may come first, so such a message is only kept whole.
_COMPARISONS = tuple(
    re.compile(pattern, re.DOTALL | re.IGNORECASE)
    for pattern in (
        r"expected: ?<(?P<expected>.*?)> but was: ?<(?P<output>.*)>",  # JUnit
        r"expected \[(?P<expected>.*?)\] but found \[(?P<output>.*)\]",  # TestNG
        r"\A\s*expected(?: output)?:[ ]?\n?(?P<expected>.*?)"
        r"\n(?:but )?(?:got|actual|actual output|your output):[ ]?\n?(?P<output>.*)",
    )
)
# JUnit 4 shortens two strings that differ, and marks where, as in "ab[c]d" and "ab[x]d".
_MARKED_DIFFERENCE = re.compile(r"(?s).+\[.*\].*|\[.*\].+")


class RecordedTest(NamedTuple):
    name: str
    passed: bool
    #: What the program printed or returned, and what it should have; None if not recorded.
    output: str | None = None
    expected: str | None = None
    #: The autograder's own words on a failure.
    message: str = ""
    #: Nothing of a hidden test may be shown to a student.
    hidden: bool = False

    @classmethod
    def from_message(cls, name: str, passed: bool, message: str, hidden: bool) -> "RecordedTest":
        """A test whose output and expected output, if known at all, are only in its message."""
        message = "" if passed else message[: MAX_TEXT + 1]
        for comparison in _COMPARISONS if len(message) <= MAX_TEXT else ():
            found = comparison.search(message)
            if found and not all(map(_MARKED_DIFFERENCE.fullmatch, found.groups())):
                output, expected = (found[part].rstrip("\n") for part in ("output", "expected"))
                return cls(name, passed, output, expected, message, hidden)
        return cls(name, passed, message=message, hidden=hidden)


def tests_to_text(tests: Iterable[RecordedTest]) -> str:
    defaults = RecordedTest._field_defaults.items()
    plain = [
        {key: _cut(value) for key, value in test._asdict().items() if (key, value) not in defaults}
        for test in tests
    ]
    return json.dumps(plain, separators=(",", ":")) if plain else ""


def tests_from_text(text: str) -> tuple[RecordedTest, ...]:
    """Nothing for a cell that `tests_to_text` did not write, such as a count of tests."""
    if not text.startswith('[{"name":'):
        return ()
    try:
        tests = tuple(RecordedTest(**fields) for fields in json.loads(text))
        for test in tests:  # joining fails for anything but text
            "".join([test.name, test.output or "", test.expected or "", test.message])
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            "A cell of the column 'Tests' has been changed or cut short. Read the programs and "
            "their tests again with the Program Reader."
        ) from None
    return tests


def _cut(value: object) -> object:
    is_long = isinstance(value, str) and len(value) > MAX_TEXT
    return f"{str(value)[: MAX_TEXT - 1]}…" if is_long else value
