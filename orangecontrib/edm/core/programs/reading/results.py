"""What autograders recorded: Gradescope's metadata, JUnit's XML, and a sheet of results."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname, join
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.archive import Archive, opened
from orangecontrib.edm.core.programs.reading.columns import (
    HEADINGS,
    read_column,
    verdict_column,
    verdict_word,
    with_whole_names,
)
from orangecontrib.edm.core.programs.reading.naming import Names, name_key, programs_in_rows
from orangecontrib.edm.core.programs.reading.submissions import ProgramOptions, Submissions
from orangecontrib.edm.core.programs.recorded import RecordedTest, says_hidden
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet

METADATA = "submission_metadata.yml"
MAX_REPORT_BYTES = 50 << 20

# Gradescope may end the document after any submission, and go on without starting another.
_DOCUMENT_MARK = re.compile(rb"^(?:---|\.\.\.)[ \r]*$", re.MULTILINE)
_TEST_HEADINGS = ("Test", "Test Name", "Test Id", "Test Case")
_TEXT_HEADINGS = (
    ("Output", "Actual", "Actual Output", "Program Output", "Got", "Stdout"),
    ("Expected", "Expected Output"),
    ("Message", "Error", "Error Message"),
    ("Hidden", "Is Hidden"),
    ("Visibility", "Visible", "Is Visible", "Public"),
)
#: Any other word hides a test, but for a "no" under Hidden and a "yes" under Visibility.
_SHOWN = ("", "visible", "public")
# Maven and Gradle put TEST- before a report's name, and pytest a rule above what was printed.
_REPORT_AFFIXES = re.compile(r"(?i)(?<![^/])TEST-|\.xml$")
_CAPTURED = re.compile(r"\A-+ Captured Out -+\n")

Tests = dict[int, list[RecordedTest]]


def add_tests(found: Submissions, path: Path, encoding: str | None) -> None:
    """Give programs their results from a sheet or from JUnit's reports, and any missing verdict."""
    with opened(path, encoding) as archive:
        if archive.ending_in(".xml") or path.is_dir():
            found.tests = _from_reports(found, archive)
        else:
            known = [*HEADINGS, *_TEST_HEADINGS]
            sheet = open_sheet(path, known, encoding=encoding, holds_code=True)
            found.tests = _from_sheet(found, sheet)
    untested = [name for place, name in enumerate(found.names) if place not in found.tests]
    if untested:
        found.warnings.append(f"{path.name} has no tests of {listed(untested, most=4)}.")
    unjudged = [place for place in found.tests if np.isnan(found.verdicts[place])]
    for place in unjudged:
        found.verdicts[place] = all(test.passed for test in found.tests[place])
    if unjudged:
        found.notes.append("A program with no other verdict is correct if it passed every test.")


def _from_sheet(found: Submissions, sheet: Sheet) -> Tests:
    sheet, cells = with_whole_names(sheet, sheet.read())
    test = sheet.require(*_TEST_HEADINGS)
    verdict = verdict_column(sheet, cells, ProgramOptions())
    verdict = sheet.require("Passed") if verdict is None else verdict
    passed, _ = read_column(sheet, cells, verdict, np.arange(len(cells)), ProgramOptions())
    columns = [sheet.find(*headings) for headings in _TEXT_HEADINGS]
    names = cells.text(test).cells()
    outputs, expected, messages, hidden, visible = (
        np.full(len(cells), None) if column is None else cells.text(column, verbatim=True).cells()
        for column in columns
    )
    # Where there are several exercises, most rows are about programs that are not being read.
    is_filled = ~np.isnan(passed) & (len(found.choice.sizes) == 1)
    tests = defaultdict(list)
    _, programs = programs_in_rows(found, sheet, cells, is_filled, [test, verdict, *columns])
    for row, program in programs.items():
        if not np.isnan(passed[row]):
            # A blank output means that nothing was printed only where something was expected.
            texts = outputs[row] if expected[row] else outputs[row] or None, expected[row] or None
            is_shown = verdict_word(hidden[row] or "") in (*_SHOWN, INCORRECT)
            is_shown &= verdict_word(visible[row] or "") in (*_SHOWN, CORRECT)
            result = RecordedTest(
                names[row], bool(passed[row]), *texts, messages[row] or "", not is_shown
            )
            tests[program].append(result)
    return tests


def _from_reports(found: Submissions, archive: Archive) -> Tests:
    """A report's path names the program or, failing that, each of its suites' names does."""
    names = Names(found.names, found.extras["Student"], found.aliases)
    index = names.numbers | names.own
    other_exercises = {*map(name_key, {*found.choice.sizes} - {*found.choice.labels})}
    tests, unmatched = defaultdict(list), set()
    for file in archive.ending_in(".xml"):
        folders = {*map(name_key, _REPORT_AFFIXES.sub("", file).split("/"))}
        for suite, test in _test_cases(archive, file):
            for keys in (folders, folders | {*map(name_key, [suite, *suite.split(".")])}):
                fits = [{*index[key]} for key in keys if key in index]
                programs = set.intersection(*fits) if fits else set()
                if keys & other_exercises:
                    break
                if len(programs) == 1:
                    tests[programs.pop()].append(test)
                    break
            else:
                unmatched.add(file)
    if unmatched:
        found.warnings.append(
            f"No one program fits the tests in {listed(sorted(unmatched), most=4)}. Name each "
            "report, or its folder, after the program or its student."
        )
    return tests


def _test_cases(archive: Archive, file: str) -> Iterator[tuple[str, RecordedTest]]:
    """Each test that was not skipped, with the name of its suite."""
    try:
        root = ElementTree.fromstring(archive.content(file, MAX_REPORT_BYTES))
    except (ElementTree.ParseError, LookupError, ValueError):
        raise InputError(
            f"{file} is damaged, or larger than the limit of {MAX_REPORT_BYTES >> 20} MB. Run "
            "its tests again, or leave it out."
        ) from None
    for suite in root.iter("testsuite"):
        for case in suite.iterfind("testcase"):
            faults = case.findall("failure") + case.findall("error")
            message = "\n".join(each.get("message") or each.text or "" for each in faults)
            printed = _CAPTURED.sub("", case.findtext("system-out", "")) or None
            test = RecordedTest(case.get("name", ""), not faults, printed, message=message)
            if case.find("skipped") is None:
                is_hidden = says_hidden(f"{suite.get('name')} {case.get('classname')}")
                yield suite.get("name", ""), test._replace(hidden=is_hidden)


class GradescopeRecord(NamedTuple):
    """`names` are all that a sheet of grades may call the students. `score` may be empty."""

    student: str
    names: list[str]
    score: str
    full_mark: float
    tests: list[RecordedTest]


def gradescope_records(archive: Archive, submissions: set[str]) -> dict[str, GradescopeRecord]:
    """The record of each of these folders that has one."""
    import yaml

    records: dict[str, GradescopeRecord] = {}
    for folder in {*map(dirname, submissions)}:
        name = join(folder, METADATA)
        if name not in archive.files:
            continue
        try:
            # This loader gives text alone, and passes over the Ruby objects that the file names.
            entries = yaml.load(_DOCUMENT_MARK.sub(b"", archive.content(name)), yaml.CBaseLoader)
            entries = {join(folder, key): each for key, each in (entries or {}).items() if each}
            records |= dict(zip(entries, _records([*entries.values()]), strict=True))
        except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{name} is damaged. Export the submissions again.") from error
    return records


def _records(entries: list[dict[str, Any]]) -> Iterator[GradescopeRecord]:
    results = [entry.get(":results") or {} for entry in entries]
    tested = [[*_gradescope_tests(each)] for each in results]
    # A program that crashed the autograder has fewer tests, or none.
    full_mark = max((sum(worth for worth, _ in tests) for tests in tested), default=0)
    # The autograder's own score comes first, as the total may include marks given by hand.
    totals = [str(entry.get(":score", "")) for entry in entries]
    scores = [str(each.get("score") or total) for each, total in zip(results, totals, strict=True)]
    # With no tests and no score above 0, there was no autograder, so the totals count. If those
    # are all 0 too, nothing was marked.
    for instead in (totals, [""] * len(entries)):
        if not (full_mark or np.nansum(as_numbers(scores))):
            scores = instead
    for entry, score, tests in zip(entries, scores, tested, strict=True):
        people = entry.get(":submitters") or []
        names = [str(each.get(key, "")) for each in people for key in (":name", ":sid", ":email")]
        score = score if entry.get(":status", "processed") == "processed" else ""
        known = [test for _, test in tests if test]
        yield GradescopeRecord(", ".join(names[::3]), names, score, full_mark or np.nan, known)


def _gradescope_tests(results: dict[str, Any]) -> Iterator[tuple[float, RecordedTest | None]]:
    """What each test is worth, and its result. With no status and no worth, it is only a note."""
    for number, test in enumerate(results.get("tests") or [], 1):
        score, worth = (_number(test.get(key)) for key in ("score", "max_score"))
        status = test.get("status") or (worth and ("passed" if score >= worth else "failed"))
        is_hidden = (test.get("visibility") or results.get("visibility")) not in (
            None,
            "",
            "visible",
        )
        name, message = str(test.get("name") or number), str(test.get("output", ""))
        result = RecordedTest(name, status == "passed", message=message, hidden=is_hidden)
        yield worth, result if status else None


def _number(text: str | None) -> float:
    """Ruby writes nil as nothing."""
    return float(text) if text and text not in ("null", "~") else 0
