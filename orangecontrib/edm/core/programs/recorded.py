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
        r"\A(?>.*?expected: ?<)(?>(?P<expected>.*?)> but was: ?<)(?P<output>.*)>",  # JUnit
        r"\A(?>.*?expected \[)(?>(?P<expected>.*?)\] but found \[)(?P<output>.*)\]",  # TestNG
        r"\A\s*expected(?: output)?:[ ]?\n?(?P<expected>.*?)"
        r"\n(?:but )?(?:got|actual|actual output|your output):[ ]?\n?(?P<output>.*)",
    )
)
# JUnit 4 shortens two strings that differ, and marks where, as in "ab[c]d" and "ab[x]d".
_MARKED_DIFFERENCE = re.compile(r"(?s)(?!\[[^][]*\]\Z)[^[]*+\[[^]]*+\].*")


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


def says_hidden(name: str) -> bool:
    """Most formats cannot mark a test as hidden, so teachers say it in a name."""
    return bool(re.search(r"(?i)hidden|secret|private", name))


def tests_to_text(tests: Iterable[RecordedTest]) -> str:
    plain = [*map(_plain, tests)]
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


def _plain(test: RecordedTest) -> dict[str, object]:
    """Its fields, with what its name and message tell of the others, and with long texts cut."""
    fields = test._asdict() | {"hidden": test.hidden or says_hidden(test.name)}
    if test.passed:
        fields["message"] = ""
    elif test.expected is None and len(test.message) <= MAX_TEXT:
        for found in filter(None, (each.search(test.message) for each in _COMPARISONS)):
            if not all(map(_MARKED_DIFFERENCE.fullmatch, found.groups())):
                fields |= {key: text.rstrip("\n") for key, text in found.groupdict().items()}
    for key, text in fields.items():
        if isinstance(text, str) and len(text) > MAX_TEXT:
            fields[key] = f"{text[: MAX_TEXT - 1]}…"
    defaults = RecordedTest._field_defaults.items()
    return dict(field for field in fields.items() if field not in defaults)
